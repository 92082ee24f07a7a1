//! One number for each of several strings that are read together, and vector arithmetic on those.
//!
//! Everything here is inlined into its caller, which is compiled once for each instruction set.

use fearless_simd::{Simd, f64x8, prelude::*};

/// The number of strings that are read together.
pub const LANES: usize = 32;

/// One number for each string, in memory.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Lanes([[f64; 8]; LANES / 8]);

/// One number for each string, in registers.
pub type Registers<S> = [f64x8<S>; LANES / 8];

impl Lanes {
    /// Returns the same number in every lane.
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([[value; 8]; LANES / 8])
    }

    /// Returns the numbers, lane by lane.
    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        self.0.as_flattened()
    }

    /// Returns the numbers, to be changed.
    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f64] {
        self.0.as_flattened_mut()
    }
}

/// Returns zero in every lane.
#[inline(always)]
pub fn zeros<S: Simd>(simd: S) -> Registers<S> {
    [f64x8::splat(simd, 0.0); LANES / 8]
}

/// Moves numbers into registers. It is spelt out because `map` on an array may not be inlined.
#[inline(always)]
pub fn load<S: Simd>(simd: S, lanes: &Lanes) -> Registers<S> {
    [
        f64x8::load_array(simd, lanes.0[0]),
        f64x8::load_array(simd, lanes.0[1]),
        f64x8::load_array(simd, lanes.0[2]),
        f64x8::load_array(simd, lanes.0[3]),
    ]
}

/// Moves numbers out of registers.
#[inline(always)]
pub fn store<S: Simd>(values: &Registers<S>) -> Lanes {
    Lanes([values[0].to_array(), values[1].to_array(), values[2].to_array(), values[3].to_array()])
}

/// Adds each lane's value times its weight to its sum.
#[inline(always)]
pub fn add_product<S: Simd>(simd: S, sums: &mut Registers<S>, values: &Lanes, weights: &Lanes) {
    for ((sum, &values), &weights) in sums.iter_mut().zip(&values.0).zip(&weights.0) {
        *sum = f64x8::load_array(simd, values).mul_add(f64x8::load_array(simd, weights), *sum);
    }
}
