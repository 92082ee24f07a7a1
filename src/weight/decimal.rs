//! Decimal notation for floating numbers of any exponent.

use std::fmt;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::Wide;

/// A decimal numeral: `digits × 10^exponent`.
pub struct Decimal {
    /// The digits with their sign, as one whole number.
    pub digits: BigInt,
    /// The power of ten that they are multiplied by.
    pub exponent: i64,
}

impl Decimal {
    /// Reads `-12.5e-3` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        let (numeral, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = numeral.split_once('.').unwrap_or((numeral, ""));
        let unsigned = whole.strip_prefix(['-', '+']).unwrap_or(whole);
        if !unsigned.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        Some(Self { digits: format!("{whole}{fraction}").parse().ok()?, exponent })
    }

    /// Returns the nearest floating number.
    pub fn to_wide(&self) -> Wide {
        let (digits, twos) = times_power_of_ten(&self.digits, self.exponent);
        let excess = digits.bits().saturating_sub(PRECISION);
        Wide::shifted((digits >> excess).to_f64().unwrap_or_default(), twos + excess as i64)
    }
}

/// So many bits are kept in powers of ten, so that their error never reaches the 53 of a result.
const PRECISION: u64 = 256;

/// Returns the m and e with `value × 10^exponent ≈ m × 2^e`, in time logarithmic in the exponent.
fn times_power_of_ten(value: &BigInt, exponent: i64) -> (BigInt, i64) {
    let mut power = BigInt::from(1);
    let mut twos = 0;
    for bit in (0..64 - exponent.unsigned_abs().leading_zeros()).rev() {
        power = &power * &power * if exponent.unsigned_abs() >> bit & 1 == 1 { 10 } else { 1 };
        let excess = power.bits().saturating_sub(PRECISION);
        power >>= excess;
        twos = 2 * twos + excess as i64;
    }
    if exponent >= 0 {
        (value * power, twos)
    } else {
        ((value << (2 * PRECISION)) / power, -twos - 2 * PRECISION as i64)
    }
}

/// Appends the shortest numeral that reads back as `value`, without `.0` if it is whole.
#[inline]
pub fn push_float(text: &mut String, value: f64) {
    let whole = value as i64;
    if whole as f64 == value && whole.unsigned_abs() < 10_u64.pow(16) {
        text.push_str(itoa::Buffer::new().format(whole));
    } else {
        text.push_str(ryu::Buffer::new().format(value));
    }
}

impl fmt::Display for Wide {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        match self.narrow() {
            Some(value) => push_float(&mut text, value),
            None => text = shortest_scientific(*self),
        }
        f.write_str(&text)
    }
}

/// Writes a value beyond the range of `f64` with the fewest digits that read back as it.
fn shortest_scientific(value: Wide) -> String {
    let (mantissa, twos) = value.decode();
    let magnitude = (value.abs().ln() / std::f64::consts::LN_10).floor() as i64;
    let rounded = |places: i64| {
        let exponent = magnitude + 1 - places;
        let (scaled, more_twos) = times_power_of_ten(&mantissa.into(), -exponent);
        let shift = twos + more_twos + 1;
        let doubled = if shift >= 0 { scaled << shift } else { scaled >> -shift };
        Decimal { digits: (doubled + 1) >> 1, exponent }
    };
    let numeral = (0..19)
        .map(rounded)
        .find(|numeral| numeral.to_wide() == value)
        .unwrap_or_else(|| rounded(19));
    let digits = numeral.digits.abs().to_string();
    let first = &digits[..1];
    let rest = digits[1..].trim_end_matches('0');
    let sign = if value.is_negative() { "-" } else { "" };
    let point = if rest.is_empty() { "" } else { "." };
    format!("{sign}{first}{point}{rest}e{}", numeral.exponent + digits.len() as i64 - 1)
}
