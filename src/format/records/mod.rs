//! Data for kernels, whole or in batches: FASTA, FASTQ, tables, plain lines, treebanks and
//! archives of lattices.
//!
//! One rule picks the format: the flag, or else the extension, or else the first line. Titles are
//! skipped only in a format known that way. Anything else is plain lines, unless it could as well
//! be one of the others, and then it is refused.
//!
//! Each parser is fed one line at a time and never looks at a line twice. So time is linear, and
//! the records do not depend on how a pipe happens to deliver the text.

mod fasta;
mod fastq;
pub mod grid;
mod header;
mod kaldi;
mod lines;
mod parser;
mod row;
mod table;
mod trees;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::SymbolTable;
use super::file::{self, Batches};
use crate::base::{Error, counted, limits};
pub use crate::learn::svm::Columns;
use crate::machine::Machine;
use crate::trees::Tree;
pub use kaldi::starts as starts_as_archive;
use parser::Parser;
pub use row::Separator;

/// A header is looked for below at most so many lines of titles.
const MOST_TITLES: usize = 50;

/// A format for records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataFormat {
    /// Sequences, each below a header that starts with `>`.
    Fasta,
    /// Sequences with their qualities.
    Fastq,
    /// CSV or TSV, with a header.
    Table,
    /// One record on each line, or bracketed trees.
    Lines,
    /// Kaldi's archive of lattices, as text.
    Kaldi,
    /// Regions of a genome.
    Bed,
    /// Variants in a genome.
    Vcf,
}

impl DataFormat {
    /// Every format.
    pub const ALL: [Self; 7] =
        [Self::Fasta, Self::Fastq, Self::Table, Self::Lines, Self::Kaldi, Self::Bed, Self::Vcf];

    /// Returns the format that an extension in lower case names.
    pub(crate) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "fasta" | "fa" | "fna" | "faa" | "fas" | "ffn" => Some(Self::Fasta),
            "fastq" | "fq" => Some(Self::Fastq),
            "csv" | "tsv" | "tab" => Some(Self::Table),
            "lat" | "lats" => Some(Self::Kaldi),
            _ => None,
        }
    }
}

/// How to read a file of records.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format, in place of the one that the extension or the first line shows.
    pub format: Option<DataFormat>,
    /// Columns that the file must have. Naming one says that it is a table.
    pub columns: Columns,
    /// Columns that come before the usual ones, if a table has them.
    pub preferred: Columns,
    /// Whether the records are bracketed trees.
    pub trees: bool,
    /// The words for the numbers in Kaldi's lattices.
    pub symbols: Option<Arc<SymbolTable>>,
}

/// What a record holds.
#[derive(Clone, Debug)]
pub enum Content {
    /// Text, in the letter case of the file.
    Text(String),
    /// A bracketed tree.
    Tree(Tree),
    /// A weighted acceptor.
    Lattice(Machine),
}

/// One item of a data file.
#[derive(Clone, Debug)]
pub struct Record {
    /// The line that it starts on, counting from one.
    pub line: usize,
    /// The first word of its header.
    pub name: Option<String>,
    /// Its label, from a column or from `label=` in its header.
    pub label: Option<String>,
    /// The record itself.
    pub content: Content,
}

impl Record {
    fn plain(line: usize, content: Content) -> Self {
        Self { line, name: None, label: None, content }
    }
}

/// What the parsers have made of a file so far.
#[derive(Default)]
struct Found {
    /// The records that have not been handed on yet.
    records: Vec<Record>,
    /// The lines of titles that were skipped above the header.
    titles: usize,
    /// The line of that header.
    header_line: usize,
    /// The blank lines that were skipped before a record, where each line is one.
    blanks: usize,
    /// The first of those lines.
    first_blank: usize,
}

impl Found {
    /// Notes that so many blank lines were skipped just above a line.
    fn skip_blanks(&mut self, count: usize, line: usize) {
        if self.blanks == 0 {
            self.first_blank = line - count;
        }
        self.blanks += count;
    }
}

