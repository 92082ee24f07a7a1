//! From text to a syntax tree.
//!
//! The `lexer` cuts the text into tokens. `layout` groups them into statements, and `keywords`
//! tells it which names are keywords where they stand. `recovery` gives each statement to the
//! parser that LALRPOP makes of `grammar/wfst.lalrpop`, which builds the [`ast`]. `messages` and
//! [`habits`] word the errors.

pub mod ast;
mod comments;
mod diagnostic;
pub mod habits;
mod keywords;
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
