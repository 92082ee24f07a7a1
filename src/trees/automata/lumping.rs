//! Classes of states that plainly give every tree the same weight: a backward bisimulation.
//!
//! # Idea
//! All states start in one class. Each round sums a state's rules by their label and the classes of their
//! links, and splits the classes by those sums. Once none splits, induction on trees shows that the states
//! of a class agree on each tree, in any semiring.
//!
//! # Preconditions
//! The automaton is flat.
//!
//! # Cost
//! Each round sorts the rules of each state. A deep automaton could need a round for each state, so the
//! rounds are bounded.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::base::{Numbering, Result, limits};
use crate::trees::{Grammar, Node, NonterminalId};
use crate::weight::Weight;

/// The search is given up after so many rounds.
const ROUNDS: usize = 64;

/// The root of a rule, and the classes of its links.
type Pattern = (Node, SmallVec<[u32; 4]>);

impl<W: Weight> Grammar<W> {
    /// Returns the number of each state's class, unless the classes are slow to settle.
    pub(super) fn lumped_states(&self) -> Result<Option<Vec<u32>>> {
        let mut classes = vec![0; self.nonterminal_count()];
        for _ in 0..ROUNDS {
            limits::proceed()?;
            let mut keys = Numbering::default();
            let mut finer = Vec::with_capacity(classes.len());
            for (state, &class) in classes.iter().enumerate() {
                finer.push(keys.number((class, self.sums(NonterminalId::at(state), &classes))));
            }
            // Classes are numbered by their first state, so the same classes have the same numbers.
            if finer == classes {
                return Ok(Some(classes));
            }
            classes = finer;
        }
        Ok(None)
    }

    /// Sums the rules of a state by their patterns.
    fn sums(&self, state: NonterminalId, classes: &[u32]) -> Vec<(Pattern, W)> {
        let mut sums = BTreeMap::new();
        for rule in self.rules_of(state).iter().map(|&id| self.rule(id)) {
            let links = rule.links.iter().map(|link| classes[link.index()]).collect();
            sums.entry((rule.source[0], links)).or_insert_with(W::zero).add(&rule.weight);
        }
        sums.into_iter().collect()
    }
}
