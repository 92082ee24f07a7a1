//! A transducer in the plainer form that other tools' formats need.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Transducer, Transition};
use crate::base::Result;
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Returns every symbol that a label names, holds in a finite class, or leaves out of an open
    /// one. They are in the order of their names.
    pub fn named_symbols(&self) -> Vec<Symbol> {
        let labels: FxHashSet<Label> = self.labels().collect();
        let mut symbols = FxHashSet::default();
        for label in labels {
            match label.class() {
                Some(class) => symbols.extend(class.listed().members()),
                None => symbols.extend(label.symbol()),
            }
        }
        let mut symbols = Vec::from_iter(symbols);
        symbols.sort_by_cached_key(|symbol| symbol.name());
        symbols
    }

    /// Returns the machine with one start of weight one, and with no class but that of the symbols
    /// which it does not name; or nothing if it has that form already.
    pub fn spelt_out(&self) -> Result<Option<Self>> {
        let has_plain_start = self.initial().len() <= 1
            && self.initial().iter().all(|(_, weight)| *weight == W::one());
        if has_plain_start && !self.has_classes() {
            return Ok(None);
        }
        let mut builder = self.skeleton();
        if !has_plain_start {
            let start = builder.add_state();
            let old_starts = std::mem::replace(&mut builder.initial, vec![(start, W::one())]);
            for (state, weight) in old_starts {
                builder.add(start, Transition::epsilon(weight, state));
            }
        }

        let members = members_of_classes(&self.named_symbols(), &mut self.labels());
        for (state, transition) in self.edges() {
            let inputs = spelt(&members, &transition.input);
            let outputs = spelt(&members, &transition.output);
            builder.check_size(inputs.len() * outputs.len())?;
            for &input in inputs {
                for &output in outputs {
                    builder.add(state, transition.relabeled(input, output));
                }
            }
        }
        Ok(Some(builder.finish()))
    }
}

/// Splits each class among `labels` into the `named` symbols that it holds and, if it is open, the
/// class of all others.
fn members_of_classes(
    named: &[Symbol],
    labels: &mut dyn Iterator<Item = Label>,
) -> FxHashMap<Label, Vec<Label>> {
    let unnamed = Class::any().difference(&Class::of_symbols(named.iter().copied()));
    let others = Label::of_class(unnamed);
    let mut members = FxHashMap::default();
    for label in labels {
        let Some(class) = label.class() else { continue };
        members.entry(label).or_insert_with(|| {
            let held = named.iter().copied().filter(|&symbol| class.contains(symbol));
            let mut parts: Vec<Label> = held.map(Label::from).collect();
            if class.is_open() {
                parts.extend(others);
            }
            parts
        });
    }
    members
}

/// Returns the members of a class, or else the label itself.
fn spelt<'a>(members: &'a FxHashMap<Label, Vec<Label>>, label: &'a Label) -> &'a [Label] {
    members.get(label).map_or(std::slice::from_ref(label), Vec::as_slice)
}
