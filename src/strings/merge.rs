//! Merging of states that plainly behave alike.
//!
//! States with the same final weight and the same transitions are hash-consed bottom-up, and
//! likewise in the reversed machine. Self-loops are understood; states on longer cycles stay apart.
//! Linear time. The weight of every pair of strings is kept, but parallel transitions are summed,
//! so paths merge.

use rustc_hash::FxHashMap;

use super::{StateId, Transducer, Transition};
use crate::base::post_order;
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Shares common beginnings, then common endings.
    pub fn merge_alike(&self) -> Self {
        self.reverse().contract(0).merge_endings().reverse().merge_endings().contract(0)
    }

    /// Like merging beginnings alone, but every path stays one of its own.
    pub fn share_beginnings(&self) -> Self {
        self.reverse().reduce().reverse()
    }

    pub fn merge_endings(&self) -> Self {
        const ITSELF: StateId = StateId(u32::MAX);
        let successors = |state| {
            self.transitions(StateId::at(state)).iter().map(|transition| transition.next.index())
        };
        let (order, _) = post_order(self.state_count(), 0..self.state_count(), successors);
        let mut representatives: Vec<StateId> = self.states().collect();
        let mut seen: FxHashMap<(&W, Vec<Transition<W>>), StateId> = FxHashMap::default();
        for state in order.into_iter().map(StateId::at) {
            let name =
                |next: StateId| if next == state { ITSELF } else { representatives[next.index()] };
            let behavior = (self.final_weight(state), summed(self.transitions(state), name));
            representatives[state.index()] = *seen.entry(behavior).or_insert(state);
        }
        let mut builder = self.skeleton();
        let starts: Vec<_> = self
            .initial()
            .iter()
            .map(|(state, weight)| Transition::epsilon(weight.clone(), *state))
            .collect();
        builder.initial = summed(&starts, |state| representatives[state.index()])
            .into_iter()
            .map(|t| (t.next, t.weight))
            .collect();
        for state in self.states() {
            summed(self.transitions(state), |next| representatives[next.index()])
                .into_iter()
                .for_each(|t| builder.add(state, t));
        }
        builder.finish().trim()
    }
}

/// The transitions with their destinations renamed, sorted, and parallel ones summed.
pub fn summed<W: Weight>(
    transitions: &[Transition<W>],
    rename: impl Fn(StateId) -> StateId,
) -> Vec<Transition<W>> {
    let mut all: Vec<_> =
        transitions.iter().map(|t| t.redirected(t.weight.clone(), rename(t.next))).collect();
    let key = |t: &Transition<W>| (t.input, t.output, t.next);
    all.sort_by_key(key);
    all.dedup_by(|later, kept| {
        let parallel = key(later) == key(kept);
        if parallel {
            kept.weight.add(&later.weight);
        }
        parallel
    });
    all
}
