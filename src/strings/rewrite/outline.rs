//! The sets of strings that patterns and contexts stand for, in a form without weights.

use super::boundaries;
use crate::base::Result;
use crate::strings::{Side, StateId, Transducer};
use crate::symbol::{Class, Label};
use crate::weight::Weight;

/// A minimal deterministic acceptor.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Outline {
    /// The initial state, unless there are no strings.
    pub start: Option<StateId>,
    /// The states.
    pub states: Vec<OutlineState>,
}

/// A state of an [`Outline`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OutlineState {
    /// Whether a string may end here.
    pub is_final: bool,
    /// The label and the destination of each transition, sorted by label.
    pub steps: Vec<(Label, StateId)>,
}

impl Outline {
    /// Returns the set of the strings that a machine reads. Its classes do not hold the boundaries,
    /// so that Σ needs a real symbol.
    pub fn of<W: Weight>(machine: &Transducer<W>) -> Result<Self> {
        let within = machine.has_classes().then(|| within_boundaries(machine));
        // A rule has a state for each set of these states, so a needless one here costs many there.
        let set = within.as_ref().unwrap_or(machine).support(Side::Input)?.minimize()?;
        let outline = |state| OutlineState {
            is_final: set.is_final(state),
            steps: set.transitions(state).iter().map(|step| (step.input, step.next)).collect(),
        };
        let start = set.initial().first().map(|&(state, _)| state);
        Ok(Self { start, states: set.states().map(outline).collect() })
    }

    /// Returns the labels of all transitions, with repeats.
    pub fn labels(&self) -> impl Iterator<Item = Label> {
        self.states.iter().flat_map(|state| state.steps.iter().map(|&(label, _)| label))
    }
}

/// Returns the input side of a machine, with the boundaries taken out of its classes.
fn within_boundaries<W: Weight>(machine: &Transducer<W>) -> Transducer<W> {
    let ends = Class::of_symbols(boundaries());
    let mut builder = machine.skeleton();
    for (state, transition) in machine.edges() {
        let label = match transition.input.class() {
            Some(class) => Label::of_class(class.difference(&ends)),
            None => Some(transition.input),
        };
        if let Some(label) = label {
            builder.add(state, transition.relabeled(label, Label::COPY));
        }
    }
    builder.finish()
}
