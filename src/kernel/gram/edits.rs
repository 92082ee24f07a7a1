//! Cores that align two strings, and remember only the kind of their last step.
//!
//! Such a core is a pair HMM: it is at its start, or has just paired two symbols, deleted one or
//! inserted one. However many states it is written with, it has this form if all states that one
//! kind of step leads to can go on alike, once the steps that read nothing are followed.

use super::algebra::Algebra;
use super::spans::Shift;
use super::steps::{Step, Steps};

/// The most states of a core that is examined.
const MOST_STATES: usize = 32;
/// The most symbols in the alphabet. One more must still fit a byte.
const MOST_SYMBOLS: usize = 255;

/// The weights of all ways to go on from some state, by the codes of symbols.
#[derive(Clone, PartialEq)]
pub struct Edits {
    /// The weight of deleting each symbol.
    pub deletions: Vec<f64>,
    /// The weight of inserting each symbol.
    pub insertions: Vec<f64>,
    /// The weight of pairing each symbol of x with each of y, row by row.
    pub pairs: Vec<f64>,
    /// The weight of ending.
    pub end: f64,
}

impl Edits {
    /// Returns the edits of a state from which nothing leads on.
    fn none(steps: &Steps) -> Self {
        let symbols = steps.classes.len();
        let zero = steps.algebra.zero();
        Self {
            deletions: vec![zero; symbols],
            insertions: vec![zero; symbols],
            pairs: vec![zero; symbols * symbols],
            end: zero,
        }
    }

    /// Lists all its weights.
    pub fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.deletions.iter().chain(&self.insertions).chain(&self.pairs).copied().chain([self.end])
    }

    /// Adds a multiple of other edits, unless `f64` cannot hold it.
    fn add(&mut self, other: &Self, factor: f64, algebra: Algebra) -> Option<()> {
        let sums = self.deletions.iter_mut().chain(&mut self.insertions).chain(&mut self.pairs);
        for (sum, weight) in sums.chain([&mut self.end]).zip(other.weights()) {
            *sum = algebra.plus(*sum, algebra.times(factor, weight)?);
        }
        Some(())
    }

    /// Adds a step that reads something.
    fn add_step(&mut self, step: &Step, steps: &Steps) {
        let add = |sum: &mut f64, weight: f64| *sum = steps.algebra.plus(*sum, weight);
        let symbols = steps.classes.len();
        for (code, &class) in steps.classes.iter().enumerate() {
            let class = class as usize;
            match step {
                Step::Stay(_) => {}
                Step::Left(table) => add(&mut self.deletions[code], table[class]),
                Step::Right(table) => add(&mut self.insertions[code], table[class]),
                Step::Equal(table) => add(&mut self.pairs[code * symbols + code], table[class]),
                Step::Pair(table) => {
                    let row = &table[class * steps.class_count()..];
                    for (sum, &in_y) in self.pairs[code * symbols..].iter_mut().zip(&steps.classes)
                    {
                        add(sum, row[in_y as usize]);
                    }
                }
            }
        }
    }
}

/// A core as the four situations that it can be in.
pub struct Alignment {
    /// The ways to begin.
    pub start: Edits,
    /// The ways to go on after pairing two symbols.
    pub after_pair: Edits,
    /// The ways to go on after a deletion.
    pub after_deletion: Edits,
    /// The ways to go on after an insertion.
    pub after_insertion: Edits,
}

impl Alignment {
    /// Returns the form of a small core that has all three kinds of step, if it has this form.
    pub fn new(steps: &Steps) -> Option<Self> {
        if steps.state_count() > MOST_STATES || steps.classes.len() > MOST_SYMBOLS {
            return None;
        }
        let onward = edits_of_states(steps)?;
        let after = |shift: Shift| {
            let edges = steps.edges.items().iter().filter(|edge| Shift::of(&edge.step) == shift);
            let mut all = edges.map(|edge| &onward[edge.to]);
            let first = all.next()?;
            all.all(|other| other == first).then(|| first.clone())
        };
        let mut start = Edits::none(steps);
        for (edits, &weight) in onward.iter().zip(&steps.initial) {
            start.add(edits, weight, steps.algebra)?;
        }
        Some(Self {
            start,
            after_pair: after(Shift::Both)?,
            after_deletion: after(Shift::Left)?,
            after_insertion: after(Shift::Right)?,
        })
    }

    /// Returns the factor by which the start differs from the situation after a pair, if nothing
    /// else does.
    pub fn start_as_pair(&self, algebra: Algebra) -> Option<f64> {
        algebra.ratio(self.start.weights(), self.after_pair.weights())
    }
}

/// Returns the ways to go on from each state, through any steps that read nothing.
fn edits_of_states(steps: &Steps) -> Option<Vec<Edits>> {
    let mut onward = vec![Edits::none(steps); steps.state_count()];
    for state in steps.silent_order()? {
        let mut edits = Edits { end: steps.finals[state], ..Edits::none(steps) };
        for edge in &steps.edges[state] {
            match edge.step {
                Step::Stay(weight) => edits.add(&onward[edge.to], weight, steps.algebra)?,
                _ => edits.add_step(&edge.step, steps),
            }
        }
        onward[state] = edits;
    }
    Some(onward)
}
