//! The states and transitions of a rewriting machine, built breadth first from its start.

use std::collections::{BTreeMap, BTreeSet};

use super::promises::{Conditions, Place, Places, Promises};
use super::{Direction, Matches, Rule, boundaries};
use crate::base::{Numbering, Result};
use crate::strings::subset::{Cover, split_labels};
use crate::strings::{Builder, StateId, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// A state with its sets takes about as much memory as so many transitions.
const STATE_SIZE: usize = 100;

/// How much input a replacement has read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Match {
    /// It has read nothing.
    Empty,
    /// It has read at least one symbol.
    NotEmpty,
}

/// A replacement in progress.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Replacement {
    /// The rule, and the state of its change.
    place: Place,
    /// How much it has read so far.
    matched: Match,
}

/// A state of the result.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// The replacement in progress, if there is one.
    inside: Option<Replacement>,
    /// The replacement that has ended since the last symbol was read, if one has.
    just_replaced: Option<Match>,
    /// The left contexts in progress, besides those that start here.
    left: Places,
    /// The guesses about the input to come.
    promises: Promises,
}

/// A set of symbols that no label of any rule splits.
#[derive(Clone, Copy)]
struct Atom {
    /// The label for the set.
    label: Label,
    /// One of its symbols, which can stand for all in running an acceptor.
    example: Symbol,
}

/// A compilation in progress.
pub struct Compiler<'a, W> {
    /// The changes.
    rules: &'a [Rule<W>],
    /// The patterns and the contexts of the rules.
    conditions: &'a Conditions<W>,
    /// The direction, which the rules have already been turned for.
    direction: Direction,
    /// Which of the matches at one place may be rewritten.
    matches: Matches,
    /// The whole alphabet, in parts.
    atoms: Vec<Atom>,
    /// The states of the result, which are also the list of work.
    states: Numbering<State>,
    /// The result so far.
    builder: Builder<W>,
}

impl<'a, W: Weight> Compiler<'a, W> {
    /// Prepares to compile some rules.
    pub fn new(
        rules: &'a [Rule<W>],
        conditions: &'a Conditions<W>,
        direction: Direction,
        matches: Matches,
    ) -> Self {
        let changes = rules.iter().flat_map(|rule| rule.change.labels());
        let mut labels = changes.chain(conditions.lefts.labels()).chain(conditions.rights.labels());
        Self {
            rules,
            conditions,
            direction,
            matches,
            atoms: atoms(&mut labels),
            states: Numbering::default(),
            builder: Builder::with_states(0),
        }
    }

    /// Builds every state that the start leads to. Some may be dead.
    pub fn compile(mut self) -> Result<Transducer<W>> {
        let (first, last) = self.direction.order(boundaries());
        let left = self.conditions.remember(&Places::new(), first);
        let start = StateId(self.states.number(State { left, ..State::default() }));
        self.builder.initial.push((start, W::one()));

        while let Some(state) = self.states.keys().get(self.builder.finals.len()).cloned() {
            let source = self.builder.add_state();
            self.builder.check_size(STATE_SIZE * self.states.len())?;
            if let Some(replacement) = state.inside {
                self.continue_replacement(source, &state, replacement);
                self.end_replacement(source, &state, replacement);
                continue;
            }

            // After an empty match a symbol must be copied, or there would be no end of them.
            let applicable = match state.just_replaced {
                Some(Match::Empty) => BTreeSet::new(),
                _ => self.conditions.applicable(&state.left),
            };
            self.start_replacements(source, &state, &applicable);
            if let Some(promises) = self.pass_over(&state, &applicable) {
                self.copy_symbol(source, &state.left, &promises);
                if self.conditions.can_end(promises, last) {
                    self.builder.add_final(source, W::one());
                }
            }
        }
        Ok(self.builder.finish())
    }

    /// Adds a transition, and queues its destination if that is new.
    fn add(&mut self, source: StateId, input: Label, output: Label, weight: &W, next: State) {
        let next = StateId(self.states.number(next));
        self.builder.add(source, Transition::new(input, output, weight.clone(), next));
    }

    /// Adds the ways to start the change of each applicable rule.
    fn start_replacements(&mut self, source: StateId, state: &State, applicable: &BTreeSet<u32>) {
        debug_assert!(state.promises.rivals.is_empty(), "rivals run only beside a replacement");
        let mut rivals = Places::new();
        if self.matches == Matches::Longest {
            rivals
                .extend(applicable.iter().filter_map(|&rule| self.conditions.patterns.start(rule)));
        }
        for &rule in applicable {
            for (start, weight) in self.rules[rule as usize].change.initial() {
                let mut next = state.clone();
                let place = Place { rule, state: *start };
                next.inside = Some(Replacement { place, matched: Match::Empty });
                next.promises.rivals = rivals.clone();
                self.add(source, Label::EPSILON, Label::EPSILON, weight, next);
            }
        }
    }

