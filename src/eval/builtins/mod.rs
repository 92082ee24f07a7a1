//! The built-in functions. Each states its own signature and help text.

mod algorithms;
mod basics;
mod derivations;
mod files;
mod kernels;
mod queries;

use std::ops::RangeInclusive;

pub use files::convert;

use super::call::Call;
use super::{Result, Value};

pub struct Builtin {
    /// Such as `best(X, k?)`, where `?` marks a parameter that may be left out.
    pub signature: &'static str,
    pub help: &'static str,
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

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    [
        basics::BUILTINS,
        queries::BUILTINS,
        derivations::BUILTINS,
        algorithms::BUILTINS,
        files::BUILTINS,
        kernels::BUILTINS,
    ]
    .into_iter()
    .flatten()
}
