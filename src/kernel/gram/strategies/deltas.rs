//! Edit distances, by the differences between neighbouring cells of their table.
//!
//! **Idea.** Deleting all of x and inserting all of y is one alignment. Pairing two symbols instead
//! *saves* the cost of deleting one and inserting the other, less its own, and the best alignment
//! saves most. What the prefixes can save grows from a cell to its neighbour by at least nothing,
//! and by at most the largest saving. So these differences fit a byte however long the strings are,
//! and a cell takes four operations on them (Suzuki and Kasahara, "Introducing difference
//! recurrence relations for faster semi-global alignment of long sequences", 2018).
//!
//! **Fits** a core of one state in (min, +) that reads both strings whole and can delete and insert
//! every symbol, if the savings are small multiples of one unit and the symbols fit a byte.
//!
//! **Costs** O(|x| |y| / 64) for a pair.

use std::sync::Arc;

use fearless_simd::{Simd, dispatch, prelude::*, u8x64, u16x32};

use crate::base::{Groups, Result, limits, vector_level};
use crate::kernel::evaluate::Weigher;
use crate::kernel::gram::algebra::{Algebra, whole_scale};
use crate::kernel::gram::bytes::{Bytes, LANES, RUN};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Sweep};
use crate::kernel::gram::steps::{Step, Steps};
use crate::weight::Wide;

/// The number of positions in y whose differences are held in registers.
const TILE: usize = 8;
/// The byte for what lies beyond the end of a column. The bytes of symbols are below it.
const OUTSIDE: u8 = u8::MAX;
/// The most vectors in the savings of all symbols against a group of columns.
const MOST_VECTORS: usize = 4 << 20;
/// Sums of costs below this are exact, however long the strings.
const LARGEST_COST: f64 = 1e6;

/// Offers to compute the differences, if the core is an edit distance and they fit a byte.
pub fn sweep(steps: &Steps, corpus: &Corpus) -> Option<Sweep> {
    let symbols = corpus.alphabet.len();
    if steps.algebra != Algebra::MinPlus
        || steps.state_count() != 1
        || steps.skips != Skips::NONE
        || symbols > OUTSIDE.into()
        || symbols * corpus.longest() > MOST_VECTORS
    {
        return None;
    }
    let edits = Edits::new(steps)?;
    let deltas = Deltas::new(&edits, steps.initial[0] + steps.finals[0], corpus)?;
    Some(Sweep {
        strategy: Strategy::Deltas,
        how: "an edit distance, by differences of one byte".into(),
        cost: Cost::of_pairing(0.45 * corpus.vector_cells(LANES) + 10.0 * corpus.pairs()),
        weigher: Box::new(deltas),
    })
}

/// The costs of a core's loops, by the codes of symbols.
struct Edits {
    /// The cost of deleting each symbol.
    deletions: Vec<f64>,
    /// The cost of inserting each symbol.
    insertions: Vec<f64>,
    /// The cost of pairing each symbol of x with each of y.
    pairs: Vec<Vec<f64>>,
}

impl Edits {
    /// Reads the loops of a core's one state, unless some symbol cannot be deleted or inserted.
    fn new(steps: &Steps) -> Option<Self> {
        let by_code = |table: &[f64]| -> Vec<f64> {
            steps.classes.iter().map(|&class| table[class as usize]).collect()
        };
        let none = vec![f64::INFINITY; steps.classes.len()];
        let mut edits = Self {
            pairs: vec![none.clone(); none.len()],
            deletions: none.clone(),
            insertions: none,
        };
        let mut equal = Vec::new();
        for edge in &steps.edges[0] {
            match &edge.step {
                Step::Stay(_) => return None,
                Step::Left(table) => edits.deletions = by_code(table),
                Step::Right(table) => edits.insertions = by_code(table),
                Step::Equal(table) => equal = by_code(table),
                Step::Pair(table) => {
                    for (row, &class) in edits.pairs.iter_mut().zip(&steps.classes) {
                        *row = by_code(&table[class as usize * steps.class_count()..]);
                    }
                }
            }
        }
        for (code, cost) in equal.into_iter().enumerate() {
            edits.pairs[code][code] = edits.pairs[code][code].min(cost);
        }
        let is_modest = |cost: &f64| cost.abs() < LARGEST_COST;
        edits.deletions.iter().chain(&edits.insertions).all(is_modest).then_some(edits)
    }
}

