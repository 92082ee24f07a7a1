//! The migration of back-off models from version 1 of the format.
//!
//! That version has no node for them. It holds a model as D ∘ G ∘ D⁻¹, where D repeats each word once
//! for each order. G tries one copy against each ever shorter history, and passes over the others by
//! Σ. A history has a *boundary* state between two words, and a *listing* state with a transition for
//! each of its words and one for the class of all others, which backs off.
//!
//! The n-grams are read off G breadth first. Then every transition is checked to lead where the model
//! says, so any other machine of this shape is left as it is. Both take linear time.

use rustc_hash::FxHashMap;

use crate::strings::backoff::{Backoff, GramId, MOST_WORDS, Marks, ROOT, Trie};
use crate::strings::{Shape, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

/// What D does.
struct Repeater {
    /// It writes each word so many times.
    copies: usize,
    /// These are the labels that it reads, in order.
    labels: Vec<Label>,
    /// This class stands for the unknown word.
    unknowns: Option<Label>,
    /// This is the name of that word.
    unknown: Symbol,
}

/// The transitions of a listing state.
struct Listing<'a, W> {
    /// Those for the history's own words.
    listed: Vec<&'a Transition<W>>,
    /// The one for all other words, if there are any.
    exit: Option<&'a Transition<W>>,
}

/// A model that is being read off G.
struct Recovery<'a, W> {
    grammar: &'a Transducer<W>,
    repeater: Repeater,
    trie: Trie,
    lengths: Vec<usize>,
    weights: Vec<W>,
    back_weights: Vec<W>,
    /// Each history with its listing state, shortest first.
    listings: Vec<(GramId, StateId)>,
    /// The history of each boundary state.
    boundaries: FxHashMap<StateId, GramId>,
    /// The state where each history's transition for the other words leads.
    exits: Vec<(GramId, StateId)>,
    /// The boundary state after each n-gram.
    arrivals: Vec<(GramId, StateId)>,
}

/// Returns the model that `left ∘ right` is, if it is one.
pub fn recover<W: Weight>(left: &StringMachine<W>, right: &StringMachine<W>) -> Option<Backoff<W>> {
    let Shape::Compose(outer, middle) = left.shape() else { return None };
    let (Shape::Leaf(repeater), Shape::Leaf(grammar)) = (outer.shape(), middle.shape()) else {
        return None;
    };
    if outer.identity() != right.inverse().identity() || !grammar.is_acceptor() {
        return None;
    }
    let mut recovery = Recovery {
        grammar,
        repeater: Repeater::of(repeater)?,
        trie: Trie::with_capacity(0),
        lengths: vec![0],
        weights: vec![W::one()],
        back_weights: vec![W::one()],
        listings: Vec::new(),
        boundaries: FxHashMap::default(),
        exits: Vec::new(),
        arrivals: Vec::new(),
    };
    recovery.read()?;
    recovery.check()?;
    recovery.finish()
}

/// Returns a machine's only initial state, if its weight is one.
fn start<W: Weight>(machine: &Transducer<W>) -> Option<StateId> {
    match machine.initial() {
        [(state, weight)] if *weight == W::one() => Some(*state),
        _ => None,
    }
}

