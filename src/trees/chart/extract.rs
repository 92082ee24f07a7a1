//! The forest of the edges that some derivation near the best one uses.
//!
//! An edge's *loss* is how far the best derivation through it falls short of the best of all. Items
//! are taken top-down in order of loss, as in Dijkstra's algorithm, and edges whose loss exceeds
//! the allowance are left out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::fill::Chart;
use super::sentence::Sentence;
use super::tables::{Category, IMPOSSIBLE};
use crate::base::{Result, deep};
use crate::trees::parses::{ForestBuilder, Parses};
use crate::trees::{Grammar, Node, NonterminalId, RuleId};
use crate::weight::Weight;

/// Empty spans are all alike, and are written as from zero to zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Goal,
    Category(Category, usize, usize),
    Prefix(u32, usize, usize),
}

impl Item {
    fn category(category: Category, start: usize, end: usize) -> Self {
        if start == end {
            Self::Category(category, 0, 0)
        } else {
            Self::Category(category, start, end)
        }
    }

    /// Nothing for the root, which only stands for the empty string.
    fn prefix(node: u32, start: usize, end: usize) -> Option<Self> {
        (node != 0).then_some(if start == end {
            Self::Prefix(node, 0, 0)
        } else {
            Self::Prefix(node, start, end)
        })
    }
}

enum Origin<W> {
    Rule(RuleId),
    Glue(W),
}

struct Edge<W> {
    score: f32,
    origin: Origin<W>,
    tails: SmallVec<[Item; 2]>,
    /// Whether every tail has a shorter span than the head, so that the edge is on no cycle.
    shrinks: bool,
}

/// The edges into one item that score at least `least`.
struct Candidates<W> {
    least: f32,
    edges: Vec<Edge<W>>,
    complete: bool,
}

impl<W> Candidates<W> {
    fn admits(&mut self, score: f32) -> bool {
        self.complete &= score >= self.least || score == IMPOSSIBLE;
        score >= self.least && score > IMPOSSIBLE
    }
}

pub struct Search<'a, W> {
    grammar: &'a Arc<Grammar<W>>,
    chart: &'a Chart<'a>,
    sentence: &'a Sentence<W>,
    /// The chart keeps no scores of prefixes; the few needed are computed again, for all ends at
    /// once.
    prefix_rows: FxHashMap<(u32, usize), Vec<(usize, f32)>>,
}

impl<'a, W: Weight> Search<'a, W> {
    pub fn new(
        grammar: &'a Arc<Grammar<W>>,
        chart: &'a Chart<'a>,
        sentence: &'a Sentence<W>,
    ) -> Self {
        Self { grammar, chart, sentence, prefix_rows: FxHashMap::default() }
    }

    /// A forest that holds the `count` best of the derivations within `depth` of the best score,
    /// and whether it holds the `count` best of all.
    pub fn forest(&mut self, depth: f64, count: usize) -> Result<(Parses<W>, bool)> {
        let mut builder = ForestBuilder::new(self.grammar, Item::Goal);
        let best = self
            .edges(Item::Goal, IMPOSSIBLE)
            .edges
            .iter()
            .fold(IMPOSSIBLE, |best, edge| best.max(edge.score));
        let exact =
            self.chart.tables.whole && self.sentence.whole && best.abs() < 1e6 && depth < 1e6;
        // Each of some 16 additions for each position may round a partial sum, which gains can make
        // exceed the whole.
        let additions = 16.0 * (self.sentence.positions + 4) as f32;
        let largest_sum = best.abs()
            + depth as f32
            + additions * self.chart.tables.largest_gain.max(self.sentence.largest_gain);
        let allowance = depth as f32
            + if exact { 0.0 } else { additions * largest_sum * f32::EPSILON + f32::MIN_POSITIVE };
        // Losses are never negative, so their bits sort as they do.
        let mut queue = BinaryHeap::from([Reverse((0.0_f32.to_bits(), 0))]);
        let (mut taken, mut complete) = (Vec::new(), true);
        while let Some(Reverse((loss, node))) = queue.pop() {
            taken.resize(builder.nodes.len(), false);
            if std::mem::replace(&mut taken[node], true) {
                continue;
            }
            let (item, loss) = (builder.nodes.keys()[node], f32::from_bits(loss));
            let score = match item {
                Item::Goal => best,
                Item::Category(category, start, end) => self.chart.score(category, start, end),
                Item::Prefix(node, start, end) => self.prefix_score(node, start, end),
            };
            let mut candidates = self.edges(item, score - (allowance - loss));
            complete &= candidates.complete;
            if exact {
                // Ties are real, and could be the whole chart.
                candidates.edges.sort_by(|a, b| b.score.total_cmp(&a.score));
                let mut shrinking = 0..count;
                candidates.edges.retain(|edge| !edge.shrinks || shrinking.next().is_some());
            }
            let head = builder.node(item);
            for edge in candidates.edges {
                let tails: SmallVec<[_; 2]> =
                    edge.tails.into_iter().map(|tail| builder.node(tail)).collect();
                let loss = loss + if edge.score < score { score - edge.score } else { 0.0 };
                queue.extend(tails.iter().map(|tail| Reverse((loss.to_bits(), tail.index()))));
                match edge.origin {
                    Origin::Rule(rule) => builder.parses.add_rule(head, rule, tails)?,
                    Origin::Glue(weight) => builder.parses.add_glue(head, weight, tails)?,
                }
            }
        }
        Ok((builder.parses, complete))
    }

