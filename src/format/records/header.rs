//! The header of a table: the line that names the column of records.

use super::ReadOptions;
use super::row::{self, Separator};
use crate::base::Error;

const SEQUENCE: &str = "sequence";
const TEXT: &str = "text";
const LABEL: &str = "label";
/// No header is longer than this, so longer lines are not searched for one.
const LONGEST: usize = 1 << 20;
/// A message shows so many characters of a line.
const SHOWN: usize = 80;

/// The names that the columns may have, in lower case and in order of preference.
pub struct Wanted {
    records: Vec<String>,
    labels: Vec<String>,
    /// Whether the user named the column of labels, which must then be there.
    needs_labels: bool,
}

/// A line that has a field with the name of the column of records.
pub struct Header {
    /// What stands between its fields, unless there is only one.
    pub separator: Option<Separator>,
    /// Its fields, trimmed and in lower case, without the empty ones at the end.
    pub names: Vec<String>,
    /// Whether it also names the column of labels.
    has_labels: bool,
    /// Whether a space follows a separator, as it does in prose.
    is_spaced: bool,
}

/// Where a table has the columns that are wanted.
pub struct Positions {
    /// The position of the records.
    pub records: usize,
    /// The position of the labels, if there are any.
    pub labels: Option<usize>,
}

impl Wanted {
    /// Takes the names that the user gave, or else the preferred and the usual ones.
    pub fn new(options: &ReadOptions) -> Self {
        let ReadOptions { columns, preferred, .. } = options;
        Self {
            records: choices(&columns.records, &preferred.records, &[SEQUENCE, TEXT]),
            labels: choices(&columns.labels, &preferred.labels, &[LABEL]),
            needs_labels: columns.labels.is_some(),
        }
    }

    /// Reads a line as a header, with the first separator under which it names the column of
    /// records.
    pub fn header(&self, line: &str) -> Option<Header> {
        if line.len() > LONGEST || line.starts_with("# ") {
            return None;
        }
        let separators =
            Separator::ALL.into_iter().filter(|separator| line.contains(separator.character()));
        for separator in separators.map(Some).chain([None]) {
            let mut names: Vec<String> = row::fields(line, separator)
                .iter()
                .map(|name| name.trim().to_lowercase())
                .collect();
            while names.pop_if(|name| name.is_empty()).is_some() {}
            if self.records.iter().any(|name| names.contains(name)) {
                let has_labels = self.labels.iter().any(|name| names.contains(name));
                return Some(Header {
                    separator,
                    names,
                    has_labels,
                    is_spaced: row::is_spaced(line, separator),
                });
            }
        }
        None
    }

    /// Whether a line of a plain file is more like a header of several columns than like prose.
    pub fn could_be_header(&self, line: &str) -> bool {
        let is_header = |header: Header| {
            header.names.len() > 1
                && (header.is_evident() || !header.names.iter().any(|name| name.contains(' ')))
        };
        let words: Vec<String> =
            line.split(' ').take(4).map(|word| word.trim_matches('"').to_lowercase()).collect();
        let names_both = [&self.records, &self.labels]
            .iter()
            .all(|names| names.iter().any(|name| words.contains(name)));
        self.header(line).is_some_and(is_header) || (words.len() < 4 && names_both)
    }

    /// Finds the wanted columns in a header.
    pub fn positions(&self, header: &Header) -> Result<Positions, Error> {
        let labels = header.position(&self.labels)?;
        if self.needs_labels && labels.is_none() {
            return Err(missing(&self.labels).with_hint("name the column with ⟦label-column⟧"));
        }
        Ok(Positions {
            records: header.position(&self.records)?.ok_or_else(|| self.no_header(None))?,
            labels,
        })
    }

    /// Makes the error for a table in which no header is found, given its first line.
    pub fn no_header(&self, first_line: Option<&str>) -> Error {
        let mut hint = String::new();
        if let Some(line) = first_line {
            let start: String = line.chars().take(SHOWN).collect();
            hint = format!("the file starts `{start}`; ");
        }
        hint += "name one of its columns with ⟦column⟧, or pass ⟦format lines⟧ if each whole line \
                 is a record; tabs, commas, semicolons or bars separate columns";
        missing(&self.records).with_hint(hint)
    }
}

/// Lists the names that one column may have, in lower case and in order of preference.
fn choices(given: &Option<String>, preferred: &Option<String>, usual: &[&str]) -> Vec<String> {
    if let Some(name) = given {
        return vec![name.to_lowercase()];
    }
    preferred.as_deref().iter().chain(usual).map(|name| name.to_lowercase()).collect()
}

/// Makes the error for a header that has none of some names.
fn missing(names: &[String]) -> Error {
    Error::format(format!("no header has a column named `{}`", names.join("` or `")))
}

impl Header {
    /// Whether this alone shows a file to be a table. A sentence may well have `text` between two
    /// commas.
    pub fn is_evident(&self) -> bool {
        self.has_labels || !self.is_spaced
    }

    /// Whether this could be a row of a table with no header, or a word in a list, that happens to
    /// be such a name.
    pub fn could_be_row(&self) -> bool {
        let has_number = self.names.iter().any(|name| name.parse::<f64>().is_ok());
        !self.has_labels && (has_number || !self.names.iter().any(|name| name == SEQUENCE))
    }

    /// Of two such lines in a row, the one with the higher rank is the header, and else the first.
    pub fn rank(&self) -> usize {
        2 * usize::from(self.has_labels) + usize::from(self.names.len() > 1 && !self.is_spaced)
    }

    /// Whether the column at a position holds biological sequences.
    pub fn holds_sequences(&self, position: usize) -> bool {
        self.names[position] == SEQUENCE
    }

    /// The position of the first of some names that this has.
    fn position(&self, names: &[String]) -> Result<Option<usize>, Error> {
        let Some(name) = names.iter().find(|name| self.names.contains(name)) else {
            return Ok(None);
        };
        if self.names.iter().filter(|other| *other == name).count() > 1 {
            return Err(Error::format(format!("the header has two columns named `{name}`")));
        }
        Ok(self.names.iter().position(|other| other == name))
    }
}
