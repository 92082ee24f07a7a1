//! Numbers and semirings, floating and exact.

mod decimal;
mod kind;
mod number;
mod rational;
mod rounding;
mod semirings;
mod wide;

use std::cmp::Ordering;
use std::fmt::Debug;
use std::hash::Hash;

pub use decimal::push_float;
pub use kind::{Semiring, SemiringKind};
pub use number::Number;
pub use rational::Rational;
pub use rounding::{Keys, Rounding};
pub use semirings::{
    Boolean, Cost, ExactReal, ExactTropical, ExactViterbi, Log, Real, Tropical, Viterbi,
};
pub use wide::Wide;

use crate::base::Result;

/// An element of a commutative semiring. Equality is exact; [`Rounding`] says what may count as
/// equal.
pub trait Weight: Clone + Eq + Hash + Debug + Send + Sync + 'static {
    const SEMIRING: Semiring;

    fn zero() -> Self;
    fn one() -> Self;
    fn is_zero(&self) -> bool;
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    /// The divisor is not zero.
    fn divide(&self, divisor: &Self) -> Self;
    /// 1 + w + w² + …, unless that diverges.
    fn star(&self) -> Option<Self>;
    /// `Greater` for the better weight: the larger product, or the smaller cost.
    fn rank(&self, other: &Self) -> Ordering;
    /// The logarithm of the weight as a probability: higher is better.
    fn score(&self) -> f64;
    /// For an exponent of at least zero. Zero stays zero.
    fn power(&self, exponent: &Number) -> Result<Self>;
    fn from_number(number: &Number) -> Result<Self>;
    fn to_number(&self) -> Number;

    /// Whether the two differ by no more than rounding.
    fn nearly(&self, other: &Self) -> bool {
        self == other
    }

    /// How far apart two floating weights are: the logarithm of their ratio, or the difference of
    /// two costs. It is infinite for exact weights that differ, and for weights of different signs.
    fn distance(&self, other: &Self) -> f64 {
        if self == other { 0.0 } else { f64::INFINITY }
    }

    /// Refuses a weight whose exponent ran out on the way.
    fn check_range(&self) -> Result<()> {
        if Self::SEMIRING.is_exact() { Ok(()) } else { self.to_number().checked().map(drop) }
    }

    /// Rounded to about twelve digits, as a key under which weights that differ by rounding nearly
    /// always meet. It is never used as a weight.
    fn coarse(&self) -> Self {
        self.clone()
    }

    /// The size of an exact weight.
    fn bits(&self) -> usize {
        if let Some(Number::Exact(value)) = Self::SEMIRING.is_exact().then(|| self.to_number()) {
            value.bits() as usize
        } else {
            0
        }
    }

    /// Only `real` has negative weights.
    fn is_negative(&self) -> bool {
        false
    }

    fn magnitude(&self) -> Self {
        self.clone()
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        *self = self.plus(other);
    }

    /// The sum of `count` copies.
    fn repeated(&self, count: usize) -> Self {
        match count {
            0 => Self::zero(),
            1 => self.clone(),
            _ => self.plus(self).repeated(count / 2).plus(&self.repeated(count % 2)),
        }
    }
}

/// Evaluates `$body` with `$W` standing for the weight type of a semiring chosen at run time.
macro_rules! with_weight {
    ($semiring:expr, |$W:ident| $body:expr) => {
        $crate::weight::with_weight!(@arms $semiring, $W, $body;
            (Real, false) Real, (Real, true) ExactReal, (Viterbi, false) Viterbi, (Viterbi, true) ExactViterbi,
            (Tropical, false) Tropical, (Tropical, true) ExactTropical, (Log, _) Log, (Boolean, _) Boolean)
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
