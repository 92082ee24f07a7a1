//! Where the bases of a FASTA file lie among its bytes.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::is_base;
use crate::base::{Error, limits};
use crate::format::file;

/// A header is looked for among this many bytes before its sequence.
const LONGEST_HEADER: u64 = 4_096;

/// Consecutive lines of one length. Only the last may be shorter.
struct Run {
    /// The number of bases before it in its sequence.
    start: u64,
    /// The place of its first base in the file.
    offset: u64,
    /// The number of bases in a line.
    bases: u64,
    /// The number of bytes in a line, with its end.
    bytes: u64,
}

/// One sequence of the file.
#[derive(Default)]
pub struct Sequence {
    /// The number of its bases.
    pub length: u64,
    /// Its lines. Most files have one run for each sequence.
    runs: Vec<Run>,
}

impl Sequence {
    /// Returns the place in the file of one of its bases.
    pub fn offset_of(&self, base: u64) -> u64 {
        let run = &self.runs[self.runs.partition_point(|run| run.start <= base) - 1];
        let within = base - run.start;
        run.offset + within / run.bases * run.bytes + within % run.bases
    }

    /// Adds a line, whose first base is at some place.
    fn add_line(&mut self, offset: u64, bases: u64, bytes: u64) {
        let continues = self.runs.last().is_some_and(|run| {
            let has_full_lines = (self.length - run.start).is_multiple_of(run.bases);
            has_full_lines && bases <= run.bases && self.offset_of(self.length) == offset
        });
        if !continues {
            self.runs.push(Run { start: self.length, offset, bases, bytes });
        }
        self.length += bases;
    }
}

/// Makes the error for an index that is not that of its file.
pub fn stale() -> Error {
    Error::format("this genome is not what its index describes")
        .with_hint("remove the .fai file, or make it again with `samtools faidx`")
}

/// Returns the sequences of a file by name.
pub fn of(genome: &mut File, path: &Path) -> Result<FxHashMap<String, Sequence>, Error> {
    let mut index_path = path.as_os_str().to_owned();
    index_path.push(".fai");
    let index_path = PathBuf::from(index_path);
    let sequences = if index_path.is_file() {
        listed(genome, &file::read_text(&index_path)?)?
    } else {
        scanned(genome)?
    };
    if sequences.is_empty() {
        return Err(Error::format("there are no sequences in this genome"));
    }
    Ok(sequences)
}

/// Reads an index, and makes sure that each sequence starts and ends where it says.
fn listed(genome: &mut File, index: &str) -> Result<FxHashMap<String, Sequence>, Error> {
    let size = genome.metadata()?.len();
    let mut read = |offset: u64, count: u64| {
        let mut bytes = Vec::new();
        genome.seek(SeekFrom::Start(offset))?;
        genome.by_ref().take(count).read_to_end(&mut bytes)?;
        Ok::<_, Error>(bytes)
    };
    let mut sequences = FxHashMap::default();
    for (_, line) in file::filled_lines(index) {
        limits::proceed()?;
        let (name, rest) = line.split_once('\t').ok_or_else(stale)?;
        let numbers: Vec<u64> = rest.split('\t').map_while(|field| field.parse().ok()).collect();
        let [length, offset, bases, bytes] = numbers[..] else { return Err(stale()) };
        let fits = length.max(offset) <= size
            && length.checked_mul(bytes).is_some_and(|all| all < 1 << 62);
        if length > 0 && (bases == 0 || bytes < bases || !fits) {
            return Err(stale());
        }
        let sequence = Sequence { length, runs: vec![Run { start: 0, offset, bases, bytes }] };
        if length > 0 {
            let before = read(offset.saturating_sub(LONGEST_HEADER), offset.min(LONGEST_HEADER))?;
            let lines = before.strip_suffix(b"\n").ok_or_else(stale)?;
            let header = lines.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            let is_cut_short = header.len() as u64 + 1 == LONGEST_HEADER;
            let end = read(sequence.offset_of(length - 1), 4)?;
            let ends_there = end.first().is_some_and(|&byte| is_base(byte))
                && end[1..].trim_ascii_start().first().is_none_or(|&byte| byte == b'>');
            if !ends_there || !(is_cut_short || name_in(header).as_deref() == Some(name)) {
                return Err(stale());
            }
        }
        sequences.insert(name.to_owned(), sequence);
    }
    Ok(sequences)
}

/// Returns the first word of a line, if that is a header.
fn name_in(line: &[u8]) -> Option<String> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let header = String::from_utf8_lossy(line.strip_prefix(b">")?);
    Some(header.split_whitespace().next().unwrap_or_default().to_owned())
}

/// Makes an index from the file itself, a line at a time.
fn scanned(genome: &mut File) -> Result<FxHashMap<String, Sequence>, Error> {
    let mut reader = BufReader::with_capacity(1 << 20, genome);
    let mut sequences = FxHashMap::default();
    let mut current: Option<(String, Sequence)> = None;
    let mut line = Vec::new();
    let mut offset = 0;
    let mut has_comment = false;
    for number in 1.. {
        limits::proceed()?;
        line.clear();
        let bytes = reader.read_until(b'\n', &mut line)? as u64;
        let name = name_in(&line);
        if name.is_some() || bytes == 0 {
            sequences.extend(current.take());
            has_comment = false;
        }
        let bases = line.trim_ascii_end();
        if let Some(name) = name {
            if sequences.contains_key(&name) {
                return Err(Error::format(format!("a sequence before this one is also `{name}`"))
                    .at(number));
            }
            current = Some((name, Sequence::default()));
        } else if bytes == 0 {
            break;
        } else if bases.starts_with(b";") {
            has_comment = current.as_ref().is_some_and(|(_, sequence)| sequence.length > 0);
        } else if !bases.is_empty() {
            if has_comment {
                return Err(Error::format("a comment comes before this line, inside its sequence")
                    .at(number));
            }
            let Some((_, sequence)) = &mut current else {
                return Err(
                    Error::format("a genome must be FASTA, which starts with a `>`").at(number)
                );
            };
            // With no early exit, this loop vectorizes.
            if !bases.iter().fold(true, |all, byte| all & byte.is_ascii_alphabetic())
                && !bases.iter().all(|&byte| is_base(byte))
            {
                return Err(
                    Error::format("this line of a sequence holds more than letters").at(number)
                );
            }
            sequence.add_line(offset, bases.len() as u64, bytes);
        }
        offset += bytes;
    }
    Ok(sequences)
}
