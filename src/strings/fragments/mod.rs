//! The scores of parts of sentences, for a search that joins them in any order.
//!
//! The first words of a part cannot be scored until the words before them are known. They stay
//! *pending*, with the score that they have on their own as a guess. Under a back-off model, pending
//! ends as soon as no n-gram reaches further left than the part does, which in a sparse model is after
//! a word or two. Two parts with the same pending words and the same history at their end then behave
//! alike in every sentence (Li and Khudanpur, "A scalable decoder for parsing-based machine translation
//! with equivalent language model state maintenance"). Under any other acceptor all words stay pending.
//!
//! A score is the logarithm of a weight. Scores only guide a search, whose results are weighed again.

mod ngrams;
mod subsets;

use smallvec::SmallVec;

use super::{Shape, Side, StringMachine, Transducer};
use crate::base::{Failure, Numbering, Result};
use crate::symbol::Symbol;
use crate::weight::Weight;
use ngrams::Ngrams;
use subsets::Acceptor;

/// What a model remembers of the words so far.
type History = u32;

/// The history of a part that anything may come before.
const UNKNOWN: History = 0;

/// A search remembers two to this power of its steps.
const REMEMBERED_BITS: u32 = 15;

/// What a model makes of a word after a history.
#[derive(Clone, Copy)]
struct Step {
    /// The score of the word.
    score: f64,
    /// The history after it.
    history: History,
    /// The next word is pending too if this one is among the first so many of its part.
    reach: u16,
    /// Whether any words before the history could give this one a weight.
    is_possible: bool,
}

impl Step {
    /// The step for a word that cannot come here.
    const IMPOSSIBLE: Self =
        Self { score: f64::NEG_INFINITY, history: UNKNOWN, reach: 0, is_possible: false };
}

/// A model as one search uses it.
trait Scorer {
    /// Returns the history at the start of a sentence, and the score of starting.
    fn start(&mut self) -> (History, f64);
    /// Reads a word.
    fn step(&mut self, history: History, word: Symbol) -> Step;
    /// Returns the score of ending a sentence.
    fn end(&mut self, history: History) -> f64;
}

/// One of the acceptors whose product is a language model.
trait Factor: Send + Sync {
    /// Starts a search.
    fn scorer(&self) -> Box<dyn Scorer + '_>;
}

/// Several models, whose scores add up.
struct Together<'a> {
    scorers: Vec<Box<dyn Scorer + 'a>>,
    /// Each history, as that of each model.
    histories: Numbering<SmallVec<[History; 2]>>,
}

impl Scorer for Together<'_> {
    fn start(&mut self) -> (History, f64) {
        let starts: Vec<_> = self.scorers.iter_mut().map(|scorer| scorer.start()).collect();
        let history = self.histories.number(starts.iter().map(|start| start.0).collect());
        (history, starts.iter().map(|start| start.1).sum())
    }

    fn step(&mut self, history: History, word: Symbol) -> Step {
        let mut histories = self.histories.keys()[history as usize].clone();
        let mut whole = Step { score: 0.0, history, reach: 0, is_possible: true };
        for (scorer, history) in self.scorers.iter_mut().zip(&mut histories) {
            let step = scorer.step(*history, word);
            *history = step.history;
            whole.score += step.score;
            whole.reach = whole.reach.max(step.reach);
            whole.is_possible &= step.is_possible;
        }
        Step { history: self.histories.number(histories), ..whole }
    }

    fn end(&mut self, history: History) -> f64 {
        let histories = &self.histories.keys()[history as usize];
        self.scorers.iter_mut().zip(histories).map(|(scorer, &own)| scorer.end(own)).sum()
    }
}

/// An acceptor that is prepared for scoring parts of sentences.
pub struct LanguageModel<W> {
    /// The acceptor, which gives the true weights.
    pub acceptor: StringMachine<W>,
    factors: Vec<Box<dyn Factor>>,
}

impl<W: Weight> LanguageModel<W> {
    /// Takes a product apart, so that no back-off model in it has to be built.
    pub fn new(acceptor: &StringMachine<W>) -> Result<Self> {
        let mut factors: Vec<Box<dyn Factor>> = Vec::new();
        let mut pending = vec![acceptor];
        while let Some(part) = pending.pop() {
            match part.shape() {
                Shape::Model(model) if model.is_signed() => return Err(Failure::NegativeRank),
                Shape::Model(model) => factors.push(Box::new(Ngrams::new(model.clone()))),
                Shape::Scale(weight, body) if !weight.is_negative() => pending.push(body),
                Shape::Compose(left, right) if part.has_model() && part.is_plainly_acceptor() => {
                    pending.extend([right, left])
                }
                _ => factors.push(Box::new(Acceptor::new(&*part.build()?)?)),
            }
        }
        Ok(Self { acceptor: acceptor.clone(), factors })
    }

    /// Starts a search.
    pub fn fragments(&self) -> Fragments<'_> {
        Fragments::new(&self.factors)
    }
}

