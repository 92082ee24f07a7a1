//! Symbols, sets of symbols, and the labels of transitions.

mod class;
mod label;
mod long_symbols;
mod spelling;
mod table;
mod text;

use std::borrow::Cow;
use std::fmt::{self, Write};

pub use class::Class;
pub use label::Label;
pub use long_symbols::LongSymbols;
pub use spelling::Spelling;
use table::{Recent, Table};
pub use text::{composed, decomposed, is_space, split_words, with_marks_joined};

/// A character or a word. Characters are numbered by code point, and words by a table that the
/// process shares, so no two machines ever disagree about a symbol. Words sort by a hash, in the
/// same order in every process.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

/// Symbols from this number on are words.
const FIRST_WORD: u32 = char::MAX as u32 + 2;

/// Labels from this number on are classes.
const FIRST_CLASS: u32 = 1 << 31;

/// The names of the words.
static WORDS: Table<str> = Table::new(FIRST_WORD..FIRST_CLASS);

thread_local! {
    /// The names that this thread has asked for lately.
    static NAMES: Recent<str> = Recent::default();
}

impl Symbol {
    /// The label of a leaf that is left out of a yield. No string holds it.
    pub const EPSILON: Self = Self(0);

    /// Makes the symbol of a character.
    pub fn of_char(character: char) -> Self {
        Self(character as u32 + 1)
    }

    /// Returns the symbol with this name. A word of one character is that character, and the empty
    /// name is ε.
    pub fn named(name: &str) -> Self {
        let mut characters = name.chars();
        match (characters.next(), characters.next()) {
            (None, _) => Self::EPSILON,
            (Some(only), None) => Self::of_char(only),
            _ => {
                let hash = crc32fast::hash(name.as_bytes());
                Self(NAMES.with(|names| WORDS.number(name, hash, names, || name.into())))
            }
        }
    }

    /// Returns its character, if it is one.
    pub fn as_char(self) -> Option<char> {
        char::from_u32(self.0.checked_sub(1)?)
    }

    /// Tells whether its name has several characters.
    pub fn is_word(self) -> bool {
        self.0 >= FIRST_WORD
    }

    /// Returns its name, which for ε is empty.
    pub fn name(self) -> Cow<'static, str> {
        if self.is_word() {
            NAMES.with(|names| WORDS.value(self.0, names)).into()
        } else {
            self.as_char().map(String::from).unwrap_or_default().into()
        }
    }

    /// Returns a number that differs between symbols. That of a word may be anywhere below 2³¹.
    #[inline]
    pub fn number(self) -> u32 {
        self.0
    }

    /// Returns the symbol whose [`Self::number`] this is.
    #[inline]
    pub fn numbered(number: u32) -> Self {
        Self(number)
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.as_char() {
            Some(character) => f.write_char(character),
            None if self.is_word() => f.write_str(&self.name()),
            None => f.write_char('ε'),
        }
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How text is cut into symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tokens {
    /// Each Unicode character is a symbol.
    #[default]
    Chars,
    /// White space separates the symbols.
    Words,
    /// The longest symbol of the machine that fits is taken each time, such as the tags in
    /// `cat+N+Pl`, and otherwise a character. Outputs are joined without spaces.
    Longest,
}

impl Tokens {
    /// Every way to cut text.
    pub const ALL: [Self; 3] = [Self::Chars, Self::Words, Self::Longest];

    /// Looks up `chars`, `words` or `longest`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tokens| tokens.name() == name)
    }

    /// Returns the name that scripts use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chars => "chars",
            Self::Words => "words",
            Self::Longest => "longest",
        }
    }

    /// Cuts a text into symbols in normal form C.
    pub(crate) fn cut(self, text: &str) -> Vec<Symbol> {
        self.cut_as_written(&composed(text))
    }

    /// Cuts a text into symbols, whatever its normal form. Longer symbols are found among the
    /// characters only where these meet a machine.
    pub(crate) fn cut_as_written(self, text: &str) -> Vec<Symbol> {
        match self {
            Self::Words => split_words(text).map(Symbol::named).collect(),
            _ if text.is_ascii() => text.bytes().map(|byte| Symbol::of_char(byte.into())).collect(),
            Self::Chars | Self::Longest => text.chars().map(Symbol::of_char).collect(),
        }
    }

    /// Returns the text that is cut into a string.
    #[inline]
    pub(crate) fn spell(self, symbols: &[Symbol]) -> String {
        if self == Self::Longest { joined(symbols) } else { spell(symbols, self == Self::Words) }
    }
}

