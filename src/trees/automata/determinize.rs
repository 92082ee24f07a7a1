//! Weighted determinization of tree automata (May and Knight, "A better n-best list").
//!
//! # Idea
//! A state of the result is the vector of some tree, divided by a factor that the rule into it takes
//! as its weight. So all trees whose vectors are multiples of each other share a state.
//!
//! # Cost
//! The work is exponential at worst. It is endless if the ratios within the vectors keep changing, as
//! when two recursive rules read the same trees at different weights. That is taken to be so once the
//! same states have come with more ratios than the automaton has rules, and some more.
//!
//! A rule with k links takes nᵏ steps for n vectors, which is too slow a way to find that out. So a
//! *narrow* construction comes first, in which a vector has only the first vector of each set of states
//! as a sibling. It meets only vectors that the whole one would, and its steps grow linearly with the
//! number of ratios.

use rustc_hash::FxHashMap;

use super::exploration::{Exploration, Reached, Vector};
use crate::base::limits::{self, Cap};
use crate::base::{Budget, Failure, Numbering, Result, acyclic_post_order};
use crate::trees::{Grammar, NonterminalId, Rule};
use crate::weight::{Keys, Rounding, Weight};

/// So many ratios of the same states are tried in any automaton.
const RATIOS: usize = 200;

/// Which vectors a construction combines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Only the first vector of each set of states is a sibling of later ones.
    Narrow,
    /// Each vector is a sibling of all.
    Whole,
}

/// A determinization in progress.
pub struct Subsets<'a, W> {
    /// The exploration, whose kept vectors are the states so far.
    pub exploration: Exploration<'a, W>,
    /// The keys of those vectors.
    states: Numbering<Vector<W>>,
    /// What makes weights equal that differ only by rounding.
    keys: Keys<W>,
    /// For each set of states, the number of vectors that have just those.
    ratios: FxHashMap<Vec<NonterminalId>, usize>,
    /// The most that there may be.
    most_ratios: usize,
    /// For each vector, whether an earlier one has the same states.
    is_repeat: Vec<bool>,
    /// Which vectors are combined.
    breadth: Breadth,
    /// The rules of the result so far.
    rules: Vec<Rule<W>>,
}

impl<'a, W: Weight> Subsets<'a, W> {
    /// Starts on a flat automaton, and may take so many steps. One without recursion always ends, and
    /// so is never narrow.
    pub fn new(automaton: &'a Grammar<W>, breadth: Breadth, most_steps: impl Into<Cap>) -> Self {
        let is_acyclic = automaton.is_acyclic();
        let what = if is_acyclic {
            "steps in the subset construction of a tree automaton"
        } else {
            "steps in the subset construction of a recursive tree automaton, which may never end"
        };
        Self {
            exploration: Exploration::new(automaton, Budget::new(what, most_steps)),
            states: Numbering::default(),
            keys: automaton.keys(),
            ratios: FxHashMap::default(),
            most_ratios: if is_acyclic { usize::MAX } else { RATIOS + automaton.rules.len() },
            is_repeat: Vec::new(),
            breadth: if is_acyclic { Breadth::Whole } else { breadth },
            rules: Vec::new(),
        }
    }

    /// Tells whether it has left out no choice of vectors.
    pub fn is_whole(&self) -> bool {
        self.breadth == Breadth::Whole || !self.is_repeat.contains(&true)
    }

    /// Does one round, and tells whether there was one to do.
    pub fn advance(&mut self) -> Result<bool> {
        let Some(reached) = self.exploration.round()? else { return Ok(false) };
        if self.breadth == Breadth::Narrow
            && self.exploration.newest().is_some_and(|newest| self.is_repeat[newest])
        {
            self.exploration.retire_newest();
        }
        for Reached { label, children, mut vector } in reached {
            let factor = common_factor(&vector);
            let mut key = Vec::with_capacity(vector.len());
            for (state, weight) in &mut vector {
                *weight = weight.divide(&factor);
                key.push((*state, self.keys.key(weight, &[&factor])));
            }
            let head = NonterminalId(self.states.number(key));
            self.rules.push(Rule::flat(head, factor, label, children.clone()));
            if head.index() == self.exploration.kept.len() {
                let ratios =
                    self.ratios.entry(vector.iter().map(|own| own.0).collect()).or_default();
                *ratios += 1;
                if *ratios > self.most_ratios {
                    return Err(Failure::EndlessSubsets);
                }
                self.is_repeat.push(*ratios > 1);
                self.exploration.kept.push(Reached { label, children, vector });
            }
        }
        Ok(true)
    }
}

/// Returns what to divide a vector by, so that all its multiples become the same.
///
/// Signed weights may sum to zero, so their magnitudes are summed. The factor also takes the sign of the
/// first weight, or else a vector and its negation would be two states.
fn common_factor<W: Weight>(vector: &Vector<W>) -> W {
    let size = vector.iter().fold(W::zero(), |sum, (_, own)| sum.plus(&own.magnitude()));
    let first = &vector[0].1;
    if first.is_negative() { size.times(&first.divide(&first.magnitude())) } else { size }
}

/// Returns the weight of a tree, given its vector and the weight of each state at the root.
pub fn weight_of<'a, W: Weight>(
    vector: impl IntoIterator<Item = &'a (NonterminalId, W)>,
    roots: &[W],
) -> W {
    let mut sum = W::zero();
    for (state, weight) in vector {
        sum.add(&weight.times(&roots[state.index()]));
    }
    sum
}

impl<W: Weight> Grammar<W> {
    /// Tells whether it has finitely many derivations.
    fn is_acyclic(&self) -> bool {
        let links = |head| {
            self.rules_of(NonterminalId::at(head)).iter().flat_map(|&id| &self.rule(id).links)
        };
        let count = self.nonterminal_count();
        let successors = |head| links(head).map(|link| link.index());
        acyclic_post_order(count, 0..count, successors).is_some()
    }

    /// Returns the keys under which weights that come from its own are the same up to rounding.
    pub(super) fn keys(&self) -> Keys<W> {
        Keys::new(Rounding::of(self.rules.iter().map(|rule| &rule.weight)), || self.is_acyclic())
    }

    /// Returns a deterministic automaton that gives each tree the same weight.
    pub fn determinize(&self) -> Result<Self> {
        let automaton = self.flat()?;
        let mut subsets = Subsets::new(&automaton, Breadth::Narrow, &limits::GRAMMAR_SIZE);
        while subsets.advance()? {}
        if !subsets.is_whole() {
            subsets = Subsets::new(&automaton, Breadth::Whole, &limits::GRAMMAR_SIZE);
            while subsets.advance()? {}
        }
        let roots = automaton.root_weights();
        let kept = &subsets.exploration.kept;
        let mut starts = Vec::new();
        for (state, reached) in kept.iter().enumerate() {
            starts.push((NonterminalId::at(state), weight_of(&reached.vector, &roots)));
        }
        Ok(Self::numbered(kept.len(), starts, subsets.rules).written_as(self.written).trim())
    }
}
