//! From a parallel text to a translator.
//!
//! [`words`] aligns the words of each pair. An alignment allows some [`cuts`]: pairs of a source and a
//! target phrase that no link leaves. A rule is a cut with gaps where smaller ones were taken out. The
//! [`table`] counts the rules and gives them their features, [`glue`] adds what lets every sentence be
//! translated, and [`mert`] fits the λs.

mod cuts;
mod glue;
mod lexicon;
pub mod mert;
mod table;
mod words;

pub use glue::STARTING_LAMBDAS;
pub use table::{Pruning, RULE_FEATURES, Table};
pub use words::{LONGEST_ALIGNED, align_words};

use crate::symbol::Symbol;
use crate::trees::Tree;

/// The positions of a source word and of a target word that translate each other.
pub type Link = [u32; 2];

/// One side of a pair.
pub struct Half {
    /// Its words.
    pub words: Vec<Symbol>,
    /// Its tree, if the text has trees on this side.
    pub tree: Option<Tree>,
}

/// A sentence and its translation.
pub type Pair = [Half; 2];
