//! Text spelt as a machine spells it.
//!
//! Unicode has several spellings for one letter: é is U+00E9, or e and then U+0301. People's text
//! is brought to normal form C, so that these match each other. But a machine from another tool, a
//! class or an escape may name a spelling that the normal form never has. So where text meets a
//! machine, each letter or word takes the equivalent spelling that the machine names.
//!
//! Rules pass on what they do not match, and so never have a letter taken apart for them. Otherwise
//! one rule about an accent would expose the e of every é to all the rules about e.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::text::{composed, extends_letter, letters, split_words};
use super::{Class, Label, LongSymbols, Symbol, Tokens};

/// What one side of a machine shows about how it spells its text.
#[derive(Debug, Default)]
pub struct Spelling {
    /// The symbols that transitions name one by one.
    named: FxHashSet<Symbol>,
    /// Its classes.
    classes: Vec<&'static Class>,
    /// The characters that its finite classes hold, or that its open classes leave out.
    listed: Class,
    /// Whether it reads symbols that it does not name.
    is_open: bool,
    /// The named symbols that are not in normal form C, by that form of their names.
    variants: FxHashMap<String, Symbol>,
    /// The named characters that can be decomposed, by the first character of the result.
    composites: FxHashMap<char, Vec<char>>,
    /// Whether it names anything that could be hidden by normal form C or by the cutting of words.
    is_unusual: bool,
    /// The cache of [`Self::long_symbols`].
    long_symbols: OnceLock<LongSymbols>,
}

impl Spelling {
    /// Takes the labels of one side of a machine.
    pub fn new(labels: impl IntoIterator<Item = Label>) -> Self {
        let mut spelling = Self::default();
        for label in labels {
            if let Some(symbol) = label.symbol() {
                spelling.add(symbol);
            } else if let Some(class) = label.class() {
                spelling.classes.push(class);
                spelling.is_open |= class.is_open();
                spelling.listed =
                    spelling.listed.union(&class.listed().difference(&Class::all_words()));
            }
        }
        spelling
    }

    fn add(&mut self, symbol: Symbol) {
        if !self.named.insert(symbol) {
            return;
        }
        let name = symbol.name();
        if name.is_ascii() {
            return;
        }
        let normal = composed(&name);
        if normal != name {
            self.variants.entry(normal.into_owned()).or_insert(symbol);
            self.is_unusual = true;
        }
        self.is_unusual |= name.contains(char::is_whitespace);
        if let Some(character) = symbol.as_char() {
            self.is_unusual |= extends_letter(character);
            if let Some(base) = name.nfd().next().filter(|&base| base != character) {
                self.composites.entry(base).or_default().push(character);
            }
        }
    }

    /// Returns the words that it tells from others, be it only by leaving them out of a class.
    pub fn words(&self) -> FxHashSet<Symbol> {
        let named = self.named.iter().copied().filter(|symbol| symbol.is_word());
        named.chain(self.classes.iter().flat_map(|class| class.listed_words())).collect()
    }

    /// Returns those words, for cutting text by longest match.
    pub fn long_symbols(&self) -> &LongSymbols {
        self.long_symbols.get_or_init(|| LongSymbols::new(self.words()))
    }

    /// Tells whether it reads symbols that it does not name.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Cuts a line of data into symbols. What the machine does not name is in normal form C.
    pub fn cut(&self, text: &str, tokens: Tokens) -> Vec<Symbol> {
        if text.is_ascii() || (!self.is_unusual && composed(text) == text) {
            return tokens.cut_as_written(text);
        }
        let mut symbols = Vec::new();
        match tokens {
            Tokens::Chars | Tokens::Longest => {
                for letter in letters(text) {
                    let spelt = self.letter(letter).unwrap_or_else(|| letter.nfc().collect());
                    symbols.extend(spelt.chars().map(Symbol::of_char));
                }
            }
            Tokens::Words => {
                // Other tools cut only at ASCII spaces, so their words may hold the other kinds.
                for piece in text.split_ascii_whitespace() {
                    if let Some(word) = self.word(piece) {
                        symbols.push(word);
                        continue;
                    }
                    for word in split_words(piece) {
                        symbols.push(
                            self.word(word).unwrap_or_else(|| Symbol::named(&composed(word))),
                        );
                    }
                }
            }
        }
        symbols
    }

