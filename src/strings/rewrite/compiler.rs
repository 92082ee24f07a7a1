//! The states and transitions of a rewriting machine, built breadth first from its start.

use std::collections::BTreeMap;

use super::outline::Outline;
use super::promises::{Conditions, Promises, Site};
use super::runs::{RunSet, Runs};
use super::{Direction, Matches, Prepared, Rule, boundaries};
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
    /// The number of the rule.
    rule: u32,
    /// The state of its change.
    state: StateId,
    /// The right sides of those of the rule's contexts whose left sides held at its start.
    contexts: RunSet,
    /// How much it has read so far.
    matched: Match,
}

/// A state of the result.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// The replacement in progress, if there is one.
    inside: Option<Replacement>,
    /// The match that has ended since the last symbol was read, if one has. An insertion is none.
    just_replaced: Option<Match>,
    /// Whether an insertion has ended since the last symbol was read.
    has_inserted: bool,
    /// The left contexts in progress, besides those that start here.
    left: RunSet,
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
    conditions: Conditions,
    /// The direction, which the rules have already been turned for.
    direction: Direction,
    /// The whole alphabet, in parts.
    atoms: Vec<Atom>,
    /// The states of the result, which are also the list of work.
    states: Numbering<State>,
    /// The result so far.
    builder: Builder<W>,
}

impl<'a, W: Weight> Compiler<'a, W> {
    /// Prepares to compile some rules.
    pub fn new(prepared: &'a Prepared<W>, direction: Direction, matches: Matches) -> Self {
        let Prepared { rules, scopes, sides } = prepared;
        let changes = rules.iter().flat_map(|rule| rule.change.labels());
        let atoms = atoms(&mut changes.chain(sides.keys().iter().flat_map(Outline::labels)));
        let alphabet: Vec<Symbol> = atoms.iter().map(|atom| atom.example).collect();
        Self {
            rules,
            conditions: Conditions::new(scopes, sides.keys(), &alphabet, matches),
            direction,
            atoms,
            states: Numbering::default(),
            builder: Builder::with_states(0),
        }
    }

