//! Any acceptor as a scorer of parts, by a subset construction that goes only where a search does.
//!
//! A history is the set of states that the words so far lead to, each with how far its best path falls
//! short of the best of all. From the start of a sentence that is exact. A part on its own may begin in
//! any state, and since its score is only a guess, just the best few states are kept.

use rustc_hash::FxHashMap;

use super::{Factor, History, Scorer, Step, UNKNOWN};
use crate::base::{Numbering, Result, limits};
use crate::strings::{StateId, Transducer, Transition};
use crate::symbol::Symbol;
use crate::weight::{Tropical, Weight};

/// A guess follows at most so many states.
const GUESSED_STATES: usize = 32;

/// An acceptor whose weights are costs.
pub struct Acceptor {
    machine: Transducer<Tropical>,
    /// The transitions that read each symbol, from any state. Those that read a class have `None`.
    by_symbol: FxHashMap<Option<Symbol>, Vec<Transition<Tropical>>>,
}

impl Acceptor {
    /// Prepares an acceptor. Fails unless each of its sentences has a best path.
    pub fn new<W: Weight>(machine: &Transducer<W>) -> Result<Self> {
        let machine = machine.map_weights(Tropical::scoring_as)?;
        if machine.epsilon_ranks().is_none() {
            // This fails if some cycle that reads nothing gains.
            machine.remove_epsilon(&limits::TRANSDUCER_SIZE)?;
        }
        let mut by_symbol: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for transition in machine.all_transitions().iter().filter(|own| !own.input.is_epsilon()) {
            by_symbol.entry(transition.input.symbol()).or_default().push(transition.clone());
        }
        Ok(Self { machine, by_symbol })
    }
}

impl Factor for Acceptor {
    fn scorer(&self) -> Box<dyn Scorer + '_> {
        let mut subsets = Numbering::default();
        subsets.number(Subset { members: Vec::new(), origin: Origin::Anywhere });
        Box::new(Subsets { acceptor: self, subsets })
    }
}

/// Where the paths of a subset come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// They are all those from the start.
    Start,
    /// They are all those from any state.
    Anywhere,
    /// They are only some of those.
    Somewhere,
}

/// A history.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Subset {
    /// Its states, the best first, each with what it falls short by.
    members: Vec<(StateId, Tropical)>,
    origin: Origin,
}

/// The histories of one search.
struct Subsets<'a> {
    acceptor: &'a Acceptor,
    subsets: Numbering<Subset>,
}

impl Subsets<'_> {
    /// Returns the step to some states and to those that follow by ε-transitions.
    fn step_to(&mut self, mut pending: Vec<(StateId, Tropical)>, mut origin: Origin) -> Step {
        let mut costs: FxHashMap<StateId, Tropical> = FxHashMap::default();
        while let Some((state, cost)) = pending.pop() {
            let is_new = |own: &Tropical| cost.rank(own).is_gt() && !cost.nearly(own);
            if costs.get(&state).is_none_or(is_new) {
                costs.insert(state, cost);
                let moves = self.acceptor.machine.reading_nothing(state).iter();
                pending.extend(moves.map(|own| (own.next, cost.times(&own.weight))));
            }
        }
        let mut members = Vec::from_iter(costs);
        members.sort_unstable_by(|one, other| other.1.rank(&one.1).then(one.0.cmp(&other.0)));
        if origin != Origin::Start && members.len() > GUESSED_STATES {
            members.truncate(GUESSED_STATES);
            origin = Origin::Somewhere;
        }
        let Some(&(_, best)) = members.first() else { return Step::IMPOSSIBLE };
        for (_, cost) in &mut members {
            *cost = cost.divide(&best);
        }
        let history = self.subsets.number(Subset { members, origin });
        Step { score: best.score(), history, reach: u16::MAX, is_possible: true }
    }
}

impl Scorer for Subsets<'_> {
    fn start(&mut self) -> (History, f64) {
        let step = self.step_to(self.acceptor.machine.initial().to_vec(), Origin::Start);
        (step.history, step.score)
    }

    fn step(&mut self, history: History, word: Symbol) -> Step {
        let acceptor = self.acceptor;
        let Subset { ref members, origin } = self.subsets.keys()[history as usize];
        let mut reached = Vec::new();
        if history == UNKNOWN {
            let lists =
                [Some(word), None].into_iter().filter_map(|key| acceptor.by_symbol.get(&key));
            let reading = lists.flatten().filter(|own| own.input.matches(word));
            reached.extend(reading.map(|own| (own.next, own.weight)));
        }
        for &(state, cost) in members {
            let reading = acceptor.machine.reading(state, word);
            reached.extend(reading.map(|own| (own.next, cost.times(&own.weight))));
        }
        if reached.is_empty() && origin == Origin::Somewhere {
            // One of the states that were left out may read the word, so the guess starts afresh.
            return self.step(UNKNOWN, word);
        }
        self.step_to(reached, origin)
    }

    fn end(&mut self, history: History) -> f64 {
        let mut best = Tropical::zero();
        for (state, cost) in &self.subsets.keys()[history as usize].members {
            best.add(&cost.times(self.acceptor.machine.final_weight(*state)));
        }
        best.score()
    }
}
