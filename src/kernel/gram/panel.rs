//! The dense product: rows of features against columns stored in panels, with vector lanes across
//! the columns.
//!
//! A *panel* is a few dozen columns, and has a *line* for each feature with that feature's value in
//! each of them. A row's features pick lines of a panel to add up, so a sparse row costs only what
//! it holds. Where rows are nearly full, six are taken at once, so that each line is loaded once
//! for six sums that stay in registers. That is the blocked matrix product of Goto and van de
//! Geijn, "Anatomy of high-performance matrix multiplication", 2008.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, SimdElement, dispatch, prelude::*};
use rayon::prelude::*;

use super::engine::Block;
use crate::base::{Groups, vector_level};

/// The number of lines that are worked through at a time, to stay in the second-level cache.
const LINES_AT_ONCE: usize = 1024;
/// The number of full rows that are multiplied at once.
const TALL: usize = 6;

/// One feature's values in one panel of columns: four of the widest vectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Line([u64; 32]);

/// A type that products are summed in.
pub trait Lane: SimdElement + Pod + Into<f64> + Send + Sync {
    /// The processor's vector of this type.
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
    /// The number of columns in a panel.
    const WIDTH: usize = size_of::<Line>() / size_of::<Self>();

    /// Converts a value that this type holds exactly.
    fn of(value: f64) -> Self;

