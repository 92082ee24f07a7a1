//! What the searches for good derivations keep in their heaps.

use std::cmp::Ordering;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{EdgeId, Shape};
use crate::weight::Weight;

/// An entry of a heap that has the best weight on top and, among equals, the least item.
#[derive(PartialEq, Eq)]
pub struct Ranked<W, T> {
    /// The weight that the item is ranked by.
    pub weight: W,
    /// The thing ranked.
    pub item: T,
}

impl<W: Weight, T: Ord> Ord for Ranked<W, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.weight.rank(&other.weight).then_with(|| other.item.cmp(&self.item))
    }
}

impl<W: Weight, T: Ord> PartialOrd for Ranked<W, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A derivation, given by its last edge and the derivation that it takes for each tail.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choice {
    /// The last edge.
    pub edge: EdgeId,
    /// For each tail, a place in the list of its derivations, zero being the best.
    pub ranks: SmallVec<[u32; 2]>,
}

impl Choice {
    /// Returns the best derivation that ends in an edge.
    #[inline]
    pub(super) fn first(shape: &Shape, edge: EdgeId) -> Self {
        Self { edge, ranks: smallvec![0; shape.tails(edge).len()] }
    }

    /// Returns the tails that this choice's successors advance. Advancing only from the last
    /// advanced tail onward reaches each combination of ranks exactly once.
    #[inline]
    pub fn tails_to_advance(&self) -> Range<usize> {
        self.ranks.iter().rposition(|&rank| rank > 0).unwrap_or(0)..self.ranks.len()
    }

    /// Returns the choice that takes the next derivation for one tail.
    #[inline]
    pub fn advanced(&self, tail: usize) -> Self {
        let mut next = self.clone();
        next.ranks[tail] += 1;
        next
    }
}
