//! String maps: an input, perhaps an output and perhaps a weight on each line, with tabs between.
//!
//! A spreadsheet and Pynini's `string_file` agree on that much. But to Pynini, `#` starts a
//! comment, brackets make one symbol, and a backslash escapes. A file in which that matters is
//! refused until the user says which it is.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::LoadOptions;
use super::fields::{is_header_of_pairs, unquoted};
use super::labels::bracketed;
use super::weights::Scale;
use crate::base::Error;
use crate::strings::{Entries, Transducer};
use crate::symbol::{Symbol, Tokens, is_space, split_words};
use crate::weight::Weight;

/// Which characters of a string map are special.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup {
    /// Each character stands for itself.
    Plain,
    /// There are comments, brackets and escapes, as in Pynini and Thrax.
    Pynini,
}

/// A line that is not blank.
struct Row<'a> {
    /// This is its place in the file, from one.
    line: usize,
    /// There is at least one field, and no blank ones after the second.
    fields: SmallVec<[Cow<'a, str>; 3]>,
}

impl<'a> Row<'a> {
    /// Cuts a line at its tabs.
    fn new(line: usize, text: &'a str) -> Self {
        let mut fields: SmallVec<[Cow<str>; 3]> = text.split('\t').map(Cow::from).collect();
        while fields.len() > 2 && fields.last().is_some_and(|field| is_blank(field)) {
            fields.pop();
        }
        Self { line, fields }
    }

    /// Tells whether only the first field holds anything.
    fn is_single(&self) -> bool {
        self.fields[1..].iter().all(|field| is_blank(field))
    }

    /// Tells whether the row names the columns.
    fn is_header(&self) -> bool {
        matches!(&self.fields[..], [input, output, ..] if is_header_of_pairs(input, output))
    }
}

/// Tells whether a text is all white space.
fn is_blank(text: &str) -> bool {
    text.chars().all(is_space)
}

/// Reads a map, in which each row is one path.
pub fn read<W: Weight>(text: &str, options: &LoadOptions) -> Result<Transducer<W>, Error> {
    let rows = if options.markup == Some(Markup::Pynini) {
        pynini_rows(text)
    } else {
        plain_rows(text, options)?
    };
    if let Some(row) = rows.iter().find(|row| row.fields.len() > 3) {
        return Err(Error::format(
            "expected an input, an output and perhaps a weight, with tabs between",
        )
        .at(row.line));
    }
    let weights = rows.iter().filter_map(|row| Some((row.line, row.fields.get(2)?.trim())));
    let scale = Scale::of_file(weights, None, options)?;
    let cut = |field: &str| match options.markup {
        Some(Markup::Pynini) => cut_as_pynini(field, options.tokens.unwrap_or_default()),
        _ => Ok(options.tokens.unwrap_or_default().cut(field)),
    };
    let mut entries = Entries::with_capacity(text.len());
    for Row { line, fields } in rows {
        let place = |fault: Error| fault.at(line);
        let input = cut(&fields[0]).map_err(place)?;
        let output = cut(fields.get(1).unwrap_or(&fields[0])).map_err(place)?;
        let weight = match fields.get(2) {
            Some(text) => scale.weight(text.trim()).map_err(place)?,
            None => W::one(),
        };
        entries.add(&input, &output, weight);
    }
    Ok(entries.finish()?)
}

/// Returns the entries of a table as a spreadsheet saves it.
fn plain_rows<'a>(text: &'a str, options: &LoadOptions) -> Result<Vec<Row<'a>>, Error> {
    let mut rows = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let is_comment = options.markup.is_none() && line.starts_with("# ") && !line.contains('\t');
        if !is_blank(line) && !is_comment {
            rows.push(Row::new(number, line));
        }
    }
    let titles = rows.iter().take_while(|row| row.is_single()).count();
    if rows.get(titles).is_some_and(Row::is_header) {
        // Pynini has no header, so this file is not one of its own.
        rows.drain(..=titles);
    } else if options.markup.is_none() {
        check_first_row(&rows)?;
        check_markup(&rows)?;
    }
    if rows.iter().all(|row| unquoted(&row.fields[0]) != row.fields[0]) {
        for field in rows.iter_mut().flat_map(|row| &mut row.fields) {
            *field = unquoted(field).into();
        }
        for row in &mut rows {
            if row.fields.len() == 3 && row.fields[2].is_empty() {
                row.fields.pop();
            }
        }
    }
    Ok(rows)
}

