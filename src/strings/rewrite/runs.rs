//! Sets of runs through the acceptors of patterns and contexts, which started at different places.
//!
//! This is the subset construction, done on demand: each set gets a number, and its steps are
//! remembered. Left alone, a pattern such as `a` Σ{0,63} `b` has a set for each way to have seen
//! `a` among the last 63 symbols. But the youngest of those runs completes wherever an older one
//! does. So a run is dropped from a set if the other runs of its acceptor *cover* it.
//!
//! Whether they do is found by following them side by side, in search of a text that only the one
//! run completes. No run starts on the way, so there is usually little to search. The same search
//! finds demands that contradict or imply each other. All searches share an allowance that grows
//! with the construction. When it is spent, runs and demands are kept, which is safe.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::outline::Outline;
use crate::base::{Numbering, id};
use crate::symbol::{Label, Symbol};

/// The steps that the searches may take before the construction has earned any.
const FIRST_ALLOWANCE: usize = 500_000;
/// The steps of search that each step of the construction earns.
const ALLOWANCE_PER_STEP: usize = 4;
/// The steps of search that each new combination of demands earns.
const ALLOWANCE_PER_DEMAND: usize = 64;
/// Following so many runs over one symbol counts as a further step.
const RUNS_PER_STEP: usize = 8;

id! {
    /// A state of one of the acceptors.
    Place
}

/// The number of a set of runs. The default is the empty set.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunSet(u32);

/// What the text ahead must be like.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Demands {
    /// The sets of which one run each must complete.
    pub owed: Vec<RunSet>,
    /// The runs that must not complete.
    pub barred: RunSet,
}

/// What it means that a run is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Completion {
    /// It decides the matter, whatever follows. That holds for the text ahead.
    Decides,
    /// It holds for this position alone. That is so for the text behind.
    Passes,
}

/// What follows a final state of an acceptor.
#[derive(Clone, Copy)]
pub enum Sequel {
    /// Nothing does, so the run is complete.
    End,
    /// A run starts at this place.
    Start(Place),
}

/// What is known of a place.
struct Node {
    /// The first place of its acceptor, which stands for that.
    acceptor: Place,
    /// Where its transitions are among those of all places.
    steps: Range<usize>,
    /// What follows it, if it is final.
    sequel: Option<Sequel>,
}

/// The question whether some text completes a run of each of some sets, and no run of another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    /// The sets that must complete. There is at least one.
    wanted: Vec<Vec<Place>>,
    /// The runs that must not.
    avoided: Vec<Place>,
}

/// Some deterministic acceptors, and the sets of runs through them that have come up.
pub struct Runs {
    /// What it means that a run is complete.
    completion: Completion,
    /// One symbol for each set of symbols that the acceptors tell apart.
    alphabet: Vec<Symbol>,
    /// The places of all acceptors, one acceptor after another.
    nodes: Vec<Node>,
    /// The transitions of all places. Those of one place are sorted by label.
    steps: Vec<(Label, Place)>,
    /// The places of each set, in order.
    sets: Numbering<Vec<Place>>,
    /// The cache of [`Self::after`].
    successors: FxHashMap<(RunSet, Symbol), RunSet>,
    /// The cache of [`Self::union`].
    unions: FxHashMap<(RunSet, RunSet), RunSet>,
    /// The cache of [`Self::simplified`].
    simplest: FxHashMap<Demands, Option<Demands>>,
    /// The answers that searches have found.
    answers: FxHashMap<Question, bool>,
    /// The steps that searches may still take.
    allowance: usize,
}

impl Runs {
    /// The set with no run.
    pub const NONE: RunSet = RunSet(0);

    /// Starts with no acceptor.
    pub fn new(completion: Completion, alphabet: Vec<Symbol>) -> Self {
        let mut sets = Numbering::default();
        sets.number(Vec::new());
        Self {
            completion,
            alphabet,
            nodes: Vec::new(),
            steps: Vec::new(),
            sets,
            successors: FxHashMap::default(),
            unions: FxHashMap::default(),
            simplest: FxHashMap::default(),
            answers: FxHashMap::default(),
            allowance: FIRST_ALLOWANCE,
        }
    }

    /// Returns the first place of the acceptor that is added next.
    pub fn next_place(&self) -> Place {
        Place::at(self.nodes.len())
    }

