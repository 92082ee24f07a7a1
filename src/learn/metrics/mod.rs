//! How close results come to references: BLEU, bracket F1 and error rates.

mod bleu;
mod brackets;

pub use bleu::{BleuCounts, References};
pub use brackets::{BracketCounts, Bracketing};
