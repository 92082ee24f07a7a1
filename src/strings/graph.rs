//! A transducer as a graph: orders of its states, and what leads where. All of it takes linear time.

use super::{StateId, Transducer, Transition};
use crate::base::{Groups, Numbering, acyclic_post_order, post_order};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Returns the numbers that the states are shown with. A machine that starts in its first state
    /// keeps its numbers; any other is numbered breadth first.
    pub fn shown_order(&self) -> Numbering<StateId> {
        let mut numbers = Numbering::default();
        for state in self.starts() {
            numbers.number(state);
        }
        if numbers.keys().first() != Some(&StateId(0)) {
            let mut done = 0;
            while let Some(&state) = numbers.keys().get(done) {
                for transition in self.transitions(state) {
                    numbers.number(transition.next);
                }
                done += 1;
            }
        }
        for state in self.states() {
            numbers.number(state);
        }
        numbers
    }

    /// Returns the states, each before those that the chosen transitions lead to, unless these form
    /// a cycle.
    pub fn topological_order(
        &self,
        chosen: impl Fn(StateId, &Transition<W>) -> bool,
    ) -> Option<Vec<StateId>> {
        let successors = |state| {
            let chosen = &chosen;
            let state = StateId::at(state);
            let followed = self.transitions(state).iter().filter(move |step| chosen(state, step));
            followed.map(|transition| transition.next.index())
        };
        let order =
            acyclic_post_order(self.state_count(), (0..self.state_count()).rev(), successors)?;
        Some(order.into_iter().rev().map(StateId::at).collect())
    }

    /// Returns all states, each after those that it leads to, as far as cycles allow.
    pub(super) fn successors_first(&self) -> Vec<usize> {
        let successors = |state| {
            self.transitions(StateId::at(state)).iter().map(|transition| transition.next.index())
        };
        let (order, _) = post_order(self.state_count(), 0..self.state_count(), successors);
        order
    }

    /// Returns the states that can be reached from `roots` without reading anything.
    pub(super) fn reached_silently(&self, roots: impl Iterator<Item = StateId>) -> Vec<usize> {
        let successors = |state| {
            let silent = self.reading_nothing(StateId::at(state));
            silent.iter().map(|transition| transition.next.index())
        };
        let (reached, _) = post_order(self.state_count(), roots.map(StateId::index), successors);
        reached
    }

    /// Returns, for each state, the source of every transition into it.
    pub(super) fn predecessors(&self) -> Groups<StateId> {
        let reversed = self.edges().map(|(state, transition)| (transition.next.index(), state));
        Groups::collect(self.state_count(), reversed)
    }

    /// Whether no path comes back to a state.
    pub fn is_acyclic(&self) -> bool {
        self.topological_order(|_, _| true).is_some()
    }

    /// Counts the transitions into each state, an initial weight counting as one.
    pub fn ways_in(&self) -> Vec<u32> {
        let mut ways = vec![0; self.state_count()];
        for state in self.starts() {
            ways[state.index()] += 1;
        }
        for transition in self.all_transitions() {
            ways[transition.next.index()] += 1;
        }
        ways
    }

    /// Tells for each state whether it is initial or one of the chosen transitions leads to it.
    pub fn entered_by(&self, chosen: impl Fn(&Transition<W>) -> bool) -> Vec<bool> {
        let mut entered = vec![false; self.state_count()];
        for transition in self.all_transitions() {
            if chosen(transition) {
                entered[transition.next.index()] = true;
            }
        }
        for state in self.starts() {
            entered[state.index()] = true;
        }
        entered
    }

    /// Tells for each state whether it lies on a path from an initial to a final state.
    pub fn live_states(&self) -> Vec<bool> {
        let useful = self.useful_states();
        let mut live = vec![false; self.state_count()];
        for state in self.starts() {
            live[state.index()] = useful[state.index()];
        }
        // A sweep reads the transitions in the order in which they lie in memory.
        let mut passed = Vec::new();
        for swept in self.states() {
            let mut pending = live[swept.index()].then_some(swept);
            while let Some(state) = pending {
                for &Transition { next, .. } in self.transitions(state) {
                    let was_live = std::mem::replace(&mut live[next.index()], useful[next.index()]);
                    if next < swept && !was_live && live[next.index()] {
                        passed.push(next);
                    }
                }
                pending = passed.pop();
            }
        }
        live
    }

    /// Tells for each state whether it leads to a final one.
    fn useful_states(&self) -> Vec<bool> {
        let mut useful: Vec<bool> = self.states().map(|state| self.is_final(state)).collect();
        let leads_on = |state: StateId, useful: &[bool]| {
            self.transitions(state).iter().any(|transition| useful[transition.next.index()])
        };
        // Most transitions lead to later states, so one sweep back settles most states.
        let mut undecided = Vec::new();
        for state in self.states().rev() {
            if useful[state.index()] || leads_on(state, &useful) {
                useful[state.index()] = true;
            } else {
                undecided.push(state);
            }
        }

        let mut pending = undecided.clone();
        pending.retain(|&state| leads_on(state, &useful));
        if pending.is_empty() {
            return useful;
        }
        let reversed = undecided.iter().flat_map(|&state| {
            self.transitions(state).iter().map(move |transition| (transition.next.index(), state))
        });
        let sources = Groups::collect(self.state_count(), reversed);
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut useful[state.index()], true) {
                pending.extend(&sources[state.index()]);
            }
        }
        useful
    }
}

/// Returns each state's position in an order of all states.
pub fn ranks(order: &[StateId]) -> Vec<u32> {
    let mut ranks = vec![0; order.len()];
    for (state, rank) in order.iter().zip(0..) {
        ranks[state.index()] = rank;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::Builder;
    use crate::weight::ExactReal;

    #[test]
    fn the_live_states_are_those_between_an_initial_and_a_final_one() {
        const STATES: usize = 12;
        let mut random = fastrand::Rng::with_seed(25);
        let mut total = 0;
        for _ in 0..300 {
            let mut any_state = || StateId::at(random.usize(..STATES));
            let [start, end] = [any_state(), any_state()];
            let mut builder = Builder::with_states(STATES);
            builder.initial.push((start, ExactReal::one()));
            builder.add_final(end, ExactReal::one());
            for _ in 0..20 {
                builder.add(any_state(), Transition::epsilon(ExactReal::one(), any_state()));
            }
            let machine = builder.finish();
            let leads = |from: StateId, to: StateId| {
                machine.reached_silently([from].into_iter()).contains(&to.index())
            };
            let expected: Vec<bool> =
                machine.states().map(|state| leads(start, state) && leads(state, end)).collect();
            assert_eq!(machine.live_states(), expected);
            total += expected.iter().filter(|&&is_live| is_live).count();
        }
        assert!(total > 500, "{total}");
    }
}
