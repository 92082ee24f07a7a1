//! Composition (Mohri, Pereira and Riley), of reachable pairs of states only.
//!
//! Between two matched symbols, all of the left machine's silent moves come before the right one's,
//! so each pair of paths is one path of the result. For each pair of states, the side with fewer
//! transitions is looked up in the other: O(d log D) plus the matches.

use super::relabel::ways_to_fill;
use super::transducer::check_size;
use super::{Side, StateId, Transducer, Transition};
use crate::base::{Failure, Groups, Numbering, Result, limits};
use crate::symbol::Label;
use crate::weight::Weight;

/// A state of each machine, and whether the right one has moved alone since the last match.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair(u64);

impl Pair {
    fn new(left: StateId, right: StateId, right_moved: bool) -> Self {
        Self(u64::from(left.0) << 33 | u64::from(right.0) << 1 | u64::from(right_moved))
    }

    fn parts(self) -> (StateId, StateId, bool) {
        (StateId((self.0 >> 33) as u32), StateId((self.0 >> 1) as u32), self.0 & 1 == 1)
    }
}

impl<W: Weight> Transducer<W> {
    /// The result is trim.
    pub fn compose(&self, right: &Self) -> Result<Self> {
        self.compose_within(right, (&limits::TRANSDUCER_SIZE).into())
    }

    pub fn compose_within(&self, right: &Self, limit: limits::Cap) -> Result<Self> {
        let mut pairs = Numbering::default();
        let mut initial = Vec::new();
        for (p, first) in self.initial() {
            check_size(initial.len() + right.initial().len(), limit)?;
            let start = |(q, second): &(StateId, W)| {
                (StateId(pairs.number(Pair::new(*p, *q, false))), first.times(second))
            };
            initial.extend(right.initial().iter().map(start));
        }
        // An array that grows leaves its old copies in memory for a while, whereas room that is
        // never touched is free.
        let room = (4 * (self.size() + right.size()))
            .min(100 * self.size().min(right.size()))
            .min(limit.size / 8);
        let (mut finals, mut transitions, mut outgoing) =
            (Vec::with_capacity(room / 2), Groups::with_capacity(room), Vec::new());
        // Destinations of transitions that sum over an open class: an error only if they turn out
        // to be live.
        let mut open_sums = Vec::new();
        while let Some(&pair) = pairs.keys().get(finals.len()) {
            let (p, q, right_moved) = pair.parts();
            finals.push(self.final_weight(p).times(right.final_weight(q)));
            let (lefts, order) = (self.transitions(p), self.by_output(p));
            let left = |at: usize| &lefts[order[at] as usize];
            let silent = (0..lefts.len()).take_while(|&at| left(at).output.is_epsilon()).count();
            let (rights, right_silent) = (right.transitions(q), right.reading_nothing(q));
            let mut state = |p, q, right_moved| StateId(pairs.number(Pair::new(p, q, right_moved)));
            if !right_moved {
                outgoing.extend(
                    (0..silent)
                        .map(left)
                        .map(|t| t.redirected(t.weight.clone(), state(t.next, q, false))),
                );
            }
            if silent < lefts.len() || self.is_final(p) {
                outgoing.extend(
                    right_silent
                        .iter()
                        .map(|t| t.redirected(t.weight.clone(), state(p, t.next, silent > 0))),
                );
            }
            let mut join = |a: &Transition<W>, b: &Transition<W>| {
                let Some(middle) = a.label(Side::Output).meet(b.input) else { return };
                let next = state(a.next, b.next, false);
                let (input, output, ways) = match (a.output == Label::COPY, b.output == Label::COPY)
                {
                    (true, _) => (middle, b.output, Some(1)),
                    (false, true) => (a.input, middle, Some(1)),
                    (false, false) => (a.input, b.output, ways_to_fill::<W>(middle)),
                };
                open_sums.extend(ways.is_none().then_some(next));
                let transition = Transition::new(input, output, a.weight.times(&b.weight), next);
                outgoing.extend(std::iter::repeat_n(transition, ways.unwrap_or(1)));
            };
            let (order, rights) = (&order[silent..], &rights[right_silent.len()..]);
            if order.len() <= rights.len() {
                for a in order.iter().map(|&at| &lefts[at as usize]) {
                    candidates(rights, |b| b.input, a.label(Side::Output)).for_each(|b| join(a, b));
                }
            } else {
                for b in rights {
                    let label = |&at: &u32| lefts[at as usize].label(Side::Output);
                    candidates(order, label, b.input).for_each(|&at| join(&lefts[at as usize], b));
                }
            }
            transitions.push(outgoing.drain(..));
            check_size(pairs.len() + transitions.items().len(), limit)?;
        }
        drop(pairs);
        let result = Self::new(initial, finals, transitions);
        let live = result.live_states();
        if open_sums.iter().any(|state| live[state.index()]) {
            Err(Failure::OpenSum)
        } else {
            Ok(result.restrict(&live))
        }
    }
}

/// The items of a list sorted by label that may share a symbol with `wanted`.
#[inline]
fn candidates<T>(
    sorted: &[T],
    label: impl Fn(&T) -> Label + Copy,
    wanted: Label,
) -> impl Iterator<Item = &T> {
    let (named, classes) = sorted.split_at(
        sorted.len() - sorted.iter().rev().take_while(|item| label(item).is_class()).count(),
    );
    let first =
        if wanted.is_class() { 0 } else { named.partition_point(|item| label(item) < wanted) };
    named[first..]
        .iter()
        .take_while(move |item| wanted.is_class() || label(item) == wanted)
        .chain(classes)
}
