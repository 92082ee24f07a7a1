//! The edges into an item, found again from the chart's scores.
//!
//! The chart keeps no back-pointers. To list the ways to derive an item, the recurrences of
//! [`super::fill`] are tried for that item alone, and each term that scores well enough is an edge.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::fill::Chart;
use super::prefix_scores::PrefixScores;
use super::score::IMPOSSIBLE;
use super::sentence::{Sentence, words_from};
use super::tables::Category;
use super::trie::ROOT;
use crate::trees::{Grammar, NonterminalId, RuleId};
use crate::weight::Weight;

/// A node of the forest. Empty spans are all alike, and are written as from zero to zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    /// The whole sentence.
    Goal,
    /// A nonterminal or a word over a span.
    Category(Category, Span),
    /// The sequence of categories at a node of the trie, over a span.
    Prefix(u32, Span),
}

/// A stretch of the sentence.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Span {
    /// The position before it.
    pub start: usize,
    /// The position after it, which is not the higher one.
    pub end: usize,
}

impl Span {
    /// The one empty span.
    const EMPTY: Self = Self { start: 0, end: 0 };

    /// Returns the span between two positions.
    fn new(start: usize, end: usize) -> Self {
        debug_assert!(end <= start);
        if start == end { Self::EMPTY } else { Self { start, end } }
    }
}

/// What an edge does.
pub enum Action<W> {
    /// It applies a rule.
    Rule(RuleId),
    /// It only gathers its tails, with a weight.
    Glue(W),
}

/// One way to derive an item.
pub struct Edge<W> {
    /// The score of the best derivation of the item that begins with this edge.
    pub score: f32,
    /// What the edge does.
    pub action: Action<W>,
    /// The items that it derives its head from, left to right.
    pub tails: SmallVec<[Item; 2]>,
    /// Whether every tail has a shorter span than the head, so that the edge is on no cycle.
    pub shrinks: bool,
}

/// The edges into one item that score well enough.
pub struct Candidates<W> {
    /// The lowest score that is wanted.
    least: f32,
    /// The edges found so far.
    pub edges: Vec<Edge<W>>,
    /// Whether no edge has been left out for its score.
    pub is_complete: bool,
}

impl<W> Candidates<W> {
    /// Tells whether a score is wanted, and remembers if a possible one is not.
    fn admits(&mut self, score: f32) -> bool {
        self.is_complete &= score >= self.least || score == IMPOSSIBLE;
        score >= self.least && score > IMPOSSIBLE
    }
}

/// A filled chart, with all that is needed to read edges from it.
pub struct Search<'a, W> {
    /// The grammar, which has the rules' true weights.
    pub grammar: &'a Arc<Grammar<W>>,
    /// The scores of categories.
    pub chart: &'a Chart<'a>,
    /// The sentence, which has the words' true weights.
    pub sentence: &'a Sentence<W>,
    /// The scores of prefixes.
    pub prefix_scores: PrefixScores<'a>,
}

impl<'a, W: Weight> Search<'a, W> {
    /// Prepares to search the chart of a sentence.
    pub fn new(
        grammar: &'a Arc<Grammar<W>>,
        chart: &'a Chart<'a>,
        sentence: &'a Sentence<W>,
    ) -> Self {
        Self { grammar, chart, sentence, prefix_scores: PrefixScores::new(chart) }
    }

    /// Returns the edges into an item that score at least `least`.
    pub fn edges(&mut self, item: Item, least: f32) -> Candidates<W> {
        let mut found = Candidates { least, edges: Vec::new(), is_complete: true };
        match item {
            Item::Goal => self.goal_edges(&mut found),
            Item::Prefix(node, span) => self.prefix_edges(node, span, &mut found),
            Item::Category(word, span) if self.chart.tables.is_word(word) => {
                self.word_edges(word, span, &mut found)
            }
            Item::Category(head, Span::EMPTY) => self.empty_edges(NonterminalId(head), &mut found),
            Item::Category(head, span) => self.rule_edges(NonterminalId(head), span, &mut found),
        }
        found
    }

    /// Finds an edge for each start of the grammar between each beginning and end of the sentence.
    fn goal_edges(&self, found: &mut Candidates<W>) {
        for (head, Span { start, end }, weight) in self.sentence.goals(&self.grammar.starts) {
            let score = weight.score() as f32 + self.chart.score(head.0, start, end);
            if found.admits(score) {
                let action = Action::Glue(weight);
                let tails = smallvec![Item::Category(head.0, Span::new(start, end))];
                found.edges.push(Edge { score, action, tails, shrinks: true });
            }
        }
    }

