//! The sum over all derivations.

use super::schedule::Schedule;
use super::{Forest, linear, newton};
use crate::base::{Result, limits};
use crate::weight::Weight;

impl<W: Weight> Forest<W> {
    /// The total of each node that the goal's derivations use.
    pub fn totals(&self) -> Result<Vec<W>> {
        if W::SEMIRING.is_selective() { self.best_weights() } else { self.inside(&self.schedule()) }
    }

    /// The semiring sum of the weights of all derivations. Linear in an acyclic forest; cycles are
    /// solved.
    pub fn total(&self) -> Result<W> {
        Ok(self.totals()?.swap_remove(Self::GOAL.index()))
    }

    /// That sum for each node that the goal's derivations use, in a semiring whose sums do not
    /// select.
    pub(super) fn inside(&self, schedule: &Schedule) -> Result<Vec<W>> {
        // A sum with signs has a value, whatever the order of its terms, only if it converges
        // absolutely.
        if schedule.cyclic && self.weights.iter().any(W::is_negative) {
            self.with_weights(self.weights.iter().map(W::magnitude).collect()).total()?;
        }
        let mut sums = vec![W::zero(); self.node_count];
        for component in schedule.components.iter() {
            limits::proceed()?;
            if let Some(system) = self.system(schedule, component, &sums) {
                let is_linear = system.terms.iter().all(|term| term.unknowns.len() <= 1);
                let solution = if is_linear {
                    linear::solve_system(&system)?
                } else {
                    newton::solve(&system)?
                };
                component.iter().zip(solution).for_each(|(node, sum)| sums[node.index()] = sum);
            } else {
                let edges = schedule.incoming[component[0].index()].iter();
                sums[component[0].index()] =
                    edges.fold(W::zero(), |sum, &edge| sum.plus(&self.evaluate(edge, &sums)));
            }
        }
        Ok(sums)
    }
}
