//! The weight of one pair of strings: the three-way composition x ∘ U ∘ y (Allauzen and Mohri),
//! summed as it goes.
//!
//! The triples (position in x, position in y, state) are visited row by row, the reachable ones
//! only. That takes O(|x| |y| |U|) time at worst and the memory of two rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{StateId, Transducer};
use crate::base::limits;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// The states reached at one pair of positions, to be taken in an order that ε:ε transitions
/// respect.
struct Cell<'a, W> {
    ranks: &'a [u32],
    /// For every state, or else only for those reached.
    sums: Vec<Option<W>>,
    sparse: FxHashMap<StateId, Option<W>>,
    queue: BinaryHeap<Reverse<(u32, StateId)>>,
}

impl<W: Weight> Cell<'_, W> {
    #[inline]
    fn add(&mut self, state: StateId, weight: W) {
        match self
            .sums
            .get_mut(state.index())
            .unwrap_or_else(|| self.sparse.entry(state).or_default())
        {
            Some(sum) => sum.add(&weight),
            empty => {
                *empty = Some(weight);
                self.queue.push(Reverse((self.ranks[state.index()], state)));
            }
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<(StateId, W)> {
        let Reverse((_, state)) = self.queue.pop()?;
        Some((
            state,
            self.sums
                .get_mut(state.index())
                .map_or_else(|| self.sparse.remove(&state)?, Option::take)?,
        ))
    }
}

impl<W: Weight> Transducer<W> {
    /// `None` if the machine has a cycle of ε:ε transitions, or work is to stop.
    pub fn weigh_pair(&self, x: &[Symbol], y: &[Symbol]) -> Option<W> {
        // A short string visits little of a large machine, such as a lexicon.
        let dense =
            if self.state_count() / 64 <= x.len() + y.len() { self.state_count() } else { 0 };
        let mut cell = Cell {
            ranks: self.epsilon_ranks()?,
            sums: vec![None; dense],
            sparse: FxHashMap::default(),
            queue: BinaryHeap::new(),
        };
        let mut row: Vec<(usize, StateId, W)> =
            self.initial().iter().map(|(state, w)| (0, *state, w.clone())).collect();
        let (mut below, mut right, mut diagonal, mut total) =
            (Vec::new(), Vec::new(), Vec::new(), W::zero());
        for i in 0..=x.len() {
            limits::proceed().ok()?;
            let mut arriving = row.drain(..).peekable();
            let mut column = arriving.peek().map(|&(j, ..)| j);
            while let Some(j) = column {
                right.drain(..).for_each(|(state, weight)| cell.add(state, weight));
                while let Some((_, state, weight)) = arriving.next_if(|&(at, ..)| at == j) {
                    cell.add(state, weight);
                }
                while let Some((state, weight)) = cell.pop() {
                    if (i, j) == (x.len(), y.len()) {
                        total.add(&weight.times(self.final_weight(state)));
                    }
                    for t in self.reading_nothing(state) {
                        if t.output.is_epsilon() {
                            cell.add(t.next, weight.times(&t.weight));
                        } else if y.get(j).is_some_and(|&symbol| t.output.matches(symbol)) {
                            right.push((t.next, weight.times(&t.weight)));
                        }
                    }
                    for t in x.get(i).into_iter().flat_map(|&symbol| self.reading(state, symbol)) {
                        if t.output.is_epsilon() {
                            below.push((j, t.next, weight.times(&t.weight)));
                        } else if y.get(j).is_some_and(|&symbol| t.writes(x[i], symbol)) {
                            diagonal.push((j + 1, t.next, weight.times(&t.weight)));
                        }
                    }
                }
                below.append(&mut diagonal);
                column =
                    if right.is_empty() { arriving.peek().map(|&(j, ..)| j) } else { Some(j + 1) };
            }
            drop(arriving);
            std::mem::swap(&mut row, &mut below);
        }
        Some(total)
    }
}
