//! A Gram matrix that is ready to be computed: an engine, and what is done to its values
//! afterwards.

use std::ops::Range;

use rayon::prelude::*;

use super::corpus::Corpus;
use super::data::Data;
use super::engine::{Block, Engine};
use super::options::{Options, TinyEntries};
use super::plan::Explanation;
use super::planner::plan_matrix;
use super::range::{SAFE, extreme_value, floating, out_of_range};
use super::shortcuts;
use super::strategies::pairs::Pairs;
use super::underflow::{Loss, Recheck};
use crate::base::{Failure, Result, limits};
use crate::kernel::{Kernel, Operand};
use crate::weight::{Real, Weight};

/// The nanoseconds to mirror one entry. An order-free plan that is cheaper computes both triangles.
const MIRROR_COST: f64 = 2.5;
/// The nanoseconds of work that repay handing it to another thread.
const WORTH_A_THREAD: f64 = 50_000.0;

/// A kernel prepared for some data, from which any part of the matrix can be computed.
pub struct Gram {
    /// The source of the values.
    engine: Box<dyn Engine>,
    /// The place of the rows among the operands.
    pub(super) rows: Range<usize>,
    /// The number of columns.
    pub(super) column_count: usize,
    /// Whether the lower triangle is better copied from the upper than computed.
    pub(super) mirrored: bool,
    /// The estimated nanoseconds for one row.
    pub(super) row_cost: f64,
    /// The factor 1/√K(x, x) of each operand, if the engine's values are still to be normalized.
    scales: Option<Vec<f64>>,
    /// The second opinion on tiny entries, if some may have underflowed.
    recheck: Option<Recheck>,
    /// Whether the diagonal is to be exactly one, as that of a normalized square matrix.
    unit_diagonal: bool,
    /// Whether values are costs, so that infinity is the semiring's zero and no overflow.
    has_costs: bool,
    /// The operands, columns first, whose K(x, x) is zero. They are known only when normalizing.
    pub null_operands: Vec<usize>,
}

impl Gram {
    /// Returns the strategies that [`Self::new`] would choose, and their estimated cost.
    pub fn explain<W: Weight>(
        kernel: &Kernel<W>,
        data: &Data<W>,
        options: Options,
    ) -> Result<Explanation> {
        if let Some((kernel, data)) = floating(kernel, data) {
            let corpus = Corpus::new(data, kernel.is_symmetric(), options);
            return Ok(plan_matrix(kernel, &corpus)?.explanation);
        }
        if W::SEMIRING.is_exact() {
            options.allow_pairs()?;
            return Ok(shortcuts::explanation(&[], W::SEMIRING, data.cells()));
        }
        let evaluator = shortcuts::evaluator(kernel, data, options, data.cells())?;
        Ok(shortcuts::explanation(&evaluator.shortcuts(), W::SEMIRING, data.cells()))
    }

    /// Returns what [`Self::explain`] says of random operands, after a description of them.
    pub fn explain_made_up<W: Weight>(kernel: &Kernel<W>) -> Result<String> {
        let (operands, description) = kernel.made_up_operands();
        let explanation = Self::explain(kernel, &Data::new(operands, None), Options::default())?;
        Ok(format!("for {description}\n{explanation}"))
    }

    /// Prepares a matrix: by the planner if `f64` can hold its terms, and else in the
    /// kernel's own arithmetic.
    pub fn new<W: Weight>(kernel: &Kernel<W>, data: &Data<W>, options: Options) -> Result<Self> {
        let has_costs = !W::zero().to_number().is_finite();
        if has_costs && options.normalize {
            return Err(Failure::CostNorm(W::SEMIRING.to_string()));
        }
        if let Some((kernel, data)) = floating(kernel, data)
            && let Some(gram) = Self::planned(kernel, data, options)?
        {
            return Ok(gram);
        }

        let evaluator = shortcuts::evaluator(kernel, data, options, data.cells())?;
        let explanation = shortcuts::explanation(&evaluator.shortcuts(), W::SEMIRING, data.cells());
        let pairs = Pairs::for_matrix(evaluator, data, options)?;
        let null_operands = pairs.null_operands();
        let pairing = explanation.estimate.pairing;
        Ok(Self {
            mirrored: data.is_square() && kernel.is_symmetric(),
            has_costs,
            null_operands,
            ..Self::of_engine(Box::new(pairs), pairing, data, options)
        })
    }

