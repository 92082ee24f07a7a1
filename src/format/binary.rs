//! Reading the bytes of another tool's binary file, which may be truncated or damaged.

use crate::base::Error;

/// Reads a little-endian number of up to eight bytes.
#[inline]
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Makes the error for a file that a tool cannot have written.
pub fn damaged(tool: &str, what: &str) -> Error {
    Error::format(format!("this {tool} file is truncated or damaged: {what}"))
}

/// A position in a file.
#[derive(Clone)]
pub struct Reader<'a> {
    /// These bytes are still to be read.
    pub rest: &'a [u8],
    /// The whole file has so many bytes.
    length: usize,
    /// Errors call the file one of this tool.
    tool: &'static str,
}

impl<'a> Reader<'a> {
    /// Starts at the first byte of a tool's file.
    pub fn new(bytes: &'a [u8], tool: &'static str) -> Self {
        Self { rest: bytes, length: bytes.len(), tool }
    }

    /// Makes the error for something that the tool cannot have written.
    pub fn damaged(&self, what: &str) -> Error {
        damaged(self.tool, what)
    }

    /// Takes `count` items of `size` bytes each.
    pub fn take(&mut self, count: u64, size: usize) -> Result<&'a [u8], Error> {
        let length = usize::try_from(count).ok().and_then(|count| count.checked_mul(size));
        length
            .and_then(|length| self.rest.split_off(..length))
            .ok_or_else(|| self.damaged("it ends too soon"))
    }

    /// Takes the bytes before the next `end`, and moves past that.
    pub fn take_until(&mut self, end: &[u8]) -> Result<&'a [u8], Error> {
        let length = memchr::memmem::find(self.rest, end).unwrap_or(self.rest.len());
        let taken = self.take(1, length)?;
        self.take(1, end.len())?;
        Ok(taken)
    }

    /// Moves past some bytes, which must come next. `what` names what they start.
    pub fn expect(&mut self, bytes: &[u8], what: &str) -> Result<(), Error> {
        if self.take(1, bytes.len())? != bytes {
            return Err(self.damaged(&format!("{what} is missing")));
        }
        Ok(())
    }

    /// Reads a number of `size` bytes.
    pub fn number(&mut self, size: usize) -> Result<u64, Error> {
        self.take(1, size).map(number)
    }

    /// Reads a string, which follows its length.
    pub fn text(&mut self) -> Result<&'a str, Error> {
        let length = self.number(4)?;
        let bytes = self.take(length, 1)?;
        self.as_text(bytes)
    }

    /// Reads a string, and the bytes that end it.
    pub fn text_until(&mut self, end: &[u8]) -> Result<&'a str, Error> {
        let bytes = self.take_until(end)?;
        self.as_text(bytes)
    }

    /// Checks that some bytes are text.
    fn as_text(&self, bytes: &'a [u8]) -> Result<&'a str, Error> {
        std::str::from_utf8(bytes).map_err(|_| self.damaged("a name is not UTF-8"))
    }

    /// Moves on to a multiple of 16 bytes.
    pub fn align(&mut self) -> Result<(), Error> {
        let position = self.length - self.rest.len();
        self.take((position.next_multiple_of(16) - position) as u64, 1)?;
        Ok(())
    }
}
