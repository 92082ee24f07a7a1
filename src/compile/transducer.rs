//! Lowers a `transducer` block.
//!
//! A transition's label may be any machine. A copy of it is put between the two states, and the
//! ε-moves that join it in are then contracted.

use crate::base::Numbering;
use crate::strings::{Builder, Flagged, StateId, StringMachine, Transition};
use crate::syntax::Diagnostic;
use crate::syntax::ast::Name;
use crate::syntax::rules::{Edge, ItemKind};
use crate::weight::Weight;

/// Lowers a block, given a weight for each item and a label for each transition.
pub fn transducer<W: Weight>(
    items: &[ItemKind<Edge>],
    weights: Vec<W>,
    labels: &[StringMachine<W>],
) -> Result<StringMachine<W>, Diagnostic> {
    debug_assert_eq!(weights.len(), items.len());
    check_ends(items)?;
    let states = States::of(items);

    let mut builder = Builder::with_states(states.names.len());
    let mut labels = labels.iter();
    let mut has_flags = false;
    for (item, weight) in items.iter().zip(weights) {
        match item {
            ItemKind::Start(name) => builder.initial.push((states.id(name), weight)),
            ItemKind::Final(name) => builder.add_final(states.id(name), weight),
            ItemKind::Rule(edge) => {
                let Some(label) = labels.next() else { break };
                let label = label.build_with_flags()?.starting_afresh()?;
                has_flags |= label.has_flags();
                let entry = builder.embed(label.machine(), states.id(&edge.to))?;
                builder.add(states.id(&edge.from), Transition::epsilon(weight, entry));
            }
        }
    }
    let machine = builder.finish().contract(states.names.len());
    Ok(if has_flags { Flagged::new(machine).into() } else { machine.into() })
}

/// Fails if the name of a state that the author has typed looks like a slip.
pub fn check_state_names(items: &[ItemKind<Edge>]) -> Result<(), Diagnostic> {
    States::of(items).check_spelling()
}

/// Fails unless a block has a start state and a final one.
fn check_ends(items: &[ItemKind<Edge>]) -> Result<(), Diagnostic> {
    let missing = if !items.iter().any(|item| matches!(item, ItemKind::Start(_))) {
        "start"
    } else if !items.iter().any(|item| matches!(item, ItemKind::Final(_))) {
        "final"
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("this transducer has no {missing} state"))
        .with_hint(format!("add a line such as `{missing} 0`")))
}

/// The states of a block, numbered in the order in which they appear.
#[derive(Default)]
struct States<'a> {
    /// The number of each name.
    names: Numbering<&'a str>,
    /// How the block uses each state.
    uses: Vec<Uses<'a>>,
}

/// How a block uses one state.
struct Uses<'a> {
    /// Its first mention.
    name: &'a Name,
    /// Whether it is a start, or a transition enters it.
    has_way_in: bool,
    /// Whether it is final, or a transition leaves it.
    has_way_out: bool,
}

impl<'a> States<'a> {
    /// Collects the states that a block mentions.
    fn of(items: &'a [ItemKind<Edge>]) -> Self {
        let mut states = Self::default();
        for item in items {
            match item {
                ItemKind::Start(name) => states.mention(name).has_way_in = true,
                ItemKind::Final(name) => states.mention(name).has_way_out = true,
                ItemKind::Rule(edge) => {
                    states.mention(&edge.from).has_way_out = true;
                    states.mention(&edge.to).has_way_in = true;
                }
            }
        }
        states
    }

    /// Returns the uses of a state, which is added if it is new.
    fn mention(&mut self, name: &'a Name) -> &mut Uses<'a> {
        let state = self.names.number(&name.text) as usize;
        if state == self.uses.len() {
            self.uses.push(Uses { name, has_way_in: false, has_way_out: false });
        }
        &mut self.uses[state]
    }

    /// Returns the number of a state of the block.
    fn id(&self, name: &Name) -> StateId {
        StateId(self.names.find(name.text.as_str()).unwrap_or_default())
    }

    /// Fails on a dead end whose name is a letter away from another state's. Dead ends are legal,
    /// but that one is a slip.
    fn check_spelling(&self) -> Result<(), Diagnostic> {
        for Uses { name, has_way_in, has_way_out } in &self.uses {
            // Short names are all near each other.
            if (*has_way_in && *has_way_out) || name.text.chars().count() <= 3 {
                continue;
            }
            if let Some(near) = self.names.keys().iter().find(|other| is_slip(&name.text, other)) {
                return Err(Diagnostic::new(format!("no path can use the state `{}`", name.text))
                    .at(name.span)
                    .with_hint(format!("did you mean `{near}`?")));
            }
        }
        Ok(())
    }
}

/// Returns whether two names are one edit apart, other than by a number at their ends.
fn is_slip(name: &str, other: &str) -> bool {
    rapidfuzz::distance::osa::distance(other.chars(), name.chars()) == 1
        && other.trim_end_matches(char::is_numeric) != name.trim_end_matches(char::is_numeric)
}
