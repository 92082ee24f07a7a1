//! Windows compared directly, where only the number of equal positions matters.
//!
//! That number is kept for every diagonal as the windows slide along it, with one byte lane for
//! each column, and a byte shuffle looks up its value. O(|x| |y| / 64) for a pair, whatever the
//! window's length and number of masks. If the alphabet does not fit a byte but the strings are
//! short, symbols are numbered anew for each row.

use std::sync::Arc;

use fearless_simd::{Bytes as _, Simd, dispatch, prelude::*, u8x16, u8x64, u16x32, u32x16};

use super::corpus::{Corpus, by_length};
use super::windows::{Role, Window};
use super::{Block, Engine};
use crate::base::{Groups, Result, limits, vector_level};

const LANES: usize = 64;
/// Codes that no symbol has, for what lies outside x and outside y.
const OUTSIDE: [u8; 2] = [254, 255];
/// Counts that one table covers. Its first and last entry are zero, for those below and above.
const SPAN: usize = 14;
/// Bytes that can be summed in 16 bits, and such sums that can be summed in 32.
const RUN: usize = 256;
const RUNS: usize = 65_536;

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

/// Some columns, one to a lane.
struct Packed {
    /// After a window's length of padding.
    symbols: Vec<Bytes>,
    /// For the window that ends at each symbol, the highest place in a table that it may look up:
    /// zero if it is invalid.
    limits: Vec<Bytes>,
}

pub struct Slide {
    length: usize,
    planes: Vec<Plane>,
    renumbers: bool,
    roles: Vec<Role>,
    codes: Arc<Groups<u32>>,
}

impl Slide {
    pub fn new(window: &Window, roles: &[Role], corpus: &Corpus) -> Option<Self> {
        let fits = |count: usize| count <= OUTSIDE[0].into();
        let renumbers = !fits(corpus.alphabet.len());
        let applies = window.length > 0
            && (!renumbers || corpus.codes.iter().all(|string| fits(string.len())));
        let values = window.by_count().filter(|_| applies)?;
        let mut planes = Vec::new();
        let mut add = |factor: f64, byte: &dyn Fn(f64) -> u8| {
            let mut covered = 0;
            while let Some(first) = (covered..values.len()).find(|&count| byte(values[count]) != 0)
            {
                let mut table = [0; 16];
                table[1..=SPAN]
                    .iter_mut()
                    .zip(&values[first..])
                    .for_each(|(entry, &value)| *entry = byte(value));
                planes.push(Plane { first: first as u8, table, factor });
                covered = first + SPAN;
            }
        };
        if values.iter().all(|&value| f64::from(value as u32) == value) {
            (0..4).for_each(|place| {
                add(f64::from(1 << (8 * place)), &|value| (value as u32 >> (8 * place)) as u8)
            });
        } else {
            let distinct = (0..values.len())
                .filter(|&at| values[at] != 0.0 && !values[..at].contains(&values[at]));
            distinct.for_each(|at| add(values[at], &|value| (value == values[at]).into()));
        }
        Some(Self {
            length: window.length,
            planes,
            renumbers,
            roles: roles.to_vec(),
            codes: corpus.codes.clone(),
        })
    }

    pub fn cost(&self, corpus: &Corpus) -> [f64; 2] {
        let packing = if self.renumbers {
            2.0 * corpus.size() / corpus.codes.len().max(1) as f64
        } else {
            0.0
        };
        [
            0.0,
            corpus.vector_cells(LANES) * 0.8 * self.planes.len() as f64
                + (8.0 + packing) * corpus.pairs(),
        ]
    }

    /// `bytes` has the byte for each code.
    fn pack(&self, group: &[usize], bytes: &[u8]) -> Packed {
        let longest = group.iter().map(|&at| self.codes[at].len()).max().unwrap_or(0);
        let mut symbols = vec![Bytes([OUTSIDE[1]; LANES]); self.length + longest];
        let mut limits = vec![Bytes([0; LANES]); longest];
        for (lane, string) in group.iter().map(|&at| &self.codes[at]).enumerate() {
            let mut run = 0;
            for ((symbols, limits), &code) in
                symbols[self.length..].iter_mut().zip(&mut limits).zip(string)
            {
                let role = self.roles[code as usize];
                run = if role == Role::Unread { 0 } else { run + 1 };
                symbols.0[lane] =
                    if role == Role::Unmatched { OUTSIDE[1] } else { bytes[code as usize] };
                limits.0[lane] = 15 * u8::from(run >= self.length);
            }
        }
        Packed { symbols, limits }
    }

