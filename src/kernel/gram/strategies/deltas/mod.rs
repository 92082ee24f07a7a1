//! Edit distances, by the differences between neighbouring cells of their table.
//!
//! **Idea.** Deleting all of x and inserting all of y is one alignment. Pairing two symbols instead
//! *saves* the cost of deleting one and inserting the other, less its own, and the best alignment
//! saves most. What the prefixes can save grows from a cell to its neighbour by at least nothing,
//! and by at most the largest saving. So however long the strings are, these differences fit the
//! bytes of [`tiles`], or even the two [`bits`] that unit costs need.
//!
//! **Fits** a global [`Alignment`] in (min, +) that can always delete and insert every symbol, at
//! costs that do not depend on the step before, if the savings are small multiples of one unit.
//!
//! **Costs** O(|x| |y| / 64) for a pair, or / 512 in bits.

mod bits;
mod tiles;

use std::sync::Arc;

use num_integer::Integer;

use crate::base::{Groups, Result, limits};
use crate::kernel::evaluate::Weigher;
use crate::kernel::gram::algebra::{Algebra, whole_scale};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::edits::{Alignment, Edits};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Sweep};
use crate::kernel::gram::steps::Steps;
use crate::weight::Wide;
use bits::Bits;
use tiles::Tiles;

/// The most vectors in the savings of all symbols against a group of columns.
const MOST_VECTORS: usize = 4 << 20;
/// Sums of costs below this are exact, however long the strings.
const LARGEST_COST: f64 = 1e6;

/// Offers to compute the differences, if the core is an edit distance and they fit a byte.
pub fn sweep(steps: &Steps, corpus: &Corpus) -> Option<Sweep> {
    let symbols = corpus.alphabet.len();
    if steps.algebra != Algebra::MinPlus
        || steps.skips != Skips::NONE
        || symbols * corpus.longest() > MOST_VECTORS
    {
        return None;
    }
    let alignment = Alignment::new(steps)?;
    let edits = &alignment.after_pair;
    if alignment.after_deletion != *edits || alignment.after_insertion != *edits {
        return None;
    }
    let fixed = alignment.start_as_pair(steps.algebra)? + edits.end;
    let (savings, unit) = savings_in_units(edits)?;

    let total = |costs: &[f64], string: &[u32]| -> f64 {
        string.iter().map(|&code| costs[code as usize]).sum()
    };
    let costs = Costs {
        unit,
        as_row: corpus.codes.iter().map(|x| fixed + total(&edits.deletions, x)).collect(),
        as_column: corpus.codes.iter().map(|y| total(&edits.insertions, y)).collect(),
    };
    Some(match Bits::new(&savings, symbols) {
        Some(bits) => sweep_by(bits, "two bits", costs, corpus),
        None => sweep_by(Tiles::new(&savings, symbols), "one byte", costs, corpus),
    })
}

/// Returns what each pair saves as a multiple of the largest possible unit, and that unit. Returns
/// `None` if some symbol cannot be deleted or inserted, or some multiple does not fit a byte.
fn savings_in_units(edits: &Edits) -> Option<(Vec<u8>, f64)> {
    let gaps = edits.deletions.iter().chain(&edits.insertions);
    if gaps.clone().any(|cost| cost.abs() >= LARGEST_COST) {
        return None;
    }
    let scale = whole_scale(gaps.chain(&edits.pairs).copied())?;
    let symbols = edits.deletions.len();
    let mut savings = Vec::new();
    for (at, pair) in edits.pairs.iter().enumerate() {
        let saving = edits.deletions[at / symbols] + edits.insertions[at % symbols] - pair;
        savings.push(u32::try_from((saving * scale).max(0.0) as u64).ok()?);
    }
    let unit = savings.iter().fold(0, |unit: u32, saving| unit.gcd(saving)).max(1);
    let multiples = savings.iter().map(|saving| u8::try_from(saving / unit).ok());
    Some((multiples.collect::<Option<_>>()?, f64::from(unit) / scale))
}

/// Returns the offer of one way to find the savings. `size` tells the user what a difference takes.
fn sweep_by<T: Savings + 'static>(savings: T, size: &str, costs: Costs, corpus: &Corpus) -> Sweep {
    Sweep {
        strategy: Strategy::Deltas,
        how: format!("an edit distance, by differences of {size}"),
        cost: Cost::of_pairing(
            T::CELL_COST * corpus.vector_cells(T::LANES) + 10.0 * corpus.pairs(),
        ),
        weigher: Box::new(Deltas { savings, costs, codes: corpus.codes.clone() }),
    }
}

/// A way to find the units that the best alignments save.
trait Savings: Send + Sync {
    /// The most columns that it takes at once.
    const LANES: usize;
    /// The nanoseconds for one cell of all those columns.
    const CELL_COST: f64;

    /// Prepares for some columns. The result takes a row, and sets the units saved with each column.
    fn against(&self, columns: &[&[u32]]) -> impl FnMut(&[u32], &mut [u64]);
}

/// What turns the units saved into a distance.
struct Costs {
    /// The cost that a unit stands for.
    unit: f64,
    /// For each operand, the cost of deleting it, and of the core's start and end.
    as_row: Vec<f64>,
    /// For each operand, the cost of inserting it.
    as_column: Vec<f64>,
}

/// The engine of this strategy.
struct Deltas<T> {
    /// The way to find the units saved.
    savings: T,
    /// What turns those into a distance.
    costs: Costs,
    /// The operands.
    codes: Arc<Groups<u32>>,
}

impl<T: Savings> Weigher for Deltas<T> {
    fn weigh(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<Wide>> {
        let Costs { unit, as_row, as_column } = &self.costs;
        let mut values = vec![Wide::ZERO; rows.len() * columns.len()];
        let mut places: Vec<usize> = (0..columns.len()).collect();
        places.sort_by_key(|&place| self.codes[columns[place]].len());
        for group in places.rchunks(T::LANES) {
            let strings: Vec<_> = group.iter().map(|&place| &self.codes[columns[place]]).collect();
            let mut run = self.savings.against(&strings);
            let mut saved = vec![0; group.len()];
            for (&row, values) in rows.iter().zip(values.chunks_exact_mut(columns.len())) {
                run(&self.codes[row], &mut saved);
                for (&place, &saved) in group.iter().zip(&saved) {
                    let unpaired = as_row[row] + as_column[columns[place]];
                    values[place] = (unpaired - unit * saved as f64).into();
                }
            }
        }
        // A table that was told to stop is unfinished.
        limits::proceed()?;
        Ok(values)
    }
}
