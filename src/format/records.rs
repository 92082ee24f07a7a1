//! Data for kernels: FASTA, FASTQ, tables, plain lines and treebanks.

use std::path::Path;

use super::file::filled_lines;
use super::table::Table;
use super::{Fault, FileError, brackets, file};
use crate::base::counted;
use crate::symbol::{Symbol, Tokens};
use crate::trees::Tree;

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
}

#[derive(Clone, Debug)]
pub struct Record {
    pub line: usize,
    pub label: Option<String>,
    pub text: String,
}

pub struct Records {
    pub format: DataFormat,
    pub records: Vec<Record>,
    /// What the user should hear about.
    pub notice: Option<Fault>,
    /// The whole text, if it has no structure of its own.
    plain: Option<String>,
}

const SEQUENCE_COLUMNS: [&str; 2] = ["sequence", "text"];
const LABEL_COLUMN: &str = "label";

impl Records {
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self, FileError> {
        Self::parse(file::read_text(path)?, &file::extension(path), options).map_err(|fault| fault.in_file(path))
    }

    fn parse(text: String, extension: &str, options: &ReadOptions) -> Result<Self, Fault> {
        let names = options.column.as_deref().map_or(SEQUENCE_COLUMNS.to_vec(), |name| vec![name]);
        let first: Vec<&str> =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';')).take(3).collect();
        let format = options.format.unwrap_or_else(|| match (extension, &first[..]) {
            (_, []) => DataFormat::Lines,
            (_, [line, ..]) if line.starts_with('>') => DataFormat::Fasta,
            (_, [line, _, third]) if line.starts_with('@') && third.starts_with('+') => DataFormat::Fastq,
            // The first read is empty.
            (_, [line, second, ..])
                if line.starts_with('@') && ["", &line[1..]].map(Some).contains(&second.strip_prefix('+')) =>
            {
                DataFormat::Fastq
            }
            ("fasta" | "fa" | "fna" | "faa" | "fas" | "ffn", _) => DataFormat::Fasta,
            ("fastq" | "fq", _) => DataFormat::Fastq,
            ("csv" | "tsv" | "tab", _) => DataFormat::Table,
            _ if options.column.is_some()
                || options.label_column.is_some()
                || Table::find(&text, &names, LABEL_COLUMN, true).is_some() =>
            {
                DataFormat::Table
            }
            _ => DataFormat::Lines,
        });
        let mut titles = None;
        let records = match format {
            DataFormat::Fasta => fasta(&text)?,
            DataFormat::Fastq => fastq(&text)?,
            DataFormat::Table => table(&text, &names, options, &mut titles)?,
            DataFormat::Lines => {
                filled_lines(&text).map(|(line, text)| Record { line, label: None, text: text.into() }).collect()
            }
        };
        let last = records.last().ok_or_else(|| Fault::new("there are no records in this file"))?.line;
        let gap = (1..)
            .zip(&records)
            .find(|(expected, record)| record.line != *expected)
            .filter(|_| format == DataFormat::Lines);
        let notice = gap.map(|(line, _)| {
            Fault::new(format!("skipped {}; rows follow the other lines", counted(last - records.len(), "blank line")))
                .at(line)
        });
        Ok(Self { format, records, notice: notice.or(titles), plain: (format == DataFormat::Lines).then_some(text) })
    }

    pub fn strings(&self, tokens: Tokens) -> Result<Vec<Vec<Symbol>>, Fault> {
        if tokens == Tokens::Words && matches!(self.format, DataFormat::Fasta | DataFormat::Fastq) {
            return Err(
                Fault::new("these sequences are characters, but the machine reads words").hint("pass --tokens chars")
            );
        }
        Ok(self.records.iter().map(|record| tokens.cut(&record.text)).collect())
    }

    /// In a plain file a tree may span lines, so the records become the trees.
    pub fn trees(&mut self) -> Result<Vec<Tree>, Fault> {
        let found = match &self.plain {
            Some(text) => {
                let trees = brackets::read_all(text)?;
                self.records =
                    trees.iter().map(|&(line, _)| Record { line, label: None, text: String::new() }).collect();
                self.notice = None;
                trees
            }
            None => self
                .records
                .iter()
                .map(|r| Ok((r.line, brackets::read_one(&r.text).map_err(|fault| fault.at(r.line))?)))
                .collect::<Result<_, Fault>>()?,
        };
        match found.iter().find(|(_, tree)| tree.nodes().len() == 1) {
            Some((line, tree)) => {
                Err(Fault::new(format!("`{tree}` is not a bracketed tree, which is what this kernel compares"))
                    .at(*line))
            }
            None => Ok(found.into_iter().map(|(_, tree)| tree).collect()),
        }
    }
}