    /// Adds an acceptor, and returns where it starts, unless it has no strings.
    pub fn add(&mut self, outline: &Outline, sequel: Sequel) -> Option<Place> {
        let start = outline.start?;
        let acceptor = self.next_place();
        for state in &outline.states {
            let first = self.steps.len();
            let moved =
                state.steps.iter().map(|&(label, next)| (label, Place(acceptor.0 + next.0)));
            self.steps.extend(moved);
            let sequel = state.is_final.then_some(sequel);
            self.nodes.push(Node { acceptor, steps: first..self.steps.len(), sequel });
        }
        Some(Place(acceptor.0 + start.0))
    }

    /// Returns a number that the places of one acceptor share. It grows as acceptors are added.
    pub fn acceptor(&self, place: Place) -> Place {
        self.nodes[place.index()].acceptor
    }

    /// Returns the transitions of a place.
    fn steps(&self, place: Place) -> &[(Label, Place)] {
        &self.steps[self.nodes[place.index()].steps.clone()]
    }

    /// Whether a run that is at a place is complete.
    pub fn is_end(&self, place: Place) -> bool {
        matches!(self.nodes[place.index()].sequel, Some(Sequel::End))
    }

    /// Whether one of some runs is complete.
    fn has_end(&self, places: &[Place]) -> bool {
        places.iter().any(|&place| self.is_end(place))
    }

    /// Whether a run of a set is complete.
    pub fn is_complete(&self, set: RunSet) -> bool {
        self.has_end(self.places(set))
    }

    /// Returns where the runs of a set are.
    pub fn places(&self, set: RunSet) -> &[Place] {
        &self.sets.keys()[set.0 as usize]
    }

    /// Returns the place where a run starts when another reaches `place`, if one does.
    pub fn started_by(&self, place: Place) -> Option<Place> {
        match self.nodes[place.index()].sequel {
            Some(Sequel::Start(next)) => Some(next),
            _ => None,
        }
    }

    /// Returns the set of some runs, without those that the others cover.
    pub fn set(&mut self, mut places: Vec<Place>) -> RunSet {
        places.retain(|&place| self.is_end(place) || !self.steps(place).is_empty());
        places.sort_unstable();
        places.dedup();
        if let Some(known) = self.sets.find(&places) {
            return RunSet(known);
        }
        for at in (0..places.len()).rev() {
            let avoided = self.kin(&places, at);
            if !avoided.is_empty()
                && !self.may_exist(Question { wanted: vec![vec![places[at]]], avoided })
            {
                places.remove(at);
            }
        }
        RunSet(self.sets.number(places))
    }

    /// Returns the set of the chosen runs of another.
    pub fn select(&mut self, set: RunSet, is_chosen: impl Fn(Place) -> bool) -> RunSet {
        let places = self.places(set).iter().copied();
        if places.clone().all(&is_chosen) {
            return set;
        }
        let chosen = places.filter(|&place| is_chosen(place)).collect();
        self.set(chosen)
    }

    /// Returns the set of the runs of two others.
    pub fn union(&mut self, one: RunSet, other: RunSet) -> RunSet {
        let both = (one.min(other), one.max(other));
        if both.0 == Self::NONE || one == other {
            return both.1;
        }
        if let Some(&known) = self.unions.get(&both) {
            return known;
        }
        let union = self.set([self.places(one), self.places(other)].concat());
        self.unions.insert(both, union);
        union
    }

    /// Returns where the runs of a set are after a symbol, with those that they start there.
    pub fn after(&mut self, set: RunSet, symbol: Symbol) -> RunSet {
        if set == Self::NONE {
            return set;
        }
        if let Some(&known) = self.successors.get(&(set, symbol)) {
            return known;
        }
        self.allowance += ALLOWANCE_PER_STEP;
        let next = self.set(self.advance(self.places(set), symbol));
        self.successors.insert((set, symbol), next);
        next
    }

    /// Returns the same demands, without those that the others imply. Returns nothing if no text
    /// can meet them.
    pub fn simplified(&mut self, mut demands: Demands) -> Option<Demands> {
        if self.is_complete(demands.barred) {
            return None;
        }
        if demands.owed.is_empty() {
            return Some(demands);
        }
        demands.owed.sort_unstable();
        demands.owed.dedup();
        if let Some(known) = self.simplest.get(&demands) {
            return known.clone();
        }
        self.allowance += ALLOWANCE_PER_DEMAND;
        let simplest = self.simplify(&demands);
        self.simplest.insert(demands, simplest.clone());
        simplest
    }

