//! CSV and TSV with a header, wherever it is and whichever separator it has.

use crate::format::Fault;
use crate::format::fields::unquoted;

/// Titles and comments may come before the header, up to this many lines.
pub const MOST_LINES_BEFORE: usize = 50;

pub struct Table {
    /// The number of lines above the header that hold something.
    pub titles: usize,
    /// Trimmed, and in lower case.
    pub header: Vec<String>,
    /// The header's.
    pub line: usize,
    separator: Option<char>,
    has_label: bool,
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
    let fields = match separator {
        Some(separator @ (',' | ';')) => quoted_fields(line, separator),
        _ => split(line, separator),
    };
    fields.iter().map(|field| plain(field)).filter(|name| !name.is_empty()).collect()
}

impl Table {
    /// The header is the first line that has one of `names` as a field, and is neither a title nor a row. A field
    /// named `label` settles any doubt.
    pub fn find(text: &str, names: &[&str], label: &str) -> Option<Result<Self, Fault>> {
        let lines = text
            .split_inclusive('\n')
            .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)));
        let candidates = (1..).zip(lines).filter(|(_, (_, line))| !line.trim().is_empty());
        let mut candidates = candidates.take(MOST_LINES_BEFORE).enumerate();
        candidates.find_map(|(titles, (number, (start, line)))| {
            let header = Header::of(line.trim_end_matches('\n'), names)?;
            // A name on its own is a title if a row of several names follows, and not a sentence that has one.
            let next = text[start + line.len()..].lines().find(|line| !line.trim().is_empty());
            let is_title = header.separator.is_none()
                && next.and_then(|line| Header::of(line, names)).is_some_and(|next| {
                    next.names.len() > 1 && (next.has(label) || !next.names.iter().any(|name| name.contains(' ')))
                });
            let is_row = !header.has(label) && header.continues(text[..start].lines().rev());
            let table = |mut rows: Vec<(usize, Vec<String>)>| {
                let mut names: Vec<String> = rows.swap_remove(0).1.iter().map(|name| plain(name)).collect();
                while names.pop_if(|name| name.is_empty()).is_some() {}
                Self { titles, header: names, line: number, separator: header.separator, has_label: header.has(label) }
            };
            (!is_title && !is_row)
                .then(|| fields(line, header.separator, None).map(table).map_err(|fault| fault.after(number - 1)))
        })
    }

    /// Whether it is surely a table, in a file whose name does not say so.
    pub fn is_evident(&self) -> bool {
        self.titles == 0 || self.has_label
    }

    /// Each row's line in some text below the header, and its fields, as many as the header has. Empty rows are left out.
    pub fn rows(&self, text: &str) -> Result<Vec<(usize, Vec<String>)>, Fault> {
        let Self { header, separator, .. } = self;
        let mut rows = fields(text, *separator, Some(header.len()))?;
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

/// `width` is that of the header, if it is known.
fn fields(text: &str, separator: Option<char>, width: Option<usize>) -> Result<Vec<(usize, Vec<String>)>, Fault> {
    match separator {
        Some(separator @ (',' | ';')) => quoted_rows(text, separator),
        Some(separator) => Ok(line_rows(text, separator, width.unwrap_or(usize::MAX))),
        None => Ok(single_fields(text)),
    }
}

fn split(line: &str, separator: Option<char>) -> Vec<String> {
    line.split(separator.unwrap_or('\n')).map(unquoted).collect()
}

fn quoted_fields(line: &str, separator: char) -> Vec<String> {
    quoted_rows(line, separator).ok().and_then(|mut rows| rows.pop()).map_or_else(Vec::new, |(_, fields)| fields)
}

/// Text in these files has stray quotes, which must not swallow the rows or fields after them. So quotes hide a
/// separator only in a line that would otherwise have too many fields.
fn line_rows(text: &str, separator: char, width: usize) -> Vec<(usize, Vec<String>)> {
    let fields = |line: &str| {
        let fields = split(line, Some(separator));
        let is_paired = || line.contains('"') && line.matches('"').count().is_multiple_of(2);
        if fields.iter().skip(width).any(|field| !field.trim().is_empty()) && is_paired() {
            quoted_fields(line, separator)
        } else {
            fields
        }
    };
    (1..).zip(text.lines().map(fields)).collect()
}

/// With one column nothing separates fields, so a row is its line, or all that stands in a pair of quotes.
fn single_fields(mut text: &str) -> Vec<(usize, Vec<String>)> {
    let (mut rows, mut line) = (Vec::new(), 1);
    while !text.is_empty() {
        let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at + 1);
        let closed = quoted_length(text).filter(|&end| text[end..line_end(end)].trim().is_empty());
        let (row, rest) = text.split_at(line_end(closed.unwrap_or(0)));
        rows.push((line, Vec::from_iter((!row.trim().is_empty()).then(|| unquoted(row.trim())))));
        (text, line) = (rest, line + row.matches('\n').count());
    }
    rows
}

/// The bytes from an opening quote through the first one that is not doubled.
fn quoted_length(text: &str) -> Option<usize> {
    let mut rest = text.strip_prefix('"')?;
    loop {
        rest = rest.split_once('"')?.1;
        let Some(after) = rest.strip_prefix('"') else { return Some(text.len() - rest.len()) };
        rest = after;
    }
}

fn quoted_rows(text: &str, separator: char) -> Result<Vec<(usize, Vec<String>)>, Fault> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator as u8)
        .from_reader(text.as_bytes());
    let (mut rows, mut record, mut line, mut start) = (Vec::new(), csv::StringRecord::new(), 1, 0);
    while reader.read_record(&mut record).map_err(|error| Fault::new(error.to_string()).at(line))? {
        let raw = &text[std::mem::replace(&mut start, reader.position().byte() as usize)..start];
        let own = raw.trim_start_matches('\n');
        let number = line + raw.len() - own.len();
        // A field runs over lines only between quotes that are its first and last character.
        let is_quoted = |field: &str| own.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
        if record.iter().any(|field| field.contains('\n') && !is_quoted(field)) {
            return Err(Fault::new("a quote in this row is never closed").at(number).unfinished());
        }
        rows.push((number, record.iter().map(unquoted_after_space).collect()));
        line += raw.matches('\n').count();
    }
    Ok(rows)
}

/// `a, "b"` is not standard CSV, but people type it.
fn unquoted_after_space(field: &str) -> String {
    if field.starts_with(' ') { unquoted(field.trim()) } else { field.into() }
}
