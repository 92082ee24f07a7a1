//! Derivations in order of weight, lazily: algorithm 3 of Huang and Chiang, "Better k-best
//! parsing".
//!
//! After the best derivations are known, each further one costs O(d log k) for a derivation of d
//! edges. Cycles are allowed, since the successor of a derivation only needs successors of its
//! proper parts.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::best::{Best, Ranked};
use super::{EdgeId, Forest, NodeId};
use crate::base::{Groups, Result, deep, limits};
use crate::weight::Weight;

/// The derivation of a node with a given rank, zero being the best.
#[derive(Clone, Copy, Debug)]
pub struct DerivationId {
    node: NodeId,
    rank: u32,
}

/// An edge, with the rank of the derivation used for each tail.
type Choice<W> = Ranked<W, (EdgeId, SmallVec<[u32; 2]>)>;

struct Frontier<W> {
    found: Vec<Choice<W>>,
    candidates: BinaryHeap<Choice<W>>,
    exhausted: bool,
}

pub struct KBest<'a, W> {
    forest: &'a Forest<W>,
    incoming: Groups<EdgeId>,
    best: Best<W>,
    /// Only the nodes whose second derivation was asked for.
    frontiers: FxHashMap<NodeId, Frontier<W>>,
}

impl<'a, W: Weight> KBest<'a, W> {
    pub fn new(forest: &'a Forest<W>) -> Result<Self> {
        forest.check_signs()?;
        let schedule = forest.schedule();
        let best = forest.best_edges(&schedule)?;
        Ok(Self { forest, incoming: schedule.incoming, best, frontiers: FxHashMap::default() })
    }

    /// Up to `count` derivations of the goal, best first.
    pub fn take(&mut self, count: usize) -> Vec<DerivationId> {
        let ids = (0..count as u32).map(|rank| DerivationId { node: Forest::<W>::GOAL, rank });
        // A stop cuts the list short, and then fails whoever reads it.
        ids.take_while(|&id| self.reach(id) && (id.rank == 0 || limits::proceed().is_ok()))
            .collect()
    }

    pub fn weight(&self, id: DerivationId) -> &W {
        if id.rank == 0 {
            &self.best.weights[id.node.index()]
        } else {
            &self.frontiers[&id.node].found[id.rank as usize].0
        }
    }

    /// The last edge of a derivation, and the derivations of its tails.
    pub fn parts(
        &self,
        id: DerivationId,
    ) -> (EdgeId, impl DoubleEndedIterator<Item = DerivationId>) {
        let (edge, ranks) = match (id.rank, self.best.edges[id.node.index()]) {
            (0, Some(edge)) => (edge, &[][..]),
            _ => {
                let (edge, ranks) = &self.frontiers[&id.node].found[id.rank as usize].1;
                (*edge, &ranks[..])
            }
        };
        let tails = self.forest.tails(edge).iter().enumerate();
        (
            edge,
            tails.map(move |(at, &node)| DerivationId {
                node,
                rank: ranks.get(at).copied().unwrap_or(0),
            }),
        )
    }

    /// Whether the derivation exists. That of the rank before it has been reached.
    fn reach(&mut self, DerivationId { node, rank }: DerivationId) -> bool {
        let Some(best_edge) = self.best.edges[node.index()] else { return false };
        if rank == 0 {
            return true;
        }
        let frontier = self.frontier(node, best_edge);
        if (rank as usize) < frontier.found.len() || frontier.exhausted {
            return (rank as usize) < frontier.found.len();
        }
        let (edge, ranks) = frontier.found[rank as usize - 1].1.clone();
        // Advancing only from the last advanced tail onward reaches each combination of ranks
        // exactly once.
        for at in ranks.iter().rposition(|&rank| rank > 0).unwrap_or(0)..ranks.len() {
            if deep(|| {
                self.reach(DerivationId { node: self.forest.tails(edge)[at], rank: ranks[at] + 1 })
            }) {
                let mut next = ranks.clone();
                next[at] += 1;
                let tails = self.forest.tails(edge).iter().zip(&next);
                let weight =
                    tails.fold(self.forest.weight(edge).clone(), |product, (&node, &rank)| {
                        product.times(self.weight(DerivationId { node, rank }))
                    });
                self.frontier(node, best_edge).candidates.push(Ranked(weight, (edge, next)));
            }
        }
        let frontier = self.frontier(node, best_edge);
        frontier.exhausted = frontier.candidates.is_empty();
        frontier.found.extend(frontier.candidates.pop());
        !frontier.exhausted
    }

    fn frontier(&mut self, node: NodeId, best_edge: EdgeId) -> &mut Frontier<W> {
        self.frontiers.entry(node).or_insert_with(|| {
            let first = |edge| {
                Ranked(
                    self.forest.evaluate(edge, &self.best.weights),
                    (edge, smallvec![0; self.forest.tails(edge).len()]),
                )
            };
            let others = self.incoming[node.index()]
                .iter()
                .filter(|&&edge| edge != best_edge)
                .map(|&edge| first(edge));
            let candidates = others.filter(|choice| !choice.0.is_zero()).collect();
            Frontier { found: vec![first(best_edge)], candidates, exhausted: false }
        })
    }
}
