//! Dot products of sparse feature vectors.
//!
//! Rare features go through inverted lists, which cost one step for each pair that shares one.
//! Frequent ones go to the dense product of [`Panels`], in the narrowest type for which a bound
//! shows that every sum is exact.

use std::cmp::Reverse;

use super::corpus::Corpus;
use super::engine::{Block, Engine};
use super::panel::{Lane, Line, Panels, Part};
use crate::base::{Groups, Result};
use crate::kernel::Sides;
use crate::kernel::features::Vectors;

/// The nanoseconds for one entry of an inverted list.
const LIST_COST: f64 = 0.8;
/// The nanoseconds to add one line of a panel.
const LINE_COST: f64 = 1.6;
/// The nanoseconds to fill one line of a panel.
const FILL_COST: f64 = 40.0;
/// The nanoseconds that the dense product takes for a pair, however few its features.
const DENSE_PAIR_COST: f64 = 0.3;
/// The most memory for the panels.
const MOST_PANEL_BYTES: usize = 600 << 20;
/// The line of a feature that has none.
const NO_LINE: u32 = u32::MAX;

/// The engine of the strategies that list features.
pub struct Product {
    /// The products over the frequent features, if there are any.
    dense: Option<Box<dyn Part>>,
    /// The products over the other features, if there are any.
    sparse: Option<Box<dyn Part>>,
    /// The product of each operand with itself.
    diagonal: Vec<f64>,
}

impl Product {
    /// Returns the number of columns that a panel is likely to have.
    pub fn likely_width(has_small_counts: bool) -> usize {
        if has_small_counts { u16::WIDTH } else { f64::WIDTH }
    }

    /// Estimates the nanoseconds for a pair, from the features in a row, those that it shares with
    /// a column, and the width of a panel.
    pub fn pair_cost(features: f64, shared: f64, width: usize) -> f64 {
        // Nearly full rows are taken several at a time.
        let line_cost = if 3.0 * shared > features { LINE_COST / 3.0 } else { LINE_COST };
        (shared * LIST_COST).min(DENSE_PAIR_COST + features * line_cost / width as f64)
    }

    /// Prepares the products of the vectors of all operands.
    pub fn new(sides: Sides<Vectors<f64>>, feature_count: usize, corpus: &Corpus) -> Self {
        let left = &sides.left;
        let right = sides.right();
        let norms = sides.map(Norms::of);
        let precision = Precision::enough_for(&norms.left, norms.right());

        let mut list_lengths = vec![0_u32; feature_count];
        for column in 0..corpus.column_count() {
            for &(feature, _) in &right[column] {
                list_lengths[feature as usize] += 1;
            }
        }
        let frequent = frequent_features(&list_lengths, precision.width(), corpus);
        let mut lines = vec![NO_LINE; feature_count];
        for (line, &feature) in frequent.iter().enumerate() {
            lines[feature as usize] = line as u32;
            list_lengths[feature as usize] = 0;
        }
        let split = Split { left, right, lines, line_count: frequent.len(), list_lengths, corpus };

        let dense = (!frequent.is_empty()).then(|| match precision {
            Precision::Short => split.panels::<u16>(),
            Precision::Single => split.panels::<f32>(),
            Precision::Double => split.panels::<f64>(),
        });
        let diagonal = if sides.are_same() {
            norms.left.squares
        } else {
            dot_products(left, right, feature_count)
        };
        let sparse = split.list_lengths.iter().any(|&length| length > 0).then(|| match precision {
            Precision::Short | Precision::Single => split.lists::<f32>(),
            Precision::Double => split.lists::<f64>(),
        });
        Self { dense, sparse, diagonal }
    }
}

impl Engine for Product {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        for part in self.dense.iter().chain(&self.sparse) {
            part.add(scale, block);
        }
        Ok(())
    }

    fn diagonal(&self, _: usize) -> Result<Vec<f64>> {
        Ok(self.diagonal.clone())
    }
}

