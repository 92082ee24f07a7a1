//! The subset construction (Rabin and Scott) without weights, over symbols and classes.
//!
//! A state of the result is the set of states that some string leads to. The labels that leave a
//! set are split into disjoint ones, each of which leads to one further set. The work is
//! exponential at worst.

use std::collections::BTreeMap;

use super::transducer::check_size;
use super::{Side, StateId, Transducer, Transition};
use crate::base::limits::Cap;
use crate::base::{Budget, Groups, Numbering, Result, limits};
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

/// A subset construction in progress.
struct Subsets<'a, W> {
    /// The given machine.
    machine: &'a Transducer<W>,
    /// The side whose strings are followed.
    side: Side,
    /// The states of the result, each with its members in order. They are also the list of work.
    sets: Numbering<Box<[StateId]>>,
    /// The members of the set that is being looked up.
    members: Vec<StateId>,
    /// Whether each state is among those. It is empty if no transition has ε on that side.
    is_member: Vec<bool>,
    /// The work that is still allowed.
    budget: Budget,
}

impl<W: Weight> Transducer<W> {
    /// Returns the deterministic acceptor that gives weight one to every string on one side of some
    /// path.
    pub fn support(&self, side: Side) -> Result<Self> {
        Ok(Subsets::new(self, side, (&limits::SUBSET_SIZE).into()).run(Accept::Present)?.trim())
    }

    /// Does as [`Self::support`] does for the input of a trim machine, within some limit.
    pub(super) fn support_within(&self, limit: Cap) -> Result<Self> {
        Subsets::new(self, Side::Input, limit).run(Accept::Present)
    }

    /// Returns the deterministic acceptor that gives weight one to every string that no path reads.
    pub fn complement(&self) -> Result<Self> {
        let subsets = Subsets::new(self, Side::Input, (&limits::SUBSET_SIZE).into());
        Ok(subsets.run(Accept::Absent)?.trim())
    }
}

impl<'a, W: Weight> Subsets<'a, W> {
    /// Starts with no set.
    fn new(machine: &'a Transducer<W>, side: Side, limit: Cap) -> Self {
        let has_silent = machine.all_transitions().iter().any(|own| own.label(side).is_epsilon());
        Self {
            machine,
            side,
            sets: Numbering::default(),
            members: Vec::new(),
            is_member: vec![false; if has_silent { machine.state_count() } else { 0 }],
            budget: Budget::new("states in the subsets of a deterministic machine", limit),
        }
    }

    /// Builds every set that the initial one leads to.
    fn run(mut self, accept: Accept) -> Result<Transducer<W>> {
        let machine = self.machine;
        let cover = if accept == Accept::Absent { Cover::Alphabet } else { Cover::Labels };
        let mut initial = Vec::new();
        if accept == Accept::Absent || !machine.initial().is_empty() {
            initial
                .push((self.state(machine.initial().iter().map(|(state, _)| *state))?, W::one()));
        }
        let mut finals = Vec::new();
        let mut transitions = Groups::default();
        let mut moves = Vec::new();
        let mut own = Vec::new();
        while let Some(set) = self.sets.keys().get(finals.len()) {
            let is_present = set.iter().any(|&member| machine.is_final(member));
            let is_final = is_present == (accept == Accept::Present);
            finals.push(if is_final { W::one() } else { W::zero() });

            moves.clear();
            for &member in set {
                for transition in machine.transitions(member) {
                    let label = transition.label(self.side);
                    if !label.is_epsilon() {
                        moves.push((label, transition.next));
                    }
                }
            }
            self.follow(&mut moves, cover, &mut own)?;
            transitions.push(own.drain(..));
            check_size(finals.len() + transitions.items().len(), &limits::TRANSDUCER_SIZE)?;
        }
        Ok(Transducer::new(initial, finals, transitions))
    }

    /// Makes the transitions of a set from the labels and the destinations of those of its members.
    fn follow(
        &mut self,
        moves: &mut [(Label, StateId)],
        cover: Cover,
        transitions: &mut Vec<Transition<W>>,
    ) -> Result<()> {
        self.budget.spend(moves.len() / 4)?;
        moves.sort_unstable_by_key(|&(label, _)| label);
        let has_class = moves.last().is_some_and(|(label, _)| label.is_class());
        let runs = moves.chunk_by(|one, other| one.0 == other.0);
        let mut add = |label, next| {
            transitions.push(Transition::new(label, Label::COPY, W::one(), next));
        };
        if cover == Cover::Labels && !has_class {
            for alike in runs {
                add(alike[0].0, self.state(alike.iter().map(|&(_, next)| next))?);
            }
            return Ok(());
        }
        let named = runs.map(|alike| (alike[0].0, alike.iter().map(|&(_, next)| next).collect()));
        for (label, targets) in split_labels(named.collect(), cover) {
            self.budget.spend(1 + targets.len() / 4)?;
            add(label, self.state(targets.into_iter())?);
        }
        Ok(())
    }

    /// Returns the state for some states and all that they lead to by ε.
    fn state(&mut self, targets: impl Iterator<Item = StateId>) -> Result<StateId> {
        self.members.clear();
        self.members.extend(targets);
        if !self.is_member.is_empty() {
            self.close()?;
        }
        self.members.sort_unstable();
        self.members.dedup();
        if let Some(known) = self.sets.find(&self.members[..]) {
            return Ok(StateId(known));
        }
        self.budget.spend(1 + self.members.len())?;
        Ok(StateId(self.sets.number(self.members[..].into())))
    }

    /// Adds the states that the members lead to by ε.
    fn close(&mut self) -> Result<()> {
        self.members.retain(|state| !std::mem::replace(&mut self.is_member[state.index()], true));
        let mut done = 0;
        while let Some(&state) = self.members.get(done) {
            for transition in self.machine.transitions(state) {
                if transition.label(self.side).is_epsilon()
                    && !std::mem::replace(&mut self.is_member[transition.next.index()], true)
                {
                    self.members.push(transition.next);
                }
            }
            done += 1;
        }
        for state in &self.members {
            self.is_member[state.index()] = false;
        }
        self.budget.spend(done / 2)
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
