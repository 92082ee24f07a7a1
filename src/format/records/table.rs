//! CSV and TSV with a header, wherever it is and whichever separator it has.

use super::reads::is_plain_sequence;
use crate::format::Fault;
use crate::format::fields::{self, MOST_TITLES};
use crate::format::file::filled_lines;

pub struct Table {
    /// The number of lines above the header that hold something.
    pub titles: usize,
    /// Trimmed, and in lower case.
    pub header: Vec<String>,
    /// The header's.
    pub line: usize,
    separator: Option<char>,
    /// Whether it is surely a table, in a file whose name does not say so.
    pub is_evident: bool,
}

fn plain(name: &str) -> String {
    name.trim().trim_matches('"').trim().to_lowercase()
}

/// A line that has one of the wanted names as a field.
struct Header {
    separator: Option<char>,
    names: Vec<String>,
}

impl Header {
    fn of(line: &str, wanted: &[&str]) -> Option<Self> {
        let separators = ['\t', ',', ';', '|'].into_iter().filter(|&separator| line.contains(separator));
        let mut readings =
            separators.map(Some).chain([None]).map(|separator| Self { separator, names: filled(line, separator) });
        readings.find(|header| wanted.iter().any(|name| header.has(name)))
    }

    fn has(&self, name: &str) -> bool {
        self.names.contains(&name.to_lowercase())
    }

    /// Whether the first lines of what follows are plainly its rows: as wide, or else sequences.
    fn heads(&self, rest: &str) -> bool {
        let is_row = |line: &str| match self.separator {
            Some(_) => fields::of_line(line, self.separator).len() == self.names.len(),
            None => self.has("sequence") && is_plain_sequence(line),
        };
        let mut rows = filled_lines(rest).take(5).peekable();
        rows.peek().is_some() && rows.all(|(_, line)| is_row(line))
    }

    /// Whether this is a title that names columns, given the next line that does so too.
    fn yields_to(&self, next: &Self, label: &str) -> bool {
        let shared = next.names.iter().filter(|name| self.has(name)).count();
        let is_prose = next.names.iter().any(|name| name.contains(' '));
        next.names.len() > 1 && (next.has(label) || shared > 1 || (self.separator.is_none() && !is_prose))
    }

    /// Whether the lines just above, nearest first, show this to be one more row of a table with no header.
    fn continues<'a>(&self, above: impl Iterator<Item = &'a str>) -> bool {
        let is_alike = |line: &&str| !line.starts_with('#') && filled(line, self.separator).len() == self.names.len();
        // One line of prose easily has one field, or as many commas as the header.
        let may_be_title =
            matches!(self.separator, None | Some(',')) && self.names.iter().all(|name| name.parse::<f64>().is_err());
        above.take_while(is_alike).count() > usize::from(may_be_title)
    }
}

/// The fields of one line that hold something, as names.
fn filled(line: &str, separator: Option<char>) -> Vec<String> {
    fields::of_line(line, separator).iter().map(|field| plain(field)).filter(|name| !name.is_empty()).collect()
}

impl Table {
    /// The header is the first line that has one of `names` as a field, and is neither a title nor a row. A field
    /// named `label` settles any doubt.
    pub fn find(text: &str, names: &[&str], label: &str) -> Option<Result<Self, Fault>> {
        let lines = text
            .split_inclusive('\n')
            .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)));
        let candidates = (1..).zip(lines).filter(|(_, (_, line))| !line.trim().is_empty());
        let mut candidates = candidates.take(MOST_TITLES + 1).enumerate();
        candidates.find_map(|(titles, (number, (start, line)))| {
            let header = Header::of(line.trim_end_matches('\n'), names)?;
            let is_comment = line.starts_with('#');
            let mut below = filled_lines(&text[start + line.len()..]).map(|(_, line)| line).take(MOST_TITLES);
            let next =
                below.find(|line| !(is_comment && line.starts_with('#'))).and_then(|line| Header::of(line, names));
            let is_title = next.is_some_and(|next| header.yields_to(&next, label));
            let is_row = !header.has(label) && header.continues(text[..start].lines().rev());
            let is_evident =
                titles == 0 || header.has(label) || (!line.contains(", ") && header.heads(&text[start + line.len()..]));
            let table = |mut rows: Vec<(usize, Vec<String>)>| {
                let mut names: Vec<String> = rows.swap_remove(0).1.iter().map(|name| plain(name)).collect();
                while names.pop_if(|name| name.is_empty()).is_some() {}
                Self { titles, header: names, line: number, separator: header.separator, is_evident }
            };
            (!is_title && !is_row)
                .then(|| fields::rows(line, header.separator, None).map(table).map_err(|fault| fault.after(number - 1)))
        })
    }

    /// Each row's line in some text below the header, and its fields, as many as the header has. Empty rows are left out.
    pub fn rows(&self, text: &str) -> Result<Vec<(usize, Vec<String>)>, Fault> {
        let Self { header, separator, .. } = self;
        let mut rows = fields::rows(text, *separator, Some(header.len()))?;
        // With one column, only quotes tell an empty field from an empty row.
        rows.retain(|(_, fields)| {
            (separator.is_none() && !fields.is_empty()) || fields.iter().any(|field| !field.trim().is_empty())
        });
        for (number, fields) in &mut rows {
            while fields.len() > header.len() && fields.pop_if(|field| field.trim().is_empty()).is_some() {}
            if fields.len() != header.len() {
                let fault =
                    Fault::new(format!("this row has {} fields, but the header has {}", fields.len(), header.len()));
                let hint = match separator {
                    _ if fields.len() > header.len() => "a field that holds the separator must be in double quotes",
                    Some(',' | ';') => "an empty field still needs its separator",
                    _ => "an empty field still needs its separator, and only in CSV may a field span lines",
                };
                return Err(fault.at(*number).hint(hint));
            } else if header.len() > 1
                && fields.iter().zip(header).all(|(field, name)| field.trim().eq_ignore_ascii_case(name))
            {
                return Err(Fault::new("this row repeats the header")
                    .at(*number)
                    .hint("when joining files, keep only the first one's header"));
            }
        }
        Ok(rows)
    }

    /// The position of the first of the names that the header has.
    pub fn column(&self, names: &[&str]) -> Result<Option<usize>, Fault> {
        let Some(name) = names.iter().map(|name| name.to_lowercase()).find(|name| self.header.contains(name)) else {
            return Ok(None);
        };
        if self.header.iter().filter(|other| **other == name).count() > 1 {
            return Err(Fault::new(format!("the header has two columns named `{name}`")));
        }
        Ok(self.header.iter().position(|other| *other == name))
    }
}
