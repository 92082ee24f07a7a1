//! Context-dependent rewrite rules, with the meaning that Mohri and Sproat give them ("An efficient
//! compiler for weighted rewrite rules"), built directly and without markers.
//!
//! The machine reads left to right. It knows which left contexts hold, and carries two kinds of
//! promise about the text to come: that a right context follows each replacement made, and that
//! none of the matches passed over completes. All of that is determined by the choices so far, so
//! each choice of sites and replacements is exactly one path.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::subset::disjoint;
use super::{Builder, Side, StateId, StringMachine, Transducer, Transition};
use crate::base::{Numbering, Result};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// The symbols that stand for the start and the end of the string in a context. No text has them:
/// they hold a space.
pub fn boundaries() -> [Symbol; 2] {
    ["⟨ BOS", "EOS ⟩"].map(Symbol::named)
}

pub struct RewriteRule<W> {
    pub change: StringMachine<W>,
    pub optional: bool,
    /// Acceptors, taken as sets.
    pub contexts: [StringMachine<W>; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Left contexts see the output, and right contexts the input.
    #[default]
    LeftToRight,
    RightToLeft,
    /// Both contexts see the input.
    Simultaneous,
}

/// A rule and a state of one of its deterministic acceptors.
type Place = (u32, StateId);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// The rule being applied and its state, and whether it has read anything.
    inside: Option<(Place, bool)>,
    /// Whether the last step was a replacement, and whether that one read anything.
    just_replaced: Option<bool>,
    /// Left contexts in progress, besides those that start here.
    left: BTreeSet<Place>,
    /// Right contexts that must complete.
    owed: BTreeSet<Place>,
    /// Patterns that must not complete with their right context, and those contexts.
    barred_patterns: BTreeSet<Place>,
    barred_contexts: BTreeSet<Place>,
    /// Patterns that started with the current match, and must not outlast it.
    rivals: BTreeSet<Place>,
}

struct Compiler<W> {
    changes: Vec<Arc<Transducer<W>>>,
    optional: Vec<bool>,
    patterns: Vec<Transducer<W>>,
    lefts: Vec<Transducer<W>>,
    rights: Vec<Transducer<W>>,
    /// The left contexts that a symbol begins.
    begun: RefCell<FxHashMap<Symbol, Vec<Place>>>,
}

/// All the rules in one pass. If `longest`, a match is the longest of those that start where it
/// does.
pub fn rewrite<W: Weight>(
    rules: &[RewriteRule<W>],
    direction: Direction,
    longest: bool,
) -> Result<Transducer<W>> {
    let (backwards, mut ends) = (direction == Direction::RightToLeft, boundaries());
    let turned = |machine: &StringMachine<W>| {
        if backwards { machine.reverse()?.build() } else { machine.build() }
    };
    // Rules under the same conditions act as one, whose change is the sum of theirs.
    let (mut kinds, mut compiler, mut sums) =
        (Numbering::default(), Compiler::new(), Vec::<Vec<_>>::new());
    for rule in rules {
        let [left, right] = [0, 1].map(|side| {
            within_text(&*turned(&rule.contexts[side ^ usize::from(backwards)])?)
                .support(Side::Input)
        });
        let (left, right) = (left?, right?);
        let kind = kinds.number((rule.optional, [&left, &right].map(outline))) as usize;
        if kind == sums.len() {
            compiler.optional.push(rule.optional);
            compiler.lefts.push(left);
            compiler.rights.push(right);
            sums.push(Vec::new());
        }
        sums[kind].push(rule.change.clone());
    }
    for terms in sums {
        let change = match &terms[..] {
            [only] => turned(only)?,
            _ => Arc::new(turned(&StringMachine::sum(terms))?.share_beginnings()),
        };
        compiler.patterns.push(change.support(Side::Input)?);
        compiler.changes.push(change);
    }
    if backwards {
        ends.reverse();
    }
    let machine =
        compiler.compile(direction != Direction::Simultaneous, longest, ends)?.contract(0).reduce();
    Ok(if backwards { machine.reverse() } else { machine })
}

/// All that tells one deterministic acceptor from another.
fn outline<W: Weight>(set: &Transducer<W>) -> impl Clone + Eq + std::hash::Hash + use<W> {
    (
        set.initial().first().map(|&(state, _)| state),
        set.states().map(|state| set.is_final(state)).collect::<Vec<_>>(),
        set.edges().map(|(state, t)| (state, t.input, t.next)).collect::<Vec<_>>(),
    )
}

