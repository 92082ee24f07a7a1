//! The cascades of this module against the general composition.

use super::*;
use crate::strings::testing::{paths, relation, symbols};
use crate::strings::{Builder, StateId, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::{Boolean, ExactReal};

/// Returns a trim machine with weights of one, and with classes. Only steps that read go back.
fn random_part<W: Weight>(random: &mut fastrand::Rng) -> Arc<Transducer<W>> {
    let [a, b] = ['a', 'b'].map(|name| Label::from(Symbol::of_char(name)));
    let others = Label::of_class(Class::any().difference(&Class::of_symbols(symbols("a"))));
    let count = random.usize(1..5);
    let mut builder = Builder::with_states(count);
    builder.initial.push((StateId(0), W::one()));
    builder.add_final(StateId::at(count - 1), W::one());
    builder.finals[random.usize(..count)] = W::one();
    for _ in 0..2 * count + 1 {
        let source = random.usize(..count);
        let next = random.usize(..count);
        let inputs = [a, b, Label::ANY, others.unwrap(), Label::EPSILON];
        let input = inputs[random.usize(..4 + usize::from(next > source))];
        let output = [a, b, Label::EPSILON, Label::COPY, Label::COPY][random.usize(..5)];
        builder
            .add(StateId::at(source), Transition::new(input, output, W::one(), StateId::at(next)));
    }
    Arc::new(builder.finish().trim())
}

/// Whether a machine has so few paths that they can be listed.
fn has_few_paths<W: Weight>(machine: &Transducer<W>) -> bool {
    let Some(order) = machine.topological_order(|_, _| true) else { return false };
    let mut counts = vec![0; order.len()];
    for &state in order.iter().rev() {
        let onward = machine.transitions(state).iter().map(|step| counts[step.next.index()]);
        counts[state.index()] =
            300.min(usize::from(machine.is_final(state)) + onward.sum::<usize>());
    }
    counts.into_iter().all(|count| count < 300)
}

/// Checks that two machines agree, and returns true, unless the second has too many paths.
fn compare<W: Weight>(found: &Transducer<W>, expected: &Transducer<W>) -> bool {
    if !has_few_paths(expected) {
        return false;
    }
    assert!(has_few_paths(found));
    assert_eq!(relation(paths(found)), relation(paths(expected)));
    true
}

/// Checks random cascades, and returns to how many the module applied that accept something.
fn check_cascades<W: Weight>() -> usize {
    let mut random = fastrand::Rng::with_seed(7);
    let mut applied = 0;
    for _ in 0..1000 {
        let parts: Vec<_> =
            (0..random.usize(2..4)).map(|_| random_part::<W>(&mut random)).collect();
        let Some(found) = optimize_cascade(&parts) else { continue };
        assert!(found.live_states().into_iter().all(|is_live| is_live));
        assert_eq!(found.optimize().unwrap().state_count(), found.state_count());
        applied += usize::from(found.state_count() > 0);
        for input in ["", "a", "b", "x", "ab", "ba", "xa", "bx", "aab", "bxa"] {
            let input = Transducer::string(&symbols(input));
            let actual = input.compose(&found).unwrap();
            let expected = parts.iter().fold(input, |so_far, part| so_far.compose(part).unwrap());
            compare(&actual, &expected);
        }
    }
    applied
}

#[test]
fn a_cascade_keeps_the_weight_of_every_pair_of_strings() {
    let applied = [check_cascades::<ExactReal>(), check_cascades::<Boolean>()];
    assert!(applied[0] > 15 && applied[1] > 60, "{applied:?}");
}

#[test]
fn a_long_cascade_after_a_large_machine_is_right_in_any_order() {
    let mut random = fastrand::Rng::with_seed(8);
    let mut builder = Builder::<Boolean>::with_states(2);
    builder.initial.push((StateId(0), Boolean::one()));
    builder.add_final(StateId(1), Boolean::one());
    for _ in 0..60 {
        let word: String = (0..6).map(|_| ['a', 'b', 'x', 'y'][random.usize(..4)]).collect();
        let labels: Vec<Label> = symbols(&word).into_iter().map(Label::from).collect();
        builder.add_path(StateId(0), &labels, &symbols(&word), Boolean::one(), StateId(1));
    }
    let words = Arc::new(builder.finish());
    let mut accepting = 0;
    for _ in 0..200 {
        let mut parts = vec![words.clone()];
        parts.extend((0..4).map(|_| random_part(&mut random)));
        let found = optimize_cascade(&parts).unwrap();
        let mut expected = words.optimize().unwrap();
        for part in &parts[1..] {
            expected = expected.compose(part).unwrap().optimize().unwrap();
        }
        accepting += usize::from(compare(&found, &expected) && found.state_count() > 0);
    }
    assert!(accepting > 8, "{accepting}");
}
