//! The ways to derive a node from items, the most promising first.
//!
//! Between a rule and its links lies glue, which stands for all ways to share a span among them. A
//! glue node lists its *tuples* of items lazily, so long rules need not be multiplied out (Huang and
//! Chiang, "Better k-best parsing").

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::layout::Layout;
use crate::base::deep;
use crate::forest::{EdgeId, NodeId};

/// What a tuple consists of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parts {
    /// It is empty.
    Nothing,
    /// It is the item with this number.
    Item(u32),
    /// It is an edge of glue that must be remembered.
    Glue(EdgeId),
    /// It is the two with this number in [`Tuples::pairs`].
    Pair(u32),
}

/// One way to derive a node from items.
#[derive(Clone, Copy)]
pub struct Tuple {
    /// Its items and its glue, in the order of the source.
    pub parts: Parts,
    /// The score of the glue.
    pub glue: f64,
    /// That plus the promise of each item.
    pub promise: f64,
}

/// Returns a number that sorts as a score does, to single precision.
#[inline]
pub fn priority(score: f64) -> u32 {
    let bits = (score as f32).to_bits();
    if bits >> 31 == 0 { bits | 1 << 31 } else { !bits }
}

/// A way to make a tuple of a glue node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Choice {
    /// The priority of its promise.
    priority: u32,
    /// The position of its edge among the node's.
    edge: Reverse<u32>,
    /// The place of a tuple in the list of each tail.
    ranks: [u32; 2],
}

/// What a glue node needs to go on with its list.
#[derive(Default)]
struct Frontier {
    /// Whether its edges have been put in the queue.
    is_started: bool,
    /// The ways to make the next tuple.
    queue: BinaryHeap<Choice>,
    /// The way that made the last one, until its successors are in the queue.
    last: Option<Choice>,
}

/// The lists of all nodes, as far as they have been needed.
pub struct Tuples<'a> {
    layout: &'a Layout,
    /// The tuples of each node. Those of a rule's head are its items.
    pub lists: Vec<Vec<Tuple>>,
    /// What each glue node needs to go on with its list.
    frontiers: Vec<Frontier>,
    /// The two halves of each pair.
    pairs: Vec<[Parts; 2]>,
    /// The right halves that a visit has still to come to. It is kept to be allocated once.
    unvisited: Vec<Parts>,
}

impl<'a> Tuples<'a> {
    /// Starts with only the tuple of the unit.
    pub fn new(layout: &'a Layout) -> Self {
        let mut lists = vec![Vec::new(); layout.glue.len()];
        lists[layout.unit.index()].push(Tuple { parts: Parts::Nothing, glue: 0.0, promise: 0.0 });
        let frontiers = lists.iter().map(|_| Frontier::default()).collect();
        Self { layout, lists, frontiers, pairs: Vec::new(), unvisited: Vec::new() }
    }

    /// Forgets the list of a glue node, because the lists below it have changed.
    pub fn forget(&mut self, node: NodeId) {
        self.lists[node.index()].clear();
        self.frontiers[node.index()] = Frontier::default();
    }

    /// Returns a node's tuple of some rank, if it has so many.
    #[inline]
    pub fn get(&mut self, node: NodeId, rank: u32) -> Option<Tuple> {
        if let Some(&tuple) = self.lists[node.index()].get(rank as usize) {
            return Some(tuple);
        }
        if self.layout.glue[node.index()].is_empty() {
            return None;
        }
        self.extend(node, rank)
    }

    /// Lists the tuples of a glue node up to some rank, or until there are no more.
    fn extend(&mut self, node: NodeId, rank: u32) -> Option<Tuple> {
        let edges = &self.layout.glue[node.index()];
        if !std::mem::replace(&mut self.frontiers[node.index()].is_started, true) {
            deep(|| {
                for edge in 0..edges.len() as u32 {
                    self.offer(node, edge, [0, 0]);
                }
            });
        }
        while self.lists[node.index()].len() <= rank as usize {
            // Going right only from the first of the left reaches each two ranks once.
            if let Some(Choice { edge, ranks: [left, right], .. }) =
                self.frontiers[node.index()].last.take()
            {
                deep(|| {
                    self.offer(node, edge.0, [left + 1, right]);
                    if left == 0 {
                        self.offer(node, edge.0, [left, right + 1]);
                    }
                });
            }
            let frontier = &mut self.frontiers[node.index()];
            let best = frontier.queue.pop()?;
            frontier.last = Some(best);
            let edge = edges[best.edge.0 as usize];
            let left = self.lists[edge.tails[0].index()][best.ranks[0] as usize];
            let right = self.lists[edge.tails[1].index()][best.ranks[1] as usize];
            let both = self.pair(left.parts, right.parts);
            let parts = self.pair(both, edge.source.map_or(Parts::Nothing, Parts::Glue));
            self.lists[node.index()].push(Tuple {
                parts,
                glue: edge.score + left.glue + right.glue,
                promise: edge.score + left.promise + right.promise,
            });
        }
        Some(self.lists[node.index()][rank as usize])
    }

    /// Queues a way to make a tuple, if the tails have so many.
    #[inline]
    fn offer(&mut self, node: NodeId, at: u32, ranks: [u32; 2]) {
        let edge = self.layout.glue[node.index()][at as usize];
        let Some(left) = self.get(edge.tails[0], ranks[0]) else { return };
        let Some(right) = self.get(edge.tails[1], ranks[1]) else { return };
        let priority = priority(edge.score + left.promise + right.promise);
        self.frontiers[node.index()].queue.push(Choice { priority, edge: Reverse(at), ranks });
    }

    /// Returns some parts followed by others.
    #[inline]
    fn pair(&mut self, left: Parts, right: Parts) -> Parts {
        match (left, right) {
            (Parts::Nothing, only) | (only, Parts::Nothing) => only,
            _ => {
                self.pairs.push([left, right]);
                Parts::Pair(self.pairs.len() as u32 - 1)
            }
        }
    }

    /// Visits the items and the glue of a tuple, from left to right.
    #[inline]
    pub fn visit(&mut self, mut parts: Parts, mut visit: impl FnMut(Parts)) {
        loop {
            while let Parts::Pair(pair) = parts {
                let [left, right] = self.pairs[pair as usize];
                self.unvisited.push(right);
                parts = left;
            }
            visit(parts);
            let Some(next) = self.unvisited.pop() else { return };
            parts = next;
        }
    }
}