    fn edges(&mut self, item: Item, least: f32) -> Candidates<W> {
        let mut found = Candidates { least, edges: Vec::new(), complete: true };
        match item {
            Item::Goal => self.goal_edges(&mut found),
            Item::Prefix(node, start, end) => self.prefix_edges(node, start, end, &mut found),
            Item::Category(word, start, end)
                if word as usize >= self.chart.tables.nonterminal_count =>
            {
                for at in self.words_from(start) {
                    let arc = self.sentence.words[at];
                    if (arc.category, arc.end) == (word, end) && found.admits(arc.score) {
                        let origin = Origin::Glue(self.sentence.word_weights[at].clone());
                        found.edges.push(Edge {
                            score: arc.score,
                            origin,
                            tails: smallvec![],
                            shrinks: true,
                        });
                    }
                }
            }
            Item::Category(head, start, end) if start == end => {
                self.empty_edges(NonterminalId(head), &mut found)
            }
            Item::Category(head, start, end) => {
                self.rule_edges(NonterminalId(head), start, end, &mut found)
            }
        }
        found
    }

    fn words_from(&self, start: usize) -> std::ops::Range<usize> {
        let words = &self.sentence.words;
        words.partition_point(|word| word.start < start)
            ..words.partition_point(|word| word.start <= start)
    }

    fn goal_edges(&self, found: &mut Candidates<W>) {
        for (start, initial) in &self.sentence.initial {
            for (end, last) in self.sentence.finals.iter().filter(|(end, _)| end <= start) {
                for (head, weight) in &self.grammar.starts {
                    let weight = initial.times(last).times(weight);
                    let score = weight.score() as f32 + self.chart.score(head.0, *start, *end);
                    if found.admits(score) {
                        let tails = smallvec![Item::category(head.0, *start, *end)];
                        found.edges.push(Edge {
                            score,
                            origin: Origin::Glue(weight),
                            tails,
                            shrinks: true,
                        });
                    }
                }
            }
        }
    }

    /// The first `count` links of a rule, deriving nothing.
    fn empty_links(&self, id: RuleId, count: usize) -> SmallVec<[Item; 2]> {
        let rule = self.grammar.rule(id);
        rule.links_in_source_order()
            .take(count)
            .map(|link| Item::category(rule.links[link as usize].0, 0, 0))
            .collect()
    }

    fn empty_edges(&self, head: NonterminalId, found: &mut Candidates<W>) {
        let tables = self.chart.tables;
        for &id in self.grammar.rules_of(head) {
            let rule = self.grammar.rule(id);
            let has_word = rule.source.iter().any(
                |node| matches!(node, Node::Label(word, 0) if tables.words.find(word).is_some()),
            );
            let score = rule
                .links
                .iter()
                .fold(rule.weight.score() as f32, |score, link| score + tables.empty[link.index()]);
            if !has_word && found.admits(score) {
                found.edges.push(Edge {
                    score,
                    origin: Origin::Rule(id),
                    tails: self.empty_links(id, usize::MAX),
                    shrinks: false,
                });
            }
        }
    }

