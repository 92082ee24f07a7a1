//! Composition, ε-removal and determinization over pairs of labels, in one pass.
//!
//! A state of the result is a set of pairs of states, with the order of silent moves that `compose`
//! describes. Most sets have one pair. Where paths with the same labels matter, a set holds a pair
//! twice if several paths lead to it, so two ways to end show that there are such paths.

use rustc_hash::FxHashMap;

use super::table::{Atom, EPSILON, Step, Table};
use crate::base::{Groups, Numbering, limits};

/// The work may be so many times the size of the operands and of the states that are one pair,
/// besides [`ALLOWANCE`]. Other states earn nothing, as there may be exponentially many.
const WORK_PER_STEP: usize = 20;
/// So much work is always allowed.
const ALLOWANCE: usize = 3_000_000;

/// What becomes of several paths with the same pairs of labels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repeats {
    /// They count as one.
    Ignored,
    /// There is no result.
    Refused,
}

/// A state of each machine, and whether the left one is barred from a silent move. These are packed
/// into one word so that they hash quickly.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Pair(u64);

impl Pair {
    /// Packs the three parts.
    #[inline]
    fn new(left: u32, right: u32, is_barred: bool) -> Self {
        debug_assert!(right < 1 << 31, "the right state has 31 bits");
        Self(u64::from(left) << 32 | u64::from(right) << 1 | u64::from(is_barred))
    }

    /// Returns the three parts.
    #[inline]
    fn parts(self) -> (usize, usize, bool) {
        ((self.0 >> 32) as usize, (self.0 as u32 >> 1) as usize, self.0 & 1 == 1)
    }
}

/// A state of the result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subset {
    /// The set of one pair.
    One(Pair),
    /// Another set, by its number.
    Several(u32),
}

/// A transition of a pair.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    /// What it reads and what it writes.
    atoms: (Atom, Atom),
    /// The pair that it leads to.
    next: Pair,
}

/// A composition in progress.
struct Product<'a> {
    /// The machine that reads the input.
    left: &'a Table,
    /// The machine that writes the output.
    right: &'a Table,
    /// How often a set may hold a pair.
    most_copies: usize,
    /// The states of the result, which are also the list of work.
    states: Numbering<Subset>,
    /// The sets that do not have just one pair, each in order.
    sets: Numbering<Vec<Pair>>,
    /// The pairs of the state that is being expanded.
    members: Vec<Pair>,
    /// Their transitions, but for those that neither read nor write.
    moves: Vec<Move>,
    /// The number of transitions that have been looked at.
    work: usize,
}

impl Table {
    /// Returns the minimal composition that is deterministic in pairs of labels. There is none if it
    /// outgrows `limit` on the way, takes too much work or has paths that are refused, or if the job
    /// is stopped.
    pub fn compose(&self, right: &Self, repeats: Repeats, limit: usize) -> Option<Self> {
        Some(Product::new(self, right, repeats).run(limit)?.minimized())
    }
}

impl<'a> Product<'a> {
    /// Starts with no state.
    fn new(left: &'a Table, right: &'a Table, repeats: Repeats) -> Self {
        Self {
            left,
            right,
            most_copies: if repeats == Repeats::Refused { 2 } else { 1 },
            states: Numbering::default(),
            sets: Numbering::default(),
            members: Vec::new(),
            moves: Vec::new(),
            work: 0,
        }
    }

    /// Builds every state that the start leads to. Some may be dead.
    fn run(mut self, limit: usize) -> Option<Table> {
        if self.left.initial.len().saturating_mul(self.right.initial.len()) > limit {
            return None;
        }
        let mut starts = Vec::new();
        for &left in &self.left.initial {
            starts.extend(self.right.initial.iter().map(|&right| Pair::new(left, right, false)));
        }
        starts.sort_unstable();
        let initial = vec![self.state_of_several(starts.into_iter())];

        // An array that grows leaves its old copies in memory for a while, whereas room that is
        // never touched is free.
        let given = self.left.size() + self.right.size();
        let steps = Groups::with_capacity((32 * given).min(given + (1 << 20)).min(limit));
        let mut result = Table { initial, finals: Vec::new(), steps };
        let mut allowed = WORK_PER_STEP * given + ALLOWANCE;
        while let Some(&subset) = self.states.keys().get(result.finals.len()) {
            result.finals.push(self.expand(subset)?);
            let mut moves = std::mem::take(&mut self.moves);
            moves.sort_unstable();
            let runs = moves.chunk_by(|one, other| one.atoms == other.atoms);
            result.steps.push(runs.map(|alike| self.step(alike)));
            if matches!(subset, Subset::One(_)) {
                allowed += WORK_PER_STEP * (1 + result.steps[result.finals.len() - 1].len());
            }
            self.moves = moves;
            if result.size() > limit || self.work > allowed || limits::proceed().is_err() {
                return None;
            }
        }
        Some(result)
    }

