//! What to say when a script does not parse, with our spelling for habits from other tools.

use lalrpop_util::ParseError;

use super::layout::Spanned;
use super::lexer::Token;
use super::{Diagnostic, FileId, Span};

pub fn unknown_character(text: &str, span: Span) -> Diagnostic {
    let character = text[span.start..].chars().next().unwrap_or(' ');
    let span = Span { end: span.start + character.len_utf8(), ..span };
    let hint = match character {
        '"' | '\'' => {
            return Diagnostic::new("this quote is never closed")
                .at(span)
                .with_hint("a string ends on the line that it starts on");
        }
        '“' | '”' | '‘' | '’' | '`' => "strings take straight quotes: \"abc\" or 'two words'",
        '×' | '•' | '∙' => "the product is `·`, or `.` in ASCII",
        '○' | '◦' | '°' => "composition is `∘`, or `>>` in ASCII",
        '∪' => "the sum is `+`",
        '!' | '~' => "write `not` for conditions, and Σ* \\ A for a complement",
        '%' | '$' => "comments start with `#`, and other symbols go in quotes",
        _ => "if it is meant as a symbol, put it in quotes",
    };
    Diagnostic::new(format!("`{}` has no meaning here", character.escape_debug())).at(span).with_hint(hint)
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
        ParseError::InvalidToken { location: start } | ParseError::ExtraToken { token: (start, ..) } => {
            (start, Vec::new())
        }
    };
    let at = tokens.partition_point(|&(start, ..)| start < position);
    let token = |back: usize| at.checked_sub(back).and_then(|at| tokens.get(at)).map(|&(_, token, _)| token);
    let (start, _, end) = tokens.get(at).or(tokens.last()).copied().unwrap_or((0, Token::End, 0));
    let found = match token(0) {
        None => "the end of the script".into(),
        Some(Token::End) if &text[start..end] == "\n" => "the end of the line".into(),
        Some(_) => format!("`{}`", text[start..end].chars().take(40).collect::<String>()),
    };
    let expects = |name: &str| expected.iter().any(|other| other.trim_matches('"') == name);
    let wanted = match expected.len() {
        _ if expects("regex") => "an expression".into(),
        1..=5 => expected.iter().map(|name| describe(name.trim_matches('"'))).collect::<Vec<_>>().join(" or "),
        _ if expects("then") => "an operator or `then`".into(),
        _ if expects("else") => "an operator or `else`".into(),
        _ => "an operator".into(),
    };
    let begins_operand = token(0).is_some_and(|token| token.is_atom());
    let hint = match (token(2), token(1), token(0)) {
        (_, Some(Token::Star), _) if begins_operand && expects("·") => {
            Some("`*` is closure; the product is `·`, or `.` in ASCII")
        }
        (_, Some(Token::Plus), _) if expects("regex") => {
            Some("`+` is the sum; one or more is `X⁺`, or `X{1,}` in ASCII")
        }
        (_, _, Some(Token::Cross)) if expects("·") => {
            Some("`:` binds tightest, so put each side in parentheses: (A*):(B*)")
        }
        (_, _, Some(Token::Assign)) if expects("·") => Some("a binding starts with `let`, and equality is `==`"),
        (_, Some(Token::Times), _) | (_, _, Some(Token::Times))
            if matches!(token(2), Some(Token::Number(_))) || begins_operand || expects("regex") =>
        {
            Some("a number needs digits on both sides of its point, as in 0.5")
        }
        (_, Some(Token::Name("define" | "regex" | "export" | "var" | "def")), _) if begins_operand => {
            Some("a binding is written `let name = expression`")
        }
        _ if begins_operand && expects("·") => Some("concatenation is written `·`, or `.` in ASCII"),
        (_, _, Some(token)) if token.is_reserved_word() && expects("name") => Some("this word is reserved"),
        _ => None,
    };
    let diagnostic = Diagnostic::new(format!("expected {wanted}, but found {found}")).at(Span { file, start, end });
    hint.into_iter().fold(diagnostic, Diagnostic::with_hint)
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
