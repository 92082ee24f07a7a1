//! What a word or a new line means, judged by the tokens around it.
//!
//! Words such as `start` and `rewrite` are keywords only where they can be nothing else, so that
//! scripts may use them as names. Likewise a new line ends a statement only where it must.

use super::lexer::{Lexeme, Token};
use super::rules::block_opened_by;

/// What the innermost open bracket began.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    /// No bracket is open.
    Script,
    /// Brackets in an expression, where new lines mean nothing.
    Brackets,
    /// A block of statements.
    Block,
    /// A `transducer` block.
    Transducer,
    /// A block of tree rules.
    TreeBlock,
    /// A `rewrite` block.
    Rewrite,
}

impl Context {
    /// Returns whether it holds statements.
    pub fn has_statements(self) -> bool {
        matches!(self, Self::Script | Self::Block)
    }

    /// Returns whether it holds rules or transitions.
    pub fn has_rules(self) -> bool {
        matches!(self, Self::Transducer | Self::TreeBlock | Self::Rewrite)
    }
}

/// The surroundings of a token.
pub struct Surroundings<'a, 'text> {
    /// The token before it in its statement.
    pub previous: Option<Token<'text>>,
    /// All the tokens after it, as the lexer gave them.
    pub following: &'a [Lexeme<'text>],
    /// What the innermost open bracket began.
    pub context: Context,
    /// Whether names are labels here, so that no word is reserved.
    pub has_labels: bool,
}

/// Returns whether a line that starts with this token goes on with the statement before it.
pub fn continues(token: Token) -> bool {
    token.is_infix() || matches!(token, Token::Then | Token::Else)
}

/// Returns whether a line that starts with these two tokens is a `let`, or a `print`, `assert` or
/// `import` whose next token `is_operand` accepts. The caller knows where those words may be the
/// labels of a tree instead.
pub fn begins_statement(
    first: Option<Token>,
    second: Option<Token>,
    is_operand: impl Fn(Option<Token>) -> bool,
) -> bool {
    match first {
        Some(Token::Let) => matches!(second, Some(Token::Name(_) | Token::OpenBracket)),
        Some(Token::Print | Token::Assert | Token::Import) => is_operand(second),
        _ => false,
    }
}

/// Returns what a brace after these tokens begins. After an operand it is a repetition.
pub fn brace_after(before: &[Lexeme]) -> Context {
    // Modifiers may stand between `rewrite` and its brace.
    let keyword = before.iter().rfind(|lexeme| !matches!(lexeme.token, Token::Name(_)));
    match before.last().map(|lexeme| lexeme.token) {
        Some(Token::Transducer) => Context::Transducer,
        Some(Token::TreeBlock(_)) => Context::TreeBlock,
        _ if keyword.is_some_and(|lexeme| lexeme.token == Token::Rewrite) => Context::Rewrite,
        Some(token) if token.ends_operand() => Context::Brackets,
        _ => Context::Block,
    }
}

impl<'text> Surroundings<'_, 'text> {
    /// Returns a later token. The next one is at a distance of one.
    fn ahead(&self, distance: usize) -> Option<Token<'text>> {
        self.following.get(distance - 1).map(|lexeme| lexeme.token)
    }

    /// Returns whether what follows can only be a new statement, whatever brackets are open.
    pub fn is_before_statement(&self) -> bool {
        let is_operand = |next: Option<Token>| !self.has_labels || next.is_some_and(Token::is_atom);
        self.previous != Some(Token::Do)
            && begins_statement(self.ahead(1), self.ahead(2), is_operand)
    }

    /// Returns whether a new line here leaves its statement or item open.
    pub fn joins_lines(&self) -> bool {
        let is_unfinished = self.previous.is_some_and(|token| {
            continues(token)
                || matches!(token, Token::Assign | Token::Comma | Token::In | Token::Do)
        });
        if is_unfinished || self.context == Context::Brackets {
            return true;
        }

        let Some(next) = self.ahead(1) else { return false };
        if self.context == Context::Rewrite && next == Token::Name("when") {
            return true;
        }
        // A tree rule may start with a label such as `and`.
        let is_label = self.context == Context::TreeBlock
            && next.is_reserved_word()
            && matches!(self.ahead(2), Some(Token::Arrow | Token::OpenParen));
        let is_clause = self.context.has_rules() && matches!(next, Token::For | Token::If);
        (continues(next) || is_clause) && !is_label
    }

    /// Returns whether a reserved word is a tree's label here. After a whole rule, `for` is not.
    pub fn is_label(&self, word: Token) -> bool {
        let starts_loop =
            word == Token::For && self.context == Context::TreeBlock && self.is_after_operand();
        self.has_labels && word.is_reserved_word() && !starts_loop
    }

    /// Returns whether an operand has just ended, so that no name can follow in an expression.
    fn is_after_operand(&self) -> bool {
        self.previous.is_some_and(Token::ends_operand)
    }

    /// Returns the keyword that a name is in this place, if it is one.
    pub fn keyword(&self, name: &str) -> Option<Token<'text>> {
        let declares = self.is_item_start() && self.is_before_word();
        let is_in_script = self.context.has_statements();
        let is_in_block = self.context.has_rules();
        match name {
            "do" if is_in_script && self.is_after_operand() => Some(Token::Do),
            "as" if is_in_script && self.is_after_operand() => Some(Token::As),
            "semiring" if is_in_script && declares => Some(Token::Semiring),
            "tokens" if is_in_script && declares => Some(Token::Tokens),
            "start" if is_in_block && declares => Some(Token::Start),
            "final" if is_in_block && declares => Some(Token::Final),
            "when" if self.context == Context::Rewrite => Some(Token::When),
            "_" if self.context == Context::Rewrite => Some(Token::Site),
            "rewrite" if self.is_before_rewrite_block() => Some(Token::Rewrite),
            "transducer" if self.is_before_block() => Some(Token::Transducer),
            _ if self.is_before_block() => block_opened_by(name).map(Token::TreeBlock),
            _ => None,
        }
    }

    /// Returns whether this is the first token of a statement or of a block's item.
    fn is_item_start(&self) -> bool {
        matches!(self.previous, None | Some(Token::End | Token::OpenBrace))
    }

    /// Returns whether a word or a number follows, which no name in an expression has after it.
    fn is_before_word(&self) -> bool {
        self.ahead(1).is_some_and(|next| {
            matches!(next, Token::Name(_) | Token::Number(_)) || next.is_reserved_word()
        })
    }

    /// Returns whether a block follows. Braces that hold only a count or two are a repetition.
    fn is_before_block(&self) -> bool {
        let is_repetition = self.ahead(2).is_some_and(Token::is_atom)
            && matches!(self.ahead(3), Some(Token::CloseBrace | Token::Comma));
        self.ahead(1) == Some(Token::OpenBrace) && !is_repetition
    }

    /// Returns whether a block of rewrite rules follows, perhaps after up to three modifiers.
    fn is_before_rewrite_block(&self) -> bool {
        let has_modifiers = matches!(self.ahead(1), Some(Token::Name(_) | Token::Number(_)))
            && (2..5).any(|distance| self.ahead(distance) == Some(Token::OpenBrace));
        // A name or a string alone is a whole rule, though it looks like a count.
        let has_lone_rule = self.ahead(1) == Some(Token::OpenBrace)
            && !matches!(self.ahead(2), Some(Token::Number(_)))
            && self.ahead(3) == Some(Token::CloseBrace);
        has_modifiers || has_lone_rule || self.is_before_block()
    }
}
