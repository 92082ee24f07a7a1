//! Exact fractions.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Div, Mul, Neg, Sub};

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::Wide;
use super::decimal::Decimal;
use crate::base::{Failure, Result, limits};

/// A fraction in lowest terms. Sums and products cancel before they multiply (Knuth, TAOCP 4.5.1),
/// because reducing afterwards is what exact kernels would spend nearly all their time on.
#[derive(Clone, Debug)]
pub struct Rational(BigRational);

impl Rational {
    /// The denominator is not zero.
    pub fn new(numerator: BigInt, denominator: BigInt) -> Self {
        let common = gcd(&numerator, &denominator) * denominator.signum();
        Self(BigRational::new_raw(numerator / &common, denominator / common))
    }

    pub fn whole(value: impl Into<BigInt>) -> Self {
        Self(BigRational::from_integer(value.into()))
    }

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

    /// The very value of a finite floating number.
    pub fn of_wide(value: Wide) -> Result<Self> {
        let (mantissa, twos) = value.decode();
        check_bits(twos.unsigned_abs())?;
        Ok(Self::new(BigInt::from(mantissa) << twos.max(0), BigInt::one() << (-twos).max(0)))
    }

    pub fn numerator(&self) -> &BigInt {
        self.0.numer()
    }

    pub fn denominator(&self) -> &BigInt {
        self.0.denom()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn is_negative(&self) -> bool {
        self.0.is_negative()
    }

    pub fn abs(&self) -> Self {
        Self(self.0.abs())
    }

    pub fn floor(&self) -> Self {
        Self(self.0.floor())
    }

    pub fn bits(&self) -> u64 {
        self.numerator().bits() + self.denominator().bits()
    }

    pub fn to_wide(&self) -> Wide {
        let shift = self.numerator().bits() as i64 - self.denominator().bits() as i64;
        let near_one = BigRational::new_raw(
            self.numerator() << (-shift).max(0),
            self.denominator() << shift.max(0),
        );
        Wide::shifted(near_one.to_f64().unwrap_or_default(), shift)
    }

    pub fn power(&self, exponent: &Self) -> Result<Self> {
        let written = || format!("({self})^({exponent})");
        if exponent.is_negative() {
            return if self.is_zero() {
                Err(Failure::DivisionByZero)
            } else {
                Self(self.0.recip()).power(&-exponent)
            };
        }
        if self.is_negative() && !exponent.0.is_integer() {
            return Err(Failure::Undefined(written()));
        }
        let raise = |base: &BigInt| {
            if base.bits() <= 1 {
                return Ok(base.pow(if exponent.is_zero() {
                    0
                } else {
                    2 - u32::from(exponent.numerator().is_odd())
                }));
            }
            let degree =
                exponent.denominator().to_u32().filter(|&degree| u64::from(degree) <= base.bits());
            let root = degree
                .map(|degree| (base.nth_root(degree), degree))
                .filter(|(root, n)| root.pow(*n) == *base);
            let (root, _) = root.ok_or_else(|| Failure::Irrational(written()))?;
            let times = exponent.numerator().to_u32().unwrap_or(u32::MAX);
            check_bits((root.bits() - 1) * u64::from(times))?;
            Ok(root.pow(times))
        };
        Ok(Self(BigRational::new_raw(raise(self.numerator())?, raise(self.denominator())?)))
    }

    /// The first convergent of the continued fraction that lies within `tolerance` of this number.
    pub fn simplest_within(&self, tolerance: &Self) -> Self {
        let (mut numerator, mut denominator) =
            (self.numerator().clone(), self.denominator().clone());
        let (mut previous, mut current) =
            ((BigInt::zero(), BigInt::one()), (BigInt::one(), BigInt::zero()));
        loop {
            let (whole, rest) = numerator.div_mod_floor(&denominator);
            let next = (&whole * &current.0 + &previous.0, &whole * &current.1 + &previous.1);
            let convergent = Self::new(next.0.clone(), next.1.clone());
            if (&convergent - self).abs() <= *tolerance {
                return convergent;
            }
            (previous, current, numerator, denominator) = (current, next, denominator, rest);
        }
    }

    /// The least positive integer that makes all the values whole.
    pub fn common_denominator<'a>(values: impl IntoIterator<Item = &'a Self>) -> BigInt {
        values.into_iter().fold(BigInt::one(), |common, value| {
            value.denominator() / gcd(&common, value.denominator()) * common
        })
    }
}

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
    let (mut large, mut small): (BigUint, BigUint) =
        (left.magnitude() >> left_twos, right.magnitude() >> right_twos);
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
        let (a, b, c, d) =
            (self.numerator(), self.denominator(), other.numerator(), other.denominator());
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
        Rational(BigRational::new_raw(numerator / &cancelled, b_alone * (d / cancelled)))
    }
}

impl Mul for &Rational {
    type Output = Rational;

    fn mul(self, other: Self) -> Rational {
        let (a, b, c, d) =
            (self.numerator(), self.denominator(), other.numerator(), other.denominator());
        if b.is_one() && d.is_one() {
            return Rational::whole(a * c);
        }
        if a == b || c == d {
            return if a == b { other.clone() } else { self.clone() };
        }
        let (first, second) = (gcd(a, d), gcd(c, b));
        Rational(BigRational::new_raw((a / &first) * (c / &second), (b / second) * (d / first)))
    }
}

impl Neg for &Rational {
    type Output = Rational;

    fn neg(self) -> Rational {
        Rational(-&self.0)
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
        self.mul(&Rational(other.0.recip()))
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