/// Returns the names of some symbols, with nothing between them.
fn joined(symbols: &[Symbol]) -> String {
    // This is room for tags of a usual length.
    let words = symbols.iter().filter(|symbol| symbol.is_word()).count();
    let mut text = String::with_capacity(symbols.len() + 6 * words);
    NAMES.with(|names| {
        for &symbol in symbols {
            if symbol.is_word() {
                text.push_str(WORDS.value(symbol.0, names));
            } else if let Some(character) = symbol.as_char() {
                text.push(character);
            }
        }
    });
    text
}

/// Returns a string as text, with spaces between its symbols if `spaced` or if one of them is a
/// word.
pub fn spell(symbols: &[Symbol], spaced: bool) -> String {
    // Most strings are ASCII, whose bytes are collected many at a time.
    if !spaced && symbols.iter().all(|symbol| (1..=128).contains(&symbol.0)) {
        let bytes = symbols.iter().map(|symbol| (symbol.0 - 1) as u8).collect();
        return String::from_utf8(bytes).unwrap_or_default();
    }
    if !spaced && !has_word(symbols) {
        return joined(symbols);
    }
    symbols.iter().map(|symbol| symbol.name()).collect::<Vec<_>>().join(" ")
}

/// Returns a text between quotes, as a script would write it.
pub fn quote(text: &str, mark: char) -> String {
    let escaped = text.replace('\\', "\\\\").replace(mark, &format!("\\{mark}"));
    format!(
        "{mark}{}{mark}",
        escaped.replace('\n', "\\n").replace('\r', "\\r").replace('\0', "\\0")
    )
}

/// Returns a string as a script would write it. See [`spell`].
pub fn literal(symbols: &[Symbol], spaced: bool) -> String {
    let mark = if spaced || has_word(symbols) { '\'' } else { '"' };
    quote(&spell(symbols, spaced), mark)
}

/// Tells whether a string has a symbol with at least some number. It looks at all of them, which
/// vector instructions do faster than a loop could stop early.
#[inline]
fn reaches(string: &[Symbol], number: u32) -> bool {
    string.iter().fold(false, |found, symbol| found | (symbol.0 >= number))
}

/// Tells whether some symbol of a string is a word.
#[inline]
pub fn has_word(string: &[Symbol]) -> bool {
    reaches(string, FIRST_WORD)
}

/// Tells whether the names of a string's symbols are in ASCII, and so have only one spelling.
#[inline]
pub fn is_ascii(string: &[Symbol]) -> bool {
    let is_plain = |symbol: &Symbol| {
        symbol.as_char().map_or_else(|| symbol.name().is_ascii(), |character| character.is_ascii())
    };
    !reaches(string, 0x80) || string.iter().all(is_plain)
}

/// Returns a string in normal form C.
#[inline]
pub fn normalized(string: &[Symbol]) -> Cow<'_, [Symbol]> {
    if reaches(string, 0x80) { normalized_beyond_ascii(string) } else { string.into() }
}

fn normalized_beyond_ascii(string: &[Symbol]) -> Cow<'_, [Symbol]> {
    let is_normal = if has_word(string) {
        is_ascii(string)
    } else {
        text::is_composed(string.iter().filter_map(|symbol| symbol.as_char()))
    };
    if is_normal {
        return string.into();
    }
    let mut normal = Vec::with_capacity(string.len());
    for run in string.chunk_by(|first, second| !first.is_word() && !second.is_word()) {
        if run[0].is_word() {
            normal.push(Symbol::named(&composed(&run[0].name())));
        } else {
            normal.append(&mut Tokens::Chars.cut(&spell(run, false)));
        }
    }
    normal.into()
}

/// Tells whether two strings are the same, or two spellings of the same text.
pub fn are_equivalent(first: &[Symbol], second: &[Symbol]) -> bool {
    first == second || normalized(first) == normalized(second)
}

/// Returns a string in quotes for a message, without its middle if it is long.
pub fn excerpt(symbols: &[Symbol]) -> String {
    const SHOWN: usize = 80;
    if symbols.len() <= 2 * SHOWN {
        return literal(symbols, false);
    }
    let end = &symbols[symbols.len() - SHOWN..];
    format!("{} … {}", literal(&symbols[..SHOWN], false), literal(end, false))
}
