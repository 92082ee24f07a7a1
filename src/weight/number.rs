//! The numbers of the language.

use std::cmp::Ordering;
use std::fmt;

use num_rational::BigRational;
use num_traits::{One, ToPrimitive};

use super::decimal::Decimal;
use super::rational::check_bits;
use super::{Rational, Semiring, Wide};
use crate::base::{Error, Failure, Result};

/// A floating or an exact number. Arithmetic on one of each is floating.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    #[doc(hidden)]
    Float(Wide),
    #[doc(hidden)]
    Exact(Rational),
}

/// A decimal of this many digits survives the trip through `f64`.
const FAITHFUL_DIGITS: usize = 15;

impl Number {
    /// The number `inf`.
    pub(crate) const INFINITY: Self = Self::Float(Wide::INFINITY);

    /// Reads a decimal numeral or `inf`. There is no number if the text is neither.
    pub(crate) fn parse(text: &str, exact: bool) -> Result<Option<Self>> {
        let float = text.parse::<f64>().ok();
        if let Some(value) = float
            && value.is_normal()
            && !exact
        {
            return Ok(Some(value.into()));
        }
        match Decimal::parse(text) {
            Some(decimal) if exact => Ok(Some(Self::Exact(Rational::of_decimal(&decimal)?))),
            Some(decimal) => Ok(Some(Self::Float(decimal.to_wide()))),
            // A numeral whose exponent is too large to read is not infinity.
            None if text.bytes().any(|byte| byte.is_ascii_digit()) => Ok(None),
            None => Ok(float.filter(|value| value.is_infinite()).map(Self::from)),
        }
    }

    /// Reads a decimal numeral or `inf`, as a rational if the semiring is exact.
    pub fn from_text(text: &str, semiring: Semiring) -> Result<Self, Error> {
        Self::parse(text, semiring.is_exact())?
            .ok_or_else(|| Error::format(format!("`{text}` is not a number")))
    }

    /// Returns e to this power. If the result is to be `exact`, the power must be zero or infinite.
    pub(crate) fn exp(&self, exact: bool) -> Result<Self> {
        match self {
            _ if self.is_zero() => Ok(Self::whole(1, exact)),
            _ if exact && self.is_finite() => Err(Failure::Irrational(format!("exp({self})"))),
            _ => Self::Float(Wide::exp(self.to_f64())).times(&1.0.into()),
        }
    }

    /// Returns the natural logarithm. If the result is to be `exact`, the number must be zero, one
    /// or infinite.
    pub(crate) fn log(&self, exact: bool) -> Result<Self> {
        match self {
            _ if self.is_negative() => Err(Failure::Undefined(format!("log({self})"))),
            _ if self.to_integer() == Some(1) => Ok(Self::whole(0, exact)),
            _ if exact && self.is_finite() && !self.is_zero() => {
                Err(Failure::Irrational(format!("log({self})")))
            }
            _ => Ok(self.to_wide().ln().into()),
        }
    }

    /// Makes a whole number, as a rational if it is to be `exact`.
    pub(crate) fn whole(value: i64, exact: bool) -> Self {
        if exact { Self::Exact(Rational::whole(value)) } else { (value as f64).into() }
    }

    /// Returns the nearest floating number.
    pub(crate) fn to_wide(&self) -> Wide {
        match self {
            Self::Float(value) => *value,
            Self::Exact(value) => value.to_wide(),
        }
    }

