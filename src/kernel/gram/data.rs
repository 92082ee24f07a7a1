//! The operands of a Gram matrix.

use std::ops::Range;

use crate::kernel::Operand;
use crate::weight::Weight;

/// The operands of a matrix, in one list, so that a single number names any of them.
#[derive(Clone)]
pub struct Data<W> {
    /// The columns, and then the rows unless they are the columns.
    pub(super) operands: Vec<Operand<W>>,
    /// The number of columns.
    pub(super) column_count: usize,
    /// The place of the rows among the operands.
    pub(super) rows: Range<usize>,
}

impl<W: Weight> Data<W> {
    /// Returns the data of rows against columns or, without columns, against themselves.
    pub fn new(mut rows: Vec<Operand<W>>, columns: Option<Vec<Operand<W>>>) -> Self {
        let Some(mut operands) = columns else {
            return Self { column_count: rows.len(), rows: 0..rows.len(), operands: rows };
        };
        let column_count = operands.len();
        operands.append(&mut rows);
        Self { column_count, rows: column_count..operands.len(), operands }
    }

    /// Returns the numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.column_count)
    }

    /// Returns the place of the rows among the operands.
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Returns the columns, and then the rows unless they are the columns.
    pub fn operands(&self) -> &[Operand<W>] {
        &self.operands
    }

    /// Returns whether the rows are the columns.
    pub(super) fn is_square(&self) -> bool {
        self.rows == (0..self.column_count)
    }

    /// Returns the number of pairs of a position in a row and a position in a column.
    pub(super) fn cells(&self) -> usize {
        let in_rows = Operand::positions(&self.operands[self.rows()]);
        let in_columns = Operand::positions(&self.operands[..self.column_count]);
        in_rows.saturating_mul(in_columns)
    }
}

#[cfg(test)]
impl Data<crate::weight::Real> {
    /// Returns the square data of some strings of characters.
    pub(super) fn of_texts(texts: &[impl AsRef<str>]) -> Self {
        let symbol = |letter: char| crate::symbol::Symbol::named(&letter.to_string());
        let operand = |text: &str| Operand::String(text.chars().map(symbol).collect());
        Self::new(texts.iter().map(|text| operand(text.as_ref())).collect(), None)
    }
}
