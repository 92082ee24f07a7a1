//! What the start of a data file shows about the rest, and the records of any part of that rest.

use super::table::Table;
use super::{Content, DataFormat, ReadOptions, Record, reads};
use crate::base::counted;
use crate::format::fields::{self, MOST_TITLES};
use crate::format::file::{filled_lines, line_start};
use crate::format::{Fault, brackets};
use crate::trees::Tree;

const SEQUENCE_COLUMNS: [&str; 2] = ["sequence", "text"];
const LABEL_COLUMN: &str = "label";

pub enum Layout {
    Fasta,
    Fastq,
    Table { table: Table, column: usize, labels: Option<usize> },
    Lines,
}

/// A layout, the bytes before its records, and what the user should hear about those.
pub struct Start(pub Layout, pub usize, pub Option<Fault>);

fn guess(text: &str, extension: &str, names: &[&str], options: &ReadOptions) -> DataFormat {
    let first: Vec<&str> = filled_lines(text)
        .map(|(_, line)| line)
        .filter(|line| !reads::is_comment(line))
        .take(MOST_TITLES + 3)
        .collect();
    let has_read = || first.windows(2).any(|pair| pair[0].starts_with('>') && reads::is_plain_sequence(pair[1]));
    match (extension, &first[..]) {
        (_, [line, ..]) if line.starts_with('>') => DataFormat::Fasta,
        (_, [line, _, third, ..]) if line.starts_with('@') && third.starts_with('+') => DataFormat::Fastq,
        // The first read is empty.
        (_, [line, second, ..])
            if line.starts_with('@') && ["", &line[1..]].map(Some).contains(&second.strip_prefix('+')) =>
        {
            DataFormat::Fastq
        }
        _ if text.trim().is_empty() => DataFormat::Lines,
        ("fasta" | "fa" | "fna" | "faa" | "fas" | "ffn", _) => DataFormat::Fasta,
        ("fastq" | "fq", _) => DataFormat::Fastq,
        ("csv" | "tsv" | "tab", _) => DataFormat::Table,
        _ if options.column.is_some() || options.label_column.is_some() => DataFormat::Table,
        _ if Table::find(text, names, LABEL_COLUMN).is_some_and(|table| table.is_ok_and(|table| table.is_evident)) => {
            DataFormat::Table
        }
        _ if first.iter().any(|line| is_other_header(line)) => DataFormat::Table,
        _ if has_read() => DataFormat::Fasta,
        _ if first.windows(3).any(begins_fastq) => DataFormat::Fastq,
        _ => DataFormat::Lines,
    }
}

fn is_capitalized(word: &str) -> bool {
    word.len() > 1 && word.chars().enumerate().all(|(at, letter)| letter.is_uppercase() == (at == 0))
}

fn begins_fastq(lines: &[&str]) -> bool {
    lines[0].starts_with('@') && reads::is_plain_sequence(lines[1]) && lines[2].starts_with('+')
}

/// A header with labels whose column of records has an unusual name, or which spaces separate.
fn is_other_header(line: &str) -> bool {
    let lower = line.to_lowercase();
    let is_header = |separator: char| {
        let names = fields::of_line(&lower, Some(separator));
        let has = |name: &str| names.iter().any(|own| own.trim() == name);
        let is_prose = if separator == ' ' {
            names.len() > 3 || !SEQUENCE_COLUMNS.into_iter().any(has)
        } else {
            names.iter().any(|name| name.contains(' '))
        };
        names.len() > 1 && has(LABEL_COLUMN) && !is_prose
    };
    lower.contains(LABEL_COLUMN) && ['\t', ',', ';', '|', ' '].into_iter().any(is_header)
}

fn skipped(titles: usize, line: usize) -> Option<Fault> {
    (titles > 0).then(|| {
        Fault::new(format!(
            "this is the header; skipped {} above it, which --format lines would keep",
            counted(titles, "line")
        ))
        .at(line)
    })
}

