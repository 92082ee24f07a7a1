//! The fast way to the best parses of a grammar without parameters, over an acyclic lattice.
//!
//! # Idea
//! A complete forest has O(|G| n³) edges, and nearly none of them matters to the best few parses.
//! So a dense chart of single-precision scores is filled first, with vector instructions, as in the
//! Viterbi form of the CKY algorithm. A *score* is the logarithm of a weight, so scores add along a
//! derivation and the highest is best.
//!
//! The chart decides nothing: it only tells which edges lie within a margin of the best derivation,
//! rounding error included. Those edges are made into a small forest with the true weights, on
//! which the general k-best search runs, so results are exact in any semiring. If that forest holds
//! too few derivations, the margin is widened and another is taken from the same chart.
//!
//! # Steps
//! 1. [`tables`] splits each rule into a first symbol and a rest, once for each grammar. The rests
//!    share a [`trie`], so rules of any length need no binarisation.
//! 2. [`sentence`] turns the lattice into words between numbered positions.
//! 3. [`fill`] finds the best score of every nonterminal over every span, bottom-up.
//! 4. [`extract`] goes top-down and keeps the edges near the best derivation.
//!
//! [`sums`] fills a chart of the same shape with sums over all derivations.
//!
//! # Preconditions
//! The grammar has no parameters, the lattice has no cycle, no weight is negative or beyond single
//! precision, no cycle of rules improves a score without bound, and the chart fits in memory. Where
//! one of these fails the functions here return `None`, and general deduction does the work.
//!
//! # Cost
//! For n positions and a grammar of size |G|, filling takes O(|G| n³) additions, sixteen to a
//! vector. Extraction visits only the items that it keeps, and usually costs far less.

mod edges;
mod extract;
mod fill;
mod places;
mod prefix_scores;
mod rows;
mod score;
mod sentence;
mod sums;
mod tables;
mod trie;

use std::sync::Arc;

use rustc_hash::FxHashSet;
pub use sums::SumTables;
pub use tables::Tables;

use super::parses::Parses;
use super::spans::Spans;
use super::{Grammar, NonterminalId, Query, RuleId, TreeDerivation};
use crate::base::Result;
use crate::forest::NodeId;
use crate::strings::{StateId, Transducer};
use crate::weight::{Tropical, Weight};
use edges::{Item, Search, Span};
use fill::Chart;
use sentence::Sentence;

/// The margin below the best score in which several derivations are first looked for.
const FIRST_MARGIN: f64 = 2.0;

/// The most that the margin is multiplied by between two attempts.
const MARGIN_GROWTH: f64 = 1.5;

impl<W: Weight> Grammar<W> {
    /// Returns the rules arranged for the chart, if it can work with them.
    fn tables(&self) -> Option<&Tables> {
        self.caches.tables.get_or_init(|| Tables::new(self)).as_ref()
    }
}

/// What the derivations within some margin of the best use.
pub struct Near {
    /// The score of the best.
    pub best: f64,
    /// Whether a wider margin would add nothing.
    pub is_complete: bool,
    /// The rules, with repeats.
    pub rules: Vec<RuleId>,
    /// Each nonterminal with the states that it lies between, unless it derives nothing.
    spans: FxHashSet<(NonterminalId, Option<[StateId; 2]>)>,
}

impl Near {
    /// Tells whether a nonterminal is used between two states of the lattice.
    pub fn has(&self, nonterminal: NonterminalId, from: StateId, to: StateId) -> bool {
        self.spans.contains(&(nonterminal, (from != to).then_some([from, to])))
    }
}

/// Fills the chart, and lets a caller ask what lies within any margin. Returns `None` if the chart
/// does not apply.
pub fn with_margins<T>(
    grammar: &Arc<Grammar<Tropical>>,
    lattice: &Transducer<Tropical>,
    run: impl FnOnce(&mut dyn FnMut(f64) -> Result<Near>) -> T,
) -> Option<T> {
    with_search(grammar, lattice, |search| run(&mut |margin| near(search, margin)))
}

/// Finds what the derivations within a margin of the best use.
fn near(search: &mut Search<Tropical>, margin: f64) -> Result<Near> {
    let extracted = search.extract(margin, usize::MAX)?;
    let states = &search.sentence.states;
    let mut spans = FxHashSet::default();
    for item in extracted.items.keys() {
        if let Item::Category(category, Span { start, end }) = *item {
            let ends = (start != end).then(|| [states[start], states[end]]);
            spans.insert((NonterminalId(category), ends));
        }
    }
    Ok(Near {
        best: extracted.parses.forest.total()?.score(),
        is_complete: extracted.is_complete,
        rules: extracted.parses.rules.into_iter().flatten().collect(),
        spans,
    })
}

/// Fills the chart and runs a search of it, unless the chart does not apply.
fn with_search<W: Weight, T>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    run: impl FnOnce(&mut Search<W>) -> T,
) -> Option<T> {
    let tables = grammar.tables()?;
    let sentence = Sentence::new(tables, lattice)?;
    let chart = Chart::fill(tables, &sentence.words, sentence.states.len())?;
    Some(run(&mut Search::new(grammar, &chart, &sentence)))
}

/// Returns a forest with at least the derivations whose score is within `margin` of the best,
/// unless the chart does not apply.
pub fn near_best<W: Weight>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    margin: f64,
) -> Option<Result<Parses<W>>> {
    with_search(grammar, lattice, |search| {
        let extracted = search.extract(margin.max(0.0), usize::MAX)?;
        let mut parses = extracted.parses;
        parses.spans = Spans::over(lattice);
        note_spans(&mut parses.spans, extracted.items.keys(), &search.sentence.states);
        Ok(parses)
    })
}

/// Notes the span of each item of a category, given the lattice's state at each position. Empty spans
/// are all one item, which therefore has no place.
fn note_spans(spans: &mut Spans, items: &[Item], states: &[StateId]) {
    for (at, item) in items.iter().enumerate() {
        if let Item::Category(_, Span { start, end }) = *item
            && start != end
        {
            spans.push(NodeId::at(at), [states[start], states[end]]);
        }
    }
}

/// Returns the derivations that a query asks for, unless the chart does not apply.
pub fn select<W: Weight>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    query: Query,
) -> Option<Result<Vec<TreeDerivation<W>>>> {
    let derivations_needed = match query {
        Query::Best(count) | Query::Distinct { count: count @ 1, .. } => count,
        // Any number of derivations may share one result.
        Query::Distinct { .. } => usize::MAX,
        Query::Sample { .. } => return None,
    };
    with_search(grammar, lattice, |search| select_by_widening(search, query, derivations_needed))
}

/// Answers a query on ever larger forests, until the last derivation wanted lies within the margin.
/// Only then is it certain that no better one was left out.
fn select_by_widening<W: Weight>(
    search: &mut Search<W>,
    query: Query,
    derivations_needed: usize,
) -> Result<Vec<TreeDerivation<W>>> {
    let mut margin = if query.count() == 1 { 0.0 } else { FIRST_MARGIN };
    loop {
        let extracted = search.extract(margin, derivations_needed)?;
        let derivations = extracted.parses.select(query)?;
        if extracted.is_complete || derivations.is_empty() {
            return Ok(derivations);
        }

        let best = &derivations[0];
        let worst = &derivations[derivations.len() - 1];
        let spread = best.weight.score() - worst.weight.score();
        if derivations.len() < query.count() {
            margin *= MARGIN_GROWTH;
        } else if spread > margin {
            margin = spread.min(MARGIN_GROWTH * margin);
        } else {
            return Ok(derivations);
        }
    }
}
