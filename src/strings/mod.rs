//! Weighted string transducers and their algorithms.
//!
//! A [`Transducer`] is states and transitions, and a [`Builder`] makes one. A [`StringMachine`] is
//! an expression over transducers, which `assemble` turns into one when a query needs that. Most
//! other files add one algorithm to `Transducer` as methods. A [`Rewriter`] is a machine prepared
//! for many lines of input, and [`rewrite()`] compiles context-dependent rules.
//!
//! A state is *live* if it lies on a path from an initial to a final state, and a machine is *trim*
//! if all of its states are. A label is ε, a symbol, or a *class* of symbols; an *open* class has
//! infinitely many. An operation *keeps paths apart* if each path of its result stands for exactly
//! one choice of paths of its operands.

mod alignment;
mod assemble;
mod atoms;
pub mod backoff;
mod beam;
mod builder;
mod bytes;
mod cascade;
mod compose;
mod contract;
mod cross;
mod determinize;
mod disambiguation;
mod dominance;
mod epsilon;
mod equivalence;
mod export;
mod flags;
mod fragments;
mod frontier;
mod graph;
mod lexicon;
mod machine;
mod members;
mod merge;
mod minimize;
mod nearby;
mod pair;
pub mod partition;
mod paths;
mod prefixes;
mod push_outputs;
mod quotient;
mod regex;
mod relabel;
mod rewrite;
mod rewriter;
mod search;
mod spelt_words;
mod stage;
mod string_set;
mod subset;
mod subset_table;
#[cfg(test)]
mod testing;
mod trace;
mod transducer;
mod transition;
mod twins;
mod unfolding;
mod unweighted;
mod utf8;
mod witness;

pub use beam::Beam;
pub use builder::Builder;
pub use flags::{Disallowing, Flagged};
pub use fragments::{Fragment, Fragments, LanguageModel};
pub use graph::ranks;
pub use lexicon::Entries;
pub use machine::{Shape, StringMachine};
pub use merge::summed;
pub use paths::Path;
pub use regex::{parse_regex, regex};
pub use rewrite::{Direction, Matches, RewriteRule, boundaries, rewrite};
pub use rewriter::{Outputs, Rejection, Rewriter, Wanted};
pub use trace::{Course, Stage, Trace};
pub use transducer::{StateId, Transducer};
pub use transition::Transition;

/// One of the two tapes of a transducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The tape that a machine reads.
    Input,
    /// The tape that a machine writes.
    Output,
}

impl Side {
    /// The input side, then the output side.
    pub(crate) const BOTH: [Self; 2] = [Self::Input, Self::Output];

    /// Returns the position of the side in [`Self::BOTH`].
    pub(crate) fn index(self) -> usize {
        usize::from(self == Self::Output)
    }

    /// Returns the opposite side.
    pub(crate) fn other(self) -> Self {
        if self == Self::Input { Self::Output } else { Self::Input }
    }
}

/// Returns the length of the longest prefix that two strings share.
#[inline]
fn common_prefix<T: PartialEq>(left: &[T], right: &[T]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}
