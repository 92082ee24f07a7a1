//! Writing files, so that a failure leaves neither part of one nor a damaged earlier one.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::file::is_standard_input;
use super::{Fault, FileError};

/// A file that takes the place of any earlier one only once it is complete and on disk.
pub struct Output {
    file: AtomicWriteFile,
    written: u64,
    flushed: u64,
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Self> {
        // A symbolic link is written through, not replaced.
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        if path.metadata().is_ok_and(|known| !known.is_file()) {
            return Err(io::Error::other("this is not a regular file"));
        }
        Ok(Self { file: AtomicWriteFile::open(path)?, written: 0, flushed: 0 })
    }

    /// Claims the space beforehand where the system can, which is faster and finds a full disk at once.
    pub fn reserve(&self, #[cfg_attr(not(target_os = "linux"), expect(unused))] size: u64) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if let Err(error @ (rustix::io::Errno::NOSPC | rustix::io::Errno::DQUOT)) =
            rustix::fs::fallocate(self.file.as_file(), rustix::fs::FallocateFlags::empty(), 0, size)
        {
            return Err(error.into());
        }
        Ok(())
    }

    pub fn commit(self) -> io::Result<()> {
        self.file.commit()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STRIDE: u64 = 4 << 20;
        let count = self.file.write(bytes)?;
        self.written += count as u64;
        if self.written >= self.flushed + 2 * STRIDE {
            let length = (self.written - self.flushed) / STRIDE * STRIDE;
            // This starts writing to disk without waiting, so that little is left for `commit` to wait for.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                self.file.as_file(),
                self.flushed,
                length.try_into().ok(),
                rustix::fs::Advice::DontNeed,
            );
            self.flushed += length;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Refuses an output that is one of some inputs, or the file behind standard input if `-` is among them.
pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), FileError> {
    let Ok(target) = output.canonicalize() else { return Ok(()) };
    let real = |input: &PathBuf| if is_standard_input(input) { Path::new("/dev/stdin") } else { input }.canonicalize();
    if inputs.iter().flat_map(real).any(|input| input == target) {
        return Err(Fault::new("this is also an input, and would be overwritten")
            .hint("choose another name for the output")
            .in_file(output));
    }
    Ok(())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = |mut output: Output| output.write_all(bytes).and_then(|()| output.commit());
    Output::create(path).and_then(write).map_err(|error| Fault::from(error).in_file(path))
}
