//! Dot products of sparse feature vectors.
//!
//! Rare features go through inverted lists, which cost one step for each pair that shares one.
//! Frequent ones go to the dense product, in the narrowest type for which a bound shows that every
//! sum is exact.

use super::corpus::Corpus;
use super::panel::{Lane, Line, Panels, Part};
use super::{Block, Engine};
use crate::base::{Groups, Result};
use crate::kernel::features::Vectors;

/// Nanoseconds for one entry of an inverted list, and for one line of a panel.
const LIST_COST: f64 = 0.8;
const LINE_COST: f64 = 1.6;
const MOST_PANEL_BYTES: usize = 600 << 20;
const SPARSE: u32 = u32::MAX;

pub struct Product {
    dense: Option<Box<dyn Part>>,
    sparse: Option<Box<dyn Part>>,
    diagonal: Vec<f64>,
}

impl Product {
    /// Nanoseconds for a pair, from the features in a row and those that it shares with a column.
    pub fn pair_cost(features: f64, shared: f64, small_counts: bool) -> f64 {
        let width = if small_counts { u16::WIDTH } else { f64::WIDTH } as f64;
        let line_cost = if 3.0 * shared > features { LINE_COST / 3.0 } else { LINE_COST };
        (shared * LIST_COST).min(0.3 + features * line_cost / width)
    }

    /// `sides` has the vectors of all operands as rows and, if these differ, as columns.
    pub fn new(sides: Vec<Vectors<f64>>, feature_count: usize, corpus: &Corpus) -> Self {
        let (left, right) = (&sides[0], &sides[sides.len() - 1]);
        let (rows, column_count) = (corpus.rows(), corpus.column_count());
        let norms: Vec<Norms> = sides.iter().map(Norms::of).collect();
        let (left_norms, right_norms) = (&norms[0], &norms[norms.len() - 1]);
        // No partial sum exceeds the product of the norms, by the inequality of Cauchy and Schwarz.
        let bound = if left_norms.whole && right_norms.whole {
            left_norms.largest.max(1.0) * right_norms.largest.max(1.0)
        } else {
            f64::INFINITY
        };
        let width = match bound.sqrt() {
            ..65_535.0 if left_norms.positive && right_norms.positive => u16::WIDTH,
            ..16_777_215.0 => f32::WIDTH,
            _ => f64::WIDTH,
        };

        let mut frequencies = vec![0_u32; feature_count];
        (0..column_count)
            .flat_map(|column| &right[column])
            .for_each(|&(feature, _)| frequencies[feature as usize] += 1);
        // A line for each panel must beat the list by enough to pay for filling those lines.
        let panels = column_count.div_ceil(width) as f64;
        let gain = |frequency: u32| {
            let uses =
                corpus.share() * f64::from(frequency) * rows.len() as f64 / column_count as f64;
            uses * (f64::from(frequency) * LIST_COST - panels * corpus.line_cost(LINE_COST))
                - panels * 40.0
        };
        let mut frequent: Vec<u32> = (0..feature_count as u32)
            .filter(|&feature| {
                frequencies[feature as usize] > 3 && gain(frequencies[feature as usize]) > 0.0
            })
            .collect();
        frequent.sort_by_key(|&feature| std::cmp::Reverse(frequencies[feature as usize]));
        frequent.truncate(MOST_PANEL_BYTES / size_of::<Line>() / (panels as usize).max(1));
        if frequent.iter().map(|&feature| gain(frequencies[feature as usize])).sum::<f64>()
            < 0.3 * corpus.pairs()
        {
            frequent.clear();
        }
        frequent.sort_unstable();
        let mut lines = vec![SPARSE; feature_count];
        frequent.iter().zip(0..).for_each(|(&feature, line)| {
            (lines[feature as usize], frequencies[feature as usize]) = (line, 0)
        });

        let in_lines = |side: usize, at: usize| {
            let entries =
                sides[side][at].iter().map(|&(feature, value)| (lines[feature as usize], value));
            entries.filter(|&(line, _)| line != SPARSE)
        };
        let (row, column) = (|at| in_lines(0, at), |at| in_lines(sides.len() - 1, at));
        let dense = (!frequent.is_empty()).then(|| -> Box<dyn Part> {
            match width {
                u16::WIDTH => Box::new(Panels::<u16>::new(
                    frequent.len(),
                    rows.clone(),
                    row,
                    column_count,
                    column,
                )),
                f32::WIDTH => Box::new(Panels::<f32>::new(
                    frequent.len(),
                    rows.clone(),
                    row,
                    column_count,
                    column,
                )),
                _ => Box::new(Panels::<f64>::new(
                    frequent.len(),
                    rows.clone(),
                    row,
                    column_count,
                    column,
                )),
            }
        });

        let diagonal = if sides.len() == 1 {
            left_norms.squares.clone()
        } else {
            dot_products(left, right, feature_count)
        };
        let sparse =
            frequencies.iter().any(|&frequency| frequency > 0).then(|| -> Box<dyn Part> {
                match width {
                    f64::WIDTH => Box::new(Lists::<f64>::new(left, right, &frequencies, corpus)),
                    _ => Box::new(Lists::<f32>::new(left, right, &frequencies, corpus)),
                }
            });
        Self { dense, sparse, diagonal }
    }
}

