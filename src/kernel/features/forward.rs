//! The forward algorithm over pairs of a state and what has been written so far.
//!
//! Each symbol costs one step for each pair alive. A pair that can only skip the rest of the input
//! is finished at once, so counting n-grams is linear in the string.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Reader, Trie};
use crate::base::{Budget, Failure, Result, limits};
use crate::kernel::Operand;
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Nanoseconds for one step.
pub const FORWARD_COST: f64 = 14.0;

/// States with nodes of the trie, and their weights.
struct Frontier<W> {
    items: Vec<(StateId, u32, W)>,
    places: FxHashMap<(StateId, u32), u32>,
}

impl<W: Weight> Frontier<W> {
    fn new() -> Self {
        Self { items: Vec::new(), places: FxHashMap::default() }
    }

    #[inline]
    fn add(&mut self, state: StateId, node: u32, weight: W, may_repeat: bool) {
        if may_repeat {
            match self.places.entry((state, node)) {
                Entry::Occupied(place) => return self.items[*place.get() as usize].2.add(&weight),
                Entry::Vacant(place) => _ = place.insert(self.items.len() as u32),
            }
        }
        self.items.push((state, node, weight));
    }
}

pub struct Forward<W> {
    pub trie: Trie,
    pub budget: Budget,
    /// Bounds the nodes of the trie and the pairs alive, and so the memory.
    pub most_features: usize,
    found: Vec<(u32, W)>,
    /// For each node of the trie, where it is in `found` if it is there.
    places: Vec<u32>,
}

impl<W: Weight> Forward<W> {
    pub fn new(budget: Budget) -> Self {
        Self {
            trie: Trie::default(),
            budget,
            most_features: limits::FEATURE_VALUES.get(),
            found: Vec::new(),
            places: Vec::new(),
        }
    }

    /// The features of a string or an acyclic automaton, in the order that they are first
    /// completed.
    pub fn run(
        &mut self,
        reader: &Reader<W>,
        operand: &Operand<W>,
    ) -> Result<impl ExactSizeIterator<Item = (u32, W)> + use<'_, W>> {
        self.found.clear();
        match operand.as_string() {
            Some(symbols) => self.run_string(reader, symbols)?,
            None => self.run_lattice(reader, &*operand.automaton()?)?,
        }
        self.found.retain(|(_, value)| !value.is_zero());
        Ok(self.found.drain(..))
    }

    fn run_string(&mut self, reader: &Reader<W>, symbols: &[Symbol]) -> Result<()> {
        let (mut alive, mut next) = (Frontier::new(), Frontier::new());
        reader
            .initial
            .iter()
            .for_each(|(state, weight)| alive.add(*state, 0, weight.clone(), true));
        for &symbol in symbols {
            self.advance(reader, &alive, symbol, None, &mut next)?;
            std::mem::swap(&mut alive, &mut next);
            next.items.clear();
            next.places.clear();
        }
        alive
            .items
            .iter()
            .for_each(|(state, node, weight)| self.finish(reader, *state, *node, weight));
        Ok(())
    }

    fn run_lattice(&mut self, reader: &Reader<W>, lattice: &Transducer<W>) -> Result<()> {
        let order = lattice
            .topological_order(|_, _| true)
            .filter(|_| lattice.is_plain_lattice())
            .ok_or(Failure::Infinite("strings in this automaton"))?;
        let mut remaining = vec![W::zero(); lattice.state_count()];
        for &state in order.iter().rev() {
            let onward = lattice
                .transitions(state)
                .iter()
                .map(|t| t.weight.times(&remaining[t.next.index()]));
            remaining[state.index()] =
                onward.fold(lattice.final_weight(state).clone(), |sum, weight| sum.plus(&weight));
        }
        let mut frontiers: Vec<Frontier<W>> = lattice.states().map(|_| Frontier::new()).collect();
        for (start, first) in lattice.initial() {
            reader.initial.iter().for_each(|(state, weight)| {
                frontiers[start.index()].add(*state, 0, first.times(weight), true)
            });
        }
        for at in order {
            let alive = std::mem::replace(&mut frontiers[at.index()], Frontier::new());
            for t in lattice.transitions(at) {
                let next = &mut frontiers[t.next.index()];
                match t.input.symbol() {
                    Some(symbol) => self.advance(
                        reader,
                        &alive,
                        symbol,
                        Some((&t.weight, &remaining[t.next.index()])),
                        next,
                    )?,
                    None => alive.items.iter().for_each(|(state, node, weight)| {
                        next.add(*state, *node, weight.times(&t.weight), true)
                    }),
                }
            }
            for (state, node, weight) in alive.items.iter().filter(|_| lattice.is_final(at)) {
                self.finish(reader, *state, *node, &weight.times(lattice.final_weight(at)));
            }
        }
        Ok(())
    }

    /// In a lattice, `arc` has the weight of the symbol and the total weight of what can follow it.
    #[inline]
    fn advance(
        &mut self,
        reader: &Reader<W>,
        alive: &Frontier<W>,
        symbol: Symbol,
        arc: Option<(&W, &W)>,
        next: &mut Frontier<W>,
    ) -> Result<()> {
        for (state, node, weight) in &alive.items {
            for step in reader.moves(*state, symbol) {
                let node = self.trie.extend(*node, &step.output, symbol);
                let weight = weight.times(&step.weight);
                match (reader.is_sink[step.next.index()], arc) {
                    (true, None) => self.finish(reader, step.next, node, &weight),
                    (true, Some((own, rest))) => {
                        self.finish(reader, step.next, node, &weight.times(own).times(rest))
                    }
                    (false, None) => {
                        next.add(step.next, node, weight, reader.is_junction[step.next.index()])
                    }
                    (false, Some((own, _))) => next.add(step.next, node, weight.times(own), true),
                }
                self.budget.spend(1)?;
            }
        }
        limits::within(self.trie.len().max(next.items.len()), self.most_features, "features")
    }

    #[inline]
    fn finish(&mut self, reader: &Reader<W>, state: StateId, node: u32, weight: &W) {
        for (output, last) in &reader.endings[state.index()] {
            let (feature, value) =
                (self.trie.extend(node, output, Symbol::EPSILON), weight.times(last));
            if self.places.len() <= feature as usize {
                self.places.resize(2 * self.trie.len(), u32::MAX);
            }
            match self.found.get_mut(self.places[feature as usize] as usize) {
                Some((known, sum)) if *known == feature => sum.add(&value),
                _ => {
                    self.places[feature as usize] = self.found.len() as u32;
                    self.found.push((feature, value));
                }
            }
        }
    }
}
