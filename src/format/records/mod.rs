//! Data for kernels, whole or in batches: FASTA, FASTQ, tables, plain lines and treebanks.

mod layout;
mod reads;
mod table;

use std::path::{Path, PathBuf};

use super::fields::MOST_TITLES;
use super::file::{self, Batches, filled_lines, line_start};
use super::{Fault, FileError};
use crate::base::counted;
use crate::trees::Tree;
use layout::{Layout, Start};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataFormat {
    Fasta,
    Fastq,
    Table,
    Lines,
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// In place of the one that the extension and the first lines show.
    pub format: Option<DataFormat>,
    pub column: Option<String>,
    pub label_column: Option<String>,
    /// Columns for the records and their labels that come before the usual ones, if a table has them.
    pub preferred: [Option<String>; 2],
    /// Whether the records are bracketed trees.
    pub trees: bool,
    /// Whether text is folded to upper case in every format.
    pub folds_case: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(String),
    Tree(Tree),
}

#[derive(Clone, Debug)]
pub struct Record {
    pub line: usize,
    /// The first word of its header.
    pub name: Option<String>,
    /// From a column, or from `label=` in its header.
    pub label: Option<String>,
    pub content: Content,
}

/// The records of a whole text, if it is plainly FASTA or FASTQ.
pub fn reads(text: &str) -> Option<Result<Vec<Record>, Fault>> {
    let options = ReadOptions::default();
    let Ok(Start(layout @ (Layout::Fasta | Layout::Fastq), end, _)) = Layout::of(text, "", &options) else {
        return None;
    };
    let (titles, rest) = text.split_at(end);
    let is_read = filled_lines(rest).nth(1).is_some_and(|(_, line)| reads::is_plain_sequence(line));
    is_read.then(|| layout.records(&("\n".repeat(titles.lines().count()) + rest), &options))
}

pub struct Records {
    batches: Batches,
    path: PathBuf,
    options: ReadOptions,
    layout: Option<Layout>,
    /// Text not yet made into records, and the number of lines before it.
    pending: String,
    lines_before: usize,
    /// The first lines, while later ones could still show that they are titles.
    start: String,
    count: usize,
    notice: Option<Fault>,
    /// Where a blank line might be an empty record: the first one before a record, their number, and the line at which
    /// the next record is due.
    first_gap: Option<usize>,
    blanks: usize,
    next_line: usize,
}

impl Records {
    /// Each batch is about `batch_bytes` of the file, or what has arrived of a pipe.
    pub fn open(path: &Path, options: ReadOptions, batch_bytes: Option<usize>) -> Result<Self, FileError> {
        let (layout, pending, lines_before, start, count, notice, first_gap, blanks) = Default::default();
        let batches = Batches::open(path, batch_bytes)?;
        Ok(Self {
            batches,
            path: path.into(),
            options,
            layout,
            pending,
            lines_before,
            start,
            count,
            notice,
            first_gap,
            blanks,
            next_line: 1,
        })
    }

    /// Never empty. A file without records is an error.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Record>>, FileError> {
        while !self.batches.is_over() {
            self.batches.append_to(&mut self.pending)?;
            let records = self.take().map_err(|fault| fault.after(self.lines_before).in_file(&self.path))?;
            if !records.is_empty() {
                return Ok(Some(records));
            }
        }
        if self.count == 0 {
            Err(Fault::new("there are no records in this file").in_file(&self.path))
        } else {
            Ok(None)
        }
    }

    fn take(&mut self) -> Result<Vec<Record>, Fault> {
        let is_over = self.batches.is_over();
        if self.layout.is_none() {
            let first: Vec<_> = filled_lines(&self.pending).take(3).collect();
            // FASTQ shows in its third line.
            if !is_over
                && first.len() < 3
                && first.iter().all(|(_, line)| reads::is_comment(line)) | self.pending.trim_start().starts_with('@')
            {
                return Ok(Vec::new());
            }
            let Start(layout, end, notice) =
                match Layout::of(&self.pending, &file::extension(&self.path), &self.options) {
                    Err(fault) if fault.is_unfinished && !is_over && self.pending.len() < 1 << 16 => {
                        return Ok(Vec::new());
                    }
                    other => other?,
                };
            (self.layout, self.notice) = (Some(layout), notice);
            self.discard(end);
            self.next_line += self.lines_before;
        }
        let Some(layout) = &self.layout else { return Ok(Vec::new()) };
        if matches!(layout, Layout::Lines) && self.lines_before < MOST_TITLES {
            self.start += &self.pending[..line_start(&self.pending, MOST_TITLES)];
            if self.lines_before > 0
                && !matches!(Layout::of(&self.start, "", &self.options), Ok(Start(Layout::Lines, ..)))
            {
                let hint = "pass --format table or --format fasta, or else --format lines";
                return Err(Fault::new("a header comes after lines that were already taken as records")
                    .at(1)
                    .hint(hint));
            }
        }
        let mut end = if is_over { self.pending.len() } else { layout.settled(&self.pending) };
        let mut records = loop {
            match layout.records(&self.pending[..end], &self.options) {
                Err(Fault { is_unfinished: true, line: Some(line), .. }) if !is_over => {
                    end = line_start(&self.pending, line)
                }
                other => break other?,
            }
        };
        for record in &mut records {
            (record.line, self.count) = (record.line + self.lines_before, self.count + 1);
            if let (true, Content::Text(text)) = (layout.has_one_column(), &record.content) {
                if record.line > self.next_line {
                    self.first_gap.get_or_insert(self.next_line);
                    self.blanks += record.line - self.next_line;
                }
                self.next_line = record.line + 1 + text.matches('\n').count();
            }
        }
        self.discard(end);
        Ok(records)
    }

    fn discard(&mut self, bytes: usize) {
        self.lines_before += self.pending[..bytes].matches('\n').count();
        self.pending.drain(..bytes);
    }

    /// Whether the format of the records so far is one that is always folded to upper case.
    pub fn folds_case(&self) -> bool {
        self.layout.as_ref().is_some_and(Layout::folds_case)
    }

    /// Whether it is FASTA or FASTQ.
    pub fn has_reads(&self) -> bool {
        matches!(self.layout, Some(Layout::Fasta | Layout::Fastq))
    }

    /// What the user should hear about the lines read so far.
    pub fn notice(&self) -> Option<FileError> {
        let blanks = |line| {
            Fault::new(format!("skipped {}; rows follow the other lines", counted(self.blanks, "blank line"))).at(line)
        };
        self.first_gap.map(blanks).or_else(|| self.notice.clone()).map(|notice| notice.in_file(&self.path))
    }
}
