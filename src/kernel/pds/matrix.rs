//! Whether a symmetric matrix of rationals is positive semi-definite, decided exactly.
//!
//! Bareiss's fraction-free elimination with diagonal pivoting decides every case, in O(n² r)
//! operations on integers of r times the entries' length, for rank r. A floating Cholesky
//! factorisation goes first, because most matrices are far from singular, and then either its error
//! bound or an exact check of its witness settles the matter.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::base::limits;
use crate::weight::{Rational, Wide};

/// Positions and non-zero values.
type Vector = Vec<(usize, Rational)>;

/// A vector c of integers with cᵀAc < 0, if there is one. `None` also if work is to stop.
pub fn negative_direction(matrix: &[Vec<Rational>]) -> Option<Vector> {
    // A repeated or zero row changes nothing, but would make the matrix singular.
    let mut seen = FxHashSet::default();
    let kept: Vec<usize> = (0..matrix.len())
        .filter(|&i| !matrix[i].iter().all(Rational::is_zero) && seen.insert(&matrix[i]))
        .collect();
    let part: Vec<Vec<Rational>> =
        kept.iter().map(|&i| kept.iter().map(|&j| matrix[i][j].clone()).collect()).collect();
    // Elimination gives the smaller witnesses, so it takes the cases where it is quick.
    let vector = if part.len() <= 24 {
        bareiss(&part)
    } else {
        by_floats(&part).unwrap_or_else(|| bareiss(&part))
    }?;
    let common =
        Rational::whole(Rational::common_denominator(vector.iter().map(|(_, value)| value)));
    let mut whole: Vector = vector
        .iter()
        .filter(|(_, value)| !value.is_zero())
        .map(|(at, value)| (kept[*at], value * &common))
        .collect();
    whole.sort();
    Some(whole)
}

pub fn quadratic_form(matrix: &[Vec<Rational>], vector: &Vector) -> Rational {
    let weighted = |term: &dyn Fn(usize) -> Rational| {
        vector.iter().fold(Rational::whole(0), |sum, (at, value)| &sum + &(value * &term(*at)))
    };
    weighted(&|i| weighted(&|j| matrix[i][j].clone()))
}

/// The answer, if floating point can certify it.
fn by_floats(matrix: &[Vec<Rational>]) -> Option<Option<Vector>> {
    let size = matrix.len();
    let diagonal = || (0..size).map(|i| &matrix[i][i]);
    if diagonal().any(|value| value.is_negative() || value.is_zero()) {
        return None;
    }
    // Powers of two that bring the diagonal within [1/2, 2] without rounding.
    let scales: Vec<Wide> = diagonal()
        .map(|value| Wide::shifted(1.0, -(value.to_wide().ln() / 4_f64.ln()).round() as i64))
        .collect();
    let entry = |i: usize, j: usize| (matrix[i][j].to_wide() * scales[i] * scales[j]).to_f64();
    // If the factorisation of A − cI completes, A is definite for c ≥ (n + 1) u trace(A) / (1 − 2
    // (n + 1) u), with u the unit roundoff (Rump, "Verification of positive definiteness"). This c
    // also covers rounding the entries.
    let margin = 4.0 * ((size + 2) as f64).powi(2) * f64::EPSILON;
    if cholesky(size, entry, -margin).is_ok() {
        return Some(None);
    }
    let vector = cholesky(size, entry, 1e-7).err()?;
    let exact = |(at, value): (usize, &f64)| {
        Some((
            at,
            Rational::of_wide(
                value.is_finite().then(|| Wide::from((value * 1e9).round()))? * scales[at],
            )
            .ok()?,
        ))
    };
    let vector: Vector = vector.iter().enumerate().map(exact).collect::<Option<_>>()?;
    quadratic_form(matrix, &vector).is_negative().then_some(Some(vector))
}

