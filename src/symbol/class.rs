//! Sets of symbols, finite or open.

use std::ops::Range;

use super::{FIRST_WORD, Symbol, WORDS};

/// A set of symbols. It is *open* if it holds every word but a few, those not yet seen included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class {
    /// Increasing symbol numbers at which membership flips, starting outside. An odd count makes
    /// the set open.
    bounds: Vec<u32>,
}

/// Numbers in the range of characters that belong to no character.
const SURROGATES: Range<u32> = 0xD801..0xE001;

impl Class {
    /// Makes Σ, the set of all symbols.
    pub fn any() -> Self {
        Self { bounds: vec![1, SURROGATES.start, SURROGATES.end] }
    }

    /// Makes the set of all symbols but the characters.
    pub fn all_words() -> Self {
        Self { bounds: vec![FIRST_WORD] }
    }

    /// Makes a finite set.
    pub fn of_symbols(symbols: impl IntoIterator<Item = Symbol>) -> Self {
        Self::of_ranges(symbols.into_iter().map(|symbol| symbol.0..symbol.0 + 1).collect())
    }

    /// Makes the set of the characters in some inclusive ranges.
    pub fn of_chars(ranges: impl IntoIterator<Item = (char, char)>) -> Self {
        let numbers = ranges
            .into_iter()
            .map(|(first, last)| Symbol::of_char(first).0..Symbol::of_char(last).0 + 1);
        Self::of_ranges(numbers.filter(|range| !range.is_empty()).collect())
            .intersection(&Self::any())
    }

    fn of_ranges(mut ranges: Vec<Range<u32>>) -> Self {
        ranges.sort_unstable_by_key(|range| range.start);
        let mut bounds: Vec<u32> = Vec::new();
        for range in ranges {
            match bounds.last_mut() {
                Some(end) if range.start <= *end => *end = range.end.max(*end),
                _ => bounds.extend([range.start, range.end]),
            }
        }
        Self { bounds }
    }

    /// Tells whether a symbol is a member.
    #[inline]
    pub fn contains(&self, symbol: Symbol) -> bool {
        self.bounds.partition_point(|&bound| bound <= symbol.0) % 2 == 1
    }

    /// Tells whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
    }

    /// Tells whether it holds all words but a few.
    pub fn is_open(&self) -> bool {
        self.bounds.len() % 2 == 1
    }

    /// Returns the symbols that it holds or, if it is open, lacks.
    pub fn listed(&self) -> Self {
        if self.is_open() { Self::any().difference(self) } else { self.clone() }
    }

    /// Returns the number of members, unless the set is open.
    pub fn size(&self) -> Option<usize> {
        (!self.is_open()).then(|| self.closed_ranges().map(|range| range.len()).sum())
    }

    fn closed_ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.bounds.chunks_exact(2).map(|pair| pair[0]..pair[1])
    }

    /// Lists the members of a finite set.
    pub fn members(&self) -> impl Iterator<Item = Symbol> {
        self.closed_ranges().flatten().map(Symbol)
    }

    /// Lists up to `count` members, legible ones first.
    pub fn examples(&self, count: usize) -> Vec<Symbol> {
        let legible = self.intersection(&Self::of_chars([('a', 'z')]));
        let rest = self.difference(&legible);
        let others = rest.difference(&Self::all_words());
        let fresh = (0..)
            .map(|number| Symbol::named(&format!("Σ{number}")))
            .filter(|&word| rest.contains(word));
        let mut found: Vec<Symbol> = legible.members().take(count).collect();
        if self.is_open() {
            found.extend(fresh.take(count - found.len()));
        } else {
            let words = rest.difference(&others);
            found.extend(others.members().chain(words.members()).take(count - found.len()));
        }
        found
    }

    /// Lists the characters among the members, as inclusive ranges.
    pub fn char_ranges(&self) -> Vec<(char, char)> {
        let ends =
            |range: Range<u32>| Symbol(range.start).as_char().zip(Symbol(range.end - 1).as_char());
        self.difference(&Self::all_words()).closed_ranges().filter_map(ends).collect()
    }

    /// Lists the words that an open set lacks, or that a finite one holds.
    pub fn listed_words(&self) -> Vec<Symbol> {
        let words = Self::all_words();
        (if self.is_open() { words.difference(self) } else { words.intersection(self) })
            .members()
            .collect()
    }

    /// Returns a hash that is the same in every process.
    pub(super) fn fingerprint(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        for bound in self.bounds.iter().take_while(|&&bound| bound <= FIRST_WORD) {
            hasher.update(&bound.to_le_bytes());
        }
        for word in self.listed_words() {
            hasher.update(&WORDS.bucket(word.0).to_le_bytes());
        }
        hasher.finalize()
    }

    /// Returns the symbols that either set holds.
    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left || right)
    }

    /// Returns the symbols that both sets hold.
    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left && right)
    }

    /// Returns the symbols that only this set holds.
    pub fn difference(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left && !right)
    }

    /// Walks along the bounds of both sets. `keep` decides on a symbol, given which sets hold it.
    fn combine(&self, other: &Self, keep: impl Fn(bool, bool) -> bool) -> Self {
        let mut left = 0;
        let mut right = 0;
        let mut bounds = Vec::new();
        while let Some(&next) =
            self.bounds.get(left).into_iter().chain(other.bounds.get(right)).min()
        {
            left += usize::from(self.bounds.get(left) == Some(&next));
            right += usize::from(other.bounds.get(right) == Some(&next));
            if keep(left % 2 == 1, right % 2 == 1) != (bounds.len() % 2 == 1) {
                bounds.push(next);
            }
        }
        Self { bounds }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_on_sets_follow_membership() {
        let named = ["a", "b", "c", "e", "cat", "dog"].map(Symbol::named);
        let mut random = fastrand::Rng::with_seed(4);
        let mut class = || {
            let finite = Class::of_symbols(named.into_iter().filter(|_symbol| random.bool()));
            if random.bool() { Class::any().difference(&finite) } else { finite }
        };
        for _ in 0..200 {
            let left = class();
            let right = class();
            for symbol in named.into_iter().chain([Symbol::named("d"), Symbol::named("bird")]) {
                let in_left = left.contains(symbol);
                let in_right = right.contains(symbol);
                assert_eq!(left.union(&right).contains(symbol), in_left || in_right);
                assert_eq!(left.intersection(&right).contains(symbol), in_left && in_right);
                assert_eq!(left.difference(&right).contains(symbol), in_left && !in_right);
            }
            // Equal sets have one form, which is what lets labels be compared by number.
            assert_eq!(left.difference(&right).union(&left.intersection(&right)), left);
            assert!(left.examples(3).iter().all(|&example| left.contains(example)));
        }
    }
}
