//! The forward algorithm for a transducer that can write few strings over the data's alphabet.
//!
//! All pairs of a state and a written prefix are listed beforehand, which makes reading a symbol one fixed sparse
//! linear map. It runs on several strings at once, one to a vector lane, with no hashing.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Reader, Trie, Vectors};
use crate::base::{Groups, Numbering, Result, limits};
use crate::symbol::Symbol;
use crate::weight::{Real, Weight};

const LANES: usize = 32;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Lanes([[f64; 8]; LANES / 8]);

pub struct Unrolled {
    initial: Vec<(u32, f64)>,
    /// For each pair, the pairs that lead to it, and the table of that step's weight for each symbol.
    sources: Groups<(u32, u32)>,
    tables: Vec<Vec<f64>>,
    /// A feature, a pair that ends in it, and the weight of ending; sorted.
    endings: Vec<(u32, u32, f64)>,
}

impl Unrolled {
    /// `None` if listing the pairs takes more than `work` steps.
    pub fn new(reader: &Reader<Real>, alphabet: &[Symbol], trie: &mut Trie, mut work: usize) -> Option<Self> {
        let mut pairs = Numbering::default();
        let initial =
            reader.initial.iter().map(|(state, weight)| (pairs.number((*state, 0)), weight.0.to_f64())).collect();
        let (mut tables, mut steps, mut endings) = (Numbering::default(), Vec::new(), Vec::new());
        let mut source = 0;
        while let Some(&(state, node)) = pairs.keys().get(source as usize) {
            // Each pair that waits will try every symbol, so a large alphabet fails early.
            work.checked_sub((pairs.len() - source as usize).saturating_mul(alphabet.len()))?;
            let mut weights: FxHashMap<u32, Vec<(usize, Real)>> = FxHashMap::default();
            for (code, &symbol) in alphabet.iter().enumerate() {
                for step in reader.moves(state, symbol) {
                    work = work.checked_sub(1)?;
                    let target = pairs.number((step.next, trie.extend(node, &step.output, symbol)));
                    weights.entry(target).or_default().push((code, step.weight));
                }
            }
            work = work.checked_sub(alphabet.len())?;
            steps.extend(weights.into_iter().map(|(target, table)| (target as usize, (source, tables.number(table)))));
            let ending = |(output, weight): &(super::reader::Output, Real)| {
                (trie.extend(node, output, Symbol::EPSILON), source, weight.0.to_f64())
            };
            endings.extend(reader.endings[state.index()].iter().map(ending));
            source += 1;
        }
        work.checked_sub(tables.len() * alphabet.len())?;
        endings.sort_by_key(|&(feature, ..)| feature);
        let dense = |entries: &Vec<(usize, Real)>| {
            let mut table = vec![Real::zero(); alphabet.len()];
            entries.iter().for_each(|(code, weight)| table[*code].add(weight));
            table.iter().map(|weight| weight.0.to_f64()).collect()
        };
        let sources = Groups::collect(pairs.len(), steps.iter().copied());
        Some(Self { initial, sources, tables: tables.keys().iter().map(dense).collect(), endings })
    }

    /// Nanoseconds for each symbol of one string.
    pub fn symbol_cost(&self) -> f64 {
        0.5 * ((self.sources.items().len() + self.sources.len()) as f64 / 8.0 + self.tables.len() as f64)
    }

    pub fn feature_count(&self) -> usize {
        self.endings.len()
    }

    /// The strings are given as positions in the alphabet.
    pub fn extract(&self, strings: &Groups<u32>) -> Result<Vectors<f64>> {
        let mut vectors =
            Vectors::with_capacity((strings.len() * self.endings.len()).min(limits::FEATURE_VALUES.get()));
        // Within a batch, strings of like length share a vector.
        let batch = 8 * LANES;
        for first in (0..strings.len()).step_by(batch) {
            let mut order: Vec<usize> = (first..strings.len().min(first + batch)).collect();
            order.sort_by_key(|&at| strings[at].len());
            let run = |group: &[usize]| dispatch!(crate::base::vector_level(), simd => self.run(simd, strings, group));
            let mut found: Vec<_> = order.par_chunks(LANES).flat_map_iter(run).collect();
            limits::proceed()?;
            found.sort_by_key(|(at, _)| *at);
            found.into_iter().for_each(|(_, vector)| vectors.push(vector));
        }
        Ok(vectors)
    }

    /// The group is sorted by length.
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, strings: &Groups<u32>, group: &[usize]) -> Vec<(usize, Vec<(u32, f64)>)> {
        // Where every pair comes after those that lead to it, going backwards updates them in place; if not, the old
        // values are read from a copy.
        let count = self.sources.len();
        let old = if self.sources.pairs().all(|(target, &(source, _))| source as usize <= target) { 0 } else { count };
        let mut current = vec![Lanes::default(); count + old];
        for &(pair, weight) in &self.initial {
            current[pair as usize].0.as_flattened_mut().iter_mut().for_each(|lane| *lane += weight);
        }
        let mut weights = vec![Lanes::default(); self.tables.len()];
        let mut found: Vec<(usize, Vec<(u32, f64)>)> = Vec::new();
        for position in (0..).take_while(|_| limits::proceed().is_ok()) {
            let ending = found.len()..group.partition_point(|&at| strings[at].len() <= position);
            found.extend(group[ending.clone()].iter().map(|&at| (at, Vec::with_capacity(self.endings.len()))));
            for same in self.endings.chunk_by(|a, b| a.0 == b.0).take_while(|_| !ending.is_empty()) {
                let mut sums = [f64x8::splat(simd, 0.0); LANES / 8];
                for &(_, pair, weight) in same {
                    add_product(simd, &mut sums, (&current[pair as usize], &Lanes([[weight; 8]; LANES / 8])));
                }
                let values = sums.map(|sum| sum.to_array());
                for ((_, vector), &value) in
                    found[ending.clone()].iter_mut().zip(&values.as_flattened()[ending.clone()])
                {
                    if value != 0.0 {
                        vector.push((same[0].0, value));
                    }
                }
            }
            if found.len() == group.len() {
                break;
            }
            for (lane, &at) in group.iter().enumerate() {
                let code = strings[at].get(position);
                for (lanes, table) in weights.iter_mut().zip(&self.tables) {
                    lanes.0.as_flattened_mut()[lane] = code.map_or(0.0, |&code| table[code as usize]);
                }
            }
            current.copy_within(..old, count);
            for (target, sources) in self.sources.iter().enumerate().rev() {
                let mut sums = [f64x8::splat(simd, 0.0); LANES / 8];
                let term = |&(source, table): &(u32, u32)| (&current[old + source as usize], &weights[table as usize]);
                match sources {
                    // Nearly every pair has just a loop and the step that wrote its last symbol.
                    [first, second] => {
                        add_product(simd, &mut sums, term(first));
                        add_product(simd, &mut sums, term(second));
                    }
                    _ => {
                        for source in sources {
                            add_product(simd, &mut sums, term(source));
                        }
                    }
                }
                for (target, sum) in current[target].0.iter_mut().zip(sums) {
                    *target = sum.to_array();
                }
            }
        }
        found
    }
}

#[inline(always)]
fn add_product<S: Simd>(simd: S, sums: &mut [f64x8<S>; LANES / 8], (values, weights): (&Lanes, &Lanes)) {
    for ((sum, &values), &weights) in sums.iter_mut().zip(&values.0).zip(&weights.0) {
        *sum = f64x8::load_array(simd, values).mul_add(f64x8::load_array(simd, weights), *sum);
    }
}
