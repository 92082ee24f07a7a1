//! Computes a matrix in strips of rows, on all threads, and hands the strips on in order.
//!
//! Only one strip for each thread is held, and the part of the upper triangle that is still to be
//! mirrored. That part is bounded by mirroring only within bands of rows. A run over only some rows
//! first computes what the band's earlier rows would have left for them, so its entries have the
//! bits of a run over all.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::{Block, Gram};
use crate::base::context::Membership;
use crate::base::{Failure, limits};

/// Nanoseconds to mirror one entry. An order-free strategy that is cheaper computes both triangles.
pub const MIRROR_COST: f64 = 2.5;
/// Mirroring a band holds a quarter of its square at most: 288 MB.
const BAND: usize = 12_000;
/// Strips are a multiple of this many rows, where they can be: the dense product takes six at once.
const ROWS_AT_ONCE: usize = 6;

/// Part of a strip, transposed. It is narrow where that loses nothing, as with most counts, since
/// touching fresh memory is much of the cost of mirroring.
#[derive(Clone)]
enum Tile {
    Narrow(Vec<f32>),
    Wide(Vec<f64>),
}

fn transpose<'a, T: Copy + Default>(
    rows: impl ExactSizeIterator<Item = &'a [f64]>,
    width: usize,
    convert: impl Fn(f64) -> T,
) -> Vec<T> {
    let height = rows.len();
    let mut tile = vec![T::default(); width * height];
    for (at, row) in rows.enumerate() {
        tile.chunks_exact_mut(height).zip(row).for_each(|(line, &value)| line[at] = convert(value));
    }
    tile
}

/// Copies one of a tile's `height` rows to the start of `target`, and returns its length.
fn copy_row<T: Copy + Into<f64>>(
    tile: &[T],
    at: usize,
    height: usize,
    target: &mut [f64],
) -> usize {
    let width = tile.len() / height;
    target
        .iter_mut()
        .zip(&tile[at * width..][..width])
        .for_each(|(target, &value)| *target = value.into());
    width
}

/// What the threads share.
struct Turns<C, E> {
    /// The strips before this one have left their tiles.
    published: usize,
    /// For each strip, the transposed tiles that earlier strips of its band computed for it, in
    /// order.
    tiles: Vec<Vec<Tile>>,
    failure: Option<E>,
    /// The strips before this one have been consumed.
    consumed: usize,
    /// Absent while it is running.
    consumer: Option<C>,
}

struct Shared<C, E> {
    turns: Mutex<Turns<C, E>>,
    changed: Condvar,
}

impl<C, E> Shared<C, E> {
    /// `None` once any thread has failed.
    fn wait(&self, ready: impl Fn(&Turns<C, E>) -> bool) -> Option<MutexGuard<'_, Turns<C, E>>> {
        let turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        let turns =
            self.changed.wait_while(turns, |turns| turns.failure.is_none() && !ready(turns));
        Some(turns.unwrap_or_else(PoisonError::into_inner)).filter(|turns| turns.failure.is_none())
    }

    fn update(&self, change: impl FnOnce(&mut Turns<C, E>)) {
        change(&mut self.turns.lock().unwrap_or_else(PoisonError::into_inner));
        self.changed.notify_all();
    }
}

/// Ends the other threads' waiting if this one panics, so that the panic ends the job and does not
/// hang it.
struct WakeOnPanic<'a, C, E: From<Failure>>(&'a Shared<C, E>);

impl<C, E: From<Failure>> Drop for WakeOnPanic<'_, C, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.update(|turns| _ = turns.failure.get_or_insert(Failure::Interrupted.into()));
        }
    }
}

