//! The fast way to the best parses of a grammar without parameters, over an acyclic lattice.
//!
//! A dense chart of single-precision scores is filled with vector instructions. It decides nothing:
//! it only tells which edges lie within a margin of the best derivation, rounding error included.
//! Those edges are made into a small forest with the true weights, on which the general k-best
//! search runs, so results are exact in any semiring.

mod extract;
mod fill;
mod sentence;
mod tables;

use std::sync::Arc;

pub use tables::Tables;

use super::parses::Parses;
use super::{Grammar, Query, TreeDerivation};
use crate::base::Result;
use crate::strings::Transducer;
use crate::weight::Weight;
use extract::Search;
use fill::Chart;
use sentence::Sentence;

/// Runs a search of the chart, unless the chart does not apply and general deduction must do.
fn with_search<W: Weight, T>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    run: impl FnOnce(&mut Search<W>) -> T,
) -> Option<T> {
    let tables = grammar.tables.get_or_init(|| Tables::new(grammar)).as_ref()?;
    let sentence = Sentence::new(tables, lattice)?;
    Some(run(&mut Search::new(
        grammar,
        &Chart::fill(tables, &sentence.words, sentence.positions)?,
        &sentence,
    )))
}

/// A forest with at least the derivations whose score is within `depth` of the best.
pub fn near_best<W: Weight>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    depth: f64,
) -> Option<Result<Parses<W>>> {
    with_search(grammar, lattice, |search| Ok(search.forest(depth.max(0.0), usize::MAX)?.0))
}

pub fn select<W: Weight>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    query: Query,
) -> Option<Result<Vec<TreeDerivation<W>>>> {
    let (count, derivations_needed) = match query {
        Query::Best(count) | Query::Distinct { count: count @ 1, .. } => (count, count),
        Query::Distinct { count, .. } => (count, usize::MAX),
        Query::Sample { .. } => return None,
    };
    // How far below the best score to look. It grows until the last derivation wanted lies within
    // it.
    let mut depth = if count == 1 { 0.0 } else { 2.0 };
    with_search(grammar, lattice, |search| {
        loop {
            let (parses, complete) = search.forest(depth, derivations_needed)?;
            let derivations = parses.select(query)?;
            let spread = derivations
                .first()
                .zip(derivations.last())
                .map(|(first, last)| first.weight.score() - last.weight.score());
            match spread {
                Some(_) if !complete && derivations.len() < count => depth *= 1.5,
                Some(spread) if !complete && spread > depth => depth = spread.min(1.5 * depth),
                _ => return Ok(derivations),
            }
        }
    })
}
