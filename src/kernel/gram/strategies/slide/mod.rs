//! Windows compared directly, where only the number of equal positions matters.
//!
//! **Idea.** The pairs of windows of x and y lie on the diagonals of a grid. From one pair to the
//! next on a diagonal, the number of equal positions changes only by the pair of symbols that
//! enters and the pair that leaves. That count is kept for every diagonal, in one byte, with a
//! vector lane for each of 64 columns. A byte shuffle then looks up the kernel's value for the
//! count. A shuffle has 16 entries of one byte, so the values are split into [`Plane`]s that each
//! take a pass. If windows have weights, the vectors of values that are not all zero are set aside,
//! and only those are multiplied out in `f64`.
//!
//! **Fits** a [`WindowTerm`] that treats all positions alike, as the mismatch kernel does. Symbols
//! must fit a byte. If the alphabet does not but each string is short enough, the symbols are
//! numbered anew for each row.
//!
//! **Costs** O(|x| |y| / 64) for a pair and a plane, whatever the window's length and the number of
//! masks.

mod tally;

use std::sync::Arc;

use fearless_simd::{Simd, dispatch, prelude::*, u8x16, u8x64};

use crate::base::{Groups, Result, limits, vector_level};
use crate::kernel::gram::agreement::Role;
use crate::kernel::gram::bytes::{Bytes, Digits, LANES, RUN};
use crate::kernel::gram::corpus::{Corpus, by_length};
use crate::kernel::gram::engine::{Block, Engine, own_entries};
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, ready};
use crate::kernel::gram::windows::{Window, WindowTerm, WindowWeights, chance_of_count};
use tally::{ColumnWeights, Counting, Found, Tally, Weighing};

/// The byte for what lies outside x. The bytes of symbols are below it.
const OUTSIDE_X: u8 = 254;
/// The byte for what lies outside y, or matches nothing of x.
const OUTSIDE_Y: u8 = 255;
/// The number of counts that one table covers.
const SPAN: usize = 14;

/// Offers to slide the windows, if their value depends only on a count and symbols fit a byte.
pub fn offer(term: &WindowTerm, corpus: &Corpus) -> Option<Plan> {
    let renumbers = corpus.alphabet.len() > OUTSIDE_X.into();
    if term.window.length == 0 || (renumbers && corpus.longest() > OUTSIDE_X.into()) {
        return None;
    }
    let slide = Slide {
        length: term.window.length,
        planes: Plane::all_of(&term.window.by_count()?),
        renumbers,
        roles: term.roles.clone(),
        weights: term.weights.clone(),
        codes: corpus.codes.clone(),
    };
    let how = term.describe("slid along the diagonals");
    Some(Plan::new(Strategy::Slide, &how, slide.cost(corpus), corpus, ready(slide)))
}

/// One summand of the values of the counts, which is small enough for a shuffle.
struct Plane {
    /// The lowest count that it covers.
    first: u8,
    /// A byte for each count from `first` on, between two zeros for the counts below and above.
    table: [u8; SPAN + 2],
    /// The factor of those bytes.
    factor: f64,
}

impl Plane {
    /// Returns planes that sum to the value of each count.
    fn all_of(values: &[f64]) -> Vec<Self> {
        let digits = Digits::all_of(values);
        digits.iter().flat_map(|digits| Self::covering(&digits.bytes, digits.factor)).collect()
    }

    /// Returns planes that cover the counts whose byte is not zero.
    fn covering(bytes: &[u8], factor: f64) -> Vec<Self> {
        let mut planes = Vec::new();
        let mut covered = 0;
        while let Some(first) = (covered..bytes.len()).find(|&count| bytes[count] != 0) {
            covered = bytes.len().min(first + SPAN);
            let mut table = [0; SPAN + 2];
            table[1..][..covered - first].copy_from_slice(&bytes[first..covered]);
            planes.push(Self { first: first as u8, table, factor });
        }
        planes
    }
}

/// Some columns, one to a lane.
struct Packed {
    /// Their symbols, after a window's length of padding.
    symbols: Vec<Bytes>,
    /// For the window that ends at each symbol, the highest place in a table that it may look up,
    /// which is zero if the window is invalid.
    limits: Vec<Bytes>,
}

