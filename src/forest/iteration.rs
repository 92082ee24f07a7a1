//! The least solution of x = Ax + b by iteration, for systems too large to eliminate. No weight may
//! be negative.
//!
//! A sweep in the manner of Gauss and Seidel takes the unknowns in turn, each with the latest values
//! of the others. With M the matrix of a sweep and c the outcome of the first, x = Σ Mᵏc. To keep the
//! terms from swinging, the same sum is taken as ½ Σ Nᵏc, where N = (I + M)/2.
//!
//! If one term is between r and R times the one before, in every unknown, then so is each later one,
//! since N has no negative entry (the bounds of Collatz and Wielandt). What remains of the sum then
//! lies between r/(1 − r) and R/(1 − R) times the latest term. The iteration ends once that interval
//! is within the tolerance, and r > 1 proves that the sum diverges. The two ratios approach each
//! other as fast as the terms settle on a direction, however slowly the terms themselves shrink.

use crate::base::{Failure, Groups, Result, limits, post_order};

/// The error of each unknown is at most this share of it, apart from rounding.
const TOLERANCE: f64 = 1e-11;
/// A system that has not settled after so many sweeps is given up.
const MOST_SWEEPS: usize = 1_000;

/// A coefficient of A, with its unknown.
pub(super) type Entry = (u32, f64);

/// Returns the solution, unless the iteration does not settle or leaves the range of `f64`.
pub(super) fn solve(rows: &Groups<Entry>, constants: &[f64]) -> Result<Option<Vec<f64>>> {
    // In this order a sweep uses old values only where it closes a cycle.
    let needed = |row: usize| rows[row].iter().map(|&(unknown, _)| unknown as usize);
    let (order, _) = post_order(rows.len(), 0..rows.len(), needed);
    let product = |row: usize, values: &[f64]| -> f64 {
        rows[row].iter().map(|&(unknown, weight)| weight * values[unknown as usize]).sum()
    };

    let mut term = vec![0.0; rows.len()];
    for &row in &order {
        term[row] = constants[row] + product(row, &term);
    }
    let mut sums = term.clone();
    let mut swept = vec![0.0; rows.len()];
    for _ in 0..MOST_SWEEPS {
        limits::proceed()?;
        swept.copy_from_slice(&term);
        for &row in &order {
            swept[row] = product(row, &swept);
        }
        let mut least = f64::INFINITY;
        let mut greatest = 0.0_f64;
        for ((term, swept), sum) in term.iter_mut().zip(&swept).zip(&mut sums) {
            let next = (*term + swept) / 2.0;
            // An unknown that nothing has reached yet bounds nothing.
            let ratio = if term.is_normal() { next / *term } else { f64::NAN };
            least = if ratio.is_nan() { 0.0 } else { least.min(ratio) };
            greatest = if ratio.is_nan() { f64::INFINITY } else { greatest.max(ratio) };
            *term = next;
            *sum += next;
        }
        if least > 1.0 + TOLERANCE {
            return Err(Failure::Diverges);
        }
        if greatest >= 1.0 {
            continue;
        }
        let [low, high] = [least, greatest].map(|ratio| ratio / (1.0 - ratio));
        let is_close =
            |(term, sum): (&f64, &f64)| term * (high - low) <= TOLERANCE * (sum + term * low);
        if term.iter().zip(&sums).all(is_close) {
            let ends =
                term.iter().zip(&sums).map(|(term, sum)| (sum + term * (low + high) / 2.0) / 2.0);
            let solution: Vec<f64> = ends.collect();
            return Ok(solution.iter().all(|value| value.is_normal()).then_some(solution));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forest::linear::Equations;
    use crate::weight::{ExactReal, Number, Weight};

    #[test]
    fn it_agrees_with_exact_elimination_and_sees_divergence() {
        let mut random = fastrand::Rng::with_seed(1);
        let exact = |value: f64| {
            ExactReal::from_number(&Number::Exact(Number::from(value).as_written().unwrap()))
                .unwrap()
        };
        let mut outcomes = [0; 2];
        for _ in 0..60 {
            let size = random.u32(1..8);
            let mut constants = vec![0.0; size as usize];
            constants[0] = 0.25;
            let mut equations = Equations::new(constants.iter().copied().map(exact).collect());
            let mut rows = Groups::default();
            for row in 0..size {
                // The first entries make a ring, so that the system is one component.
                let entries = [(row + 1) % size, random.u32(..size)]
                    .map(|unknown| (unknown, f64::from(random.u8(1..100)) / 101.0));
                for (unknown, weight) in entries {
                    equations.add(row, unknown, &exact(weight));
                }
                rows.push(entries);
            }
            match (equations.solve(), solve(&rows, &constants)) {
                (Ok(wanted), Ok(Some(found))) => {
                    for (wanted, found) in wanted.iter().zip(found) {
                        assert!(
                            (found / wanted.to_number().to_f64() - 1.0).abs() < 2.0 * TOLERANCE
                        );
                    }
                    outcomes[0] += 1;
                }
                (Err(Failure::Diverges), Err(Failure::Diverges)) => outcomes[1] += 1,
                other => panic!("{other:?}"),
            }
        }
        assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
    }
}
