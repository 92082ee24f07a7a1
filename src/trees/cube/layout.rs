//! A forest as the search wants it: a rule has one tail, and glue has two.
//!
//! A missing tail is the *unit*, a node with just one derivation and nothing in it. So is a word, and
//! glue that only passes on one node is that node.

use rustc_hash::FxHashMap;

use crate::base::Groups;
use crate::forest::{EdgeId, NodeId};
use crate::trees::RuleId;

/// An edge of the given forest.
pub struct Source<'a> {
    /// The rule that it applies.
    pub rule: Option<RuleId>,
    /// The score of its weight.
    pub score: f64,
    /// Whether that weight is other than one.
    pub is_weighted: bool,
    /// The nodes that it needs.
    pub tails: &'a [NodeId],
}

/// An edge that applies a rule, or that derives the goal.
#[derive(Clone, Copy)]
pub struct RuleEdge {
    /// The edge of the given forest.
    pub source: EdgeId,
    /// Its rule, unless it derives the goal.
    pub rule: Option<RuleId>,
    /// The score of its weight.
    pub score: f64,
    /// The node for all its links.
    pub tail: NodeId,
}

/// An edge that joins two nodes.
#[derive(Clone, Copy)]
pub struct GlueEdge {
    /// The edge of the given forest, if a derivation must remember it.
    pub source: Option<EdgeId>,
    /// The score of its weight.
    pub score: f64,
    /// The nodes that it joins, left to right.
    pub tails: [NodeId; 2],
}

/// A strongly connected component.
pub struct Component {
    /// Its nodes that rules derive.
    pub heads: Vec<NodeId>,
    /// Its other nodes.
    pub glue: Vec<NodeId>,
    /// Whether it is a cycle.
    pub is_cyclic: bool,
}

/// The edges of all nodes. The unit and any new glue are numbered after the given nodes.
pub struct Layout {
    /// The node without anything in it.
    pub unit: NodeId,
    /// The rules into each node.
    pub rules: Vec<Vec<RuleEdge>>,
    /// The glue into each node.
    pub glue: Vec<Vec<GlueEdge>>,
    /// The components that have rules, tails first.
    pub components: Vec<Component>,
    /// For each given node, the node that stands for it.
    standing_for: Vec<NodeId>,
    /// The new node for each two that have been joined.
    pairs: FxHashMap<[NodeId; 2], NodeId>,
}

impl Layout {
    /// Lays out a forest, given the edges into each node and its components.
    pub fn new<'a>(
        incoming: &Groups<EdgeId>,
        components: &Groups<NodeId>,
        source: &dyn Fn(EdgeId) -> Source<'a>,
    ) -> Self {
        let count = incoming.len();
        let mut layout = Self {
            unit: NodeId::at(count),
            rules: vec![Vec::new(); count + 1],
            glue: vec![Vec::new(); count + 1],
            components: Vec::new(),
            standing_for: (0..count).map(NodeId::at).collect(),
            pairs: FxHashMap::default(),
        };
        let has_cycle = components.iter().any(|nodes| nodes.len() > 1);
        for nodes in components.iter() {
            let first_new = layout.glue.len();
            let mut own =
                Component { heads: Vec::new(), glue: Vec::new(), is_cyclic: nodes.len() > 1 };
            for &node in nodes {
                let edges = &incoming[node.index()];
                for &id in edges {
                    let edge = source(id);
                    own.is_cyclic |= edge.tails.contains(&node);
                    // A cycle meets a derivation several times, and must tell it from the others.
                    let is_remembered = edge.is_weighted || (has_cycle && edges.len() > 1);
                    layout.add(node, id, &edge, is_remembered);
                }
                if !layout.rules[node.index()].is_empty() {
                    own.heads.push(node);
                } else if own.is_cyclic {
                    own.glue.push(node);
                } else {
                    layout.skip_if_plain(node);
                }
            }
            if !own.heads.is_empty() {
                own.glue.extend((first_new..layout.glue.len()).map(NodeId::at));
                layout.components.push(own);
            }
        }
        layout
    }

    /// Tells for each node whether the first item in it always begins the sentence. `starts_with_first`
    /// tells whether a rule's target starts with the first link of its source.
    pub fn initial_nodes(&self, starts_with_first: &mut dyn FnMut(RuleId) -> bool) -> Vec<bool> {
        let mut preceded = Vec::new();
        for edge in self.rules.iter().flatten() {
            if edge.rule.is_some_and(|rule| !starts_with_first(rule)) {
                preceded.push(edge.tail);
            }
        }
        for GlueEdge { tails: [left, right], .. } in self.glue.iter().flatten() {
            if *left != self.unit {
                preceded.push(*right);
            }
        }
        let mut is_initial = vec![true; self.glue.len()];
        while let Some(node) = preceded.pop() {
            if std::mem::replace(&mut is_initial[node.index()], false) {
                preceded.extend(self.rules[node.index()].iter().map(|edge| edge.tail));
                preceded.extend(self.glue[node.index()].iter().flat_map(|edge| edge.tails));
            }
        }
        is_initial
    }

    /// Adds an edge of the given forest.
    fn add(&mut self, head: NodeId, id: EdgeId, edge: &Source, is_remembered: bool) {
        if edge.rule.is_some() || head.index() == 0 {
            let tail = self.joined(edge.tails);
            let own = RuleEdge { source: id, rule: edge.rule, score: edge.score, tail };
            self.rules[head.index()].push(own);
            return;
        }
        let (left, right) = edge.tails.split_at(edge.tails.len() / 2);
        let tails = [self.joined(left), self.joined(right)];
        let own = GlueEdge { source: is_remembered.then_some(id), score: edge.score, tails };
        self.glue[head.index()].push(own);
    }

    /// Returns one node for some given ones in a row.
    fn joined(&mut self, tails: &[NodeId]) -> NodeId {
        let mut whole = self.unit;
        for tail in tails {
            let tails = [whole, self.standing_for[tail.index()]];
            whole = self.only_tail(tails).unwrap_or_else(|| {
                *self.pairs.entry(tails).or_insert_with(|| {
                    self.rules.push(Vec::new());
                    self.glue.push(vec![GlueEdge { source: None, score: 0.0, tails }]);
                    NodeId::at(self.glue.len() - 1)
                })
            });
        }
        whole
    }

    /// Returns one of two nodes, if the other is the unit.
    fn only_tail(&self, [left, right]: [NodeId; 2]) -> Option<NodeId> {
        if left == self.unit { Some(right) } else { (right == self.unit).then_some(left) }
    }

    /// Lets another node stand for one whose glue adds nothing to it.
    fn skip_if_plain(&mut self, node: NodeId) {
        if let [GlueEdge { source: None, tails, .. }] = self.glue[node.index()][..]
            && let Some(tail) = self.only_tail(tails)
        {
            self.standing_for[node.index()] = tail;
        }
    }
}
