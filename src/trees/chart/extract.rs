//! The forest of the edges that some derivation near the best one uses.
//!
//! An edge's *loss* is how far the best derivation through it falls short of the best of all, and
//! an item's loss is the least among the edges that have it as a tail. The goal has loss zero. The
//! chart gives the best score of every item, so
//!
//! ```text
//! loss(edge) = loss(head) + best(head) − best(head by this edge)
//! ```
//!
//! Losses only grow on the way down. So items are taken top-down in order of loss, as in Dijkstra's
//! algorithm, and an item's loss is final when it is taken. Edges whose loss exceeds the allowance
//! are left out, and nothing below them is looked at. No pass for outside scores is needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::edges::{Action, Edge, Item, Search};
use super::score::{IMPOSSIBLE, Precision};
use crate::base::{Numbering, Result};
use crate::forest::{Forest, NodeId};
use crate::trees::parses::{ForestBuilder, Parses};
use crate::weight::Weight;

/// Whole numbers below this, and their sums on the way, are exact in single precision.
const EXACT_BELOW: f32 = 1e6;

/// The part of the whole forest that lies near the best derivation.
pub struct Extracted<W> {
    /// The edges that were kept, with their true weights.
    pub parses: Parses<W>,
    /// Whether no edge was left out for its loss, so that a wider margin would add nothing.
    pub is_complete: bool,
    /// The item of each node.
    pub items: Numbering<Item>,
}

/// The greatest loss that an edge of the forest may have.
struct Allowance {
    /// The margin that was asked for, plus a bound on the rounding error.
    loss: f32,
    /// Whether the chart's scores have no rounding error at all.
    is_exact: bool,
}

impl Allowance {
    /// Returns the allowance for a margin below the best score of a sentence.
    fn new(margin: f64, best: f32, positions: usize, precision: Precision) -> Self {
        if precision.is_whole && best.abs() < EXACT_BELOW && margin < f64::from(EXACT_BELOW) {
            return Self { loss: margin as f32, is_exact: true };
        }
        // Each of some 16 additions for each position may round a partial sum, which gains can make
        // exceed the whole.
        let additions = 16.0 * (positions + 4) as f32;
        let largest_sum = best.abs() + margin as f32 + additions * precision.largest_gain;
        let error = additions * largest_sum * f32::EPSILON + f32::MIN_POSITIVE;
        Self { loss: margin as f32 + error, is_exact: false }
    }
}

/// The nodes that wait to be taken, least loss first.
#[derive(Default)]
struct Agenda {
    /// Each node with the bits of a loss. Losses are never negative, so their bits sort as they do.
    queue: BinaryHeap<Reverse<(u32, NodeId)>>,
    /// For each node so far, whether it has been taken.
    is_taken: Vec<bool>,
}

impl Agenda {
    /// Offers a node at a loss.
    fn push(&mut self, node: NodeId, loss: f32) {
        debug_assert!(loss >= 0.0);
        self.queue.push(Reverse((loss.to_bits(), node)));
    }

    /// Takes the node of least loss among those not taken before.
    fn pop(&mut self) -> Option<(NodeId, f32)> {
        loop {
            let Reverse((loss, node)) = self.queue.pop()?;
            if self.is_taken.len() <= node.index() {
                self.is_taken.resize(node.index() + 1, false);
            }
            if !self.is_taken[node.index()] {
                self.is_taken[node.index()] = true;
                return Some((node, f32::from_bits(loss)));
            }
        }
    }
}

impl<W: Weight> Search<'_, W> {
    /// Returns a forest that holds the `count` best of the derivations within `margin` of the best
    /// score.
    pub fn extract(&mut self, margin: f64, count: usize) -> Result<Extracted<W>> {
        let mut best = IMPOSSIBLE;
        for edge in self.edges(Item::Goal, IMPOSSIBLE).edges {
            best = best.max(edge.score);
        }
        let precision = self.chart.tables.precision.with(self.sentence.precision);
        let allowance = Allowance::new(margin, best, self.sentence.states.len(), precision);

        let mut builder = ForestBuilder::new(self.grammar, Item::Goal);
        let mut is_complete = true;
        let mut agenda = Agenda::default();
        agenda.push(Forest::<W>::GOAL, 0.0);
        while let Some((head, loss)) = agenda.pop() {
            let item = builder.nodes.keys()[head.index()];
            let score = match item {
                Item::Goal => best,
                Item::Category(category, span) => self.chart.score(category, span.start, span.end),
                Item::Prefix(node, span) => self.prefix_scores.score(node, span.start, span.end),
            };
            let mut candidates = self.edges(item, score - (allowance.loss - loss));
            is_complete &= candidates.is_complete;
            if allowance.is_exact {
                keep_best(&mut candidates.edges, count);
            }

            for edge in candidates.edges {
                let shortfall = if edge.score < score { score - edge.score } else { 0.0 };
                let mut tails = SmallVec::<[NodeId; 2]>::new();
                for item in edge.tails {
                    let tail = builder.node(item);
                    agenda.push(tail, loss + shortfall);
                    tails.push(tail);
                }
                match edge.action {
                    Action::Rule(rule) => builder.parses.add_rule(head, rule, tails)?,
                    Action::Glue(weight) => builder.parses.add_glue(head, weight, tails)?,
                }
            }
        }
        Ok(Extracted { parses: builder.parses, is_complete, items: builder.nodes })
    }
}

/// Keeps the `count` best of an item's edges that are on no cycle, and all the others. With exact
/// scores ties are real and could be the whole chart, but `count` derivations need no more edges.
fn keep_best<W>(edges: &mut Vec<Edge<W>>, count: usize) {
    edges.sort_by(|left, right| right.score.total_cmp(&left.score));
    let mut shrinking = 0;
    edges.retain(|edge| {
        shrinking += usize::from(edge.shrinks);
        !edge.shrinks || shrinking <= count
    });
}
