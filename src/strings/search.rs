//! The best output for many inputs: Viterbi's algorithm along the input, with no product built.
//!
//! A state is entered only if it can read the next symbol. Transitions that read nothing are relaxed until nothing
//! improves, so costs may be negative. Where they reach much of the machine, as those of a spelling corrector do, and no
//! weight is better than one, only paths within a bound are followed, and the bound is widened until one ends.

use std::sync::Arc;

use super::{Side, StateId, StringMachine, Transducer, Transition};
use crate::base::{Groups, Result, post_order};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Neighbours in a cascade are composed beforehand while the result is no larger than this, or than four times the two.
const JOINED_SIZE: usize = 400_000;
/// The search is bounded if this many states can be reached before reading anything.
const WIDE_START: usize = 2_000;
const END: u64 = 1 << 63;

fn bit(symbol: Symbol) -> u64 {
    1 << (symbol.number() % 63)
}

pub struct Search<W> {
    /// The machine as a cascade, with as few stages as is practical.
    stages: Vec<Arc<Transducer<W>>>,
    /// For each state of the first stage, a bit for each symbol that it may read next, and one if it may end.
    lookahead: Vec<u64>,
    /// For each state, the best weight among its transitions that read nothing, if the search is bounded.
    cheapest_silent: Option<Vec<W>>,
    is_signed: bool,
}

/// A state reached at some position, and the transition that led there from an earlier item.
struct Item<'a, W> {
    state: StateId,
    weight: W,
    from: Option<(u32, &'a Transition<W>)>,
    queued: bool,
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
}

pub enum Outcome<W> {
    Found(W, Vec<Symbol>),
    /// No path reads on after this many symbols, or ends there.
    Stuck(usize),
    /// The general algorithms must decide.
    Undecided,
}

impl<'a, W: Weight> Scratch<'a, W> {
    #[inline]
    fn allows(&mut self, weight: &W) -> bool {
        let beyond = self.bound.as_ref().is_some_and(|bound| weight.rank(bound).is_lt());
        if beyond && weight.rank(&self.cut).is_gt() {
            self.cut = weight.clone();
        }
        !beyond
    }

    #[inline]
    fn offer(&mut self, state: StateId, weight: W, from: Option<(u32, &'a Transition<W>)>, has_silent: bool) {
        if !self.allows(&weight) {
            return;
        }
        let mut at = self.places[state.index()] as usize;
        match self.items.get_mut(at).filter(|item| at >= self.first && item.state == state) {
            Some(item) if weight.rank(&item.weight).is_le() || weight.nearly(&item.weight) => return,
            Some(item) => (item.weight, item.from) = (weight, from),
            None => {
                at = self.items.len();
                self.places[state.index()] = at as u32;
                self.items.push(Item { state, weight, from, queued: false });
            }
        }
        if has_silent && !std::mem::replace(&mut self.items[at].queued, true) {
            self.queue.push_back(at as u32);
        }
    }
}

impl<W: Weight> Search<W> {
    pub fn new(machine: &StringMachine<W>) -> Result<Self> {
        let (mut stages, mut pending) = (Vec::<Arc<Transducer<W>>>::new(), vec![machine.clone()]);
        while let Some(machine) = pending.pop() {
            if let Some((left, right)) = machine.factors() {
                pending.extend([right, left]);
                continue;
            }
            let stage = machine.build()?;
            match stages.last_mut().and_then(|last| {
                Some((last.compose_within(&stage, JOINED_SIZE.max(4 * (last.size() + stage.size()))).ok()?, last))
            }) {
                Some((joined, last)) => *last = Arc::new(if pending.is_empty() { joined } else { joined.reduce() }),
                None => stages.push(stage),
            }
        }
        let first = &stages[0];
        let own = |state| {
            first.transitions(state).iter().fold(END * u64::from(first.is_final(state)), |all, t| {
                all | if t.input.is_class() { !END } else { t.input.symbol().map_or(0, bit) }
            })
        };
        let mut lookahead: Vec<u64> = first.states().map(own).collect();
        let sources = Groups::collect(
            first.state_count(),
            first.edges().filter(|(_, t)| t.input.is_epsilon()).map(|(state, t)| (t.next.index(), state.index())),
        );
        let mut changed: Vec<usize> = (0..first.state_count()).collect();
        while let Some(state) = changed.pop() {
            for &source in &sources[state] {
                changed.extend((lookahead[state] & !lookahead[source] != 0).then_some(source));
                lookahead[source] |= lookahead[state];
            }
        }
        let silent = |state| first.reading_nothing(StateId::at(state)).iter().map(|t| t.next.index());
        let is_wide =
            post_order(first.state_count(), first.initial().iter().map(|(state, _)| state.index()), silent).0.len()
                > WIDE_START;
        let cheapest = |state| {
            first.reading_nothing(state).iter().map(|t| t.weight.clone()).max_by(W::rank).unwrap_or_else(W::zero)
        };
        let cheapest_silent = (is_wide && first.weights().all(|weight| weight.rank(&W::one()).is_le()))
            .then(|| first.states().map(cheapest).collect());
        let is_signed = first.weights().any(W::is_negative);
        Ok(Self { is_signed, lookahead, cheapest_silent, stages })
    }

