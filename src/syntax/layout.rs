//! Between the lexer and the parser: decides which new lines end a statement, matches brackets, and recognises the
//! words that are keywords only in their place.

use logos::Logos;
use rustc_hash::FxHashMap;

use super::ast::BlockKind;
use super::lexer::Token;
use super::{Diagnostic, FileId, Span};
use crate::base::limits;

pub type Spanned<'a> = (usize, Token<'a>, usize);
/// By the position of the `let` that each stands above.
pub type HelpTexts = FxHashMap<usize, String>;

/// What the innermost open bracket began.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Script,
    Brackets,
    Transducer,
    TreeBlock,
    Rewrite,
}

struct Open {
    context: Context,
    closer: &'static str,
    span: Span,
    /// Whether names are labels here, so that no word is reserved.
    literal: bool,
}

pub fn tokens(file: FileId, text: &str) -> Result<(Vec<Spanned<'_>>, HelpTexts), Diagnostic> {
    let (raw, help_texts) = without_comments(file, text)?;
    let mut open =
        vec![Open { context: Context::Script, closer: "", span: Span { file, start: 0, end: 0 }, literal: false }];
    let mut tokens: Vec<Spanned> = Vec::with_capacity(raw.len());
    for (at, &(start, token, end)) in raw.iter().enumerate() {
        let (span, spelling) = (Span { file, start, end }, &text[start..end]);
        let ahead = |distance: usize| raw.get(at + distance).map(|&(_, token, _)| token);
        let (previous, depth) = (tokens.last().map(|&(_, token, _)| token), open.len() - 1);
        let Open { context, literal, .. } = open[depth];
        let begins_item = matches!(previous, None | Some(Token::End | Token::OpenBrace));
        let names_something = matches!(ahead(1), Some(Token::Name(_) | Token::Number(_)))
            || ahead(1).is_some_and(Token::is_reserved_word);
        let token = match token {
            Token::NewLine => {
                let unfinished = previous.is_some_and(|token| {
                    token.is_infix() || matches!(token, Token::Assign | Token::Comma | Token::Then | Token::Else)
                });
                let is_label = |next: Token| {
                    context == Context::TreeBlock
                        && next.is_reserved_word()
                        && matches!(ahead(2), Some(Token::Arrow | Token::OpenParen))
                };
                let continued = ahead(1).is_some_and(|next| {
                    (next.is_infix() || matches!(next, Token::Then | Token::Else)) && !is_label(next)
                });
                if context == Context::Brackets
                    || unfinished
                    || continued
                    || (context == Context::Rewrite && ahead(1) == Some(Token::Name("when")))
                {
                    continue;
                }
                Token::End
            }
            _ if literal && token.is_reserved_word() => Token::Name(spelling),
            Token::Name("semiring") if context == Context::Script && begins_item && names_something => Token::Semiring,
            Token::Name("tokens") if context == Context::Script && begins_item && names_something => Token::Tokens,
            Token::Name("start") if depth > 0 && context != Context::Brackets && begins_item && names_something => {
                Token::Start
            }
            Token::Name("final") if depth > 0 && context != Context::Brackets && begins_item && names_something => {
                Token::Final
            }
            Token::Name("when") if context == Context::Rewrite => Token::When,
            Token::Name("_") if context == Context::Rewrite => Token::Site,
            Token::Name("rewrite")
                if names_something
                    && (2..5).any(|distance| ahead(distance) == Some(Token::OpenBrace))
                    && !ahead(1).is_some_and(Token::is_reserved_word) =>
            {
                Token::Rewrite
            }
            // Braces that hold only a count or two are a repetition.
            Token::Name(name)
                if ahead(1) == Some(Token::OpenBrace)
                    && !matches!(ahead(3), Some(Token::CloseBrace | Token::Comma) if ahead(2).is_some_and(Token::is_atom)) =>
            {
                match name {
                    "transducer" => Token::Transducer,
                    "rewrite" => Token::Rewrite,
                    _ => BlockKind::named(name).map_or(token, Token::TreeBlock),
                }
            }
            _ => token,
        };
        let mut enter = |context, closer, literal| {
            open.push(Open { context, closer, span, literal });
            limits::within(depth, &limits::NESTING, "brackets open at once")
                .map_err(|error| Diagnostic::from(error).at(span))
        };
        let follows_rewrite = || {
            tokens.iter().rev().map(|&(_, token, _)| token).find(|token| !matches!(token, Token::Name(_)))
                == Some(Token::Rewrite)
        };
        match (token, previous) {
            (Token::OpenBrace, _) if follows_rewrite() => enter(Context::Rewrite, "}", false)?,
            (Token::OpenParen, _) => enter(Context::Brackets, ")", literal)?,
            (Token::OpenBracket, _) => enter(Context::Brackets, "]", literal)?,
            (Token::OpenBrace, Some(Token::Transducer)) => enter(Context::Transducer, "}", false)?,
            (Token::OpenBrace, Some(Token::TreeBlock(_))) => enter(Context::TreeBlock, "}", true)?,
            (Token::OpenBrace, _) => enter(Context::Brackets, "}", false)?,
            (Token::CloseParen | Token::CloseBracket | Token::CloseBrace, _) if depth == 0 => {
                return Err(Diagnostic::new(format!("this `{spelling}` closes nothing")).at(span));
            }
            (Token::CloseParen | Token::CloseBracket | Token::CloseBrace, _) if spelling != open[depth].closer => {
                let message = format!("expected `{}`, but found `{spelling}`", open[depth].closer);
                return Err(Diagnostic::new(message).at(span).with_label(open[depth].span, "this is still unclosed"));
            }
            (Token::CloseParen | Token::CloseBracket | Token::CloseBrace, _) => _ = open.pop(),
            (Token::At | Token::End, _) if context == Context::TreeBlock => open[depth].literal = token == Token::End,
            _ => {}
        }
        tokens.push((start, token, end));
    }
    match open.pop().filter(|last| last.context != Context::Script) {
        Some(last) => {
            Err(Diagnostic::new(format!("this bracket is unclosed: it needs a `{}`", last.closer)).at(last.span))
        }
        None => Ok((tokens, help_texts)),
    }
}

/// Runs of new lines become one.
fn without_comments(file: FileId, text: &str) -> Result<(Vec<Spanned<'_>>, HelpTexts), Diagnostic> {
    let (mut tokens, mut help_texts, mut help) = (Vec::<Spanned>::new(), HelpTexts::default(), Vec::new());
    let mut after_new_line = true;
    for (token, range) in Token::lexer(text).spanned() {
        let span = Span { file, start: range.start, end: range.end };
        let token = token.map_err(|()| super::recovery::unknown_character(text, span))?;
        match token {
            Token::Comment(comment) => help.extend(
                comment
                    .strip_prefix("##")
                    .filter(|_| after_new_line)
                    .map(|line| line.strip_prefix(' ').unwrap_or(line)),
            ),
            Token::NewLine if after_new_line => help.clear(),
            Token::NewLine => {}
            _ if token == Token::Let && !help.is_empty() => {
                _ = help_texts.insert(range.start, std::mem::take(&mut help).join("\n"))
            }
            _ => help.clear(),
        }
        after_new_line = token == Token::NewLine;
        let is_repeat = after_new_line && tokens.last().is_none_or(|&(_, last, _)| last == Token::NewLine);
        if !is_repeat && !matches!(token, Token::Comment(_)) {
            tokens.push((range.start, token, range.end));
        }
    }
    Ok((tokens, help_texts))
}
