//! What a strategy offers to the planner: a cost, a description, and a way to build its engine.
//!
//! Costs are nanoseconds on one thread of a recent processor. Only their ratios matter for the
//! choice.

use std::fmt;

use super::corpus::Corpus;
use super::engine::{Engine, Rounded};
use super::options::Strategy;
use crate::base::Result;
use crate::kernel::evaluate::Weigher;

/// The interface of a strategy. Given a term of a kernel in some `Form`, it returns its plan for
/// the data, or `None` if it does not fit. Slow preparation belongs in the plan's [`Build`].
pub type Offer<Form> = fn(&Form, &Corpus) -> Option<Plan>;

/// The preparation of an engine, which is put off until its plan is chosen.
pub type Build = Box<dyn FnOnce(&Corpus) -> Result<Box<dyn Engine>>>;

/// An estimate of the time that a matrix takes, in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// The time to build the engine.
    pub setup: f64,
    /// The time for all pairs of a row and a column.
    pub pairing: f64,
}

impl Cost {
    /// Returns the cost of a strategy that has next to nothing to prepare.
    pub fn of_pairing(pairing: f64) -> Self {
        Self { setup: 0.0, pairing }
    }
}

/// One way to compute a kernel, or a term of it, on the data.
pub struct Plan {
    /// What will run, and what it should cost.
    pub explanation: Explanation,
    /// Whether all sums are of whole numbers, so that K(x, y) and K(y, x) come out with the same
    /// bits.
    pub is_order_free: bool,
    /// Whether some term goes by the strategy that the options ask for.
    pub is_forced: bool,
    /// The preparation of its engine.
    pub build: Build,
}

impl Plan {
    /// Returns a strategy's plan for one term. `how` describes it to the user.
    pub fn new(strategy: Strategy, how: &str, cost: Cost, corpus: &Corpus, build: Build) -> Self {
        Self {
            explanation: Explanation::new(vec![format!("{}: {how}", strategy.name())], cost),
            is_order_free: false,
            is_forced: corpus.options.strategy == Some(strategy),
            build,
        }
    }

    /// Returns the plan that runs several others, whose engines `join` combines.
    pub fn of_parts(
        parts: Vec<Self>,
        join: impl FnOnce(Vec<Box<dyn Engine>>) -> Box<dyn Engine> + 'static,
    ) -> Self {
        let mut explanation = Explanation::default();
        for part in &parts {
            explanation.append(&part.explanation);
        }
        Self {
            explanation,
            is_order_free: parts.iter().all(|part| part.is_order_free),
            is_forced: parts.iter().any(|part| part.is_forced),
            build: Box::new(|corpus| {
                let engines = parts.into_iter().map(|part| (part.build)(corpus));
                Ok(join(engines.collect::<Result<_>>()?))
            }),
        }
    }

    /// Returns the same plan, with its description indented under a title.
    pub fn titled(mut self, title: &str) -> Self {
        for line in &mut self.explanation.lines {
            line.insert_str(0, "  ");
        }
        self.explanation.lines.insert(0, title.to_owned());
        self
    }

    /// Returns the best of some plans, and the first of those that tie.
    pub fn cheapest(plans: impl IntoIterator<Item = Self>) -> Option<Self> {
        plans.into_iter().reduce(Self::or_better)
    }

    /// Returns this plan, unless the other is better. One that was asked for wins at any cost.
    pub fn or_better(self, other: Self) -> Self {
        let is_better = if self.is_forced == other.is_forced {
            other.explanation.cost() < self.explanation.cost()
        } else {
            other.is_forced
        };
        if is_better { other } else { self }
    }
}

/// One way to compute a core in its own algebra, with no bound on the range of its values.
pub struct Sweep {
    /// The strategy.
    pub strategy: Strategy,
    /// Its description for the user.
    pub how: String,
    /// What it should cost.
    pub cost: Cost,
    /// The source of the values.
    pub weigher: Box<dyn Weigher>,
}

impl Sweep {
    /// Returns the plan that adds its values to others in `f64`.
    pub fn into_plan(self, corpus: &Corpus) -> Plan {
        Plan::new(self.strategy, &self.how, self.cost, corpus, ready(Rounded(self.weigher)))
    }
}

/// Returns the [`Build`] of an engine that is ready already.
pub fn ready(engine: impl Engine + 'static) -> Build {
    Box::new(|_| Ok(Box::new(engine)))
}

/// A plan as users see it.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// A line for each term, and the titles of their groups.
    lines: Vec<String>,
    /// The cost of all terms together.
    pub(super) estimate: Cost,
}

impl Explanation {
    /// Takes a line for each term, and the cost of all.
    pub(super) fn new(lines: Vec<String>, estimate: Cost) -> Self {
        Self { lines, estimate }
    }

    /// Returns the estimated nanoseconds in all.
    pub fn cost(&self) -> f64 {
        self.estimate.setup + self.estimate.pairing
    }

    /// Returns the same estimate for `growth` times as many rows and columns.
    pub fn cost_of_larger(&self, growth: f64) -> f64 {
        growth * (self.estimate.setup + growth * self.estimate.pairing)
    }

    /// Adds the lines and the cost of another part.
    fn append(&mut self, part: &Self) {
        self.lines.extend_from_slice(&part.lines);
        self.estimate.setup += part.estimate.setup;
        self.estimate.pairing += part.estimate.pairing;
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for line in &self.lines {
            writeln!(formatter, "{line}")?;
        }
        write!(
            formatter,
            "estimated cost on one thread: {} ({} to prepare, {} for the pairs), without writing",
            duration(self.cost()),
            duration(self.estimate.setup),
            duration(self.estimate.pairing)
        )
    }
}

/// Writes a time in the largest unit that it fills, with a decimal if it has only one digit.
fn duration(nanoseconds: f64) -> String {
    let units = [(3.6e12, "h"), (6e10, "min"), (1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let filled = units.into_iter().find(|&(size, _)| nanoseconds >= size);
    let (size, unit) = filled.unwrap_or((1.0, "ns"));
    let decimals = usize::from(nanoseconds < 10.0 * size);
    format!("{:.decimals$} {unit}", nanoseconds / size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Failure;
    use crate::kernel::gram::{Data, Options};

    /// Returns the first line of the choice among three plans, of which the last two tie.
    fn choice(strategy: Option<Strategy>) -> String {
        let data = Data::of_texts(&["ab"]);
        let corpus = Corpus::new(&data, true, Options { strategy, ..Options::default() });
        let offers = [(Strategy::Pairs, 9.0), (Strategy::Slide, 2.0), (Strategy::Spectra, 2.0)];
        let plans = offers.map(|(strategy, time)| {
            let build: Build = Box::new(|_| Err(Failure::Interrupted));
            Plan::new(strategy, "so", Cost::of_pairing(time), &corpus, build)
        });
        Plan::cheapest(plans).unwrap().explanation.lines.remove(0)
    }

    #[test]
    fn a_forced_plan_wins_and_else_the_first_of_the_cheapest() {
        assert_eq!(choice(None), "slide: so");
        assert_eq!(choice(Some(Strategy::Aligned)), "slide: so");
        assert_eq!(choice(Some(Strategy::Pairs)), "pairs: so");
    }

    #[test]
    fn durations_take_the_largest_unit() {
        assert_eq!(
            [0.0, 1_500.0, 2.4e7, 9e10].map(duration),
            ["0.0 ns", "1.5 µs", "24 ms", "1.5 min"]
        );
    }
}
