//! The five semirings, three of them also exact.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use super::rounding::ROUNDING;
use super::{Number, Rational, Semiring, SemiringKind, Weight, Wide};
use crate::base::{Failure, Result};

/// The floating weights of `real`.
pub type Real = Product<Wide, false>;

impl Real {
    /// Makes a weight of a finite value.
    pub fn of(value: f64) -> Self {
        Self(value.into())
    }
}

/// The exact weights of `real`.
pub type ExactReal = Product<Rational, false>;
/// The floating weights of `viterbi`.
pub type Viterbi = Product<Wide, true>;
/// The exact weights of `viterbi`.
pub type ExactViterbi = Product<Rational, true>;
/// The floating weights of `tropical`.
pub type Tropical = Cost<true>;
/// The weights of `log`.
pub type Log = Cost<false>;

/// Rounds to 40 bits.
fn coarse(value: f64) -> f64 {
    const DROPPED: u32 = f64::MANTISSA_DIGITS - 40;
    f64::from_bits((value.to_bits() + (1 << (DROPPED - 1))) >> DROPPED << DROPPED)
}

/// Makes the error for a number that a semiring lacks.
fn bad_weight<W: Weight>(number: &Number) -> Failure {
    Failure::BadWeight { weight: number.to_string(), semiring: W::SEMIRING.kind().name() }
}

/// The arithmetic under `real` and `viterbi`.
pub trait Scalar: Clone + Ord + Hash + Debug + Send + Sync + 'static {
    /// Whether it never rounds.
    const EXACT: bool;

    /// Makes a small whole number.
    fn whole(value: i8) -> Self;
    /// Tells whether it is zero.
    fn is_zero(&self) -> bool;
    /// Tells whether it is below zero.
    fn is_negative(&self) -> bool;
    /// Returns the sum.
    fn sum(&self, other: &Self) -> Self;
    /// Returns the product.
    fn product(&self, other: &Self) -> Self;
    /// Returns the quotient. The divisor is not zero.
    fn quotient(&self, other: &Self) -> Self;
    /// Tells whether the two differ by no more than rounding.
    fn nearly(&self, other: &Self) -> bool;
    /// Rounds it as [`Weight::coarse`] says.
    fn coarse(&self) -> Self {
        self.clone()
    }
    /// Reads a finite number.
    fn of(number: &Number) -> Result<Self>;
    /// Returns it as a number of the language.
    fn number(&self) -> Number;
}

impl Scalar for Wide {
    const EXACT: bool = false;

    #[inline]
    fn whole(value: i8) -> Self {
        f64::from(value).into()
    }
    #[inline]
    fn is_zero(&self) -> bool {
        Wide::is_zero(*self)
    }
    fn is_negative(&self) -> bool {
        Wide::is_negative(*self)
    }
    #[inline]
    fn sum(&self, other: &Self) -> Self {
        *self + *other
    }
    #[inline]
    fn product(&self, other: &Self) -> Self {
        *self * *other
    }
    fn quotient(&self, other: &Self) -> Self {
        *self / *other
    }
    fn nearly(&self, other: &Self) -> bool {
        (*self - *other).abs() <= self.abs() * ROUNDING.into()
    }
    fn coarse(&self) -> Self {
        self.map_mantissa(coarse)
    }
    fn of(number: &Number) -> Result<Self> {
        Ok(number.to_wide())
    }
    fn number(&self) -> Number {
        Number::Float(*self)
    }
}

impl Scalar for Rational {
    const EXACT: bool = true;

    fn whole(value: i8) -> Self {
        Rational::whole(value)
    }
    fn is_zero(&self) -> bool {
        Rational::is_zero(self)
    }
    fn is_negative(&self) -> bool {
        Rational::is_negative(self)
    }
    fn sum(&self, other: &Self) -> Self {
        self + other
    }
    fn product(&self, other: &Self) -> Self {
        self * other
    }
    fn quotient(&self, other: &Self) -> Self {
        self / other
    }
    fn nearly(&self, other: &Self) -> bool {
        self == other
    }
    fn of(number: &Number) -> Result<Self> {
        number.to_rational()
    }
    fn number(&self) -> Number {
        Number::Exact(self.clone())
    }
}

/// Weights that multiply along a path. Alternatives add up or, if `MAX`, the largest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product<S, const MAX: bool>(pub S);

impl From<Wide> for Real {
    fn from(value: Wide) -> Self {
        Self(value)
    }
}

impl<S: Scalar, const MAX: bool> Weight for Product<S, MAX> {
    const SEMIRING: Semiring =
        Semiring::new(if MAX { SemiringKind::Viterbi } else { SemiringKind::Real }, S::EXACT);

