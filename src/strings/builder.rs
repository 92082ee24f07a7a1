//! A transducer under construction.

use super::transducer::check_size;
use super::{StateId, Transducer, Transition};
use crate::base::{Groups, Result, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Collects states and transitions in any order.
pub struct Builder<W> {
    /// The initial states, each with its weight.
    pub initial: Vec<(StateId, W)>,
    /// The final weight of each state, which is zero if the state is not final.
    pub finals: Vec<W>,
    /// The transitions, each with the state that it leaves.
    transitions: Vec<(StateId, Transition<W>)>,
}

impl<W: Weight> Builder<W> {
    /// Starts with `count` states, none of them initial or final.
    pub fn with_states(count: usize) -> Self {
        Self { initial: Vec::new(), finals: vec![W::zero(); count], transitions: Vec::new() }
    }

    /// Adds a state that is not final.
    pub fn add_state(&mut self) -> StateId {
        self.finals.push(W::zero());
        StateId::at(self.finals.len() - 1)
    }

    /// Adds a transition, unless its weight is zero.
    pub fn add(&mut self, source: StateId, transition: Transition<W>) {
        if !transition.weight.is_zero() {
            self.transitions.push((source, transition));
        }
    }

    /// Adds a path that reads and writes in step, as far as both sides go. Its first transition
    /// carries the weight.
    pub fn add_path(
        &mut self,
        mut from: StateId,
        input: &[Label],
        output: &[Symbol],
        mut weight: W,
        to: StateId,
    ) {
        let length = input.len().max(output.len()).max(1);
        for at in 0..length {
            let next = if at + 1 == length { to } else { self.add_state() };
            let read = input.get(at).copied().unwrap_or(Label::EPSILON);
            let written = output.get(at).map_or(Label::EPSILON, |&symbol| symbol.into());
            self.add(from, Transition::new(read, written, weight, next));
            weight = W::one();
            from = next;
        }
    }

    /// Adds one more way to end in `state`, which stays a path of its own.
    pub fn add_final(&mut self, state: StateId, weight: W) {
        if self.finals[state.index()].is_zero() {
            self.finals[state.index()] = weight;
        } else {
            let end = self.add_state();
            self.finals[end.index()] = W::one();
            self.add(state, Transition::epsilon(weight, end));
        }
    }

    /// Copies a machine so that its paths end in `end`, and returns a new state where they start.
    pub fn embed(&mut self, machine: &Transducer<W>, end: StateId) -> Result<StateId> {
        self.check_size(machine.size())?;
        let start = self.add_state();
        let offset = self.finals.len() as u32;
        let moved = |state: StateId| StateId(state.0 + offset);
        self.finals.resize(self.finals.len() + machine.state_count(), W::zero());

        for (state, weight) in machine.initial() {
            self.add(start, Transition::epsilon(weight.clone(), moved(*state)));
        }
        for state in machine.states() {
            for transition in machine.transitions(state) {
                self.add(moved(state), transition.leading_to(moved(transition.next)));
            }
        }
        for (state, weight) in machine.finals() {
            self.add(moved(state), Transition::epsilon(weight.clone(), end));
        }
        Ok(start)
    }

    /// Fails if the machine, with `more` states or transitions, would be too large.
    pub fn check_size(&self, more: usize) -> Result<()> {
        let size = self.finals.len() + self.transitions.len();
        check_size(size.saturating_add(more), &limits::TRANSDUCER_SIZE)
    }

    /// Returns the transducer, which may have dead states.
    pub fn finish(self) -> Transducer<W> {
        let pairs =
            self.transitions.iter().map(|(state, transition)| (state.index(), transition.clone()));
        let transitions = Groups::collect(self.finals.len(), pairs);
        Transducer::new(self.initial, self.finals, transitions)
    }
}

impl<W: Weight> Transducer<W> {
    /// Returns a builder with the same states, initial and final weights, and no transitions.
    pub fn skeleton(&self) -> Builder<W> {
        let mut builder = Builder::with_states(self.state_count());
        builder.initial = self.initial().to_vec();
        for (state, weight) in self.finals() {
            builder.add_final(state, weight.clone());
        }
        builder
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::testing::{paths, symbols};
    use crate::weight::ExactReal;

    #[test]
    fn two_ways_to_end_stay_two_paths() {
        let three = ExactReal::one().repeated(3);
        let mut builder = Builder::with_states(2);
        builder.initial.push((StateId(0), ExactReal::one()));
        let input = [Symbol::of_char('a').into()];
        builder.add_path(StateId(0), &input, &symbols("xyz"), three.clone(), StateId(1));
        builder.add_final(StateId(1), ExactReal::one());
        builder.add_final(StateId(1), ExactReal::one());

        let path = ((symbols("a"), symbols("xyz")), three);
        assert_eq!(paths(&builder.finish()), [path.clone(), path]);
    }
}