/// With classes that do not hold the boundaries, so that Σ in a context needs a real symbol.
fn within_text<W: Weight>(context: &Transducer<W>) -> Transducer<W> {
    let (mut builder, ends) = (context.skeleton(), Class::of_symbols(boundaries()));
    for (state, t) in context.edges() {
        let label =
            t.input.class().map_or(Some(t.input), |class| Label::of_class(class.difference(&ends)));
        label.into_iter().for_each(|label| {
            builder.add(state, Transition::new(label, Label::COPY, t.weight.clone(), t.next))
        });
    }
    builder.finish()
}

fn start<W: Weight>(acceptors: &[Transducer<W>], rule: u32) -> Option<Place> {
    Some((rule, acceptors[rule as usize].initial().first()?.0))
}

fn step<W: Weight>(
    acceptors: &[Transducer<W>],
    (rule, state): Place,
    symbol: Symbol,
) -> Option<Place> {
    Some((rule, acceptors[rule as usize].reading(state, symbol).next()?.next))
}

fn advance<W: Weight>(
    acceptors: &[Transducer<W>],
    places: &BTreeSet<Place>,
    symbol: Symbol,
) -> BTreeSet<Place> {
    places.iter().filter_map(|&place| step(acceptors, place, symbol)).collect()
}

fn accepts<W: Weight>(acceptors: &[Transducer<W>], &(rule, state): &Place) -> bool {
    acceptors[rule as usize].is_final(state)
}

impl<W: Weight> Compiler<W> {
    fn new() -> Self {
        let (changes, optional, patterns, lefts, rights, begun) = Default::default();
        Self { changes, optional, patterns, lefts, rights, begun }
    }

    fn rules(&self) -> std::ops::Range<u32> {
        0..self.changes.len() as u32
    }

    fn remember(&self, state: &mut State, symbol: Symbol) {
        state.left = advance(&self.lefts, &state.left, symbol);
        let begin = || {
            self.rules()
                .filter_map(|rule| step(&self.lefts, start(&self.lefts, rule)?, symbol))
                .collect()
        };
        state.left.extend(self.begun.borrow_mut().entry(symbol).or_insert_with(begin).iter());
        // So that states which differ only by a context that is back at its start are one.
        state.left.retain(|&place| Some(place) != start(&self.lefts, place.0));
    }

    /// Bars the right contexts of the patterns that are complete here. `None` if that breaks a
    /// promise at once.
    fn bar(&self, mut state: State, patterns: BTreeSet<Place>) -> Option<State> {
        let complete = patterns.iter().filter(|place| accepts(&self.patterns, place));
        state.barred_contexts.extend(complete.filter_map(|&(rule, _)| start(&self.rights, rule)));
        state.barred_patterns.extend(
            patterns
                .into_iter()
                .filter(|&(rule, at)| !self.patterns[rule as usize].transitions(at).is_empty()),
        );
        (!state.barred_contexts.iter().any(|place| accepts(&self.rights, place))).then_some(state)
    }

    /// The promises after an input symbol, unless it breaks one.
    fn read(&self, state: &State, symbol: Symbol) -> Option<State> {
        let mut owed: BTreeSet<Place> = state
            .owed
            .iter()
            .map(|&place| step(&self.rights, place, symbol))
            .collect::<Option<_>>()?;
        owed.retain(|place| !accepts(&self.rights, place));
        let (barred_contexts, rivals) = (
            advance(&self.rights, &state.barred_contexts, symbol),
            advance(&self.patterns, &state.rivals, symbol),
        );
        let next = State {
            inside: state.inside,
            left: state.left.clone(),
            owed,
            barred_contexts,
            rivals,
            ..State::default()
        };
        self.bar(next, advance(&self.patterns, &state.barred_patterns, symbol))
    }

