//! How a matrix is cut into strips of rows, and how a symmetric one is mirrored among them.
//!
//! A strip of a symmetric matrix computes its entries from the diagonal to the right, and leaves a
//! transposed *tile* for each later strip, which copies it to the left of its own diagonal. To
//! bound the tiles that wait, this happens only within a *band* of rows: what lies left of the band
//! is computed. A run over only some rows first computes what the band's earlier rows would have
//! left for them, so its entries have the bits of a run over all.

use std::ops::Range;

use super::matrix::Gram;
use crate::base::Result;

/// The most rows in a band. Its tiles hold a quarter of its square at most, which is 288 MB.
const BAND: usize = 12_000;
/// Strips are a multiple of this many rows, where they can be: the dense product takes six at once.
const ROWS_AT_ONCE: usize = 6;

/// The strips of one run.
pub struct Strips<'a> {
    /// The matrix that they are part of.
    gram: &'a Gram,
    /// The rows that the caller asked for.
    wanted: Range<usize>,
    /// The number of rows in a full band, which is a whole number of strips.
    band_height: usize,
    /// The rows of each strip.
    pub rows: Vec<Range<usize>>,
    /// The first strip of wanted rows. Those before it only leave tiles.
    pub first_wanted: usize,
}

impl<'a> Strips<'a> {
    /// Cuts the wanted rows of a matrix, and the earlier ones that they are mirrored from.
    pub fn new(gram: &'a Gram, wanted: Range<usize>) -> Self {
        let height = strip_height(gram);
        let band_height = BAND / height * height;
        let mut rows = Vec::new();
        if gram.mirrored && !wanted.is_empty() {
            rows = cut(wanted.start - wanted.start % band_height..wanted.start, height);
        }
        let first_wanted = rows.len();
        rows.extend(cut(wanted.clone(), height));
        Self { gram, wanted, band_height, rows, first_wanted }
    }

    /// Returns the band that a strip lies in, as far as the last wanted row.
    fn band(&self, strip: usize) -> Range<usize> {
        let row = self.rows[strip].start;
        let start = row - row % self.band_height;
        start..self.wanted.end.min(start + self.band_height)
    }

    /// Fills `values` with the rows of a strip. What is mirrored, or not needed, is left zero.
    pub fn compute(&self, strip: usize, values: &mut Vec<f64>) -> Result<()> {
        let rows = &self.rows[strip];
        let width = self.gram.column_count;
        values.clear();
        values.resize(rows.len() * width, 0.0);

        let mut compute = |columns: Range<usize>| {
            let corner = &mut values[columns.start..];
            self.gram.compute(rows.clone(), columns, corner, width)
        };
        if !self.gram.mirrored {
            compute(0..width)
        } else if strip < self.first_wanted {
            compute(self.wanted.start..self.band(strip).end)
        } else {
            compute(0..self.band(strip).start)?;
            compute(rows.start..width)
        }
    }

    /// Returns the first strip that a strip may leave a tile for.
    pub fn first_heir(&self, strip: usize) -> usize {
        self.first_wanted.max(strip + 1)
    }

    /// Returns the tiles that a strip leaves, for its first heir and the rest of its band.
    pub fn tiles(&self, strip: usize, values: &[f64]) -> Vec<Tile> {
        let band_end = self.band(strip).end;
        let heirs = self.rows[self.first_heir(strip)..].iter();
        heirs
            .take_while(|rows| rows.start < band_end)
            .map(|rows| Tile::new(values, self.gram.column_count, rows.clone()))
            .collect()
    }

    /// Fills in what lies between the start of the band and the diagonal, from the tiles that the
    /// earlier strips left and from the strip's own upper triangle.
    pub fn mirror(&self, strip: usize, tiles: &[Tile], values: &mut [f64]) {
        let rows = &self.rows[strip];
        let width = self.gram.column_count;
        let band_start = self.band(strip).start;
        for row in 0..rows.len() {
            let mut place = row * width + band_start;
            for tile in tiles {
                place += tile.copy_row(row, rows.len(), &mut values[place..]);
            }
            debug_assert_eq!(place, row * width + rows.start, "the tiles end at the strip");
            for above in 0..row {
                values[place + above] = values[above * width + rows.start + row];
            }
        }
    }
}

