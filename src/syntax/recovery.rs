//! Parses a script statement by statement, so that one error hides no other.

use lalrpop_util::ParseError;

use super::ast::{Name, Script, Statement};
use super::layout::{self, Layout, Spanned};
use super::lexer::Token;
use super::{Diagnostic, FileId, Span, grammar, habits, messages};
use crate::base::limits::Cap;

/// So many are looked for. Each costs one more parse of its block, or a search for a near name.
pub const MOST_ERRORS: usize = 100;

/// What can be parsed, and the errors in order. A block is kept without its faulty items.
pub fn parse(file: FileId, text: &str, nesting: Cap) -> (Script, Vec<Diagnostic>) {
    let Layout { statements, help_texts, mut errors } = layout::lay_out(file, text, nesting);
    let (mut script, parser) = (Script::new(file, help_texts), grammar::StatementsParser::new());
    for (mut tokens, is_balanced) in statements {
        let parsed = loop {
            let error = match is_balanced
                .then(|| parser.parse(&mut script, tokens.iter().copied().map(Ok)))
            {
                Some(Ok(statements)) => break statements,
                Some(Err(error)) if errors.len() < MOST_ERRORS => error,
                _ => break broken(file, &tokens),
            };
            let position = match &error {
                ParseError::UnrecognizedToken { token: (start, ..), .. } => *start,
                ParseError::User { error } => error.span.map_or(text.len(), |span| span.start),
                _ => text.len(),
            };
            if !matches!(error, ParseError::UnrecognizedToken { token: (_, Token::Broken, _), .. })
            {
                errors.push(messages::explain(error, file, text, &tokens));
            }
            match item_around(&tokens, tokens.partition_point(|&(start, ..)| start < position)) {
                Some(item) => _ = tokens.drain(item),
                None => break broken(file, &tokens),
            }
        };
        script.statements.extend(parsed);
    }
    for error in errors.iter_mut().take(MOST_ERRORS) {
        let rest = error.span.and_then(|span| text[span.start..].lines().next());
        if let Some(hint) = rest.and_then(habits::of_rest_of_line) {
            *error = error.clone().with_hint(hint);
        }
    }
    errors.sort_by_key(|error| error.span.map(|span| span.start));
    (script, errors)
}

/// A faulty `let` still defines its name, so that the uses of it are no errors.
fn broken(file: FileId, tokens: &[Spanned]) -> Vec<Statement> {
    match *tokens {
        [
            (_, Token::Let | Token::Name("define" | "export" | "func"), _),
            (start, Token::Name(name), end),
            ..,
        ]
        | [(start, Token::Name(name), end), (_, Token::Assign, _), ..] => {
            vec![Statement::Broken(Name { text: name.into(), span: Span { file, start, end } })]
        }
        _ => Vec::new(),
    }
}

/// The tokens of the innermost block's item that holds a token, or ends at it.
fn item_around(tokens: &[Spanned], at: usize) -> Option<std::ops::Range<usize>> {
    // For each open bracket, where its present item starts if it is a block's.
    let (mut open, mut found) = (Vec::<Option<usize>>::new(), None);
    for (index, &(_, token, _)) in tokens.iter().enumerate() {
        if index == at {
            found = open
                .iter()
                .enumerate()
                .rev()
                .find_map(|(depth, start)| Some((depth + 1, (*start)?)));
        }
        match (token, found) {
            (Token::End | Token::CloseBrace, Some((depth, start))) if depth == open.len() => {
                return Some(start..index).filter(|item| !item.is_empty());
            }
            (Token::End, _) => {
                open.last_mut().into_iter().for_each(|start| *start = Some(index + 1))
            }
            (Token::OpenBrace, _) => {
                open.push(layout::opens_block(&tokens[..index]).map(|_| index + 1))
            }
            (Token::OpenParen | Token::OpenBracket, _) => open.push(None),
            (Token::CloseParen | Token::CloseBracket | Token::CloseBrace, _) => _ = open.pop(),
            _ => {}
        }
    }
    None
}
