//! The interpreter and its built-in functions.

mod builtins;
mod call;
mod check;
mod derivation;
mod expression;
mod interpreter;
mod library;
mod machines;
mod mode;
mod operators;
mod report;
mod statement;
mod value;

pub use builtins::{convert, picture_format};
pub use derivation::Derivation;
pub use interpreter::Interpreter;
pub use library::Entry;
pub use mode::Settings;
pub use value::{Function, List, Text, Value};

type Result<T> = std::result::Result<T, crate::syntax::Diagnostic>;
