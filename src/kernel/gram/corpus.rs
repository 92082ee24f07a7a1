//! The data as the strategies see it: strings over a dense alphabet, and the figures that costs are
//! estimated from.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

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

/// The code of each symbol seen so far.
#[derive(Default)]
struct Codes {
    /// The codes of characters, by code point.
    characters: Vec<u32>,
    /// The codes of words, whose numbers are too sparse for a table.
    words: FxHashMap<Symbol, u32>,
}

impl Codes {
    /// This is the code of a symbol that has not been seen.
    const NONE: u32 = u32::MAX;

    /// Gives the place of a symbol's code.
    #[inline]
    fn place(&mut self, symbol: Symbol) -> &mut u32 {
        let Some(character) = symbol.as_char() else {
            return self.words.entry(symbol).or_insert(Self::NONE);
        };
        if character as usize >= self.characters.len() {
            self.characters.resize(character as usize + 1, Self::NONE);
        }
        &mut self.characters[character as usize]
    }
}

impl<'a> Corpus<'a> {
    pub fn new(data: &'a Data<Real>, symmetric: bool, options: Options) -> Self {
        let strings = data.operands.iter().map(|operand| operand.as_string().unwrap_or_default());
        let mut numbers = Codes::default();
        let mut alphabet = Vec::new();
        let mut counts: Vec<usize> = Vec::new();
        let mut codes = Groups::with_capacity(strings.clone().map(<[Symbol]>::len).sum());
        for string in strings {
            codes.push(string.iter().map(|&symbol| {
                let code = numbers.place(symbol);
                if *code == Codes::NONE {
                    *code = alphabet.len() as u32;
                    alphabet.push(symbol);
                    counts.push(0);
                }
                counts[*code as usize] += 1;
                *code
            }));
        }
        let collision =
            counts.iter().map(|&count| (count as f64 / codes.items().len() as f64).powi(2)).sum();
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
        if self.symmetric && self.data.is_square() {
            0.5 + 0.5 / self.column_count().max(1) as f64
        } else {
            1.0
        }
    }

    /// Nanoseconds to add one line of a panel that would take `cached` in a strip. A single row
    /// reads it from memory.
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
            self.data.operands[range]
                .iter()
                .map(|operand| (operand.size() + 1).saturating_sub(length))
                .sum::<usize>() as f64
                / count
        })
    }

    /// Pairs of positions, counted in vectors with one column to a lane and the padding that they
    /// need.
    pub fn vector_cells(&self, lanes: usize) -> f64 {
        let groups = by_length(&self.codes, 0..self.column_count());
        let widths: Vec<usize> = groups
            .rchunks(lanes)
            .map(|group| self.codes[group[group.len() - 1]].len() + 1)
            .collect();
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