    /// The sum of one plane's bytes over all pairs of windows, for each lane.
    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        plane: &Plane,
        (x, bytes): (&[u32], &[u8]),
        columns: &Packed,
        counts: &mut Vec<Bytes>,
    ) -> [u64; LANES] {
        let width = columns.limits.len();
        // For each diagonal, the equal positions in the window that ends here, as a place in the
        // table. Windows have at most 128 symbols, so a count below the first wraps around to
        // beyond the table.
        counts.clear();
        counts.resize(x.len() + width, Bytes([1_u8.wrapping_sub(plane.first); LANES]));
        let table = u8x64::block_splat(u8x16::load_array(simd, plane.table));
        let (mut totals, mut sums, mut room) = ([0; LANES], [u32x16::splat(simd, 0); 4], RUNS);
        let mut valid = Window::valid_starts(self.length, x, &self.roles);
        for (i, &entering) in x.iter().enumerate().take_while(|_| limits::proceed().is_ok()) {
            let leaving = u8x64::splat(
                simd,
                i.checked_sub(self.length).map_or(OUTSIDE[0], |at| bytes[x[at] as usize]),
            );
            let (entering, counts) =
                (u8x64::splat(simd, bytes[entering as usize]), &mut counts[x.len() - i..][..width]);
            // Where no two windows end, the counts only move on.
            let is_valid = i + 1 >= self.length && valid.next() == Some(true);
            let (idle, counts) =
                counts.split_at_mut(if is_valid { width.min(self.length - 1) } else { width });
            for (count, symbols) in
                idle.iter_mut().zip(columns.symbols.iter().zip(&columns.symbols[self.length..]))
            {
                advance(simd, count, symbols, (leaving, entering));
            }
            for (start, counts) in (idle.len()..).step_by(RUN).zip(counts.chunks_mut(RUN)) {
                let (mut both, mut odd) = (u16x32::splat(simd, 0), u16x32::splat(simd, 0));
                let symbols =
                    columns.symbols[start..].iter().zip(&columns.symbols[start + self.length..]);
                for ((count, symbols), limit) in
                    counts.iter_mut().zip(symbols).zip(&columns.limits[start..])
                {
                    let place = advance(simd, count, symbols, (leaving, entering))
                        .min(u8x64::load_array(simd, limit.0));
                    let pairs: u16x32<S> = table.swizzle_dyn_within_blocks(place).bitcast();
                    (both, odd) = (both + pairs, odd + (pairs >> 8));
                }
                let [even, odd]: [u32x16<S>; 2] = [(both - (odd << 8)).bitcast(), odd.bitcast()];
                sums = [
                    sums[0] + (even & 0xffff),
                    sums[1] + (odd & 0xffff),
                    sums[2] + (even >> 16),
                    sums[3] + (odd >> 16),
                ];
                room -= 1;
                if room == 0 {
                    (room, sums) = (RUNS, drain(simd, sums, &mut totals));
                }
            }
        }
        drain(simd, sums, &mut totals);
        totals
    }
}

/// Moves a diagonal's windows on by one symbol, and returns its counts.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    count: &mut Bytes,
    (old, new): (&Bytes, &Bytes),
    (leaving, entering): (u8x64<S>, u8x64<S>),
) -> u8x64<S> {
    let value = u8x64::load_array(simd, count.0);
    let value = u8x64::load_array(simd, new.0).simd_eq(entering).select(value + 1, value);
    let value = u8x64::load_array(simd, old.0).simd_eq(leaving).select(value - 1, value);
    count.0 = value.to_array();
    value
}

/// Adds the sums of the first to the fourth byte of each word to the totals of their lanes, and
/// returns zeros.
#[inline(always)]
fn drain<S: Simd>(simd: S, sums: [u32x16<S>; 4], totals: &mut [u64; LANES]) -> [u32x16<S>; 4] {
    for (byte, sums) in sums.iter().enumerate() {
        let byte = if cfg!(target_endian = "big") { 3 - byte } else { byte };
        for (word, sum) in sums.to_array().into_iter().enumerate() {
            totals[4 * word + byte] += u64::from(sum);
        }
    }
    [u32x16::splat(simd, 0); 4]
}

impl Engine for Slide {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let (first, mut counts) = (block.columns.start, Vec::new());
        let mut bytes: Vec<u8> = (0..self.roles.len())
            .map(|code| if self.renumbers { OUTSIDE[1] } else { code as u8 })
            .collect();
        for group in by_length(&self.codes, block.columns.clone()).rchunks(LANES) {
            let mut columns = self.pack(group, &bytes);
            for row in block.rows.clone() {
                let (x, values) = (&self.codes[row], block.row(row));
                if self.renumbers {
                    x.iter().zip(0..=u8::MAX).for_each(|(&code, byte)| bytes[code as usize] = byte);
                    columns = self.pack(group, &bytes);
                }
                for plane in &self.planes {
                    let sums = dispatch!(vector_level(), simd => self.compare(simd, plane, (x, &bytes), &columns, &mut counts));
                    group.iter().zip(sums).for_each(|(column, sum)| {
                        values[column - first] += scale * plane.factor * sum as f64
                    });
                }
                if self.renumbers {
                    x.iter().for_each(|&code| bytes[code as usize] = OUTSIDE[1]);
                }
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        super::combine::own_entries(self, count)
    }
}
