//! Products that are built one state at a time, either whole or within a [`beam`](super::beam).

use std::vec::Drain;

use super::transducer::check_size;
use super::{StateId, Transducer, Transition};
use crate::base::limits::Cap;
use crate::base::{Groups, Result};
use crate::weight::Weight;

/// A product whose pairs are numbered as they are met, and expanded on demand.
pub(super) trait Unfolding<W> {
    /// Returns the initial pairs, each with its weight. It may fail if they would outgrow `limit`.
    fn initial(&mut self, limit: Cap) -> Result<Vec<(StateId, W)>>;
    /// Returns the final weight and the transitions of a pair.
    fn expand(&mut self, pair: StateId) -> (W, Drain<'_, Transition<W>>);
    /// Returns the number of pairs that have been met.
    fn pair_count(&self) -> usize;
    /// Returns a pair's state in the left machine, which for a beam is the lattice.
    fn left_state(&self, pair: StateId) -> StateId;
}

/// Expands every pair that the start leads to, breadth first. Some may be dead.
///
/// It makes `room` for so many transitions at once. An array that grows leaves its old copies in
/// memory for a while, whereas room that is never touched is free.
pub(super) fn whole<W: Weight>(
    product: &mut impl Unfolding<W>,
    room: usize,
    limit: Cap,
) -> Result<Transducer<W>> {
    let initial = product.initial(limit)?;
    let mut finals = Vec::with_capacity(room / 2);
    let mut transitions = Groups::with_capacity(room);
    while finals.len() < product.pair_count() {
        let (final_weight, outgoing) = product.expand(StateId::at(finals.len()));
        finals.push(final_weight);
        transitions.push(outgoing);
        check_size(product.pair_count() + transitions.items().len(), limit)?;
    }
    Ok(Transducer::new(initial, finals, transitions))
}
