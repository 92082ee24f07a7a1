//! The weights of parts of sentences, for a search that joins them in any order.
//!
//! The first words of a part cannot be weighed until the words before them are known. They stay
//! *pending*, with the weight that they have on their own as a guess. Pending ends as soon as no
//! n-gram reaches further left than the part does, which in a sparse model is after a word or two.
//! Two parts with the same pending words and the same history at their end then behave alike in every
//! sentence (Li and Khudanpur, "A scalable decoder for parsing-based machine translation with
//! equivalent language model state maintenance").

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Backoff, GramId, ROOT};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// All that a model needs to know about a part of a sentence.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Boundary {
    /// The model's words for its pending symbols.
    pending: SmallVec<[Symbol; 4]>,
    /// Whether a further word would be pending too.
    is_open: bool,
    /// The history at its end.
    history: GramId,
}

/// A part of a sentence that is being put together, from left to right.
pub struct Fragment<W> {
    /// What it shows to its neighbours.
    pub boundary: Boundary,
    /// The product of the weights that became certain while it was put together.
    pub certain: W,
    /// The guess for its pending words.
    pub guess: W,
}

/// A model that weighs parts of sentences.
pub struct Fragments<W> {
    model: Arc<Backoff<W>>,
    /// For each n-gram, whether a longer one ends with it. This is unknown if the model lacks the
    /// ending of some n-gram, as a pruned one may.
    is_extended: Option<Vec<bool>>,
}

impl<W: Weight> Fragments<W> {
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

    /// Returns the empty part, which anything may come before.
    #[inline]
    pub fn part(&self) -> Fragment<W> {
        let boundary =
            Boundary { pending: SmallVec::new(), is_open: self.model.order > 1, history: ROOT };
        Fragment { boundary, certain: W::one(), guess: W::one() }
    }

    /// Returns the beginning of a sentence.
    pub fn beginning(&self) -> Fragment<W> {
        let boundary =
            Boundary { pending: SmallVec::new(), is_open: false, history: self.model.start() };
        Fragment { boundary, ..self.part() }
    }

    /// Ends a sentence. Nothing follows, so all sentences then have one boundary.
    pub fn end(&self, sentence: &mut Fragment<W>) {
        let history = std::mem::replace(&mut sentence.boundary.history, ROOT);
        sentence.certain = sentence.certain.times(&self.model.final_weight(history));
    }

    /// Adds a symbol.
    #[inline]
    pub fn add_symbol(&self, fragment: &mut Fragment<W>, symbol: Symbol) {
        self.add_word(fragment, self.model.trie.word_for(symbol));
    }

    /// Adds a part, of whose weight only that of the pending words is still to come.
    #[inline]
    pub fn add_part(&self, fragment: &mut Fragment<W>, part: &Boundary) {
        for &word in &part.pending {
            self.add_word(fragment, word);
        }
        if !part.is_open {
            fragment.boundary.is_open = false;
            fragment.boundary.history = part.history;
        }
    }

    #[inline]
    fn add_word(&self, fragment: &mut Fragment<W>, word: Symbol) {
        let boundary = &mut fragment.boundary;
        let Some((weight, gram)) = self.model.step(boundary.history, word) else {
            fragment.certain = W::zero();
            return;
        };
        boundary.history = self.model.state_after(gram);
        if !boundary.is_open {
            fragment.certain = fragment.certain.times(&weight);
            return;
        }
        // A longer history may yet allow a word that has no weight on its own.
        if !weight.is_zero() {
            fragment.guess = fragment.guess.times(&weight);
        }
        boundary.pending.push(word);
        let count = boundary.pending.len();
        let reaches_further = |is_extended: &Vec<bool>| {
            usize::from(self.model.link(gram).length) == count && is_extended[gram.index()]
        };
        boundary.is_open =
            count + 1 < self.model.order && self.is_extended.as_ref().is_none_or(reaches_further);
    }
}
