//! Rules, and the record of which models' rules each was made from.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Node, Term};
use crate::base::{Budget, Result, id, limits};
use crate::strings::Side;
use crate::symbol::Symbol;

id! {
    /// A nonterminal, which is also a state of the automaton or transducer that the grammar stands
    /// for.
    NonterminalId
}
id! {
    /// A rule of a grammar.
    RuleId
}

/// The nonterminals that a rule goes on to derive.
pub type Links = SmallVec<[NonterminalId; 4]>;

/// A weighted way to rewrite a nonterminal as a pair of terms.
///
/// Each link occurs once in each term, and so does each parameter of that side. A link may also be
/// *silent*, absent from both terms and after the others: it then adds only its weight and its
/// choices, and its own rules have [`Rule::silent`] terms.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule<W> {
    /// The nonterminal that is rewritten.
    pub head: NonterminalId,
    /// The factor that each use of the rule adds to a derivation.
    pub weight: W,
    /// The nonterminal of each link.
    pub links: Links,
    /// The term on the input side.
    pub source: Term,
    /// The term on the output side.
    pub target: Term,
    /// The rules of the models that it was made from.
    pub origins: Origins,
}

/// A rule without its weight, for code that need not be compiled once for each semiring.
#[derive(Clone, Copy)]
pub struct RuleOutline<'a> {
    /// The nonterminal that is rewritten.
    pub head: NonterminalId,
    /// The nonterminal of each link.
    pub links: &'a [NonterminalId],
    /// The term on the input side.
    pub source: &'a [Node],
    /// The term on the output side.
    pub target: &'a [Node],
}

/// The rules that one rule was made from.
pub type Origins = SmallVec<[Origin; 2]>;

/// A rule of a *model*: one of the grammars that a product, a sum or a composition was built from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    /// The position of the model, in the order written.
    pub model: u32,
    /// The rule of that model.
    pub rule: RuleId,
}

impl<W> Rule<W> {
    /// Returns a rule without origins.
    pub fn new(head: NonterminalId, weight: W, links: Links, source: Term, target: Term) -> Self {
        Self { head, weight, links, source, target, origins: Origins::new() }
    }

    /// Returns a rule with the same term on both sides.
    pub fn of_automaton(head: NonterminalId, weight: W, links: Links, term: Term) -> Self {
        Self::new(head, weight, links, term.clone(), term)
    }

    /// Returns an automaton's rule whose term is one label over its links.
    pub fn flat(head: NonterminalId, weight: W, label: Symbol, links: Links) -> Self {
        let arity = links.len() as u32;
        let children = (0..arity).map(|link| Node::Link(link, 0));
        let term = std::iter::once(Node::Label(label, arity)).chain(children).collect();
        Self::of_automaton(head, weight, links, term)
    }

    /// Returns a rule of a silent nonterminal. Its terms are ε, so all its links are silent too.
    pub fn silent(head: NonterminalId, weight: W, links: Links) -> Self {
        Self::of_automaton(head, weight, links, Arc::new([Node::Label(Symbol::EPSILON, 0)]))
    }

    /// Tells whether it has the form that [`Self::flat`] gives.
    pub(super) fn is_flat(&self) -> bool {
        let count = self.links.len() as u32;
        let children = (0..count).map(|link| Node::Link(link, 0));
        self.source == self.target
            && matches!(self.source[0], Node::Label(_, arity) if arity == count)
            && self.source[1..].iter().copied().eq(children)
    }

    /// Returns the label of a flat rule.
    #[inline]
    pub(super) fn label(&self) -> Symbol {
        let Node::Label(label, _) = self.source[0] else { unreachable!("the rule is flat") };
        label
    }

    /// Returns its origins, in a list of models that has `offset` others first.
    pub fn origins_after(&self, offset: u32) -> impl Iterator<Item = Origin> {
        self.origins.iter().map(move |origin| Origin { model: origin.model + offset, ..*origin })
    }

    /// Returns it without its weight.
    pub fn outline(&self) -> RuleOutline<'_> {
        RuleOutline {
            head: self.head,
            links: &self.links,
            source: &self.source,
            target: &self.target,
        }
    }

    /// Returns the term on one side.
    pub fn term(&self, side: Side) -> &Term {
        match side {
            Side::Input => &self.source,
            Side::Output => &self.target,
        }
    }

    /// Returns the term on one side, to be changed.
    pub(super) fn term_mut(&mut self, side: Side) -> &mut Term {
        match side {
            Side::Input => &mut self.source,
            Side::Output => &mut self.target,
        }
    }

    /// Returns the nodes of the source and then those of the target.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        self.source.iter().chain(self.target.iter()).copied()
    }

    /// Returns the nonterminal of the link with an index.
    #[inline]
    pub(super) fn link(&self, link: u32) -> NonterminalId {
        self.links[link as usize]
    }

    /// Returns the indices of the silent links.
    pub fn silent_links(&self) -> Range<u32> {
        let written = self.source.iter().filter(|node| matches!(node, Node::Link(..))).count();
        written as u32..self.links.len() as u32
    }

    /// Returns the nonterminals of the silent links.
    pub(super) fn silent_nonterminals(&self) -> impl Iterator<Item = NonterminalId> {
        self.silent_links().map(|link| self.link(link))
    }

    /// Returns the links as the source term meets them, then the silent ones: the order in which
    /// parsers find them.
    pub fn links_in_source_order(&self) -> impl Iterator<Item = u32> {
        self.source.iter().filter_map(|node| node.link()).chain(self.silent_links())
    }
}

/// What the limit on the size of a grammar counts, as its message says it.
const RULES: &str = "rules in a tree machine";

/// Fails if a grammar may not have so many rules, or if the job is to stop.
#[inline]
pub fn check_rule_count(count: usize) -> Result<()> {
    limits::within(count, &limits::GRAMMAR_SIZE, RULES)
}

/// Returns a budget for the rules of one new grammar.
pub fn rule_budget() -> Budget {
    Budget::new(RULES, &limits::GRAMMAR_SIZE)
}
