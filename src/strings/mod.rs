//! Weighted string transducers and their algorithms.

mod assemble;
mod bytes;
mod cascade;
mod compose;
mod contract;
mod determinize;
mod epsilon;
mod equivalence;
mod export;
mod lexicon;
mod lookahead;
mod machine;
mod merge;
mod minimize;
mod pair;
mod partition;
mod paths;
mod regex;
mod relabel;
mod rewrite;
mod rewriter;
mod search;
mod subset;
mod transducer;
mod twins;

pub use machine::{Shape, StringMachine};
pub use merge::summed;
pub use paths::Path;
pub use regex::{parse_regex, regex};
pub use rewrite::{Direction, RewriteRule, boundaries, rewrite};
pub use rewriter::{Rejection, Rewriter};
pub use transducer::{Builder, StateId, Transducer, Transition, ranks};

/// One of the two tapes of a transducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// What a machine reads.
    Input,
    /// What it writes.
    Output,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Input, Self::Output];

    /// Its position in [`Self::BOTH`].
    pub(crate) fn index(self) -> usize {
        usize::from(self == Self::Output)
    }

    pub(crate) fn other(self) -> Self {
        if self == Self::Input { Self::Output } else { Self::Input }
    }
}
