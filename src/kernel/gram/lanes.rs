//! The kinds of numbers that a dynamic program can compute in, one to a vector lane.
//!
//! Each algebra has a narrow kind, which is fast but may fail, and a wide one that rounds in just
//! the same way. So an entry has the same bits whichever of them computed it.

use std::cell::Cell;

use fearless_simd::{Bytes as _, Simd, f64x8, i16x32, prelude::*, u32x16, u64x8};

use crate::weight::Wide;

/// Products whose magnitudes are within two to this power of one, either way, are *moderate*.
pub const MODERATE_BITS: u32 = 730;

/// A kind of number with the two operations of an algebra.
pub trait Lanes {
    /// One number.
    type Scalar: Copy;
    /// A number for each lane, in memory.
    type Stored: Copy;
    /// A number for each lane, in registers.
    type Vector<S: Simd>: Copy;
    /// The number of lanes.
    const COUNT: usize;

    /// Converts a value of the algebra.
    fn scalar(value: f64) -> Self::Scalar;
    /// Converts the code of a symbol, so that only [`Self::where_equal`] can use it.
    fn code(code: u32) -> Self::Scalar;
    /// Returns a number for each lane.
    fn stored(number: impl Fn(usize) -> Self::Scalar) -> Self::Stored;
    /// Returns the value in one lane.
    fn value(stored: &Self::Stored, lane: usize) -> Wide;

    /// Returns one number in every lane.
    fn splat<S: Simd>(simd: S, number: Self::Scalar) -> Self::Vector<S>;
    /// Moves numbers into registers.
    fn load<S: Simd>(simd: S, stored: Self::Stored) -> Self::Vector<S>;
    /// Moves numbers out of registers.
    fn store<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self::Stored;
    /// Returns a ⊕ b.
    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// Returns a ⊗ b.
    fn times<S: Simd>(a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// Returns a ⊗ b ⊕ sum.
    fn times_plus<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
    /// Returns one number in the lanes that have a certain code, and the others' own elsewhere.
    fn where_equal<S: Simd>(
        simd: S,
        codes: Self::Stored,
        code: Self::Scalar,
        equal: Self::Scalar,
        others: Self::Stored,
    ) -> Self::Stored;

    /// Returns whether some numbers are zero or moderate, if this kind can run out of range.
    #[inline(always)]
    fn are_moderate<S: Simd>(_simd: S, _cells: &[Cell<Self::Stored>]) -> bool {
        true
    }
}

/// Returns a number for each lane. It is spelt out because `array::from_fn` may not be inlined.
#[inline(always)]
fn each_lane<T: Copy, const COUNT: usize>(number: impl Fn(usize) -> T) -> [T; COUNT] {
    let mut numbers = [number(0); COUNT];
    for (lane, place) in numbers.iter_mut().enumerate() {
        *place = number(lane);
    }
    numbers
}

/// Eight doubles that fill one line of the cache.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Doubles([f64; 8]);

/// Writes the items of [`Lanes`] that only move doubles about.
macro_rules! plain_doubles {
    () => {
        type Scalar = f64;
        type Stored = Doubles;
        type Vector<S: Simd> = f64x8<S>;
        const COUNT: usize = 8;

        fn scalar(value: f64) -> f64 {
            value
        }

        fn code(code: u32) -> f64 {
            code.into()
        }

        #[inline(always)]
        fn stored(number: impl Fn(usize) -> f64) -> Doubles {
            Doubles(each_lane(number))
        }

        fn value(stored: &Doubles, lane: usize) -> Wide {
            stored.0[lane].into()
        }

        #[inline(always)]
        fn splat<S: Simd>(simd: S, number: f64) -> f64x8<S> {
            f64x8::splat(simd, number)
        }

        #[inline(always)]
        fn load<S: Simd>(simd: S, stored: Doubles) -> f64x8<S> {
            f64x8::load_array(simd, stored.0)
        }

        #[inline(always)]
        fn store<S: Simd>(_: S, vector: f64x8<S>) -> Doubles {
            Doubles(vector.to_array())
        }

        #[inline(always)]
        fn where_equal<S: Simd>(
            simd: S,
            codes: Doubles,
            code: f64,
            equal: f64,
            others: Doubles,
        ) -> Doubles {
            let is_equal = Self::load(simd, codes).simd_eq(code);
            Self::store(simd, is_equal.select(f64x8::splat(simd, equal), Self::load(simd, others)))
        }
    };
}

/// Doubles that multiply. Alternatives add up or, if `MAX`, the largest counts.
pub struct Products<const MAX: bool>;

impl<const MAX: bool> Lanes for Products<MAX> {
    plain_doubles!();

    #[inline(always)]
    fn plus<S: Simd>(_: S, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        if MAX { a.max(b) } else { a + b }
    }

    #[inline(always)]
    fn times<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a * b
    }

    #[inline(always)]
    fn times_plus<S: Simd>(_: S, a: f64x8<S>, b: f64x8<S>, sum: f64x8<S>) -> f64x8<S> {
        if MAX { (a * b).max(sum) } else { a.mul_add(b, sum) }
    }

