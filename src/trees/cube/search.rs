//! The items of each node, and the forest that they make.
//!
//! The rules of a node that share their links are sorted by what they promise on their own. A candidate
//! is a place among those and a place among the tuples, and its neighbours come later in one or the
//! other. The nodes of a cycle are taken in rounds, until none gains an item. A node whose words can
//! only begin the sentence is scored there at once, so its items differ only in how they end.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::layout::{Component, Layout, RuleEdge};
use super::tuples::{Parts, Tuple, Tuples, priority};
use crate::base::limits::Cap;
use crate::base::{Budget, Groups, Numbering, Result};
use crate::forest::{EdgeId, Forest, NodeId};
use crate::strings::{Beam, Fragment, Fragments};
use crate::symbol::Symbol;
use crate::trees::RuleId;
use crate::weight::Tropical;

/// A candidate is followed by so many in each direction. With only one, a single tuple that suits the
/// model badly would hide all later ones from its rule.
const FAN_OUT: u32 = 2;

/// Something that a rule writes.
#[derive(Clone, Copy)]
pub enum Written {
    /// It is a word.
    Word(Symbol),
    /// It is what the link at this position in the source writes.
    Link(usize),
}

/// Gives what each rule writes.
pub type Targets<'a> = &'a dyn Fn(RuleId) -> SmallVec<[Written; 8]>;

/// The edges that an item keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    /// It keeps its best, unless it is on a cycle.
    Best,
    /// It keeps all.
    All,
}

/// A stretch of a rule's target.
enum Piece {
    /// Some words in a row, which have been scored as far as they can be.
    Words(Fragment),
    /// What the link at this position in the source writes.
    Link(usize),
}

/// The target of a rule.
#[derive(Clone)]
struct Template {
    /// Its place in [`Search::pieces`].
    pieces: Range<usize>,
    /// The certain score of its words.
    certain: f64,
    /// The guess for the others.
    guess: f64,
}

/// A rule of the node that is being filled.
struct Applicable {
    /// Its edge in the forest.
    edge: RuleEdge,
    /// Its target.
    template: Template,
    /// Whether what it writes begins the sentence.
    is_initial: bool,
    /// The positions of all the rules with its tail.
    rivals: Range<u32>,
}

/// The translations of a node that have one boundary.
struct Item {
    /// The boundary, with the certain score of the best of them.
    best: Fragment,
    /// The last of its edges in [`Search::edges`].
    last_edge: u32,
}

/// A way to derive an item.
struct Made {
    /// The edge of the forest that it applies.
    edge: RuleEdge,
    /// The items and the glue under it.
    parts: Parts,
    /// The score that it adds to those items.
    score: f64,
    /// The item's edge before this one.
    previous: Option<u32>,
}

/// A rule with its items, scored by the model.
struct Candidate {
    /// The position of the rule.
    rule: u32,
    /// The place of its tuple in the list.
    rank: u32,
    /// What that tuple consists of.
    parts: Parts,
    /// The score that it adds to its items.
    score: f64,
    /// Its translation, with theirs.
    whole: Fragment,
}

/// The items that the goal needs, as a forest.
pub struct Items {
    /// The edges, with their scores as costs.
    pub forest: Forest<Tropical>,
    /// The rule of each edge.
    pub rules: Vec<Option<RuleId>>,
    /// For each edge, those of the given forest whose weights it has, beside the model's.
    pub sources: Groups<EdgeId>,
}

/// A search in progress.
pub struct Search<'a> {
    /// The forest that is searched.
    layout: &'a Layout,
    /// The language model.
    model: Fragments<'a>,
    /// What each rule writes.
    targets: Targets<'a>,
    /// The edges that an item keeps.
    kept: Kept,
    /// The count of candidates.
    budget: Budget,
    /// The ways to derive each node from items.
    tuples: Tuples<'a>,
    /// For each node, whether its first item always begins the sentence.
    is_initial: Vec<bool>,
    /// The target of each rule that has been met.
    templates: FxHashMap<RuleId, Template>,
    /// The pieces of all those targets.
    pieces: Vec<Piece>,
    /// The items of all nodes.
    items: Vec<Item>,
    /// The edges of all items.
    edges: Vec<Made>,
    /// The edges that the current component has made, if it is a cycle.
    made: FxHashSet<(EdgeId, Vec<Parts>)>,
    /// The rest is room to work in, for one node at a time. This finds its items by their boundaries.
    known: HashTable<u32>,
    /// The candidates that have been offered.
    candidates: Vec<Candidate>,
    /// The priority of each candidate that waits, with its position.
    queue: BinaryHeap<(u32, Reverse<u32>)>,
}

