//! Numbers the windows of the data as seen through a mask, and counts them in each string.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::agreement::Role;
use super::corpus::Corpus;
use super::windows::{Window, WindowTerm, offsets};
use crate::base::Groups;
use crate::kernel::Sides;
use crate::kernel::features::Vectors;

/// The valid windows of all strings.
pub struct Starts {
    /// The place where each starts, among all symbols of the data.
    pub positions: Vec<u32>,
    /// For each string, the number of windows up to its end.
    ends: Vec<usize>,
    /// The weight of each window, unless all are one.
    weights: Option<Sides<Vec<f64>>>,
}

impl Starts {
    /// Finds the windows of a term, with their weights.
    pub fn of_term(term: &WindowTerm, codes: &Groups<u32>) -> Self {
        let starts = Self::new(term.window.length, &term.roles, codes);
        let weights =
            term.weights.as_ref().map(|sides| sides.map(|all| starts.selected(all, codes)));
        Self { weights, ..starts }
    }

    /// Finds the windows of a length that have no unread symbol.
    fn new(length: usize, roles: &[Role], codes: &Groups<u32>) -> Self {
        let all_are_read = !roles.contains(&Role::Unread);
        let mut positions = Vec::with_capacity(codes.items().len());
        let mut ends = Vec::new();
        for (at, string) in codes.iter().enumerate() {
            let first = codes.range(at).start as u32;
            if all_are_read {
                positions.extend(first..first + (string.len() + 1).saturating_sub(length) as u32);
            } else {
                for (start, is_valid) in (first..).zip(Window::valid_starts(length, string, roles))
                {
                    if is_valid {
                        positions.push(start);
                    }
                }
            }
            ends.push(positions.len());
        }
        Self { positions, ends, weights: None }
    }

    /// Returns the weights of these windows, given those of all windows of each string.
    fn selected(&self, all: &Groups<f64>, codes: &Groups<u32>) -> Vec<f64> {
        let mut weights = Vec::with_capacity(self.positions.len());
        for (at, &end) in self.ends.iter().enumerate() {
            let first = codes.range(at).start;
            let starts = &self.positions[weights.len()..end];
            weights.extend(starts.iter().map(|&start| all[at][start as usize - first]));
        }
        weights
    }

    /// Returns how much each string has of each pattern, given those of these windows.
    pub fn sides(&self, patterns: &Patterns) -> Sides<Vectors<f64>> {
        match &self.weights {
            Some(sides) => sides.map(|weights| self.sum(patterns, weights)),
            None => Sides::same(self.count(patterns)),
        }
    }

    /// Returns for each string the sum of the weights of its windows with each pattern.
    fn sum(&self, patterns: &Patterns, weights: &[f64]) -> Vectors<f64> {
        let mut vectors = Vectors::with_capacity(self.positions.len());
        let mut sums = vec![0.0; patterns.bound + 1];
        let mut start = 0;
        for &end in &self.ends {
            let numbers = &patterns.numbers[start..end];
            for (&pattern, weight) in numbers.iter().zip(&weights[start..end]) {
                sums[pattern as usize] += weight;
            }
            sums[patterns.bound] = 0.0;
            // Taking a sum lists it only once, and clears it for the next string.
            let taken = numbers.iter().map(|&at| (at, std::mem::take(&mut sums[at as usize])));
            vectors.push(taken.filter(|&(_, sum)| sum != 0.0));
            start = end;
        }
        vectors
    }

    /// Returns how often each string has each pattern.
    fn count(&self, patterns: &Patterns) -> Vectors<f64> {
        debug_assert_eq!(patterns.numbers.len(), self.positions.len());
        let mut vectors = Vectors::with_capacity(self.positions.len());
        let mut counts = vec![0_u32; patterns.bound + 1];
        // The count for "no pattern" is never zero, so it never looks like a new pattern.
        counts[patterns.bound] = 1;
        let mut seen = Vec::new();
        let mut start = 0;
        for &end in &self.ends {
            seen.resize(end - start, 0);
            let mut distinct = 0;
            for &pattern in &patterns.numbers[start..end] {
                // Every pattern is written and only a new one is kept, which saves a branch.
                seen[distinct] = pattern;
                distinct += usize::from(counts[pattern as usize] == 0);
                counts[pattern as usize] += 1;
            }
            vectors.push(seen[..distinct].iter().map(|&pattern| {
                (pattern, f64::from(std::mem::take(&mut counts[pattern as usize])))
            }));
            start = end;
        }
        vectors
    }
}

