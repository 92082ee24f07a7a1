//! The expansion of a machine with flags, whole or as far as its best paths need.
//!
//! A state of the expansion is a state of the machine with a setting of each feature, and a flag
//! that is passed becomes an ε-transition. So paths are kept apart. A feature is *needed* in a state
//! if some path from there tests it before it sets it. Any other counts as unset, so that paths meet
//! again once their flags have done their work. The cost is linear in the result, which is
//! exponential in the number of features at worst.
//!
//! The best paths are found by A*, with the best way to an end that ignores the flags as its
//! estimate. That only chooses a part of the expansion, in which the general search runs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Action, Flagged, Setting, UNSET};
use crate::base::{Failure, Groups, Numbering, Result, limits};
use crate::strings::{Builder, Path, StateId, Transducer, Transition};
use crate::weight::{Cost, Weight};

/// An expansion up to this size is quickly made.
const SMALL: usize = 200_000;
/// A* first looks at so many states.
const FIRST_ROUND: usize = 256;
/// A* counts costs in steps of this size, so that rounding does not break ties.
const GRAIN: f64 = 1e-9;

/// The features that are set, in order, each with its setting.
type Settings = Vec<(u32, Setting)>;

/// A set of features, with a bit for each.
type Features = Vec<u64>;

fn contains(features: &[u64], feature: u32) -> bool {
    features[feature as usize / 64] >> (feature % 64) & 1 == 1
}

/// A transition into a state, as far as it matters to the features.
#[derive(Clone, Copy)]
struct Entry {
    /// The state that it leaves.
    source: StateId,
    /// Its flag, if it is one.
    action: Option<Action>,
}

/// The states of an expansion so far. It knows nothing of weights.
struct States {
    /// The distinct sets of needed features.
    feature_sets: Numbering<Features>,
    /// For each state of the machine, the number of the set that it needs.
    needed: Vec<u32>,
    /// The distinct settings. The first is that of the start.
    settings: Numbering<Settings>,
    /// The settings after a transition, by those before it, its flag and the set that is then needed.
    changes: FxHashMap<(u32, Option<Action>, u32), Option<u32>>,
    /// For each state of the expansion, that of the machine and the number of its settings.
    pairs: Numbering<(StateId, u32)>,
}

impl States {
    /// Finds the features that each state needs, by passing them backwards until nothing changes.
    fn new(entries: &Groups<Entry>, feature_count: usize) -> Self {
        let width = feature_count.div_ceil(64);
        let mut bits = vec![0_u64; entries.len() * width];
        let mut pending: Vec<usize> = (0..entries.len()).collect();
        let mut is_pending = vec![true; entries.len()];
        let mut passed = Features::new();
        while let Some(state) = pending.pop() {
            is_pending[state] = false;
            for &Entry { source, action } in &entries[state] {
                passed.clear();
                passed.extend_from_slice(&bits[state * width..][..width]);
                if let Some(action) = action {
                    let word = &mut passed[action.feature as usize / 64];
                    let bit = 1 << (action.feature % 64);
                    *word = if action.is_test() { *word | bit } else { *word & !bit };
                }
                let mut has_grown = false;
                for (own, &more) in bits[source.index() * width..].iter_mut().zip(&passed) {
                    has_grown |= more & !*own != 0;
                    *own |= more;
                }
                if has_grown && !std::mem::replace(&mut is_pending[source.index()], true) {
                    pending.push(source.index());
                }
            }
        }
        let mut feature_sets = Numbering::default();
        let needed = bits.chunks(width).map(|own| feature_sets.number(own.to_vec())).collect();
        let mut settings = Numbering::default();
        settings.number(Settings::new());
        Self {
            feature_sets,
            needed,
            settings,
            changes: FxHashMap::default(),
            pairs: Numbering::default(),
        }
    }

