//! FASTQ: a header that starts with `@`, a sequence, a line that starts with `+`, and as many
//! qualities as bases.

use super::fasta::{extend, headed, is_like_sequence};
use super::{Found, MOST_TITLES, Record};
use crate::base::Error;

/// Whether a file that starts with these lines is FASTQ.
pub fn starts(lines: &[&str]) -> bool {
    let [header, sequence, third, ..] = lines else { return false };
    let sequence = sequence.trim();
    header.starts_with('@')
        && (sequence.is_empty() || is_like_sequence(sequence))
        && third.starts_with('+')
}

/// The parser of a FASTQ file, by what it expects next.
#[derive(Default)]
pub enum Fastq {
    /// Titles, or the first header.
    #[default]
    Start,
    /// A header.
    Header,
    /// More of a sequence that has this length so far, or its `+`.
    Sequence(Record, usize),
    /// So many more qualities. These may start with `@` or `+`, so only their number tells where
    /// they end.
    Qualities(Record, usize),
}

impl Fastq {
    /// Takes the next line, and adds any records that it completes.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        let line = line.trim();
        if line.is_empty() {
            return Ok(());
        }
        *self = match (std::mem::take(self), line.strip_prefix('@')) {
            (Self::Start, Some(header)) => {
                found.header_line = number;
                Self::Sequence(headed(number, header), 0)
            }
            (Self::Start, None)
                if found.titles < MOST_TITLES
                    && !is_like_sequence(line)
                    && !line.starts_with('>') =>
            {
                found.titles += 1;
                Self::Start
            }
            (Self::Header, Some(header)) => Self::Sequence(headed(number, header), 0),
            (Self::Start | Self::Header, None) => {
                return Err(Error::format("a FASTQ record must start with `@`")
                    .with_hint("if the file is something else, name that with ⟦format⟧"));
            }
            (Self::Sequence(record, length), _) if line.starts_with('+') => {
                Self::expect(record, length, found)
            }
            (Self::Sequence(record, _), Some(_)) => return Err(cut_short(&record)),
            (Self::Sequence(mut record, _), None) => {
                let length = extend(&mut record, line);
                Self::Sequence(record, length)
            }
            (Self::Qualities(record, missing), _) => match missing.checked_sub(line.len()) {
                Some(missing) => Self::expect(record, missing, found),
                None => {
                    return Err(Error::format("the qualities are not as long as their sequence"));
                }
            },
        };
        Ok(())
    }

    /// The state in which so many qualities are still to come.
    fn expect(record: Record, missing: usize, found: &mut Found) -> Self {
        if missing > 0 {
            return Self::Qualities(record, missing);
        }
        found.records.push(record);
        Self::Header
    }

    /// Takes the end of the file.
    pub fn finish(&self) -> Result<(), Error> {
        match self {
            Self::Start | Self::Header => Ok(()),
            Self::Sequence(record, _) | Self::Qualities(record, _) => Err(cut_short(record)),
        }
    }
}

fn cut_short(record: &Record) -> Error {
    Error::format("this FASTQ record is cut short").at(record.line)
}
