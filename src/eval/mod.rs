//! The interpreter and its built-in functions.

mod builtins;
mod call;
mod expression;
mod interpreter;
mod library;
mod machines;
mod operators;
mod report;
mod value;

pub use builtins::convert;
pub use interpreter::{Interpreter, Settings};
pub use library::Entry;
pub use value::{Derivation, Function, Text, Value};

type Result<T> = std::result::Result<T, crate::syntax::Diagnostic>;
