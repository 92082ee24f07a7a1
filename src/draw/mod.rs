//! Pictures, as SVG that needs no other program, or as DOT for Graphviz.
//!
//! `automaton`, `derivation`, `grammar`, `heat_map` and `track` each draw one kind of thing. `layers` lays
//! out graphs and `sketch` trees, while `svg` and `dot` write the two formats. Lengths are in
//! pixels, and y grows downwards.

mod arrow_text;
mod automaton;
mod derivation;
mod dot;
mod grammar;
mod heat_map;
mod layers;
mod sketch;
mod state_diagram;
mod svg;
mod track;

pub use automaton::automaton;
pub use derivation::{derivation, path, tree};
pub use grammar::grammar;
pub use heat_map::HeatMap;
pub use track::{Track, TrackCell};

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
        match extension {
            "svg" => Some(Self::Svg),
            "dot" | "gv" => Some(Self::Dot),
            _ => None,
        }
    }
}

/// Fails if a picture would have too many parts to read. `size` describes what has so many.
fn check_size(parts: usize, size: impl FnOnce() -> String) -> Result<()> {
    if parts <= limits::PICTURE_SIZE.get() { Ok(()) } else { Err(Failure::Unreadable(size())) }
}

/// Returns a text with escapes for what would be invisible, or is not allowed in XML.
fn visible(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{FFFE}' | '\u{FFFF}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Returns a symbol's name, in quotes if it could be taken for one of the signs that pictures use.
fn symbol_text(symbol: Symbol) -> String {
    let text = symbol.to_string();
    match text.as_str() {
        " " => "␣".into(),
        "ε" | "Σ" | "␣" if symbol != Symbol::EPSILON => format!("\"{text}\""),
        _ => text,
    }
}

/// Returns a weight to four digits. A fraction is written as a decimal only where that is exact,
/// and otherwise in brackets, as a slash comes before it.
fn weight_text<W: Weight>(weight: &W) -> String {
    let number = weight.to_number();
    let decimal = Number::Float(number.to_wide()).rounded(4);
    let is_faithful = !number.is_exact()
        || Number::parse(&decimal, true).is_ok_and(|read| read.as_ref() == Some(&number));
    if is_faithful { decimal } else { format!("({number})") }
}