    /// Returns the nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        self.to_wide().to_f64()
    }

    /// Returns its value, if it is whole and fits.
    pub fn to_integer(&self) -> Option<i64> {
        match self {
            Self::Float(value) => {
                let value = value.narrow()?;
                (value.fract() == 0.0 && value.abs() < 9e18).then_some(value as i64)
            }
            Self::Exact(value) if value.denominator().is_one() => value.numerator().to_i64(),
            Self::Exact(_) => None,
        }
    }

    /// Makes an exact number, unless it has more bits than the limit allows.
    pub fn from_fraction(fraction: &BigRational) -> Result<Self, Error> {
        check_bits(fraction.numer().bits().max(fraction.denom().bits()))?;
        Ok(Self::Exact(Rational::new(fraction.numer().clone(), fraction.denom().clone())))
    }

    /// Returns its value, if it is exact.
    pub fn to_fraction(&self) -> Option<BigRational> {
        let Self::Exact(value) = self else { return None };
        Some(BigRational::new_raw(value.numerator().clone(), value.denominator().clone()))
    }

    /// Returns it as an `f64`, unless it is too large or too small for one.
    pub fn to_f64_in_range(&self) -> Option<f64> {
        self.to_wide().narrow()
    }

    /// Returns the fraction that it prints as, so a floating 0.1 gives 1/10.
    pub(crate) fn as_written(&self) -> Result<Rational> {
        match self {
            Self::Exact(value) => Ok(value.clone()),
            Self::Float(value) => {
                let text = value.to_string();
                Rational::of_decimal(&Decimal::parse(&text).ok_or(Failure::Irrational(text))?)
            }
        }
    }

    /// Does as [`Self::as_written`] does, but refuses a floating number whose many digits show that
    /// it was rounded.
    pub(crate) fn to_rational(&self) -> Result<Rational> {
        if let Self::Float(value) = self {
            let text = value.to_string();
            let digits = text.split('e').next().unwrap_or_default().replace(['.', '-'], "");
            if digits.trim_matches('0').len() > FAITHFUL_DIGITS {
                return Err(Failure::Rounded(text));
            }
        }
        self.as_written()
    }

    /// Shows a floating number to so many significant digits, but a whole or an exact one in full.
    pub fn rounded(&self, digits: usize) -> String {
        let Self::Float(value) = self else { return self.to_string() };
        let text = value.to_string();
        let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
        if mantissa.contains('.')
            && let Ok(mantissa) = mantissa.parse::<f64>()
            && let Ok(short) = format!("{mantissa:.*e}", digits.clamp(1, 17) - 1).parse::<f64>()
        {
            let short = format!("{}{exponent}", Self::from(short));
            // The digits may have been rounded up to 10, which reading them back puts right.
            return match Self::parse(&short, false) {
                Ok(Some(number)) => number.to_string(),
                _ => short,
            };
        }
        text
    }

    /// Tells whether it is a rational, and not floating.
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Exact(_))
    }

    /// Tells whether it is neither `inf` nor `-inf`.
    pub(crate) fn is_finite(&self) -> bool {
        !matches!(self, Self::Float(value) if !value.is_finite())
    }

    /// Tells whether it is zero.
    pub(crate) fn is_zero(&self) -> bool {
        match self {
            Self::Float(value) => value.is_zero(),
            Self::Exact(value) => value.is_zero(),
        }
    }

    /// Tells whether it is below zero.
    pub(crate) fn is_negative(&self) -> bool {
        match self {
            Self::Float(value) => value.is_negative(),
            Self::Exact(value) => value.is_negative(),
        }
    }

    /// Returns it with the other sign.
    pub(crate) fn negated(&self) -> Self {
        match self {
            Self::Float(value) => Self::Float(-*value),
            Self::Exact(value) => Self::Exact(-value),
        }
    }

    /// Returns the greatest whole number that is not above it.
    pub(crate) fn floor(&self) -> Self {
        match self {
            Self::Exact(value) => Self::Exact(value.floor()),
            Self::Float(value) => match value.narrow() {
                Some(value) => value.floor().into(),
                None if value.abs() > Wide::ONE => self.clone(),
                None => Self::whole(-i64::from(value.is_negative()), false),
            },
        }
    }

    /// Applies one operation, given its sign and its form for each kind of number.
    fn combine(
        &self,
        sign: &str,
        other: &Self,
        exact: fn(&Rational, &Rational) -> Rational,
        float: fn(Wide, Wide) -> Wide,
        plain: fn(f64, f64) -> f64,
    ) -> Result<Self> {
        if let (Self::Exact(left), Self::Exact(right)) = (self, other) {
            check_bits(left.bits().max(right.bits()))?;
            return Ok(Self::Exact(exact(left, right)));
        }
        // Only the sign of a finite value, and whether it is zero, can make a result undefined.
        let outline = |number: &Self| {
            if number.is_finite() && !number.is_zero() { 1.0 } else { number.to_f64() }
        };
        if plain(outline(self), outline(other)).is_nan() {
            return Err(Failure::Undefined(format!("{self} {sign} {other}")));
        }
        in_range(float(self.to_wide(), other.to_wide()))
    }

    /// Returns the sum.
    pub(crate) fn plus(&self, other: &Self) -> Result<Self> {
        self.combine("+", other, |a, b| a + b, |a, b| a + b, |a, b| a + b)
    }

    /// Returns the difference.
    pub(crate) fn minus(&self, other: &Self) -> Result<Self> {
        self.combine("-", other, |a, b| a - b, |a, b| a - b, |a, b| a - b)
    }

    /// Returns the product.
    pub(crate) fn times(&self, other: &Self) -> Result<Self> {
        self.combine("·", other, |a, b| a * b, |a, b| a * b, |a, b| a * b)
    }

    /// Returns the quotient.
    pub(crate) fn divide(&self, other: &Self) -> Result<Self> {
        if other.is_zero() {
            return Err(Failure::DivisionByZero);
        }
        self.combine("/", other, |a, b| a / b, |a, b| a / b, |a, b| a / b)
    }

    /// Returns what is left after taking away a whole multiple of a divisor. It has the sign of the
    /// divisor.
    pub(crate) fn remainder(&self, divisor: &Self) -> Result<Self> {
        if divisor.is_zero() {
            return Err(Failure::DivisionByZero);
        }
        if let (Self::Float(left), Self::Float(right)) = (self, divisor)
            && let (Some(left), Some(right)) = (left.narrow(), right.narrow())
            && left.is_finite()
        {
            // Unlike a rounded quotient, this is exact.
            let rest = left % right;
            let has_other_sign = rest != 0.0 && (rest < 0.0) != (right < 0.0);
            return Ok((if has_other_sign { rest + right } else { rest + 0.0 }).into());
        }
        self.minus(&divisor.times(&self.divide(divisor)?.floor())?)
    }

    /// Raises it to a power. An exact result must be rational.
    pub(crate) fn power(&self, exponent: &Self) -> Result<Self> {
        if let (Self::Exact(base), Self::Exact(exponent)) = (self, exponent) {
            return Ok(Self::Exact(base.power(exponent)?));
        }
        let base = self.to_wide();
        let power = exponent.to_f64();
        if base.is_zero() && power < 0.0 {
            Err(Failure::DivisionByZero)
        } else if base.is_negative() && power.fract() != 0.0 {
            Err(Failure::Undefined(format!("({self})^({exponent})")))
        } else if base.is_zero() || !base.is_finite() || !power.is_finite() {
            Ok(base.to_f64().powf(power).into())
        } else {
            let magnitude = base.abs().powf(power);
            in_range(if base.is_negative() && power % 2.0 != 0.0 { -magnitude } else { magnitude })
        }
    }

    /// Orders two numbers by value.
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => left.cmp(right),
            _ => self.to_wide().cmp(&other.to_wide()),
        }
    }

    /// Refuses a result whose exponent ran out.
    pub(crate) fn checked(self) -> Result<Self> {
        if let Self::Float(value) = self { in_range(value) } else { Ok(self) }
    }

    /// Tells whether two numbers agree to nine significant digits, as the operator `≈` does.
    pub(crate) fn approximately(&self, other: &Self) -> bool {
        let left = self.to_wide();
        let right = other.to_wide();
        let finite = left.is_finite() && right.is_finite();
        left == right
            || (finite && (left - right).abs() <= left.abs().max(right.abs()) * Wide::from(1e-9))
    }
}

