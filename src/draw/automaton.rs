//! String machines in the notation of Cortes and Mohri: a bold circle starts, a double one ends, an
//! arrow reads `input:output/weight`, and a final weight follows the state's number.

use std::collections::BTreeMap;

use super::arrow_text::Brevity;
use super::state_diagram::{Diagram, State};
use super::{PictureFormat, check_size, weight_text};
use crate::base::{Result, counted};
use crate::strings::{StateId, Transducer, Transition};
use crate::weight::Weight;

/// Draws a string machine. All the transitions from one state to another share an arrow.
pub fn automaton<W: Weight>(machine: &Transducer<W>, format: PictureFormat) -> Result<String> {
    let size = || {
        let states = counted(machine.state_count(), "state");
        let transitions = counted(machine.all_transitions().len(), "transition");
        format!("{states} and {transitions}")
    };
    check_size(machine.state_count(), size)?;

    let numbers = machine.shown_order();
    let number = |state: StateId| numbers.find(&state).unwrap_or(0) as usize;
    let mut parallel: BTreeMap<_, Vec<&Transition<W>>> = BTreeMap::new();
    for (from, transition) in machine.edges() {
        parallel.entry((number(from), number(transition.next))).or_default().push(transition);
    }
    check_size(machine.state_count() + parallel.len(), size)?;

    let brevity = Brevity {
        is_acceptor: machine.is_acceptor(),
        is_weighted: machine.weights().any(|weight| *weight != W::one()),
    };
    let mut diagram = Diagram::default();
    for (ends, transitions) in parallel {
        diagram.arrows.insert(ends, brevity.lines(&transitions));
    }
    for (number, &id) in numbers.keys().iter().enumerate() {
        diagram.states.push(state(machine, id, number, brevity));
    }
    Ok(match format {
        PictureFormat::Dot => diagram.as_dot(),
        PictureFormat::Svg | PictureFormat::Tikz => diagram.paint().finish(format),
    })
}

/// Returns how a state is shown.
fn state<W: Weight>(
    machine: &Transducer<W>,
    id: StateId,
    number: usize,
    brevity: Brevity,
) -> State {
    let is_final = machine.is_final(id);
    let mut label = number.to_string();
    if is_final {
        label = brevity.weighed(label, machine.final_weight(id));
    }

    let starts = machine.initial().iter().filter(|(start, _)| *start == id);
    let weights: Vec<&W> = starts.map(|(_, weight)| weight).collect();
    let is_initial = !weights.is_empty();
    let initial_weights = if weights == [&W::one()] {
        Vec::new()
    } else {
        weights.into_iter().map(weight_text).collect()
    };
    State { label, is_initial, initial_weights, is_final }
}
