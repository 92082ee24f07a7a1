//! A core's transitions as tables of weights over the data's alphabet.
//!
//! Symbols that the core cannot tell apart share a *class*, so an open alphabet of any size costs
//! one entry. Here and in the strategies, x is the string on the input side and y the other.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::algebra::{Algebra, encode};
use super::frame::{Frame, Skips};
use crate::base::{Groups, Numbering, acyclic_post_order};
use crate::strings::Transition;
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// The most entries in all tables together.
const MOST_ENTRIES: usize = 20_000_000;

/// A way from one state to another, with its weight for each class.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// It reads nothing.
    Stay(f64),
    /// It reads a symbol of x.
    Left(Vec<f64>),
    /// It reads a symbol of y.
    Right(Vec<f64>),
    /// It reads the same symbol from both.
    Equal(Vec<f64>),
    /// It reads any symbol from each. The table is square, by the class in x and then that in y.
    Pair(Vec<f64>),
}

impl Step {
    /// Returns its one weight if it is *blind*, which means that the symbols do not matter.
    pub fn constant(&self) -> Option<f64> {
        match self {
            Self::Stay(weight) => Some(*weight),
            Self::Left(table) | Self::Right(table) | Self::Pair(table) => uniform(table),
            Self::Equal(_) => None,
        }
    }

    /// Returns its table, or its one weight.
    #[inline]
    pub fn weights(&self) -> &[f64] {
        match self {
            Self::Stay(weight) => std::slice::from_ref(weight),
            Self::Left(table) | Self::Right(table) | Self::Equal(table) | Self::Pair(table) => {
                table
            }
        }
    }

    /// Returns this step with every weight multiplied by a factor.
    pub fn scaled(&self, factor: f64) -> Self {
        let times = |table: &[f64]| table.iter().map(|weight| weight * factor).collect();
        match self {
            Self::Stay(weight) => Self::Stay(weight * factor),
            Self::Left(table) => Self::Left(times(table)),
            Self::Right(table) => Self::Right(times(table)),
            Self::Equal(table) => Self::Equal(times(table)),
            Self::Pair(table) => Self::Pair(times(table)),
        }
    }
}

/// A step out of some state.
#[derive(Clone)]
pub struct Edge {
    /// The state that it leads to.
    pub to: usize,
    /// What it reads and weighs.
    pub step: Step,
}

/// A frame whose core is tabulated.
pub struct Steps {
    /// The operations on its weights. A table has this algebra's zero where there is no transition.
    pub algebra: Algebra,
    /// The skipping around the core.
    pub skips: Skips,
    /// The class of each symbol of the alphabet.
    pub classes: Vec<u32>,
    /// The number of symbols in each class.
    pub class_sizes: Vec<usize>,
    /// The initial weight of each state.
    pub initial: Vec<f64>,
    /// The final weight of each state.
    pub finals: Vec<f64>,
    /// The edges out of each state, sorted by their ends. Two states have at most one of each kind.
    pub edges: Groups<Edge>,
}

impl Steps {
    /// Tabulates a frame, unless the tables would be too large or `f64` cannot hold some weight.
    pub fn new<W: Weight>(frame: &Frame<W>, alphabet: &[Symbol]) -> Option<Self> {
        let core = &frame.core;
        let algebra = Algebra::of(W::SEMIRING.kind());
        let value = |weight: &W| encode(W::SEMIRING.kind(), weight.to_number().to_wide());

        let mut transitions = Groups::default();
        let mut own = Vec::new();
        for state in core.states() {
            for transition in core.transitions(state) {
                own.push(transition.redirected(value(&transition.weight)?, transition.next));
            }
            transitions.push(own.drain(..));
        }
        let classes = Classes::new(&core.labels().collect(), alphabet);
        let edges = tabulate(&transitions, algebra, &classes)?;

        let mut initial = vec![algebra.zero(); core.state_count()];
        for (state, weight) in core.initial() {
            initial[state.index()] = algebra.plus(initial[state.index()], value(weight)?);
        }
        let finals = core.states().map(|state| value(core.final_weight(state)));
        Some(Self {
            algebra,
            skips: frame.skips,
            classes: classes.of_symbols,
            class_sizes: classes.sizes,
            initial,
            finals: finals.collect::<Option<_>>()?,
            edges,
        })
    }

    /// Returns the number of the core's states.
    pub fn state_count(&self) -> usize {
        self.initial.len()
    }

    /// Returns the number of classes.
    pub fn class_count(&self) -> usize {
        self.class_sizes.len()
    }

    /// Returns the states, each after those that it leads to without reading, unless such steps form
    /// a cycle.
    pub fn silent_order(&self) -> Option<Vec<usize>> {
        let silent = |state: usize| {
            let edges = self.edges[state].iter();
            edges.filter(|edge| matches!(edge.step, Step::Stay(_))).map(|edge| edge.to)
        };
        acyclic_post_order(self.state_count(), 0..self.state_count(), silent)
    }
}

/// Returns the one value of a table, if it has no other. That of an empty table is zero.
pub fn uniform(table: &[f64]) -> Option<f64> {
    let first = table.first().copied().unwrap_or(0.0);
    table.iter().all(|&weight| weight == first).then_some(first)
}