/// Refuses a value whose exponent ran out.
fn in_range(value: Wide) -> Result<Number> {
    if value.is_saturated() {
        return Err(Failure::TooLarge {
            what: "as the binary exponent of a number",
            cap: 1_000_000_000_000.into(),
        });
    }
    Ok(Number::Float(value))
}

/// There is no NaN among numbers, so it becomes an infinity.
impl From<f64> for Number {
    fn from(value: f64) -> Self {
        Self::Float(value.into())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Float(value) => value.fmt(f),
            Self::Exact(value) => value.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn float(text: &str) -> Number {
        Number::parse(text, false).unwrap().unwrap()
    }

    #[test]
    fn rounding_up_carries_into_the_exponent() {
        for (text, rounded) in [
            ("9.9999999e-8", "1e-7"),
            ("-9.9999999e400", "-1e401"),
            ("1.23456e-400", "1.23e-400"),
            ("0.123456", "0.123"),
        ] {
            assert_eq!(float(text).rounded(3), rounded);
        }
    }

    #[test]
    fn a_huge_power_of_nearly_one_is_out_of_range() {
        for base in ["1.0000001", "0.9999999", "10"] {
            let power = float(base).power(&float("1e308"));
            assert!(matches!(power, Err(Failure::TooLarge { .. })), "{base}: {power:?}");
        }
    }
}
