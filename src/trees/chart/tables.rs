//! What the chart needs of a grammar, computed once.
//!
//! The yield of a rule is split into its *corner*, the first symbol that derives something, and its
//! *rest*. The rests of all rules share a trie, which never meets left recursion, since they begin
//! further right than the rule does.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::{Groups, Numbering};
use crate::forest::{Forest, NodeId};
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule, RuleId};
use crate::weight::{Tropical, Weight};

/// A nonterminal or, numbered after those, a word.
pub type Category = u32;

pub const IMPOSSIBLE: f32 = f32::NEG_INFINITY;

/// Scores beyond this could overflow single precision when summed.
const LARGEST_SCORE: f64 = 1e25;

/// A node of the trie of rests. Nodes are in pre-order, and the root is node zero.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    pub category: Category,
    pub parent: u32,
    pub depth: u32,
    /// The next node that is not below this one.
    pub skip: u32,
    /// The best score of deriving nothing.
    pub empty: f32,
}

/// A rule, with a choice of its corner: all that comes before derives nothing.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub rule: RuleId,
    pub skipped: u32,
    pub rest: u32,
    pub score: f32,
}

/// The rules with the same corner and head, among those that have a rest.
#[derive(Clone, Copy, Debug)]
pub struct Completion {
    pub corner: Category,
    /// The position of the head in [`Tables::heads`] of the corner.
    pub slot: u32,
    pub score: f32,
}

#[derive(Debug)]
pub struct Tables {
    pub nonterminal_count: usize,
    pub words: Numbering<Symbol>,
    /// For each nonterminal, the best score of deriving nothing.
    pub empty: Vec<f32>,
    pub prefixes: Vec<Prefix>,
    /// For each prefix but the root, the rules whose whole rest it is.
    pub completions: Groups<Completion>,
    /// For each corner, the heads of its rules that have a rest.
    pub heads: Groups<NonterminalId>,
    /// For each corner, the heads that it derives on its own, with the best score.
    pub unary: Groups<(NonterminalId, f32)>,
    pub splits: FxHashMap<(Category, NonterminalId), SmallVec<[Split; 1]>>,
    /// For each head, the nonterminals among the corners of its rules.
    pub corners: Groups<Category>,
    pub largest_gain: f32,
    /// Whether all scores are small whole numbers, whose sums are exact.
    pub whole: bool,
}

/// The score of a weight, unless the chart cannot work with it, and whether that is exact.
pub fn score<W: Weight>(weight: &W) -> Option<(f32, bool)> {
    let is_small_cost = || {
        W::SEMIRING.kind().has_costs()
            && weight.to_number().to_integer().is_some_and(|cost| cost.abs() < 1000)
    };
    let score = weight.score();
    (!weight.is_negative() && score.abs() < LARGEST_SCORE)
        .then(|| (score as f32, score.fract() == 0.0 && (*weight == W::one() || is_small_cost())))
}

