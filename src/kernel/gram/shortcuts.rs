//! Finds strategies for the matrices that the planner's sums in `f64` cannot compute: those in
//! other semirings than `real`, and those whose values are beyond that range.
//!
//! An [`Evaluator`] combines the parts of such a kernel in its own arithmetic, and asks here for a
//! faster way to compute each machine.

use std::any::Any;
use std::collections::BTreeMap;

use super::algebra::{Algebra, decode};
use super::corpus::Corpus;
use super::data::Data;
use super::frame::{Frame, Skips};
use super::options::{Options, Strategy};
use super::plan::{Cost, Explanation, Sweep};
use super::steps::Steps;
use super::strategies::{affine, deltas, pairs, wavefront};
use crate::base::Result;
use crate::kernel::evaluate::{Shortcut, Weigher};
use crate::kernel::factors::terms;
use crate::kernel::{Evaluator, Kernel, Operand};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::{Boolean, Log, Real, Semiring, SemiringKind, Tropical, Viterbi, Weight, Wide};

/// The strategies that work in any algebra, or say for themselves in which.
const SWEEPS: &[fn(&Steps, &Corpus) -> Option<Sweep>] =
    &[deltas::sweep, affine::sweep, wavefront::sweep];
/// The size of a machine that is worth analysing for any data.
const SMALL_MACHINE: usize = 2_000;
/// The pairs of positions that repay analysing one more state or transition.
const CELLS_FOR_ITEM: usize = 20;
/// The size that is assumed for a composition that is too large to build whole.
const UNKNOWN_SIZE: usize = 200_000;

/// Prepares a kernel for some data, with a shortcut for each machine that has one. `cells` bounds
/// the steps for listing features, as in [`Evaluator::new`]. Fails if the strategy that was asked
/// for has no part in it.
pub fn evaluator<W: Weight>(
    kernel: &Kernel<W>,
    data: &Data<W>,
    options: Options,
    cells: usize,
) -> Result<Evaluator<W>> {
    let find = |machine: &StringMachine<W>, operands: &[Operand<W>]| {
        if W::SEMIRING.is_exact() || options.strategy == Some(Strategy::Pairs) {
            return None;
        }
        if options.strategy.is_none() && !is_worth_analysing(machine, data.cells()) {
            return None;
        }
        let mut strings = Vec::new();
        for operand in operands {
            let Operand::String(string) = operand else { return None };
            strings.push(Operand::String(string.clone()));
        }
        // A kernel that reads both ways has several operands for each of the data's.
        let readings = operands.len() / data.operands.len().max(1);
        let strings = Data {
            operands: strings,
            column_count: readings * data.column_count,
            rows: readings * data.rows.start..readings * data.rows.end,
        };
        shortcut(
            machine,
            W::SEMIRING.kind(),
            &Corpus::new(&strings, kernel.is_symmetric(), options),
        )
    };
    if !matches!(options.strategy, Some(Strategy::Wavefront | Strategy::Affine | Strategy::Deltas))
    {
        options.allow_pairs()?;
    }
    let evaluator = Evaluator::with_shortcuts(kernel, data.operands.clone(), cells, &find)?;
    if !evaluator.shortcuts().into_iter().flatten().any(|shortcut| shortcut.is_forced) {
        options.allow_pairs()?;
    }
    Ok(evaluator)
}

/// Describes an evaluator by the shortcut of each part, for so many pairs of positions.
pub fn explanation(parts: &[Option<&Shortcut>], semiring: Semiring, cells: usize) -> Explanation {
    let mut lines = Vec::new();
    let mut pairing = 0.0;
    for shortcut in parts.iter().flatten() {
        lines.extend(shortcut.lines.iter().map(|line| format!("{line}, in {semiring}")));
        pairing += shortcut.cost;
    }
    if lines.is_empty() || parts.iter().any(Option::is_none) {
        lines.push(format!(
            "pairs: one pair at a time, in {semiring}, through features where they are few"
        ));
        pairing += pairs::unplanned_cost(cells).pairing;
    }
    Explanation::new(lines, Cost::of_pairing(pairing))
}

