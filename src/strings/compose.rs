//! Composition (Mohri, Pereira and Riley, "Weighted automata in text and speech processing").
//!
//! (L ∘ R)(x, z) is the sum over all y of L(x, y) · R(y, z). A state of the result is a pair of a
//! state of L and one of R. Where L can write a symbol that R can read, the two transitions make
//! one, with L's input, R's output and the product of their weights. Only the pairs that the start
//! leads to are built, breadth first.
//!
//! # Silent moves
//!
//! A transition of L that writes nothing, or one of R that reads nothing, is *silent*: its machine
//! moves alone. If both machines have such moves between two matched symbols, these could be
//! interleaved in many ways, and one pair of paths would be counted many times. So only one order
//! is allowed: all of L's silent moves come before R's. One bit in the pair enforces that. It is
//! set when R moves alone, bars L from moving alone, and is cleared by the next match.
//!
//! Two refinements keep the result small. The bit is not set where L has no silent move to bar.
//! And R does not move alone where L has only silent moves and is not final, which is a dead end.
//!
//! # Classes
//!
//! Two labels match on the symbols that they share. If either transition copies, the result is
//! narrowed to those. If neither does, they appear on no tape and are summed over, which makes one
//! path for each. Many such paths share a ladder of ε-transitions, on which each rung doubles their
//! number. An infinite such sum is an error, if a complete path uses it.
//!
//! # Cost
//!
//! For each pair of states, the d transitions of the side that has fewer are looked up among the D
//! of the other. That takes O(d log D) plus the matches. A class is tried against every label.
//!
//! Most of the time goes to finding pairs in a hash table. But inside a word of a lexicon, a pair
//! can only be reached by one silent move from one other pair, so it needs no place there. And
//! where a lattice meets a lexicon, most matches lead to states that share no next symbol. Bloom
//! filters tell that before the pair is made.

use std::vec::Drain;

use super::beam::{self, Beam};
use super::relabel::ways_to_fill;
use super::transducer::check_size;
use super::unfolding::{self, Unfolding};
use super::{Side, StateId, Transducer, Transition};
use crate::base::{Failure, Numbering, Result, limits};
use crate::symbol::Label;
use crate::weight::Weight;

/// A sum over at most so many symbols becomes parallel transitions.
const MOST_PARALLEL: usize = 64;

/// Which machines may make a silent move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Turn {
    /// Either machine may.
    Either = 0,
    /// Only the right machine may, as it has moved alone since the last match.
    Right = 1,
    /// Neither may, as the pair only stands for the entry of a ladder.
    Neither = 2,
}

/// A state of each machine and a [`Turn`], packed into one word so that it hashes quickly.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair(u64);

impl Pair {
    /// Packs the three parts.
    #[inline]
    fn new(left: StateId, right: StateId, turn: Turn) -> Self {
        debug_assert!(left.0.max(right.0) < 1 << 31, "each state has 31 bits");
        Self(u64::from(left.0) << 33 | u64::from(right.0) << 2 | turn as u64)
    }

    /// Returns the left state, the right state and the turn.
    #[inline]
    fn parts(self) -> (StateId, StateId, Turn) {
        let turn = match self.0 & 3 {
            0 => Turn::Either,
            1 => Turn::Right,
            _ => Turn::Neither,
        };
        (StateId((self.0 >> 33) as u32), StateId((self.0 >> 2) as u32 & (u32::MAX >> 1)), turn)
    }
}

/// A composition in progress.
struct Composer<'a, W> {
    /// The machine that reads the input.
    left: &'a Transducer<W>,
    /// The machine that writes the output.
    right: &'a Transducer<W>,
    /// The left states whose pairs, if a silent move of the left machine reaches them, are reached
    /// in no other way.
    links: &'a [bool],
    /// The states of the result, which are also the list of work.
    pairs: Numbering<Pair>,
    /// The transitions found so far for the pair that is being expanded.
    outgoing: Vec<Transition<W>>,
    /// The destinations of transitions that sum over an open class.
    open_sums: Vec<StateId>,
    /// The transitions that sum over a large class. Each leads to a state of its own for now.
    large_sums: Vec<LargeSum>,
}

/// A sum over many symbols, which is to become a ladder.
struct LargeSum {
    /// The state where the ladder starts.
    entry: StateId,
    /// The state where it ends.
    next: StateId,
    /// The number of its paths.
    ways: usize,
}

impl<W: Weight> Transducer<W> {
    /// Returns the trim composition, which has one path for each pair of matching paths.
    pub fn compose(&self, right: &Self) -> Result<Self> {
        self.compose_within(right, (&limits::TRANSDUCER_SIZE).into())
    }

