//! Lexical weights: how well the words of a rule translate each other, one by one (Koehn, Och and
//! Marcu, "Statistical phrase-based translation").

use rustc_hash::FxHashMap;

use super::{Link, Pair};
use crate::base::Groups;
use crate::symbol::Symbol;

/// How often words are linked. A word without a link counts as linked to ε.
#[derive(Default)]
pub struct Lexicon {
    /// The number of links between each source word and target word.
    couples: FxHashMap<[Symbol; 2], u32>,
    /// The sum over the couples of each word, on each side.
    totals: [FxHashMap<Symbol, u32>; 2],
}

/// Lists the two positions of each link of a pair, and then each word without one.
fn couples(pair: &Pair, links: &[Link]) -> Vec<[Option<usize>; 2]> {
    let mut is_linked = pair.each_ref().map(|half| vec![false; half.words.len()]);
    let mut all = Vec::new();
    for &[source, target] in links {
        is_linked[0][source as usize] = true;
        is_linked[1][target as usize] = true;
        all.push([Some(source as usize), Some(target as usize)]);
    }
    let unlinked = |side: usize| {
        let is_linked = &is_linked[side];
        (0..is_linked.len()).filter(move |&at| !is_linked[at])
    };
    all.extend(unlinked(0).map(|source| [Some(source), None]));
    all.extend(unlinked(1).map(|target| [None, Some(target)]));
    all
}

/// Returns the words at two positions, with ε for a missing one.
fn words(pair: &Pair, couple: [Option<usize>; 2]) -> [Symbol; 2] {
    [0, 1].map(|side| couple[side].map_or(Symbol::EPSILON, |at| pair[side].words[at]))
}

impl Lexicon {
    /// Counts the links of a text.
    pub fn new(pairs: &[Pair], alignments: &Groups<Link>) -> Self {
        let mut lexicon = Self::default();
        for (pair, links) in pairs.iter().zip(alignments.iter()) {
            if links.is_empty() {
                continue;
            }
            for couple in couples(pair, links) {
                let words = words(pair, couple);
                *lexicon.couples.entry(words).or_default() += 1;
                for (totals, word) in lexicon.totals.iter_mut().zip(words) {
                    *totals.entry(word).or_default() += 1;
                }
            }
        }
        lexicon
    }

    /// Returns, for each side of one of the pairs, the sums of the scores of its first words, from none
    /// to all. A word's score is the logarithm of its mean chance given those that it is linked to.
    pub fn running_scores(&self, pair: &Pair, links: &[Link]) -> [Vec<f64>; 2] {
        let couples = couples(pair, links);
        [0, 1].map(|side| {
            let length = pair[side].words.len();
            let mut sums = vec![0.0; length];
            let mut link_counts = vec![0.0; length];
            for &couple in &couples {
                let Some(at) = couple[side] else { continue };
                let words = words(pair, couple);
                let given = self.totals[1 - side][&words[1 - side]];
                sums[at] += f64::from(self.couples[&words]) / f64::from(given);
                link_counts[at] += 1.0;
            }
            let mut running = vec![0.0];
            for at in 0..length {
                running.push(running[at] + f64::ln(sums[at] / link_counts[at]));
            }
            running
        })
    }
}
