//! Picks the format of a data file, and hands its lines to that format's parser.

use super::fasta::{self, Fasta};
use super::fastq::{self, Fastq};
use super::header::Wanted;
use super::kaldi::Kaldi;
use super::lines::{Lines, not_sequences};
use super::table::Table;
use super::trees::{self, Trees};
use super::{DataFormat, Found, ReadOptions};
use crate::base::Error;

/// The parser of one file.
pub struct Parser {
    options: ReadOptions,
    state: State,
}

enum State {
    /// Only the first line can show the format. These are the lines from that one on, with their
    /// numbers.
    Opening(Vec<(usize, String)>),
    Fasta(Fasta),
    Fastq(Fastq),
    Table(Box<Table>),
    Lines(Lines),
    Trees(Trees),
    Kaldi(Box<Kaldi>),
}

/// How a file's format came to be known.
#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    /// A flag or the extension names it.
    ByName,
    /// Only the first line speaks for it, so the rest must bear that out.
    ByFirstLine,
}

impl State {
    fn new(format: DataFormat, known: Known, options: &ReadOptions) -> Self {
        match format {
            DataFormat::Fasta => Self::Fasta(Fasta::new(known)),
            DataFormat::Fastq => Self::Fastq(Fastq::default()),
            DataFormat::Table => Self::Table(Box::new(Table::new(Wanted::new(options)))),
            DataFormat::Kaldi => Self::Kaldi(Box::new(Kaldi::new(options.symbols.clone()))),
            DataFormat::Lines if options.trees => Self::Trees(Trees::default()),
            // The last two have been refused.
            DataFormat::Lines | DataFormat::Bed | DataFormat::Vcf => {
                Self::Lines(Lines::new(known, Wanted::new(options)))
            }
        }
    }
}

impl Parser {
    /// The extension is in lower case.
    pub fn new(options: ReadOptions, extension: &str) -> Result<Self, Error> {
        let names_column = options.columns.records.is_some() || options.columns.labels.is_some();
        let format = match extension {
            _ if options.format == Some(DataFormat::Bed) => return Err(not_sequences("BED")),
            _ if options.format == Some(DataFormat::Vcf) => return Err(not_sequences("VCF")),
            _ if options.format.is_some() => options.format,
            "bed" | "narrowpeak" | "broadpeak" => return Err(not_sequences("BED")),
            "vcf" | "gff" | "gff3" | "gtf" => return Err(not_sequences(&extension.to_uppercase())),
            _ => DataFormat::of_extension(extension).or(names_column.then_some(DataFormat::Table)),
        };
        let state = format.map_or(State::Opening(Vec::new()), |format| {
            State::new(format, Known::ByName, &options)
        });
        Ok(Self { options, state })
    }

    /// Takes the next line of the file.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        let known = found.records.len();
        match &mut self.state {
            State::Opening(first) if first.is_empty() && line.trim().is_empty() => return Ok(()),
            State::Opening(first) => {
                first.push((number, line.into()));
                // FASTQ shows in its third line.
                let waits = first[0].1.starts_with('@') && first.len() < 3;
                return if waits { Ok(()) } else { self.recognize(found) };
            }
            State::Fasta(fasta) => fasta.feed(number, line, found),
            State::Fastq(fastq) => fastq.feed(number, line, found),
            State::Table(table) => table.feed(number, line, found),
            State::Lines(lines) => lines.feed(number, line, found),
            State::Trees(trees) => trees.feed(number, line, found),
            State::Kaldi(kaldi) => kaldi.feed(number, line, found),
        }
        .map_err(|error| error.at(number))?;
        self.convert(found, known)
    }

    /// Takes the end of the file.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        if matches!(self.state, State::Opening(_)) {
            self.recognize(found)?;
        }
        let known = found.records.len();
        match &mut self.state {
            State::Opening(_) => {}
            State::Fasta(fasta) => fasta.finish(found)?,
            State::Fastq(fastq) => fastq.finish()?,
            State::Table(table) => table.finish(found)?,
            State::Lines(lines) => lines.finish(found)?,
            State::Trees(trees) => trees.finish(found)?,
            State::Kaldi(kaldi) => kaldi.finish(found)?,
        }
        self.convert(found, known)
    }

    /// Picks the format by the first line, and parses the lines that were waiting for that.
    fn recognize(&mut self, found: &mut Found) -> Result<(), Error> {
        let State::Opening(first) = &mut self.state else { return Ok(()) };
        let first = std::mem::take(first);
        let lines: Vec<&str> = first.iter().map(|(_, line)| line.as_str()).collect();
        let Some(line) = lines.first() else { return Ok(()) };
        let format = if fasta::is_header(line) {
            DataFormat::Fasta
        } else if fastq::starts(&lines) {
            DataFormat::Fastq
        } else if Wanted::new(&self.options).header(line).is_some_and(|header| header.is_evident())
        {
            DataFormat::Table
        } else {
            DataFormat::Lines
        };
        self.state = State::new(format, Known::ByFirstLine, &self.options);
        for (number, line) in &first {
            self.feed(*number, line, found)?;
        }
        Ok(())
    }

    /// Makes trees of the records after the first `known`, if the kernel compares trees.
    fn convert(&self, found: &mut Found, known: usize) -> Result<(), Error> {
        if self.options.trees {
            for record in &mut found.records[known..] {
                trees::convert(record)?;
            }
        }
        Ok(())
    }

    /// Whether the records are biological sequences.
    pub fn holds_sequences(&self) -> bool {
        self.holds_reads() || matches!(&self.state, State::Table(table) if table.holds_sequences())
    }

    /// Whether the file is FASTA or FASTQ.
    pub fn holds_reads(&self) -> bool {
        matches!(self.state, State::Fasta(_) | State::Fastq(_))
    }
}
