//! The best output for many inputs: Viterbi's algorithm along the input, with no product built.
//!
//! For each position in the input, the search keeps one *item* for each state that some path has
//! reached there, with the best such path's weight and last transition. A position takes two steps.
//! First the transitions that read nothing are relaxed until nothing improves, as Bellman and Ford
//! do, so costs may be negative. Then each item follows the transitions that read the next symbol,
//! which makes the items of the next position. At the end, the best final item is traced back.
//!
//! A state is entered only if it may read the next symbol, which a [`Lookahead`] tells in a few
//! instructions. And an input that has just one path in a small machine needs no search: see
//! [`OnlyPath`].
//!
//! # The bounded search
//!
//! In a spelling corrector, insertions reach much of the machine at every position. If no weight of
//! such a machine is better than one, a path can only get worse. Then only paths within a *bound*
//! are followed, and the bound is widened until one of them ends (iterative deepening).
//!
//! A transition of weight one is *free*. Any other costs at least the *toll*, the best of their
//! weights. A path that cannot afford another toll must go on by free transitions, and so is
//! dropped unless those may read the next three symbols.
//!
//! # Cost and limits
//!
//! A pass takes O(n m) for n symbols and m transitions, and usually touches few of them. Relaxing
//! could take longer, or never end on a cycle that improves the weight, so it is given up after 64
//! steps for each item. The outcome is then [`Outcome::Undecided`], as it is where weights are
//! signed, and the caller falls back on composition.

mod lookahead;
mod lookup;
mod only_path;
mod scratch;

use std::sync::Arc;

use self::lookahead::Lookahead;
pub use self::lookup::{GivenUp, Lookup};
use self::only_path::OnlyPath;
pub use self::scratch::Scratch;
use super::{Transducer, Transition};
use crate::base::{Groups, limits};
use crate::symbol::Symbol;
use crate::weight::{Rounding, Weight};

/// The search is bounded if more states than this can be reached before reading anything.
const WIDE_START: usize = 2_000;
/// A machine with at most this many states gets a table of its transitions for each ASCII
/// character.
const TABLED_STATES: usize = 2_000;
/// The number of ASCII characters.
const ASCII: usize = 128;
/// More relaxations than this for each item mean a cycle that improves the weight, or nearly as
/// slow a search.
const MOST_RELAXATIONS: usize = 64;
/// A position with more items than this takes long enough to look whether the job is to stop.
const MANY_ITEMS: usize = 64;

/// A transducer with the indexes that make searching it fast.
pub struct Search<W> {
    /// The machine that is searched.
    machine: Arc<Transducer<W>>,
    /// What each state may read next. A bounded search has `tolls` instead.
    lookahead: Vec<Lookahead<1>>,
    /// The positions of the transitions that read each ASCII character from each state, if that
    /// table is small.
    table: Option<Groups<u32>>,
    /// What finds the path of an input that has just one, if the machine is small.
    only_path: Option<OnlyPath>,
    /// What is known about the costs to come, if the search is bounded.
    tolls: Option<Tolls<W>>,
    /// Whether some weight is negative, so that a worse path may yet become the best.
    is_signed: bool,
    /// Whether every weight is one.
    pub is_unweighted: bool,
    /// Whether some path may weigh more than one.
    pub can_gain: bool,
    /// The differences between weights that count as ties.
    rounding: Rounding,
}

/// What a search found.
pub enum Outcome<W> {
    /// There is a best path.
    Found {
        /// The weight of the path.
        weight: W,
        /// What the path writes.
        output: Vec<Symbol>,
        /// Whether there is surely no other path.
        is_only: bool,
    },
    /// No path reads on after this many symbols, or ends there.
    Stuck(usize),
    /// The general algorithms must decide.
    Undecided,
}

/// What a bounded search knows about the costs to come.
struct Tolls<W> {
    /// The best weight of a transition that is not free.
    least: W,
    /// Whether some free transition reads nothing.
    has_free_silent: bool,
    /// Whether some free transition reads a class.
    has_free_class: bool,
    /// For each transition, what free ones can read after it.
    free: Vec<Lookahead<3>>,
}

impl<W: Weight> Tolls<W> {
    /// Surveys the transitions of a machine.
    fn new(machine: &Transducer<W>) -> Self {
        let is_free = |weight: &W| *weight == W::one();
        let transitions = machine.all_transitions();
        let weights = transitions.iter().map(|transition| &transition.weight);
        let least = weights.filter(|weight| !is_free(weight)).max_by(|one, other| one.rank(other));
        let free = transitions.iter().filter(|transition| is_free(&transition.weight));
        let of_states = lookahead::of_states(machine, is_free);
        Self {
            least: least.cloned().unwrap_or_else(W::zero),
            has_free_silent: free.clone().any(|transition| transition.input.is_epsilon()),
            has_free_class: free.clone().any(|transition| transition.input.is_class()),
            free: transitions.iter().map(|transition| of_states[transition.next.index()]).collect(),
        }
    }
}

