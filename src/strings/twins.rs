//! The reason that a determinization cannot end.

use rustc_hash::FxHashMap;

use super::determinize::{Owed, written};
use super::{StateId, Transducer, Transition};
use crate::base::{Failure, Numbering, Result};
use crate::symbol::Label;
use crate::weight::{Rounding, Weight};

impl<W: Weight> Transducer<W> {
    /// Looks for two states that one input leads to, and on which another input loops with a
    /// different effect (Allauzen and Mohri, "Efficient algorithms for testing the twins
    /// property"). Gives up on a large machine.
    pub(super) fn check_twins(&self, delays: bool) -> Result<()> {
        const MOST_STEPS: usize = 1_000_000;
        type Pair<W> = ([StateId; 2], [Owed; 2], W);
        let mut seen: Numbering<Pair<W>> = Numbering::default();
        let rounding = Rounding::of(self.weights());
        let starts = self.initial().iter().flat_map(|(p, a)| {
            self.initial().iter().map(move |(q, b)| ([*p, *q], Default::default(), a.divide(b)))
        });
        // A depth-first search. `None` leaves the pair on top of the path.
        let mut pending: Vec<Option<Pair<W>>> = starts.take(MOST_STEPS).map(Some).collect();
        let (mut path, mut on_path, mut steps) =
            (Vec::new(), FxHashMap::<[StateId; 2], Pair<W>>::default(), 0);
        while let Some(entry) = pending.pop().filter(|_| steps < MOST_STEPS) {
            let Some((states @ [p, q], mut owed, ratio)) = entry else {
                path.pop().map(|states| on_path.remove(&states));
                continue;
            };
            let shared = owed[0].iter().zip(&owed[1]).take_while(|(a, b)| a == b).count();
            owed.iter_mut().for_each(|owed| _ = owed.drain(..shared));
            let pair =
                if p == q { (states, Default::default(), W::one()) } else { (states, owed, ratio) };
            match on_path.get(&states) {
                Some(earlier) if earlier.1 != pair.1 => {
                    return Err(Failure::NotDeterminizable(
                        "two paths loop on the same input while their outputs drift apart (it lacks the twins property)",
                    ));
                }
                Some(earlier) if !rounding.explains(&earlier.2, &pair.2) => {
                    return Err(Failure::NotDeterminizable(
                        "two paths loop on the same input with different weights (it lacks the twins property)",
                    ));
                }
                Some(_) => continue,
                None if (seen.len() as u32)
                    > seen.number((states, pair.1.clone(), pair.2.coarse())) =>
                {
                    continue;
                }
                None => pending.push(None),
            }
            let idle = [Transition::epsilon(W::one(), p), Transition::epsilon(W::one(), q)];
            for (a, b) in self
                .transitions(p)
                .iter()
                .chain(&idle[..1])
                .flat_map(|a| self.transitions(q).iter().chain(&idle[1..]).map(move |b| (a, b)))
            {
                steps += 1;
                let read = match (a.input.is_epsilon(), b.input.is_epsilon()) {
                    _ if !delays
                        && (a.output != b.output && !(a.is_identity() && b.is_identity())) =>
                    {
                        None
                    }
                    (true, true) => Some(Label::EPSILON),
                    (false, false) => a.input.meet(b.input),
                    _ => None,
                };
                let after = |read, side: usize, t| {
                    pair.1[side]
                        .iter()
                        .copied()
                        .chain(written(t, read).filter(|_| delays))
                        .collect()
                };
                pending.extend(read.map(|read| {
                    Some((
                        [a.next, b.next],
                        [after(read, 0, a), after(read, 1, b)],
                        pair.2.times(&a.weight).divide(&b.weight),
                    ))
                }));
            }
            path.push(states);
            on_path.insert(states, pair);
        }
        Ok(())
    }
}