    /// Returns the state that a transition leads to from some settings, unless its flag bars it.
    fn after(&mut self, before: u32, action: Option<Action>, next: StateId) -> Option<StateId> {
        let needed = self.needed[next.index()];
        let change = || {
            let mut settings = self.settings.keys()[before as usize].clone();
            if let Some(action) = action {
                let place = settings.binary_search_by_key(&action.feature, |&(feature, _)| feature);
                let old = place.map_or(UNSET, |at| settings.remove(at).1);
                settings
                    .insert(place.unwrap_or_else(|at| at), (action.feature, action.after(old)?));
            }
            let needed = &self.feature_sets.keys()[needed as usize];
            settings.retain(|&(feature, setting)| setting != UNSET && contains(needed, feature));
            Some(self.settings.number(settings))
        };
        let settings = (*self.changes.entry((before, action, needed)).or_insert_with(change))?;
        Some(StateId(self.pairs.number((next, settings))))
    }
}

/// An expansion in progress.
struct Expansion<'a, W> {
    /// The machine with flags.
    flagged: &'a Flagged<W>,
    /// The states that have been reached.
    states: States,
    /// The initial states, each with its weight.
    initial: Vec<(StateId, W)>,
    /// The states that have been expanded, each with its final weight.
    finals: Vec<(StateId, W)>,
    /// Their transitions, each with the state that it leaves.
    transitions: Vec<(StateId, Transition<W>)>,
}

impl<'a, W: Weight> Expansion<'a, W> {
    /// Starts with the initial states.
    fn new(flagged: &'a Flagged<W>) -> Self {
        let machine = &flagged.machine;
        let entries = machine.edges().map(|(source, transition)| {
            let action = flagged.flags.action(transition.output);
            (transition.next.index(), Entry { source, action })
        });
        let entries = Groups::collect(machine.state_count(), entries);
        let mut states = States::new(&entries, flagged.flags.feature_count);
        let mut initial = Vec::new();
        for (state, weight) in machine.initial() {
            initial.push((StateId(states.pairs.number((*state, 0))), weight.clone()));
        }
        Self { flagged, states, initial, finals: Vec::new(), transitions: Vec::new() }
    }

    /// Returns the state of the machine that one of the expansion stands for.
    fn origin(&self, state: StateId) -> StateId {
        self.states.pairs.keys()[state.index()].0
    }

    /// Gives a state its transitions, and returns the position of the first.
    fn expand(&mut self, state: StateId, limit: limits::Cap) -> Result<usize> {
        let first = self.transitions.len();
        let (origin, settings) = self.states.pairs.keys()[state.index()];
        self.finals.push((state, self.flagged.machine.final_weight(origin).clone()));
        for transition in self.flagged.machine.transitions(origin) {
            let action = self.flagged.flags.action(transition.output);
            let Some(next) = self.states.after(settings, action, transition.next) else { continue };
            let expanded = match action {
                Some(_) => Transition::epsilon(transition.weight.clone(), next),
                None => transition.leading_to(next),
            };
            self.transitions.push((state, expanded));
        }
        // A change of settings takes about as much memory as a transition for each feature.
        let changes = self.states.changes.len() * self.flagged.flags.feature_count.min(8);
        let size = self.states.pairs.len() + self.transitions.len() + changes;
        limits::within(size, limit, "states and transitions in a machine without its flags")?;
        Ok(first)
    }

    /// Returns the trim machine of the states that have been expanded.
    fn machine(&self) -> Transducer<W> {
        let mut builder = Builder::with_states(self.states.pairs.len());
        builder.initial.clone_from(&self.initial);
        for (state, weight) in &self.finals {
            builder.add_final(*state, weight.clone());
        }
        for (state, transition) in &self.transitions {
            builder.add(*state, transition.clone());
        }
        builder.finish().trim()
    }
}

/// A state that A* has reached. The least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reached {
    /// How much more than the best path without flags any path through it costs, in grains.
    excess: u64,
    /// The fewest transitions from it to an end. This makes ties go straight there.
    distance: u64,
    /// The state.
    state: StateId,
}

/// Picks the best paths of a machine.
type Choose<'a, W> = &'a dyn Fn(&Transducer<W>) -> Result<Vec<Path<W>>>;

impl<W: Weight> Flagged<W> {
    /// Returns the trim transducer with a path for each one that the flags allow.
    pub fn expand(&self) -> Result<Arc<Transducer<W>>> {
        self.expand_within((&limits::SUBSET_SIZE).into())
    }

