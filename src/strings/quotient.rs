//! Merging of the states that partition refinement cannot tell apart.
//!
//! A transition's labels and weight count as one letter. Given a potential V for each state, the
//! weight w of a transition from p to q counts as w · V(q) / V(p), so that states whose futures
//! differ by a constant factor look equal. The first state of each block is kept, and the
//! transitions into the others make up for that factor.

use super::partition::{self, Edge};
use super::{StateId, Transducer, Transition};
use crate::base::{Groups, Numbering};
use crate::weight::{Keys, Rounding, Weight};

/// The states that are left after merging.
struct Merger {
    /// The old states that are kept, in order.
    kept: Vec<StateId>,
    /// The new number of each block.
    numbers: Vec<Option<StateId>>,
    /// The block of each old state.
    blocks: Vec<u32>,
}

impl Merger {
    /// Keeps the first state of each block.
    fn new(blocks: Vec<u32>) -> Self {
        let mut kept = Vec::new();
        let mut numbers = vec![None; blocks.len()];
        for (state, &block) in blocks.iter().enumerate() {
            if numbers[block as usize].is_none() {
                numbers[block as usize] = Some(StateId::at(kept.len()));
                kept.push(StateId::at(state));
            }
        }
        Self { kept, numbers, blocks }
    }

    /// Returns the new state that stands for an old one.
    #[inline]
    fn new_state(&self, old: StateId) -> StateId {
        self.numbers[self.blocks[old.index()] as usize].unwrap_or_default()
    }
}

impl<W: Weight> Transducer<W> {
    /// Merges the states that have the very same paths, which all stay apart.
    pub fn reduce(&self) -> Self {
        self.quotient(None)
    }

    /// Merges the states of a trim machine that have the same paths up to a constant factor.
    pub(super) fn merge_proportional(&self) -> Self {
        if self.is_unweighted() {
            return self.reduce();
        }
        self.quotient(Some(&self.first_path_weights()))
    }

    /// Merges the states whose paths are the same up to the ratio of their potentials.
    fn quotient(&self, potentials: Option<&[W]>) -> Self {
        let merger = Merger::new(self.blocks(potentials));
        // Returns where a weight that led into an old state leads now, and what it becomes.
        let moved = |old: StateId, weight: &W| {
            let new = merger.new_state(old);
            let kept = merger.kept[new.index()];
            match potentials {
                Some(potentials) if kept != old => {
                    let ratio = potentials[old.index()].divide(&potentials[kept.index()]);
                    (new, weight.times(&ratio))
                }
                _ => (new, weight.clone()),
            }
        };

        let initial = self.initial().iter().map(|(state, weight)| moved(*state, weight)).collect();
        let finals = merger.kept.iter().map(|&state| self.final_weight(state).clone()).collect();
        let mut transitions = Groups::default();
        for &state in &merger.kept {
            transitions.push(self.transitions(state).iter().map(|transition| {
                let (next, weight) = moved(transition.next, &transition.weight);
                transition.redirected(weight, next)
            }));
        }
        Self::new(initial, finals, transitions)
    }

    /// Returns a number for each state, which those share that can be merged.
    fn blocks(&self, potentials: Option<&[W]>) -> Vec<u32> {
        let mut keys =
            Keys::new(Rounding::of(self.weights()), || potentials.is_none() || self.is_acyclic());
        let one = W::one();
        let mut relative = |weight: &W, from: StateId, to: Option<StateId>| match potentials {
            Some(potentials) if !weight.is_zero() => {
                let before = &potentials[from.index()];
                let after = to.map_or(&one, |to| &potentials[to.index()]);
                keys.key(&weight.times(after).divide(before), &[weight, before, after])
            }
            _ => weight.clone(),
        };

        let mut endings = Numbering::default();
        let mut kinds = Vec::with_capacity(self.state_count());
        for state in self.states() {
            kinds.push(endings.number(relative(self.final_weight(state), state, None)));
        }

        let mut names = Numbering::default();
        let mut letters = Vec::with_capacity(self.all_transitions().len());
        for state in self.states() {
            for run in self.transitions(state).chunk_by(Transition::has_labels_of) {
                // Counting a state's transitions with the same labels makes any machine
                // deterministic.
                for (transition, repeat) in run.iter().zip(0_u32..) {
                    let weight = relative(&transition.weight, state, Some(transition.next));
                    letters.push(names.number((
                        transition.input,
                        transition.output,
                        repeat,
                        weight,
                    )));
                }
            }
        }
        drop(names);

        let edges: Vec<Edge> = self
            .edges()
            .map(|(state, transition)| Edge { from: state.0, to: transition.next.0 })
            .collect();
        partition::refine(&kinds, &letters, &edges)
    }

    /// Returns, for each state of a trim machine, the weight of its shortest accepting path, the
    /// first by its labels among those. The search goes breadth first, backwards from the final
    /// states.
    fn first_path_weights(&self) -> Vec<W> {
        const UNREACHED: u32 = u32::MAX;
        let sources = self.predecessors();
        let mut distances = vec![UNREACHED; self.state_count()];
        let mut weights = vec![W::one(); self.state_count()];
        let mut queue: Vec<StateId> = self.finals().map(|(state, _)| state).collect();
        for state in &queue {
            distances[state.index()] = 0;
        }

        let mut done = 0;
        while let Some(&state) = queue.get(done) {
            let distance = distances[state.index()];
            let mut onward = self.transitions(state).iter();
            let nearer = onward.find(|transition| distances[transition.next.index()] < distance);
            weights[state.index()] = match nearer {
                Some(transition) => transition.weight.times(&weights[transition.next.index()]),
                None => self.final_weight(state).clone(),
            };
            for &source in &sources[state.index()] {
                if distances[source.index()] == UNREACHED {
                    distances[source.index()] = distance + 1;
                    queue.push(source);
                }
            }
            done += 1;
        }
        weights
    }
}
