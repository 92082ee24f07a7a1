//! Writing files, so that a failure leaves neither part of one nor a damaged earlier one.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::file::is_standard_input;
use super::{Fault, FileError};

/// As many symbolic links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// What a path leads to, once its symbolic links are followed.
enum Target {
    /// A regular file, which may not exist yet.
    File(PathBuf),
    /// A file that this process already has open, as `/dev/stdout` names it.
    Descriptor(u32),
    /// A device, a pipe or a socket.
    Stream,
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            if let Some(descriptor) = descriptor_named(&path) {
                return Ok(Self::Descriptor(descriptor));
            }
            let Ok(link) = path.read_link() else {
                let is_stream = path.metadata().is_ok_and(|known| !known.is_file() && !known.is_dir());
                return Ok(if is_stream { Self::Stream } else { Self::File(path) });
            };
            path = path.parent().unwrap_or(Path::new("")).join(link);
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// The number in `/dev/fd/N`, by whatever path that folder is reached.
fn descriptor_named(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    (path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?).then_some(number)
}

/// Opens what a descriptor stands for, without disturbing what has been written to it.
fn open_descriptor(path: &Path, descriptor: u32) -> io::Result<File> {
    // A copy of the descriptor shares its position with the shell's, so that later output follows ours.
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        match descriptor {
            1 => return Ok(io::stdout().as_fd().try_clone_to_owned()?.into()),
            2 => return Ok(io::stderr().as_fd().try_clone_to_owned()?.into()),
            _ => {}
        }
    }
    OpenOptions::new().append(true).open(path)
}

/// Whether a path names a device, a pipe or an open descriptor, whose name need not show a format.
pub fn is_stream(path: &Path) -> bool {
    matches!(Target::of(path), Ok(Target::Descriptor(_) | Target::Stream))
}

/// A file that takes the place of any earlier one only once it is complete and on disk, or else a stream.
pub struct Output(Destination);

enum Destination {
    /// A new file, with the bytes written to it and those of them that have been sent to disk.
    File { file: AtomicWriteFile, written: u64, flushed: u64 },
    /// What cannot be replaced is written as it is.
    Stream(File),
}

impl Output {
    /// A symbolic link is written through, not replaced.
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self(match Target::of(path)? {
            Target::Descriptor(descriptor) => Destination::Stream(open_descriptor(path, descriptor)?),
            Target::Stream => Destination::Stream(OpenOptions::new().write(true).open(path)?),
            Target::File(path) => {
                check_replaceable(&path)?;
                Destination::File { file: AtomicWriteFile::open(path)?, written: 0, flushed: 0 }
            }
        }))
    }

    /// Claims the space beforehand where the system can, which is faster and finds a full disk at once.
    pub fn reserve(&self, #[cfg_attr(not(target_os = "linux"), expect(unused))] size: u64) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if let Destination::File { file, .. } = &self.0
            && let Err(error @ (rustix::io::Errno::NOSPC | rustix::io::Errno::DQUOT)) =
                rustix::fs::fallocate(file.as_file(), rustix::fs::FallocateFlags::empty(), 0, size)
        {
            return Err(error.into());
        }
        Ok(())
    }

    /// Puts the file in its place.
    pub fn commit(self) -> io::Result<()> {
        match self.0 {
            Destination::File { file, .. } => file.commit(),
            Destination::Stream(_) => Ok(()),
        }
    }
}

/// Renaming over a file needs no right to write to it, so that right is checked here.
fn check_replaceable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(known) if known.is_dir() => Err(io::Error::other("this is a folder")),
        Ok(known) if known.permissions().readonly() => Err(io::Error::other("this file is read-only")),
        Ok(_) => OpenOptions::new().write(true).open(path).map(drop),
        Err(_) => Ok(()),
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const STRIDE: u64 = 4 << 20;
        match &mut self.0 {
            Destination::Stream(stream) => stream.write(bytes),
            Destination::File { file, written, flushed } => {
                let count = file.write(bytes)?;
                *written += count as u64;
                if *written >= *flushed + 2 * STRIDE {
                    let length = (*written - *flushed) / STRIDE * STRIDE;
                    // This starts writing to disk without waiting, so that little is left for `commit` to wait for.
                    #[cfg(target_os = "linux")]
                    let _ = rustix::fs::fadvise(
                        file.as_file(),
                        *flushed,
                        length.try_into().ok(),
                        rustix::fs::Advice::DontNeed,
                    );
                    *flushed += length;
                }
                Ok(count)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Refuses an output that is one of some inputs, or the file behind standard input if `-` is among them.
pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), FileError> {
    // A terminal may well be both read and written.
    let Some(target) = output.canonicalize().ok().filter(|target| target.is_file()) else { return Ok(()) };
    let real = |input: &PathBuf| if is_standard_input(input) { Path::new("/dev/stdin") } else { input }.canonicalize();
    if inputs.iter().flat_map(real).any(|input| input == target) {
        return Err(Fault::new("this is also an input, and would be overwritten")
            .hint("choose another name for the output")
            .in_file(output));
    }
    Ok(())
}

/// Writes a whole file.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = |mut output: Output| output.write_all(bytes).and_then(|()| output.commit());
    Output::create(path).and_then(write).map_err(|error| Fault::from(error).in_file(path))
}
