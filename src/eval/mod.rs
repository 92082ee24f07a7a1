//! The interpreter and its built-in functions. Whatever they do to a machine is a call of
//! [`crate::api`].

mod analysis;
mod blocks;
mod builtins;
mod call;
mod check;
mod control;
mod expression;
mod function;
mod globals;
mod interpreter;
mod library;
mod list;
mod machines;
mod memory;
mod mode;
mod operators;
mod order;
mod pictures;
mod positions;
mod report;
mod statement;
mod value;

pub use analysis::{Analysis, Completions, Place, Problem, Word};
pub use function::Function;
pub use interpreter::{Checkpoint, Interpreter};
pub use library::Entry;
pub use list::List;
pub use mode::Settings;
pub use positions::Position;
pub use value::Value;

type Result<T, E = crate::syntax::Diagnostic> = std::result::Result<T, E>;
