//! The tables of weights for windows of one length.
//!
//! Symbols are digits, and a mask keeps some positions of a window. The digits there, read as one
//! number, are the window's key in that mask's table. So a window costs one look-up for each mask.
//! Once as many windows have been scored as can exist, the masks are summed into one table, in the
//! same order and so to the same bits.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::add_scaled;
use crate::base::vector_level;

/// The most weights that the tables of a term may hold.
pub const MOST_WEIGHTS: usize = 1 << 25;
/// This many windows go through the masks together, so that each table is loaded once for them all.
pub const AT_ONCE: usize = 8_192;

/// Some positions of a window, with the weights of the symbols there.
pub struct Mask {
    /// The positions that it keeps, in order.
    pub kept: Vec<usize>,
    /// For each key, its weight in each sum.
    pub table: Vec<f64>,
}

/// The masks for windows of one length.
pub struct Masks {
    /// The number of symbols in a window.
    pub length: usize,
    /// The number of different digits.
    base: u32,
    /// The number of sums.
    sum_count: usize,
    /// The masks. Once they are summed there is one, which keeps every position.
    masks: Vec<Mask>,
    /// About how many windows have been scored so far.
    windows_scored: usize,
}

/// Sets the key of each of some windows. `column` gives the digits at one position of them all.
pub fn keys_of<'a>(
    kept: &[usize],
    base: u32,
    column: impl Fn(usize) -> &'a [u32],
    keys: &mut [u32],
) {
    keys.fill(0);
    dispatch!(vector_level(), _simd => for &offset in kept {
        for (key, digit) in keys.iter_mut().zip(column(offset)) {
            *key = *key * base + digit;
        }
    });
}

impl Masks {
    /// Takes masks whose tables are filled.
    pub fn new(length: usize, base: u32, sum_count: usize, masks: Vec<Mask>) -> Self {
        let size = |mask: &Mask| (base as usize).pow(mask.kept.len() as u32) * sum_count;
        debug_assert!(masks.iter().all(|mask| mask.table.len() == size(mask)));
        Self { length, base, sum_count, masks, windows_scored: 0 }
    }

    /// Adds the weights of some windows to `values`, which has each sum for each window in turn.
    /// `column` gives the digits at one position of all the windows.
    pub fn add<'a>(&self, column: impl Fn(usize) -> &'a [u32] + Copy, values: &mut [f64]) {
        let mut keys = vec![0; values.len() / self.sum_count];
        for Mask { kept, table } in &self.masks {
            keys_of(kept, self.base, column, &mut keys);
            if self.sum_count == 1 {
                for (value, &key) in values.iter_mut().zip(&keys) {
                    *value += table[key as usize];
                }
            } else {
                for (values, &key) in values.chunks_exact_mut(self.sum_count).zip(&keys) {
                    add_scaled(values, 1.0, &table[key as usize * self.sum_count..]);
                }
            }
        }
    }

    /// Counts the windows that are about to be scored, and sums the masks once that pays.
    pub fn prepare_for(&mut self, windows: usize) {
        self.windows_scored += windows;
        let possible = (self.base as usize).saturating_pow(self.length as u32);
        let fits = possible.saturating_mul(self.sum_count) <= MOST_WEIGHTS;
        if self.masks.len() != 1 && self.windows_scored >= possible && fits {
            self.masks = vec![self.summed(possible)];
        }
    }

    /// Scores each of the `possible` windows, in the order of their keys.
    fn summed(&self, possible: usize) -> Mask {
        let mut table = vec![0.0; possible * self.sum_count];
        table.par_chunks_mut(AT_ONCE * self.sum_count).enumerate().for_each(|(chunk, values)| {
            let keys = (chunk * AT_ONCE) as u32..((chunk + 1) * AT_ONCE) as u32;
            let mut columns: Vec<Vec<u32>> = Vec::with_capacity(self.length);
            for place in (0..self.length as u32).rev() {
                let unit = self.base.pow(place);
                columns.push(keys.clone().map(|key| key / unit % self.base).collect());
            }
            self.add(|offset| &columns[offset], values);
        });
        Mask { kept: (0..self.length).collect(), table }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summing_the_masks_keeps_every_bit() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut mask =
            |kept: Vec<usize>| Mask { kept, table: (0..9).map(|_| random.f64()).collect() };
        let mut masks = Masks::new(3, 3, 1, vec![mask(vec![0, 1]), mask(vec![0, 2])]);
        let digits = [2, 0, 1, 1, 2, 0];
        let score = |masks: &Masks| {
            let mut values = [0.0; 4];
            masks.add(|offset| &digits[offset..], &mut values);
            values
        };

        let before = score(&masks);
        assert_eq!(before[0], masks.masks[0].table[2 * 3] + masks.masks[1].table[2 * 3 + 1]);
        masks.prepare_for(27);
        assert_eq!(masks.masks.len(), 1);
        assert_eq!(score(&masks), before);
    }
}