/// Makes the notice that so many titles were skipped above a header.
fn skipped_titles(count: usize, header_line: usize) -> Error {
    let message = format!("this is the header; skipped {} above it", counted(count, "line"));
    Error::format(message).at(header_line)
}

/// The records of a whole text, folded to upper case, if its first line shows it to be FASTA or
/// FASTQ.
pub fn reads(text: &str) -> Option<Result<Vec<Record>, Error>> {
    let first: Vec<&str> = text.lines().skip_while(|line| line.trim().is_empty()).take(3).collect();
    if !(fasta::is_header(first.first()?) || fastq::starts(&first)) {
        return None;
    }
    let read = || {
        let mut parser = Parser::new(ReadOptions::default(), "")?;
        let mut found = Found::default();
        for (number, line) in (1..).zip(text.lines()) {
            parser.feed(number, line, &mut found)?;
        }
        parser.finish(&mut found)?;
        for record in &mut found.records {
            if let Content::Text(text) = &mut record.content {
                text.make_ascii_uppercase();
            }
        }
        Ok(found.records)
    };
    Some(read())
}

/// Tells whether a file's name or first lines show an archive of lattices. A pipe is not looked into,
/// as it could not be read again.
pub fn holds_archive(path: &Path) -> bool {
    DataFormat::of_extension(&file::extension(path)) == Some(DataFormat::Kaldi)
        || file::beginning(path).is_some_and(|text| starts_as_archive(text.lines()))
}

/// A data file that is being read.
pub struct Records {
    batches: Batches,
    path: PathBuf,
    parser: Parser,
    found: Found,
    lines_read: usize,
    has_records: bool,
}

impl Records {
    /// Each batch is about `batch_bytes` of the file, or what has arrived of a pipe. Without a size
    /// there is one batch.
    pub fn open(
        path: &Path,
        mut options: ReadOptions,
        batch_bytes: Option<usize>,
    ) -> Result<Self, Error> {
        if options.format.is_none() && holds_archive(path) {
            options.format = Some(DataFormat::Kaldi);
        }
        let batches = Batches::open(path, batch_bytes)?;
        let parser =
            Parser::new(options, &file::extension(path)).map_err(|error| error.in_file(path))?;
        Ok(Self {
            batches,
            path: path.into(),
            parser,
            found: Found::default(),
            lines_read: 0,
            has_records: false,
        })
    }

    /// Reads on until there are some records. A file without any is an error.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Record>>, Error> {
        while !self.batches.is_over() {
            let mut text = String::new();
            self.batches.append_to(&mut text)?;
            self.parse(&text).map_err(|error| error.in_file(&self.path))?;
            if !self.found.records.is_empty() {
                self.has_records = true;
                return Ok(Some(std::mem::take(&mut self.found.records)));
            }
        }
        if self.has_records {
            Ok(None)
        } else {
            Err(Error::format("there are no records in this file").in_file(&self.path))
        }
    }

    fn parse(&mut self, text: &str) -> Result<(), Error> {
        for line in text.lines() {
            limits::proceed()?;
            self.lines_read += 1;
            self.parser.feed(self.lines_read, line, &mut self.found)?;
        }
        if self.batches.is_over() { self.parser.finish(&mut self.found) } else { Ok(()) }
    }

    /// Whether the records are biological sequences, whose letter case has no meaning.
    pub fn holds_sequences(&self) -> bool {
        self.parser.holds_sequences()
    }

    /// Whether the file is FASTA or FASTQ.
    pub fn holds_reads(&self) -> bool {
        self.parser.holds_reads()
    }

    /// What the user should hear about the lines that were skipped.
    pub fn notices(&self) -> Vec<Error> {
        let Found { titles, header_line, blanks, first_blank, .. } = self.found;
        let mut notices = Vec::new();
        if titles > 0 {
            notices.push(skipped_titles(titles, header_line).in_file(&self.path));
        }
        if blanks > 0 {
            let message =
                format!("skipped {}; rows follow the other lines", counted(blanks, "blank line"));
            notices.push(Error::format(message).at(first_blank).in_file(&self.path));
        }
        notices
    }
}