impl<W: Weight> StringMachine<W> {
    /// Returns the weights of up to `count` of an acceptor's best paths for a sentence.
    pub fn best_weights_of(&self, words: &[Symbol], count: usize) -> Result<Vec<W>> {
        if let Some(model) = self.as_model() {
            return Ok(model.weigh(words).into_iter().collect());
        }
        let paths = self.restrict(Side::Input, &Transducer::string(words))?.best_paths(count)?;
        Ok(paths.into_iter().map(|path| path.weight).collect())
    }
}

/// All that a model needs to know about a part of a sentence.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Boundary {
    /// Its pending words.
    pending: SmallVec<[Symbol; 4]>,
    /// Whether a further word would be pending too.
    is_open: bool,
    /// The history at its end.
    history: History,
}

/// A part of a sentence, which is put together from left to right.
#[derive(Clone)]
pub struct Fragment {
    /// What it shows to its neighbours.
    pub boundary: Boundary,
    /// The score of all but its pending words.
    pub certain: f64,
    /// The guess for its pending words.
    pub guess: f64,
}

impl Fragment {
    /// Returns the empty part, which anything may come before.
    #[inline]
    pub fn empty() -> Self {
        let boundary = Boundary { pending: SmallVec::new(), is_open: true, history: UNKNOWN };
        Self { boundary, certain: 0.0, guess: 0.0 }
    }

    /// Returns what it is expected to score in a sentence.
    #[inline]
    pub fn promise(&self) -> f64 {
        self.certain + self.guess
    }
}

/// A model that scores the parts of one search.
pub struct Fragments<'a> {
    scorer: Box<dyn Scorer + 'a>,
    /// The last step with each hash, after its history and word. A search asks for the same few again
    /// and again, and a model is too large for the processor's caches.
    remembered: Vec<(u64, Step)>,
    /// The history at the start of a sentence, and the score of starting.
    start: (History, f64),
}

impl<'a> Fragments<'a> {
    fn new(factors: &'a [Box<dyn Factor>]) -> Self {
        let mut scorer: Box<dyn Scorer> = match factors {
            [only] => only.scorer(),
            _ => {
                let mut histories = Numbering::default();
                histories.number(smallvec::smallvec![UNKNOWN; factors.len()]);
                let scorers = factors.iter().map(|factor| factor.scorer()).collect();
                Box::new(Together { scorers, histories })
            }
        };
        let remembered = vec![(u64::MAX, Step::IMPOSSIBLE); 1 << REMEMBERED_BITS];
        Self { start: scorer.start(), scorer, remembered }
    }

    /// Returns the beginning of a sentence.
    #[inline]
    pub fn beginning(&self) -> Fragment {
        let boundary = Boundary { pending: SmallVec::new(), is_open: false, history: self.start.0 };
        Fragment { boundary, certain: 0.0, guess: 0.0 }
    }

    /// Ends a sentence. Nothing follows, so all sentences then have one boundary.
    pub fn end(&mut self, sentence: &mut Fragment) {
        let history = std::mem::replace(&mut sentence.boundary.history, UNKNOWN);
        sentence.certain += self.start.1 + self.scorer.end(history);
    }

    /// Adds a part, of which only the pending words are still to be scored. Its own certain score is
    /// not added.
    #[inline]
    pub fn add_part(&mut self, fragment: &mut Fragment, part: &Fragment) {
        if fragment.boundary.is_open && fragment.boundary.pending.is_empty() {
            fragment.boundary.pending = SmallVec::from_slice(&part.boundary.pending);
            fragment.boundary.is_open = part.boundary.is_open;
            fragment.boundary.history = part.boundary.history;
            fragment.guess = part.guess;
            return;
        }
        for &word in &part.boundary.pending {
            self.add_word(fragment, word);
        }
        if !part.boundary.is_open {
            fragment.boundary.is_open = false;
            fragment.boundary.history = part.boundary.history;
        }
    }

    /// Adds a word.
    #[inline]
    pub fn add_word(&mut self, fragment: &mut Fragment, word: Symbol) {
        let boundary = &mut fragment.boundary;
        let step = self.step(boundary.history, word);
        boundary.history = step.history;
        if !boundary.is_open || !step.is_possible {
            fragment.certain += step.score;
            return;
        }
        // A longer history may yet allow a word that has no weight on its own.
        if step.score > f64::NEG_INFINITY {
            fragment.guess += step.score;
        }
        boundary.pending.push(word);
        boundary.is_open = step.reach == u16::MAX || boundary.pending.len() <= step.reach.into();
    }

    #[inline]
    fn step(&mut self, history: History, word: Symbol) -> Step {
        let key = u64::from(history) << 32 | u64::from(word.number());
        let slot = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - REMEMBERED_BITS);
        let entry = &mut self.remembered[slot as usize];
        if entry.0 != key {
            *entry = (key, self.scorer.step(history, word));
        }
        entry.1
    }
}
