//! Writing files, so that a failure leaves neither part of one nor a damaged earlier one.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::file::is_standard_input;
use crate::base::Error;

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
                let is_stream =
                    path.metadata().is_ok_and(|known| !known.is_file() && !known.is_dir());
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
    (path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?)
        .then_some(number)
}

/// Opens what a descriptor stands for, without disturbing what has been written to it.
fn open_descriptor(path: &Path, descriptor: u32) -> io::Result<File> {
    // A copy of the descriptor shares its position with the shell's, so that later output follows
    // ours.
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

/// Where a result goes: a stream, or a file that takes the place of any earlier one only once it is
/// complete and on disk.
pub struct Output {
    destination: Destination,
    /// The name that errors give it.
    path: Option<PathBuf>,
}

enum Destination {
    File(NewFile),
    /// What cannot be replaced is written as it is.
    Stream(Box<dyn Write + Send>),
}

struct NewFile {
    file: AtomicWriteFile,
    /// The bytes written so far.
    written: u64,
    /// Those of them that have been sent to disk.
    flushed: u64,
}

impl Output {
    /// Starts a file, or opens a device or a pipe. A symbolic link is written through, not
    /// replaced.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let open = || -> io::Result<Destination> {
            Ok(match Target::of(path)? {
                Target::Descriptor(descriptor) => {
                    Destination::Stream(Box::new(open_descriptor(path, descriptor)?))
                }
                Target::Stream => {
                    Destination::Stream(Box::new(OpenOptions::new().write(true).open(path)?))
                }
                Target::File(path) => {
                    check_replaceable(&path)?;
                    Destination::File(NewFile {
                        file: AtomicWriteFile::open(path)?,
                        written: 0,
                        flushed: 0,
                    })
                }
            })
        };
        let destination = open().map_err(|error| placed(error, Some(path)))?;
        Ok(Self { destination, path: Some(path.into()) })
    }

    /// Writes to a stream that the caller has opened.
    pub fn stream(stream: impl Write + Send + 'static) -> Self {
        Self { destination: Destination::Stream(Box::new(stream)), path: None }
    }

    /// Refuses an output that is one of some inputs, or the file behind standard input if `-` is
    /// among them.
    pub fn check_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
        // A terminal may well be both read and written.
        let Some(target) = output.canonicalize().ok().filter(|target| target.is_file()) else {
            return Ok(());
        };
        let real = |input: &PathBuf| {
            if is_standard_input(input) { Path::new("/dev/stdin") } else { input }.canonicalize()
        };
        if inputs.iter().flat_map(real).any(|input| input == target) {
            let error = Error::argument("this is also an input, and would be overwritten");
            return Err(error.with_hint("choose another name for the output").in_file(output));
        }
        Ok(())
    }

    /// Claims the space of the whole file where the system can, which is faster and finds a full
    /// disk at once.
    pub(crate) fn reserve(
        &self,
        #[cfg_attr(not(target_os = "linux"), expect(unused))] size: usize,
    ) -> Result<(), Error> {
        #[cfg(target_os = "linux")]
        if let Destination::File(NewFile { file, .. }) = &self.destination
            && let Err(error @ (rustix::io::Errno::NOSPC | rustix::io::Errno::DQUOT)) =
                rustix::fs::fallocate(
                    file.as_file(),
                    rustix::fs::FallocateFlags::empty(),
                    0,
                    size as u64,
                )
        {
            return Err(placed(error.into(), self.path.as_deref()));
        }
        Ok(())
    }

    /// Writes some bytes.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let written = match &mut self.destination {
            Destination::File(file) => file.write(bytes),
            Destination::Stream(stream) => stream.write_all(bytes),
        };
        written.map_err(|error| placed(error, self.path.as_deref()))
    }

    /// Puts the file in its place. Without this, an earlier file stays as it was.
    pub fn finish(self) -> Result<(), Error> {
        let finished = match self.destination {
            Destination::File(NewFile { file, .. }) => file.commit(),
            Destination::Stream(mut stream) => stream.flush(),
        };
        finished.map_err(|error| placed(error, self.path.as_deref()))
    }
}

fn placed(error: io::Error, path: Option<&Path>) -> Error {
    let error = Error::from(error);
    match path {
        Some(path) => error.in_file(path),
        None => Error::new(error.kind(), format!("cannot write the output: {error}")),
    }
}

/// Renaming over a file needs no right to write to it, so that right is checked here.
fn check_replaceable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(known) if known.is_dir() => Err(io::Error::other("this is a folder")),
        Ok(known) if known.permissions().readonly() => {
            Err(io::Error::other("this file is read-only"))
        }
        Ok(_) => OpenOptions::new().write(true).open(path).map(drop),
        Err(_) => Ok(()),
    }
}

impl NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        const STRIDE: u64 = 4 << 20;
        self.file.write_all(bytes)?;
        self.written += bytes.len() as u64;
        if self.written >= self.flushed + 2 * STRIDE {
            let length = (self.written - self.flushed) / STRIDE * STRIDE;
            // This starts writing to disk without waiting, so that little is left for the commit to
            // wait for.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(
                self.file.as_file(),
                self.flushed,
                length.try_into().ok(),
                rustix::fs::Advice::DontNeed,
            );
            self.flushed += length;
        }
        Ok(())
    }
}

/// Writes a whole file. An earlier one is replaced only by a complete one.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut output = Output::create(path)?;
    output.write(bytes)?;
    output.finish()
}
