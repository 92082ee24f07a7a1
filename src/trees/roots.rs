//! A machine's rules arranged by what their terms on one side need, so that a small automaton meets
//! few of them.

use rustc_hash::FxHashMap;

use super::{Grammar, Node, NonterminalId, RuleId};
use crate::base::{Groups, post_order};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

#[derive(Debug)]
pub struct RootIndex {
    /// For each nonterminal, the distinct first nodes of its own rules' terms, sorted.
    own: Groups<Node>,
    /// For each nonterminal, those whose trees it passes on as they are.
    passed_on: Groups<usize>,
    /// For each nonterminal, its rules whose terms have no leaf label, sorted by their first node.
    pub without_leaves: Groups<(Node, RuleId)>,
    /// The other rules, by their first leaf.
    pub by_leaf: FxHashMap<Symbol, Vec<(Node, RuleId)>>,
}

impl RootIndex {
    pub fn new<W: Weight>(grammar: &Grammar<W>, side: Side) -> Self {
        let (own, passed_on, without_leaves, by_leaf) = Default::default();
        let mut index = Self { own, passed_on, without_leaves, by_leaf };
        for head in (0..grammar.nonterminal_count()).map(NonterminalId::at) {
            let mut rules: Vec<(Node, RuleId)> = grammar
                .rules_of(head)
                .iter()
                .map(|&id| (grammar.rule(id).term(side)[0], id))
                .collect();
            rules.sort_unstable();
            index.own.push(rules.chunk_by(|a, b| a.0 == b.0).map(|same| same[0].0));
            let passed = |&(root, id): &(Node, RuleId)| {
                if let Node::Link(at, _) = root {
                    Some(grammar.rule(id).links[at as usize].index())
                } else {
                    None
                }
            };
            index.passed_on.push(rules.iter().filter_map(passed));
            rules.retain(|&(root, id)| {
                let leaf = grammar.rule(id).term(side).iter().find_map(|node| {
                    if let Node::Label(leaf, 0) = node { Some(*leaf) } else { None }
                });
                leaf.inspect(|&leaf| index.by_leaf.entry(leaf).or_default().push((root, id)))
                    .is_none()
            });
            index.without_leaves.push(rules);
        }
        index
    }

    /// The labels and parameters that can be the root of what a nonterminal derives.
    pub fn roots(&self, nonterminal: NonterminalId) -> impl Iterator<Item = Node> {
        let heads = match &self.passed_on[nonterminal.index()] {
            [] => vec![nonterminal.index()],
            _ => {
                post_order(self.own.len(), [nonterminal.index()], |head| {
                    self.passed_on[head].iter().copied()
                })
                .0
            }
        };
        heads
            .into_iter()
            .flat_map(|head| self.own[head].iter().copied())
            .filter(|node| !matches!(node, Node::Link(..)))
    }
}

impl<W: Weight> Grammar<W> {
    pub(super) fn root_index(&self, side: Side) -> &RootIndex {
        self.root_indexes[side.index()].get_or_init(|| RootIndex::new(self, side))
    }
}
