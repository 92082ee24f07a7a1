//! A composition as a list of transducers, with neighbours composed as far as that is cheap.
//!
//! One machine is searched faster than several, but rules over many words compose to a machine
//! whose size is the square of their number. So all the composing shares one allowance, and takes a
//! fraction of a second plus linear time. The stages depend on the machine alone, and not on how
//! much input there is, so a line always gets the same answer.

use super::stage::Stage;
use super::{Flagged, StringMachine};
use crate::base::{Result, limits};
use crate::weight::Weight;

/// The states and transitions that composing in turn may make in all, besides a multiple of what it
/// is given.
const ALLOWANCE: usize = 2_000_000;
/// No stage is made larger than this, unless it is within `GROWTH` of its two parts.
const JOINED_SIZE: usize = 400_000;
/// Two neighbours are always composed if the result is at most so many times their size.
const GROWTH: usize = 4;
/// Composing from the left lets the first machine restrict the others, but takes time quadratic in
/// their number. So a longer cascade is first composed in pairs.
const MOST_IN_TURN: usize = 64;

/// Some transducers, each of which reads what the one before writes.
type Stages<W> = Vec<Flagged<W>>;

/// Takes a machine apart at its compositions.
pub fn parts<W: Weight>(machine: &StringMachine<W>) -> Vec<StringMachine<W>> {
    let mut parts = Vec::new();
    let mut pending = vec![machine.clone()];
    while let Some(machine) = pending.pop() {
        match machine.factors() {
            Some((left, right)) => pending.extend([right, left]),
            None => parts.push(machine),
        }
    }
    parts
}

/// Builds those of some parts that are no back-off models.
pub fn built<W: Weight>(parts: &[StringMachine<W>]) -> Result<Stages<W>> {
    let ordinary = parts.iter().filter(|part| part.as_model().is_none());
    ordinary.map(StringMachine::build_with_flags).collect()
}

/// Prepares the parts of a machine. Those between two back-off models are joined.
pub fn stages<W: Weight>(parts: &[StringMachine<W>]) -> Result<Vec<Stage<W>>> {
    let mut stages = Vec::new();
    for run in parts.split_inclusive(|part| part.as_model().is_some()) {
        for machine in joined(built(run)?)? {
            stages.push(Stage::new(machine));
        }
        if let Some(model) = run.last().and_then(StringMachine::as_model) {
            stages.push(Stage::Model { model: model.clone(), is_signed: model.is_signed() });
        }
    }
    Ok(stages)
}

/// Joins the parts of a machine again, where that is cheap.
fn joined<W: Weight>(mut stages: Stages<W>) -> Result<Stages<W>> {
    let given = size(&stages);
    while stages.len() > MOST_IN_TURN && size(&stages) <= (GROWTH * given).max(JOINED_SIZE) {
        let before = stages.len();
        stages = joined_in_pairs(&stages);
        if stages.len() >= before - before / 4 {
            break;
        }
    }
    let stages = joined_in_turn(&stages, ALLOWANCE + MOST_IN_TURN * given.min(largest(&stages)));
    // A stop looks like a composition that was too large.
    limits::proceed()?;
    Ok(stages)
}

/// Returns the number of states and transitions in all stages.
fn size<W: Weight>(stages: &Stages<W>) -> usize {
    stages.iter().map(|stage| stage.size()).sum()
}

/// Returns the size of the largest stage.
fn largest<W: Weight>(stages: &Stages<W>) -> usize {
    stages.iter().map(|stage| stage.size()).max().unwrap_or(0)
}

/// Composes the first stage with the second, the third with the fourth and so on, where the result
/// is small.
fn joined_in_pairs<W: Weight>(stages: &Stages<W>) -> Stages<W> {
    let mut results = Vec::new();
    for pair in stages.chunks(2) {
        if let [first, second] = pair
            && let Ok(both) =
                first.compose_within(second, (GROWTH * (first.size() + second.size())).into())
        {
            results.push(both.reduce());
        } else {
            results.extend_from_slice(pair);
        }
    }
    results
}

/// Composes the stages from left to right. A stage stops growing once the allowance could not pay
/// for carrying it through the rest of the cascade.
fn joined_in_turn<W: Weight>(stages: &Stages<W>, mut allowance: usize) -> Stages<W> {
    let mut results = Stages::<W>::new();
    for (at, stage) in stages.iter().enumerate() {
        let remaining = stages.len() - at;
        if let Some(last) = results.last_mut() {
            let allowed =
                JOINED_SIZE.max(GROWTH * (last.size() + stage.size())).min(allowance / remaining);
            if let Ok(both) = last.compose_within(stage, allowed.into()) {
                allowance = allowance.saturating_sub(both.size());
                // Reducing pays only if the result is composed further.
                *last = if remaining > 1 { both.reduce() } else { both };
                continue;
            }
            allowance -= allowed;
        }
        results.push(stage.clone());
    }
    results
}