/// Returns the number of rows in a strip.
///
/// It is tall enough to reuse what is loaded for the columns; low enough to fit the cache, to waste
/// little on the diagonal and to keep all threads busy. It does not depend on the threads, so
/// neither do the results.
fn strip_height(gram: &Gram) -> usize {
    let width = gram.column_count.max(1);
    let entry_cost = gram.row_cost / width as f64;
    let for_cache: usize = if entry_cost < 12.0 { 48 } else { 192 };
    let for_threads = gram.rows.len() / 24;
    let for_memory = (4 << 20) / width;
    let for_progress = (2e9 / gram.row_cost.max(1.0)) as usize;
    let height = for_cache.min(for_threads).min(for_memory).min(for_progress);
    if height < ROWS_AT_ONCE { height.max(1) } else { height / ROWS_AT_ONCE * ROWS_AT_ONCE }
}

/// Cuts some rows at the multiples of `height`.
fn cut(rows: Range<usize>, height: usize) -> Vec<Range<usize>> {
    let mut strips = Vec::new();
    let mut start = rows.start;
    while start < rows.end {
        let end = rows.end.min(start - start % height + height);
        strips.push(start..end);
        start = end;
    }
    strips
}

/// Part of a strip, transposed. Touching fresh memory is much of the cost of mirroring, so it is
/// kept as small as it can be.
#[derive(Clone)]
pub enum Tile {
    /// Values that single precision holds exactly, as it does most counts.
    Narrow(Vec<f32>),
    /// Any values.
    Wide(Vec<f64>),
}

impl Tile {
    /// Transposes some columns of a strip whose rows have `width` values.
    fn new(values: &[f64], width: usize, columns: Range<usize>) -> Self {
        let rows = values.chunks_exact(width).map(|row| &row[columns.clone()]);
        if rows.clone().all(is_narrow) {
            Self::Narrow(transpose(rows, columns.len(), |value| value as f32))
        } else {
            Self::Wide(transpose(rows, columns.len(), |value| value))
        }
    }

    /// Copies one of the tile's `height` rows to the start of `target`, and returns its length.
    fn copy_row(&self, row: usize, height: usize, target: &mut [f64]) -> usize {
        match self {
            Self::Narrow(values) => widen_row(values, row, height, target),
            Self::Wide(values) => widen_row(values, row, height, target),
        }
    }
}

/// Returns whether `f32` holds all values exactly. It has no branch, so that it runs on vectors.
fn is_narrow(values: &[f64]) -> bool {
    let mut all = true;
    for &value in values {
        all &= f64::from(value as f32) == value;
    }
    all
}

/// Returns the columns of some rows of `width` values, one after the other.
fn transpose<'a, T: Copy + Default>(
    rows: impl ExactSizeIterator<Item = &'a [f64]>,
    width: usize,
    convert: impl Fn(f64) -> T,
) -> Vec<T> {
    let height = rows.len();
    let mut columns = vec![T::default(); width * height];
    for (at, row) in rows.enumerate() {
        for (column, &value) in columns.chunks_exact_mut(height).zip(row) {
            column[at] = convert(value);
        }
    }
    columns
}

/// Does [`Tile::copy_row`] for either type of value.
fn widen_row<T: Copy + Into<f64>>(
    values: &[T],
    row: usize,
    height: usize,
    target: &mut [f64],
) -> usize {
    let width = values.len() / height;
    for (target, &value) in target.iter_mut().zip(&values[row * width..][..width]) {
        *target = value.into();
    }
    width
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_end_at_multiples_of_their_height() {
        assert_eq!(cut(4..14, 6), [4..6, 6..12, 12..14]);
        assert!(cut(6..6, 6).is_empty());
    }

    #[test]
    fn a_tile_gives_back_columns_to_the_bit() {
        for last in [6.0, 0.1] {
            let tile = Tile::new(&[1.0, 2.0, 3.0, 4.0, 5.0, last], 3, 1..3);
            assert_eq!(matches!(tile, Tile::Narrow(_)), last == 6.0);
            let mut target = [0.0; 3];
            assert_eq!(tile.copy_row(1, 2, &mut target), 2);
            assert_eq!(target, [3.0, last, 0.0]);
        }
    }
}
