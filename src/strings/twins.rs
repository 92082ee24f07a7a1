//! The reason that a determinization cannot end.
//!
//! Two states are *siblings* if one input leads to both and another input loops on both. They are
//! *twins* if those loops change neither the ratio of the two paths' weights nor the difference
//! between their outputs. Siblings that are not twins make new remainders for ever (Allauzen and
//! Mohri, "Efficient algorithms for testing the twins property").
//!
//! The test walks pairs of paths with the same input, depth first. A pair of states that comes back
//! on the current walk with another [`Lag`] is such a pair of siblings. The test gives up after a
//! fixed number of steps, so passing it proves nothing.

use rustc_hash::FxHashMap;

use super::members::{Outputs, Owed};
use super::{StateId, Transducer, Transition, common_prefix};
use crate::base::{Failure, Numbering};
use crate::symbol::{Label, Symbol, excerpt};
use crate::weight::{Rounding, Weight};

/// The test looks at about so many pairs of transitions at most.
const MOST_STEPS: usize = 1_000_000;

/// Two siblings that are not twins.
pub(super) struct Drift {
    /// The failure that shows their loops.
    pub failure: Failure,
    /// Whether only their weights drift apart. Other paths for the same input may make up for that.
    pub is_in_weights: bool,
}

/// The states that two paths with the same input have reached.
type States = (StateId, StateId);

/// How two paths with the same input differ.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Lag<W> {
    /// What the first has written and the second has not.
    first: Owed,
    /// What the second has written and the first has not.
    second: Owed,
    /// The first's weight over the second's.
    ratio: W,
}

/// The transitions that two paths take together.
struct Stride<W> {
    /// What both read.
    read: Label,
    /// The first path's transition.
    first: Transition<W>,
    /// The second path's transition.
    second: Transition<W>,
}

/// A pair of states on the current walk.
struct Visit<W> {
    /// How the paths differed there.
    lag: Lag<W>,
    /// The number of strides that led there.
    depth: usize,
}

/// A piece of work of the depth-first search.
enum Task<W> {
    /// Visit a pair of states, which a stride leads to unless they are initial.
    Enter(States, Lag<W>, Option<Stride<W>>),
    /// Take a pair of states off the current walk.
    Leave(States),
}

impl<W: Weight> Lag<W> {
    /// Makes the lag of two paths that have written the same.
    fn of_ratio(ratio: W) -> Self {
        Self { first: Owed::new(), second: Owed::new(), ratio }
    }

    /// Drops the output that both paths have written.
    fn reduced(mut self) -> Self {
        let shared = common_prefix(&self.first, &self.second);
        self.first.drain(..shared);
        self.second.drain(..shared);
        self
    }

    /// Tells whether a loop has left the lag as it was.
    fn is_unchanged(&self, later: &Self, rounding: Rounding) -> bool {
        self.first == later.first
            && self.second == later.second
            && rounding.explains(&self.ratio, &later.ratio)
    }

    /// Returns what is read and the lag after each path has taken a transition, if the two can be
    /// taken together.
    fn after(
        &self,
        first: &Transition<W>,
        second: &Transition<W>,
        outputs: Outputs,
    ) -> Option<(Label, Self)> {
        if outputs == Outputs::InLabels && !first.writes_like(second) {
            return None;
        }
        let read = match (first.input.is_epsilon(), second.input.is_epsilon()) {
            (true, true) => Label::EPSILON,
            (false, false) => first.input.meet(second.input)?,
            _ => return None,
        };
        let lag = Self {
            first: outputs.owed_after(&self.first, first, read),
            second: outputs.owed_after(&self.second, second, read),
            ratio: self.ratio.times(&first.weight).divide(&second.weight),
        };
        Some((read, lag))
    }
}