impl Gram {
    /// Calls `encode` on any thread with the number of a strip's first row and its values, and then
    /// `consume`, strip by strip in order, with the values and what `encode` left in its buffer.
    pub fn stream<B: Default, E: From<Failure> + Send>(
        &self,
        wanted: Range<usize>,
        encode: impl Fn(usize, &[f64], &mut B) + Sync,
        consume: impl FnMut(&[f64], &B) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (height, width) = (self.strip_height(), self.column_count);
        let band_of = |row: usize| {
            let size = BAND / height * height;
            row - row % size..wanted.end.min(row - row % size + size)
        };
        let cut = |rows: Range<usize>| {
            let starts =
                rows.clone().filter(move |&row| row == rows.start || row.is_multiple_of(height));
            starts.map(move |start| start..rows.end.min(start - start % height + height))
        };
        let before = cut(if self.mirrored && !wanted.is_empty() {
            band_of(wanted.start).start..wanted.start
        } else {
            0..0
        });
        let (first, strips): (_, Vec<_>) =
            (before.clone().count(), before.chain(cut(wanted.clone())).collect());
        let count = strips.len();
        let turns = Turns {
            published: 0,
            tiles: vec![Vec::new(); count],
            failure: None,
            consumed: first,
            consumer: Some(consume),
        };
        let (shared, next) =
            (Shared { turns: Mutex::new(turns), changed: Condvar::new() }, AtomicUsize::new(0));
        let work = || -> Option<()> {
            let _guard = WakeOnPanic(&shared);
            let (mut values, mut buffer) = (Vec::new(), B::default());
            let fail = |error: E| shared.update(|turns| _ = turns.failure.get_or_insert(error));
            loop {
                let strip = next.fetch_add(1, Ordering::Relaxed);
                let (rows, is_wanted) = (strips.get(strip)?, strip >= first);
                let band = band_of(rows.start);
                values.clear();
                values.resize(rows.len() * width, 0.0);
                let parts = match (self.mirrored, is_wanted) {
                    (true, true) => [0..band.start, rows.start..width],
                    (true, false) => [0..0, wanted.start..band.end],
                    (false, _) => [0..0, 0..width],
                };
                let compute = |columns: Range<usize>| {
                    self.compute(rows, columns.clone(), &mut values[columns.start..], width)
                };
                parts.into_iter().try_for_each(compute).map_err(|error| fail(error.into())).ok()?;
                if self.mirrored {
                    let after = first.max(strip + 1);
                    let later = strips[after..].iter().take_while(|rows| rows.start < band.end);
                    let later: Vec<_> =
                        later.map(|rows| self.transposed(&values, rows.clone())).collect();
                    let mut turns = shared.wait(|turns| turns.published == strip)?;
                    turns.tiles[after..]
                        .iter_mut()
                        .zip(later)
                        .for_each(|(tiles, tile)| tiles.push(tile));
                    let earlier = std::mem::take(&mut turns.tiles[strip]);
                    drop(turns);
                    shared.update(|turns| turns.published += 1);
                    if !is_wanted {
                        continue;
                    }
                    self.mirror(rows, band.start, &earlier, &mut values);
                }
                encode(rows.start, &values, &mut buffer);
                let mut consume = shared.wait(|turns| turns.consumed == strip)?.consumer.take()?;
                consume(&values, &buffer).map_err(fail).ok()?;
                shared
                    .update(|turns| (turns.consumed, turns.consumer) = (strip + 1, Some(consume)));
            }
        };
        // Threads of our own, since these wait for each other, which the tasks of a work-stealing
        // pool must not.
        let membership = Membership::current();
        std::thread::scope(|scope| {
            for _ in 1..rayon::current_num_threads().min(count) {
                let _ = std::thread::Builder::new().spawn_scoped(scope, || {
                    membership.join();
                    work()
                });
            }
            work();
        });
        shared
            .turns
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .failure
            .map_or(Ok(()), Err)
    }

    /// Tall enough to reuse what is loaded for the columns; low enough to fit the cache, to waste
    /// little on the diagonal and to keep all threads busy. It does not depend on the threads, so
    /// neither do the results.
    fn strip_height(&self) -> usize {
        let entry_cost = self.row_cost / self.column_count.max(1) as f64;
        let for_cache = if entry_cost < 12.0 { 48 } else { 192 };
        let height = for_cache
            .min(self.rows.len() / 24)
            .min((4 << 20) / self.column_count.max(1))
            .min((2e9 / self.row_cost.max(1.0)) as usize);
        if height < ROWS_AT_ONCE { height.max(1) } else { height / ROWS_AT_ONCE * ROWS_AT_ONCE }
    }

