//! The minimal acceptor of a set of strings, in time linear in their sorted list (Daciuk, Mihov,
//! Watson and Watson, "Incremental construction of minimal acyclic finite-state automata").
//!
//! The strings are added to a trie in order. Where a string parts from the one before, the states
//! further along the earlier one can gain no more transitions. Each of those, deepest first, is
//! replaced by an equal state that is already known, or else becomes known itself.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{StateId, Transducer, Transition, common_prefix};
use crate::base::Groups;
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// All that tells one state from another.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// Whether a string ends here.
    is_final: bool,
    /// The symbols that can follow, each with the state that it leads to.
    onward: SmallVec<[(Symbol, StateId); 2]>,
}

/// The states that can change no more, no two of them equal.
struct Register<W> {
    /// The number of each state.
    known: FxHashMap<State, StateId>,
    /// The final weight of each state.
    finals: Vec<W>,
    /// The transitions of each state.
    transitions: Groups<Transition<W>>,
}

impl<W: Weight> Register<W> {
    /// Returns the number of a state, which is added unless an equal one is known.
    fn number(&mut self, state: State) -> StateId {
        *self.known.entry(state).or_insert_with_key(|state| {
            self.finals.push(if state.is_final { W::one() } else { W::zero() });
            self.transitions.push(state.onward.iter().map(|&(symbol, next)| {
                Transition::new(symbol.into(), Label::COPY, W::one(), next)
            }));
            StateId::at(self.finals.len() - 1)
        })
    }

    /// Registers those of the `open` states along a string that lie beyond its first `kept`
    /// symbols.
    fn close(&mut self, open: &mut Vec<State>, string: &[Symbol], kept: usize) {
        debug_assert_eq!(open.len(), string.len() + 1);
        for at in (kept..string.len()).rev() {
            let next = self.number(open.pop().unwrap_or_default());
            open[at].onward.push((string[at], next));
        }
    }
}

impl<W: Weight> Transducer<W> {
    /// Makes the minimal acceptor that gives each string weight one, however often it is listed.
    pub fn of_strings(mut strings: Vec<&[Symbol]>) -> Self {
        // A stable sort makes use of the runs in a list that is nearly sorted already.
        strings.sort();
        let mut register = Register {
            known: FxHashMap::default(),
            finals: Vec::new(),
            transitions: Groups::default(),
        };

        // The states along the last string can still gain transitions.
        let mut open = vec![State::default()];
        let mut last: &[Symbol] = &[];
        for &string in &strings {
            register.close(&mut open, last, common_prefix(last, string));
            open.resize(string.len() + 1, State::default());
            open[string.len()].is_final = true;
            last = string;
        }
        register.close(&mut open, last, 0);
        let start = register.number(open.pop().unwrap_or_default());

        let machine = Self::new(vec![(start, W::one())], register.finals, register.transitions);
        if strings.is_empty() { machine.trim() } else { machine }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::testing::{paths, symbols};
    use crate::weight::Boolean;

    #[test]
    fn beginnings_and_endings_are_shared() {
        let words = ["tops", "tap", "top", "taps", "tap"].map(symbols);
        let machine = Transducer::<Boolean>::of_strings(words.iter().map(Vec::as_slice).collect());
        assert_eq!(machine.state_count(), 5);

        let mut found: Vec<_> = paths(&machine).into_iter().map(|((input, _), _)| input).collect();
        found.sort();
        assert_eq!(found, ["tap", "taps", "top", "tops"].map(symbols));
    }
}
