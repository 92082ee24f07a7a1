//! Floating point that does not underflow.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// `mantissa × 2^(512 × scale)`, never NaN. It rounds exactly as `f64` does, and ordinary values
/// have scale zero, so the wider range costs one predictable branch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, packed(4))]
pub struct Wide {
    /// The digits: zero, infinite, or of a magnitude in `LOW..HIGH`.
    mantissa: f64,
    /// How many factors of [`STEP`] they are multiplied by.
    scale: i32,
}

/// One unit of the scale is two to this power.
const STEP_BITS: i64 = 512;
/// One unit of the scale, as a factor.
const STEP: f64 = power_of_two(512);
/// A mantissa stays below this, so the product of two cannot overflow.
const HIGH: f64 = power_of_two(256);
/// A mantissa stays at or above this, so the product of two cannot underflow.
const LOW: f64 = power_of_two(-256);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Tells whether a scale is at the end of its range, give or take what normalizing a mantissa moves
/// it by.
#[inline]
fn is_saturated(scale: i32) -> bool {
    scale.unsigned_abs() >= i32::MAX as u32 - 4
}

/// Returns the scale of a product. Once it has run out it stays so, or a later factor would bring
/// back a wrong value.
#[inline]
fn add_scales(left: i32, right: i32) -> i32 {
    /// Factors below this scale leave a value that was too small negligible in any sum.
    const MODEST: i32 = 1 << 16;
    if left | right == 0 {
        0
    } else if !is_saturated(left) && !is_saturated(right) {
        left.saturating_add(right)
    } else if left.max(right) < MODEST {
        i32::MIN
    } else {
        i32::MAX
    }
}

impl Wide {
    /// Zero, which has no sign.
    pub const ZERO: Self = Self { mantissa: 0.0, scale: 0 };
    /// One.
    pub const ONE: Self = Self { mantissa: 1.0, scale: 0 };
    /// Positive infinity.
    pub const INFINITY: Self = Self { mantissa: f64::INFINITY, scale: 0 };

    /// Makes a value, and brings its mantissa into range.
    #[inline]
    fn new(mantissa: f64, scale: i32) -> Self {
        if (LOW..HIGH).contains(&mantissa.abs()) {
            Self { mantissa, scale }
        } else if mantissa == 0.0 {
            Self::ZERO
        } else {
            Self::rescaled(mantissa, scale)
        }
    }

    #[cold]
    fn rescaled(mantissa: f64, scale: i32) -> Self {
        if !mantissa.is_finite() {
            Self { mantissa: f64::INFINITY.copysign(mantissa), scale: 0 }
        } else if mantissa.abs() < LOW {
            Self::new(mantissa * STEP, scale.saturating_sub(1))
        } else {
            Self::new(mantissa / STEP, scale.saturating_add(1))
        }
    }

    /// Returns `value × 2^exponent`.
    pub fn shifted(value: f64, exponent: i64) -> Self {
        let scale = (exponent / STEP_BITS).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Self::from(value) * Self::new(power_of_two(exponent % STEP_BITS), scale)
    }

    /// Returns the integers m and e with `self = m × 2^e`. The value is finite.
    pub fn decode(self) -> (i64, i64) {
        let (digits, exponent, sign) = num_traits::Float::integer_decode(self.mantissa);
        if digits == 0 {
            return (0, 0);
        }
        let zeros = digits.trailing_zeros();
        let exponent = i64::from(exponent) + i64::from(zeros) + i64::from(self.scale) * STEP_BITS;
        (i64::from(sign) * (digits >> zeros) as i64, exponent)
    }

    /// Returns the nearest `f64`, which may be zero or infinite.
    #[inline]
    pub fn to_f64(self) -> f64 {
        let factor = if self.scale < 0 { 1.0 / STEP } else { STEP };
        let mut value = self.mantissa;
        // Four steps take any mantissa out of the range of `f64`.
        for _ in 0..self.scale.unsigned_abs().min(4) {
            value *= factor;
        }
        value
    }

    /// Returns the same value as an `f64`, if it has one.
    pub fn narrow(self) -> Option<f64> {
        let value = self.to_f64();
        (self.scale == 0 || value.is_normal()).then_some(value)
    }

    /// Tells whether it is zero.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    /// Tells whether it is below zero.
    pub fn is_negative(self) -> bool {
        self.mantissa < 0.0
    }

