//! Weighted hypergraphs, on which sums, best and k-best derivations are computed for strings and
//! trees alike. The paths of a string machine are the derivations of a forest whose edges have at
//! most one tail.
//!
//! A *derivation* of a node is an edge into it together with a derivation of each of that edge's
//! tails. Its weight is the product of the weights of its edges. A forest may have cycles, and then
//! has infinitely many derivations.
//!
//! Every algorithm walks the components of a `schedule` bottom-up. A node on no cycle takes its
//! value straight from its edges. A cyclic component becomes a `system` of equations, which `best`,
//! `linear` or `newton` solves. In statements of cost, V is the number of nodes, and E the number
//! of edges and tails.

mod best;
mod distinct;
mod inside;
mod iteration;
mod k_best;
mod linear;
mod newton;
mod outside;
mod ranked;
mod schedule;
mod select;
mod system;
#[cfg(test)]
mod tests;

pub use outside::Trainable;
pub use ranked::Ranked;
pub use select::Selected;

use crate::base::{Groups, id};
use crate::weight::Weight;

id! {
    /// A node of a forest.
    NodeId
}
id! {
    /// An edge of a forest, numbered in the order of addition.
    EdgeId
}

/// The node whose derivations are those of the forest.
const GOAL: NodeId = NodeId(0);

/// A hypergraph in which each edge derives its head from its tails. The derivations of the forest
/// are those of [`Forest::GOAL`].
#[derive(Clone, Debug)]
pub struct Forest<W> {
    /// The nodes and edges.
    shape: Shape,
    /// The weight of each edge.
    weights: Vec<W>,
}

/// A forest without its weights. What needs only this is compiled once for all semirings.
#[derive(Clone, Debug)]
struct Shape {
    /// One more than the highest node mentioned.
    node_count: usize,
    /// The head of each edge.
    heads: Vec<NodeId>,
    /// The tails of each edge, in order.
    tails: Groups<NodeId>,
}

impl Shape {
    /// Returns the edges in the order of addition.
    fn edges(&self) -> impl Iterator<Item = EdgeId> + Clone + use<> {
        (0..self.heads.len()).map(EdgeId::at)
    }

    /// Returns the node that an edge derives.
    #[inline]
    fn head(&self, edge: EdgeId) -> NodeId {
        self.heads[edge.index()]
    }

    /// Returns the nodes that an edge needs.
    #[inline]
    fn tails(&self, edge: EdgeId) -> &[NodeId] {
        &self.tails[edge.index()]
    }
}

impl<W: Weight> Default for Forest<W> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<W: Weight> Forest<W> {
    /// The node whose derivations are those of the forest.
    pub const GOAL: NodeId = GOAL;

    /// Makes a forest with no edge, and room for so many with one tail each.
    pub fn with_capacity(edges: usize) -> Self {
        let heads = Vec::with_capacity(edges);
        let shape = Shape { node_count: 1, heads, tails: Groups::with_room(edges, edges) };
        Self { shape, weights: Vec::with_capacity(edges) }
    }

    /// Adds an edge, whose weight is not zero. Nodes come into being by being mentioned.
    #[inline]
    pub fn add_edge(&mut self, head: NodeId, weight: W, tails: impl IntoIterator<Item = NodeId>) {
        let shape = &mut self.shape;
        shape.heads.push(head);
        shape.tails.push(tails);
        self.weights.push(weight);

        let tails = &shape.tails[shape.heads.len() - 1];
        let highest = tails.iter().copied().fold(head, NodeId::max);
        shape.node_count = shape.node_count.max(highest.index() + 1);
    }

    /// Returns the number of nodes.
    fn node_count(&self) -> usize {
        self.shape.node_count
    }

    /// Returns the number of edges.
    pub fn edge_count(&self) -> usize {
        self.shape.heads.len()
    }

    /// Returns the edges in the order of addition.
    pub fn edges(&self) -> impl Iterator<Item = EdgeId> + Clone + use<W> {
        self.shape.edges()
    }

    /// Returns the node that an edge derives.
    #[inline]
    pub fn head(&self, edge: EdgeId) -> NodeId {
        self.shape.head(edge)
    }

    /// Returns the edge's own weight.
    #[inline]
    pub fn weight(&self, edge: EdgeId) -> &W {
        &self.weights[edge.index()]
    }

    /// Returns the nodes that an edge needs.
    #[inline]
    pub fn tails(&self, edge: EdgeId) -> &[NodeId] {
        self.shape.tails(edge)
    }

    /// Returns, for each node, the edges into it that are part of some derivation of the goal.
    pub fn useful_edges(&self) -> Groups<EdgeId> {
        self.shape.useful_edges()
    }

    /// Returns one edge into each node that has a derivation, after those into its tails.
    pub fn first_edges(&self) -> Vec<EdgeId> {
        self.shape.derivable(&self.shape.users()).first_edges
    }

    /// Returns the edges into each node, and the strongly connected components that the goal needs,
    /// tails first.
    pub fn components(&self) -> (Groups<EdgeId>, Groups<NodeId>) {
        let schedule = self.shape.schedule();
        (schedule.incoming, schedule.components)
    }

    /// Returns a forest of the same shape, given a new weight for each edge.
    fn with_weights<V>(&self, weights: Vec<V>) -> Forest<V> {
        debug_assert_eq!(weights.len(), self.edge_count());
        Forest { shape: self.shape.clone(), weights }
    }

    /// Returns the edge's weight times the values of its tails.
    #[inline]
    fn evaluate(&self, edge: EdgeId, values: &[W]) -> W {
        let mut product = self.weight(edge).clone();
        for tail in self.tails(edge) {
            product = product.times(&values[tail.index()]);
        }
        product
    }

    /// Returns other weights for the edges that leave every derivation's weight as it is, and that
    /// are each the weight of a derivation or the ratio of two. Edges of no derivation get zero.
    ///
    /// A root of every derivation's weight is rational exactly if that of each of these weights is.
    pub fn rebalanced_weights(&self) -> Vec<W> {
        // A node's potential is the weight of any one of its derivations. Potentials cancel inside
        // a derivation, except for the goal's, which is therefore one.
        let mut potentials = vec![W::zero(); self.node_count()];
        for edge in self.first_edges() {
            potentials[self.head(edge).index()] = self.evaluate(edge, &potentials);
        }
        potentials[GOAL.index()] = W::one();

        let mut weights = vec![W::zero(); self.edge_count()];
        for &edge in self.useful_edges().items() {
            let potential = &potentials[self.head(edge).index()];
            weights[edge.index()] = self.evaluate(edge, &potentials).divide(potential);
        }
        weights
    }
}
