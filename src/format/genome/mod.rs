//! Places in a genome: regions in BED, variants in VCF, and the FASTA file that they refer to.

pub mod bed;
mod index;
pub mod vcf;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::file::Batches;
use crate::base::{Error, file_name, limits, listed};
use index::Sequence;

/// A FASTA file, of which only what is asked for is read.
pub struct Genome {
    path: PathBuf,
    file: File,
    /// Where each sequence lies in the file, by name.
    sequences: FxHashMap<String, Sequence>,
}

impl Genome {
    /// Opens a file by the index that `samtools faidx` puts beside it, or else goes through it once.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || {
            let mut file = File::open(path)?;
            let mut start = Vec::new();
            (&file).take(2).read_to_end(&mut start)?;
            if !file.metadata()?.is_file() || start == b"\x1f\x8b" {
                return Err(Error::argument(
                    "a genome is read in places, so it must be a plain file",
                )
                .with_hint("save it without compression, as `gunzip` does"));
            }
            file.rewind()?;
            let sequences = index::of(&mut file, path)?;
            Ok(Self { path: path.into(), file, sequences })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Returns the number of bases of a sequence. The error has no place yet.
    pub fn length(&self, name: &str) -> Result<u64, Error> {
        if let Some(sequence) = self.sequences.get(name) {
            return Ok(sequence.length);
        }
        let other = name.strip_prefix("chr").map_or_else(|| format!("chr{name}"), String::from);
        let hint = if self.sequences.contains_key(&other) {
            format!("the genome calls it `{other}`; use the same names in both files")
        } else {
            let mut names: Vec<String> = self.sequences.keys().cloned().collect();
            names.sort();
            format!("it has {}", listed(&names))
        };
        let genome = file_name(&self.path);
        Err(Error::format(format!("the genome {genome} has no sequence `{name}`")).with_hint(hint))
    }

    /// Fails unless some bases, which count from zero, all lie in a sequence. The error has no place
    /// yet.
    pub fn check(&self, name: &str, bases: &Range<u64>) -> Result<(), Error> {
        let length = self.length(name)?;
        if bases.end > length {
            let message =
                format!("this ends at base {} of `{name}`, which has only {length}", bases.end);
            return Err(
                Error::format(message).with_hint("the two files may be of different assemblies")
            );
        }
        Ok(limits::within(
            (bases.end - bases.start) as usize,
            &limits::STRING_LENGTH,
            "bases in a region",
        )?)
    }

    /// Reads some bases that have passed [`Self::check`], in the letter case of the file.
    pub fn bases(&mut self, name: &str, bases: Range<u64>) -> Result<String, Error> {
        if bases.is_empty() {
            return Ok(String::new());
        }
        let sequence = &self.sequences[name];
        let first = sequence.offset_of(bases.start);
        let count = sequence.offset_of(bases.end - 1) + 1 - first;
        let mut bytes = Vec::new();
        let file = &mut self.file;
        let read = file
            .seek(SeekFrom::Start(first))
            .and_then(|_| file.take(count).read_to_end(&mut bytes));
        read.map_err(|error| Error::from(error).in_file(&self.path))?;

        bytes.retain(|byte| !byte.is_ascii_whitespace());
        if bytes.len() as u64 != bases.end - bases.start || !bytes.iter().all(|&byte| is_base(byte))
        {
            return Err(index::stale().in_file(&self.path));
        }
        Ok(bytes.into_iter().map(char::from).collect())
    }
}

/// Tells whether a byte can be part of a sequence.
fn is_base(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || b"*-.".contains(&byte)
}

/// A line of a file, after its number.
pub type Line<'a> = (usize, &'a str);

/// Hands on the lines of a file that are not blank, with their numbers, a batch at a time.
pub fn lines(
    path: &Path,
    batch_bytes: Option<usize>,
    consume: &mut dyn FnMut(&[Line]) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut batches = Batches::open(path, batch_bytes)?;
    let mut lines_read = 0;
    while !batches.is_over() {
        let mut text = String::new();
        batches.append_to(&mut text)?;
        let mut lines: Vec<Line> = (lines_read + 1..).zip(text.lines()).collect();
        lines_read += lines.len();
        lines.retain(|(_, line)| !line.trim().is_empty());
        consume(&lines)?;
    }
    Ok(())
}

/// Cuts a line at its tabs or, if it has none, at its spaces.
fn fields(line: &str) -> Vec<&str> {
    if line.contains('\t') {
        line.split('\t').map(str::trim).collect()
    } else {
        line.split_whitespace().collect()
    }
}

/// Reads a field as a position.
fn position(field: &str, what: &str) -> Result<u64, Error> {
    let number = field.parse().ok().filter(|&number| number < 1 << 62);
    number.ok_or_else(|| {
        Error::format(format!("{what} must be a whole number of at least 0, not `{field}`"))
    })
}