    /// Tells whether it is not infinite.
    pub fn is_finite(self) -> bool {
        self.mantissa.is_finite()
    }

    /// Tells whether even the wide exponent ran out.
    pub fn is_saturated(self) -> bool {
        is_saturated(self.scale)
    }

    /// Changes its digits, and keeps its scale.
    pub fn map_mantissa(self, change: impl Fn(f64) -> f64) -> Self {
        Self::new(change(self.mantissa), self.scale)
    }

    /// Returns it without its sign.
    pub fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), scale: self.scale }
    }

    /// Returns its natural logarithm.
    pub fn ln(self) -> f64 {
        self.narrow()
            .map_or_else(|| self.mantissa.ln() + f64::from(self.scale) * STEP.ln(), f64::ln)
    }

    /// Returns e to a power.
    pub fn exp(power: f64) -> Self {
        if power.exp().is_normal() || power.is_infinite() {
            return power.exp().into();
        }
        let twos = (power / std::f64::consts::LN_2).round();
        Self::shifted(
            twos.mul_add(-std::f64::consts::LN_2, power).clamp(-1.0, 1.0).exp(),
            twos as i64,
        )
    }

    /// Raises a positive value to a power.
    pub fn powf(self, exponent: f64) -> Self {
        if let Some(result) =
            self.narrow().map(|base| base.powf(exponent)).filter(|result| result.is_normal())
        {
            return result.into();
        }
        // Whole powers by squaring keep more digits than logarithms would.
        let whole = exponent.abs().min(1e18).trunc();
        let logarithm_of_rest = self.ln() * (exponent.abs() - whole);
        // An infinite logarithm would hide that the exponent has run out.
        let mut result = Self::exp(logarithm_of_rest.clamp(f64::MIN, f64::MAX));
        let mut square = self;
        let mut rest = whole as u64;
        while rest > 0 {
            if rest % 2 == 1 {
                result = result * square;
            }
            square = square * square;
            rest /= 2;
        }
        if exponent < 0.0 { Self::ONE / result } else { result }
    }

    /// Adds two values whose scales differ. If they differ by more than one, the smaller is lost in
    /// rounding.
    #[cold]
    fn add_across_scales(self, other: Self) -> Self {
        let size = |value: Self| (!value.is_finite(), !value.is_zero(), value.scale);
        let (large, small) = if size(self) > size(other) { (self, other) } else { (other, self) };
        if i64::from(large.scale) - i64::from(small.scale) == 1 {
            Self::new(large.mantissa + small.mantissa / STEP, large.scale)
        } else {
            large
        }
    }
}

impl From<f64> for Wide {
    #[inline]
    fn from(value: f64) -> Self {
        Self::new(value, 0)
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self.scale == other.scale {
            Self::new(self.mantissa + other.mantissa, self.scale)
        } else {
            self.add_across_scales(other)
        }
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.mantissa, self.scale)
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, add_scales(self.scale, other.scale))
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(
            self.mantissa / other.mantissa,
            add_scales(self.scale, other.scale.saturating_neg()),
        )
    }
}

impl Eq for Wide {}

impl Hash for Wide {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.mantissa.to_bits(), self.scale).hash(state);
    }
}

impl Ord for Wide {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale {
            { self.mantissa }.total_cmp(&{ other.mantissa })
        } else {
            { (*self - *other).mantissa }.total_cmp(&0.0)
        }
    }
}

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_rounds_as_f64_does_at_any_scale() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let left = (random.f64() - 0.5) * power_of_two(random.i64(-300..300));
            let right = (random.f64() - 0.5) * power_of_two(random.i64(-300..300));
            let shift = random.i64(-100_000..100_000);
            let far = |value: f64| Wide::shifted(value, shift);
            assert_eq!(far(left) + far(right), far(left + right));
            assert_eq!(far(left) * right.into(), far(left * right));
            assert_eq!(far(left) / far(right), (left / right).into());
            assert_eq!(far(left).cmp(&far(right)), left.total_cmp(&right));
        }
    }

    #[test]
    fn an_exponent_that_has_run_out_does_not_come_back() {
        let huge = Wide::shifted(1.0, i64::MAX);
        assert!((huge * Wide::shifted(1.0, -1 << 30)).is_saturated());
    }
}
