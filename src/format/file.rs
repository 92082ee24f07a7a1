//! Reading and writing files, and what can be wrong with one.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::base::Error;
use crate::symbol::composed;

/// What is wrong with some text or bytes, wherever they came from.
#[derive(Clone, Debug)]
pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
    pub hint: Option<String>,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), hint: None }
    }

    /// Lines count from one. The first one given stays.
    pub fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn in_file(self, path: &Path) -> FileError {
        FileError { path: path.into(), fault: self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { line: None, message: error.to_string(), hint: error.hint().map(String::from) }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let text = error.to_string();
        Self::new(text.split(" (os error").next().unwrap_or_default().to_lowercase())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub struct FileError {
    pub path: PathBuf,
    pub fault: Fault,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = self.fault.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", name(&self.path), self.fault.message)
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call a file in a message.
pub fn name(path: &Path) -> String {
    if is_standard_input(path) { "standard input".into() } else { path.display().to_string() }
}

/// In lower case, and ignoring `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.').map_or("", |(_, extension)| extension).into()
}

pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// False for a pipe, which could not be read again.
pub fn starts_with<const N: usize>(path: &Path, magic: &[u8; N]) -> bool {
    let mut first = [0; N];
    path.is_file() && open(path).and_then(|mut source| source.read_exact(&mut first)).is_ok() && first == *magic
}

/// The bytes of a file, or of standard input for `-`, decompressed if they are gzipped.
fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let source: Box<dyn Read + Send> =
        if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut source = BufReader::new(source);
    let is_gzipped = source.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzipped { Box::new(flate2::bufread::MultiGzDecoder::new(source)) } else { Box::new(source) })
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    // The size is only a hint, so it does not matter if it cannot be had.
    let _ = path.metadata().map(|file| bytes.try_reserve_exact(file.len() as usize));
    open(path)
        .and_then(|mut source| source.read_to_end(&mut bytes))
        .map_err(|error| Fault::from(error).in_file(path))?;
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte order mark.
fn decoding(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Text with `\n` for every line ending, in normal form C.
pub fn normalize(bytes: Vec<u8>) -> Result<String, Fault> {
    let not_text = |before: &[u8]| {
        Fault::new("this is not UTF-8 text")
            .at(1 + before.iter().filter(|&&byte| byte == b'\n').count())
            .hint("save the file as UTF-8")
    };
    let mut text =
        String::from_utf8(bytes).map_err(|error| not_text(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
    if let Some(at) = text.find('\0') {
        return Err(not_text(&text.as_bytes()[..at]));
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    Ok(if let std::borrow::Cow::Owned(changed) = composed(&text) { changed } else { text })
}

pub fn decode(bytes: Vec<u8>) -> Result<String, Fault> {
    let mut decoded = Vec::with_capacity(bytes.len());
    decoding(&bytes[..]).read_to_end(&mut decoded)?;
    normalize(decoded)
}

pub fn read_text(path: &Path) -> Result<String, FileError> {
    decode(read_bytes(path)?).map_err(|fault| fault.in_file(path))
}

/// The lines that hold something, trimmed, with their numbers.
pub fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// Reads text in pieces of whole lines, each as soon as it has arrived.
pub struct Pieces {
    source: BufReader<Box<dyn Read + Send>>,
    path: PathBuf,
    lines_read: usize,
}

impl Pieces {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let source = open(path).map_err(|error| Fault::from(error).in_file(path))?;
        Ok(Self {
            source: BufReader::with_capacity(1 << 18, Box::new(decoding(source))),
            path: path.into(),
            lines_read: 0,
        })
    }

    /// The number of the piece's first line, and its text.
    pub fn next_piece(&mut self) -> Result<Option<(usize, String)>, FileError> {
        let first = self.lines_read + 1;
        let mut read = || {
            let mut bytes = self.source.fill_buf()?.to_vec();
            self.source.consume(bytes.len());
            if bytes.last().is_some_and(|&last| last != b'\n') {
                self.source.read_until(b'\n', &mut bytes)?;
            }
            normalize(bytes)
        };
        let text = read()
            .map_err(|fault| Fault { line: fault.line.map(|line| line + first - 1), ..fault }.in_file(&self.path))?;
        self.lines_read += text.lines().count();
        Ok((!text.is_empty()).then_some((first, text)))
    }
}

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

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = |mut output: Output| output.write_all(bytes).and_then(|()| output.commit());
    Output::create(path).and_then(write).map_err(|error| Fault::from(error).in_file(path))
}
