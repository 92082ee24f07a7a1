//! What to say when a script does not parse.

use lalrpop_util::ParseError;

use super::layout::Spanned;
use super::lexer::Token;
use super::{Diagnostic, FileId, Span, habits};

pub fn unknown_character(text: &str, span: Span) -> Diagnostic {
    let character = text[span.start..].chars().next().unwrap_or(' ');
    let span = Span { end: span.start + character.len_utf8(), ..span };
    if !matches!(character, '"' | '\'') {
        return Diagnostic::new(format!("`{}` has no meaning here", character.escape_debug()))
            .at(span)
            .with_hint(habits::of_character(character));
    }
    let (diagnostic, is_tree) = (
        Diagnostic::new("this quote is never closed").at(span),
        character == '"' && text[..span.start].ends_with("tree"),
    );
    if is_tree {
        diagnostic.unfinished(true)
    } else {
        diagnostic.with_hint("a string ends on the line that it starts on")
    }
}

pub fn explain(
    error: ParseError<usize, Token, Diagnostic>,
    file: FileId,
    text: &str,
    tokens: &[Spanned],
) -> Diagnostic {
    let (position, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (start, ..), expected } => (start, expected),
        ParseError::UnrecognizedEof { expected, .. } => (text.len(), expected),
        ParseError::InvalidToken { location: start }
        | ParseError::ExtraToken { token: (start, ..) } => (start, Vec::new()),
    };
    let at = tokens.partition_point(|&(start, ..)| start < position);
    let token = |back: usize| {
        at.checked_sub(back).and_then(|at| tokens.get(at)).map(|&(_, token, _)| token)
    };
    let (start, _, end) = tokens.get(at).or(tokens.last()).copied().unwrap_or((0, Token::End, 0));
    let found = match token(0) {
        None => "the end of the script".into(),
        Some(Token::End) if &text[start..end] == "\n" => "the end of the line".into(),
        Some(_) => format!("`{}`", text[start..end].chars().take(40).collect::<String>()),
    };
    let expects = |name: &str| expected.iter().any(|other| other.trim_matches('"') == name);
    let wanted = match expected.len() {
        _ if expects("regex") => "an expression".into(),
        1..=5 => expected
            .iter()
            .map(|name| describe(name.trim_matches('"')))
            .collect::<Vec<_>>()
            .join(" or "),
        _ if expects("then") => "an operator or `then`".into(),
        _ if expects("else") => "an operator or `else`".into(),
        _ => "an operator".into(),
    };
    let hint = habits::of_tokens([token(2), token(1), token(0)], expects);
    let diagnostic = Diagnostic::new(format!("expected {wanted}, but found {found}")).at(Span {
        file,
        start,
        end,
    });
    hint.into_iter().fold(diagnostic.unfinished(token(0).is_none()), Diagnostic::with_hint)
}

fn describe(terminal: &str) -> String {
    match terminal {
        "name" | "number" => format!("a {terminal}"),
        "chars" => "a \"string\"".into(),
        "words" => "'words'".into(),
        ";" => "the end of the line".into(),
        _ => format!("`{terminal}`"),
    }
}
