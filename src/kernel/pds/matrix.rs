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

/// A sparse vector, as positions with their values.
pub type Vector = Vec<(usize, Rational)>;

/// Up to this size elimination is quick, and it goes first because its witnesses are smaller.
const SMALL: usize = 24;

/// Returns a vector c of integers with cᵀAc < 0, if there is one. Returns `None` also if work is to
/// stop.
pub fn negative_direction(matrix: &[Vec<Rational>]) -> Option<Vector> {
    // A repeated or zero row changes nothing, but would make the matrix singular.
    let mut seen = FxHashSet::default();
    let mut kept = Vec::new();
    for (i, row) in matrix.iter().enumerate() {
        if !row.iter().all(Rational::is_zero) && seen.insert(row) {
            kept.push(i);
        }
    }
    let part: Vec<Vec<Rational>> =
        kept.iter().map(|&i| kept.iter().map(|&j| matrix[i][j].clone()).collect()).collect();

    let certificate = if part.len() <= SMALL { None } else { by_floats(&part) };
    let vector = match certificate {
        Some(Certificate::Definite) => return None,
        Some(Certificate::Negative(vector)) => vector,
        None => bareiss(&part)?,
    };

    let common =
        Rational::whole(Rational::common_denominator(vector.iter().map(|(_, value)| value)));
    let mut whole = Vector::new();
    for (at, value) in &vector {
        if !value.is_zero() {
            whole.push((kept[*at], value * &common));
        }
    }
    whole.sort();
    Some(whole)
}

/// Returns cᵀAc for a matrix A and a vector c.
pub fn quadratic_form(matrix: &[Vec<Rational>], vector: &Vector) -> Rational {
    let mut total = Rational::whole(0);
    for (i, left) in vector {
        let mut row = Rational::whole(0);
        for (j, right) in vector {
            row = &row + &(right * &matrix[*i][*j]);
        }
        total = &total + &(left * &row);
    }
    total
}

/// An answer that floating point found, and that holds exactly.
enum Certificate {
    /// The matrix is positive definite.
    Definite,
    /// The form is negative at this vector.
    Negative(Vector),
}

/// Returns the answer, if floating point can certify it.
fn by_floats(matrix: &[Vec<Rational>]) -> Option<Certificate> {
    let size = matrix.len();
    // Powers of two bring the diagonal within [1/2, 2] without rounding.
    let mut scales = Vec::new();
    for (i, row) in matrix.iter().enumerate() {
        if row[i].is_negative() || row[i].is_zero() {
            return None;
        }
        scales.push(Wide::shifted(1.0, -(row[i].to_wide().ln() / 4_f64.ln()).round() as i64));
    }
    let entry = |i: usize, j: usize| (matrix[i][j].to_wide() * scales[i] * scales[j]).to_f64();

    // If the factorisation of A − cI completes, A is definite for
    // c ≥ (n + 1) u trace(A) / (1 − 2 (n + 1) u), with u the unit roundoff (Rump, "Verification of
    // positive definiteness"). This c also covers rounding the entries.
    let margin = 4.0 * ((size + 2) as f64).powi(2) * f64::EPSILON;
    if cholesky(size, entry, -margin).is_ok() {
        return Some(Certificate::Definite);
    }

    // A direction that fails even with a positive shift is likely to survive rounding.
    let direction = cholesky(size, entry, 1e-7).err()?;
    let mut vector = Vector::new();
    for (at, value) in direction.into_iter().enumerate() {
        if !value.is_finite() {
            return None;
        }
        let rounded = Wide::from((value * 1e9).round());
        vector.push((at, Rational::of_wide(rounded * scales[at]).ok()?));
    }
    quadratic_form(matrix, &vector).is_negative().then_some(Certificate::Negative(vector))
}

/// Factors A + shift · I, or gives a direction in which it seems not to be positive.
fn cholesky(size: usize, entry: impl Fn(usize, usize) -> f64, shift: f64) -> Result<(), Vec<f64>> {
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(x, y)| x * y).sum::<f64>();
    let mut lower: Vec<Vec<f64>> = Vec::new();
    for i in 0..size {
        let mut row = Vec::with_capacity(i + 1);
        for (j, above) in lower.iter().enumerate() {
            row.push((entry(i, j) - dot(&row, above)) / above[j]);
        }
        let pivot = entry(i, i) + shift - dot(&row, &row);
        if pivot.is_nan() || pivot <= 0.0 {
            return Err(failing_direction(&lower, row));
        }
        row.push(pivot.sqrt());
        lower.push(row);
    }
    Ok(())
}

/// Solves Lᵀv = row by back substitution. The form at (v, −1) is the pivot that failed.
fn failing_direction(lower: &[Vec<f64>], mut row: Vec<f64>) -> Vec<f64> {
    for (j, above) in lower.iter().enumerate().rev() {
        row[j] /= above[j];
        let solved = row[j];
        for (value, factor) in row[..j].iter_mut().zip(above) {
            *value -= factor * solved;
        }
    }
    row.push(-1.0);
    row
}

