//! The composition T ∘ G of a transducer with a back-off model, with one path for each path of T
//! whose output G accepts.
//!
//! A state is a state of T and a history. Where T can write only a few words, as in a sentence or a
//! lattice, each is looked up in the model, and becomes one transition.
//!
//! Where T can write many, as at the start of a word in a lexicon, a transition for each would
//! multiply the histories by the vocabulary. There the state follows the history's tree of
//! [`forks`](super::forks) with ε-transitions. Histories share most of their trees, so they share
//! those states too. For N n-grams over V words, such a state of T makes O(N log V) transitions.

use std::rc::Rc;
use std::vec::Drain;

use rustc_hash::FxHashMap;

use super::forks::{Branch, ForkId, Forks, Target};
use super::{Backoff, GramId};
use crate::base::{Numbering, Result, limits};
use crate::strings::beam::{self, Beam};
use crate::strings::unfolding::{self, Unfolding};
use crate::strings::{Side, StateId, Transducer, Transition};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Without a beam, a state with more transitions than this follows the forks.
const NARROW: usize = 64;
/// A fork under which the transducer can write at most so many words gets no state of its own.
const FEW: usize = 2;

/// Where the model is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    /// It is between two words.
    History(GramId),
    /// It is choosing the next word.
    Fork(ForkId),
}

/// The transitions of a wide state that write something.
struct Writing<'a, W> {
    /// Those that write one symbol, each after the model's word for it, in the order of those words.
    words: Vec<(Symbol, &'a Transition<W>)>,
    /// Those that write a class.
    classes: Vec<&'a Transition<W>>,
}

/// A product in progress, with the trees that it has needed.
struct Unfolder<'a, W> {
    product: Product<'a, W>,
    forks: Forks<'a, W>,
}

/// A product in progress.
struct Product<'a, W> {
    machine: &'a Transducer<W>,
    model: &'a Backoff<W>,
    /// The states of the result, which are also the list of work.
    pairs: Numbering<(StateId, Position)>,
    /// What each wide state of the transducer writes.
    writings: FxHashMap<StateId, Rc<Writing<'a, W>>>,
    /// The transitions found so far for the pair that is being expanded.
    outgoing: Vec<Transition<W>>,
    /// A state with at most so many transitions has each word looked up.
    narrow: usize,
}

impl<W: Weight> Backoff<W> {
    /// Returns the trim composition of a transducer with this model, on one side of the transducer.
    pub fn restrict(&self, machine: &Transducer<W>, side: Side) -> Result<Transducer<W>> {
        match side {
            Side::Output => Unfolder::build(machine, self),
            Side::Input => Ok(Unfolder::build(&machine.inverse(), self)?.inverse()),
        }
    }

    /// Returns the part of a lattice's composition with this model that lies within a beam.
    pub fn after(&self, lattice: &Transducer<W>, beam: &mut Beam) -> Result<Transducer<W>> {
        match beam.order(lattice) {
            // Forks would take the places of histories in the beam.
            Some(order) => {
                beam::within(&mut Unfolder::new(lattice, self, usize::MAX), &order, beam)
            }
            None => Unfolder::build(lattice, self),
        }
    }

    /// Returns an ordinary acceptor with the same paths.
    pub fn expand(&self) -> Result<Transducer<W>> {
        Unfolder::build(&Transducer::loops([(Label::ANY, Label::COPY)]), self)
    }
}

impl<'a, W: Weight> Unfolder<'a, W> {
    fn new(machine: &'a Transducer<W>, model: &'a Backoff<W>, narrow: usize) -> Self {
        let product = Product {
            machine,
            model,
            pairs: Numbering::default(),
            writings: FxHashMap::default(),
            outgoing: Vec::new(),
            narrow,
        };
        Self { product, forks: Forks::new(model) }
    }

    /// Builds the whole product.
    fn build(machine: &'a Transducer<W>, model: &'a Backoff<W>) -> Result<Transducer<W>> {
        let limit = (&limits::TRANSDUCER_SIZE).into();
        let product = unfolding::whole(&mut Self::new(machine, model, NARROW), 0, limit)?;
        Ok(product.trim())
    }
}

impl<W: Weight> Unfolding<W> for Unfolder<'_, W> {
    fn initial(&mut self, _: limits::Cap) -> Result<Vec<(StateId, W)>> {
        let start = Position::History(self.product.model.start());
        let initial = self.product.machine.initial().iter();
        Ok(initial
            .map(|(state, weight)| (self.product.state(*state, start), weight.clone()))
            .collect())
    }

    fn expand(&mut self, pair: StateId) -> (W, Drain<'_, Transition<W>>) {
        let (state, position) = self.product.pairs.keys()[pair.index()];
        let final_weight = self.product.expand(state, position, &mut self.forks);
        (final_weight, self.product.outgoing.drain(..))
    }

    fn pair_count(&self) -> usize {
        self.product.pairs.len()
    }

    fn left_state(&self, pair: StateId) -> StateId {
        self.product.pairs.keys()[pair.index()].0
    }
}

