//! The forward algorithm for a transducer that can write few strings over the data's alphabet.
//!
//! All pairs of a state and a written prefix are listed beforehand, which makes reading a symbol
//! one fixed sparse linear map. It runs on several strings at once, one to a vector lane, with no
//! hashing. Where pairs lead only to themselves and to later ones, each is taken through several
//! symbols while it is in registers.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Reader, Trie, Vectors};
use crate::base::{Groups, Numbering, Result, limits};
use crate::symbol::Symbol;
use crate::weight::{Real, Weight};

const LANES: usize = 32;
/// Symbols that a pair is taken through at once.
const STEPS: usize = 5;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Lanes([[f64; 8]; LANES / 8]);

pub struct Unrolled {
    initial: Vec<(u32, f64)>,
    /// For each pair, the pairs that lead to it, and the table of that step's weight for each
    /// symbol.
    sources: Groups<(u32, u32)>,
    tables: Vec<Vec<f64>>,
    /// The weight of each table that has only one.
    constants: Vec<Option<f64>>,
    /// The pairs whose past values are read, and for each pair its place among those.
    leading: Vec<u32>,
    places: Vec<Option<u32>>,
    is_ordered: bool,
    /// A feature, a pair that ends in it, and the weight of ending; sorted.
    endings: Vec<(u32, u32, f64)>,
}

impl Unrolled {
    /// `None` if listing the pairs takes more than `work` steps.
    pub fn new(
        reader: &Reader<Real>,
        alphabet: &[Symbol],
        trie: &mut Trie,
        mut work: usize,
    ) -> Option<Self> {
        let mut pairs = Numbering::default();
        let initial = reader
            .initial
            .iter()
            .map(|(state, weight)| (pairs.number((*state, 0)), weight.0.to_f64()))
            .collect();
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
            steps.extend(
                weights
                    .into_iter()
                    .map(|(target, table)| (target as usize, (source, tables.number(table)))),
            );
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
        let tables: Vec<Vec<f64>> = tables.keys().iter().map(dense).collect();
        let constant = |table: &Vec<f64>| {
            table.first().copied().filter(|first| table.iter().all(|weight| weight == first))
        };
        let is_ordered = steps.iter().all(|&(target, (source, _))| target >= source as usize);
        let onward =
            steps.iter().filter(|&&(target, (source, _))| !is_ordered || target != source as usize);
        let mut leading = Numbering::default();
        onward.for_each(|&(_, (source, _))| _ = leading.number(source));
        Some(Self {
            initial,
            sources,
            constants: tables.iter().map(constant).collect(),
            tables,
            places: (0..source).map(|pair| leading.find(&pair)).collect(),
            leading: leading.keys().into(),
            is_ordered,
            endings,
        })
    }

    /// Nanoseconds for each symbol of one string.
    pub fn symbol_cost(&self) -> f64 {
        0.5 * ((self.sources.items().len() + self.sources.len()) as f64 / 8.0
            + self.tables.len() as f64)
    }

    pub fn feature_count(&self) -> usize {
        self.endings.len()
    }

