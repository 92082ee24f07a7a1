//! Runs a dynamic program in narrow [`Lanes`], and again in wide ones where those fail.
//!
//! The narrow lanes are doubles for products, and 16 bits for whole costs. A result counts only if
//! they can be shown to have lost nothing. The wide lanes cannot fail, so no string is too long.

use std::sync::Arc;

use super::algebra::Algebra;
use super::lanes::{Costs, Lanes, MODERATE_BITS, Products, WideProducts};
use crate::base::{Groups, Result, limits};
use crate::kernel::evaluate::Weigher;
use crate::weight::Wide;

/// A dynamic program that can run in any kind of lanes.
pub trait Program: Send + Sync {
    /// The lanes in which it holds whole costs.
    type Short: Lanes;

    /// Prepares for some columns, shortest first, and for rows of up to some length. Every weight is
    /// multiplied by `scale`. The result gives a row's value with each column, or `None` if some
    /// product is not moderate.
    fn against<L: Lanes>(
        &self,
        columns: &[&[u32]],
        longest_row: usize,
        scale: f64,
    ) -> impl FnMut(&[u32]) -> Option<Vec<Wide>>;
}

/// Returns the number of steps within which moderate products cannot leave the range of `f64`, if
/// each changes them by at most so many bits. It is zero if even one is too many.
pub fn patience(bits_for_step: f64) -> usize {
    // The rest of the range is for the sum over all cells, and for digits that cancel.
    let room = f64::from(1023 - MODERATE_BITS - 30);
    (room / bits_for_step.max(1.0)) as usize
}

/// What it takes to compute costs in 16 bits. All but the scale count in scaled costs.
///
/// A sum that is cut off at the limit is too small from then on, but it cannot fall by more than all
/// the negative costs of a path. So a result that is further below the limit than that is exact.
pub struct Short {
    /// The factor that makes all costs whole.
    pub scale: f64,
    /// The cost that stands for infinity.
    pub limit: f64,
    /// The most that a path can gain for each symbol of x, and at its two ends together.
    pub gain_for_x: f64,
    /// The most that a path can gain for a symbol of y alone.
    pub gain_for_y: f64,
    /// The most that a path can cost for each symbol, and at its two ends together.
    pub cost_for_symbol: f64,
}

impl Short {
    /// Returns how far a cost is below zero.
    pub fn gain(cost: f64) -> f64 {
        (-cost).max(0.0)
    }

    /// Returns how far a cost is above zero, unless it is that of no path.
    pub fn loss(cost: f64) -> f64 {
        if cost.is_finite() { cost.max(0.0) } else { 0.0 }
    }

    /// Returns the scaled cost below which a result is exact, for strings of up to some lengths.
    fn exact_below(&self, x_length: usize, y_length: usize) -> f64 {
        self.limit - self.gain_for_x * (x_length + 1) as f64 - self.gain_for_y * y_length as f64
    }

    /// Returns the costs that some results stand for, unless one may have been cut off.
    fn costs(&self, mut results: Vec<Wide>, x_length: usize, y_length: usize) -> Option<Vec<Wide>> {
        let limit = self.exact_below(x_length, y_length);
        let dearest_path = self.cost_for_symbol * (x_length + y_length + 1) as f64;
        for result in &mut results {
            let scaled = result.to_f64();
            if scaled >= limit && dearest_path >= limit {
                return None;
            }
            *result = if scaled < limit { scaled / self.scale } else { f64::INFINITY }.into();
        }
        Some(results)
    }
}

/// The weigher that runs a program.
pub struct Attempts<P> {
    /// The program.
    pub program: P,
    /// The operations on its weights.
    pub algebra: Algebra,
    /// The bounds for costs in 16 bits, if those can be used.
    pub short: Option<Short>,
    /// Whether the weights are so mild that narrow products can be tried.
    pub is_mild: bool,
    /// The most vectors of columns that the program takes at once.
    pub depth: usize,
    /// The operands.
    pub codes: Arc<Groups<u32>>,
}

