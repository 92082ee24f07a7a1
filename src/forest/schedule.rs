//! The order in which a forest is evaluated: strongly connected components, tails before heads.

use petgraph::graph::DiGraph;

use super::{EdgeId, Forest, NodeId};
use crate::base::{Groups, post_order};
use crate::weight::Weight;

pub(super) struct Schedule {
    /// The edges into each node. Inside a cycle, all of them are part of a derivation.
    pub incoming: Groups<EdgeId>,
    pub components: Groups<NodeId>,
    pub cyclic: bool,
}

/// The equations of one cyclic component, with its nodes numbered from zero: each is the sum of its
/// terms.
pub(super) struct System<W> {
    pub size: usize,
    pub terms: Vec<Term<W>>,
}

/// A coefficient, which includes the tails outside the component, times the unknowns inside it.
pub(super) struct Term<W> {
    pub edge: EdgeId,
    pub head: usize,
    pub coefficient: W,
    pub unknowns: smallvec::SmallVec<[u32; 4]>,
}

impl<W: Weight> Term<W> {
    pub fn evaluate(&self, values: &[W]) -> W {
        self.unknowns
            .iter()
            .fold(self.coefficient.clone(), |product, &at| product.times(&values[at as usize]))
    }
}

impl<W: Weight> Forest<W> {
    /// Linear time. The acyclic case, by far the most common, takes one depth-first search.
    pub(super) fn schedule(&self) -> Schedule {
        let incoming = self.by_head(self.edges());
        let (order, cyclic) = self.below_goal(&incoming);
        if !cyclic {
            return Schedule {
                incoming,
                components: order.into_iter().map(|node| [NodeId::at(node)]).collect(),
                cyclic,
            };
        }
        // A cycle that no derivation uses must not raise an error.
        let incoming = self.useful_edges();
        let mut graph = DiGraph::<(), ()>::with_capacity(self.node_count, incoming.items().len());
        (0..self.node_count).for_each(|_| _ = graph.add_node(()));
        let links = incoming
            .items()
            .iter()
            .flat_map(|&e| self.tails(e).iter().map(move |tail| (self.head(e).0, tail.0)));
        graph.extend_with_edges(links);
        let components = petgraph::algo::kosaraju_scc(&graph).into_iter();
        let components = components
            .map(|nodes| nodes.into_iter().map(|node| NodeId::at(node.index())))
            .collect();
        Schedule { incoming, components, cyclic }
    }

    fn by_head(&self, edges: impl Iterator<Item = EdgeId> + Clone) -> Groups<EdgeId> {
        Groups::collect(self.node_count, edges.map(|edge| (self.head(edge).index(), edge)))
    }

    fn below_goal(&self, incoming: &Groups<EdgeId>) -> (Vec<usize>, bool) {
        let tails = |node| {
            incoming[node].iter().flat_map(|&edge| self.tails(edge)).map(|tail| tail.index())
        };
        post_order(self.node_count, [Self::GOAL.index()], tails)
    }

    /// For each edge, whether all its tails have a derivation; and one edge for each node that has
    /// a derivation, after those of its tails.
    pub(super) fn first_derivations(&self) -> (Vec<bool>, Vec<EdgeId>) {
        let users = Groups::collect(
            self.node_count,
            self.tails.pairs().map(|(edge, tail)| (tail.index(), EdgeId::at(edge))),
        );
        let mut missing: Vec<u32> = self.tails.iter().map(|tails| tails.len() as u32).collect();
        let mut ready: Vec<EdgeId> =
            self.edges().filter(|edge| missing[edge.index()] == 0).collect();
        let (mut derived, mut first) = (vec![false; self.node_count], Vec::new());
        while let Some(edge) = ready.pop() {
            let head = self.head(edge).index();
            if !std::mem::replace(&mut derived[head], true) {
                first.push(edge);
                for &user in &users[head] {
                    missing[user.index()] -= 1;
                    ready.extend((missing[user.index()] == 0).then_some(user));
                }
            }
        }
        (missing.iter().map(|&count| count == 0).collect(), first)
    }

    /// For each node, the edges into it that are part of some derivation of the goal.
    pub fn useful_edges(&self) -> Groups<EdgeId> {
        let productive = self.first_derivations().0;
        let edges = self.edges().filter(|edge| productive[edge.index()]);
        let mut reached = vec![false; self.node_count];
        self.below_goal(&self.by_head(edges.clone()))
            .0
            .into_iter()
            .for_each(|node| reached[node] = true);
        self.by_head(edges.filter(|&edge| reached[self.head(edge).index()]))
    }

    pub(super) fn is_cycle(&self, schedule: &Schedule, component: &[NodeId]) -> bool {
        let loops = |node: NodeId| {
            schedule.incoming[node.index()].iter().any(|&edge| self.tails(edge).contains(&node))
        };
        schedule.cyclic && (component.len() > 1 || loops(component[0]))
    }

    /// The equations of a component, unless it is a single node on no cycle.
    pub(super) fn system(
        &self,
        schedule: &Schedule,
        component: &[NodeId],
        values: &[W],
    ) -> Option<System<W>> {
        let edges = component.iter().flat_map(|node| &schedule.incoming[node.index()]);
        if !self.is_cycle(schedule, component) {
            return None;
        }
        let places: rustc_hash::FxHashMap<NodeId, u32> =
            component.iter().copied().zip(0..).collect();
        let term = |&edge: &EdgeId| {
            let (inner, outer) = (
                self.tails(edge).iter(),
                self.tails(edge).iter().filter(|t| !places.contains_key(t)),
            );
            Term {
                edge,
                head: places[&self.head(edge)] as usize,
                coefficient: outer.fold(self.weight(edge).clone(), |product, tail| {
                    product.times(&values[tail.index()])
                }),
                unknowns: inner.filter_map(|tail| places.get(tail).copied()).collect(),
            }
        };
        Some(System { size: component.len(), terms: edges.map(term).collect() })
    }
}
