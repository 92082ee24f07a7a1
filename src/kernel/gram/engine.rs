//! What a strategy becomes once it is prepared for the data.

use std::ops::Range;

use rayon::prelude::*;

use crate::base::Result;
use crate::kernel::evaluate::Weigher;

/// A rectangle of the matrix, to be added to.
pub struct Block<'a> {
    /// The operands that are its rows.
    pub rows: Range<usize>,
    /// The operands that are its columns.
    pub columns: Range<usize>,
    /// The entries, row by row, from the first row's first column on.
    pub values: &'a mut [f64],
    /// The distance in `values` from one row to the next.
    pub stride: usize,
}

impl Block<'_> {
    /// Returns the entries of an operand among the rows.
    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [f64] {
        debug_assert!(self.rows.contains(&row));
        &mut self.values[(row - self.rows.start) * self.stride..][..self.columns.len()]
    }
}

/// A strategy made ready for the data.
///
/// An entry's bits must not depend on the block that it is computed in. That is what makes a matrix
/// the same whatever the threads, and whichever rows are asked for.
pub trait Engine: Send + Sync {
    /// Adds `scale` times the kernel's values. It may leave them unfinished if work is to stop.
    fn add(&self, scale: f64, block: &mut Block) -> Result<()>;

    /// Returns K(x, x) for each of the `count` operands, rows and columns alike.
    fn diagonal(&self, count: usize) -> Result<Vec<f64>>;
}

/// The engine that rounds a weigher's values to `f64`.
pub struct Rounded(pub Box<dyn Weigher>);

impl Engine for Rounded {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let rows: Vec<usize> = block.rows.clone().collect();
        let columns: Vec<usize> = block.columns.clone().collect();
        let values = self.0.weigh(&rows, &columns)?;
        for (&row, values) in rows.iter().zip(values.chunks(columns.len().max(1))) {
            for (sum, value) in block.row(row).iter_mut().zip(values) {
                *sum += scale * value.to_f64();
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}

/// Returns a rectangle of an engine's values, row by row.
pub fn values_of(
    engine: &dyn Engine,
    rows: Range<usize>,
    columns: Range<usize>,
) -> Result<Vec<f64>> {
    let mut values = vec![0.0; rows.len() * columns.len()];
    engine.add(1.0, &mut Block { rows, stride: columns.len(), columns, values: &mut values })?;
    Ok(values)
}

/// Returns the diagonal of an engine that can take any operand as a column.
pub fn own_entries(engine: &dyn Engine, count: usize) -> Result<Vec<f64>> {
    let own_entry = |at: usize| Ok(values_of(engine, at..at + 1, at..at + 1)?[0]);
    (0..count).into_par_iter().map(own_entry).collect()
}
