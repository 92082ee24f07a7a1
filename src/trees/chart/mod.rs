//! The fast way to the best parses of a grammar without parameters, over an acyclic lattice.
//!
//! A dense chart of single-precision scores is filled with vector instructions. It decides nothing: it only tells
//! which edges lie within a margin of the best derivation, rounding error included. Those edges are made into a
//! small forest with the true weights, on which the general k-best search runs, so results are exact in any semiring.

mod extract;
mod fill;
mod sentence;
mod tables;

use std::sync::Arc;

pub use tables::Tables;

use super::{Grammar, TreeDerivation};
use crate::base::Result;
use crate::strings::Transducer;
use crate::weight::Weight;
use fill::Chart;
use sentence::Sentence;

/// Up to `count` derivations, best first; or `None` if the chart does not apply, and general deduction must do.
pub fn best<W: Weight>(
    grammar: &Arc<Grammar<W>>,
    lattice: &Transducer<W>,
    count: usize,
) -> Option<Result<Vec<TreeDerivation<W>>>> {
    let tables = grammar.tables.get_or_init(|| Tables::new(grammar)).as_ref()?;
    let sentence = Sentence::new(tables, lattice)?;
    let chart = Chart::fill(tables, &sentence.words, sentence.positions)?;
    let mut search = extract::Search::new(grammar, &chart, &sentence);
    // How far below the best score to look. It doubles until the last derivation wanted lies within it.
    let mut depth = if count == 1 { 0.0 } else { 2.0 };
    let mut attempt = || loop {
        let (parses, complete) = search.forest(depth, count)?;
        let derivations = parses.best(count)?;
        let spread =
            derivations.first().zip(derivations.last()).map(|(first, last)| first.weight.score() - last.weight.score());
        match spread {
            Some(spread) if !complete && derivations.len() < count => depth = 2.0 * depth.max(spread),
            Some(spread) if !complete && spread > depth => depth = spread.min(2.0 * depth),
            _ => return Ok(derivations),
        }
    };
    Some(attempt())
}
