//! Vectors with a byte for each of 64 columns, and their sums.

use fearless_simd::{Bytes as _, Simd, f64x8, prelude::*, u8x64, u16x32, u64x8};

/// The number of columns in a vector.
pub const LANES: usize = 64;
/// The number of bytes that can be summed in 16 bits.
pub const RUN: usize = 256;
/// The relative error by which a value may differ from a whole multiple of a unit.
const UNIT_ROUNDING: f64 = 2e-15;

/// A byte for each lane.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Bytes(pub [u8; LANES]);

impl Bytes {
    /// Zero in every lane.
    pub const ZERO: Self = Self([0; LANES]);

    /// Returns them as a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u8x64<S> {
        u8x64::load_array(simd, self.0)
    }
}

/// One summand of a list of values, which a byte shuffle can look up.
pub struct Digits {
    /// A byte for each value.
    pub bytes: Vec<u8>,
    /// The factor of those bytes.
    pub factor: f64,
}

impl Digits {
    /// Returns summands for some values: their bytes if they are whole multiples of one unit, and
    /// else a summand of ones for each distinct value.
    pub fn all_of(values: &[f64]) -> Vec<Self> {
        let mut all = Vec::new();
        if let Some(unit) = common_unit(values) {
            for shift in [0, 8, 16, 24] {
                let byte = |value: &f64| ((value / unit).round() as u32 >> shift) as u8;
                let bytes = values.iter().map(byte).collect();
                all.push(Self { bytes, factor: unit * f64::from(1 << shift) });
            }
        } else {
            for (at, &factor) in values.iter().enumerate() {
                if factor != 0.0 && !values[..at].contains(&factor) {
                    let bytes = values.iter().map(|&value| (value == factor).into()).collect();
                    all.push(Self { bytes, factor });
                }
            }
        }
        all.retain(|digits| digits.bytes.iter().any(|&byte| byte != 0));
        all
    }
}

/// Returns a unit of which all values are whole multiples that fit 32 bits, if one is easily found.
fn common_unit(values: &[f64]) -> Option<f64> {
    if values.iter().all(|&value| f64::from(value as u32) == value) {
        return Some(1.0);
    }
    let others = values.iter().copied().filter(|&value| value != 0.0);
    let smallest = others.min_by(|one, other| one.abs().total_cmp(&other.abs()))?;
    let divides = |unit: &f64| {
        values.iter().all(|value| {
            let multiple = f64::from((value / unit).round() as u32);
            (multiple * unit - value).abs() <= value.abs() * UNIT_ROUNDING
        })
    };
    (1..=u8::MAX).map(|parts| smallest / f64::from(parts)).find(divides)
}

/// The sum of up to [`RUN`] bytes for each lane.
///
/// Neighbouring lanes are summed as one 16-bit number, and the odd ones also alone.
#[derive(Clone, Copy)]
pub struct ShortSums<S: Simd> {
    /// The sums of both lanes as one number, which may wrap around.
    both: u16x32<S>,
    /// The sums of the lanes in the upper byte.
    odd: u16x32<S>,
}

impl<S: Simd> ShortSums<S> {
    /// Returns zeros.
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { both: u16x32::splat(simd, 0), odd: u16x32::splat(simd, 0) }
    }

    /// Adds a byte to each lane.
    #[inline(always)]
    pub fn add(&mut self, bytes: u8x64<S>) {
        let pairs: u16x32<S> = bytes.bitcast();
        self.both += pairs;
        self.odd += pairs >> 8;
    }

    /// Returns the sums of the lanes in the lower byte.
    #[inline(always)]
    pub fn even(self) -> u16x32<S> {
        self.both - (self.odd << 8)
    }

    /// Returns the sums of the lanes in the upper byte.
    #[inline(always)]
    pub fn odd(self) -> u16x32<S> {
        self.odd
    }
}

/// A double for each lane, stored by the byte of its 64-bit word and then by that word.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Doubles([[f64; 8]; 8]);

