//! The best output for many inputs: Viterbi's algorithm along the input, with no product built.
//!
//! A state is entered only if it can read the next symbol. Transitions that read nothing are
//! relaxed until nothing improves, so costs may be negative. Where they reach much of the machine,
//! as those of a spelling corrector do, and no weight is better than one, only paths within a bound
//! are followed, and the bound is widened until one ends. A path that can afford no further cost
//! must then be able to read the next few symbols for free.

use std::sync::Arc;

use super::lookahead::{self, Lookahead};
use super::{Side, StateId, Transducer, Transition};
use crate::base::{Groups, post_order};
use crate::symbol::{Label, Symbol};
use crate::weight::{Rounding, Weight};

/// The search is bounded if this many states can be reached before reading anything.
const WIDE_START: usize = 2_000;
/// A machine with at most this many states gets a table of its transitions for each ASCII
/// character.
const TABLED_STATES: usize = 2_000;
const ASCII: usize = 128;

pub struct Search<W> {
    machine: Arc<Transducer<W>>,
    /// What each state may read next. A bounded search has `tolls` instead.
    lookahead: Vec<Lookahead<1>>,
    /// The positions of the transitions that read each ASCII character from each state, if that
    /// table is small.
    table: Option<Groups<u32>>,
    tolls: Option<Tolls<W>>,
    is_signed: bool,
    rounding: Rounding,
}

/// What a bounded search knows about the costs to come.
struct Tolls<W> {
    /// The best weight of a transition that is not free.
    least: W,
    /// Whether a free transition reads nothing, and whether one reads a class.
    has_free_silent: bool,
    has_free_class: bool,
    /// For each transition, what free ones can read after it.
    free: Vec<Lookahead<3>>,
}

impl<W: Weight> Tolls<W> {
    fn new(machine: &Transducer<W>) -> Self {
        let weights = machine
            .all_transitions()
            .iter()
            .map(|t| &t.weight)
            .filter(|&weight| *weight != W::one());
        let free = lookahead::of_states(machine, |weight| *weight == W::one());
        Self {
            least: weights.max_by(|a, b| a.rank(b)).cloned().unwrap_or_else(W::zero),
            has_free_silent: machine
                .all_transitions()
                .iter()
                .any(|t| t.input.is_epsilon() && t.weight == W::one()),
            has_free_class: machine
                .all_transitions()
                .iter()
                .any(|t| t.input.is_class() && t.weight == W::one()),
            free: machine.all_transitions().iter().map(|t| free[t.next.index()]).collect(),
        }
    }
}

/// The next symbol of the input and, in a bounded search, the next three.
type Ahead<'a, W> = (Lookahead<1>, Option<(&'a Tolls<W>, Lookahead<3>)>);

/// A state reached at some position, and the transition that led there from an earlier item.
struct Item<'a, W> {
    state: StateId,
    weight: W,
    from: Option<(u32, &'a Transition<W>)>,
    queued: bool,
    /// Whether a second path has reached it.
    is_shared: bool,
}

/// Memory that one thread reuses.
pub struct Scratch<'a, W> {
    items: Vec<Item<'a, W>>,
    /// For each state, its item, if that is one of the current position.
    places: Vec<u32>,
    first: usize,
    queue: std::collections::VecDeque<u32>,
    bound: Option<W>,
    /// The best weight that the bound has cut off.
    cut: W,
    /// What rounding can explain in the machine that is being searched.
    rounding: Rounding,
}

pub enum Outcome<W> {
    /// The best path has this weight and output. If `is_only`, there is surely no other path.
    Found { weight: W, output: Vec<Symbol>, is_only: bool },
    /// No path reads on after this many symbols, or ends there.
    Stuck(usize),
    /// The general algorithms must decide.
    Undecided,
}

impl<'a, W: Weight> Scratch<'a, W> {
    /// Serves any machine of at most so many states.
    pub fn new(states: usize) -> Self {
        Self {
            items: Vec::new(),
            places: vec![0; states],
            first: 0,
            queue: Default::default(),
            bound: None,
            cut: W::zero(),
            rounding: Rounding::of::<W>([]),
        }
    }

