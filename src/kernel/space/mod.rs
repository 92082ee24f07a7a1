//! The space in which a kernel is a dot product, with a number for each feature that some data has.
//!
//! Each term of the kernel has its own features. They are numbered in the order that they first
//! occur, which does not depend on the threads. Operands are taken a batch at a time, so a caller
//! need never hold the vectors of them all.

mod accumulator;
mod keys;

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::codes::Codes;
use super::features::stencils::{NO_KEY, Stencils};
use super::features::{Extractor, Names, Trie, diagonal_sandwich};
use super::{Kernel, Operand, Summand};
use crate::base::{Failure, Result, limits};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;
use accumulator::Accumulator;
use keys::Keys;

/// A batch has about this many values before those of one feature are summed.
const VALUES_AT_ONCE: f64 = 1e5;
/// A batch has at least this many operands for the threads to share.
const FEW_OPERANDS: usize = 8;

/// Stencils are taken unless the other ways promise to be this many times faster, since those slow
/// down as they outgrow the cache.
const STENCIL_MARGIN: f64 = 4.0;

/// The features of one operand with their values, sorted by number.
pub type Vector = Vec<(u32, f64)>;

/// What is written for each of some readings, as keys with values. A key may come several times.
type Found = Vec<Vec<(u64, f64)>>;

/// The features of one term of a kernel.
pub struct Space {
    summand: Summand,
    /// What lists the features. A constant has none, and one feature.
    writer: Option<Writer>,
    /// The square root of the term's coefficient, which multiplies every value.
    scale: f64,
    /// The key of each feature.
    keys: Keys,
    /// The acceptor D of T ∘ D ∘ T⁻¹, if there is one.
    diagonal: Option<StringMachine<Real>>,
    /// The square root of the weight that it gives to each feature.
    factors: Vec<f64>,
    /// The accumulators that no thread is using. They are too large to make for each batch.
    idle: Mutex<Vec<Accumulator>>,
}

/// A transducer that writes features.
struct Writer {
    /// The way to list what it writes for any operand.
    extractor: Extractor,
    /// A faster way for strings, if there is one. A feature's key is then what that makes it.
    stencils: Option<Stencils>,
    /// Without that, a feature's key is its node here.
    trie: Trie,
}

impl Writer {
    /// Chooses how to list what a transducer writes for some readings, unless each would take more
    /// than `most_time` nanoseconds.
    fn new(
        machine: &StringMachine<Real>,
        readings: &[Operand<Real>],
        most_time: f64,
    ) -> Result<Self> {
        let extractor = Extractor::new(machine, readings, 0.0, most_time)?;
        let mut stencils = None;
        if let Some(alphabet) = Codes::default().extended(readings) {
            stencils = Stencils::new(extractor.reader(), alphabet).filter(|stencils| {
                stencils.symbol_cost() < STENCIL_MARGIN * extractor.symbol_cost()
            });
        }
        Ok(Self { extractor, stencils, trie: Trie::default() })
    }

