//! ε-removal (Mohri, "Generic ε-removal"): each state takes over the transitions of its ε-closure.
//!
//! The closure of a state is all that ε:ε paths lead to from it, each with the sum over those
//! paths. Cycles make that an infinite sum, which a forest computes or finds to diverge. Every
//! state may take over every transition, so the result is quadratic in size at worst.

use super::{StateId, Transducer, Transition, summed};
use crate::base::{Groups, Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Returns the states that ε:ε paths lead to from a state, with the sum over those paths.
    fn closure(&self, state: StateId) -> Result<Vec<(StateId, W)>> {
        // Node zero is the goal. The node of a state derives the paths that lead to it.
        let node = |number: u32| NodeId(number + 1);
        let mut states = Numbering::default();
        let mut forest = Forest::default();
        forest.add_edge(node(states.number(state)), W::one(), []);
        let mut done = 0;
        while let Some(&source) = states.keys().get(done as usize) {
            forest.add_edge(Forest::<W>::GOAL, W::one(), [node(done)]);
            for transition in self.reading_nothing(source) {
                if transition.is_epsilon() {
                    let next = node(states.number(transition.next));
                    forest.add_edge(next, transition.weight.clone(), [node(done)]);
                }
            }
            done += 1;
        }
        let totals = forest.totals()?.into_iter().skip(1);
        Ok(states.keys().iter().copied().zip(totals).collect())
    }

    /// Returns the machine without ε:ε transitions, and with parallel ones summed. It must be trim,
    /// and so is the result.
    pub fn remove_epsilon(&self, limit: impl Into<limits::Cap>) -> Result<Self> {
        let limit = limit.into();
        let entered = self.entered_by(|transition| !transition.is_epsilon());
        let mut finals = Vec::new();
        let mut transitions = Groups::default();
        let mut work = 0;
        for state in self.states() {
            let closure = match self.transitions(state).first() {
                // Nothing will lead to this state any more.
                _ if !entered[state.index()] => Vec::new(),
                Some(first) if first.is_epsilon() => self.closure(state)?,
                _ => vec![(state, W::one())],
            };

            let mut final_weight = W::zero();
            let mut onward = Vec::new();
            for (end, weight) in &closure {
                final_weight = final_weight.plus(&weight.times(self.final_weight(*end)));
                for transition in self.transitions(*end) {
                    if !transition.is_epsilon() {
                        let weight = weight.times(&transition.weight);
                        onward.push(transition.redirected(weight, transition.next));
                    }
                }
            }
            finals.push(final_weight);
            let sums = summed(&onward, |next| next);
            transitions.push(sums.into_iter().filter(|sum| !sum.weight.is_zero()));

            work += onward.len() + 4 * closure.len();
            limits::within(work, limit, "steps in removing ε-transitions")?;
        }
        Ok(Self::new(self.initial().to_vec(), finals, transitions).trim())
    }

    /// Whether some transition neither reads nor writes.
    pub fn has_epsilon(&self) -> bool {
        self.all_transitions().iter().any(Transition::is_epsilon)
    }
}
