//! The subset construction (Rabin and Scott) without weights, over symbols and classes.
//!
//! A state of the result is the set of states that some string leads to. The labels that leave a
//! set are split into disjoint ones, each of which leads to one further set. The work is
//! exponential at worst.

use std::collections::BTreeMap;

use super::{Builder, Side, StateId, Transducer, Transition};
use crate::base::{Budget, Numbering, Result, limits};
use crate::symbol::{Class, Label};
use crate::weight::Weight;

/// Which strings the result accepts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Accept {
    /// Those that some path has.
    Present,
    /// Those that no path has.
    Absent,
}

/// Which symbols the parts of some labels hold between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    /// Those of the labels.
    Labels,
    /// The whole alphabet, so that one part may have no items.
    Alphabet,
}

impl<W: Weight> Transducer<W> {
    /// Returns the deterministic acceptor that gives weight one to every string on one side of some
    /// path.
    pub fn support(&self, side: Side) -> Result<Self> {
        self.subsets(side, Accept::Present)
    }

    /// Returns the deterministic acceptor that gives weight one to every string that no path reads.
    pub fn complement(&self) -> Result<Self> {
        self.subsets(Side::Input, Accept::Absent)
    }

    /// Runs the subset construction on one side.
    fn subsets(&self, side: Side, accept: Accept) -> Result<Self> {
        let cover = if accept == Accept::Absent { Cover::Alphabet } else { Cover::Labels };
        let mut budget =
            Budget::new("states in the subsets of a deterministic machine", &limits::SUBSET_SIZE);
        let mut subsets = Numbering::default();
        let mut builder = Builder::with_states(0);
        let mut seen = vec![false; self.state_count()];

        let initial = self.initial().iter().map(|&(state, _)| state).collect();
        let start = subsets.number(self.silent_closure(initial, side, &mut seen));
        builder.initial.push((StateId(start), W::one()));
        while let Some(subset) = subsets.keys().get(builder.finals.len()) {
            let state = builder.add_state();
            let is_present = subset.iter().any(|&member| self.is_final(member));
            if is_present == (accept == Accept::Present) {
                builder.add_final(state, W::one());
            }

            let mut moves: BTreeMap<Label, Vec<StateId>> = BTreeMap::new();
            for &member in subset {
                for transition in self.transitions(member) {
                    let label = transition.label(side);
                    if !label.is_epsilon() {
                        moves.entry(label).or_default().push(transition.next);
                    }
                }
            }
            for (label, targets) in split_labels(moves, cover) {
                let targets = self.silent_closure(targets, side, &mut seen);
                budget.spend(targets.len() + 1)?;
                let next = StateId(subsets.number(targets));
                builder.add(state, Transition::new(label, Label::COPY, W::one(), next));
            }
        }
        Ok(builder.finish().trim())
    }

    /// Returns, in order, the states that transitions with ε on one side lead to from `pending`.
    /// `seen` is all false before and after.
    fn silent_closure(
        &self,
        mut pending: Vec<StateId>,
        side: Side,
        seen: &mut [bool],
    ) -> Vec<StateId> {
        let mut subset = Vec::new();
        while let Some(state) = pending.pop() {
            if std::mem::replace(&mut seen[state.index()], true) {
                continue;
            }
            subset.push(state);
            for transition in self.transitions(state) {
                if transition.label(side).is_epsilon() {
                    pending.push(transition.next);
                }
            }
        }
        for state in &subset {
            seen[state.index()] = false;
        }
        subset.sort_unstable();
        subset
    }
}

/// Splits labels, none of them ε, into labels that share no symbol, each with the items of the
/// labels that cover it.
pub fn disjoint<T: Clone>(items: impl IntoIterator<Item = (Label, T)>) -> Vec<(Label, Vec<T>)> {
    let mut by_label: BTreeMap<Label, Vec<T>> = BTreeMap::new();
    for (label, item) in items {
        by_label.entry(label).or_default().push(item);
    }
    split_labels(by_label, Cover::Labels)
}

/// Does the work of [`disjoint`], for items that are grouped by label.
pub fn split_labels<T: Clone>(
    mut named: BTreeMap<Label, Vec<T>>,
    cover: Cover,
) -> Vec<(Label, Vec<T>)> {
    let classes = named.split_off(&Label::ANY);
    if classes.is_empty() && cover == Cover::Labels {
        return named.into_iter().collect();
    }

    // Each named symbol is a part of its own. The rest of the alphabet is cut by each class in
    // turn.
    let symbols = Class::of_symbols(named.keys().filter_map(|label| label.symbol()));
    let mut parts = vec![(Class::any().difference(&symbols), Vec::new())];
    for (label, items) in &classes {
        let Some(class) = label.class() else { continue };
        for (name, own) in &mut named {
            if name.symbol().is_some_and(|symbol| class.contains(symbol)) {
                own.extend_from_slice(items);
            }
        }
        for (part, own) in std::mem::take(&mut parts) {
            parts.push((part.intersection(class), [&own[..], items].concat()));
            parts.push((part.difference(class), own));
        }
        parts.retain(|(part, _)| !part.is_empty());
    }

    let mut all: Vec<_> = named.into_iter().collect();
    for (part, items) in parts {
        if (cover == Cover::Alphabet || !items.is_empty())
            && let Some(label) = Label::of_class(part)
        {
            all.push((label, items));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbol::Symbol;

    #[test]
    fn each_symbol_is_in_one_part_with_the_labels_that_match_it() {
        let range = |first, last| Label::of_class(Class::of_chars([(first, last)])).unwrap();
        let labels = [range('a', 'm'), range('h', 't'), Symbol::of_char('k').into()];
        let parts = disjoint(labels.into_iter().zip(0..));
        for symbol in ('a'..='z').map(Symbol::of_char) {
            let expected: Vec<usize> = (0..3).filter(|&at| labels[at].matches(symbol)).collect();
            let holding: Vec<_> = parts.iter().filter(|(part, _)| part.matches(symbol)).collect();
            assert_eq!(holding.len(), usize::from(!expected.is_empty()));

            let mut found = holding.first().map_or(Vec::new(), |(_, items)| items.clone());
            found.sort_unstable();
            assert_eq!(found, expected);
        }
    }
}
