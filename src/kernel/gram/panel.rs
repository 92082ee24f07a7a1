//! The dense product: rows of features against columns stored in panels, with vector lanes across
//! the columns.
//!
//! A row's features pick lines of a panel to add up, so a sparse row costs only what it holds.
//! Where neighbouring rows have nearly the same features, six are taken at once, which is a
//! register-blocked matrix product.

use fearless_simd::{Simd, SimdElement, dispatch, prelude::*};
use rayon::prelude::*;

use super::Block;
use crate::base::Groups;

/// One feature's values in one panel of columns: four of the widest vectors.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Line([u64; 32]);

/// Lines that are worked through at a time, to stay in the second-level cache.
const LINES_AT_ONCE: usize = 1024;
const TALL: usize = 6;

/// A type that products are summed in.
pub trait Lane: SimdElement + bytemuck::Pod + Into<f64> + Send + Sync {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;
    /// Columns in a panel.
    const WIDTH: usize = size_of::<Line>() / size_of::<Self>();

    fn of(value: f64) -> Self;
    fn multiply_add<S: Simd>(
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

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

pub fn values<T: Lane>(lines: &[Line]) -> &[T] {
    bytemuck::cast_slice(lines)
}

pub fn values_mut<T: Lane>(lines: &mut [Line]) -> &mut [T] {
    bytemuck::cast_slice_mut(lines)
}

/// The dot products over some of the features.
pub trait Part: Send + Sync {
    fn add(&self, scale: f64, block: &mut Block);
}

pub struct Panels<T> {
    /// For each panel of columns, a line for each feature.
    pub lines: Vec<Line>,
    pub feature_count: usize,
    first_row: usize,
    /// The features and values of each row, sorted by feature.
    rows: Groups<(u32, T)>,
    /// In place of `rows` if they are nearly full: the values of six rows at a time, feature by
    /// feature.
    tall: Vec<[T; TALL]>,
}

impl<T: Lane> Panels<T> {
    /// `row` and `column` give an operand's features, each below `feature_count`, and their values.
    pub fn new<R, C>(
        feature_count: usize,
        rows: std::ops::Range<usize>,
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
            for (lane, at) in (panel * T::WIDTH..column_count).take(T::WIDTH).enumerate() {
                column(at).for_each(|(feature, value)| {
                    values[feature as usize * T::WIDTH + lane] = T::of(value)
                });
            }
        });
        let sample = rows.clone().step_by(rows.len() / 64 + 1);
        let is_full = 3 * sample.clone().map(|at| row(at).count()).sum::<usize>()
            > sample.len() * feature_count;
        let mut panels = Self {
            lines,
            feature_count,
            first_row: rows.start,
            rows: Groups::default(),
            tall: Vec::new(),
        };
        if is_full {
            panels.tall = bytemuck::zeroed_vec(rows.len().div_ceil(TALL) * feature_count);
            panels.tall.par_chunks_mut(feature_count).enumerate().for_each(|(group, values)| {
                for (within, at) in rows.clone().skip(group * TALL).take(TALL).enumerate() {
                    row(at).for_each(|(feature, value)| {
                        values[feature as usize][within] = T::of(value)
                    });
                }
            });
        } else {
            panels.rows = rows
                .clone()
                .map(|at| row(at).map(|(feature, value)| (feature, T::of(value))))
                .collect();
            if feature_count > LINES_AT_ONCE {
                (0..rows.len())
                    .for_each(|at| panels.rows[at].sort_unstable_by_key(|&(feature, _)| feature));
            }
        }
        panels
    }

    /// `V` vectors are summed at once for each of the rows of a tall group.
    #[inline(always)]
    fn add_with<S: Simd, const V: usize>(&self, simd: S, scale: f64, block: &mut Block) {
        let (lanes, columns) = (T::Vector::<S>::LEN, block.columns.clone());
        let rows = block.rows.start - self.first_row..block.rows.end - self.first_row;
        let at_once = if self.tall.is_empty() { 2 * LINES_AT_ONCE } else { LINES_AT_ONCE };
        let mut sums: [Line; TALL] = bytemuck::Zeroable::zeroed();
        for panel in columns.start / T::WIDTH..columns.end.div_ceil(T::WIDTH) {
            let (first, lines) =
                (panel * T::WIDTH, &self.lines[panel * self.feature_count..][..self.feature_count]);
            let shown = first.max(columns.start)..columns.end.min(first + T::WIDTH);
            for features in (0..self.feature_count)
                .step_by(at_once)
                .map(|start| start..self.feature_count.min(start + at_once))
            {
                let height = if self.tall.is_empty() { 1 } else { TALL };
                for group in rows.start / height..rows.end.div_ceil(height) {
                    if self.tall.is_empty() {
                        let mut entries = &self.rows[group];
                        if self.feature_count > at_once {
                            let [from, to] = [features.start, features.end].map(|bound| {
                                entries.partition_point(|entry| (entry.0 as usize) < bound)
                            });
                            entries = &entries[from..to];
                        }
                        for offset in (0..T::WIDTH).step_by(4 * lanes) {
                            let terms = entries
                                .iter()
                                .map(|&(feature, value)| (&lines[feature as usize], [value]));
                            sum_lines::<S, T, 1, 4>(simd, terms, offset, &mut sums);
                        }
                    } else {
                        let factors = &self.tall[group * self.feature_count..][features.clone()];
                        for offset in (0..T::WIDTH).step_by(V * lanes) {
                            sum_lines::<S, T, TALL, V>(
                                simd,
                                lines[features.clone()].iter().zip(factors.iter().copied()),
                                offset,
                                &mut sums,
                            );
                        }
                    }
                    for row in (group * height).max(rows.start)..rows.end.min((group + 1) * height)
                    {
                        let sums = &values::<T>(&sums)[(row - group * height) * T::WIDTH..]
                            [shown.start - first..shown.end - first];
                        let target =
                            &mut block.row(self.first_row + row)[shown.start - columns.start..];
                        for (target, &sum) in target.iter_mut().zip(sums) {
                            *target += scale * sum.into();
                        }
                    }
                }
            }
        }
    }
}

/// For each of `R` rows, the sum of `V` vectors of each line, from `offset` on, times that row's
/// factor.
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
        let (line, mut vectors) =
            (&values::<T>(std::slice::from_ref(line))[offset..][..V * lanes], [zero; V]);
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
            sum.store_slice(
                &mut values_mut::<T>(result)[row * T::WIDTH + offset + at * lanes..][..lanes],
            );
        }
    }
}

impl<T: Lane> Part for Panels<T> {
    fn add(&self, scale: f64, block: &mut Block) {
        dispatch!(crate::base::vector_level(), simd => self.add_for(simd, scale, block));
    }
}

impl<T: Lane> Panels<T> {
    /// The widest vectors come with 32 registers, the others with 16.
    #[inline(always)]
    fn add_for<S: Simd>(&self, simd: S, scale: f64, block: &mut Block) {
        if S::u8s::LEN == 64 {
            self.add_with::<S, 4>(simd, scale, block)
        } else {
            self.add_with::<S, 2>(simd, scale, block)
        }
    }
}
