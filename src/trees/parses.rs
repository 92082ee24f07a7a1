//! A forest whose derivations are those of a grammar.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::grammar::node_of;
use super::spans::Spans;
use super::{Grammar, RuleId};
use crate::base::limits::Cap;
use crate::base::{Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::weight::Weight;

/// A forest of derivations, with the rule that each edge applies.
///
/// An edge either applies a rule or is *glue*, which only gathers other things. Looking through
/// glue, the rule edges under a rule edge are its links, in [`super::Rule::links_in_source_order`];
/// under the goal there is one, the start.
pub struct Parses<W> {
    /// The grammar that the rules belong to.
    pub grammar: Arc<Grammar<W>>,
    /// The edges and their weights.
    pub forest: Forest<W>,
    /// For each edge, the rule that it applies, or `None` if it is glue.
    pub rules: Vec<Option<RuleId>>,
    /// The nodes with these numbers have only each other under them, and may lie on cycles. No
    /// other glue does.
    pub endless_glue: Range<usize>,
    /// The spans of the nodes, where the parser has noted them.
    pub spans: Spans,
    /// The limit on its edges.
    pub most_edges: Cap,
}

/// A forest in the making, whose nodes are known by keys.
pub struct ForestBuilder<W, K> {
    /// The edges so far.
    pub parses: Parses<W>,
    /// The key of each node so far.
    pub nodes: Numbering<K>,
}

impl<W: Weight, K: Clone + Eq + Hash> ForestBuilder<W, K> {
    /// Starts a forest that has only its goal.
    pub fn new(grammar: &Arc<Grammar<W>>, goal: K) -> Self {
        let mut nodes = Numbering::default();
        nodes.number(goal);
        Self { parses: Parses::empty(grammar), nodes }
    }

    /// Returns the node for a key, which may be new.
    pub fn node(&mut self, key: K) -> NodeId {
        NodeId(self.nodes.number(key))
    }
}

impl<W: Weight> Parses<W> {
    /// Returns a forest without edges.
    pub(super) fn empty(grammar: &Arc<Grammar<W>>) -> Self {
        Self {
            grammar: grammar.clone(),
            forest: Forest::default(),
            rules: Vec::new(),
            endless_glue: 0..0,
            spans: Spans::default(),
            most_edges: (&limits::FOREST_SIZE).into(),
        }
    }

    /// Returns all derivations of a grammar.
    pub fn all(grammar: &Arc<Grammar<W>>) -> Result<Self> {
        let mut parses = Self::empty(grammar);
        for (id, rule) in grammar.numbered_rules() {
            let tails = rule.links_in_source_order().map(|link| node_of(rule.link(link)));
            parses.add_rule(node_of(rule.head), id, tails)?;
        }
        for (start, weight) in &grammar.starts {
            parses.add_glue(Forest::<W>::GOAL, weight.clone(), [node_of(*start)])?;
        }
        Ok(parses)
    }

    /// Adds an edge that applies a rule, with that rule's weight.
    pub fn add_rule(
        &mut self,
        head: NodeId,
        rule: RuleId,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.add(head, Some(rule), self.grammar.rule(rule).weight.clone(), tails)
    }

    /// Adds an edge that applies no rule.
    pub fn add_glue(
        &mut self,
        head: NodeId,
        weight: W,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.add(head, None, weight, tails)
    }

    /// Adds an edge, and fails if the forest has grown too large.
    pub(super) fn add(
        &mut self,
        head: NodeId,
        rule: Option<RuleId>,
        weight: W,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.forest.add_edge(head, weight, tails);
        self.rules.push(rule);
        debug_assert_eq!(self.rules.len(), self.forest.edge_count());
        limits::within(self.rules.len(), self.most_edges, "edges in a parse forest")
    }

    /// Returns only the edges of derivations that weigh at least `threshold` times the best.
    pub fn prune(&self, threshold: &W) -> Result<Self> {
        let forest = &self.forest;
        let is_kept = forest.within(threshold)?;
        let mut pruned = Self::empty(&self.grammar);
        pruned.endless_glue = self.endless_glue.clone();
        pruned.spans = self.spans.clone();
        for edge in forest.edges() {
            if is_kept[edge.index()] {
                let weight = forest.weight(edge).clone();
                let tails = forest.tails(edge).iter().copied();
                pruned.add(forest.head(edge), self.rules[edge.index()], weight, tails)?;
            }
        }
        Ok(pruned)
    }
}