/// What bounds the dot products of some vectors.
struct Norms {
    /// The squared norm of each vector.
    squares: Vec<f64>,
    /// The largest of those.
    largest: f64,
    /// Whether all values are whole numbers.
    are_whole: bool,
    /// Whether all values are whole numbers, and none is negative.
    are_counts: bool,
}

impl Norms {
    /// Measures some vectors.
    fn of(vectors: &Vectors<f64>) -> Self {
        let square = |vector: &[(u32, f64)]| vector.iter().map(|(_, value)| value * value).sum();
        let squares: Vec<f64> = vectors.iter().map(square).collect();
        let largest = squares.iter().copied().fold(0.0, f64::max);
        let are_whole = vectors.items().iter().all(|&(_, value)| f64::from(value as i32) == value);
        let are_counts = are_whole && vectors.items().iter().all(|&(_, value)| value >= 0.0);
        Self { squares, largest, are_whole, are_counts }
    }
}

/// The type in which the dense product sums.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Precision {
    /// `u16`, for counts whose sums are below 2¹⁶.
    Short,
    /// `f32`, for whole numbers whose sums are below 2²⁴.
    Single,
    /// `f64`, for all else.
    Double,
}

impl Precision {
    /// Returns the narrowest type that loses nothing of the products of two sets of vectors.
    fn enough_for(left: &Norms, right: &Norms) -> Self {
        if !left.are_whole || !right.are_whole {
            return Self::Double;
        }
        // No partial sum exceeds the product of the norms, by the inequality of Cauchy and Schwarz.
        match (left.largest.max(1.0) * right.largest.max(1.0)).sqrt() {
            ..65_535.0 if left.are_counts && right.are_counts => Self::Short,
            ..16_777_215.0 => Self::Single,
            _ => Self::Double,
        }
    }

    /// Returns the number of columns in a panel.
    fn width(self) -> usize {
        match self {
            Self::Short => u16::WIDTH,
            Self::Single => f32::WIDTH,
            Self::Double => f64::WIDTH,
        }
    }
}

/// Returns, in order, the features that are better off in panels of some width than in lists.
/// `frequencies` has the number of columns with each feature.
fn frequent_features(frequencies: &[u32], width: usize, corpus: &Corpus) -> Vec<u32> {
    let panels = corpus.column_count().div_ceil(width);
    // A line for each panel must beat the list by enough to pay for filling those lines.
    let gain = |feature: u32| {
        let frequency = f64::from(frequencies[feature as usize]);
        let rows = corpus.rows().len() as f64;
        let uses = corpus.share() * frequency * rows / corpus.column_count() as f64;
        let saved = frequency * LIST_COST - panels as f64 * corpus.line_cost(LINE_COST);
        uses * saved - panels as f64 * FILL_COST
    };

    let mut frequent: Vec<u32> = (0..frequencies.len() as u32)
        .filter(|&feature| frequencies[feature as usize] > 3 && gain(feature) > 0.0)
        .collect();
    frequent.sort_by_key(|&feature| Reverse(frequencies[feature as usize]));
    frequent.truncate(MOST_PANEL_BYTES / size_of::<Line>() / panels.max(1));
    if frequent.iter().copied().map(gain).sum::<f64>() < DENSE_PAIR_COST * corpus.pairs() {
        return Vec::new();
    }
    frequent.sort_unstable();
    frequent
}

/// Vectors whose features are divided between panels and lists.
struct Split<'a> {
    /// The vectors of all operands as rows.
    left: &'a Vectors<f64>,
    /// The vectors of all operands as columns.
    right: &'a Vectors<f64>,
    /// The line of each feature in a panel, or [`NO_LINE`].
    lines: Vec<u32>,
    /// The number of features that have a line.
    line_count: usize,
    /// The length of each feature's list, or zero if it gets none.
    list_lengths: Vec<u32>,
    /// The job, which says what the rows and the columns are.
    corpus: &'a Corpus<'a>,
}

