//! The forward algorithm for a transducer that can write few strings over the data's alphabet.
//!
//! All pairs of a state and a written prefix are listed beforehand, which makes reading a symbol
//! one fixed sparse linear map. It runs on several strings at once, one to a vector lane, with no
//! hashing. Where pairs lead only to themselves and to later ones, each is taken through several
//! symbols while it is in registers.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lanes::{LANES, Lanes, add_product, load, store, zeros};
use super::{Reader, Trie, Vectors};
use crate::base::{Groups, Numbering, Result, limits, vector_level};
use crate::symbol::Symbol;
use crate::weight::{Real, Weight};

/// The number of symbols that a pair is taken through at once.
const STEPS: usize = 5;
/// The number of strings that are sorted together, so that those of like length share a vector.
const BATCH: usize = 8 * LANES;

/// One way into a pair.
#[derive(Clone, Copy, Default)]
struct Source {
    /// The pair that it comes from.
    pair: u32,
    /// The table of its weight for each symbol.
    table: u32,
}

/// One way to complete a feature at the end of the input.
struct Ending {
    /// The feature, as a node of the trie.
    feature: u32,
    /// The pair that ends in it.
    pair: u32,
    /// The weight of ending.
    weight: f64,
}

/// The features of one string.
struct Found {
    /// The number of the string.
    string: usize,
    /// Its features, with their values.
    vector: Vec<(u32, f64)>,
}

/// A reader as a linear map on the pairs of a state and a written prefix.
pub struct Unrolled {
    /// The pairs that are alive before the first symbol, with their weights.
    initial: Vec<(u32, f64)>,
    /// The ways into each pair, sorted by where they come from.
    sources: Groups<Source>,
    /// The distinct tables, each with a weight for each symbol of the alphabet.
    tables: Vec<Vec<f64>>,
    /// The weight of each table that has only one.
    constants: Vec<Option<f64>>,
    /// The pairs whose past values are read.
    leading: Vec<u32>,
    /// For each pair, its place in `leading` if it has one.
    places: Vec<Option<u32>>,
    /// Whether every pair leads only to itself and to later ones.
    is_ordered: bool,
    /// The ways to end, sorted by feature.
    endings: Vec<Ending>,
}

/// The pairs that a reader can reach, as a search finds them.
#[derive(Default)]
struct Listing {
    /// The number of pairs.
    pair_count: usize,
    /// The first pairs, with their weights.
    initial: Vec<(u32, f64)>,
    /// Each way into a pair, after the number of that pair.
    steps: Vec<(usize, Source)>,
    /// The distinct tables, as positions in the alphabet with weights that are yet to be summed.
    tables: Numbering<Vec<(usize, Real)>>,
    /// The ways to end.
    endings: Vec<Ending>,
}

impl Listing {
    /// Searches breadth first, and gives up after `work` steps.
    fn new(
        reader: &Reader<Real>,
        alphabet: &[Symbol],
        trie: &mut Trie,
        mut work: usize,
    ) -> Option<Self> {
        let mut listing = Self::default();
        let mut pairs = Numbering::default();
        for (state, weight) in &reader.initial {
            listing.initial.push((pairs.number((*state, Trie::ROOT)), weight.0.to_f64()));
        }

        let mut pair: u32 = 0;
        while let Some(&(state, node)) = pairs.keys().get(pair as usize) {
            // Each pair that waits will try every symbol, so a large alphabet fails early.
            let waiting = pairs.len() - pair as usize;
            if waiting.saturating_mul(alphabet.len()) > work {
                return None;
            }
            let mut weights: FxHashMap<u32, Vec<(usize, Real)>> = FxHashMap::default();
            for (code, &symbol) in alphabet.iter().enumerate() {
                for step in reader.moves(state, symbol) {
                    work = work.checked_sub(1)?;
                    let target = pairs.number((step.next, trie.extend(node, &step.output, symbol)));
                    weights.entry(target).or_default().push((code, step.weight));
                }
            }
            work = work.checked_sub(alphabet.len())?;

            for (target, entries) in weights {
                let table = listing.tables.number(entries);
                listing.steps.push((target as usize, Source { pair, table }));
            }
            for (output, weight) in &reader.endings[state.index()] {
                let feature = trie.extend(node, output, Symbol::EPSILON);
                listing.endings.push(Ending { feature, pair, weight: weight.0.to_f64() });
            }
            pair += 1;
        }
        listing.pair_count = pairs.len();
        // Filling the tables is work too.
        (listing.tables.len() * alphabet.len() <= work).then_some(listing)
    }
}