/// An alphabet, divided by which of a core's labels match each symbol.
#[derive(Default)]
struct Classes {
    /// The class of each symbol of the alphabet.
    of_symbols: Vec<u32>,
    /// The number of symbols in each class.
    sizes: Vec<usize>,
    /// The first symbol of each class.
    examples: Vec<Symbol>,
    /// The class of each example. A symbol that a label names is alone in its class, so it is here.
    of_examples: BTreeMap<Symbol, usize>,
}

impl Classes {
    /// Numbers the classes in the order of their first symbols.
    fn new(labels: &BTreeSet<Label>, alphabet: &[Symbol]) -> Self {
        let sets: Vec<Label> = labels.range(Label::ANY..).copied().collect();
        let mut signatures = Numbering::default();
        let mut classes = Self::default();
        for &symbol in alphabet {
            let own_label = labels.get(&symbol.into()).copied();
            let memberships: SmallVec<[bool; 8]> =
                sets.iter().map(|set| set.matches(symbol)).collect();
            let class = signatures.number((own_label, memberships)) as usize;
            if class == classes.sizes.len() {
                classes.sizes.push(0);
                classes.examples.push(symbol);
                classes.of_examples.insert(symbol, class);
            }
            classes.sizes[class] += 1;
            classes.of_symbols.push(class as u32);
        }
        classes
    }

    /// Returns the classes that a label matches.
    fn matching(&self, label: Label) -> Vec<usize> {
        match label.symbol() {
            Some(symbol) => self.of_examples.get(&symbol).copied().into_iter().collect(),
            None => (0..self.sizes.len()).filter(|&at| label.matches(self.examples[at])).collect(),
        }
    }
}

/// A variant of [`Step`], without its weights.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// The kind of [`Step::Stay`].
    Stay,
    /// The kind of [`Step::Left`].
    Left,
    /// The kind of [`Step::Right`].
    Right,
    /// The kind of [`Step::Equal`].
    Equal,
    /// The kind of [`Step::Pair`].
    Pair,
}

impl Kind {
    /// Returns the kind of step that a transition is part of.
    fn of(transition: &Transition<f64>) -> Self {
        match (transition.input.is_epsilon(), transition.output.is_epsilon()) {
            (true, true) => Self::Stay,
            (false, true) => Self::Left,
            (true, false) => Self::Right,
            (false, false) if transition.is_identity() => Self::Equal,
            (false, false) => Self::Pair,
        }
    }

    /// Returns the number of entries in a table of this kind.
    fn size(self, class_count: usize) -> usize {
        match self {
            Self::Stay => 1,
            Self::Left | Self::Right | Self::Equal => class_count,
            Self::Pair => class_count * class_count,
        }
    }

    /// Adds a transition's weight to the entries of a table that its labels match.
    fn add(
        self,
        table: &mut [f64],
        transition: &Transition<f64>,
        algebra: Algebra,
        classes: &Classes,
    ) {
        let mut add_to_row = |start: usize, matched: &[usize]| {
            for class in matched {
                table[start + class] = algebra.plus(table[start + class], transition.weight);
            }
        };
        match self {
            Self::Stay => add_to_row(0, &[0]),
            Self::Left | Self::Equal => add_to_row(0, &classes.matching(transition.input)),
            Self::Right => add_to_row(0, &classes.matching(transition.output)),
            Self::Pair => {
                let in_y = classes.matching(transition.output);
                for in_x in classes.matching(transition.input) {
                    add_to_row(in_x * classes.sizes.len(), &in_y);
                }
            }
        }
    }

    /// Returns the step of this kind with some weights.
    fn with(self, table: Vec<f64>) -> Step {
        match self {
            Self::Stay => Step::Stay(table[0]),
            Self::Left => Step::Left(table),
            Self::Right => Step::Right(table),
            Self::Equal => Step::Equal(table),
            Self::Pair => Step::Pair(table),
        }
    }
}

/// Sums each state's transitions into tables, and drops those that are zero on the alphabet.
fn tabulate(
    core: &Groups<Transition<f64>>,
    algebra: Algebra,
    classes: &Classes,
) -> Option<Groups<Edge>> {
    let mut edges = Groups::default();
    let mut entries = 0;
    for transitions in core.iter() {
        let mut tables: BTreeMap<(usize, Kind), Vec<f64>> = BTreeMap::new();
        for transition in transitions {
            let kind = Kind::of(transition);
            let table = match tables.entry((transition.next.index(), kind)) {
                Entry::Occupied(table) => table.into_mut(),
                Entry::Vacant(place) => {
                    let size = kind.size(classes.sizes.len());
                    entries += size;
                    if entries > MOST_ENTRIES {
                        return None;
                    }
                    place.insert(vec![algebra.zero(); size])
                }
            };
            kind.add(table, transition, algebra, classes);
        }
        tables.retain(|_, table| table.iter().any(|&weight| weight != algebra.zero()));
        edges.push(
            tables.into_iter().map(|((to, kind), table)| Edge { to, step: kind.with(table) }),
        );
    }
    Some(edges)
}
