//! A Gram matrix that is never computed, since its kernel has features.
//!
//! Multiplying by it takes time linear in the examples. Each term of the kernel either lists its
//! features, or smooths a table of windows where listing would take many masks.

use super::listed::{self, Fetcher, Listed};
use super::problem::{Problem, Solution};
use super::{coordinates, gradient, own_value_of, scales};
use crate::base::{Failure, Result, limits};
use crate::kernel::gram::Gram;
use crate::kernel::smoothing::{Smoother, Table};
use crate::kernel::space::Space;
use crate::kernel::{Kernel, Operand, Summand};
use crate::weight::Real;

/// About so many passes over the vectors solve a problem by coordinates.
const LIKELY_PASSES: f64 = 40.0;
/// About so many products, times the cube root of its examples, solve a problem by gradients.
const LIKELY_PRODUCTS: f64 = 1.6;
/// The values of K(x, x) at which a table in single precision is safe.
const SAFE: std::ops::Range<f64> = 1e-25..1e25;

/// What an implicit matrix is for, and what it has to beat.
#[derive(Clone, Copy)]
pub struct Demand {
    /// Whether K(x, y) is divided by √(K(x, x) K(y, y)).
    pub normalize: bool,
    /// The memory that vectors may take.
    pub bytes: usize,
    /// The number of problems that will be solved.
    pub problems: f64,
    /// The share of the examples that each has.
    pub share: f64,
    /// The nanoseconds that solving them from the rows of the matrix would take.
    pub to_beat: f64,
}

/// A way to multiply by each term of a kernel.
struct Plan {
    smoothers: Vec<Smoother>,
    /// The features of the other terms.
    spaces: Vec<Space>,
    /// The nanoseconds for one pass over their vectors.
    pass_cost: f64,
    /// The number of examples of a problem for each cell of the smoothers' tables. Above one, the
    /// matrix is singular, and gradients converge slowly.
    crowding: f64,
    /// The estimated nanoseconds for all problems.
    cost: f64,
}

impl Plan {
    /// Plans to list the features of the terms that have no smoother.
    fn new(
        smoothers: Vec<Smoother>,
        others: Vec<Summand>,
        operands: &[Operand<Real>],
        demand: Demand,
    ) -> Result<Self> {
        let count = operands.len() as f64;
        let space = |summand| Space::new(summand, operands, demand.to_beat / count);
        let mut spaces = others.into_iter().map(space).collect::<Result<Vec<_>>>()?;
        let (making, entries) = listed::estimate(&mut spaces, operands)?;
        let pass_cost = listed::pass_cost(making, entries, demand.bytes);
        let crowding =
            count * demand.share / smoothers.iter().map(Smoother::size).sum::<usize>() as f64;
        let solving = if smoothers.is_empty() {
            LIKELY_PASSES * demand.share * pass_cost
        } else {
            LIKELY_PRODUCTS
                * (count * demand.share).cbrt()
                * (1.0 + crowding)
                * product_cost(&smoothers, pass_cost, 2.0 * demand.share)
        };
        Ok(Self {
            smoothers,
            spaces,
            pass_cost,
            crowding,
            cost: making + demand.problems * solving,
        })
    }
}

/// A symmetric Gram matrix that can be multiplied by.
pub struct Implicit {
    /// The terms that list their features.
    pub(super) listed: Listed,
    /// The other terms.
    smoothers: Vec<Smoother>,
    /// The factor of each example's row and column.
    pub(super) scales: Vec<f64>,
    /// The value K(x, x) of each example, with those factors.
    pub diagonal: Vec<f64>,
    /// The nanoseconds after which a solver gives up.
    pub(super) patience: f64,
}

