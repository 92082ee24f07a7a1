//! Pictures, as SVG that needs no other program, as TikZ for LaTeX, or as DOT for Graphviz.
//!
//! `automaton`, `chart`, `derivation`, `grammar`, `heat_map`, `history` and `track` each draw one kind
//! of thing. `layers` lays out graphs, `sketch` trees and `panels` rows of those, all on a `canvas`,
//! which `svg` and `tikz` write. `dot` leaves the layout to Graphviz. Lengths are in pixels, and y grows
//! downwards.

mod arrow_text;
mod automaton;
mod canvas;
mod chart;
mod derivation;
mod dot;
mod grammar;
mod heat_map;
mod history;
mod latex;
mod layers;
mod panels;
mod sketch;
mod state_diagram;
mod svg;
mod tikz;
mod track;

pub use automaton::automaton;
pub use chart::{chart, check_sentence};
pub use derivation::{derivation, path, tree};
pub use grammar::grammar;
pub use heat_map::HeatMap;
pub use history::{run, step, steps};
pub use track::{Track, TrackCell};

use crate::base::{Failure, Result, counted, limits};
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
    /// A `tikzpicture` for LaTeX, laid out as the SVG is.
    Tikz,
}

impl PictureFormat {
    /// Looks up a format by its extension.
    pub fn named(extension: &str) -> Option<Self> {
        match extension {
            "svg" => Some(Self::Svg),
            "dot" | "gv" => Some(Self::Dot),
            "tex" | "tikz" => Some(Self::Tikz),
            _ => None,
        }
    }
}

/// Fails if a picture would have too many parts to read. `size` describes what has so many.
pub fn check_size(parts: usize, size: impl FnOnce() -> String) -> Result<()> {
    if parts <= limits::PICTURE_SIZE.get() { Ok(()) } else { Err(Failure::Unreadable(size())) }
}

/// Fails if a picture would have too many parts, which are all of the kind that `noun` names.
fn check_count(count: usize, noun: &str) -> Result<()> {
    check_size(count, || counted(count, noun))
}

/// Fails if a format is DOT, which can hold only graphs. `picture` says what is to be drawn.
pub fn require_canvas(picture: &'static str, format: PictureFormat) -> Result<()> {
    if format == PictureFormat::Dot { Err(Failure::NotGraph(picture)) } else { Ok(()) }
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

/// Returns the caption of a derivation or a path.
fn weight_caption(weight: &Number) -> String {
    format!("weight {}", number_text(weight))
}

/// Returns `@ weight`, as it follows a rule.
fn at_weight(weight: &Number) -> String {
    format!("@ {}", number_text(weight))
}

/// Returns a text with `@ weight` after it, if there is a weight.
fn weighed(text: String, weight: Option<&Number>) -> String {
    match weight {
        Some(weight) => format!("{text} {}", at_weight(weight)),
        None => text,
    }
}

/// Returns a weight as [`number_text`] writes it.
fn weight_text<W: Weight>(weight: &W) -> String {
    number_text(&weight.to_number())
}

/// Returns a number to four digits. A fraction is written as a decimal only where that is exact,
/// and otherwise in brackets, as a slash may come before it.
fn number_text(number: &Number) -> String {
    let decimal = Number::Float(number.to_wide()).rounded(4);
    let is_faithful = !number.is_exact()
        || Number::parse(&decimal, true).is_ok_and(|read| read.as_ref() == Some(number));
    if is_faithful { decimal } else { format!("({number})") }
}