impl Tables {
    pub fn new<W: Weight>(grammar: &Grammar<W>) -> Option<Self> {
        if grammar.has_parameters() {
            return None;
        }
        let nonterminal_count = grammar.nonterminal_count();
        let mut words = Numbering::default();
        let mut yield_of = |rule: &Rule<W>| -> SmallVec<[Category; 8]> {
            let written = rule.source.iter().filter_map(|&node| match node {
                Node::Label(word, 0) if word != Symbol::EPSILON => {
                    Some(nonterminal_count as u32 + words.number(word))
                }
                Node::Link(link, _) => Some(rule.links[link as usize].0),
                _ => None,
            });
            written.chain(rule.silent_links().map(|link| rule.links[link as usize].0)).collect()
        };
        let yields: Groups<Category> = grammar.rules.iter().map(&mut yield_of).collect();
        let weights = grammar
            .rules
            .iter()
            .map(|rule| &rule.weight)
            .chain(grammar.starts.iter().map(|(_, weight)| weight));
        let (scores, exact): (Vec<f32>, Vec<bool>) = weights.map(score).collect::<Option<_>>()?;
        let empty = empty_scores(grammar, &yields, &scores)?;
        let empty_of =
            |category: Category| empty.get(category as usize).copied().unwrap_or(IMPOSSIBLE);

        let mut trie = Numbering::default();
        trie.number((u32::MAX, 0));
        let mut all = Vec::new();
        for ((id, rule), symbols) in grammar.numbered_rules().zip(yields.iter()) {
            let mut score = scores[id.index()];
            for (at, &corner) in symbols.iter().enumerate() {
                let rest = symbols[at + 1..]
                    .iter()
                    .fold(0, |parent, &category| trie.number((parent, category)));
                all.push((corner, rule.head, Split { rule: id, skipped: at as u32, rest, score }));
                score += empty_of(corner);
                if score == IMPOSSIBLE {
                    break;
                }
            }
        }
        let (prefixes, numbers) = in_pre_order(trie.keys(), empty_of);

        let category_count = nonterminal_count + words.len();
        let mut by_corner = Groups::collect(
            category_count,
            all.iter().map(|&(corner, head, split)| (corner as usize, (head, split))),
        );
        let (mut heads, mut unary, mut completions, mut corners) =
            (Groups::default(), Groups::default(), Vec::new(), Vec::new());
        let mut splits = FxHashMap::default();
        for corner in 0..category_count as Category {
            let own = &mut by_corner[corner as usize];
            own.iter_mut().for_each(|(_, split)| split.rest = numbers[split.rest as usize]);
            own.sort_by_key(|(head, _)| *head);
            let (mut own_heads, mut own_unary) =
                (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
            for same_head in own.chunk_by(|a, b| a.0 == b.0) {
                let (head, slot) = (same_head[0].0, own_heads.len() as u32);
                let list: SmallVec<[Split; 1]> =
                    same_head.iter().map(|&(_, split)| split).collect();
                let alone = list
                    .iter()
                    .map(|split| split.score + prefixes[split.rest as usize].empty)
                    .fold(IMPOSSIBLE, f32::max);
                own_unary.extend((alone > IMPOSSIBLE).then_some((head, alone)));
                let with_rest = list.iter().filter(|split| split.rest != 0);
                own_heads.extend(with_rest.clone().next().map(|_| head));
                completions.extend(with_rest.map(|split| {
                    (split.rest as usize, Completion { corner, slot, score: split.score })
                }));
                corners.extend(
                    ((corner as usize) < nonterminal_count).then_some((head.index(), corner)),
                );
                splits.insert((corner, head), list);
            }
            heads.push(own_heads);
            unary.push(own_unary);
        }
        Some(Self {
            nonterminal_count,
            completions: Groups::collect(prefixes.len(), completions.iter().copied()),
            corners: Groups::collect(nonterminal_count, corners.iter().copied()),
            largest_gain: scores
                .iter()
                .chain(&empty)
                .fold(0.0, |largest, &score| score.max(largest)),
            whole: exact.iter().all(|&exact| exact),
            words,
            empty,
            prefixes,
            heads,
            unary,
            splits,
        })
    }

    pub fn category_count(&self) -> usize {
        self.nonterminal_count + self.words.len()
    }
}

/// `None` if deriving nothing can be made better without bound.
fn empty_scores<W: Weight>(
    grammar: &Grammar<W>,
    yields: &Groups<Category>,
    scores: &[f32],
) -> Option<Vec<f32>> {
    let count = grammar.nonterminal_count();
    if !yields.iter().any(<[Category]>::is_empty) {
        return Some(vec![IMPOSSIBLE; count]);
    }
    let mut forest = Forest::default();
    (1..=count).for_each(|node| {
        forest.add_edge(Forest::<Tropical>::GOAL, Tropical::one(), [NodeId::at(node)])
    });
    for ((rule, symbols), &score) in grammar.rules.iter().zip(yields.iter()).zip(scores) {
        if symbols.iter().all(|&category| (category as usize) < count) {
            let cost = Tropical::from_number(&f64::from(-score).into()).ok()?;
            forest.add_edge(
                NodeId(rule.head.0 + 1),
                cost,
                symbols.iter().map(|&category| NodeId(category + 1)),
            );
        }
    }
    Some(forest.best_weights().ok()?[1..].iter().map(|cost| cost.score() as f32).collect())
}

/// The trie given by each node's parent and category, and each node's new number.
fn in_pre_order(
    nodes: &[(u32, Category)],
    empty_of: impl Fn(Category) -> f32,
) -> (Vec<Prefix>, Vec<u32>) {
    let mut sizes = vec![1; nodes.len()];
    (1..nodes.len()).rev().for_each(|node| sizes[nodes[node].0 as usize] += sizes[node]);
    let root = Prefix { category: 0, parent: 0, depth: 0, skip: nodes.len() as u32, empty: 0.0 };
    let (mut prefixes, mut numbers, mut next_child) =
        (vec![root; nodes.len()], vec![0; nodes.len()], vec![1; nodes.len()]);
    for (node, &(parent, category)) in nodes.iter().enumerate().skip(1) {
        let number = next_child[parent as usize];
        next_child[parent as usize] += sizes[node];
        (numbers[node], next_child[node]) = (number, number + 1);
        let (parent, above) =
            (numbers[parent as usize], prefixes[numbers[parent as usize] as usize]);
        prefixes[number as usize] = Prefix {
            category,
            parent,
            depth: above.depth + 1,
            skip: number + sizes[node],
            empty: above.empty + empty_of(category),
        };
    }
    (prefixes, numbers)
}
