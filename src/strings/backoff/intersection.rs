//! The intersection of two models, as one model with the n-grams of both.
//!
//! A word that neither lists after a history backs off in both, so the product of their back-off
//! weights is right for it. Any other gets the product of its two weights. That takes one step in
//! each model for each n-gram, where a product of their machines would pair all their forks.

use super::{Backoff, Gram, GramId, ROOT, Trie};
use crate::base::Result;
use crate::symbol::Symbol;
use crate::weight::Weight;

impl<W: Weight> Backoff<W> {
    /// Returns the model that gives each sentence the product of two models' weights, unless they
    /// differ in their marks, or in words that one of them must tell from `<unk>` in a history.
    pub fn intersection(&self, other: &Self) -> Result<Option<Self>> {
        let marks = self.trie.marks;
        let fits = |model: &Self, beside: &Self| {
            model.forgets_unknown_words()
                || beside.trie.vocabulary().all(|word| model.trie.word_for(word) == word)
        };
        if marks.unknown != other.trie.marks.unknown
            || self.has_end() != other.has_end()
            || !fits(self, other)
            || !fits(other, self)
        {
            return Ok(None);
        }

        let mut trie = Trie::with_capacity(self.trie.len().max(other.trie.len()));
        for model in [self, other] {
            let mut numbers = vec![ROOT];
            for Gram { history, word } in model.trie.ids().map(|id| model.trie[id]) {
                numbers.push(trie.insert(numbers[history.index()], word));
                trie.check_size()?;
            }
        }
        trie.settle();

        let lengths = trie.lengths();
        let mut weights = vec![W::one(); trie.len()];
        let mut back_weights = weights.clone();
        for model in [self, other] {
            // For each n-gram, this is its longest ending in the model.
            let mut endings = vec![ROOT];
            for id in trie.ids() {
                let Gram { history, word } = trie[id];
                let (weight, ending) = model.step_by_any(endings[history.index()], word);
                weights[id.index()] = weights[id.index()].times(&weight);
                if model.link(ending).length == lengths[id.index()]
                    && let Some(back_weight) = model.back_weight(ending)
                {
                    back_weights[id.index()] = back_weights[id.index()].times(back_weight);
                }
                endings.push(ending);
            }
        }
        Ok(Some(Self {
            trie: trie.into(),
            order: self.order.max(other.order),
            weights,
            back_weights,
        }))
    }

    /// Does as [`Self::step`] does for a mark or any symbol. One without a weight leads to the root.
    fn step_by_any(&self, history: GramId, symbol: Symbol) -> (W, GramId) {
        let is_mark = symbol == self.trie.marks.begin || symbol == self.trie.marks.end;
        let word = if is_mark { symbol } else { self.trie.word_for(symbol) };
        self.step(history, word).unwrap_or((W::zero(), ROOT))
    }

    /// Tells whether `<unk>` is at most a single word, after which the history is empty.
    fn forgets_unknown_words(&self) -> bool {
        let is_plain = |id: GramId| self.trie[id].history == ROOT && self.state_after(id) == ROOT;
        self.trie.ids().filter(|&id| self.trie[id].word == self.trie.marks.unknown).all(is_plain)
    }
}