impl<W: Weight> Transducer<W> {
    /// Looks for siblings that are not twins.
    pub(super) fn find_drift(&self, outputs: Outputs) -> Option<Drift> {
        if self.is_acyclic() {
            return None;
        }
        let rounding = Rounding::of(self.weights());
        let mut pending = self.initial_pairs();
        let mut seen = Numbering::default();
        let mut on_walk: FxHashMap<States, Visit<W>> = FxHashMap::default();
        let mut walk: Vec<Stride<W>> = Vec::new();
        let mut steps = 0;
        while steps < MOST_STEPS
            && let Some(task) = pending.pop()
        {
            let (states, lag, stride) = match task {
                Task::Enter(states, lag, stride) => (states, lag, stride),
                Task::Leave(states) => {
                    on_walk.remove(&states);
                    walk.pop();
                    continue;
                }
            };
            let (one, other) = states;
            // Paths that meet are merged by determinization, and start afresh.
            let lag = if one == other { Lag::of_ratio(W::one()) } else { lag.reduced() };
            if let Some(earlier) = on_walk.get(&states) {
                if earlier.lag.is_unchanged(&lag, rounding) {
                    continue;
                }
                walk.extend(stride);
                let (lead, cycle) = walk.split_at(earlier.depth);
                let is_in_weights =
                    earlier.lag.first == lag.first && earlier.lag.second == lag.second;
                return Some(Drift { failure: not_twins(lead, cycle), is_in_weights });
            }
            let known = seen.len() as u32;
            if seen.number((states, Lag { ratio: lag.ratio.coarse(), ..lag.clone() })) < known {
                continue;
            }

            walk.extend(stride);
            pending.push(Task::Leave(states));
            // Either path may wait while the other takes a transition that reads nothing.
            let one_waits = Transition::epsilon(W::one(), one);
            let other_waits = Transition::epsilon(W::one(), other);
            for first in self.transitions(one).iter().chain([&one_waits]) {
                for second in self.transitions(other).iter().chain([&other_waits]) {
                    steps += 1;
                    if let Some((read, lag)) = lag.after(first, second, outputs) {
                        let stride = Stride { read, first: first.clone(), second: second.clone() };
                        pending.push(Task::Enter((first.next, second.next), lag, Some(stride)));
                    }
                }
            }
            on_walk.insert(states, Visit { lag, depth: walk.len() });
        }
        None
    }

    /// Returns the visits to pairs of initial states, as many as the test can make.
    fn initial_pairs(&self) -> Vec<Task<W>> {
        let mut tasks = Vec::new();
        for (one, weight) in self.initial() {
            for (other, other_weight) in self.initial().iter().take(MOST_STEPS - tasks.len()) {
                let lag = Lag::of_ratio(weight.divide(other_weight));
                tasks.push(Task::Enter((*one, *other), lag, None));
            }
        }
        tasks
    }
}

/// Makes the failure that shows two loops, and the input that leads to both.
fn not_twins<W: Weight>(lead: &[Stride<W>], cycle: &[Stride<W>]) -> Failure {
    let input = |strides: &[Stride<W>]| -> Vec<Symbol> {
        strides.iter().filter_map(|stride| stride.read.example()).collect()
    };
    let describe = |pick: fn(&Stride<W>) -> &Transition<W>| {
        let mut output = Vec::new();
        let mut weight = W::one();
        for stride in cycle {
            let transition = pick(stride);
            let copies = transition.output == Label::COPY;
            output.extend(if copies { stride.read } else { transition.output }.example());
            weight = weight.times(&transition.weight);
        }
        format!("{} @ {}", excerpt(&output), weight.to_number())
    };
    let place = match &input(lead)[..] {
        [] => "from the start".into(),
        lead => format!("after {}", excerpt(lead)),
    };
    let message = format!(
        "{place}, two paths loop on {}, one with {} and the other with {}, so they drift apart \
         (it lacks the twins property)",
        excerpt(&input(cycle)),
        describe(|stride| &stride.first),
        describe(|stride| &stride.second),
    );
    Failure::NotDeterminizable(message.into())
}
