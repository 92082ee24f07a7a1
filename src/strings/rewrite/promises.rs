//! What a rewriting machine remembers of the text behind it, and promises about the text ahead.

use std::cell::RefCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::strings::{StateId, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A state of one of a rule's machines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The number of the rule.
    pub rule: u32,
    /// The state.
    pub state: StateId,
}

/// The states of several runs, which started at different positions or belong to different rules.
pub type Places = BTreeSet<Place>;

/// The guesses of a path about the input to come.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Promises {
    /// The right contexts that must complete.
    pub owed: Places,
    /// The patterns that must not complete with their right context.
    pub barred_patterns: Places,
    /// The right contexts that must not complete, as a barred pattern came before them.
    pub barred_contexts: Places,
    /// The patterns that started with the current match, and must not outlast it.
    pub rivals: Places,
}

/// One deterministic acceptor for each rule.
pub struct Acceptors<W>(Vec<Transducer<W>>);

impl<W: Weight> Acceptors<W> {
    /// Adds the acceptor of the next rule.
    pub fn push(&mut self, acceptor: Transducer<W>) {
        debug_assert!(acceptor.initial().len() <= 1 && !acceptor.has_epsilon());
        self.0.push(acceptor);
    }

    /// Returns the labels of all acceptors, with repeats.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.0.iter().flat_map(Transducer::labels)
    }

    /// Returns where a rule's acceptor starts, unless it has no strings.
    pub fn start(&self, rule: u32) -> Option<Place> {
        let &(state, _) = self.0[rule as usize].initial().first()?;
        Some(Place { rule, state })
    }

    /// Returns where each acceptor starts.
    fn starts(&self) -> impl Iterator<Item = Place> {
        (0..self.0.len() as u32).filter_map(|rule| self.start(rule))
    }

    /// Whether a run is complete.
    pub fn accepts(&self, place: Place) -> bool {
        self.0[place.rule as usize].is_final(place.state)
    }

    /// Whether a run can read any further symbol.
    fn can_go_on(&self, place: Place) -> bool {
        !self.0[place.rule as usize].transitions(place.state).is_empty()
    }

    /// Returns where a run is after a symbol, unless it is stuck.
    fn step(&self, Place { rule, state }: Place, symbol: Symbol) -> Option<Place> {
        let transition = self.0[rule as usize].reading(state, symbol).next()?;
        Some(Place { rule, state: transition.next })
    }

    /// Returns where those of some runs are that can read a symbol.
    fn advance(&self, places: &Places, symbol: Symbol) -> Places {
        places.iter().filter_map(|&place| self.step(place, symbol)).collect()
    }
}

/// The acceptors that say where rules apply.
pub struct Conditions<W> {
    /// The strings that each rule replaces.
    pub patterns: Acceptors<W>,
    /// The left context of each rule.
    pub lefts: Acceptors<W>,
    /// The right context of each rule.
    pub rights: Acceptors<W>,
    /// A cache of the left contexts that each symbol begins.
    begun: RefCell<FxHashMap<Symbol, Vec<Place>>>,
}

impl<W: Weight> Conditions<W> {
    /// Makes the conditions of no rules.
    pub fn new() -> Self {
        Self {
            patterns: Acceptors(Vec::new()),
            lefts: Acceptors(Vec::new()),
            rights: Acceptors(Vec::new()),
            begun: RefCell::default(),
        }
    }

    /// Returns the left contexts in progress after a symbol: those of `left` that go on, and those
    /// that the symbol begins.
    pub fn remember(&self, left: &Places, symbol: Symbol) -> Places {
        let mut left = self.lefts.advance(left, symbol);
        let begin =
            || self.lefts.starts().filter_map(|start| self.lefts.step(start, symbol)).collect();
        left.extend(self.begun.borrow_mut().entry(symbol).or_insert_with(begin).iter());
        // States that differ only by a context that is back at its start should be one.
        left.retain(|&place| Some(place) != self.lefts.start(place.rule));
        left
    }

    /// Returns the rules whose left context holds, given those in progress.
    pub fn applicable(&self, left: &Places) -> BTreeSet<u32> {
        let runs = self.lefts.starts().chain(left.iter().copied());
        runs.filter(|&place| self.lefts.accepts(place)).map(|place| place.rule).collect()
    }

    /// Bars some patterns, and the right contexts of those that are complete here. Returns nothing
    /// if a barred context is complete too.
    pub fn bar(&self, mut promises: Promises, patterns: Places) -> Option<Promises> {
        for place in patterns {
            if self.patterns.accepts(place) {
                promises.barred_contexts.extend(self.rights.start(place.rule));
            }
            if self.patterns.can_go_on(place) {
                promises.barred_patterns.insert(place);
            }
        }
        let is_broken = promises.barred_contexts.iter().any(|&place| self.rights.accepts(place));
        if is_broken { None } else { Some(promises) }
    }

    /// Returns the promises that are left after an input symbol, unless it breaks one.
    pub fn read(&self, promises: &Promises, symbol: Symbol) -> Option<Promises> {
        let mut owed = Places::new();
        for &place in &promises.owed {
            let next = self.rights.step(place, symbol)?;
            if !self.rights.accepts(next) {
                owed.insert(next);
            }
        }
        let next = Promises {
            owed,
            barred_patterns: Places::new(),
            barred_contexts: self.rights.advance(&promises.barred_contexts, symbol),
            rivals: self.patterns.advance(&promises.rivals, symbol),
        };
        self.bar(next, self.patterns.advance(&promises.barred_patterns, symbol))
    }

    /// Whether all promises are kept if the input ends here, with the boundary `end`.
    pub fn can_end(&self, mut promises: Promises, end: Symbol) -> bool {
        // Only contexts see the boundary.
        promises.barred_patterns.clear();
        self.read(&promises, end).is_some_and(|left_over| left_over.owed.is_empty())
    }
}
