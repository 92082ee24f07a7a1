//! The tokens of the language. Unicode and ASCII spellings give the same token.

use logos::Logos;

use super::{FileId, Span};

/// A token with its place in the text.
#[derive(Clone, Copy)]
pub struct Lexeme<'a> {
    /// The byte at which it starts.
    pub start: usize,
    /// The token.
    pub token: Token<'a>,
    /// The byte after its last.
    pub end: usize,
}

impl Lexeme<'_> {
    /// Returns its place, given the file that it is from.
    pub fn span(&self, file: FileId) -> Span {
        Span { file, start: self.start, end: self.end }
    }
}

/// A token. One with a fixed spelling is described by that spelling.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\u{A0}\u{FEFF}]+")]
pub enum Token<'a> {
    /// A name. Its pattern is not XID_Continue, which would take in the middle dot. Any text
    /// in angle brackets is a name too, so that the states of a product read back.
    #[regex(r"[\p{L}_][\p{L}\p{M}\p{Nd}_₀-₉]*")]
    #[regex(r"⟨[^⟨⟩\n]*⟩")]
    Name(&'a str),
    /// A name of an imported file after its prefix, as in `f::name`. `comments` joins its parts.
    PrefixedName(&'a str),
    /// A decimal number without a sign.
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")]
    Number(&'a str),
    /// A string of characters, with its double quotes.
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Chars(&'a str),
    /// A string of words, with its single quotes.
    #[regex(r"'([^'\\\n]|\\[^\n])*'")]
    Words(&'a str),
    /// A regular expression, with its prefix and quotes.
    #[regex(r#"re"([^"\\\n]|\\[^\n])*""#)]
    Regex(&'a str),
    /// A tree in brackets, with its prefix and quotes. It may run over several lines.
    #[regex(r#"tree"([^"\\]|\\[^\n])*""#)]
    Tree(&'a str),
    /// A comment or a line of a help text, with its `#`.
    #[regex(r"#[^\n]*", allow_greedy = true)]
    Comment(&'a str),
    /// The end of a line, which the parser never sees.
    #[token("\n")]
    NewLine,
    /// The end of a statement or of a block's item.
    #[token(";")]
    End,

    #[token("let")]
    Let,
    #[token("print")]
    Print,
    #[token("assert")]
    Assert,
    #[token("import")]
    Import,
    #[token("if")]
    If,
    #[token("then")]
    Then,
    #[token("else")]
    Else,
    #[token("for")]
    For,
    #[token("in")]
    In,
    #[token("and")]
    And,
    #[token("or")]
    Or,
    #[token("not")]
    Not,
    #[token("true")]
    True,
    #[token("false")]
    False,

    /// Text that could not be read, and has been reported.
    Broken,

    // The lexer gives the next eleven as names, and `keywords` recognises them in their place.
    /// The `do` before the body of a loop.
    Do,
    /// The `as` before the prefix of an import.
    As,
    /// The `semiring` that starts a declaration.
    Semiring,
    /// The `tokens` that starts a declaration.
    Tokens,
    /// The `start` that marks a state.
    Start,
    /// The `final` that marks a state.
    Final,
    /// The `transducer` before a block.
    Transducer,
    /// The word before a block of tree rules.
    TreeBlock(super::rules::BlockKind),
    /// The `rewrite` before a block.
    Rewrite,
    /// The `when` before a rewrite rule's contexts.
    When,
    /// The `_` between a rewrite rule's contexts.
    Site,

    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token("=")]
    Assign,
    #[token("->")]
    #[token("→")]
    Arrow,
    #[token("->?")]
    #[token("→?")]
    OptionalArrow,
    #[token("*")]
    Star,
    #[token("⁺")]
    PlusClosure,
    #[token("?")]
    Optional,
    #[token("⁻¹")]
    Inverse,
    #[token("::")]
    Scope,
    #[token(":")]
    Cross,
    #[token("^")]
    Power,
    #[token("·")]
    #[token("⋅")]
    #[token(".")]
    Times,
    #[token("/")]
    Divide,
    #[token("@")]
    At,
    #[token("∘")]
    #[token(">>")]
    Compose,
    #[token("∩")]
    #[token("&")]
    Intersect,
    #[token("\\")]
    Without,
    #[token("▷")]
    #[token("|>")]
    OutputProduct,
    #[token("◁")]
    #[token("<|")]
    InputProduct,
    #[token("+")]
    #[token("|")]
    Plus,
    #[token("-")]
    #[token("−")]
    Minus,
    #[token("..")]
    Range,
    #[token("==")]
    Equal,
    #[token("!=")]
    #[token("≠")]
    NotEqual,
    #[token("≈")]
    #[token("~=")]
    Approximately,
    #[token("<")]
    Less,
    #[token("<=")]
    #[token("≤")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    #[token("≥")]
    GreaterOrEqual,
}

impl Token<'_> {
    /// Returns whether the token stands between two operands.
    pub fn is_infix(self) -> bool {
        use Token::*;
        let is_arithmetic = matches!(self, Plus | Minus | Times | Divide | Power | Range);
        let joins_machines = matches!(
            self,
            Cross | At | Compose | Intersect | Without | OutputProduct | InputProduct
        );
        let is_comparison = matches!(
            self,
            Equal | NotEqual | Approximately | Less | LessOrEqual | Greater | GreaterOrEqual
        );
        let is_logical = matches!(self, And | Or);
        let is_part_of_rule = matches!(self, Arrow | OptionalArrow | When);
        is_arithmetic || joins_machines || is_comparison || is_logical || is_part_of_rule
    }

    /// Returns whether the token is an operator that follows its one operand.
    pub fn is_postfix(self) -> bool {
        matches!(self, Self::Star | Self::PlusClosure | Self::Optional | Self::Inverse)
    }

    /// Returns whether the token is `(`, `[` or `{`.
    pub fn is_opening_bracket(self) -> bool {
        matches!(self, Self::OpenParen | Self::OpenBracket | Self::OpenBrace)
    }

    /// Returns whether the token is `)`, `]` or `}`.
    pub fn is_closing_bracket(self) -> bool {
        matches!(self, Self::CloseParen | Self::CloseBracket | Self::CloseBrace)
    }

    /// Returns whether the token is a word that can be a name only among a tree's labels.
    pub fn is_reserved_word(self) -> bool {
        use Token::*;
        matches!(
            self,
            Let | Print
                | Assert
                | Import
                | If
                | Then
                | Else
                | For
                | In
                | And
                | Or
                | Not
                | True
                | False
        )
    }

    /// Returns whether an operand can end with the token, so that no other can follow.
    pub fn ends_operand(self) -> bool {
        self.is_atom() || self.is_closing_bracket() || self.is_postfix()
    }

    /// Returns whether the token is an operand all by itself.
    pub fn is_atom(self) -> bool {
        use Token::*;
        matches!(
            self,
            Name(_)
                | PrefixedName(_)
                | Number(_)
                | Chars(_)
                | Words(_)
                | Regex(_)
                | Tree(_)
                | True
                | False
        )
    }
}
