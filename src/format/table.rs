//! CSV and TSV with a header, wherever it is and whichever separator it has.

use super::Fault;

/// Titles and comments may come before the header, up to this many lines.
const MOST_LINES_BEFORE: usize = 50;

pub struct Table {
    /// Trimmed, and in lower case.
    pub header: Vec<String>,
    /// Each row's line and fields, as many as the header has. Empty rows are left out.
    pub rows: Vec<(usize, Vec<String>)>,
}

fn plain(name: &str) -> String {
    name.trim().trim_matches('"').trim().to_lowercase()
}

impl Table {
    /// The header is the first line that has one of `names` as a field, among the first line only if `strict`.
    pub fn find(text: &str, names: &[&str], strict: bool) -> Option<Result<Self, Fault>> {
        let lines = text
            .split_inclusive('\n')
            .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)));
        let mut candidates = (1..).zip(lines).filter(|(_, (_, line))| !line.trim().is_empty()).take(MOST_LINES_BEFORE);
        let is_header = |line: &str, separator: char| {
            line.split(separator).any(|field| names.iter().any(|name| plain(field) == name.to_lowercase()))
        };
        let separator_of = |line: &str| {
            ['\t', ',', ';', '|'].into_iter().find(|&separator| line.contains(separator) && is_header(line, separator))
        };
        let with_separator = candidates
            .clone()
            .take(if strict { 1 } else { MOST_LINES_BEFORE })
            .find_map(|(number, (start, line))| Some((number, start, Some(separator_of(line)?))));
        let one_column = || {
            candidates
                .find(|(_, (_, line))| !strict && is_header(line, '\n'))
                .map(|(number, (start, _))| (number, start, None))
        };
        let (number, start, separator) = with_separator.or_else(one_column)?;
        Some(Self::read(&text[start..], number, separator))
    }

    fn read(text: &str, first_line: usize, separator: Option<char>) -> Result<Self, Fault> {
        let mut rows = match separator {
            Some(separator @ (',' | ';')) => quoted_rows(text, first_line, separator)?,
            // Text in these files has stray quotes, which must not swallow the rows after them.
            _ => (first_line..)
                .zip(text.lines())
                .map(|(number, line)| (number, line.split(separator.unwrap_or('\n')).map(unquoted).collect()))
                .collect(),
        };
        rows.retain(|(_, fields): &(usize, Vec<String>)| fields.iter().any(|field| !field.trim().is_empty()));
        let mut header: Vec<String> = rows.remove(0).1.iter().map(|name| plain(name)).collect();
        while header.pop_if(|name| name.is_empty()).is_some() {}
        for (number, fields) in &mut rows {
            while fields.len() > header.len() && fields.pop_if(|field| field.trim().is_empty()).is_some() {}
            if fields.len() != header.len() {
                let fault =
                    Fault::new(format!("this row has {} fields, but the header has {}", fields.len(), header.len()));
                return Err(fault.at(*number).hint("a field that holds the separator must be in double quotes"));
            }
        }
        Ok(Self { header, rows })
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

fn unquoted(field: &str) -> String {
    let inner = field
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.replace("\"\"", "").contains('"'));
    inner.map_or_else(|| field.into(), |inner| inner.replace("\"\"", "\""))
}

fn quoted_rows(text: &str, first_line: usize, separator: char) -> Result<Vec<(usize, Vec<String>)>, Fault> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator as u8)
        .from_reader(text.as_bytes());
    let (mut rows, mut record, mut line, mut start) = (Vec::new(), csv::StringRecord::new(), first_line, 0);
    while reader.read_record(&mut record).map_err(|error| Fault::new(error.to_string()).at(line))? {
        let raw = &text[std::mem::replace(&mut start, reader.position().byte() as usize)..start];
        let own = raw.trim_start_matches('\n');
        let number = line + raw.len() - own.len();
        // A field runs over lines only between quotes that are its first and last character.
        let is_quoted = |field: &str| own.contains(&format!("\"{}\"", field.replace('"', "\"\"")));
        if record.iter().any(|field| field.contains('\n') && !is_quoted(field)) {
            return Err(Fault::new("a quote in this row is never closed").at(number));
        }
        rows.push((number, record.iter().map(|field| unquoted_after_space(field)).collect()));
        line += raw.matches('\n').count();
    }
    Ok(rows)
}

/// `a, "b"` is not standard CSV, but people type it.
fn unquoted_after_space(field: &str) -> String {
    if field.starts_with(' ') { unquoted(field.trim()) } else { field.into() }
}
