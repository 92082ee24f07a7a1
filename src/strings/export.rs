//! A transducer in the plainer form that other tools' formats need.

use std::collections::BTreeSet;

use super::{Transducer, Transition};
use crate::base::Result;
use crate::symbol::{Class, Label, Symbol, composed};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Every symbol that a label names, holds in a finite class, or leaves out of an open one.
    pub fn named_symbols(&self) -> BTreeSet<Symbol> {
        let (mut labels, mut last) = (rustc_hash::FxHashSet::default(), Label::EPSILON);
        let all = self.labels();
        labels.extend(all.filter(|&label| !label.is_epsilon() && std::mem::replace(&mut last, label) != label));
        // No text holds a character that normal form C replaces, and on loading it would stand for its replacement.
        let occurs = |symbol: &Symbol| composed(&symbol.name()) == symbol.name();
        let listed = |class: &Class| class.listed().members().collect::<Vec<_>>();
        labels
            .iter()
            .filter_map(|label| label.symbol())
            .chain(labels.iter().filter_map(|label| label.class()).flat_map(listed).filter(occurs))
            .collect()
    }

    /// With one start of weight one, and no class but that of the symbols which it does not name; unless it has that
    /// form already.
    pub fn spelt_out(&self) -> Result<Option<Self>> {
        let has_plain_start = self.initial().len() <= 1 && self.initial().iter().all(|(_, weight)| *weight == W::one());
        if has_plain_start && !self.has_classes() {
            return Ok(None);
        }
        let (mut builder, named) = (self.skeleton(), self.named_symbols());
        if !has_plain_start {
            let start = builder.add_state();
            for (state, weight) in std::mem::replace(&mut builder.initial, vec![(start, W::one())]) {
                builder.add(start, Transition::epsilon(weight, state));
            }
        }
        let others = Label::of_class(Class::any().difference(&Class::of_symbols(named.iter().copied())));
        let members = |label: Label| match label.class() {
            Some(class) => named
                .iter()
                .filter(|&&symbol| class.contains(symbol))
                .map(|&symbol| symbol.into())
                .chain(others.filter(|_| class.is_open()))
                .collect(),
            None => smallvec::SmallVec::<[Label; 1]>::from([label]),
        };
        for (state, t) in self.edges() {
            let (inputs, outputs) = (members(t.input), members(t.output));
            builder.check_size(inputs.len() * outputs.len())?;
            inputs.iter().for_each(|&input| {
                outputs
                    .iter()
                    .for_each(|&output| builder.add(state, Transition::new(input, output, t.weight.clone(), t.next)))
            });
        }
        Ok(Some(builder.finish()))
    }
}
