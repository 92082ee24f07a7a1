//! Some rows of a matrix as a NumPy file. After the array, which is all that NumPy reads, come the
//! rows' labels and a last line that says which rows of which job they are.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::matrix::MatrixFormat;
use crate::base::Error;

/// What a file says about the rows that it holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// Which rows of the matrix they are.
    pub rows: Range<usize>,
    /// The height and the width of the whole matrix.
    pub shape: (usize, usize),
    /// A checksum of the kernel, the options and the data.
    pub job: u32,
    /// What to tell the user of the labels, in one line.
    pub legend: String,
    /// Each row's label for LIBSVM; none if the legend says why there are none.
    pub labels: Vec<String>,
}

/// The last line is padded to so many bytes, so that it can be found.
const LAST_LINE: usize = 128;
/// The last line starts with this.
const MARK: &str = "wfst-block";

impl Block {
    /// Returns the text that follows the array.
    pub fn trailer(&self) -> String {
        let Self { rows: Range { start, end }, shape: (height, width), job, legend, labels } = self;
        let mut lines = String::new();
        for line in std::iter::once(legend).chain(labels) {
            lines.extend([&line.replace('\n', " "), "\n"]);
        }
        let last = format!("{MARK} {start} {end} {height} {width} {job} {}", lines.len());
        format!("{lines}{last:0$}\n", LAST_LINE - 1)
    }

    /// Opens a block, and gives a reader of its values with it.
    pub fn open(path: &Path) -> Result<(Self, impl Read + use<>), Error> {
        let mut file = File::open(path)?;
        let found = Self::read(&mut file).ok_or_else(|| {
            Error::format("this is not a whole block of a matrix")
                .with_hint("write a Gram matrix with ⟦block I/N⟧ to a .npy file")
        });
        found.map(|(block, bytes)| (block, file.take(bytes)))
    }

    /// Reads the trailer, and gives the size of the values with it. The file is left at their
    /// start.
    fn read(file: &mut File) -> Option<(Self, u64)> {
        let length = file.seek(SeekFrom::End(-(LAST_LINE as i64))).ok()?;
        let mut last = String::new();
        file.read_to_string(&mut last).ok()?;
        let numbers = last
            .strip_prefix(MARK)?
            .split_whitespace()
            .map(|number| number.parse().ok())
            .collect::<Option<Vec<u32>>>()?;
        let &[start, end, height, width, job, text_length] = &numbers[..] else { return None };
        let rows = start as usize..end as usize;
        let shape = (height as usize, width as usize);
        let header = MatrixFormat::Npy.header((rows.len(), shape.1));
        let bytes = (rows.len() as u64 * u64::from(width)).checked_mul(size_of::<f64>() as u64)?;
        let is_whole =
            length.checked_sub(header.len() as u64 + u64::from(text_length)) == Some(bytes);
        if !is_whole || start > end || end > height || width == 0 {
            return None;
        }

        let mut text = String::new();
        let mut found = header.clone();
        file.seek(SeekFrom::Start(length - u64::from(text_length)))
            .and_then(|_| file.take(text_length.into()).read_to_string(&mut text))
            .ok()?;
        file.rewind().and_then(|()| file.read_exact(&mut found)).ok()?;
        if found != header {
            return None;
        }
        let mut lines = text.lines().map(String::from);
        let legend = lines.next()?;
        Some((Self { rows, shape, job, legend, labels: lines.collect() }, bytes))
    }
}
