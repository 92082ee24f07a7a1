//! The two ways to sum the values of the pairs of windows: as they are, or by their weights.

use fearless_simd::{Bytes as _, Simd, f64x8, prelude::*, u8x64, u32x16};

use crate::kernel::gram::bytes::{Bytes, Doubles, LANES, RUN, ShortSums, WeightedSums};
use crate::kernel::gram::windows::WindowWeights;

/// The number of short sums that can be summed in 32 bits.
const RUNS: usize = 65_536;

/// A sum for each lane, which gets its bytes in *runs*: one window of x against up to [`RUN`]
/// consecutive windows of the columns.
pub trait Tally<S: Simd> {
    /// What is held in registers during a run.
    type Run;

    /// Returns the vector instructions.
    fn simd(&self) -> S;
    /// Starts a run.
    fn start_run(&self) -> Self::Run;
    /// Takes the bytes at some place of a run.
    fn add(&mut self, run: &mut Self::Run, at: usize, bytes: u8x64<S>);
    /// Ends a run, given where its window of x and its first window of y start.
    fn finish_run(&mut self, run: Self::Run, in_x: usize, in_y: usize);
    /// Returns the sums.
    fn totals(self) -> [f64; LANES];
}

/// The tally of windows without weights, in whole numbers.
pub struct Counting<S: Simd> {
    /// The vector instructions.
    simd: S,
    /// The recent sums of the lanes that are the first, second, third and fourth byte of a word.
    by_byte: [u32x16<S>; 4],
    /// The number of runs that can still be added to those without overflow.
    room: usize,
    /// The earlier sums.
    totals: [u64; LANES],
}

impl<S: Simd> Counting<S> {
    /// Returns zeros.
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, by_byte: [u32x16::splat(simd, 0); 4], room: RUNS, totals: [0; LANES] }
    }

    /// Moves the recent sums to the earlier ones.
    #[inline(always)]
    fn carry(&mut self) {
        for (byte, sums) in self.by_byte.into_iter().enumerate() {
            let byte = if cfg!(target_endian = "big") { 3 - byte } else { byte };
            for (word, sum) in sums.to_array().into_iter().enumerate() {
                self.totals[4 * word + byte] += u64::from(sum);
            }
        }
        self.by_byte = [u32x16::splat(self.simd, 0); 4];
        self.room = RUNS;
    }
}

impl<S: Simd> Tally<S> for Counting<S> {
    type Run = ShortSums<S>;

    #[inline(always)]
    fn simd(&self) -> S {
        self.simd
    }

    #[inline(always)]
    fn start_run(&self) -> ShortSums<S> {
        ShortSums::new(self.simd)
    }

    #[inline(always)]
    fn add(&mut self, run: &mut ShortSums<S>, _: usize, bytes: u8x64<S>) {
        run.add(bytes);
    }

    #[inline(always)]
    fn finish_run(&mut self, run: ShortSums<S>, _: usize, _: usize) {
        let even: u32x16<S> = run.even().bitcast();
        let odd: u32x16<S> = run.odd().bitcast();
        self.by_byte[0] += even & 0xffff;
        self.by_byte[1] += odd & 0xffff;
        self.by_byte[2] += even >> 16;
        self.by_byte[3] += odd >> 16;
        self.room -= 1;
        if self.room == 0 {
            self.carry();
        }
    }

    #[inline(always)]
    fn totals(mut self) -> [f64; LANES] {
        self.carry();
        self.totals.map(|total| total as f64)
    }
}

/// The weights of the windows of some columns, by their starts.
pub enum ColumnWeights<'a> {
    /// The weights that all columns have, as far as each goes.
    Shared(&'a [f64]),
    /// The weights in each lane.
    ByLane(Vec<Doubles>),
}

impl<'a> ColumnWeights<'a> {
    /// Collects the weights of a group of columns, of which the last is the longest.
    pub fn new(weights: &'a WindowWeights, group: &[usize]) -> Self {
        let weights = weights.right();
        let longest = &weights[group[group.len() - 1]];
        if group.iter().all(|&column| longest.starts_with(&weights[column])) {
            return Self::Shared(longest);
        }
        let mut by_lane = vec![Doubles::ZERO; longest.len()];
        for (lane, &column) in group.iter().enumerate() {
            for (doubles, &weight) in by_lane.iter_mut().zip(&weights[column]) {
                *doubles.lane(lane) = weight;
            }
        }
        Self::ByLane(by_lane)
    }
}

/// Room for those vectors of a run that are not all zero.
pub struct Found {
    /// The vectors.
    bytes: [Bytes; RUN],
    /// The place of each in the run.
    places: [u8; RUN],
}

impl Found {
    /// Makes the room.
    pub fn new() -> Box<Self> {
        Box::new(Self { bytes: [Bytes::ZERO; RUN], places: [0; RUN] })
    }
}

/// The tally of windows with weights.
pub struct Weighing<'a, S: Simd> {
    /// The vector instructions.
    simd: S,
    /// The weights of the windows of x.
    in_x: &'a [f64],
    /// The weights of the windows of the columns.
    in_y: &'a ColumnWeights<'a>,
    /// The vectors of the current run that count.
    found: &'a mut Found,
    /// The sums of the earlier runs.
    sums: WeightedSums<S>,
}

impl<'a, S: Simd> Weighing<'a, S> {
    /// Returns zeros.
    #[inline(always)]
    pub fn new(simd: S, in_x: &'a [f64], in_y: &'a ColumnWeights, found: &'a mut Found) -> Self {
        Self { simd, in_x, in_y, found, sums: WeightedSums::new(simd) }
    }
}

impl<S: Simd> Tally<S> for Weighing<'_, S> {
    /// The number of vectors found.
    type Run = usize;

    #[inline(always)]
    fn simd(&self) -> S {
        self.simd
    }

    #[inline(always)]
    fn start_run(&self) -> usize {
        0
    }

    #[inline(always)]
    fn add(&mut self, count: &mut usize, at: usize, bytes: u8x64<S>) {
        // Every vector is written and only one that counts is kept, which saves a branch.
        self.found.bytes[*count % RUN].0 = bytes.to_array();
        self.found.places[*count % RUN] = at as u8;
        *count += usize::from(bytes.simd_ne(0).any_true());
    }

    #[inline(always)]
    fn finish_run(&mut self, count: usize, in_x: usize, in_y: usize) {
        let simd = self.simd;
        let found = self.found.bytes[..count].iter().zip(&self.found.places);
        let mut sums = WeightedSums::new(simd);
        match self.in_y {
            ColumnWeights::Shared(weights) => {
                for (bytes, &at) in found {
                    let weight = f64x8::splat(simd, weights[in_y + usize::from(at)]);
                    sums.add_bytes(bytes.load(simd), [weight; 8]);
                }
            }
            ColumnWeights::ByLane(weights) => {
                for (bytes, &at) in found {
                    sums.add_bytes(bytes.load(simd), weights[in_y + usize::from(at)].load(simd));
                }
            }
        }
        self.sums.add(sums, self.in_x[in_x]);
    }

    #[inline(always)]
    fn totals(self) -> [f64; LANES] {
        self.sums.to_array()
    }
}