impl Doubles {
    /// Zero in every lane.
    pub const ZERO: Self = Self([[0.0; 8]; 8]);

    /// Returns the place of one lane's double.
    #[inline(always)]
    pub fn lane(&mut self, lane: usize) -> &mut f64 {
        let byte = if cfg!(target_endian = "big") { 7 - lane % 8 } else { lane % 8 };
        &mut self.0[byte][lane / 8]
    }

    /// Returns them as vectors.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> [f64x8<S>; 8] {
        let mut vectors = [f64x8::splat(simd, 0.0); 8];
        for (vector, doubles) in vectors.iter_mut().zip(self.0) {
            *vector = f64x8::load_array(simd, doubles);
        }
        vectors
    }
}

/// A weighted sum of bytes for each lane, in the order of [`Doubles`].
#[derive(Clone, Copy)]
pub struct WeightedSums<S: Simd>([f64x8<S>; 8]);

/// Returns one field of each word as a double. `mask` selects it, and its lowest bit is `shift`,
/// which must leave it below bit 52.
///
/// The field is put among the digits of a power of two, which is then subtracted. Unlike a
/// conversion, that is fast with any vector instructions.
#[inline(always)]
fn field<S: Simd>(words: u64x8<S>, mask: u64, shift: usize) -> f64x8<S> {
    let power = (1_u64 << (52 - shift)) as f64;
    let sum: f64x8<S> = (words & (mask << shift) | power.to_bits()).bitcast();
    sum - power
}

impl<S: Simd> WeightedSums<S> {
    /// Returns zeros.
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([f64x8::splat(simd, 0.0); 8])
    }

    /// Adds a byte to each lane, times that lane's weight.
    #[inline(always)]
    pub fn add_bytes(&mut self, bytes: u8x64<S>, weights: [f64x8<S>; 8]) {
        let words: u64x8<S> = bytes.bitcast();
        for (byte, (sum, weight)) in self.0.iter_mut().zip(weights).enumerate() {
            let half = if byte < 4 { words } else { words >> 32 };
            *sum = field(half, 0xff, 8 * (byte % 4)).mul_add(weight, *sum);
        }
    }

    /// Adds a multiple of some short sums.
    #[inline(always)]
    pub fn add_short(&mut self, sums: ShortSums<S>, weight: f64) {
        for (byte, sum) in self.0.iter_mut().enumerate() {
            let words: u64x8<S> = if byte % 2 == 0 { sums.even() } else { sums.odd() }.bitcast();
            let half = if byte < 4 { words } else { words >> 32 };
            *sum = field(half, 0xffff, 16 * (byte % 4 / 2)).mul_add(weight, *sum);
        }
    }

    /// Adds a multiple of other sums.
    #[inline(always)]
    pub fn add(&mut self, others: Self, weight: f64) {
        for (sum, other) in self.0.iter_mut().zip(others.0) {
            *sum = other.mul_add(weight, *sum);
        }
    }

    /// Returns the sums in the order of the lanes.
    #[inline(always)]
    pub fn to_array(self) -> [f64; LANES] {
        let mut doubles = Doubles::ZERO;
        for (doubles, sum) in doubles.0.iter_mut().zip(self.0) {
            *doubles = sum.to_array();
        }
        std::array::from_fn(|lane| *doubles.lane(lane))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_of_a_fraction_take_one_summand() {
        let values = [0.0, 8.0, 15.0, 21.0, 36.0].map(|whole| whole / 36.0);
        let [digits] = &Digits::all_of(&values)[..] else { panic!("one summand is enough") };
        assert_eq!(digits.bytes, [0, 8, 15, 21, 36]);
        assert_eq!(Digits::all_of(&[0.0, 1.0, 2_f64.sqrt(), 1.0]).len(), 2);
        assert_eq!(Digits::all_of(&[1.0, -1.0]).len(), 2);
    }
}
