//! ε-removal (Mohri, "Generic ε-removal"): each state takes over the transitions of its ε-closure.

use super::{StateId, Transducer, Transition, summed};
use crate::base::{Groups, Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// The states that ε:ε paths lead to from a state, with the sum over those paths.
    fn closure(&self, state: StateId) -> Result<Vec<(StateId, W)>> {
        let (mut states, mut forest, mut done) = (Numbering::default(), Forest::default(), 0);
        forest.add_edge(NodeId(states.number(state) + 1), W::one(), []);
        while let Some(&from) = states.keys().get(done) {
            done += 1;
            forest.add_edge(Forest::<W>::GOAL, W::one(), [NodeId::at(done)]);
            for t in self.reading_nothing(from).iter().filter(|t| t.is_epsilon()) {
                forest.add_edge(
                    NodeId(states.number(t.next) + 1),
                    t.weight.clone(),
                    [NodeId::at(done)],
                );
            }
        }
        Ok(states.keys().iter().copied().zip(forest.totals()?.into_iter().skip(1)).collect())
    }

    /// Without ε:ε transitions, and with parallel ones summed. The machine is trim, and so is the
    /// result.
    pub fn remove_epsilon(&self, limit: impl Into<limits::Cap>) -> Result<Self> {
        let limit = limit.into();
        let entered = self.entered_by(|t| !t.is_epsilon());
        let (mut finals, mut transitions, mut work) = (Vec::new(), Groups::default(), 0);
        for state in self.states() {
            let closure = match self.transitions(state).first() {
                _ if !entered[state.index()] => Vec::new(),
                Some(first) if first.is_epsilon() => self.closure(state)?,
                _ => vec![(state, W::one())],
            };
            finals.push(closure.iter().fold(W::zero(), |sum, (end, weight)| {
                sum.plus(&weight.times(self.final_weight(*end)))
            }));
            let onward = closure
                .iter()
                .flat_map(|(end, weight)| self.transitions(*end).iter().map(move |t| (t, weight)));
            let onward: Vec<Transition<W>> = onward
                .filter(|(t, _)| !t.is_epsilon())
                .map(|(t, weight)| t.redirected(weight.times(&t.weight), t.next))
                .collect();
            work += onward.len() + 4 * closure.len();
            transitions
                .push(summed(&onward, |next| next).into_iter().filter(|t| !t.weight.is_zero()));
            limits::within(work, limit, "steps in removing ε-transitions")?;
        }
        Ok(Self::new(self.initial().to_vec(), finals, transitions).trim())
    }

    pub fn has_epsilon(&self) -> bool {
        self.all_transitions().iter().any(Transition::is_epsilon)
    }
}
