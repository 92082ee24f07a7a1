//! Whether two acceptors give every string the same weight.
//!
//! Deterministic ones are walked side by side. In `real`, those that have no small deterministic form are decided by
//! linear algebra instead (Schützenberger; Tzeng): the prefixes whose forward vectors are independent are at most as many
//! as the states, and if the two agree on those they agree on all. That takes O(n³ |Σ|) operations on rationals.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::subset::disjoint;
use super::{StateId, Transducer};
use crate::base::{Budget, Result, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::{Number, Rational, Weight};

/// Prefixes, each with the number of the one that it extends.
#[derive(Default)]
struct Prefixes(Vec<(usize, Symbol)>);

impl Prefixes {
    /// The empty prefix is number zero.
    fn extend(&mut self, prefix: usize, label: Label) -> usize {
        self.0.push((prefix, label.example().unwrap_or_default()));
        self.0.len()
    }

    fn spell(&self, prefix: usize) -> Vec<Symbol> {
        let before = |&at: &usize| Some(self.0[at - 1].0).filter(|&at| at > 0);
        let mut symbols: Vec<Symbol> =
            std::iter::successors((prefix > 0).then_some(prefix), before).map(|at| self.0[at - 1].1).collect();
        symbols.reverse();
        symbols
    }
}

fn agree<W: Weight>(left: &W, right: &W) -> bool {
    left == right
        || (!W::SEMIRING.is_exact()
            && !left.is_zero()
            && !right.is_zero()
            && left.is_negative() == right.is_negative()
            && (left.score() - right.score()).abs()
                < 1e-9 * if W::SEMIRING.kind().has_costs() { left.score().abs().max(1.0) } else { 1.0 })
}

impl<W: Weight> Transducer<W> {
    /// A string that the two acceptors weigh differently, beyond nine digits if they are floating.
    pub fn counterexample(&self, other: &Self) -> Result<Option<Vec<Symbol>>> {
        if self == other {
            return Ok(None);
        }
        let limit = if W::SEMIRING.is_real() {
            (8 * (self.size() + other.size()) + 10_000).into()
        } else {
            limits::SUBSET_SIZE.times(1)
        };
        match self.deterministic(limit).and_then(|first| Ok([first, other.deterministic(limit)?])) {
            Ok(machines) => Ok(side_by_side(&machines)),
            Err(_) if W::SEMIRING.is_real() => by_basis(&[
                self.remove_epsilon(&limits::TRANSDUCER_SIZE)?,
                other.remove_epsilon(&limits::TRANSDUCER_SIZE)?,
            ]),
            Err(error) => Err(error),
        }
    }
}

fn side_by_side<W: Weight>(machines: &[Transducer<W>; 2]) -> Option<Vec<Symbol>> {
    let (mut prefixes, mut ratios) = (Prefixes::default(), FxHashMap::<_, Vec<W>>::default());
    let mut queue = VecDeque::from([(0, [0, 1].map(|side| machines[side].initial().first().cloned()))]);
    while let Some((prefix, places)) = queue.pop_front() {
        let [left, right] = [0, 1].map(|side| {
            places[side]
                .as_ref()
                .map_or_else(W::zero, |(state, weight)| weight.times(machines[side].final_weight(*state)))
        });
        if !agree(&left, &right) {
            return Some(prefixes.spell(prefix));
        }
        // Equivalent machines reach a pair of states with one ratio only, so a second is enough to lead to a difference.
        let ratio = if let [Some((_, left)), Some((_, right))] = &places { left.divide(right) } else { W::one() };
        let known = ratios.entry(places.each_ref().map(|place| place.as_ref().map(|(state, _)| *state))).or_default();
        if known.len() == 2 || known.iter().any(|known| agree(known, &ratio)) {
            continue;
        }
        known.push(ratio);
        let moves = (0..2).filter_map(|side| Some((side, places[side].as_ref()?)));
        let moves = moves.flat_map(|(side, (state, weight))| {
            machines[side].transitions(*state).iter().map(move |t| (t.input, (side, t.next, weight.times(&t.weight))))
        });
        for (label, moves) in disjoint(moves, false) {
            let mut next = [None, None];
            moves.into_iter().for_each(|(side, state, weight)| next[side] = Some((state, weight)));
            queue.push_back((prefixes.extend(prefix, label), next));
        }
    }
    None
}

fn by_basis<W: Weight>(machines: &[Transducer<W>; 2]) -> Result<Option<Vec<Symbol>>> {
    type Vector = BTreeMap<(usize, StateId), Rational>;
    let exact = |weight: &W| weight.to_number().as_written();
    let add = |vector: &mut Vector, key, value: Rational| {
        let sum = vector.remove(&key).map_or(value.clone(), |old| &old + &value);
        vector.extend((!sum.is_zero()).then_some((key, sum)));
    };
    let mut start = Vector::new();
    for (side, (state, weight)) in
        (0..2).flat_map(|side| machines[side].initial().iter().map(move |start| (side, start)))
    {
        add(&mut start, (side, *state), exact(weight)?);
    }
    let (mut prefixes, mut queue, mut basis) =
        (Prefixes::default(), VecDeque::from([(0, start)]), BTreeMap::<_, Vector>::new());
    let mut budget = Budget::new("steps in comparing two acceptors", limits::SUBSET_SIZE.times(10));
    while let Some((prefix, vector)) = queue.pop_front() {
        let mut rest = vector.clone();
        while let Some((row, factor)) =
            rest.first_key_value().and_then(|(key, value)| Some((basis.get(key)?, value / &basis[key][key])))
        {
            budget.spend(row.len() * (4 + factor.bits() as usize / 16))?;
            row.iter().for_each(|(&key, value)| add(&mut rest, key, -&(value * &factor)));
        }
        let Some(&pivot) = rest.keys().next() else { continue };
        basis.insert(pivot, rest);
        let (mut totals, mut moves) = ([Rational::whole(0), Rational::whole(0)], Vec::new());
        for (&(side, state), value) in &vector {
            totals[side] = &totals[side] + &(value * &exact(machines[side].final_weight(state))?);
            for t in machines[side].transitions(state) {
                moves.push((t.input, ((side, t.next), value * &exact(&t.weight)?)));
            }
        }
        let [left, right] = totals.map(|total| W::from_number(&Number::Exact(total)));
        if !agree(&left?, &right?) {
            return Ok(Some(prefixes.spell(prefix)));
        }
        for (label, moves) in disjoint(moves.into_iter(), false) {
            let mut next = Vector::new();
            moves.into_iter().for_each(|(key, value)| add(&mut next, key, value));
            queue.push_back((prefixes.extend(prefix, label), next));
        }
    }
    Ok(None)
}