/// One step of elimination, kept so that a witness can be extended to the whole matrix.
struct Elimination {
    /// The original position of the row that was eliminated.
    position: usize,
    /// Its entry on the diagonal.
    pivot: BigInt,
    /// The original positions of the rows that remained, in order.
    others: Vec<usize>,
    /// Its entry for each of those.
    column: Vec<BigInt>,
}

impl Elimination {
    /// Returns the value of the eliminated coordinate that minimises the form, given the others.
    fn best_value(self, vector: &Vector) -> Rational {
        let mut sum = Rational::whole(0);
        for (position, value) in vector {
            if let Ok(at) = self.others.binary_search(position) {
                sum = &sum + &(value * &Rational::whole(self.column[at].clone()));
            }
        }
        &sum / &Rational::whole(-self.pivot)
    }
}

/// Eliminates positive pivots until a negative direction is evident or no pivot is left.
fn bareiss(matrix: &[Vec<Rational>]) -> Option<Vector> {
    let common = Rational::common_denominator(matrix.iter().flatten());
    let whole = |value: &Rational| value.numerator() * (&common / value.denominator());
    // The lower triangle of a positive multiple of the Schur complement, and the original position
    // of each row.
    let mut rest: Vec<Vec<BigInt>> =
        matrix.iter().enumerate().map(|(i, row)| row[..=i].iter().map(whole).collect()).collect();
    let mut positions: Vec<usize> = (0..matrix.len()).collect();
    let mut steps = Vec::new();
    let mut previous = BigInt::one();

    let mut vector = loop {
        if let Some(direction) = evident_direction(&rest) {
            break direction;
        }
        limits::proceed().ok()?;
        // The shortest pivot keeps the integers short.
        let at = (0..rest.len())
            .filter(|&i| rest[i][i].is_positive())
            .min_by_key(|&i| rest[i][i].bits())?;
        let mut column = rest.remove(at);
        let pivot = column.pop()?;
        for row in &mut rest[at..] {
            column.push(row.remove(at));
        }
        rest.par_iter_mut().zip(&column).with_max_len(4).for_each(|(row, factor)| {
            for (value, other) in row.iter_mut().zip(&column) {
                *value = (&*value * &pivot - factor * other) / &previous;
            }
        });
        previous = pivot.clone();
        let position = positions.remove(at);
        steps.push(Elimination { position, pivot, others: positions.clone(), column });
    };

    for (at, _) in &mut vector {
        *at = positions[*at];
    }
    for step in steps.into_iter().rev() {
        vector.push((step.position, step.best_value(&vector)));
    }
    Some(vector)
}

/// Returns a negative direction if the diagonal has a negative entry, or a zero whose row is not
/// zero.
fn evident_direction(lower: &[Vec<BigInt>]) -> Option<Vector> {
    let size = lower.len();
    let one = Rational::whole(1);
    if let Some(i) = (0..size).find(|&i| lower[i][i].is_negative()) {
        return Some(vec![(i, one)]);
    }
    let entry = |i: usize, j: usize| &lower[i.max(j)][i.min(j)];
    for i in (0..size).filter(|&i| lower[i][i].is_zero()) {
        if let Some(j) = (0..size).find(|&j| !entry(i, j).is_zero()) {
            // The form is 2 t a_ij + a_jj at (t, 1).
            let far_enough: BigInt = entry(j, j) / (entry(i, j).abs() * 2) + 1;
            return Some(vec![(i, Rational::whole(-far_enough * entry(i, j).signum())), (j, one)]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns BBᵀ for a random matrix B with `size` rows and `rank` columns.
    fn random_gram(size: usize, rank: usize) -> Vec<Vec<Rational>> {
        let mut random = fastrand::Rng::with_seed(1);
        let points: Vec<Vec<i64>> =
            (0..size).map(|_| (0..rank).map(|_| random.i64(-9..10)).collect()).collect();
        let dot = |x: &[i64], y: &[i64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<i64>();
        points.iter().map(|x| points.iter().map(|y| Rational::whole(dot(x, y))).collect()).collect()
    }

    #[test]
    fn a_gram_matrix_has_no_negative_direction() {
        for (size, rank) in [(6, 3), (6, 9), (SMALL + 4, 3), (SMALL + 4, 60)] {
            assert_eq!(negative_direction(&random_gram(size, rank)), None);
        }
    }

    #[test]
    fn a_singular_matrix_with_a_lowered_diagonal_has_one() {
        for size in [6, SMALL + 4] {
            let mut matrix = random_gram(size, 3);
            matrix[4][4] = &matrix[4][4] - &Rational::whole(1);
            let vector = negative_direction(&matrix).unwrap();
            assert!(quadratic_form(&matrix, &vector).is_negative());
        }
    }
}
