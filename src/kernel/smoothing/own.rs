//! K(x, x) under a kernel of windows in which few pairs of windows count.
//!
//! A string is slid along itself, with a vector lane for each of 64 shifts. Each lane counts the
//! equal positions of the two windows that end there. Only where that reaches the size of the
//! smallest mask are the windows looked at. The cost is quadratic in the length, over 128.

use fearless_simd::{Simd, dispatch, prelude::*, u8x64};
use rayon::prelude::*;

use super::Windowed;
use super::transform::LONGEST;
use crate::base::{Result, limits, vector_level};
use crate::kernel::codes::Codes;
use crate::kernel::gram::{Role, Window, binomial};
use crate::kernel::space::Summand;
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

/// The number of shifts that are tried at once.
const LANES: usize = 64;
/// The byte for what matches nothing, in the string itself and in its shifted copy.
const BLANKS: [u8; 2] = [254, 255];
/// The nanoseconds for one pair of windows that is only counted.
const PAIR_COST: f64 = 0.03;
/// The nanoseconds for one pair that is looked at.
const HIT_COST: f64 = 15.0;
/// The nanoseconds in which a Gram matrix's diagonal takes one window through one mask.
const MASK_COST: f64 = 15.0;

/// Returns K(x, x) for each operand, if the kernel compares only windows and this way is fast.
pub fn own_values(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Option<Vec<f64>>> {
    let Ok(summands) = Summand::all_of(kernel) else { return Ok(None) };
    let mut totals = vec![0.0; operands.len()];
    for summand in summands {
        let reading_count = summand.reading_count();
        let Some(machine) = &summand.machine else {
            for total in &mut totals {
                *total += summand.coefficient * reading_count.pow(2) as f64;
            }
            continue;
        };
        let readings = summand.readings(operands)?;
        let Some(term) = Windowed::new(machine, Codes::default(), &readings) else {
            return Ok(None);
        };
        for window in &term.windows {
            let Some(slider) = Slider::new(&term, window, &readings, reading_count) else {
                return Ok(None);
            };
            let values = readings.par_chunks(reading_count).map(|own| slider.value(own));
            for (total, value) in totals.iter_mut().zip(values.collect::<Result<Vec<_>>>()?) {
                *total += summand.coefficient * value;
            }
        }
    }
    Ok(Some(totals))
}

/// The comparison of windows of one length.
struct Slider<'a> {
    term: &'a Windowed,
    length: usize,
    /// The fewest equal positions that any mask needs.
    least: u8,
    /// The value of a pair for each set of equal positions.
    values: Vec<f64>,
}

/// The readings of one operand, end to end between margins.
struct Text {
    /// Their symbols as bytes, once with each of the blanks.
    copies: [Vec<u8>; 2],
    /// Whether a valid window ends at each place.
    is_end: Vec<bool>,
}

impl<'a> Slider<'a> {
    /// Prepares for some readings, unless counting each mask's patterns would be faster.
    fn new(
        term: &'a Windowed,
        window: &Window,
        readings: &[Operand<Real>],
        reading_count: usize,
    ) -> Option<Self> {
        let length = window.length;
        let least = window.masks.iter().map(|(mask, _)| mask.count_ones()).min()?;
        let compared = term.roles.iter().filter(|&&role| role == Role::Compared).count();
        let chance = 1.0 / compared.max(2) as f64;
        let mut hit_share = 0.0;
        for equal in least as i32..=length as i32 {
            let ways = binomial(length, equal as usize);
            hit_share += ways * chance.powi(equal) * (1.0 - chance).powi(length as i32 - equal);
        }
        let sizes = readings.chunks(reading_count).map(|own| Operand::positions(own) as f64);
        let sliding: f64 =
            sizes.map(|size| size * size / 2.0 * (PAIR_COST + hit_share * HIT_COST)).sum();
        let counting = (Operand::positions(readings) * window.masks.len()) as f64 * MASK_COST;
        if !(1..=LONGEST).contains(&length) || sliding > counting {
            return None;
        }

        let mut values = vec![0.0; 1 << length];
        for &(mask, coefficient) in &window.masks {
            values[mask as usize] += coefficient;
        }
        for position in 0..length {
            for equal in (0..values.len()).filter(|equal| equal >> position & 1 == 1) {
                values[equal] += values[equal ^ 1 << position];
            }
        }
        Some(Self { term, length, least: least as u8, values })
    }

    /// Sums the values of all pairs of windows in the readings of one operand.
    fn value(&self, readings: &[Operand<Real>]) -> Result<f64> {
        limits::proceed()?;
        let mut text = Text {
            copies: BLANKS.map(|blank| vec![blank; self.length]),
            is_end: vec![false; self.length],
        };
        for string in self.term.codes.encode(readings).iter() {
            let mut run = 0;
            for &code in string {
                let role = self.term.roles[code as usize];
                run = if role == Role::Unread { 0 } else { run + 1 };
                text.is_end.push(run >= self.length);
                for (copy, blank) in text.copies.iter_mut().zip(BLANKS) {
                    copy.push(if role == Role::Compared { code as u8 } else { blank });
                }
            }
        }
        let size = text.is_end.len();
        text.copies[1].resize(size + LANES, BLANKS[1]);
        text.is_end.resize(size + LANES, false);

        let unshifted: f64 = (self.length..size).map(|end| self.pair(&text, end, end)).sum();
        Ok(unshifted + 2.0 * dispatch!(vector_level(), simd => self.shifted(simd, &text)))
    }

    /// Sums the values of the pairs whose second window is the later.
    #[inline(always)]
    fn shifted<S: Simd>(&self, simd: S, text: &Text) -> f64 {
        let [own, other] = &text.copies;
        let mut sum = 0.0;
        for shift in (1..own.len()).step_by(LANES) {
            let equal = |at: usize| {
                let others = u8x64::from_slice(simd, &other[at + shift..][..LANES]);
                others.simd_eq(u8x64::splat(simd, own[at]))
            };
            let mut counts = u8x64::splat(simd, 0);
            for end in self.length..own.len() - shift {
                counts = equal(end).select(counts + 1, counts);
                counts = equal(end - self.length).select(counts - 1, counts);
                let mut hits = counts.simd_ge(u8x64::splat(simd, self.least)).to_bitmask();
                while hits != 0 {
                    sum += self.pair(text, end, end + shift + hits.trailing_zeros() as usize);
                    hits &= hits - 1;
                }
            }
        }
        sum
    }

    /// Returns the value of the two windows that end at some places.
    #[inline(always)]
    fn pair(&self, text: &Text, one: usize, other: usize) -> f64 {
        if !(text.is_end[one] && text.is_end[other]) {
            return 0.0;
        }
        let mut equal = 0;
        for back in 0..self.length {
            equal = equal << 1
                | usize::from(text.copies[0][one - back] == text.copies[1][other - back]);
        }
        self.values[equal]
    }
}
