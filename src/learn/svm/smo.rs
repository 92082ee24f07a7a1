//! Sequential minimal optimization, on the rows of a Gram matrix.
//!
//! Each step raises the variable that violates the conditions for an optimum most, and lowers the
//! partner with which the objective falls furthest (Fan, Chen and Lin, "Working set selection using
//! second order information for training support vector machines", 2005). From time to time the
//! variables that no other would pair with are set aside, and they are looked at again before the
//! end. The kernel must be symmetric, but need not be definite. A step takes two rows, and time
//! linear in the variables that are not set aside.

use fearless_simd::dispatch;

use super::Rows;
use super::problem::{Extremes, Problem, Solution, Variable};
use crate::base::{Result, limits, vector_level};

/// What stands in for the curvature of a pair along which the objective is not convex.
const LEAST_CURVATURE: f64 = 1e-12;
/// Variables are set aside after at most this many steps.
const STEPS_PER_ROUND: usize = 1_000;

/// Solves a problem that has bounds of both signs.
pub fn solve(problem: &Problem, rows: &Rows) -> Result<Solution> {
    let count = problem.variables.len();
    let mut solver = Solver::new(problem, rows);
    let round = count.min(STEPS_PER_ROUND);
    let mut has_come_near = false;
    for step in 1..=problem.most_steps() {
        limits::proceed()?;
        if step % round == 0 {
            // What was set aside early on may well be wrong, so it gets a second look in good time.
            if !has_come_near && solver.extremes().violation() <= 10.0 * problem.tolerance {
                has_come_near = true;
                solver.restore()?;
            }
            solver.set_aside();
        }
        if solver.step()? {
            continue;
        }
        solver.restore()?;
        if !solver.step()? {
            break;
        }
        solver.set_aside();
    }
    solver.restore()?;
    problem.solution(&solver.coefficients, &solver.active.residuals)
}

/// The variables that are not set aside, in order and as columns for the loops of a step.
#[derive(Default)]
struct Active {
    /// The number of each in the problem.
    numbers: Vec<u32>,
    /// The example of each.
    examples: Vec<u32>,
    /// The residual of each.
    residuals: Vec<f64>,
    /// The K(x, x) of each.
    diagonal: Vec<f64>,
    /// Whether each is below its greatest value.
    can_rise: Vec<bool>,
    /// Whether each is above its least value.
    can_fall: Vec<bool>,
}

/// A problem on its way to the optimum.
struct Solver<'a> {
    problem: &'a Problem,
    rows: &'a Rows,
    /// The value of each variable.
    coefficients: Vec<f64>,
    /// The residual that each variable would have if only those at their bounds counted. With it,
    /// restoring needs no rows but those of the variables inside their ranges.
    bounded_residuals: Vec<f64>,
    active: Active,
    /// The entries of the active variables in the row of the one that rises.
    rising_row: Vec<f32>,
    /// The same for the one that falls.
    falling_row: Vec<f32>,
    /// How good a choice each active variable is.
    merits: Vec<f64>,
}

impl<'a> Solver<'a> {
    /// Starts with every variable zero and active.
    fn new(problem: &'a Problem, rows: &'a Rows) -> Self {
        let targets = problem.targets();
        let mut solver = Self {
            problem,
            rows,
            coefficients: vec![0.0; targets.len()],
            bounded_residuals: targets.clone(),
            active: Active::default(),
            rising_row: Vec::new(),
            falling_row: Vec::new(),
            merits: Vec::new(),
        };
        solver.activate((0..).zip(targets).collect());
        solver
    }

    /// Makes some variables the active ones. Each comes with its residual.
    fn activate(&mut self, chosen: Vec<(u32, f64)>) {
        let mut active = Active::default();
        for &(number, residual) in &chosen {
            let variable = &self.problem.variables[number as usize];
            let coefficient = self.coefficients[number as usize];
            active.numbers.push(number);
            active.examples.push(variable.example);
            active.residuals.push(residual);
            active.diagonal.push(self.rows.diagonal[variable.example as usize]);
            active.can_rise.push(coefficient < variable.greatest());
            active.can_fall.push(coefficient > variable.least());
        }
        self.active = active;
        self.rising_row.resize(chosen.len(), 0.0);
        self.falling_row.resize(chosen.len(), 0.0);
        self.merits.resize(chosen.len(), 0.0);
    }

    /// Returns an active variable, and its value.
    fn variable(&self, place: usize) -> (&'a Variable, f64) {
        let number = self.active.numbers[place] as usize;
        (&self.problem.variables[number], self.coefficients[number])
    }

    /// Finds the extremes of the active variables.
    fn extremes(&self) -> Extremes {
        let mut extremes = Extremes::NONE;
        for (place, &residual) in self.active.residuals.iter().enumerate() {
            let (variable, coefficient) = self.variable(place);
            extremes.include(variable, coefficient, residual);
        }
        extremes
    }

    /// Sets aside the variables that no other would pair with.
    fn set_aside(&mut self) {
        let extremes = self.extremes();
        let mut kept = Vec::new();
        for (place, &residual) in self.active.residuals.iter().enumerate() {
            let (variable, coefficient) = self.variable(place);
            if !extremes.excludes(variable, coefficient, residual) {
                kept.push((self.active.numbers[place], residual));
            }
        }
        self.activate(kept);
    }

    /// Makes every variable active, with its residual up to date.
    fn restore(&mut self) -> Result<()> {
        let variables = &self.problem.variables;
        if self.active.numbers.len() == variables.len() {
            return Ok(());
        }
        let mut residuals = self.bounded_residuals.clone();
        for (variable, &coefficient) in variables.iter().zip(&self.coefficients) {
            if coefficient != 0.0 && coefficient != variable.bound {
                let row = self.rows.row(variable.example as usize)?;
                subtract(&mut residuals, coefficient, &row, variables);
            }
        }
        for (&number, &residual) in self.active.numbers.iter().zip(&self.active.residuals) {
            residuals[number as usize] = residual;
        }
        self.activate((0..).zip(residuals).collect());
        Ok(())
    }

