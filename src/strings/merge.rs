//! Merging of states that plainly behave alike.
//!
//! States with the same final weight and the same transitions are hash-consed bottom-up, and
//! likewise in the reversed machine. Self-loops are understood; states on longer cycles stay apart.
//! Linear time. The weight of every pair of strings is kept, but parallel transitions are summed,
//! so paths merge.

use rustc_hash::FxHashMap;

use super::{StateId, Transducer, Transition};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Shares common beginnings, then common endings.
    pub fn merge_alike(&self) -> Self {
        self.reverse().contract(0).merge_endings().reverse().merge_endings().contract(0)
    }

    /// Shares common beginnings in such a way that every path stays one of its own.
    pub fn share_beginnings(&self) -> Self {
        self.reverse().reduce().reverse()
    }

    /// Shares common endings.
    pub fn merge_endings(&self) -> Self {
        let representatives = self.representatives();
        let merged = |state: StateId| representatives[state.index()];
        let mut builder = self.skeleton();

        // Initial weights are summed as if they were transitions from one common start.
        let mut starts = Vec::new();
        for (state, weight) in builder.initial.drain(..) {
            starts.push(Transition::epsilon(weight, state));
        }
        for start in summed(&starts, merged) {
            builder.initial.push((start.next, start.weight));
        }
        for state in self.states() {
            for transition in summed(self.transitions(state), merged) {
                builder.add(state, transition);
            }
        }
        builder.finish().trim()
    }

    /// Returns, for each state, the first one found that behaves as it does.
    fn representatives(&self) -> Vec<StateId> {
        /// The destination of a self-loop, so that the loops of different states look alike.
        const ITSELF: StateId = StateId(u32::MAX);
        let mut representatives: Vec<StateId> = self.states().collect();
        let mut seen: FxHashMap<(&W, Vec<Transition<W>>), StateId> = FxHashMap::default();
        for state in self.successors_first().into_iter().map(StateId::at) {
            let name =
                |next: StateId| if next == state { ITSELF } else { representatives[next.index()] };
            let behavior = (self.final_weight(state), summed(self.transitions(state), name));
            representatives[state.index()] = *seen.entry(behavior).or_insert(state);
        }
        representatives
    }
}

/// Returns the transitions with their destinations renamed, sorted, and parallel ones summed.
pub fn summed<W: Weight>(
    transitions: &[Transition<W>],
    rename: impl Fn(StateId) -> StateId,
) -> Vec<Transition<W>> {
    let mut all: Vec<_> = transitions.iter().map(|old| old.leading_to(rename(old.next))).collect();
    sum_parallel(&mut all);
    all
}

/// Sorts some transitions, and sums the parallel ones.
pub(super) fn sum_parallel<W: Weight>(all: &mut Vec<Transition<W>>) {
    let key = |transition: &Transition<W>| (transition.input, transition.output, transition.next);
    all.sort_by_key(key);
    all.dedup_by(|later, kept| {
        let parallel = key(later) == key(kept);
        if parallel {
            kept.weight.add(&later.weight);
        }
        parallel
    });
}
