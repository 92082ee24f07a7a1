//! Data for kernels, whole or in batches: FASTA, FASTQ, tables, plain lines and treebanks.

mod layout;
mod reads;
mod table;

use std::path::{Path, PathBuf};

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
    /// In a plain file: the first blank line between records, and the last record's line.
    first_gap: Option<usize>,
    last_line: usize,
}

impl Records {
    /// Each batch is about `batch_bytes` of the file, or what has arrived of a pipe.
    pub fn open(path: &Path, options: ReadOptions, batch_bytes: Option<usize>) -> Result<Self, FileError> {
        let (layout, pending, lines_before, start, count, notice, first_gap, last_line) = Default::default();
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
            last_line,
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
        }
        let Some(layout) = &self.layout else { return Ok(Vec::new()) };
        if matches!(layout, Layout::Lines) && self.lines_before < table::MOST_LINES_BEFORE {
            self.start += &self.pending[..line_start(&self.pending, table::MOST_LINES_BEFORE)];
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
            self.last_line = record.line;
            if matches!(layout, Layout::Lines) && !self.options.trees && record.line != self.count {
                self.first_gap.get_or_insert(self.count);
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
            Fault::new(format!(
                "skipped {}; rows follow the other lines",
                counted(self.last_line - self.count, "blank line")
            ))
            .at(line)
        };
        self.first_gap.map(blanks).or_else(|| self.notice.clone()).map(|notice| notice.in_file(&self.path))
    }
}