/// The engine of this strategy.
struct Slide {
    /// The number of symbols in a window.
    length: usize,
    /// The values of the counts.
    planes: Vec<Plane>,
    /// Whether symbols are numbered anew for each row.
    renumbers: bool,
    /// What the kernel does with each symbol.
    roles: Arc<[Role]>,
    /// The weight of each window, unless all are one.
    weights: Option<Arc<WindowWeights>>,
    /// The operands.
    codes: Arc<Groups<u32>>,
}

impl Slide {
    /// Estimates the cost from the size of the grids.
    fn cost(&self, corpus: &Corpus) -> Cost {
        let packing = if self.renumbers {
            2.0 * corpus.size() / corpus.codes.len().max(1) as f64
        } else {
            0.0
        };
        let mut cell_cost = 0.8 * self.planes.len() as f64;
        if self.weights.is_some() {
            for plane in &self.planes {
                let chance = chance_of_count(self.length, plane.first.into(), corpus.collision);
                cell_cost += 2.0 * (1.0 - (1.0 - chance).powi(LANES as i32));
            }
        }
        let sliding = corpus.vector_cells(LANES) * cell_cost;
        Cost::of_pairing(sliding + (8.0 + packing) * corpus.pairs())
    }

    /// Puts a group of columns side by side. `bytes` has the byte for each code.
    fn pack(&self, group: &[usize], bytes: &[u8]) -> Packed {
        debug_assert!(group.len() <= LANES);
        let longest = group.iter().map(|&column| self.codes[column].len()).max().unwrap_or(0);
        let mut symbols = vec![Bytes([OUTSIDE_Y; LANES]); self.length + longest];
        let mut limits = vec![Bytes([0; LANES]); longest];
        for (lane, &column) in group.iter().enumerate() {
            let mut run = 0;
            let places = symbols[self.length..].iter_mut().zip(&mut limits);
            for ((symbols, limits), &code) in places.zip(&self.codes[column]) {
                let role = self.roles[code as usize];
                run = if role == Role::Unread { 0 } else { run + 1 };
                symbols.0[lane] =
                    if role == Role::Unmatched { OUTSIDE_Y } else { bytes[code as usize] };
                limits.0[lane] = (SPAN as u8 + 1) * u8::from(run >= self.length);
            }
        }
        Packed { symbols, limits }
    }

    /// Gives a tally one plane's bytes for all pairs of windows, and returns its sum for each lane.
    /// `bytes` has the byte for each code, and `counts` is room to work in.
    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        mut tally: impl Tally<S>,
        plane: &Plane,
        x: &[u32],
        bytes: &[u8],
        columns: &Packed,
        counts: &mut Vec<Bytes>,
    ) -> [f64; LANES] {
        let simd = tally.simd();
        let width = columns.limits.len();
        // For each diagonal, the equal positions in the window that ends here, as a place in the
        // table. Windows have at most 128 symbols, so a count below the first wraps around to
        // beyond the table.
        counts.clear();
        counts.resize(x.len() + width, Bytes([1_u8.wrapping_sub(plane.first); LANES]));
        let table = u8x64::block_splat(u8x16::load_array(simd, plane.table));
        let mut valid = Window::valid_starts(self.length, x, &self.roles);

        for (i, &code) in x.iter().enumerate() {
            if limits::proceed().is_err() {
                break;
            }
            let leaving = i.checked_sub(self.length).map_or(OUTSIDE_X, |at| bytes[x[at] as usize]);
            let ends = Ends {
                leaving: u8x64::splat(simd, leaving),
                entering: u8x64::splat(simd, bytes[code as usize]),
            };

            // Where no two windows end, the counts only move on.
            let is_valid = i + 1 >= self.length && valid.next() == Some(true);
            let idle_count = if is_valid { width.min(self.length - 1) } else { width };
            let (idle, counts) = counts[x.len() - i..][..width].split_at_mut(idle_count);
            let symbols = columns.symbols.iter().zip(&columns.symbols[self.length..]);
            for (count, (leaving, entering)) in idle.iter_mut().zip(symbols) {
                ends.advance(simd, count, leaving, entering);
            }

            for (start, counts) in (idle_count..).step_by(RUN).zip(counts.chunks_mut(RUN)) {
                let mut run = tally.start_run();
                let symbols =
                    columns.symbols[start..].iter().zip(&columns.symbols[start + self.length..]);
                let cells = counts.iter_mut().zip(symbols).zip(&columns.limits[start..]);
                for (at, ((count, (leaving, entering)), limit)) in cells.enumerate() {
                    let count = ends.advance(simd, count, leaving, entering);
                    let place = count.min(limit.load(simd));
                    tally.add(&mut run, at, table.swizzle_dyn_within_blocks(place));
                }
                tally.finish_run(run, i + 1 - self.length, start + 1 - self.length);
            }
        }
        tally.totals()
    }
}