/// Inverted lists, with values stored as `T` and multiplied in `f64`.
struct Lists<T> {
    first_row: usize,
    /// For each row, its features that have a list.
    rows: Vectors<T>,
    /// Columns and their values, sorted.
    lists: Vectors<T>,
    column_count: usize,
}

impl<T: Lane> Lists<T> {
    /// `lengths` has that of each feature's list, or zero if it gets none.
    fn new(left: &Vectors<f64>, right: &Vectors<f64>, lengths: &[u32], corpus: &Corpus) -> Self {
        let listed = |&(feature, value): &(u32, f64)| {
            (lengths[feature as usize] > 0).then(|| (feature, T::of(value)))
        };
        let entries = (0..corpus.column_count()).flat_map(|at| {
            right[at]
                .iter()
                .filter_map(listed)
                .map(move |(feature, value)| (feature as usize, (at as u32, value)))
        });
        let lists = Groups::with_sizes(lengths.iter().map(|&length| length as usize), entries);
        let mut rows = Vectors::with_capacity(left.items().len());
        corpus.rows().for_each(|at| rows.push(left[at].iter().filter_map(listed)));
        Self { first_row: corpus.rows().start, rows, lists, column_count: corpus.column_count() }
    }
}

impl<T: Lane> Part for Lists<T> {
    fn add(&self, scale: f64, block: &mut Block) {
        let columns = block.columns.clone();
        for row in block.rows.clone() {
            let values = block.row(row);
            for &(feature, value) in &self.rows[row - self.first_row] {
                let (mut list, factor) = (&self.lists[feature as usize], scale * value.into());
                if columns.end < self.column_count {
                    list = &list
                        [..list.partition_point(|&(column, _)| (column as usize) < columns.end)];
                }
                for &(column, value) in list.iter().rev() {
                    let Some(sum) = values.get_mut((column as usize).wrapping_sub(columns.start))
                    else {
                        break;
                    };
                    *sum += factor * value.into();
                }
            }
        }
    }
}

struct Norms {
    squares: Vec<f64>,
    largest: f64,
    whole: bool,
    positive: bool,
}

impl Norms {
    fn of(vectors: &Vectors<f64>) -> Self {
        let squares: Vec<f64> = vectors
            .iter()
            .map(|vector| vector.iter().map(|(_, value)| value * value).sum())
            .collect();
        let whole = vectors.items().iter().all(|&(_, value)| f64::from(value as i32) == value);
        let positive = whole && vectors.items().iter().all(|&(_, value)| value >= 0.0);
        Self { largest: squares.iter().copied().fold(0.0, f64::max), squares, whole, positive }
    }
}

fn dot_products(left: &Vectors<f64>, right: &Vectors<f64>, feature_count: usize) -> Vec<f64> {
    let mut dense = vec![0.0; feature_count];
    let dot = |(left, right): (&[(u32, f64)], &[_])| {
        right.iter().for_each(|&(feature, value)| dense[feature as usize] = value);
        let sum = left.iter().map(|&(feature, value)| value * dense[feature as usize]).sum();
        right.iter().for_each(|&(feature, _)| dense[feature as usize] = 0.0);
        sum
    };
    left.iter().zip(right.iter()).map(dot).collect()
}

impl Engine for Product {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        self.dense.iter().chain(&self.sparse).for_each(|part| part.add(scale, block));
        Ok(())
    }

    fn diagonal(&self, _: usize) -> Result<Vec<f64>> {
        Ok(self.diagonal.clone())
    }
}
