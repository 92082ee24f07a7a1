//! The weight of one sentence.
//!
//! Word by word, each lookup would wait for the one before. So the n-grams of one length are looked
//! up at all positions together, from those that are one shorter. That takes up to one lookup for
//! each word and each length, but their waits for memory overlap, and no link is needed.

use super::{BATCH, Backoff, Gram, GramId, ROOT};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// What is known of one word of a sentence.
struct Position<W> {
    /// The model's own word.
    word: Symbol,
    /// The n-gram of the current length that ends here, if it is listed.
    gram: Option<GramId>,
    /// The longest listed n-gram so far that ends here.
    longest: Option<GramId>,
    /// The weight of backing off from the histories that are too long for that n-gram.
    factor: W,
}

impl<W: Weight> Backoff<W> {
    /// Returns the weight of a sentence, or else the number of its symbols that have a path.
    pub fn weigh(&self, sentence: &[Symbol]) -> Result<W, usize> {
        let trie = &self.trie;
        let position = |word: Symbol| {
            let gram = trie.find(ROOT, word);
            Position { word, gram, longest: gram, factor: W::one() }
        };
        let mut positions = Vec::with_capacity(sentence.len() + 2);
        positions.push(position(trie.marks.begin));
        for &symbol in sentence {
            let own = position(symbol);
            let is_known =
                own.gram.is_some() && symbol != trie.marks.begin && symbol != trie.marks.end;
            positions.push(if is_known { own } else { position(trie.marks.unknown) });
        }
        if self.has_end() {
            positions.push(position(trie.marks.end));
        }
        for _ in 1..self.order {
            self.lengthen(&mut positions);
        }

        let mut total = W::one();
        for (read, Position { longest, factor, .. }) in positions[1..].iter().enumerate() {
            let weight = factor.times(&self.weights[longest.ok_or(read)?.index()]);
            if weight.is_zero() {
                return Err(read);
            }
            total = total.times(&weight);
        }
        Ok(total)
    }

    /// Goes on to the n-grams that are one word longer.
    fn lengthen(&self, positions: &mut [Position<W>]) {
        // Going backwards, each position still sees the shorter n-gram before it.
        for end in (1..positions.len()).rev().step_by(BATCH) {
            let first = end.saturating_sub(BATCH);
            let wanted = |pair: &[Position<W>]| Gram {
                history: pair[0].gram.unwrap_or(ROOT),
                word: pair[1].word,
            };
            self.trie.warm(positions[first..=end].windows(2).map(wanted));
            for at in (first + 1..=end).rev() {
                let history = positions[at - 1].gram;
                let own = &mut positions[at];
                own.gram = history.and_then(|history| self.trie.find(history, own.word));
                if own.gram.is_some() {
                    own.longest = own.gram;
                    own.factor = W::one();
                } else if let Some(weight) =
                    history.and_then(|history| self.back_weights.get(history.index()))
                {
                    own.factor = own.factor.times(weight);
                }
            }
        }
        positions[0].gram = None;
    }
}
