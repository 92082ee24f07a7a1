//! Random machines with flags agree with their plain expansion under every operation.

use std::collections::BTreeMap;

use super::{Disallowing, Flagged};
use crate::strings::testing::{Strings, paths, random_flagged, relation};
use crate::strings::{Side, StringMachine, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::{ExactReal, Weight};

type Machine = StringMachine<ExactReal>;

/// Tells whether a row of flags can be passed, by their definition.
fn passes(flags: &[Symbol], disallowing: Disallowing) -> bool {
    // Each feature that is set has a value, which it either is or is not.
    let mut features = BTreeMap::<String, (bool, String)>::new();
    for flag in flags {
        let name = flag.name();
        let parts: Vec<&str> = name.trim_matches('@').split('.').collect();
        let value = parts.get(2).map(|value| value.to_string());
        let old = features.get(parts[1]).cloned();
        let has_value = old.is_some() && old == value.clone().map(|value| (true, value));
        let could_have = matches!(&old, Some((false, other)) if Some(other) != value.as_ref());
        let is_passed = match (parts[0], &value) {
            ("R", None) => old.is_some(),
            ("R", Some(_)) => has_value,
            ("D", None) => old.is_none(),
            ("D", Some(_)) => {
                !(has_value || could_have && disallowing == Disallowing::WhatIsPossible)
            }
            ("U", _) => old.is_none() || has_value || could_have,
            _ => true,
        };
        if !is_passed {
            return false;
        }
        match parts[0] {
            "P" | "U" | "N" => features.insert(parts[1].into(), (parts[0] != "N", value.unwrap())),
            "C" => features.remove(parts[1]),
            _ => None,
        };
    }
    true
}

/// Makes a machine of those paths whose flags, as symbols, can be passed on both tapes.
fn plainly(symbols: &Transducer<ExactReal>, disallowing: Disallowing) -> Machine {
    let mut terms = Vec::new();
    for ((input, output), weight) in paths(symbols) {
        let (input_flags, input): (Vec<_>, Vec<_>) = input.iter().partition(|own| own.is_word());
        let (output_flags, output): (Vec<_>, Vec<_>) = output.iter().partition(|own| own.is_word());
        if passes(&input_flags, disallowing) && passes(&output_flags, disallowing) {
            let read = input.iter().map(|&symbol| (symbol.into(), Label::EPSILON));
            let written = output.iter().map(|&symbol| (Label::EPSILON, symbol.into()));
            terms.push(Machine::from(Transducer::path(read.chain(written))).scale(weight));
        }
    }
    Machine::sum(terms)
}

/// Returns a random machine with flags, and one that means the same without them.
fn random_pair(random: &mut fastrand::Rng) -> (Machine, Machine) {
    let disallowing = [Disallowing::WhatIsSet, Disallowing::WhatIsPossible][random.usize(..2)];
    let symbols = random_flagged(random);
    let plain = plainly(&symbols, disallowing);
    (Flagged::of_symbols(symbols.into(), disallowing).unwrap().into(), plain)
}

fn meaning(machine: &Machine) -> BTreeMap<Strings, ExactReal> {
    relation(paths(&machine.build().unwrap()))
}

#[test]
fn every_operation_agrees_with_the_expansion() {
    let operations: [fn(&Machine, &Machine) -> Machine; 15] = [
        |first, _| first.clone(),
        |first, _| first.inverse(),
        |first, _| first.reverse().unwrap(),
        |first, _| first.power(&2.0.into()).unwrap(),
        |first, _| first.project(Side::Input).unwrap(),
        |first, _| first.build_with_flags().unwrap().remove_epsilon().unwrap().into(),
        |first, _| first.build_with_flags().unwrap().minimize().unwrap().into(),
        |first, _| first.repeat(0, Some(2)).unwrap(),
        |first, second| Machine::sum(vec![first.clone(), second.clone()]),
        |first, second| Machine::concat(vec![first.clone(), second.clone()]),
        |first, second| first.compose(second),
        |first, second| first.compose(second).compose(&first.inverse()).optimize().unwrap(),
        |first, second| first.restrict(Side::Output, &second.build().unwrap()).unwrap().into(),
        |first, second| {
            let [left, right] = [first, second].map(|own| own.project(Side::Output).unwrap());
            Machine::sum(vec![left.difference(&right).unwrap(), left.cross(&right).unwrap()])
        },
        |first, _| {
            let letter = Machine::string(&[Symbol::of_char('c')]);
            let pair = Machine::concat(vec![letter.clone(), first.clone()]);
            let any = Machine::from(Transducer::path([(Label::ANY, Label::COPY)]));
            any.repeat(0, Some(3)).unwrap().compose(&pair.star())
        },
    ];
    let mut random = fastrand::Rng::with_seed(20);
    let mut with_paths = 0;
    for round in 0..120 {
        let (first, plain_first) = random_pair(&mut random);
        let (second, plain_second) = random_pair(&mut random);
        for (at, operation) in operations.iter().enumerate() {
            let expected = meaning(&operation(&plain_first, &plain_second));
            assert_eq!(
                meaning(&operation(&first, &second)),
                expected,
                "round {round}, operation {at}"
            );
            with_paths += usize::from(!expected.is_empty());
        }
    }
    assert!(with_paths > 900, "{with_paths}");
}

#[test]
fn flags_written_as_symbols_mean_the_same_to_either_tool() {
    let mut random = fastrand::Rng::with_seed(21);
    for _ in 0..300 {
        let (machine, plain) = random_pair(&mut random);
        for disallowing in [Disallowing::WhatIsSet, Disallowing::WhatIsPossible] {
            let written = machine.build_with_flags().unwrap().to_symbols(disallowing);
            assert_eq!(meaning(&plainly(&written, disallowing)), meaning(&plain));
        }
    }
}

#[test]
fn the_best_paths_are_found_where_the_expansion_is_huge() {
    // The second half must repeat the first, so the expansion has 2⁴⁰ states.
    let letter = |operation: &str, at: usize, letter: char, times: usize| {
        let flag = Symbol::named(&format!("@{operation}.f{at}.{letter}@"));
        Machine::string(&[flag, Symbol::of_char(letter)]).scale(ExactReal::one().repeated(times))
    };
    let mut parts = Vec::new();
    for operation in ["P", "R"] {
        for at in 0..40 {
            let choices = vec![letter(operation, at, 'a', 2 + at), letter(operation, at, 'b', 1)];
            parts.push(Machine::sum(choices));
        }
    }
    let symbols = Machine::concat(parts).build().unwrap();
    let copies = Flagged::of_symbols(symbols, Disallowing::WhatIsSet).unwrap();
    let best = copies.best(2, &|part| part.best_paths(2)).unwrap();
    let texts: Vec<String> =
        best.iter().map(|path| crate::symbol::spell(&path.side(Side::Input), false)).collect();
    assert_eq!(texts, ["a".repeat(80), format!("b{}", "a".repeat(39)).repeat(2)]);
}
