//! How close results come to references: BLEU and bracket F1.

mod bleu;
mod brackets;

pub use bleu::{BleuCounts, References};
pub use brackets::{BracketCounts, Bracketing};
