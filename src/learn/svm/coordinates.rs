//! Dual coordinate descent, on one weight for each feature.
//!
//! **Idea.** With the weights w = Σ β φ(x) at hand, a variable's residual is one dot product, and
//! changing the variable is one more (Hsieh et al., "A dual coordinate descent method for
//! large-scale linear SVM", 2008). One variable alone cannot keep Σβ = 0, so that is kept by the
//! method of multipliers: the objective gets the terms b Σβ + ½ ρ (Σβ)², and after each pass the
//! bias b moves by ρ Σβ. Where Σβ = 0, moving the origin of the features changes nothing but the
//! bias. So the origin is put at their mean, which lets a step go further.
//!
//! A *round* passes over fewer and fewer variables, until those are nearly optimal. Then Σβ is made
//! exactly zero, and all variables are tested by the same rule as in the other solvers.
//!
//! **Costs** the entries of the active vectors for each pass.

use super::implicit::Implicit;
use super::listed::{Entry, Fetcher, add, dot};
use super::problem::{Extremes, Problem, Solution, Variable};
use crate::base::Result;

/// The penalty ρ, as a share of the mean squared distance from the origin.
const PENALTY: f64 = 0.1;
/// A round aims for this share of the violation that it starts with.
const ROUND_GAIN: f64 = 0.1;
/// The nanoseconds of a step, apart from its vector.
const STEP_COST: f64 = 20.0;

/// Solves a problem that has bounds of both signs, unless that takes too long.
pub fn solve(problem: &Problem, matrix: &Implicit) -> Result<Solution> {
    let mut fetcher = Fetcher::new(&matrix.listed);
    let examples = problem.examples();
    let mut state = State::new(problem, matrix, &mut fetcher)?;
    let mut random = fastrand::Rng::with_seed(0);
    let step_cost = STEP_COST + matrix.listed.pass_cost / matrix.scales.len() as f64;
    let mut steps_left = matrix.patience.min(problem.most_time()) / step_cost;

    let mut residuals = problem.targets();
    loop {
        let extremes = problem.extremes(&state.coefficients, &residuals);
        if extremes.violation() < problem.tolerance || steps_left < 0.0 {
            return problem.solution(&state.coefficients, &residuals);
        }
        let aim = (ROUND_GAIN * extremes.violation()).max(0.7 * problem.tolerance);
        let mut active = problem.active(&state.coefficients, &residuals);
        let mut earlier = Extremes { rising: f64::INFINITY, falling: f64::NEG_INFINITY };
        while earlier.violation() > aim && steps_left >= 0.0 {
            steps_left -= active.len() as f64 + 1.0;
            random.shuffle(&mut active);
            earlier = state.pass(&mut active, earlier, &mut fetcher)?;
        }

        state.balance(&mut fetcher)?;
        steps_left -= examples.len() as f64;
        residuals = fetcher.dots(&state.weights, &examples)?;
        for (residual, variable) in residuals.iter_mut().zip(&problem.variables) {
            *residual = variable.target - *residual * matrix.scales[variable.example as usize];
        }
    }
}

/// What a step needs to know of a variable, in one place.
struct Coordinate {
    variable: Variable,
    /// The factor of its vector.
    scale: f64,
    /// The dot product of its vector with the origin.
    along_origin: f64,
    /// The second derivative of the objective, without the penalty.
    curvature: f64,
}

/// A problem on its way to the optimum.
struct State {
    coordinates: Vec<Coordinate>,
    /// The value of each variable.
    coefficients: Vec<f64>,
    /// The weight of each feature, about the features' own origin.
    weights: Vec<f64>,
    /// The sum of the coefficients.
    imbalance: f64,
    /// The dot product of the weights with the origin.
    along_origin: f64,
    /// The dot product of the origin with itself.
    origin_square: f64,
    /// The multiplier b.
    bias: f64,
    /// The factor ρ.
    penalty: f64,
}