    /// The strings are given as positions in the alphabet.
    pub fn extract(&self, strings: &Groups<u32>) -> Result<Vectors<f64>> {
        let mut vectors = Vectors::with_capacity(
            (strings.len() * self.endings.len()).min(limits::FEATURE_VALUES.get()),
        );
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
    fn run<S: Simd>(
        &self,
        simd: S,
        strings: &Groups<u32>,
        group: &[usize],
    ) -> Vec<(usize, Vec<(u32, f64)>)> {
        let mut current = vec![Lanes::default(); self.sources.len()];
        for &(pair, weight) in &self.initial {
            current[pair as usize].0.as_flattened_mut().iter_mut().for_each(|lane| *lane += weight);
        }
        let [mut weights, mut history] = [self.tables.len(), self.leading.len()]
            .map(|count| vec![[Lanes::default(); STEPS]; count]);
        let mut found: Vec<(usize, Vec<(u32, f64)>)> = Vec::new();
        let (mut position, mut features) = (0, Vec::with_capacity(self.endings.len()));
        while limits::proceed().is_ok() {
            let ending = found.len()..group.partition_point(|&at| strings[at].len() <= position);
            features.clear();
            for same in self.endings.chunk_by(|a, b| a.0 == b.0).take_while(|_| !ending.is_empty())
            {
                let mut sums = [f64x8::splat(simd, 0.0); LANES / 8];
                for &(_, pair, weight) in same {
                    add_product(
                        simd,
                        &mut sums,
                        (&current[pair as usize], &Lanes([[weight; 8]; LANES / 8])),
                    );
                }
                features.push((same[0].0, store(&sums)));
            }
            for lane in ending {
                let mut vector = Vec::from_iter(
                    features
                        .iter()
                        .map(|(feature, values)| (*feature, values.0.as_flattened()[lane])),
                );
                vector.retain(|&(_, value)| value != 0.0);
                found.push((group[lane], vector));
            }
            let Some(&shortest) = group.get(found.len()) else { break };
            let steps =
                (strings[shortest].len() - position).min(if self.is_ordered { STEPS } else { 1 });
            for step in 0..steps {
                // What a lane reads after its string has ended does not matter.
                let code =
                    |lane| group.get(lane).and_then(|&at: &usize| strings[at].get(position + step));
                let codes: [usize; LANES] =
                    std::array::from_fn(|lane| code(lane).map_or(0, |&code| code as usize));
                for (lanes, table) in weights.iter_mut().zip(&self.tables) {
                    lanes[step]
                        .0
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(&codes)
                        .for_each(|(weight, &code)| *weight = table[code]);
                }
            }
            if !self.is_ordered {
                history
                    .iter_mut()
                    .zip(&self.leading)
                    .for_each(|(before, &pair)| before[0] = current[pair as usize]);
            }
            self.advance(simd, steps, &weights, &mut history, &mut current);
            position += steps;
        }
        found
    }

    /// `history` gets the value of each leading pair before each step.
    #[inline(always)]
    fn advance<S: Simd>(
        &self,
        simd: S,
        steps: usize,
        weights: &[[Lanes; STEPS]],
        history: &mut [[Lanes; STEPS]],
        current: &mut [Lanes],
    ) {
        let place = |pair: u32| self.places[pair as usize].unwrap_or(0) as usize;
        for ((target, sources), value) in self.sources.iter().enumerate().zip(current) {
            let (own, mut sums) = (self.places[target], load(simd, value));
            match *sources {
                // Nearly every pair has just the step that wrote its last symbol, and a loop on all
                // symbols.
                [(source, table), (looped, decay)]
                    if looped as usize == target && self.constants[decay as usize].is_some() =>
                {
                    let (decay, source) =
                        (self.constants[decay as usize].unwrap_or(0.0), place(source));
                    for (step, weights) in weights[table as usize].iter().take(steps).enumerate() {
                        if let Some(own) = own {
                            history[own as usize][step] = store(&sums);
                        }
                        for sum in &mut sums {
                            *sum *= decay;
                        }
                        add_product(simd, &mut sums, (&history[source][step], weights));
                    }
                }
                _ => {
                    let (looped, others) = match sources {
                        [others @ .., (last, table)] if *last as usize == target => {
                            (Some(&weights[*table as usize]), others)
                        }
                        _ => (None, sources),
                    };
                    for step in 0..steps {
                        if let Some(own) = own {
                            history[own as usize][step] = store(&sums);
                        }
                        let before =
                            std::mem::replace(&mut sums, [f64x8::splat(simd, 0.0); LANES / 8]);
                        if let Some(decays) = looped {
                            for ((sum, value), decay) in
                                sums.iter_mut().zip(before).zip(load(simd, &decays[step]))
                            {
                                *sum = value * decay;
                            }
                        }
                        for &(source, table) in others {
                            add_product(
                                simd,
                                &mut sums,
                                (&history[place(source)][step], &weights[table as usize][step]),
                            );
                        }
                    }
                }
            }
            *value = store(&sums);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, Lanes([a, b, c, d]): &Lanes) -> [f64x8<S>; LANES / 8] {
    [
        f64x8::load_array(simd, *a),
        f64x8::load_array(simd, *b),
        f64x8::load_array(simd, *c),
        f64x8::load_array(simd, *d),
    ]
}

#[inline(always)]
fn store<S: Simd>([a, b, c, d]: &[f64x8<S>; LANES / 8]) -> Lanes {
    Lanes([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
}

#[inline(always)]
fn add_product<S: Simd>(
    simd: S,
    sums: &mut [f64x8<S>; LANES / 8],
    (values, weights): (&Lanes, &Lanes),
) {
    for ((sum, &values), &weights) in sums.iter_mut().zip(&values.0).zip(&weights.0) {
        *sum = f64x8::load_array(simd, values).mul_add(f64x8::load_array(simd, weights), *sum);
    }
}
