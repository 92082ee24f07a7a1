//! The rules of a whole text, counted, with their features.
//!
//! Each side of a rule is numbered on its own, in a form that does not depend on the other: a gap has
//! the label of its constituent, and no number. The counts of those forms are what the relative
//! frequencies divide by. A *frame* has the rest: the states, and the order of the gaps in the target.

use std::ops::Range;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::cuts::{self, Cut, Phrase};
use super::lexicon::Lexicon;
use super::{Half, Link, Pair};
use crate::base::{Groups, Numbering, Result, limits};
use crate::symbol::Symbol;
use crate::trees::{Links, Node, NonterminalId, Term, check_rule_count};

/// The names of the features of a rule, in their order.
pub const RULE_FEATURES: [&str; 5] = ["Forward", "Backward", "LexForward", "LexBackward", "Rarity"];

/// So many pairs are one task.
const BATCH: usize = 128;
/// So many batches are held at once.
const BATCHES: usize = 16;

/// A state, as the label of its constituent on each side. A string has ε.
pub type State = [Symbol; 2];

/// Which rules are kept.
#[derive(Clone, Copy, Debug)]
pub struct Pruning {
    /// A rule with gaps must occur at least so many times.
    pub least_count: usize,
    /// Of the rules with one source, so many of the most frequent are kept.
    pub translations: usize,
}

/// All of a rule but its two sides.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    /// The state of the whole.
    head: State,
    /// The gaps, in the order of the source.
    gaps: SmallVec<[Gap; 2]>,
}

/// A gap of a rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Gap {
    /// The state that fills it.
    state: State,
    /// Its place among the gaps of the target.
    place: u32,
}

/// The occurrences of rules in some pairs.
#[derive(Default)]
struct Batch {
    /// The frame of each occurrence.
    frames: Vec<Frame>,
    /// Its form on each side.
    sides: [Groups<Node>; 2],
    /// The lexical score of the words on each side.
    scores: Vec<[f32; 2]>,
}

/// Returns the label of a phrase's constituent.
fn label(half: &Half, phrase: &Phrase) -> Symbol {
    half.tree.as_ref().map_or(Symbol::EPSILON, |tree| tree.nodes()[phrase.nodes.start].0)
}

/// Appends one side of a rule, whose gaps are in order. A string gets no root.
fn write_side(half: &Half, whole: &Phrase, gaps: &[&Phrase], nodes: &mut Vec<Node>) {
    let range = |phrase: &Phrase| {
        if half.tree.is_some() { phrase.nodes.clone() } else { phrase.words.clone() }
    };
    let node = |at: usize| match &half.tree {
        Some(tree) => Node::Label(tree.nodes()[at].0, tree.nodes()[at].1),
        None => Node::Label(half.words[at], 0),
    };
    let mut next = range(whole).start;
    for gap in gaps {
        nodes.extend((next..range(gap).start).map(node));
        nodes.push(Node::Link(label(half, gap).number(), 0));
        next = range(gap).end;
    }
    nodes.extend((next..range(whole).end).map(node));
}

impl Batch {
    /// Adds the rules of a pair.
    fn add(&mut self, pair: &Pair, links: &[Link], lexicon: &Lexicon) {
        if links.is_empty() {
            return;
        }
        let running = lexicon.running_scores(pair, links);
        let state = |cut: &Cut| [0, 1].map(|side| label(&pair[side], &cut[side]));
        let mut nodes = Vec::new();
        cuts::rules(pair, links, &mut |cut, gaps| {
            let mut gaps = SmallVec::<[&Cut; 8]>::from_slice(gaps);
            let mut scores = [0.0; 2];
            for side in [1, 0] {
                gaps.sort_unstable_by_key(|gap| gap[side].words.start);
                let phrases: SmallVec<[&Phrase; 8]> = gaps.iter().map(|gap| &gap[side]).collect();
                write_side(&pair[side], &cut[side], &phrases, &mut nodes);
                self.sides[side].push(nodes.drain(..));
                let score = |phrase: &Phrase| {
                    running[side][phrase.words.end] - running[side][phrase.words.start]
                };
                scores[side] =
                    (score(&cut[side]) - phrases.into_iter().map(score).sum::<f64>()) as f32;
            }
            let place = |gap: &Cut| {
                gaps.iter().filter(|own| own[1].words.start < gap[1].words.start).count() as u32
            };
            self.frames.push(Frame {
                head: state(cut),
                gaps: gaps.iter().map(|gap| Gap { state: state(gap), place: place(gap) }).collect(),
            });
            self.scores.push(scores);
        });
    }
}

