//! What the chart needs of a grammar, computed once.
//!
//! Only the *yield* of a rule matters to parsing: the words and nonterminals at the leaves of its
//! source. It is split into its *corner*, the first symbol that derives something, and its *rest*.
//! So `S → NP VP "."` has the corner `NP` and the rest `VP "."`. If `NP` can derive nothing, the
//! rule has a second split, with the corner `VP`.
//!
//! The rests of all rules share a trie, which never meets left recursion, since they begin further
//! right than the rule does. A split whose rest can derive nothing also acts as a *unary* rule,
//! which derives the head over the same span as the corner.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::score::{IMPOSSIBLE, Precision};
use super::trie::{Prefix, ROOT, TrieBuilder};
use crate::base::{Groups, Numbering};
use crate::forest::Forest;
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::trees::grammar::node_of;
use crate::trees::{Grammar, Node, NonterminalId, RuleId};
use crate::weight::{Tropical, Weight};

/// A nonterminal or, numbered after those, a word.
pub type Category = u32;

/// A rule, with a choice of its corner: all that comes before derives nothing.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// The rule that is split.
    pub rule: RuleId,
    /// The number of links before the corner.
    pub skipped: u32,
    /// The node of the trie for what follows the corner.
    pub rest: u32,
    /// The score of the rule and of the skipped links.
    pub score: f32,
}

/// A split that has a rest, as the trie's node for that rest sees it.
#[derive(Clone, Copy, Debug)]
pub struct Completion {
    /// The corner of the split.
    pub corner: Category,
    /// The position of the head in [`Tables::heads`] of the corner.
    pub slot: u32,
    /// The score of the split.
    pub score: f32,
}

/// The rules of a grammar, arranged by corner and by rest.
#[derive(Debug)]
pub struct Tables {
    /// The number of nonterminals, which is also the category of the first word.
    pub nonterminal_count: usize,
    /// The rules.
    pub rules: FlatRules,
    /// The words of the rules' sources.
    pub words: Numbering<Symbol>,
    /// For each nonterminal, the best score of deriving nothing.
    pub empty: Vec<f32>,
    /// The trie of rests.
    pub prefixes: Vec<Prefix>,
    /// For each prefix but the root, the splits whose whole rest it is.
    pub completions: Groups<Completion>,
    /// For each corner, the sorted heads of its splits that have a rest.
    pub heads: Groups<NonterminalId>,
    /// For each corner, the heads that it derives on its own, with the best score.
    pub unary: Groups<(NonterminalId, f32)>,
    /// The splits of each corner and head.
    pub splits: FxHashMap<(Category, NonterminalId), SmallVec<[Split; 1]>>,
    /// For each head, the nonterminals among the corners of its rules.
    pub corners: Groups<Category>,
    /// The precision of the scores of rules and starts.
    pub precision: Precision,
}

/// The rules of a grammar, without their trees and their semiring.
#[derive(Debug, Default)]
pub struct FlatRules {
    /// The head of each rule.
    heads: Vec<NonterminalId>,
    /// The yield of each rule, with its silent links last.
    pub yields: Groups<Category>,
    /// The score of each rule.
    scores: Vec<f32>,
}

/// A split, with the two categories that it is filed under.
#[derive(Clone, Copy)]
struct FiledSplit {
    /// The corner of the split.
    corner: Category,
    /// The head of its rule.
    head: NonterminalId,
    /// The split itself.
    split: Split,
}

impl Tables {
    /// Returns the tables of a grammar, unless the chart cannot work with it.
    pub fn new<W: Weight>(grammar: &Grammar<W>) -> Option<Self> {
        if grammar.survey(Side::Input).has_parameters {
            return None;
        }
        let nonterminal_count = grammar.nonterminal_count();
        let mut words = Numbering::default();
        let mut precision = Precision::EXACT;
        let mut rules = FlatRules::default();
        for rule in &grammar.rules {
            let written = rule.source.iter().filter_map(|&node| match node {
                Node::Link(link, _) => Some(rule.link(link).0),
                _ => Some(nonterminal_count as Category + words.number(node.word()?)),
            });
            rules.yields.push(written.chain(rule.silent_nonterminals().map(|silent| silent.0)));
            rules.heads.push(rule.head);
            rules.scores.push(precision.admit(&rule.weight)?);
        }
        for (_, weight) in &grammar.starts {
            precision.admit(weight)?;
        }
        Self::of_flat_rules(rules, nonterminal_count, words, precision)
    }

    /// Does the part of [`Self::new`] that is the same for every semiring.
    fn of_flat_rules(
        rules: FlatRules,
        nonterminal_count: usize,
        words: Numbering<Symbol>,
        mut precision: Precision,
    ) -> Option<Self> {
        let empty = rules.empty_scores(nonterminal_count)?;
        for &score in &empty {
            precision.largest_gain = score.max(precision.largest_gain);
        }
        let empty_of =
            |category: Category| empty.get(category as usize).copied().unwrap_or(IMPOSSIBLE);

        let mut trie = TrieBuilder::new();
        let mut splits = rules.splits(&mut trie, empty_of);
        let trie = trie.finish(empty_of);
        for filed in &mut splits {
            filed.split.rest = trie.places[filed.split.rest as usize];
        }

        let mut tables = Self {
            nonterminal_count,
            rules,
            words,
            empty,
            prefixes: trie.prefixes,
            completions: Groups::default(),
            heads: Groups::default(),
            unary: Groups::default(),
            splits: FxHashMap::default(),
            corners: Groups::default(),
            precision,
        };
        tables.file_splits(&splits);
        Some(tables)
    }

