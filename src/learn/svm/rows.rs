//! The rows of a Gram matrix, in single precision as the solver takes them, within a bound on
//! memory.
//!
//! A matrix that fits is computed once, as a triangle. A larger one is computed row by row as the
//! solver asks, and the rows used least recently are dropped.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::{Failure, Result};
use crate::kernel::gram::{Data, Gram, Options, TinyEntries};
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

/// One row, which stays alive for its user even once the cache has dropped it.
type Row = Arc<[f32]>;

/// A symmetric Gram matrix that gives out its rows.
pub struct Rows {
    /// Where the rows come from.
    store: Store,
    /// The value K(x, x) of each operand.
    pub diagonal: Vec<f64>,
}

/// Where rows come from.
enum Store {
    /// Every row is held.
    Whole(Vec<Row>),
    /// Rows are computed on demand, and some are held.
    Cached(Box<Gram>, Mutex<Cache>),
}

/// The rows that were used most recently.
struct Cache {
    /// Each row held, with the time of its last use.
    rows: Vec<Option<(u64, Row)>>,
    /// The number of each row held, by that time.
    by_time: BTreeMap<u64, usize>,
    /// The most rows that are held.
    capacity: usize,
}

/// Converts a row to single precision, unless a value is too large for that.
fn narrowed(values: &[f64]) -> Result<Row> {
    let row: Row = values.iter().map(|&value| value as f32).collect();
    // With no early exit, this loop vectorizes.
    let mut are_finite = true;
    for value in row.iter() {
        are_finite &= value.is_finite();
    }
    if are_finite { Ok(row) } else { Err(Failure::SolverRange) }
}

/// Refuses a K(x, x) so small that the entries which matter beside it would underflow in single
/// precision.
fn check_own_value(value: f64) -> Result<()> {
    let least = f64::from(f32::MIN_POSITIVE / f32::EPSILON);
    if value != 0.0 && value.abs() < least { Err(Failure::SolverRange) } else { Ok(()) }
}

/// Computes all `count` rows of a matrix.
fn all_rows(gram: &Gram, count: usize, advance: &(dyn Fn(usize) + Sync)) -> Result<Vec<Row>> {
    let encode = |first: usize, values: &[f64], strip: &mut Vec<Result<Row>>| {
        strip.clear();
        for (at, row) in (first..).zip(values.chunks(count)) {
            strip.push(check_own_value(row[at]).and_then(|()| narrowed(row)));
        }
    };
    let mut rows = Vec::new();
    gram.stream(0..count, encode, |_, strip| {
        advance(strip.len());
        for row in strip {
            rows.push(row.clone()?);
        }
        Ok::<_, Failure>(())
    })?;
    Ok(rows)
}

impl Rows {
    /// Prepares a matrix of which `bytes` may be held. `advance` is told how many more rows of a
    /// whole matrix are done.
    pub fn new(
        kernel: &Kernel<Real>,
        operands: &[Operand<Real>],
        normalize: bool,
        bytes: usize,
        advance: &(dyn Fn(usize) + Sync),
    ) -> Result<Self> {
        let count = operands.len();
        // Each step of the solver needs two rows.
        let capacity = (bytes / size_of::<f32>() / count).max(2);
        let fits = count <= capacity;
        let options = Options {
            normalize,
            single_rows: !fits,
            tiny_entries: TinyEntries::Negligible,
            strategy: None,
        };
        let data = Data::new(operands.to_vec(), None);
        let gram = Gram::new(kernel, &data, options)?;

        if fits {
            let rows = all_rows(&gram, count, advance)?;
            let diagonal = (0..count).map(|at| rows[at][at].into()).collect();
            return Ok(Self { store: Store::Whole(rows), diagonal });
        }
        let diagonal = gram.diagonal()?;
        for &own in &diagonal {
            check_own_value(own)?;
        }
        let cache = Mutex::new(Cache::new(count, capacity));
        Ok(Self { store: Store::Cached(Box::new(gram), cache), diagonal })
    }

    /// Tells whether every row is at hand, so that several solvers can run without taking each
    /// other's away.
    pub fn is_whole(&self) -> bool {
        matches!(self.store, Store::Whole(_))
    }

    /// Returns one row, computing it if it is not held.
    pub fn row(&self, at: usize) -> Result<Row> {
        let (gram, cache) = match &self.store {
            Store::Whole(rows) => return Ok(rows[at].clone()),
            Store::Cached(gram, cache) => (gram, cache),
        };
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        // The lock is not held while a row is computed.
        let held = lock().rows[at].clone();
        let row = match held {
            Some((_, row)) => row,
            None => narrowed(&gram.row(at)?)?,
        };
        lock().touch(at, row.clone());
        Ok(row)
    }
}

impl Cache {
    /// Makes an empty cache for `capacity` of `count` rows.
    fn new(count: usize, capacity: usize) -> Self {
        Self { rows: vec![None; count], by_time: BTreeMap::new(), capacity }
    }

    /// Holds a row as the one used last, and drops the oldest if there are then too many.
    fn touch(&mut self, at: usize, row: Row) {
        let now = self.by_time.last_key_value().map_or(0, |(last, _)| last + 1);
        self.by_time.insert(now, at);
        if let Some((earlier, _)) = self.rows[at].replace((now, row)) {
            self.by_time.remove(&earlier);
        } else if self.by_time.len() > self.capacity
            && let Some((_, oldest)) = self.by_time.pop_first()
        {
            self.rows[oldest] = None;
        }
        debug_assert!(self.by_time.len() <= self.capacity);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cache_holds_the_rows_used_last() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut cache = Cache::new(8, 3);
        let mut recent = Vec::new();
        for _ in 0..100 {
            let at = random.usize(..8);
            cache.touch(at, Row::from([0.0]));
            recent.retain(|&other| other != at);
            recent.insert(0, at);
            recent.truncate(3);
            for (row, held) in cache.rows.iter().enumerate() {
                assert_eq!(held.is_some(), recent.contains(&row));
            }
        }
    }
}
