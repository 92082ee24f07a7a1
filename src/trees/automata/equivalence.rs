//! Whether two tree automata give every tree the same weight.
//!
//! Both are explored together, so each vector has the states of both. They are equivalent if each
//! vector gives both the same weight. If the subset construction ends, it has seen every vector up to a
//! factor. Otherwise, in `real`, it is enough to keep the vectors that are linearly independent, which
//! are at most as many as the states (Seidl, "Deciding equivalence of finite tree automata"). That is
//! done in rationals. Floating weights agree on a tree if they differ by a share of at most 10⁻⁹.
//!
//! Automata that are built from the same parts need neither, as [`super::lumping`] pairs their states. The
//! subsets are cheap for automata that are nearly deterministic, and hopeless for most others. So they
//! first get only a few steps for each rule, and more only where the basis cannot decide.

use std::sync::Arc;

use super::determinize::{Breadth, Subsets, weight_of};
use super::exploration::{Exploration, Vector};
use crate::base::limits::Cap;
use crate::base::{Budget, Failure, Result, limits};
use crate::strings::Side;
use crate::trees::{Grammar, Rule, Tree};
use crate::weight::{Basis, ExactReal, Number, Weight};

/// The share by which the floating weights of a tree may differ.
const TOLERANCE: f64 = 1e-9;

/// The first try at the subset construction may take so many steps for each rule.
const STEPS_PER_RULE: usize = 8;
/// It may take so many more in any automaton.
const SPARE_STEPS: usize = 20_000;

/// Two flat automata as one.
struct Both<W> {
    automaton: Grammar<W>,
    /// The number of states in the first.
    first_count: usize,
}

impl<W: Weight> Both<W> {
    /// Returns the weight that each gives to a tree with some vector.
    fn weights(&self, vector: &Vector<W>, roots: &[W]) -> [W; 2] {
        let (first, second) =
            vector.split_at(vector.partition_point(|own| own.0.index() < self.first_count));
        [weight_of(first, roots), weight_of(second, roots)]
    }

    /// Tells whether both start with the same weight in each class of states that agree on all trees.
    fn start_alike(&self) -> Result<bool> {
        let Some(classes) = self.automaton.lumped_states()? else { return Ok(false) };
        let mut sums = vec![[W::zero(), W::zero()]; classes.len()];
        for (start, weight) in &self.automaton.starts {
            let side = usize::from(start.index() >= self.first_count);
            sums[classes[start.index()] as usize][side].add(weight);
        }
        Ok(sums.iter().all(|[first, second]| first == second))
    }

    /// Looks for a counterexample by the subset construction, within the limit on rules. A narrow one
    /// comes first, since it soon shows if there is no end.
    fn by_subsets(&self) -> Result<Option<Tree>> {
        let start = |breadth| Subsets::new(&self.automaton, breadth, &limits::GRAMMAR_SIZE);
        let mut narrow = start(Breadth::Narrow);
        match self.among(&mut narrow)? {
            None if !narrow.is_whole() => self.among(&mut start(Breadth::Whole)),
            decided => Ok(decided),
        }
    }

    /// Looks for a counterexample by a subset construction of a few steps for each rule.
    fn by_few_subsets(&self) -> Result<Option<Tree>> {
        let steps = SPARE_STEPS + STEPS_PER_RULE * self.automaton.rules.len();
        let most_steps = Cap::from(steps.min(limits::GRAMMAR_SIZE.get()));
        self.among(&mut Subsets::new(&self.automaton, Breadth::Whole, most_steps))
    }

    /// Looks for a counterexample by a basis, with the weights as rationals.
    fn by_exact_basis(&self) -> Result<Option<Tree>> {
        let exact =
            |weight: &W| ExactReal::from_number(&Number::Exact(weight.to_number().as_written()?));
        let both =
            Both { automaton: self.automaton.converted(exact)?, first_count: self.first_count };
        both.by_basis(if W::SEMIRING.is_exact() { 0.0 } else { TOLERANCE })
    }

