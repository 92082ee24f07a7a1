//! Single values, such as K(x, x), under a kernel of windows in which few pairs of windows count.
//!
//! One string is slid along the other, with a vector lane for each of 64 shifts. Each lane counts the
//! equal positions of the two windows that end there. Only where that reaches the size of the
//! smallest mask are the windows looked at. The cost is the product of the lengths, over 64.

use fearless_simd::{Simd, dispatch, prelude::*, u8x64};
use rayon::prelude::*;

use super::Windowed;
use super::transform::LONGEST;
use crate::base::{Result, limits, vector_level};
use crate::kernel::codes::Codes;
use crate::kernel::gram::{Role, Window, chance_of_count};
use crate::kernel::{Kernel, Operand, Summand};
use crate::weight::Real;

/// The number of shifts that are tried at once.
const LANES: usize = 64;
/// The number of blanks on each side of a text.
const MARGIN: usize = LANES + LONGEST;
/// The byte for what matches nothing in x.
const BLANK_X: u8 = 254;
/// The byte for what matches nothing in y. It differs, so the two never match.
const BLANK_Y: u8 = 255;
/// The nanoseconds for one pair of windows that is only counted.
const PAIR_COST: f64 = 0.03;
/// The nanoseconds for one pair that is looked at.
const HIT_COST: f64 = 15.0;
/// The nanoseconds in which a Gram matrix's diagonal takes one window through one mask.
const MASK_COST: f64 = 15.0;

/// Returns K(x, x) for each operand, if the kernel compares only windows and this way is fast.
pub fn own_values(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Option<Vec<f64>>> {
    let pairs: Vec<[usize; 2]> = (0..operands.len()).map(|at| [at, at]).collect();
    values(kernel, operands, &pairs, &beats_counting)
}

/// Returns the kernel's value for some pairs of operands, if it compares only windows. The first of
/// each pair should be the shorter.
pub fn pair_values(
    kernel: &Kernel<Real>,
    operands: &[Operand<Real>],
    pairs: &[[usize; 2]],
) -> Result<Option<Vec<f64>>> {
    values(kernel, operands, pairs, &|_, _| true)
}

/// Does the same, if `is_worthwhile` says so of each length of window, given each operand's size.
fn values(
    kernel: &Kernel<Real>,
    operands: &[Operand<Real>],
    pairs: &[[usize; 2]],
    is_worthwhile: &dyn Fn(&Slider, &[usize]) -> bool,
) -> Result<Option<Vec<f64>>> {
    let Ok(summands) = Summand::all_of(kernel) else { return Ok(None) };
    let mut totals = vec![0.0; pairs.len()];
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
        let sizes: Vec<usize> = readings.chunks(reading_count).map(Operand::positions).collect();
        for window in &term.windows {
            let slider = Slider::new(&term, window).filter(|slider| is_worthwhile(slider, &sizes));
            let Some(slider) = slider else { return Ok(None) };
            let texts: Vec<Text> =
                readings.par_chunks(reading_count).map(|own| slider.text(own)).collect();
            let value = |&[one, other]: &[usize; 2]| {
                limits::proceed()?;
                Ok(if one == other {
                    slider.own_value(&texts[one])
                } else {
                    slider.value(&texts[one], &texts[other])
                })
            };
            let values: Vec<f64> = pairs.par_iter().map(value).collect::<Result<_>>()?;
            for (total, value) in totals.iter_mut().zip(values) {
                *total += summand.coefficient * value;
            }
        }
    }
    Ok(Some(totals))
}

/// Tells whether sliding operands of some sizes along themselves is faster than counting each mask's
/// patterns.
fn beats_counting(slider: &Slider, sizes: &[usize]) -> bool {
    let compared = slider.term.roles.iter().filter(|&&role| role == Role::Compared).count();
    let chance = 1.0 / compared.max(2) as f64;
    let hit_share = chance_of_count(slider.length, slider.least.into(), chance);
    let pairs: f64 = sizes.iter().map(|&size| (size as f64).powi(2) / 2.0).sum();
    let counting = (sizes.iter().sum::<usize>() * slider.mask_count) as f64 * MASK_COST;
    pairs * (PAIR_COST + hit_share * HIT_COST) <= counting
}

/// The comparison of windows of one length.
struct Slider<'a> {
    term: &'a Windowed,
    length: usize,
    mask_count: usize,
    /// The fewest equal positions that any mask needs.
    least: u8,
    /// The value of a pair for each set of equal positions.
    values: Vec<f64>,
}

