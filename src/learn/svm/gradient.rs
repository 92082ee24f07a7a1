//! Projected gradient descent, which needs nothing but products with the whole matrix.
//!
//! **Idea.** Each step goes along the residuals, and back to the nearest point that has every
//! variable in range and Σβ = 0. Its length is that of Barzilai and Borwein, from the curvature
//! along the last two steps. The objective may rise for a while, and is only searched along a step
//! that would take it above a reference value (Dai and Fletcher, "New algorithms for singly linearly
//! constrained quadratic programs subject to lower and upper bounds", 2006). Each variable is scaled
//! by its K(x, x). The kernel need not be definite.
//!
//! **Costs** one product for each step. A *round* of steps leaves out the variables that no other
//! would pair with, where that saves time.

use super::implicit::{Implicit, Multiplier};
use super::problem::{Extremes, Problem, Solution, Variable};
use crate::base::Result;

/// The number of steps in a round.
const ROUND: usize = 30;
/// The reference value is lowered after this many steps without a new least objective.
const MEMORY: usize = 10;
/// The length of the shortest step.
const SHORTEST: f64 = 1e-10;
/// The length of the longest step.
const LONGEST: f64 = 1e6;

/// Solves a problem that has bounds of both signs, unless that takes too long.
pub fn solve(problem: &Problem, matrix: &Implicit) -> Result<Solution> {
    let count = problem.variables.len();
    let mut multiplier = matrix.multiplier();
    let mut pace = Pace::new();
    let mut time_left = matrix.patience.min(problem.most_time());
    let mut coefficients = vec![0.0; count];
    let mut residuals = problem.targets();
    while problem.extremes(&coefficients, &residuals).violation() >= problem.tolerance
        && time_left >= 0.0
    {
        let mut active = problem.active(&coefficients, &residuals);
        if matrix.product_cost(2 * active.len()) > 0.8 * matrix.product_cost(2 * count) {
            active = (0..count as u32).collect();
        }
        let mut round = Round::new(problem, matrix, &active, &coefficients, &residuals);
        for _ in 0..ROUND {
            time_left -= matrix.product_cost(2 * active.len());
            round.step(&mut pace, &mut multiplier)?;
            if round.extremes().violation() < problem.tolerance {
                break;
            }
        }

        // The residuals follow the changes, so that their rounding errors shrink with those.
        let mut changes = vec![0.0; count];
        for (place, &at) in active.iter().enumerate() {
            changes[at as usize] = round.coefficients[place] - coefficients[at as usize];
            coefficients[at as usize] = round.coefficients[place];
        }
        if active.len() < count {
            time_left -= matrix.product_cost(count + active.len());
            let products = multiplier.product(&problem.terms(&changes), &problem.examples())?;
            for (residual, product) in residuals.iter_mut().zip(products) {
                *residual -= product;
            }
        }
        for (&at, residual) in active.iter().zip(round.residuals) {
            residuals[at as usize] = residual;
        }
    }
    problem.solution(&coefficients, &residuals)
}

/// The size of a step, and the curvature along it.
#[derive(Clone, Copy, Default)]
struct Stride {
    /// Its squared length, in the scaled variables.
    square: f64,
    /// Its product with the matrix and itself.
    curvature: f64,
}

/// What the steps so far say about the next.
struct Pace {
    /// The length of the next step.
    length: f64,
    /// The last step.
    last: Stride,
    /// The objective.
    objective: f64,
    /// The least objective so far.
    least: f64,
    /// The greatest objective since then, or since the reference was set.
    greatest: f64,
    /// The objective that a step may not exceed.
    reference: f64,
    /// The number of steps since then.
    idle_steps: usize,
}

impl Pace {
    /// Starts with a step that is right if the examples are orthogonal.
    fn new() -> Self {
        Self {
            length: 1.0,
            last: Stride::default(),
            objective: 0.0,
            least: 0.0,
            greatest: 0.0,
            reference: 0.0,
            idle_steps: 0,
        }
    }

    /// Decides what share to take of a step along which the objective first falls by `slope`.
    fn take(&mut self, slope: f64, stride: Stride) -> f64 {
        let after =
            |share: f64| self.objective - share * slope + share * share * stride.curvature / 2.0;
        let overshoots = after(1.0) > self.reference && stride.curvature > slope;
        let share = if overshoots { slope / stride.curvature } else { 1.0 };
        self.objective = after(share);

        let taken = Stride {
            square: share * share * stride.square,
            curvature: share * share * stride.curvature,
        };
        let length = if taken.curvature > 0.0 && self.last.curvature > 0.0 {
            (taken.square + self.last.square) / (taken.curvature + self.last.curvature)
        } else if taken.curvature > 0.0 {
            taken.square / taken.curvature
        } else {
            LONGEST
        };
        self.length = length.clamp(SHORTEST, LONGEST);
        self.last = taken;

        self.idle_steps += 1;
        self.greatest = self.greatest.max(self.objective);
        if self.objective < self.least || self.idle_steps == MEMORY {
            if self.objective >= self.least {
                self.reference = self.greatest;
            }
            self.least = self.least.min(self.objective);
            self.greatest = self.objective;
            self.idle_steps = 0;
        }
        share
    }
}

