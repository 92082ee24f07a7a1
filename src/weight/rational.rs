//! Exact fractions.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::Wide;
use super::decimal::Decimal;
use crate::base::{Failure, Result, limits};

/// A fraction in lowest terms. Sums and products cancel before they multiply (Knuth, TAOCP 4.5.1),
/// because reducing afterwards is what exact kernels would spend nearly all their time on.
///
/// It is shared, so that a copy is cheap and every value of the language is small.
#[derive(Clone, Debug)]
pub struct Rational(Arc<BigRational>);

impl Rational {
    /// Wraps a fraction that is in lowest terms.
    fn of(fraction: BigRational) -> Self {
        Self(Arc::new(fraction))
    }

    /// Makes a fraction, whose denominator is not zero.
    pub fn new(numerator: BigInt, denominator: BigInt) -> Self {
        debug_assert!(!denominator.is_zero());
        let common = gcd(&numerator, &denominator) * denominator.signum();
        Self::of(BigRational::new_raw(numerator / &common, denominator / common))
    }

    /// Makes a whole number.
    pub fn whole(value: impl Into<BigInt>) -> Self {
        Self::of(BigRational::from_integer(value.into()))
    }

    /// Returns the very value of a numeral.
    pub fn of_decimal(decimal: &Decimal) -> Result<Self> {
        check_bits(decimal.exponent.unsigned_abs().saturating_mul(10) / 3)?;
        let power = BigInt::from(10).pow(decimal.exponent.unsigned_abs() as u32);
        let digits = decimal.digits.clone();
        Ok(if decimal.exponent < 0 {
            Self::new(digits, power)
        } else {
            Self::whole(digits * power)
        })
    }

    /// Returns the very value of a finite floating number.
    pub fn of_wide(value: Wide) -> Result<Self> {
        let (mantissa, twos) = value.decode();
        check_bits(twos.unsigned_abs())?;
        Ok(Self::new(BigInt::from(mantissa) << twos.max(0), BigInt::one() << (-twos).max(0)))
    }

    /// Returns the numerator, which has the sign.
    pub fn numerator(&self) -> &BigInt {
        self.0.numer()
    }

    /// Returns the denominator, which is positive.
    pub fn denominator(&self) -> &BigInt {
        self.0.denom()
    }

    /// Tells whether it is zero.
    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    /// Tells whether it is below zero.
    pub fn is_negative(&self) -> bool {
        self.0.is_negative()
    }

    /// Returns it without its sign.
    pub fn abs(&self) -> Self {
        Self::of(self.0.abs())
    }

    /// Returns the greatest whole number that is not above it.
    pub fn floor(&self) -> Self {
        Self::of(self.0.floor())
    }

    /// Returns the bits of its numerator and denominator together.
    pub fn bits(&self) -> u64 {
        self.numerator().bits() + self.denominator().bits()
    }

    /// Returns the nearest floating number.
    pub fn to_wide(&self) -> Wide {
        let shift = self.numerator().bits() as i64 - self.denominator().bits() as i64;
        let near_one = BigRational::new_raw(
            self.numerator() << (-shift).max(0),
            self.denominator() << shift.max(0),
        );
        Wide::shifted(near_one.to_f64().unwrap_or_default(), shift)
    }

    /// Raises it to a power, or fails if the result is not rational.
    pub fn power(&self, exponent: &Self) -> Result<Self> {
        let written = || format!("({self})^({exponent})");
        if exponent.is_negative() {
            return if self.is_zero() {
                Err(Failure::DivisionByZero)
            } else {
                Self::of(self.0.recip()).power(&-exponent)
            };
        }
        if self.is_negative() && !exponent.0.is_integer() {
            return Err(Failure::Undefined(written()));
        }
        let raise = |base: &BigInt| {
            if base.bits() <= 1 {
                // Only the parity of the exponent matters to 0, 1 and −1.
                let times = match exponent.numerator() {
                    numerator if numerator.is_zero() => 0,
                    numerator if numerator.is_odd() => 1,
                    _ => 2,
                };
                return Ok(base.pow(times));
            }
            let root = exact_root(base, exponent.denominator())
                .ok_or_else(|| Failure::Irrational(written()))?;
            let times = exponent.numerator().to_u32().unwrap_or(u32::MAX);
            check_bits((root.bits() - 1) * u64::from(times))?;
            Ok(root.pow(times))
        };
        Ok(Self::of(BigRational::new_raw(raise(self.numerator())?, raise(self.denominator())?)))
    }

    /// Returns a simple fraction that differs from a finite floating number by at most some share.
    pub fn simplest_near(value: Wide, share: f64) -> Result<Self> {
        let tolerance = Self::of_wide(value.abs() * share.into())?;
        Ok(Self::of_wide(value)?.simplest_within(&tolerance))
    }

    /// Returns the first convergent of its continued fraction that lies within `tolerance` of it.
    fn simplest_within(&self, tolerance: &Self) -> Self {
        let mut numerator = self.numerator().clone();
        let mut denominator = self.denominator().clone();
        // These are the numerators and the denominators of the last two convergents, the later
        // first.
        let mut tops = [BigInt::one(), BigInt::zero()];
        let mut bottoms = [BigInt::zero(), BigInt::one()];
        loop {
            let (whole, rest) = numerator.div_mod_floor(&denominator);
            tops = [&whole * &tops[0] + &tops[1], tops[0].clone()];
            bottoms = [&whole * &bottoms[0] + &bottoms[1], bottoms[0].clone()];
            let convergent = Self::new(tops[0].clone(), bottoms[0].clone());
            if (&convergent - self).abs() <= *tolerance {
                return convergent;
            }
            numerator = std::mem::replace(&mut denominator, rest);
        }
    }

