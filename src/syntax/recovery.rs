//! Parses a script statement by statement, so that one error hides no other.
//!
//! Within a block of rules, the item that holds an error is cut out and the statement is parsed again.

use std::ops::Range;

use lalrpop_util::ParseError;

use super::ast::{Name, Script, Statement};
use super::layout::{self, Layout};
use super::lexer::{Lexeme, Token};
use super::messages::SyntaxError;
use super::{Diagnostic, FileId, grammar, habits, keywords, messages};
use crate::base::limits::Cap;

/// The most errors that are looked for in a script. Each costs one more parse of its block, or a
/// search for a near name.
pub const MOST_ERRORS: usize = 100;

/// Returns what can be parsed, and the errors in order. A block is kept without its faulty items.
pub fn parse(file: FileId, text: &str, nesting: Cap) -> (Script, Vec<Diagnostic>) {
    let Layout { statements, help_texts, mut errors, .. } = layout::lay_out(file, text, nesting);
    let mut script = Script::new(file, help_texts);
    for statement in statements {
        let parsed = if statement.is_balanced {
            parse_statement(&mut script, text, statement.lexemes, &mut errors)
        } else {
            broken(file, &statement.lexemes)
        };
        script.statements.extend(parsed);
    }

    for error in errors.iter_mut().take(MOST_ERRORS) {
        let rest = error.span.and_then(|span| text[span.start..].lines().next());
        if let Some(hint) = rest.and_then(habits::of_rest_of_line) {
            *error = error.clone().with_hint(hint);
        }
    }
    errors.sort_by_key(Diagnostic::offset);
    (script, errors)
}

/// Parses a statement whose brackets match, cutting out faulty items until it succeeds.
fn parse_statement(
    script: &mut Script,
    text: &str,
    mut lexemes: Vec<Lexeme>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Statement> {
    let parser = grammar::StatementsParser::new();
    loop {
        let tokens = lexemes.iter().map(|lexeme| Ok((lexeme.start, lexeme.token, lexeme.end)));
        let error = match parser.parse(script, text, tokens) {
            Ok(statements) => return statements,
            Err(_) if errors.len() >= MOST_ERRORS => break,
            Err(error) => error,
        };

        let position = position_of(&error).unwrap_or(text.len());
        let is_reported =
            matches!(error, ParseError::UnrecognizedToken { token: (_, Token::Broken, _), .. });
        if !is_reported {
            errors.push(messages::explain(error, script.file, text, &lexemes));
        }

        let culprit = lexemes.partition_point(|lexeme| lexeme.start < position);
        let Some(item) = item_around(&lexemes, culprit) else { break };
        debug_assert!(!item.is_empty(), "each round shortens the statement");
        lexemes.drain(item);
    }
    broken(script.file, &lexemes)
}

/// Returns the byte at which an error lies, if it lies at a token.
fn position_of(error: &SyntaxError) -> Option<usize> {
    match error {
        ParseError::UnrecognizedToken { token: (start, ..), .. } => Some(*start),
        ParseError::User { error } => error.offset(),
        _ => None,
    }
}

/// Returns what stands in for a statement that does not parse. A faulty definition, even one in
/// another language's spelling, still defines its name, so that the uses of it are no errors.
fn broken(file: FileId, lexemes: &[Lexeme]) -> Vec<Statement> {
    let [first, second, ..] = lexemes else { return Vec::new() };
    let defined = match (first.token, second.token) {
        (Token::Let, Token::OpenBracket) => {
            lexemes.split(|lexeme| lexeme.token == Token::Assign).next().unwrap_or_default()
        }
        (Token::Let | Token::Name("define" | "export" | "func"), _) => &lexemes[1..2],
        (_, Token::Assign) => &lexemes[..1],
        _ => &[],
    };
    let mut statements = Vec::new();
    for lexeme in defined {
        if let Token::Name(name) = lexeme.token {
            statements.push(Statement::Broken(Name { text: name.into(), span: lexeme.span(file) }));
        }
    }
    statements
}

/// Returns the tokens of the innermost block's item that holds the token `culprit`, or ends at it.
fn item_around(lexemes: &[Lexeme], culprit: usize) -> Option<Range<usize>> {
    // For each open bracket, this has where its present item starts, if it is a block's.
    let mut open: Vec<Option<usize>> = Vec::new();
    // This is the depth of the block that holds the culprit, once that is reached.
    let mut block = None;
    let mut item_start = 0;
    for (at, lexeme) in lexemes.iter().enumerate() {
        if at == culprit {
            let innermost = open.iter().rposition(Option::is_some)?;
            block = Some(innermost + 1);
            item_start = open[innermost]?;
        }
        match lexeme.token {
            Token::End | Token::CloseBrace if block == Some(open.len()) => {
                return (item_start < at).then_some(item_start..at);
            }
            Token::End => {
                if let Some(Some(start)) = open.last_mut() {
                    *start = at + 1;
                }
            }
            Token::OpenBrace if keywords::brace_after(&lexemes[..at]).has_rules() => {
                open.push(Some(at + 1));
            }
            token if token.is_opening_bracket() => open.push(None),
            token if token.is_closing_bracket() => {
                open.pop();
            }
            _ => {}
        }
    }
    None
}
