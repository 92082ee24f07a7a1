//! The weight of one sentence.
//!
//! Word by word, each lookup would wait for the one before. So the n-grams of one length are looked
//! up at all positions together, from those that are one shorter. That takes up to one lookup for
//! each word and each length, but their waits for memory overlap, and no link is needed.

use super::{Backoff, Gram, GramId, ROOT};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// What is known of one word of a sentence.
struct Position<W> {
    /// The longest listed n-gram so far that ends here, or the root if none does.
    longest: GramId,
    /// The weight of backing off from the histories that are too long for that n-gram.
    factor: W,
}

impl<W: Weight> Backoff<W> {
    /// Returns the weight of a sentence, or else the number of its symbols that have a path.
    pub fn weigh(&self, sentence: &[Symbol]) -> Result<W, usize> {
        let marks = self.trie.marks;
        let mut grams = Vec::with_capacity(sentence.len() + 2);
        for &word in [marks.begin].iter().chain(sentence) {
            grams.push(Gram { history: ROOT, word });
        }
        if self.has_end() {
            grams.push(Gram { history: ROOT, word: marks.end });
        }
        let mut found = Vec::new();
        self.trie.find_all(&grams, &mut found);
        for at in 1..=sentence.len() {
            if found[at] == ROOT || grams[at].word == marks.begin || grams[at].word == marks.end {
                grams[at].word = marks.unknown;
                found[at] = self.trie.find(ROOT, marks.unknown).unwrap_or(ROOT);
            }
        }

        let mut positions: Vec<_> =
            found.iter().map(|&longest| Position { longest, factor: W::one() }).collect();
        for _ in 1..self.order {
            self.lengthen(&mut grams, &mut found, &mut positions);
        }
        let mut total = W::one();
        for (read, Position { longest, factor }) in positions[1..].iter().enumerate() {
            let weight = factor.times(&self.weights[longest.index()]);
            if *longest == ROOT || weight.is_zero() {
                return Err(read);
            }
            total = total.times(&weight);
        }
        Ok(total)
    }

    /// Goes on to the n-grams that are one word longer than those `found` at each position.
    fn lengthen(&self, grams: &mut [Gram], found: &mut Vec<GramId>, positions: &mut [Position<W>]) {
        for (gram, &before) in grams[1..].iter_mut().zip(&*found) {
            gram.history = before;
        }
        self.trie.find_all(grams, found);
        for ((Gram { history, .. }, gram), position) in grams.iter().zip(found).zip(positions) {
            if *history == ROOT {
                // The history is not listed, so what was found is only the word.
                *gram = ROOT;
            } else if *gram != ROOT {
                *position = Position { longest: *gram, factor: W::one() };
            } else if let Some(weight) = self.back_weights.get(history.index()) {
                position.factor = position.factor.times(weight);
            }
        }
    }
}
