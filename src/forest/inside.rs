//! The sum over all derivations: the inside algorithm, with cycles solved.
//!
//! A node's sum is the sum, over its edges, of the edge's weight times its tails' sums. That takes
//! linear time where there is no cycle. In a cycle it is a system of equations, whose least
//! solution is wanted.

use super::schedule::Schedule;
use super::{Forest, GOAL, linear, newton};
use crate::base::{Result, limits};
use crate::weight::Weight;

impl<W: Weight> Forest<W> {
    /// Returns the semiring sum of the weights of all derivations.
    pub fn total(&self) -> Result<W> {
        Ok(self.totals()?.swap_remove(GOAL.index()))
    }

    /// Returns the total of each node that the goal's derivations use.
    pub fn totals(&self) -> Result<Vec<W>> {
        if W::SEMIRING.is_selective() {
            self.best_weights()
        } else {
            self.inside(&self.shape.schedule())
        }
    }

    /// Returns the total of each node of the schedule, in a semiring whose sums do not select.
    pub(super) fn inside(&self, schedule: &Schedule) -> Result<Vec<W>> {
        // A sum with signs has a value, whatever the order of its terms, only if it converges
        // absolutely.
        if schedule.cyclic && self.weights.iter().any(W::is_negative) {
            self.with_weights(self.weights.iter().map(W::magnitude).collect()).total()?;
        }

        let mut sums = vec![W::zero(); self.node_count()];
        for component in schedule.components.iter() {
            limits::proceed()?;
            let Some(system) = self.system(schedule, component, &sums) else {
                let node = component[0].index();
                let mut sum = W::zero();
                for &edge in &schedule.incoming[node] {
                    sum = sum.plus(&self.evaluate(edge, &sums));
                }
                sums[node] = sum;
                continue;
            };

            let solution =
                if system.is_linear() { linear::solve(&system)? } else { newton::solve(&system)? };
            for (node, sum) in component.iter().zip(solution) {
                sums[node.index()] = sum;
            }
        }
        Ok(sums)
    }
}
