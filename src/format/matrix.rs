//! Matrices as NumPy, TSV, CSV and LIBSVM files.

use std::fmt::Write;
use std::path::Path;

use super::{Output, file, is_stream};
use crate::base::Error;
use crate::weight::push_float;

/// A file format for a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixFormat {
    /// A NumPy array of `float64`.
    Npy,
    /// One row on each line, with this character between the numbers.
    Separated(char),
    /// A precomputed kernel, for `svm-train -t 4`.
    Libsvm,
}

impl MatrixFormat {
    /// Numbers with tabs between.
    pub const TSV: Self = Self::Separated('\t');

    /// Returns the format that an output's extension names. A device or a pipe without one gets
    /// TSV.
    pub fn for_output(path: &Path) -> Result<Self, Error> {
        let extension = if file::is_gzipped(path) { String::new() } else { file::extension(path) };
        match extension.as_str() {
            "npy" => Ok(Self::Npy),
            "tsv" => Ok(Self::TSV),
            "csv" => Ok(Self::Separated(',')),
            "libsvm" => Ok(Self::Libsvm),
            _ if is_stream(path) => Ok(Self::TSV),
            _ => Err(Error::setting(format!(
                "cannot write {}: the extension must be .npy, .tsv, .csv or .libsvm",
                path.display()
            ))),
        }
    }

    /// Writes the header, and claims the space of the whole file where that is known. `extra` bytes
    /// will follow the values.
    pub(crate) fn begin(
        self,
        output: &mut Output,
        (rows, columns): (usize, usize),
        extra: usize,
    ) -> Result<(), Error> {
        let header = self.header((rows, columns));
        if self == Self::Npy {
            output.reserve(header.len() + rows * columns * size_of::<f64>() + extra)?;
        }
        output.write(&header)
    }

    /// Returns what comes before the rows.
    pub(crate) fn header(self, (rows, columns): (usize, usize)) -> Vec<u8> {
        if self != Self::Npy {
            return Vec::new();
        }
        // Version 1.0: the magic string, the length of a Python literal, and that literal padded to
        // end at 128 bytes.
        let order = if cfg!(target_endian = "big") { '>' } else { '<' };
        let literal = format!(
            "{:117}\n",
            format!(
                "{{'descr': '{order}f8', 'fortran_order': False, 'shape': ({rows}, {columns}), }}"
            )
        );
        [b"\x93NUMPY\x01\x00", &(literal.len() as u16).to_le_bytes()[..], literal.as_bytes()]
            .concat()
    }

    /// Replaces `text` by some rows in a text format. `first` counts rows from zero, as `labels`
    /// does.
    pub(crate) fn encode(
        self,
        text: &mut String,
        first: usize,
        labels: &[String],
        values: &[f64],
        width: usize,
    ) {
        text.clear();
        for (number, row) in (first..).zip(values.chunks(width)) {
            self.push_row(text, number, labels.get(number).map_or("", |label| label), row);
        }
    }

    /// Returns what is written of some values, given what [`Self::encode`] made of them.
    pub(crate) fn bytes<'a>(self, values: &'a [f64], text: &'a str) -> &'a [u8] {
        if self == Self::Npy { bytemuck::cast_slice(values) } else { text.as_bytes() }
    }

    fn push_row(self, text: &mut String, number: usize, label: &str, values: &[f64]) {
        match self {
            Self::Npy => return,
            Self::Separated(separator) => {
                for (column, &value) in values.iter().enumerate() {
                    if column > 0 {
                        text.push(separator);
                    }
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