    #[inline]
    fn allows(&mut self, weight: &W) -> bool {
        let beyond = self.bound.as_ref().is_some_and(|bound| weight.rank(bound).is_lt());
        if beyond && weight.rank(&self.cut).is_gt() {
            self.cut = weight.clone();
        }
        !beyond
    }

    #[inline]
    fn offer(
        &mut self,
        state: StateId,
        weight: W,
        from: Option<(u32, &'a Transition<W>)>,
        has_silent: bool,
    ) {
        if !self.allows(&weight) {
            return;
        }
        let mut at = self.places[state.index()] as usize;
        match self.items.get_mut(at).filter(|item| at >= self.first && item.state == state) {
            Some(item) => {
                item.is_shared = true;
                if weight.rank(&item.weight).is_le()
                    || self.rounding.explains(&weight, &item.weight)
                {
                    return;
                }
                item.weight = weight;
                item.from = from;
            }
            None => {
                at = self.items.len();
                self.places[state.index()] = at as u32;
                self.items.push(Item { state, weight, from, queued: false, is_shared: false });
            }
        }
        if has_silent && !std::mem::replace(&mut self.items[at].queued, true) {
            self.queue.push_back(at as u32);
        }
    }
}

impl<W: Weight> Search<W> {
    pub fn new(machine: Arc<Transducer<W>>) -> Self {
        let reading = |state, code| {
            machine.reading(state, Symbol::numbered(code)).map(|t| machine.position(t) as u32)
        };
        let row = |state| (0..ASCII as u32).map(move |code| reading(state, code));
        let names_characters = || {
            machine
                .all_transitions()
                .iter()
                .any(|t| t.input.symbol().is_some_and(|own| !own.is_word()))
        };
        let is_tabled = machine.state_count() <= TABLED_STATES && names_characters();
        let table = is_tabled.then(|| machine.states().flat_map(row).collect());
        let silent =
            |state| machine.reading_nothing(StateId::at(state)).iter().map(|t| t.next.index());
        let starts = machine.initial().iter().map(|(state, _)| state.index());
        let is_wide = post_order(machine.state_count(), starts, silent).0.len() > WIDE_START;
        let is_bounded = is_wide && machine.weights().all(|weight| weight.rank(&W::one()).is_le());
        let tolls = is_bounded.then(|| Tolls::new(&machine));
        let lookahead =
            if is_bounded { Vec::new() } else { lookahead::of_states(&machine, |_| true) };
        let is_signed = machine.weights().any(W::is_negative);
        Self {
            is_signed,
            rounding: Rounding::of(machine.weights()),
            lookahead,
            table,
            tolls,
            machine,
        }
    }

    /// The machine that is searched.
    pub fn machine(&self) -> &Transducer<W> {
        &self.machine
    }

    /// Finds the best path that reads an input.
    pub fn best<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        scratch.rounding = self.rounding;
        scratch.bound = self.tolls.as_ref().map(|_| W::one());
        loop {
            scratch.cut = W::zero();
            match self.pass(input, scratch) {
                Outcome::Stuck(_) if !scratch.cut.is_zero() => {
                    // Growing by a quarter at least keeps the passes few when costs are not whole
                    // numbers.
                    let wider =
                        scratch.bound.as_ref().and_then(|bound| bound.power(&1.25.into()).ok());
                    scratch.bound = wider.into_iter().chain([scratch.cut.clone()]).min_by(W::rank);
                }
                outcome => return outcome,
            }
        }
    }