    /// Returns the least positive integer that makes all the values whole.
    pub fn common_denominator<'a>(values: impl IntoIterator<Item = &'a Self>) -> BigInt {
        let mut common = BigInt::one();
        for value in values {
            common *= value.denominator() / gcd(&common, value.denominator());
        }
        common
    }
}

/// Returns a root of a whole number, if that root is whole.
fn exact_root(base: &BigInt, degree: &BigInt) -> Option<BigInt> {
    let degree = degree.to_u32().filter(|&degree| u64::from(degree) <= base.bits())?;
    let root = base.nth_root(degree);
    (root.pow(degree) == *base).then_some(root)
}

/// Fails if an exact number may not have so many bits.
pub fn check_bits(bits: u64) -> Result<()> {
    limits::within(
        bits.try_into().unwrap_or(usize::MAX),
        &limits::EXACT_BITS,
        "bits in an exact number",
    )
}

/// Euclid's algorithm after taking out the twos: denominators are mostly powers of a small number,
/// on which it ends in a few steps where the binary algorithm takes one for each bit.
fn gcd(left: &BigInt, right: &BigInt) -> BigInt {
    if let (Some(left), Some(right)) = (left.magnitude().to_u64(), right.magnitude().to_u64()) {
        return left.gcd(&right).into();
    }
    let (Some(left_twos), Some(right_twos)) = (left.trailing_zeros(), right.trailing_zeros())
    else {
        return (left + right).abs();
    };
    let mut large = left.magnitude() >> left_twos;
    let mut small = right.magnitude() >> right_twos;
    while !small.is_zero() {
        if let (Some(a), Some(b)) = (large.to_u128(), small.to_u128()) {
            large = if a == 1 || b == 1 { BigUint::one() } else { a.gcd(&b).into() };
            break;
        }
        large %= &small;
        std::mem::swap(&mut large, &mut small);
    }
    (large << left_twos.min(right_twos)).into()
}

impl Add for &Rational {
    type Output = Rational;

    fn add(self, other: Self) -> Rational {
        // The operands are a/b and c/d.
        let a = self.numerator();
        let b = self.denominator();
        let c = other.numerator();
        let d = other.denominator();
        if b.is_one() && d.is_one() {
            return Rational::whole(a + c);
        }
        if a.is_zero() || c.is_zero() {
            return if a.is_zero() { other.clone() } else { self.clone() };
        }
        let common = gcd(b, d);
        let b_alone = b / &common;
        let numerator = a * (d / &common) + c * &b_alone;
        let cancelled = gcd(&numerator, &common);
        Rational::of(BigRational::new_raw(numerator / &cancelled, b_alone * (d / cancelled)))
    }
}

impl Mul for &Rational {
    type Output = Rational;

    fn mul(self, other: Self) -> Rational {
        // The operands are a/b and c/d.
        let a = self.numerator();
        let b = self.denominator();
        let c = other.numerator();
        let d = other.denominator();
        if b.is_one() && d.is_one() {
            return Rational::whole(a * c);
        }
        if a == b || c == d {
            return if a == b { other.clone() } else { self.clone() };
        }
        let first = gcd(a, d);
        let second = gcd(c, b);
        Rational::of(BigRational::new_raw((a / &first) * (c / &second), (b / second) * (d / first)))
    }
}

impl Neg for &Rational {
    type Output = Rational;

    fn neg(self) -> Rational {
        Rational::of(-&*self.0)
    }
}

impl Sub for &Rational {
    type Output = Rational;

    fn sub(self, other: Self) -> Rational {
        self + &-other
    }
}

impl Div for &Rational {
    type Output = Rational;

    fn div(self, other: Self) -> Rational {
        self.mul(&Rational::of(other.0.recip()))
    }
}

impl PartialEq for Rational {
    fn eq(&self, other: &Self) -> bool {
        self.numerator() == other.numerator() && self.denominator() == other.denominator()
    }
}

impl Eq for Rational {}

impl Hash for Rational {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.numerator(), self.denominator()).hash(state);
    }
}

impl Ord for Rational {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.numerator() * other.denominator()).cmp(&(other.numerator() * self.denominator()))
    }
}

impl PartialOrd for Rational {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Rational {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelling_first_gives_the_lowest_terms() {
        let mut random = fastrand::Rng::with_seed(2);
        // Powers of small numbers share many factors, and reach past 128 bits.
        let mut whole =
            || BigInt::from(random.i32(1..13)).pow(random.u32(0..70)) * random.i32(1..9);
        for _ in 0..300 {
            let left = Rational::new(whole() - whole(), whole());
            let right = Rational::new(whole(), -whole());
            assert_eq!(&left + &right, Rational::of(&*left.0 + &*right.0));
            assert_eq!(&left * &right, Rational::of(&*left.0 * &*right.0));
            assert_eq!(&left / &right, Rational::of(&*left.0 / &*right.0));
            assert_eq!(left.cmp(&right), left.0.cmp(&right.0));
        }
    }

    #[test]
    fn a_root_is_exact_or_refused() {
        let fraction = |top: i32, bottom: i32| Rational::new(top.into(), bottom.into());
        assert_eq!(fraction(8, 27).power(&fraction(-2, 3)), Ok(fraction(9, 4)));
        assert!(matches!(fraction(2, 1).power(&fraction(1, 2)), Err(Failure::Irrational(_))));
        assert_eq!(fraction(314_159, 100_000).simplest_within(&fraction(1, 100)), fraction(22, 7));
    }
}
