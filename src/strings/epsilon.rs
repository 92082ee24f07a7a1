//! ε-removal (Mohri, "Generic ε-removal"): each state takes over the transitions of its ε-closure.
//!
//! The closure of a state is all that ε:ε paths lead to from it, each with the sum over those
//! paths. Cycles make that an infinite sum, which a forest computes or finds to diverge. Every
//! state may take over every transition, so the result is quadratic in size at worst.

use super::frontier::Frontier;
use super::merge::sum_parallel;
use super::{StateId, Transducer, Transition};
use crate::base::{Groups, Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Adds to a list the states that ε:ε paths lead to from a state, with the sum over those paths.
    /// They form no cycle.
    fn acyclic_closure(
        &self,
        state: StateId,
        frontier: &mut Frontier<W>,
        closure: &mut Vec<(StateId, W)>,
    ) {
        frontier.add(state, W::one());
        while let Some((end, weight)) = frontier.pop() {
            for transition in self.reading_nothing(end) {
                if transition.is_epsilon() {
                    frontier.add(transition.next, weight.times(&transition.weight));
                }
            }
            closure.push((end, weight));
        }
    }

    /// Returns the same list where the paths may form cycles.
    fn cyclic_closure(&self, state: StateId) -> Result<Vec<(StateId, W)>> {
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
        let mut frontier = self.epsilon_ranks().map(Frontier::dense);
        let mut finals = Vec::with_capacity(self.state_count());
        let mut transitions = Groups::with_room(self.state_count(), self.all_transitions().len());
        let mut closure = Vec::new();
        let mut onward = Vec::new();
        let mut work = 0;
        for state in self.states() {
            closure.clear();
            let has_epsilon = self.transitions(state).first().is_some_and(Transition::is_epsilon);
            match &mut frontier {
                // Nothing will lead to this state any more.
                _ if !entered[state.index()] => {}
                _ if !has_epsilon => closure.push((state, W::one())),
                Some(frontier) => self.acyclic_closure(state, frontier, &mut closure),
                None => closure = self.cyclic_closure(state)?,
            }

            let mut final_weight = W::zero();
            for (end, weight) in &closure {
                final_weight = final_weight.plus(&weight.times(self.final_weight(*end)));
                for transition in self.transitions(*end) {
                    if !transition.is_epsilon() {
                        let weight = weight.times(&transition.weight);
                        onward.push(transition.redirected(weight, transition.next));
                    }
                }
            }
            work += onward.len() + 4 * closure.len();
            limits::within(work, limit, "steps in removing ε-transitions")?;

            finals.push(final_weight);
            sum_parallel(&mut onward);
            transitions.push(onward.drain(..).filter(|sum| !sum.weight.is_zero()));
        }
        Ok(Self::new(self.initial().to_vec(), finals, transitions).trim())
    }

    /// Whether some transition neither reads nor writes.
    pub fn has_epsilon(&self) -> bool {
        self.all_transitions().iter().any(Transition::is_epsilon)
    }
}
