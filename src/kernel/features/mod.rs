//! Explicit features: what a transducer writes for a string, as a sparse vector.
//!
//! A [`Reader`] is the transducer without the transitions that read nothing. [`Forward`] runs it on
//! any operand, and [`Unrolled`] on many strings at once if it can write only a few. Both number
//! what is written in a [`Trie`], and an [`Extractor`] takes the faster of the two. Where the
//! transducer only looks at a window, its [`stencils`] need no trie.

mod extractor;
mod forward;
mod image;
mod lanes;
mod listing;
mod names;
mod reader;
pub mod stencils;
mod trie;
mod unrolled;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub use extractor::Extractor;
pub use forward::{FORWARD_COST, Forward};
pub(super) use image::diagonal_sandwich;
pub use listing::{Listing, Race};
pub use names::{Mark, Names};
use reader::Move;
pub use reader::Reader;
pub use trie::Trie;
pub use unrolled::Unrolled;

use super::factors::Factors;
use super::{Operand, Sides};
use crate::base::{Budget, Groups, Result, limits};
use crate::weight::Weight;

/// What the budget of the forward algorithm counts.
const STEPS: &str = "steps in listing features";

/// Operands with fewer positions than this are not worth sharing among threads.
const FEW_POSITIONS: usize = 2_000;

/// For each operand, its features and their values.
pub type Vectors<V> = Groups<(u32, V)>;

/// The readers of both factors of a kernel.
pub struct Readers<W>(pub Sides<Reader<W>>);

impl<W: Weight> Readers<W> {
    /// Builds the factors of a kernel, and makes their readers.
    pub fn new(factors: &Factors<W>) -> Result<Self> {
        let left = Reader::of_machine(&factors.left)?;
        let right =
            if factors.are_same() { None } else { Some(Reader::of_machine(&factors.right)?) };
        Ok(Self(Sides::new(left, right)))
    }

    /// Returns each reader's vectors, and the trie that numbers their features. `work` limits the
    /// steps for each symbol.
    ///
    /// The numbers do not depend on the threads: each batch has a trie of its own, and these merge
    /// in order. Nor does success, since every limit is on a total over all batches.
    pub fn extract<V: Send + Clone>(
        &self,
        operands: &[Operand<W>],
        work: usize,
        convert: impl Fn(W) -> V + Sync,
    ) -> Result<(Sides<Vectors<V>>, Trie)> {
        let positions = Operand::positions(operands);
        let batch_count = if positions < FEW_POSITIONS { 1 } else { rayon::current_num_threads() };
        let batch_size = operands.len().div_ceil(batch_count).max(1);
        let most_steps = work.saturating_mul(positions);
        let totals = Totals::default();

        let run = |operands: &[Operand<W>]| {
            let mut forward = Forward::new(Budget::new(STEPS, most_steps));
            let mut sides = self.0.map(|_| Vectors::default());
            for operand in operands {
                let spent_before = forward.budget.spent();
                for (reader, vectors) in self.0.iter().zip(sides.iter_mut()) {
                    let features = forward.run(reader, operand)?;
                    totals.add_values(features.len())?;
                    vectors.push(features.map(|(feature, value)| (feature, convert(value))));
                }
                totals.add_steps(forward.budget.spent() - spent_before, most_steps)?;
            }
            Ok(Batch { trie: forward.trie, sides })
        };
        let batches: Vec<Batch<V>> =
            operands.par_chunks(batch_size).map(run).collect::<Result<_>>()?;

        let Some(Batch { trie, sides }) = batches.into_iter().reduce(Batch::followed_by) else {
            limits::proceed()?;
            return Ok((self.0.map(|_| Vectors::default()), Trie::default()));
        };
        limits::within(trie.len(), &limits::FEATURE_VALUES, "features")?;
        Ok((sides, trie))
    }
}

/// What all batches together have used so far.
#[derive(Default)]
struct Totals {
    /// The number of steps of the forward algorithm.
    steps: AtomicUsize,
    /// The number of feature values that are held.
    values: AtomicUsize,
}

impl Totals {
    /// Counts more steps, and fails if they come to more than `most`.
    fn add_steps(&self, more: usize, most: usize) -> Result<()> {
        limits::within(self.steps.fetch_add(more, Ordering::Relaxed) + more, most, STEPS)
    }

    /// Counts more values, and fails if they pass the limit.
    fn add_values(&self, more: usize) -> Result<()> {
        let held = self.values.fetch_add(more, Ordering::Relaxed) + more;
        limits::within(held, &limits::FEATURE_VALUES, "feature values")
    }
}

/// The features of some consecutive operands.
struct Batch<V> {
    /// The trie that numbers the features.
    trie: Trie,
    /// The vectors of each reader.
    sides: Sides<Vectors<V>>,
}

impl<V: Clone> Batch<V> {
    /// Appends the vectors of the next batch, renumbering their features.
    fn followed_by(mut self, next: Self) -> Self {
        let numbers = self.trie.absorb(&next.trie);
        let renumbered = |(feature, value): &(u32, V)| (numbers[*feature as usize], value.clone());
        for (vectors, more) in self.sides.iter_mut().zip(next.sides.iter()) {
            for vector in more.iter() {
                vectors.push(vector.iter().map(renumbered));
            }
        }
        self
    }
}
