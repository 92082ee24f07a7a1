//! Whether the Gram matrix of a sample is symmetric and positive semi-definite.
//!
//! The entries are taken as rationals and the question is decided exactly. Floating entries carry
//! rounding errors, so a witness counts only if no matrix within those errors would pass.

use super::{Witness, matrix};
use crate::base::{Failure, Result, limits};
use crate::kernel::{Kernel, Operand};
use crate::weight::{Number, Rational, Weight, Wide};

/// Floating values are trusted to this share of the magnitudes summed to get them: 2⁻⁴⁰, about
/// 10⁻¹².
const ROUNDING_BITS: i64 = -40;

/// A square matrix, row by row.
type Matrix = Vec<Vec<Rational>>;

/// Tells why a sample's Gram matrix is not symmetric and positive semi-definite, if it is not.
pub fn find_witness<W: Weight>(
    kernel: &Kernel<W>,
    sample: &[Operand<W>],
) -> Result<Option<Witness<usize>>> {
    let weights = kernel.matrix(sample.to_vec())?;
    let mut values = rationals(&weights)?;
    let errors = if W::SEMIRING.is_exact() {
        Errors::None
    } else if W::SEMIRING.is_real() {
        // Terms may have cancelled, so a value can be far smaller than its error.
        Errors::rounding(rationals(&kernel.magnitude()?.matrix(sample.to_vec())?)?)?
    } else {
        Errors::rounding(values.clone())?
    };

    if let Err((i, j)) = symmetrize(&mut values, &errors) {
        let both = [weights[i][j].to_number(), weights[j][i].to_number()];
        return Ok(Some(Witness::Asymmetric([i, j], both)));
    }
    negative_witness(&values, &errors)
}

/// Converts the entries of a matrix, which must be finite.
fn rationals<W: Weight>(matrix: &[Vec<W>]) -> Result<Matrix> {
    matrix.iter().map(|row| row.iter().map(|entry| rational(entry.to_number())).collect()).collect()
}

/// Converts one entry without rounding it.
fn rational(entry: Number) -> Result<Rational> {
    match entry {
        Number::Exact(value) => Ok(value),
        Number::Float(value) if value.is_finite() => Rational::of_wide(value),
        infinite => Err(Failure::Undefined(format!("a Gram matrix with the entry {infinite}"))),
    }
}

/// How far the entries of a matrix may be from their true values.
enum Errors {
    /// The entries are exact.
    None,
    /// The entries were rounded.
    Rounding {
        /// For each entry, the magnitude of what was summed to get it.
        sizes: Matrix,
        /// The share of that magnitude which may be error.
        share: Rational,
    },
}

impl Errors {
    /// Returns the errors of floating sums of some magnitudes.
    fn rounding(sizes: Matrix) -> Result<Self> {
        Ok(Self::Rounding { sizes, share: Rational::of_wide(Wide::shifted(1.0, ROUNDING_BITS))? })
    }

    /// Bounds the errors of an entry and its mirror image together.
    fn at(&self, i: usize, j: usize) -> Rational {
        match self {
            Self::None => Rational::whole(0),
            Self::Rounding { sizes, share } => &(&sizes[i][j].abs() + &sizes[j][i].abs()) * share,
        }
    }
}

/// Copies the upper triangle to the lower one. Fails with the first place where they differ by more
/// than their errors.
fn symmetrize(values: &mut Matrix, errors: &Errors) -> Result<(), (usize, usize)> {
    for j in 0..values.len() {
        let (above, below) = values.split_at_mut(j);
        for (i, (row, lower)) in above.iter().zip(&mut below[0]).enumerate() {
            let upper = &row[j];
            if *upper != *lower && (upper - &*lower).abs() > errors.at(i, j) {
                return Err((i, j));
            }
            *lower = upper.clone();
        }
    }
    Ok(())
}

/// Looks for a direction in which a symmetric matrix is negative beyond its errors.
fn negative_witness(values: &Matrix, errors: &Errors) -> Result<Option<Witness<usize>>> {
    // By Gershgorin's theorem, a matrix within these errors of a semi-definite one is itself
    // semi-definite once each row's errors are added to its diagonal.
    let mut lenient = values.clone();
    for (i, row) in lenient.iter_mut().enumerate() {
        for j in 0..values.len() {
            row[i] = &row[i] + &errors.at(i, j);
        }
    }
    let direction = matrix::negative_direction(&lenient);
    // A search that was stopped also finds nothing.
    limits::proceed()?;
    let Some(vector) = direction else { return Ok(None) };

    let value = matrix::quadratic_form(values, &vector);
    let value = match errors {
        Errors::None => Number::Exact(value),
        Errors::Rounding { .. } => Number::Float(value.to_wide()),
    };
    Ok(Some(Witness::Negative(vector, value)))
}
