//! Pictures, as SVG that needs no other program, or as DOT for Graphviz.

mod automaton;
mod derivation;
mod dot;
mod heat_map;
mod layers;
mod sketch;
mod svg;

pub use automaton::automaton;
pub use derivation::{derivation, grammar, path, tree};
pub use heat_map::HeatMap;

use crate::base::{Failure, Result, limits};
use crate::symbol::Symbol;
use crate::weight::{Number, Weight};

/// A format for pictures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PictureFormat {
    /// SVG, laid out by this library.
    #[default]
    Svg,
    /// DOT, for Graphviz to lay out.
    Dot,
}

impl PictureFormat {
    /// Looks up a format by its extension.
    pub fn named(extension: &str) -> Option<Self> {
        [("svg", Self::Svg), ("dot", Self::Dot), ("gv", Self::Dot)]
            .into_iter()
            .find(|(name, _)| *name == extension)
            .map(|(_, format)| format)
    }
}

/// `size` describes what has so many parts.
fn check_size(parts: usize, size: impl FnOnce() -> String) -> Result<()> {
    if parts <= limits::PICTURE_SIZE.get() { Ok(()) } else { Err(Failure::Unreadable(size())) }
}

/// With what would be invisible, or is not allowed in XML, made visible.
fn visible(text: &str) -> String {
    let shown = |c: char| {
        if c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}') {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    text.chars().map(shown).collect()
}

fn symbol_text(symbol: Symbol) -> String {
    match symbol.to_string() {
        text if text == " " => "␣".into(),
        text if symbol != Symbol::EPSILON && ["ε", "Σ", "␣"].contains(&&*text) => {
            format!("\"{text}\"")
        }
        text => text,
    }
}

/// A fraction is written as a decimal where that is short and exact, and otherwise in brackets, as
/// a slash comes before it.
fn weight_text<W: Weight>(weight: &W) -> String {
    let number = weight.to_number();
    let decimal = Number::Float(number.to_wide()).rounded(4);
    let is_faithful = !number.is_exact()
        || Number::parse(&decimal, true).is_ok_and(|read| read.as_ref() == Some(&number));
    if is_faithful { decimal } else { format!("({number})") }
}
