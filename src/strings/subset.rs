//! The subset construction (Rabin and Scott) without weights, over symbols and classes. Exponential
//! at worst.

use std::collections::BTreeMap;

use super::{Builder, Side, StateId, Transducer, Transition};
use crate::base::{Budget, Numbering, Result, limits};
use crate::symbol::{Class, Label};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// The deterministic acceptor that gives weight one to every string on one side of some path.
    pub fn support(&self, side: Side) -> Result<Self> {
        self.subsets(side, false)
    }

    /// The deterministic acceptor that gives weight one to every string that no path reads.
    pub fn complement(&self) -> Result<Self> {
        self.subsets(Side::Input, true)
    }

    fn subsets(&self, side: Side, complement: bool) -> Result<Self> {
        let mut budget =
            Budget::new("states in the subsets of a deterministic machine", &limits::SUBSET_SIZE);
        let (mut subsets, mut builder) = (Numbering::default(), Builder::with_states(0));
        let mut seen = vec![false; self.state_count()];
        let mut closure = |mut states: Vec<StateId>| {
            let mut subset = Vec::new();
            while let Some(state) = states.pop() {
                if !std::mem::replace(&mut seen[state.index()], true) {
                    subset.push(state);
                    states.extend(
                        self.transitions(state)
                            .iter()
                            .filter(|t| t.label(side).is_epsilon())
                            .map(|t| t.next),
                    );
                }
            }
            subset.iter().for_each(|state| seen[state.index()] = false);
            subset.sort_unstable();
            subset
        };
        let start =
            subsets.number(closure(self.initial().iter().map(|&(state, _)| state).collect()));
        builder.initial.push((StateId(start), W::one()));
        while let Some(subset) = subsets.keys().get(builder.finals.len()) {
            let state = builder.add_state();
            if subset.iter().any(|&member| self.is_final(member)) != complement {
                builder.add_final(state, W::one());
            }
            let moves = subset
                .iter()
                .flat_map(|&member| self.transitions(member))
                .map(|t| (t.label(side), t.next));
            for (label, targets) in
                disjoint(moves.filter(|(label, _)| !label.is_epsilon()), complement)
            {
                let targets = closure(targets);
                budget.spend(targets.len() + 1)?;
                builder.add(
                    state,
                    Transition::new(label, Label::COPY, W::one(), StateId(subsets.number(targets))),
                );
            }
        }
        Ok(builder.finish().trim())
    }
}

/// Splits labels, none of them ε, into labels that share no symbol, each with the items of the
/// labels that cover it. If `complete`, they cover the whole alphabet.
pub fn disjoint<T: Clone>(
    items: impl Iterator<Item = (Label, T)>,
    complete: bool,
) -> Vec<(Label, Vec<T>)> {
    let mut by_label: BTreeMap<Label, Vec<T>> = BTreeMap::new();
    items.for_each(|(label, item)| by_label.entry(label).or_default().push(item));
    let classes = by_label.split_off(&Label::ANY);
    if classes.is_empty() && !complete {
        return by_label.into_iter().collect();
    }
    let unnamed = Class::any()
        .difference(&Class::of_symbols(by_label.keys().filter_map(|label| label.symbol())));
    let mut parts = vec![(unnamed, Vec::new())];
    for (class, items) in classes.iter().filter_map(|(label, items)| Some((label.class()?, items)))
    {
        let covered = by_label
            .iter_mut()
            .filter(|(label, _)| label.symbol().is_some_and(|symbol| class.contains(symbol)));
        covered.for_each(|(_, own)| own.extend_from_slice(items));
        let split = |(part, own): (Class, Vec<T>)| {
            [(part.intersection(class), [&own[..], items].concat()), (part.difference(class), own)]
        };
        parts = parts.into_iter().flat_map(split).filter(|(part, _)| !part.is_empty()).collect();
    }
    let parts = parts.into_iter().filter(|(_, items)| complete || !items.is_empty());
    by_label
        .into_iter()
        .chain(parts.filter_map(|(part, items)| Some((Label::of_class(part)?, items))))
        .collect()
}
