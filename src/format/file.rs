//! Reading files, whole or as they arrive.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::base::{Error, limits};

/// Tells whether a path is `-`.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Returns a file's extension in lower case, ignoring `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz")
        .unwrap_or(&name)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
        .into()
}

/// Tells whether a name ends in `.gz`.
pub fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

/// Tells whether a path can be read twice, which a pipe cannot. `-` is standard input even where a
/// file has that name.
pub fn is_regular(path: &Path) -> bool {
    !is_standard_input(path) && path.is_file()
}

/// Returns up to `count` of a file's first bytes, decompressed. There are none for a pipe, which
/// could not be read again.
pub fn first_bytes(path: &Path, count: usize) -> Vec<u8> {
    let mut first = Vec::new();
    if is_regular(path) {
        // Whoever then reads the file reports what is wrong with it.
        let _ = open(path).and_then(|source| source.take(count as u64).read_to_end(&mut first));
    }
    first
}

/// Tells whether a file, which is no pipe, starts with a magic number.
pub fn starts_with(path: &Path, magic: &[u8]) -> bool {
    first_bytes(path, magic.len()) == magic
}

/// Returns the first lines of a file, of which the last may be cut short. There are none for a pipe.
pub fn beginning(path: &Path) -> Option<String> {
    const BYTES: u64 = 1 << 14;
    if !is_regular(path) {
        return None;
    }
    let mut bytes = Vec::new();
    decoding(open(path).ok()?).take(BYTES).read_to_end(&mut bytes).ok()?;
    Some(with_line_feeds(&String::from_utf8_lossy(&bytes)))
}

/// Opens a file, or standard input for `-`, and decompresses it if it is gzipped.
fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let source: Box<dyn Read + Send> = if is_standard_input(path) {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    };
    let mut source = BufReader::new(source);
    let is_gzipped = source.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzipped {
        Box::new(flate2::bufread::MultiGzDecoder::new(source))
    } else {
        Box::new(source)
    })
}

/// Reads all of a file, decompressed.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    // A small gzipped file may fill the memory, so the job's limits are looked at on the way.
    const STRIDE: usize = 16 << 20;
    let read = || -> Result<Vec<u8>, Error> {
        let mut source = open(path)?;
        let mut bytes = Vec::new();
        // The size is only a hint, so it does not matter if it cannot be had.
        let _ = path.metadata().map(|file| bytes.try_reserve_exact(file.len() as usize));
        while source.by_ref().take(STRIDE as u64).read_to_end(&mut bytes)? == STRIDE {
            limits::proceed()?;
        }
        Ok(bytes)
    };
    read().map_err(|error| error.in_file(path))
}

/// Turns UTF-8, or UTF-16 with a byte order mark, into UTF-8 without one.
fn decoding(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(source)
}

/// Returns a text with `\n` for every line ending.
fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Checks that bytes are text, and gives that `\n` for every line ending. Its characters stay as they
/// were written.
pub fn normalize(bytes: Vec<u8>) -> Result<String, Error> {
    let not_text = |before: &[u8]| {
        Error::format("this is not UTF-8 text")
            .at(1 + before.iter().filter(|&&byte| byte == b'\n').count())
            .with_hint("save the file as UTF-8")
    };
    if memchr::memchr(0, &bytes).is_some() {
        return Err(Error::format("this is a binary file, not text")
            .with_hint("if it is text in UTF-16 without a byte order mark, save it as UTF-8"));
    }
    let mut text = String::from_utf8(bytes)
        .map_err(|error| not_text(&error.as_bytes()[..error.utf8_error().valid_up_to()]))?;
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = with_line_feeds(&text);
    }
    // Files that were joined each bring their byte order mark.
    if memchr::memmem::find(text.as_bytes(), "\u{FEFF}".as_bytes()).is_some() {
        text = text.split_inclusive('\n').map(|line| line.trim_start_matches('\u{FEFF}')).collect();
    }
    Ok(text)
}

/// Turns the bytes of a file into its text.
pub fn decode(bytes: Vec<u8>) -> Result<String, Error> {
    let mut decoded = Vec::with_capacity(bytes.len());
    decoding(&bytes[..]).read_to_end(&mut decoded)?;
    normalize(decoded)
}

/// Reads all of a file as text.
pub fn read_text(path: &Path) -> Result<String, Error> {
    decode(read_bytes(path)?).map_err(|error| error.in_file(path))
}

/// Reads a text file and parses it. An error gets the file as its place.
pub fn parse<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Error> {
    parse(&read_text(path)?).map_err(|error| error.in_file(path))
}

