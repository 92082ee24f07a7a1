//! Small random machines, and their meaning by the plain definition, for the unit tests.

use std::collections::BTreeMap;

use super::{Builder, StateId, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::{ExactReal, Weight};

/// What a path reads and what it writes.
pub type Strings = (Vec<Symbol>, Vec<Symbol>);

/// Returns the characters of a text as symbols.
pub fn symbols(text: &str) -> Vec<Symbol> {
    text.chars().map(Symbol::of_char).collect()
}

/// Returns a trim, acyclic transducer over `a`, `b` and ε, with small whole weights.
pub fn random_machine(random: &mut fastrand::Rng) -> Transducer<ExactReal> {
    const STATES: usize = 5;
    let labels = [Label::EPSILON, Symbol::of_char('a').into(), Symbol::of_char('b').into()];
    let mut builder = Builder::with_states(STATES);
    builder.initial.push((StateId(0), ExactReal::one()));
    builder.add_final(StateId::at(STATES - 1), ExactReal::one());
    builder.add_final(StateId::at(random.usize(..STATES - 1)), ExactReal::one().repeated(2));
    for _ in 0..9 {
        let source = random.usize(..STATES - 1);
        let next = StateId::at(random.usize(source + 1..STATES));
        let input = labels[random.usize(..3)];
        let output = labels[random.usize(..3)];
        let weight = ExactReal::one().repeated(random.usize(1..4));
        builder.add(StateId::at(source), Transition::new(input, output, weight, next));
    }
    builder.finish().trim()
}

/// Returns a machine like [`random_machine`]'s, with some more transitions whose symbols are named
/// like flags. In every other machine, those may be on one tape only.
pub fn random_flagged(random: &mut fastrand::Rng) -> Transducer<ExactReal> {
    let plain = random_machine(random);
    let are_in_step = random.bool();
    let mut builder = plain.skeleton();
    for (state, transition) in plain.edges() {
        let mut source = state;
        while random.usize(..5) < 2 {
            let flag = random_flag(random);
            let other = [flag, Label::EPSILON, random_flag(random)];
            let other = if are_in_step { flag } else { other[random.usize(..3)] };
            let [input, output] = if random.bool() { [flag, other] } else { [other, flag] };
            let next = builder.add_state();
            builder.add(source, Transition::new(input, output, ExactReal::one(), next));
            source = next;
        }
        builder.add(source, transition.clone());
    }
    builder.finish()
}

/// Returns the symbol of a flag of any kind, over two features and two values.
fn random_flag(random: &mut fastrand::Rng) -> Label {
    let operation = ["P", "N", "N", "U", "U", "R", "D", "D", "C"][random.usize(..9)];
    let has_value = operation != "C" && ("PNU".contains(operation) || random.usize(..3) > 0);
    let value = if has_value { [".x", ".y"][random.usize(..2)] } else { "" };
    let feature = ["f", "f", "g"][random.usize(..3)];
    Symbol::named(&format!("@{operation}.{feature}{value}@")).into()
}

/// Lists every path of an acyclic machine without classes.
pub fn paths<W: Weight>(machine: &Transducer<W>) -> Vec<(Strings, W)> {
    let mut found = Vec::new();
    let mut pending = Vec::new();
    for (state, weight) in machine.initial() {
        pending.push((*state, Strings::default(), weight.clone()));
    }
    while let Some((state, strings, weight)) = pending.pop() {
        for transition in machine.transitions(state) {
            let (mut input, mut output) = strings.clone();
            input.extend(transition.input.symbol());
            output.extend(transition.output.symbol());
            pending.push((transition.next, (input, output), weight.times(&transition.weight)));
        }
        if machine.is_final(state) {
            found.push((strings, weight.times(machine.final_weight(state))));
        }
    }
    found
}

/// Sums the weights of the paths for each pair of strings.
pub fn relation<W: Weight>(paths: Vec<(Strings, W)>) -> BTreeMap<Strings, W> {
    let mut sums = BTreeMap::new();
    for (strings, weight) in paths {
        sums.entry(strings).or_insert_with(W::zero).add(&weight);
    }
    sums
}
