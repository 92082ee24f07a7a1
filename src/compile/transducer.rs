//! Lowers a `transducer` block.

use crate::base::Numbering;
use crate::strings::{Builder, StateId, StringMachine, Transducer, Transition};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Edge, Item, ItemKind, Name};
use crate::weight::Weight;

/// `weights` has one for each item, and `labels` one for each transition.
pub fn transducer<W: Weight>(
    items: &[Item<Edge>],
    weights: Vec<W>,
    labels: &[StringMachine<W>],
) -> Result<Transducer<W>, Diagnostic> {
    let mut states: Numbering<&str> = Numbering::default();
    // For each state: where it first stands, whether something leads into it, and whether something
    // leads on.
    let mut uses: Vec<(&Name, [bool; 2])> = Vec::new();
    for item in items {
        let mentions = match &item.kind {
            ItemKind::Start(state) => vec![(state, 0)],
            ItemKind::Final(state) => vec![(state, 1)],
            ItemKind::Rule(edge) => vec![(&edge.from, 1), (&edge.to, 0)],
        };
        for (name, role) in mentions {
            let state = states.number(&name.text) as usize;
            uses.resize(states.len(), (name, [false; 2]));
            uses[state].1[role] = true;
        }
    }
    for (role, word) in ["start", "final"].into_iter().enumerate() {
        if !items.iter().any(|item| {
            matches!((&item.kind, role), (ItemKind::Start(_), 0) | (ItemKind::Final(_), 1))
        }) {
            return Err(Diagnostic::new(format!("this transducer has no {word} state"))
                .with_hint(format!("add a line such as `{word} 0`")));
        }
    }
    // A dead end is legal, but one that is a letter away from another state's name is a slip.
    for (name, _) in
        uses.iter().filter(|(name, roles)| roles.contains(&false) && name.text.chars().count() > 3)
    {
        let is_slip_for = |other: &&str| {
            strsim::osa_distance(other, &name.text) == 1
                && other.trim_end_matches(char::is_numeric)
                    != name.text.trim_end_matches(char::is_numeric)
        };
        if let Some(near) = states.keys().iter().copied().find(is_slip_for) {
            return Err(Diagnostic::new(format!("no path can use the state `{}`", name.text))
                .at(name.span)
                .with_hint(format!("did you mean `{near}`?")));
        }
    }
    let (mut builder, mut labels) = (Builder::with_states(states.len()), labels.iter());
    let state = |name: &Name| StateId(states.find(&*name.text).unwrap_or_default());
    for (item, weight) in items.iter().zip(weights) {
        match &item.kind {
            ItemKind::Start(name) => builder.initial.push((state(name), weight)),
            ItemKind::Final(name) => builder.add_final(state(name), weight),
            ItemKind::Rule(edge) => {
                let Some(label) = labels.next() else { break };
                let entry = builder.embed(&*label.build()?, state(&edge.to))?;
                builder.add(state(&edge.from), Transition::epsilon(weight, entry));
            }
        }
    }
    Ok(builder.finish().contract(states.len()))
}