    /// Lists what is written. Where there are no stencils, `keys_of` gives the keys of the strings
    /// of a trie.
    fn list(
        extractor: &Extractor,
        stencils: Option<&Stencils>,
        readings: &[Operand<Real>],
        mut keys_of: impl FnMut(&Trie) -> Vec<u64>,
    ) -> Result<Found> {
        if let Some(stencils) = stencils
            && let Some(strings) =
                readings.iter().map(Operand::as_string).collect::<Option<Vec<_>>>()
        {
            let values = Operand::positions(readings).saturating_mul(stencils.all().len());
            limits::within(values, &limits::FEATURE_VALUES, "feature values")?;
            return Ok(stencils.list(&strings));
        }
        let mut found = Vec::new();
        extractor.extract(readings, |_, vectors, trie| {
            let keys = stencils.map_or_else(|| keys_of(trie), |stencils| stencils.keys_of(trie));
            for vector in vectors.iter() {
                found.push(
                    vector.iter().map(|&(node, value)| (keys[node as usize], value)).collect(),
                );
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Lists what is written, and gives keys to the strings that are new.
    fn list_all(&mut self, readings: &[Operand<Real>]) -> Result<Found> {
        Self::list(&self.extractor, self.stencils.as_ref(), readings, |trie| {
            self.trie.absorb(trie).into_iter().map(u64::from).collect()
        })
    }

    /// Lists what is written. A string that is new may get [`NO_KEY`].
    fn list_known(&self, readings: &[Operand<Real>]) -> Result<Found> {
        Self::list(&self.extractor, self.stencils.as_ref(), readings, |trie| {
            let nodes = self.trie.find_all(trie);
            nodes.into_iter().map(|node| node.map_or(NO_KEY, u64::from)).collect()
        })
    }

    /// Returns the string of a key.
    fn spell(&self, key: u64) -> Vec<Symbol> {
        match &self.stencils {
            Some(stencils) => stencils.spell(key),
            None => self.trie.spell(key as u32),
        }
    }
}

impl Space {
    /// Prepares a space for each term of a kernel.
    pub fn all_of(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Vec<Self>> {
        let space = |summand| Self::new(summand, operands, f64::INFINITY);
        Summand::all_of(kernel)?.into_iter().map(space).collect()
    }

    /// Prepares for the features of some operands, of which it has none yet. Fails if a reading
    /// would take more than `most_time` nanoseconds.
    pub fn new(summand: Summand, operands: &[Operand<Real>], most_time: f64) -> Result<Self> {
        let mut coefficient = summand.coefficient;
        let mut writer = None;
        let mut diagonal = None;
        if let Some(machine) = &summand.machine {
            let sandwich = diagonal_sandwich(machine)?;
            coefficient *= sandwich.coefficient.0.to_f64();
            diagonal = sandwich.middle;
            writer = Some(Writer::new(&sandwich.outer, &summand.readings(operands)?, most_time)?);
        }
        let scale = root(coefficient)?;
        Ok(Self {
            summand,
            writer,
            scale,
            keys: Keys::default(),
            idle: Mutex::default(),
            diagonal,
            factors: Vec::new(),
        })
    }

    /// Counts the features so far.
    pub fn len(&self) -> usize {
        self.keys.all().len()
    }

    /// Estimates the nanoseconds to list what is written for one symbol of an operand.
    pub fn symbol_cost(&self) -> f64 {
        let for_reading = match &self.writer {
            None => 0.0,
            Some(Writer { stencils: Some(stencils), .. }) => stencils.symbol_cost(),
            Some(Writer { extractor, .. }) => extractor.symbol_cost(),
        };
        for_reading * self.summand.reading_count() as f64
    }

    /// Returns how many of some operands make a batch. The threads have no say in that, since
    /// the order of a batch's features may depend on its alphabet.
    pub fn batch_size(&self, operands: &[Operand<Real>]) -> usize {
        let per_symbol = match &self.writer {
            None => 0.0,
            Some(Writer { stencils: Some(stencils), .. }) => stencils.all().len() as f64,
            // The extractor prepares itself anew for each batch, so its batches are larger.
            Some(Writer { extractor, .. }) => extractor.steps() / 200.0,
        };
        let readings = self.summand.reading_count();
        let values = per_symbol * (readings * Operand::positions(operands)) as f64;
        let size = VALUES_AT_ONCE * operands.len() as f64 / values.max(1.0);
        (size as usize).min(operands.len()).max(FEW_OPERANDS)
    }

    /// Returns the vectors of some of the operands that it was prepared for, and numbers their new
    /// features.
    pub fn learn(&mut self, operands: &[Operand<Real>]) -> Result<Vec<Vector>> {
        let readings = self.summand.readings(operands)?;
        let mut found = match &mut self.writer {
            Some(writer) => writer.list_all(&readings)?,
            None => vec![vec![(0, 1.0)]; readings.len()],
        };
        for reading in &mut found {
            for (key, _) in reading {
                *key = self.keys.number(*key).into();
            }
        }
        limits::within(self.len(), &limits::FEATURE_VALUES, "features")?;
        if let (Some(diagonal), Some(writer)) = (&self.diagonal, &self.writer) {
            for &key in &self.keys.all()[self.factors.len()..] {
                let feature = writer.spell(key);
                self.factors.push(root(diagonal.weigh_strings(&feature, &feature)?.0.to_f64())?);
            }
        }
        self.vectors(&found, |number| Some(number as u32))
    }

    /// Returns the vectors of any operands, without the features that have no number.
    pub fn find(&self, operands: &[Operand<Real>]) -> Result<Vec<Vector>> {
        let readings = self.summand.readings(operands)?;
        let found = match &self.writer {
            Some(writer) => writer.list_known(&readings)?,
            None => vec![vec![(0, 1.0)]; readings.len()],
        };
        self.vectors(&found, |key| self.keys.find(key))
    }

    /// Sums what the readings of each operand wrote, feature by feature.
    fn vectors(
        &self,
        found: &Found,
        number_of: impl Fn(u64) -> Option<u32> + Sync,
    ) -> Result<Vec<Vector>> {
        limits::proceed()?;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reading_count = self.summand.reading_count();
        let share = (found.len() / reading_count).div_ceil(rayon::current_num_threads()).max(1);
        let sum = |share: &[Vec<(u64, f64)>]| {
            let mut accumulator = idle().pop().unwrap_or_default();
            accumulator.reserve(self.len());
            let mut vectors = Vec::new();
            for readings in share.chunks(reading_count) {
                let mut count = 0;
                for reading in readings {
                    count += reading.len();
                    for &(key, value) in reading {
                        if let Some(number) = number_of(key) {
                            accumulator.add(number, value);
                        }
                    }
                }
                vectors.push(self.drained(&mut accumulator, count)?);
            }
            idle().push(accumulator);
            Ok(vectors)
        };
        let shares: Vec<Vec<Vector>> =
            found.par_chunks(share * reading_count).map(sum).collect::<Result<_>>()?;
        Ok(shares.into_iter().flatten().collect())
    }

    /// Returns the vector of an accumulator that has been given at most `count` values.
    fn drained(&self, accumulator: &mut Accumulator, count: usize) -> Result<Vector> {
        let mut vector = Vec::with_capacity(count.min(self.len()));
        let mut are_finite = true;
        accumulator.drain(|number, sum| {
            let value = sum * self.scale * self.factors.get(number as usize).unwrap_or(&1.0);
            are_finite &= value.is_finite();
            if value != 0.0 {
                vector.push((number, value));
            }
        });
        if are_finite { Ok(vector) } else { Err(Failure::Overflow) }
    }

    /// Lists the names of the features, as people see them.
    pub fn names(&self) -> Vec<String> {
        let Some(writer) = &self.writer else { return vec!["constant".to_owned(); self.len()] };
        let names = Names::new(writer.extractor.reader());
        self.keys.all().par_iter().map(|&key| names.legible(&writer.spell(key))).collect()
    }
}

/// Returns the share that each of two vectors has in a factor of their dot product.
fn root(factor: f64) -> Result<f64> {
    if factor < 0.0 { Err(Failure::NegativeFeature) } else { Ok(factor.sqrt()) }
}
