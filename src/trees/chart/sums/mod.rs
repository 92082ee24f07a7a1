//! The sum over all parses, and how often each rule is expected to be used in them.
//!
//! # Idea
//! The [`inside`] pass has the recurrences of [`super::fill`], with sums of products in double
//! precision. The [`outside`] pass takes the same steps backwards, and so finds the derivative of the
//! logarithm of the total by each weight. That times the weight is its expected count (Eisner,
//! "Inside-outside and forward-backward algorithms are just backprop").
//!
//! # Range
//! Each position has a power of two that keeps the sums from it near one. A value may still be too
//! small to be multiplied safely. It is then raised to a *floor*, which makes the total an upper bound,
//! and a second pass drops such values for a lower bound. The result counts only if the two agree.
//!
//! # Preconditions
//! Those of the chart, and the unary rules and those that derive nothing have finite sums. A linear
//! grammar is left to deduction, which can parse it in less than cubic time.
//!
//! # Cost
//! O(|G| n³) multiplications, eight to a vector. The counts take about four times as long as the total.

mod inside;
mod outside;
mod rows;
mod weights;

use std::sync::OnceLock;

use super::edges::Span;
use super::sentence::{Sentence, Word};
use super::tables::Tables;
use crate::strings::Transducer;
use crate::trees::{Grammar, NonterminalId, RuleId};
use crate::weight::{Real, Weight, Wide};
use inside::Inside;
use rows::Floor;
use weights::{Splits, Weights};

/// The share by which the two bounds on a total may differ.
const TOLERANCE: f64 = 1e-13;

/// Takes a rule, and some of its expected uses.
pub type Count<'a> = &'a mut dyn FnMut(RuleId, Real);

/// The weights of a grammar's rules, arranged for sums.
#[derive(Debug)]
pub struct SumTables {
    /// The true weights.
    splits: Splits,
    /// The weights for the upper bound.
    raised: Weights,
    /// The weights for the lower bound, which is seldom needed.
    dropped: OnceLock<Option<Weights>>,
}

/// Returns a weight as the number that is summed.
fn chance<W: Weight>(weight: &W) -> Wide {
    if W::SEMIRING.kind().has_costs() {
        Wide::exp(weight.score())
    } else {
        weight.to_number().to_wide()
    }
}

/// The weights of a sentence.
struct Chances {
    /// The weight of each word.
    words: Vec<Wide>,
    /// Each start of the grammar over a whole sentence, with its weight there.
    goals: Vec<(NonterminalId, Span, Wide)>,
}

impl<W: Weight> Grammar<W> {
    /// Arranges a weight for each rule for sums, unless the chart cannot work with them.
    pub fn sum_tables(&self, weights: &[Real]) -> Option<SumTables> {
        if self.rules.iter().all(|rule| rule.links.len() < 2) {
            return None;
        }
        let tables = self.tables()?;
        let splits = Splits::new(tables, weights)?;
        let raised = Weights::new(tables, &splits, Floor::raising())?;
        Some(SumTables { splits, raised, dropped: OnceLock::new() })
    }

    /// Returns the total of the parses of a lattice, unless the chart does not apply.
    pub(in crate::trees) fn total_in_chart(&self, lattice: &Transducer<W>) -> Option<Real> {
        let weights =
            || self.rules.iter().map(|rule| chance(&rule.weight).into()).collect::<Vec<_>>();
        let tables = self.caches.sums.get_or_init(|| self.sum_tables(&weights())).as_ref()?;
        self.sum_in_chart(tables, lattice, None)
    }

    /// Does the same under other weights, and reports the expected uses of each rule. If the chart
    /// does not apply, none are reported.
    pub fn sum_in_chart(
        &self,
        sums: &SumTables,
        lattice: &Transducer<W>,
        count: Option<Count>,
    ) -> Option<Real> {
        let tables = self.tables()?;
        let sentence = Sentence::new(tables, lattice)?;
        let mut goals = Vec::new();
        for (head, span, weight) in sentence.goals(&self.starts) {
            goals.push((head, span, chance(&weight)));
        }
        let chances = Chances { words: sentence.word_weights.iter().map(chance).collect(), goals };
        sums.total(tables, &sentence.words, sentence.states.len(), &chances, count).map(Real::from)
    }
}

impl SumTables {
    /// Does the part of [`Grammar::sum_in_chart`] that is the same for every semiring.
    fn total(
        &self,
        tables: &Tables,
        words: &[Word],
        positions: usize,
        chances: &Chances,
        count: Option<Count>,
    ) -> Option<Wide> {
        let upper = Inside::fill(tables, &self.raised, words, &chances.words, positions)?;
        let total = upper.total(&chances.goals)?;
        if total.is_zero() {
            return Some(total);
        }
        if upper.floor.was_used {
            let dropped = || Weights::new(tables, &self.splits, Floor::dropping());
            let dropped = self.dropped.get_or_init(dropped).as_ref()?;
            let lower = Inside::fill(tables, dropped, words, &chances.words, positions)?;
            if ((lower.total(&chances.goals)? / total).to_f64() - 1.0).abs() > TOLERANCE {
                return None;
            }
        }
        if let Some(count) = count {
            outside::count_uses(&upper, &self.splits, &chances.goals, total, count)?;
        }
        Some(total)
    }
}