/// The input that a path must read after the transition that it is taking.
enum Ahead<'a, W> {
    /// The next symbol, in a search without a bound.
    Unbounded(Lookahead<1>),
    /// The next three symbols, with what it costs not to read them for free.
    Bounded(Lookahead<3>, &'a Tolls<W>),
}

impl<W: Weight> Search<W> {
    /// Indexes a machine, in about linear time.
    pub fn new(machine: Arc<Transducer<W>>) -> Self {
        let starts = machine.initial().iter().map(|&(state, _)| state);
        let is_wide = machine.reached_silently(starts).len() > WIDE_START;
        let has_gain = machine.weights().any(|weight| weight.rank(&W::one()).is_gt());
        let is_unweighted = machine.weights().all(|weight| *weight == W::one());
        let is_bounded = is_wide && !has_gain;
        let is_signed = machine.weights().any(W::is_negative);
        let rounding = Rounding::of(machine.weights());
        Self {
            table: ascii_table(&machine),
            only_path: if is_signed { None } else { OnlyPath::new(&machine) },
            tolls: is_bounded.then(|| Tolls::new(&machine)),
            lookahead: if is_bounded {
                Vec::new()
            } else {
                lookahead::of_states(&machine, |_| true)
            },
            is_signed,
            is_unweighted,
            can_gain: has_gain || is_signed,
            rounding,
            machine,
        }
    }

    /// Returns the machine that is searched.
    pub fn machine(&self) -> &Transducer<W> {
        &self.machine
    }

