//! The search for a long string on which two floating acceptors drift apart.
//!
//! A difference that short strings hide belongs to states that they give little of the weight. So
//! of the prefixes of each length, the search keeps for each state the one that gives it the
//! greatest share, and also the one on which the machines differ most. The machines have no
//! ε-transitions. The search may miss a string, and its work is bounded.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Prefixes, disagree};
use crate::base::{Result, limits};
use crate::strings::subset::disjoint;
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::weight::{Real, Wide};

/// The search follows no more transitions than this.
const MOST_STEPS: usize = 3_000_000;
/// The search tries no longer strings than this.
const LONGEST: usize = 50_000;

/// A sum over paths.
#[derive(Clone, Copy)]
struct Sum {
    /// The sum of their weights.
    value: Wide,
    /// The sum of their weights' magnitudes, which bounds its rounding error.
    magnitude: Wide,
}

impl Sum {
    /// The sum over no paths.
    const ZERO: Self = Self { value: Wide::ZERO, magnitude: Wide::ZERO };
    /// The sum over the empty path alone.
    const ONE: Self = Self { value: Wide::ONE, magnitude: Wide::ONE };

    /// Adds some paths, each extended by a weight.
    fn add(&mut self, paths: Self, weight: &Real) {
        self.value = self.value + paths.value * weight.0;
        self.magnitude = self.magnitude + paths.magnitude * weight.0.abs();
    }
}

/// The paths of a prefix into each state, which comes with the number of its machine.
#[derive(Default)]
struct Vector(BTreeMap<(usize, StateId), Sum>);

impl Vector {
    /// Returns the vector of the empty prefix.
    fn start(machines: [&Transducer<Real>; 2]) -> Self {
        let mut vector = Self::default();
        for (side, machine) in machines.iter().enumerate() {
            for (state, weight) in machine.initial() {
                vector.add(side, *state, Sum::ONE, weight);
            }
        }
        vector
    }

    /// Adds some paths that a weight leads into a state.
    fn add(&mut self, side: usize, state: StateId, paths: Sum, weight: &Real) {
        self.0.entry((side, state)).or_insert(Sum::ZERO).add(paths, weight);
    }

    /// Returns each machine's weight for the prefix as a whole string.
    fn totals(&self, machines: [&Transducer<Real>; 2]) -> [Sum; 2] {
        let mut totals = [Sum::ZERO; 2];
        for (&(side, state), &paths) in &self.0 {
            totals[side].add(paths, machines[side].final_weight(state));
        }
        totals
    }
}

/// Whether two totals disagree by more than the error of computing them could explain.
fn really_disagree([left, right]: [Sum; 2], length: usize) -> bool {
    let error =
        (left.magnitude + right.magnitude) * (4.0 * f64::EPSILON * (length + 2) as f64).into();
    disagree(left.value, right.value, length) && (left.value - right.value).abs() > error
}

/// Whether the machines disagree on a string.
pub(super) fn is_witness(machines: [&Transducer<Real>; 2], string: &[Symbol]) -> Result<bool> {
    let mut vector = Vector::start(machines);
    for &symbol in string {
        limits::proceed()?;
        let mut next = Vector::default();
        for (&(side, state), &paths) in &vector.0 {
            for transition in machines[side].reading(state, symbol) {
                next.add(side, transition.next, paths, &transition.weight);
            }
        }
        vector = next;
    }
    Ok(really_disagree(vector.totals(machines), string.len()))
}

/// Looks for a string on which the machines disagree.
pub(super) fn search(machines: [&Transducer<Real>; 2]) -> Result<Finding> {
    let mut prefixes = Prefixes::default();
    let mut beam = vec![(0, Vector::start(machines))];
    let mut steps = 0;
    for length in 0..=LONGEST {
        for (prefix, vector) in &beam {
            if really_disagree(vector.totals(machines), length) {
                return Ok(Finding::Differ(prefixes.spell(*prefix)));
            }
        }
        let mut longer = Vec::new();
        for (prefix, vector) in most_promising(beam, machines) {
            limits::proceed()?;
            let mut moves = Vec::new();
            for (&(side, state), &paths) in &vector.0 {
                for transition in machines[side].transitions(state) {
                    moves.push((transition.input, (side, paths, transition)));
                }
            }
            for (label, moves) in disjoint(moves) {
                steps += moves.len();
                let mut next = Vector::default();
                for (side, paths, transition) in moves {
                    next.add(side, transition.next, paths, &transition.weight);
                }
                longer.push((prefixes.extend(prefix, label), next));
            }
            if steps > MOST_STEPS {
                return Ok(Finding::Open);
            }
        }
        beam = longer;
    }
    Ok(Finding::Open)
}

/// Keeps the prefixes that are the best for some state, or for the difference between the machines.
fn most_promising(
    beam: Vec<(usize, Vector)>,
    machines: [&Transducer<Real>; 2],
) -> Vec<(usize, Vector)> {
    // The key `None` stands for the difference.
    let mut leaders: BTreeMap<Option<(usize, StateId)>, (Wide, usize)> = BTreeMap::new();
    for (prefix, vector) in &beam {
        let mut offer = |key, part: Wide, whole: Wide| {
            let share = if whole.is_zero() { Wide::ZERO } else { part / whole };
            let leader = leaders.entry(key).or_insert((share, *prefix));
            if share > leader.0 {
                *leader = (share, *prefix);
            }
        };
        let whole = vector.0.values().fold(Wide::ZERO, |sum, paths| sum + paths.magnitude);
        for (&place, paths) in &vector.0 {
            offer(Some(place), paths.magnitude, whole);
        }
        let [left, right] = vector.totals(machines);
        offer(None, (left.value - right.value).abs(), left.magnitude + right.magnitude);
    }
    let kept: BTreeSet<usize> = leaders.into_values().map(|(_, prefix)| prefix).collect();
    beam.into_iter().filter(|(prefix, _)| kept.contains(prefix)).collect()
}