fn headed(line: usize, header: &str) -> Record {
    let words = || header.split_whitespace();
    let label = words().find_map(|word| word.strip_prefix("label=")).or_else(|| words().next());
    Record { line, label: label.map(String::from), text: String::new() }
}

fn append_folded(sequence: &mut String, line: &str) {
    line.split_whitespace().for_each(|piece| sequence.push_str(&piece.to_uppercase()));
}

fn fasta(text: &str) -> Result<Vec<Record>, Fault> {
    let mut records: Vec<Record> = Vec::new();
    for (number, line) in filled_lines(text).filter(|(_, line)| !line.starts_with([';', '#'])) {
        match (line.strip_prefix('>'), records.last_mut()) {
            (Some(header), _) => records.push(headed(number, header)),
            (None, Some(_)) if line.contains('>') => {
                return Err(Fault::new("a `>` stands inside a sequence")
                    .at(number)
                    .hint("a header needs a line of its own"));
            }
            (None, Some(record)) => append_folded(&mut record.text, line),
            (None, None) => {
                return Err(Fault::new("FASTA must start with a `>` header")
                    .at(number)
                    .hint("for one sequence a line, pass --format lines"));
            }
        }
    }
    Ok(records)
}

fn fastq(text: &str) -> Result<Vec<Record>, Fault> {
    let (mut records, mut lines) = (Vec::new(), filled_lines(text));
    while let Some((number, line)) = lines.next() {
        let header =
            line.strip_prefix('@').ok_or_else(|| Fault::new("a FASTQ record must start with `@`").at(number))?;
        let (mut record, cut_short) =
            (headed(number, header), || Fault::new("this FASTQ record is cut short").at(number));
        while let Some(line) = Some(lines.next().ok_or_else(cut_short)?.1).filter(|line| !line.starts_with('+')) {
            append_folded(&mut record.text, line);
        }
        // Qualities may themselves start with `@` or `+`, so only their length tells where they end.
        let mut missing = record.text.len();
        while missing > 0 {
            let (number, qualities) = lines.next().ok_or_else(cut_short)?;
            missing = missing
                .checked_sub(qualities.len())
                .ok_or_else(|| Fault::new("the qualities are not as long as their sequence").at(number))?;
        }
        records.push(record);
    }
    Ok(records)
}

fn table(text: &str, names: &[&str], options: &ReadOptions, notice: &mut Option<Fault>) -> Result<Vec<Record>, Fault> {
    let missing = |names: &[&str], flag: &str| {
        let first = filled_lines(text).next().map_or(1, |(number, _)| number);
        Fault::new(format!("no header has a column named `{}`", names.join("` or `")))
            .at(first)
            .hint(format!("name the column with {flag}"))
    };
    let no_sequences = || missing(names, "--column, or pass --format lines if the file has no header");
    let label_name = options.label_column.as_deref();
    let label = label_name.unwrap_or(LABEL_COLUMN);
    let table = Table::find(text, names, label, false).ok_or_else(no_sequences)??;
    let (column, labels) = (table.column(names)?.ok_or_else(no_sequences)?, table.column(&[label])?);
    // Titles cannot always be told from the rows of a table with no header.
    *notice = filled_lines(text).nth(table.titles).filter(|_| table.titles > 0).map(|(line, _)| {
        Fault::new(format!("this is the header; skipped {} above it", counted(table.titles, "line"))).at(line)
    });
    if let (Some(name), None) = (label_name, labels) {
        return Err(missing(&[name], "--label-column"));
    }
    let record = |(line, fields): &(usize, Vec<String>)| {
        let text = fields[column].trim();
        let label = labels.map(|at| fields[at].trim().to_owned()).filter(|label| !label.is_empty());
        Record {
            line: *line,
            label,
            text: if table.header[column] == "sequence" { text.to_uppercase() } else { text.into() },
        }
    };
    Ok(table.rows.iter().map(record).collect())
}
