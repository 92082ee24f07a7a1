//! The syntax tree. Expressions and terms live in arenas, so no depth overflows the stack when they
//! are dropped.

use std::ops::Index;
use std::sync::Arc;

use super::comments::HelpTexts;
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

/// A parsed file.
pub struct Script {
    /// The file that it was read from.
    pub file: FileId,
    /// Its statements, in order.
    pub statements: Vec<Statement>,
    /// The arena of expressions, each with its place. Operands come before what holds them.
    pub expressions: Vec<(Expression, Span)>,
    /// The arena of the nodes of tree rules.
    pub terms: Vec<Term>,
    /// The help texts that the parser has not yet given to their definitions.
    pub help_texts: HelpTexts,
}

impl Script {
    /// Returns a script for the parser to fill.
    pub fn new(file: FileId, help_texts: HelpTexts) -> Self {
        Self {
            file,
            statements: Vec::new(),
            expressions: Vec::new(),
            terms: Vec::new(),
            help_texts,
        }
    }

    /// Returns the place of a range of bytes in this file.
    pub fn place(&self, start: usize, end: usize) -> Span {
        Span { file: self.file, start, end }
    }

    /// Adds an expression that covers a range of bytes.
    pub fn add(&mut self, start: usize, expression: Expression, end: usize) -> ExpressionId {
        self.expressions.push((expression, self.place(start, end)));
        ExpressionId::at(self.expressions.len() - 1)
    }

    /// Adds a node of a tree rule.
    pub fn add_term(&mut self, term: Term) -> TermId {
        self.terms.push(term);
        TermId::at(self.terms.len() - 1)
    }

