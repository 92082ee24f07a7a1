//! What an editor needs to know of text that may be only half typed.

use std::ops::Range;

use logos::Logos;

use super::lexer::Token;
use super::{FileId, keywords, layout, parse};
use crate::base::limits::NESTING;
use crate::symbol::quote;

/// The words that a prompt should colour and complete: the reserved words, and those such as
/// `start` that are keywords only in their place and can otherwise be names.
pub const KEYWORDS: [&str; 28] = [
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
    "do",
    "as",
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

/// Returns the parts of a text that have a role, in order, each as a range of bytes.
///
/// Any text will do. Names, brackets and spaces have no role, and a string that is still open
/// counts as [`Role::Quoted`]. A word of [`KEYWORDS`] counts as a keyword wherever it stands.
///
/// ```
/// use wfst::editing::{Role, roles};
///
/// let parts: Vec<_> = roles("let x = 12").collect();
/// assert_eq!(parts, [(0..3, Role::Keyword), (8..10, Role::Number)]);
/// ```
pub fn roles(text: &str) -> impl Iterator<Item = (Range<usize>, Role)> {
    Token::lexer(text).spanned().filter_map(|(token, range)| {
        let role = role_of(token.unwrap_or(Token::Broken), &text[range.clone()])?;
        Some((range, role))
    })
}

/// Returns the role of a token, if it has one.
fn role_of(token: Token, spelling: &str) -> Option<Role> {
    if KEYWORDS.contains(&spelling) {
        return Some(Role::Keyword);
    }
    match token {
        Token::Number(_) => Some(Role::Number),
        Token::Chars(_) | Token::Words(_) | Token::Regex(_) | Token::Tree(_) => Some(Role::Quoted),
        Token::Broken if spelling.contains(['"', '\'']) => Some(Role::Quoted),
        Token::Comment(_) => Some(Role::Comment),
        _ if token.is_infix() || token.is_postfix() => Some(Role::Operator),
        _ => None,
    }
}

/// Returns whether a prompt should wait for another line before it runs a text.
///
/// That is so if more lines could complete the last statement, or if the text ends with a help text
/// (`##`), which belongs to the definition after it. A text with an earlier syntax error is not
/// unfinished, since nothing that follows can mend it.
///
/// ```
/// use wfst::editing::is_unfinished;
///
/// assert!(is_unfinished("let x = [1,"));
/// assert!(!is_unfinished("let x = [1, 2]"));
/// assert!(!is_unfinished("let x = ]"));
/// ```
pub fn is_unfinished(text: &str) -> bool {
    let text = text.trim_end();
    let (_, errors) = parse(FileId(0), text, (&NESTING).into());
    match errors.first() {
        Some(error) => error.is_unfinished,
        None => text.lines().last().is_some_and(|line| line.trim_start().starts_with("##")),
    }
}

/// Returns whether a line goes on with the statement before it, by starting with an infix operator,
/// `then` or `else`.
///
/// ```
/// use wfst::editing::continues_statement;
///
/// assert!(continues_statement("  ∘ T"));
/// assert!(!continues_statement("T"));
/// ```
pub fn continues_statement(line: &str) -> bool {
    matches!(Token::lexer(line).next(), Some(Ok(token)) if keywords::continues(token))
}

/// Returns whether a line is plainly the start of a statement, whatever bracket is open before it.
///
/// It is if it starts with `let` and a name, or with `print`, `assert` or `import` and then a name,
/// a literal or a list. `print(x)` does not count, since it could be a tree in a block of rules.
///
/// ```
/// use wfst::editing::begins_statement;
///
/// assert!(begins_statement("let x = 1"));
/// assert!(begins_statement("print [1, 2]"));
/// assert!(!begins_statement("print(x) -> s"));
/// ```
pub fn begins_statement(line: &str) -> bool {
    let mut tokens = Token::lexer(line).flatten();
    let first = tokens.next();
    let second = tokens.next();
    keywords::begins_statement(first, second, |next| {
        next.is_some_and(|next| next.is_atom() || next == Token::OpenBracket)
    })
}

/// Returns whether a statement on the next line would be part of the last one, which has an open
/// block or ends with `do`.
///
/// ```
/// use wfst::editing::ends_in_body;
///
/// assert!(ends_in_body("let f(x) = {"));
/// assert!(!ends_in_body("let f(x) = ("));
/// ```
pub fn ends_in_body(text: &str) -> bool {
    layout::lay_out(FileId(0), text, (&NESTING).into()).ends_in_body
}

/// Returns whether a line closes a bracket that it did not open. Brackets of all three kinds count
/// alike, and those in strings and comments do not count.
///
/// ```
/// use wfst::editing::closes_bracket;
///
/// assert!(closes_bracket("f(x) }"));
/// assert!(!closes_bracket("f(x) # }"));
/// ```
pub fn closes_bracket(line: &str) -> bool {
    let mut open = 0_usize;
    for token in Token::lexer(line).flatten() {
        if token.is_opening_bracket() {
            open += 1;
        } else if token.is_closing_bracket() {
            if open == 0 {
                return true;
            }
            open -= 1;
        }
    }
    false
}

/// Returns the byte at which the last statement starts, or the length of a text that has none.
///
/// ```
/// let text = "let x = 1; x + 1";
/// assert_eq!(&text[wfst::editing::last_statement(text)..], "x + 1");
/// ```
pub fn last_statement(text: &str) -> usize {
    let layout = layout::lay_out(FileId(0), text, (&NESTING).into());
    layout.statements.last().map_or(text.len(), |statement| statement.lexemes[0].start)
}

/// Returns the literal that stands for a text in a script: the text in double quotes, with escapes
/// where it needs them.
///
/// ```
/// assert_eq!(wfst::editing::quoted(r"data\a.txt"), r#""data\\a.txt""#);
/// ```
pub fn quoted(text: &str) -> String {
    quote(text, '"')
}
