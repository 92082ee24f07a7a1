//! The tokens of the language. Unicode and ASCII spellings give the same token.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\u{A0}\u{FEFF}]+")]
pub enum Token<'a> {
    // Not XID_Continue, which would take in the middle dot.
    #[regex(r"[\p{L}_][\p{L}\p{M}\p{Nd}_₀-₉]*")]
    Name(&'a str),
    #[regex(r"[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")]
    Number(&'a str),
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Chars(&'a str),
    #[regex(r"'([^'\\\n]|\\[^\n])*'")]
    Words(&'a str),
    #[regex(r#"re"([^"\\\n]|\\[^\n])*""#)]
    Regex(&'a str),
    #[regex(r#"tree"([^"\\]|\\[^\n])*""#)]
    Tree(&'a str),
    #[regex(r"#[^\n]*", allow_greedy = true)]
    Comment(&'a str),
    #[token("\n")]
    NewLine,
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

    /// What could not be read, and has been reported.
    Broken,

    // Names that `layout` makes keywords where they cannot be anything else.
    Semiring,
    Tokens,
    Start,
    Final,
    Transducer,
    TreeBlock(super::ast::BlockKind),
    Rewrite,
    When,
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
    pub fn is_infix(self) -> bool {
        use Token::*;
        matches!(
            self,
            Cross
                | Power
                | Times
                | Divide
                | At
                | Compose
                | Intersect
                | Without
                | OutputProduct
                | InputProduct
        ) || matches!(self, Plus | Minus | Range | And | Or | Arrow | OptionalArrow | When)
            || matches!(
                self,
                Equal | NotEqual | Approximately | Less | LessOrEqual | Greater | GreaterOrEqual
            )
    }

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

    /// Whether an operand can start with it, other than by a bracket.
    pub fn is_atom(self) -> bool {
        use Token::*;
        matches!(
            self,
            Name(_) | Number(_) | Chars(_) | Words(_) | Regex(_) | Tree(_) | True | False
        )
    }
}
