//! The syntax tree. Expressions and terms live in arenas, so no depth overflows the stack when they
//! are dropped.

use std::ops::Index;
use std::sync::Arc;

use super::layout::HelpTexts;
use super::{FileId, Span};
use crate::base::id;
use crate::symbol::Symbol;

id! {
    /// An expression of a script.
    ExpressionId
}
id! {
    /// A node of a term in a tree block.
    TermId
}

pub struct Script {
    pub file: FileId,
    pub statements: Vec<Statement>,
    pub expressions: Vec<(Expression, Span)>,
    pub terms: Vec<Term>,
    pub help_texts: HelpTexts,
}

impl Script {
    pub fn new(file: FileId, help_texts: HelpTexts) -> Self {
        Self {
            file,
            statements: Vec::new(),
            expressions: Vec::new(),
            terms: Vec::new(),
            help_texts,
        }
    }

    pub fn place(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start, end }
    }

    pub fn add(&mut self, start: usize, expression: Expression, end: usize) -> ExpressionId {
        self.expressions.push((expression, self.place(start, end)));
        ExpressionId::at(self.expressions.len() - 1)
    }

    pub fn add_term(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        TermId::at(self.terms.len() - 1)
    }

    pub fn span(&self, id: ExpressionId) -> Span {
        self.expressions[id.index()].1
    }
}

impl Index<ExpressionId> for Script {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.index()].0
    }
}

impl Index<TermId> for Script {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.terms[id.index()]
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub enum Statement {
    Let {
        name: Name,
        parameters: Option<Vec<Name>>,
        body: ExpressionId,
        help: Option<String>,
    },
    Print(Vec<ExpressionId>),
    Assert(ExpressionId),
    Import(Name),
    /// The words after the keyword.
    Semiring(Vec<Name>),
    Tokens(Name),
    Expression(ExpressionId),
    /// A definition of this name that has a syntax error.
    Broken(Name),
}

pub enum Expression {
    Number(String),
    Bool(bool),
    String(Arc<[Symbol]>),
    Regex(String),
    Tree(String),
    Name(String),
    List(Vec<ExpressionId>),
    Comprehension {
        element: ExpressionId,
        variable: String,
        source: ExpressionId,
        condition: Option<ExpressionId>,
    },
    Call(ExpressionId, Vec<ExpressionId>),
    Unary(Unary, ExpressionId),
    /// With the place of the operator.
    Binary(Binary, Span, ExpressionId, ExpressionId),
    /// Without a maximum there is no upper bound.
    Repeat {
        body: ExpressionId,
        min: ExpressionId,
        max: Option<ExpressionId>,
    },
    If {
        condition: ExpressionId,
        then: ExpressionId,
        otherwise: ExpressionId,
    },
    Transducer(Vec<Item<Edge>>),
    TreeBlock(BlockKind, Vec<Item<TreeRule>>),
    /// With the words before the brace.
    Rewrite(Vec<Name>, Vec<Item<Rewriting>>),
}

impl Expression {
    /// The expressions directly inside it.
    pub fn operands(&self) -> Vec<ExpressionId> {
        match self {
            Self::Number(_)
            | Self::Bool(_)
            | Self::String(_)
            | Self::Regex(_)
            | Self::Tree(_)
            | Self::Name(_) => Vec::new(),
            Self::List(elements) => elements.clone(),
            Self::Comprehension { element, source, condition, .. } => {
                [*element, *source].into_iter().chain(*condition).collect()
            }
            Self::Call(callee, arguments) => {
                std::iter::once(*callee).chain(arguments.iter().copied()).collect()
            }
            Self::Unary(_, operand) => vec![*operand],
            Self::Binary(_, _, left, right) => vec![*left, *right],
            Self::Repeat { body, min, max } => [*body, *min].into_iter().chain(*max).collect(),
            Self::If { condition, then, otherwise } => vec![*condition, *then, *otherwise],
            Self::Transducer(items) => items
                .iter()
                .flat_map(|item| item.rule().map(|edge| edge.label).into_iter().chain(item.weight))
                .collect(),
            Self::Rewrite(_, items) => items
                .iter()
                .flat_map(|item| {
                    item.rule().into_iter().flat_map(|rule| rule.parts).flatten().chain(item.weight)
                })
                .collect(),
            Self::TreeBlock(_, items) => items.iter().filter_map(|item| item.weight).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Not,
    Star,
    OneOrMore,
    Optional,
    Inverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Index,
    Cross,
    Power,
    Times,
    Divide,
    Weigh,
    Compose,
    Intersect,
    Without,
    OutputProduct,
    InputProduct,
    Plus,
    Minus,
    Range,
    Compare(Comparison),
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Approximately,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A line of a block.
pub struct Item<R> {
    pub kind: ItemKind<R>,
    pub weight: Option<ExpressionId>,
}

pub enum ItemKind<R> {
    Start(Name),
    Final(Name),
    Rule(R),
}

impl<R> Item<R> {
    pub fn rule(&self) -> Option<&R> {
        if let ItemKind::Rule(rule) = &self.kind { Some(rule) } else { None }
    }
}

pub struct Rewriting {
    /// The pattern, the replacement, and the left and right context. Without a replacement the
    /// first is a transducer.
    pub parts: [Option<ExpressionId>; 4],
    pub optional: bool,
    pub span: Span,
}

impl Rewriting {
    pub fn item(
        (pattern, replacement, optional): (ExpressionId, Option<ExpressionId>, bool),
        (left, right): (Option<ExpressionId>, Option<ExpressionId>),
        weight: Option<ExpressionId>,
        span: Span,
    ) -> Item<Self> {
        Item {
            kind: ItemKind::Rule(Self {
                parts: [Some(pattern), replacement, left, right],
                optional,
                span,
            }),
            weight,
        }
    }
}

pub struct Edge {
    pub from: Name,
    pub to: Name,
    pub label: ExpressionId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Wta,
    Grammar,
    Wtt,
    Stag,
    Scftg,
}

impl BlockKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wta => "wta",
            Self::Grammar => "grammar",
            Self::Wtt => "wtt",
            Self::Stag => "stag",
            Self::Scftg => "scftg",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Wta, Self::Grammar, Self::Wtt, Self::Stag, Self::Scftg]
            .into_iter()
            .find(|kind| kind.name() == name)
    }
}

/// `left -> right`, or `left -> right : second`.
pub struct TreeRule {
    pub left: TermId,
    pub right: TermId,
    pub second: Option<TermId>,
}

pub struct Term {
    pub head: Head,
    /// The number in square brackets.
    pub link: Option<String>,
    pub children: Vec<TermId>,
    /// Of the head alone.
    pub span: Span,
}

pub enum Head {
    Bare(String),
    Quoted(String),
    Foot,
    /// Children joined by `·`.
    Sequence,
}
