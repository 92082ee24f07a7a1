//! Whether two tree automata give every tree the same weight.
//!
//! Both are explored together, so each vector has the states of both. They are equivalent if each
//! vector gives both the same weight. If the subset construction ends, it has seen every vector up to a
//! factor. Otherwise, in `real`, it is enough to keep the vectors that are linearly independent, which
//! are at most as many as the states (Seidl, "Deciding equivalence of finite tree automata"). That is
//! done in rationals. Floating weights agree on a tree if they differ by a share of at most 10⁻⁹.

use std::sync::Arc;

use super::determinize::{Subsets, weight_of};
use super::exploration::{Exploration, Vector};
use crate::base::{Budget, Failure, Result, limits};
use crate::strings::Side;
use crate::trees::{Grammar, Rule, Tree};
use crate::weight::{Basis, ExactReal, Number, Weight};

/// The share by which the floating weights of a tree may differ.
const TOLERANCE: f64 = 1e-9;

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

    /// Looks for a counterexample by the subset construction.
    fn by_subsets(&self) -> Result<Option<Tree>> {
        let roots = self.automaton.root_weights();
        let mut subsets = Subsets::new(&self.automaton);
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
        let mut exploration = Exploration::new(&self.automaton);
        let mut basis = Basis::default();
        let mut budget =
            Budget::new("steps in comparing two automata", limits::SUBSET_SIZE.times(10));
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
        let [first, second] = self.aligned_with(Side::Input, other);
        let first = first.flat()?;
        let second = second.flat()?;
        if first.is_rescaled(&second) {
            return Ok(None);
        }
        let first_count = first.nonterminal_count();
        let both =
            Both { automaton: Self::sum(&[Arc::new(first), Arc::new(second)])?, first_count };
        // The subset construction would take what rounding leaves of cancelling runs for a weight.
        let is_signed = both.automaton.forest().check_signs().is_err();
        if W::SEMIRING.is_exact() || !is_signed {
            match both.by_subsets() {
                Err(Failure::EndlessSubsets | Failure::TooLarge { .. })
                    if W::SEMIRING.is_real() => {}
                decided => return decided,
            }
        }
        let exact =
            |weight: &W| ExactReal::from_number(&Number::Exact(weight.to_number().as_written()?));
        let both = Both { automaton: both.automaton.converted(exact)?, first_count };
        both.by_basis(if W::SEMIRING.is_exact() { 0.0 } else { TOLERANCE })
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
