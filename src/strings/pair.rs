//! The weight of one pair of strings: the three-way composition x ∘ U ∘ y (Allauzen and Mohri),
//! summed as it goes.
//!
//! The triples (position in x, position in y, state) are visited row by row, the reachable ones
//! only. That takes O(|x| |y| |U|) time at worst and the memory of two rows.
//!
//! As in the table of an edit distance, a transition that only writes moves right, one that only
//! reads moves down, and one that does both moves diagonally. An ε:ε transition stays in its cell.

use super::frontier::Frontier;
use super::{StateId, Transducer, Transition};
use crate::base::limits;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Some paths that enter a cell of a row.
struct Arrival<W> {
    /// The number of symbols that they have written.
    column: usize,
    /// The state that they have reached.
    state: StateId,
    /// Their weight.
    weight: W,
}

/// The paths that have left the cells of the current row.
struct Departures<W> {
    /// The paths into the next cell of the same row.
    right: Vec<Arrival<W>>,
    /// The paths into the next row, sorted by column.
    below: Vec<Arrival<W>>,
    /// The paths into the next row and the next column, which wait here so that `below` stays
    /// sorted.
    diagonal: Vec<Arrival<W>>,
}

impl<W: Weight> Transducer<W> {
    /// Returns the sum over the paths that read `x` and write `y`; or nothing if the machine has a
    /// cycle of ε:ε transitions, or work is to stop.
    pub fn weigh_pair(&self, x: &[Symbol], y: &[Symbol]) -> Option<W> {
        // A short string visits little of a large machine, such as a lexicon.
        let is_dense = self.state_count() / 64 <= x.len() + y.len();
        let ranks = self.epsilon_ranks()?;
        let mut cell = if is_dense { Frontier::dense(ranks) } else { Frontier::sparse(ranks) };
        let mut row = Vec::new();
        for (state, weight) in self.initial() {
            row.push(Arrival { column: 0, state: *state, weight: weight.clone() });
        }
        let mut departures =
            Departures { right: Vec::new(), below: Vec::new(), diagonal: Vec::new() };
        let mut total = W::zero();

        for line in 0..=x.len() {
            limits::proceed().ok()?;
            debug_assert!(row.is_sorted_by_key(|arrival| arrival.column));
            let mut from_above = row.drain(..).peekable();
            while let Some(first) = departures.right.first().or_else(|| from_above.peek()) {
                let column = first.column;
                for arrival in departures.right.drain(..) {
                    cell.add(arrival.state, arrival.weight);
                }
                while let Some(arrival) = from_above.next_if(|arrival| arrival.column == column) {
                    cell.add(arrival.state, arrival.weight);
                }
                while let Some((state, weight)) = cell.pop() {
                    if line == x.len() && column == y.len() {
                        total.add(&weight.times(self.final_weight(state)));
                    }
                    let paths = Arrival { column, state, weight };
                    self.step_on(&paths, x.get(line), y.get(column), &mut cell, &mut departures);
                }
                departures.below.append(&mut departures.diagonal);
            }
            drop(from_above);
            std::mem::swap(&mut row, &mut departures.below);
        }
        Some(total)
    }

    /// Extends some paths by each transition that fits the next symbols of the two strings.
    #[inline(always)]
    fn step_on(
        &self,
        paths: &Arrival<W>,
        input: Option<&Symbol>,
        output: Option<&Symbol>,
        cell: &mut Frontier<W>,
        departures: &mut Departures<W>,
    ) {
        let after = |transition: &Transition<W>, written: usize| Arrival {
            column: paths.column + written,
            state: transition.next,
            weight: paths.weight.times(&transition.weight),
        };
        for transition in self.reading_nothing(paths.state) {
            if transition.output.is_epsilon() {
                cell.add(transition.next, paths.weight.times(&transition.weight));
            } else if output.is_some_and(|&output| transition.output.matches(output)) {
                departures.right.push(after(transition, 1));
            }
        }
        let Some(&input) = input else { return };
        for transition in self.reading(paths.state, input) {
            if transition.output.is_epsilon() {
                departures.below.push(after(transition, 0));
            } else if output.is_some_and(|&output| transition.writes(input, output)) {
                departures.diagonal.push(after(transition, 1));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::strings::testing::{paths, random_machine, relation};

    #[test]
    fn a_pair_weighs_the_sum_of_its_paths() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..100 {
            let machine = random_machine(&mut random);
            for ((input, output), weight) in relation(paths(&machine)) {
                assert_eq!(machine.weigh_pair(&input, &output), Some(weight));
            }
        }
    }
}
