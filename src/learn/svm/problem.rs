//! The dual problem of one decision, which every solver takes.
//!
//! It minimizes ½ βᵀKβ − tᵀβ with Σβ = 0, where each coefficient β lies between zero and a bound of
//! either sign. That is LIBSVM's problem with β = yα. A variable's *residual* is its target t less
//! (Kβ), and at the optimum the bias separates the residuals of the variables that can rise from
//! those of the variables that can fall.

use super::Decision;
use crate::base::{Failure, Result};

/// One unknown of a dual problem.
#[derive(Clone, Copy)]
pub struct Variable {
    /// The example whose coefficient it adds to. In regression each example has two variables.
    pub example: u32,
    /// The decision value that it aims for.
    pub target: f64,
    /// The end of its range that is not zero.
    pub bound: f64,
}

impl Variable {
    /// Returns the least value that it may take.
    #[inline]
    pub fn least(&self) -> f64 {
        self.bound.min(0.0)
    }

    /// Returns the greatest value that it may take.
    #[inline]
    pub fn greatest(&self) -> f64 {
        self.bound.max(0.0)
    }

    /// Tells whether a value is at neither end of its range.
    #[inline]
    pub fn is_free(&self, value: f64) -> bool {
        self.least() < value && value < self.greatest()
    }
}

/// A dual problem.
pub struct Problem {
    /// The unknowns.
    pub variables: Vec<Variable>,
    /// How far the conditions for an optimum may be violated.
    pub tolerance: f64,
}

/// What a solver found.
pub struct Solution {
    /// The decision, whose terms number the examples.
    pub decision: Decision,
    /// Whether the solver ended before it ran out of steps.
    pub has_converged: bool,
}

/// The residuals that the bias must lie between.
#[derive(Clone, Copy)]
pub struct Extremes {
    /// The greatest residual of a variable that can rise.
    pub rising: f64,
    /// The least residual of a variable that can fall.
    pub falling: f64,
}

impl Extremes {
    /// The extremes of no variable at all.
    pub const NONE: Self = Self { rising: f64::NEG_INFINITY, falling: f64::INFINITY };

    /// Finds the extremes of some variables.
    pub fn of(variables: &[Variable], coefficients: &[f64], residuals: &[f64]) -> Self {
        let mut extremes = Self::NONE;
        for (at, variable) in variables.iter().enumerate() {
            extremes.include(variable, coefficients[at], residuals[at]);
        }
        extremes
    }

    /// Takes one more variable into account.
    #[inline]
    pub fn include(&mut self, variable: &Variable, coefficient: f64, residual: f64) {
        if coefficient < variable.greatest() {
            self.rising = self.rising.max(residual);
        }
        if coefficient > variable.least() {
            self.falling = self.falling.min(residual);
        }
    }

    /// Returns how far the conditions for an optimum are violated.
    pub fn violation(&self) -> f64 {
        self.rising - self.falling
    }

    /// Tells whether a variable is at an end of its range, and so far from moving that no other
    /// would pair with it.
    #[inline]
    pub fn excludes(&self, variable: &Variable, coefficient: f64, residual: f64) -> bool {
        (coefficient >= variable.greatest() && residual > self.rising)
            || (coefficient <= variable.least() && residual < self.falling)
    }
}

impl Problem {
    /// Returns the solution if all bounds have one sign, as when a class is missing from a fold.
    /// The other class then always wins.
    pub fn constant_solution(&self) -> Option<Solution> {
        let has_positive = self.variables.iter().any(|variable| variable.bound > 0.0);
        let has_negative = self.variables.iter().any(|variable| variable.bound < 0.0);
        let bias = match (has_positive, has_negative) {
            (true, true) => return None,
            (true, false) => 1.0,
            (false, true) => -1.0,
            (false, false) => 0.0,
        };
        Some(Solution { decision: Decision { bias, terms: Vec::new() }, has_converged: true })
    }

    /// Finds the extremes of all variables.
    pub fn extremes(&self, coefficients: &[f64], residuals: &[f64]) -> Extremes {
        Extremes::of(&self.variables, coefficients, residuals)
    }

    /// Lists the variables that the extremes do not exclude.
    pub fn active(&self, coefficients: &[f64], residuals: &[f64]) -> Vec<u32> {
        let extremes = self.extremes(coefficients, residuals);
        let is_active =
            |&at: &usize| !extremes.excludes(&self.variables[at], coefficients[at], residuals[at]);
        (0..self.variables.len()).filter(is_active).map(|at| at as u32).collect()
    }

    /// Lists the example of each variable.
    pub fn examples(&self) -> Vec<u32> {
        self.variables.iter().map(|variable| variable.example).collect()
    }

    /// Lists the target of each variable, which is its residual while all are zero.
    pub fn targets(&self) -> Vec<f64> {
        self.variables.iter().map(|variable| variable.target).collect()
    }

    /// Returns the number of steps on pairs of variables after which LIBSVM gives up.
    pub fn most_steps(&self) -> usize {
        (100 * self.variables.len()).max(10_000_000)
    }

    /// Estimates the nanoseconds that those steps take, after which the other solvers give up too.
    pub fn most_time(&self) -> f64 {
        self.most_steps() as f64 * (100.0 + self.variables.len() as f64)
    }

    /// Makes the solution that has some coefficients, given their residuals.
    pub fn solution(&self, coefficients: &[f64], residuals: &[f64]) -> Result<Solution> {
        let extremes = self.extremes(coefficients, residuals);
        let mut free_sum = 0.0;
        let mut free_count = 0;
        for (at, variable) in self.variables.iter().enumerate() {
            if variable.is_free(coefficients[at]) {
                free_sum += residuals[at];
                free_count += 1;
            }
        }
        let bias = match free_count {
            0 => f64::midpoint(extremes.rising, extremes.falling),
            _ => free_sum / f64::from(free_count),
        };

        let terms = self.terms(coefficients);
        if !bias.is_finite() || terms.iter().any(|(_, coefficient)| !coefficient.is_finite()) {
            return Err(Failure::SolverRange);
        }
        let has_converged = extremes.violation() < self.tolerance;
        Ok(Solution { decision: Decision { bias, terms }, has_converged })
    }

    /// Sums the coefficients of each example, and drops the zeros.
    pub fn terms(&self, coefficients: &[f64]) -> Vec<(u32, f64)> {
        let examples = self.variables.iter().map(|variable| variable.example);
        let mut terms: Vec<(u32, f64)> = examples.zip(coefficients.iter().copied()).collect();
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
}
