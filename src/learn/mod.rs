//! Weights from data.

mod em;
mod examples;
mod groups;
mod treebank;

pub use em::Trainer;
pub use examples::{Example, Model};
pub use groups::Normalization;
pub use treebank::estimate;
