//! From text to a syntax tree.
//!
//! The `lexer` cuts the text into tokens. `layout` groups them into statements, and `keywords`
//! tells it which names are keywords where they stand. `recovery` gives each statement to the
//! parser that LALRPOP makes of `grammar/wfst.lalrpop`, which builds the [`ast`] and its
//! [`rules`]. `messages` and [`habits`] word the errors. [`outline`] and [`cursor`] answer a prompt
//! or an editor about text that is only half typed.

pub mod ast;
mod comments;
pub mod cursor;
mod diagnostic;
pub mod habits;
mod keywords;
mod layout;
mod lexer;
mod literal;
mod messages;
pub mod outline;
mod recovery;
pub mod rules;
mod signature;

pub use diagnostic::{Diagnostic, FileId, Span};
pub use recovery::{MOST_ERRORS, parse};
pub use signature::{Fallback, Parameter, Signature};

lalrpop_util::lalrpop_mod!(
    #[expect(clippy::all)]
    grammar,
    "/wfst.rs"
);
