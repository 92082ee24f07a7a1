//! Tiburon's text formats for tree grammars and transducers.
//!
//! The first line names the start state. Each other line is `left -> right`, with an optional `#
//! weight` and `@ tie`. `%` starts a comment, and quotes protect a symbol. To Tiburon `"a"` and `a`
//! are two names, so one of them may be a state and the other a label. As labels they are the same
//! here, since other files and sentences have no such quotes.

mod read;
mod syntax;
mod write;

pub use read::{first_tied_rule, guess_dialect, read};
pub use syntax::{read_tree, read_words, without_comment, without_weight};
pub use write::write;

/// One of Tiburon's kinds of machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// This is a `.rtg` file.
    TreeGrammar,
    /// This is a `.cfg` file, which is read as the grammar of its parse trees.
    StringGrammar,
    /// This is a `.xr` file.
    TreeToTree,
    /// This is a `.xrs` file.
    TreeToString,
}

impl Dialect {
    /// Returns the extension of such a file.
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::TreeGrammar => "rtg",
            Self::StringGrammar => "cfg",
            Self::TreeToTree => "xr",
            Self::TreeToString => "xrs",
        }
    }

    /// Tells whether the rules have two sides.
    fn is_transducer(self) -> bool {
        matches!(self, Self::TreeToTree | Self::TreeToString)
    }

    /// Tells whether the right sides are strings.
    fn has_strings(self) -> bool {
        matches!(self, Self::StringGrammar | Self::TreeToString)
    }
}
