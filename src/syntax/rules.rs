//! The syntax tree of the blocks that hold rules or transitions.

use super::Span;
use super::ast::{Clause, ExpressionId, Name, TermId};
use crate::trees::Notation;

/// A line of a block whose rules are of type `R`.
pub struct Item<R> {
    /// What the line says.
    pub kind: ItemKind<R>,
    /// The expression after its `@`.
    pub weight: Option<ExpressionId>,
    /// The loops at its end, each turn of which makes one such line.
    pub clauses: Vec<Clause>,
}

/// What a line of a block says.
#[derive(Clone)]
pub enum ItemKind<R> {
    /// A state is marked with `start`.
    Start(Name),
    /// A state is marked with `final`.
    Final(Name),
    /// The line is a rule or a transition.
    Rule(R),
}

impl<R> ItemKind<R> {
    /// Returns its rule, unless it marks a state.
    pub fn rule(&self) -> Option<&R> {
        if let Self::Rule(rule) = self { Some(rule) } else { None }
    }
}

/// A rule or a transition.
pub trait Rule {
    /// Returns the expressions in it, in the order in which they are evaluated.
    fn operands(&self) -> Vec<ExpressionId>;
}

impl<R: Rule> Item<R> {
    /// Returns the expressions of its rule.
    pub fn operands(&self) -> Vec<ExpressionId> {
        self.kind.rule().map(R::operands).unwrap_or_default()
    }
}

/// A rule of a `rewrite` block, `pattern -> replacement when left _ right`.
pub struct Rewriting {
    /// What it does.
    pub change: Change,
    /// Where it does so. Without a context, that is everywhere.
    pub contexts: Vec<Context>,
    /// The place of the whole rule.
    pub span: Span,
}

/// The part of a rewrite rule before `when`.
pub struct Change {
    /// What is replaced or, without a replacement, a transducer that does the replacing.
    pub pattern: ExpressionId,
    /// What stands after the arrow.
    pub replacement: Option<ExpressionId>,
    /// Whether the arrow is `->?`, so that a match may also stay as it is.
    pub optional: bool,
}

/// One of the contexts after a rewrite rule's `when`.
pub struct Context {
    /// What must stand before a match.
    pub left: Option<ExpressionId>,
    /// What must stand after a match.
    pub right: Option<ExpressionId>,
}

impl Rewriting {
    /// Puts together the line of a block that holds a rule.
    pub fn item(
        change: Change,
        contexts: Vec<Context>,
        weight: Option<ExpressionId>,
        span: Span,
    ) -> Item<Self> {
        Item { kind: ItemKind::Rule(Self { change, contexts, span }), weight, clauses: Vec::new() }
    }
}

impl Rule for Rewriting {
    fn operands(&self) -> Vec<ExpressionId> {
        let mut operands = vec![self.change.pattern];
        operands.extend(self.change.replacement);
        for context in &self.contexts {
            operands.extend(context.left);
            operands.extend(context.right);
        }
        operands
    }
}

impl Rule for Edge {
    fn operands(&self) -> Vec<ExpressionId> {
        vec![self.label]
    }
}

impl Rule for TreeRule {
    fn operands(&self) -> Vec<ExpressionId> {
        Vec::new()
    }
}

/// A transition of a `transducer` block, `from -> to label`.
#[derive(Clone)]
pub struct Edge {
    /// The state that it leaves.
    pub from: Name,
    /// The state that it enters.
    pub to: Name,
    /// The machine that it runs on the way.
    pub label: ExpressionId,
}

/// The notation of a block of tree rules, which its machine remembers.
pub type BlockKind = Notation;

/// Returns the kind of block that a word opens, if any.
pub fn block_opened_by(word: &str) -> Option<BlockKind> {
    [BlockKind::Wta, BlockKind::Grammar, BlockKind::Wtt, BlockKind::Stag, BlockKind::Scftg]
        .into_iter()
        .find(|kind| kind.keyword() == word)
}

/// A rule of a tree block: `left -> right`, or `left -> right : second`.
#[derive(Clone)]
pub struct TreeRule {
    /// The term before the arrow.
    pub left: TermId,
    /// The term after the arrow.
    pub right: TermId,
    /// The target side of a synchronous rule.
    pub second: Option<TermId>,
}

/// A node of a tree rule, `head[link](children)`.
#[derive(Clone)]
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
#[derive(Clone)]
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
