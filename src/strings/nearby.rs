//! The part of a large machine in which its best paths lie.
//!
//! Where no weight is better than one, a path only gets worse as it goes on. So a path of cost r
//! stays among the states that the start reaches at a cost of r or less, and Dijkstra's algorithm
//! lists just those. In a recognition graph they are a small share of all states.
//!
//! This only chooses a part, with plain floating costs and a margin for their rounding. The general
//! algorithms then search that part with the true weights. It gives up once the part is large, so
//! at worst it adds a fraction to their time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Builder, StateId, Transducer};
use crate::weight::Weight;

/// A machine with fewer states is searched whole.
const LEAST_STATES: usize = 4_000;
/// The first part has at least so many states.
const FIRST_PART: usize = 100;
/// Each part has at least so many times the states of the one before.
const GROWTH: usize = 4;
/// A part may have one in so many of the states.
const LARGEST_SHARE: usize = 8;
/// Sums of costs are taken to be right within this share.
const MARGIN: f64 = 1e-9;

/// Dijkstra's algorithm from the start, as far as it has been needed.
pub(super) struct Nearby<'a, W> {
    machine: &'a Transducer<W>,
    /// The best initial cost. All others are counted from it, so that none is negative.
    offset: f64,
    /// The least known cost of reaching each state.
    costs: Vec<f64>,
    /// The states to come, each after the bits of its cost, which sort as the cost does.
    queue: BinaryHeap<Reverse<(u64, StateId)>>,
    /// The states whose cost is settled.
    reached: Vec<StateId>,
    /// The least cost of a whole path so far.
    best: f64,
    /// Every path of this cost or less lies within the states reached.
    radius: f64,
}

/// Returns a weight as a cost.
#[inline]
fn cost<W: Weight>(weight: &W) -> f64 {
    -weight.score()
}

impl<'a, W: Weight> Nearby<'a, W> {
    /// Starts the search, unless the machine is small, a path can get better, or there is no cycle.
    /// Without one, the general algorithms need no queue, and are faster.
    pub fn new(machine: &'a Transducer<W>) -> Option<Self> {
        let can_gain = |weight: &W| weight.rank(&W::one()).is_gt();
        if machine.state_count() < LEAST_STATES
            || machine.is_acyclic()
            || machine.is_signed()
            || machine.weights().skip(machine.initial().len()).any(can_gain)
        {
            return None;
        }
        let mut near = Self {
            machine,
            offset: machine.initial().iter().map(|(_, weight)| cost(weight)).reduce(f64::min)?,
            costs: vec![f64::INFINITY; machine.state_count()],
            queue: BinaryHeap::new(),
            reached: Vec::new(),
            best: f64::INFINITY,
            radius: 0.0,
        };
        for (state, weight) in machine.initial() {
            near.offer(*state, cost(weight) - near.offset);
        }
        Some(near)
    }

    /// Returns a part with every path that weighs at least `threshold` times the best.
    pub fn within(mut self, threshold: &W) -> Option<Transducer<W>> {
        self.grow(0, cost(threshold).max(0.0))
    }

    /// Returns a part that is larger than the one before, and has the best path.
    pub fn wider(&mut self) -> Option<Transducer<W>> {
        self.grow(FIRST_PART.max(GROWTH * self.reached.len()), 0.0)
    }

    /// Tells whether the latest part has every path of some weight or better.
    pub fn holds(&self, weight: &W) -> bool {
        cost(weight) - self.offset <= self.radius + self.margin() / 2.0
    }

    fn margin(&self) -> f64 {
        MARGIN * (1.0 + self.radius + self.offset.abs())
    }