/// The symbols at the two ends of the window of x, in every lane.
#[derive(Clone, Copy)]
struct Ends<S: Simd> {
    /// The symbol that leaves the window.
    leaving: u8x64<S>,
    /// The symbol that enters it.
    entering: u8x64<S>,
}

impl<S: Simd> Ends<S> {
    /// Moves a diagonal's windows on by one symbol, given those that leave and enter the columns'
    /// windows. Returns the new counts.
    #[inline(always)]
    fn advance(self, simd: S, count: &mut Bytes, leaving: &Bytes, entering: &Bytes) -> u8x64<S> {
        let gains = u8x64::load_array(simd, entering.0).simd_eq(self.entering);
        let loses = u8x64::load_array(simd, leaving.0).simd_eq(self.leaving);
        let value = u8x64::load_array(simd, count.0);
        let value = gains.select(value + 1, value);
        let value = loses.select(value - 1, value);
        count.0 = value.to_array();
        value
    }
}

impl Engine for Slide {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let first = block.columns.start;
        let mut counts = Vec::new();
        let mut found = self.weights.as_ref().map(|_| Found::new());
        let byte_of = |code: usize| if self.renumbers { OUTSIDE_Y } else { code as u8 };
        let mut bytes: Vec<u8> = (0..self.roles.len()).map(byte_of).collect();
        for group in by_length(&self.codes, block.columns.clone()).rchunks(LANES) {
            let mut columns = self.pack(group, &bytes);
            let in_y = self.weights.as_ref().map(|weights| ColumnWeights::new(weights, group));
            for row in block.rows.clone() {
                let x = &self.codes[row];
                if self.renumbers {
                    // A symbol's byte is its last position in x.
                    for (&code, byte) in x.iter().zip(0..=u8::MAX) {
                        bytes[code as usize] = byte;
                    }
                    columns = self.pack(group, &bytes);
                }

                let values = block.row(row);
                for plane in &self.planes {
                    let sums = match (&self.weights, &in_y, &mut found) {
                        (Some(weights), Some(in_y), Some(found)) => {
                            dispatch!(vector_level(), simd => {
                                let tally = Weighing::new(simd, &weights.left[row], in_y, found);
                                self.compare(tally, plane, x, &bytes, &columns, &mut counts)
                            })
                        }
                        _ => dispatch!(vector_level(), simd => {
                            self.compare(Counting::new(simd), plane, x, &bytes, &columns, &mut counts)
                        }),
                    };
                    for (column, sum) in group.iter().zip(sums) {
                        values[column - first] += scale * plane.factor * sum;
                    }
                }

                if self.renumbers {
                    for &code in x {
                        bytes[code as usize] = OUTSIDE_Y;
                    }
                }
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_sum_to_the_value_of_each_count() {
        let mut random = fastrand::Rng::with_seed(0);
        let whole: Vec<f64> =
            (0..129).map(|_| f64::from(random.u32(..) >> random.u32(..32))).collect();
        let fractions: Vec<f64> = (0..40).map(|_| f64::from(random.i8(-2..3)) / 4.0).collect();
        for values in [whole, fractions] {
            let planes = Plane::all_of(&values);
            for (count, &value) in (0_u8..).zip(&values) {
                let part = |plane: &Plane| {
                    let place = (count + 1).wrapping_sub(plane.first).min(15);
                    plane.factor * f64::from(plane.table[usize::from(place)])
                };
                assert_eq!(planes.iter().map(part).sum::<f64>(), value);
            }
        }
    }
}
