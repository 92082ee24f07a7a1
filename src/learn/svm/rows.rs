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

type Row = Arc<[f32]>;

pub struct Rows {
    store: Store,
    pub diagonal: Vec<f64>,
    /// The operands whose K(x, x) is zero.
    pub null_operands: Vec<usize>,
}

enum Store {
    Whole(Vec<Row>),
    Cached(Box<Gram>, Mutex<Cache>),
}

struct Cache {
    /// Each row held, with the time of its last use.
    rows: Vec<Option<(u64, Row)>>,
    by_time: BTreeMap<u64, usize>,
    capacity: usize,
}

fn narrowed(values: &[f64]) -> Result<Row> {
    let row: Row = values.iter().map(|&value| value as f32).collect();
    if row.iter().fold(true, |all, value| all & value.is_finite()) {
        Ok(row)
    } else {
        Err(Failure::SolverRange)
    }
}

/// Refuses a K(x, x) so small that the entries which matter beside it would underflow in single
/// precision.
fn check_own_value(value: f64) -> Result<()> {
    let least = f64::from(f32::MIN_POSITIVE / f32::EPSILON);
    if value != 0.0 && value.abs() < least { Err(Failure::SolverRange) } else { Ok(()) }
}

impl Rows {
    /// `advance` is told how many more rows of a whole matrix are done.
    pub fn new(
        kernel: &Kernel<Real>,
        operands: &[Operand<Real>],
        normalize: bool,
        bytes: usize,
        advance: impl Fn(usize) + Send + Sync,
    ) -> Result<Self> {
        let (count, data) = (operands.len(), Data::new(operands.to_vec(), None));
        let capacity = (bytes / size_of::<f32>() / count).max(2);
        let options = Options {
            normalize,
            single_rows: capacity < count,
            tiny_entries: TinyEntries::Negligible,
            strategy: None,
        };
        let gram = Gram::new(kernel, &data, options)?;
        let (diagonal, store) = if capacity < count {
            let cache = Cache { rows: vec![None; count], by_time: BTreeMap::new(), capacity };
            let diagonal = gram.diagonal()?;
            diagonal.iter().try_for_each(|&own| check_own_value(own))?;
            (diagonal, Store::Cached(gram.into(), cache.into()))
        } else {
            let mut rows: Vec<Row> = Vec::new();
            let encode = |first: usize, values: &[f64], strip: &mut Vec<Result<Row>>| {
                let row = |(at, row): (usize, &[f64])| {
                    check_own_value(row[at]).and_then(|()| narrowed(row))
                };
                *strip = (first..).zip(values.chunks(count)).map(row).collect();
            };
            gram.stream(0..count, encode, |_, strip| {
                advance(strip.len());
                strip.iter().try_for_each(|row| row.clone().map(|row| rows.push(row)))
            })?;
            ((0..count).map(|at| rows[at][at].into()).collect(), Store::Whole(rows))
        };
        Ok(Self {
            null_operands: (0..count).filter(|&at| diagonal[at] == 0.0).collect(),
            diagonal,
            store,
        })
    }

    /// Whether every row is at hand, so that several solvers can run without taking each other's
    /// away.
    pub fn is_whole(&self) -> bool {
        matches!(self.store, Store::Whole(_))
    }

    pub fn row(&self, at: usize) -> Result<Row> {
        let (gram, cache) = match &self.store {
            Store::Whole(rows) => return Ok(rows[at].clone()),
            Store::Cached(gram, cache) => (gram, cache),
        };
        let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
        let held = lock().rows[at].clone();
        let row = held.map_or_else(|| narrowed(&gram.row(at)?), |(_, row)| Ok(row))?;
        lock().touch(at, row.clone());
        Ok(row)
    }
}

impl Cache {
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
    }
}
