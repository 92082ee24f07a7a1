//! How often each edge is used, on average over derivations: the inside-outside algorithm, with
//! cycles solved.
//!
//! The goal is used once. Going top-down, a node divides its expected uses among its edges in
//! proportion to their inside weights, and each edge passes its uses on to its tails. In a cycle
//! that is a linear system, even where the inside weights needed a polynomial one. A node's
//! expected uses equal its outside times its inside weight over the total.

use super::linear::Equations;
use super::schedule::Schedule;
use super::{EdgeId, Forest, GOAL, NodeId};
use crate::base::Result;
use crate::weight::{Real, Weight};

/// A forest whose weights are to change, with its order of evaluation worked out once.
pub struct Trainable {
    /// The forest. It has weights only during a pass, which saves a quarter of the memory.
    forest: Forest<Real>,
    /// Its order of evaluation.
    schedule: Schedule,
}

impl Trainable {
    /// Prepares a forest for training.
    pub fn new(forest: Forest<Real>) -> Self {
        Self { schedule: forest.shape.schedule(), forest: Forest { weights: Vec::new(), ..forest } }
    }

    /// Returns the number of edges.
    pub fn edge_count(&self) -> usize {
        self.forest.edge_count()
    }

    /// Returns the total under new weights for the edges. If it is not zero, `count` is given each
    /// edge's expected uses.
    pub fn expect(
        &mut self,
        weight: impl Fn(usize) -> Real,
        count: impl FnMut(usize, Real),
    ) -> Result<Real> {
        self.forest.weights = (0..self.edge_count()).map(weight).collect();
        let total = self.count_uses(count);
        self.forest.weights = Vec::new();
        total
    }

    /// Does as [`Self::expect`] does, once the edges have their weights.
    fn count_uses(&self, mut count: impl FnMut(usize, Real)) -> Result<Real> {
        let inside = self.forest.inside(&self.schedule)?;
        let total = inside[GOAL.index()];
        if total.is_zero() {
            return Ok(total);
        }

        let mut uses = vec![Real::zero(); self.forest.node_count()];
        uses[GOAL.index()] = Real::one();
        for component in self.schedule.components.iter().rev() {
            let solved = self.uses_in_cycle(component, &inside, &uses)?;
            for (at, node) in component.iter().enumerate() {
                let own_uses = match &solved {
                    Some(solved) => solved[at],
                    None => uses[node.index()],
                };
                for &edge in &self.schedule.incoming[node.index()] {
                    let Some(share) = self.share(edge, &inside) else { continue };
                    let expected = own_uses.times(&share);
                    count(edge.index(), expected);
                    for tail in self.forest.tails(edge) {
                        uses[tail.index()].add(&expected);
                    }
                }
            }
        }
        Ok(total)
    }

    /// Returns the part of its head's inside weight that comes through an edge, unless it is zero.
    #[inline]
    fn share(&self, edge: EdgeId, inside: &[Real]) -> Option<Real> {
        let own = self.forest.evaluate(edge, inside);
        if own.is_zero() {
            return None;
        }
        Some(own.divide(&inside[self.forest.head(edge).index()]))
    }

    /// Returns the expected uses of a component's nodes if it is a cycle, given their `uses` from
    /// above it.
    #[inline]
    fn uses_in_cycle(
        &self,
        component: &[NodeId],
        inside: &[Real],
        uses: &[Real],
    ) -> Result<Option<Vec<Real>>> {
        let Some(system) = self.forest.system(&self.schedule, component, inside) else {
            return Ok(None);
        };
        let from_above = component.iter().map(|node| uses[node.index()]).collect();
        let mut equations = Equations::new(from_above);
        for term in &system.terms {
            let Some(share) = self.share(term.edge, inside) else { continue };
            for &unknown in &term.unknowns {
                equations.add(unknown, term.head as u32, &share);
            }
        }
        equations.solve().map(Some)
    }
}
