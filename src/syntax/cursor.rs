//! What stands around a cursor. This needs only the tokens, so it works in a half-typed statement.

use std::ops::Range;

use logos::Logos;

use super::lexer::Token;
use super::outline::{Role, last_statement, roles};

/// A call whose bracket is still open.
pub struct OpenCall<'a> {
    /// The byte at which the function's name ends.
    pub name_end: usize,
    /// The number of arguments before the last one.
    pub position: usize,
    /// The parameter that the last argument names, if it names one.
    pub parameter: Option<&'a str>,
}

/// Whether a character may be part of a name.
fn is_in_name(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '_' | '0'..='9' | '₀'..='₉')
}

/// Returns the byte at which the name starts that a text ends with, with its prefix.
pub fn name_start(before: &str) -> usize {
    let rest = before.trim_end_matches(is_in_name);
    rest.strip_suffix("::").map_or(rest, |prefix| prefix.trim_end_matches(is_in_name)).len()
}

/// Returns the part of a text's line that has a role and holds some byte, if one does.
fn part_at(text: &str, offset: usize) -> Option<(Range<usize>, Role)> {
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next()?;
    let (range, role) = roles(line).find(|(range, _)| range.contains(&(offset - start)))?;
    Some((start + range.start..start + range.end, role))
}

/// Whether a text ends inside a string or a comment, or just after a string.
pub fn ends_in_prose(before: &str) -> bool {
    let last = before.char_indices().next_back().and_then(|(at, _)| part_at(before, at));
    matches!(last, Some((_, Role::Quoted | Role::Comment)))
}

/// Returns the name, keyword or operator that a cursor is on, or just after.
pub fn word_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at(offset);
    let start = name_start(before);
    let mut rest = after.trim_start_matches(is_in_name);
    if let Some(own) = rest.strip_prefix("::") {
        rest = own.trim_start_matches(is_in_name);
    }
    match part_at(text, offset) {
        Some((range, Role::Keyword | Role::Operator)) if start == offset => Some(range),
        Some((_, Role::Quoted | Role::Comment | Role::Number)) => None,
        _ => Some(start..text.len() - rest.len()).filter(|range| !range.is_empty()),
    }
}

/// Lists the names that are written in the last statement of a text.
pub fn names_in_last_statement(before: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for token in Token::lexer(&before[last_statement(before)..]).flatten() {
        if let Token::Name(name) = token {
            names.push(name);
        }
    }
    names
}

/// Returns the innermost call that is open at the end of a text.
pub fn open_call(before: &str) -> Option<OpenCall<'_>> {
    let start = last_statement(before);
    // A bracket that is no call has no entry, but its commas are its own.
    let mut open: Vec<Option<OpenCall>> = Vec::new();
    let mut previous_name = None;
    for (token, range) in Token::lexer(&before[start..]).spanned() {
        let token = token.unwrap_or(Token::Broken);
        match (token, open.last_mut()) {
            (Token::OpenParen, _) => open.push(previous_name.map(|(_, name_end)| OpenCall {
                name_end,
                position: 0,
                parameter: None,
            })),
            _ if token.is_opening_bracket() => open.push(None),
            _ if token.is_closing_bracket() => drop(open.pop()),
            (Token::Comma, Some(Some(call))) => {
                call.position += 1;
                call.parameter = None;
            }
            (Token::Assign, Some(Some(call))) => {
                call.parameter = previous_name.map(|(name, _)| name)
            }
            _ => {}
        }
        previous_name =
            if let Token::Name(name) = token { Some((name, start + range.end)) } else { None };
    }
    open.into_iter().flatten().next_back()
}
