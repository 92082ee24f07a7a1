//! What an editor needs to know of text that may be only half typed.

use std::ops::Range;

use logos::Logos;

use super::lexer::Token;
use super::{FileId, layout, parse};
use crate::base::limits::NESTING;
use crate::symbol::quote;

/// The reserved words, and those that are keywords only in their place.
pub const KEYWORDS: [&str; 26] = [
    "let",
    "print",
    "assert",
    "import",
    "if",
    "then",
    "else",
    "for",
    "in",
    "and",
    "or",
    "not",
    "true",
    "false",
    "semiring",
    "tokens",
    "start",
    "final",
    "when",
    "transducer",
    "rewrite",
    "wta",
    "grammar",
    "wtt",
    "stag",
    "scftg",
];

/// What a part of a script is, for colouring it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// One of the [`KEYWORDS`].
    Keyword,
    /// A number.
    Number,
    /// A string, a regular expression or a tree.
    Quoted,
    /// A comment or a help text.
    Comment,
    /// An infix or postfix operator.
    Operator,
}

/// The parts of a text that have a role, in order.
pub fn roles(text: &str) -> impl Iterator<Item = (Range<usize>, Role)> {
    Token::lexer(text).spanned().filter_map(|(token, range)| {
        let role = match token {
            _ if KEYWORDS.contains(&&text[range.clone()]) => Role::Keyword,
            Ok(Token::Number(_)) => Role::Number,
            Ok(Token::Chars(_) | Token::Words(_) | Token::Regex(_) | Token::Tree(_)) => {
                Role::Quoted
            }
            Ok(Token::Comment(_)) => Role::Comment,
            Ok(Token::Star | Token::PlusClosure | Token::Optional | Token::Inverse) => {
                Role::Operator
            }
            Ok(token) if token.is_infix() => Role::Operator,
            Err(()) if text[range.clone()].contains(['"', '\'']) => Role::Quoted,
            _ => return None,
        };
        Some((range, role))
    })
}

/// Whether more lines could complete the last statement, or the text ends with a help text.
pub fn is_unfinished(text: &str) -> bool {
    let text = text.trim_end();
    let errors = parse(FileId(0), text, (&NESTING).into()).1;
    errors.first().map_or_else(
        || text.lines().last().is_some_and(|line| line.trim_start().starts_with("##")),
        |error| error.is_unfinished,
    )
}

/// Whether a line starts with what joins it to the one before.
pub fn continues_statement(line: &str) -> bool {
    Token::lexer(line).next().is_some_and(|token| token.is_ok_and(layout::continues))
}

/// Whether a line can only be the start of a statement, whatever is open before it.
pub fn begins_statement(line: &str) -> bool {
    let mut tokens = Token::lexer(line).flatten();
    match [tokens.next(), tokens.next()] {
        [Some(Token::Let), Some(Token::Name(_))] => true,
        [Some(Token::Print | Token::Assert | Token::Import), Some(next)] => {
            next.is_atom() || next == Token::OpenBracket
        }
        _ => false,
    }
}

/// Whether a line closes a bracket that it did not open.
pub fn closes_bracket(line: &str) -> bool {
    let step = |open: usize, token| match token {
        Token::OpenParen | Token::OpenBracket | Token::OpenBrace => Some(open + 1),
        Token::CloseParen | Token::CloseBracket | Token::CloseBrace => open.checked_sub(1),
        _ => Some(open),
    };
    Token::lexer(line).flatten().try_fold(0, step).is_none()
}

/// Returns the byte at which the last statement starts.
pub fn last_statement(text: &str) -> usize {
    let layout = layout::lay_out(FileId(0), text, (&NESTING).into());
    layout.statements.last().map_or(text.len(), |(tokens, _)| tokens[0].0)
}

/// Returns the literal that stands for a text in a script.
pub fn quoted(text: &str) -> String {
    quote(text, '"')
}
