//! The Gram matrix of the examples, in the form that solves their problems sooner.

use super::implicit::{Demand, Implicit};
use super::problem::{Problem, Solution};
use super::{Rows, smo};
use crate::base::{Result, limits};
use crate::kernel::gram::{Data, Gram, Options};
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

/// Examples with fewer symbols than this have a matrix that takes less time than choosing would.
const FEW_POSITIONS: usize = 20_000;
/// The cost of a matrix is estimated from this many examples.
const SAMPLE: usize = 1_000;
/// The nanoseconds to store one entry.
const STORING_COST: f64 = 3.0;
/// The nanoseconds that the steps of solving one problem take for each of its entries.
const STEPPING_COST: f64 = 2.0;

/// What a support vector machine is trained on. Both solve the same problem to the same tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solver {
    /// The rows of the Gram matrix, which any kernel has. The time is quadratic in the records.
    Matrix,
    /// The kernel's features. The time is about linear in the records.
    Features,
}

/// What a matrix is needed for.
#[derive(Clone, Copy)]
pub struct Task {
    /// Whether K(x, y) is divided by √(K(x, x) K(y, y)).
    pub normalize: bool,
    /// The memory that rows or vectors may take.
    pub bytes: usize,
    /// The form that is asked for, if one is.
    pub solver: Option<Solver>,
    /// The number of classes, which is zero for regression.
    pub class_count: usize,
    /// How often a whole model will be trained.
    pub fits: usize,
}

/// A symmetric Gram matrix.
pub enum Matrix {
    /// Its rows are computed.
    Rows(Rows),
    /// It is only multiplied by.
    Implicit(Box<Implicit>),
}

impl Matrix {
    /// Prepares the form that is asked for, or else the one that should be faster. `advance` is told
    /// how many more examples are done.
    pub fn new(
        kernel: &Kernel<Real>,
        operands: &[Operand<Real>],
        task: Task,
        advance: &(dyn Fn(usize) + Sync),
    ) -> Result<Self> {
        let classes = task.class_count.max(2) as f64;
        let mut demand = Demand {
            normalize: task.normalize,
            bytes: task.bytes,
            problems: task.fits as f64 * classes * (classes - 1.0) / 2.0,
            share: 2.0 / classes,
            to_beat: f64::INFINITY,
        };
        match task.solver {
            Some(Solver::Features) => {
                return Ok(Self::Implicit(
                    Implicit::new(kernel, operands, demand, advance)?.into(),
                ));
            }
            None if Operand::positions(operands) >= FEW_POSITIONS => {
                demand.to_beat = cost_by_rows(kernel, operands, &demand)?;
                // Rows can do whatever features cannot, and they meet any real fault again.
                if let Ok(implicit) = Implicit::new(kernel, operands, demand, advance) {
                    return Ok(Self::Implicit(implicit.into()));
                }
                limits::proceed()?;
            }
            None | Some(Solver::Matrix) => {}
        }
        Rows::new(kernel, operands, task.normalize, task.bytes, advance).map(Self::Rows)
    }

    /// Lists the examples whose K(x, x) is zero.
    pub fn null_operands(&self) -> Vec<usize> {
        let diagonal = match self {
            Self::Rows(rows) => &rows.diagonal,
            Self::Implicit(implicit) => &implicit.diagonal,
        };
        (0..diagonal.len()).filter(|&at| diagonal[at] == 0.0).collect()
    }

    /// Tells whether several solvers can run without taking each other's rows away.
    pub fn can_be_shared(&self) -> bool {
        match self {
            Self::Rows(rows) => rows.is_whole(),
            Self::Implicit(_) => true,
        }
    }

    /// Solves any problem.
    pub(super) fn solve(&self, problem: &Problem) -> Result<Solution> {
        match (problem.constant_solution(), self) {
            (Some(solution), _) => Ok(solution),
            (None, Self::Rows(rows)) => smo::solve(problem, rows),
            (None, Self::Implicit(implicit)) => implicit.solve(problem),
        }
    }

    /// Returns, for each of some examples, the sum of its entries with some others times their
    /// coefficients.
    pub(super) fn product(&self, terms: &[(u32, f64)], examples: &[u32]) -> Result<Vec<f64>> {
        let rows = match self {
            Self::Rows(rows) => rows,
            Self::Implicit(implicit) => return implicit.multiplier().product(terms, examples),
        };
        // The rows of the support vectors are read, since the solver has just had those.
        let mut values = vec![0.0; examples.len()];
        for &(vector, coefficient) in terms {
            let row = rows.row(vector as usize)?;
            for (value, &example) in values.iter_mut().zip(examples) {
                *value += coefficient * f64::from(row[example as usize]);
            }
        }
        Ok(values)
    }
}

/// Estimates the nanoseconds to compute the rows and to solve all problems with them.
fn cost_by_rows(kernel: &Kernel<Real>, operands: &[Operand<Real>], demand: &Demand) -> Result<f64> {
    let sample: Vec<_> =
        operands.iter().step_by(operands.len().div_ceil(SAMPLE)).cloned().collect();
    let growth = operands.len() as f64 / sample.len() as f64;
    let plan = Gram::explain(kernel, &Data::new(sample, None), Options::default())?;
    let entries = (operands.len() as f64).powi(2);
    let stepping = demand.problems * demand.share.powi(2) * STEPPING_COST;
    Ok(plan.cost_of_larger(growth) + entries * (STORING_COST + stepping))
}