    /// Returns the one transition for some that have the same labels, and are in order.
    #[inline]
    fn step(&mut self, alike: &[Move]) -> Step {
        let next = match alike {
            [only] => self.states.number(Subset::One(only.next)),
            _ => self.state_of_several(alike.iter().map(|each| each.next)),
        };
        let (input, output) = alike[0].atoms;
        Step { input, output, next }
    }

    /// Returns the state for some pairs, which are in order.
    fn state_of_several(&mut self, pairs: impl Iterator<Item = Pair>) -> u32 {
        let mut set: Vec<Pair> = Vec::new();
        for pair in pairs {
            if set.iter().nth_back(self.most_copies - 1) != Some(&pair) {
                set.push(pair);
            }
        }
        let subset = match set[..] {
            [only] => Subset::One(only),
            _ => Subset::Several(self.sets.number(set)),
        };
        self.states.number(subset)
    }

    /// Collects the transitions of a state in `moves`, and returns whether it is final. Returns
    /// nothing if it has two ways to end, and that is refused.
    fn expand(&mut self, subset: Subset) -> Option<bool> {
        self.members.clear();
        match subset {
            Subset::One(pair) => self.members.push(pair),
            Subset::Several(set) => self.members.extend(&self.sets.keys()[set as usize]),
        }
        self.moves.clear();
        let mut copies: FxHashMap<Pair, usize> = FxHashMap::default();
        let mut silent = Vec::new();
        let mut endings = 0;
        let mut done = 0;
        while let Some(&pair) = self.members.get(done) {
            let (left, right, _) = pair.parts();
            endings += usize::from(self.left.finals[left] && self.right.finals[right]);
            self.collect(pair, &mut silent);
            done += 1;

            if !silent.is_empty() && copies.is_empty() {
                for &member in &self.members {
                    *copies.entry(member).or_default() += 1;
                }
            }
            for next in silent.drain(..) {
                let count = copies.entry(next).or_default();
                if *count < self.most_copies {
                    *count += 1;
                    self.members.push(next);
                }
            }
        }
        (endings < 2 || self.most_copies == 1).then_some(endings > 0)
    }

    /// Adds the transitions of a pair to `moves`. Where one neither reads nor writes, its
    /// destination is added to `silent` instead.
    #[inline]
    fn collect(&mut self, pair: Pair, silent: &mut Vec<Pair>) {
        let (left, right, is_barred) = pair.parts();
        let lefts = &self.left.steps[left];
        let rights = &self.right.steps[right];
        let mut add = |atoms, next| match atoms {
            (EPSILON, EPSILON) => silent.push(next),
            _ => self.moves.push(Move { atoms, next }),
        };

        let mut silent_count = 0;
        for first in lefts {
            if first.output == EPSILON {
                silent_count += 1;
                if !is_barred {
                    add((first.input, EPSILON), Pair::new(first.next, right as u32, false));
                }
                continue;
            }
            let rest = &rights[rights.partition_point(|second| second.input < first.output)..];
            for second in rest.iter().take_while(|second| second.input == first.output) {
                add((first.input, second.output), Pair::new(first.next, second.next, false));
                self.work += 1;
            }
        }
        if silent_count < lefts.len() || self.left.finals[left] {
            for second in rights.iter().take_while(|second| second.input == EPSILON) {
                add(
                    (EPSILON, second.output),
                    Pair::new(left as u32, second.next, silent_count > 0),
                );
                self.work += 1;
            }
        }
        self.work += lefts.len() + 1;
    }
}
