//! The stretches of a sentence that the nodes of a parse forest derive.

use crate::base::Groups;
use crate::forest::NodeId;
use crate::strings::{StateId, Transducer};
use crate::weight::Weight;

/// The span of each node of a forest that stands for a nonterminal.
///
/// A span is a row of positions: where it begins, both ends of the hole for each parameter, and
/// where it stops. A position is a state of the lattice, with the number that pictures give it.
#[derive(Clone, Default)]
pub struct Spans {
    /// The position for each state of the lattice.
    positions: Vec<u32>,
    /// The nodes that have a span, in order.
    nodes: Vec<NodeId>,
    /// The span of each of those.
    spans: Groups<u32>,
}

impl Spans {
    /// Starts with no node.
    pub fn over<W: Weight>(lattice: &Transducer<W>) -> Self {
        let mut positions = vec![0; lattice.state_count()];
        for (position, state) in (0..).zip(lattice.shown_order().keys()) {
            positions[state.index()] = position;
        }
        Self { positions, ..Self::default() }
    }

    /// Notes the span of a node, which comes after all the nodes so far.
    pub fn push(&mut self, node: NodeId, ends: impl IntoIterator<Item = StateId>) {
        debug_assert!(self.nodes.last().is_none_or(|&last| last < node));
        self.nodes.push(node);
        self.spans.push(ends.into_iter().map(|state| self.positions[state.index()]));
    }

    /// Returns the span of a node, or no position if it has none.
    pub fn of(&self, node: NodeId) -> &[u32] {
        match self.nodes.binary_search(&node) {
            Ok(at) => &self.spans[at],
            Err(_) => &[],
        }
    }
}
