//! The contents of quoted literals.

use super::{Diagnostic, Span};
use crate::symbol::{Symbol, Tokens, composed};

/// What stands between the quotes of a token, with no escapes resolved.
pub fn inside(token: &str) -> &str {
    &token[token.find(['"', '\'']).map_or(0, |at| at + 1)..token.len() - 1]
}

/// The text of a token, in normal form C but for what its escapes spell out.
pub fn unescape(token: &str, span: Span) -> Result<String, Diagnostic> {
    let (mut text, mut rest) = (String::new(), inside(token));
    while let Some((before, after)) = rest.split_once('\\') {
        let mut characters = after.chars();
        let character = match characters.next() {
            Some('n') => Some('\n'),
            Some('t') => Some('\t'),
            Some('r') => Some('\r'),
            Some('0') => Some('\0'),
            Some('u') => characters
                .as_str()
                .strip_prefix('{')
                .and_then(|braced| braced.split_once('}'))
                .and_then(|(digits, after)| {
                    characters = after.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)
                }),
            other => other.filter(|character| matches!(character, '\\' | '"' | '\'')),
        };
        let bad = || {
            let message = format!(
                "`\\{}` does not start a valid escape",
                after.chars().next().unwrap_or(' ')
            );
            Diagnostic::new(message).at(span).with_hint(
                r#"the escapes are \\ \" \' \n \t \r \0 and \u{e9}; patterns go in re"…""#,
            )
        };
        text.extend([&*composed(before), character.ok_or_else(bad)?.encode_utf8(&mut [0; 4])]);
        rest = characters.as_str();
    }
    Ok(text + &composed(rest))
}

pub fn symbols(token: &str, tokens: Tokens, span: Span) -> Result<Vec<Symbol>, Diagnostic> {
    Ok(tokens.cut_as_written(&unescape(token, span)?))
}