    /// Looks for a counterexample among the vectors that a subset construction reaches.
    fn among(&self, subsets: &mut Subsets<W>) -> Result<Option<Tree>> {
        let roots = self.automaton.root_weights();
        let mut checked = 0;
        while subsets.advance()? {
            while let Some(reached) = subsets.exploration.kept.get(checked) {
                let [first, second] = self.weights(&reached.vector, &roots);
                if first.distance(&second) > TOLERANCE {
                    return subsets.exploration.tree(checked).map(Some);
                }
                checked += 1;
            }
        }
        Ok(None)
    }
}

impl Both<ExactReal> {
    /// Looks for a counterexample among the trees of a basis. It must differ by more than a share.
    fn by_basis(&self, tolerance: f64) -> Result<Option<Tree>> {
        let roots = self.automaton.root_weights();
        let what = "steps in comparing two automata";
        let mut exploration =
            Exploration::new(&self.automaton, Budget::new(what, &limits::GRAMMAR_SIZE));
        let mut basis = Basis::default();
        let mut budget = Budget::new(what, limits::SUBSET_SIZE.times(10));
        let mut are_equal = true;
        while let Some(found) = exploration.round()? {
            for reached in found {
                let vector =
                    reached.vector.iter().map(|(state, weight)| (*state, weight.0.clone()));
                if !basis.extend(vector.collect(), &mut budget)? {
                    continue;
                }
                let [first, second] = self.weights(&reached.vector, &roots);
                exploration.kept.push(reached);
                if first != second {
                    let ratio = if second.is_zero() {
                        0.0
                    } else {
                        first.divide(&second).to_number().to_f64()
                    };
                    if (ratio - 1.0).abs() >= tolerance {
                        return exploration.tree(exploration.kept.len() - 1).map(Some);
                    }
                    are_equal = false;
                }
            }
        }
        if are_equal { Ok(None) } else { Err(Failure::UndecidedEquivalence) }
    }
}

impl<W: Weight> Grammar<W> {
    /// Finds a tree on which two automata disagree, or proves that there is none.
    pub fn counterexample(&self, other: &Self) -> Result<Option<Tree>> {
        let (first, second) =
            self.in_common_form(Side::Input, other, |first, second| -> Result<_> {
                Ok((first.flat()?, second.flat()?))
            })?;
        if first.is_rescaled(&second) {
            return Ok(None);
        }
        let first_count = first.nonterminal_count();
        let both =
            Both { automaton: Self::sum(&[Arc::new(first), Arc::new(second)])?, first_count };
        if both.start_alike()? {
            return Ok(None);
        }
        // The subset construction would take what rounding leaves of cancelling runs for a weight.
        if !W::SEMIRING.is_exact() && both.automaton.forest().check_signs().is_err() {
            return both.by_exact_basis();
        }
        match both.by_few_subsets() {
            Err(Failure::EndlessSubsets | Failure::TooLarge { .. }) => {}
            decided => return decided,
        }
        if !W::SEMIRING.is_real() {
            return both.by_subsets();
        }
        match both.by_exact_basis() {
            // Subsets allow for rounding, and need no long numbers.
            Err(failure @ (Failure::UndecidedEquivalence | Failure::TooLarge { .. })) => {
                match both.by_subsets() {
                    Err(Failure::EndlessSubsets | Failure::TooLarge { .. }) => Err(failure),
                    decided => decided,
                }
            }
            decided => decided,
        }
    }

    /// Tells whether another has the same rules, and gives each derivation the same weight.
    fn is_rescaled(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&Rule<W>, &Rule<W>)| {
            one.head == other.head && one.links == other.links && one.source == other.source
        };
        if self.rules.len() != other.rules.len()
            || !self.rules.iter().zip(&other.rules).all(is_same)
            || !self.starts.iter().map(|own| own.0).eq(other.starts.iter().map(|own| own.0))
        {
            return false;
        }
        let weights = self.forest().rebalanced_weights();
        weights
            .iter()
            .zip(other.forest().rebalanced_weights())
            .all(|(one, other)| one.nearly(&other))
    }
}