/// The forms of one side, and how often each occurs.
#[derive(Default)]
struct Forms {
    /// The distinct forms.
    forms: Numbering<Box<[Node]>>,
    /// The number of occurrences of each.
    counts: Vec<u32>,
}

impl Forms {
    /// Counts one side of the rules of some batches, and returns the number of each.
    fn count(&mut self, batches: &[Batch], side: usize) -> Vec<u32> {
        let mut numbers = Vec::new();
        for form in batches.iter().flat_map(|batch| batch.sides[side].iter()) {
            let number = self.forms.find(form).unwrap_or_else(|| self.forms.number(form.into()));
            self.counts.resize(self.forms.len(), 0);
            self.counts[number as usize] += 1;
            numbers.push(number);
        }
        numbers
    }
}

/// A rule, by the numbers of its parts.
#[derive(Clone, Copy)]
struct Counted {
    /// The number of its form on each side.
    sides: [u32; 2],
    /// The number of its frame.
    frame: u32,
    /// The number of its occurrences.
    count: u32,
    /// The best lexical scores that it has had.
    scores: [f32; 2],
}

/// An extracted rule.
pub struct Extracted {
    /// The number of its state.
    pub head: NonterminalId,
    /// The state of each gap, in the order of the source.
    pub links: Links,
    /// Its source and its target.
    pub terms: [Term; 2],
    /// The value of each of [`RULE_FEATURES`].
    pub features: [f64; 5],
}

/// The rules of a parallel text.
pub struct Table {
    /// Whether each side has trees.
    pub has_trees: [bool; 2],
    /// The states.
    pub(super) states: Numbering<State>,
    /// The words of the sources.
    pub(super) words: Numbering<Symbol>,
    /// The labels of the sources' inner nodes.
    pub(super) labels: Numbering<Symbol>,
    /// The distinct frames.
    frames: Numbering<Frame>,
    /// The forms of each side.
    forms: [Forms; 2],
    /// The rules, with those of one source together.
    rules: Vec<Counted>,
}

impl Table {
    /// Extracts the rules of a text, whose pairs all have trees on the same sides.
    pub fn extract(pairs: &[Pair], alignments: &Groups<Link>, pruning: Pruning) -> Result<Self> {
        let mut table = Self {
            has_trees: [0, 1].map(|side| pairs.iter().any(|pair| pair[side].tree.is_some())),
            states: Numbering::default(),
            words: Numbering::default(),
            labels: Numbering::default(),
            frames: Numbering::default(),
            forms: Default::default(),
            rules: Vec::new(),
        };
        table.count(pairs, alignments)?;
        table.prune(pruning);
        check_rule_count(table.rules.len())?;
        for frame in table.frames.keys() {
            for state in frame.gaps.iter().map(|gap| gap.state).chain([frame.head]) {
                table.states.number(state);
            }
        }
        for [source, _] in pairs {
            for &word in &source.words {
                table.words.number(word);
            }
            for &(label, arity) in source.tree.iter().flat_map(|tree| tree.nodes()) {
                if arity > 0 {
                    table.labels.number(label);
                }
            }
        }
        Ok(table)
    }

    /// Counts the rules of all pairs. Batches are cut on all threads, and then numbered in order.
    fn count(&mut self, pairs: &[Pair], alignments: &Groups<Link>) -> Result<()> {
        let lexicon = Lexicon::new(pairs, alignments);
        let batch = |&first: &usize| {
            let mut batch = Batch::default();
            for at in (first..pairs.len()).take(BATCH) {
                batch.add(&pairs[at], &alignments[at], &lexicon);
            }
            batch
        };
        let mut numbers = Numbering::default();
        let firsts: Vec<usize> = (0..pairs.len()).step_by(BATCH).collect();
        for firsts in firsts.chunks(BATCHES) {
            let batches: Vec<Batch> = firsts.par_iter().map(batch).collect();
            let [sources, targets] = &mut self.forms;
            let (sources, targets) =
                rayon::join(|| sources.count(&batches, 0), || targets.count(&batches, 1));
            let others =
                batches.into_iter().flat_map(|batch| batch.frames.into_iter().zip(batch.scores));
            for ((source, target), (frame, scores)) in sources.into_iter().zip(targets).zip(others)
            {
                let frame = self.frames.number(frame);
                let number = numbers.number([source, target, frame]) as usize;
                self.rules.resize(
                    numbers.len(),
                    Counted { sides: [source, target], frame, count: 0, scores },
                );
                let rule = &mut self.rules[number];
                rule.count += 1;
                rule.scores = [0, 1].map(|side| rule.scores[side].max(scores[side]));
            }
            limits::within(
                self.rules.len(),
                limits::GRAMMAR_SIZE.times(10),
                "distinct rules in this text",
            )?;
        }
        Ok(())
    }

