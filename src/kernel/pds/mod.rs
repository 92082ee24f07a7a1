//! Whether a kernel is positive definite symmetric: on a sample, and on all strings.

mod matrix;
mod proof;
mod search;

use super::{Kernel, Operand};
use crate::base::{Failure, Result, limits};
use crate::weight::{Number, Rational, Weight, Wide};

pub use proof::Theorem;

/// Floating values are trusted to this share of the magnitudes summed to get them: 2⁻⁴⁰, about
/// 10⁻¹².
const ROUNDING_BITS: i64 = -40;

/// Why a matrix is not symmetric and positive semi-definite.
#[derive(Clone, Debug, PartialEq)]
pub enum Witness<T> {
    /// Two operands, K(x, y) and K(y, x).
    Asymmetric([T; 2], [Number; 2]),
    /// A vector c, without its zeros, and cᵀKc.
    Negative(Vec<(T, Rational)>, Number),
}

impl<T> Witness<T> {
    pub fn map<U>(self, mut name: impl FnMut(T) -> U) -> Witness<U> {
        match self {
            Self::Asymmetric(pair, values) => Witness::Asymmetric(pair.map(name), values),
            Self::Negative(vector, value) => {
                Witness::Negative(vector.into_iter().map(|(at, c)| (name(at), c)).collect(), value)
            }
        }
    }
}

#[derive(Clone, Debug)]
pub enum Verdict<T> {
    Proved(Vec<Theorem>),
    Refuted(Witness<T>),
    /// Why there is no proof, and what was searched for a witness.
    Unknown(String),
}

impl<W: Weight> Kernel<W> {
    /// The verdict for all strings. A witness's strings are given as text.
    pub fn pds(&self) -> Verdict<String> {
        match proof::prove(self) {
            Ok(theorems) => Verdict::Proved(theorems),
            Err(obstacle) => search::refute(self).map_or_else(
                |searched| Verdict::Unknown(format!("{obstacle}\n{searched}")),
                Verdict::Refuted,
            ),
        }
    }

    /// Why the Gram matrix of a sample is not symmetric and positive semi-definite, if it is not.
    pub fn refute_on(&self, sample: &[Operand<W>]) -> Result<Option<Witness<usize>>> {
        let fits = |operand: &Operand<W>| {
            if self.compares_trees() {
                operand.tree().is_ok() && self.machines().is_empty()
            } else {
                operand.as_string().is_some()
            }
        };
        if sample.iter().all(fits) && proof::prove(self).is_ok() {
            Ok(None)
        } else {
            self.decide(sample)
        }
    }

    /// Like [`Self::refute_on`], from the matrix alone.
    fn decide(&self, sample: &[Operand<W>]) -> Result<Option<Witness<usize>>> {
        let exact = |weight: &W| match weight.to_number() {
            Number::Exact(value) => Ok(value),
            Number::Float(value) if value.is_finite() => Rational::of_wide(value),
            infinite => Err(Failure::Undefined(format!("a Gram matrix with the entry {infinite}"))),
        };
        let rationals = |matrix: &[Vec<W>]| {
            matrix
                .iter()
                .map(|row| row.iter().map(exact).collect())
                .collect::<Result<Vec<Vec<_>>>>()
        };
        let weights = self.matrix(sample.to_vec())?;
        let (mut values, size) = (rationals(&weights)?, sample.len());
        let rounding = Rational::of_wide(if W::SEMIRING.is_exact() {
            Wide::ZERO
        } else {
            Wide::shifted(1.0, ROUNDING_BITS)
        })?;
        let may_cancel = W::SEMIRING.is_real() && !W::SEMIRING.is_exact();
        let sizes = if may_cancel {
            rationals(&self.magnitude()?.matrix(sample.to_vec())?)?
        } else {
            values.clone()
        };
        let error = |i: usize, j: usize| {
            if rounding.is_zero() {
                rounding.clone()
            } else {
                &(&sizes[i][j].abs() + &sizes[j][i].abs()) * &rounding
            }
        };
        for (i, j) in (0..size).flat_map(|j| (0..j).map(move |i| (i, j))) {
            if values[i][j] != values[j][i] && (&values[i][j] - &values[j][i]).abs() > error(i, j) {
                return Ok(Some(Witness::Asymmetric(
                    [i, j],
                    [weights[i][j].to_number(), weights[j][i].to_number()],
                )));
            }
            values[j][i] = values[i][j].clone();
        }
        // By Gershgorin's theorem, a matrix within these errors of a semi-definite one is itself
        // semi-definite once each row's errors are added to its diagonal.
        let mut lenient = values.clone();
        (0..size).for_each(|i| {
            lenient[i][i] = (0..size).fold(values[i][i].clone(), |sum, j| &sum + &error(i, j))
        });
        let direction = matrix::negative_direction(&lenient);
        limits::proceed()?;
        Ok(direction.map(|vector| {
            let value = matrix::quadratic_form(&values, &vector);
            Witness::Negative(
                vector,
                if W::SEMIRING.is_exact() {
                    Number::Exact(value)
                } else {
                    Number::Float(value.to_wide())
                },
            )
        }))
    }
}
