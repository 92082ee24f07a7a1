//! Cube pruning: a forest of translations weighed by an n-gram model, as far as a beam reaches
//! (Chiang, "Hierarchical phrase-based translation").
//!
//! # Idea
//! Each node that rules derive is split into *items*, one for each boundary that its translations
//! show to the model. The nodes are taken bottom-up. A *candidate* is a rule with an item for each
//! of its links, and has the model's weights for the words that it joins. The most promising
//! candidate becomes an edge, its neighbours become candidates, and so on until the node has as many
//! items as the beam is wide. The result is a forest of items with true weights, on which the usual
//! queries run. With a beam that drops nothing, it holds every derivation.
//!
//! Between a rule and its links lies glue, which stands for all ways to share a span among them. A
//! glue node lists its *tuples* of items lazily, the most promising first, so long rules need not be
//! multiplied out. The nodes of a cycle are taken in rounds, until none gains an item.
//!
//! # Preconditions
//! The grammar has no parameters, no weight is negative, and the glue alone forms no cycle.
//!
//! # Cost
//! Each rule's edge is weighed a few times, and each node then makes O(N) candidates for a beam of N.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::parses::Parses;
use super::{Node, Rule};
use crate::base::{Groups, Result, deep};
use crate::forest::{Choice, EdgeId, Forest, NodeId, Ranked};
use crate::strings::Beam;
use crate::strings::backoff::{Boundary, Fragment, Fragments};
use crate::weight::Weight;

/// A candidate is followed by so many. With only one, a single tuple that suits the model badly
/// would hide all later ones from its rule.
const FAN_OUT: u32 = 2;

/// Many edges lead to an item that is there already. A node makes at most so many for each item that
/// the beam allows.
const EDGES_PER_ITEM: usize = 2;

/// Some items, as nodes of the result, in the order of the source.
type Items = SmallVec<[NodeId; 3]>;

/// The translations of a node that have one boundary.
struct Item<W> {
    boundary: Boundary,
    /// The weight of the best of them, without that of the pending words.
    weight: W,
    /// The model's guess for those words.
    guess: W,
}

/// One way to derive a node from items.
#[derive(Clone)]
struct Tuple<W> {
    items: Items,
    /// The weight of the glue between them.
    glue: W,
    /// That times the items' weights and guesses.
    promise: W,
}

/// The tuples of a node, as far as they have been needed. Those of a rule's head are its items.
struct Tuples<W> {
    /// The tuples so far, the most promising first.
    found: Vec<Tuple<W>>,
    /// For glue, the ways to make the next one.
    queue: BinaryHeap<Ranked<W, Choice>>,
    /// The way that made the last one, until its successors are in the queue.
    last: Option<Choice>,
}

/// A rule with its items, weighed by the model.
struct Candidate<W> {
    choice: Choice,
    items: Items,
    /// Its words, where `certain` includes the weights of the rule and its glue.
    fragment: Fragment<W>,
    /// That times the weights of its items.
    weight: W,
}

/// A search in progress.
struct Cube<'a, W> {
    source: &'a Parses<W>,
    /// The edges into each node of the source forest.
    incoming: Groups<EdgeId>,
    model: &'a Fragments<W>,
    beam: &'a mut Beam,
    /// The tuples of each node that has been looked at.
    tuples: Vec<Option<Tuples<W>>>,
    /// The items, by their nodes in the result. The first stands for the goal.
    items: Vec<Item<W>>,
    /// The item of each boundary, for the nodes of the current component.
    known: FxHashMap<(NodeId, Boundary), NodeId>,
    /// The edges that a cyclic component has made so far.
    made: FxHashSet<(EdgeId, Items)>,
    result: Parses<W>,
}

impl<W: Weight> Parses<W> {
    /// Returns the derivations that a beam keeps, each times a model's weight for its target's yield.
    pub fn weighed_in_beam(&self, model: &Fragments<W>, beam: &mut Beam) -> Result<Self> {
        let (incoming, components) = self.forest.components();
        let goal =
            Item { boundary: model.beginning().boundary, weight: W::zero(), guess: W::one() };
        let mut cube = Cube {
            source: self,
            tuples: (0..incoming.len()).map(|_| None).collect(),
            incoming,
            model,
            beam,
            items: vec![goal],
            known: FxHashMap::default(),
            made: FxHashSet::default(),
            result: Self::empty(&self.grammar),
        };
        for component in components.iter() {
            cube.fill_component(component)?;
        }
        Ok(cube.result)
    }
}