    fn rule_edges(
        &mut self,
        head: NonterminalId,
        start: usize,
        end: usize,
        found: &mut Candidates<W>,
    ) {
        let (chart, tables) = (self.chart, self.chart.tables);
        let mut words: Vec<Category> =
            self.sentence.words[self.words_from(start)].iter().map(|word| word.category).collect();
        words.sort_unstable();
        words.dedup();
        for &corner in tables.corners[head.index()].iter().chain(&words) {
            let Some(splits) = tables.splits.get(&(corner, head)) else { continue };
            let slot = tables.heads[corner as usize].binary_search(&head).ok();
            for middle in end..start {
                let first = chart.score(corner, start, middle);
                let bound = || {
                    slot.map_or(IMPOSSIBLE, |slot| {
                        first + chart.rest_score(corner, slot, middle, end)
                    })
                };
                if first == IMPOSSIBLE || (middle != end && !found.admits(bound())) {
                    continue;
                }
                for split in splits {
                    let score = first + (self.prefix_score(split.rest, middle, end) + split.score);
                    if found.admits(score) {
                        let mut tails = self.empty_links(split.rule, split.skipped as usize);
                        tails.extend(
                            std::iter::once(Item::category(corner, start, middle))
                                .chain(Item::prefix(split.rest, middle, end)),
                        );
                        found.edges.push(Edge {
                            score,
                            origin: Origin::Rule(split.rule),
                            tails,
                            shrinks: middle != end,
                        });
                    }
                }
            }
        }
    }

    fn prefix_edges(&mut self, node: u32, start: usize, end: usize, found: &mut Candidates<W>) {
        let (chart, prefix) = (self.chart, self.chart.tables.prefixes[node as usize]);
        for &(middle, before) in
            self.prefix_row(prefix.parent, start).iter().filter(|(middle, _)| *middle >= end)
        {
            let score = chart.score(prefix.category, middle, end) + before;
            if found.admits(score) {
                let tails = Item::prefix(prefix.parent, start, middle)
                    .into_iter()
                    .chain([Item::category(prefix.category, middle, end)]);
                let shrinks = end < middle && middle < start;
                found.edges.push(Edge {
                    score,
                    origin: Origin::Glue(W::one()),
                    tails: tails.collect(),
                    shrinks,
                });
            }
        }
    }

    fn prefix_score(&mut self, node: u32, start: usize, end: usize) -> f32 {
        let (chart, prefix) = (self.chart, self.chart.tables.prefixes[node as usize]);
        if start == end || node == 0 {
            return if start == end { prefix.empty } else { IMPOSSIBLE };
        }
        let middles =
            self.prefix_row(prefix.parent, start).iter().filter(|(middle, _)| *middle >= end);
        middles.fold(IMPOSSIBLE, |best, &(middle, before)| {
            best.max(chart.score(prefix.category, middle, end) + before)
        })
    }

    /// The ends at which a prefix has a score, with that score.
    fn prefix_row(&mut self, node: u32, start: usize) -> &[(usize, f32)] {
        if !self.prefix_rows.contains_key(&(node, start)) {
            let (chart, prefix) = (self.chart, self.chart.tables.prefixes[node as usize]);
            let mut row = vec![(start, 0.0)];
            if node != 0 {
                let before = deep(|| self.prefix_row(prefix.parent, start));
                row = (0..before.last().map_or(0, |(middle, _)| middle + 1))
                    .map(|end| (end, IMPOSSIBLE))
                    .collect();
                for &(middle, score) in before {
                    row[..=middle].iter_mut().for_each(|(end, best)| {
                        *best = best.max(chart.score(prefix.category, middle, *end) + score)
                    });
                }
                row.retain(|&(_, score)| score > IMPOSSIBLE);
            }
            self.prefix_rows.insert((node, start), row);
        }
        &self.prefix_rows[&(node, start)]
    }
}