/// A string, and its share of the position of its values in a block.
#[derive(Clone, Copy)]
struct Line<'a> {
    /// Its codes.
    string: &'a [u32],
    /// The start of its values if it is a row, and their place in each row if it is a column.
    offset: usize,
}

impl<P: Program> Attempts<P> {
    /// Returns the number of columns in a narrow vector.
    pub fn lane_count(&self) -> usize {
        if self.short.is_some() { P::Short::COUNT } else { Costs::COUNT }
    }

    /// Returns whether narrow lanes may succeed on strings of up to some lengths.
    fn is_worth_trying(&self, x_length: usize, y_length: usize) -> bool {
        match &self.short {
            Some(short) => short.exact_below(x_length, y_length) > 0.0,
            None => self.algebra != Algebra::MinPlus && self.is_mild,
        }
    }

    /// Computes a block in narrow lanes, and in wide ones where those fail.
    fn in_turn<Narrow: Lanes, Broad: Lanes>(&self, rows: &[Line], columns: &[Line]) -> Vec<Wide> {
        let mut values = vec![Wide::ZERO; rows.len() * columns.len()];
        for group in columns.rchunks(Narrow::COUNT * self.depth) {
            let longest = group[group.len() - 1].string.len();
            let (tried, mut left): (Vec<Line>, Vec<Line>) =
                rows.iter().partition(|row| self.is_worth_trying(row.string.len(), longest));
            left.extend(self.attempt::<Narrow>(&tried, group, self.short.as_ref(), &mut values));
            for part in group.rchunks(Broad::COUNT * self.depth) {
                let failed = self.attempt::<Broad>(&left, part, None, &mut values);
                debug_assert!(failed.is_empty());
            }
        }
        values
    }

    /// Computes some rows against a group of columns, and returns the rows for which that failed.
    /// `short` is given if the lanes are of 16 bits.
    #[inline(never)]
    fn attempt<'a, L: Lanes>(
        &self,
        rows: &[Line<'a>],
        group: &[Line],
        short: Option<&Short>,
        values: &mut [Wide],
    ) -> Vec<Line<'a>> {
        let mut failed = Vec::new();
        let Some(longest) = rows.iter().map(|row| row.string.len()).max() else { return failed };
        let strings: Vec<&[u32]> = group.iter().map(|column| column.string).collect();
        let width = strings[strings.len() - 1].len();
        let scale = short.map_or(1.0, |short| short.scale);
        let mut run = self.program.against::<L>(&strings, longest, scale);
        for row in rows {
            let mut results = run(row.string);
            if let Some(short) = short {
                results = results.and_then(|scaled| short.costs(scaled, row.string.len(), width));
            }
            let Some(results) = results else {
                failed.push(*row);
                continue;
            };
            for (column, value) in group.iter().zip(results) {
                values[row.offset + column.offset] = value;
            }
        }
        failed
    }
}

impl<P: Program> Weigher for Attempts<P> {
    fn weigh(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<Wide>> {
        let lines = |operands: &[usize], stride: usize| -> Vec<Line> {
            let line = |at: usize| Line { string: &self.codes[operands[at]], offset: at * stride };
            (0..operands.len()).map(line).collect()
        };
        let rows = lines(rows, columns.len());
        let mut columns = lines(columns, 1);
        columns.sort_by_key(|column| column.string.len());

        let values = match self.algebra {
            Algebra::SumProduct => {
                self.in_turn::<Products<false>, WideProducts<false>>(&rows, &columns)
            }
            Algebra::MaxProduct => {
                self.in_turn::<Products<true>, WideProducts<true>>(&rows, &columns)
            }
            Algebra::MinPlus => self.in_turn::<P::Short, Costs>(&rows, &columns),
        };
        // A program that was told to stop leaves its values unfinished.
        limits::proceed()?;
        Ok(values)
    }
}
