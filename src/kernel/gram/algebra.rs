//! The floating semirings as the strategies compute in them.
//!
//! Three pairs of operations serve all five. A weight of `log` becomes the probability that it
//! stands for, which saves a logarithm for every sum, and one of `boolean` becomes a cost of zero.

use crate::weight::{SemiringKind, Wide};

/// Costs below this cannot add up to infinity, which would mean that there is no path.
const LARGEST_COST: f64 = 1e100;

/// The two operations of a semiring on `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algebra {
    /// Alternatives add, and steps multiply.
    SumProduct,
    /// The largest alternative counts, and steps multiply.
    MaxProduct,
    /// The least alternative counts, and steps add.
    MinPlus,
}

impl Algebra {
    /// Returns the algebra in which a semiring is computed.
    pub fn of(semiring: SemiringKind) -> Self {
        match semiring {
            SemiringKind::Real | SemiringKind::Log => Self::SumProduct,
            SemiringKind::Viterbi => Self::MaxProduct,
            SemiringKind::Tropical | SemiringKind::Boolean => Self::MinPlus,
        }
    }

    /// Returns the value of no path.
    pub fn zero(self) -> f64 {
        if self == Self::MinPlus { f64::INFINITY } else { 0.0 }
    }

    /// Returns the value of the empty path.
    pub fn one(self) -> f64 {
        if self == Self::MinPlus { 0.0 } else { 1.0 }
    }

    /// Returns the value of two alternatives.
    pub fn plus(self, left: f64, right: f64) -> f64 {
        match self {
            Self::SumProduct => left + right,
            Self::MaxProduct => left.max(right),
            Self::MinPlus => left.min(right),
        }
    }

    /// Returns the value of two steps in a row, unless `f64` cannot hold it.
    pub fn times(self, left: f64, right: f64) -> Option<f64> {
        if self == Self::MinPlus {
            return Some(left + right);
        }
        (Wide::from(left) * Wide::from(right)).narrow()
    }

    /// Returns the value that gives the first when multiplied by the second, which is not zero.
    /// Returns `None` if `f64` cannot hold it.
    pub fn divide(self, left: f64, right: f64) -> Option<f64> {
        if self == Self::MinPlus {
            return Some(left - right);
        }
        (Wide::from(left) / Wide::from(right)).narrow()
    }

    /// Returns whether two values differ by no more than rounding explains.
    pub fn is_close(self, left: f64, right: f64) -> bool {
        left == right || (left - right).abs() <= 8.0 * f64::EPSILON * left.abs().min(right.abs())
    }

    /// Returns the factor by which some values differ from others, if there is one and it is not
    /// zero.
    pub fn ratio(
        self,
        own: impl Iterator<Item = f64> + Clone,
        others: impl Iterator<Item = f64> + Clone,
    ) -> Option<f64> {
        let pairs = own.zip(others);
        let (first, other) = pairs.clone().find(|&(_, other)| other != self.zero())?;
        let factor = self.divide(first, other)?;
        for (own, other) in pairs {
            if !self.is_close(own, self.times(factor, other)?) {
                return None;
            }
        }
        (factor != self.zero()).then_some(factor)
    }
}

/// Returns the value in its algebra of a weight that is written as some number, unless `f64` cannot
/// hold that.
pub fn encode(semiring: SemiringKind, written: Wide) -> Option<f64> {
    match semiring {
        SemiringKind::Real | SemiringKind::Viterbi => written.narrow(),
        SemiringKind::Tropical | SemiringKind::Log if !written.is_finite() => {
            Some(Algebra::of(semiring).zero())
        }
        SemiringKind::Tropical => {
            let cost = written.to_f64();
            (cost.abs() < LARGEST_COST).then_some(cost)
        }
        SemiringKind::Log => {
            let probability = (-written.to_f64()).exp();
            probability.is_normal().then_some(probability)
        }
        SemiringKind::Boolean => Some(if written.is_zero() { f64::INFINITY } else { 0.0 }),
    }
}

/// Returns the number that a value of a semiring's algebra is written as.
pub fn decode(semiring: SemiringKind, value: Wide) -> Wide {
    match semiring {
        SemiringKind::Real | SemiringKind::Viterbi | SemiringKind::Tropical => value,
        SemiringKind::Log => Wide::from(-value.ln()),
        SemiringKind::Boolean if value.is_finite() => Wide::ONE,
        SemiringKind::Boolean => Wide::ZERO,
    }
}

/// Returns the least of a few powers of two that makes whole numbers of all finite costs. Scaling
/// by it changes no digit of any sum.
pub fn whole_scale(costs: impl Iterator<Item = f64> + Clone) -> Option<f64> {
    let makes_whole =
        |scale: &f64| costs.clone().all(|cost| cost.is_infinite() || (cost * scale).fract() == 0.0);
    [1.0, 2.0, 4.0, 8.0, 16.0].into_iter().find(makes_whole)
}
