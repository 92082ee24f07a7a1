//! Non-negative weights for a list of kernels that maximize the centred alignment of their sum with
//! the labels: Cortes, Mohri and Rostamizadeh, "Algorithms for learning kernels based on centered
//! alignment".
//!
//! With M the inner products of the centred Gram matrices and a theirs with the labels' matrix, the
//! weights minimize vᵀMv − 2vᵀa over v ≥ 0. One pass over the upper triangles gives both, and no
//! matrix is held: O(p² n²) time for p symmetric kernels.

use std::ops::Range;

use rayon::prelude::*;

use super::moments::{Moments, dot};
use super::targets::Targets;
use crate::base::{Failure, Result};
use crate::kernel::gram::{Data, Gram, Options, TinyEntries};
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

/// The number of rows that one thread takes at a time.
const TILE_HEIGHT: usize = 96;
/// The number of columns of those rows that it holds at a time.
const TILE_WIDTH: usize = 2_048;
/// The rounding error of an entry, in a matrix whose diagonal has a mean of one.
const ENTRY_ERROR: f64 = 1e-14;

/// The best weights for some kernels, and how well they do.
pub struct Alignment {
    /// The weight of each kernel. Together they give K(x, x) a mean of one.
    pub weights: Vec<f64>,
    /// Each kernel's part of that mean.
    pub shares: Vec<f64>,
    /// The alignment of each kernel on its own.
    pub alone: Vec<f64>,
    /// The alignment of the weighted sum.
    pub combined: f64,
}

/// The matrices that are compared: that of each kernel, and last that of the labels.
struct Matrices<'a> {
    /// The number of rows, and of columns.
    size: usize,
    /// The Gram matrix of each kernel.
    grams: Vec<Gram>,
    /// What each is multiplied by to give its diagonal a mean of one, so that squares stay in
    /// range.
    scales: Vec<f64>,
    /// What is first subtracted from each. Centring removes any constant, but a large one would
    /// first take the digits of the sums of squares.
    offsets: Vec<f64>,
    /// The labels.
    targets: &'a Targets,
    /// The mean of the labels, if they are numbers.
    centre: f64,
}

impl<'a> Matrices<'a> {
    /// Prepares the matrices, and computes only their diagonals.
    fn new(
        kernels: &[Kernel<Real>],
        operands: &[Operand<Real>],
        targets: &'a Targets,
    ) -> Result<Self> {
        let size = operands.len();
        let data = Data::new(operands.to_vec(), None);
        let options = Options { tiny_entries: TinyEntries::Negligible, ..Options::default() };
        let grams: Vec<Gram> = kernels
            .iter()
            .map(|kernel| Gram::new(kernel, &data, options))
            .collect::<Result<_>>()?;

        let mut scales = Vec::new();
        for gram in &grams {
            let scale = size as f64 / gram.diagonal()?.iter().sum::<f64>();
            scales.push(if scale.is_normal() { scale } else { 0.0 });
        }
        let mut offsets = Vec::new();
        for gram in &grams {
            offsets.push(gram.block(0..1, 0..1)?[0]);
        }
        let centre = match targets {
            Targets::Numbers(numbers) => numbers.iter().sum::<f64>() / size as f64,
            Targets::Classes { .. } => 0.0,
        };
        Ok(Self { size, grams, scales, offsets, targets, centre })
    }

    /// Returns one entry of the labels' matrix.
    fn label(&self, i: usize, j: usize) -> f64 {
        match self.targets {
            Targets::Classes { classes, .. } => f64::from(classes[i] == classes[j]),
            Targets::Numbers(numbers) => (numbers[i] - self.centre) * (numbers[j] - self.centre),
        }
    }

    /// Returns the same block of each matrix.
    fn tiles(&self, rows: &Range<usize>, columns: &Range<usize>) -> Result<Vec<Vec<f64>>> {
        let mut tiles = Vec::new();
        for ((gram, &scale), &offset) in self.grams.iter().zip(&self.scales).zip(&self.offsets) {
            let mut tile = gram.block(rows.clone(), columns.clone())?;
            for value in &mut tile {
                *value = (*value - offset) * scale;
            }
            tiles.push(tile);
        }
        let mut labels = Vec::with_capacity(rows.len() * columns.len());
        for i in rows.clone() {
            labels.extend(columns.clone().map(|j| self.label(i, j)));
        }
        tiles.push(labels);
        Ok(tiles)
    }

