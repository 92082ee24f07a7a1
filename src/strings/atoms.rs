//! Splitting classes into atoms, and joining them again.
//!
//! One state may read `[a-z]` where an equivalent one reads `[a-m]` and `[n-z]`. The *atoms* of a
//! machine are sets of symbols that none of its input labels splits. Over those, equal states look
//! equal.

use std::collections::{BTreeMap, BTreeSet};

use super::subset::disjoint;
use super::{Transducer, Transition};
use crate::base::limits;
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// Some labels, split into atoms. ε is an atom of its own.
pub(super) struct Atoms {
    /// The number of atoms, apart from ε.
    count: usize,
    /// The atoms that make up each label.
    parts: BTreeMap<Label, Vec<Label>>,
}

impl Atoms {
    /// Splits some labels.
    pub fn new(mut labels: BTreeSet<Label>) -> Self {
        labels.remove(&Label::EPSILON);
        let atoms = disjoint(labels.into_iter().map(|label| (label, label)));
        let count = atoms.len();
        let mut parts = BTreeMap::from([(Label::EPSILON, vec![Label::EPSILON])]);
        for (atom, covering) in atoms {
            for label in covering {
                parts.entry(label).or_default().push(atom);
            }
        }
        Self { count, parts }
    }

    /// Returns the atoms that make up one of the labels.
    pub fn of(&self, label: Label) -> &[Label] {
        &self.parts[&label]
    }
}

/// A class transition, with the transitions that have joined it.
struct Joined<'a, W> {
    /// The union of their classes.
    class: Class,
    /// Their single symbols, in decreasing order. Adding each to `class` at once would be slow.
    symbols: Vec<Symbol>,
    /// The first of them, which has the output, the weight and the destination of all.
    example: &'a Transition<W>,
}

impl<W: Weight> Joined<'_, W> {
    /// Whether a transition does the same as these, for other symbols. One for the same symbols is
    /// another path.
    fn admits(&self, transition: &Transition<W>) -> bool {
        let example = self.example;
        if example.next != transition.next
            || example.weight != transition.weight
            || !example.writes_like(transition)
        {
            return false;
        }
        if let Some(class) = transition.input.class() {
            return class.intersection(&self.class).is_empty();
        }
        let Some(symbol) = transition.input.symbol() else { return false };
        !self.class.contains(symbol) && self.symbols.last() != Some(&symbol)
    }
}

impl<W: Weight> Transducer<W> {
    /// Returns the machine with its input classes split into atoms; unless it has none, or that
    /// would make it much larger.
    pub fn over_atoms(&self) -> Option<Self> {
        let inputs = self.all_transitions().iter().map(|transition| transition.input);
        let class_count = inputs.clone().filter(|label| label.is_class()).count();
        if class_count == 0 {
            return None;
        }
        let atoms = Atoms::new(inputs.collect());
        if class_count * atoms.count > limits::LIST_LENGTH.get() {
            return None;
        }
        let mut builder = self.skeleton();
        for (state, transition) in self.edges() {
            for &atom in atoms.of(transition.input) {
                builder.add(state, transition.relabeled(atom, transition.output));
            }
        }
        Some(builder.finish())
    }

    /// Lets transitions join a class transition that does the same for other symbols.
    pub(super) fn with_classes_joined(&self) -> Self {
        let mut builder = self.skeleton();
        for state in self.states() {
            let mut groups: Vec<Joined<W>> = Vec::new();
            // Classes sort last, and must be seen first.
            for transition in self.transitions(state).iter().rev() {
                let group = groups.iter_mut().find(|group| group.admits(transition));
                match (group, transition.input.class()) {
                    (Some(group), Some(class)) => group.class = group.class.union(class),
                    (Some(group), None) => group.symbols.extend(transition.input.symbol()),
                    (None, Some(class)) => groups.push(Joined {
                        class: class.clone(),
                        symbols: Vec::new(),
                        example: transition,
                    }),
                    (None, None) => builder.add(state, transition.clone()),
                }
            }
            for Joined { class, symbols, example } in groups {
                if let Some(input) = Label::of_class(class.union(&Class::of_symbols(symbols))) {
                    builder.add(state, example.relabeled(input, example.output));
                }
            }
        }
        builder.finish()
    }
}
