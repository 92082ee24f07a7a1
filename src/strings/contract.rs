//! Removal of the ε-transitions that only glue parts together.
//!
//! A state whose one way in, or one way out, is an ε-transition joins its neighbour. Unlike
//! ε-removal this takes linear time, never adds a transition, and leaves every path a path of its
//! own with the same weight.

use super::{Builder, StateId, Transducer};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Removes the glue, and trims. States numbered below `pinned` do not join others.
    pub fn contract(self, pinned: usize) -> Self {
        let live = self.live_states();
        let pinned = live.iter().take(pinned).filter(|&&live| live).count();
        let machine = self.keep_states(&live);
        if !machine.has_epsilon() {
            return machine;
        }
        machine.absorb_successors(pinned).skip_relays(pinned).trim()
    }

    /// Where an ε-transition is the only way into a state, gives all that the state does to the
    /// source of that transition.
    fn absorb_successors(&self, pinned: usize) -> Self {
        let ways_in = self.ways_in();
        let mut absorbed = vec![false; self.state_count()];
        for transition in self.all_transitions() {
            if transition.is_epsilon() {
                let next = transition.next.index();
                absorbed[next] = ways_in[next] == 1 && next >= pinned;
            }
        }

        let mut builder = Builder::with_states(self.state_count());
        builder.initial = self.initial().to_vec();
        let mut pending = Vec::new();
        for root in self.states().filter(|state| !absorbed[state.index()]) {
            pending.push((root, W::one()));
            while let Some((state, weight)) = pending.pop() {
                if self.is_final(state) {
                    builder.add_final(root, weight.times(self.final_weight(state)));
                }
                for transition in self.transitions(state) {
                    let weight = weight.times(&transition.weight);
                    if absorbed[transition.next.index()] {
                        pending.push((transition.next, weight));
                    } else {
                        builder.add(root, transition.redirected(weight, transition.next));
                    }
                }
            }
        }
        builder.finish()
    }

    /// Leads transitions past the *relays*: the states whose only way on is an ε-transition.
    fn skip_relays(&self, pinned: usize) -> Self {
        let relay = |state: StateId| match self.transitions(state) {
            [only] if only.is_epsilon() && !self.is_final(state) && state.index() >= pinned => {
                Some(only)
            }
            _ => None,
        };
        // Where each state leads, and at what weight. Relays form no cycle, since they would be
        // dead.
        let mut ends: Vec<(StateId, W)> = self.states().map(|state| (state, W::one())).collect();
        let order = self.topological_order(|state, _| relay(state).is_some()).unwrap_or_default();
        for state in order.into_iter().rev() {
            let Some(transition) = relay(state) else { continue };
            let (end, weight) = &ends[transition.next.index()];
            ends[state.index()] = (*end, transition.weight.times(weight));
        }
        let follow = |state: StateId, weight: &W| {
            let (end, onward) = &ends[state.index()];
            (*end, weight.times(onward))
        };

        let mut builder = self.skeleton();
        builder.initial =
            self.initial().iter().map(|(state, weight)| follow(*state, weight)).collect();
        for (state, transition) in self.edges() {
            let (next, weight) = follow(transition.next, &transition.weight);
            builder.add(state, transition.redirected(weight, next));
        }
        builder.finish()
    }
}

#[cfg(test)]
mod tests {
    use crate::strings::testing::{paths, random_machine, relation};

    #[test]
    fn every_path_stays_one_path() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let machine = random_machine(&mut random);
            let before = paths(&machine);
            let after = paths(&machine.contract(0));
            assert_eq!(after.len(), before.len());
            assert_eq!(relation(after), relation(before));
        }
    }
}
