//! The data as the strategies see it: strings over a dense alphabet, and the figures that costs are estimated from.

use std::ops::Range;
use std::sync::Arc;

use super::{Data, Options};
use crate::base::Groups;
use crate::kernel::Operand;
use crate::symbol::Symbol;
use crate::weight::Real;

pub struct Corpus<'a> {
    pub data: &'a Data<Real>,
    pub symmetric: bool,
    pub options: Options,
    /// Whether every operand is a string. The others have no codes.
    pub all_strings: bool,
    pub alphabet: Vec<Symbol>,
    /// Each string as positions in the alphabet.
    pub codes: Arc<Groups<u32>>,
    /// The chance that two symbols of the data are equal.
    pub collision: f64,
}

impl<'a> Corpus<'a> {
    pub fn new(data: &'a Data<Real>, symmetric: bool, options: Options) -> Self {
        let strings = data.operands.iter().map(|operand| operand.as_string().unwrap_or_default());
        let largest =
            strings.clone().map(|string| string.iter().max().map_or(0, |symbol| symbol.number())).max().unwrap_or(0);
        // Codes are stored plus one, so that the untouched part of this table costs no memory.
        let (mut known, mut alphabet, mut counts) =
            (vec![0_u32; largest as usize + 1], Vec::new(), Vec::<usize>::new());
        let mut codes = Groups::default();
        for string in strings {
            codes.push(string.iter().map(|&symbol| {
                let code = &mut known[symbol.number() as usize];
                if *code == 0 {
                    alphabet.push(symbol);
                    counts.push(0);
                    *code = alphabet.len() as u32;
                }
                counts[*code as usize - 1] += 1;
                *code - 1
            }));
        }
        let collision = counts.iter().map(|&count| (count as f64 / codes.items().len() as f64).powi(2)).sum();
        let all_strings = data.operands.iter().all(|operand| matches!(operand, Operand::String(_)));
        Self { data, symmetric, options, all_strings, alphabet, codes: Arc::new(codes), collision }
    }

    pub fn rows(&self) -> Range<usize> {
        self.data.rows.clone()
    }

    pub fn column_count(&self) -> usize {
        self.data.column_count
    }

    /// The share of the matrix that has to be computed.
    pub fn share(&self) -> f64 {
        if self.symmetric && self.data.is_square() { 0.5 + 0.5 / self.column_count().max(1) as f64 } else { 1.0 }
    }

    /// Nanoseconds to add one line of a panel that would take `cached` in a strip. A single row reads it from memory.
    pub fn line_cost(&self, cached: f64) -> f64 {
        if self.options.single_rows { cached.max(15.0) } else { cached }
    }

    pub fn pairs(&self) -> f64 {
        self.share() * self.rows().len() as f64 * self.column_count() as f64
    }

    /// Symbols in all operands.
    pub fn size(&self) -> f64 {
        self.data.operands.iter().map(Operand::size).sum::<usize>() as f64
    }

    /// The mean number of windows of a length, in a row and in a column.
    pub fn windows(&self, length: usize) -> [f64; 2] {
        [self.rows(), 0..self.column_count()].map(|range| {
            let count = range.len().max(1) as f64;
            self.data.operands[range].iter().map(|operand| (operand.size() + 1).saturating_sub(length)).sum::<usize>()
                as f64
                / count
        })
    }

    /// Pairs of positions, counted in vectors with one column to a lane and the padding that they need.
    pub fn vector_cells(&self, lanes: usize) -> f64 {
        let groups = by_length(&self.codes, 0..self.column_count());
        let widths: Vec<usize> =
            groups.rchunks(lanes).map(|group| self.codes[group[group.len() - 1]].len() + 1).collect();
        // In a triangle, the last group of each strip is half empty.
        let share = (self.share() + 0.5 / widths.len().max(1) as f64).min(1.0);
        share * self.windows(0)[0] * self.rows().len() as f64 * widths.iter().sum::<usize>() as f64
    }
}

/// The strings of a range, shortest first, so that those that share a vector are of like length.
pub fn by_length(codes: &Groups<u32>, range: Range<usize>) -> Vec<usize> {
    let mut order: Vec<usize> = range.collect();
    order.sort_by_key(|&at| codes[at].len());
    order
}
