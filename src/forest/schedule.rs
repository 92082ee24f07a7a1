//! The order in which a forest is evaluated: strongly connected components, tails before heads.
//!
//! Everything here takes linear time. The acyclic case, by far the most common, needs only one
//! depth-first search. Otherwise the edges that no derivation uses are dropped, and Kosaraju's
//! algorithm finds the components.

use petgraph::graph::DiGraph;

use super::{EdgeId, GOAL, NodeId, Shape};
use crate::base::{Groups, post_order};

/// An order of evaluation for the nodes that the goal needs.
pub(super) struct Schedule {
    /// The edges into each node. Inside a cycle, all of them are part of a derivation.
    pub incoming: Groups<EdgeId>,
    /// The nodes of each component. A component comes after those of its tails.
    pub components: Groups<NodeId>,
    /// Whether the goal reaches a cycle. If not, each component is a single node.
    pub cyclic: bool,
}

/// What can be derived at all, whether or not the goal needs it.
pub(super) struct Derivable {
    /// For each edge, whether all its tails have a derivation.
    pub is_productive: Vec<bool>,
    /// One edge for each node that has a derivation, after those of its tails.
    pub first_edges: Vec<EdgeId>,
}

impl Shape {
    /// Works out the order of evaluation.
    pub(super) fn schedule(&self) -> Schedule {
        let incoming = self.by_head(self.edges());
        let (order, cyclic) = self.below_goal(&incoming);
        if !cyclic {
            let components = order.into_iter().map(|node| [NodeId::at(node)]).collect();
            return Schedule { incoming, components, cyclic };
        }

        // A cycle that no derivation uses must not raise an error.
        let incoming = self.useful_edges();
        let components = self.components(incoming.items());
        Schedule { incoming, components, cyclic }
    }

    /// Returns the strongly connected components that some edges make, tails before heads.
    fn components(&self, edges: &[EdgeId]) -> Groups<NodeId> {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.node_count, edges.len());
        for _ in 0..self.node_count {
            graph.add_node(());
        }
        for &edge in edges {
            for tail in self.tails(edge) {
                graph.add_edge(self.head(edge).0.into(), tail.0.into(), ());
            }
        }

        let mut components = Groups::default();
        for nodes in petgraph::algo::kosaraju_scc(&graph) {
            components.push(nodes.into_iter().map(|node| NodeId::at(node.index())));
        }
        components
    }

    /// Returns, for each node, those of the edges that lead into it.
    fn by_head(&self, edges: impl Iterator<Item = EdgeId> + Clone) -> Groups<EdgeId> {
        Groups::collect(self.node_count, edges.map(|edge| (self.head(edge).index(), edge)))
    }

    /// Returns the nodes that the goal reaches, tails first, and whether there is a cycle among
    /// them.
    fn below_goal(&self, incoming: &Groups<EdgeId>) -> (Vec<usize>, bool) {
        let tails = |node| {
            incoming[node].iter().flat_map(|&edge| self.tails(edge)).map(|tail| tail.index())
        };
        post_order(self.node_count, [GOAL.index()], tails)
    }

    /// Finds what can be derived, by counting for each edge the tails that it still waits for.
    pub(super) fn derivable(&self) -> Derivable {
        let mentions = self.tails.pairs().map(|(edge, tail)| (tail.index(), EdgeId::at(edge)));
        let users = Groups::collect(self.node_count, mentions);
        let mut missing: Vec<u32> = self.tails.iter().map(|tails| tails.len() as u32).collect();
        let mut ready: Vec<EdgeId> =
            self.edges().filter(|edge| missing[edge.index()] == 0).collect();

        let mut is_derived = vec![false; self.node_count];
        let mut first_edges = Vec::new();
        while let Some(edge) = ready.pop() {
            let head = self.head(edge).index();
            if is_derived[head] {
                continue;
            }
            is_derived[head] = true;
            first_edges.push(edge);
            for &user in &users[head] {
                missing[user.index()] -= 1;
                if missing[user.index()] == 0 {
                    ready.push(user);
                }
            }
        }
        Derivable { is_productive: missing.iter().map(|&count| count == 0).collect(), first_edges }
    }

    /// Returns, for each node, the edges into it that are part of some derivation of the goal.
    pub(super) fn useful_edges(&self) -> Groups<EdgeId> {
        let is_productive = self.derivable().is_productive;
        let productive = self.edges().filter(|edge| is_productive[edge.index()]);

        let (reached, _) = self.below_goal(&self.by_head(productive.clone()));
        let mut is_reached = vec![false; self.node_count];
        for node in reached {
            is_reached[node] = true;
        }
        self.by_head(productive.filter(|&edge| is_reached[self.head(edge).index()]))
    }

    /// Returns whether a component has several nodes, or one that is its own tail.
    #[inline]
    pub(super) fn is_cycle(&self, schedule: &Schedule, component: &[NodeId]) -> bool {
        debug_assert!(schedule.cyclic || component.len() == 1);
        let has_loop = |node: NodeId| {
            schedule.incoming[node.index()].iter().any(|&edge| self.tails(edge).contains(&node))
        };
        schedule.cyclic && (component.len() > 1 || has_loop(component[0]))
    }
}
