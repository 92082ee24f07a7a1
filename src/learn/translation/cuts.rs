//! The rules that one aligned pair allows.
//!
//! A *cut* is a source phrase and a target phrase with some link between them, and none from either to
//! the rest of the pair. A rule is a cut from which smaller ones have been taken out as *gaps*.
//!
//! Between two strings these are Hiero's rules, with its limits (Chiang, "Hierarchical phrase-based
//! translation"). Where a side has a tree, its phrase must be a constituent. The cuts then form a tree
//! themselves, each with its children as gaps is a minimal rule, and a few of those are also joined
//! (Galley and others, "Scalable inference and training of context-rich syntactic translation models").

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Half, Link, Pair};
use crate::symbol::Symbol;
use crate::trees::Tree;

/// Between strings, a cut has at most so many words on each side.
const LONGEST_PHRASE: usize = 10;
/// Between strings, a rule's source has at most so many words and gaps.
const LONGEST_SOURCE: usize = 5;
/// With a tree, a rule joins at most so many minimal ones.
const MOST_JOINED: usize = 3;
/// A minimal rule with more gaps is joined with none below it, since the choices would be too many.
const MOST_GAPS_JOINED: usize = 8;

/// One side of a cut.
#[derive(Clone)]
pub struct Phrase {
    /// The positions of its words.
    pub words: Range<usize>,
    /// The positions of its nodes, if this side has a tree.
    pub nodes: Range<usize>,
}

/// A source phrase and a target phrase.
pub type Cut = [Phrase; 2];

/// Takes a rule, as a cut and its gaps.
pub type Emit<'a> = &'a mut dyn FnMut(&Cut, &[&Cut]);

/// For each word of each side, the stretch of the other side that its links reach.
struct Reach([Vec<Option<Range<usize>>>; 2]);

/// Returns the least stretch that holds all of some.
fn hull<'a>(stretches: impl IntoIterator<Item = &'a Range<usize>>) -> Option<Range<usize>> {
    stretches
        .into_iter()
        .cloned()
        .reduce(|one, other| one.start.min(other.start)..one.end.max(other.end))
}

