//! The least solution of polynomial equations x = f(x), which recursive tree rules give.
//!
//! Newton's method from zero, in the subtraction-free form of Esparza, Kiefer and Luttenberger
//! ("Newtonian program analysis"): each step solves one linear system, and doubles the correct
//! digits, or adds one bit if the system is critical. An exact solution is guessed from the
//! floating one and then verified.

use super::linear::Equations;
use super::schedule::{System, Term};
use crate::base::{Failure, Result};
use crate::weight::{Number, Rational, Real, Weight, Wide};

const MAX_STEPS: usize = 200;
/// ln 10⁻⁷. A critical system's Jacobian becomes singular to rounding once steps are this small,
/// relatively.
const CRITICAL_STEP: f64 = -16.0;

pub(super) fn solve<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    if W::SEMIRING.is_exact() { solve_exactly(system) } else { iterate(system) }
}

fn iterate<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    let mut values = vec![W::zero(); system.size];
    let mut residual = apply(system, &values);
    let mut almost_done = false;
    let mut last_step = Vec::new();
    for _ in 0..MAX_STEPS {
        let step = match linearized(system, &values, residual, &W::one()).solve() {
            // A critical system's steps halve, so as much is missing as the last one added. A
            // critical system above this one would take the square root of that error.
            Err(Failure::Diverges) if almost_done => {
                return Ok(values
                    .iter()
                    .zip(&last_step)
                    .map(|(value, change)| value.plus(change))
                    .collect());
            }
            other => other?,
        };
        residual = vec![W::zero(); system.size];
        for term in &system.terms {
            // The parts of the term at values + step with no, one, and more factors from the step.
            let (mut none, mut one, mut more) = (term.coefficient.clone(), W::zero(), W::zero());
            for &unknown in &term.unknowns {
                let (value, change) = (&values[unknown as usize], &step[unknown as usize]);
                more = more.times(&value.plus(change)).plus(&one.times(change));
                one = one.times(value).plus(&none.times(change));
                none = none.times(value);
            }
            residual[term.head].add(&more);
        }
        let next: Vec<W> =
            values.iter().zip(&step).map(|(value, change)| value.plus(change)).collect();
        if next == values {
            return Ok(values);
        }
        almost_done = step
            .iter()
            .zip(&next)
            .all(|(change, value)| change.score() <= value.score() + CRITICAL_STEP);
        values = next;
        last_step = step;
    }
    if almost_done { Ok(values) } else { Err(Failure::Diverges) }
}

/// f(values).
fn apply<W: Weight>(system: &System<W>, values: &[W]) -> Vec<W> {
    let mut result = vec![W::zero(); system.size];
    system.terms.iter().for_each(|term| result[term.head].add(&term.evaluate(values)));
    result
}

/// The equations x = scale · f′(values) x + constants.
fn linearized<W: Weight>(
    system: &System<W>,
    values: &[W],
    constants: Vec<W>,
    scale: &W,
) -> Equations<W> {
    let mut equations = Equations::new(constants);
    for term in &system.terms {
        let mut after = vec![term.coefficient.times(scale)];
        for &unknown in term.unknowns.iter().rev() {
            after.push(after[after.len() - 1].times(&values[unknown as usize]));
        }
        let mut before = W::one();
        for (&unknown, after) in term.unknowns.iter().zip(after.iter().rev().skip(1)) {
            equations.add(term.head as u32, unknown, &before.times(after));
            before = before.times(&values[unknown as usize]);
        }
    }
    equations
}

fn solve_exactly<W: Weight>(system: &System<W>) -> Result<Vec<W>> {
    let floating = |term: &Term<W>| {
        let coefficient = Real::from_number(&term.coefficient.to_number())?;
        Ok(Term { edge: term.edge, head: term.head, coefficient, unknowns: term.unknowns.clone() })
    };
    let estimate = iterate(&System {
        size: system.size,
        terms: system.terms.iter().map(floating).collect::<Result<_>>()?,
    })?;
    // Of the fixed points, only the least has a Jacobian of spectral radius at most one.
    let just_below_one = &Rational::whole(1) - &Rational::of_wide(Wide::shifted(1.0, -200))?;
    let just_below_one = W::from_number(&Number::Exact(just_below_one))?;
    for tolerance in [1e-6, 1e-10, 1e-14] {
        let simplify = |value: &Real| {
            let tolerance = Rational::of_wide(value.0.abs() * tolerance.into())?;
            W::from_number(&Number::Exact(Rational::of_wide(value.0)?.simplest_within(&tolerance)))
        };
        let guess = estimate.iter().map(simplify).collect::<Result<Vec<W>>>()?;
        if apply(system, &guess) == guess
            && linearized(system, &guess, guess.clone(), &just_below_one).solve().is_ok()
        {
            return Ok(guess);
        }
    }
    Err(Failure::IrrationalSum)
}
