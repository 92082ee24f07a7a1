//! Between the lexer and the parser: decides which new lines end a statement, matches brackets, and
//! recognises the words that are keywords only in their place.

use logos::Logos;
use rustc_hash::FxHashMap;

use super::ast::BlockKind;
use super::lexer::Token;
use super::{Diagnostic, FileId, Span};
use crate::base::Failure;
use crate::base::limits::Cap;

pub type Spanned<'a> = (usize, Token<'a>, usize);
/// By the position of the `let` that each stands above.
pub type HelpTexts = FxHashMap<usize, String>;

/// What the innermost open bracket began.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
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

pub struct Layout<'a> {
    /// The tokens of each statement that has some, and whether its brackets match.
    pub statements: Vec<(Vec<Spanned<'a>>, bool)>,
    pub help_texts: HelpTexts,
    pub errors: Vec<Diagnostic>,
}

/// Whether a line that starts with this token goes on with the statement before it.
pub fn continues(token: Token) -> bool {
    token.is_infix() || matches!(token, Token::Then | Token::Else)
}

/// The block that a brace after these tokens opens.
pub fn opens_block(before: &[Spanned]) -> Option<Context> {
    let mut tokens = before.iter().rev().map(|&(_, token, _)| token);
    match before.last()?.1 {
        Token::Transducer => Some(Context::Transducer),
        Token::TreeBlock(_) => Some(Context::TreeBlock),
        _ => (tokens.find(|token| !matches!(token, Token::Name(_))) == Some(Token::Rewrite))
            .then_some(Context::Rewrite),
    }
}