    /// Reaches so many states, and all within `slack` of the best path. Returns their part, unless
    /// it is too large.
    fn grow(&mut self, least: usize, slack: f64) -> Option<Transducer<W>> {
        loop {
            let &Reverse((bits, state)) = self.queue.peek()?;
            let own = f64::from_bits(bits);
            let needed = if self.reached.len() < least { own } else { own.min(self.best + slack) };
            self.radius = self.radius.max(needed);
            if own > self.radius + self.margin() {
                return Some(self.part());
            }
            if self.reached.len() > self.machine.state_count() / LARGEST_SHARE {
                return None;
            }
            self.queue.pop();
            if own == self.costs[state.index()] {
                self.reached.push(state);
                self.best = self.best.min(own + cost(self.machine.final_weight(state)));
                for transition in self.machine.transitions(state) {
                    self.offer(transition.next, own + cost(&transition.weight));
                }
            }
        }
    }

    /// Queues a state, if this is the best way to it so far.
    #[inline]
    fn offer(&mut self, state: StateId, cost: f64) {
        if cost < self.costs[state.index()] {
            self.costs[state.index()] = cost;
            self.queue.push(Reverse((cost.abs().to_bits(), state)));
        }
    }

    /// Returns the states reached, in their own order, with the transitions within the radius.
    fn part(&mut self) -> Transducer<W> {
        self.reached.sort_unstable();
        let number = |state: StateId| self.reached.binary_search(&state).ok().map(StateId::at);
        let limit = self.radius + self.margin();
        let mut builder = Builder::with_states(self.reached.len());
        for (state, weight) in self.machine.initial() {
            builder.initial.extend(number(*state).map(|own| (own, weight.clone())));
        }
        for (at, &state) in self.reached.iter().enumerate() {
            builder.finals[at] = self.machine.final_weight(state).clone();
            for transition in self.machine.transitions(state) {
                if self.costs[state.index()] + cost(&transition.weight) <= limit
                    && let Some(next) = number(transition.next)
                {
                    builder.add(StateId::at(at), transition.leading_to(next));
                }
            }
        }
        builder.finish().trim()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::{Side, Transition};
    use crate::symbol::Symbol;
    use crate::weight::{ExactTropical, Number};

    fn weight(cost: i64) -> ExactTropical {
        ExactTropical::from_number(&Number::whole(cost, true)).unwrap()
    }

    /// Returns a random cyclic machine. Every final cost is lowered by `bonus`.
    fn machine(seed: u64, bonus: i64) -> Transducer<ExactTropical> {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = 2 * LEAST_STATES;
        let mut builder = Builder::with_states(count);
        builder.initial.push((StateId(0), weight(-3)));
        for state in (0..count).map(StateId::at) {
            if random.u8(..4) == 0 {
                builder.add_final(state, weight(random.i64(0..9) - bonus));
            }
            for _ in 0..3 {
                let label = Symbol::of_char(random.char('a'..='b')).into();
                let next = StateId::at(random.usize(..count));
                builder.add(state, Transition::new(label, label, weight(random.i64(0..9)), next));
            }
        }
        builder.finish().trim()
    }

    #[test]
    fn a_part_gives_the_answers_of_the_whole() {
        for seed in 0..3 {
            // A bonus rules out the search near the start, and changes all paths alike.
            let plain = machine(seed, 0);
            let whole = machine(seed, 20);
            assert!(Nearby::new(&whole).is_none());
            assert!(Nearby::new(&plain).unwrap().within(&weight(4)).is_some());

            assert_eq!(plain.total().unwrap(), whole.total().unwrap().times(&weight(20)));
            for search in [Transducer::best_paths, Transducer::best_outputs] {
                let found = search(&plain, 60).unwrap();
                let wanted = search(&whole, 60).unwrap();
                assert_eq!(found.len(), 60);
                for (found, wanted) in found.iter().zip(wanted) {
                    assert_eq!(found.weight, wanted.weight.times(&weight(20)));
                    let string = found.side(Side::Input);
                    assert!(
                        plain.weigh_pair(&string, &string).unwrap().rank(&found.weight).is_ge()
                    );
                }
            }
            let pruned = [plain, whole].map(|own| own.prune(&weight(4)).unwrap().size());
            assert_eq!(pruned[0], pruned[1]);
        }
    }
}