impl Repeater {
    /// Recognises D.
    fn of<W: Weight>(machine: &Transducer<W>) -> Option<Self> {
        let start = start(machine)?;
        if machine.weights().any(|weight| *weight != W::one())
            || !machine.finals().map(|(state, _)| state).eq([start])
        {
            return None;
        }
        let mut found = Self {
            copies: 0,
            labels: Vec::new(),
            unknowns: None,
            unknown: Marks::default().unknown,
        };
        for first in machine.transitions(start) {
            let mut written = Vec::new();
            let mut state = first.next;
            while state != start && written.len() < MOST_WORDS {
                let [only] = machine.transitions(state) else { return None };
                if !only.input.is_epsilon() {
                    return None;
                }
                written.push(only.output.symbol()?);
                state = only.next;
            }
            if first.input.is_class() {
                found.unknowns = Some(first.input);
                found.unknown = written.first().copied().unwrap_or(found.unknown);
            }
            let word = found.word(first.input)?;
            let is_usual = found.labels.is_empty() || found.copies == written.len() + 1;
            if !first.is_identity() || !is_usual || written.iter().any(|&own| own != word) {
                return None;
            }
            found.copies = written.len() + 1;
            found.labels.push(first.input);
        }
        // Of order one, D is just a set of symbols under a star, as a kernel's alphabet may be.
        let has_words = found.labels.iter().any(|label| label.symbol().is_none_or(Symbol::is_word));
        ((2..=MOST_WORDS).contains(&found.copies) || (found.copies == 1 && has_words))
            .then_some(found)
    }

    /// Returns the model's word for a label.
    fn word(&self, label: Label) -> Option<Symbol> {
        if Some(label) == self.unknowns { Some(self.unknown) } else { label.symbol() }
    }
}

/// Returns the label of the symbols that some transitions do not read.
fn unlisted<W>(listed: &[&Transition<W>]) -> Option<Label> {
    let named = Class::of_symbols(listed.iter().filter_map(|own| own.input.symbol()));
    let mut rest = Class::any().difference(&named);
    for class in listed.iter().filter_map(|own| own.input.class()) {
        rest = rest.difference(class);
    }
    Label::of_class(rest)
}

impl<'a, W: Weight> Recovery<'a, W> {
    /// Passes over some copies of a word.
    fn skip(&self, mut state: StateId, copies: usize) -> Option<StateId> {
        for _ in 0..copies {
            let [only] = self.grammar.transitions(state) else { return None };
            if only.input != Label::ANY || only.weight != W::one() {
                return None;
            }
            state = only.next;
        }
        Some(state)
    }

