//! Numbers and semirings, floating and exact.

mod basis;
mod decimal;
mod kind;
#[cfg(test)]
mod laws;
mod number;
mod rational;
mod rounding;
mod semirings;
mod wide;

use std::cmp::Ordering;
use std::fmt::Debug;
use std::hash::Hash;

pub use basis::{Basis, SparseVector, add_entry};
pub use decimal::push_float;
pub use kind::{Semiring, SemiringKind};
pub use number::Number;
pub use rational::Rational;
pub use rounding::{Keys, Rounding};
pub use semirings::{
    Boolean, Cost, ExactReal, ExactTropical, ExactViterbi, Log, Real, Tropical, Viterbi,
};
pub use wide::Wide;

use crate::base::{Failure, Result};

/// An element of a commutative semiring. Equality is exact; [`Rounding`] says what may count as
/// equal.
pub trait Weight: Clone + Eq + Hash + Debug + Send + Sync + 'static {
    /// The semiring, as a value.
    const SEMIRING: Semiring;

    /// Returns the weight of no path.
    fn zero() -> Self;
    /// Returns the weight of the empty path.
    fn one() -> Self;
    /// Tells whether it is the weight of no path.
    fn is_zero(&self) -> bool;
    /// Returns the weight of two alternatives.
    fn plus(&self, other: &Self) -> Self;
    /// Returns the weight of two steps in a row.
    fn times(&self, other: &Self) -> Self;
    /// Undoes [`Self::times`]. The divisor is not zero.
    fn divide(&self, divisor: &Self) -> Self;
    /// Returns 1 + w + w² + …, unless that diverges.
    fn star(&self) -> Option<Self>;
    /// Orders two weights so that the better is `Greater`: the larger product, or the smaller cost.
    fn rank(&self, other: &Self) -> Ordering;
    /// Returns the logarithm of the weight as a probability, so higher is better.
    fn score(&self) -> f64;
    /// Raises it to a power of at least zero. Zero stays zero.
    fn power(&self, exponent: &Number) -> Result<Self>;
    /// Reads a number as a weight, or fails if the semiring lacks it.
    fn from_number(number: &Number) -> Result<Self>;
    /// Returns the number that it is written as.
    fn to_number(&self) -> Number;

    /// Tells whether the two differ by no more than rounding.
    fn nearly(&self, other: &Self) -> bool {
        self == other
    }

    /// Returns how far apart two floating weights are: the logarithm of their ratio, or the
    /// difference of two costs. It is infinite for exact weights that differ, and for weights of
    /// different signs.
    fn distance(&self, other: &Self) -> f64 {
        if self == other { 0.0 } else { f64::INFINITY }
    }

    /// Refuses a weight whose exponent ran out on the way.
    fn check_range(&self) -> Result<()> {
        if Self::SEMIRING.is_exact() { Ok(()) } else { self.to_number().checked().map(drop) }
    }

    /// Rounds it to about twelve digits, as a key under which weights that differ by rounding
    /// nearly always meet. The result is never used as a weight.
    fn coarse(&self) -> Self {
        self.clone()
    }

    /// Returns the size of an exact weight, and zero for any other.
    fn bits(&self) -> usize {
        if Self::SEMIRING.is_exact()
            && let Number::Exact(value) = self.to_number()
        {
            return value.bits() as usize;
        }
        0
    }

    /// Tells whether it is below zero, which only a weight of `real` can be.
    fn is_negative(&self) -> bool {
        false
    }

    /// Returns it without its sign.
    fn magnitude(&self) -> Self {
        self.clone()
    }

    /// Adds another weight to it.
    #[inline]
    fn add(&mut self, other: &Self) {
        *self = self.plus(other);
    }

    /// Returns the sum of `count` copies of it.
    fn repeated(&self, count: usize) -> Self {
        match count {
            0 => Self::zero(),
            1 => self.clone(),
            _ => self.plus(self).repeated(count / 2).plus(&self.repeated(count % 2)),
        }
    }
}

/// Returns the weight of the probability e^score.
pub fn from_score<W: Weight>(score: f64) -> Result<W> {
    let has_costs = W::SEMIRING.kind().has_costs();
    if W::SEMIRING.is_exact() && !has_costs && score != 0.0 && score.is_finite() {
        return Err(Failure::Irrational(format!("exp({score})")));
    }
    let mut number = if has_costs { Number::from(-score) } else { Number::Float(Wide::exp(score)) };
    if W::SEMIRING.is_exact() && number.is_finite() {
        number = Number::Exact(number.as_written()?);
    }
    W::from_number(&number)
}

/// Evaluates `$body` with `$W` standing for the weight type of a semiring chosen at run time.
macro_rules! with_weight {
    ($semiring:expr, |$W:ident| $body:expr) => {
        $crate::weight::with_weight!(@arms $semiring, $W, $body;
            (Real, false) Real, (Real, true) ExactReal,
            (Viterbi, false) Viterbi, (Viterbi, true) ExactViterbi,
            (Tropical, false) Tropical, (Tropical, true) ExactTropical,
            (Log, _) Log, (Boolean, _) Boolean)
    };
    (@arms $semiring:expr, $W:ident, $body:expr; $(($kind:ident, $exact:pat) $weight:ident),*) => {
        match ($semiring.kind(), $semiring.is_exact()) {
            $(($crate::weight::SemiringKind::$kind, $exact) => {
                type $W = $crate::weight::$weight;
                $body
            })*
        }
    };
}
pub(crate) use with_weight;
