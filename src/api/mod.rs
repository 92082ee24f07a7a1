//! The public face of the library: one type for each job, none of them generic.
//!
//! The layers below are generic over the semiring. Here the semiring is a value, and each method
//! picks the instance that fits. The interpreter and the command line are both clients of this
//! module.

mod answers;
mod data;
mod decoder;
mod derivation;
mod feature_map;
mod gram;
mod item;
mod machine;
#[cfg(feature = "memory")]
mod memory;
mod merge;
mod model;
mod pds;
mod pictures;
mod places;
mod rewriter;
mod svm;
mod trace;
mod trainer;
mod translation;

pub use crate::strings::Wanted;
pub use answers::{Answer, Hypothesis};
pub use data::{
    Case, Data, DataOptions, LabelOptions, LabelSource, Labelled, Origin, ScriptRunner, Source,
    Spellings,
};
pub use decoder::{DecodeOptions, Decoder, Goal, Unknown};
pub use derivation::{Derivation, Step};
pub use feature_map::{FeatureMap, SparseRows};
pub use gram::{Gram, GramOptions, Polynomial};
pub use item::{Item, Text};
pub(crate) use machine::case_mapping;
pub use machine::{Description, Feature, MachineKind, TextPair, TreebankOptions};
#[cfg(feature = "memory")]
pub use memory::MemoryWatch;
pub use merge::merge_blocks;
pub use model::Model;
pub use pds::{Verdict, Witness};
pub use pictures::{View, heat_map};
pub use rewriter::Rewriter;
pub use svm::LabelKind;
pub use svm::{
    Alignment, Candidate, ClassWeights, CrossValidation, DecisionFunction, Effect, Evaluation,
    Fold, HeavyFeature, HeldOut, KernelWeight, Measure, Predictions, Predictor, Scanned, Scores,
    Search, Solver, Svm, SvmOptions, Trial, Windows, align,
};
pub use trace::Trace;
pub use trainer::{Example, ExampleOptions, Examples, TrainOptions, Trainer};
pub use translation::{
    Corpus, ExtractOptions, Metric, Rules, ScoreOptions, TuneOptions, WordAlignments, score,
};

/// The result of anything that the library does.
pub type Result<T, E = crate::base::Error> = std::result::Result<T, E>;