    /// Respells a string of a script. What the machine does not name stays as it is.
    pub fn respell(&self, string: &[Symbol]) -> Vec<Symbol> {
        let mut symbols = Vec::with_capacity(string.len());
        for run in string.chunk_by(|first, second| !first.is_word() && !second.is_word()) {
            if run[0].is_word() {
                symbols.push(self.word(&run[0].name()).unwrap_or(run[0]));
                continue;
            }
            let text: String = run.iter().filter_map(|symbol| symbol.as_char()).collect();
            for letter in letters(&text) {
                let spelt = self.letter(letter);
                symbols.extend(spelt.as_deref().unwrap_or(letter).chars().map(Symbol::of_char));
            }
        }
        symbols
    }

    /// Finds the machine's symbol for a word. One that is spelt the very same way comes first.
    fn word(&self, written: &str) -> Option<Symbol> {
        let normal = composed(written);
        let same = [written, &normal]
            .map(Symbol::named)
            .into_iter()
            .find(|word| self.named.contains(word));
        same.or_else(|| self.variants.get(&*normal).copied())
    }

    /// Finds the machine's spelling of a letter with its marks.
    fn letter(&self, written: &str) -> Option<String> {
        if written.is_ascii() {
            return None;
        }
        let is_named =
            |spelt: &str| spelt.chars().all(|own| self.named.contains(&Symbol::of_char(own)));
        // Rules pass on what they do not match, so for them a letter and its marks must first be
        // put together. Any other machine gets what its own tool would give it.
        if is_named(written) && (!self.is_open || written.chars().count() == 1) {
            return Some(written.into());
        }
        let normal: String = written.nfc().collect();
        let decomposed: String = written.nfd().collect();
        let mut spellings = vec![normal.clone(), written.into()];
        let composites = decomposed.chars().next().and_then(|base| self.composites.get(&base));
        for &composite in composites.into_iter().flatten() {
            spellings.extend(starting_with(composite, &decomposed));
        }
        spellings.push(decomposed);
        if self.is_open {
            let longest = written.chars().count().max(normal.chars().count());
            spellings.retain(|spelt| spelt.chars().count() <= longest);
        }
        if let Some(named) = spellings.into_iter().find(|spelt| is_named(spelt)) {
            return Some(named);
        }
        let is_known = |character: char| {
            let symbol = Symbol::of_char(character);
            self.named.contains(&symbol) || self.listed.contains(symbol)
        };
        if normal.chars().all(is_known) {
            return Some(normal);
        }
        // A rule about a mark applies where the mark is written.
        let has_known_mark = self.is_open && written.chars().skip(1).any(is_known);
        (has_known_mark || written.chars().all(is_known)).then(|| written.into())
    }
}

/// Spells a decomposed letter as a composite character and the marks that this leaves over, if that
/// can be done.
fn starting_with(composite: char, decomposed: &str) -> Option<String> {
    let mut rest: Vec<char> = decomposed.chars().collect();
    for part in std::iter::once(composite).nfd() {
        rest.remove(rest.iter().position(|&own| own == part)?);
    }
    let spelt: String = std::iter::once(composite).chain(rest).collect();
    spelt.nfd().eq(decomposed.chars()).then_some(spelt)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbol::spell;

    fn cut(named: &str, text: &str) -> String {
        let spelling = Spelling::new(named.chars().map(|own| Symbol::of_char(own).into()));
        spell(&spelling.cut(text, Tokens::Chars), false)
    }

    #[test]
    fn every_spelling_of_a_letter_becomes_the_one_that_is_named() {
        let spellings = ["\u{1EC7}", "\u{EA}\u{323}", "\u{1EB9}\u{302}", "e\u{323}\u{302}"];
        for named in spellings {
            for text in spellings {
                assert_eq!(cut(named, text), named);
            }
        }
        assert_eq!(cut("\u{95B}\u{94D}", "\u{91C}\u{93C}\u{94D}"), "\u{95B}\u{94D}");
        assert_eq!(cut("x", "e\u{301}"), "\u{E9}");
    }

    #[test]
    fn two_spellings_that_are_both_named_stay_apart() {
        for text in ["\u{E9}", "e\u{301}"] {
            assert_eq!(cut("\u{E9}e\u{301}", text), text);
        }
    }
}
