//! Non-negative weights for a list of kernels that maximize the centred alignment of their sum with
//! the labels: Cortes, Mohri and Rostamizadeh, "Algorithms for learning kernels based on centered
//! alignment".
//!
//! With M the inner products of the centred Gram matrices and a theirs with the labels' matrix, the
//! weights minimize vᵀMv − 2vᵀa over v ≥ 0. One pass over the upper triangles gives both, and no
//! matrix is held: O(p² n²) time for p symmetric kernels.

use std::ops::Range;

use rayon::prelude::*;

use super::targets::Targets;
use crate::base::{Failure, Result};
use crate::kernel::gram::{Data, Gram, Options, TinyEntries};
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

const TILE_HEIGHT: usize = 96;
const TILE_WIDTH: usize = 2_048;
/// The rounding error of an entry, in a matrix whose diagonal has a mean of one.
const ENTRY_ERROR: f64 = 1e-14;

pub struct Alignment {
    /// They give K(x, x) a mean of one.
    pub weights: Vec<f64>,
    /// Each kernel's part of that mean.
    pub shares: Vec<f64>,
    /// The alignment of each kernel on its own, and of the sum.
    pub alone: Vec<f64>,
    pub combined: f64,
}

/// Of some rows of the matrices, from the diagonal on, and of their mirror image.
struct Moments {
    /// ⟨Kₖ, Kₗ⟩ for l ≤ k.
    products: Vec<Vec<f64>>,
    row_sums: Vec<Vec<f64>>,
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest), mut sums) =
        (left.as_chunks::<8>(), right.as_chunks::<8>(), [0.0; 8]);
    left.iter()
        .zip(right)
        .for_each(|(a, b)| (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]));
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>()
}

impl Moments {
    fn zero(matrices: usize, size: usize) -> Self {
        Self {
            products: (1..=matrices).map(|length| vec![0.0; length]).collect(),
            row_sums: vec![vec![0.0; size]; matrices],
        }
    }

    fn add_tiles(&mut self, tiles: &[Vec<f64>], rows: &Range<usize>, columns: &Range<usize>) {
        let is_mirrored = rows != columns;
        for ((tile, products), sums) in tiles.iter().zip(&mut self.products).zip(&mut self.row_sums)
        {
            products.iter_mut().zip(tiles).for_each(|(product, other)| {
                *product += f64::from(1 + u8::from(is_mirrored)) * dot(tile, other)
            });
            for (row, values) in rows.clone().zip(tile.chunks(columns.len())) {
                sums[columns.clone()].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                sums[row] += if is_mirrored { values.iter().sum() } else { 0.0 };
            }
        }
    }

    fn add(&mut self, other: &Self) {
        let own = self.products.iter_mut().chain(&mut self.row_sums).flatten();
        own.zip(other.products.iter().chain(&other.row_sums).flatten())
            .for_each(|(own, other)| *own += other);
    }

    /// The inner product of two of the matrices once they are centred.
    fn centred(&self, k: usize, l: usize) -> f64 {
        let (first, second, size) =
            (&self.row_sums[k], &self.row_sums[l], self.row_sums[k].len() as f64);
        let whole = first.iter().sum::<f64>() * second.iter().sum::<f64>();
        self.products[k.max(l)][k.min(l)] - 2.0 * dot(first, second) / size + whole / (size * size)
    }
}