    /// Adds the transitions of the change in progress, one for each atom that they read and write.
    fn continue_replacement(&mut self, source: StateId, state: &State, replacement: Replacement) {
        let Place { rule, state: at } = replacement.place;
        for transition in self.rules[rule as usize].change.transitions(at) {
            let place = Place { rule, state: transition.next };
            for (input, read) in parts(&self.atoms, transition.input) {
                let Some(mut after) = self.after_reading(state, read) else { continue };
                let matched = if read.is_some() { Match::NotEmpty } else { replacement.matched };
                after.inside = Some(Replacement { place, matched });

                let outputs = match transition.output {
                    Label::COPY => vec![(Label::COPY, read)],
                    output => parts(&self.atoms, output),
                };
                for (output, written) in outputs {
                    let mut next = after.clone();
                    let seen =
                        if self.direction == Direction::Simultaneous { read } else { written };
                    if let Some(symbol) = seen {
                        next.left = self.conditions.remember(&next.left, symbol);
                    }
                    self.add(source, input, output, &transition.weight, next);
                }
            }
        }
    }

    /// Returns a state with the promises that are left after a symbol or none, unless it breaks
    /// one.
    fn after_reading(&self, state: &State, read: Option<Symbol>) -> Option<State> {
        let Some(symbol) = read else { return Some(state.clone()) };
        let promises = self.conditions.read(&state.promises, symbol)?;
        Some(State {
            inside: state.inside,
            just_replaced: None,
            left: state.left.clone(),
            promises,
        })
    }

    /// Ends the change in progress if it can end here. The right context is then owed, and longer
    /// matches are barred.
    fn end_replacement(&mut self, source: StateId, state: &State, replacement: Replacement) {
        let Place { rule, state: at } = replacement.place;
        let change = &self.rules[rule as usize].change;
        // An empty match right after another match would be a second one at the same site.
        let is_repeat = replacement.matched == Match::Empty && state.just_replaced.is_some();
        if !change.is_final(at) || is_repeat {
            return;
        }
        let Some(context) = self.conditions.rights.start(rule) else { return };

        let mut next =
            State { inside: None, just_replaced: Some(replacement.matched), ..state.clone() };
        if !self.conditions.rights.accepts(context) {
            next.promises.owed.insert(context);
        }
        next.promises.barred_patterns.append(&mut next.promises.rivals);
        self.add(source, Label::EPSILON, Label::EPSILON, change.final_weight(at), next);
    }

    /// Returns the promises of a path that starts no replacement here, unless an obligatory rule
    /// surely applies.
    fn pass_over(&self, state: &State, applicable: &BTreeSet<u32>) -> Option<Promises> {
        let obligatory = applicable.iter().filter(|&&rule| !self.rules[rule as usize].is_optional);
        let patterns = obligatory.filter_map(|&rule| self.conditions.patterns.start(rule));
        let mut promises = state.promises.clone();
        if state.just_replaced.is_none() {
            return self.conditions.bar(promises, patterns.collect());
        }
        // No empty match is allowed here, so only the longer ones are barred.
        promises.barred_patterns.extend(patterns);
        Some(promises)
    }

    /// Adds a transition that copies each atom which breaks no promise.
    fn copy_symbol(&mut self, source: StateId, left: &Places, promises: &Promises) {
        for at in 0..self.atoms.len() {
            let Atom { label, example } = self.atoms[at];
            if let Some(promises) = self.conditions.read(promises, example) {
                let left = self.conditions.remember(left, example);
                let next = State { inside: None, just_replaced: None, left, promises };
                self.add(source, label, Label::COPY, &W::one(), next);
            }
        }
    }
}

/// Splits the alphabet into the sets of symbols that some labels tell apart. The boundaries are not
/// told apart, and are no examples.
fn atoms(labels: &mut dyn Iterator<Item = Label>) -> Vec<Atom> {
    let ends = Class::of_symbols(boundaries());
    let mut distinct: BTreeMap<Label, Vec<()>> = BTreeMap::new();
    for label in labels {
        distinct.entry(label).or_default();
    }
    distinct.remove(&Label::EPSILON);
    for end in boundaries() {
        distinct.remove(&end.into());
    }

    let mut atoms = Vec::new();
    for (label, _) in split_labels(distinct, Cover::Alphabet) {
        let example = match label.class() {
            Some(class) => class.difference(&ends).examples(1).pop(),
            None => label.symbol().filter(|symbol| !boundaries().contains(symbol)),
        };
        if let Some(example) = example {
            atoms.push(Atom { label, example });
        }
    }
    atoms
}

/// Returns the atoms of a label, each with a symbol of it. ε is its own part, and has no symbol.
fn parts(atoms: &[Atom], label: Label) -> Vec<(Label, Option<Symbol>)> {
    if label.class().is_none() {
        return vec![(label, label.symbol())];
    }
    let within = atoms.iter().filter(|atom| label.matches(atom.example));
    within.map(|atom| (atom.label, Some(atom.example))).collect()
}