    #[inline]
    fn zero() -> Self {
        Self(S::whole(0))
    }
    #[inline]
    fn one() -> Self {
        Self(S::whole(1))
    }
    #[inline]
    fn is_zero(&self) -> bool {
        self.0.is_zero()
    }
    #[inline]
    fn plus(&self, other: &Self) -> Self {
        Self(if MAX { (&self.0).max(&other.0).clone() } else { self.0.sum(&other.0) })
    }
    #[inline]
    fn times(&self, other: &Self) -> Self {
        Self(self.0.product(&other.0))
    }
    fn divide(&self, divisor: &Self) -> Self {
        Self(self.0.quotient(&divisor.0))
    }
    fn star(&self) -> Option<Self> {
        let one = S::whole(1);
        let size = self.magnitude().0;
        if MAX {
            (size <= one || size.nearly(&one)).then(Self::one)
        } else {
            (size < one && !size.nearly(&one))
                .then(|| Self(one.quotient(&one.sum(&self.0.product(&S::whole(-1))))))
        }
    }
    #[inline]
    fn rank(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
    fn score(&self) -> f64 {
        self.0.number().to_wide().abs().ln()
    }
    fn power(&self, exponent: &Number) -> Result<Self> {
        if self.is_zero() {
            return Ok(Self::zero());
        }
        Self::from_number(&self.0.number().power(&S::of(exponent)?.number())?)
    }
    fn from_number(number: &Number) -> Result<Self> {
        if !number.is_finite() || (MAX && number.is_negative()) {
            return Err(bad_weight::<Self>(number));
        }
        S::of(number).map(Self)
    }
    fn to_number(&self) -> Number {
        self.0.number()
    }
    fn nearly(&self, other: &Self) -> bool {
        self.0.nearly(&other.0)
    }
    fn distance(&self, other: &Self) -> f64 {
        if self == other {
            return 0.0;
        }
        if S::EXACT
            || self.is_zero()
            || other.is_zero()
            || self.is_negative() != other.is_negative()
        {
            return f64::INFINITY;
        }
        self.divide(other).score().abs()
    }
    fn coarse(&self) -> Self {
        Self(self.0.coarse())
    }
    fn is_negative(&self) -> bool {
        !MAX && self.0.is_negative()
    }
    fn magnitude(&self) -> Self {
        if self.is_negative() { Self(self.0.product(&S::whole(-1))) } else { self.clone() }
    }
}

/// Costs, which add along a path. Alternatives combine as probabilities do or, if `MIN`, the least
/// counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost<const MIN: bool>(f64);

impl<const MIN: bool> Cost<MIN> {
    /// Makes a weight of a cost. NaN and minus infinity are none.
    pub fn new(cost: f64) -> Option<Self> {
        (cost > f64::NEG_INFINITY).then_some(Self(cost))
    }

    /// Returns the cost with the score of a weight, which must not be negative.
    pub fn scoring_as<W: Weight>(weight: &W) -> Result<Self> {
        match Self::new(-weight.score()) {
            Some(cost) if !weight.is_negative() => Ok(cost),
            _ => Err(Failure::NegativeRank),
        }
    }

    /// Returns the sum of two costs, which stays at the end of the range once it gets there.
    /// Infinity would mean "no path".
    #[inline]
    fn sum(left: f64, right: f64) -> Self {
        let sum = left + right;
        if left.abs().max(right.abs()) < f64::MAX / 2.0
            || left == f64::INFINITY
            || right == f64::INFINITY
        {
            return Self(sum);
        }
        let saturated = [left, right].into_iter().find(|cost| cost.abs() == f64::MAX);
        Self(saturated.unwrap_or(sum.clamp(f64::MIN, f64::MAX)))
    }
}

impl<const MIN: bool> Eq for Cost<MIN> {}

impl<const MIN: bool> Hash for Cost<MIN> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero turns -0 into 0, which it equals.
        (self.0 + 0.0).to_bits().hash(state);
    }
}

impl<const MIN: bool> Weight for Cost<MIN> {
    const SEMIRING: Semiring =
        Semiring::new(if MIN { SemiringKind::Tropical } else { SemiringKind::Log }, false);