/// What some windows show through a mask.
pub struct Patterns {
    /// For each window, a number that it shares with just those that are equal under the mask.
    pub numbers: Vec<u32>,
    /// The bound on those numbers. A window that is equal to none has this number itself.
    pub bound: usize,
}

impl Patterns {
    /// Numbers the windows at some starts by the symbols that a mask keeps.
    ///
    /// The symbols are the digits of a key. Keys are made dense again whenever one more digit would
    /// overflow them, and at the end if a table over all keys would be mostly empty.
    pub fn of_symbols(starts: &[u32], mask: u128, corpus: &Corpus) -> Self {
        let codes = corpus.codes.items();
        let base = corpus.alphabet.len().max(1) as u64;
        let mut keys = vec![0_u64; starts.len()];
        let mut bound = 1_u64;
        for offset in offsets(mask) {
            if bound.checked_mul(base).is_none() {
                bound = renumber(&mut keys);
            }
            for (key, &start) in keys.iter_mut().zip(starts) {
                *key = *key * base + u64::from(codes[start as usize + offset]);
            }
            bound = bound.max(1) * base;
        }
        if bound > starts.len() as u64 / 2 {
            bound = renumber(&mut keys);
        }
        debug_assert!(keys.iter().all(|&key| key < bound));
        Self { numbers: keys.into_iter().map(|key| key as u32).collect(), bound: bound as usize }
    }

    /// Does the same, except that a window is equal to none if the mask keeps an unmatched symbol.
    pub fn of_matches(starts: &[u32], mask: u128, roles: &[Role], corpus: &Corpus) -> Self {
        let mut patterns = Self::of_symbols(starts, mask, corpus);
        if roles.contains(&Role::Unmatched) {
            let codes = corpus.codes.items();
            for offset in offsets(mask) {
                for (number, &start) in patterns.numbers.iter_mut().zip(starts) {
                    if roles[codes[start as usize + offset] as usize] == Role::Unmatched {
                        *number = patterns.bound as u32;
                    }
                }
            }
        }
        patterns
    }
}

/// Replaces keys by numbers in the order of their first occurrence, and returns how many there are.
///
/// A [`Numbering`](crate::base::Numbering) keeps its keys apart from its table, which would cost a
/// second cache miss for each window.
fn renumber(keys: &mut [u64]) -> u64 {
    let mut numbers: FxHashMap<u64, u32> =
        FxHashMap::with_capacity_and_hasher(keys.len() / 2, FxBuildHasher);
    for key in keys {
        let next = numbers.len() as u32;
        *key = u64::from(*numbers.entry(*key).or_insert(next));
    }
    numbers.len() as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::gram::{Data, Options};

    #[test]
    fn windows_share_a_number_exactly_if_they_match_under_the_mask() {
        let mut random = fastrand::Rng::with_seed(0);
        let unit: String = (0..30).map(|_| random.char('a'..='c')).collect();
        let data = Data::of_texts(&[unit.repeat(5), format!("{}n", unit.repeat(3))]);
        let corpus = Corpus::new(&data, true, Options::default());
        let codes = corpus.codes.items();
        let roles = [Role::Compared, Role::Compared, Role::Compared, Role::Unmatched];

        // The longest window has more digits than a key can hold.
        for (length, mask) in [(1, 1), (4, 0b1011), (70, (1 << 70) - 1)] {
            let starts = Starts::new(length, &roles, &corpus.codes).positions;
            let Patterns { numbers, bound } = Patterns::of_matches(&starts, mask, &roles, &corpus);
            for (&x, &x_number) in starts.iter().zip(&numbers) {
                for (&y, &y_number) in starts.iter().zip(&numbers) {
                    let agree = offsets(mask).all(|offset| {
                        let code = codes[x as usize + offset];
                        code != 3 && code == codes[y as usize + offset]
                    });
                    assert_eq!(x_number == y_number && x_number as usize != bound, agree);
                }
            }
        }
    }
}
