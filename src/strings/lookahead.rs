//! Bloom filters of the symbols that a state can read next. They may admit too much, never too
//! little.
//!
//! Building one takes O(64 · transitions) for each depth at worst, and about one pass in practice.

use super::Transducer;
use crate::base::Groups;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Word d has a bit for each string of d + 1 symbols. A text is taken to go on with end marks.
#[derive(Clone, Copy)]
pub struct Lookahead<const DEPTH: usize>([u64; DEPTH]);

const END: u64 = 1;

/// The bits of the strings that start with `symbol` and go on as one of `rest`.
#[inline]
fn after(symbol: Symbol, depth: usize, rest: u64) -> u64 {
    rest.rotate_left(symbol.number().wrapping_mul(2 * depth as u32 + 1) % 63 + 1)
}

impl<const DEPTH: usize> Lookahead<DEPTH> {
    #[inline]
    pub fn of_text(text: &[Symbol]) -> Self {
        let word = |depth: usize| {
            text.iter()
                .zip((0..=depth).rev())
                .fold(END, |bit, (&symbol, depth)| after(symbol, depth, bit))
        };
        Self(std::array::from_fn(word))
    }

    #[inline]
    pub fn admits(&self, text: &Self) -> bool {
        self.0.iter().zip(text.0).fold(0, |missing, (own, wanted)| missing | wanted & !own) == 0
    }
}

/// For each state, what it can read along transitions whose weight is `usable`.
pub fn of_states<W: Weight, const DEPTH: usize>(
    machine: &Transducer<W>,
    usable: impl Fn(&W) -> bool + Copy,
) -> Vec<Lookahead<DEPTH>> {
    let (count, edges) =
        (machine.state_count(), machine.edges().filter(|(_, t)| usable(&t.weight)));
    let silent = edges.clone().filter(|(_, t)| t.input.is_epsilon());
    let sources = Groups::collect(count, silent.map(|(state, t)| (t.next.index(), state.index())));
    let mut all = vec![Lookahead([0; DEPTH]); count];
    for depth in 0..DEPTH {
        machine.finals().for_each(|(state, _)| all[state.index()].0[depth] = END);
        for (state, t) in edges.clone().filter(|(_, t)| !t.input.is_epsilon()) {
            let rest = depth.checked_sub(1).map_or(END, |less| all[t.next.index()].0[less]);
            all[state.index()].0[depth] |=
                t.input.symbol().map_or(u64::MAX, |symbol| after(symbol, depth, rest));
        }
        let mut changed: Vec<usize> = (0..count).collect();
        while let Some(state) = changed.pop() {
            let bits = all[state].0[depth];
            for &source in &sources[state] {
                changed.extend((bits & !all[source].0[depth] != 0).then_some(source));
                all[source].0[depth] |= bits;
            }
        }
    }
    all
}
