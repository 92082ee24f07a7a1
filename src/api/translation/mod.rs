//! From a parallel text to a translator, and how good its results are.

mod corpus;
mod extract;
mod score;
mod tune;

pub use corpus::Corpus;
pub use extract::{ExtractOptions, Rules, WordAlignments};
pub use score::{Metric, ScoreOptions, score};
pub use tune::TuneOptions;
