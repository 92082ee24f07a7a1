//! Functions that make one kernel of another, value by value.

use crate::base::{Failure, Result};
use crate::weight::{Number, Weight};

/// A function of K(x, y), and perhaps of K(x, x) and K(y, y).
#[derive(Clone, Debug, PartialEq)]
pub enum Function<W> {
    /// K(x, y) / √(K(x, x) K(y, y)), which is zero if either of those is.
    Normalized,
    /// e to the power K(x, y).
    Exponential,
    /// exp(−(K(x, x) − 2 K(x, y) + K(y, y)) / σ²), with this σ.
    Gaussian(W),
}

impl<W: Weight> Function<W> {
    /// Returns what messages call it.
    pub fn description(&self) -> &'static str {
        match self {
            Self::Normalized => "`normalize`",
            Self::Exponential => "`exp` of a kernel",
            Self::Gaussian(_) => "`gaussian`",
        }
    }

    /// Refuses a semiring in which it has no meaning, and a σ of zero.
    pub fn check(&self) -> Result<()> {
        match self {
            _ if !W::SEMIRING.is_real() => Err(Failure::NeedsReal {
                operation: self.description(),
                semiring: W::SEMIRING.to_string(),
            }),
            Self::Gaussian(width) if width.is_zero() => Err(Failure::DivisionByZero),
            _ => Ok(()),
        }
    }

    /// Tells whether it depends on K(x, x) and K(y, y).
    pub fn needs_own_values(&self) -> bool {
        !matches!(self, Self::Exponential)
    }

    /// Returns its value, given K(x, y), K(x, x) and K(y, y).
    pub fn apply(&self, between: &W, of_x: &W, of_y: &W) -> Result<W> {
        let exp = |power: W| W::from_number(&power.to_number().exp(W::SEMIRING.is_exact())?);
        match self {
            Self::Normalized if of_x.is_negative() || of_y.is_negative() => {
                Err(Failure::NegativeNorm)
            }
            Self::Normalized if of_x.is_zero() || of_y.is_zero() || between.is_zero() => {
                Ok(W::zero())
            }
            Self::Normalized if of_x == of_y => Ok(between.divide(of_x)),
            Self::Normalized => {
                let half = Number::whole(1, true).divide(&Number::whole(2, true))?;
                Ok(between.divide(&of_x.times(of_y).power(&half)?))
            }
            Self::Exponential => exp(between.clone()),
            Self::Gaussian(width) => {
                let own = W::from_number(&of_x.plus(of_y).to_number().negated())?;
                exp(between.plus(between).plus(&own).divide(&width.times(width)))
            }
        }
    }
}
