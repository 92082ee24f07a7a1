//! Lowers the five kinds of tree block to the one representation.
//!
//! A first pass takes the head of every rule, which tells the states from the labels. A second
//! turns each side of a rule into nodes in pre-order: labels, links to states, and parameters. The
//! kinds differ only in how they write a link:
//!
//! | block | a link | module |
//! | --- | --- | --- |
//! | `wta`, `grammar` | a bare leaf, `np` | `automaton` |
//! | `wtt` | `x1` on the left, and `q(x1)` on the right | `transducer` |
//! | `stag`, `scftg` | `np[1]` on both sides | `synchronous` |

mod automaton;
mod instances;
mod synchronous;
mod terms;
mod transducer;

pub use instances::{Substitute, Terms};
use smallvec::SmallVec;

use crate::base::{Numbering, counted};
use crate::strings::Side;
use crate::syntax::rules::{BlockKind, ItemKind, TreeRule};
use crate::syntax::{Diagnostic, MOST_ERRORS, Span};
use crate::trees::{Grammar, Node, NonterminalId, Rule};
use crate::weight::Weight;

/// An outcome that fails with one error, unless it says otherwise.
type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// The state at each link of a rule.
type Links = SmallVec<[NonterminalId; 4]>;

/// Lowers a block, given a weight for each item. Fails with the first error of each item.
pub fn tree_block<W: Weight>(
    terms: &Terms,
    kind: BlockKind,
    items: &[ItemKind<TreeRule>],
    weights: Vec<W>,
) -> Result<Grammar<W>, Vec<Diagnostic>> {
    debug_assert_eq!(weights.len(), items.len());
    let mut block = Block::new(terms, kind, items)?;
    let mut starts = Vec::new();
    let mut rules = Vec::new();
    let mut errors = Vec::new();
    for (item, weight) in items.iter().zip(weights) {
        match block.item(item) {
            Ok(Lowered::Start(state)) => starts.push((state, weight)),
            Ok(Lowered::AutomatonRule { head, links, nodes }) => {
                rules.push(Rule::of_automaton(head, weight, links, nodes.into()));
            }
            Ok(Lowered::PairRule { head, links, source, target }) => {
                rules.push(Rule::new(head, weight, links, source.into(), target.into()));
            }
            Err(error) => errors.push(error),
        }
        if errors.len() == MOST_ERRORS {
            break;
        }
    }

    if items.iter().all(|item| item.rule().is_some()) {
        errors.push(block.lacks_root());
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let names: Vec<String> = block.states.keys().iter().map(|&name| name.into()).collect();
    Ok(Grammar::new(names, starts, rules).written_as(Some(kind)))
}

/// An item of a block, but for its weight.
enum Lowered {
    /// A state that the root of a tree may have.
    Start(NonterminalId),
    /// A rule whose two sides are the same.
    AutomatonRule {
        /// The state that it expands.
        head: NonterminalId,
        /// The states below it.
        links: Links,
        /// Its term, in pre-order.
        nodes: Vec<Node>,
    },
    /// A rule with a term on each side.
    PairRule {
        /// The state that it expands.
        head: NonterminalId,
        /// The states below it.
        links: Links,
        /// The term that it reads, in pre-order.
        source: Vec<Node>,
        /// The term that it writes, in pre-order.
        target: Vec<Node>,
    },
}

/// The number of parameters that a state has on one side.
#[derive(Clone, Copy)]
struct Rank {
    /// The number.
    parameters: usize,
    /// The place that shows it.
    span: Span,
}

/// What is known of a block while its items are lowered.
struct Block<'a> {
    /// The terms of its rules.
    terms: &'a Terms<'a>,
    /// Its notation.
    kind: BlockKind,
    /// The states that have rules.
    states: Numbering<&'a str>,
    /// For each state and side, the rank that it was first seen with.
    ranks: Vec<[Option<Rank>; 2]>,
}

