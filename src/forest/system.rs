//! The equations x = f(x) of a cyclic component, in which f is a polynomial with a term for each
//! edge.

use smallvec::SmallVec;

use super::schedule::Schedule;
use super::{EdgeId, Forest, NodeId};
use crate::base::{Groups, Result};
use crate::weight::Weight;

/// The equations of one cyclic component. Its nodes are the unknowns, numbered from zero, and each
/// is the sum of its terms.
pub(super) struct System<W> {
    /// The number of unknowns.
    pub size: usize,
    /// The terms of all the equations.
    pub terms: Vec<Term<W>>,
}

/// A coefficient times some unknowns.
pub(super) struct Term<W> {
    /// The edge that the term stands for.
    pub edge: EdgeId,
    /// The unknown in whose equation the term stands.
    pub head: usize,
    /// The edge's weight times the values of its tails outside the component.
    pub coefficient: W,
    /// The edge's tails inside the component.
    pub unknowns: SmallVec<[u32; 4]>,
}

impl<W: Weight> Term<W> {
    /// Returns the term's value, given a value for each unknown.
    pub fn evaluate(&self, values: &[W]) -> W {
        let mut product = self.coefficient.clone();
        for &unknown in &self.unknowns {
            product = product.times(&values[unknown as usize]);
        }
        product
    }
}

impl<W> System<W> {
    /// Returns whether no term has more than one unknown, as in the cycles of a string machine.
    pub fn is_linear(&self) -> bool {
        self.terms.iter().all(|term| term.unknowns.len() <= 1)
    }

    /// Returns, for each unknown, the terms that mention it, once for each mention.
    pub fn users(&self) -> Groups<usize> {
        let mentions = self.terms.iter().enumerate().flat_map(|(at, term)| {
            term.unknowns.iter().map(move |&unknown| (unknown as usize, at))
        });
        Groups::collect(self.size, mentions)
    }

    /// Returns the places of the terms that have no unknown.
    pub fn constant_terms(&self) -> Vec<usize> {
        (0..self.terms.len()).filter(|&at| self.terms[at].unknowns.is_empty()).collect()
    }

    /// Returns the same equations with another coefficient for each term.
    pub fn with_coefficients<V>(
        &self,
        coefficient: impl Fn(&Term<W>) -> Result<V>,
    ) -> Result<System<V>> {
        let mut terms = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            terms.push(Term {
                edge: term.edge,
                head: term.head,
                coefficient: coefficient(term)?,
                unknowns: term.unknowns.clone(),
            });
        }
        Ok(System { size: self.size, terms })
    }
}

impl<W: Weight> Forest<W> {
    /// Returns the equations of a component, unless it is a single node on no cycle. `values` has
    /// the values of the components before it.
    pub(super) fn system(
        &self,
        schedule: &Schedule,
        component: &[NodeId],
        values: &[W],
    ) -> Option<System<W>> {
        if !self.shape.is_cycle(schedule, component) {
            return None;
        }

        // A tail outside the component is in an earlier one.
        let first = schedule.places[component[0].index()];
        let mut terms = Vec::new();
        for (head, node) in component.iter().enumerate() {
            for &edge in &schedule.incoming[node.index()] {
                let mut coefficient = self.weight(edge).clone();
                let mut unknowns = SmallVec::new();
                for tail in self.tails(edge) {
                    match schedule.places[tail.index()].checked_sub(first) {
                        Some(unknown) => unknowns.push(unknown),
                        None => coefficient = coefficient.times(&values[tail.index()]),
                    }
                }
                terms.push(Term { edge, head, coefficient, unknowns });
            }
        }
        Some(System { size: component.len(), terms })
    }
}
