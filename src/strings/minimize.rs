//! Minimization (Mohri, "Minimization algorithms for sequential transducers"), and `optimize`.
//!
//! Outputs are moved as early as they can go. Weights are compared relative to each state's first
//! accepting path, which unlike a sum always exists (Eisner, "Simpler and more general minimization
//! for weighted finite-state automata").

use std::collections::BTreeMap;

use super::determinize::{Determinism, Owed};
use super::subset::disjoint;
use super::{StateId, Transducer, Transition, partition};
use crate::base::{Failure, Groups, Numbering, Result, limits, post_order};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::{Keys, Rounding, Weight};

impl<W: Weight> Transducer<W> {
    /// Merges the states that have the very same paths, which all stay apart.
    pub fn reduce(&self) -> Self {
        self.quotient(None)
    }

    /// Merges the states whose paths are the same up to the ratio of their potentials.
    fn quotient(&self, potentials: Option<&[W]>) -> Self {
        let mut keys =
            Keys::new(Rounding::of(self.weights()), || potentials.is_none() || self.is_acyclic());
        let one = W::one();
        let mut relative = |weight: &W, from: StateId, to: Option<StateId>| match potentials {
            Some(potentials) if !weight.is_zero() => {
                let before = &potentials[from.index()];
                let after = to.map_or(&one, |to| &potentials[to.index()]);
                keys.key(&weight.times(after).divide(before), &[weight, before, after])
            }
            _ => weight.clone(),
        };
        let (mut finals, mut names, mut labels) =
            (Numbering::default(), Numbering::default(), Vec::new());
        let kinds: Vec<u32> = self
            .states()
            .map(|state| finals.number(relative(self.final_weight(state), state, None)))
            .collect();
        for state in self.states() {
            // Counting a state's transitions with the same labels makes any machine deterministic.
            let alike = self
                .transitions(state)
                .chunk_by(|a, b| (a.input, a.output) == (b.input, b.output))
                .flat_map(|same| same.iter().zip(0_u32..));
            labels.extend(alike.map(|(t, repeat)| {
                names.number((t.input, t.output, repeat, relative(&t.weight, state, Some(t.next))))
            }));
        }
        drop(names);
        let blocks = partition::refine(
            &kinds,
            &labels,
            &self.edges().map(|(state, t)| (state.0, t.next.0)).collect::<Vec<_>>(),
        );
        let (mut numbers, mut kept) = (vec![None; self.state_count()], Vec::new());
        for state in self.states() {
            numbers[blocks[state.index()] as usize].get_or_insert_with(|| {
                kept.push(state);
                StateId::at(kept.len() - 1)
            });
        }
        let moved = |state: StateId, weight: &W| {
            let new = numbers[blocks[state.index()] as usize].unwrap_or_default();
            let ratio = potentials
                .filter(|_| kept[new.index()] != state)
                .map(|all| all[state.index()].divide(&all[kept[new.index()].index()]));
            (new, ratio.map_or_else(|| weight.clone(), |ratio| weight.times(&ratio)))
        };
        let onward = |&state: &StateId| {
            self.transitions(state)
                .iter()
                .map(|t| (t, moved(t.next, &t.weight)))
                .map(|(t, (next, weight))| t.redirected(weight, next))
        };
        let initial = self.initial().iter().map(|(state, weight)| moved(*state, weight)).collect();
        Self::new(
            initial,
            kept.iter().map(|&state| self.final_weight(state).clone()).collect(),
            kept.iter().map(onward).collect(),
        )
    }

    /// For each state of a trim machine, the weight of its shortest accepting path, the first by
    /// its labels among those.
    fn first_path_weights(&self) -> Vec<W> {
        let sources = Groups::collect(
            self.state_count(),
            self.edges().map(|(state, t)| (t.next.index(), state)),
        );
        let (mut distances, mut weights) =
            (vec![u32::MAX; self.state_count()], vec![W::one(); self.state_count()]);
        let (mut queue, mut done): (Vec<StateId>, _) =
            (self.finals().map(|(state, _)| state).collect(), 0);
        queue.iter().for_each(|state| distances[state.index()] = 0);
        while let Some(&state) = queue.get(done) {
            let distance = distances[state.index()];
            let nearer =
                self.transitions(state).iter().find(|t| distances[t.next.index()] < distance);
            weights[state.index()] = nearer.map_or_else(
                || self.final_weight(state).clone(),
                |t| t.weight.times(&weights[t.next.index()]),
            );
            for &source in &sources[state.index()] {
                if distances[source.index()] == u32::MAX {
                    distances[source.index()] = distance + 1;
                    queue.push(source);
                }
            }
            done += 1;
        }
        weights
    }

