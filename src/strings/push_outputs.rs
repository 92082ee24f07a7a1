//! Moving outputs towards the start (Mohri, "Minimization algorithms for sequential transducers").
//!
//! Let P(q) be the longest common prefix of all that can be written from the state q to the end. A
//! transition from p to q that wrote x then writes x · P(q) without its beginning P(p), which the
//! way into p has written already. P is the limit of an iteration in which prefixes only get
//! shorter. An acyclic machine needs one round and another to confirm it; a budget bounds the
//! others.

use super::members::Owed;
use super::{StateId, Transducer, Transition, common_prefix};
use crate::base::limits;
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Returns the machine with each output as early as it can be; unless it already is, classes
    /// are in the way, or it takes too long.
    pub(super) fn with_outputs_pushed(&self) -> Option<Self> {
        let writes_class = |transition: &Transition<W>| transition.output.is_class();
        if self.is_acceptor() || self.all_transitions().iter().any(writes_class) {
            return None;
        }
        let prefixes = self.output_prefixes()?;

        let mut builder = self.skeleton();
        let start = builder.add_state();
        builder.initial = vec![(start, W::one())];
        for (state, transition) in self.edges() {
            let early = prefixes[state.index()].as_ref().map_or(0, Owed::len);
            let output = certain_output(transition, &prefixes)?;
            let weight = transition.weight.clone();
            builder.add_path(state, &[transition.input], &output[early..], weight, transition.next);
        }
        for (state, weight) in self.initial() {
            let output = prefixes[state.index()].as_ref()?;
            builder.add_path(start, &[], output, weight.clone(), *state);
        }
        Some(builder.finish().contract(0))
    }

    /// Returns P for each state that leads to an end; unless all are empty or the budget runs out.
    fn output_prefixes(&self) -> Option<Vec<Option<Owed>>> {
        let mut prefixes: Vec<Option<Owed>> = vec![None; self.state_count()];
        // The states whose prefix may still get shorter.
        let mut open = self.successors_first();
        let mut budget = limits::TRANSDUCER_SIZE.get();
        loop {
            let mut has_changed = false;
            for &state in &open {
                let shared = self.shared_output(StateId::at(state), &prefixes);
                budget = budget.checked_sub(1 + shared.as_ref().map_or(0, Owed::len))?;
                has_changed |= shared != prefixes[state];
                prefixes[state] = shared;
            }
            open.retain(|&state| prefixes[state].as_ref().is_none_or(|prefix| !prefix.is_empty()));
            if !has_changed {
                return if open.is_empty() { None } else { Some(prefixes) };
            }
        }
    }

    /// Returns the common prefix of the ways on from a state, if any is known yet.
    fn shared_output(&self, state: StateId, prefixes: &[Option<Owed>]) -> Option<Owed> {
        if self.is_final(state) {
            return Some(Owed::new());
        }
        let mut outputs = self
            .transitions(state)
            .iter()
            .filter_map(|transition| certain_output(transition, prefixes));
        let mut shared = outputs.next()?;
        for output in outputs {
            shared.truncate(common_prefix(&shared, &output));
        }
        Some(shared)
    }
}

/// Returns what a transition writes and then the prefix of its destination, if that is known.
fn certain_output<W>(transition: &Transition<W>, prefixes: &[Option<Owed>]) -> Option<Owed> {
    let rest = prefixes[transition.next.index()].as_ref()?;
    Some(transition.output.symbol().into_iter().chain(rest.iter().copied()).collect())
}
