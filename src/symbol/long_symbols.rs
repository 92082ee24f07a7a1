//! Symbols of several characters among single ones, such as the tags in `cat+N+Pl`.
//!
//! As in foma, HFST and lttoolbox, a text is cut from the left, and the longest symbol that fits is
//! taken each time.

use rustc_hash::FxHashMap;

use super::{Symbol, Tokens};

/// A symbol, and the characters of its name.
#[derive(Clone, Debug)]
struct Entry {
    symbol: Symbol,
    characters: Vec<Symbol>,
}

/// The symbols of several characters that a machine reads.
#[derive(Clone, Debug, Default)]
pub struct LongSymbols {
    /// The entries by their first character, the longest first.
    by_start: FxHashMap<Symbol, Vec<Entry>>,
}

impl LongSymbols {
    /// Takes some words.
    pub fn new(words: impl IntoIterator<Item = Symbol>) -> Self {
        let mut by_start = FxHashMap::<Symbol, Vec<Entry>>::default();
        for symbol in words {
            debug_assert!(symbol.is_word());
            let characters = Tokens::Chars.cut_as_written(&symbol.name());
            by_start.entry(characters[0]).or_default().push(Entry { symbol, characters });
        }
        for entries in by_start.values_mut() {
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.characters.len()));
        }
        Self { by_start }
    }

    /// Replaces each run of characters that spells one of the symbols by that symbol.
    #[inline]
    pub fn join(&self, mut string: Vec<Symbol>) -> Vec<Symbol> {
        if self.by_start.is_empty() {
            return string;
        }
        let mut read = 0;
        let mut written = 0;
        while let Some(&first) = string.get(read) {
            let mut entries = self.by_start.get(&first).into_iter().flatten();
            let longest = entries.find(|entry| string[read..].starts_with(&entry.characters));
            string[written] = longest.map_or(first, |entry| entry.symbol);
            read += longest.map_or(1, |entry| entry.characters.len());
            written += 1;
        }
        string.truncate(written);
        string
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_symbol_that_fits_is_taken() {
        let tags = LongSymbols::new(["+P", "+Pl", "+N"].map(Symbol::named));
        let joined = tags.join(Tokens::Chars.cut("a+N+Pl+P+"));
        assert_eq!(joined, ["a", "+N", "+Pl", "+P", "+"].map(Symbol::named));
    }
}
