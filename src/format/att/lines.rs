//! Cutting AT&T text into lines and fields.

use super::{Tool, is_numeral};
use crate::base::Error;

/// The fields of one line.
type Fields<'a> = Vec<&'a str>;

/// A line that holds a transition, a final state or the `--` between two machines.
pub struct Line<'a> {
    /// This is its place in the file, from one.
    pub number: usize,
    /// This is the line as it was written.
    pub text: &'a str,
    /// There is at least one field.
    pub fields: Fields<'a>,
}

impl Line<'_> {
    /// Tells whether the line is the `--` between two machines.
    pub fn is_divider(&self) -> bool {
        self.fields[..] == ["--"]
    }

    /// Tells whether the line has two states and a label.
    pub fn is_transition(&self) -> bool {
        self.fields.len() > 2
    }

    /// Tells whether the line ends in a weight with six decimals after a tab, as all those of HFST
    /// and lttoolbox do.
    pub fn has_printed_weight(&self) -> bool {
        matches!(self.fields.len(), 2 | 5)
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
    let mut lines = Vec::new();
    for (number, text) in (1..).zip(text.lines()) {
        let fields = fields(text, tool).map_err(|error| error.at(number))?;
        if !fields.is_empty() {
            lines.push(Line { number, text, fields });
        }
    }
    Ok(lines)
}

/// Cuts a line at spaces and tabs, as OpenFst and HFST do.
fn words(line: &str) -> Fields<'_> {
    line.split([' ', '\t']).filter(|field| !field.is_empty()).collect()
}

/// Cuts up one line. foma and lttoolbox cut only at tabs, so where tabs set off two states and two
/// labels, a label may hold spaces.
fn fields(line: &str, tool: Option<Tool>) -> Result<Fields<'_>, Error> {
    if line.contains("\t\t\t")
        && let Some(fields) = with_tab_labels(line)
    {
        return Ok(fields);
    }
    let words = words(line);
    if !line.contains(' ') {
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