    /// Keeps the rules that are frequent enough, sorted by source and with the best first.
    fn prune(&mut self, pruning: Pruning) {
        let frames = self.frames.keys();
        self.rules.retain(|rule| {
            rule.count as usize >= pruning.least_count
                || frames[rule.frame as usize].gaps.is_empty()
        });
        let score = |rule: &Counted| rule.scores[0] + rule.scores[1];
        self.rules.par_sort_by(|one, other| {
            (one.sides[0], other.count)
                .cmp(&(other.sides[0], one.count))
                .then(score(other).total_cmp(&score(one)))
        });
        let by_source = self.rules.chunk_by(|one, other| one.sides[0] == other.sides[0]);
        self.rules =
            by_source.flat_map(|rules| rules.iter().take(pruning.translations)).copied().collect();
    }

    /// Returns the number of rules.
    pub fn len(&self) -> usize {
        self.rules.len()
    }

    /// Returns the term for some nodes on one side, which has a root over them if it is a string.
    pub(super) fn term(
        &self,
        side: usize,
        category: &str,
        nodes: impl ExactSizeIterator<Item = Node>,
    ) -> Term {
        let label =
            if self.has_trees == [false; 2] { Symbol::named(category) } else { Symbol::EPSILON };
        let root = (!self.has_trees[side]).then_some(Node::Label(label, nodes.len() as u32));
        root.into_iter().chain(nodes).collect()
    }

    /// Returns the term on one side of a rule, whose links are numbered in the order of the source.
    fn rule_term(&self, rule: &Counted, side: usize) -> Term {
        let gaps = &self.frames.keys()[rule.frame as usize].gaps;
        let form = &self.forms[side].forms.keys()[rule.sides[side] as usize];
        let mut next_place = 0;
        let numbered = form.iter().map(|&node| {
            let Node::Link(..) = node else { return node };
            let place = next_place;
            next_place += 1;
            if side == 0 {
                return Node::Link(place, 0);
            }
            Node::Link(gaps.iter().position(|gap| gap.place == place).unwrap_or(0) as u32, 0)
        });
        self.term(side, "X", numbered)
    }

    /// Returns a rule's value of each of [`RULE_FEATURES`].
    fn features(&self, rule: &Counted) -> [f64; 5] {
        let count = f64::from(rule.count);
        let given = |side: usize| {
            (count / f64::from(self.forms[side].counts[rule.sides[side] as usize])).ln()
        };
        let [source_score, target_score] = rule.scores.map(f64::from);
        let features = [given(0), given(1), target_score, source_score, (1.0 - count).exp()];
        // A file then holds just these values in few digits. Adding zero takes the sign off a zero.
        features.map(|value| (value * 1e4).round() / 1e4 + 0.0)
    }

    /// Lists some of the rules. Those with one source share its term.
    pub fn rules(&self, positions: Range<usize>) -> impl Iterator<Item = Extracted> {
        let mut last: Option<(u32, Term)> = None;
        self.rules[positions].iter().map(move |rule| {
            last.take_if(|(form, _)| *form != rule.sides[0]);
            let (_, source) = last.get_or_insert_with(|| (rule.sides[0], self.rule_term(rule, 0)));
            let frame = &self.frames.keys()[rule.frame as usize];
            let number = |state: &State| NonterminalId(self.states.find(state).unwrap_or(0));
            Extracted {
                head: number(&frame.head),
                links: frame.gaps.iter().map(|gap| number(&gap.state)).collect(),
                terms: [source.clone(), self.rule_term(rule, 1)],
                features: self.features(rule),
            }
        })
    }
}
