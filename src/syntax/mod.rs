//! From text to a syntax tree.

pub mod ast;
mod diagnostic;
pub mod habits;
mod layout;
mod lexer;
mod literal;
mod messages;
pub mod outline;
mod recovery;

pub use diagnostic::{Diagnostic, FileId, Span};
pub use recovery::{MOST_ERRORS, parse};

lalrpop_util::lalrpop_mod!(
    #[expect(clippy::all)]
    grammar,
    "/wfst.rs"
);