impl<'a> Block<'a> {
    /// Collects the heads of the rules. Without all of them, states would seem to lack rules, so a
    /// rule of the wrong shape is the end.
    fn new(
        terms: &'a Terms<'a>,
        kind: BlockKind,
        items: &[ItemKind<TreeRule>],
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut block = Self { terms, kind, states: Numbering::default(), ranks: Vec::new() };
        let mut errors = Vec::new();
        for rule in items.iter().filter_map(ItemKind::rule) {
            match block.head(rule) {
                Ok(head) => {
                    block.states.number(head);
                }
                Err(error) => errors.push(error),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        block.ranks = vec![[None; 2]; block.states.len()];
        Ok(block)
    }

    /// Returns the error for a block that marks no state for the root.
    fn lacks_root(&self) -> Diagnostic {
        let word = self.kind.root_word();
        Diagnostic::new(format!("this {} has no {word} state", self.kind.keyword()))
            .with_hint(format!("add a line such as `{word} s`"))
    }

    /// Returns the name of the state that a rule expands, and checks the rule's outline.
    fn head(&self, rule: &TreeRule) -> Result<&'a str> {
        let term = &self.terms[if self.kind == BlockKind::Wta { rule.right } else { rule.left }];
        let is_synchronous = matches!(self.kind, BlockKind::Stag | BlockKind::Scftg);
        let children = if self.kind == BlockKind::Wtt { 1 } else { 0 };
        if let Some(name) = terms::bare(term)
            && term.children.len() == children
            && term.link.is_none()
            && rule.second.is_some() == is_synchronous
        {
            return Ok(name);
        }

        let example = match self.kind {
            BlockKind::Wta => "S(np, vp) -> s",
            BlockKind::Grammar => "s -> S(np, vp)",
            BlockKind::Wtt => "q(S(x1, x2)) -> S(q(x2), q(x1))",
            BlockKind::Stag | BlockKind::Scftg => "s -> S(a[1], b[2]) : S(b[2], a[1])",
        };
        Err(Diagnostic::new(format!("this is not a rule of a {} block", self.kind.keyword()))
            .at(term.span)
            .with_hint(format!("its rules look like {example}")))
    }

    /// Looks up a state, and fails if it has no rules.
    fn state(&self, name: &str, span: Span) -> Result<NonterminalId> {
        self.states.find(name).map(NonterminalId).ok_or_else(|| {
            Diagnostic::new(format!("the state `{name}` has no rules"))
                .at(span)
                .with_hint(format!("if it is meant as a word, write \"{name}\""))
                .suggesting(name, self.states.keys().iter().copied())
        })
    }

    /// Notes a state's rank on one side, and fails if it had another before.
    fn agree(&mut self, state: NonterminalId, side: Side, rank: Rank) -> Result<()> {
        let known = *self.ranks[state.index()][side as usize].get_or_insert(rank);
        if known.parameters == rank.parameters {
            return Ok(());
        }

        let name = self.states.keys()[state.index()];
        let what = if self.kind == BlockKind::Stag { "foot node" } else { "parameter" };
        let side = match side {
            Side::Input => "source",
            Side::Output => "target",
        };
        let message = format!(
            "here `{name}` has {} on the {side} side, but elsewhere {}",
            counted(rank.parameters, what),
            known.parameters
        );
        let label = format!("{} here", counted(known.parameters, what));
        Err(Diagnostic::new(message).at(rank.span).with_label(known.span, label))
    }

    /// Lowers one line of the block.
    fn item(&mut self, item: &ItemKind<TreeRule>) -> Result<Lowered> {
        let (word, name) = match item {
            ItemKind::Rule(rule) => return self.rule(rule),
            ItemKind::Start(name) => ("start", name),
            ItemKind::Final(name) => ("final", name),
        };
        if word != self.kind.root_word() {
            let message = format!(
                "in a {} block, the root's state is marked with `{}`",
                self.kind.keyword(),
                self.kind.root_word()
            );
            return Err(Diagnostic::new(message).at(name.span));
        }

        let state = self.state(&name.text, name.span)?;
        for side in Side::BOTH {
            self.agree(state, side, Rank { parameters: 0, span: name.span })?;
        }
        Ok(Lowered::Start(state))
    }

    /// Lowers one rule.
    fn rule(&mut self, rule: &TreeRule) -> Result<Lowered> {
        let name = self.head(rule)?;
        let left = &self.terms[rule.left];
        let head = self.state(name, left.span)?;
        match (self.kind, rule.second) {
            (BlockKind::Wta, _) => self.automaton_rule(head, rule.left),
            (BlockKind::Grammar, _) => self.automaton_rule(head, rule.right),
            (_, None) => self.transducer_rule(head, left.children[0], rule.right),
            (_, Some(second)) => self.synchronous_rule(head, left.span, rule.right, second),
        }
    }
}
