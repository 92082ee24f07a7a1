//! The data as the strategies see it: strings over a dense alphabet, and the figures that costs are
//! estimated from.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::bundles::Lattices;
use super::data::Data;
use super::options::Options;
use crate::base::Groups;
use crate::kernel::Operand;
use crate::kernel::codes::Codes;
use crate::symbol::Symbol;
use crate::weight::Real;

/// All that a strategy may know of a job, apart from its term of the kernel.
pub struct Corpus<'a> {
    /// The operands.
    pub data: &'a Data<Real>,
    /// Whether the whole kernel is known to have K(x, y) = K(y, x).
    pub symmetric: bool,
    /// What the caller asked for.
    pub options: Options,
    /// Whether every operand is a string. The others have no codes.
    pub all_strings: bool,
    /// The symbols of the strings, in the order of their first occurrence.
    pub alphabet: Vec<Symbol>,
    /// The strings as *codes*, which are positions in the alphabet.
    pub codes: Arc<Groups<u32>>,
    /// The chance that two symbols of the data are equal.
    pub collision: f64,
    /// The operands as lattices, once a term has asked for them.
    lattices: OnceLock<Option<Arc<Lattices>>>,
}

impl<'a> Corpus<'a> {
    /// Numbers the symbols of the data.
    pub fn new(data: &'a Data<Real>, symmetric: bool, options: Options) -> Self {
        let strings = data.operands.iter().map(|operand| operand.as_string().unwrap_or_default());
        let symbol_count: usize = strings.clone().map(<[Symbol]>::len).sum();

        let mut known = Codes::default();
        let mut codes = Groups::with_capacity(symbol_count);
        for string in strings {
            codes.push(string.iter().map(|&symbol| known.code(symbol)));
        }
        let mut counts = vec![0_usize; known.len()];
        for &code in codes.items() {
            counts[code as usize] += 1;
        }

        let frequencies = counts.iter().map(|&count| count as f64 / symbol_count as f64);
        let collision = frequencies.map(|frequency| frequency.powi(2)).sum();
        let all_strings = data.operands.iter().all(|operand| matches!(operand, Operand::String(_)));
        Self {
            data,
            symmetric,
            options,
            all_strings,
            alphabet: known.symbols().into(),
            codes: Arc::new(codes),
            collision,
            lattices: OnceLock::new(),
        }
    }

    /// Returns the operands as lattices, if all can be.
    pub fn lattices(&self) -> Option<&Arc<Lattices>> {
        self.lattices.get_or_init(|| Lattices::new(&self.data.operands).map(Arc::new)).as_ref()
    }

    /// Returns the operands that are rows.
    pub fn rows(&self) -> Range<usize> {
        self.data.rows()
    }

    /// Returns the number of columns, which are the first operands.
    pub fn column_count(&self) -> usize {
        self.data.column_count
    }

    /// Returns the share of the matrix that has to be computed.
    pub fn share(&self) -> f64 {
        if self.symmetric && self.data.is_square() {
            0.5 + 0.5 / self.column_count().max(1) as f64
        } else {
            1.0
        }
    }

    /// Returns the nanoseconds to add one line of a panel, where that takes `cached` in a strip. A
    /// single row reads the line from memory.
    pub fn line_cost(&self, cached: f64) -> f64 {
        if self.options.single_rows { cached.max(15.0) } else { cached }
    }

    /// Returns the number of entries that have to be computed.
    pub fn pairs(&self) -> f64 {
        self.share() * self.rows().len() as f64 * self.column_count() as f64
    }

    /// Returns the number of symbols in all operands.
    pub fn size(&self) -> f64 {
        self.data.operands.iter().map(Operand::size).sum::<usize>() as f64
    }

    /// Returns the length of the longest string.
    pub fn longest(&self) -> usize {
        self.codes.iter().map(<[u32]>::len).max().unwrap_or(0)
    }

    /// Returns the mean number of windows of a length in a row.
    pub fn row_windows(&self, length: usize) -> f64 {
        mean_windows(&self.data.operands[self.rows()], length)
    }

    /// Returns the mean number of windows of a length in a column.
    pub fn column_windows(&self, length: usize) -> f64 {
        mean_windows(&self.data.operands[..self.column_count()], length)
    }

    /// Returns the number of pairs of positions, counted in vectors that have one column to a lane.
    /// A vector is as wide as its longest column.
    pub fn vector_cells(&self, lanes: usize) -> f64 {
        let columns = by_length(&self.codes, 0..self.column_count());
        let groups = columns.rchunks(lanes);
        // In a triangle, the last group of each strip is half empty.
        let share = (self.share() + 0.5 / groups.len().max(1) as f64).min(1.0);
        let width: usize = groups.map(|group| self.codes[group[group.len() - 1]].len() + 1).sum();
        share * self.row_windows(0) * self.rows().len() as f64 * width as f64
    }
}

/// Returns the mean number of windows of a length in some operands.
fn mean_windows(operands: &[Operand<Real>], length: usize) -> f64 {
    let windows = operands.iter().map(|operand| (operand.size() + 1).saturating_sub(length));
    windows.sum::<usize>() as f64 / operands.len().max(1) as f64
}

/// Returns the strings of a range, shortest first, so that those that share a vector are of like
/// length.
pub fn by_length(codes: &Groups<u32>, range: Range<usize>) -> Vec<usize> {
    let mut order: Vec<usize> = range.collect();
    order.sort_by_key(|&at| codes[at].len());
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_and_figures_follow_their_definitions() {
        let data = Data::of_texts(&["baab", "", "ca", "aa"]);
        let corpus = Corpus::new(&data, true, Options::default());
        assert_eq!(corpus.codes.items(), [0, 1, 1, 0, 2, 1, 1, 1]);
        assert_eq!(corpus.collision, (4.0 + 25.0 + 1.0) / 64.0);
        assert_eq!(corpus.pairs(), 10.0);
        assert_eq!(corpus.row_windows(2), 5.0 / 4.0);
        assert_eq!(by_length(&corpus.codes, 0..4), [1, 2, 3, 0]);
    }
}