impl<'a> Search<'a> {
    /// Starts without any item.
    pub fn new(
        layout: &'a Layout,
        model: Fragments<'a>,
        targets: Targets<'a>,
        kept: Kept,
        most_candidates: Cap,
    ) -> Self {
        Self {
            layout,
            model,
            targets,
            kept,
            budget: Budget::new("partial translations", most_candidates),
            tuples: Tuples::new(layout),
            is_initial: Vec::new(),
            templates: FxHashMap::default(),
            pieces: Vec::new(),
            items: Vec::new(),
            edges: Vec::new(),
            made: FxHashSet::default(),
            known: HashTable::new(),
            candidates: Vec::new(),
            queue: BinaryHeap::new(),
        }
    }

    /// Gives every node its items.
    pub fn run(&mut self, beam: &mut Beam) -> Result<()> {
        let layout = self.layout;
        self.is_initial = layout.initial_nodes(&mut |rule| {
            let pieces = self.template(rule).pieces;
            matches!(self.pieces[pieces].first(), Some(Piece::Link(0)))
        });
        for component in &self.layout.components {
            self.made.clear();
            loop {
                let count = self.items.len();
                for &node in &component.heads {
                    self.fill(node, component, beam)?;
                    if component.is_cyclic {
                        for &glue in &component.glue {
                            self.tuples.forget(glue);
                        }
                    }
                }
                if !component.is_cyclic || self.items.len() == count {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Makes the edges of a rule's head, and lists its items.
    fn fill(&mut self, node: NodeId, component: &Component, beam: &mut Beam) -> Result<()> {
        let rules = self.applicable(node);
        self.candidates.clear();
        self.queue.clear();
        self.known.clear();
        let mut own = Vec::new();
        for tuple in &self.tuples.lists[node.index()] {
            let Parts::Item(item) = tuple.parts else { continue };
            let hash =
                |&item: &u32| FxBuildHasher.hash_one(&self.items[item as usize].best.boundary);
            self.known.insert_unique(hash(&item), item, hash);
            own.push(item);
        }

        for (at, rule) in (0..).zip(&rules) {
            if at == rule.rivals.start {
                self.offer(&rules, at, 0);
            }
        }
        let mut taken = 0;
        while let Some((_, Reverse(best))) = self.queue.pop() {
            if taken == beam.width || own.len() == beam.width {
                beam.has_cut = true;
                break;
            }
            taken += 1;
            self.budget.spend(1)?;
            let Candidate { rule, rank, .. } = self.candidates[best as usize];
            let Applicable { edge, ref rivals, .. } = rules[rule as usize];
            own.extend(self.add(best, edge, component));
            for step in 1..=FAN_OUT {
                self.offer(&rules, rule, rank.saturating_mul(FAN_OUT).saturating_add(step));
                let rival = rivals.start + (rule - rivals.start) * FAN_OUT + step;
                if rank == 0 && rival < rivals.end {
                    self.offer(&rules, rival, 0);
                }
            }
        }

        let promise = |item: u32| self.items[item as usize].best.promise();
        let tuple = |item| Tuple { parts: Parts::Item(item), glue: 0.0, promise: promise(item) };
        let mut list: Vec<Tuple> = own.into_iter().map(tuple).collect();
        list.sort_by_key(|tuple| Reverse(priority(tuple.promise)));
        self.tuples.lists[node.index()] = list;
        Ok(())
    }

    /// Returns the rules of a node, with those that share their tail together and the best first.
    fn applicable(&mut self, node: NodeId) -> Vec<Applicable> {
        let is_initial = self.is_initial[node.index()];
        let mut rules = Vec::new();
        for &edge in &self.layout.rules[node.index()] {
            let template = match edge.rule {
                Some(rule) => self.template(rule),
                None => Template { pieces: 0..0, certain: 0.0, guess: 0.0 },
            };
            rules.push(Applicable { edge, template, is_initial, rivals: 0..0 });
        }
        rules.sort_by_key(|Applicable { edge, template, .. }| {
            (edge.tail, Reverse(priority(edge.score + template.certain + template.guess)))
        });
        let mut start = 0;
        for rivals in rules.chunk_by_mut(|one, other| one.edge.tail == other.edge.tail) {
            let end = start + rivals.len() as u32;
            for rule in rivals {
                rule.rivals = start..end;
            }
            start = end;
        }
        rules
    }

    /// Returns the target of a rule, which is scored once.
    fn template(&mut self, rule: RuleId) -> Template {
        if let Some(known) = self.templates.get(&rule) {
            return known.clone();
        }
        let first = self.pieces.len();
        let mut template = Template { pieces: first..first, certain: 0.0, guess: 0.0 };
        let are_words = |one: &Written, other: &Written| {
            matches!((one, other), (Written::Word(_), Written::Word(_)))
        };
        for stretch in (self.targets)(rule).chunk_by(are_words) {
            if let [Written::Link(position)] = *stretch {
                self.pieces.push(Piece::Link(position));
                continue;
            }
            let mut words = Fragment::empty();
            for written in stretch {
                if let Written::Word(word) = *written {
                    self.model.add_word(&mut words, word);
                }
            }
            template.certain += words.certain;
            template.guess += words.guess;
            self.pieces.push(Piece::Words(words));
        }
        template.pieces.end = self.pieces.len();
        self.templates.insert(rule, template.clone());
        template
    }

    /// Queues a rule with its tuple of some rank, if it has so many.
    fn offer(&mut self, rules: &[Applicable], rule: u32, rank: u32) {
        let Applicable { edge, template, is_initial, .. } = &rules[rule as usize];
        let Some(tuple) = self.tuples.get(edge.tail, rank) else { return };
        let mut below = SmallVec::<[&Fragment; 8]>::new();
        let mut certain = 0.0;
        self.tuples.visit(tuple.parts, |part| {
            if let Parts::Item(item) = part {
                let best = &self.items[item as usize].best;
                certain += best.certain;
                below.push(best);
            }
        });

        let mut whole = if *is_initial { self.model.beginning() } else { Fragment::empty() };
        if edge.rule.is_none() {
            self.model.add_part(&mut whole, below[0]);
            self.model.end(&mut whole);
        }
        for piece in &self.pieces[template.pieces.clone()] {
            let part = match piece {
                Piece::Words(words) => words,
                Piece::Link(position) => below[*position],
            };
            self.model.add_part(&mut whole, part);
        }
        let score = whole.certain + edge.score + template.certain + tuple.glue;
        whole.certain = score + certain;
        self.queue.push((priority(whole.promise()), Reverse(self.candidates.len() as u32)));
        self.candidates.push(Candidate { rule, rank, parts: tuple.parts, score, whole });
    }

    /// Makes a candidate an edge, and returns its item if that is new.
    fn add(&mut self, candidate: u32, edge: RuleEdge, component: &Component) -> Option<u32> {
        let Candidate { parts, score, ref whole, .. } = self.candidates[candidate as usize];
        if whole.certain == f64::NEG_INFINITY {
            return None;
        }
        if component.is_cyclic {
            let mut flat = Vec::new();
            self.tuples.visit(parts, |part| flat.push(part));
            if !self.made.insert((edge.source, flat)) {
                return None;
            }
        }

        let items = &mut self.items;
        let boundary = |item: &u32| &items[*item as usize].best.boundary;
        let hash = FxBuildHasher.hash_one(&whole.boundary);
        let last_edge = self.edges.len() as u32;
        let mut made = Made { edge, parts, score, previous: None };
        let Some(&known) = self.known.find(hash, |item| *boundary(item) == whole.boundary) else {
            let fresh = items.len() as u32;
            self.known.insert_unique(hash, fresh, |item| FxBuildHasher.hash_one(boundary(item)));
            items.push(Item { best: whole.clone(), last_edge });
            self.edges.push(made);
            return Some(fresh);
        };

        let item = &mut items[known as usize];
        let is_better = whole.certain > item.best.certain;
        item.best.certain = item.best.certain.max(whole.certain);
        if self.kept == Kept::All || component.is_cyclic {
            made.previous = Some(std::mem::replace(&mut item.last_edge, last_edge));
            self.edges.push(made);
        } else if is_better {
            self.edges[item.last_edge as usize] = made;
        }
        None
    }

    /// Returns the items that the goal needs. It has one item, if any.
    pub fn into_forest(mut self) -> Items {
        let mut found =
            Items { forest: Forest::default(), rules: Vec::new(), sources: Groups::default() };
        let mut nodes = Numbering::default();
        if let Some(Tuple { parts: Parts::Item(goal), .. }) = self.tuples.lists[0].first() {
            nodes.number(*goal);
        }
        let mut head = 0;
        let mut own = Vec::new();
        while let Some(&item) = nodes.keys().get(head) {
            let last = Some(self.items[item as usize].last_edge);
            own.extend(std::iter::successors(last, |&at| self.edges[at as usize].previous));
            while let Some(at) = own.pop() {
                let Made { edge, parts, score, .. } = self.edges[at as usize];
                let Some(cost) = Tropical::new(-score) else { continue };
                let mut tails = SmallVec::<[NodeId; 4]>::new();
                let mut sources = SmallVec::<[EdgeId; 4]>::new();
                self.tuples.visit(parts, |part| match part {
                    Parts::Item(tail) => tails.push(NodeId(nodes.number(tail))),
                    Parts::Glue(source) => sources.push(source),
                    Parts::Nothing | Parts::Pair(_) => {}
                });
                found.forest.add_edge(NodeId::at(head), cost, tails);
                found.rules.push(edge.rule);
                found.sources.push(sources.into_iter().chain([edge.source]));
            }
            head += 1;
        }
        found
    }
}