    /// Does the work of [`Self::simplified`], where something is owed.
    fn simplify(&mut self, demands: &Demands) -> Option<Demands> {
        let mut owed = demands.owed.clone();
        let mut wanted: Vec<_> = owed.iter().map(|&set| self.places(set).to_vec()).collect();
        let mut barred = self.places(demands.barred).to_vec();
        if !self.may_exist(Question { wanted: wanted.clone(), avoided: barred.clone() }) {
            return None;
        }
        for at in (0..barred.len()).rev() {
            let acceptor = self.acceptor(barred[at]);
            if wanted.iter().flatten().any(|&place| self.acceptor(place) == acceptor) {
                let wanted = [&wanted[..], &[vec![barred[at]]]].concat();
                if !self.may_exist(Question { wanted, avoided: self.kin(&barred, at) }) {
                    barred.remove(at);
                }
            }
        }
        for at in (0..owed.len()).rev() {
            let mut others = wanted.clone();
            let mut avoided = others.remove(at);
            avoided.extend(&barred);
            avoided.sort_unstable();
            if !others.is_empty() && !self.may_exist(Question { wanted: others, avoided }) {
                wanted.remove(at);
                owed.remove(at);
            }
        }
        Some(Demands { owed, barred: self.set(barred) })
    }

    /// Returns the other places of a sorted list that belong to the same acceptor as one of them.
    fn kin(&self, places: &[Place], at: usize) -> Vec<Place> {
        let acceptor = self.acceptor(places[at]);
        let first = places.partition_point(|&other| other < acceptor);
        let own = places[first..].iter().take_while(|&&other| self.acceptor(other) == acceptor);
        own.copied().filter(|&other| other != places[at]).collect()
    }

    /// Does as [`Self::after`] does for plain lists, and drops no run that can read the symbol.
    fn advance(&self, places: &[Place], symbol: Symbol) -> Vec<Place> {
        let mut reached = Vec::new();
        for &place in places {
            for &(_, next) in Label::matching(self.steps(place), |step| step.0, symbol) {
                reached.push(next);
                reached.extend(self.started_by(next));
            }
        }
        reached.sort_unstable();
        reached.dedup();
        reached
    }

    /// Whether the text that a question asks for may exist. Only a no is sure.
    fn may_exist(&mut self, question: Question) -> bool {
        if let Some(&known) = self.answers.get(&question) {
            return known;
        }
        let mut questions = Numbering::default();
        questions.number(question);
        // Each question but the first came from an earlier one, by one symbol.
        let mut origins = vec![None];
        let mut done = 0;
        while let Some(question) = questions.keys().get(done) {
            let answer =
                self.answers.get(question).copied().or_else(|| self.plain_answer(question));
            if answer == Some(true) {
                for at in std::iter::successors(Some(done), |&at| origins[at]) {
                    self.answers.insert(questions.keys()[at].clone(), true);
                }
                return true;
            }
            if answer.is_none() {
                let cost = 1 + (question.wanted.len() + question.avoided.len()) / RUNS_PER_STEP;
                for next in self.after_each_symbol(question) {
                    if self.allowance == 0 {
                        return true;
                    }
                    self.allowance = self.allowance.saturating_sub(cost);
                    questions.number(next);
                    origins.resize(questions.len(), Some(done));
                }
            }
            done += 1;
        }
        self.answers.extend(questions.keys().iter().map(|question| (question.clone(), false)));
        false
    }

    /// Answers a question if that takes no further symbol.
    fn plain_answer(&self, Question { wanted, avoided }: &Question) -> Option<bool> {
        let is_avoided = |place: &Place| avoided.binary_search(place).is_ok();
        if wanted.iter().any(|places| places.iter().all(is_avoided)) {
            Some(false)
        } else if self.has_end(avoided) {
            (self.completion == Completion::Decides).then_some(false)
        } else {
            let is_found = wanted.iter().all(|places| self.has_end(places));
            let is_unopposed = wanted.len() == 1 && avoided.is_empty();
            (is_found || is_unopposed || self.allowance == 0).then_some(true)
        }
    }

    /// Returns what a question becomes after each symbol that the text can go on with.
    fn after_each_symbol(&self, Question { wanted, avoided }: &Question) -> Vec<Question> {
        let is_open =
            |places: &&Vec<Place>| self.completion == Completion::Passes || !self.has_end(places);
        let open: Vec<&Vec<Place>> = wanted.iter().filter(is_open).collect();
        let mut symbols = Vec::new();
        for &(label, _) in open[0].iter().flat_map(|&place| self.steps(place)) {
            match label.symbol() {
                Some(symbol) => symbols.push(symbol),
                None => symbols.extend(self.alphabet.iter().filter(|&&own| label.matches(own))),
            }
        }
        let after = |symbol| Question {
            wanted: open.iter().map(|places| self.advance(places, symbol)).collect(),
            avoided: self.advance(avoided, symbol),
        };
        symbols.into_iter().map(after).collect()
    }
}
