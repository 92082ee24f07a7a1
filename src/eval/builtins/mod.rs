//! The built-in functions. Each states its own signature and help text. Those whose names start
//! with `_` have no help, since only the standard library sees them.

mod algorithms;
mod data;
mod derivations;
mod effects;
mod files;
mod kernels;
mod learning;
mod lists;
mod ngrams;
mod numbers;
mod pictures;
mod queries;
mod text;
mod translation;
mod trees;

use super::call::Call;
use super::mode::Mode;
use super::{Result, Value};
use crate::weight::Number;

/// A function that is written in Rust.
pub struct Builtin {
    /// Its name and parameters, such as `best(X, k?)`, where `?` marks one that may be left out.
    /// A default, as in `rare = 1`, is a number or a condition.
    pub signature: &'static str,
    /// What it does.
    pub help: &'static str,
    /// Code that uses it, with `#=>` before what that prints.
    pub example: &'static str,
    /// Its body, which is given as many arguments as the signature allows.
    pub run: fn(&mut Call) -> Result<Value>,
}

/// Returns the value of a default in a signature.
pub fn default_value(text: &str, mode: Mode) -> Result<Value> {
    match text.parse() {
        Ok(condition) => Ok(Value::Bool(condition)),
        Err(_) => Ok(Number::from_text(text, mode.semiring)?.into()),
    }
}

/// Each part of the library, with its title.
pub const ALL: [(&str, &[Builtin]); 15] = [
    ("Numbers", numbers::BUILTINS),
    ("Lists", lists::BUILTINS),
    ("Text", text::BUILTINS),
    ("Trees", trees::BUILTINS),
    ("Questions about machines", queries::BUILTINS),
    ("Paths and derivations", derivations::BUILTINS),
    ("Algorithms on machines", algorithms::BUILTINS),
    ("N-gram models", ngrams::BUILTINS),
    ("Data files", data::BUILTINS),
    ("Files of machines, and semirings", files::BUILTINS),
    ("Pictures", pictures::BUILTINS),
    ("Functions of kernels", kernels::BUILTINS),
    ("Learning", learning::BUILTINS),
    ("Parsing and translation", translation::BUILTINS),
    ("Effects along a sequence", effects::BUILTINS),
];
