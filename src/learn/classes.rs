//! A transducer's classes, spelt out as the symbols of its training data.
//!
//! A class has one weight for all its symbols, so it can learn nothing about them, and counting it
//! once among its state's transitions would give each of them the probability of all. So each
//! symbol gets a transition of its own. A pair of symbols gets one only if some example holds both,
//! since no other could be used; that keeps the machine no larger than the alignments, even over a
//! large vocabulary.

use std::collections::{BTreeMap, BTreeSet};

use super::{Example, Normalization};
use crate::base::Result;
use crate::strings::{Builder, StateId, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Real;

/// The symbols of some examples.
#[derive(Default)]
struct Alphabets {
    /// Each symbol of an input, with those of the outputs that it occurs with.
    partners: BTreeMap<Symbol, BTreeSet<Symbol>>,
    /// The symbols of all outputs.
    outputs: BTreeSet<Symbol>,
}

impl Alphabets {
    /// Collects the symbols of the examples that are strings.
    fn of(examples: &[Example]) -> Self {
        let mut alphabets = Self::default();
        for example in examples {
            let input = example.input.as_string().unwrap_or_default();
            let output =
                example.output.as_ref().and_then(|output| output.as_string()).unwrap_or_default();
            let written: BTreeSet<Symbol> = output.iter().copied().collect();
            let read: BTreeSet<Symbol> = input.iter().copied().collect();
            for symbol in read {
                alphabets.partners.entry(symbol).or_default().extend(&written);
            }
            alphabets.outputs.extend(written);
        }
        alphabets
    }

    /// Returns the labels without classes that take the place of an input label.
    fn inputs(&self, input: Label) -> Vec<Label> {
        if !input.is_class() {
            return vec![input];
        }
        self.partners
            .keys()
            .filter(|&&symbol| input.matches(symbol))
            .map(|&symbol| symbol.into())
            .collect()
    }

    /// Returns the labels without classes that take the place of an output label, beside an input
    /// that is no class.
    fn outputs(&self, input: Label, output: Label) -> Vec<Label> {
        if output == Label::COPY {
            return vec![input];
        }
        if !output.is_class() {
            return vec![output];
        }
        let candidates = match input.symbol() {
            Some(symbol) => self.partners.get(&symbol),
            None => Some(&self.outputs),
        };
        candidates
            .into_iter()
            .flatten()
            .filter(|&&symbol| output.matches(symbol))
            .map(|&symbol| symbol.into())
            .collect()
    }
}

/// Returns a machine that gives the examples the same paths, and in which no class matches a symbol
/// of their inputs.
pub fn spell_out(
    machine: &Transducer<Real>,
    examples: &[Example],
    normalization: Normalization,
) -> Result<Transducer<Real>> {
    let alphabets = Alphabets::of(examples);
    let seen = Class::of_symbols(alphabets.partners.keys().copied());
    let mut builder = Builder::with_states(machine.state_count());
    builder.initial = machine.initial().to_vec();
    for (state, weight) in machine.finals() {
        builder.add_final(state, *weight);
    }
    for (state, transition) in machine.edges() {
        let relabelled =
            |input, output| Transition::new(input, output, transition.weight, transition.next);
        for input in alphabets.inputs(transition.input) {
            let outputs = alphabets.outputs(input, transition.output);
            builder.check_size(outputs.len())?;
            for output in outputs {
                builder.add(state, relabelled(input, output));
            }
        }
        // The data say nothing of the outputs of an input that they lack, so what copied it goes on
        // doing so.
        if normalization == Normalization::Conditional && transition.output == Label::COPY {
            for input in unseen_inputs(machine, state, transition.input, &seen) {
                builder.add(state, relabelled(input, Label::COPY));
            }
        }
    }
    Ok(builder.finish())
}

/// Returns labels for the symbols of a class that are not in `seen`. A symbol that the state also
/// reads by name gets a label of its own, so that its transitions do not compete with those of the
/// whole class.
fn unseen_inputs(
    machine: &Transducer<Real>,
    state: StateId,
    input: Label,
    seen: &Class,
) -> Vec<Label> {
    let Some(class) = input.class() else { return Vec::new() };
    let unseen = class.difference(seen);
    let named = Class::of_symbols(
        machine.transitions(state).iter().filter_map(|other| other.input.symbol()),
    );
    let mut labels: Vec<Label> = unseen.intersection(&named).members().map(Label::from).collect();
    labels.extend(Label::of_class(unseen.difference(&named)));
    labels
}