    /// Composes like [`Self::compose`], but fails once the result outgrows `limit`.
    pub fn compose_within(&self, right: &Self, limit: limits::Cap) -> Result<Self> {
        let mut composer = Composer::new(self, right);
        let room = (4 * (self.size() + right.size()))
            .min(100 * self.size().min(right.size()))
            .min(limit.size / 8);
        let mut result = unfolding::whole(&mut composer, room, limit)?;
        drop(composer.pairs);

        if !composer.large_sums.is_empty() {
            result = result.with_ladders(&composer.large_sums, limit)?;
        }
        let live = result.live_states();
        if composer.open_sums.iter().any(|state| live[state.index()]) {
            return Err(Failure::OpenSum);
        }
        Ok(result.keep_states(&live))
    }

    /// Composes like [`Self::compose`], but keeps only what lies within a beam, if this is a lattice.
    pub(super) fn compose_in_beam(&self, right: &Self, beam: &mut Beam) -> Result<Self> {
        if let Some(order) = beam.order(self) {
            let mut composer = Composer::new(self, right);
            let result = beam::within(&mut composer, &order, beam)?;
            if composer.open_sums.is_empty() && composer.large_sums.is_empty() {
                return Ok(result);
            }
        }
        self.compose(right)
    }

    /// Gives each sum its paths. The k-th rung from the end has 2ᵏ, so the bits of their number say
    /// which rungs the entry leads to.
    fn with_ladders(&self, sums: &[LargeSum], limit: limits::Cap) -> Result<Self> {
        let mut builder = self.skeleton();
        for (state, transition) in self.edges() {
            builder.add(state, transition.clone());
        }
        for &LargeSum { entry, mut next, mut ways } in sums {
            loop {
                if ways % 2 == 1 {
                    builder.add(entry, Transition::epsilon(W::one(), next));
                }
                ways /= 2;
                if ways == 0 {
                    break;
                }
                let rung = builder.add_state();
                builder.add(rung, Transition::epsilon(W::one(), next));
                builder.add(rung, Transition::epsilon(W::one(), next));
                next = rung;
            }
            check_size(builder.finals.len(), limit)?;
        }
        Ok(builder.finish())
    }
}

impl<W: Weight> Unfolding<W> for Composer<'_, W> {
    /// Pairs each initial state of one machine with each of the other.
    fn initial(&mut self, limit: limits::Cap) -> Result<Vec<(StateId, W)>> {
        let mut initial = Vec::new();
        for (left_state, left_weight) in self.left.initial() {
            check_size(initial.len() + self.right.initial().len(), limit)?;
            for (right_state, right_weight) in self.right.initial() {
                let state = self.state(*left_state, *right_state, Turn::Either);
                initial.push((state, left_weight.times(right_weight)));
            }
        }
        Ok(initial)
    }

    #[inline]
    fn expand(&mut self, pair: StateId) -> (W, Drain<'_, Transition<W>>) {
        let (left, right, turn) = self.pairs.keys()[pair.index()].parts();
        if turn == Turn::Neither {
            return (W::zero(), self.outgoing.drain(..));
        }
        self.collect(left, right, turn);
        (
            self.left.final_weight(left).times(self.right.final_weight(right)),
            self.outgoing.drain(..),
        )
    }

    #[inline]
    fn pair_count(&self) -> usize {
        self.pairs.len()
    }

    fn left_state(&self, pair: StateId) -> StateId {
        self.pairs.keys()[pair.index()].parts().0
    }
}

impl<'a, W: Weight> Composer<'a, W> {
    /// Starts with no pair.
    fn new(left: &'a Transducer<W>, right: &'a Transducer<W>) -> Self {
        Self {
            left,
            right,
            links: left.silent_links(),
            pairs: Numbering::default(),
            outgoing: Vec::new(),
            open_sums: Vec::new(),
            large_sums: Vec::new(),
        }
    }

    /// Returns the state of the result for a pair, which is queued if it is new.
    #[inline]
    fn state(&mut self, left: StateId, right: StateId, turn: Turn) -> StateId {
        StateId(self.pairs.number(Pair::new(left, right, turn)))
    }

    /// Collects the transitions of a pair in `outgoing`.
    #[inline]
    fn collect(&mut self, left_state: StateId, right_state: StateId, turn: Turn) {
        // The left transitions are sorted by input, so they are reached through their positions.
        let lefts = self.left.transitions(left_state);
        let left = |at: &u32| &lefts[*at as usize];
        let order = self.left.by_output(left_state);
        let silent_count = order.iter().take_while(|at| left(at).output.is_epsilon()).count();
        let (left_silent, writing) = order.split_at(silent_count);
        let right_silent = self.right.reading_nothing(right_state);
        let reading = &self.right.transitions(right_state)[right_silent.len()..];

        if turn == Turn::Either {
            for transition in left_silent.iter().map(left) {
                let next = if self.links[transition.next.index()] {
                    StateId(self.pairs.append(Pair::new(transition.next, right_state, turn)))
                } else {
                    self.state(transition.next, right_state, turn)
                };
                self.outgoing.push(transition.leading_to(next));
            }
        }
        if !writing.is_empty() || self.left.is_final(left_state) {
            let turn = if left_silent.is_empty() { Turn::Either } else { Turn::Right };
            for transition in right_silent {
                let next = self.state(left_state, transition.next, turn);
                self.outgoing.push(transition.leading_to(next));
            }
        }

        if writing.len() <= reading.len() {
            for first in writing.iter().map(left) {
                for run in candidates(reading, |second| second.input, first.label(Side::Output)) {
                    for second in run {
                        self.join(first, second);
                    }
                }
            }
        } else {
            for second in reading {
                for run in candidates(writing, |at| left(at).label(Side::Output), second.input) {
                    for at in run {
                        self.join(left(at), second);
                    }
                }
            }
        }
    }

