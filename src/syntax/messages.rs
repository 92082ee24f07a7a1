//! What to say when a script does not parse.

use lalrpop_util::ParseError;

use super::lexer::{Lexeme, Token};
use super::{Diagnostic, FileId, Span, habits};

/// An error as the generated parser gives it.
pub type SyntaxError<'a> = ParseError<usize, Token<'a>, Diagnostic>;

/// The most characters of an unexpected token that a message quotes.
const MOST_QUOTED: usize = 40;

/// Returns the error for text at which no token starts.
pub fn unknown_character(text: &str, span: Span) -> Diagnostic {
    let character = text[span.start..].chars().next().unwrap_or(' ');
    let span = Span { end: span.start + character.len_utf8(), ..span };
    if !matches!(character, '"' | '\'') {
        return Diagnostic::new(format!("`{}` has no meaning here", character.escape_debug()))
            .at(span)
            .with_hint(habits::of_character(character));
    }

    let diagnostic = Diagnostic::new("this quote is never closed").at(span);
    // Only a tree may run over several lines.
    let is_tree = character == '"' && text[..span.start].ends_with("tree");
    if is_tree {
        diagnostic.unfinished(true)
    } else {
        diagnostic.with_hint("a string ends on the line that it starts on")
    }
}

/// Words the parser's error about a statement as "expected this, but found that".
pub fn explain(error: SyntaxError, file: FileId, text: &str, lexemes: &[Lexeme]) -> Diagnostic {
    let (position, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (start, ..), expected } => (start, expected),
        ParseError::UnrecognizedEof { expected, .. } => (text.len(), expected),
        ParseError::InvalidToken { location: start }
        | ParseError::ExtraToken { token: (start, ..) } => (start, Vec::new()),
    };
    let expected: Vec<&str> = expected.iter().map(|name| name.trim_matches('"')).collect();

    let culprit = lexemes.partition_point(|lexeme| lexeme.start < position);
    let token_back = |distance: usize| Some(lexemes.get(culprit.checked_sub(distance)?)?.token);
    let span = match lexemes.get(culprit).or(lexemes.last()) {
        Some(lexeme) => lexeme.span(file),
        None => Span { file, start: 0, end: 0 },
    };

    let wanted = describe_expected(&expected);
    let found = describe_found(token_back(0), &text[span.start..span.end]);
    let diagnostic = Diagnostic::new(format!("expected {wanted}, but found {found}"))
        .at(span)
        .unfinished(token_back(0).is_none());
    let count = |token| lexemes.iter().filter(|lexeme| lexeme.token == token).count();
    if lexemes[0].token == Token::For && count(Token::Do) == 0 {
        return diagnostic.with_hint("a loop is written `for x in xs do print x`, or `… do { … }`");
    }
    match habits::of_tokens([token_back(2), token_back(1), token_back(0)], &expected) {
        Some(hint) => diagnostic.with_hint(hint),
        None => diagnostic,
    }
}

/// Names the token that the parser could not take.
fn describe_found(token: Option<Token>, spelling: &str) -> String {
    match token {
        None => "the end of the script".into(),
        Some(Token::End) if spelling == "\n" => "the end of the line".into(),
        Some(_) => format!("`{}`", spelling.chars().take(MOST_QUOTED).collect::<String>()),
    }
}

/// Lists the terminals that the parser could have taken, or sums them up if they are many.
fn describe_expected(terminals: &[&str]) -> String {
    // A regular expression can stand exactly where any expression can.
    if terminals.contains(&"regex") {
        "an expression".into()
    } else if (1..=5).contains(&terminals.len()) {
        let names: Vec<String> = terminals.iter().copied().map(describe_terminal).collect();
        names.join(" or ")
    } else if terminals.contains(&"do") {
        "an operator or `do`".into()
    } else if terminals.contains(&"then") {
        "an operator or `then`".into()
    } else if terminals.contains(&"else") {
        "an operator or `else`".into()
    } else {
        "an operator".into()
    }
}

/// Names a terminal of the grammar.
fn describe_terminal(terminal: &str) -> String {
    match terminal {
        "name" | "number" => format!("a {terminal}"),
        "chars" => "a \"string\"".into(),
        "words" => "'words'".into(),
        ";" => "the end of the line".into(),
        _ => format!("`{terminal}`"),
    }
}