pub fn lay_out(file: FileId, text: &str, nesting: Cap) -> Layout<'_> {
    let (raw, help_texts, mut errors) = without_comments(file, text);
    let mut open = vec![Open {
        context: Context::Script,
        closer: "",
        span: Span { file, start: 0, end: 0 },
        literal: false,
    }];
    let (mut statements, mut tokens) = (Vec::new(), Vec::<Spanned>::new());
    // Only the first fault of a statement's brackets is reported, and none if a stray quote may
    // have caused it.
    let (mut mismatch, mut has_stray_quote) = (None, false);
    let unclosed = |last: &Open| {
        Diagnostic::new(format!("this bracket is unclosed: it needs a `{}`", last.closer))
            .at(last.span)
    };
    for (at, &(start, token, end)) in raw.iter().enumerate() {
        let (span, spelling) = (Span { file, start, end }, &text[start..end]);
        let ahead = |distance: usize| raw.get(at + distance).map(|&(_, token, _)| token);
        let (previous, depth) = (tokens.last().map(|&(_, token, _)| token), open.len() - 1);
        let Open { context, literal, .. } = open[depth];
        let begins_item = matches!(previous, None | Some(Token::End | Token::OpenBrace));
        let names_something = matches!(ahead(1), Some(Token::Name(_) | Token::Number(_)))
            || ahead(1).is_some_and(Token::is_reserved_word);
        has_stray_quote |= token == Token::Broken && spelling.contains(['"', '\'']);
        // In a tree block these words can be labels.
        let starts_statement = || match [1, 2, 3].map(ahead) {
            [Some(Token::Let), Some(Token::Name(_)), _] => true,
            [Some(Token::Print | Token::Assert | Token::Import), next, _] => {
                !literal || next.is_some_and(Token::is_atom)
            }
            _ => false,
        };
        let token = match token {
            Token::NewLine if starts_statement() => {
                mismatch = mismatch.or(open.drain(1..).next_back().as_ref().map(unclosed));
                Token::End
            }
            Token::NewLine => {
                let unfinished = previous.is_some_and(|token| {
                    token.is_infix()
                        || matches!(token, Token::Assign | Token::Comma | Token::Then | Token::Else)
                });
                let is_label = |next: Token| {
                    context == Context::TreeBlock
                        && next.is_reserved_word()
                        && matches!(ahead(2), Some(Token::Arrow | Token::OpenParen))
                };
                let continued = ahead(1).is_some_and(|next| continues(next) && !is_label(next));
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
            Token::Name("semiring")
                if context == Context::Script && begins_item && names_something =>
            {
                Token::Semiring
            }
            Token::Name("tokens")
                if context == Context::Script && begins_item && names_something =>
            {
                Token::Tokens
            }
            Token::Name("start")
                if depth > 0 && context != Context::Brackets && begins_item && names_something =>
            {
                Token::Start
            }
            Token::Name("final")
                if depth > 0 && context != Context::Brackets && begins_item && names_something =>
            {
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
            // A name or a string alone is a whole rule.
            Token::Name("rewrite")
                if ahead(1) == Some(Token::OpenBrace)
                    && ahead(3) == Some(Token::CloseBrace)
                    && !matches!(ahead(2), Some(Token::Number(_))) =>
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
        match token {
            Token::OpenParen | Token::OpenBracket | Token::OpenBrace => {
                let context = opens_block(&tokens)
                    .filter(|_| token == Token::OpenBrace)
                    .unwrap_or(Context::Brackets);
                let (closer, literal) = match token {
                    Token::OpenParen => (")", literal),
                    Token::OpenBracket => ("]", literal),
                    _ => ("}", context == Context::TreeBlock),
                };
                open.push(Open { context, closer, span, literal });
                if depth >= nesting.size {
                    errors.push(
                        Diagnostic::from(Failure::TooLarge {
                            what: "brackets open at once",
                            cap: nesting,
                        })
                        .at(span),
                    );
                    return Layout { statements, help_texts, errors };
                }
            }
            Token::CloseParen | Token::CloseBracket | Token::CloseBrace => {
                match open.pop_if(|_| depth > 0) {
                    None => {
                        _ = mismatch.get_or_insert_with(|| {
                            Diagnostic::new(format!("this `{spelling}` closes nothing")).at(span)
                        })
                    }
                    Some(last) if last.closer != spelling => {
                        let diagnostic = Diagnostic::new(format!(
                            "expected `{}`, but found `{spelling}`",
                            last.closer
                        ));
                        mismatch.get_or_insert(
                            diagnostic.at(span).with_label(last.span, "this is still unclosed"),
                        );
                    }
                    Some(_) => {}
                }
            }
            Token::At | Token::End if open.len() > 1 && context == Context::TreeBlock => {
                open[depth].literal = token == Token::End
            }
            _ => {}
        }
        tokens.push((start, token, end));
        let is_last = at + 1 == raw.len();
        if is_last && open.len() > 1 {
            mismatch = mismatch.or(open.last().map(|last| unclosed(last).unfinished(true)));
        }
        if is_last || (token == Token::End && open.len() == 1) {
            statements.extend(
                Some((std::mem::take(&mut tokens), mismatch.is_none()))
                    .filter(|(tokens, _)| tokens[0].1 != Token::End || tokens.len() > 1),
            );
            errors.extend(mismatch.take().filter(|_| !has_stray_quote));
            has_stray_quote = false;
        }
    }
    Layout { statements, help_texts, errors }
}

/// Runs of new lines become one, and those at the end are dropped.
fn without_comments(file: FileId, text: &str) -> (Vec<Spanned<'_>>, HelpTexts, Vec<Diagnostic>) {
    let (mut tokens, mut help_texts, mut help) =
        (Vec::<Spanned>::new(), HelpTexts::default(), Vec::new());
    let (mut after_new_line, mut errors) = (true, Vec::new());
    for (token, range) in Token::lexer(text).spanned() {
        let span = Span { file, start: range.start, end: range.end };
        let token = token.unwrap_or_else(|()| {
            let follows_another = tokens
                .last()
                .is_some_and(|&(_, last, end)| last == Token::Broken && end == span.start);
            errors
                .extend((!follows_another).then(|| super::messages::unknown_character(text, span)));
            Token::Broken
        });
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
        let is_repeat =
            after_new_line && tokens.last().is_none_or(|&(_, last, _)| last == Token::NewLine);
        if !is_repeat && !matches!(token, Token::Comment(_)) {
            tokens.push((range.start, token, range.end));
        }
    }
    tokens.pop_if(|(_, last, _)| *last == Token::NewLine);
    (tokens, help_texts, errors)
}