    /// Returns the expansion, unless it is much larger than the machine.
    pub fn expand_if_small(&self) -> Result<Option<Arc<Transducer<W>>>> {
        match self.expand_within((SMALL + 2 * self.machine.size()).into()) {
            Err(Failure::TooLarge { .. }) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn expand_within(&self, limit: limits::Cap) -> Result<Arc<Transducer<W>>> {
        if !self.has_flags() {
            return Ok(self.machine.clone());
        }
        self.expansion(limit).map(Arc::new)
    }

    /// Expands a machine that has flags.
    pub(super) fn expansion(&self, limit: limits::Cap) -> Result<Transducer<W>> {
        let mut expansion = Expansion::new(self);
        while expansion.finals.len() < expansion.states.pairs.len() {
            expansion.expand(StateId::at(expansion.finals.len()), limit)?;
        }
        Ok(expansion.machine().contract(0))
    }

    /// Returns the `count` best paths that `choose` would find in the expansion.
    pub fn best(&self, count: usize, choose: Choose<W>) -> Result<Vec<Path<W>>> {
        if let Some(small) = self.expand_if_small()? {
            return choose(&small);
        }
        match self.costs_to_end(&|weight| -weight.score()) {
            Ok(costs) if !self.machine.is_signed() => self.best_by_estimate(count, choose, &costs),
            _ => choose(&*self.expand()?),
        }
    }

    /// Returns the least cost from each state to an end, whatever the flags say.
    fn costs_to_end(&self, cost: &dyn Fn(&W) -> f64) -> Result<Vec<f64>> {
        let convert = |weight: &W| Cost::<true>::new(cost(weight)).ok_or(Failure::Unbounded);
        let totals = self.machine.map_weights(convert)?.totals_to_end()?;
        Ok(totals.iter().map(|total| -total.score()).collect())
    }

    /// Runs A*, and looks for the paths each time that the part which it has seen has doubled.
    fn best_by_estimate(
        &self,
        count: usize,
        choose: Choose<W>,
        costs: &[f64],
    ) -> Result<Vec<Path<W>>> {
        let distances = self.costs_to_end(&|_| 1.0)?;
        let grains = |cost: f64| (cost / GRAIN).round() as u64;
        let from_start = |(state, weight): &(StateId, W)| costs[state.index()] - weight.score();
        let least = self.machine.initial().iter().map(from_start).fold(f64::INFINITY, f64::min);

        let mut expansion = Expansion::new(self);
        let mut frontier = BinaryHeap::new();
        for (start, &(state, _)) in self.machine.initial().iter().zip(&expansion.initial) {
            let excess = grains(from_start(start) - least);
            frontier.push(Reverse(Reached { excess, distance: 0, state }));
        }
        let mut is_expanded = Vec::new();
        let mut round = FIRST_ROUND;
        while let Some(Reverse(Reached { excess, state, .. })) = frontier.pop() {
            is_expanded.resize(expansion.states.pairs.len(), false);
            if std::mem::replace(&mut is_expanded[state.index()], true) {
                continue;
            }
            if expansion.finals.len() == round {
                round *= 2;
                // Any path that is not seen yet goes through this state, or a worse one.
                let paths = choose(&expansion.machine())?;
                let is_safe = |path: &Path<W>| {
                    grains(-path.weight.score() - least) <= excess + path.steps.len() as u64
                };
                if paths.len() == count && paths.iter().all(is_safe) {
                    return Ok(paths);
                }
            }
            let first = expansion.expand(state, (&limits::SUBSET_SIZE).into())?;
            let before = costs[expansion.origin(state).index()];
            for (_, transition) in &expansion.transitions[first..] {
                let next = expansion.origin(transition.next).index();
                let detour = grains(costs[next] - transition.weight.score() - before);
                frontier.push(Reverse(Reached {
                    excess: excess.saturating_add(detour),
                    distance: distances[next] as u64,
                    state: transition.next,
                }));
            }
        }
        choose(&expansion.machine())
    }
}