    fn merge_equivalent(&self) -> Self {
        let merge = |machine: &Self| {
            let is_weighted = machine.weights().any(|weight| *weight != W::one());
            machine.quotient(is_weighted.then(|| machine.first_path_weights()).as_deref())
        };
        self.over_atoms().map_or_else(|| merge(self), |split| merge(&split).with_classes_joined())
    }

    /// With its input classes split alike in all states, so that equal states look equal; unless it
    /// has none, or that would make it much larger.
    pub fn over_atoms(&self) -> Option<Self> {
        let class_count = self.all_transitions().iter().filter(|t| t.input.is_class()).count();
        let labels = self
            .all_transitions()
            .iter()
            .filter(|_| class_count > 0)
            .map(|t| t.input)
            .filter(|label| !label.is_epsilon());
        let atoms = disjoint(
            labels
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .map(|label| (label, label)),
            false,
        );
        if class_count == 0 || class_count * atoms.len() > limits::LIST_LENGTH.get() {
            return None;
        }
        let mut parts: BTreeMap<Label, Vec<Label>> =
            BTreeMap::from([(Label::EPSILON, vec![Label::EPSILON])]);
        atoms.iter().for_each(|(atom, labels)| {
            labels.iter().for_each(|&label| parts.entry(label).or_default().push(*atom))
        });
        let mut builder = self.skeleton();
        self.edges().for_each(|(state, t)| {
            parts[&t.input].iter().for_each(|&atom| {
                builder.add(state, Transition::new(atom, t.output, t.weight.clone(), t.next))
            })
        });
        Some(builder.finish())
    }

    /// Transitions join a class transition that does the same for other symbols.
    fn with_classes_joined(&self) -> Self {
        let mut builder = self.skeleton();
        for state in self.states() {
            let mut classes: Vec<(Class, Vec<Symbol>, &Transition<W>)> = Vec::new();
            for t in self.transitions(state).iter().rev() {
                let is_alike = |other: &Transition<W>| {
                    (other.next, &other.weight) == (t.next, &t.weight)
                        && (other.output == t.output || (other.is_identity() && t.is_identity()))
                };
                let is_apart = |class: &Class, more: &[Symbol]| {
                    t.input.class().map_or_else(
                        || {
                            t.input.symbol().is_some_and(|own| {
                                !class.contains(own) && more.last() != Some(&own)
                            })
                        },
                        |own| own.intersection(class).is_empty(),
                    )
                };
                match (
                    classes
                        .iter_mut()
                        .find(|(class, more, other)| is_alike(other) && is_apart(class, more)),
                    t.input.class(),
                ) {
                    (Some((class, ..)), Some(own)) => *class = class.union(own),
                    (Some((_, more, _)), None) => more.extend(t.input.symbol()),
                    (None, Some(own)) => classes.push((own.clone(), Vec::new(), t)),
                    (None, None) => builder.add(state, t.clone()),
                }
            }
            for (label, t) in classes.into_iter().filter_map(|(class, more, t)| {
                Some((Label::of_class(class.union(&Class::of_symbols(more)))?, t))
            }) {
                builder.add(state, Transition::new(label, t.output, t.weight.clone(), t.next));
            }
        }
        builder.finish()
    }

