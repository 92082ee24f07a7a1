//! A composition as a list of transducers, with neighbours composed wherever that stays small.

use std::sync::Arc;

use super::{StringMachine, Transducer};
use crate::base::Result;
use crate::weight::Weight;

/// Neighbours are composed while the result is no larger than this, or than four times the two.
const JOINED_SIZE: usize = 400_000;
/// Composing from the left lets the first machine restrict the others, but takes time quadratic in their number. So a
/// longer cascade is first composed in pairs.
const MOST_IN_TURN: usize = 64;

pub fn stages<W: Weight>(machine: &StringMachine<W>) -> Result<Vec<Arc<Transducer<W>>>> {
    let (mut stages, mut pending) = (Vec::new(), vec![machine.clone()]);
    while let Some(machine) = pending.pop() {
        match machine.factors() {
            Some((left, right)) => pending.extend([right, left]),
            None => stages.push(machine.build()?),
        }
    }
    let mut before = usize::MAX;
    while stages.len() > MOST_IN_TURN && stages.len() < before - before / 4 {
        before = stages.len();
        stages = stages.chunks(2).flat_map(|pair| joined(pair, 0, true)).collect();
    }
    Ok(joined(&stages, JOINED_SIZE, false))
}

/// `goes_on` says whether the last result will be composed further, so that it pays to reduce it.
fn joined<W: Weight>(stages: &[Arc<Transducer<W>>], allowed: usize, goes_on: bool) -> Vec<Arc<Transducer<W>>> {
    let mut results = Vec::<Arc<Transducer<W>>>::new();
    for (at, stage) in stages.iter().enumerate() {
        let compose = |last: &Transducer<W>| {
            last.compose_within(stage, allowed.max(4 * (last.size() + stage.size())).into()).ok()
        };
        match results.last_mut().and_then(|last| Some((compose(last)?, last))) {
            Some((both, last)) => *last = Arc::new(if goes_on || at + 1 < stages.len() { both.reduce() } else { both }),
            None => results.push(stage.clone()),
        }
    }
    results
}