    /// Fills the tables that look splits up by corner, by head and by rest.
    fn file_splits(&mut self, all: &[FiledSplit]) {
        let pairs = all.iter().map(|filed| (filed.corner as usize, *filed));
        let mut by_corner = Groups::collect(self.category_count(), pairs);
        let mut completions = Vec::new();
        let mut corners = Vec::new();
        for corner in 0..self.category_count() as Category {
            let own = &mut by_corner[corner as usize];
            own.sort_by_key(|filed| filed.head);
            let mut heads = SmallVec::<[_; 4]>::new();
            let mut unary = SmallVec::<[_; 4]>::new();
            for same_head in own.chunk_by(|left, right| left.head == right.head) {
                let head = same_head[0].head;
                let slot = heads.len() as u32;
                let splits: SmallVec<[Split; 1]> =
                    same_head.iter().map(|filed| filed.split).collect();

                let mut unary_score = IMPOSSIBLE;
                for &Split { rest, score, .. } in &splits {
                    unary_score = unary_score.max(score + self.prefixes[rest as usize].empty);
                    if rest != ROOT {
                        completions.push((rest as usize, Completion { corner, slot, score }));
                    }
                }
                if unary_score > IMPOSSIBLE {
                    unary.push((head, unary_score));
                }
                if splits.iter().any(|split| split.rest != ROOT) {
                    heads.push(head);
                }
                if !self.is_word(corner) {
                    corners.push((head.index(), corner));
                }
                self.splits.insert((corner, head), splits);
            }
            self.heads.push(heads);
            self.unary.push(unary);
        }
        self.completions = Groups::collect(self.prefixes.len(), completions.iter().copied());
        self.corners = Groups::collect(self.nonterminal_count, corners.iter().copied());
    }

    /// Returns the number of nonterminals and words.
    pub fn category_count(&self) -> usize {
        self.nonterminal_count + self.words.len()
    }

    /// Tells whether a category is a word, and not a nonterminal.
    pub fn is_word(&self, category: Category) -> bool {
        category as usize >= self.nonterminal_count
    }
}

impl FlatRules {
    /// Returns every split of every rule, and adds their rests to a trie.
    fn splits(
        &self,
        trie: &mut TrieBuilder,
        empty_of: impl Fn(Category) -> f32,
    ) -> Vec<FiledSplit> {
        let mut splits = Vec::new();
        for (rule, symbols) in self.yields.iter().enumerate() {
            let mut score = self.scores[rule];
            for (at, &corner) in symbols.iter().enumerate() {
                let rest = trie.insert(&symbols[at + 1..]);
                let split = Split { rule: RuleId::at(rule), skipped: at as u32, rest, score };
                splits.push(FiledSplit { corner, head: self.heads[rule], split });
                score += empty_of(corner);
                if score == IMPOSSIBLE {
                    break;
                }
            }
        }
        splits
    }

    /// Returns each nonterminal's best score of deriving nothing, unless that has no bound.
    fn empty_scores(&self, nonterminal_count: usize) -> Option<Vec<f32>> {
        if !self.yields.iter().any(<[Category]>::is_empty) {
            return Some(vec![IMPOSSIBLE; nonterminal_count]);
        }

        let mut wordless = Vec::new();
        for (rule, symbols) in self.yields.iter().enumerate() {
            if symbols.iter().all(|&category| (category as usize) < nonterminal_count) {
                let cost = Tropical::from_number(&f64::from(-self.scores[rule]).into()).ok()?;
                wordless.push((RuleId::at(rule), cost));
            }
        }
        let costs = self.empty_forest(nonterminal_count, wordless).best_weights().ok()?;
        Some(costs[1..].iter().map(|cost| cost.score() as f32).collect())
    }

    /// Returns the forest of some weighted rules without words: an edge from the goal to each
    /// nonterminal, and then one for each rule.
    pub fn empty_forest<W: Weight>(
        &self,
        nonterminal_count: usize,
        rules: impl IntoIterator<Item = (RuleId, W)>,
    ) -> Forest<W> {
        let mut forest = Forest::default();
        for nonterminal in (0..nonterminal_count).map(NonterminalId::at) {
            forest.add_edge(Forest::<W>::GOAL, W::one(), [node_of(nonterminal)]);
        }
        for (rule, weight) in rules {
            let tails = self.yields[rule.index()].iter().map(|&link| node_of(NonterminalId(link)));
            forest.add_edge(node_of(self.heads[rule.index()]), weight, tails);
        }
        forest
    }
}