    /// Improves one pair, or returns false if the active variables are optimal.
    fn step(&mut self) -> Result<bool> {
        let Some(rising) = self.most_violating() else { return Ok(false) };
        let rising_row = self.rows.row(self.active.examples[rising] as usize)?;
        gather(&rising_row, &self.active.examples, &mut self.rising_row);
        let Some(falling) = self.best_partner(rising) else { return Ok(false) };
        let falling_row = self.rows.row(self.active.examples[falling] as usize)?;
        gather(&falling_row, &self.active.examples, &mut self.falling_row);

        let Active { residuals, diagonal, .. } = &self.active;
        let curvature = curvature(diagonal[rising], diagonal[falling], self.rising_row[falling]);
        let (raised, low) = self.variable(rising);
        let (lowered, high) = self.variable(falling);
        let room_above = raised.greatest() - low;
        let room_below = high - lowered.least();
        let ideal = (residuals[rising] - residuals[falling]) / curvature;
        let change = ideal.min(room_above).min(room_below);
        // A variable that reaches an end of its range must be exactly there.
        let higher = if change == room_above { raised.greatest() } else { low + change };
        let lower = if change == room_below { lowered.least() } else { high - change };
        self.assign(rising, higher, &rising_row);
        self.assign(falling, lower, &falling_row);

        let entries = self.rising_row.iter().zip(&self.falling_row);
        let residuals = self.active.residuals.iter_mut();
        dispatch!(vector_level(), _simd => for (residual, (&up, &down)) in residuals.zip(entries) {
            *residual -= change * (f64::from(up) - f64::from(down));
        });
        Ok(true)
    }

    /// Gives an active variable a new value. `row` is that of its example.
    fn assign(&mut self, place: usize, value: f64, row: &[f32]) {
        let (variable, old) = self.variable(place);
        self.coefficients[self.active.numbers[place] as usize] = value;
        self.active.can_rise[place] = value < variable.greatest();
        self.active.can_fall[place] = value > variable.least();
        if (old == variable.bound) != (value == variable.bound) {
            let change = if value == variable.bound { value } else { -old };
            subtract(&mut self.bounded_residuals, change, row, &self.problem.variables);
        }
    }

    /// Finds the active variable with the greatest residual among those that can rise.
    fn most_violating(&mut self) -> Option<usize> {
        let candidates = self.active.residuals.iter().zip(&self.active.can_rise);
        let merits = &mut self.merits;
        dispatch!(vector_level(), _simd => {
            for (merit, (&residual, &can_rise)) in merits.iter_mut().zip(candidates) {
                *merit = if can_rise { residual } else { f64::NEG_INFINITY };
            }
            last_greatest(merits)
        })
    }

    /// Finds the variable to lower while another rises, unless the violation is tolerable.
    fn best_partner(&mut self, rising: usize) -> Option<usize> {
        let count = self.merits.len();
        let residuals = &self.active.residuals[..count];
        let diagonal = &self.active.diagonal[..count];
        let can_fall = &self.active.can_fall[..count];
        let row = &self.rising_row[..count];
        let merits = &mut self.merits[..count];
        let own_residual = residuals[rising];
        let own_diagonal = diagonal[rising];
        let tolerance = self.problem.tolerance;
        dispatch!(vector_level(), _simd => {
            let mut is_violated = false;
            for at in 0..count {
                let slope = own_residual - residuals[at];
                let gain = slope * slope / curvature(own_diagonal, diagonal[at], row[at]);
                // With no branch, this loop vectorizes.
                merits[at] = if can_fall[at] & (slope > 0.0) { gain } else { f64::NEG_INFINITY };
                is_violated |= can_fall[at] & (slope >= tolerance);
            }
            if is_violated { last_greatest(merits) } else { None }
        })
    }
}

/// Returns the second derivative of the objective where one variable rises as another falls.
#[inline(always)]
fn curvature(own: f64, other: f64, between: f32) -> f64 {
    let curvature = own + other - 2.0 * f64::from(between);
    if curvature > 0.0 { curvature } else { LEAST_CURVATURE }
}

/// Copies the entries of some examples out of a row.
fn gather(row: &[f32], examples: &[u32], entries: &mut [f32]) {
    for (entry, &example) in entries.iter_mut().zip(examples) {
        *entry = row[example as usize];
    }
}

/// Subtracts a multiple of a row from the residuals of all variables.
fn subtract(residuals: &mut [f64], factor: f64, row: &[f32], variables: &[Variable]) {
    for (residual, variable) in residuals.iter_mut().zip(variables) {
        *residual -= factor * f64::from(row[variable.example as usize]);
    }
}

/// Finds the last of the greatest values, unless all are −∞.
#[inline(always)]
fn last_greatest(values: &[f64]) -> Option<usize> {
    const LANES: usize = 16;
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [f64::NEG_INFINITY; LANES];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = if value > *lane { value } else { *lane };
        }
    }
    let greatest = lanes.iter().chain(rest).copied().fold(f64::NEG_INFINITY, f64::max);
    if greatest == f64::NEG_INFINITY {
        return None;
    }
    // `contains` compares a whole chunk at once.
    let chunk = values.chunks(LANES).rposition(|chunk| chunk.contains(&greatest))?;
    values[..values.len().min((chunk + 1) * LANES)].iter().rposition(|&value| value == greatest)
}
