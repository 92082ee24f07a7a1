//! The feature vectors of the examples, within a bound on memory.
//!
//! Vectors are held in single precision for as many examples as fit. The others are made again when
//! they are needed, and each solver keeps those that it has used last.

use rustc_hash::FxHashMap;

use crate::base::{Failure, Result, limits};
use crate::kernel::Operand;
use crate::kernel::space::{Space, Vector};
use crate::weight::Real;

/// The values of K(x, x) at which single precision holds the features that matter.
const SAFE: std::ops::Range<f64> = 1e-30..1e30;
/// The nanoseconds to use one entry of a vector that is held.
const ENTRY_COST: f64 = 1.2;
/// The nanoseconds to number one value that a transducer has written.
const NUMBERING_COST: f64 = 25.0;

/// One feature of a vector.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The number of the feature, among those of all terms.
    feature: u32,
    /// Its value.
    value: f32,
}

/// Returns the dot product of a vector with a weight for each feature.
#[inline]
pub fn dot(vector: &[Entry], weights: &[f64]) -> f64 {
    let product = |entry: &Entry| f64::from(entry.value) * weights[entry.feature as usize];
    // Separate sums need not wait for each other.
    let mut sums = [0.0; 4];
    let (chunks, rest) = vector.as_chunks::<4>();
    for chunk in chunks {
        for (sum, entry) in sums.iter_mut().zip(chunk) {
            *sum += product(entry);
        }
    }
    rest.iter().map(product).chain(sums).sum()
}

/// Adds a multiple of a vector to the weight of each feature.
#[inline]
pub fn add(weights: &mut [f64], factor: f64, vector: &[Entry]) {
    for entry in vector {
        weights[entry.feature as usize] += factor * f64::from(entry.value);
    }
}

/// The vectors of some examples under some terms of a kernel.
pub struct Listed {
    /// The features of each term.
    spaces: Vec<Space>,
    operands: Vec<Operand<Real>>,
    /// The number of examples whose vectors are made at once.
    batch_size: usize,
    /// The vectors of the first examples.
    held: Vec<Box<[Entry]>>,
    /// The number of entries that each solver may keep besides.
    spare: usize,
    /// The dot product of each vector with itself.
    pub squares: Vec<f64>,
    /// The nanoseconds for one pass over all vectors.
    pub pass_cost: f64,
}

/// Estimates the nanoseconds to make the vectors of some examples, and the entries that they have,
/// from a few of them.
pub fn estimate(spaces: &mut [Space], operands: &[Operand<Real>]) -> Result<(f64, f64)> {
    let sample = Operand::sample(operands, 8);
    let factor = Operand::positions(operands) as f64 / Operand::positions(&sample) as f64;
    let mut time = 0.0;
    let mut entries = 0.0;
    for space in spaces {
        let own = factor * space.learn(&sample)?.iter().map(Vec::len).sum::<usize>() as f64;
        time += space.symbol_cost() * Operand::positions(operands) as f64 + NUMBERING_COST * own;
        entries += own;
    }
    Ok((time, entries))
}

/// Estimates the nanoseconds for one pass over vectors that take some time to make, where `bytes`
/// may be held.
pub fn pass_cost(making: f64, entries: f64, bytes: usize) -> f64 {
    let held_share = bytes as f64 / 2.0 / (entries * size_of::<Entry>() as f64);
    entries * ENTRY_COST + making * (1.0 - held_share).max(0.0)
}

impl Listed {
    /// Makes every vector once, and holds as many as fit half of `bytes`. Fails if single precision
    /// cannot hold one.
    pub fn new(
        spaces: Vec<Space>,
        operands: &[Operand<Real>],
        bytes: usize,
        pass_cost: f64,
        advance: &dyn Fn(usize),
    ) -> Result<Self> {
        let mut room = bytes / 2 / size_of::<Entry>();
        let mut listed = Self {
            batch_size: spaces
                .iter()
                .map(|space| space.batch_size(operands))
                .max()
                .unwrap_or(operands.len()),
            spaces,
            operands: operands.to_vec(),
            held: Vec::new(),
            spare: room / rayon::current_num_threads(),
            squares: Vec::new(),
            pass_cost,
        };
        for batch in operands.chunks(listed.batch_size) {
            let terms = listed.spaces.iter_mut().map(|space| space.learn(batch));
            let terms = terms.collect::<Result<Vec<_>>>()?;
            limits::within(listed.width(), &limits::FEATURE_VALUES, "features")?;
            for at in 0..batch.len() {
                let vector = joined(&terms, at);
                let square: f64 = vector.iter().map(|entry| f64::from(entry.value).powi(2)).sum();
                if !vector.is_empty() && !SAFE.contains(&square) {
                    return Err(Failure::SolverRange);
                }
                if listed.held.len() == listed.squares.len() && vector.len() <= room {
                    room -= vector.len();
                    listed.held.push(vector);
                }
                listed.squares.push(square);
            }
            advance(batch.len());
        }
        Ok(listed)
    }

