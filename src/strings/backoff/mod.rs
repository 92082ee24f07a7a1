//! Back-off n-gram models, as acceptors of sentences with one path for each.
//!
//! A state is a history. It lists some words, each with a weight. For any other word it *backs off*:
//! it multiplies by its back-off weight, and asks the longest shorter history. An ε-transition
//! cannot say "any other word", and listing every word in every state would be far too large.
//!
//! So a model is a leaf of its own in an expression, and has just one algorithm: its product with a
//! transducer, in [`product`]. That product is an ordinary transducer with the same paths. The
//! model's own states are its product with Σ*, so every other algorithm works on it unchanged.
//! The two commonest questions have shortcuts: the weight of a [`sentence`], and the [`best`] path
//! through a lattice.

mod best;
mod forks;
mod intersection;
mod product;
mod sentence;
#[cfg(test)]
mod tests;
mod trie;

use std::sync::Arc;

pub use trie::{BATCH, Gram, GramId, MOST_WORDS, Marks, ROOT, Trie};

use super::{Builder, StateId, Transducer, Transition};
use crate::base::{Numbering, Result};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A back-off model. Its weights need not be probabilities.
#[derive(Debug)]
pub struct Backoff<W> {
    /// The n-grams.
    pub trie: Arc<Trie>,
    /// The greatest length that an n-gram may have. One of that length is no history.
    pub order: usize,
    /// For each n-gram, the weight of its last word after the others. It may be zero.
    pub weights: Vec<W>,
    /// For each n-gram, the weight of backing off from it. Those past the end are one.
    pub back_weights: Vec<W>,
}

impl<W: Weight> Backoff<W> {
    /// Returns the link of an n-gram.
    #[inline]
    fn link(&self, gram: GramId) -> &trie::Link {
        &self.trie.links()[gram.index()]
    }

    /// Returns the weight of backing off from a history, unless that is one.
    #[inline]
    pub fn back_weight(&self, history: GramId) -> Option<&W> {
        let weight = self.back_weights.get(history.index())?;
        (*weight != W::one() && usize::from(self.link(history).length) < self.order)
            .then_some(weight)
    }

    /// Returns the weight of backing off from a history, even if that is one.
    pub fn back_factor(&self, history: GramId) -> W {
        self.back_weight(history).map_or_else(W::one, W::clone)
    }

    /// Returns the weight of one of its own words after a history, and the n-gram that lists it.
    #[inline]
    pub fn step(&self, mut history: GramId, word: Symbol) -> Option<(W, GramId)> {
        let mut factor = W::one();
        loop {
            let link = self.link(history);
            if link.may_list(word)
                && let Some(found) = self.trie.find(history, word)
            {
                return Some((factor.times(&self.weights[found.index()]), found));
            }
            if history == ROOT {
                return None;
            }
            if let Some(weight) = self.back_weight(history) {
                factor = factor.times(weight);
            }
            history = link.shorter;
        }
    }

    /// Returns the state after an n-gram: its longest ending that makes a difference to what follows.
    #[inline]
    pub(super) fn state_after(&self, mut gram: GramId) -> GramId {
        while gram != ROOT && !self.link(gram).has_followers() && self.back_weight(gram).is_none() {
            gram = self.link(gram).shorter;
        }
        gram
    }

    /// Returns the state at the start of a sentence.
    pub(super) fn start(&self) -> GramId {
        self.state_after(self.trie.find(ROOT, self.trie.marks.begin).unwrap_or(ROOT))
    }

    /// Tells whether it weighs the end of a sentence.
    fn has_end(&self) -> bool {
        self.trie.find(ROOT, self.trie.marks.end).is_some()
    }

    /// Returns the weight of ending a sentence after a history.
    pub(super) fn final_weight(&self, history: GramId) -> W {
        match self.step(history, self.trie.marks.end) {
            Some((weight, _)) if self.has_end() => weight,
            _ => W::one(),
        }
    }

    /// Tells whether some weight is negative.
    pub fn is_signed(&self) -> bool {
        self.weights.iter().chain(&self.back_weights).any(W::is_negative)
    }

    /// Returns the same n-grams with converted weights. `convert` is not applied to zero.
    pub fn map_weights<V: Weight>(&self, convert: &dyn Fn(&W) -> Result<V>) -> Result<Backoff<V>> {
        let converted = |weights: &[W]| -> Result<Vec<V>> {
            weights
                .iter()
                .map(|own| if own.is_zero() { Ok(V::zero()) } else { convert(own) })
                .collect()
        };
        Ok(Backoff {
            trie: self.trie.clone(),
            order: self.order,
            weights: converted(&self.weights)?,
            back_weights: converted(&self.back_weights)?,
        })
    }

    /// Returns the ordinary machine in which backing off is a transition that reads `label` and
    /// writes nothing. It may also back off for a word that is listed, and so has more paths.
    pub fn with_back_transitions(&self, label: Label) -> Result<Transducer<W>> {
        let mut states = Numbering::default();
        let mut builder = Builder::with_states(0);
        builder.initial.push((StateId(states.number(self.start())), W::one()));
        while let Some(&history) = states.keys().get(builder.finals.len()) {
            let source = builder.add_state();
            let mut state_after = |gram| StateId(states.number(self.state_after(gram)));
            for &gram in self.trie.followers(history) {
                let weight = self.weights[gram.index()].clone();
                let word = self.trie[gram].word.into();
                builder.add(source, Transition::new(word, word, weight, state_after(gram)));
            }
            if history != ROOT {
                let weight = self.back_factor(history);
                let shorter = state_after(self.link(history).shorter);
                builder.add(source, Transition::new(label, Label::EPSILON, weight, shorter));
            }
            if !self.has_end() || self.trie.find(history, self.trie.marks.end).is_some() {
                builder.add_final(source, self.final_weight(history));
            }
            builder.check_size(0)?;
        }
        Ok(builder.finish().trim())
    }
}
