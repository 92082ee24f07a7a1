//! A back-off model as a scorer of parts. A history is one of its n-grams.

use std::sync::Arc;

use super::{Factor, History, Scorer, Step};
use crate::strings::backoff::{Backoff, GramId};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A model, with what tells when a word stops being pending.
pub struct Ngrams<W> {
    model: Arc<Backoff<W>>,
    /// For each n-gram, whether a longer one ends with it. This is unknown if the model lacks the
    /// ending of some n-gram, as a pruned one may.
    is_extended: Option<Vec<bool>>,
}

impl<W: Weight> Ngrams<W> {
    /// Surveys a model, in linear time.
    pub fn new(model: Arc<Backoff<W>>) -> Self {
        let links = model.trie.links();
        let mut is_extended = vec![false; links.len()];
        let mut has_all_endings = true;
        for link in &links[1..] {
            is_extended[link.shorter.index()] = true;
            has_all_endings &= links[link.shorter.index()].length + 1 == link.length;
        }
        Self { is_extended: has_all_endings.then_some(is_extended), model }
    }
}

impl<W: Weight> Factor for Ngrams<W> {
    fn scorer(&self) -> Box<dyn Scorer + '_> {
        Box::new(self)
    }
}

impl<W: Weight> Scorer for &Ngrams<W> {
    fn start(&mut self) -> (History, f64) {
        (self.model.start().0, 0.0)
    }

    fn step(&mut self, history: History, word: Symbol) -> Step {
        let model = &self.model;
        let Some((weight, gram)) = model.step(GramId(history), model.trie.word_for(word)) else {
            return Step::IMPOSSIBLE;
        };
        let longest = model.order.saturating_sub(2) as u16;
        let reach = match &self.is_extended {
            None => longest,
            Some(is_extended) if is_extended[gram.index()] => {
                longest.min(model.trie.links()[gram.index()].length.into())
            }
            Some(_) => 0,
        };
        Step { score: weight.score(), history: model.state_after(gram).0, reach, is_possible: true }
    }

    fn end(&mut self, history: History) -> f64 {
        self.model.final_weight(GramId(history)).score()
    }
}
