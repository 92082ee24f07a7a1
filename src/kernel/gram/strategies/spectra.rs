//! Windows as explicit features: for each mask, the counts of the windows as seen through it.
//!
//! **Idea.** The pairs of windows of x and y that agree under a mask number Σ c(x, p) c(y, p),
//! where c counts the windows that show the pattern p. That is a dot product of two sparse vectors,
//! which is left to [`Product`]. With a single full mask this is the spectrum kernel (Leslie, Eskin
//! and Noble, "The spectrum kernel", 2002).
//!
//! **Fits** any [`WindowTerm`] whose counts fit in memory, whatever the alphabet.
//!
//! **Costs** a pass over the data for each mask. A pair then costs, for each mask, about the
//! patterns that it shares. So it wins where masks are few.

use rayon::prelude::*;

use crate::base::limits;
use crate::kernel::gram::combine::Sum;
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::counts::{Patterns, Starts};
use crate::kernel::gram::engine::Engine;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Build, Cost, Plan};
use crate::kernel::gram::product::Product;
use crate::kernel::gram::windows::WindowTerm;

/// The caches hold about so many counts.
const CACHED_VALUES: f64 = 2e6;
/// The nanoseconds for each further count, where the masks push each other's out of the caches.
const UNCACHED_VALUE_COST: f64 = 50.0;

/// Offers to count each mask's patterns, if the counts fit in memory.
pub fn offer(term: &WindowTerm, corpus: &Corpus) -> Option<Plan> {
    let cost = cost(term, corpus)?;
    let how = term.describe("as sparse and dense products of counts");
    let term = term.clone();
    let build: Build = Box::new(move |corpus| Ok(Box::new(engine(&term, corpus))));
    Some(Plan::new(Strategy::Spectra, &how, cost, corpus, build))
}

/// Estimates the cost as if each window were drawn evenly from the patterns that are likely.
fn cost(term: &WindowTerm, corpus: &Corpus) -> Option<Cost> {
    let window = &term.window;
    let row_windows = corpus.row_windows(window.length);
    let column_windows = corpus.column_windows(window.length);
    let mut cost = Cost::default();
    let mut all_values = 0.0;
    for (mask, _) in &window.masks {
        let kept = mask.count_ones() as i32;
        let patterns = corpus.collision.max(1e-9).powi(-kept);
        let distinct_among = |windows: f64| patterns * -(-windows / patterns).exp_m1();
        let row_features = distinct_among(row_windows);
        let column_features = distinct_among(column_windows);
        let values = column_features.max(row_features) * corpus.data.operands.len() as f64;
        all_values += values;

        let cache_misses = if patterns > 2e5 { 20.0 } else { 0.0 };
        cost.setup += corpus.size() * (3.0 + 0.5 * f64::from(kept) + cache_misses) + 8.0 * values;

        let shared = row_features * column_features / patterns;
        let has_small_counts =
            term.weights.is_none() && row_windows * column_windows / patterns < 2e4;
        let width = Product::likely_width(has_small_counts);
        cost.pairing += corpus.pairs() * Product::pair_cost(row_features, shared, width);
    }
    if window.masks.len() > 1 {
        cost.setup += UNCACHED_VALUE_COST * (all_values - CACHED_VALUES).max(0.0);
    }
    (all_values < limits::FEATURE_VALUES.get() as f64).then_some(cost)
}

/// Counts the patterns of all masks.
fn engine(term: &WindowTerm, corpus: &Corpus) -> Sum {
    let WindowTerm { window, roles, .. } = term;
    let starts = Starts::of_term(term, &corpus.codes);
    let spectrum = |&(mask, _): &(u128, f64)| -> Box<dyn Engine> {
        let patterns = Patterns::of_matches(&starts.positions, mask, roles, corpus);
        Box::new(Product::new(starts.sides(&patterns), patterns.bound, corpus))
    };
    Sum {
        terms: window.masks.par_iter().map(spectrum).collect(),
        coefficients: window.masks.iter().map(|&(_, coefficient)| coefficient).collect(),
    }
}
