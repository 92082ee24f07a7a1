//! Weights from data: of a machine, an n-gram model, a treebank grammar, a translator, a list of
//! kernels or a support vector machine. The scores that judge them are here too.

mod aligner;
mod alignment;
mod classes;
mod em;
mod examples;
mod groups;
pub mod kneser_ney;
pub mod metrics;
mod moments;
mod scores;
pub mod svm;
mod tally;
mod targets;
pub mod translation;
mod treebank;
mod trellis;

pub use aligner::{Aligner, Progress};
pub use alignment::align;
pub use classes::spell_out;
pub use em::{Needed, Trainer};
pub use examples::{Example, Model};
pub use groups::Normalization;
pub use scores::{Measure, Scores};
pub use tally::Tally;
pub use targets::{ClassId, Targets, pair_index, vote};
pub use treebank::{Refinement, estimate};
