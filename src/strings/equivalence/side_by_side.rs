//! Two deterministic acceptors, walked in step.
//!
//! Equivalent machines reach a pair of states with one ratio of weights only. Floating ones reach
//! it with ratios that drift, so each pair keeps the highest and the lowest drift seen, less what
//! rounding is allowed along the way, and is walked again whenever one of those grows (the
//! relaxation of Bellman and Ford). If that ends, the bounds hold for all strings. A cycle that
//! drifts keeps it going until the machines disagree on a string. Equivalent machines take time
//! linear in the pairs' transitions.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Finding, Prefixes, TOLERANCE, TOLERANCE_PER_SYMBOL};
use crate::base::Result;
use crate::base::limits::{self, Cap};
use crate::strings::subset::disjoint;
use crate::strings::{StateId, Transducer};
use crate::weight::{Rounding, Weight};

/// Half of each symbol's tolerance is allowed for its weights, and half for not walking a pair
/// again.
const STEP_TOLERANCE: f64 = TOLERANCE_PER_SYMBOL / 2.0;
/// Pairs are walked again at most this often.
const MOST_REPEATS: usize = 2_000_000;

/// Where a prefix leads.
struct Visit<W> {
    /// The number of the prefix.
    prefix: usize,
    /// Each machine's state, unless it has no path for the prefix.
    states: [Option<StateId>; 2],
    /// The first machine's weight so far, over the second's.
    ratio: W,
    /// The drift that rounding is allowed to have caused so far.
    slack: f64,
}

/// What is known of a pair of states.
struct Bounds<W> {
    /// The ratio of the first visit, from which drift is measured.
    ratio: W,
    /// The greatest drift of a visit, less its slack.
    highest: f64,
    /// The least drift of a visit, plus its slack.
    lowest: f64,
}

impl<W: Weight> Bounds<W> {
    /// Takes in a visit, and tells whether it goes beyond the bounds by more than a margin.
    fn widen(&mut self, visit: &Visit<W>, margin: f64) -> bool {
        // A ratio that is exact or of the other sign has an infinite distance, so only one such is
        // followed each way. That is enough, since two such ratios cannot both lead to agreement.
        let distance = visit.ratio.distance(&self.ratio);
        let drift = if visit.ratio.rank(&self.ratio).is_gt() { distance } else { -distance };
        if drift - visit.slack > self.highest + margin {
            self.highest = drift - visit.slack;
            return true;
        }
        if drift + visit.slack < self.lowest - margin {
            self.lowest = drift + visit.slack;
            return true;
        }
        false
    }
}

/// Determinizes both machines within a limit, and compares them.
pub(super) fn compare<W: Weight>(
    left: &Transducer<W>,
    right: &Transducer<W>,
    limit: Cap,
) -> Result<Finding> {
    let machines = [left.deterministic(limit)?, right.deterministic(limit)?];
    let rounding = Rounding::of(left.weights().chain(right.weights()));
    let starts = machines
        .each_ref()
        .map(|machine| machine.initial().first().map(|(state, weight)| (*state, weight)));
    let origin = Visit {
        prefix: 0,
        states: [None; 2],
        ratio: W::one(),
        slack: TOLERANCE * rounding.size::<W>(&[]),
    };
    let mut queue = VecDeque::from([origin.advance(0, starts, rounding)]);
    let mut prefixes = Prefixes::default();
    let mut known: FxHashMap<[Option<StateId>; 2], Bounds<W>> = FxHashMap::default();
    let mut repeats = 0;
    while let Some(visit) = queue.pop_front() {
        limits::proceed()?;
        if !visit.ends_alike(&machines, rounding) {
            return Ok(Finding::Differ(prefixes.spell(visit.prefix)));
        }
        match known.entry(visit.states) {
            Entry::Vacant(place) => {
                place.insert(Bounds {
                    ratio: visit.ratio.clone(),
                    highest: -visit.slack,
                    lowest: visit.slack,
                });
            }
            Entry::Occupied(bounds) => {
                let margin = STEP_TOLERANCE * rounding.size(&[&visit.ratio]);
                if !bounds.into_mut().widen(&visit, margin) {
                    continue;
                }
                repeats += 1;
                if repeats > MOST_REPEATS && !W::SEMIRING.is_exact() {
                    return Ok(Finding::Open);
                }
            }
        }
        let mut moves = Vec::new();
        for (side, state) in visit.states.into_iter().enumerate() {
            let Some(state) = state else { continue };
            for transition in machines[side].transitions(state) {
                moves.push((transition.input, (side, transition)));
            }
        }
        for (label, moves) in disjoint(moves) {
            let mut steps = [None; 2];
            for (side, transition) in moves {
                steps[side] = Some((transition.next, &transition.weight));
            }
            queue.push_back(visit.advance(prefixes.extend(visit.prefix, label), steps, rounding));
        }
    }
    Ok(Finding::Equivalent)
}

impl<W: Weight> Visit<W> {
    /// Returns the visit after each machine has gone to a state with a weight, or has got stuck.
    fn advance(
        &self,
        prefix: usize,
        steps: [Option<(StateId, &W)>; 2],
        rounding: Rounding,
    ) -> Self {
        let states = steps.map(|step| step.map(|(state, _)| state));
        let [Some((_, left)), Some((_, right))] = steps else {
            return Self { prefix, states, ratio: W::one(), slack: self.slack };
        };
        let slack = self.slack + STEP_TOLERANCE * rounding.size(&[left, right, &self.ratio]);
        Self { prefix, states, ratio: self.ratio.times(left).divide(right), slack }
    }

    /// Whether the machines agree on the prefix as a whole string.
    fn ends_alike(&self, machines: &[Transducer<W>; 2], rounding: Rounding) -> bool {
        let ending = |side: usize| {
            self.states[side].map_or_else(W::zero, |at| machines[side].final_weight(at).clone())
        };
        let left = self.ratio.times(&ending(0));
        let right = ending(1);
        left.distance(&right)
            <= self.slack + STEP_TOLERANCE * rounding.size(&[&left, &right, &self.ratio])
    }
}
