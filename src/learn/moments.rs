//! The inner products of centred symmetric matrices, from one pass over their upper triangles.
//!
//! Centring K gives HKH, with H = I − 11ᵀ/n. For two matrices with the row sums r and s,
//! ⟨HKH, HLH⟩ = ⟨K, L⟩ − 2 rᵀs / n + (1ᵀr)(1ᵀs) / n². So the plain inner products and the row sums
//! are all that must be kept.

use std::ops::Range;

/// The sums over some entries of several symmetric matrices of one size.
pub struct Moments {
    /// The inner products ⟨Kₖ, Kₗ⟩ for l ≤ k.
    products: Vec<Vec<f64>>,
    /// For each matrix, the sum of each row.
    row_sums: Vec<Vec<f64>>,
}

/// Returns the dot product of two vectors. It keeps eight sums, so that the loop vectorizes.
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    debug_assert_eq!(left.len(), right.len());
    let (left, left_rest) = left.as_chunks::<8>();
    let (right, right_rest) = right.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..8 {
            sums[lane] += left[lane] * right[lane];
        }
    }
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
    sums.iter().sum::<f64>() + rest
}

/// Adds some values to as many sums.
fn add_each(sums: &mut [f64], values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

impl Moments {
    /// Returns the sums over no entry of some matrices with `size` rows.
    pub fn zero(matrices: usize, size: usize) -> Self {
        Self {
            products: (1..=matrices).map(|length| vec![0.0; length]).collect(),
            row_sums: vec![vec![0.0; size]; matrices],
        }
    }

    /// Adds the same block of each matrix. One off the diagonal also stands for its mirror image.
    pub fn add_tiles(&mut self, tiles: &[Vec<f64>], rows: &Range<usize>, columns: &Range<usize>) {
        debug_assert!(rows == columns || rows.end <= columns.start);
        let is_mirrored = rows != columns;
        let copies = if is_mirrored { 2.0 } else { 1.0 };
        for (k, tile) in tiles.iter().enumerate() {
            for (product, other) in self.products[k].iter_mut().zip(tiles) {
                *product += copies * dot(tile, other);
            }
            let sums = &mut self.row_sums[k];
            for (row, values) in rows.clone().zip(tile.chunks(columns.len())) {
                add_each(&mut sums[columns.clone()], values);
                if is_mirrored {
                    sums[row] += values.iter().sum::<f64>();
                }
            }
        }
    }

    /// Adds the sums over other entries of the same matrices.
    pub fn add(&mut self, other: &Self) {
        for (own, other) in self.products.iter_mut().zip(&other.products) {
            add_each(own, other);
        }
        for (own, other) in self.row_sums.iter_mut().zip(&other.row_sums) {
            add_each(own, other);
        }
    }

    /// Returns the inner product of two of the matrices once they are centred.
    pub fn centred(&self, k: usize, l: usize) -> f64 {
        let first = &self.row_sums[k];
        let second = &self.row_sums[l];
        let size = first.len() as f64;
        let whole = first.iter().sum::<f64>() * second.iter().sum::<f64>();
        self.products[k.max(l)][k.min(l)] - 2.0 * dot(first, second) / size + whole / (size * size)
    }

    /// Returns one over the norm of a centred matrix, whose entries may be off by `entry_error`.
    /// Returns zero if all that centring leaves is rounding error, as it is of a constant matrix.
    pub fn inverse_norm(&self, k: usize, entry_error: f64) -> f64 {
        let size = self.row_sums[k].len() as f64;
        let square = self.centred(k, k);
        let noise = 1e-12 * self.products[k][k] + (entry_error * size).powi(2);
        if square > noise { square.sqrt().recip() } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outer_products_centre_as_their_vectors_do() {
        // Once centred these are (−2, −1, 0, 3) and (1, −1, 1, −1), whose dot product is −4.
        let vectors = [[1.0, 2.0, 3.0, 6.0], [2.0, 0.0, 2.0, 0.0]];
        let mut moments = Moments::zero(2, 4);
        for (rows, columns) in [(0..2, 0..2), (0..2, 2..4), (2..4, 2..4)] {
            let tile = |x: [f64; 4]| {
                rows.clone().flat_map(|i| columns.clone().map(move |j| x[i] * x[j])).collect()
            };
            moments.add_tiles(&vectors.map(tile), &rows, &columns);
        }
        assert_eq!(moments.centred(0, 1), 16.0);
        assert_eq!(moments.inverse_norm(1, 0.0), 0.25);
    }
}
