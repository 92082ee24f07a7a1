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
        let count = self.state_count();
        let sources = self.predecessors();
        let finals = self.finals().map(|(state, _)| state);
        let useful = reachable(count, finals, |state| sources[state.index()].iter().copied());
        let initial = self.starts().filter(|state| useful[state.index()]);
        reachable(count, initial, |state| {
            let successors = self.transitions(state).iter().map(|transition| transition.next);
            successors.filter(|next| useful[next.index()])
        })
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

/// Tells for each of `count` states whether it can be reached from one of `roots`.
fn reachable<I: Iterator<Item = StateId>>(
    count: usize,
    roots: impl Iterator<Item = StateId>,
    neighbors: impl Fn(StateId) -> I,
) -> Vec<bool> {
    let mut seen = vec![false; count];
    let mut is_new = |state: &StateId| !std::mem::replace(&mut seen[state.index()], true);
    let mut queue: Vec<StateId> = roots.filter(&mut is_new).collect();
    let mut done = 0;
    while let Some(&state) = queue.get(done) {
        queue.extend(neighbors(state).filter(&mut is_new));
        done += 1;
    }
    seen
}
