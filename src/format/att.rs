//! AT&T text: a transition or a final state on each line.

use super::{Fault, weight};
use crate::base::Numbering;
use crate::strings::{Builder, StateId, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Lines are `from to input output [weight]`, `from to label` or `state [weight]`. The first state is initial.
pub fn read<W: Weight>(text: &str, semiring_chosen: bool) -> Result<Transducer<W>, Fault> {
    let (mut states, mut builder) = (Numbering::default(), Builder::with_states(0));
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let mut read = || {
            let mut state = |field: &str| match field.parse::<u64>() {
                Ok(state) => Ok(StateId(states.number(state))),
                Err(_) => Err(Fault::new(format!("`{field}` is not the number of a state"))),
            };
            let weigh = |field: &[&str]| match field {
                [] => Ok(W::one()),
                [text] if semiring_chosen => weight(text),
                [_] => Err(Fault::new("this file has weights, but no semiring was chosen for them").hint(
                    "they are usually costs: put `semiring tropical` or `semiring log` first, or pass --semiring",
                )),
                _ => Err(Fault::new("this line has more than five fields")),
            };
            let source = builder.ensure_state(state(fields[0])?);
            match fields[1..] {
                [] | [_] => builder.finals[source.index()] = weigh(&fields[1..])?,
                [next, input, ..] => {
                    let (next, output) = (builder.ensure_state(state(next)?), fields.get(3).unwrap_or(&input));
                    builder.add(
                        source,
                        Transition::new(label(input), label(output), weigh(fields.get(4..).unwrap_or_default())?, next),
                    );
                }
            }
            Ok(())
        };
        read().map_err(|fault: Fault| fault.at(number))?;
    }
    builder.initial.extend((states.len() > 0).then(|| (StateId(0), W::one())));
    Ok(builder.finish().trim())
}

fn label(name: &str) -> Label {
    if matches!(name, "<eps>" | "<epsilon>" | "@0@" | "@_EPSILON_SYMBOL_@") {
        Label::EPSILON
    } else {
        Symbol::named(name).into()
    }
}
