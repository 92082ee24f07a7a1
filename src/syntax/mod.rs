//! From text to a syntax tree.

pub mod ast;
mod diagnostic;
pub mod habits;
mod layout;
mod lexer;
mod literal;
mod messages;
mod outline;
mod recovery;

pub use diagnostic::{Diagnostic, FileId, Span};
pub use outline::{
    KEYWORDS, Role, begins_statement, closes_bracket, continues_statement, is_unfinished, last_expression, roles,
};
pub use recovery::{MOST_ERRORS, parse};

lalrpop_util::lalrpop_mod!(
    #[expect(clippy::all)]
    grammar,
    "/wfst.rs"
);
