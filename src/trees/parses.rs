//! A forest whose derivations are those of a grammar.

use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use super::{Grammar, NonterminalId, RuleId};
use crate::base::{Numbering, Result, limits};
use crate::forest::{Forest, NodeId};
use crate::weight::Weight;

/// An edge either applies a rule or is *glue*, which only gathers other things. Looking through
/// glue, the rule edges under a rule edge are its links, in [`super::Rule::links_in_source_order`];
/// under the goal there is one, the start.
pub struct Parses<W> {
    pub grammar: Arc<Grammar<W>>,
    pub forest: Forest<W>,
    pub rules: Vec<Option<RuleId>>,
    /// The nodes with these numbers have only each other under them, and may lie on cycles. No
    /// other glue does.
    pub endless_glue: Range<usize>,
}

/// Makes a forest whose nodes are known by keys.
pub struct ForestBuilder<W, K> {
    pub parses: Parses<W>,
    pub nodes: Numbering<K>,
}

impl<W: Weight, K: Clone + Eq + Hash> ForestBuilder<W, K> {
    pub fn new(grammar: &Arc<Grammar<W>>, goal: K) -> Self {
        let mut nodes = Numbering::default();
        nodes.number(goal);
        Self { parses: Parses::empty(grammar), nodes }
    }

    pub fn node(&mut self, key: K) -> NodeId {
        NodeId(self.nodes.number(key))
    }
}

impl<W: Weight> Parses<W> {
    fn empty(grammar: &Arc<Grammar<W>>) -> Self {
        Self {
            grammar: grammar.clone(),
            forest: Forest::default(),
            rules: Vec::new(),
            endless_glue: 0..0,
        }
    }

    /// All derivations of a grammar.
    pub fn all(grammar: &Arc<Grammar<W>>) -> Result<Self> {
        let node = |nonterminal: NonterminalId| NodeId(nonterminal.0 + 1);
        let mut parses = Self::empty(grammar);
        for (id, rule) in grammar.numbered_rules() {
            parses.add_rule(
                node(rule.head),
                id,
                rule.links_in_source_order().map(|link| node(rule.links[link as usize])),
            )?;
        }
        for (start, weight) in &grammar.starts {
            parses.add_glue(Forest::<W>::GOAL, weight.clone(), [node(*start)])?;
        }
        Ok(parses)
    }

    pub fn add_rule(
        &mut self,
        head: NodeId,
        rule: RuleId,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.add(head, Some(rule), self.grammar.rule(rule).weight.clone(), tails)
    }

    pub fn add_glue(
        &mut self,
        head: NodeId,
        weight: W,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.add(head, None, weight, tails)
    }

    fn add(
        &mut self,
        head: NodeId,
        rule: Option<RuleId>,
        weight: W,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.forest.add_edge(head, weight, tails);
        self.rules.push(rule);
        limits::within(self.rules.len(), &limits::FOREST_SIZE, "edges in a parse forest")
    }

    /// Only the edges of derivations that weigh at least `threshold` times the best.
    pub fn prune(&self, threshold: &W) -> Result<Self> {
        let kept = self.forest.within(threshold)?;
        let mut pruned =
            Self { endless_glue: self.endless_glue.clone(), ..Self::empty(&self.grammar) };
        for edge in self.forest.edges().filter(|edge| kept[edge.index()]) {
            pruned.add(
                self.forest.head(edge),
                self.rules[edge.index()],
                self.forest.weight(edge).clone(),
                self.forest.tails(edge).iter().copied(),
            )?;
        }
        Ok(pruned)
    }
}
