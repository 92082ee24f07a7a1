//! A core's transitions as tables of weights over the data's alphabet.
//!
//! Symbols that the core cannot tell apart share a class, so an open alphabet of any size costs one
//! entry.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::Numbering;
use crate::strings::Transducer;
use crate::symbol::{Label, Symbol};
use crate::weight::Real;

/// Entries in all tables together.
const MOST_ENTRIES: usize = 20_000_000;

/// A way from one state to another, with its weight for each class.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Reads nothing.
    Stay(f64),
    /// Reads a symbol of x.
    Left(Vec<f64>),
    /// Reads a symbol of y.
    Right(Vec<f64>),
    /// Reads the same symbol from both.
    Equal(Vec<f64>),
    /// Reads any symbol from each: a square table, by the class in x and then that in y.
    Pair(Vec<f64>),
}

#[derive(Clone)]
pub struct Steps {
    /// For each symbol of the alphabet.
    pub classes: Vec<u32>,
    /// The number of symbols in each class.
    pub class_sizes: Vec<usize>,
    pub initial: Vec<f64>,
    pub finals: Vec<f64>,
    /// Sorted by the two states, with at most one step of each kind between them.
    pub steps: Vec<(usize, usize, Step)>,
}

/// The one value of a table, if it has only one.
pub fn uniform(table: &[f64]) -> Option<f64> {
    let first = table.first().copied().unwrap_or(0.0);
    table.iter().all(|&weight| weight == first).then_some(first)
}

impl Steps {
    pub fn new(core: &Transducer<Real>, alphabet: &[Symbol]) -> Option<Self> {
        let labels: BTreeSet<Label> = core.labels().collect();
        let sets: Vec<Label> = labels.range(Label::ANY..).copied().collect();
        let (mut kinds, mut examples, mut class_sizes) =
            (Numbering::default(), Vec::new(), Vec::new());
        let mut classify = |&symbol: &Symbol| {
            let memberships: smallvec::SmallVec<[bool; 8]> =
                sets.iter().map(|set| set.matches(symbol)).collect();
            let class = kinds.number((labels.get(&symbol.into()).copied(), memberships));
            examples.resize(kinds.len(), symbol);
            class_sizes.resize(kinds.len(), 0);
            class_sizes[class as usize] += 1;
            class
        };
        let classes = alphabet.iter().map(&mut classify).collect();
        let count = examples.len();
        let named: BTreeMap<Symbol, usize> = examples.iter().copied().zip(0..).collect();
        let members = |label: Label| -> Vec<usize> {
            label.symbol().map_or_else(
                || (0..count).filter(|&at| label.matches(examples[at])).collect(),
                |symbol| named.get(&symbol).copied().into_iter().collect(),
            )
        };
        let (mut tables, mut entries) = (BTreeMap::<_, Vec<f64>>::new(), 0);
        for (state, t) in core.edges() {
            let (kind, size, places) = match (t.input.is_epsilon(), t.output.is_epsilon()) {
                (true, true) => (0, 1, vec![0]),
                (false, true) => (1, count, members(t.input)),
                (true, false) => (2, count, members(t.output)),
                _ if t.is_identity() => (3, count, members(t.input)),
                _ => (
                    4,
                    count * count,
                    members(t.input)
                        .iter()
                        .flat_map(|x| members(t.output).into_iter().map(move |y| x * count + y))
                        .collect(),
                ),
            };
            let (key, weight) = ((state.index(), t.next.index(), kind), t.weight.0.narrow()?);
            entries += if tables.contains_key(&key) { 0 } else { size };
            if entries > MOST_ENTRIES {
                return None;
            }
            let table = tables.entry(key).or_insert_with(|| vec![0.0; size]);
            places.into_iter().for_each(|at| table[at] += weight);
        }
        let step = |((from, to, kind), table): ((usize, usize, usize), Vec<f64>)| {
            let kinds = [
                |table: Vec<f64>| Step::Stay(table[0]),
                Step::Left,
                Step::Right,
                Step::Equal,
                Step::Pair,
            ];
            table.iter().any(|&weight| weight != 0.0).then(|| (from, to, kinds[kind](table)))
        };
        let mut initial = vec![0.0; core.state_count()];
        for (state, weight) in core.initial() {
            initial[state.index()] += weight.0.narrow()?;
        }
        let finals = core
            .states()
            .map(|state| core.final_weight(state).0.narrow())
            .collect::<Option<_>>()?;
        Some(Self {
            classes,
            class_sizes,
            initial,
            finals,
            steps: tables.into_iter().filter_map(step).collect(),
        })
    }

    pub fn state_count(&self) -> usize {
        self.initial.len()
    }

    pub fn class_count(&self) -> usize {
        self.class_sizes.len()
    }
}
