//! Fields as spreadsheets save them.

use super::Fault;

/// A header is looked for below this many lines of titles.
pub const MOST_TITLES: usize = 50;

/// Without its double quotes, if it stands in a pair of them and any inside are doubled.
pub fn unquoted(field: &str) -> String {
    let inner = field
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.replace("\"\"", "").contains('"'));
    inner.map_or_else(|| field.into(), |inner| inner.replace("\"\"", "\""))
}

/// Whether every line starts with a quoted field. Only then are quotes in a file without a header no symbols.
pub fn are_quoted<'a>(lines: impl IntoIterator<Item = &'a str>) -> bool {
    lines.into_iter().filter_map(|line| line.split('\t').next()).all(|first| unquoted(first) != first)
}

/// Without the empty ones at the end, beyond the first `least`.
pub fn tab_separated(line: &str, least: usize) -> Vec<&str> {
    let mut fields: Vec<&str> = line.split('\t').collect();
    while fields.len() > least && fields.pop_if(|field| field.trim().is_empty()).is_some() {}
    fields
}

/// How many of a file's filled lines are its header `input⇥output` and the titles above that.
pub fn pair_header(lines: &[(usize, &str)]) -> Option<usize> {
    let is_header = |line: &str| {
        tab_separated(line, 0).iter().map(|name| unquoted(name).trim().to_lowercase()).take(2).eq(["input", "output"])
    };
    let titles = lines.iter().take(MOST_TITLES).take_while(|(_, line)| tab_separated(line, 0).len() == 1).count();
    lines.get(titles).filter(|(_, line)| is_header(line)).map(|_| titles + 1)
}

/// Each row's line and its fields. `width` is that of the header, if it is known.
pub fn rows(text: &str, separator: Option<char>, width: Option<usize>) -> Result<Vec<(usize, Vec<String>)>, Fault> {
    match separator {
        Some(separator @ (',' | ';')) => quoted_rows(text, separator),
        Some(separator) => Ok(line_rows(text, separator, width.unwrap_or(usize::MAX))),
        None => Ok(single_fields(text)),
    }
}

/// Of one line.
pub fn of_line(line: &str, separator: Option<char>) -> Vec<String> {
    match separator {
        Some(separator @ (',' | ';')) => quoted_fields(line, separator),
        _ => split(line, separator),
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