    /// Finds an edge for each occurrence of a word over a span.
    fn word_edges(&self, category: Category, span: Span, found: &mut Candidates<W>) {
        for at in words_from(&self.sentence.words, span.start) {
            let word = self.sentence.words[at];
            if word.category == category && word.end == span.end && found.admits(word.score) {
                let action = Action::Glue(self.sentence.word_weights[at].clone());
                let tails = SmallVec::new();
                found.edges.push(Edge { score: word.score, action, tails, shrinks: true });
            }
        }
    }

    /// Returns the items for the first `count` links of a rule, deriving nothing.
    fn empty_links(&self, id: RuleId, count: usize) -> SmallVec<[Item; 2]> {
        let rule = self.grammar.rule(id);
        let links = rule.links_in_source_order().take(count);
        links.map(|link| Item::Category(rule.link(link).0, Span::EMPTY)).collect()
    }

    /// Finds an edge for each rule by which a nonterminal derives nothing.
    fn empty_edges(&self, head: NonterminalId, found: &mut Candidates<W>) {
        for &id in self.grammar.rules_of(head) {
            let rule = self.grammar.rule(id);
            if rule.source.iter().any(|node| node.word().is_some()) {
                continue;
            }
            let mut score = rule.weight.score() as f32;
            for link in &rule.links {
                score += self.chart.tables.empty[link.index()];
            }
            if found.admits(score) {
                let tails = self.empty_links(id, usize::MAX);
                found.edges.push(Edge { score, action: Action::Rule(id), tails, shrinks: false });
            }
        }
    }

    /// Finds the edges of a nonterminal over a span that is not empty, corner by corner.
    fn rule_edges(&mut self, head: NonterminalId, span: Span, found: &mut Candidates<W>) {
        let words = &self.sentence.words;
        let mut first_words: Vec<Category> =
            words[words_from(words, span.start)].iter().map(|word| word.category).collect();
        first_words.sort_unstable();
        first_words.dedup();

        let tables = self.chart.tables;
        for &corner in tables.corners[head.index()].iter().chain(&first_words) {
            self.corner_edges(corner, head, span, found);
        }
    }

    /// Finds an edge for each split with one corner and head, and each end of that corner.
    #[inline]
    fn corner_edges(
        &mut self,
        corner: Category,
        head: NonterminalId,
        Span { start, end }: Span,
        found: &mut Candidates<W>,
    ) {
        let chart = self.chart;
        let Some(splits) = chart.tables.splits.get(&(corner, head)) else { return };
        let slot = chart.tables.heads[corner as usize].binary_search(&head).ok();
        for middle in end..start {
            let corner_score = chart.score(corner, start, middle);
            if corner_score == IMPOSSIBLE {
                continue;
            }
            // The chart knows the best of all these splits, which spares looking at most of them.
            if middle != end {
                let Some(slot) = slot else { continue };
                if !found.admits(corner_score + chart.rest_score(corner, slot, middle, end)) {
                    continue;
                }
            }

            for split in splits {
                let rest_score = self.prefix_scores.score(split.rest, middle, end);
                let score = corner_score + (rest_score + split.score);
                if !found.admits(score) {
                    continue;
                }
                let mut tails = self.empty_links(split.rule, split.skipped as usize);
                tails.push(Item::Category(corner, Span::new(start, middle)));
                if split.rest != ROOT {
                    tails.push(Item::Prefix(split.rest, Span::new(middle, end)));
                }
                let action = Action::Rule(split.rule);
                found.edges.push(Edge { score, action, tails, shrinks: middle != end });
            }
        }
    }

    /// Finds an edge for each position at which the last category of a prefix can start.
    fn prefix_edges(&mut self, node: u32, Span { start, end }: Span, found: &mut Candidates<W>) {
        let prefix = self.chart.tables.prefixes[node as usize];
        for before in self.prefix_scores.endings(prefix.parent, start) {
            let middle = before.position;
            if middle < end {
                continue;
            }
            let score = self.chart.score(prefix.category, middle, end) + before.score;
            if !found.admits(score) {
                continue;
            }
            let mut tails = SmallVec::new();
            if prefix.parent != ROOT {
                tails.push(Item::Prefix(prefix.parent, Span::new(start, middle)));
            }
            tails.push(Item::Category(prefix.category, Span::new(middle, end)));
            let shrinks = end < middle && middle < start;
            found.edges.push(Edge { score, action: Action::Glue(W::one()), tails, shrinks });
        }
    }
}