/// The engine of this strategy.
struct Deltas {
    /// For each symbol of x, the units that it saves with each byte of y, in vectors.
    savings: Vec<Vec<Bytes>>,
    /// The cost that a unit stands for.
    unit: f64,
    /// For each operand, the cost of deleting it, and of the core's start and end.
    as_row: Vec<f64>,
    /// For each operand, the cost of inserting it.
    as_column: Vec<f64>,
    /// The operands.
    codes: Arc<Groups<u32>>,
}

impl Deltas {
    /// Tabulates the savings, if they fit a byte. `fixed` is what every path costs besides.
    fn new(edits: &Edits, fixed: f64, corpus: &Corpus) -> Option<Self> {
        let all_costs = edits.pairs.iter().chain([&edits.deletions, &edits.insertions]).flatten();
        let scale = whole_scale(all_costs.copied())?;
        let mut savings = Vec::new();
        for (pairs, deletion) in edits.pairs.iter().zip(&edits.deletions) {
            let mut row = vec![Bytes::ZERO; (pairs.len() + 1).div_ceil(LANES)];
            for (code, (pair, insertion)) in pairs.iter().zip(&edits.insertions).enumerate() {
                let saving = ((deletion + insertion - pair) * scale).max(0.0);
                row[code / LANES].0[code % LANES] = u8::try_from(saving as u64).ok()?;
            }
            savings.push(row);
        }

        let total = |costs: &[f64], string: &[u32]| -> f64 {
            string.iter().map(|&code| costs[code as usize]).sum()
        };
        Some(Self {
            savings,
            unit: scale.recip(),
            as_row: corpus.codes.iter().map(|x| fixed + total(&edits.deletions, x)).collect(),
            as_column: corpus.codes.iter().map(|y| total(&edits.insertions, y)).collect(),
            codes: corpus.codes.clone(),
        })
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

    /// Returns the units that x saves with the y in each lane. `downward` is room for the
    /// differences down one column of the table.
    #[inline(always)]
    fn saved<S: Simd>(
        &self,
        simd: S,
        x: &[u32],
        profile: &[[Bytes; TILE]],
        downward: &mut Vec<Bytes>,
    ) -> [u64; LANES] {
        downward.clear();
        downward.resize(x.len(), Bytes::ZERO);
        for tile in profile.chunks_exact(self.savings.len().max(1)) {
            if limits::proceed().is_err() {
                break;
            }
            let mut rightward = [u8x64::splat(simd, 0); TILE];
            for (stored, &code) in downward.iter_mut().zip(x) {
                let mut down = stored.load(simd);
                for (right, saving) in rightward.iter_mut().zip(&tile[code as usize]) {
                    let diagonal = saving.load(simd).max(*right).max(down);
                    let next_down = diagonal - *right;
                    *right = diagonal - down;
                    down = next_down;
                }
                stored.0 = down.to_array();
            }
        }

        let mut totals = [0; LANES];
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
        totals
    }
}

impl Weigher for Deltas {
    fn weigh(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<Wide>> {
        let mut values = vec![Wide::ZERO; rows.len() * columns.len()];
        let mut places: Vec<usize> = (0..columns.len()).collect();
        places.sort_by_key(|&place| self.codes[columns[place]].len());
        let mut downward = Vec::new();
        for group in places.rchunks(LANES) {
            let strings: Vec<_> = group.iter().map(|&place| &self.codes[columns[place]]).collect();
            let profile = dispatch!(vector_level(), simd => self.profile(simd, &strings));
            for (&row, values) in rows.iter().zip(values.chunks_exact_mut(columns.len())) {
                let x = &self.codes[row];
                let saved =
                    dispatch!(vector_level(), simd => self.saved(simd, x, &profile, &mut downward));
                for (&place, saved) in group.iter().zip(saved) {
                    let unpaired = self.as_row[row] + self.as_column[columns[place]];
                    values[place] = (unpaired - self.unit * saved as f64).into();
                }
            }
        }
        // A table that was told to stop is unfinished.
        limits::proceed()?;
        Ok(values)
    }
}