impl Split<'_> {
    /// Returns the products over the features that have a line.
    fn panels<T: Lane>(&self) -> Box<dyn Part> {
        let row = |operand: usize| self.in_lines(&self.left[operand]);
        let column = |operand: usize| self.in_lines(&self.right[operand]);
        let column_count = self.corpus.column_count();
        Box::new(Panels::<T>::new(self.line_count, self.corpus.rows(), row, column_count, column))
    }

    /// Returns the line and the value of each of a vector's features that has a line.
    fn in_lines(&self, vector: &[(u32, f64)]) -> impl Iterator<Item = (u32, f64)> {
        let entries = vector.iter().map(|&(feature, value)| (self.lines[feature as usize], value));
        entries.filter(|&(line, _)| line != NO_LINE)
    }

    /// Returns the products over the features that have a list.
    fn lists<T: Lane>(&self) -> Box<dyn Part> {
        let listed = |&(feature, value): &(u32, f64)| {
            (self.list_lengths[feature as usize] > 0).then(|| (feature, T::of(value)))
        };
        let column_count = self.corpus.column_count();
        let entries = (0..column_count).flat_map(|column| {
            let features = self.right[column].iter().filter_map(listed);
            features.map(move |(feature, value)| (feature as usize, (column as u32, value)))
        });
        let lengths = self.list_lengths.iter().map(|&length| length as usize);
        let lists = Groups::with_sizes(lengths, entries);

        let mut rows = Vectors::with_capacity(self.left.items().len());
        for row in self.corpus.rows() {
            rows.push(self.left[row].iter().filter_map(listed));
        }
        Box::new(Lists { first_row: self.corpus.rows().start, rows, lists, column_count })
    }
}

/// Inverted lists, with values stored as `T` and multiplied in `f64`.
struct Lists<T> {
    /// The operand that is the first row.
    first_row: usize,
    /// For each row, its features that have a list.
    rows: Vectors<T>,
    /// For each feature, the columns that have it and their values, sorted by column.
    lists: Vectors<T>,
    /// The number of columns.
    column_count: usize,
}

impl<T: Lane> Part for Lists<T> {
    fn add(&self, scale: f64, block: &mut Block) {
        let columns = block.columns.clone();
        for row in block.rows.clone() {
            let values = block.row(row);
            for &(feature, value) in &self.rows[row - self.first_row] {
                let factor = scale * value.into();
                let mut list = &self.lists[feature as usize];
                if columns.end < self.column_count {
                    let end = list.partition_point(|&(column, _)| (column as usize) < columns.end);
                    list = &list[..end];
                }
                // Most blocks run to the last column, so going backwards needs no search. The first
                // column before the block wraps around to beyond it.
                for &(column, value) in list.iter().rev() {
                    let place = (column as usize).wrapping_sub(columns.start);
                    let Some(sum) = values.get_mut(place) else { break };
                    *sum += factor * value.into();
                }
            }
        }
    }
}

/// Returns the dot product of each operand's two vectors.
fn dot_products(left: &Vectors<f64>, right: &Vectors<f64>, feature_count: usize) -> Vec<f64> {
    let mut dense = vec![0.0; feature_count];
    let mut products = Vec::with_capacity(left.len());
    for (left, right) in left.iter().zip(right.iter()) {
        for &(feature, value) in right {
            dense[feature as usize] = value;
        }
        products.push(left.iter().map(|&(feature, value)| value * dense[feature as usize]).sum());
        for &(feature, _) in right {
            dense[feature as usize] = 0.0;
        }
    }
    products
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_precision_holds_the_largest_product() {
        let precision = |value: f64| {
            let norms = Norms::of(&[[(0, value)]].into_iter().collect());
            Precision::enough_for(&norms, &norms)
        };
        assert_eq!(precision(255.0), Precision::Short);
        assert_eq!(precision(256.0), Precision::Single);
        assert_eq!(precision(-1.0), Precision::Single);
        assert_eq!(precision(4096.0), Precision::Double);
        assert_eq!(precision(0.5), Precision::Double);
    }
}