    pub fn scratch(&self) -> Scratch<'_, W> {
        Scratch {
            items: Vec::new(),
            places: vec![0; self.stages[0].state_count()],
            first: 0,
            queue: Default::default(),
            bound: None,
            cut: W::zero(),
        }
    }

    /// Whether the whole cascade is one machine.
    pub fn is_joined(&self) -> bool {
        self.stages.len() == 1
    }

    /// All paths for an input.
    pub fn paths(&self, input: &[Symbol]) -> Result<Transducer<W>> {
        self.stages.iter().try_fold(Transducer::string(input), |paths, stage| paths.compose(stage))
    }

    /// What the first stage makes of an input.
    pub fn best<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        scratch.bound = self.cheapest_silent.as_ref().map(|_| W::one());
        loop {
            scratch.cut = W::zero();
            match self.pass(input, scratch) {
                Outcome::Stuck(_) if !scratch.cut.is_zero() => {
                    // Growing by a quarter at least keeps the passes few when costs are not whole numbers.
                    let wider = scratch.bound.as_ref().and_then(|bound| bound.power(&1.25.into()).ok());
                    scratch.bound = wider.into_iter().chain([scratch.cut.clone()]).min_by(W::rank);
                }
                outcome => return outcome,
            }
        }
    }

    fn pass<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        let machine = &*self.stages[0];
        let wanted = |position: usize| input.get(position).map_or(END, |&symbol| bit(symbol));
        let has_silent = |state| machine.transitions(state).first().is_some_and(|t| t.input.is_epsilon());
        let follow = |scratch: &mut Scratch<'a, W>, at: usize, t: &'a Transition<W>, wanted: u64| {
            if self.lookahead[t.next.index()] & wanted != 0 {
                scratch.offer(
                    t.next,
                    scratch.items[at].weight.times(&t.weight),
                    Some((at as u32, t)),
                    has_silent(t.next),
                );
            }
        };
        scratch.items.clear();
        scratch.queue.clear();
        scratch.first = 0;
        machine.initial().iter().for_each(|(state, weight)| scratch.offer(*state, weight.clone(), None, true));
        for position in 0..=input.len() {
            let mut relaxed = 0;
            while let Some(at) = scratch.queue.pop_front().map(|at| at as usize) {
                let (state, count) = (scratch.items[at].state, scratch.items.len() - scratch.first);
                (scratch.items[at].queued, relaxed) = (false, relaxed + 1);
                // So many relaxations mean a cycle that improves the weight, or nearly as slow a search.
                if relaxed > 64 * count {
                    return Outcome::Undecided;
                }
                if self
                    .cheapest_silent
                    .as_ref()
                    .is_none_or(|cheapest| scratch.allows(&scratch.items[at].weight.times(&cheapest[state.index()])))
                {
                    machine.reading_nothing(state).iter().for_each(|t| follow(scratch, at, t, wanted(position)));
                }
            }
            let Some(&symbol) = input.get(position) else { break };
            let (current, mut was_read) =
                (std::mem::replace(&mut scratch.first, scratch.items.len())..scratch.items.len(), false);
            for at in current {
                for t in machine.reading(scratch.items[at].state, symbol) {
                    was_read = true;
                    follow(scratch, at, t, wanted(position + 1));
                }
            }
            if scratch.first == scratch.items.len() {
                return Outcome::Stuck(position + usize::from(was_read));
            }
        }
        let ends = (scratch.first..scratch.items.len())
            .rev()
            .map(|at| (scratch.items[at].weight.times(machine.final_weight(scratch.items[at].state)), at));
        match ends.filter(|(weight, _)| !weight.is_zero()).max_by(|a, b| a.0.rank(&b.0)) {
            _ if self.is_signed => Outcome::Undecided,
            Some((weight, at)) if scratch.allows(&weight) => Outcome::Found(weight, output(&scratch.items, at, input)),
            _ => Outcome::Stuck(input.len()),
        }
    }
}

fn output<W>(items: &[Item<W>], mut at: usize, mut input: &[Symbol]) -> Vec<Symbol> {
    let mut symbols = Vec::with_capacity(input.len() + 8);
    while let Some((before, t)) = items[at].from {
        let read = if t.input.is_epsilon() { None } else { input.split_off_last().copied() };
        symbols.extend(if t.output == Label::COPY { read } else { t.label(Side::Output).example() });
        at = before as usize;
    }
    symbols.reverse();
    symbols
}
