//! Counts the pairs of windows in very long strings that agree under a mask, in little memory.
//!
//! The pairs that agree number Σ c(p)², where c(p) windows show the pattern p. A window is packed
//! into one 64-bit key, so a pattern is that key with some digits cleared. If a table of all
//! patterns would be larger than the text, they are divided by a hash among several passes.

use rustc_hash::FxHashMap;

use super::agreement::Role;
use super::windows::{Window, offsets};
use crate::base::{Result, limits};
use crate::symbol::Symbol;

/// A table of counts may hold one entry for this many windows of the strings.
const WINDOWS_PER_ENTRY: usize = 8;

/// Strings end to end, with a byte for each symbol. All symbols that match nothing have the digit
/// zero.
pub struct Text {
    /// The digit of each symbol, or [`Self::BREAK`].
    digits: Vec<u8>,
    /// The bits that a digit takes in the key of a window.
    bits: usize,
    /// The number of digits other than zero.
    compared: usize,
    /// The number of places between and around the symbols.
    places: usize,
}

impl Text {
    /// The digit that follows each string, and stands for a symbol that no window may hold.
    const BREAK: u8 = u8::MAX;

    /// Joins some strings, unless their symbols do not fit a byte.
    pub fn new(strings: &[&[Symbol]], alphabet: &[Symbol], roles: &[Role]) -> Option<Self> {
        let mut digit_of = FxHashMap::default();
        let mut compared = 0;
        for (&symbol, role) in alphabet.iter().zip(roles) {
            let digit = match role {
                Role::Unread => Self::BREAK,
                Role::Unmatched => 0,
                Role::Compared if compared + 1 == Self::BREAK => return None,
                Role::Compared => {
                    compared += 1;
                    compared
                }
            };
            digit_of.insert(symbol, digit);
        }

        let places = strings.iter().map(|string| string.len() + 1).sum();
        let mut digits = Vec::with_capacity(places);
        for string in strings {
            digits.extend(string.iter().map(|symbol| digit_of[symbol]));
            digits.push(Self::BREAK);
        }
        Some(Self {
            digits,
            bits: compared.max(1).ilog2() as usize + 1,
            compared: compared.into(),
            places,
        })
    }

    /// Returns the key of each valid window. Its first symbol is in the lowest bits.
    fn windows(&self, length: usize) -> impl Iterator<Item = u64> {
        let mut key = 0;
        let mut run = 0;
        self.digits.iter().filter_map(move |&digit| {
            if digit == Self::BREAK {
                run = 0;
                return None;
            }
            key = key >> self.bits | u64::from(digit) << (self.bits * (length - 1));
            run += 1;
            (run >= length).then_some(key)
        })
    }

    /// Sums the value of all pairs of windows, unless a window does not fit a key.
    pub fn sum_over_pairs(&self, window: &Window) -> Result<Option<f64>> {
        if window.length == 0 {
            let pairs = (self.places as f64).powi(2);
            return Ok(Some(window.masks.iter().map(|(_, coefficient)| coefficient * pairs).sum()));
        }
        if window.length * self.bits > u64::BITS as usize {
            return Ok(None);
        }

        // Several masks can share the work of finding the distinct windows.
        let distinct =
            if window.masks.len() > 1 { self.distinct_windows(window.length) } else { None };
        let mut sum = 0.0;
        for &(mask, coefficient) in &window.masks {
            let squares = match &distinct {
                Some(counts) => self.squares(mask, || counts.iter().copied())?,
                None => self.squares(mask, || self.windows(window.length).map(|key| (key, 1)))?,
            };
            sum += coefficient * squares as f64;
        }
        Ok(Some(sum))
    }

    /// Returns each distinct window with its count, unless they are too many to be worth holding.
    fn distinct_windows(&self, length: usize) -> Option<Vec<(u64, u64)>> {
        let mut counts = FxHashMap::<u64, u64>::default();
        for key in self.windows(length) {
            *counts.entry(key).or_default() += 1;
            if counts.len() > self.places / WINDOWS_PER_ENTRY {
                return None;
            }
        }
        Some(counts.into_iter().collect())
    }

    /// Counts the pairs of windows that agree under a mask. If the patterns are many, each of
    /// several passes counts a share of them. `windows` gives keys and their counts.
    fn squares<I: Iterator<Item = (u64, u64)>>(
        &self,
        mask: u128,
        windows: impl Fn() -> I,
    ) -> Result<u128> {
        let digits: Vec<u64> =
            offsets(mask).map(|offset| ((1 << self.bits) - 1) << (offset * self.bits)).collect();
        let all_digits: u64 = digits.iter().sum();
        let most_windows = windows().size_hint().1.unwrap_or(self.places);
        let patterns = self.compared.saturating_pow(digits.len() as u32).min(most_windows);
        let passes = (patterns * WINDOWS_PER_ENTRY).div_ceil(self.places) as u64;

        let mut counts = FxHashMap::<u64, u64>::default();
        let mut squares = 0;
        for pass in 0..passes {
            limits::proceed()?;
            for (key, count) in windows() {
                let pattern = key & all_digits;
                // The high bits of this product depend on all bits of the pattern.
                let share = ((pattern.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * passes) >> 32;
                if share == pass && digits.iter().all(|digit| pattern & digit != 0) {
                    *counts.entry(pattern).or_default() += count;
                }
            }
            squares += counts.drain().map(|(_, count)| u128::from(count).pow(2)).sum::<u128>();
        }
        Ok(squares)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sum_is_that_over_all_pairs_of_windows() {
        let alphabet = ["a", "b", "c", "n", "-"].map(Symbol::named);
        let roles = [Role::Compared, Role::Compared, Role::Compared, Role::Unmatched, Role::Unread];
        let mut random = fastrand::Rng::with_seed(0);
        let string: Vec<Symbol> = (0..200).map(|_| alphabet[random.usize(..5)]).collect();
        let strings = [&string[..120], &string[120..]];
        let window =
            Window { length: 4, masks: vec![(0b0001, 2.0), (0b1101, -3.0), (0b1111, 5.0)] };

        let all = strings.iter().flat_map(|string| string.windows(4));
        let valid: Vec<_> = all.filter(|window| !window.contains(&alphabet[4])).collect();
        let mut wanted = 0.0;
        for &(mask, coefficient) in &window.masks {
            for x in &valid {
                for y in &valid {
                    if offsets(mask).all(|at| x[at] == y[at] && x[at] != alphabet[3]) {
                        wanted += coefficient;
                    }
                }
            }
        }
        let text = Text::new(&strings, &alphabet, &roles).unwrap();
        assert_eq!(text.sum_over_pairs(&window).unwrap(), Some(wanted));
    }
}
