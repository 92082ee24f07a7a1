//! One dual problem, posed to the solver of `libsvm-rs`.
//!
//! It minimizes ½ αᵀQα + pᵀα with yᵀα = 0 and 0 ≤ α ≤ C, where Q(i, j) = yᵢ yⱼ K(xᵢ, xⱼ) and each y
//! is ±1. Each of the solver's steps takes two rows of the Gram matrix, and time linear in the
//! variables.

use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;

use libsvm_rs::qmatrix::QMatrix;
use libsvm_rs::solver::{Solver, SolverVariant};

use super::{Decision, Rows};
use crate::base::{Failure, Result};

/// The variables of a problem that have one sign y.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// The row of the Gram matrix for each variable.
    pub examples: &'a [u32],
    /// The bound C on each.
    pub cost: f64,
}

/// A dual problem.
pub struct Problem<'a> {
    /// The variables with y = 1.
    pub positive: Side<'a>,
    /// The variables with y = −1.
    pub negative: Side<'a>,
    /// Gives a variable's entry of p, from its example and its y.
    pub linear: &'a dyn Fn(u32, i8) -> f64,
    /// How far the conditions for an optimum may be violated.
    pub tolerance: f64,
}

/// What the solver found.
pub struct Solution {
    /// The decision, whose terms number the rows of the Gram matrix.
    pub decision: Decision,
    /// Whether the solver ended before it ran out of steps.
    pub has_converged: bool,
}

impl Problem<'_> {
    /// Solves the problem for a Gram matrix.
    pub fn solve(&self, rows: &Rows) -> Result<Solution> {
        let positives = self.positive.examples.len();
        let negatives = self.negative.examples.len();
        // A class may be missing from a fold, and then the other one always wins.
        if positives == 0 || negatives == 0 {
            let bias = match positives.cmp(&negatives) {
                Ordering::Less => -1.0,
                Ordering::Equal => 0.0,
                Ordering::Greater => 1.0,
            };
            let decision = Decision { bias, terms: Vec::new() };
            return Ok(Solution { decision, has_converged: true });
        }

        let count = positives + negatives;
        let examples = [self.positive.examples, self.negative.examples].concat();
        let mut signs: Vec<i8> = vec![1; positives];
        signs.resize(count, -1);
        let linear: Vec<f64> =
            examples.iter().zip(&signs).map(|(&example, &y)| (self.linear)(example, y)).collect();

        let report = Report::default();
        let mut alphas = vec![0.0; count];
        let uses_shrinking = true;
        libsvm_rs::set_quiet(true);
        let solution = Solver::solve(
            SolverVariant::Standard,
            count,
            Box::new(Signed::new(rows, &examples, &signs, &report)),
            &linear,
            &signs,
            &mut alphas,
            self.positive.cost,
            self.negative.cost,
            self.tolerance,
            uses_shrinking,
        );
        if let Some(failure) = report.failure.into_inner() {
            return Err(failure);
        }

        let bias = -solution.rho;
        let terms = merged_terms(&examples, &signs, &alphas);
        if !bias.is_finite() || terms.iter().any(|(_, coefficient)| !coefficient.is_finite()) {
            return Err(Failure::SolverRange);
        }
        // The solver gives up in silence after this many steps, each of which asks for at least
        // three rows.
        let most_steps = (100 * count).max(10_000_000);
        let has_converged = report.requests.get() < 3 * most_steps;
        Ok(Solution { decision: Decision { bias, terms }, has_converged })
    }
}

/// Sums y α for each example, which in regression has two variables, and drops the zeros.
fn merged_terms(examples: &[u32], signs: &[i8], alphas: &[f64]) -> Vec<(u32, f64)> {
    let mut terms = Vec::with_capacity(examples.len());
    for ((&example, &y), alpha) in examples.iter().zip(signs).zip(alphas) {
        terms.push((example, f64::from(y) * alpha));
    }
    terms.sort_by_key(|&(example, _)| example);

    let mut merged = Vec::new();
    for same in terms.chunk_by(|(one, _), (next, _)| one == next) {
        let (example, _) = same[0];
        let coefficient: f64 = same.iter().map(|(_, coefficient)| coefficient).sum();
        if coefficient != 0.0 {
            merged.push((example, coefficient));
        }
    }
    merged
}

/// What the matrix learns while the solver owns it.
#[derive(Default)]
struct Report {
    /// The number of rows that the solver has asked for.
    requests: Cell<usize>,
    /// The first failure to compute a row. The solver cannot be told of it, so it gets zeros, on
    /// which it soon ends.
    failure: OnceCell<Failure>,
}

/// The matrix Q, in the order into which the solver has swapped its variables.
struct Signed<'a> {
    /// The Gram matrix.
    rows: &'a Rows,
    /// The row of each variable there.
    examples: Vec<u32>,
    /// The y of each variable.
    signs: Vec<f32>,
    /// The diagonal of Q.
    diagonal: Vec<f64>,
    /// The last row given out. The solver asks for many twice in a row.
    row: Vec<f32>,
    /// The variable of that row, unless a swap has made it stale.
    last: Option<usize>,
    /// Where requests and failures are recorded.
    report: &'a Report,
}

impl<'a> Signed<'a> {
    /// Makes the matrix for some variables, in their first order.
    fn new(rows: &'a Rows, examples: &[u32], signs: &[i8], report: &'a Report) -> Self {
        Self {
            rows,
            examples: examples.to_vec(),
            signs: signs.iter().map(|&y| y.into()).collect(),
            diagonal: examples.iter().map(|&example| rows.diagonal[example as usize]).collect(),
            row: Vec::new(),
            last: None,
            report,
        }
    }

    /// Appends the first `length` entries of a variable's row to `self.row`.
    fn fill(&mut self, variable: usize, length: usize) -> Result<()> {
        let values = self.rows.row(self.examples[variable] as usize)?;
        let own = self.signs[variable];
        let others = self.examples[..length].iter().zip(&self.signs);
        self.row.extend(others.map(|(&other, sign)| own * sign * values[other as usize]));
        Ok(())
    }
}

impl QMatrix for Signed<'_> {
    fn get_q(&mut self, variable: usize, length: usize) -> &[f32] {
        let Report { requests, failure } = self.report;
        requests.set(requests.get() + 1);
        if self.last == Some(variable) && self.row.len() == length {
            return &self.row;
        }

        self.last = Some(variable);
        self.row.clear();
        if failure.get().is_none()
            && let Err(error) = self.fill(variable, length)
        {
            failure.get_or_init(|| error);
        }
        self.row.resize(length, 0.0);
        &self.row
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, i: usize, j: usize) {
        self.examples.swap(i, j);
        self.signs.swap(i, j);
        self.diagonal.swap(i, j);
        self.last = None;
    }
}