/// Sums some weights into a table with an entry for each of `size` symbols.
fn dense_table(entries: &[(usize, Real)], size: usize) -> Vec<f64> {
    let mut table = vec![Real::zero(); size];
    for (code, weight) in entries {
        table[*code].add(weight);
    }
    table.iter().map(|weight| weight.0.to_f64()).collect()
}

/// Returns the weight of a table that has only one.
fn constant_of(table: &[f64]) -> Option<f64> {
    let first = *table.first()?;
    table.iter().all(|&weight| weight == first).then_some(first)
}

impl Unrolled {
    /// Unrolls a reader, unless listing the pairs takes more than `work` steps.
    pub fn new(
        reader: &Reader<Real>,
        alphabet: &[Symbol],
        trie: &mut Trie,
        work: usize,
    ) -> Option<Self> {
        let Listing { pair_count, initial, steps, tables, mut endings } =
            Listing::new(reader, alphabet, trie, work)?;
        endings.sort_by_key(|ending| ending.feature);
        let tables: Vec<Vec<f64>> =
            tables.keys().iter().map(|entries| dense_table(entries, alphabet.len())).collect();

        let is_ordered = steps.iter().all(|&(target, source)| target >= source.pair as usize);
        let mut leading = Numbering::default();
        for &(target, source) in &steps {
            // In order, a pair's loop on itself reads its value from registers.
            if !is_ordered || target != source.pair as usize {
                leading.number(source.pair);
            }
        }
        Some(Self {
            initial,
            sources: Groups::collect(pair_count, steps.iter().copied()),
            constants: tables.iter().map(|table| constant_of(table)).collect(),
            tables,
            places: (0..pair_count as u32).map(|pair| leading.find(&pair)).collect(),
            leading: leading.keys().into(),
            is_ordered,
            endings,
        })
    }

    /// Estimates the nanoseconds for each symbol of one string.
    pub fn symbol_cost(&self) -> f64 {
        let operations = self.sources.items().len() + self.sources.len();
        0.5 * (operations as f64 / 8.0 + self.tables.len() as f64)
    }

    /// Returns a bound on the number of features of one string.
    pub fn feature_count(&self) -> usize {
        self.endings.len()
    }

    /// Returns the features of some strings, which are given as positions in the alphabet.
    pub fn extract(&self, strings: &Groups<u32>) -> Result<Vectors<f64>> {
        let most_values = strings.len() * self.endings.len();
        let mut vectors = Vectors::with_capacity(most_values.min(limits::FEATURE_VALUES.get()));
        let run =
            |group: &[usize]| dispatch!(vector_level(), simd => self.run(simd, strings, group));
        for first in (0..strings.len()).step_by(BATCH) {
            let mut order: Vec<usize> = (first..strings.len().min(first + BATCH)).collect();
            order.sort_by_key(|&string| strings[string].len());
            let mut batch: Vec<Found> = order.par_chunks(LANES).flat_map_iter(run).collect();
            limits::proceed()?;
            batch.sort_by_key(|found| found.string);
            for found in batch {
                vectors.push(found.vector);
            }
        }
        Ok(vectors)
    }

    /// Reads a group of strings, one to a lane and sorted by length. It returns only some of them
    /// if work is to stop.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, strings: &Groups<u32>, group: &[usize]) -> Vec<Found> {
        debug_assert!(group.len() <= LANES);
        debug_assert!(group.is_sorted_by_key(|&string| strings[string].len()));
        let mut current = vec![Lanes::default(); self.sources.len()];
        for &(pair, weight) in &self.initial {
            for lane in current[pair as usize].values_mut() {
                *lane += weight;
            }
        }
        let mut weights = vec![[Lanes::default(); STEPS]; self.tables.len()];
        let mut history = vec![[Lanes::default(); STEPS]; self.leading.len()];
        let mut features = Vec::with_capacity(self.endings.len());
        let mut found = Vec::new();
        let most_steps = if self.is_ordered { STEPS } else { 1 };