impl State {
    /// Starts with every variable zero.
    fn new(problem: &Problem, matrix: &Implicit, fetcher: &mut Fetcher) -> Result<Self> {
        let examples = problem.examples();
        // Any point near the mean will do.
        let sample = examples.iter().step_by(examples.len() / 1_000 + 1);
        let share = 1.0 / sample.len() as f64;
        let terms: Vec<_> = sample.map(|&at| (at, share * matrix.scales[at as usize])).collect();
        let origin = fetcher.weights(&terms)?;
        let origin_square: f64 = origin.iter().map(|value| value * value).sum();

        let mut coordinates = Vec::with_capacity(examples.len());
        for (&variable, product) in problem.variables.iter().zip(fetcher.dots(&origin, &examples)?)
        {
            let scale = matrix.scales[variable.example as usize];
            let along_origin = scale * product;
            let own = matrix.diagonal[variable.example as usize];
            let curvature = (own - 2.0 * along_origin + origin_square).max(0.0);
            coordinates.push(Coordinate { variable, scale, along_origin, curvature });
        }
        let spread =
            coordinates.iter().map(|own| own.curvature).sum::<f64>() / examples.len() as f64;
        Ok(Self {
            coordinates,
            coefficients: vec![0.0; examples.len()],
            weights: vec![0.0; origin.len()],
            imbalance: 0.0,
            along_origin: 0.0,
            origin_square,
            bias: 0.0,
            // The examples may all be alike, or have no features.
            penalty: (PENALTY * spread).max(1e-6 * origin_square).max(1e-100),
        })
    }

    /// Steps once along each active variable, and returns the extremes that it has met, the bias
    /// among them. The variables that the `earlier` extremes exclude are no longer active.
    fn pass(
        &mut self,
        active: &mut Vec<u32>,
        earlier: Extremes,
        fetcher: &mut Fetcher,
    ) -> Result<Extremes> {
        let examples = self.examples_of(active);
        let mut extremes = Extremes { rising: 0.0, falling: 0.0 };
        let mut kept = 0;
        fetcher.visit(&examples, |place, vector| {
            let at = active[place] as usize;
            let Coordinate { variable, scale, along_origin, curvature } = self.coordinates[at];
            let old = self.coefficients[at];
            let moved = self.along_origin + self.imbalance * (along_origin - self.origin_square);
            let value = scale * dot(vector, &self.weights) - moved;
            let residual = variable.target - value - self.bias - self.penalty * self.imbalance;
            if earlier.excludes(&variable, old, residual) {
                return;
            }
            active[kept] = at as u32;
            kept += 1;
            extremes.include(&variable, old, residual);
            let ideal = old + residual / (curvature + self.penalty);
            self.assign(at, ideal.clamp(variable.least(), variable.greatest()), vector);
        })?;
        active.truncate(kept);
        let shift = self.penalty * self.imbalance;
        self.bias += shift;
        // The pass is not the last while the bias still moves.
        Ok(Extremes { rising: extremes.rising.max(shift.abs()), ..extremes })
    }

    /// Gives a variable a new value. `vector` is that of its example.
    #[inline]
    fn assign(&mut self, at: usize, value: f64, vector: &[Entry]) {
        let change = value - std::mem::replace(&mut self.coefficients[at], value);
        if change != 0.0 {
            add(&mut self.weights, change * self.coordinates[at].scale, vector);
            self.imbalance += change;
            self.along_origin += change * self.coordinates[at].along_origin;
        }
    }

    /// Makes the coefficients sum to zero: evenly by those inside their ranges or, where that is not
    /// enough, by those at their bounds.
    fn balance(&mut self, fetcher: &mut Fetcher) -> Result<()> {
        self.imbalance = self.coefficients.iter().sum();
        let rounding = 1e-13 * self.coefficients.iter().map(|value| value.abs()).sum::<f64>();
        let all = 0..self.coefficients.len() as u32;
        let is_free = |&at: &u32| {
            self.coordinates[at as usize].variable.is_free(self.coefficients[at as usize])
        };
        let free: Vec<u32> = all.clone().filter(is_free).collect();
        fetcher.visit(&self.examples_of(&free), |place, vector| {
            self.give_way(
                free[place] as usize,
                self.imbalance / (free.len() - place) as f64,
                vector,
            );
        })?;

        let mut heavy: Vec<u32> =
            all.filter(|&at| self.coefficients[at as usize] * self.imbalance > 0.0).collect();
        heavy.sort_by_key(|at| free.binary_search(at).is_err());
        for at in heavy {
            if self.imbalance.abs() <= rounding {
                break;
            }
            fetcher.visit(&self.examples_of(&[at]), |_, vector| {
                self.give_way(at as usize, self.imbalance, vector)
            })?;
        }
        Ok(())
    }

    /// Lowers a variable by some amount, as far as its range allows.
    fn give_way(&mut self, at: usize, amount: f64, vector: &[Entry]) {
        let variable = self.coordinates[at].variable;
        let value = (self.coefficients[at] - amount).clamp(variable.least(), variable.greatest());
        self.assign(at, value, vector);
    }

    /// Lists the example of each of some variables.
    fn examples_of(&self, variables: &[u32]) -> Vec<u32> {
        variables.iter().map(|&at| self.coordinates[at as usize].variable.example).collect()
    }
}
