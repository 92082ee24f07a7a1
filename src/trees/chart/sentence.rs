//! An acyclic lattice without ε-transitions, with its states as positions.
//!
//! Positions count down to zero at the end of the sentence, so that what starts at position p ends
//! below p, in the first p lanes of a vector. A span thus has `start >= end`.

use std::ops::Range;

use super::edges::Span;
use super::score::Precision;
use super::tables::{Category, Tables};
use crate::base::limits;
use crate::strings::{StateId, Transducer, Transition, ranks};
use crate::trees::NonterminalId;
use crate::weight::Weight;

/// A word of the grammar between two positions.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// The word's number among the grammar's categories.
    pub category: Category,
    /// The position before the word.
    pub start: usize,
    /// The position after the word, which is the lower one.
    pub end: usize,
    /// The score of its transition and of the ε-path before that.
    pub score: f32,
}

/// Returns where the words with one start lie in a list that is sorted by start.
pub fn words_from(words: &[Word], start: usize) -> Range<usize> {
    let first = words.partition_point(|word| word.start < start);
    first..words.partition_point(|word| word.start <= start)
}

/// A lattice as the chart reads it.
pub struct Sentence<W> {
    /// The lattice's state at each position.
    pub states: Vec<StateId>,
    /// The words that the grammar knows, sorted by start.
    pub words: Vec<Word>,
    /// The true weight of each of `words`.
    pub word_weights: Vec<W>,
    /// The positions at which the sentence can begin, with their weights.
    pub initial: Vec<(usize, W)>,
    /// The positions at which it can end, with a weight for each ε-path to a final state.
    pub finals: Vec<(usize, W)>,
    /// The precision of the scores of all these weights.
    pub precision: Precision,
}

impl<W: Weight> Sentence<W> {
    /// Reads a lattice. An ε-path before a word, or before the end, is folded into a copy of it.
    /// Returns `None` if the lattice has a cycle, too many ε-paths, or a weight without a score.
    pub fn new(tables: &Tables, lattice: &Transducer<W>) -> Option<Self> {
        let mut order = lattice.topological_order(|_, _| true)?;
        order.reverse();
        let position_of = ranks(&order);
        let mut sentence = Self {
            states: order.clone(),
            words: Vec::new(),
            word_weights: Vec::new(),
            initial: Vec::new(),
            finals: Vec::new(),
            precision: Precision::EXACT,
        };

        let mut steps = 0;
        for (start, &state) in order.iter().enumerate() {
            // Each entry is where an ε-path from the start leads, and that path's weight.
            let mut pending = vec![(state, W::one())];
            while let Some((state, before)) = pending.pop() {
                if lattice.is_final(state) {
                    let weight = before.times(lattice.final_weight(state));
                    sentence.precision.admit(&weight)?;
                    sentence.finals.push((start, weight));
                }
                for transition in lattice.transitions(state) {
                    let weight = before.times(&transition.weight);
                    if transition.input.is_epsilon() {
                        pending.push((transition.next, weight));
                    } else {
                        let end = position_of[transition.next.index()] as usize;
                        sentence.add_words(tables, transition, start, end, &weight)?;
                    }
                    steps += 1;
                }
                if steps + sentence.words.len() > limits::LIST_LENGTH.get() {
                    return None;
                }
            }
        }

        for (state, weight) in lattice.initial() {
            sentence.precision.admit(weight)?;
            sentence.initial.push((position_of[state.index()] as usize, weight.clone()));
        }
        Some(sentence)
    }

    /// Returns each start of a grammar between each beginning and end, with its weight there.
    pub fn goals(&self, starts: &[(NonterminalId, W)]) -> Vec<(NonterminalId, Span, W)> {
        let mut goals = Vec::new();
        for (start, initial_weight) in &self.initial {
            for (end, final_weight) in self.finals.iter().filter(|(end, _)| end <= start) {
                for (head, start_weight) in starts {
                    let weight = initial_weight.times(final_weight).times(start_weight);
                    goals.push((*head, Span { start: *start, end: *end }, weight));
                }
            }
        }
        goals
    }

    /// Adds each word of the grammar that a transition reads. Returns `None` if there is one and
    /// the weight has no score.
    fn add_words(
        &mut self,
        tables: &Tables,
        transition: &Transition<W>,
        start: usize,
        end: usize,
        weight: &W,
    ) -> Option<()> {
        debug_assert!(end < start, "positions count down along every transition");
        let mut add = |word: u32| {
            let category = tables.nonterminal_count as Category + word;
            let score = self.precision.admit(weight)?;
            self.words.push(Word { category, start, end, score });
            self.word_weights.push(weight.clone());
            Some(())
        };

        if transition.input.is_class() {
            for (word, &symbol) in (0..).zip(tables.words.keys()) {
                if transition.input.matches(symbol) {
                    add(word)?;
                }
            }
        } else if let Some(symbol) = transition.input.symbol()
            && let Some(word) = tables.words.find(&symbol)
        {
            add(word)?;
        }
        Some(())
    }
}
