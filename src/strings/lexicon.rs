//! The minimal acceptor of a set of strings, in time linear in their sorted list (Daciuk, Mihov,
//! Watson and Watson, "Incremental construction of minimal acyclic finite-state automata").

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{StateId, Transducer, Transition};
use crate::base::Groups;
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Whether a state is final, and its transitions.
type State = (bool, SmallVec<[(Symbol, StateId); 2]>);

impl<W: Weight> Transducer<W> {
    /// Each string has weight one, however often it is listed.
    pub fn of_strings(mut strings: Vec<&[Symbol]>) -> Self {
        // A stable sort makes use of the runs in a list that is nearly sorted already.
        strings.sort();
        let (mut known, mut finals, mut transitions) =
            (FxHashMap::<State, StateId>::default(), Vec::new(), Groups::default());
        let mut register = |state: State| {
            *known.entry(state).or_insert_with_key(|(is_final, onward)| {
                finals.push(if *is_final { W::one() } else { W::zero() });
                transitions.push(onward.iter().map(|&(symbol, next)| {
                    Transition::new(symbol.into(), Label::COPY, W::one(), next)
                }));
                StateId::at(finals.len() - 1)
            })
        };
        // The states along the last string, which can still gain transitions.
        let (mut open, mut last): (Vec<State>, &[Symbol]) = (vec![State::default()], &[]);
        for string in strings.iter().copied().map(Some).chain([None]) {
            let shared =
                last.iter().zip(string.unwrap_or_default()).take_while(|(a, b)| a == b).count();
            for at in (shared..last.len()).rev() {
                let next = register(open.pop().unwrap_or_default());
                open[at].1.push((last[at], next));
            }
            if let Some(string) = string {
                open.resize(string.len() + 1, State::default());
                (open[string.len()].0, last) = (true, string);
            }
        }
        let start = register(open.pop().unwrap_or_default());
        let machine = Self::new(vec![(start, W::one())], finals, transitions);
        if strings.is_empty() { machine.trim() } else { machine }
    }
}