    fn zero() -> Self {
        Self(f64::INFINITY)
    }
    fn one() -> Self {
        Self(0.0)
    }
    fn is_zero(&self) -> bool {
        self.0 == f64::INFINITY
    }
    #[inline]
    fn plus(&self, other: &Self) -> Self {
        let low = self.0.min(other.0);
        let high = self.0.max(other.0);
        Self(if MIN || high == f64::INFINITY { low } else { low - (low - high).exp().ln_1p() })
    }
    fn times(&self, other: &Self) -> Self {
        Self::sum(self.0, other.0)
    }
    fn divide(&self, divisor: &Self) -> Self {
        Self(self.0 - divisor.0)
    }
    fn star(&self) -> Option<Self> {
        if MIN {
            (self.0 >= -ROUNDING).then(Self::one)
        } else {
            (self.0 > ROUNDING).then(|| Self((-(-self.0).exp_m1()).ln()))
        }
    }
    fn rank(&self, other: &Self) -> Ordering {
        other.0.partial_cmp(&self.0).unwrap_or(Ordering::Equal)
    }
    fn score(&self) -> f64 {
        -self.0
    }
    fn power(&self, exponent: &Number) -> Result<Self> {
        if self.is_zero() {
            Ok(*self)
        } else {
            Self::from_number(&self.to_number().times(exponent)?)
        }
    }
    fn from_number(number: &Number) -> Result<Self> {
        let cost = number.to_f64();
        if cost.is_finite() || *number == Number::INFINITY {
            Ok(Self(cost))
        } else {
            Err(bad_weight::<Self>(number))
        }
    }
    fn to_number(&self) -> Number {
        if self.0.abs() == f64::MAX {
            Number::Float(Wide::shifted(self.0.signum(), i64::MAX))
        } else {
            self.0.into()
        }
    }
    fn distance(&self, other: &Self) -> f64 {
        if self == other { 0.0 } else { (self.0 - other.0).abs() }
    }
    /// The error of a cost does not shrink with it, so small ones are rounded as if they were 16.
    fn coarse(&self) -> Self {
        Self(coarse(self.0.abs() + 16.0).copysign(self.0) - 16_f64.copysign(self.0))
    }
    fn nearly(&self, other: &Self) -> bool {
        self == other
            || (self.0 - other.0).abs() <= ROUNDING * self.0.abs().min(other.0.abs()).max(1.0)
    }
}

/// An exact cost, where `None` is infinity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ExactTropical(Option<Rational>);

impl Weight for ExactTropical {
    const SEMIRING: Semiring = Semiring::new(SemiringKind::Tropical, true);

    fn zero() -> Self {
        Self(None)
    }
    fn one() -> Self {
        Self(Some(Rational::whole(0)))
    }
    fn is_zero(&self) -> bool {
        self.0.is_none()
    }
    fn plus(&self, other: &Self) -> Self {
        if self.rank(other).is_ge() { self.clone() } else { other.clone() }
    }
    fn times(&self, other: &Self) -> Self {
        Self(self.0.as_ref().zip(other.0.as_ref()).map(|(left, right)| left + right))
    }
    fn divide(&self, divisor: &Self) -> Self {
        Self(self.0.as_ref().zip(divisor.0.as_ref()).map(|(left, right)| left - right))
    }
    fn star(&self) -> Option<Self> {
        self.rank(&Self::one()).is_le().then(Self::one)
    }
    fn rank(&self, other: &Self) -> Ordering {
        (other.is_zero(), &other.0).cmp(&(self.is_zero(), &self.0))
    }
    fn score(&self) -> f64 {
        -self.to_number().to_f64()
    }
    fn power(&self, exponent: &Number) -> Result<Self> {
        let factor = exponent.to_rational()?;
        Ok(Self(self.0.as_ref().map(|cost| cost * &factor)))
    }
    fn from_number(number: &Number) -> Result<Self> {
        match number {
            _ if number.is_finite() => Ok(Self(Some(number.to_rational()?))),
            _ if number.is_negative() => Err(bad_weight::<Self>(number)),
            _ => Ok(Self::zero()),
        }
    }
    fn to_number(&self) -> Number {
        self.0.clone().map_or(Number::INFINITY, Number::Exact)
    }
}

/// A weight that only says whether there is a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boolean(bool);

impl Weight for Boolean {
    const SEMIRING: Semiring = Semiring::new(SemiringKind::Boolean, false);

    fn zero() -> Self {
        Self(false)
    }
    fn one() -> Self {
        Self(true)
    }
    fn is_zero(&self) -> bool {
        !self.0
    }
    fn plus(&self, other: &Self) -> Self {
        Self(self.0 || other.0)
    }
    fn times(&self, other: &Self) -> Self {
        Self(self.0 && other.0)
    }
    fn divide(&self, _: &Self) -> Self {
        *self
    }
    fn star(&self) -> Option<Self> {
        Some(Self::one())
    }
    fn rank(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
    fn score(&self) -> f64 {
        f64::from(self.0).ln()
    }
    fn power(&self, _: &Number) -> Result<Self> {
        Ok(*self)
    }
    fn from_number(number: &Number) -> Result<Self> {
        Ok(Self(!number.is_zero()))
    }
    fn to_number(&self) -> Number {
        f64::from(self.0).into()
    }
}