impl<'a, W: Weight> Product<'a, W> {
    /// Returns the state of the result for a pair, which is queued if it is new.
    fn state(&mut self, state: StateId, position: Position) -> StateId {
        StateId(self.pairs.number((state, position)))
    }

    /// Collects the transitions of a pair in `outgoing`, and returns its final weight.
    fn expand(&mut self, state: StateId, position: Position, forks: &mut Forks<W>) -> W {
        let history = match position {
            Position::History(history) => history,
            Position::Fork(fork) => {
                self.choose(state, &forks[fork], forks);
                return W::zero();
            }
        };
        let all = self.machine.transitions(state);
        let is_narrow =
            all.len() <= self.narrow && !all.iter().any(|own| own.label(Side::Output).is_class());
        for transition in all {
            if transition.output.is_epsilon() {
                let next = self.state(transition.next, position);
                self.outgoing.push(transition.leading_to(next));
            } else if is_narrow
                && let Some(symbol) = transition.output.symbol()
                && let Some((weight, gram)) =
                    self.model.step(history, self.model.trie.word_for(symbol))
            {
                self.join(transition, transition.output, &weight, gram);
            }
        }
        if !is_narrow {
            let branches = forks.after(history);
            self.choose(state, &branches, forks);
        }
        if !self.machine.is_final(state) {
            return W::zero();
        }
        self.machine.final_weight(state).times(&self.model.final_weight(history))
    }

    /// Returns what a wide state writes.
    fn writing(&mut self, state: StateId) -> Rc<Writing<'a, W>> {
        let survey = || {
            let mut writing = Writing { words: Vec::new(), classes: Vec::new() };
            for transition in self.machine.transitions(state) {
                let written = transition.label(Side::Output);
                match written.symbol() {
                    Some(symbol) => {
                        writing.words.push((self.model.trie.word_for(symbol), transition))
                    }
                    None if written.is_class() => writing.classes.push(transition),
                    None => {}
                }
            }
            writing.words.sort_by_key(|&(word, _)| word);
            Rc::new(writing)
        };
        self.writings.entry(state).or_insert_with(survey).clone()
    }

    /// Adds the transitions by which a wide state takes one of some branches.
    fn choose(&mut self, state: StateId, branches: &[Branch<W>], forks: &Forks<W>) {
        let writing = self.writing(state);
        for branch in branches {
            self.follow(state, &writing, branch, &branch.weight, forks);
        }
    }

    /// Adds the transitions for one branch, which is reached with the given weight.
    fn follow(
        &mut self,
        state: StateId,
        writing: &Writing<W>,
        branch: &Branch<W>,
        weight: &W,
        forks: &Forks<W>,
    ) {
        let words =
            &writing.words[writing.words.partition_point(|&(word, _)| word < branch.first)..];
        let words = &words[..words.partition_point(|&(word, _)| word <= branch.last)];
        match branch.target {
            Target::Gram(gram) => {
                for (_, transition) in words {
                    self.join(transition, transition.output, weight, gram);
                }
                for transition in &writing.classes {
                    if let Some(shared) =
                        transition.label(Side::Output).meet(self.label(branch.first))
                    {
                        self.join(transition, shared, weight, gram);
                    }
                }
            }
            Target::Fork(fork) if words.len() > FEW || !writing.classes.is_empty() => {
                let next = self.state(state, Position::Fork(fork));
                self.outgoing.push(Transition::epsilon(weight.clone(), next));
            }
            Target::Fork(_) if words.is_empty() => {}
            Target::Fork(fork) => {
                for below in &forks[fork] {
                    self.follow(state, writing, below, &weight.times(&below.weight), forks);
                }
            }
        }
    }

    /// Returns the label for the symbols that a word of the model stands for.
    fn label(&self, word: Symbol) -> Label {
        let trie = &self.model.trie;
        if word == trie.marks.unknown {
            trie.unknown_label().unwrap_or(word.into())
        } else {
            word.into()
        }
    }

    /// Adds a transition of the transducer, narrowed to what it shares with an n-gram.
    fn join(&mut self, transition: &Transition<W>, shared: Label, weight: &W, gram: GramId) {
        if weight.is_zero() {
            return;
        }
        let next = self.state(transition.next, Position::History(self.model.state_after(gram)));
        let weight = transition.weight.times(weight);
        self.outgoing.push(match transition.output {
            Label::COPY => Transition::new(shared, Label::COPY, weight, next),
            _ => Transition::new(transition.input, shared, weight, next),
        });
    }
}
