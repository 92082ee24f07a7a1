//! An acyclic lattice without ε-transitions, with its states as positions.
//!
//! Positions count down to zero at the end of the sentence, so that what starts at position p ends
//! below p, in the first p lanes of a vector.

use super::tables::{Category, Tables, score};
use crate::base::limits;
use crate::strings::{StateId, Transducer, ranks};
use crate::weight::Weight;

/// A word of the grammar between two positions.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub category: Category,
    pub start: usize,
    pub end: usize,
    pub score: f32,
}

pub struct Sentence<W> {
    pub positions: usize,
    /// Sorted by start.
    pub words: Vec<Word>,
    pub word_weights: Vec<W>,
    pub initial: Vec<(usize, W)>,
    pub finals: Vec<(usize, W)>,
    pub largest_gain: f32,
    pub whole: bool,
}

impl<W: Weight> Sentence<W> {
    /// An ε-path before a word, or before the end, is folded into a copy of it.
    pub fn new(tables: &Tables, lattice: &Transducer<W>) -> Option<Self> {
        let mut order = lattice.topological_order(|_, _| true)?;
        order.reverse();
        let position = ranks(&order);
        let position = |state: StateId| position[state.index()] as usize;
        let (mut words, mut word_weights, mut finals, mut steps) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for (start, &state) in order.iter().enumerate() {
            let mut pending = vec![(state, W::one())];
            while let Some((state, before)) = pending.pop() {
                finals.extend(
                    lattice
                        .is_final(state)
                        .then(|| (start, before.times(lattice.final_weight(state)))),
                );
                for transition in lattice.transitions(state) {
                    let weight = before.times(&transition.weight);
                    let named = transition.input.symbol().and_then(|word| tables.words.find(&word));
                    let all = if transition.input.is_class() { tables.words.keys() } else { &[] };
                    let in_class = (0..)
                        .zip(all)
                        .filter(|(_, word)| transition.input.matches(**word))
                        .map(|(at, _)| at);
                    for word in named.into_iter().chain(in_class) {
                        let category = tables.nonterminal_count as Category + word;
                        words.push(Word {
                            category,
                            start,
                            end: position(transition.next),
                            score: score(&weight)?.0,
                        });
                        word_weights.push(weight.clone());
                    }
                    pending
                        .extend(transition.input.is_epsilon().then_some((transition.next, weight)));
                    steps += 1;
                }
                if steps + words.len() > limits::LIST_LENGTH.get() {
                    return None;
                }
            }
        }
        let initial: Vec<_> = lattice
            .initial()
            .iter()
            .map(|(state, weight)| (position(*state), weight.clone()))
            .collect();
        let ends = initial.iter().chain(&finals).map(|(_, weight)| weight);
        let scores = word_weights.iter().chain(ends).map(score).collect::<Option<Vec<_>>>()?;
        let largest_gain = scores.iter().fold(0.0, |largest, &(score, _)| score.max(largest));
        let whole = scores.iter().all(|&(_, exact)| exact);
        Some(Self {
            positions: order.len(),
            words,
            word_weights,
            initial,
            finals,
            largest_gain,
            whole,
        })
    }
}
