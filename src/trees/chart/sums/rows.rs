//! Rows of sums, with a vector lane for each end of a span.
//!
//! Whatever the loops call is `#[inline(always)]`, so that it is compiled with the instructions of the
//! function that was dispatched.

use fearless_simd::{Simd, f64x8, prelude::*};

/// The number of sums in a vector.
pub const LANES: usize = 8;

/// The number of positions that one `u64` of a set of them covers.
pub const BLOCK: usize = 64;

/// The least value that is kept. A product of three such values does not underflow.
const LEAST: f64 = 1e-90;

/// The sums for eight ends.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Sums(pub [f64; LANES]);

/// A vector in which no end has a sum.
pub const ZEROS: Sums = Sums([0.0; LANES]);

/// Returns the number of vectors needed for the ends up to a start.
#[inline(always)]
pub fn vectors_up_to(start: usize) -> usize {
    start / LANES + 1
}

/// Returns a row's sum for one end.
#[inline(always)]
pub fn lane(row: &[Sums], end: usize) -> f64 {
    row[end / LANES].0[end % LANES]
}

/// Returns a row's sum for one end, to be changed.
#[inline(always)]
pub fn lane_mut(row: &mut [Sums], end: usize) -> &mut f64 {
    &mut row[end / LANES].0[end % LANES]
}

/// Adds a multiple of one row to another, as far as both go.
#[inline(always)]
pub fn add_multiple<S: Simd>(simd: S, target: &mut [Sums], factor: f64, source: &[Sums]) {
    for (target, source) in target.iter_mut().zip(source) {
        let sum = f64x8::load_array(simd, source.0) * factor + f64x8::load_array(simd, target.0);
        target.0 = sum.to_array();
    }
}

/// Returns the dot product of two rows, as far as both go.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, left: &[Sums], right: &[Sums]) -> f64 {
    let mut sums = f64x8::splat(simd, 0.0);
    for (left, right) in left.iter().zip(right) {
        sums += f64x8::load_array(simd, left.0) * f64x8::load_array(simd, right.0);
    }
    let [a, b, c, d, e, f, g, h] = sums.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Lists the positions that two sets have in common.
#[inline(always)]
pub fn common<'a>(one: &'a [u64], other: &'a [u64]) -> impl Iterator<Item = usize> + 'a {
    let mut block = 0;
    let mut left = one[0] & other[0];
    std::iter::from_fn(move || {
        while left == 0 {
            block += 1;
            left = one.get(block)? & other.get(block)?;
        }
        let position = block * BLOCK + left.trailing_zeros() as usize;
        left &= left - 1;
        Some(position)
    })
}

/// What becomes of the values that are too small.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    /// The value that takes their place.
    replacement: f64,
    /// Whether there has been one.
    pub was_used: bool,
}

impl Floor {
    /// Returns the floor that gives upper bounds.
    pub fn raising() -> Self {
        Self { replacement: LEAST, was_used: false }
    }

    /// Returns the floor that gives lower bounds.
    pub fn dropping() -> Self {
        Self { replacement: 0.0, was_used: false }
    }

    /// Returns the value to keep for a sum.
    #[inline(always)]
    pub fn kept(&mut self, value: f64) -> f64 {
        if value > 0.0 && value < LEAST {
            self.was_used = true;
            return self.replacement;
        }
        value
    }

    /// Returns the value to keep for a weight of any size.
    pub fn narrowed(&mut self, weight: crate::weight::Wide) -> f64 {
        if weight.is_zero() { 0.0 } else { self.kept(weight.to_f64().max(f64::MIN_POSITIVE)) }
    }

    /// Keeps each value of a row, and sets `ends` to the positions that have one.
    #[inline(always)]
    pub fn keep_row<S: Simd>(&mut self, simd: S, row: &mut [Sums], ends: &mut [u64]) {
        ends.fill(0);
        for (at, vector) in row.iter_mut().enumerate() {
            let values = f64x8::load_array(simd, vector.0);
            let present = values.simd_gt(0.0).to_bitmask();
            if present & values.simd_lt(LEAST).to_bitmask() != 0 {
                vector.0 = vector.0.map(|value| self.kept(value));
            }
            ends[at * LANES / BLOCK] |= present << (at * LANES % BLOCK);
        }
    }
}

/// A matrix of sums over all spans for each of some categories.
pub struct Matrices {
    /// The number of rows in a matrix.
    positions: usize,
    /// The number of vectors in a row.
    width: usize,
    sums: Vec<Sums>,
}

impl Matrices {
    /// Returns `count` matrices of zeros.
    pub fn new(count: usize, positions: usize) -> Self {
        let width = positions.div_ceil(LANES);
        Self { positions, width, sums: vec![ZEROS; count * positions * width] }
    }

    /// Returns the sums of a category from one start.
    #[inline(always)]
    pub fn row(&self, place: usize, start: usize) -> &[Sums] {
        &self.sums[(place * self.positions + start) * self.width..][..vectors_up_to(start)]
    }

    /// Returns the sums of a category from one start, to be changed.
    #[inline(always)]
    pub fn row_mut(&mut self, place: usize, start: usize) -> &mut [Sums] {
        &mut self.sums[(place * self.positions + start) * self.width..][..vectors_up_to(start)]
    }
}
