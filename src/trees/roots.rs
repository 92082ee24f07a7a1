//! A machine's rules arranged by what their terms on one side need, so that a small automaton meets
//! few of them.

use rustc_hash::FxHashMap;

use super::{Grammar, Node, NonterminalId, RuleId};
use crate::base::{Groups, post_order};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A rule with the root of its term. These sort by root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RootedRule {
    /// The first node of the term.
    pub root: Node,
    /// The rule.
    pub rule: RuleId,
}

/// The rules of a grammar by the root and the first leaf of their terms on one side.
#[derive(Debug, Default)]
pub struct RootIndex {
    /// For each nonterminal, the distinct roots of its own rules, sorted.
    own: Groups<Node>,
    /// For each nonterminal, the links at the roots of its rules, whose roots it shares.
    passed_on: Groups<NonterminalId>,
    /// For each nonterminal, its rules whose terms have no leaf label, sorted.
    without_leaves: Groups<RootedRule>,
    /// The other rules, by their first leaf.
    by_leaf: FxHashMap<Symbol, Vec<RootedRule>>,
}

impl RootIndex {
    /// Indexes one side of a grammar.
    fn new<W: Weight>(grammar: &Grammar<W>, side: Side) -> Self {
        let mut index = Self::default();
        for head in grammar.names.states() {
            let rooted = |&rule| RootedRule { root: grammar.rule(rule).term(side)[0], rule };
            let mut rules: Vec<RootedRule> = grammar.rules_of(head).iter().map(rooted).collect();
            rules.sort_unstable();

            let by_root = rules.chunk_by(|left, right| left.root == right.root);
            index.own.push(by_root.map(|same| same[0].root));
            let root_link =
                |each: &RootedRule| Some(grammar.rule(each.rule).link(each.root.link()?));
            index.passed_on.push(rules.iter().filter_map(root_link));

            let mut without_leaves = Vec::new();
            for each in rules {
                match grammar.rule(each.rule).term(side).iter().find_map(|node| node.leaf()) {
                    Some(leaf) => index.by_leaf.entry(leaf).or_default().push(each),
                    None => without_leaves.push(each),
                }
            }
            index.without_leaves.push(without_leaves);
        }
        index
    }

    /// Returns the rules of a nonterminal whose terms have no leaf label, sorted by root.
    #[inline]
    pub fn without_leaves(&self, head: NonterminalId) -> &[RootedRule] {
        &self.without_leaves[head.index()]
    }

    /// Returns the rules of all nonterminals whose first leaf has a label.
    #[inline]
    pub fn with_first_leaf(&self, leaf: Symbol) -> &[RootedRule] {
        self.by_leaf.get(&leaf).map_or(&[], |rules| rules)
    }

    /// Returns the labels and parameters that can be the root of what a nonterminal derives.
    pub fn roots(&self, nonterminal: NonterminalId) -> impl Iterator<Item = Node> {
        let heads = if self.passed_on[nonterminal.index()].is_empty() {
            vec![nonterminal.index()]
        } else {
            let successors = |head: usize| self.passed_on[head].iter().map(|link| link.index());
            let (reached, _) = post_order(self.own.len(), [nonterminal.index()], successors);
            reached
        };
        let roots = heads.into_iter().flat_map(|head| self.own[head].iter().copied());
        roots.filter(|node| !matches!(node, Node::Link(..)))
    }
}

impl<W: Weight> Grammar<W> {
    /// Returns the index of one side, which is computed once.
    pub(super) fn root_index(&self, side: Side) -> &RootIndex {
        self.caches.sides[side.index()].roots.get_or_init(|| RootIndex::new(self, side))
    }
}