impl Layout {
    /// The fault is unfinished if more of the file could mend it.
    pub fn of(text: &str, extension: &str, options: &ReadOptions) -> Result<Start, Fault> {
        let names = options.column.as_deref().map_or_else(
            || options.preferred[0].as_deref().into_iter().chain(SEQUENCE_COLUMNS).collect(),
            |name| vec![name],
        );
        Ok(match options.format.unwrap_or_else(|| guess(text, extension, &names, options)) {
            DataFormat::Fasta => {
                let lines = || filled_lines(text).filter(|(_, line)| !reads::is_comment(line));
                let titles = lines()
                    .take(MOST_TITLES)
                    .take_while(|(_, line)| !line.contains('>') && (!reads::is_sequence(line) || is_capitalized(line)))
                    .count();
                match lines().nth(titles).filter(|(_, line)| line.starts_with('>')) {
                    Some((line, _)) => Start(Self::Fasta, line_start(text, line), skipped(titles, line)),
                    None => Start(Self::Fasta, 0, None),
                }
            }
            DataFormat::Fastq => {
                let mut lines = filled_lines(text).take(MOST_TITLES + 1).enumerate();
                let (titles, (line, _)) = lines.find(|(_, (_, line))| line.starts_with('@')).unwrap_or((0, (1, "")));
                Start(Self::Fastq, line_start(text, line), skipped(titles, line))
            }
            DataFormat::Lines => Start(Self::Lines, 0, None),
            DataFormat::Table => {
                let missing = |names: &[&str], flag: &str| {
                    Fault::new(format!("no header has a column named `{}`", names.join("` or `")))
                        .at(filled_lines(text).next().map_or(1, |(number, _)| number))
                        .hint(format!("name the column with {flag}"))
                };
                let no_sequences = || {
                    missing(&names, "--column, or pass --format lines if the file has no header; tabs, commas, semicolons or bars separate columns").unfinished()
                };
                let label = options.label_column.as_deref().or(options.preferred[1].as_deref()).unwrap_or(LABEL_COLUMN);
                let table = Table::find(text, &names, label).ok_or_else(no_sequences)??;
                let labels = table.column(&[label, options.label_column.as_deref().unwrap_or(LABEL_COLUMN)])?;
                let column = table.column(&names)?.ok_or_else(no_sequences)?;
                if options.label_column.is_some() && labels.is_none() {
                    return Err(missing(&[label], "--label-column"));
                }
                // Titles cannot always be told from the rows of a table with no header.
                let (notice, end) = (skipped(table.titles, table.line), line_start(text, table.line + 1));
                Start(Self::Table { table, column, labels }, end, notice)
            }
        })
    }

    pub fn folds_case(&self) -> bool {
        match self {
            Self::Fasta | Self::Fastq => true,
            Self::Table { table, column, .. } => table.header[*column] == "sequence",
            Self::Lines => false,
        }
    }

    pub fn has_one_column(&self) -> bool {
        matches!(self, Self::Lines) || matches!(self, Self::Table { table, .. } if table.header.len() == 1)
    }

    /// How much of some whole lines can be read without knowing what follows. [`Self::records`] may find less.
    pub fn settled(&self, text: &str) -> usize {
        match self {
            Self::Fasta => text.rfind("\n>").map_or(0, |at| at + 1),
            Self::Table { table, .. } if table.header.len() == 1 && text.matches('"').count() % 2 == 1 => 0,
            _ => text.len(),
        }
    }

    /// Lines count from the start of the text.
    pub fn records(&self, text: &str, options: &ReadOptions) -> Result<Vec<Record>, Fault> {
        let plain = |line, content| Record { line, name: None, label: None, content };
        let folds = self.folds_case() || options.folds_case;
        let folded =
            |text: &str| Content::Text(if folds && !options.trees { text.to_uppercase() } else { text.into() });
        let mut records = match self {
            Self::Fasta => reads::fasta(text)?,
            Self::Fastq => reads::fastq(text)?,
            // In a plain file a tree may span lines.
            Self::Lines if options.trees => {
                brackets::read_all(text)?.into_iter().map(|(line, tree)| plain(line, Content::Tree(tree))).collect()
            }
            Self::Lines => filled_lines(text).map(|(line, text)| plain(line, folded(text))).collect(),
            Self::Table { table, column, labels } => {
                let record = |(line, fields): (usize, Vec<String>)| Record {
                    label: labels.map(|at| fields[at].trim().to_owned()).filter(|label| !label.is_empty()),
                    ..plain(line, folded(fields[*column].trim()))
                };
                table.rows(text)?.into_iter().map(record).collect()
            }
        };
        for record in records.iter_mut().filter(|_| options.trees) {
            if let Content::Text(text) = &record.content {
                record.content = Content::Tree(brackets::read_one(text).map_err(|fault| fault.at(record.line))?);
            }
            if let Content::Tree(tree @ Tree(nodes)) = &record.content
                && nodes.len() == 1
            {
                return Err(Fault::new(format!(
                    "`{tree}` is not a bracketed tree, which is what this kernel compares"
                ))
                .at(record.line));
            }
        }
        Ok(records)
    }
}
