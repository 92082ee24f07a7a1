//! Cutting AT&T text into lines and fields.

use smallvec::SmallVec;

use super::{Tool, is_numeral};
use crate::base::{Error, limits};

/// No line that can be read has more fields than this. One more is kept, to show that it has too many.
const MOST_FIELDS: usize = 5;

/// The fields of one line.
type Fields<'a> = SmallVec<[&'a str; MOST_FIELDS + 1]>;

/// A line that holds a transition, a final state or the `--` between two machines. A file may have
/// millions, so this is small.
pub struct Line<'a> {
    /// This is the line as it was written.
    pub text: &'a str,
    /// This is its place in the file, from one.
    number: u32,
    /// It has this many fields, and at least one.
    field_count: u8,
    /// Each field starts and ends at these bytes.
    bounds: [[u16; 2]; MOST_FIELDS + 1],
}

impl<'a> Line<'a> {
    /// Takes a line and its fields, which are parts of it.
    fn new(number: u32, text: &'a str, fields: &[&str]) -> Result<Self, Error> {
        limits::within(text.len(), usize::from(u16::MAX), "bytes in a line")?;
        let mut bounds = [[0; 2]; MOST_FIELDS + 1];
        for (own, field) in bounds.iter_mut().zip(fields) {
            let start = field.as_ptr().addr() - text.as_ptr().addr();
            *own = [start as u16, (start + field.len()) as u16];
        }
        Ok(Self { text, number, field_count: fields.len().min(bounds.len()) as u8, bounds })
    }

    /// Returns its place in the file, from one.
    pub fn number(&self) -> usize {
        self.number as usize
    }

    /// Returns the number of its fields.
    pub fn field_count(&self) -> usize {
        self.field_count.into()
    }

    /// Returns a field that it has.
    #[inline]
    pub fn field(&self, at: usize) -> &'a str {
        debug_assert!(at < self.field_count());
        let [start, end] = self.bounds[at];
        &self.text[start.into()..end.into()]
    }

    /// Returns a field, if it has so many.
    #[inline]
    pub fn get(&self, at: usize) -> Option<&'a str> {
        (at < self.field_count()).then(|| self.field(at))
    }

    /// Tells whether the line is the `--` between two machines.
    pub fn is_divider(&self) -> bool {
        self.field_count == 1 && self.field(0) == "--"
    }

    /// Tells whether the line has two states and a label.
    pub fn is_transition(&self) -> bool {
        self.field_count > 2
    }

    /// Tells whether the line ends in a weight with six decimals after a tab, as all those of HFST
    /// and lttoolbox do.
    pub fn has_printed_weight(&self) -> bool {
        matches!(self.field_count, 2 | 5)
            && ends_in_printed_weight(self.text.trim_end_matches('\t'))
    }
}

/// Tells whether the text after the last tab is a number with six decimals.
fn ends_in_printed_weight(text: &str) -> bool {
    let Some((_, last)) = text.rsplit_once('\t') else { return false };
    last.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 6)
        && last.parse::<f64>().is_ok()
}

/// Cuts up the lines that are not blank. `tool` is the one that the user named.
pub fn split(text: &str, tool: Option<Tool>) -> Result<Vec<Line<'_>>, Error> {
    let count = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    limits::within(count, &limits::TRANSDUCER_SIZE, "lines of a string machine")?;
    let mut lines = Vec::with_capacity(count + 1);
    for (number, text) in (1..).zip(text.lines()) {
        let placed = |error: Error| error.at(number as usize);
        let fields = fields(text, tool).map_err(placed)?;
        if !fields.is_empty() {
            lines.push(Line::new(number, text, &fields).map_err(placed)?);
        }
    }
    Ok(lines)
}

/// Cuts a line at spaces and tabs, as OpenFst and HFST do.
fn words(line: &str) -> Fields<'_> {
    let mut words = Fields::new();
    let mut start = 0;
    for word in line.as_bytes().split(|&byte| byte == b' ' || byte == b'\t') {
        if !word.is_empty() {
            words.push(&line[start..start + word.len()]);
        }
        start += word.len() + 1;
    }
    words
}

/// Cuts up one line. foma and lttoolbox cut only at tabs, so where tabs set off two states and two
/// labels, a label may hold spaces.
fn fields(line: &str, tool: Option<Tool>) -> Result<Fields<'_>, Error> {
    let words = words(line);
    // Most lines have single separators, which spares them this search.
    let length: usize = words.iter().map(|word| word.len() + 1).sum();
    if length != line.len() + 1
        && line.contains("\t\t\t")
        && let Some(fields) = with_tab_labels(line)
    {
        return Ok(fields);
    }
    if !line.bytes().any(|byte| byte == b' ') {
        return Ok(words);
    }
    let cuts_at_tabs = matches!(tool, Some(Tool::Foma | Tool::Lttoolbox));
    let mut fields = Fields::new();
    for field in line.split('\t').filter(|field| !field.is_empty()) {
        let is_label = matches!(fields.len(), 2 | 3);
        let trimmed = field.trim_matches(' ');
        if is_label && (cuts_at_tabs || trimmed.is_empty()) {
            fields.push(field);
        } else if !trimmed.is_empty() {
            fields.push(trimmed);
        }
    }
    if fields.len() < 4 || fields[..2].iter().any(|state| state.contains(' ')) {
        return Ok(words);
    }
    let may_end_in_weight =
        fields.len() == 4 && words.len() == 5 && words[4].parse::<f64>().is_ok();
    match tool {
        _ if cuts_at_tabs || !may_end_in_weight => Ok(fields),
        Some(_) => Ok(words),
        None => Err(Error::format(format!(
            "`{}` is part of a symbol to foma, but a weight to OpenFst and HFST",
            words[4]
        ))
        .with_hint("write load(path, tool = \"foma\"), load(path, tool = \"hfst\") or load(path, tool = \"openfst\")")),
    }
}

/// Cuts up a line of `lt-print` in which a label is a tab, which it writes as it is.
fn with_tab_labels(line: &str) -> Option<Fields<'_>> {
    let mut fields = Fields::new();
    let mut rest = line.trim_end_matches('\t');
    if !ends_in_printed_weight(rest) {
        return None;
    }
    while fields.len() < 4 {
        let length = if rest.starts_with("\t\t") {
            1
        } else {
            rest.find('\t').filter(|&length| length > 0)?
        };
        fields.push(&rest[..length]);
        rest = &rest[length + 1..];
    }
    fields.push(rest);
    (is_numeral(fields[1]) && !rest.contains('\t')).then_some(fields)
}

/// Tells whether a text has transitions and a final state, and nothing else.
pub fn is_att_text(text: &str) -> bool {
    let mut has_transition = false;
    let mut has_final = false;
    for line in text.lines() {
        match words(line)[..] {
            [] | ["--"] => {}
            [state] if is_numeral(state) => has_final = true,
            [state, weight] if is_numeral(state) && weight.parse::<f64>().is_ok() => {
                has_final = true
            }
            [source, next, ref rest @ ..]
                if is_numeral(source) && is_numeral(next) && rest.len() <= 3 =>
            {
                has_transition = true;
            }
            _ => return false,
        }
    }
    has_transition && has_final
}