    /// Part of the matrix, row by row, on this thread. Tiny entries must be negligible if that is
    /// one of the pool.
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Vec<f64>, Failure> {
        let mut values = vec![0.0; rows.len() * columns.len()];
        self.compute(&rows, columns.clone(), &mut values, columns.len()).map(|()| values)
    }

    /// One row, on as many threads as its cost is worth. Tiny entries must be negligible.
    pub fn row(&self, row: usize) -> Result<Vec<f64>, Failure> {
        const WORTH_A_THREAD: f64 = 50_000.0;
        let threads =
            ((self.row_cost / WORTH_A_THREAD) as usize).clamp(1, rayon::current_num_threads());
        let (mut values, width) =
            (vec![0.0; self.column_count], self.column_count.div_ceil(threads));
        let part = |(at, values): (usize, &mut [f64])| {
            self.compute(&(row..row + 1), at * width..at * width + values.len(), values, width)
        };
        values.par_chunks_mut(width).enumerate().try_for_each(part).map(|()| values)
    }

    /// `rows` count from the first row, and `values` starts at the first of the columns.
    fn compute(
        &self,
        rows: &Range<usize>,
        columns: Range<usize>,
        values: &mut [f64],
        stride: usize,
    ) -> Result<(), Failure> {
        if columns.is_empty() {
            return Ok(());
        }
        let operands = self.rows.start + rows.start..self.rows.start + rows.end;
        let mut block = Block { rows: operands.clone(), values, columns: columns.clone(), stride };
        self.engine.add(1.0, &mut block)?;
        limits::proceed()?;
        for row in operands {
            let values = block.row(row);
            let mut corrections = Vec::new();
            if let Some(recheck) = &self.recheck {
                for (at, column) in columns.clone().enumerate() {
                    let scales = self
                        .scales
                        .as_ref()
                        .map_or([1.0; 2], |scales| [scales[row], scales[column]]);
                    corrections.extend(
                        recheck
                            .corrected(row, column, values[at], scales)?
                            .map(|value| (at, value)),
                    );
                }
            }
            if let Some(scales) = &self.scales {
                values
                    .iter_mut()
                    .zip(&scales[columns.clone()])
                    .for_each(|(value, scale)| *value = *value * (scale * scales[row]) + 0.0);
            }
            for (at, value) in corrections {
                values[at] = value;
            }
            if self.unit_diagonal && columns.contains(&row) && values[row - columns.start] > 0.0 {
                values[row - columns.start] = 1.0;
            }
            // Adding one to an exponent of all ones, and only to that, carries into the sign.
            if !self.has_costs
                && values.iter().fold(0, |all, value| all | (value.abs().to_bits() + (1 << 52)))
                    >> 63
                    == 1
            {
                return Err(Failure::Overflow);
            }
        }
        Ok(())
    }

    fn transposed(&self, values: &[f64], columns: Range<usize>) -> Tile {
        let rows = values.chunks_exact(self.column_count).map(|row| &row[columns.clone()]);
        let is_narrow = |row: &[f64]| {
            row.iter().fold(true, |all, &value| all & (f64::from(value as f32) == value))
        };
        if rows.clone().all(is_narrow) {
            Tile::Narrow(transpose(rows, columns.len(), |value| value as f32))
        } else {
            Tile::Wide(transpose(rows, columns.len(), |value| value))
        }
    }

    /// Fills in what lies left of the diagonal, from the start of the band.
    fn mirror(&self, rows: &Range<usize>, band_start: usize, tiles: &[Tile], values: &mut [f64]) {
        for at in 0..rows.len() {
            let mut column = at * self.column_count + band_start;
            for tile in tiles {
                column += match tile {
                    Tile::Narrow(tile) => copy_row(tile, at, rows.len(), &mut values[column..]),
                    Tile::Wide(tile) => copy_row(tile, at, rows.len(), &mut values[column..]),
                };
            }
            (0..at).for_each(|above| {
                values[column + above] = values[above * self.column_count + rows.start + at]
            });
        }
    }
}