    /// Returns a·b + sum.
    fn multiply_add<S: Simd>(
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

/// Implements [`Lane`] for a type, given the name of its vectors and their multiply-add.
macro_rules! lane {
    ($element:ty, $vector:ident, |$a:ident, $b:ident, $sum:ident| $multiply_add:expr) => {
        impl Lane for $element {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn multiply_add<S: Simd>(
                $a: S::$vector,
                $b: S::$vector,
                $sum: S::$vector,
            ) -> S::$vector {
                $multiply_add
            }
        }
    };
}
lane!(u16, u16s, |a, b, sum| a * b + sum);
lane!(f32, f32s, |a, b, sum| a.mul_add(b, sum));
lane!(f64, f64s, |a, b, sum| a.mul_add(b, sum));

/// Returns the values in some lines.
pub fn values<T: Lane>(lines: &[Line]) -> &[T] {
    bytemuck::cast_slice(lines)
}

/// Returns the values in some lines, to be changed.
pub fn values_mut<T: Lane>(lines: &mut [Line]) -> &mut [T] {
    bytemuck::cast_slice_mut(lines)
}

/// The dot products over some of the features.
pub trait Part: Send + Sync {
    /// Adds `scale` times the dot products to a block.
    fn add(&self, scale: f64, block: &mut Block);
}

/// Rows and columns of features, laid out for the dense product.
pub struct Panels<T> {
    /// For each panel of columns, a line for each feature.
    pub lines: Vec<Line>,
    /// The number of lines in a panel.
    feature_count: usize,
    /// The operand that is the first row.
    first_row: usize,
    /// The values of the rows.
    rows: Rows<T>,
}

/// The two layouts of the rows.
enum Rows<T> {
    /// The features and values of each row. They are sorted if a panel takes several turns.
    Sparse(Groups<(u32, T)>),
    /// The values of [`TALL`] rows at a time, feature by feature.
    Tall(Vec<[T; TALL]>),
}

impl<T: Lane> Rows<T> {
    /// Lays out some rows, as tall groups if a sample of them is more than a third full.
    fn new<R: Iterator<Item = (u32, f64)>>(
        feature_count: usize,
        rows: Range<usize>,
        row: impl Fn(usize) -> R + Sync,
    ) -> Self {
        let sample = rows.clone().step_by(rows.len() / 64 + 1);
        let room = sample.len() * feature_count;
        let filled: usize = sample.map(|operand| row(operand).count()).sum();
        if 3 * filled > room {
            let mut tall: Vec<[T; TALL]> =
                bytemuck::zeroed_vec(rows.len().div_ceil(TALL) * feature_count);
            tall.par_chunks_mut(feature_count).enumerate().for_each(|(group, values)| {
                for (within, operand) in rows.clone().skip(group * TALL).take(TALL).enumerate() {
                    for (feature, value) in row(operand) {
                        values[feature as usize][within] = T::of(value);
                    }
                }
            });
            return Self::Tall(tall);
        }

        let mut sparse = Groups::default();
        for (at, operand) in rows.enumerate() {
            sparse.push(row(operand).map(|(feature, value)| (feature, T::of(value))));
            if feature_count > LINES_AT_ONCE {
                sparse[at].sort_unstable_by_key(|&(feature, _)| feature);
            }
        }
        Self::Sparse(sparse)
    }
}

impl<T: Lane> Panels<T> {
    /// Lays out the operands. `row` and `column` give one's features, each below `feature_count`,
    /// and their values.
    pub fn new<R, C>(
        feature_count: usize,
        rows: Range<usize>,
        row: impl Fn(usize) -> R + Sync,
        column_count: usize,
        column: impl Fn(usize) -> C + Sync,
    ) -> Self
    where
        R: Iterator<Item = (u32, f64)>,
        C: Iterator<Item = (u32, f64)>,
    {
        let mut lines: Vec<Line> =
            bytemuck::zeroed_vec(column_count.div_ceil(T::WIDTH) * feature_count);
        lines.par_chunks_mut(feature_count.max(1)).enumerate().for_each(|(panel, lines)| {
            let values = values_mut::<T>(lines);
            for (lane, operand) in (panel * T::WIDTH..column_count).take(T::WIDTH).enumerate() {
                for (feature, value) in column(operand) {
                    values[feature as usize * T::WIDTH + lane] = T::of(value);
                }
            }
        });
        Self {
            lines,
            feature_count,
            first_row: rows.start,
            rows: Rows::new(feature_count, rows, row),
        }
    }

    /// Does [`Part::add`] with one kind of vector.
    #[inline(always)]
    fn add_with<S: Simd>(&self, simd: S, scale: f64, block: &mut Block) {
        let rows = block.rows.start - self.first_row..block.rows.end - self.first_row;
        let (height, at_once) = match self.rows {
            Rows::Sparse(_) => (1, 2 * LINES_AT_ONCE),
            Rows::Tall(_) => (TALL, LINES_AT_ONCE),
        };
        let mut sums = [Line::zeroed(); TALL];
        for panel in block.columns.start / T::WIDTH..block.columns.end.div_ceil(T::WIDTH) {
            let lines = &self.lines[panel * self.feature_count..][..self.feature_count];
            for start in (0..self.feature_count).step_by(at_once) {
                let features = start..self.feature_count.min(start + at_once);
                for group in rows.start / height..rows.end.div_ceil(height) {
                    self.sum_group(simd, group, lines, features.clone(), &mut sums);
                    let first = group * height;
                    for row in first.max(rows.start)..rows.end.min(first + height) {
                        add_sums::<T>(
                            block,
                            self.first_row + row,
                            panel,
                            scale,
                            &sums[row - first],
                        );
                    }
                }
            }
        }
    }

    /// Sets `sums` to the products of one sparse row, or of one tall group, with a panel's lines
    /// for some of the features.
    #[inline(always)]
    fn sum_group<S: Simd>(
        &self,
        simd: S,
        group: usize,
        lines: &[Line],
        features: Range<usize>,
        sums: &mut [Line],
    ) {
        let lanes = T::Vector::<S>::LEN;
        match &self.rows {
            Rows::Sparse(rows) => {
                let mut entries = &rows[group];
                if features.len() < self.feature_count {
                    let from = entries.partition_point(|entry| (entry.0 as usize) < features.start);
                    let to = entries.partition_point(|entry| (entry.0 as usize) < features.end);
                    entries = &entries[from..to];
                }
                for offset in (0..T::WIDTH).step_by(4 * lanes) {
                    let terms =
                        entries.iter().map(|&(feature, value)| (&lines[feature as usize], [value]));
                    sum_lines::<S, T, 1, 4>(simd, terms, offset, sums);
                }
            }
            Rows::Tall(groups) => {
                let factors = &groups[group * self.feature_count..][features.clone()];
                let lines = &lines[features];
                // The widest vectors come with 32 registers, the others with 16.
                if S::u8s::LEN == 64 {
                    sum_tall::<S, T, 4>(simd, lines, factors, sums);
                } else {
                    sum_tall::<S, T, 2>(simd, lines, factors, sums);
                }
            }
        }
    }
}

impl<T: Lane> Part for Panels<T> {
    fn add(&self, scale: f64, block: &mut Block) {
        dispatch!(vector_level(), simd => self.add_with(simd, scale, block));
    }
}

/// Adds `scale` times a row's sums for one panel to those of its columns that are in the block.
#[inline(always)]
fn add_sums<T: Lane>(block: &mut Block, row: usize, panel: usize, scale: f64, sums: &Line) {
    let first = panel * T::WIDTH;
    let shown = first.max(block.columns.start)..block.columns.end.min(first + T::WIDTH);
    let sums = &values::<T>(std::slice::from_ref(sums))[shown.start - first..shown.end - first];
    let skipped = shown.start - block.columns.start;
    for (target, &sum) in block.row(row)[skipped..].iter_mut().zip(sums) {
        *target += scale * sum.into();
    }
}

/// Sets `sums` to the products of a tall group with some lines, `V` vectors of each at a time.
#[inline(always)]
fn sum_tall<S: Simd, T: Lane, const V: usize>(
    simd: S,
    lines: &[Line],
    factors: &[[T; TALL]],
    sums: &mut [Line],
) {
    for offset in (0..T::WIDTH).step_by(V * T::Vector::<S>::LEN) {
        sum_lines::<S, T, TALL, V>(simd, lines.iter().zip(factors.iter().copied()), offset, sums);
    }
}

/// Sums `V` vectors of each line, from `offset` on, times the factor of each of `R` rows. The R × V
/// sums stay in registers until they go to their place in `result`, which has a line for each row.
#[inline(always)]
fn sum_lines<'a, S: Simd, T: Lane, const R: usize, const V: usize>(
    simd: S,
    terms: impl Iterator<Item = (&'a Line, [T; R])>,
    offset: usize,
    result: &mut [Line],
) {
    let lanes = T::Vector::<S>::LEN;
    let zero = T::Vector::<S>::splat(simd, T::of(0.0));
    let mut sums = [[zero; V]; R];
    for (line, factors) in terms {
        let line = &values::<T>(std::slice::from_ref(line))[offset..][..V * lanes];
        let mut vectors = [zero; V];
        for at in 0..V {
            vectors[at] = T::Vector::<S>::from_slice(simd, &line[at * lanes..][..lanes]);
        }
        for row in 0..R {
            let factor = T::Vector::<S>::splat(simd, factors[row]);
            for at in 0..V {
                sums[row][at] = T::multiply_add::<S>(factor, vectors[at], sums[row][at]);
            }
        }
    }

    for (row, sums) in sums.iter().enumerate() {
        for (at, sum) in sums.iter().enumerate() {
            let place = row * T::WIDTH + offset + at * lanes;
            sum.store_slice(&mut values_mut::<T>(result)[place..][..lanes]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks a block that starts and ends inside a panel and inside a tall group.
    fn check<T: Lane>(feature_count: usize, density: f64) {
        let mut random = fastrand::Rng::with_seed(0);
        let mut value = || if random.f64() < density { f64::from(random.u8(1..4)) } else { 0.0 };
        let vectors: Vec<Vec<f64>> =
            (0..50).map(|_| (0..feature_count).map(|_| value()).collect()).collect();
        let features = |operand: usize| {
            let entries = (0..feature_count as u32).zip(vectors[operand].iter().copied());
            entries.rev().filter(|&(_, value)| value != 0.0)
        };
        let panels = Panels::<T>::new(feature_count, 40..50, features, 40, features);
        assert_eq!(matches!(panels.rows, Rows::Tall(_)), density > 0.5);

        let mut values = vec![1.0; 7 * 9];
        let mut block = Block { rows: 42..49, columns: 29..38, values: &mut values, stride: 9 };
        panels.add(2.0, &mut block);
        for row in 42..49 {
            for (&found, column) in block.row(row).iter().zip(29..) {
                let dot: f64 = vectors[row].iter().zip(&vectors[column]).map(|(x, y)| x * y).sum();
                assert_eq!(found, 1.0 + 2.0 * dot);
            }
        }
    }

    #[test]
    fn every_layout_gives_the_dot_products() {
        for feature_count in [20, 2 * LINES_AT_ONCE + 9] {
            for density in [0.1, 0.9] {
                check::<u16>(feature_count, density);
                check::<f32>(feature_count, density);
                check::<f64>(feature_count, density);
            }
        }
    }
}