    /// With each output as early as it can be, unless it already is or classes are in the way.
    fn with_outputs_pushed(&self) -> Option<Self> {
        if self.is_acceptor() || self.all_transitions().iter().any(|t| t.output.is_class()) {
            return None;
        }
        let successors =
            |state| self.transitions(StateId::at(state)).iter().map(|t| t.next.index());
        let (order, mut prefixes) = (
            post_order(self.state_count(), 0..self.state_count(), successors).0,
            vec![None::<Owed>; self.state_count()],
        );
        let outputs = |t: &Transition<W>, prefixes: &[Option<Owed>]| {
            Some(
                t.output
                    .symbol()
                    .into_iter()
                    .chain(prefixes[t.next.index()].as_ref()?.iter().copied())
                    .collect::<Owed>(),
            )
        };
        let (mut open, mut changed, mut budget) = (order, true, limits::TRANSDUCER_SIZE.get());
        while std::mem::take(&mut changed) {
            for &state in &open {
                let all = self
                    .transitions(StateId::at(state))
                    .iter()
                    .filter_map(|t| outputs(t, &prefixes))
                    .chain(self.is_final(StateId::at(state)).then(Owed::new));
                let shared = all.reduce(|a, b| {
                    a.iter()
                        .zip(&b)
                        .take_while(|(a, b)| a == b)
                        .map(|(&symbol, _)| symbol)
                        .collect()
                });
                budget = budget.checked_sub(1 + shared.as_ref().map_or(0, Owed::len))?;
                changed |= std::mem::replace(&mut prefixes[state], shared) != prefixes[state];
            }
            open.retain(|&state| prefixes[state].as_ref().is_none_or(|prefix| !prefix.is_empty()));
        }
        open.first()?;
        let mut builder = self.skeleton();
        let start = builder.add_state();
        let starts: Vec<_> = std::mem::replace(&mut builder.initial, vec![(start, W::one())])
            .into_iter()
            .map(|(state, weight)| Transition::epsilon(weight, state))
            .collect();
        for (state, t) in self.edges().chain(starts.iter().map(|t| (start, t))) {
            let early = prefixes.get(state.index()).and_then(Option::as_ref).map_or(0, Owed::len);
            builder.add_path(
                state,
                &[t.input],
                &outputs(t, &prefixes)?[early..],
                t.weight.clone(),
                t.next,
            );
        }
        Some(builder.finish().contract(0))
    }

    /// Whether no state has two ways to read the same symbol, or a choice between reading one and
    /// moving on without.
    fn is_deterministic(&self) -> bool {
        let is_dead_end = |mut state: StateId| {
            while let ([only], false) = (self.transitions(state), self.is_final(state)) {
                state = if only.input.is_epsilon() { only.next } else { return false };
            }
            self.transitions(state).is_empty()
        };
        let has_no_choice = |state: StateId| {
            let (all, silent) = (self.transitions(state), self.reading_nothing(state));
            let mut classes = all.iter().enumerate().rev().take_while(|(_, t)| t.input.is_class());
            all.windows(2).all(|pair| pair[0].input != pair[1].input)
                && classes.all(|(at, class)| {
                    all[silent.len()..at].iter().all(|t| t.input.meet(class.input).is_none())
                })
                && silent.iter().all(|t| {
                    !t.is_epsilon()
                        && !self.is_final(state)
                        && (all.len() == 1 || is_dead_end(t.next))
                })
        };
        self.initial().len() <= 1 && self.states().all(has_no_choice)
    }

    /// An equivalent machine that is deterministic in its input.
    pub fn deterministic(&self, limit: impl Into<limits::Cap>) -> Result<Self> {
        let limit = limit.into();
        if self.has_epsilon() {
            self.remove_epsilon(limit)?.determinize(Determinism::Input, limit)
        } else {
            self.determinize(Determinism::Input, limit)
        }
    }

    /// The smallest deterministic equivalent. A machine that has none is only optimized.
    pub fn minimize(&self) -> Result<Self> {
        let smallest = |machine: &Self| {
            let pushed = machine.with_outputs_pushed().map(|pushed| pushed.merge_equivalent());
            // Chains for longer outputs can cost more states than pushing saves.
            pushed
                .filter(|pushed| pushed.state_count() < machine.state_count())
                .unwrap_or_else(|| machine.merge_equivalent())
        };
        if self.is_deterministic() {
            return Ok(smallest(self));
        }
        match self.deterministic(&limits::SUBSET_SIZE) {
            Err(Failure::NotDeterminizable(_)) => self.optimize(),
            other => Ok(smallest(&other?)),
        }
    }

    /// Removes ε, determinizes over pairs of labels and merges states, leaving out a step that
    /// would not end soon.
    pub fn optimize(&self) -> Result<Self> {
        if self.is_deterministic() {
            return Ok(self.merge_equivalent());
        }
        let limit: limits::Cap =
            (20 * self.size() + 3_000_000).min(limits::SUBSET_SIZE.get()).into();
        let without_epsilon = match self.remove_epsilon(limit) {
            Err(Failure::TooLarge { .. }) => return Ok(self.merge_alike().merge_equivalent()),
            other => other?,
        };
        let split = without_epsilon.over_atoms();
        Ok(
            match split.as_ref().unwrap_or(&without_epsilon).determinize(Determinism::Pairs, limit)
            {
                Ok(deterministic) => deterministic.merge_equivalent(),
                Err(_) => {
                    limits::proceed().map(|()| without_epsilon.merge_alike().merge_equivalent())?
                }
            },
        )
    }
}
