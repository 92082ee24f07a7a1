//! Bloom filters of the symbols that a state can read next. They may admit too much, never too
//! little.
//!
//! A string is hashed to one bit of a word, by rotating a bit once for each of its symbols. So the
//! filter for "this symbol, then any string of that filter" is one rotation of the whole word, and
//! the filters of depth d + 1 follow from those of depth d in one pass over the transitions.
//!
//! Building them takes O(64 · transitions) for each depth at worst, and about one pass in practice.

use crate::base::Groups;
use crate::strings::Transducer;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A filter whose word d has a bit for each string of d + 1 symbols. A text is taken to go on with
/// end marks.
#[derive(Clone, Copy)]
pub struct Lookahead<const DEPTH: usize>([u64; DEPTH]);

/// The bit of the empty string, and of any string of end marks.
const END: u64 = 1;

/// Returns the bits of the strings that start with `symbol` and go on as one of `rest`.
#[inline]
fn after(symbol: Symbol, depth: usize, rest: u64) -> u64 {
    rest.rotate_left(symbol.number().wrapping_mul(2 * depth as u32 + 1) % 63 + 1)
}

impl<const DEPTH: usize> Lookahead<DEPTH> {
    /// Returns the filter that holds just the beginning of a text.
    #[inline]
    pub fn of_text(text: &[Symbol]) -> Self {
        Self(std::array::from_fn(|depth| {
            // Rotations commute, so the first symbol may be taken first.
            let mut bit = END;
            for (&symbol, remaining) in text.iter().zip((0..=depth).rev()) {
                bit = after(symbol, remaining, bit);
            }
            bit
        }))
    }

    /// Whether this filter may hold a text.
    #[inline]
    pub fn admits(&self, text: &Self) -> bool {
        let mut missing = 0;
        for (own, wanted) in self.0.iter().zip(text.0) {
            missing |= wanted & !own;
        }
        missing == 0
    }
}

/// Returns, for each state, what it can read along transitions whose weight is `usable`.
pub fn of_states<W: Weight, const DEPTH: usize>(
    machine: &Transducer<W>,
    usable: impl Fn(&W) -> bool + Copy,
) -> Vec<Lookahead<DEPTH>> {
    let count = machine.state_count();
    let edges = machine.edges().filter(|(_, transition)| usable(&transition.weight));
    let silent = edges.clone().filter(|(_, transition)| transition.input.is_epsilon());
    let reversed = silent.map(|(state, transition)| (transition.next.index(), state.index()));
    let silent_sources = Groups::collect(count, reversed);

    let mut filters = vec![Lookahead([0; DEPTH]); count];
    for depth in 0..DEPTH {
        for (state, _) in machine.finals() {
            filters[state.index()].0[depth] = END;
        }
        for (state, transition) in edges.clone() {
            if transition.input.is_epsilon() {
                continue;
            }
            let rest = if depth == 0 { END } else { filters[transition.next.index()].0[depth - 1] };
            filters[state.index()].0[depth] |= match transition.input.symbol() {
                Some(symbol) => after(symbol, depth, rest),
                None => u64::MAX,
            };
        }
        spread(&mut filters, depth, &silent_sources);
    }
    filters
}

/// Passes one word of each state's filter on to the states that lead to it without reading.
fn spread<const DEPTH: usize>(
    filters: &mut [Lookahead<DEPTH>],
    depth: usize,
    sources: &Groups<usize>,
) {
    let mut changed: Vec<usize> = (0..filters.len()).collect();
    while let Some(state) = changed.pop() {
        let bits = filters[state].0[depth];
        for &source in &sources[state] {
            let own = &mut filters[source].0[depth];
            if bits & !*own != 0 {
                *own |= bits;
                changed.push(source);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::testing::{paths, random_machine, symbols};

    #[test]
    fn the_start_admits_every_input_and_not_a_foreign_symbol() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let machine = random_machine(&mut random);
            let Some((start, _)) = machine.initial().first() else { continue };
            let filter: Lookahead<3> = of_states(&machine, |_| true)[start.index()];
            for ((input, _), _) in paths(&machine) {
                assert!(filter.admits(&Lookahead::of_text(&input)));
            }
            assert!(!filter.admits(&Lookahead::of_text(&symbols("z"))));
        }
    }
}
