//! BLEU (Papineni, Roukos, Ward and Zhu, 2002), with the defaults of sacreBLEU: n-grams of up to four
//! words, the length of the closest reference, and exponential smoothing for an order without a match.

use std::ops::{AddAssign, SubAssign};

use rustc_hash::FxHashMap;

use crate::symbol::Symbol;

/// The greatest length of an n-gram.
const ORDER: usize = 4;

/// An n-gram, filled up with ε.
type Gram = [Symbol; ORDER];

/// Counts the n-grams of a sentence.
fn grams(words: &[Symbol]) -> FxHashMap<Gram, i64> {
    let mut counts = FxHashMap::with_capacity_and_hasher(ORDER * words.len(), Default::default());
    for start in 0..words.len() {
        let mut gram = [Symbol::EPSILON; ORDER];
        for (at, &word) in words[start..].iter().take(ORDER).enumerate() {
            gram[at] = word;
            *counts.entry(gram).or_default() += 1;
        }
    }
    counts
}

/// The references of one sentence.
pub struct References {
    /// How often each n-gram occurs in the reference that has it most.
    grams: FxHashMap<Gram, i64>,
    lengths: Vec<usize>,
}

impl References {
    /// Takes the words of each reference.
    pub fn new(references: &[Vec<Symbol>]) -> Self {
        let mut most: FxHashMap<Gram, i64> = FxHashMap::default();
        for (gram, count) in references.iter().flat_map(|words| grams(words)) {
            let known = most.entry(gram).or_default();
            *known = count.max(*known);
        }
        Self { grams: most, lengths: references.iter().map(Vec::len).collect() }
    }

    /// Compares a translation with them.
    pub fn compare(&self, words: &[Symbol]) -> BleuCounts {
        let closest =
            self.lengths.iter().min_by_key(|&&length| (length.abs_diff(words.len()), length));
        let mut counts = BleuCounts {
            reference_length: closest.map_or(0, |&own| own as i64),
            ..BleuCounts::default()
        };
        for (gram, count) in grams(words) {
            let order = gram[1..].iter().filter(|&&word| word != Symbol::EPSILON).count();
            counts.totals[order] += count;
            counts.matches[order] += count.min(self.grams.get(&gram).copied().unwrap_or(0));
        }
        counts
    }
}

/// All that BLEU needs to know of some translations. Those of a text are the sum over its sentences.
#[derive(Clone, Copy, Debug, Default)]
pub struct BleuCounts {
    /// For each length, the n-grams that a reference has too.
    matches: [i64; ORDER],
    /// For each length, all n-grams.
    totals: [i64; ORDER],
    reference_length: i64,
}

impl AddAssign for BleuCounts {
    fn add_assign(&mut self, other: Self) {
        self.add(other, 1);
    }
}

impl SubAssign for BleuCounts {
    fn sub_assign(&mut self, other: Self) {
        self.add(other, -1);
    }
}

impl BleuCounts {
    fn add(&mut self, other: Self, sign: i64) {
        for order in 0..ORDER {
            self.matches[order] += sign * other.matches[order];
            self.totals[order] += sign * other.totals[order];
        }
        self.reference_length += sign * other.reference_length;
    }

    /// Returns the length of the translations over that of the references.
    pub fn length_ratio(&self) -> f64 {
        self.totals[0] as f64 / self.reference_length.max(1) as f64
    }

    /// Returns the score, from 0 to 100.
    pub fn bleu(&self) -> f64 {
        if self.matches[0] == 0 || self.totals.contains(&0) {
            return 0.0;
        }
        let mut smoothed = 1.0;
        let mut product = 1.0;
        for (&matches, &total) in self.matches.iter().zip(&self.totals) {
            if matches == 0 {
                smoothed /= 2.0;
            }
            product *= if matches == 0 { smoothed } else { matches as f64 } / total as f64;
        }
        let brevity = (1.0 - 1.0 / self.length_ratio()).min(0.0).exp();
        100.0 * brevity * product.sqrt().sqrt()
    }
}
