//! Plans that list each operand's features, with their cost estimated on a sample.

use super::Strategy;
use super::corpus::Corpus;
use super::plan::{Build, Plan};
use super::product::Product;
use crate::base::{Budget, limits};
use crate::kernel::Operand;
use crate::kernel::factors::Factors;
use crate::kernel::features::{FORWARD_COST, Forward, Readers, Trie, Unrolled};
use crate::weight::Real;

/// Beyond this many distinct features the tables outgrow the cache, and each one more takes so many
/// nanoseconds.
const CACHED_FEATURES: f64 = 250_000.0;
const UNCACHED_FEATURE_COST: f64 = 300.0;

/// Among `count` operands, as if each drew its features evenly from a pool so large that two have
/// `shared` in common.
fn distinct_features(features: f64, shared: f64, count: f64) -> f64 {
    let draws = count * shared / features.max(1.0);
    features * count * if draws > 0.0 { -(-draws).exp_m1() / draws } else { 1.0 }
}

/// Tries the features of a sample, giving up once they cost more than the best other plan would.
pub fn from_features(factors: &Factors<Real>, to_beat: f64, corpus: &Corpus) -> Vec<Plan> {
    const SAMPLE: usize = 24;
    // An operand may add this many nodes to the trie, and so many more for each symbol. That bounds
    // the sample's memory where features grow faster than the strings.
    const NODES: usize = 1_000_000;
    const NODES_FOR_SYMBOL: usize = 32;
    let forced = matches!(corpus.options.strategy, Some(Strategy::Features | Strategy::Unrolled));
    let (to_beat, operands) = (if forced { f64::INFINITY } else { to_beat }, &corpus.data.operands);
    let Ok(readers) = Readers::new(factors) else { return Vec::new() };
    let (count, size) = (operands.len() as f64, corpus.size() + operands.len() as f64);

    let mut trie = Trie::default();
    // A step takes some tens of nanoseconds, so a failure wastes a few hundredths of the time to
    // beat.
    let work = (to_beat / 1_000.0).clamp(2e3, 3e6) as usize;
    let unroll = |reader| {
        corpus.all_strings.then(|| Unrolled::new(reader, &corpus.alphabet, &mut trie, work))?
    };
    let unrolled: Option<Vec<Unrolled>> = readers.0.iter().map(unroll).collect();
    let unrolling =
        unrolled.as_ref().map(|sides| size * sides.iter().map(Unrolled::symbol_cost).sum::<f64>());
    let to_beat = unrolling.filter(|_| !forced).map_or(to_beat, |cost| to_beat.min(cost));

    // The sample stops early once it has taken a small share of the time to beat.
    let (mut forward, mut frequencies) =
        (Forward::new(Budget::new("", 0)), rustc_hash::FxHashMap::<u32, f64>::default());
    let (mut steps, mut symbols, mut sampled, mut features, mut whole) = (0.0, 0.0, 0.0, 0.0, true);
    for operand in operands.iter().step_by(operands.len() / SAMPLE + 1) {
        let length = operand.size() as f64 + 1.0;
        forward.budget =
            Budget::new("", (1.5 * to_beat / FORWARD_COST * length / size).min(3e7) as usize);
        forward.most_features = forward.trie.len() + NODES + NODES_FOR_SYMBOL * operand.size();
        let Ok(found) = forward.run(&readers.0[0], operand) else {
            steps = f64::INFINITY;
            break;
        };
        for (feature, value) in found {
            *frequencies.entry(feature).or_default() += 1.0;
            (features, whole) = (features + 1.0, whole && value.0.to_f64().fract() == 0.0);
        }
        (steps, symbols, sampled) =
            (steps + forward.budget.spent() as f64, symbols + length, sampled + 1.0);
        if (steps * FORWARD_COST > (to_beat / 50.0).min(3e8) || forward.trie.len() > NODES)
            && sampled >= 2.0
        {
            break;
        }
    }
    let sides = readers.0.len() as f64;
    let (features, shared) = match &unrolled {
        _ if sampled >= 2.0 => (
            features / sampled,
            frequencies.values().map(|n| n * (n - 1.0)).sum::<f64>() / (sampled * (sampled - 1.0)),
        ),
        Some(unrolled) => (unrolled[0].feature_count() as f64, unrolled[0].feature_count() as f64),
        None => (features, features),
    };
    if sides * features * count > limits::FEATURE_VALUES.get() as f64 {
        return Vec::new();
    }
    let (setup, pairing) = (
        12.0 * sides * features * count,
        corpus.pairs() * Product::pair_cost(features, shared, whole),
    );
    let how = |method: &str| {
        format!(
            "about {features:.0} features for each operand, {method}, then sparse and dense products"
        )
    };
    let mut plans = Vec::new();
    if let Some((unrolled, unrolling)) = unrolled.zip(unrolling) {
        let cost = [setup + unrolling, pairing];
        let build: Build = Box::new(move |corpus| {
            Ok(Box::new(Product::new(
                unrolled
                    .iter()
                    .map(|side| side.extract(&corpus.codes))
                    .collect::<Result<_, _>>()?,
                trie.len(),
                corpus,
            )))
        });
        plans.push(Plan::new(
            Strategy::Unrolled,
            how("from a fixed linear map"),
            cost,
            corpus,
            build,
        ));
    }
    if steps.is_finite() {
        // New features miss the cache, in the trie and again in the lists.
        let uncached = (distinct_features(features, shared, count) - CACHED_FEATURES).max(0.0);
        let novelty =
            (features - shared).max(0.0) * count * 60.0 + uncached * UNCACHED_FEATURE_COST;
        let cost =
            [setup + novelty + sides * FORWARD_COST * size * steps / symbols.max(1.0), pairing];
        let build: Build = Box::new(move |corpus| {
            let (sides, trie) =
                readers.extract(&corpus.data.operands, usize::MAX, |value| value.0.to_f64())?;
            Ok(Box::new(Product::new(sides, trie.len(), corpus)))
        });
        let is_listable = |operand: &Operand<Real>| {
            matches!(operand, Operand::String(_))
                || operand.automaton().is_ok_and(|lattice| lattice.is_plain_lattice())
        };
        plans.extend(operands.iter().all(is_listable).then(|| {
            Plan::new(Strategy::Features, how("from running the transducer"), cost, corpus, build)
        }));
    }
    plans
}