    /// Returns the place of an expression.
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

/// A word, or the contents of a string, with its place.
#[derive(Clone, Debug)]
pub struct Name {
    /// The text, without quotes or escapes.
    pub text: String,
    /// Where it is written.
    pub span: Span,
}

/// A statement of a script.
pub enum Statement {
    /// A definition: `let name = body`, or `let name(parameters) = body`.
    Let {
        /// The name defined.
        name: Name,
        /// The parameters, if it defines a function.
        parameters: Option<Vec<Name>>,
        /// The value, or the function's result.
        body: ExpressionId,
        /// The `##` comment above it.
        help: Option<String>,
    },
    /// `print`, with the values to show.
    Print(Vec<ExpressionId>),
    /// `assert`, with its condition.
    Assert(ExpressionId),
    /// `import`, with its path.
    Import(Name),
    /// `semiring`, with the words after it.
    Semiring(Vec<Name>),
    /// `tokens`, with the word after it.
    Tokens(Name),
    /// An expression by itself.
    Expression(ExpressionId),
    /// A definition of this name that has a syntax error.
    Broken(Name),
}

/// An expression, whose operands are in the script's arena.
pub enum Expression {
    /// A number as it is written, since its value depends on whether arithmetic is exact.
    Number(String),
    /// `true` or `false`.
    Bool(bool),
    /// A string, cut into its characters or words.
    String(Arc<[Symbol]>),
    /// The pattern in `re"…"`.
    Regex(String),
    /// The text in `tree"…"`.
    Tree(String),
    /// A use of a name.
    Name(String),
    /// A list, `[a, b]`.
    List(Vec<ExpressionId>),
    /// A list written `[element for variable in source if condition]`.
    Comprehension {
        /// The expression that gives each element.
        element: ExpressionId,
        /// The name that is bound in the element and the condition.
        variable: String,
        /// The list whose values the variable takes.
        source: ExpressionId,
        /// The test that a value must pass.
        condition: Option<ExpressionId>,
    },
    /// A function and its arguments.
    Call(ExpressionId, Vec<ExpressionId>),
    /// A prefix or postfix operator and its operand.
    Unary(Unary, ExpressionId),
    /// An infix operator, its place, and its left and right operand.
    Binary(Binary, Span, ExpressionId, ExpressionId),
    /// A repetition: `body{n}`, `body{min,}` or `body{min,max}`.
    Repeat {
        /// What is repeated.
        body: ExpressionId,
        /// The least count.
        min: ExpressionId,
        /// The greatest count, if there is one. In `body{n}` it is the same expression as the
        /// least.
        max: Option<ExpressionId>,
    },
    /// A choice, `if … then … else …`.
    If {
        /// The test.
        condition: ExpressionId,
        /// The value if it holds.
        then: ExpressionId,
        /// The value if it does not.
        otherwise: ExpressionId,
    },
    /// A `transducer` block.
    Transducer(Vec<Item<Edge>>),
    /// A block of tree rules.
    TreeBlock(BlockKind, Vec<Item<TreeRule>>),
    /// A `rewrite` block, with the modifiers before its brace.
    Rewrite(Vec<Name>, Vec<Item<Rewriting>>),
}

impl Expression {
    /// Returns the expressions directly inside this one.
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
            Self::Transducer(items) => {
                let mut operands = Vec::new();
                for item in items {
                    if let Some(edge) = item.rule() {
                        operands.push(edge.label);
                    }
                    operands.extend(item.weight);
                }
                operands
            }
            Self::Rewrite(_, items) => {
                let mut operands = Vec::new();
                for item in items {
                    if let Some(rule) = item.rule() {
                        operands.extend(rule.parts.into_iter().flatten());
                    }
                    operands.extend(item.weight);
                }
                operands
            }
            Self::TreeBlock(_, items) => items.iter().filter_map(|item| item.weight).collect(),
        }
    }
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    /// The negation `-x`.
    Negate,
    /// The logical `not x`.
    Not,
    /// The closure `X*`.
    Star,
    /// The closure `X⁺`.
    OneOrMore,
    /// The option `X?`.
    Optional,
    /// The inverse `X⁻¹`.
    Inverse,
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    /// The element `list[index]`.
    Index,
    /// The cross product `A:B`.
    Cross,
    /// The power `X^n`.
    Power,
    /// The product or concatenation `A · B`.
    Times,
    /// The quotient `a / b`.
    Divide,
    /// The weighting `X @ w`.
    Weigh,
    /// The composition `T ∘ U`.
    Compose,
    /// The intersection `A ∩ B`.
    Intersect,
    /// The difference of languages `A \ B`.
    Without,
    /// The product on the output side, written `▷`.
    OutputProduct,
    /// The product on the input side, written `◁`.
    InputProduct,
    /// The sum `A + B`.
    Plus,
    /// The difference `a - b`.
    Minus,
    /// The range `a..b`.
    Range,
    /// A comparison.
    Compare(Comparison),
    /// The logical `a and b`.
    And,
    /// The logical `a or b`.
    Or,
}

/// An operator that compares two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// The test `a == b`.
    Equal,
    /// The test `a != b`.
    NotEqual,
    /// The test `a ≈ b`.
    Approximately,
    /// The test `a < b`.
    Less,
    /// The test `a <= b`.
    LessOrEqual,
    /// The test `a > b`.
    Greater,
    /// The test `a >= b`.
    GreaterOrEqual,
}

/// A line of a block whose rules are of type `R`.
pub struct Item<R> {
    /// What the line says.
    pub kind: ItemKind<R>,
    /// The expression after its `@`.
    pub weight: Option<ExpressionId>,
}

/// What a line of a block says.
pub enum ItemKind<R> {
    /// A state is marked with `start`.
    Start(Name),
    /// A state is marked with `final`.
    Final(Name),
    /// The line is a rule or a transition.
    Rule(R),
}

impl<R> Item<R> {
    /// Returns the item's rule, unless it marks a state.
    pub fn rule(&self) -> Option<&R> {
        if let ItemKind::Rule(rule) = &self.kind { Some(rule) } else { None }
    }
}

