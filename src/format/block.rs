//! Some rows of a matrix as a NumPy file, with a last line after the array that says which rows of which job they are.
//! NumPy reads only the array.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::Fault;
use super::matrix::MatrixFormat;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub rows: Range<usize>,
    /// Of the whole matrix.
    pub shape: (usize, usize),
    /// A checksum of the kernel, the options and the data.
    pub job: u32,
}

const TRAILER_LENGTH: usize = 128;
const MARK: &str = "wfst-block";

impl Block {
    pub fn header(&self) -> Vec<u8> {
        MatrixFormat::Npy.header((self.rows.len(), self.shape.1))
    }

    pub fn trailer(&self) -> String {
        let Self { rows: Range { start, end }, shape: (height, width), job } = self;
        format!("{:1$}\n", format!("{MARK} {start} {end} {height} {width} {job}"), TRAILER_LENGTH - 1)
    }

    /// The block, and a reader of its values.
    pub fn open(path: &Path) -> Result<(Self, impl Read + use<>), Fault> {
        let foreign = || {
            Fault::new("this is not a whole block of a matrix").hint("make it with wfst gram --block I/N -o FILE.npy")
        };
        let (mut file, mut trailer) = (File::open(path)?, String::new());
        let length = file.seek(SeekFrom::End(-(TRAILER_LENGTH as i64))).map_err(|_| foreign())?;
        file.read_to_string(&mut trailer).map_err(|_| foreign())?;
        let numbers =
            trailer.strip_prefix(MARK).ok_or_else(foreign)?.split_whitespace().map(|number| number.parse().ok());
        let Some(&[start, end, height, width, job]) = numbers.collect::<Option<Vec<u32>>>().as_deref() else {
            return Err(foreign());
        };
        let block = Self { rows: start as usize..end as usize, shape: (height as usize, width as usize), job };
        let (mut header, bytes) =
            (block.header(), (block.rows.len() as u64 * u64::from(width)).saturating_mul(size_of::<f64>() as u64));
        file.rewind().and_then(|()| file.read_exact(&mut header)).map_err(|_| foreign())?;
        let is_whole = header == block.header() && length.checked_sub(header.len() as u64) == Some(bytes);
        if is_whole && start <= end && end <= height && width > 0 {
            Ok((block, file.take(bytes)))
        } else {
            Err(foreign())
        }
    }
}