        let mut position = 0;
        while limits::proceed().is_ok() {
            let ended = group.partition_point(|&string| strings[string].len() <= position);
            if found.len() < ended {
                self.sum_endings(simd, &current, &mut features);
                for (lane, &string) in group[..ended].iter().enumerate().skip(found.len()) {
                    found.push(Found { string, vector: vector_in_lane(&features, lane) });
                }
            }

            let Some(&shortest) = group.get(found.len()) else { break };
            let steps = (strings[shortest].len() - position).min(most_steps);
            self.look_up(strings, group, position..position + steps, &mut weights);
            if !self.is_ordered {
                for (before, &pair) in history.iter_mut().zip(&self.leading) {
                    before[0] = current[pair as usize];
                }
            }
            self.advance(simd, steps, &weights, &mut history, &mut current);
            position += steps;
        }
        found
    }

    /// Sets `features` to the value that each feature has in each lane, if its string ends here.
    #[inline(always)]
    fn sum_endings<S: Simd>(&self, simd: S, current: &[Lanes], features: &mut Vec<(u32, Lanes)>) {
        features.clear();
        for same in self.endings.chunk_by(|one, next| one.feature == next.feature) {
            let mut sums = zeros(simd);
            for ending in same {
                let weight = Lanes::splat(ending.weight);
                add_product(simd, &mut sums, &current[ending.pair as usize], &weight);
            }
            features.push((same[0].feature, store(&sums)));
        }
    }

    /// Sets `weights` to what each table gives for each lane's symbols at some positions.
    #[inline(always)]
    fn look_up(
        &self,
        strings: &Groups<u32>,
        group: &[usize],
        positions: Range<usize>,
        weights: &mut [[Lanes; STEPS]],
    ) {
        for (step, position) in positions.enumerate() {
            // What a lane reads after its string has ended does not matter.
            let code = |lane| group.get(lane).and_then(|&at: &usize| strings[at].get(position));
            let codes: [usize; LANES] =
                std::array::from_fn(|lane| code(lane).map_or(0, |&code| code as usize));
            for (lanes, table) in weights.iter_mut().zip(&self.tables) {
                for (weight, &code) in lanes[step].values_mut().iter_mut().zip(&codes) {
                    *weight = table[code];
                }
            }
        }
    }

    /// Takes each pair in turn through `steps` symbols. `history` gets the value of each leading
    /// pair before each step, which the later pairs read.
    #[inline(always)]
    fn advance<S: Simd>(
        &self,
        simd: S,
        steps: usize,
        weights: &[[Lanes; STEPS]],
        history: &mut [[Lanes; STEPS]],
        current: &mut [Lanes],
    ) {
        let place = |source: Source| self.places[source.pair as usize].unwrap_or(0) as usize;
        for ((target, sources), value) in self.sources.iter().enumerate().zip(current) {
            let own_place = self.places[target];
            let mut sums = load(simd, value);

            // Nearly every pair has just the step that wrote its last symbol, and a loop on all
            // symbols.
            if let [source, looped] = *sources
                && looped.pair as usize == target
                && let Some(decay) = self.constants[looped.table as usize]
            {
                let from = place(source);
                for (step, weight) in weights[source.table as usize].iter().take(steps).enumerate()
                {
                    if let Some(own) = own_place {
                        history[own as usize][step] = store(&sums);
                    }
                    for sum in &mut sums {
                        *sum *= decay;
                    }
                    add_product(simd, &mut sums, &history[from][step], weight);
                }
            } else {
                let (decays, others) = match sources {
                    [others @ .., last] if last.pair as usize == target => {
                        (Some(&weights[last.table as usize]), others)
                    }
                    _ => (None, sources),
                };
                for step in 0..steps {
                    if let Some(own) = own_place {
                        history[own as usize][step] = store(&sums);
                    }
                    let before = std::mem::replace(&mut sums, zeros(simd));
                    if let Some(decays) = decays {
                        let decays = load(simd, &decays[step]);
                        for ((sum, value), decay) in sums.iter_mut().zip(before).zip(decays) {
                            *sum = value * decay;
                        }
                    }
                    for &source in others {
                        let weight = &weights[source.table as usize][step];
                        add_product(simd, &mut sums, &history[place(source)][step], weight);
                    }
                }
            }
            *value = store(&sums);
        }
    }
}

/// Returns the features that are not zero in one lane.
#[inline(always)]
fn vector_in_lane(features: &[(u32, Lanes)], lane: usize) -> Vec<(u32, f64)> {
    let mut vector: Vec<_> =
        features.iter().map(|(feature, lanes)| (*feature, lanes.values()[lane])).collect();
    vector.retain(|&(_, value)| value != 0.0);
    vector
}