    /// Parts a listing state's transitions into those for its words, and the one for all others.
    fn parts(&self, state: StateId) -> Option<Listing<'a, W>> {
        let all = self.grammar.transitions(state);
        // Where the unknown word is listed, its class is the rest of all the others too.
        let mut classes: Vec<_> =
            all.iter().enumerate().filter(|(_, own)| own.input.is_class()).collect();
        classes.sort_by_key(|(_, own)| Some(own.input) == self.repeater.unknowns);
        for (at, exit) in classes {
            let listed: Vec<_> = all[..at].iter().chain(&all[at + 1..]).collect();
            if unlisted(&listed) == Some(exit.input) {
                return Some(Listing { listed, exit: Some(exit) });
            }
        }
        let listed: Vec<_> = all.iter().collect();
        unlisted(&listed).is_none().then_some(Listing { listed, exit: None })
    }

    /// Adds an n-gram, unless it is there already.
    fn add(&mut self, history: GramId, word: Symbol, weight: W) -> Option<GramId> {
        let gram = self.trie.insert(history, word);
        self.lengths.push(self.lengths[history.index()] + 1);
        self.weights.push(weight);
        self.back_weights.push(W::one());
        (self.trie.len() == self.weights.len()).then_some(gram)
    }

    /// Notes that an n-gram is the history of a boundary state.
    fn add_history(&mut self, gram: GramId, boundary: StateId) -> Option<()> {
        let longer = self.repeater.copies.checked_sub(1 + self.lengths[gram.index()])?;
        self.boundaries.insert(boundary, gram);
        self.listings.push((gram, self.skip(boundary, longer)?));
        Some(())
    }

    /// Lists the n-grams of all histories.
    fn read(&mut self) -> Option<()> {
        let start = start(self.grammar)?;
        let mut root = start;
        if let Some(longer) = self.repeater.copies.checked_sub(2) {
            let listing = self.skip(start, longer)?;
            root = self.parts(listing)?.exit?.next;
            self.listings.push((ROOT, root));
            let begin = self.add(ROOT, self.trie.marks.begin, W::one())?;
            self.add_history(begin, start)?;
        } else {
            self.add_history(ROOT, start)?;
        }

        let mut done = 0;
        while let Some(&(history, listing)) = self.listings.get(done) {
            done += 1;
            let length = self.lengths[history.index()];
            let listed = if listing == root {
                self.grammar.transitions(root).iter().collect()
            } else {
                let Listing { listed, exit } = self.parts(listing)?;
                if let Some(exit) = exit {
                    self.back_weights[history.index()] = exit.weight.clone();
                    self.exits.push((history, exit.next));
                }
                listed
            };
            for transition in listed {
                let gram = self.add(
                    history,
                    self.repeater.word(transition.input)?,
                    transition.weight.clone(),
                )?;
                let boundary = self.skip(transition.next, length)?;
                if !self.boundaries.contains_key(&boundary) {
                    self.add_history(gram, boundary)?;
                }
                self.arrivals.push((gram, boundary));
            }
        }
        self.trie.settle();
        let unigrams = self.grammar.transitions(root).iter().map(|own| own.input);
        unigrams.eq(self.repeater.labels.iter().copied()).then_some(())
    }

    /// Fails unless G goes where the model does.
    fn check(&self) -> Option<()> {
        let listings: FxHashMap<GramId, StateId> = self.listings.iter().copied().collect();
        let links = self.trie.links();
        let longest_history = |mut gram: GramId| {
            while !listings.contains_key(&gram) {
                gram = links[gram.index()].shorter;
            }
            gram
        };
        for &(history, exit) in &self.exits {
            let shorter = longest_history(links[history.index()].shorter);
            let skipped = self.lengths[history.index()] - self.lengths[shorter.index()] - 1;
            if self.skip(exit, skipped)? != listings[&shorter] {
                return None;
            }
        }
        let arrives = |&(gram, boundary): &(GramId, StateId)| {
            self.boundaries[&boundary] == longest_history(gram)
        };
        let ends_only_between_words =
            self.grammar.finals().all(|(state, _)| self.boundaries.contains_key(&state));
        let has_same_unknowns = self.trie.unknown_label() == self.repeater.unknowns;
        (self.arrivals.iter().all(arrives) && ends_only_between_words && has_same_unknowns)
            .then_some(())
    }

    /// Adds `</s>` after each history whose final weight backing off does not give.
    fn finish(mut self) -> Option<Backoff<W>> {
        let mut endings = vec![None; self.trie.len()];
        for (&state, gram) in &self.boundaries {
            endings[gram.index()] = Some(self.grammar.final_weight(state).clone());
        }
        // The empty history may have no boundary state. Most single words back off to its ending.
        if endings[ROOT.index()].is_none() {
            let backed_off = |gram: GramId| {
                Some(endings[gram.index()].as_ref()?.divide(&self.back_weights[gram.index()]))
            };
            let mut guesses: Vec<W> = self.trie.unigrams().filter_map(backed_off).collect();
            guesses.sort_by(W::rank);
            let agreeing = guesses.chunk_by(W::nearly).max_by_key(|alike| alike.len())?;
            endings[ROOT.index()] = Some(agreeing[0].clone());
        }
        let links = self.trie.links().to_vec();
        self.trie.settle();
        for (history, _) in std::mem::take(&mut self.listings) {
            let own = endings[history.index()].clone()?;
            let shorter = endings[links[history.index()].shorter.index()].as_ref();
            let is_implied = history != ROOT
                && shorter.is_some_and(|shorter| {
                    own.nearly(&self.back_weights[history.index()].times(shorter))
                });
            if !is_implied {
                self.add(history, self.trie.marks.end, own)?;
            }
        }
        self.trie.settle();
        let Self { trie, weights, back_weights, repeater, .. } = self;
        Some(Backoff { trie: trie.into(), order: repeater.copies, weights, back_weights })
    }
}