/// Returns whether so many pairs of positions repay a look at all states of a machine.
pub fn is_worth_analysing<W: Weight>(machine: &StringMachine<W>, cells: usize) -> bool {
    let size = match machine.build_if_small() {
        Ok(Some(built)) => built.size(),
        Ok(None) => UNKNOWN_SIZE,
        Err(_) => return false,
    };
    size <= SMALL_MACHINE + cells / CELLS_FOR_ITEM
}

/// Returns the cheapest way to sweep a machine in a floating semiring, if every term has one.
fn shortcut(machine: &dyn Any, semiring: SemiringKind, corpus: &Corpus) -> Option<Shortcut> {
    // Naming the types keeps the analysis from being compiled for exact weights too.
    let alphabet = &corpus.alphabet;
    let cores = match semiring {
        SemiringKind::Real => cores::<Real>(machine.downcast_ref()?, alphabet),
        SemiringKind::Viterbi => cores::<Viterbi>(machine.downcast_ref()?, alphabet),
        SemiringKind::Tropical => cores::<Tropical>(machine.downcast_ref()?, alphabet),
        SemiringKind::Log => cores::<Log>(machine.downcast_ref()?, alphabet),
        SemiringKind::Boolean => cores::<Boolean>(machine.downcast_ref()?, alphabet),
    };

    let is_forced = |sweep: &Sweep| corpus.options.strategy == Some(sweep.strategy);
    let mut sweeps = Vec::new();
    for steps in cores? {
        let offers = SWEEPS.iter().filter_map(|offer| offer(&steps, corpus));
        sweeps.push(offers.min_by(|one, other| {
            let by_cost = one.cost.pairing.total_cmp(&other.cost.pairing);
            is_forced(other).cmp(&is_forced(one)).then(by_cost)
        })?);
    }
    let pairing: f64 = sweeps.iter().map(|sweep| sweep.cost.pairing).sum();
    let line = |sweep: &Sweep| format!("{}: {}", sweep.strategy.name(), sweep.how);
    Some(Shortcut {
        lines: sweeps.iter().map(line).collect(),
        pair_cost: pairing / corpus.pairs().max(1.0),
        cost: pairing,
        is_forced: sweeps.iter().any(is_forced),
        weigher: Box::new(Total {
            semiring,
            parts: sweeps.into_iter().map(|sweep| sweep.weigher).collect(),
        }),
    })
}

/// Returns cores whose sum is a machine: one for all terms that skip alike.
fn cores<W: Weight>(machine: &StringMachine<W>, alphabet: &[Symbol]) -> Option<Vec<Steps>> {
    let mut groups: BTreeMap<Skips, Vec<(W, Frame<W>)>> = BTreeMap::new();
    for (coefficient, term) in terms(machine) {
        let frame = Frame::of(&term, alphabet)?;
        groups.entry(frame.skips).or_default().push((coefficient, frame));
    }
    let mut cores = Vec::new();
    for group in groups.values() {
        let terms: Vec<_> =
            group.iter().map(|(coefficient, frame)| (coefficient.clone(), frame)).collect();
        cores.push(match &terms[..] {
            [(coefficient, frame)] if *coefficient == W::one() => Steps::new(frame, alphabet)?,
            _ => Steps::new(&Frame::sum(&terms)?, alphabet)?,
        });
    }
    (!cores.is_empty()).then_some(cores)
}

/// The sum of some cores, as the numbers that their semiring writes.
struct Total {
    /// The semiring of the machine.
    semiring: SemiringKind,
    /// The values of each core in that semiring's algebra. There is at least one.
    parts: Vec<Box<dyn Weigher>>,
}

impl Weigher for Total {
    fn weigh(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<Wide>> {
        let mut sums = self.parts[0].weigh(rows, columns)?;
        for part in &self.parts[1..] {
            for (sum, value) in sums.iter_mut().zip(part.weigh(rows, columns)?) {
                *sum = match Algebra::of(self.semiring) {
                    Algebra::SumProduct => *sum + value,
                    Algebra::MaxProduct => value.max(*sum),
                    Algebra::MinPlus => value.min(*sum),
                };
            }
        }
        for sum in &mut sums {
            *sum = decode(self.semiring, *sum);
        }
        Ok(sums)
    }
}
