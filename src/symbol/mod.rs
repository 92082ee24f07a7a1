//! Symbols, sets of symbols, and the labels of transitions.

mod class;
mod label;
mod text;

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

pub use class::Class;
pub use label::Label;
pub use text::{composed, is_space, split_words};

/// A character or a word. Characters are numbered by code point, and words by a table that the process shares,
/// so no two machines ever disagree about a symbol.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

const FIRST_WORD: u32 = char::MAX as u32 + 2;

#[derive(Default)]
struct Words {
    numbers: FxHashMap<&'static str, u32>,
    names: Vec<&'static str>,
}

static WORDS: LazyLock<RwLock<Words>> = LazyLock::new(RwLock::default);

impl Symbol {
    /// The label of a leaf that is left out of a yield. No string holds it.
    pub const EPSILON: Self = Self(0);

    pub fn of_char(character: char) -> Self {
        Self(character as u32 + 1)
    }

    /// The symbol with this name: a word of one character is that character, and the empty name is ε.
    pub fn named(name: &str) -> Self {
        let mut characters = name.chars();
        match (characters.next(), characters.next()) {
            (None, _) => Self::EPSILON,
            (Some(only), None) => Self::of_char(only),
            _ => {
                let mut words = WORDS.write().unwrap_or_else(PoisonError::into_inner);
                if let Some(&number) = words.numbers.get(name) {
                    return Self(number);
                }
                let (name, number) = (&*Box::leak(name.into()), FIRST_WORD + words.names.len() as u32);
                words.names.push(name);
                words.numbers.insert(name, number);
                Self(number)
            }
        }
    }

    pub fn as_char(self) -> Option<char> {
        char::from_u32(self.0.checked_sub(1)?)
    }

    pub fn is_word(self) -> bool {
        self.0 >= FIRST_WORD
    }

    pub fn name(self) -> Cow<'static, str> {
        if self.is_word() {
            WORDS.read().unwrap_or_else(PoisonError::into_inner).names[(self.0 - FIRST_WORD) as usize].into()
        } else {
            self.as_char().map(String::from).unwrap_or_default().into()
        }
    }

    /// A small number that differs between symbols, for tables.
    pub fn number(self) -> u32 {
        self.0
    }

    /// The symbol whose [`Self::number`] this is.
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
}

impl Tokens {
    /// Looks up `chars` or `words`.
    pub fn named(name: &str) -> Option<Self> {
        [Self::Chars, Self::Words].into_iter().find(|tokens| tokens.name() == name)
    }

    /// The name that scripts use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chars => "chars",
            Self::Words => "words",
        }
    }

    pub(crate) fn cut(self, text: &str) -> Vec<Symbol> {
        match self {
            Self::Chars if text.is_ascii() => text.bytes().map(|byte| Symbol::of_char(byte.into())).collect(),
            Self::Chars => composed(text).chars().map(Symbol::of_char).collect(),
            Self::Words => split_words(&composed(text)).map(Symbol::named).collect(),
        }
    }
}

/// A string as text, with spaces between its symbols if `spaced` or if one of them is a word.
pub fn spell(symbols: &[Symbol], spaced: bool) -> String {
    let separator = if spaced || symbols.iter().any(|symbol| symbol.is_word()) { " " } else { "" };
    if separator.is_empty() {
        return symbols.iter().filter_map(|symbol| symbol.as_char()).collect();
    }
    symbols.iter().map(|symbol| symbol.name()).collect::<Vec<_>>().join(separator)
}

/// Text between quotes, as a script would write it.
pub fn quote(text: &str, mark: char) -> String {
    let escaped = text.replace('\\', "\\\\").replace(mark, &format!("\\{mark}"));
    format!("{mark}{}{mark}", escaped.replace('\n', "\\n").replace('\r', "\\r").replace('\0', "\\0"))
}

/// A string as a script would write it. See [`spell`].
pub fn literal(symbols: &[Symbol], spaced: bool) -> String {
    quote(&spell(symbols, spaced), if spaced || symbols.iter().any(|symbol| symbol.is_word()) { '\'' } else { '"' })
}