    fn compile(
        &self,
        left_sees_output: bool,
        longest: bool,
        [first, last]: [Symbol; 2],
    ) -> Result<Transducer<W>> {
        let machines =
            self.changes.iter().map(|change| &**change).chain(&self.lefts).chain(&self.rights);
        let labels = machines.flat_map(Transducer::labels);
        let labels = labels.filter(|label| {
            !label.is_epsilon()
                && label.symbol().is_none_or(|symbol| symbol != first && symbol != last)
        });
        let example = |label: Label| {
            label.symbol().or_else(|| {
                label.class()?.difference(&Class::of_symbols([first, last])).examples(1).pop()
            })
        };
        let atoms: Vec<(Label, Symbol)> = disjoint(labels.map(|label| (label, ())), true)
            .into_iter()
            .filter_map(|(label, _)| Some((label, example(label)?)))
            .collect();
        let members = |label: Label| -> Vec<(Label, Option<Symbol>)> {
            match label.class() {
                Some(_) => atoms
                    .iter()
                    .filter(|(_, example)| label.matches(*example))
                    .map(|&(atom, example)| (atom, Some(example)))
                    .collect(),
                None => vec![(label, label.symbol())],
            }
        };

        let (mut states, mut builder) = (Numbering::default(), Builder::with_states(0));
        let mut initial = State::default();
        self.remember(&mut initial, first);
        builder.initial.push((StateId(states.number(initial)), W::one()));
        while let Some(state) = states.keys().get(builder.finals.len()).cloned() {
            let source = builder.add_state();
            builder.check_size(100 * states.len())?;
            let mut ends_here = false;
            let mut add = |input, output, weight: &W, next: State| {
                builder.add(
                    source,
                    Transition::new(input, output, weight.clone(), StateId(states.number(next))),
                )
            };
            if let Some(((rule, at), has_read)) = state.inside {
                let change = &self.changes[rule as usize];
                for t in change.transitions(at) {
                    for (input, read) in members(t.input) {
                        let Some(after) =
                            read.map_or(Some(state.clone()), |symbol| self.read(&state, symbol))
                        else {
                            continue;
                        };
                        for (output, written) in if t.output == Label::COPY {
                            vec![(t.output, read)]
                        } else {
                            members(t.output)
                        } {
                            let mut next = State {
                                inside: Some(((rule, t.next), has_read || read.is_some())),
                                ..after.clone()
                            };
                            (if left_sees_output { written } else { read })
                                .into_iter()
                                .for_each(|symbol| self.remember(&mut next, symbol));
                            add(input, output, &t.weight, next);
                        }
                    }
                }
                // An empty match right after another match would be a second one at the same site.
                if let Some(context) = start(&self.rights, rule)
                    .filter(|_| change.is_final(at) && (has_read || state.just_replaced.is_none()))
                {
                    let mut next = State {
                        inside: None,
                        just_replaced: Some(has_read),
                        rivals: BTreeSet::new(),
                        ..state.clone()
                    };
                    next.owed.extend((!accepts(&self.rights, &context)).then_some(context));
                    next.barred_patterns.extend(&state.rivals);
                    add(Label::EPSILON, Label::EPSILON, change.final_weight(at), next);
                }
            } else {
                let here = self
                    .rules()
                    .filter_map(|rule| start(&self.lefts, rule))
                    .chain(state.left.iter().copied());
                let applicable: BTreeSet<u32> = here
                    .filter(|place| {
                        state.just_replaced != Some(false) && accepts(&self.lefts, place)
                    })
                    .map(|(rule, _)| rule)
                    .collect();
                let patterns = |chosen: &dyn Fn(&u32) -> bool| {
                    applicable
                        .iter()
                        .copied()
                        .filter(chosen)
                        .filter_map(|rule| start(&self.patterns, rule))
                        .collect()
                };
                let rivals: BTreeSet<Place> = patterns(&|_| longest);
                for &rule in &applicable {
                    for (at, weight) in self.changes[rule as usize].initial() {
                        add(
                            Label::EPSILON,
                            Label::EPSILON,
                            weight,
                            State {
                                inside: Some(((rule, *at), false)),
                                rivals: rivals.clone(),
                                ..state.clone()
                            },
                        );
                    }
                }
                let (mut passed_over, obligatory): (_, BTreeSet<Place>) =
                    (state.clone(), patterns(&|&rule| !self.optional[rule as usize]));
                let passed_over = match state.just_replaced {
                    None => self.bar(passed_over, obligatory),
                    Some(_) => {
                        passed_over.barred_patterns.extend(obligatory);
                        Some(passed_over)
                    }
                };
                for &(atom, symbol) in &atoms {
                    if let Some(mut next) =
                        passed_over.as_ref().and_then(|state| self.read(state, symbol))
                    {
                        self.remember(&mut next, symbol);
                        add(atom, Label::COPY, &W::one(), next);
                    }
                }
                let at_end = passed_over.and_then(|state| {
                    self.read(&State { barred_patterns: BTreeSet::new(), ..state }, last)
                });
                ends_here = at_end.is_some_and(|state| state.owed.is_empty());
            }
            if ends_here {
                builder.add_final(source, W::one());
            }
        }
        Ok(builder.finish())
    }
}