    #[inline(always)]
    fn are_moderate<S: Simd>(simd: S, cells: &[Cell<Doubles>]) -> bool {
        let mut largest = u32x16::splat(simd, 0);
        let mut smallest = u32x16::splat(simd, u32::MAX);
        for cell in cells {
            let bits: u64x8<S> = Self::load(simd, cell.get()).bitcast();
            let exponents: u32x16<S> = (bits >> 52 & 0x7ff).bitcast();
            largest = largest.max(exponents);
            // Zeros wrap around, and so do not count as small.
            smallest = smallest.min(exponents - 1);
        }
        largest.reduce_max() < 1023 + MODERATE_BITS && smallest.reduce_min() > 1023 - MODERATE_BITS
    }
}

/// Doubles that add, of which the least counts.
pub struct Costs;

impl Lanes for Costs {
    plain_doubles!();

    #[inline(always)]
    fn plus<S: Simd>(_: S, a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a.min(b)
    }

    #[inline(always)]
    fn times<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
        a + b
    }

    #[inline(always)]
    fn times_plus<S: Simd>(_: S, a: f64x8<S>, b: f64x8<S>, sum: f64x8<S>) -> f64x8<S> {
        (a + b).min(sum)
    }
}

/// Whole costs of 16 bits, whose sums saturate if `SATURATES` and else wrap around.
pub struct WholeCosts<const SATURATES: bool>;
/// Whole costs whose sums stop at the greatest, which also stands for infinity.
pub type ShortCosts = WholeCosts<true>;
/// Whole costs in which [`SMALL_LIMIT`] stands for infinity, and whose user keeps sums in range. On
/// some processors, their additions need not wait for the unit that finds minima.
pub type SmallCosts = WholeCosts<false>;
/// The greatest weight among [`SmallCosts`].
pub const SMALL_LIMIT: i16 = 16_000;

/// Thirty-two short costs that fill one line of the cache.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Shorts([i16; 32]);

impl<const SATURATES: bool> Lanes for WholeCosts<SATURATES> {
    type Scalar = i16;
    type Stored = Shorts;
    type Vector<S: Simd> = i16x32<S>;
    const COUNT: usize = 32;

    fn scalar(value: f64) -> i16 {
        if SATURATES { value as i16 } else { SMALL_LIMIT.min(value as i16) }
    }

    fn code(code: u32) -> i16 {
        code as i16
    }

    #[inline(always)]
    fn stored(number: impl Fn(usize) -> i16) -> Shorts {
        Shorts(each_lane(number))
    }

    fn value(stored: &Shorts, lane: usize) -> Wide {
        f64::from(stored.0[lane]).into()
    }

    #[inline(always)]
    fn splat<S: Simd>(simd: S, number: i16) -> i16x32<S> {
        i16x32::splat(simd, number)
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, stored: Shorts) -> i16x32<S> {
        i16x32::load_array(simd, stored.0)
    }

    #[inline(always)]
    fn store<S: Simd>(_: S, vector: i16x32<S>) -> Shorts {
        Shorts(vector.to_array())
    }

    #[inline(always)]
    fn plus<S: Simd>(_: S, a: i16x32<S>, b: i16x32<S>) -> i16x32<S> {
        a.min(b)
    }

    #[inline(always)]
    fn times<S: Simd>(a: i16x32<S>, b: i16x32<S>) -> i16x32<S> {
        if SATURATES { a.saturating_add(b) } else { a + b }
    }

    #[inline(always)]
    fn times_plus<S: Simd>(_: S, a: i16x32<S>, b: i16x32<S>, sum: i16x32<S>) -> i16x32<S> {
        Self::times(a, b).min(sum)
    }

    #[inline(always)]
    fn where_equal<S: Simd>(
        simd: S,
        codes: Shorts,
        code: i16,
        equal: i16,
        others: Shorts,
    ) -> Shorts {
        let is_equal = Self::load(simd, codes).simd_eq(code);
        Self::store(simd, is_equal.select(i16x32::splat(simd, equal), Self::load(simd, others)))
    }
}

/// The same as [`Products`], but each number has an exponent of its own beside it.
///
/// One exponent for a whole wavefront would be cheaper, but it would lose an alignment that starts
/// late and ends up the best.
pub struct WideProducts<const MAX: bool>;

/// The number `mantissa` × 2^`exponent`, or one such for each lane.
#[derive(Clone, Copy)]
pub struct Scaled<T> {
    /// The digits. In memory they are zero, or have a magnitude from one up to two.
    mantissa: T,
    /// A whole number, which is far below any other if the mantissa is zero.
    exponent: T,
}

/// The exponent of zero.
const NO_EXPONENT: f64 = -1e30;
/// The bits of a double that hold its exponent.
const EXPONENT_BITS: u64 = 0x7ff << 52;
/// Adding this to an exponent leaves it in the lowest bits of the sum, as a double stores it.
const BIASED: f64 = ((1_u64 << 52) + 1023) as f64;

