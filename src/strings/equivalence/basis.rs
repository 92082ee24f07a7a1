//! Equivalence in `real`, by linear algebra in rationals (Schützenberger; Tzeng).
//!
//! The prefixes whose forward vectors are independent are at most as many as the states, and if the
//! machines are exactly equal on those, they are equal on all strings. Nearly equal proves nothing,
//! as a long string's vector may be a combination with huge coefficients. The machines have no
//! ε-transitions. It takes O(n³ |Σ|) operations.

use std::collections::VecDeque;

use super::{Finding, Prefixes};
use crate::base::{Budget, Result, limits};
use crate::strings::subset::disjoint;
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::weight::{Basis, Rational, SparseVector, Weight, add_entry};

/// A function that gives the rational which a weight stands for.
pub(super) type Reading<'a, W> = &'a dyn Fn(&W) -> Result<Rational>;

/// The weight of a prefix at each state, which comes after the number of its machine.
type Vector = SparseVector<(usize, StateId)>;

/// Compares two machines whose weights `exact` reads as rationals. `is_witness` says whether a
/// string on which the rationals differ is one on which the machines disagree.
pub(super) fn compare<W: Weight>(
    machines: [&Transducer<W>; 2],
    exact: Reading<W>,
    is_witness: &dyn Fn(&[Symbol]) -> Result<bool>,
) -> Result<Finding> {
    let mut start = Vector::new();
    for (side, machine) in machines.iter().enumerate() {
        for (state, weight) in machine.initial() {
            add_entry(&mut start, (side, *state), exact(weight)?);
        }
    }
    let mut prefixes = Prefixes::default();
    let mut queue = VecDeque::from([(0, start)]);
    let mut basis = Basis::default();
    let mut budget = Budget::new("steps in comparing two acceptors", limits::SUBSET_SIZE.times(10));
    let mut finding = Finding::Equivalent;
    while let Some((prefix, vector)) = queue.pop_front() {
        if !basis.extend(vector.clone(), &mut budget)? {
            continue;
        }
        let mut totals = [Rational::whole(0), Rational::whole(0)];
        let mut moves = Vec::new();
        for (&(side, state), value) in &vector {
            totals[side] = &totals[side] + &(value * &exact(machines[side].final_weight(state))?);
            for transition in machines[side].transitions(state) {
                let weight = value * &exact(&transition.weight)?;
                moves.push((transition.input, ((side, transition.next), weight)));
            }
        }
        if totals[0] != totals[1] {
            let string = prefixes.spell(prefix);
            if is_witness(&string)? {
                return Ok(Finding::Differ(string));
            }
            finding = Finding::Open;
        }
        for (label, moves) in disjoint(moves) {
            let mut next = Vector::new();
            for (place, value) in moves {
                add_entry(&mut next, place, value);
            }
            queue.push_back((prefixes.extend(prefix, label), next));
        }
    }
    Ok(finding)
}
