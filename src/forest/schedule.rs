//! The order in which a forest is evaluated: strongly connected components, tails before heads.
//!
//! Everything here takes linear time. The acyclic case, by far the most common, needs only one
//! depth-first search. Otherwise the edges that no derivation uses are dropped, and Kosaraju's
//! algorithm finds the components.

use super::{EdgeId, GOAL, NodeId, Shape};
use crate::base::{Groups, acyclic_post_order, post_order};

/// What is quickly found out about a forest, and is enough to search it.
pub(super) struct Outline {
    /// The edges into each node.
    pub incoming: Groups<EdgeId>,
    /// The nodes that the goal reaches, tails first, unless there is a cycle among them.
    pub order: Option<Vec<usize>>,
}

/// An order of evaluation for the nodes that the goal needs.
pub(super) struct Schedule {
    /// The edges into each node. Inside a cycle, all of them are part of a derivation.
    pub incoming: Groups<EdgeId>,
    /// The nodes of each component. A component comes after those of its tails.
    pub components: Groups<NodeId>,
    /// Where each node is among those of all components. It is empty if there is no cycle.
    pub places: Vec<u32>,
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
    /// Groups the edges by their heads, and looks for a cycle.
    pub(super) fn outline(&self) -> Outline {
        let incoming = self.by_head(self.edges());
        let tails = |node| self.tails_of(&incoming[node]);
        let order = acyclic_post_order(self.node_count, [GOAL.index()], tails);
        Outline { incoming, order }
    }

    /// Works out the order of evaluation.
    pub(super) fn schedule(&self) -> Schedule {
        let Outline { incoming, order } = self.outline();
        if let Some(order) = order {
            let components = order.into_iter().map(|node| [NodeId::at(node)]).collect();
            return Schedule { incoming, components, places: Vec::new(), cyclic: false };
        }

        // A cycle that no derivation uses must not raise an error.
        let users = self.users();
        let is_productive = self.derivable(&users).is_productive;
        let incoming = self.by_head(self.edges().filter(|edge| is_productive[edge.index()]));
        let components = self.components(&self.below_goal(&incoming), &users, &is_productive);
        let mut places = vec![0; self.node_count];
        for (node, place) in components.items().iter().zip(0..) {
            places[node.index()] = place;
        }
        Schedule { incoming, components, places, cyclic: true }
    }

    /// Returns the strongly connected components of some nodes in post-order, tails before heads.
    /// The last node that is left has a component that holds all those left that use it.
    fn components(
        &self,
        order: &[usize],
        users: &Groups<EdgeId>,
        is_productive: &[bool],
    ) -> Groups<NodeId> {
        let mut is_left = vec![false; self.node_count];
        for &node in order {
            is_left[node] = true;
        }
        let mut heads_first = Groups::with_capacity(order.len());
        let mut members = Vec::new();
        for &root in order.iter().rev() {
            if !std::mem::take(&mut is_left[root]) {
                continue;
            }
            members.push(NodeId::at(root));
            let mut done = 0;
            while let Some(&node) = members.get(done) {
                for &edge in &users[node.index()] {
                    let head = self.head(edge);
                    if is_productive[edge.index()] && std::mem::take(&mut is_left[head.index()]) {
                        members.push(head);
                    }
                }
                done += 1;
            }
            heads_first.push(members.drain(..));
        }
        heads_first.iter().rev().map(|nodes| nodes.iter().copied()).collect()
    }

    /// Returns, for each node, those of the edges that lead into it.
    fn by_head(&self, edges: impl Iterator<Item = EdgeId> + Clone) -> Groups<EdgeId> {
        Groups::collect(self.node_count, edges.map(|edge| (self.head(edge).index(), edge)))
    }

    /// Returns, for each node, the edges that have it as a tail, once for each mention.
    pub(super) fn users(&self) -> Groups<EdgeId> {
        let mentions = self.tails.pairs().map(|(edge, tail)| (tail.index(), EdgeId::at(edge)));
        Groups::collect(self.node_count, mentions)
    }

    /// Lists the tails of some edges.
    #[inline]
    fn tails_of(&self, edges: &[EdgeId]) -> impl Iterator<Item = usize> {
        edges.iter().flat_map(|&edge| self.tails(edge)).map(|tail| tail.index())
    }

    /// Returns the nodes that the goal reaches, tails first as far as cycles allow.
    fn below_goal(&self, incoming: &Groups<EdgeId>) -> Vec<usize> {
        post_order(self.node_count, [GOAL.index()], |node| self.tails_of(&incoming[node])).0
    }

    /// Finds what can be derived, by counting for each edge the tails that it still waits for.
    pub(super) fn derivable(&self, users: &Groups<EdgeId>) -> Derivable {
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
        let is_productive = self.derivable(&self.users()).is_productive;
        let productive = self.edges().filter(|edge| is_productive[edge.index()]);

        let reached = self.below_goal(&self.by_head(productive.clone()));
        let mut is_reached = vec![false; self.node_count];
        for node in reached {
            is_reached[node] = true;
        }
        self.by_head(productive.filter(|&edge| is_reached[self.head(edge).index()]))
    }

    /// Returns whether some edges, at most one for each node, form a cycle.
    pub(super) fn has_cycle_through(&self, chosen: &[Option<EdgeId>]) -> bool {
        let tails = |node: usize| self.tails_of(chosen[node].as_slice());
        acyclic_post_order(self.node_count, 0..self.node_count, tails).is_none()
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