    /// Returns the moments of one strip of rows from the diagonal on, and of its mirror image.
    fn strip(&self, first_row: usize) -> Result<Moments> {
        let rows = first_row..self.size.min(first_row + TILE_HEIGHT);
        let mut moments = Moments::zero(self.grams.len() + 1, self.size);
        for first_column in (rows.end..self.size).step_by(TILE_WIDTH) {
            let columns = first_column..self.size.min(first_column + TILE_WIDTH);
            moments.add_tiles(&self.tiles(&rows, &columns)?, &rows, &columns);
        }
        moments.add_tiles(&self.tiles(&rows, &rows)?, &rows, &rows);
        Ok(moments)
    }

    /// Returns the moments of the whole matrices. Strips are added in order, so that threads do not
    /// change the rounding.
    fn moments(&self, advance: &dyn Fn(usize)) -> Result<Moments> {
        let mut moments = Moments::zero(self.grams.len() + 1, self.size);
        let first_rows: Vec<usize> = (0..self.size).step_by(TILE_HEIGHT).collect();
        for first_rows in first_rows.chunks(4 * rayon::current_num_threads()) {
            let strips = first_rows.par_iter().with_max_len(1).map(|&first| self.strip(first));
            for strip in strips.collect::<Result<Vec<_>>>()? {
                moments.add(&strip);
            }
            advance(first_rows.len() * TILE_HEIGHT);
        }
        Ok(moments)
    }
}

/// Finds the weights of some kernels. `advance` is told how many more rows are done.
pub fn align(
    kernels: &[Kernel<Real>],
    operands: &[Operand<Real>],
    targets: &Targets,
    advance: impl Fn(usize),
) -> Result<Alignment> {
    let count = kernels.len();
    let matrices = Matrices::new(kernels, operands, targets)?;
    let moments = matrices.moments(&advance)?;

    let mut inverse_norms: Vec<f64> =
        (0..count).map(|k| moments.inverse_norm(k, ENTRY_ERROR)).collect();
    inverse_norms.push(moments.inverse_norm(count, 0.0));
    let cosines = |k: usize| -> Vec<f64> {
        (0..count).map(|l| moments.centred(k, l) * inverse_norms[k] * inverse_norms[l]).collect()
    };
    let between: Vec<Vec<f64>> = (0..count).map(cosines).collect();
    let alone = cosines(count);

    let solution = least_squares(&between, &alone);
    let square: f64 = between.iter().zip(&solution).map(|(row, v)| v * dot(row, &solution)).sum();
    let combined = dot(&solution, &alone) / square.sqrt();

    // The solution weighs matrices of norm one. The shares weigh those with a mean diagonal of one.
    let total = dot(&solution, &inverse_norms[..count]);
    if total.is_nan() || total <= 0.0 {
        return Err(Failure::NoAlignment);
    }
    let shares: Vec<f64> =
        solution.iter().zip(&inverse_norms).map(|(v, inverse)| v * inverse / total).collect();
    let weights = shares.iter().zip(&matrices.scales).map(|(share, scale)| share * scale).collect();
    Ok(Alignment { weights, shares, alone, combined })
}

/// Minimizes vᵀMv − 2vᵀa over v ≥ 0 by coordinate descent. M is semi-definite, with ones on its
/// diagonal but for rows of zeros.
fn least_squares(matrix: &[Vec<f64>], linear: &[f64]) -> Vec<f64> {
    let most_sweeps = (1_000_000_000 / linear.len().pow(2)).clamp(100, 1_000_000);
    let mut solution = vec![0.0; linear.len()];
    for _ in 0..most_sweeps {
        let mut change: f64 = 0.0;
        for (k, row) in matrix.iter().enumerate() {
            let next = (solution[k] + linear[k] - dot(row, &solution)).max(0.0);
            change = change.max((next - solution[k]).abs());
            solution[k] = next;
        }
        if change < 1e-14 {
            break;
        }
    }
    solution.into_iter().map(|v| if v < 1e-12 { 0.0 } else { v }).collect()
}
