//! Derivations in order of weight, lazily: algorithm 3 of Huang and Chiang, "Better k-best
//! parsing".
//!
//! After the best derivations are known, each further one costs O(d log k) for a derivation of d
//! edges. Cycles are allowed, since the successor of a derivation only needs successors of its
//! proper parts.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::best::Best;
use super::ranked::{Choice, Ranked};
use super::schedule::Outline;
use super::select::Selected;
use super::{EdgeId, Forest, GOAL, NodeId};
use crate::base::{Budget, Result, deep};
use crate::weight::Weight;

/// The derivation of a node with a given rank.
#[derive(Clone, Copy, Debug)]
struct DerivationId {
    /// The node derived.
    node: NodeId,
    /// The number of the node's derivations that come before this one.
    rank: u32,
}

/// How far the derivations of one node have been enumerated.
struct Frontier<W> {
    /// The derivations so far, by rank.
    found: Vec<Ranked<W, Choice>>,
    /// The derivations that may come next. The successors of the last one found are not yet here.
    candidates: BinaryHeap<Ranked<W, Choice>>,
    /// Whether the node has no further derivation.
    is_exhausted: bool,
}

/// A lazy enumeration of the derivations of a forest.
pub(super) struct KBest<'a, W> {
    /// The forest searched.
    forest: &'a Forest<W>,
    /// Its edges by their heads.
    pub outline: Outline,
    /// The derivation of rank zero of each node.
    pub best: Best<W>,
    /// A frontier for each node whose second derivation was asked for.
    frontiers: FxHashMap<NodeId, Frontier<W>>,
}

impl<'a, W: Weight> KBest<'a, W> {
    /// Finds the best derivation of every node.
    pub fn new(forest: &'a Forest<W>) -> Result<Self> {
        forest.check_signs()?;
        let outline = forest.shape.outline();
        let best = forest.best_edges(&outline)?;
        Ok(Self { forest, outline, best, frontiers: FxHashMap::default() })
    }

    /// Returns the goal's derivation of some rank, if it has so many. Ranks are asked for in order.
    pub fn ranked(&mut self, rank: usize, budget: &mut Budget) -> Result<Option<Selected<W>>> {
        let whole = DerivationId { node: GOAL, rank: rank as u32 };
        if !self.reach(whole) {
            return Ok(None);
        }
        let mut edges = Vec::new();
        let mut pending = vec![whole];
        while let Some(part) = pending.pop() {
            budget.spend(1)?;
            let (edge, tails) = self.parts(part);
            edges.push(edge);
            pending.extend(tails.rev());
        }
        Ok(Some((self.weight(whole).clone(), edges)))
    }

    /// Returns the weight of a derivation that has been reached.
    fn weight(&self, id: DerivationId) -> &W {
        if id.rank == 0 {
            &self.best.weights[id.node.index()]
        } else {
            &self.frontiers[&id.node].found[id.rank as usize].weight
        }
    }

    /// Returns the last edge of a derivation, and the derivations of its tails.
    fn parts(&self, id: DerivationId) -> (EdgeId, impl DoubleEndedIterator<Item = DerivationId>) {
        let (edge, ranks) = match self.best.edges[id.node.index()] {
            // The best derivation stores no ranks, as they are all zero.
            Some(edge) if id.rank == 0 => (edge, &[][..]),
            _ => {
                let choice = &self.frontiers[&id.node].found[id.rank as usize].item;
                (choice.edge, &choice.ranks[..])
            }
        };
        let tails = self.forest.tails(edge).iter().enumerate().map(move |(at, &node)| {
            DerivationId { node, rank: ranks.get(at).copied().unwrap_or(0) }
        });
        (edge, tails)
    }

    /// Finds a derivation, and returns whether it exists. That of the rank before it has been
    /// reached.
    fn reach(&mut self, DerivationId { node, rank }: DerivationId) -> bool {
        let Some(best_edge) = self.best.edges[node.index()] else { return false };
        if rank == 0 {
            return true;
        }
        let frontier = self.frontier(node, best_edge);
        if (rank as usize) < frontier.found.len() {
            return true;
        }
        if frontier.is_exhausted {
            return false;
        }
        debug_assert_eq!(rank as usize, frontier.found.len(), "ranks are reached in order");

        let last = frontier.found[rank as usize - 1].item.clone();
        let tails = self.forest.tails(last.edge);
        for at in last.tails_to_advance() {
            let next_part = DerivationId { node: tails[at], rank: last.ranks[at] + 1 };
            if deep(|| self.reach(next_part)) {
                let successor = self.weighed(last.advanced(at));
                self.frontier(node, best_edge).candidates.push(successor);
            }
        }

        let frontier = self.frontier(node, best_edge);
        match frontier.candidates.pop() {
            Some(next) => frontier.found.push(next),
            None => frontier.is_exhausted = true,
        }
        !frontier.is_exhausted
    }

    /// Gives its weight to a derivation whose parts have been reached.
    fn weighed(&self, choice: Choice) -> Ranked<W, Choice> {
        let mut weight = self.forest.weight(choice.edge).clone();
        for (&node, &rank) in self.forest.tails(choice.edge).iter().zip(&choice.ranks) {
            weight = weight.times(self.weight(DerivationId { node, rank }));
        }
        Ranked { weight, item: choice }
    }

    /// Returns a node's frontier, which starts with the best derivation through each of its edges.
    fn frontier(&mut self, node: NodeId, best_edge: EdgeId) -> &mut Frontier<W> {
        self.frontiers.entry(node).or_insert_with(|| {
            let best_through = |edge| Ranked {
                weight: self.forest.evaluate(edge, &self.best.weights),
                item: Choice::first(&self.forest.shape, edge),
            };
            let mut candidates = Vec::new();
            for &edge in &self.outline.incoming[node.index()] {
                if edge == best_edge {
                    continue;
                }
                let candidate = best_through(edge);
                if !candidate.weight.is_zero() {
                    candidates.push(candidate);
                }
            }
            Frontier {
                found: vec![best_through(best_edge)],
                candidates: candidates.into(),
                is_exhausted: false,
            }
        })
    }
}