/// The variables of one round.
struct Round {
    variables: Vec<Variable>,
    /// The example of each.
    examples: Vec<u32>,
    /// How far each moves for a unit of its residual.
    rates: Vec<f64>,
    coefficients: Vec<f64>,
    residuals: Vec<f64>,
}

impl Round {
    /// Takes some of a problem's variables.
    fn new(
        problem: &Problem,
        matrix: &Implicit,
        active: &[u32],
        coefficients: &[f64],
        residuals: &[f64],
    ) -> Self {
        let variables: Vec<Variable> =
            active.iter().map(|&at| problem.variables[at as usize]).collect();
        let examples: Vec<u32> = variables.iter().map(|variable| variable.example).collect();
        // An example without features would move without bound.
        let mean = matrix.diagonal.iter().sum::<f64>() / matrix.diagonal.len() as f64;
        let rate = |&example: &u32| matrix.diagonal[example as usize].max(1e-3 * mean).recip();
        Self {
            rates: examples.iter().map(rate).collect(),
            coefficients: active.iter().map(|&at| coefficients[at as usize]).collect(),
            residuals: active.iter().map(|&at| residuals[at as usize]).collect(),
            variables,
            examples,
        }
    }

    /// Finds the extremes of its variables.
    fn extremes(&self) -> Extremes {
        Extremes::of(&self.variables, &self.coefficients, &self.residuals)
    }

    /// Takes one step.
    fn step(&mut self, pace: &mut Pace, multiplier: &mut Multiplier) -> Result<()> {
        let bias = self.balancing_bias(pace.length);
        let goals: Vec<f64> =
            (0..self.variables.len()).map(|at| self.goal(at, pace.length, bias)).collect();
        let changes: Vec<f64> =
            goals.iter().zip(&self.coefficients).map(|(goal, now)| goal - now).collect();
        let mut terms: Vec<(u32, f64)> =
            self.examples.iter().copied().zip(changes.iter().copied()).collect();
        terms.retain(|&(_, change)| change != 0.0);
        let products = multiplier.product(&terms, &self.examples)?;

        let mut slope = 0.0;
        let mut stride = Stride::default();
        for (at, change) in changes.iter().enumerate() {
            slope += change * (self.residuals[at] - bias);
            stride.square += change * change / self.rates[at];
            stride.curvature += change * products[at];
        }
        let share = pace.take(slope, stride);
        for (residual, product) in self.residuals.iter_mut().zip(products) {
            *residual -= share * product;
        }
        // A variable that reaches an end of its range must be exactly there.
        for (at, coefficient) in self.coefficients.iter_mut().enumerate() {
            *coefficient = goals[at] - (1.0 - share) * changes[at];
        }
        Ok(())
    }

    /// Returns where a step of some length takes a variable, under some bias.
    #[inline]
    fn goal(&self, at: usize, length: f64, bias: f64) -> f64 {
        let ideal = self.coefficients[at] + length * self.rates[at] * (self.residuals[at] - bias);
        ideal.max(self.variables[at].least()).min(self.variables[at].greatest())
    }

    /// Finds the bias under which a step keeps the sum of the variables. The change in that sum
    /// falls with the bias and is linear in pieces, so Newton's method soon ends, and bisection
    /// keeps it in bounds.
    fn balancing_bias(&self, length: f64) -> f64 {
        let Extremes { rising: mut high, falling: mut low } = self.extremes();
        let mut bias = f64::midpoint(low, high);
        for _ in 0..200 {
            let mut excess = 0.0;
            let mut moved = 0.0;
            let mut slope = 0.0;
            for (at, variable) in self.variables.iter().enumerate() {
                let goal = self.goal(at, length, bias);
                excess += goal - self.coefficients[at];
                moved += (goal - self.coefficients[at]).abs();
                slope += if variable.is_free(goal) { length * self.rates[at] } else { 0.0 };
            }
            if excess > 0.0 {
                low = bias;
            } else {
                high = bias;
            }
            let newton = bias + excess / slope;
            let next =
                if low < newton && newton < high { newton } else { f64::midpoint(low, high) };
            if excess.abs() <= 1e-12 * moved || newton == bias || next == bias {
                break;
            }
            bias = next;
        }
        bias
    }
}