/// The readings of one operand, end to end between two margins.
struct Text {
    /// Their symbols as bytes, for when they are x.
    as_x: Vec<u8>,
    /// The same with the other blank, for when they are y.
    as_y: Vec<u8>,
    /// Whether a valid window ends at each place.
    is_end: Vec<bool>,
}

impl Text {
    /// Counts its symbols.
    fn len(&self) -> usize {
        self.is_end.len() - 2 * MARGIN
    }
}

impl<'a> Slider<'a> {
    /// Prepares for the windows of one length, unless they are empty or too long.
    fn new(term: &'a Windowed, window: &Window) -> Option<Self> {
        let length = window.length;
        let least = window.masks.iter().map(|(mask, _)| mask.count_ones()).min()?;
        if !(1..=LONGEST).contains(&length) {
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
        Some(Self { term, length, mask_count: window.masks.len(), least: least as u8, values })
    }

    /// Joins the readings of one operand.
    fn text(&self, readings: &[Operand<Real>]) -> Text {
        let size = readings.iter().map(Operand::size).sum::<usize>() + 2 * MARGIN;
        let mut text = Text {
            as_x: vec![BLANK_X; size],
            as_y: vec![BLANK_Y; size],
            is_end: vec![false; size],
        };
        let mut place = MARGIN;
        for reading in readings {
            let mut run = 0;
            for &symbol in reading.as_string().unwrap_or_default() {
                let code = self.term.codes.find(symbol).unwrap_or_default();
                let role = self.term.roles[code as usize];
                run = if role == Role::Unread { 0 } else { run + 1 };
                text.is_end[place] = run >= self.length;
                if role == Role::Compared {
                    text.as_x[place] = code as u8;
                    text.as_y[place] = code as u8;
                }
                place += 1;
            }
        }
        text
    }

    /// Sums the values of all pairs of windows in one text.
    fn own_value(&self, text: &Text) -> f64 {
        let unshifted: f64 =
            (MARGIN..MARGIN + text.len()).map(|end| self.pair(text, end, text, end)).sum();
        unshifted + 2.0 * dispatch!(vector_level(), simd => self.shifted(simd, text, text, 1))
    }

    /// Sums the values of all pairs of a window in one text and one in another.
    fn value(&self, x: &Text, y: &Text) -> f64 {
        dispatch!(vector_level(), simd => self.shifted(simd, x, y, 1 - x.len() as isize))
    }

    /// Sums the values of the pairs whose window in y is at least `least_shift` further on.
    #[inline(always)]
    fn shifted<S: Simd>(&self, simd: S, x: &Text, y: &Text, least_shift: isize) -> f64 {
        let mut sum = 0.0;
        for shift in (least_shift..y.len() as isize).step_by(LANES) {
            // Before these places of x, and after them, every lane is in a margin.
            let first = MARGIN + (1 - LANES as isize - shift).max(0) as usize;
            let last = MARGIN + x.len().min((y.len() as isize - shift) as usize);
            let equal = |at: usize| {
                let others =
                    u8x64::from_slice(simd, &y.as_y[at.wrapping_add_signed(shift)..][..LANES]);
                others.simd_eq(u8x64::splat(simd, x.as_x[at]))
            };
            let mut counts = u8x64::splat(simd, 0);
            for end in first..last {
                counts = equal(end).select(counts + 1, counts);
                counts = equal(end - self.length).select(counts - 1, counts);
                let mut hits = counts.simd_ge(u8x64::splat(simd, self.least)).to_bitmask();
                while hits != 0 {
                    let other = end.wrapping_add_signed(shift) + hits.trailing_zeros() as usize;
                    sum += self.pair(x, end, y, other);
                    hits &= hits - 1;
                }
            }
        }
        sum
    }

    /// Returns the value of the two windows that end at some places.
    #[inline(always)]
    fn pair(&self, x: &Text, in_x: usize, y: &Text, in_y: usize) -> f64 {
        if !(x.is_end[in_x] && y.is_end[in_y]) {
            return 0.0;
        }
        let mut equal = 0;
        let ours = &x.as_x[in_x + 1 - self.length..=in_x];
        for (position, (ours, theirs)) in
            ours.iter().zip(&y.as_y[in_y + 1 - self.length..]).enumerate()
        {
            equal |= usize::from(ours == theirs) << position;
        }
        self.values[equal]
    }
}
