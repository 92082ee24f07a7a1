//! The product of a lattice with a machine, as far as a beam reaches.
//!
//! Each state of the product pairs a state of the lattice with one of the machine. The lattice's
//! states are taken in order, so that all paths into a pair are known before it is expanded. Of the
//! pairs of one such state, only those with the best paths into them are expanded: so many as the
//! beam is wide, and any that tie with the last. The result is a lattice again, with some of the
//! product's paths and their true weights.
//!
//! The work is that of the lattice's states times the width, however large the machine is.

use std::collections::BinaryHeap;

use super::transducer::check_size;
use super::unfolding::Unfolding;
use super::{StateId, Transducer};
use crate::base::{Groups, Result, limits};
use crate::forest::Ranked;
use crate::weight::Weight;

/// How many paths a search follows from each place in its input.
#[derive(Clone, Copy, Debug)]
pub struct Beam {
    /// The number of paths, apart from ties.
    pub width: usize,
    /// Whether some path has been dropped.
    pub has_cut: bool,
}

impl Beam {
    /// The beam that drops nothing.
    pub const FULL: Self = Self::new(usize::MAX);

    /// Makes a beam that has dropped nothing yet.
    pub const fn new(width: usize) -> Self {
        Self { width, has_cut: false }
    }

    /// Tells whether it can drop nothing.
    #[inline]
    pub fn is_full(self) -> bool {
        self.width == Self::FULL.width
    }

    /// Returns the beam to try where this one has dropped every path that could end.
    pub fn widened(self) -> Self {
        Self::new(self.width.saturating_mul(4))
    }

    /// Returns the worst of some weights that is within the beam, if there are more than it holds.
    #[inline]
    pub(super) fn floor<'a, W: Weight>(
        &mut self,
        weights: impl ExactSizeIterator<Item = &'a W>,
    ) -> Option<W> {
        if weights.len() <= self.width {
            return None;
        }
        self.has_cut = true;
        let mut weights: Vec<W> = weights.cloned().collect();
        weights.select_nth_unstable_by(self.width - 1, |one, other| other.rank(one));
        Some(weights.swap_remove(self.width - 1))
    }

    /// Returns the order in which a lattice's states are taken, if the beam is to be used on it.
    pub(super) fn order<W: Weight>(self, lattice: &Transducer<W>) -> Option<Vec<StateId>> {
        if self.is_full() { None } else { lattice.topological_order(|_, _| true) }
    }
}

/// The pairs that have been met.
struct Agenda<W> {
    /// The weight of the best path into each pair.
    before: Vec<W>,
    /// The state of the result for each pair that has been expanded.
    numbers: Vec<Option<StateId>>,
    /// For each state of the lattice, the pairs that wait, once for each time that they improved.
    waiting: Vec<BinaryHeap<Ranked<W, StateId>>>,
}

impl<W: Weight> Agenda<W> {
    /// Notes a path into a pair.
    #[inline]
    fn offer(&mut self, product: &dyn Unfolding<W>, pair: StateId, weight: W) {
        if pair.index() >= self.before.len() {
            self.before.resize(2 * pair.index() + 1, W::zero());
            self.numbers.resize(self.before.len(), None);
        }
        if weight.rank(&self.before[pair.index()]).is_gt() {
            self.before[pair.index()] = weight.clone();
            self.waiting[product.left_state(pair).index()].push(Ranked { weight, item: pair });
        }
    }
}

/// Returns the trim part of a product that a beam keeps. `order` lists the lattice's states.
pub(super) fn within<W: Weight>(
    product: &mut dyn Unfolding<W>,
    order: &[StateId],
    beam: &mut Beam,
) -> Result<Transducer<W>> {
    let waiting = order.iter().map(|_| BinaryHeap::new()).collect();
    let mut agenda = Agenda { before: Vec::new(), numbers: Vec::new(), waiting };
    let mut initial = product.initial((&limits::TRANSDUCER_SIZE).into())?;
    for (pair, weight) in &initial {
        agenda.offer(product, *pair, weight.magnitude());
    }

    let mut finals = Vec::new();
    let mut transitions = Groups::default();
    for state in order {
        let first = finals.len();
        let mut last = W::zero();
        while let Some(Ranked { weight, item: pair }) = agenda.waiting[state.index()].pop() {
            if agenda.numbers[pair.index()].is_some() {
                continue;
            }
            if finals.len() - first >= beam.width && weight.rank(&last).is_lt() {
                beam.has_cut = true;
                break;
            }
            agenda.numbers[pair.index()] = Some(StateId::at(finals.len()));
            let (final_weight, outgoing) = product.expand(pair);
            transitions.push(outgoing);
            for transition in &transitions[finals.len()] {
                agenda.offer(
                    product,
                    transition.next,
                    weight.times(&transition.weight.magnitude()),
                );
            }
            finals.push(final_weight);
            last = weight;
            let size = finals.len() + transitions.items().len();
            check_size(size, &limits::TRANSDUCER_SIZE)?;
        }
        agenda.waiting[state.index()] = BinaryHeap::new();
    }

    let renumber = |pair: &mut StateId| {
        let Some(number) = agenda.numbers[pair.index()] else { return false };
        *pair = number;
        true
    };
    initial.retain_mut(|(pair, _)| renumber(pair));
    transitions.retain(&vec![true; finals.len()], |transition| renumber(&mut transition.next));
    Ok(Transducer::new(initial, finals, transitions).trim())
}