    /// Returns a bound on the numbers of the features.
    pub fn width(&self) -> usize {
        self.spaces.len() * self.spaces.iter().map(Space::len).max().unwrap_or(0)
    }

    /// Makes the vectors of some examples again.
    fn make(&self, examples: &[u32]) -> Result<Vec<Box<[Entry]>>> {
        let operands: Vec<_> =
            examples.iter().map(|&at| self.operands[at as usize].clone()).collect();
        let terms: Vec<_> =
            self.spaces.iter().map(|space| space.find(&operands)).collect::<Result<_>>()?;
        Ok((0..examples.len()).map(|at| joined(&terms, at)).collect())
    }
}

/// Joins one operand's vectors under all terms. The terms' features take turns in the numbering.
fn joined(terms: &[Vec<Vector>], operand: usize) -> Box<[Entry]> {
    let mut entries = Vec::with_capacity(terms.iter().map(|vectors| vectors[operand].len()).sum());
    for (term, vectors) in (0..).zip(terms) {
        let entry = |&(feature, value): &(u32, f64)| Entry {
            feature: feature * terms.len() as u32 + term,
            value: value as f32,
        };
        entries.extend(vectors[operand].iter().map(entry));
    }
    entries.into()
}

/// One solver's access to the vectors.
pub struct Fetcher<'a> {
    listed: &'a Listed,
    /// The vectors that it has made, since they last filled its share of the memory.
    made: FxHashMap<u32, Box<[Entry]>>,
    /// The number of their entries.
    size: usize,
}

impl<'a> Fetcher<'a> {
    /// Starts with only the vectors that all share.
    pub fn new(listed: &'a Listed) -> Self {
        Self { listed, made: FxHashMap::default(), size: 0 }
    }

    /// Calls `visit` with the place of each of some examples in turn, and its vector.
    #[inline]
    pub fn visit(
        &mut self,
        examples: &[u32],
        mut visit: impl FnMut(usize, &[Entry]),
    ) -> Result<()> {
        let Listed { held, batch_size, .. } = self.listed;
        for (first, batch) in (0..).step_by(*batch_size).zip(examples.chunks(*batch_size)) {
            limits::proceed()?;
            if held.len() < self.listed.operands.len() {
                self.prepare(batch)?;
            }
            for (place, example) in (first..).zip(batch) {
                visit(place, held.get(*example as usize).unwrap_or_else(|| &self.made[example]));
            }
        }
        Ok(())
    }

    /// Makes those of a batch's vectors that are not at hand.
    fn prepare(&mut self, batch: &[u32]) -> Result<()> {
        if self.size > self.listed.spare {
            self.made.clear();
            self.size = 0;
        }
        let is_missing = |example: &u32| {
            *example as usize >= self.listed.held.len() && !self.made.contains_key(example)
        };
        let missing: Vec<u32> = batch.iter().copied().filter(is_missing).collect();
        if missing.is_empty() {
            return Ok(());
        }
        for (&example, vector) in missing.iter().zip(self.listed.make(&missing)?) {
            self.size += vector.len();
            self.made.insert(example, vector);
        }
        Ok(())
    }

    /// Returns the weight of each feature in a sum of examples, each with its factor.
    pub fn weights(&mut self, terms: &[(u32, f64)]) -> Result<Vec<f64>> {
        let mut weights = vec![0.0; self.listed.width()];
        let examples: Vec<u32> = terms.iter().map(|&(example, _)| example).collect();
        self.visit(&examples, |at, vector| add(&mut weights, terms[at].1, vector))?;
        Ok(weights)
    }

    /// Returns the dot product of some weights with the vector of each of some examples.
    pub fn dots(&mut self, weights: &[f64], examples: &[u32]) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(examples.len());
        self.visit(examples, |_, vector| values.push(dot(vector, weights)))?;
        Ok(values)
    }
}
