//! States taken in an order that ε:ε transitions respect, so that each has its whole sum before
//! that is passed on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::StateId;
use crate::weight::Weight;

/// The states that some paths have reached, each with the sum over those paths.
pub(super) struct Frontier<'a, W> {
    /// A number for each state that every ε:ε transition increases.
    ranks: &'a [u32],
    /// The sum for every state. It is empty if `sparse` is used.
    dense: Vec<Option<W>>,
    /// The sums for only those states that are reached.
    sparse: FxHashMap<StateId, Option<W>>,
    /// The states that are reached, lowest rank first.
    queue: BinaryHeap<Reverse<(u32, StateId)>>,
}

impl<'a, W: Weight> Frontier<'a, W> {
    /// Makes an empty one with a place for every state.
    pub fn dense(ranks: &'a [u32]) -> Self {
        Self { dense: vec![None; ranks.len()], ..Self::sparse(ranks) }
    }

    /// Makes an empty one for work that visits little of a machine.
    pub fn sparse(ranks: &'a [u32]) -> Self {
        Self { ranks, dense: Vec::new(), sparse: FxHashMap::default(), queue: BinaryHeap::new() }
    }

    /// Adds the weight of some paths into a state.
    #[inline]
    pub fn add(&mut self, state: StateId, weight: W) {
        let sum = match self.dense.get_mut(state.index()) {
            Some(sum) => sum,
            None => self.sparse.entry(state).or_default(),
        };
        match sum {
            Some(sum) => sum.add(&weight),
            None => {
                *sum = Some(weight);
                self.queue.push(Reverse((self.ranks[state.index()], state)));
            }
        }
    }

    /// Takes out a state that no other here leads to, with its sum.
    #[inline]
    pub fn pop(&mut self) -> Option<(StateId, W)> {
        let Reverse((_, state)) = self.queue.pop()?;
        let sum = match self.dense.get_mut(state.index()) {
            Some(sum) => sum.take(),
            None => self.sparse.remove(&state)?,
        };
        Some((state, sum?))
    }
}
