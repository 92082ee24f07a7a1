//! Plain lines, and the signs that a file which seems to be plain is something else.

use super::fasta::{self, is_bases, is_like_sequence};
use super::header::Wanted;
use super::parser::Known;
use super::{Content, Found, MOST_TITLES, Record};
use crate::base::Error;
use crate::symbol::is_space;

/// So many lines in a row with the same columns make a table.
const ROWS_OF_A_TABLE: usize = 3;

/// The fault of a file that holds places in a genome.
pub fn not_sequences(format: &str) -> Error {
    Error::format(format!(
        "this looks like {format}, which holds places in a genome and not their sequences"
    ))
    .with_hint(
        "name the genome of BED or VCF with ⟦genome⟧, or extract the sequences first, as \
         `bedtools getfasta` does; ⟦format lines⟧ takes each line as text",
    )
}

fn could_be(what: &str, format: &str) -> Error {
    Error::format(format!("this could be {what}, or plain text"))
        .with_hint(format!("say which, with ⟦format {format}⟧ or ⟦format lines⟧"))
}

/// The parser of a file with one record on each line.
pub struct Lines {
    /// This watches the start of the file, unless the user has said that it is plain.
    watch: Option<Watch>,
    /// The records that wait because the file may yet be refused.
    held: Vec<Record>,
    /// The line of the last record.
    last: usize,
}

impl Lines {
    /// Makes a parser, given how the format came to be known.
    pub fn new(known: Known, wanted: Wanted) -> Self {
        let watch =
            Watch { wanted, seen: 0, previous: String::new(), has_at_sign: false, run: None };
        Self { watch: (known == Known::ByFirstLine).then_some(watch), held: Vec::new(), last: 0 }
    }

    /// Takes the next line, and adds any records that it completes.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        let text = line.trim_matches(is_space);
        if text.trim().is_empty() {
            return Ok(());
        }
        found.skip_blanks(number - self.last - 1, number);
        self.last = number;
        let record = Record::plain(number, Content::Text(text.into()));
        if let Some(watch) = &mut self.watch {
            watch.inspect(number, text)?;
            if watch.run.is_some() {
                self.held.push(record);
                return Ok(());
            }
            if watch.seen > MOST_TITLES + ROWS_OF_A_TABLE {
                self.watch = None;
            }
            found.records.append(&mut self.held);
        }
        found.records.push(record);
        Ok(())
    }

    /// Takes the end of the file.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        // A short file has no room for a long run of rows.
        if let Some(Watch { run: Some(run), seen, previous, .. }) = &self.watch {
            let could_be_prose =
                matches!(run.columns, ColumnSign::Separators(_)) && previous.contains(' ');
            if run.length > 1 || (*seen == 1 && !could_be_prose) {
                return Err(run.fault());
            }
        }
        found.records.append(&mut self.held);
        Ok(())
    }
}

/// Looks for the signs of another format in the first lines.
struct Watch {
    wanted: Wanted,
    /// The number of lines so far that hold something.
    seen: usize,
    /// The start of the last of them.
    previous: String,
    /// Whether one of them started with `@`.
    has_at_sign: bool,
    /// The last lines, if they have columns.
    run: Option<Run>,
}

/// Lines in a row that have the same columns.
struct Run {
    columns: ColumnSign,
    first_line: usize,
    length: usize,
}

/// What makes a line look like a row of a table.
#[derive(Clone, Copy, PartialEq)]
enum ColumnSign {
    /// A name and two positions in order, as in BED.
    Region,
    /// A tab.
    Tab,
    /// So many commas, semicolons or bars that, unlike those of prose, have no space after them.
    Separators(usize),
    /// A sequence beside something that is none.
    Sequence,
}

impl Run {
    fn fault(&self) -> Error {
        let fault = match self.columns {
            ColumnSign::Region => not_sequences("BED"),
            _ => Error::format(
                "this could be a table with no header, whose other columns would become part of \
                 each record",
            )
            .with_hint(
                "give it a header with a column `sequence` or `text`; or pass ⟦format lines⟧ to \
                 take whole lines",
            ),
        };
        fault.at(self.first_line)
    }
}

impl Watch {
    fn inspect(&mut self, number: usize, line: &str) -> Result<(), Error> {
        self.seen += 1;
        let follows = |test: fn(&str) -> bool| test(&self.previous) && is_like_sequence(line);
        if line.starts_with("##fileformat=VCF") || line.starts_with("#CHROM") {
            return Err(not_sequences("VCF"));
        } else if line.starts_with("LOCUS  ")
            || line.starts_with("# STOCKHOLM")
            || line.starts_with("@HD\t")
        {
            return Err(Error::format("this format for sequences is not supported")
                .with_hint("convert it to FASTA; ⟦format lines⟧ takes each line as text"));
        } else if (self.seen == 1 && line.starts_with('>')) || follows(fasta::is_header) {
            return Err(could_be("FASTA", "fasta"));
        } else if self.has_at_sign && line.starts_with('+') && is_like_sequence(&self.previous) {
            return Err(could_be("FASTQ", "fastq"));
        } else if self.wanted.could_be_header(line) {
            return Err(could_be("the header of a table", "table"));
        } else if follows(|previous| previous.eq_ignore_ascii_case("sequence")) {
            return Err(could_be("a row below a header", "table"));
        }
        self.has_at_sign |= line.starts_with('@');
        self.previous = line.chars().take(100).collect();
        self.run = column_sign(line).map(|columns| match self.run.take() {
            Some(run) if run.columns == columns => Run { length: run.length + 1, ..run },
            _ => Run { columns, first_line: number, length: 1 },
        });
        match &self.run {
            Some(run) if run.length >= ROWS_OF_A_TABLE => Err(run.fault()),
            _ => Ok(()),
        }
    }
}

fn column_sign(line: &str) -> Option<ColumnSign> {
    let words: Vec<&str> =
        line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty()).take(4).collect();
    let position = |at: usize| words.get(at)?.parse::<u64>().ok();
    let is_region = position(1).zip(position(2)).is_some_and(|(start, end)| start < end);
    // Numbers alone may be symbols, so without tabs the first word must name a chromosome.
    if is_region && (line.contains('\t') || line.to_ascii_lowercase().starts_with("chr")) {
        return Some(ColumnSign::Region);
    }
    if line.contains('\t') {
        return Some(ColumnSign::Tab);
    }
    let separators = line
        .as_bytes()
        .windows(2)
        .filter(|pair| b",;|".contains(&pair[0]) && pair[1] != b' ')
        .count();
    if separators > 0 {
        return Some(ColumnSign::Separators(separators));
    }
    let is_sequence = |word: &&str| {
        // In small letters, `aunt` and `tuna` are words.
        let shortest = if word.contains(char::is_lowercase) { 8 } else { 4 };
        is_like_sequence(word) && (word.len() >= 25 || (word.len() >= shortest && is_bases(word)))
    };
    let is_mixed =
        words.iter().any(is_sequence) && !words.iter().all(|word| is_like_sequence(word));
    (is_mixed && words.len() <= 3).then_some(ColumnSign::Sequence)
}