    /// Returns the matrix of an engine's values as they are. They take `pairing` nanoseconds.
    fn of_engine<W: Weight>(
        engine: Box<dyn Engine>,
        pairing: f64,
        data: &Data<W>,
        options: Options,
    ) -> Self {
        Self {
            engine,
            rows: data.rows(),
            column_count: data.column_count,
            mirrored: false,
            row_cost: pairing / data.rows.len().max(1) as f64,
            scales: None,
            recheck: None,
            unit_diagonal: options.normalize && data.is_square(),
            has_costs: false,
            null_operands: Vec::new(),
        }
    }

    /// Prepares a matrix by the planner. Returns `None` if it is to be normalized and some K(x, x)
    /// is beyond the range of `f64`.
    fn planned(kernel: &Kernel<Real>, data: &Data<Real>, options: Options) -> Result<Option<Self>> {
        let corpus = Corpus::new(data, kernel.is_symmetric(), options);
        let plan = plan_matrix(kernel, &corpus)?;
        let pairing = plan.explanation.estimate.pairing;
        let beats_mirroring = plan.is_order_free && pairing < corpus.pairs() * MIRROR_COST;

        let mut gram = Self::of_engine((plan.build)(&corpus)?, pairing, data, options);
        gram.mirrored = corpus.symmetric && data.is_square() && !beats_mirroring;
        if options.normalize {
            let diagonal = gram.engine.diagonal(data.operands.len())?;
            if extreme_value(kernel, data, &diagonal)?.is_some() {
                return Ok(None);
            }
            gram.normalize_by(&diagonal)?;
        }

        if options.tiny_entries == TinyEntries::Refused {
            gram.recheck = Recheck::new(kernel, data, gram.scales.as_deref())?;
        } else if data.is_square() && !options.normalize {
            gram.check_diagonal(kernel, data)?;
        }
        Ok(Some(gram))
    }

    /// Sets the scales from each operand's K(x, x), which is zero unless it is safe.
    fn normalize_by(&mut self, diagonal: &[f64]) -> Result<()> {
        let mut scales = Vec::with_capacity(diagonal.len());
        for (operand, &value) in diagonal.iter().enumerate() {
            if SAFE.contains(&value) {
                scales.push(value.sqrt().recip());
            } else if SAFE.contains(&-value) {
                return Err(Failure::NegativeNorm);
            } else {
                scales.push(0.0);
                self.null_operands.push(operand);
            }
        }
        self.scales = Some(scales);
        Ok(())
    }

    /// Fails if the kernel is one that can underflow, and `f64` cannot hold some K(x, x).
    fn check_diagonal(&self, kernel: &Kernel<Real>, data: &Data<Real>) -> Result<()> {
        let loss = Loss::of_kernel(kernel)?;
        let worst = data.operands.iter().map(|operand| loss.share(operand)).fold(0.0, f64::max);
        if !Loss::may_underflow(worst, worst) {
            return Ok(());
        }
        let diagonal = self.engine.diagonal(data.operands.len())?;
        match extreme_value(kernel, data, &diagonal)? {
            Some(value) => Err(out_of_range(value)),
            None => Ok(()),
        }
    }

    /// Returns 1/√K(x, x) for each operand, or zero where K(x, x) is zero.
    pub fn scales(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
        let mut of_long = Vec::new();
        let mut others = Vec::new();
        for operand in operands {
            let scale = kernel.scale_of_long(operand)?;
            if scale.is_none() {
                others.push(operand.clone());
            }
            of_long.push(scale);
        }
        let mut planned = Self::planned_scales(kernel, others)?.into_iter();
        Ok(of_long.into_iter().filter_map(|scale| scale.or_else(|| planned.next())).collect())
    }

