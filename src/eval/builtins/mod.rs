//! The built-in functions. Each states its own signature and help text.

mod algorithms;
mod basics;
mod derivations;
mod files;
mod kernels;
mod pictures;
mod queries;

use std::ops::RangeInclusive;

use super::call::Call;
use super::{Result, Value};

/// A function that is written in Rust.
pub struct Builtin {
    /// Its name and parameters, such as `best(X, k?)`, where `?` marks one that may be left out.
    pub signature: &'static str,
    /// What it does.
    pub help: &'static str,
    /// Code that uses it, with `#=>` before what that prints.
    pub example: &'static str,
    /// Its body, which is given as many arguments as the signature allows.
    pub run: fn(&mut Call) -> Result<Value>,
}

impl Builtin {
    /// Returns its name.
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    /// Lists its parameters, each with its `?`.
    pub fn parameters(&self) -> impl Iterator<Item = &'static str> {
        self.signature[self.name().len()..].trim_matches(['(', ')']).split(", ")
    }

    /// Returns how many arguments it can take.
    pub fn arity(&self) -> RangeInclusive<usize> {
        let most = self.parameters().count();
        most - self.signature.matches('?').count()..=most
    }
}

/// Each part of the library, with its title.
pub const ALL: [(&str, &[Builtin]); 7] = [
    ("Numbers and lists", basics::BUILTINS),
    ("Questions about machines", queries::BUILTINS),
    ("Paths and derivations", derivations::BUILTINS),
    ("Algorithms on string machines", algorithms::BUILTINS),
    ("Files and semirings", files::BUILTINS),
    ("Pictures", pictures::BUILTINS),
    ("Functions of kernels", kernels::BUILTINS),
];
