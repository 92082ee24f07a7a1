//! The forward algorithm over pairs of a state and what has been written so far.
//!
//! Each symbol costs one step for each pair alive. A pair that can only skip the rest of the input
//! is finished at once, so counting n-grams is linear in the string.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Reader, Trie};
use crate::base::{Budget, Result, limits};
use crate::kernel::Operand;
use crate::kernel::operand::lattice_order;
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// The nanoseconds that one step takes.
pub const FORWARD_COST: f64 = 14.0;

/// All runs that have reached one state and written the same string.
struct Pair<W> {
    /// The state of the reader.
    state: StateId,
    /// The string, as a node of the trie.
    node: u32,
    /// The total weight of the runs.
    weight: W,
}

/// The pairs that are alive at one position of the input.
struct Frontier<W> {
    /// The pairs, in the order that they were reached.
    pairs: Vec<Pair<W>>,
    /// The place of each pair that may be reached again, by its state and node.
    places: FxHashMap<(StateId, u32), u32>,
}

impl<W: Weight> Frontier<W> {
    /// Makes a frontier with no pair.
    fn new() -> Self {
        Self { pairs: Vec::new(), places: FxHashMap::default() }
    }

    /// Adds weight to a pair, which may be there already.
    #[inline]
    fn add(&mut self, state: StateId, node: u32, weight: W) {
        match self.places.entry((state, node)) {
            Entry::Occupied(place) => self.pairs[*place.get() as usize].weight.add(&weight),
            Entry::Vacant(place) => {
                place.insert(self.pairs.len() as u32);
                self.push(state, node, weight);
            }
        }
    }

    /// Adds a pair without looking for it, which saves hashing where runs cannot meet.
    #[inline]
    fn push(&mut self, state: StateId, node: u32, weight: W) {
        self.pairs.push(Pair { state, node, weight });
    }

    /// Removes every pair, and keeps the memory.
    fn clear(&mut self) {
        self.pairs.clear();
        self.places.clear();
    }
}

/// The weights that come with a symbol in a lattice.
struct LatticeWeights<'a, W> {
    /// The weight of the symbol's transition.
    own: &'a W,
    /// The total weight of what can follow it.
    rest: &'a W,
}

/// Lists the features of one operand after another, numbering them all in one trie.
pub struct Forward<W> {
    /// The features so far, and their prefixes.
    pub trie: Trie,
    /// The steps that may be taken, over all operands.
    pub budget: Budget,
    /// The most nodes of the trie and pairs alive, which bounds the memory.
    pub most_features: usize,
    /// The features of the current operand, with their values.
    found: Vec<(u32, W)>,
    /// For each node of the trie, where it is in `found` if it is there. A stale place is known by
    /// holding another feature, so this is never cleared.
    places: Vec<u32>,
}

impl<W: Weight> Forward<W> {
    /// Starts with an empty trie.
    pub fn new(budget: Budget) -> Self {
        Self {
            trie: Trie::default(),
            budget,
            most_features: limits::FEATURE_VALUES.get(),
            found: Vec::new(),
            places: Vec::new(),
        }
    }

    /// Gives the features of a string or an acyclic automaton, in the order that they are first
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

    /// Finds the features of a string, from left to right.
    fn run_string(&mut self, reader: &Reader<W>, symbols: &[Symbol]) -> Result<()> {
        let mut alive = Frontier::new();
        let mut next = Frontier::new();
        for (state, weight) in &reader.initial {
            alive.add(*state, Trie::ROOT, weight.clone());
        }
        for &symbol in symbols {
            self.advance(reader, &alive, symbol, None, &mut next)?;
            std::mem::swap(&mut alive, &mut next);
            next.clear();
        }
        for pair in &alive.pairs {
            self.finish(reader, pair.state, pair.node, &pair.weight);
        }
        Ok(())
    }

    /// Finds the features of an acyclic automaton, with a frontier for each of its states.
    fn run_lattice(&mut self, reader: &Reader<W>, lattice: &Transducer<W>) -> Result<()> {
        let order = lattice_order(lattice)?;
        let remaining = remaining_weights(lattice, &order);

        let mut frontiers: Vec<Frontier<W>> = lattice.states().map(|_| Frontier::new()).collect();
        for (start, first) in lattice.initial() {
            for (state, weight) in &reader.initial {
                frontiers[start.index()].add(*state, Trie::ROOT, first.times(weight));
            }
        }

        for at in order {
            let alive = std::mem::replace(&mut frontiers[at.index()], Frontier::new());
            for transition in lattice.transitions(at) {
                let next = &mut frontiers[transition.next.index()];
                if let Some(symbol) = transition.input.symbol() {
                    let rest = &remaining[transition.next.index()];
                    let weights = LatticeWeights { own: &transition.weight, rest };
                    self.advance(reader, &alive, symbol, Some(weights), next)?;
                } else {
                    for pair in &alive.pairs {
                        next.add(pair.state, pair.node, pair.weight.times(&transition.weight));
                    }
                }
            }
            if lattice.is_final(at) {
                for pair in &alive.pairs {
                    let weight = pair.weight.times(lattice.final_weight(at));
                    self.finish(reader, pair.state, pair.node, &weight);
                }
            }
        }
        Ok(())
    }

    /// Takes the pairs that are alive through one symbol, into `next`.
    #[inline]
    fn advance(
        &mut self,
        reader: &Reader<W>,
        alive: &Frontier<W>,
        symbol: Symbol,
        lattice: Option<LatticeWeights<W>>,
        next: &mut Frontier<W>,
    ) -> Result<()> {
        for pair in &alive.pairs {
            for step in reader.moves(pair.state, symbol) {
                let state = step.next;
                let node = self.trie.extend(pair.node, &step.output, symbol);
                let weight = pair.weight.times(&step.weight);
                let is_sink = reader.is_sink[state.index()];
                match lattice {
                    None if is_sink => self.finish(reader, state, node, &weight),
                    None if reader.is_junction[state.index()] => next.add(state, node, weight),
                    None => next.push(state, node, weight),
                    Some(LatticeWeights { own, rest }) if is_sink => {
                        self.finish(reader, state, node, &weight.times(own).times(rest));
                    }
                    // Runs can also meet where the lattice's own paths do.
                    Some(LatticeWeights { own, .. }) => next.add(state, node, weight.times(own)),
                }
                self.budget.spend(1)?;
            }
        }
        limits::within(self.trie.len().max(next.pairs.len()), self.most_features, "features")
    }

    /// Ends the runs of one pair, and adds their weight to the features that they complete.
    #[inline]
    fn finish(&mut self, reader: &Reader<W>, state: StateId, node: u32, weight: &W) {
        for (output, last) in &reader.endings[state.index()] {
            let feature = self.trie.extend(node, output, Symbol::EPSILON);
            let value = weight.times(last);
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

/// Returns, for each state of a lattice, the total weight of the paths from there to the end.
/// `order` is topological.
fn remaining_weights<W: Weight>(lattice: &Transducer<W>, order: &[StateId]) -> Vec<W> {
    let mut remaining = vec![W::zero(); lattice.state_count()];
    for &state in order.iter().rev() {
        let mut sum = lattice.final_weight(state).clone();
        for transition in lattice.transitions(state) {
            sum = sum.plus(&transition.weight.times(&remaining[transition.next.index()]));
        }
        remaining[state.index()] = sum;
    }
    remaining
}
