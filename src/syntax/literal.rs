//! The contents of quoted literals.

use super::{Diagnostic, Span};
use crate::symbol::{Symbol, Tokens, composed};

/// Returns what stands between the quotes of a token, with no escapes resolved.
pub fn inside(token: &str) -> &str {
    let start = token.find(['"', '\'']).map_or(0, |quote| quote + 1);
    &token[start..token.len() - 1]
}

/// Returns the text of a token, in normal form C but for what its escapes spell out.
pub fn unescape(token: &str, span: Span) -> Result<String, Diagnostic> {
    let mut text = String::new();
    let mut rest = inside(token);
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (character, after) = read_escape(escape).ok_or_else(|| bad_escape(escape, span))?;
        text.push_str(&composed(plain));
        text.push(character);
        rest = after;
    }
    Ok(text + &composed(rest))
}

/// Returns the symbols of a string, cut into characters or words.
pub fn symbols(token: &str, tokens: Tokens, span: Span) -> Result<Vec<Symbol>, Diagnostic> {
    Ok(tokens.cut_as_written(&unescape(token, span)?))
}

/// Reads what follows a backslash, and returns the character meant and the text after it.
fn read_escape(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    let character = match characters.next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        '0' => '\0',
        itself @ ('\\' | '"' | '\'') => itself,
        'u' => {
            let (digits, after) = characters.as_str().strip_prefix('{')?.split_once('}')?;
            let code = u32::from_str_radix(digits, 16).ok()?;
            return Some((char::from_u32(code)?, after));
        }
        _ => return None,
    };
    Some((character, characters.as_str()))
}

/// Returns the error for a backslash before this text.
fn bad_escape(text: &str, span: Span) -> Diagnostic {
    let first = text.chars().next().unwrap_or(' ');
    Diagnostic::new(format!("`\\{first}` does not start a valid escape"))
        .at(span)
        .with_hint(r#"the escapes are \\ \" \' \n \t \r \0 and \u{e9}; patterns go in re"…""#)
}
