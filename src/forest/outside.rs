//! How often each edge is used, on average over derivations: the inside-outside algorithm, with
//! cycles solved.

use super::Forest;
use super::linear::Equations;
use super::schedule::Schedule;
use crate::base::Result;
use crate::weight::{Real, Weight};

/// A forest whose weights are to change, with its order of evaluation worked out once.
pub struct Trainable {
    forest: Forest<Real>,
    schedule: Schedule,
}

impl Trainable {
    pub fn new(forest: Forest<Real>) -> Self {
        Self { schedule: forest.schedule(), forest }
    }

    pub fn edge_count(&self) -> usize {
        self.forest.edge_count()
    }

    /// The total under new weights for the edges. If it is not zero, `count` is given each edge's
    /// expected uses.
    pub fn expect(
        &mut self,
        weight: impl Fn(usize) -> Real,
        mut count: impl FnMut(usize, Real),
    ) -> Result<Real> {
        let Self { forest, schedule } = self;
        forest.weights.iter_mut().enumerate().for_each(|(edge, own)| *own = weight(edge));
        let inside = forest.inside(schedule)?;
        let total = inside[Forest::<Real>::GOAL.index()];
        if total.is_zero() {
            return Ok(total);
        }
        // A node's expected uses, which is its outside times its inside weight over the total.
        let mut uses = vec![Real::zero(); forest.node_count];
        uses[Forest::<Real>::GOAL.index()] = Real::one();
        let share = |edge| {
            Some(forest.evaluate(edge, &inside))
                .filter(|own| !own.is_zero())
                .map(|own| own.divide(&inside[forest.head(edge).index()]))
        };
        for component in schedule.components.iter().rev() {
            let mut solved = None;
            if let Some(system) = forest.system(schedule, component, &inside) {
                let mut equations =
                    Equations::new(component.iter().map(|node| uses[node.index()]).collect());
                for (term, share) in
                    system.terms.iter().filter_map(|term| Some((term, share(term.edge)?)))
                {
                    term.unknowns
                        .iter()
                        .for_each(|&unknown| _ = equations.add(unknown, term.head as u32, &share));
                }
                solved = Some(equations.solve()?);
            }
            for (at, node) in component.iter().enumerate() {
                let own = solved.as_ref().map_or(uses[node.index()], |solved| solved[at]);
                for (edge, share) in schedule.incoming[node.index()]
                    .iter()
                    .filter_map(|&edge| Some((edge, share(edge)?)))
                {
                    let expected = own.times(&share);
                    count(edge.index(), expected);
                    forest.tails(edge).iter().for_each(|tail| uses[tail.index()].add(&expected));
                }
            }
        }
        Ok(total)
    }
}
