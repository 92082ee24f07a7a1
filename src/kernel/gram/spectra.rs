//! Windows as explicit features: for each mask, the counts of the windows as seen through it.
//!
//! Linear in the data for each mask, whatever the alphabet.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Engine;
use super::combine::Sum;
use super::corpus::Corpus;
use super::product::Product;
use super::windows::{Role, Window};
use crate::base::Groups;
use crate::kernel::features::Vectors;

/// Setting-up and pairing time, unless the features would not fit in memory.
pub fn cost(window: &Window, corpus: &Corpus) -> Option<[f64; 2]> {
    let [row, column] = corpus.windows(window.length);
    let (mut setup, mut pairing, mut held) = (0.0, 0.0, 0.0);
    for kept in window.masks.iter().map(|(mask, _)| mask.count_ones() as i32) {
        let distinct = corpus.collision.max(1e-9).powi(-kept);
        let [row_features, column_features] =
            [row, column].map(|windows| distinct * -(-windows / distinct).exp_m1());
        let values = column_features.max(row_features) * corpus.data.operands.len() as f64;
        setup += corpus.size()
            * (3.0 + 0.5 * f64::from(kept) + if distinct > 2e5 { 20.0 } else { 0.0 })
            + 8.0 * values;
        pairing += corpus.pairs()
            * Product::pair_cost(
                row_features,
                row_features * column_features / distinct,
                row * column / distinct < 2e4,
            );
        held += values;
    }
    (held < crate::base::limits::FEATURE_VALUES.get() as f64).then_some([setup, pairing])
}

pub fn engine(window: &Window, roles: &[Role], corpus: &Corpus) -> Box<dyn Engine> {
    let starts = Starts::new(window.length, roles, &corpus.codes);
    let term = |&(mask, coefficient): &(u128, f64)| {
        let (mut features, count) = number(&starts.positions, mask, corpus);
        void_unmatched(&mut features, count, &starts.positions, mask, roles, corpus);
        (
            coefficient,
            Box::new(Product::new(vec![starts.count(&features, count)], count, corpus))
                as Box<dyn Engine>,
        )
    };
    Box::new(Sum(window.masks.par_iter().map(term).collect()))
}

/// The valid windows of all strings.
pub struct Starts {
    /// Where each starts, among all symbols of the data.
    pub positions: Vec<u32>,
    /// For each string, the number of windows up to its end.
    ends: Vec<usize>,
}

impl Starts {
    pub fn new(length: usize, roles: &[Role], codes: &Groups<u32>) -> Self {
        let (mut positions, mut ends, all_live) =
            (Vec::with_capacity(codes.items().len()), Vec::new(), !roles.contains(&Role::Unread));
        for (at, string) in codes.iter().enumerate() {
            let first = codes.range(at).start as u32;
            if all_live {
                positions.extend(first..first + (string.len() + 1).saturating_sub(length) as u32);
            } else {
                positions.extend(
                    (first..)
                        .zip(Window::valid_starts(length, string, roles))
                        .filter(|(_, valid)| *valid)
                        .map(|(start, _)| start),
                );
            }
            ends.push(positions.len());
        }
        Self { positions, ends }
    }

    /// How often each string has each feature, given the feature of each window. The number
    /// `feature_count` stands for none.
    pub fn count(&self, features: &[u32], feature_count: usize) -> Vectors<f64> {
        let (mut vectors, mut counts, mut seen) =
            (Vectors::with_capacity(features.len()), vec![0_u32; feature_count + 1], Vec::new());
        // This count is never zero, so it never looks like a new feature.
        counts[feature_count] = 1;
        for (&start, &end) in std::iter::once(&0).chain(&self.ends).zip(&self.ends) {
            seen.resize(end - start, 0);
            let mut distinct = 0;
            for &feature in &features[start..end] {
                seen[distinct] = feature;
                distinct += usize::from(counts[feature as usize] == 0);
                counts[feature as usize] += 1;
            }
            vectors.push(seen[..distinct].iter().map(|&feature| {
                (feature, f64::from(std::mem::take(&mut counts[feature as usize])))
            }));
        }
        vectors
    }
}

/// A number for each window that only windows equal under the mask share, and a bound on those
/// numbers.
pub fn number(starts: &[u32], mask: u128, corpus: &Corpus) -> (Vec<u32>, usize) {
    let (codes, base) = (corpus.codes.items(), corpus.alphabet.len().max(1) as u64);
    let (mut keys, mut bound) = (vec![0_u64; starts.len()], 1_u64);
    for offset in (0..u128::BITS as usize).filter(|offset| mask >> offset & 1 == 1) {
        if bound.checked_mul(base).is_none() {
            bound = renumber(&mut keys);
        }
        keys.iter_mut().zip(starts).for_each(|(key, &start)| {
            *key = *key * base + u64::from(codes[start as usize + offset])
        });
        bound = bound.max(1) * base;
    }
    if bound > starts.len() as u64 / 2 {
        bound = renumber(&mut keys);
    }
    (keys.into_iter().map(|key| key as u32).collect(), bound as usize)
}

/// Gives the number `void` to the windows that have a symbol which matches nothing at a position
/// that the mask keeps.
pub fn void_unmatched(
    numbers: &mut [u32],
    void: usize,
    starts: &[u32],
    mask: u128,
    roles: &[Role],
    corpus: &Corpus,
) {
    if !roles.contains(&Role::Unmatched) {
        return;
    }
    let codes = corpus.codes.items();
    for offset in (0..u128::BITS as usize).filter(|offset| mask >> offset & 1 == 1) {
        for (number, &start) in numbers.iter_mut().zip(starts) {
            if roles[codes[start as usize + offset] as usize] == Role::Unmatched {
                *number = void as u32;
            }
        }
    }
}

fn renumber(keys: &mut [u64]) -> u64 {
    let mut numbers: FxHashMap<u64, u32> =
        FxHashMap::with_capacity_and_hasher(keys.len() / 2, Default::default());
    for key in keys {
        let next = numbers.len() as u32;
        *key = u64::from(*numbers.entry(*key).or_insert(next));
    }
    numbers.len() as u64
}