/// A rule of a `rewrite` block, `pattern -> replacement when left _ right`.
pub struct Rewriting {
    /// The pattern, the replacement, and the left and right context, in the order in which they are
    /// evaluated. Without a replacement the first is a transducer.
    pub parts: [Option<ExpressionId>; 4],
    /// Whether its arrow is `->?`, so that a match may also stay as it is.
    pub optional: bool,
    /// The place of the whole rule.
    pub span: Span,
}

/// The part of a rewrite rule before `when`, as the parser meets it.
pub struct Change {
    /// What is replaced or, without a replacement, a transducer that does the replacing.
    pub pattern: ExpressionId,
    /// What stands after the arrow.
    pub replacement: Option<ExpressionId>,
    /// Whether the arrow is `->?`.
    pub optional: bool,
}

/// The part of a rewrite rule after `when`, as the parser meets it.
#[derive(Default)]
pub struct Contexts {
    /// What must stand before a match.
    pub left: Option<ExpressionId>,
    /// What must stand after a match.
    pub right: Option<ExpressionId>,
}

impl Rewriting {
    /// Puts together the line of a block that holds a rule.
    pub fn item(
        change: Change,
        contexts: Contexts,
        weight: Option<ExpressionId>,
        span: Span,
    ) -> Item<Self> {
        let parts = [Some(change.pattern), change.replacement, contexts.left, contexts.right];
        Item { kind: ItemKind::Rule(Self { parts, optional: change.optional, span }), weight }
    }

    /// Returns the pattern and the replacement, without the contexts.
    pub fn sides(&self) -> impl Iterator<Item = ExpressionId> {
        let [pattern, replacement, ..] = self.parts;
        pattern.into_iter().chain(replacement)
    }
}

/// A transition of a `transducer` block, `from -> to label`.
pub struct Edge {
    /// The state that it leaves.
    pub from: Name,
    /// The state that it enters.
    pub to: Name,
    /// The machine that it runs on the way.
    pub label: ExpressionId,
}

/// The notation of a block of tree rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    /// A weighted tree automaton, written bottom-up.
    Wta,
    /// A regular tree grammar, which is an automaton written top-down.
    Grammar,
    /// A weighted top-down tree transducer.
    Wtt,
    /// A synchronous tree-adjoining grammar.
    Stag,
    /// A synchronous context-free tree grammar.
    Scftg,
}

impl BlockKind {
    /// Returns the word that opens such a block.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wta => "wta",
            Self::Grammar => "grammar",
            Self::Wtt => "wtt",
            Self::Stag => "stag",
            Self::Scftg => "scftg",
        }
    }

    /// Returns the kind of block that a word opens, if any.
    pub fn named(name: &str) -> Option<Self> {
        [Self::Wta, Self::Grammar, Self::Wtt, Self::Stag, Self::Scftg]
            .into_iter()
            .find(|kind| kind.name() == name)
    }
}

/// A rule of a tree block: `left -> right`, or `left -> right : second`.
pub struct TreeRule {
    /// The term before the arrow.
    pub left: TermId,
    /// The term after the arrow.
    pub right: TermId,
    /// The target side of a synchronous rule.
    pub second: Option<TermId>,
}

/// A node of a tree rule, `head[link](children)`.
pub struct Term {
    /// Its label, state or variable.
    pub head: Head,
    /// The number in square brackets.
    pub link: Option<String>,
    /// The terms below it.
    pub children: Vec<TermId>,
    /// The place of the head alone.
    pub span: Span,
}

/// What stands at a node of a tree rule.
pub enum Head {
    /// A word without quotes, which its position makes a label, a state or a variable.
    Bare(String),
    /// A word in quotes, which is always a label.
    Quoted(String),
    /// The foot node `*` of an adjoining tree.
    Foot,
    /// The unwritten node above children that are joined by `·`.
    Sequence,
}
