//! The built-in functions. Each states its own signature and help text.

mod algorithms;
mod basics;
mod derivations;
mod files;
mod grammars;
mod kernels;
mod pictures;
mod queries;

use std::ops::RangeInclusive;

pub use files::convert;
pub use pictures::picture_format;

use super::call::Call;
use super::{Result, Value};

pub struct Builtin {
    /// Such as `best(X, k?)`, where `?` marks a parameter that may be left out.
    pub signature: &'static str,
    pub help: &'static str,
    /// With `#=>` before what it prints.
    pub example: &'static str,
    pub run: fn(&mut Call) -> Result<Value>,
}

impl Builtin {
    pub fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub fn arity(&self) -> RangeInclusive<usize> {
        let most = self.signature.split(',').count();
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
