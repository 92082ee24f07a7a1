//! The least solution of polynomial equations x = f(x), which recursive tree rules give.
//!
//! Newton's method from zero, in the subtraction-free form of Esparza, Kiefer and Luttenberger
//! ("Newtonian program analysis"): each step solves one linear system, and doubles the correct
//! digits, or adds one bit if the system is critical. An exact solution is guessed from the
//! floating one and then verified.

use super::linear::Equations;
use super::system::System;
use crate::base::{Failure, Result};
use crate::weight::{Number, Rational, Real, Weight, Wide};

/// The number of steps after which a system that has not settled is taken to diverge.
const MAX_STEPS: usize = 200;
/// The logarithm of a relative step of 10⁻⁷. A critical system's Jacobian becomes singular to
/// rounding once steps are this small.
const CRITICAL_STEP: f64 = -16.0;

/// Returns the least solution of a system.
pub(super) fn solve<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    if W::SEMIRING.is_exact() { solve_exactly(system) } else { iterate(system) }
}

/// Takes Newton steps until the floating values stop changing.
fn iterate<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    let mut values = vec![W::zero(); system.size];
    // The residual is f(values) − values.
    let mut residual = apply(system, &values);
    let mut is_almost_done = false;
    let mut last_step = Vec::new();
    for _ in 0..MAX_STEPS {
        let step = match linearized(system, &values, residual, &W::one()).solve() {
            // A critical system's steps halve, so as much is missing as the last one added. A
            // critical system above this one would take the square root of that error.
            Err(Failure::Diverges) if is_almost_done => return Ok(stepped(&values, &last_step)),
            other => other?,
        };
        residual = residual_after(system, &values, &step);

        let next = stepped(&values, &step);
        if next == values {
            return Ok(values);
        }
        is_almost_done = step
            .iter()
            .zip(&next)
            .all(|(change, value)| change.score() <= value.score() + CRITICAL_STEP);
        values = next;
        last_step = step;
    }
    if is_almost_done { Ok(values) } else { Err(Failure::Diverges) }
}

/// Returns values + step.
fn stepped<W: Weight>(values: &[W], step: &[W]) -> Vec<W> {
    debug_assert_eq!(values.len(), step.len());
    values.iter().zip(step).map(|(value, change)| value.plus(change)).collect()
}

/// Returns the residual after a Newton step, without subtracting. The step accounts for the
/// constant and linear parts of f(values + step), so what remains is the part of higher degree.
fn residual_after<W: Weight>(system: &System<W>, values: &[W], step: &[W]) -> Vec<W> {
    let mut residual = vec![W::zero(); system.size];
    for term in &system.terms {
        let mut constant = term.coefficient.clone();
        let mut linear = W::zero();
        let mut higher = W::zero();
        for &unknown in &term.unknowns {
            let value = &values[unknown as usize];
            let change = &step[unknown as usize];
            higher = higher.times(&value.plus(change)).plus(&linear.times(change));
            linear = linear.times(value).plus(&constant.times(change));
            constant = constant.times(value);
        }
        residual[term.head].add(&higher);
    }
    residual
}

/// Returns f(values).
fn apply<W: Weight>(system: &System<W>, values: &[W]) -> Vec<W> {
    let mut result = vec![W::zero(); system.size];
    for term in &system.terms {
        result[term.head].add(&term.evaluate(values));
    }
    result
}

/// Returns the equations x = scale · f′(values) x + constants.
fn linearized<W: Weight>(
    system: &System<W>,
    values: &[W],
    constants: Vec<W>,
    scale: &W,
) -> Equations<W> {
    let mut equations = Equations::new(constants);
    for term in &system.terms {
        // The derivative by one factor is the product of those before it and those after it.
        let mut suffixes = vec![term.coefficient.times(scale)];
        for &unknown in term.unknowns.iter().rev() {
            suffixes.push(suffixes[suffixes.len() - 1].times(&values[unknown as usize]));
        }
        let mut before = W::one();
        for (&unknown, after) in term.unknowns.iter().zip(suffixes.iter().rev().skip(1)) {
            equations.add(term.head as u32, unknown, &before.times(after));
            before = before.times(&values[unknown as usize]);
        }
    }
    equations
}

/// Tries the simplest fractions near the floating solution, and fails if none is the solution.
fn solve_exactly<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    let floating =
        system.with_coefficients(|term| Real::from_number(&term.coefficient.to_number()))?;
    let estimate = iterate(&floating)?;

    let just_below_one = &Rational::whole(1) - &Rational::of_wide(Wide::shifted(1.0, -200))?;
    let just_below_one = W::from_number(&Number::Exact(just_below_one))?;
    for tolerance in [1e-6, 1e-10, 1e-14] {
        let mut guess = Vec::new();
        for value in &estimate {
            let fraction = Rational::simplest_near(value.0, tolerance)?;
            guess.push(W::from_number(&Number::Exact(fraction))?);
        }
        // Of the fixed points, only the least has a Jacobian of spectral radius at most one.
        if apply(system, &guess) == guess
            && linearized(system, &guess, guess.clone(), &just_below_one).solve().is_ok()
        {
            return Ok(guess);
        }
    }
    Err(Failure::IrrationalSum)
}