impl<W: Weight> Cube<'_, W> {
    /// Tells whether a node only gathers others. The goal is split as a rule's head is.
    fn is_glue(&self, node: NodeId) -> bool {
        let has_rule = |edge: &EdgeId| self.source.rules[edge.index()].is_some();
        node != Forest::<W>::GOAL && !self.incoming[node.index()].first().is_some_and(has_rule)
    }

    /// Gives their items to the nodes of a strongly connected component.
    fn fill_component(&mut self, component: &[NodeId]) -> Result<()> {
        if component.iter().all(|&node| self.is_glue(node)) {
            return Ok(());
        }
        let forest = &self.source.forest;
        let first = component[0];
        let is_cyclic = component.len() > 1
            || self.incoming[first.index()].iter().any(|&edge| forest.tails(edge).contains(&first));
        self.known.clear();
        self.made.clear();
        loop {
            let count = self.items.len();
            for &node in component {
                if !self.is_glue(node) {
                    self.fill(node, is_cyclic)?;
                }
            }
            for &node in component {
                if self.is_glue(node) {
                    self.tuples[node.index()] = None;
                }
            }
            if !is_cyclic || self.items.len() == count {
                return Ok(());
            }
        }
    }

    /// Makes the edges of a rule's head, and lists its items.
    fn fill(&mut self, node: NodeId, is_cyclic: bool) -> Result<()> {
        let earlier = self.tuples[node.index()].iter().flat_map(|own| &own.found);
        let mut own: Vec<NodeId> = earlier.map(|tuple| tuple.items[0]).collect();
        let mut candidates = Vec::new();
        let mut queue = BinaryHeap::new();
        let edges = self.incoming[node.index()].iter();
        let mut fresh: Vec<Choice> =
            edges.map(|&edge| self.source.forest.first_choice(edge)).collect();
        let mut edge_count = 0;
        loop {
            for choice in fresh.drain(..) {
                if let Some(candidate) = self.candidate(choice) {
                    let weight = candidate.weight.times(&candidate.fragment.guess);
                    queue.push(Ranked { weight, item: candidates.len() });
                    candidates.push(candidate);
                }
            }
            let Some(Ranked { item: best, .. }) = queue.pop() else { break };
            if own.len() == self.beam.width || edge_count / EDGES_PER_ITEM == self.beam.width {
                self.beam.has_cut = true;
                break;
            }
            edge_count += 1;
            let candidate = &candidates[best];
            for tail in candidate.choice.tails_to_advance() {
                for step in 1..=FAN_OUT {
                    let mut next = candidate.choice.clone();
                    next.ranks[tail] = next.ranks[tail].saturating_mul(FAN_OUT) + step;
                    fresh.push(next);
                }
            }
            if !candidate.weight.is_zero() {
                own.extend(self.add(node, candidate, is_cyclic)?);
            }
        }

        let tuple = |item: NodeId| {
            let Item { weight, guess, .. } = &self.items[item.index()];
            Tuple {
                items: [item].into_iter().collect(),
                glue: W::one(),
                promise: weight.times(guess),
            }
        };
        let mut found: Vec<Tuple<W>> = own.into_iter().map(tuple).collect();
        found.sort_by(|one, other| other.promise.rank(&one.promise));
        self.tuples[node.index()] = Some(Tuples { found, queue: BinaryHeap::new(), last: None });
        Ok(())
    }

    /// Makes a candidate an edge of the result, and returns its item if that is new.
    fn add(
        &mut self,
        node: NodeId,
        candidate: &Candidate<W>,
        is_cyclic: bool,
    ) -> Result<Option<NodeId>> {
        let Candidate { choice, items, fragment, weight } = candidate;
        let fresh = NodeId::at(self.items.len());
        let mut head = Forest::<W>::GOAL;
        if node != Forest::<W>::GOAL {
            head = *self.known.entry((node, fragment.boundary.clone())).or_insert(fresh);
        }
        if head == fresh {
            let boundary = fragment.boundary.clone();
            self.items.push(Item {
                boundary,
                weight: weight.clone(),
                guess: fragment.guess.clone(),
            });
        } else if weight.rank(&self.items[head.index()].weight).is_gt() {
            self.items[head.index()].weight = weight.clone();
        }
        if !is_cyclic || self.made.insert((choice.edge, items.clone())) {
            let rule = self.source.rules[choice.edge.index()];
            self.result.add(head, rule, fragment.certain.clone(), items.iter().copied())?;
        }
        Ok((head == fresh).then_some(head))
    }

    /// Weighs a rule's edge with some tuples of its tails, if they have so many.
    fn candidate(&mut self, choice: Choice) -> Option<Candidate<W>> {
        let Tuple { items, glue, .. } = self.joined(&choice)?;
        let mut fragment = match self.source.rules[choice.edge.index()] {
            Some(rule) => self.written(self.source.grammar.rule(rule), &items),
            None => {
                let mut sentence = self.model.beginning();
                self.model.add_part(&mut sentence, &self.items[items[0].index()].boundary);
                self.model.end(&mut sentence);
                sentence
            }
        };
        fragment.certain = fragment.certain.times(&glue);
        let mut weight = fragment.certain.clone();
        for item in &items {
            weight = weight.times(&self.items[item.index()].weight);
        }
        Some(Candidate { choice, items, fragment, weight })
    }

    /// Returns the words of a rule's target, with some items for its links.
    fn written(&self, rule: &Rule<W>, items: &[NodeId]) -> Fragment<W> {
        let mut by_link = Items::from_slice(items);
        for (link, &item) in rule.links_in_source_order().zip(items) {
            by_link[link as usize] = item;
        }
        let mut fragment = self.model.part();
        for &node in rule.target.iter() {
            if let Node::Link(link, _) = node {
                self.model
                    .add_part(&mut fragment, &self.items[by_link[link as usize].index()].boundary);
            } else if let Some(word) = node.word() {
                self.model.add_symbol(&mut fragment, word);
            }
        }
        fragment
    }

    /// Joins the chosen tuples of an edge's tails, with the edge's weight, if they have so many.
    fn joined(&mut self, choice: &Choice) -> Option<Tuple<W>> {
        let forest = &self.source.forest;
        let weight = forest.weight(choice.edge);
        let mut whole =
            Tuple { items: Items::new(), glue: weight.clone(), promise: weight.clone() };
        for (&tail, &rank) in forest.tails(choice.edge).iter().zip(&choice.ranks) {
            let part = self.tuple(tail, rank as usize)?;
            whole.items.extend_from_slice(&part.items);
            whole.glue = whole.glue.times(&part.glue);
            whole.promise = whole.promise.times(&part.promise);
        }
        Some(whole)
    }

    /// Returns a node's tuple of some rank, if it has so many.
    #[inline]
    fn tuple(&mut self, node: NodeId, rank: usize) -> Option<&Tuple<W>> {
        let is_found = self.tuples[node.index()].as_ref().is_some_and(|own| rank < own.found.len());
        if !is_found && self.is_glue(node) {
            deep(|| self.extend(node, rank));
        }
        self.tuples[node.index()].as_ref()?.found.get(rank)
    }

    /// Lists the tuples of a glue node up to some rank, or until there are no more.
    fn extend(&mut self, node: NodeId, rank: usize) {
        let mut fresh = Vec::new();
        let mut own = self.tuples[node.index()].take().unwrap_or_else(|| {
            let edges = self.incoming[node.index()].iter();
            fresh.extend(edges.map(|&edge| self.source.forest.first_choice(edge)));
            Tuples { found: Vec::new(), queue: BinaryHeap::new(), last: None }
        });
        while own.found.len() <= rank {
            if let Some(last) = own.last.take() {
                fresh.extend(last.tails_to_advance().map(|tail| last.advanced(tail)));
            }
            for choice in fresh.drain(..) {
                if let Some(tuple) = self.joined(&choice) {
                    own.queue.push(Ranked { weight: tuple.promise, item: choice });
                }
            }
            let Some(Ranked { item: best, .. }) = own.queue.pop() else { break };
            own.found.extend(self.joined(&best));
            own.last = Some(best);
        }
        self.tuples[node.index()] = Some(own);
    }
}
