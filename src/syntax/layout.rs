//! Between the lexer and the parser: cuts the tokens into statements, and matches brackets.
//!
//! One pass keeps a stack of the open brackets. Each new line is dropped or becomes a `;`, and some
//! names become keywords, as [`Surroundings`] decides. A line that can only start a statement
//! closes whatever is open, up to a block of statements, so that one missing bracket does not
//! swallow the rest of the script.

use super::comments::{self, HelpTexts};
use super::keywords::{Context, Surroundings, brace_after};
use super::lexer::{Lexeme, Token};
use super::{Diagnostic, FileId, Span};
use crate::base::Failure;
use crate::base::limits::Cap;

/// A script cut into statements.
pub struct Layout<'a> {
    /// The statements that are not empty.
    pub statements: Vec<Unparsed<'a>>,
    /// The help texts of its definitions.
    pub help_texts: HelpTexts,
    /// The faults of its characters and brackets.
    pub errors: Vec<Diagnostic>,
    /// Whether it ends where a statement would be part of the last one.
    pub ends_in_body: bool,
}

/// A statement that is ready for the parser.
pub struct Unparsed<'a> {
    /// Its tokens, of which there is at least one.
    pub lexemes: Vec<Lexeme<'a>>,
    /// Whether its brackets match.
    pub is_balanced: bool,
}

/// Cuts a text into statements. It stops where more than `nesting` brackets are open.
pub fn lay_out(file: FileId, text: &str, nesting: Cap) -> Layout<'_> {
    let comments::Stripped { lexemes, help_texts, errors } = comments::strip(file, text);
    let mut layout = Layout { statements: Vec::new(), help_texts, errors, ends_in_body: false };
    let mut draft = Draft::default();
    for (at, lexeme) in lexemes.iter().enumerate() {
        let span = lexeme.span(file);
        let spelling = &text[lexeme.start..lexeme.end];
        let following = &lexemes[at + 1..];
        let Some(token) = draft.interpret(lexeme.token, spelling, following) else { continue };

        if token.is_opening_bracket() && draft.open.len() >= nesting.size {
            let failure = Failure::TooLarge { what: "brackets open at once", cap: nesting };
            layout.errors.push(Diagnostic::from(failure).at(span));
            break;
        }
        draft.push(token, spelling, span);

        let is_last = following.is_empty();
        if is_last {
            let is_in_block = draft.open.iter().any(|open| open.context == Context::Block);
            layout.ends_in_body = is_in_block || token == Token::Do;
        }
        if is_last && let Some(bracket) = draft.open.last() {
            draft.report(bracket.unclosed().unfinished(true));
        }
        if is_last || (token == Token::End && draft.open.is_empty()) {
            std::mem::take(&mut draft).finish(&mut layout);
        }
    }
    layout
}

/// A bracket that has not been closed yet.
struct OpenBracket {
    /// What it began.
    context: Context,
    /// The bracket that closes it.
    closer: &'static str,
    /// Where it stands.
    span: Span,
    /// Whether names are labels inside it, so that no word is reserved.
    has_labels: bool,
}

impl OpenBracket {
    /// Returns the error for never closing it.
    fn unclosed(&self) -> Diagnostic {
        let message = format!("this bracket is unclosed: it needs a `{}`", self.closer);
        Diagnostic::new(message).at(self.span)
    }
}

/// The statement being read.
#[derive(Default)]
struct Draft<'a> {
    /// Its tokens so far.
    lexemes: Vec<Lexeme<'a>>,
    /// Its open brackets, outermost first.
    open: Vec<OpenBracket>,
    /// The first fault of its brackets.
    mismatch: Option<Diagnostic>,
    /// Whether it has a quote that is never closed.
    has_stray_quote: bool,
}

impl<'a> Draft<'a> {
    /// Returns whether names are labels at the end of the statement so far.
    fn has_labels(&self) -> bool {
        self.open.last().is_some_and(|bracket| bracket.has_labels)
    }

    /// Returns what the next token is for the parser, or nothing if it is to be dropped. A new line
    /// before another statement also abandons the open brackets.
    fn interpret(
        &mut self,
        token: Token<'a>,
        spelling: &'a str,
        following: &[Lexeme<'a>],
    ) -> Option<Token<'a>> {
        let surroundings = Surroundings {
            previous: self.lexemes.last().map(|lexeme| lexeme.token),
            following,
            context: self.open.last().map_or(Context::Script, |bracket| bracket.context),
            has_labels: self.has_labels(),
        };
        match token {
            Token::NewLine if surroundings.is_before_statement() => {
                while let Some(bracket) = self.open.pop_if(|last| last.context != Context::Block) {
                    self.report(bracket.unclosed());
                }
                Some(Token::End)
            }
            Token::NewLine if surroundings.joins_lines() => None,
            Token::NewLine => Some(Token::End),
            Token::Name(name) => Some(surroundings.keyword(name).unwrap_or(token)),
            _ if surroundings.is_label(token) => Some(Token::Name(spelling)),
            _ => Some(token),
        }
    }

