//! The table of Viterbi's search: the states reached at each position, with their best paths.

use std::collections::VecDeque;
use std::ops::Range;

use super::Outcome;
use super::lookup::Trail;
use crate::strings::{Beam, StateId, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::{Rounding, Weight};

/// The last step of a path: the number of an earlier item, and the transition taken from it.
pub(super) type BackPointer<'a, W> = (u32, &'a Transition<W>);

/// A state reached at some position, with the best path to it so far.
pub(super) struct Item<'a, W> {
    /// The state.
    pub state: StateId,
    /// The weight of the path.
    pub weight: W,
    /// The last step of the path, unless it starts here.
    from: Option<BackPointer<'a, W>>,
    /// Whether the item is in the queue.
    is_queued: bool,
    /// Whether a second path has reached it.
    is_shared: bool,
}

/// Memory that one thread reuses from search to search.
pub struct Scratch<'a, W> {
    /// The items of all positions so far, one position after another.
    pub(super) items: Vec<Item<'a, W>>,
    /// For each state, the number of its item. This is never cleared, so an entry counts only if it
    /// points to an item of the current position with that state.
    places: Vec<u32>,
    /// The number of the first item of the current position.
    first: usize,
    /// The items whose transitions that read nothing are still to be followed.
    queue: VecDeque<u32>,
    /// The worst weight that a path may have, if the search is bounded.
    pub(super) bound: Option<W>,
    /// The best weight that the bound has cut off.
    pub(super) cut: W,
    /// What rounding can explain in the machine that is being searched.
    pub(super) rounding: Rounding,
    /// How many items of each position read on.
    pub beam: Beam,
    /// The memory of a lookup.
    pub trail: Trail,
    /// Whether a list of all outputs has been cut short, since it had no end.
    pub is_endless: bool,
}

impl<'a, W: Weight> Scratch<'a, W> {
    /// Makes memory for searches with some beam.
    pub fn new(beam: Beam) -> Self {
        Self {
            items: Vec::new(),
            places: Vec::new(),
            first: 0,
            queue: VecDeque::new(),
            bound: None,
            cut: W::zero(),
            rounding: Rounding::of::<W>([]),
            beam,
            trail: Trail::default(),
            is_endless: false,
        }
    }

    /// Makes it serve a machine of so many states.
    #[inline]
    pub(super) fn make_room(&mut self, states: usize) {
        if self.places.len() < states {
            self.places = vec![0; states];
        }
    }

    /// Forgets all paths.
    pub(super) fn clear(&mut self) {
        self.items.clear();
        self.queue.clear();
        self.first = 0;
        self.cut = W::zero();
    }

    /// Returns the numbers of the items of the current position.
    #[inline]
    pub(super) fn current(&self) -> Range<usize> {
        self.first..self.items.len()
    }

    /// Returns the worst weight with which an item of the current position is within the beam, if
    /// some may be outside it.
    #[inline]
    pub(super) fn floor(&mut self) -> Option<W> {
        self.beam.floor(self.items[self.first..].iter().map(|item| &item.weight))
    }

    /// Moves on to the next position, and returns the numbers of the items of the one before.
    #[inline]
    pub(super) fn advance(&mut self) -> Range<usize> {
        debug_assert!(self.queue.is_empty(), "a position is finished before the next begins");
        let before = self.current();
        self.first = self.items.len();
        before
    }

    /// Takes the next item out of the queue.
    #[inline]
    pub(super) fn dequeue(&mut self) -> Option<usize> {
        let at = self.queue.pop_front()? as usize;
        self.items[at].is_queued = false;
        Some(at)
    }

    /// Whether a weight is within the bound. If not, it counts as cut off.
    #[inline]
    pub(super) fn allows(&mut self, weight: &W) -> bool {
        let beyond = self.bound.as_ref().is_some_and(|bound| weight.rank(bound).is_lt());
        if beyond && weight.rank(&self.cut).is_gt() {
            self.cut = weight.clone();
        }
        !beyond
    }

    /// Records a path to a state at the current position, unless one as good is known. If
    /// `has_silent`, the state may go on without reading, and so is queued.
    #[inline(always)]
    pub(super) fn offer(
        &mut self,
        state: StateId,
        weight: W,
        from: Option<BackPointer<'a, W>>,
        has_silent: bool,
    ) {
        if !self.allows(&weight) {
            return;
        }
        let mut at = self.places[state.index()] as usize;
        match self.items.get_mut(at) {
            Some(item) if at >= self.first && item.state == state => {
                item.is_shared = true;
                if weight.rank(&item.weight).is_le()
                    || self.rounding.explains(&weight, &item.weight)
                {
                    return;
                }
                item.weight = weight;
                item.from = from;
            }
            _ => {
                at = self.items.len();
                self.places[state.index()] = at as u32;
                self.items.push(Item { state, weight, from, is_queued: false, is_shared: false });
            }
        }
        if has_silent && !self.items[at].is_queued {
            self.items[at].is_queued = true;
            self.queue.push_back(at as u32);
        }
    }

    /// Reads the output off the path that has read `input` and ends in an item. `is_only` says that
    /// no other path ends anywhere else.
    pub(super) fn trace(
        &self,
        mut at: usize,
        mut input: &[Symbol],
        weight: W,
        mut is_only: bool,
    ) -> Outcome<W> {
        let mut output = Vec::with_capacity(input.len() + 8);
        while let Some((before, transition)) = self.items[at].from {
            let read =
                if transition.input.is_epsilon() { None } else { input.split_off_last().copied() };
            let written = match transition.output {
                Label::COPY => read,
                class if class.is_class() => {
                    is_only = false;
                    class.example()
                }
                plain => plain.symbol(),
            };
            if let Some(symbol) = written {
                output.push(symbol);
            }
            is_only &= !self.items[at].is_shared;
            at = before as usize;
        }
        debug_assert!(input.is_empty(), "the path reads the whole input");
        output.reverse();
        Outcome::Found { weight, output, is_only: is_only && !self.items[at].is_shared }
    }
}