    /// Returns the scales that a normalized matrix with these rows would use.
    fn planned_scales(kernel: &Kernel<Real>, rows: Vec<Operand<Real>>) -> Result<Vec<f64>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        // The planner only counts pairs, and a diagonal costs about as much as this many columns.
        let columns = rows[..rows.len().min(64)].to_vec();
        let options = Options {
            normalize: true,
            tiny_entries: TinyEntries::Negligible,
            ..Options::default()
        };
        let gram = Self::new(kernel, &Data::new(rows, Some(columns)), options)?;
        Ok(gram.scales.ok_or(Failure::Overflow)?.split_off(gram.rows.start))
    }

    /// Returns the diagonal of a square matrix.
    pub fn diagonal(&self) -> Result<Vec<f64>> {
        if !self.unit_diagonal {
            return self.engine.diagonal(self.column_count);
        }
        let mut ones = vec![1.0; self.column_count];
        for &operand in &self.null_operands {
            ones[operand] = 0.0;
        }
        Ok(ones)
    }

    /// Returns whether K(x, x) is known to be zero for every row.
    pub fn is_null(&self) -> Result<bool> {
        let diagonal = self.engine.diagonal(self.rows.end)?;
        Ok(diagonal[self.rows.clone()].iter().all(|&value| value == 0.0))
    }

    /// Computes part of the matrix, row by row, on this thread. If that is one of the pool, tiny
    /// entries must be negligible.
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Vec<f64>> {
        let width = columns.len();
        let mut values = vec![0.0; rows.len() * width];
        self.compute(rows, columns, &mut values, width)?;
        Ok(values)
    }

    /// Computes one row, on as many threads as its cost is worth. Tiny entries must be negligible.
    pub fn row(&self, row: usize) -> Result<Vec<f64>> {
        let worthwhile = (self.row_cost / WORTH_A_THREAD) as usize;
        let threads = worthwhile.clamp(1, rayon::current_num_threads());
        let width = self.column_count.div_ceil(threads);
        let mut values = vec![0.0; self.column_count];
        values.par_chunks_mut(width).enumerate().try_for_each(|(part, values)| {
            let first = part * width;
            self.compute(row..row + 1, first..first + values.len(), values, width)
        })?;
        Ok(values)
    }

    /// Computes a rectangle into zeros. `rows` count from the first row, `values` starts at the
    /// rectangle's corner, and its rows are `stride` apart.
    pub(super) fn compute(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        values: &mut [f64],
        stride: usize,
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        debug_assert!(columns.len() <= stride);
        let operands = self.rows.start + rows.start..self.rows.start + rows.end;
        let mut block = Block { rows: operands.clone(), columns: columns.clone(), values, stride };
        self.engine.add(1.0, &mut block)?;
        limits::proceed()?;
        for row in operands {
            self.finish_row(row, columns.clone(), block.row(row))?;
        }
        Ok(())
    }

    /// Normalizes and checks what the engine found for one operand against some columns.
    fn finish_row(&self, row: usize, columns: Range<usize>, values: &mut [f64]) -> Result<()> {
        // The check needs the values as the engine left them, and gives them normalized.
        let corrections = match &self.recheck {
            Some(recheck) => {
                recheck.corrections(row, columns.clone(), values, self.scales.as_deref())?
            }
            None => Vec::new(),
        };
        if let Some(scales) = &self.scales {
            let row_scale = scales[row];
            for (value, scale) in values.iter_mut().zip(&scales[columns.clone()]) {
                // Adding zero turns −0 into 0.
                *value = *value * (scale * row_scale) + 0.0;
            }
        }
        for (at, value) in corrections {
            values[at] = value;
        }

        if self.unit_diagonal && columns.contains(&row) && values[row - columns.start] > 0.0 {
            values[row - columns.start] = 1.0;
        }
        if !self.has_costs && !all_finite(values) {
            return Err(Failure::Overflow);
        }
        Ok(())
    }
}

/// Returns whether all values are finite. It has no branch, so that it runs on vectors.
fn all_finite(values: &[f64]) -> bool {
    let mut carries = 0;
    for value in values {
        // Adding one to an exponent of all ones, and only to that, carries into the sign.
        carries |= value.abs().to_bits() + (1 << 52);
    }
    carries >> 63 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_carry_finds_what_is_not_finite() {
        for value in
            [0.0, -0.0, f64::MAX, f64::MIN, 5e-324, f64::INFINITY, -f64::INFINITY, f64::NAN]
        {
            assert_eq!(all_finite(&[1.0, value, -2.0]), value.is_finite(), "{value}");
        }
    }
}
