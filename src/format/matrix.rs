//! Matrices as NumPy, TSV, CSV and LIBSVM files.

use std::fmt::Write;

use crate::weight::push_float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixFormat {
    Npy,
    Separated(char),
    /// A precomputed kernel, for `svm-train -t 4`.
    Libsvm,
}

impl MatrixFormat {
    pub const NAMES: &str = ".npy, .tsv, .csv or .libsvm";

    pub fn named(extension: &str) -> Option<Self> {
        Some(match extension {
            "npy" => Self::Npy,
            "tsv" => Self::Separated('\t'),
            "csv" => Self::Separated(','),
            "libsvm" => Self::Libsvm,
            _ => return None,
        })
    }

    /// What comes before the rows.
    pub fn header(self, (rows, columns): (usize, usize)) -> Vec<u8> {
        if self != Self::Npy {
            return Vec::new();
        }
        // Version 1.0: the magic string, the length of a Python literal, and that literal padded to end at 128 bytes.
        let order = if cfg!(target_endian = "big") { '>' } else { '<' };
        let literal = format!(
            "{:117}\n",
            format!("{{'descr': '{order}f8', 'fortran_order': False, 'shape': ({rows}, {columns}), }}")
        );
        [b"\x93NUMPY\x01\x00", &(literal.len() as u16).to_le_bytes()[..], literal.as_bytes()].concat()
    }

    /// Replaces `text` by some rows in a text format. `first` counts rows from zero, as `labels` does.
    pub fn encode(self, text: &mut String, first: usize, labels: &[String], values: &[f64], width: usize) {
        text.clear();
        for (number, row) in (first..).zip(values.chunks(width)) {
            self.push_row(text, number, labels.get(number).map_or("", |label| label), row);
        }
    }

    /// What is written of some values, given what [`Self::encode`] made of them.
    pub fn bytes<'a>(self, values: &'a [f64], text: &'a str) -> &'a [u8] {
        if self == Self::Npy { bytemuck::cast_slice(values) } else { text.as_bytes() }
    }

    fn push_row(self, text: &mut String, number: usize, label: &str, values: &[f64]) {
        match self {
            Self::Npy => return,
            Self::Separated(separator) => {
                for (column, &value) in values.iter().enumerate() {
                    text.extend((column > 0).then_some(separator));
                    push_float(text, value);
                }
            }
            Self::Libsvm => {
                // LIBSVM finds a value by its position, so zeros are written too.
                let _ = write!(text, "{label} 0:{}", number + 1);
                for (column, &value) in values.iter().enumerate() {
                    text.extend([" ", itoa::Buffer::new().format(column + 1), ":"]);
                    push_float(text, value);
                }
            }
        }
        text.push('\n');
    }
}
