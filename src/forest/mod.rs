//! Weighted hypergraphs, on which sums, best and k-best derivations are computed for strings and
//! trees alike. The paths of a string machine are the derivations of a forest whose edges have at
//! most one tail.

mod best;
mod distinct;
mod inside;
mod k_best;
mod linear;
mod newton;
mod outside;
mod schedule;
mod select;

use k_best::KBest;
pub use outside::Trainable;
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

/// Each edge derives its head from its tails. The derivations of the forest are those of
/// [`Forest::GOAL`].
#[derive(Clone, Debug)]
pub struct Forest<W> {
    node_count: usize,
    heads: Vec<NodeId>,
    weights: Vec<W>,
    tails: Groups<NodeId>,
}

impl<W: Weight> Default for Forest<W> {
    fn default() -> Self {
        Self { node_count: 1, heads: Vec::new(), weights: Vec::new(), tails: Groups::default() }
    }
}

impl<W: Weight> Forest<W> {
    pub const GOAL: NodeId = NodeId(0);

    /// Nodes come into being by being mentioned. The weight is not zero.
    pub fn add_edge(&mut self, head: NodeId, weight: W, tails: impl IntoIterator<Item = NodeId>) {
        self.heads.push(head);
        self.weights.push(weight);
        self.tails.push(tails);
        let last = self.tails[self.heads.len() - 1].iter().fold(head, |last, &tail| last.max(tail));
        self.node_count = self.node_count.max(last.index() + 1);
    }

    pub fn edge_count(&self) -> usize {
        self.heads.len()
    }

    pub fn edges(&self) -> impl Iterator<Item = EdgeId> + Clone + use<W> {
        (0..self.edge_count()).map(EdgeId::at)
    }

    #[inline]
    pub fn head(&self, edge: EdgeId) -> NodeId {
        self.heads[edge.index()]
    }

    #[inline]
    pub fn weight(&self, edge: EdgeId) -> &W {
        &self.weights[edge.index()]
    }

    #[inline]
    pub fn tails(&self, edge: EdgeId) -> &[NodeId] {
        &self.tails[edge.index()]
    }

    fn with_weights<V>(&self, weights: Vec<V>) -> Forest<V> {
        Forest {
            node_count: self.node_count,
            heads: self.heads.clone(),
            weights,
            tails: self.tails.clone(),
        }
    }

    /// The edge's weight times the values of its tails.
    #[inline]
    fn evaluate(&self, edge: EdgeId, values: &[W]) -> W {
        self.tails(edge)
            .iter()
            .fold(self.weight(edge).clone(), |product, tail| product.times(&values[tail.index()]))
    }

    /// Other weights for the edges that leave every derivation's weight as it is, and that are each
    /// the weight of a derivation or the ratio of two. Edges of no derivation get zero. A root of
    /// every derivation's weight is rational exactly if that of each of these weights is.
    pub fn rebalanced_weights(&self) -> Vec<W> {
        let mut potentials = vec![W::zero(); self.node_count];
        for edge in self.first_derivations().1 {
            potentials[self.head(edge).index()] = self.evaluate(edge, &potentials);
        }
        potentials[Self::GOAL.index()] = W::one();
        let mut weights = vec![W::zero(); self.edge_count()];
        for &edge in self.useful_edges().items() {
            weights[edge.index()] =
                self.evaluate(edge, &potentials).divide(&potentials[self.head(edge).index()]);
        }
        weights
    }
}