    /// Whether a pair surely can neither go on nor end.
    #[inline]
    fn is_dead_end(&self, left_state: StateId, right_state: StateId) -> bool {
        let written = self.left.next_symbols(Side::Output)[left_state.index()];
        // The right machine's filters are not made until one can tell something.
        written != u64::MAX
            && written & self.right.next_symbols(Side::Input)[right_state.index()] == 0
    }

    /// Adds what a left and a right transition do together, if their labels match.
    #[inline]
    fn join(&mut self, first: &Transition<W>, second: &Transition<W>) {
        let Some(middle) = first.label(Side::Output).meet(second.input) else { return };
        if self.is_dead_end(first.next, second.next) {
            return;
        }
        let mut next = self.state(first.next, second.next, Turn::Either);

        let mut input = first.input;
        let mut output = second.output;
        let mut ways = 1;
        if first.output == Label::COPY {
            input = middle;
        } else if second.output == Label::COPY {
            output = middle;
        } else if let Some(count) = ways_to_fill::<W>(middle) {
            ways = count;
        } else {
            self.open_sums.push(next);
        }
        if ways > MOST_PARALLEL {
            let entry =
                StateId(self.pairs.append(Pair::new(first.next, second.next, Turn::Neither)));
            self.large_sums.push(LargeSum { entry, next, ways });
            next = entry;
            ways = 1;
        }
        let transition = Transition::new(input, output, first.weight.times(&second.weight), next);
        self.outgoing.extend(std::iter::repeat_n(transition, ways));
    }
}

/// Returns the two runs of a list sorted by label that may share a symbol with `wanted`: one of
/// single symbols, and then the classes, which sort last.
#[inline]
fn candidates<T>(sorted: &[T], label: impl Fn(&T) -> Label, wanted: Label) -> [&[T]; 2] {
    let class_count = sorted.iter().rev().take_while(|item| label(item).is_class()).count();
    let (named, classes) = sorted.split_at(sorted.len() - class_count);
    if wanted.is_class() {
        return [named, classes];
    }
    let rest = &named[named.partition_point(|item| label(item) < wanted)..];
    let count = rest.iter().take_while(|item| label(item) == wanted).count();
    [&rest[..count], classes]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::testing::{paths, random_machine, relation};
    use crate::symbol::Class;
    use crate::weight::ExactReal;

    #[test]
    fn each_pair_of_matching_paths_is_one_path() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let left = random_machine(&mut random);
            let right = random_machine(&mut random);
            let mut expected = Vec::new();
            for ((input, written), first) in paths(&left) {
                for ((read, output), second) in paths(&right) {
                    if written == read {
                        expected.push(((input.clone(), output), first.times(&second)));
                    }
                }
            }
            let found = paths(&left.compose(&right).unwrap());
            assert_eq!(found.len(), expected.len());
            assert_eq!(relation(found), relation(expected));
        }
    }

    #[test]
    fn a_sum_over_a_large_class_is_small_and_has_a_path_for_each_symbol() {
        let class = Label::of_class(Class::of_chars([('\u{100}', '\u{4e8}')])).unwrap();
        let writer = Transducer::<ExactReal>::path([(Label::EPSILON, class)]);
        let both = writer.compose(&writer.inverse()).unwrap();
        assert!(both.size() < 50);
        assert_eq!(paths(&both).len(), 1001);
    }

    #[test]
    fn a_beam_keeps_true_paths_and_all_of_them_if_it_cuts_none() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut cuts = 0;
        for width in (1..4).cycle().take(300) {
            let left = random_machine(&mut random);
            let right = random_machine(&mut random);
            let mut beam = Beam::new(width);
            let mut all = paths(&left.compose(&right).unwrap());
            for path in paths(&left.compose_in_beam(&right, &mut beam).unwrap()) {
                all.swap_remove(all.iter().position(|own| *own == path).unwrap());
            }
            assert!(all.is_empty() || beam.has_cut);
            cuts += usize::from(!all.is_empty());
        }
        assert!((20..280).contains(&cuts), "{cuts}");
    }
}