/// Factors A + shift · I, or gives a direction in which it seems not to be positive.
fn cholesky(size: usize, entry: impl Fn(usize, usize) -> f64, shift: f64) -> Result<(), Vec<f64>> {
    let mut lower: Vec<Vec<f64>> = Vec::new();
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(a, b)| a * b).sum::<f64>();
    for i in 0..size {
        let mut row = Vec::with_capacity(i + 1);
        (0..i).for_each(|j| row.push((entry(i, j) - dot(&row, &lower[j])) / lower[j][j]));
        let pivot = entry(i, i) + shift - dot(&row, &row);
        if pivot.is_nan() || pivot <= 0.0 {
            for j in (0..i).rev() {
                row[j] /= lower[j][j];
                (0..j).for_each(|k| row[k] -= lower[j][k] * row[j]);
            }
            return Err(row.into_iter().chain([-1.0]).collect());
        }
        row.push(pivot.sqrt());
        lower.push(row);
    }
    Ok(())
}

fn bareiss(matrix: &[Vec<Rational>]) -> Option<Vector> {
    let common = Rational::common_denominator(matrix.iter().flatten());
    let whole = |value: &Rational| value.numerator() * (&common / value.denominator());
    // The lower triangle of a positive multiple of the Schur complement, and the original position
    // of each row.
    let mut rest: Vec<Vec<BigInt>> =
        matrix.iter().enumerate().map(|(i, row)| row[..=i].iter().map(whole).collect()).collect();
    let mut positions: Vec<usize> = (0..matrix.len()).collect();
    let (mut eliminated, mut previous) = (Vec::new(), BigInt::one());
    let mut vector = loop {
        if let Some(direction) = evident_direction(&rest) {
            break direction
                .into_iter()
                .map(|(at, value)| (positions[at], value))
                .collect::<Vector>();
        }
        limits::proceed().ok()?;
        let at = (0..rest.len())
            .filter(|&i| rest[i][i].is_positive())
            .min_by_key(|&i| rest[i][i].bits())?;
        let mut column = rest.remove(at);
        let pivot = column.pop()?;
        column.extend(rest[at..].iter_mut().map(|row| row.remove(at)));
        rest.par_iter_mut().zip(&column).with_max_len(4).for_each(|(row, factor)| {
            row.iter_mut().zip(&column).for_each(|(value, other)| {
                *value = (&*value * &pivot - factor * other) / &previous
            });
        });
        let position = positions.remove(at);
        eliminated.push((position, pivot.clone(), positions.clone(), column));
        previous = pivot;
    };
    // Give each eliminated coordinate the value that minimises the form.
    for (position, pivot, others, column) in eliminated.into_iter().rev() {
        let terms = vector.iter().filter_map(|(at, value)| {
            Some(value * &Rational::whole(column[others.binary_search(at).ok()?].clone()))
        });
        let sum = terms.fold(Rational::whole(0), |sum, term| &sum + &term);
        vector.push((position, &sum / &Rational::whole(-pivot)));
    }
    Some(vector)
}

/// A negative entry on the diagonal, or a zero there whose row is not zero.
fn evident_direction(lower: &[Vec<BigInt>]) -> Option<Vector> {
    let (size, one) = (lower.len(), Rational::whole(1));
    if let Some(i) = (0..size).find(|&i| lower[i][i].is_negative()) {
        return Some(vec![(i, one)]);
    }
    let entry = |i: usize, j: usize| &lower[i.max(j)][i.min(j)];
    let (i, j) = (0..size)
        .filter(|&i| lower[i][i].is_zero())
        .find_map(|i| Some((i, (0..size).find(|&j| !entry(i, j).is_zero())?)))?;
    // The form is 2 t a_ij + a_jj at (t, 1).
    let far_enough: BigInt = entry(j, j) / (entry(i, j).abs() * 2) + 1;
    Some(vec![(i, Rational::whole(-far_enough * entry(i, j).signum())), (j, one)])
}
