//! An estimate of a term's features on the data, for the strategies that list them.
//!
//! How many features an operand has, and how many two operands share, cannot be read from the
//! states. So the features of a sample are listed, for a small share of the time that the best
//! other plan would take.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::options::Strategy;
use super::plan::Cost;
use super::product::Product;
use crate::base::{Budget, limits};
use crate::kernel::factors::Factors;
use crate::kernel::features::{
    FORWARD_COST, Forward, Listing, Race, Reader, Readers, Trie, Unrolled,
};
use crate::kernel::{Operand, Sides};
use crate::weight::Real;

/// The most operands in the sample.
const SAMPLE: usize = 24;
/// The nodes that any operand may add to the sample's trie. This bounds its memory where features
/// grow faster than the strings.
const NODES: usize = 1_000_000;
/// The further nodes that an operand may add for each of its symbols.
const NODES_FOR_SYMBOL: usize = 32;
/// The most steps for one operand of the sample.
const MOST_STEPS: usize = 30_000_000;
/// The factor by which one operand may exceed its share of the time to beat.
const LEEWAY: f64 = 1.5;

/// What is known of the features of a term L ∘ R⁻¹.
pub struct Survey {
    /// The readers of the two factors.
    pub readers: Rc<Readers<Real>>,
    /// The factors as fixed linear maps, if those are small.
    pub unrolling: Option<Rc<Unrolling>>,
    /// What running the first factor found.
    pub sample: Sample,
    /// The mean number of features of an operand.
    pub features: f64,
    /// The mean number of features that two operands share.
    pub shared: f64,
    /// The cost of the dot products, however the features are listed.
    pub products: Cost,
}

impl Survey {
    /// Surveys a term whose best other plan takes `to_beat` nanoseconds. Returns `None` if its
    /// features cannot be listed, or would not fit in memory.
    pub fn new(factors: &Factors<Real>, to_beat: f64, corpus: &Corpus) -> Option<Self> {
        let is_forced =
            matches!(corpus.options.strategy, Some(Strategy::Features | Strategy::Unrolled));
        let to_beat = if is_forced { f64::INFINITY } else { to_beat };
        let readers = Readers::new(factors).ok()?;
        let unrolling = match corpus.options.strategy {
            Some(Strategy::Features) => None,
            _ => Unrolling::new(&readers, to_beat, corpus),
        };

        let rival = if is_forced { None } else { unrolling.as_ref() };
        let sample = Sample::new(&readers.0.left, to_beat, rival, corpus);
        let (features, shared) = if sample.operands >= 2.0 {
            (sample.features / sample.operands, sample.mean_shared())
        } else {
            // With no pair to go by, all features are taken to be shared.
            let features = match &unrolling {
                Some(unrolling) => unrolling.sides.left.feature_count() as f64,
                None => sample.features,
            };
            (features, features)
        };

        let sides = readers.0.iter().count() as f64;
        let operands = corpus.data.operands.len() as f64;
        if sides * features * operands > limits::FEATURE_VALUES.get() as f64 {
            return None;
        }
        let width = Product::likely_width(sample.is_whole);
        let products = Cost {
            setup: 12.0 * sides * features * operands,
            pairing: corpus.pairs() * Product::pair_cost(features, shared, width),
        };
        Some(Self {
            readers: Rc::new(readers),
            unrolling: unrolling.map(Rc::new),
            sample,
            features,
            shared,
            products,
        })
    }

    /// Describes a plan that lists the features by some method.
    pub fn describe(&self, method: &str) -> String {
        format!(
            "about {:.0} features for each operand, {method}, then sparse and dense products",
            self.features
        )
    }
}

/// A term's factors as fixed linear maps.
pub struct Unrolling {
    /// The map of each reader.
    pub sides: Sides<Unrolled>,
    /// The bound on the numbers of their features.
    pub feature_count: usize,
    /// The nanoseconds to apply them to all operands.
    pub time: f64,
}

impl Unrolling {
    /// Unrolls the readers, unless some operand is no string or the maps are too large.
    fn new(readers: &Readers<Real>, to_beat: f64, corpus: &Corpus) -> Option<Self> {
        if !corpus.all_strings {
            return None;
        }
        // A step takes some tens of nanoseconds, so a failure wastes a few hundredths of the time
        // to beat.
        let work = (to_beat / 1_000.0).clamp(2e3, 3e6) as usize;
        let mut trie = Trie::default();
        let mut unroll = |reader| Unrolled::new(reader, &corpus.alphabet, &mut trie, work);
        let left = unroll(&readers.0.left)?;
        let right = if readers.0.are_same() { None } else { Some(unroll(readers.0.right())?) };
        let sides = Sides::new(left, right);
        let symbol_cost: f64 = sides.iter().map(Unrolled::symbol_cost).sum();
        let time = Operand::positions(&corpus.data.operands) as f64 * symbol_cost;
        Some(Self { sides, feature_count: trie.len(), time })
    }
}

/// The totals from running a transducer on some of the operands.
#[derive(Default)]
pub struct Sample {
    /// Whether running kept up with its rivals on every operand that was tried.
    pub is_in_time: bool,
    /// The number of steps taken.
    pub steps: f64,
    /// The number of positions in the operands.
    pub positions: f64,
    /// The number of operands.
    operands: f64,
    /// The number of features, counted once for each operand that has them.
    features: f64,
    /// The number of operands that have each feature.
    frequencies: FxHashMap<u32, f64>,
    /// Whether all values are whole numbers.
    is_whole: bool,
}

impl Sample {
    /// Lists the features of evenly spaced operands, until running loses or the sample is enough.
    fn new(
        reader: &Reader<Real>,
        to_beat: f64,
        rival: Option<&Unrolling>,
        corpus: &Corpus,
    ) -> Self {
        let operands = &corpus.data.operands;
        let all_positions = Operand::positions(operands) as f64;
        let mut forward = Forward::new(Budget::new("", 0));
        let mut sample = Self { is_in_time: true, is_whole: true, ..Self::default() };
        for operand in &Operand::sample(operands, SAMPLE) {
            let alone = std::slice::from_ref(operand);
            let positions = Operand::positions(alone) as f64;
            let race = Race {
                unrolling: rival.map(|unrolling| unrolling.time),
                to_beat,
                step_cost: FORWARD_COST * all_positions / (LEEWAY * positions),
                most_steps: MOST_STEPS,
            };
            forward.most_features = forward.trie.len() + NODES + NODES_FOR_SYMBOL * operand.size();
            let count = |feature, value| sample.count(feature, value);
            if !matches!(race.choose(&mut forward, reader, alone, count), Ok(Listing::Run)) {
                sample.is_in_time = false;
                break;
            }
            sample.steps += forward.budget.spent() as f64;
            sample.positions += positions;
            sample.operands += 1.0;

            let is_slow = sample.steps * FORWARD_COST > (race.deadline() / 50.0).min(3e8);
            if (is_slow || forward.trie.len() > NODES) && sample.operands >= 2.0 {
                break;
            }
        }
        sample
    }

    /// Counts one feature of one operand.
    fn count(&mut self, feature: u32, value: Real) {
        *self.frequencies.entry(feature).or_default() += 1.0;
        self.features += 1.0;
        self.is_whole = self.is_whole && value.0.to_f64().fract() == 0.0;
    }

    /// Returns the mean number of features that two of the operands share.
    fn mean_shared(&self) -> f64 {
        let pairs_among = |count: f64| count * (count - 1.0);
        let sharing: f64 = self.frequencies.values().copied().map(pairs_among).sum();
        sharing / pairs_among(self.operands)
    }
}
