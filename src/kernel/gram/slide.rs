//! Windows compared directly, where only the number of equal positions matters.
//!
//! That number is kept for every diagonal as the windows slide along it, with one byte lane for each column, and a
//! byte shuffle looks up its value. O(|x| |y| / 64) for a pair, whatever the window's length and number of masks.

use std::sync::Arc;

use fearless_simd::{Bytes as _, Simd, dispatch, prelude::*, u8x16, u8x64, u16x32};

use super::corpus::{Corpus, by_length};
use super::windows::Window;
use super::{Block, Engine};
use crate::base::{Groups, Result, vector_level};

const LANES: usize = 64;
/// Codes that no symbol has, for what lies outside x and outside y.
const OUTSIDE: [u8; 2] = [254, 255];
/// Counts that one table covers. Its first and last entry are zero, for those below and above.
const SPAN: usize = 14;
/// Bytes that can be summed in 16 bits.
const RUN: usize = 256;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Bytes([u8; LANES]);

/// The values of the counts from `first` on, as bytes to be multiplied by `factor`.
#[derive(Clone)]
struct Plane {
    first: u8,
    table: [u8; 16],
    factor: f64,
}

pub struct Slide {
    length: usize,
    planes: Vec<Plane>,
    live: Vec<bool>,
    codes: Arc<Groups<u32>>,
}

impl Slide {
    pub fn new(window: &Window, live: &[bool], corpus: &Corpus) -> Option<Self> {
        let values = window.by_count().filter(|_| corpus.alphabet.len() <= OUTSIDE[0].into() && window.length > 0)?;
        let mut planes = Vec::new();
        let mut add = |factor: f64, byte: &dyn Fn(f64) -> u8| {
            let mut covered = 0;
            while let Some(first) = (covered..values.len()).find(|&count| byte(values[count]) != 0) {
                let mut table = [0; 16];
                table[1..=SPAN].iter_mut().zip(&values[first..]).for_each(|(entry, &value)| *entry = byte(value));
                planes.push(Plane { first: first as u8, table, factor });
                covered = first + SPAN;
            }
        };
        if values.iter().all(|&value| f64::from(value as u32) == value) {
            (0..4).for_each(|place| add(f64::from(1 << (8 * place)), &|value| (value as u32 >> (8 * place)) as u8));
        } else {
            let distinct = (0..values.len()).filter(|&at| values[at] != 0.0 && !values[..at].contains(&values[at]));
            distinct.for_each(|at| add(values[at], &|value| (value == values[at]).into()));
        }
        Some(Self { length: window.length, planes, live: live.to_vec(), codes: corpus.codes.clone() })
    }

    pub fn cost(&self, corpus: &Corpus) -> [f64; 2] {
        [0.0, corpus.vector_cells(LANES) * (0.45 + 0.35 * self.planes.len() as f64) + 8.0 * corpus.pairs()]
    }

    /// The symbols of some columns, after a window's length of padding; and for each window, the highest place in a
    /// table that it may look up, which is zero if it is not valid.
    fn pack(&self, group: &[usize]) -> (Vec<Bytes>, Vec<Bytes>) {
        let longest = group.iter().map(|&at| self.codes[at].len()).max().unwrap_or(0);
        let mut symbols = vec![Bytes([OUTSIDE[1]; LANES]); self.length + longest];
        let mut limits = vec![Bytes([0; LANES]); (longest + 1).saturating_sub(self.length)];
        for (lane, &at) in group.iter().enumerate() {
            symbols[self.length..]
                .iter_mut()
                .zip(&self.codes[at])
                .for_each(|(bytes, &code)| bytes.0[lane] = code as u8);
            limits
                .iter_mut()
                .zip(Window::valid_starts(self.length, &self.codes[at], &self.live))
                .for_each(|(bytes, valid)| bytes.0[lane] = 15 * u8::from(valid));
        }
        (symbols, limits)
    }

    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        x: &[u32],
        symbols: &[Bytes],
        limits: &[Bytes],
        counts: &mut Vec<Bytes>,
    ) -> [f64; LANES] {
        let (load, width) = (|bytes: &Bytes| bytes.0, symbols.len() - self.length);
        // One more than the equal positions in the window that ends here, for each diagonal.
        counts.clear();
        counts.resize(x.len() + width, Bytes([1; LANES]));
        let mut totals = vec![[[0_u64; LANES / 2]; 2]; self.planes.len()];
        let mut valid = Window::valid_starts(self.length, x, &self.live);
        for (i, &entering) in x.iter().enumerate() {
            let leaving = u8x64::splat(simd, i.checked_sub(self.length).map_or(OUTSIDE[0], |at| x[at] as u8));
            let (entering, row) = (u8x64::splat(simd, entering as u8), &mut counts[x.len() - i..][..width]);
            for ((count, new), old) in row.iter_mut().zip(&symbols[self.length..]).zip(symbols) {
                let value = u8x64::load_array(simd, count.0);
                let value = u8x64::load_array(simd, load(new)).simd_eq(entering).select(value + 1, value);
                count.0 = u8x64::load_array(simd, load(old)).simd_eq(leaving).select(value - 1, value).to_array();
            }
            if i + 1 < self.length || valid.next() != Some(true) || limits.is_empty() {
                continue;
            }
            for (plane, totals) in self.planes.iter().zip(&mut totals) {
                let (table, first) =
                    (u8x64::block_splat(u8x16::load_array(simd, plane.table)), u8x64::splat(simd, plane.first));
                for (counts, limits) in row[self.length - 1..].chunks(RUN).zip(limits.chunks(RUN)) {
                    let (mut both, mut odd) = (u16x32::splat(simd, 0), u16x32::splat(simd, 0));
                    for (count, limit) in counts.iter().zip(limits) {
                        let place = u8x64::load_array(simd, count.0)
                            .saturating_sub(first)
                            .min(u8x64::load_array(simd, limit.0));
                        let pairs: u16x32<S> = table.swizzle_dyn_within_blocks(place).bitcast();
                        (both, odd) = (both + pairs, odd + (pairs >> 8));
                    }
                    for (totals, sums) in totals.iter_mut().zip([both - (odd << 8), odd]) {
                        for (total, sum) in totals.iter_mut().zip(sums.to_array()) {
                            *total += u64::from(sum);
                        }
                    }
                }
            }
        }
        let byte = |lane: usize| (lane + usize::from(cfg!(target_endian = "big"))) % 2;
        std::array::from_fn(|lane| {
            self.planes
                .iter()
                .zip(&totals)
                .map(|(plane, totals)| plane.factor * totals[byte(lane)][lane / 2] as f64)
                .sum()
        })
    }
}

impl Engine for Slide {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let (first, mut counts) = (block.columns.start, Vec::new());
        for group in by_length(&self.codes, block.columns.clone()).rchunks(LANES) {
            let (symbols, limits) = self.pack(group);
            for row in block.rows.clone() {
                let values = dispatch!(vector_level(), simd => self.compare(simd, &self.codes[row], &symbols, &limits, &mut counts));
                group.iter().zip(values).for_each(|(column, value)| block.row(row)[column - first] += scale * value);
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        super::combine::own_entries(self, count)
    }
}
