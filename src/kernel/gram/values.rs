//! A kernel's values as weights, in any semiring and with no bound on their range.

use rayon::prelude::*;

use super::data::Data;
use super::matrix::Gram;
use super::options::Options;
use super::range::floating;
use super::shortcuts::{self, is_worth_analysing};
use crate::base::{Failure, Result, limits};
use crate::kernel::{Evaluator, Kernel};
use crate::strings::StringMachine;
use crate::weight::{Real, Weight};

/// The number of pairs of positions from which planning repays its time.
const WORTH_PLANNING: usize = 50_000;

impl<W: Weight> Kernel<W> {
    /// Returns the matrix, row by row, as weights. The strategies compute it where `f64` holds it.
    pub fn values(&self, data: &Data<W>) -> Result<Vec<W>> {
        let cells = data.cells();
        let is_large = cells >= WORTH_PLANNING;
        let is_worth_planning = |machine: &&StringMachine<W>| {
            machine.has_composition() || is_worth_analysing(machine, cells)
        };
        if is_large
            && let Some((kernel, real_data)) = floating(self, data)
            && self.machines().iter().all(is_worth_planning)
            && let Some(values) = planned_matrix(kernel, real_data)?
        {
            return values.into_iter().map(|value| W::from_number(&value.into())).collect();
        }

        let evaluator = if is_large {
            shortcuts::evaluator(self, data, Options::default(), cells)?
        } else {
            Evaluator::new(self, data.operands.clone(), cells)?
        };
        if data.is_square() {
            return Ok(self.matrix_by(&evaluator)?.concat());
        }
        let columns: Vec<usize> = (0..data.column_count).collect();
        let row = |row| evaluator.block(&[row], &columns);
        let rows: Vec<Vec<W>> = data.rows().into_par_iter().map(row).collect::<Result<_>>()?;
        Ok(rows.concat())
    }
}

/// Returns the matrix, row by row, by the planner's strategies, or `None` if `f64` cannot hold it.
fn planned_matrix(kernel: &Kernel<Real>, data: &Data<Real>) -> Result<Option<Vec<f64>>> {
    let (height, _) = data.shape();
    let mut values = Vec::new();
    let encode = |_: usize, _: &[f64], _: &mut ()| {};
    let keep = |strip: &[f64], _: &()| {
        values.extend_from_slice(strip);
        Ok(())
    };
    let outcome = Gram::new(kernel, data, Options::default())
        .and_then(|gram| gram.stream(0..height, encode, keep));
    match outcome {
        Ok(()) => Ok(Some(values)),
        Err(Failure::Overflow | Failure::Underflow) => {
            // A strategy that was told to stop leaves its values unfinished.
            limits::proceed()?;
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