/// `advance` is told how many more rows are done.
pub fn align(
    kernels: &[Kernel<Real>],
    operands: &[Operand<Real>],
    targets: &Targets,
    advance: impl Fn(usize),
) -> Result<Alignment> {
    let (count, size, data) = (kernels.len(), operands.len(), Data::new(operands.to_vec(), None));
    let options = Options { tiny_entries: TinyEntries::Negligible, ..Options::default() };
    let grams = kernels
        .iter()
        .map(|kernel| Gram::new(kernel, &data, options))
        .collect::<Result<Vec<_>>>()?;
    // Each matrix is divided by its mean diagonal, so that squares stay in range.
    let scale = |gram: &Gram| {
        Ok(Some(size as f64 / gram.diagonal()?.iter().sum::<f64>())
            .filter(|scale| scale.is_normal())
            .unwrap_or(0.0))
    };
    let scales = grams.iter().map(scale).collect::<Result<Vec<f64>>>()?;
    // Centring removes any constant, but a large one would first take the digits of the sums of
    // squares.
    let offsets =
        grams.iter().map(|gram| Ok(gram.block(0..1, 0..1)?[0])).collect::<Result<Vec<f64>>>()?;
    let centre = if let Targets::Numbers(numbers) = targets {
        numbers.iter().sum::<f64>() / size as f64
    } else {
        0.0
    };
    let label = |i: usize, j: usize| match targets {
        Targets::Classes(_, classes) => f64::from(classes[i] == classes[j]),
        Targets::Numbers(numbers) => (numbers[i] - centre) * (numbers[j] - centre),
    };
    let strip = |&first: &usize| {
        let (rows, mut moments) =
            (first..size.min(first + TILE_HEIGHT), Moments::zero(count + 1, size));
        for columns in (rows.end..size)
            .step_by(TILE_WIDTH)
            .map(|first| first..size.min(first + TILE_WIDTH))
            .chain([rows.clone()])
        {
            let mut tiles = grams
                .iter()
                .map(|gram| gram.block(rows.clone(), columns.clone()))
                .collect::<Result<Vec<_>>>()?;
            for ((tile, scale), offset) in tiles.iter_mut().zip(&scales).zip(&offsets) {
                for value in tile {
                    *value = (*value - offset) * scale;
                }
            }
            tiles.push(
                rows.clone().flat_map(|i| columns.clone().map(move |j| label(i, j))).collect(),
            );
            moments.add_tiles(&tiles, &rows, &columns);
        }
        Ok(moments)
    };
    let mut moments = Moments::zero(count + 1, size);
    for firsts in
        (0..size).step_by(TILE_HEIGHT).collect::<Vec<_>>().chunks(4 * rayon::current_num_threads())
    {
        firsts
            .par_iter()
            .with_max_len(1)
            .map(strip)
            .collect::<Result<Vec<_>>>()?
            .iter()
            .for_each(|part| moments.add(part));
        advance(firsts.len() * TILE_HEIGHT);
    }
    // What centring leaves of a constant matrix is rounding error.
    let inverse_norm = |k: usize| {
        let square = moments.centred(k, k);
        let entry_error = if k < count { ENTRY_ERROR } else { 0.0 };
        let noise = 1e-12 * moments.products[k][k] + (entry_error * size as f64).powi(2);
        if square > noise { square.sqrt().recip() } else { 0.0 }
    };
    let inverse_norms: Vec<f64> = (0..=count).map(inverse_norm).collect();
    let cosines = |k: usize| {
        (0..count)
            .map(|l| moments.centred(k, l) * inverse_norms[k] * inverse_norms[l])
            .collect::<Vec<_>>()
    };
    let (between, alone): (Vec<_>, _) = ((0..count).map(cosines).collect(), cosines(count));
    let solution = least_squares(&between, &alone);
    let length =
        between.iter().zip(&solution).map(|(row, v)| v * dot(row, &solution)).sum::<f64>().sqrt();
    let total = Some(dot(&solution, &inverse_norms[..count]))
        .filter(|&total| total > 0.0)
        .ok_or(Failure::NoAlignment)?;
    let shares: Vec<f64> =
        solution.iter().zip(&inverse_norms).map(|(v, inverse)| v * inverse / total).collect();
    let weights = shares.iter().zip(&scales).map(|(share, scale)| share * scale).collect();
    Ok(Alignment { weights, shares, combined: dot(&solution, &alone) / length, alone })
}

/// Minimizes vᵀMv − 2vᵀa over v ≥ 0 by coordinate descent. M is semi-definite, with ones on its
/// diagonal but for rows of zeros.
fn least_squares(matrix: &[Vec<f64>], linear: &[f64]) -> Vec<f64> {
    let mut solution = vec![0.0; linear.len()];
    for _ in 0..(1_000_000_000 / linear.len().pow(2)).clamp(100, 1_000_000) {
        let mut change: f64 = 0.0;
        for (k, row) in matrix.iter().enumerate() {
            let next = (solution[k] + linear[k] - dot(row, &solution)).max(0.0);
            change = change.max((next - std::mem::replace(&mut solution[k], next)).abs());
        }
        if change < 1e-14 {
            break;
        }
    }
    solution.into_iter().map(|v| if v < 1e-12 { 0.0 } else { v }).collect()
}