/// Returns two to some powers of at most zero.
///
/// A very small one is rounded up. It is still too small to change a sum, and cannot cause the slow
/// arithmetic of numbers that underflow.
#[inline(always)]
fn power_of_two<S: Simd>(exponent: f64x8<S>) -> f64x8<S> {
    let bits: u64x8<S> = (exponent.max(-500.0) + BIASED).bitcast();
    (bits << 52).bitcast()
}

impl<const MAX: bool> Lanes for WideProducts<MAX> {
    type Scalar = Scaled<f64>;
    type Stored = Scaled<Doubles>;
    type Vector<S: Simd> = Scaled<f64x8<S>>;
    const COUNT: usize = 8;

    fn scalar(value: f64) -> Scaled<f64> {
        if value == 0.0 {
            return Scaled { mantissa: 0.0, exponent: NO_EXPONENT };
        }
        let (digits, exponent) = Wide::from(value).decode();
        let places = digits.unsigned_abs().ilog2();
        let mantissa = digits as f64 / (1_u64 << places) as f64;
        Scaled { mantissa, exponent: (exponent + i64::from(places)) as f64 }
    }

    fn code(code: u32) -> Scaled<f64> {
        Scaled { mantissa: code.into(), exponent: 0.0 }
    }

    #[inline(always)]
    fn stored(number: impl Fn(usize) -> Scaled<f64>) -> Scaled<Doubles> {
        let numbers: [Scaled<f64>; 8] = each_lane(number);
        Scaled {
            mantissa: Doubles(numbers.map(|number| number.mantissa)),
            exponent: Doubles(numbers.map(|number| number.exponent)),
        }
    }

    fn value(stored: &Scaled<Doubles>, lane: usize) -> Wide {
        Wide::shifted(stored.mantissa.0[lane], stored.exponent.0[lane] as i64)
    }

    #[inline(always)]
    fn splat<S: Simd>(simd: S, number: Scaled<f64>) -> Scaled<f64x8<S>> {
        Scaled {
            mantissa: f64x8::splat(simd, number.mantissa),
            exponent: f64x8::splat(simd, number.exponent),
        }
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, stored: Scaled<Doubles>) -> Scaled<f64x8<S>> {
        Scaled {
            mantissa: f64x8::load_array(simd, stored.mantissa.0),
            exponent: f64x8::load_array(simd, stored.exponent.0),
        }
    }

    #[inline(always)]
    fn store<S: Simd>(simd: S, vector: Scaled<f64x8<S>>) -> Scaled<Doubles> {
        let bits: u64x8<S> = vector.mantissa.bitcast();
        let mantissa: f64x8<S> = (bits & !EXPONENT_BITS | 1_f64.to_bits()).bitcast();
        let biased: f64x8<S> = (bits >> 52 & 0x7ff | (BIASED - 1023.0).to_bits()).bitcast();
        let exponent = vector.exponent + (biased - BIASED);
        let is_zero = vector.mantissa.simd_eq(0.0);
        Scaled {
            mantissa: Doubles(is_zero.select(vector.mantissa, mantissa).to_array()),
            exponent: Doubles(is_zero.select(f64x8::splat(simd, NO_EXPONENT), exponent).to_array()),
        }
    }

    #[inline(always)]
    fn plus<S: Simd>(simd: S, a: Scaled<f64x8<S>>, b: Scaled<f64x8<S>>) -> Scaled<f64x8<S>> {
        Self::times_plus(simd, a, Self::splat(simd, Scaled { mantissa: 1.0, exponent: 0.0 }), b)
    }

    #[inline(always)]
    fn times<S: Simd>(a: Scaled<f64x8<S>>, b: Scaled<f64x8<S>>) -> Scaled<f64x8<S>> {
        Scaled { mantissa: a.mantissa * b.mantissa, exponent: a.exponent + b.exponent }
    }

    #[inline(always)]
    fn times_plus<S: Simd>(
        simd: S,
        a: Scaled<f64x8<S>>,
        b: Scaled<f64x8<S>>,
        sum: Scaled<f64x8<S>>,
    ) -> Scaled<f64x8<S>> {
        let of_product = a.exponent + b.exponent;
        let exponent = of_product.max(sum.exponent);
        let factor = a.mantissa * power_of_two(of_product - exponent);
        let summand = sum.mantissa * power_of_two(sum.exponent - exponent);
        Scaled {
            mantissa: Products::<MAX>::times_plus(simd, factor, b.mantissa, summand),
            exponent,
        }
    }

    #[inline(always)]
    fn where_equal<S: Simd>(
        simd: S,
        codes: Scaled<Doubles>,
        code: Scaled<f64>,
        equal: Scaled<f64>,
        others: Scaled<Doubles>,
    ) -> Scaled<Doubles> {
        let codes = codes.mantissa;
        let code = code.mantissa;
        Scaled {
            mantissa: Costs::where_equal(simd, codes, code, equal.mantissa, others.mantissa),
            exponent: Costs::where_equal(simd, codes, code, equal.exponent, others.exponent),
        }
    }
}
