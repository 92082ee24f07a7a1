//! The differences as bytes, with a vector lane for each of 64 columns.
//!
//! A cell takes four operations (Suzuki and Kasahara, "Introducing difference recurrence relations
//! for faster semi-global alignment of long sequences", 2018). The table is computed in *tiles* of a
//! few positions in y, whose differences stay in registers.

use fearless_simd::{Simd, dispatch, prelude::*, u8x64, u16x32};

use super::Savings;
use crate::base::{limits, vector_level};
use crate::kernel::gram::bytes::{Bytes, LANES, RUN};

/// The number of positions in y whose differences are held in registers.
const TILE: usize = 8;
/// The byte for what lies beyond the end of a column. The bytes of symbols are below it.
const OUTSIDE: u8 = u8::MAX;

/// The savings as tables that a byte shuffle can look up.
pub struct Tiles {
    /// For each symbol of x, the units that it saves with each byte of y, in vectors.
    savings: Vec<Vec<Bytes>>,
}

impl Tiles {
    /// Lays out the savings, which are square, row by row.
    pub fn new(savings: &[u8], symbols: usize) -> Self {
        let mut rows = Vec::new();
        for savings in savings.chunks_exact(symbols) {
            let mut row = vec![Bytes::ZERO; (symbols + 1).div_ceil(LANES)];
            for (code, &saving) in savings.iter().enumerate() {
                row[code / LANES].0[code % LANES] = saving;
            }
            rows.push(row);
        }
        Self { savings: rows }
    }

    /// Returns, for each tile of positions in some columns and then each symbol of x, the savings.
    /// Beyond a column's end nothing is saved, so its lane keeps its value.
    #[inline(always)]
    fn profile<S: Simd>(&self, simd: S, group: &[&[u32]]) -> Vec<[Bytes; TILE]> {
        let longest = group.iter().map(|column| column.len()).max().unwrap_or(0);
        let mut symbols = vec![Bytes([OUTSIDE; LANES]); longest.next_multiple_of(TILE)];
        for (lane, column) in group.iter().enumerate() {
            for (bytes, &code) in symbols.iter_mut().zip(*column) {
                bytes.0[lane] = code as u8;
            }
        }

        let mut profile = Vec::with_capacity(symbols.len() / TILE * self.savings.len());
        for tile in symbols.as_chunks::<TILE>().0 {
            for row in &self.savings {
                let mut savings = [Bytes::ZERO; TILE];
                for (saving, symbols) in savings.iter_mut().zip(tile) {
                    let mut places = symbols.load(simd);
                    let mut found = u8x64::splat(simd, 0);
                    for part in row {
                        found |= part.load(simd).swizzle_dyn_precise(places);
                        places -= LANES as u8;
                    }
                    saving.0 = found.to_array();
                }
                profile.push(savings);
            }
        }
        profile
    }

    /// Sets `totals` to the units that x saves with each column. `downward` is room for the
    /// differences down one column of the table.
    #[inline(always)]
    fn saved<S: Simd>(
        &self,
        simd: S,
        x: &[u32],
        profile: &[[Bytes; TILE]],
        downward: &mut Vec<Bytes>,
        totals: &mut [u64],
    ) {
        downward.clear();
        downward.resize(x.len(), Bytes::ZERO);
        for tile in profile.chunks_exact(self.savings.len().max(1)) {
            if limits::proceed().is_err() {
                break;
            }
            let mut rightward = [u8x64::splat(simd, 0); TILE];
            for (row, stored) in downward.iter_mut().enumerate() {
                let savings = &tile[x[row] as usize];
                let mut down = stored.load(simd);
                for (at, right) in rightward.iter_mut().enumerate() {
                    let diagonal = savings[at].load(simd).max(*right).max(down);
                    let next_down = diagonal - *right;
                    *right = diagonal - down;
                    down = next_down;
                }
                stored.0 = down.to_array();
            }
        }

        totals.fill(0);
        for run in downward.chunks(RUN) {
            let mut first = u16x32::splat(simd, 0);
            let mut second = u16x32::splat(simd, 0);
            for differences in run {
                let halves = differences.load(simd).widen();
                first += halves.0;
                second += halves.1;
            }
            for (total, &sum) in totals.iter_mut().zip(first.iter().chain(second.iter())) {
                *total += u64::from(sum);
            }
        }
    }
}

impl Savings for Tiles {
    const LANES: usize = LANES;
    const CELL_COST: f64 = 0.6;

    fn against(&self, columns: &[&[u32]]) -> impl FnMut(&[u32], &mut [u64]) {
        let profile = dispatch!(vector_level(), simd => self.profile(simd, columns));
        let mut downward = Vec::new();
        move |x, saved| {
            dispatch!(vector_level(), simd => self.saved(simd, x, &profile, &mut downward, saved));
        }
    }
}