/// Tells whether one stretch lies inside another.
fn is_within(inner: &Range<usize>, outer: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Reach {
    /// Follows the links of a pair.
    fn new(pair: &Pair, links: &[Link]) -> Self {
        Self([0, 1].map(|side| {
            let mut reach: Vec<Option<Range<usize>>> = vec![None; pair[side].words.len()];
            for link in links {
                let other = link[1 - side] as usize;
                let own = &mut reach[link[side] as usize];
                *own = hull(own.iter().chain([&(other..other + 1)]));
            }
            reach
        }))
    }

    /// Returns the stretch of the other side that some words reach, if that reaches only them.
    fn counterpart(&self, side: usize, words: &Range<usize>) -> Option<Range<usize>> {
        let other = hull(self.0[side][words.clone()].iter().flatten())?;
        let back = hull(self.0[1 - side][other.clone()].iter().flatten())?;
        is_within(&back, words).then_some(other)
    }
}

/// Reports each rule of a pair that has some links.
pub fn rules(pair: &Pair, links: &[Link], emit: Emit) {
    let reach = Reach::new(pair, links);
    match pair.iter().enumerate().find_map(|(side, half)| Some((side, half.tree.as_ref()?))) {
        Some((side, tree)) => tree_rules(&constituent_cuts(pair, &reach, side, tree), side, emit),
        None => string_rules(&reach, emit),
    }
}

/// A cut between two strings.
struct StringCut {
    /// Its two phrases.
    phrases: Cut,
    /// The number of its source words that have a link.
    linked_words: usize,
}

impl StringCut {
    /// Returns the positions of its source words.
    fn source(&self) -> &Range<usize> {
        &self.phrases[0].words
    }
}

/// Lists the cuts between two strings that begin and end with a linked word, by their first source word.
fn string_cuts(reach: &Reach) -> Vec<StringCut> {
    let sources = &reach.0[0];
    let linked: Vec<usize> = (0..sources.len()).filter(|&at| sources[at].is_some()).collect();
    let mut cuts = Vec::new();
    for (first, &start) in linked.iter().enumerate() {
        let lasts = linked[first..].iter().take_while(|&last| last - start < LONGEST_PHRASE);
        for (linked_words, &last) in (1..).zip(lasts) {
            let source = start..last + 1;
            if let Some(target) = reach.counterpart(0, &source)
                && target.len() <= LONGEST_PHRASE
            {
                let phrases = [source, target].map(|words| Phrase { words, nodes: 0..0 });
                cuts.push(StringCut { phrases, linked_words });
            }
        }
    }
    cuts
}

/// Reports Hiero's rules. Each keeps a linked word, and has up to two gaps that do not touch in the
/// source.
fn string_rules(reach: &Reach, emit: Emit) {
    let cuts = string_cuts(reach);
    for cut in &cuts {
        let words = cut.source();
        if words.len() <= LONGEST_SOURCE {
            emit(&cut.phrases, &[]);
        }
        let from = &cuts[cuts.partition_point(|own| own.source().start < words.start)..];
        let starting_inside = from.iter().take_while(|own| own.source().start < words.end);
        let inside = starting_inside
            .filter(|own| own.source().end <= words.end && own.linked_words < cut.linked_words);
        for first in inside.clone() {
            let left = words.len() - first.source().len() + 1;
            if left <= LONGEST_SOURCE {
                emit(&cut.phrases, &[&first.phrases]);
            }
            for second in inside.clone().filter(|own| own.source().start > first.source().end) {
                if left - second.source().len() < LONGEST_SOURCE
                    && first.linked_words + second.linked_words < cut.linked_words
                {
                    emit(&cut.phrases, &[&first.phrases, &second.phrases]);
                }
            }
        }
    }
}

/// Returns the phrase of each node of a tree that has children, in pre-order.
fn constituents(tree: &Tree) -> Vec<Phrase> {
    let mut all: Vec<Phrase> = Vec::new();
    // Each open node, with the number of its children that are still to end.
    let mut open: Vec<(usize, u32)> = Vec::new();
    let mut words = 0;
    for (at, &(label, arity)) in tree.nodes().iter().enumerate() {
        if arity > 0 {
            open.push((all.len(), arity));
            all.push(Phrase { words: words..words, nodes: at..at });
            continue;
        }
        words += usize::from(label != Symbol::EPSILON);
        while let Some((ended, _)) = open.pop_if(|parent| parent.1 == 1) {
            all[ended].words.end = words;
            all[ended].nodes.end = at + 1;
        }
        if let Some(parent) = open.last_mut() {
            parent.1 -= 1;
        }
    }
    all
}

/// Returns the cuts of a pair in the pre-order of the tree on one side. The first is the whole pair, so
/// a word without a link goes to the highest rule that can hold it.
fn constituent_cuts(pair: &Pair, reach: &Reach, side: usize, tree: &Tree) -> Vec<Cut> {
    let whole = |half: &Half| Phrase {
        words: 0..half.words.len(),
        nodes: 0..half.tree.as_ref().map_or(0, |own| own.nodes().len()),
    };
    let mut cuts = vec![pair.each_ref().map(whole)];
    let own = linked_constituents(reach, side, tree);
    if let [Some(_), Some(target)] = pair.each_ref().map(|half| &half.tree) {
        debug_assert_eq!(side, 0, "the source's tree gives the order");
        cuts.extend(paired_constituents(reach, &own, target));
        return cuts;
    }
    for Linked { phrase, counterpart } in own {
        let other = Phrase { words: counterpart, nodes: 0..0 };
        cuts.push(if side == 0 { [phrase, other] } else { [other, phrase] });
    }
    cuts
}

/// A constituent whose links reach a stretch of the other side that reaches only it.
struct Linked {
    /// The constituent.
    phrase: Phrase,
    /// The positions of the words of that stretch.
    counterpart: Range<usize>,
}

/// Returns the linked constituents below the root of the tree on one side, in pre-order.
fn linked_constituents(reach: &Reach, side: usize, tree: &Tree) -> Vec<Linked> {
    let mut linked = Vec::new();
    for phrase in constituents(tree).into_iter().skip(1) {
        if let Some(counterpart) = reach.counterpart(side, &phrase.words) {
            linked.push(Linked { phrase, counterpart });
        }
    }
    linked
}

/// Returns the cuts between the source's linked constituents and those of the target's tree.
///
/// Several nodes above one another may have the same links. The highest are paired, as are the lowest.
fn paired_constituents(reach: &Reach, sources: &[Linked], target: &Tree) -> Vec<Cut> {
    // The target's constituents are filed under their words from the first linked one to the last.
    let mut chains: FxHashMap<Range<usize>, Vec<Phrase>> = FxHashMap::default();
    for Linked { phrase, counterpart } in linked_constituents(reach, 1, target) {
        if let Some(words) = reach.counterpart(0, &counterpart) {
            chains.entry(words).or_default().push(phrase);
        }
    }

    let mut cuts = Vec::new();
    for chain in sources.chunk_by(|one, other| one.counterpart == other.counterpart) {
        let Some(targets) = chains.get(&chain[0].counterpart) else { continue };
        cuts.push([chain[0].phrase.clone(), targets[0].clone()]);
        if let ([_, .., source], [_, .., target]) = (chain, &targets[..]) {
            cuts.push([source.phrase.clone(), target.clone()]);
        }
    }
    cuts
}

/// Reports the minimal and the joined rules of some cuts, which are in the pre-order of one side.
fn tree_rules(cuts: &[Cut], side: usize, emit: Emit) {
    let mut children = vec![Vec::new(); cuts.len()];
    let mut above: Vec<usize> = Vec::new();
    for (at, cut) in cuts.iter().enumerate() {
        while let Some(&last) = above.last()
            && !is_within(&cut[side].nodes, &cuts[last][side].nodes)
        {
            above.pop();
        }
        if let Some(&parent) = above.last() {
            children[parent].push(at);
        }
        above.push(at);
    }
    for (at, cut) in cuts.iter().enumerate() {
        // Each entry has some gaps, the first that may still be filled, and the number of rules so far.
        let mut pending = vec![(children[at].clone(), 0, 1)];
        while let Some((gaps, first, joined)) = pending.pop() {
            emit(cut, &gaps.iter().map(|&gap| &cuts[gap]).collect::<SmallVec<[_; 8]>>());
            if joined < MOST_JOINED && gaps.len() <= MOST_GAPS_JOINED {
                for filled in first..gaps.len() {
                    let wider =
                        [&gaps[..filled], &children[gaps[filled]], &gaps[filled + 1..]].concat();
                    pending.push((wider, filled, joined + 1));
                }
            }
        }
    }
}