    /// Finds the best path that reads an input.
    pub fn best<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        // What a beam finds must not depend on the lines that came before.
        if scratch.beam.is_full()
            && let Some(only_path) = &self.only_path
            && let Some((weight, output)) = only_path.find(&self.machine, input)
        {
            return Outcome::Found { weight, output, is_only: true };
        }
        scratch.make_room(self.machine.state_count());
        scratch.rounding = self.rounding;
        scratch.bound = self.tolls.is_some().then(W::one);
        loop {
            match self.pass(input, scratch) {
                Outcome::Stuck(_) if !scratch.cut.is_zero() => {
                    scratch.bound = Some(widened(scratch.bound.as_ref(), &scratch.cut));
                }
                outcome => return outcome,
            }
        }
    }

    /// Searches once, within the current bound.
    fn pass<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        scratch.clear();
        for (state, weight) in self.machine.initial() {
            scratch.offer(*state, weight.clone(), None, true);
        }
        let mut ahead = self.ahead(input);
        for position in 0..=input.len() {
            // After a stop, the general algorithms fail at once.
            let is_stopped = || scratch.current().len() > MANY_ITEMS && limits::proceed().is_err();
            if is_stopped() || !self.relax(scratch, &ahead) {
                return Outcome::Undecided;
            }
            let Some(&symbol) = input.get(position) else { break };
            ahead = self.ahead(&input[position + 1..]);
            let was_read = self.read(scratch, symbol, &ahead);
            if scratch.current().is_empty() {
                // A symbol that was read led nowhere only because of the one after it.
                return Outcome::Stuck(position + usize::from(was_read));
            }
        }
        if self.is_signed { Outcome::Undecided } else { self.best_ending(input, scratch) }
    }

    /// Returns the filter for the rest of the input.
    #[inline]
    fn ahead(&self, rest: &[Symbol]) -> Ahead<'_, W> {
        match &self.tolls {
            Some(tolls) => Ahead::Bounded(Lookahead::of_text(rest), tolls),
            None => Ahead::Unbounded(Lookahead::of_text(rest)),
        }
    }

    /// Follows the transitions that read nothing until no item improves. Returns whether that came
    /// to an end.
    #[inline]
    fn relax<'a>(&'a self, scratch: &mut Scratch<'a, W>, ahead: &Ahead<W>) -> bool {
        let mut relaxations = 0;
        while let Some(at) = scratch.dequeue() {
            relaxations += 1;
            if relaxations > MOST_RELAXATIONS * scratch.current().len() {
                return false;
            }
            let silent = self.machine.reading_nothing(scratch.items[at].state);
            self.follow(scratch, at, silent.iter(), ahead);
        }
        true
    }

    /// Makes the items of the next position. Returns whether any transition reads the symbol.
    #[inline]
    fn read<'a>(&'a self, scratch: &mut Scratch<'a, W>, symbol: Symbol, ahead: &Ahead<W>) -> bool {
        let machine = &*self.machine;
        let code = symbol.number() as usize;
        let mut was_read = false;
        let floor = if self.is_unweighted { None } else { scratch.floor() };
        for at in scratch.advance() {
            if floor.as_ref().is_some_and(|floor| scratch.items[at].weight.rank(floor).is_lt()) {
                continue;
            }
            let state = scratch.items[at].state;
            was_read |= match &self.table {
                Some(table) if code < ASCII => {
                    let positions = table[state.index() * ASCII + code].iter();
                    let tabled =
                        positions.map(|&position| &machine.all_transitions()[position as usize]);
                    self.follow(scratch, at, tabled, ahead)
                }
                _ => self.follow(scratch, at, machine.reading(state, symbol), ahead),
            };
        }
        was_read
    }

    /// Extends an item by those of the transitions after which the input may go on. Returns whether
    /// there were any at all.
    #[inline]
    fn follow<'a>(
        &'a self,
        scratch: &mut Scratch<'a, W>,
        at: usize,
        transitions: impl Iterator<Item = &'a Transition<W>>,
        ahead: &Ahead<W>,
    ) -> bool {
        let next = match ahead {
            Ahead::Unbounded(next) => next,
            Ahead::Bounded(text, tolls) => {
                return self.follow_affordable(scratch, at, transitions, text, tolls);
            }
        };
        let machine = &*self.machine;
        let before = scratch.items[at].weight.clone();
        let mut has_any = false;
        for transition in transitions {
            has_any = true;
            if self.lookahead[transition.next.index()].admits(next) {
                let first = machine.transitions(transition.next).first();
                let has_silent = first.is_some_and(|first| first.input.is_epsilon());
                let weight = before.times(&transition.weight);
                scratch.offer(transition.next, weight, Some((at as u32, transition)), has_silent);
            }
        }
        has_any
    }

    /// Does the work of [`Self::follow`] in a bounded search.
    #[inline]
    fn follow_affordable<'a>(
        &'a self,
        scratch: &mut Scratch<'a, W>,
        at: usize,
        transitions: impl Iterator<Item = &'a Transition<W>>,
        text: &Lookahead<3>,
        tolls: &Tolls<W>,
    ) -> bool {
        let machine = &*self.machine;
        let before = scratch.items[at].weight.clone();
        let with_toll = before.times(&tolls.least);
        let can_pay = scratch.allows(&with_toll);
        let can_pay_twice = can_pay && scratch.allows(&with_toll.times(&tolls.least));

        let mut has_any = false;
        for transition in transitions {
            // Classes come last, and need not be looked at if none can be afforded.
            if !can_pay && !tolls.has_free_class && transition.input.is_class() {
                break;
            }
            has_any = true;
            // These tests are hard to predict, so `|` and `&` make one branch of them.
            let is_free = transition.weight == W::one();
            let can_pay_later = can_pay_twice | (can_pay & is_free);
            let goes_on_free = tolls.free[machine.position(transition)].admits(text);
            if can_pay_later | ((can_pay | is_free) & goes_on_free) {
                let has_silent = can_pay_later || tolls.has_free_silent;
                let weight = before.times(&transition.weight);
                scratch.offer(transition.next, weight, Some((at as u32, transition)), has_silent);
            }
        }
        has_any
    }

    /// Picks the best of the paths that have read the whole input. Of equal ones, the earliest item
    /// wins.
    fn best_ending(&self, input: &[Symbol], scratch: &mut Scratch<W>) -> Outcome<W> {
        let mut best: Option<(W, usize)> = None;
        let mut endings = 0;
        for at in scratch.current().rev() {
            let item = &scratch.items[at];
            let weight = item.weight.times(self.machine.final_weight(item.state));
            if weight.is_zero() {
                continue;
            }
            endings += 1;
            if best.as_ref().is_none_or(|(known, _)| weight.rank(known).is_ge()) {
                best = Some((weight, at));
            }
        }
        match best {
            Some((weight, at)) if scratch.allows(&weight) => {
                // A bound or a beam may have hidden other paths.
                let is_only = endings == 1 && self.tolls.is_none() && !scratch.beam.has_cut;
                scratch.trace(at, input, weight, is_only)
            }
            _ => Outcome::Stuck(input.len()),
        }
    }
}

/// Returns the next bound, which admits the best path that was `cut` off. Growing by a quarter at
/// least keeps the passes few when costs are not whole numbers.
fn widened<W: Weight>(bound: Option<&W>, cut: &W) -> W {
    match bound.map(|bound| bound.power(&1.25.into())) {
        Some(Ok(wider)) if wider.rank(cut).is_le() => wider,
        _ => cut.clone(),
    }
}

/// Lists the transitions for each state and ASCII character, if the machine is small and names some
/// character.
fn ascii_table<W: Weight>(machine: &Transducer<W>) -> Option<Groups<u32>> {
    let mut named =
        machine.all_transitions().iter().filter_map(|transition| transition.input.symbol());
    if machine.state_count() > TABLED_STATES || named.all(|symbol| symbol.is_word()) {
        return None;
    }
    let mut table = Groups::default();
    for state in machine.states() {
        for code in 0..ASCII as u32 {
            let reading = machine.reading(state, Symbol::numbered(code));
            table.push(reading.map(|transition| machine.position(transition) as u32));
        }
    }
    Some(table)
}
