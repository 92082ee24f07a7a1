//! Minimization (Mohri, "Minimization algorithms for sequential transducers"), and `optimize`.
//!
//! An unweighted deterministic acceptor is minimized by merging the states from which the same
//! strings are accepted. With weights and outputs, two states may do the same and yet look
//! different, as one emits early what the other emits late. So the machine is first given a form in
//! which equivalent states look equal:
//!
//! 1. It is made deterministic in its input (`determinize`).
//! 2. Outputs are moved as early as they can go (`push_outputs`).
//! 3. Classes are split alike in all states (`atoms`), and joined again at the end.
//! 4. Weights are taken relative to a *potential* of each state: the weight of its first accepting
//!    path, by length and then by labels. States whose futures differ by a constant factor have
//!    potentials that differ by that factor. Unlike the sum over all paths, which Mohri uses, the
//!    first path always exists (Eisner, "Simpler and more general minimization for weighted
//!    finite-state automata").
//!
//! Then a transition's labels and relative weight are treated as one letter, and partition
//! refinement merges states as in the unweighted case (`quotient`, `partition`). For m transitions
//! and n states, that takes O(m log n). Determinization may be exponential or impossible, so
//! `optimize` settles for determinism in pairs of labels, or for merging alone, where it must.
//!
//! All of this needs a trim machine.

use super::determinize::Determinism;
use super::{StateId, Transducer};
use crate::base::{Failure, Result, limits};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Returns the smallest deterministic equivalent. A machine that has none is only optimized.
    pub fn minimize(&self) -> Result<Self> {
        if self.is_deterministic() {
            return Ok(self.minimize_deterministic());
        }
        match self.deterministic(&limits::SUBSET_SIZE) {
            Err(Failure::NotDeterminizable(_)) => self.optimize(),
            outcome => Ok(outcome?.minimize_deterministic()),
        }
    }

    /// Removes ε, determinizes over pairs of labels and merges states, leaving out a step that
    /// would not end soon.
    pub fn optimize(&self) -> Result<Self> {
        if self.is_deterministic() {
            return Ok(self.merge_equivalent());
        }
        let limit: limits::Cap =
            (20 * self.size() + 3_000_000).min(limits::SUBSET_SIZE.get()).into();
        let without_epsilon = match self.remove_epsilon(limit) {
            Err(Failure::TooLarge { .. }) => return Ok(self.merge_alike().merge_equivalent()),
            outcome => outcome?,
        };

        let split = without_epsilon.over_atoms();
        let prepared = split.as_ref().unwrap_or(&without_epsilon);
        if let Ok(deterministic) = prepared.determinize(Determinism::Pairs, limit) {
            return Ok(deterministic.merge_equivalent());
        }
        // A stop looks like a determinization that was too large.
        limits::proceed()?;
        Ok(without_epsilon.merge_alike().merge_equivalent())
    }

    /// Returns an equivalent machine that is deterministic in its input.
    pub fn deterministic(&self, limit: impl Into<limits::Cap>) -> Result<Self> {
        let limit = limit.into();
        if self.has_epsilon() {
            self.remove_epsilon(limit)?.determinize(Determinism::Input, limit)
        } else {
            self.determinize(Determinism::Input, limit)
        }
    }

    /// Minimizes a machine that is already deterministic.
    fn minimize_deterministic(&self) -> Self {
        if let Some(merged) = self.with_outputs_pushed().map(|pushed| pushed.merge_equivalent())
            // Chains for longer outputs can cost more states than pushing saves.
            && merged.state_count() < self.state_count()
        {
            return merged;
        }
        self.merge_equivalent()
    }

    /// Merges the states whose futures are proportional, however their classes are cut.
    fn merge_equivalent(&self) -> Self {
        match self.over_atoms() {
            Some(split) => split.merge_proportional().with_classes_joined(),
            None => self.merge_proportional(),
        }
    }

    /// Whether there is at most one start, and no state offers a choice.
    fn is_deterministic(&self) -> bool {
        self.initial().len() <= 1 && !self.states().any(|state| self.has_choice(state))
    }

    /// Whether a state has two ways to read the same symbol, or a choice between reading one and
    /// moving on without.
    fn has_choice(&self, state: StateId) -> bool {
        let all = self.transitions(state);
        if all.windows(2).any(|pair| pair[0].input == pair[1].input) {
            return true;
        }
        let (silent, reading) = all.split_at(self.reading_nothing(state).len());
        for (at, class) in reading.iter().enumerate().rev() {
            if !class.input.is_class() {
                break;
            }
            if reading[..at].iter().any(|other| other.input.meet(class.input).is_some()) {
                return true;
            }
        }
        // Writing without reading is no choice if it is all that the state does, or if it is the
        // way to end.
        silent.iter().any(|transition| {
            transition.is_epsilon()
                || self.is_final(state)
                || (all.len() > 1 && !self.only_writes_to_the_end(transition.next))
        })
    }

    /// Whether all that follows a state is one path that reads nothing.
    fn only_writes_to_the_end(&self, mut state: StateId) -> bool {
        while let [only] = self.transitions(state) {
            if self.is_final(state) || !only.input.is_epsilon() {
                return false;
            }
            state = only.next;
        }
        self.transitions(state).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use crate::strings::Side;
    use crate::strings::testing::{paths, random_machine, relation};

    #[test]
    fn a_minimized_acceptor_has_one_path_for_each_string_with_its_whole_weight() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..100 {
            let acceptor = random_machine(&mut random).project(Side::Input).unwrap();
            let expected = relation(paths(&acceptor));
            let found = paths(&acceptor.minimize().unwrap());
            assert_eq!(found.len(), expected.len());
            assert_eq!(relation(found), expected);
        }
    }
}
