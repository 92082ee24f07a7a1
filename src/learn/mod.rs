//! Weights from data.

mod em;
mod examples;
mod treebank;

pub use em::{Normalization, Trainer};
pub use examples::{Example, Model};
pub use treebank::estimate;