/// Lists the lines that hold something, trimmed and with their numbers.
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
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let source = open(path).map_err(|error| Error::from(error).in_file(path))?;
        Ok(Self {
            source: BufReader::with_capacity(1 << 18, Box::new(decoding(source))),
            path: path.into(),
            lines_read: 0,
        })
    }

    /// Waits for some more lines, or for the end of the file.
    pub fn next_piece(&mut self) -> Result<Option<String>, Error> {
        let mut read = || {
            let arrived = self.source.fill_buf()?;
            // The room is for the rest of the last line, which would otherwise double the size.
            let mut bytes = Vec::with_capacity(arrived.len() + 1_024);
            bytes.extend_from_slice(arrived);
            self.source.consume(bytes.len());
            if bytes.last().is_some_and(|&last| last != b'\n') {
                self.source.read_until(b'\n', &mut bytes)?;
            }
            normalize(bytes)
        };
        let text = read().map_err(|error| error.after(self.lines_read).in_file(&self.path))?;
        self.lines_read += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        Ok((!text.is_empty()).then_some(text))
    }
}

/// The lines of a file, which take little more memory than its text.
pub struct Lines {
    /// The text, in the pieces in which it was read.
    pieces: Vec<String>,
    /// Where each line is.
    places: Vec<Place>,
}

/// Where a line is among the pieces of a text. There may be millions, so it is kept small.
struct Place {
    piece: u32,
    bytes: Range<u32>,
}

impl Lines {
    /// Reads a whole file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut source = Pieces::open(path)?;
        let mut lines = Self { pieces: Vec::new(), places: Vec::new() };
        while let Some(text) = source.next_piece()? {
            limits::within(text.len(), u32::MAX as usize, "bytes in a line")?;
            let piece = lines.pieces.len() as u32;
            let mut start = 0;
            let unended = (!text.ends_with('\n')).then_some(text.len());
            for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended) {
                lines.places.push(Place { piece, bytes: start as u32..end as u32 });
                start = end + 1;
            }
            lines.pieces.push(text);
        }
        Ok(lines)
    }

    /// Returns the number of lines.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Returns a line, without its end.
    pub fn line(&self, at: usize) -> &str {
        let Place { piece, bytes } = &self.places[at];
        &self.pieces[*piece as usize][bytes.start as usize..bytes.end as usize]
    }
}

type Piece = Result<Option<String>, Error>;

/// Reads whole lines, many pieces at a time.
pub struct Batches {
    /// Where the lines come from, until they end.
    source: Option<Source>,
    size: usize,
}

enum Source {
    /// This thread reads the pieces when it needs them.
    Waited(Pieces),
    /// Another thread reads them, so that a batch can end when the writer pauses.
    Arriving(Receiver<Piece>),
}

impl Batches {
    /// Opens a file for batches of about `size` bytes. Without a size there is one batch.
    pub fn open(path: &Path, size: Option<usize>) -> Result<Self, Error> {
        let mut pieces = Pieces::open(path)?;
        if size.is_none() || is_regular(path) {
            return Ok(Self {
                source: Some(Source::Waited(pieces)),
                size: size.unwrap_or(usize::MAX),
            });
        }
        let (sender, receiver) = sync_channel(64);
        let read = move || loop {
            let piece = pieces.next_piece();
            let is_last = !matches!(piece, Ok(Some(_)));
            if sender.send(piece).is_err() || is_last {
                break;
            }
        };
        std::thread::Builder::new()
            .spawn(read)
            .map_err(|error| Error::from(error).in_file(path))?;
        Ok(Self { source: Some(Source::Arriving(receiver)), size: size.unwrap_or(usize::MAX) })
    }

    /// Tells whether the end of the file has been reached.
    pub fn is_over(&self) -> bool {
        self.source.is_none()
    }

    /// Waits for the next batch, and adds it to a text.
    pub fn append_to(&mut self, text: &mut String) -> Result<(), Error> {
        const PAUSE: Duration = Duration::from_millis(20);
        let start = text.len();
        while text.len() - start < self.size
            && let Some(source) = &mut self.source
        {
            limits::proceed()?;
            let piece = match source {
                Source::Waited(pieces) => pieces.next_piece(),
                Source::Arriving(pieces) => {
                    let patience = if text.len() == start { Duration::MAX } else { PAUSE };
                    match pieces.recv_timeout(patience) {
                        Err(RecvTimeoutError::Timeout) => break,
                        other => other.unwrap_or(Ok(None)),
                    }
                }
            };
            match piece? {
                Some(piece) => text.push_str(&piece),
                None => self.source = None,
            }
        }
        Ok(())
    }
}