    /// Extends an item by those of the transitions after which the input may go on. Says whether
    /// there were any at all.
    #[inline]
    fn follow<'a>(
        &'a self,
        scratch: &mut Scratch<'a, W>,
        at: usize,
        transitions: impl Iterator<Item = &'a Transition<W>>,
        (next, bounded): &Ahead<W>,
    ) -> bool {
        let (machine, before) = (&*self.machine, scratch.items[at].weight.clone());
        let Some((tolls, text)) = bounded else {
            return transitions.fold(false, |_, t| {
                if self.lookahead[t.next.index()].admits(next) {
                    let has_silent =
                        machine.transitions(t.next).first().is_some_and(|t| t.input.is_epsilon());
                    scratch.offer(
                        t.next,
                        before.times(&t.weight),
                        Some((at as u32, t)),
                        has_silent,
                    );
                }
                true
            });
        };
        let with_toll = before.times(&tolls.least);
        let can_pay = scratch.allows(&with_toll);
        let can_pay_twice = can_pay && scratch.allows(&with_toll.times(&tolls.least));
        let mut any = false;
        // Classes come last, and need not be looked at if none can be afforded.
        for t in transitions.take_while(|t| can_pay || tolls.has_free_class || !t.input.is_class())
        {
            let is_free = t.weight == W::one();
            let has_more = can_pay_twice | (can_pay & is_free);
            if has_more | ((can_pay | is_free) & tolls.free[machine.position(t)].admits(text)) {
                scratch.offer(
                    t.next,
                    before.times(&t.weight),
                    Some((at as u32, t)),
                    has_more || tolls.has_free_silent,
                );
            }
            any = true;
        }
        any
    }

    fn pass<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        let machine = &*self.machine;
        let wanted = |rest| {
            (
                Lookahead::of_text(rest),
                self.tolls.as_ref().map(|tolls| (tolls, Lookahead::of_text(rest))),
            )
        };
        let mut ahead = wanted(input);
        scratch.items.clear();
        scratch.queue.clear();
        scratch.first = 0;
        machine
            .initial()
            .iter()
            .for_each(|(state, weight)| scratch.offer(*state, weight.clone(), None, true));
        for position in 0..=input.len() {
            let mut relaxed = 0;
            while let Some(at) = scratch.queue.pop_front().map(|at| at as usize) {
                let (state, count) = (scratch.items[at].state, scratch.items.len() - scratch.first);
                (scratch.items[at].queued, relaxed) = (false, relaxed + 1);
                // So many relaxations mean a cycle that improves the weight, or nearly as slow a
                // search.
                if relaxed > 64 * count {
                    return Outcome::Undecided;
                }
                self.follow(scratch, at, machine.reading_nothing(state).iter(), &ahead);
            }
            let Some(&symbol) = input.get(position) else { break };
            let (current, mut was_read) = (
                std::mem::replace(&mut scratch.first, scratch.items.len())..scratch.items.len(),
                false,
            );
            ahead = wanted(&input[position + 1..]);
            let code = symbol.number() as usize;
            for at in current {
                let state = scratch.items[at].state;
                was_read |= match self.table.as_ref().filter(|_| code < ASCII) {
                    Some(table) => {
                        let positions = table[state.index() * ASCII + code].iter();
                        self.follow(
                            scratch,
                            at,
                            positions.map(|&t| &machine.all_transitions()[t as usize]),
                            &ahead,
                        )
                    }
                    None => self.follow(scratch, at, machine.reading(state, symbol), &ahead),
                };
            }
            if scratch.first == scratch.items.len() {
                return Outcome::Stuck(position + usize::from(was_read));
            }
        }
        let ends = (scratch.first..scratch.items.len()).rev().map(|at| {
            (scratch.items[at].weight.times(machine.final_weight(scratch.items[at].state)), at)
        });
        let mut ends = ends.filter(|(weight, _)| !weight.is_zero());
        if self.is_signed {
            return Outcome::Undecided;
        }
        let Some((mut weight, mut at)) = ends.next() else { return Outcome::Stuck(input.len()) };
        let mut is_only = self.tolls.is_none();
        for (other_weight, other) in ends {
            is_only = false;
            if other_weight.rank(&weight).is_ge() {
                weight = other_weight;
                at = other;
            }
        }
        if scratch.allows(&weight) {
            trace(&scratch.items, at, input, weight, is_only)
        } else {
            Outcome::Stuck(input.len())
        }
    }
}

/// Reads the output off the path that ends in an item.
fn trace<W>(
    items: &[Item<W>],
    mut at: usize,
    mut input: &[Symbol],
    weight: W,
    mut is_only: bool,
) -> Outcome<W> {
    let mut output = Vec::with_capacity(input.len() + 8);
    while let Some((before, t)) = items[at].from {
        let read = if t.input.is_epsilon() { None } else { input.split_off_last().copied() };
        if t.output == Label::COPY {
            output.extend(read);
        } else {
            output.extend(t.label(Side::Output).example());
            is_only &= !t.output.is_class();
        }
        is_only &= !items[at].is_shared;
        at = before as usize;
    }
    output.reverse();
    Outcome::Found { weight, output, is_only: is_only && !items[at].is_shared }
}
