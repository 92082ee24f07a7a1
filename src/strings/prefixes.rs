//! Paths that begin alike, merged as in a trie before a composition.
//!
//! A sum of n words has a transition for each of them at its start. Composed with another such sum,
//! every two words with the same first letter would make a pair, which is O(n²). So the states that
//! one label leads to become one state, if nothing else leads to them. Each path stays one of its
//! own, and its weight moves along it to where it parts from the others. That takes O(m log m) for m
//! transitions.

use super::{Builder, StateId, Transducer, Transition};
use crate::base::Result;
use crate::weight::Weight;

/// A state is crowded if more of its transitions than this have the same labels.
const CROWD: usize = 32;

impl<W: Weight> Transducer<W> {
    /// Composes like [`Self::compose`], after merging the prefixes of two crowded machines.
    pub(super) fn compose_merged(&self, right: &Self) -> Result<Self> {
        // The smaller machine is often a string, which settles the question at once.
        let mut both = [self, right];
        both.sort_by_key(|machine| machine.size());
        if both.into_iter().all(Self::is_crowded) {
            return self.with_prefixes_merged().compose(&right.with_prefixes_merged());
        }
        self.compose(right)
    }

    /// Whether some state has many transitions with the same labels.
    fn is_crowded(&self) -> bool {
        self.states().any(|state| {
            self.transitions(state).windows(CROWD + 1).any(|run| run[0].has_labels_of(&run[CROWD]))
        })
    }

    /// Returns a machine with the same paths, in which those that begin alike share their states.
    fn with_prefixes_merged(&self) -> Self {
        let ways_in = self.ways_in();
        let mut builder = Builder::with_states(self.state_count());
        builder.initial = self.initial().to_vec();
        // Each state of the result stands for some states, each with a weight that it still owes.
        let mut pending: Vec<(StateId, Vec<(StateId, W)>)> = Vec::new();
        let mut is_met = vec![false; self.state_count()];
        let mut meet = |state: StateId, pending: &mut Vec<_>| {
            if !std::mem::replace(&mut is_met[state.index()], true) {
                pending.push((state, vec![(state, W::one())]));
            }
        };
        for state in self.starts() {
            meet(state, &mut pending);
        }

        let mut private = Vec::new();
        while let Some((source, members)) = pending.pop() {
            for (state, owed) in members {
                if self.is_final(state) {
                    builder.add_final(source, owed.times(self.final_weight(state)));
                }
                for transition in self.transitions(state) {
                    let moved =
                        transition.redirected(owed.times(&transition.weight), transition.next);
                    if ways_in[transition.next.index()] == 1 {
                        private.push(moved);
                    } else {
                        meet(transition.next, &mut pending);
                        builder.add(source, moved);
                    }
                }
            }
            private.sort_by_key(|transition| (transition.input, transition.output));
            for alike in private.chunk_by(Transition::has_labels_of) {
                let merged = alike[0].next;
                builder.add(source, alike[0].redirected(W::one(), merged));
                pending.push((
                    merged,
                    alike.iter().map(|own| (own.next, own.weight.clone())).collect(),
                ));
            }
            private.clear();
        }
        builder.finish().trim()
    }
}

#[cfg(test)]
mod tests {
    use crate::strings::StringMachine;
    use crate::strings::testing::{paths, random_machine};

    #[test]
    fn every_path_stays_as_it_was() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut saved = 0;
        for _ in 0..100 {
            let terms = (0..4).map(|_| random_machine(&mut random).into()).collect();
            let machine = StringMachine::sum(terms).build().unwrap();
            let merged = machine.with_prefixes_merged();
            let mut wanted = paths(&machine);
            for path in paths(&merged) {
                wanted.swap_remove(wanted.iter().position(|own| *own == path).unwrap());
            }
            assert_eq!(wanted, []);
            saved += machine.state_count().saturating_sub(merged.state_count());
        }
        assert!(saved > 20, "{saved}");
    }
}