    /// Adds a token, and keeps track of the brackets.
    fn push(&mut self, token: Token<'a>, spelling: &str, span: Span) {
        debug_assert!(!matches!(token, Token::NewLine | Token::Comment(_)));
        match token {
            _ if token.is_opening_bracket() => self.open_bracket(token, span),
            _ if token.is_closing_bracket() => self.close_bracket(spelling, span),
            // From its `@` or its `for` to its end, a tree rule holds expressions.
            Token::At | Token::For | Token::End => {
                if let Some(bracket) = self.open.last_mut()
                    && bracket.context == Context::TreeBlock
                {
                    bracket.has_labels = token == Token::End;
                }
            }
            Token::Broken => self.has_stray_quote |= spelling.contains(['"', '\'']),
            _ => {}
        }
        self.lexemes.push(Lexeme { start: span.start, token, end: span.end });
    }

    /// Notes an opening bracket.
    fn open_bracket(&mut self, token: Token, span: Span) {
        let bracket = if token == Token::OpenBrace {
            let context = brace_after(&self.lexemes);
            OpenBracket { context, closer: "}", span, has_labels: context == Context::TreeBlock }
        } else {
            let closer = if token == Token::OpenParen { ")" } else { "]" };
            OpenBracket { context: Context::Brackets, closer, span, has_labels: self.has_labels() }
        };
        self.open.push(bracket);
    }

    /// Closes the innermost bracket, even if this one is of another kind.
    fn close_bracket(&mut self, spelling: &str, span: Span) {
        let fault = match self.open.pop() {
            Some(bracket) if bracket.closer == spelling => return,
            Some(bracket) => {
                Diagnostic::new(format!("expected `{}`, but found `{spelling}`", bracket.closer))
                    .at(span)
                    .with_label(bracket.span, "this is still unclosed")
            }
            None => Diagnostic::new(format!("this `{spelling}` closes nothing")).at(span),
        };
        self.report(fault);
    }

    /// Keeps a fault of the brackets if it is the first, as the others tend to follow from that.
    fn report(&mut self, fault: Diagnostic) {
        self.mismatch.get_or_insert(fault);
    }

    /// Adds the statement and its fault to the layout.
    fn finish(self, layout: &mut Layout<'a>) {
        let is_empty = matches!(self.lexemes[..], [Lexeme { token: Token::End, .. }]);
        if !is_empty {
            let is_balanced = self.mismatch.is_none();
            layout.statements.push(Unparsed { lexemes: self.lexemes, is_balanced });
        }
        // A stray quote has been reported already, and may have hidden a bracket.
        if !self.has_stray_quote {
            layout.errors.extend(self.mismatch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::limits::NESTING;

    /// Lays out a text under the usual limit.
    fn laid_out(text: &str) -> Layout<'_> {
        lay_out(FileId(0), text, (&NESTING).into())
    }

    #[test]
    fn an_operator_at_either_side_of_a_new_line_joins_the_lines() {
        assert_eq!(laid_out("a +\nb").statements.len(), 1);
        assert_eq!(laid_out("a\n\n# why\n+ b").statements.len(), 1);
        assert_eq!(laid_out("a\nb").statements.len(), 2);
    }

    #[test]
    fn a_definition_ends_an_unclosed_statement() {
        let layout = laid_out("let a = f([1\nlet b = 2");
        let balanced: Vec<bool> = layout.statements.iter().map(|own| own.is_balanced).collect();
        assert_eq!(balanced, [false, true]);
        assert_eq!(layout.errors.len(), 1);
    }

    #[test]
    fn a_linked_state_may_be_named_print() {
        assert!(laid_out("stag {\nprint[1] -> a : a\n}").errors.is_empty());
    }

    #[test]
    fn a_blank_line_parts_a_help_text_from_its_definition() {
        assert_eq!(laid_out("## One.\n## Two.\nlet a = 1").help_texts[&16], "One.\nTwo.");
        assert!(laid_out("## One.\n\nlet a = 1").help_texts.is_empty());
    }
}