    /// Builds every state that the start leads to. Some may be dead.
    pub fn compile(mut self) -> Result<Transducer<W>> {
        let (first, last) = self.direction.order(boundaries());
        let left = self.conditions.remember(Runs::NONE, first);
        let start = StateId(self.states.number(State { left, ..State::default() }));
        self.builder.initial.push((start, W::one()));

        while let Some(state) = self.states.keys().get(self.builder.finals.len()).cloned() {
            let source = self.builder.add_state();
            self.builder.check_size(STATE_SIZE * self.states.len())?;
            if let Some(replacement) = state.inside {
                self.continue_replacement(source, &state, replacement);
                self.end_replacement(source, &state, replacement);
            } else if let Some(promises) = self.offer_sites(source, &state) {
                self.copy_symbol(source, state.left, &promises);
                if self.conditions.can_end(&promises, last) {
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

    /// Adds the ways to start a replacement here. Returns the promises of a path that starts none,
    /// unless an obligatory rule surely applies.
    fn offer_sites(&mut self, source: StateId, state: &State) -> Option<Promises> {
        // After an empty match a symbol must be copied, or there would be no end of them.
        if state.just_replaced == Some(Match::Empty) {
            return Some(state.promises.clone());
        }
        let sites = self.conditions.applicable(state.left).into_iter();
        let (insertions, others): (Vec<Site>, Vec<Site>) =
            sites.partition(|site| self.rules[site.rule as usize].kind.is_insertion);

        let mut promises = state.promises.clone();
        if !state.has_inserted {
            self.start_replacements(source, state, &insertions, &promises);
            promises = self.pass_over(&promises, insertions, true)?;
        }
        // An empty match right after another match would be a second one at the same site.
        let may_be_empty = state.just_replaced.is_none();
        let competing = self.conditions.start_match(&promises, &others, may_be_empty);
        self.start_replacements(source, state, &others, &competing);
        self.pass_over(&promises, others, may_be_empty)
    }

    /// Adds the ways to start the change of each rule that has one of some sites.
    fn start_replacements(
        &mut self,
        source: StateId,
        state: &State,
        sites: &[Site],
        promises: &Promises,
    ) {
        for own in sites.chunk_by(|one, other| one.rule == other.rule) {
            let rule = own[0].rule;
            let contexts = self.conditions.right_contexts(own);
            for (start, weight) in self.rules[rule as usize].change.initial() {
                let inside = Replacement { rule, state: *start, contexts, matched: Match::Empty };
                let next = State { inside: Some(inside), promises: promises.clone(), ..*state };
                self.add(source, Label::EPSILON, Label::EPSILON, weight, next);
            }
        }
    }

    /// Returns the promises of a path that takes none of some sites, unless an obligatory one surely
    /// matches.
    fn pass_over(
        &mut self,
        promises: &Promises,
        mut sites: Vec<Site>,
        may_be_empty: bool,
    ) -> Option<Promises> {
        sites.retain(|site| !self.rules[site.rule as usize].kind.is_optional);
        self.conditions.bar(promises, &sites, may_be_empty)
    }

    /// Adds the transitions of the change in progress, one for each atom that they read and write.
    fn continue_replacement(&mut self, source: StateId, state: &State, replacement: Replacement) {
        let change = &self.rules[replacement.rule as usize].change;
        for transition in change.transitions(replacement.state) {
            for (input, read) in parts(&self.atoms, transition.input) {
                let Some(mut after) = self.after_reading(state, read) else { continue };
                let matched = if read.is_some() { Match::NotEmpty } else { replacement.matched };
                after.inside = Some(Replacement { state: transition.next, matched, ..replacement });

                let outputs = match transition.output {
                    Label::COPY => vec![(Label::COPY, read)],
                    output => parts(&self.atoms, output),
                };
                for (output, written) in outputs {
                    let mut next = after.clone();
                    let seen =
                        if self.direction == Direction::Simultaneous { read } else { written };
                    if let Some(symbol) = seen {
                        next.left = self.conditions.remember(next.left, symbol);
                    }
                    self.add(source, input, output, &transition.weight, next);
                }
            }
        }
    }

    /// Returns a state with the promises that are left after a symbol or none, unless it breaks
    /// one.
    fn after_reading(&mut self, state: &State, read: Option<Symbol>) -> Option<State> {
        let Some(symbol) = read else { return Some(state.clone()) };
        let promises = self.conditions.read(&state.promises, symbol)?;
        Some(State { inside: state.inside, left: state.left, promises, ..State::default() })
    }

    /// Ends the change in progress if it can end here.
    fn end_replacement(&mut self, source: StateId, state: &State, replacement: Replacement) {
        let Rule { change, kind } = &self.rules[replacement.rule as usize];
        if !change.is_final(replacement.state) {
            return;
        }
        let mut next = State { left: state.left, ..State::default() };
        if kind.is_insertion {
            next.just_replaced = state.just_replaced;
            next.has_inserted = true;
        } else if replacement.matched == Match::Empty && state.just_replaced.is_some() {
            // This would be a second match at the same site.
            return;
        } else {
            next.just_replaced = Some(replacement.matched);
        }
        if let Some(promises) = self.conditions.end_match(&state.promises, replacement.contexts) {
            let weight = change.final_weight(replacement.state);
            self.add(source, Label::EPSILON, Label::EPSILON, weight, State { promises, ..next });
        }
    }

    /// Adds a transition that copies each atom which breaks no promise.
    fn copy_symbol(&mut self, source: StateId, left: RunSet, promises: &Promises) {
        for at in 0..self.atoms.len() {
            let Atom { label, example } = self.atoms[at];
            if let Some(promises) = self.conditions.read(promises, example) {
                let left = self.conditions.remember(left, example);
                let next = State { left, promises, ..State::default() };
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
            // Otherwise other tools would be told of the boundaries, as symbols that do not pass.
            let open = label.class().filter(|class| class.is_open());
            let label = open.and_then(|class| Label::of_class(class.union(&ends))).unwrap_or(label);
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
