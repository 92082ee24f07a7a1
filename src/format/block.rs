//! Some rows of a matrix as a NumPy file. After the array, which is all that NumPy reads, come the
//! rows' labels and a last line that says which rows of which job they are.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::matrix::MatrixFormat;
use crate::base::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub rows: Range<usize>,
    /// Of the whole matrix.
    pub shape: (usize, usize),
    /// A checksum of the kernel, the options and the data.
    pub job: u32,
    /// What to tell the user of the labels, in one line.
    pub legend: String,
    /// Each row's label for LIBSVM; none if the legend says why there are none.
    pub labels: Vec<String>,
}

const LAST_LINE: usize = 128;
const MARK: &str = "wfst-block";

impl Block {
    pub fn trailer(&self) -> String {
        let Self { rows: Range { start, end }, shape: (height, width), job, legend, labels } = self;
        let lines: String = std::iter::once(legend)
            .chain(labels)
            .map(|line| line.replace('\n', " ") + "\n")
            .collect();
        format!(
            "{lines}{:1$}\n",
            format!("{MARK} {start} {end} {height} {width} {job} {}", lines.len()),
            LAST_LINE - 1
        )
    }

    /// The block, and a reader of its values.
    pub fn open(path: &Path) -> Result<(Self, impl Read + use<>), Error> {
        let mut file = File::open(path)?;
        let found = Self::read(&mut file).ok_or_else(|| {
            Error::format("this is not a whole block of a matrix")
                .with_hint("write a Gram matrix with ⟦block I/N⟧ to a .npy file")
        });
        found.map(|(block, bytes)| (block, file.take(bytes)))
    }

    /// Also gives the size of the values, and leaves the file at their start.
    fn read(file: &mut File) -> Option<(Self, u64)> {
        let (length, mut last) =
            (file.seek(SeekFrom::End(-(LAST_LINE as i64))).ok()?, String::new());
        file.read_to_string(&mut last).ok()?;
        let numbers = last
            .strip_prefix(MARK)?
            .split_whitespace()
            .map(|number| number.parse().ok())
            .collect::<Option<Vec<u32>>>()?;
        let &[start, end, height, width, job, text_length] = &numbers[..] else { return None };
        let (rows, shape) = (start as usize..end as usize, (height as usize, width as usize));
        let (header, bytes) = (
            MatrixFormat::Npy.header((rows.len(), shape.1)),
            (rows.len() as u64 * u64::from(width)).checked_mul(size_of::<f64>() as u64)?,
        );
        let is_whole =
            length.checked_sub(header.len() as u64 + u64::from(text_length)) == Some(bytes);
        (is_whole && start <= end && end <= height && width > 0).then_some(())?;
        let (mut text, mut found) = (String::new(), header.clone());
        file.seek(SeekFrom::Start(length - u64::from(text_length)))
            .and_then(|_| file.take(text_length.into()).read_to_string(&mut text))
            .ok()?;
        file.rewind().and_then(|()| file.read_exact(&mut found)).ok()?;
        let mut lines = text.lines().map(String::from);
        (found == header).then_some((
            Self { rows, shape, job, legend: lines.next()?, labels: lines.collect() },
            bytes,
        ))
    }
}