/// Refuses a first row that has no output, and looks like a title or like fields with another
/// separator.
fn check_first_row(rows: &[Row]) -> Result<(), Error> {
    let Some(first) = rows.first().filter(|row| row.is_single()) else { return Ok(()) };
    let text = first.fields[0].trim();
    if split_words(text).count() > 1 && !rows.iter().all(Row::is_single) {
        return Err(Error::format(format!(
            "`{text}` may be a title, as it has no output and later rows do"
        ))
        .at(first.line)
        .with_hint(
            "put a header, input and output with a tab between, below a title; or write \
                 load(path, markup = \"plain\")",
        ));
    }
    for separator in [';', ','] {
        let is_split = |row: &Row| matches!(&row.fields[..], [only] if only.contains(separator) && only.len() > 1);
        if rows.iter().all(is_split) {
            return Err(Error::format(format!(
                "every line has a `{separator}`, and none has a tab"
            ))
            .at(first.line)
            .with_hint(
                "save the map with tabs between its fields; a list of strings is a .txt file",
            ));
        }
    }
    Ok(())
}

/// Refuses rows that Pynini would read as other strings.
fn check_markup(rows: &[Row]) -> Result<(), Error> {
    for row in rows {
        for field in &row.fields {
            let meaning = if field.contains('#') {
                "`#` starts a comment"
            } else if field.split_once('[').is_some_and(|(_, rest)| rest.contains(']')) {
                "brackets make one symbol"
            } else if field
                .match_indices('\\')
                .any(|(at, _)| field[at + 1..].starts_with(|next| escaped(next).is_some()))
            {
                "a backslash escapes"
            } else {
                continue;
            };
            return Err(Error::format(format!(
                "to Pynini {meaning}, but in a plain table each character is itself"
            ))
            .at(row.line)
            .with_hint("write load(path, markup = \"pynini\") or load(path, markup = \"plain\")"));
        }
    }
    Ok(())
}

/// Returns the entries of a file for Pynini, without its comments.
fn pynini_rows(text: &str) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for (number, mut line) in (1..).zip(text.lines()) {
        if let Some((comment, _)) =
            line.match_indices('#').find(|&(at, _)| !line[..at].ends_with('\\'))
        {
            line = line[..comment].trim_ascii_end();
        }
        if !line.is_empty() {
            rows.push(Row::new(number, line));
        }
    }
    rows
}

/// Returns what a character stands for after a backslash in Pynini.
fn escaped(character: char) -> Option<char> {
    match character {
        '[' | ']' | '\\' | '#' => Some(character),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        _ => None,
    }
}

/// Cuts a field into symbols as Pynini does.
fn cut_as_pynini(field: &str, tokens: Tokens) -> Result<Vec<Symbol>, Error> {
    if tokens == Tokens::Words {
        // With a symbol table in place of characters, Pynini gives brackets no meaning.
        return Ok(field.replace("\\#", "#").split_ascii_whitespace().map(Symbol::named).collect());
    }
    let mut symbols = Vec::new();
    let mut rest = field;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        match (character, rest.chars().next().and_then(escaped)) {
            ('\\', Some(meant)) => {
                symbols.push(Symbol::of_char(meant));
                rest = &rest[1..];
            }
            ('[', _) => {
                let Some((inside, after)) =
                    rest.split_once(']').filter(|(inside, _)| !inside.contains('['))
                else {
                    return Err(Error::format("a `[` is never closed")
                        .with_hint("write \\[ for the character"));
                };
                for name in inside.split_ascii_whitespace() {
                    symbols.push(bracketed_symbol(name)?);
                }
                rest = after;
            }
            (']', _) => {
                return Err(
                    Error::format("a `]` closes nothing").with_hint("write \\] for the character")
                );
            }
            _ => symbols.push(Symbol::of_char(character)),
        }
    }
    Ok(symbols)
}

/// Returns the symbol for one name between brackets: a number as C writes it, one byte, or a symbol
/// of its own.
fn bracketed_symbol(name: &str) -> Result<Symbol, Error> {
    let number = match name.strip_prefix("0x").or_else(|| name.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16),
        None if name.starts_with('0') => u32::from_str_radix(name, 8),
        None => name.parse(),
    };
    match number {
        Ok(0) => Ok(Symbol::EPSILON),
        Ok(number) => char::from_u32(number)
            .map(Symbol::of_char)
            .ok_or_else(|| Error::format(format!("the label {name} is not a code point"))),
        Err(_) if name.len() == 1 => Ok(Symbol::named(name)),
        Err(_) => Ok(bracketed(name)),
    }
}
