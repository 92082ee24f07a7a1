//! The first pass over the tokens, which drops comments and blank lines, keeps the help texts, and
//! joins names to their prefixes.

use logos::Logos;
use rustc_hash::FxHashMap;

use super::lexer::{Lexeme, Token};
use super::{Diagnostic, FileId, Span, messages};

/// The `##` comments of a script, by the position of the `let` that each stands above.
pub type HelpTexts = FxHashMap<usize, String>;

/// A script without its comments.
#[derive(Default)]
pub struct Stripped<'a> {
    /// The tokens. A run of new lines has become one, and there is none at either end.
    pub lexemes: Vec<Lexeme<'a>>,
    /// The help texts.
    pub help_texts: HelpTexts,
    /// An error for each run of characters that are no token.
    pub errors: Vec<Diagnostic>,
}

/// Cuts a text into tokens, and sets its comments aside.
pub fn strip(file: FileId, text: &str) -> Stripped<'_> {
    let mut stripped = Stripped::default();
    let mut help_lines = Vec::new();
    let mut is_line_start = true;
    for (token, range) in Token::lexer(text).spanned() {
        let token = token.unwrap_or(Token::Broken);
        let last = stripped.lexemes.last().copied();

        if token == Token::Broken {
            let follows_another =
                last.is_some_and(|last| last.token == Token::Broken && last.end == range.start);
            if !follows_another {
                let span = Span { file, start: range.start, end: range.end };
                stripped.errors.push(messages::unknown_character(text, span));
            }
        }

        match token {
            Token::Comment(comment) => {
                if is_line_start && let Some(line) = comment.strip_prefix("##") {
                    help_lines.push(line.strip_prefix(' ').unwrap_or(line));
                }
            }
            // A help text reaches over the end of a line, but not over a blank one.
            Token::NewLine if !is_line_start => {}
            Token::Let if !help_lines.is_empty() => {
                stripped.help_texts.insert(range.start, help_lines.join("\n"));
                help_lines.clear();
            }
            _ => help_lines.clear(),
        }
        is_line_start = token == Token::NewLine;

        let is_kept = match token {
            Token::Comment(_) => false,
            Token::NewLine => last.is_some_and(|last| last.token != Token::NewLine),
            _ => true,
        };
        if let Token::Name(_) = token
            && let [.., prefix, Lexeme { token: Token::Scope, .. }] = stripped.lexemes[..]
            && matches!(prefix.token, Token::Name(_) | Token::PrefixedName(_))
            && prefix.end + "::".len() == range.start
        {
            stripped.lexemes.truncate(stripped.lexemes.len() - 2);
            let token = Token::PrefixedName(&text[prefix.start..range.end]);
            stripped.lexemes.push(Lexeme { start: prefix.start, token, end: range.end });
        } else if is_kept {
            stripped.lexemes.push(Lexeme { start: range.start, token, end: range.end });
        }
    }
    stripped.lexemes.pop_if(|last| last.token == Token::NewLine);
    stripped
}