impl Implicit {
    /// Prepares the matrix, unless a term has no features or they are slower than is demanded.
    /// `advance` is told how many more examples are done.
    pub fn new(
        kernel: &Kernel<Real>,
        operands: &[Operand<Real>],
        demand: Demand,
        advance: &dyn Fn(usize),
    ) -> Result<Self> {
        let summands = Summand::all_of(kernel)?;
        let mut smoothers = Vec::new();
        let mut others = Vec::new();
        for summand in &summands {
            match Smoother::all_of(summand, operands)? {
                Some(own) => smoothers.extend(own),
                None => others.push(summand.clone()),
            }
        }
        let mut plan = Plan::new(smoothers, others, operands, demand)?;
        if !plan.smoothers.is_empty() && plan.crowding > 1.0 {
            let rival =
                Plan::new(Vec::new(), summands, operands, Demand { to_beat: plan.cost, ..demand });
            if let Ok(rival) = rival
                && rival.cost < plan.cost
            {
                plan = rival;
            }
        }
        let Plan { smoothers, spaces, pass_cost, cost, .. } = plan;
        let afford = |cost: f64| {
            limits::within(cost as usize, demand.to_beat as usize, "steps in training on features")
        };
        afford(cost)?;

        let listed = Listed::new(spaces, operands, demand.bytes, pass_cost, advance)?;
        // Each problem also has a weight for every feature, which matters if the classes are many.
        afford(demand.problems * listed.width() as f64)?;
        let own_values = if smoothers.is_empty() {
            check_nulls(kernel, operands, &listed.squares)?;
            listed.squares.clone()
        } else {
            safe_own_values(kernel, operands)?
        };
        let scales: Vec<f64> = if demand.normalize {
            own_values
                .iter()
                .map(|&own| if own == 0.0 { 0.0 } else { own.sqrt().recip() })
                .collect()
        } else {
            vec![1.0; own_values.len()]
        };
        let diagonal =
            own_values.iter().zip(&scales).map(|(own, scale)| own * scale * scale).collect();
        // A poor guess then costs a small multiple of the other way, and no more.
        let patience = 3.0 * demand.to_beat / demand.problems;
        Ok(Self { listed, smoothers, scales, diagonal, patience })
    }

    /// Solves a problem that has bounds of both signs, unless that takes too long.
    pub fn solve(&self, problem: &Problem) -> Result<Solution> {
        if self.smoothers.is_empty() {
            coordinates::solve(problem, self)
        } else {
            gradient::solve(problem, self)
        }
    }

    /// Estimates the nanoseconds of a product in which so many examples are summed or asked for.
    pub(super) fn product_cost(&self, examples: usize) -> f64 {
        product_cost(
            &self.smoothers,
            self.listed.pass_cost,
            examples as f64 / self.scales.len() as f64,
        )
    }

    /// Returns something to multiply by the matrix with.
    pub fn multiplier(&self) -> Multiplier<'_> {
        Multiplier { matrix: self, fetcher: Fetcher::new(&self.listed), table: Table::default() }
    }
}

/// Estimates the nanoseconds of a product that makes so many passes over the examples.
fn product_cost(smoothers: &[Smoother], listed_pass_cost: f64, passes: f64) -> f64 {
    let costs = smoothers.iter().map(|smoother| smoother.fixed_cost + passes * smoother.pass_cost);
    passes * listed_pass_cost + costs.sum::<f64>()
}

/// Fails if an example has no features only because their values underflow.
fn check_nulls(kernel: &Kernel<Real>, operands: &[Operand<Real>], squares: &[f64]) -> Result<()> {
    let nulls = (0..operands.len()).filter(|&at| squares[at] == 0.0);
    let scales = Gram::scales(kernel, &nulls.map(|at| operands[at].clone()).collect::<Vec<_>>())?;
    if scales.iter().all(|&scale| scale == 0.0) { Ok(()) } else { Err(Failure::SolverRange) }
}

/// Returns each K(x, x), unless one is beyond what single precision can work with.
fn safe_own_values(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
    let mut own_values = Vec::with_capacity(operands.len());
    for scale in scales(kernel, operands)? {
        let own = own_value_of(scale);
        if scale != 0.0 && !SAFE.contains(&own) {
            return Err(Failure::SolverRange);
        }
        own_values.push(own);
    }
    Ok(own_values)
}

/// What one solver keeps between its products.
pub struct Multiplier<'a> {
    matrix: &'a Implicit,
    fetcher: Fetcher<'a>,
    table: Table<f32>,
}

impl Multiplier<'_> {
    /// Returns, for each of some examples, the sum of its entries with some others times their
    /// coefficients.
    pub fn product(&mut self, terms: &[(u32, f64)], examples: &[u32]) -> Result<Vec<f64>> {
        let scales = &self.matrix.scales;
        let terms: Vec<(u32, f64)> = terms
            .iter()
            .map(|&(at, coefficient)| (at, coefficient * scales[at as usize]))
            .collect();
        let weights = self.fetcher.weights(&terms)?;
        let mut values = self.fetcher.dots(&weights, examples)?;
        for smoother in &self.matrix.smoothers {
            for (value, more) in
                values.iter_mut().zip(smoother.product(&terms, examples, &mut self.table))
            {
                *value += more;
            }
            limits::proceed()?;
        }
        for (value, &example) in values.iter_mut().zip(examples) {
            *value *= scales[example as usize];
        }
        if values.iter().all(|value| value.is_finite()) {
            Ok(values)
        } else {
            Err(Failure::SolverRange)
        }
    }
}
