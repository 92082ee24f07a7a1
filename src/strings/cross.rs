//! The cross product of two acceptors, which reads any string of one and writes any of the other.

use super::{Builder, Side, StateId, StringMachine, Transducer, Transition};
use crate::base::Result;
use crate::weight::Weight;

/// The most pairs of labels that one position of an aligned product may have.
const MOST_PAIRS: usize = 4096;

impl<W: Weight> StringMachine<W> {
    /// Pairs every string of this acceptor with every string of the other.
    pub fn cross(&self, other: &Self) -> Result<Self> {
        let role = "each side of `:`";
        let inputs = self.require_acceptor(role)?.build()?;
        let outputs = other.require_acceptor(role)?.build()?;
        if let Some(aligned) = aligned(&inputs, &outputs) {
            return Ok(aligned.into());
        }
        let reading = inputs.on_side(Side::Input).into();
        let writing = outputs.on_side(Side::Output).into();
        Ok(Self::concat(vec![reading, writing]))
    }
}

/// Returns a cross product that reads and writes in step, if each side is one line of states with
/// few choices at each.
fn aligned<W: Weight>(left: &Transducer<W>, right: &Transducer<W>) -> Option<Transducer<W>> {
    let left = columns(left)?;
    let right = columns(right)?;
    let length = left.len().max(right.len());
    let padding = [Transition::epsilon(W::one(), StateId(0))];

    let mut builder = Builder::with_states(length + 1);
    builder.initial.push((StateId(0), W::one()));
    builder.add_final(StateId::at(length), W::one());
    for at in 0..length {
        let inputs = left.get(at).copied().unwrap_or(&padding);
        let outputs = right.get(at).copied().unwrap_or(&padding);
        if inputs.len() * outputs.len() > MOST_PAIRS {
            return None;
        }
        for read in inputs {
            for written in outputs {
                let weight = read.weight.times(&written.weight);
                let both = Transition::new(read.input, written.input, weight, StateId::at(at + 1));
                builder.add(StateId::at(at), both);
            }
        }
    }
    Some(builder.finish())
}

/// Returns the choices at each position, if the trim machine is one line of states with weight one
/// at both ends.
fn columns<W: Weight>(machine: &Transducer<W>) -> Option<Vec<&[Transition<W>]>> {
    let [(start, weight)] = machine.initial() else { return None };
    let mut state = *start;
    let mut columns = Vec::new();
    while let choices @ [first, ..] = machine.transitions(state) {
        if machine.is_final(state) || choices.iter().any(|choice| choice.next != first.next) {
            return None;
        }
        columns.push(choices);
        state = first.next;
    }
    (*weight == W::one() && *machine.final_weight(state) == W::one()).then_some(columns)
}
