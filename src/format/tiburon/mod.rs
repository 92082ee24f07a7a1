//! Tiburon's text formats for tree grammars and transducers.
//!
//! The first line names the start state. Each other line is `left -> right`, with an optional `# weight` and `@ tie`.
//! `%` starts a comment, and quotes protect a symbol.

mod read;
mod write;

pub use read::{read, read_tree};
pub use write::write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `.rtg`
    TreeGrammar,
    /// `.cfg`, read as the grammar of its parse trees.
    StringGrammar,
    /// `.xr`
    TreeToTree,
    /// `.xrs`
    TreeToString,
}
