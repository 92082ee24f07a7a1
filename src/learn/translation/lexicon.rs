//! Lexical weights: how well the words of a rule translate each other, one by one (Koehn, Och and
//! Marcu, "Statistical phrase-based translation").

use rustc_hash::FxHashMap;

use super::{Link, Pair};
use crate::base::Groups;
use crate::symbol::Symbol;

/// How often words are linked. A word without a link counts as linked to ε.
#[derive(Default)]
pub struct Lexicon {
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
        is_linked[side].iter().enumerate().filter(|own| !own.1).map(|own| Some(own.0))
    };
    all.extend(unlinked(0).map(|source| [source, None]));
    all.extend(unlinked(1).map(|target| [None, target]));
    all
}

fn words(pair: &Pair, couple: [Option<usize>; 2]) -> [Symbol; 2] {
    [0, 1].map(|side| couple[side].map_or(Symbol::EPSILON, |at| pair[side].words[at]))
}

impl Lexicon {
    /// Counts the links of a text.
    pub fn new(pairs: &[Pair], alignments: &Groups<Link>) -> Self {
        let mut lexicon = Self::default();
        for (pair, links) in
            pairs.iter().zip(alignments.iter()).filter(|(_, links)| !links.is_empty())
        {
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
            let mut chances = vec![(0.0, 0.0); pair[side].words.len()];
            for &couple in &couples {
                let Some(at) = couple[side] else { continue };
                let words = words(pair, couple);
                chances[at].0 += f64::from(self.couples[&words])
                    / f64::from(self.totals[1 - side][&words[1 - side]]);
                chances[at].1 += 1.0;
            }
            let mut running = vec![0.0];
            for (at, (sum, count)) in chances.into_iter().enumerate() {
                running.push(running[at] + f64::ln(sum / count));
            }
            running
        })
    }
}
