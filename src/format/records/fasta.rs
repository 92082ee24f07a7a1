//! FASTA: a header that starts with `>`, and a sequence on any number of lines.

use super::parser::Known;
use super::{Content, Found, MOST_TITLES, Record};
use crate::base::Error;

/// Whether a line is like the header of a record. A quotation in a letter has a space after its
/// `>`.
pub fn is_header(line: &str) -> bool {
    line.trim().strip_prefix('>').is_some_and(|rest| !rest.starts_with([' ', '>']))
}

/// Whether a text has only letters, and the marks for gaps and stops.
fn has_only_residues(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"*-.".contains(&byte))
}

/// Whether a text is more like a sequence than like a word: all bases, all capitals, or very long.
pub fn is_like_sequence(text: &str) -> bool {
    let is_one_case = !text.contains(|letter: char| letter.is_ascii_lowercase());
    text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && has_only_residues(text)
        && (is_one_case || is_bases(text) || text.len() >= 25)
}

/// Whether a text has only the letters of DNA and RNA.
pub fn is_bases(text: &str) -> bool {
    text.bytes().all(|byte| b"ACGTUN".contains(&byte.to_ascii_uppercase()))
}

/// Starts a record from what follows the `>` or `@` of its header.
pub fn headed(line: usize, header: &str) -> Record {
    const KEY: &str = "label=";
    let mut label = None;
    let mut rest = header.trim_start();
    while label.is_none() && !rest.is_empty() {
        let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        if word.get(..KEY.len()).is_some_and(|key| key.eq_ignore_ascii_case(KEY)) {
            let quoted =
                rest[KEY.len()..].strip_prefix('"').and_then(|inner| inner.split_once('"'));
            label = Some(quoted.map_or(&word[KEY.len()..], |(inner, _)| inner));
        }
        rest = after.trim_start();
    }
    Record {
        line,
        name: header.split_whitespace().next().map(String::from),
        label: label.filter(|label| !label.is_empty()).map(String::from),
        content: Content::Text(String::new()),
    }
}

/// Adds a line to a record's sequence, without its spaces. Returns the length of the sequence so
/// far.
pub fn extend(record: &mut Record, line: &str) -> usize {
    let Content::Text(sequence) = &mut record.content else { return 0 };
    if has_only_residues(line) {
        sequence.push_str(line);
    } else {
        sequence.extend(line.split_whitespace());
    }
    sequence.len()
}

/// The parser of a FASTA file.
pub struct Fasta {
    known: Known,
    /// The record whose lines are being read.
    current: Option<Record>,
    /// The first line above all headers, unless it is a comment.
    first_title: Option<usize>,
}

fn lacks_header() -> Error {
    Error::format("FASTA must start with a `>` header")
        .with_hint("for one sequence a line, pass ⟦format lines⟧")
}

impl Fasta {
    /// Makes a parser, given how the format came to be known.
    pub fn new(known: Known) -> Self {
        Self { known, current: None, first_title: None }
    }

    /// Takes the next line, and adds any records that it completes.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        let line = line.trim();
        if line.is_empty() || line.starts_with([';', '#', '!']) {
            return Ok(());
        }
        if let Some(header) = line.strip_prefix('>') {
            match self.current.replace(headed(number, header)) {
                Some(finished) => found.records.push(finished),
                None => found.header_line = number,
            }
            return Ok(());
        }
        let Some(record) = &mut self.current else {
            // A sequence that has lost its header must not pass for a title.
            found.titles += 1;
            let first = *self.first_title.get_or_insert(number);
            let is_title =
                found.titles <= MOST_TITLES && !is_like_sequence(line) && !line.contains('>');
            return if is_title { Ok(()) } else { Err(lacks_header().at(first)) };
        };
        if line.contains('>') {
            return Err(Error::format("a `>` stands inside a sequence")
                .with_hint("a header needs a line of its own"));
        }
        if self.known == Known::ByFirstLine && !has_only_residues(line) {
            return Err(Error::format(
                "the first line is like a FASTA header, but this one is not like a sequence",
            )
            .with_hint("say which the file is, with ⟦format fasta⟧ or ⟦format lines⟧"));
        }
        if !has_only_residues(line) && line.contains(' ') && !line.split(' ').all(has_only_residues)
        {
            return Err(Error::format(
                "this line has spaces and more than letters, unlike a sequence",
            )
            .with_hint("remove any numbers of positions, and start a comment with `;`"));
        }
        extend(record, line);
        Ok(())
    }

    /// Takes the end of the file.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        match (self.current.take(), self.first_title) {
            (Some(last), _) => found.records.push(last),
            (None, Some(first)) => return Err(lacks_header().at(first)),
            (None, None) => {}
        }
        Ok(())
    }
}
