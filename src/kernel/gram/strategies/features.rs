//! Explicit features, listed by running the transducer on each operand.
//!
//! **Idea.** A term L ∘ R⁻¹ is K(x, y) = Σ L(x, z) R(y, z), summed over all strings z. So it is the
//! dot product of two sparse vectors, whose features are the outputs z (Cortes, Haffner and Mohri,
//! "Rational kernels: theory and algorithms", 2004). Each operand's vector is listed once, and the
//! pairs are left to [`Product`].
//!
//! **Fits** a composition whose factors write finitely many outputs for each operand, on strings
//! and on lattices.
//!
//! **Costs** the steps of the forward algorithm on each operand, as a sample shows them. A pair
//! then costs about the features that it shares.

use crate::kernel::features::FORWARD_COST;
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Build, Cost, Plan};
use crate::kernel::gram::product::Product;
use crate::kernel::gram::survey::Survey;
use crate::kernel::{Moments, Operand, Sides};
use crate::weight::Real;

/// The nanoseconds for a feature that an operand does not share with a typical other one.
const RARE_FEATURE_COST: f64 = 60.0;
/// The number of distinct features beyond which the tables outgrow the cache.
const CACHED_FEATURES: f64 = 250_000.0;
/// The nanoseconds for each distinct feature beyond those.
const UNCACHED_FEATURE_COST: f64 = 300.0;
/// The nanoseconds to find the moments, for each symbol or transition of the data.
const MOMENT_COST: f64 = 500.0;

/// Offers to run the transducers, if that was fast enough on the sample.
pub fn offer(survey: &Survey, corpus: &Corpus) -> Option<Plan> {
    if !survey.sample.is_in_time || !corpus.data.operands.iter().all(is_listable) {
        return None;
    }
    let readers = survey.readers.clone();
    let build: Build = Box::new(move |corpus| {
        let (sides, trie) =
            readers.extract(&corpus.data.operands, usize::MAX, |value| value.0.to_f64())?;
        Ok(Box::new(Product::new(sides, trie.len(), corpus)))
    });
    let how = survey.describe("from running the transducer");
    Some(Plan::new(Strategy::Features, &how, cost(survey, corpus), corpus, build))
}

/// Returns the plan for a moment kernel that is no machine, and lists its own features.
pub fn offer_moments(moments: Moments, corpus: &Corpus) -> Plan {
    let cost = Cost {
        setup: MOMENT_COST * corpus.size(),
        pairing: corpus.pairs() * corpus.row_windows(1).sqrt(),
    };
    let build: Build = Box::new(move |corpus| {
        let (vectors, count) = moments.vectors(&corpus.data.operands)?;
        let rounded = vectors.map(|(feature, value)| (feature, value.0.to_f64()));
        Ok(Box::new(Product::new(Sides::same(rounded), count, corpus)))
    });
    let how = "the moments of the n-grams that occur, then sparse and dense products";
    Plan::new(Strategy::Features, how, cost, corpus, build)
}

/// Returns whether the forward algorithm can read an operand.
fn is_listable(operand: &Operand<Real>) -> bool {
    matches!(operand, Operand::String(_))
        || operand.automaton().is_ok_and(|lattice| lattice.is_plain_lattice())
}

/// Scales up the sample's time to all operands.
fn cost(survey: &Survey, corpus: &Corpus) -> Cost {
    let operands = corpus.data.operands.len() as f64;
    // New features miss the cache, in the trie and again in the lists.
    let rare = (survey.features - survey.shared).max(0.0) * operands;
    let uncached = (distinct_features(survey, operands) - CACHED_FEATURES).max(0.0);
    let novelty = rare * RARE_FEATURE_COST + uncached * UNCACHED_FEATURE_COST;

    let sides = survey.readers.0.iter().count() as f64;
    let positions = Operand::positions(&corpus.data.operands) as f64;
    let sample = &survey.sample;
    let running = sides * FORWARD_COST * positions * sample.steps / sample.positions.max(1.0);
    Cost { setup: survey.products.setup + novelty + running, ..survey.products }
}

/// Estimates the distinct features among some operands, as if each drew its own evenly from a pool
/// of just the size that explains how many they share.
fn distinct_features(survey: &Survey, operands: f64) -> f64 {
    let draws_of_each = operands * survey.shared / survey.features.max(1.0);
    let share_of_new =
        if draws_of_each > 0.0 { -(-draws_of_each).exp_m1() / draws_of_each } else { 1.0 };
    survey.features * operands * share_of_new
}
