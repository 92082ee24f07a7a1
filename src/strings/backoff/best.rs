//! The best path through a lattice and a model, with no product built.
//!
//! This is Viterbi's algorithm over the lattice's states in order. Each has some *items*: the
//! histories that paths have reached there. A product would look up each word after each history, all
//! the way down its back-offs. But items that back off to the same history compete from there on,
//! and only the best can win a word. So the histories are taken from the longest to the empty one.
//! An item carries the set of words that are still *open* to it: those that no history on its way
//! has listed, and that no better item has claimed. It is dropped once none is.
//!
//! Each word is then looked up at most once after each history, and makes an item only where it is
//! listed. Without a beam the result is exact.

use super::trie::Sieve;
use super::{Backoff, Gram, GramId, ROOT};
use crate::base::limits;
use crate::strings::{Beam, Transducer, Transition};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A set of transitions, among so many at a time.
type Set = u64;

/// The best path to some history, at some state of the lattice.
struct Item<W> {
    history: GramId,
    weight: W,
    /// The place in [`Search::trail`] of the path without its last transition.
    from: u32,
    /// What that transition writes.
    written: Symbol,
}

/// An item on its way down the back-offs.
struct Descent<W> {
    history: GramId,
    weight: W,
    /// The item's place in [`Search::trail`].
    item: u32,
    /// The transitions whose words are open to it.
    open: Set,
}

/// A search in progress.
struct Search<'a, W> {
    model: &'a Backoff<W>,
    /// The items that have arrived at each state of the lattice.
    arrived: Vec<Vec<Item<W>>>,
    /// For each item that has gone on, its `from` and `written`. The first entry is the start.
    trail: Vec<(u32, Symbol)>,
    /// The descents, by the length of their history.
    levels: Vec<Vec<Descent<W>>>,
    /// The transitions that are being followed, each after the model's word for it.
    words: Vec<(Symbol, &'a Transition<W>)>,
    /// The same words, ready to be tried against a history.
    sieve: Sieve,
    /// The n-grams that one level looks up.
    wanted: Vec<Gram>,
    /// For each of those, the place of its descent in the level and that of its word.
    askers: Vec<(usize, usize)>,
    /// The number of each of those, or the root if it is not listed.
    found: Vec<GramId>,
}

/// Lists the members of a set.
#[inline]
fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

impl<W: Weight> Backoff<W> {
    /// Returns the weight and the output of the best path of a lattice's product with this model,
    /// which has no negative weight. Returns nothing if there is none, or if the lattice has a cycle,
    /// a class or a negative weight.
    pub fn best_after(&self, lattice: &Transducer<W>, beam: &mut Beam) -> Option<(W, Vec<Symbol>)> {
        if lattice.has_classes() || lattice.is_signed() {
            return None;
        }
        let mut search = Search {
            model: self,
            arrived: lattice.states().map(|_| Vec::new()).collect(),
            trail: vec![(0, Symbol::EPSILON)],
            levels: (0..=self.order).map(|_| Vec::new()).collect(),
            words: Vec::new(),
            sieve: Sieve::default(),
            wanted: Vec::new(),
            askers: Vec::new(),
            found: Vec::new(),
        };
        for (state, weight) in lattice.initial() {
            let item = Item {
                history: self.start(),
                weight: weight.clone(),
                from: 0,
                written: Symbol::EPSILON,
            };
            search.arrived[state.index()].push(item);
        }

        let mut best = (W::zero(), 0);
        for state in lattice.topological_order(|_, _| true)? {
            limits::within(search.trail.len(), &limits::TRANSDUCER_SIZE, "histories").ok()?;
            let items = survivors(std::mem::take(&mut search.arrived[state.index()]), beam);
            let first = search.trail.len() as u32;
            search.trail.extend(items.iter().map(|item| (item.from, item.written)));
            search.leave(&items, first, lattice.transitions(state));
            if !lattice.is_final(state) {
                continue;
            }
            for (item, place) in items.iter().zip(first..) {
                let ending = lattice.final_weight(state).times(&self.final_weight(item.history));
                let weight = item.weight.times(&ending);
                if weight.rank(&best.0).is_gt() {
                    best = (weight, place);
                }
            }
        }
        let (weight, last) = best;
        (!weight.is_zero()).then(|| (weight, search.output(last)))
    }
}

/// Keeps the items that are within a beam, and of those the best for each history.
fn survivors<W: Weight>(mut items: Vec<Item<W>>, beam: &mut Beam) -> Vec<Item<W>> {
    if let Some(floor) = beam.floor(items.iter().map(|item| &item.weight)) {
        items.retain(|item| item.weight.rank(&floor).is_ge());
    }
    items.sort_by(|one, other| {
        one.history.cmp(&other.history).then_with(|| other.weight.rank(&one.weight))
    });
    items.dedup_by_key(|item| item.history);
    items
}

impl<'a, W: Weight> Search<'a, W> {
    /// Extends the items of a state, which are in the trail from `first` on, by its transitions.
    fn leave(&mut self, items: &[Item<W>], first: u32, transitions: &'a [Transition<W>]) {
        for transitions in transitions.chunks(Set::BITS as usize) {
            self.words.clear();
            self.sieve = Sieve::default();
            for transition in transitions {
                if let Some(symbol) = transition.output.symbol() {
                    let word = self.model.trie.word_for(symbol);
                    self.sieve.add(self.words.len(), word);
                    self.words.push((word, transition));
                    continue;
                }
                for (item, from) in items.iter().zip(first..) {
                    let weight = item.weight.times(&transition.weight);
                    let moved =
                        Item { history: item.history, weight, from, written: Symbol::EPSILON };
                    self.arrived[transition.next.index()].push(moved);
                }
            }
            if self.words.is_empty() {
                continue;
            }
            let open = Set::MAX >> (Set::BITS as usize - self.words.len());
            for (Item { history, weight, .. }, item) in items.iter().zip(first..) {
                self.descend(Descent { history: *history, weight: weight.clone(), item, open });
            }
            for length in (0..self.levels.len()).rev() {
                let mut level = std::mem::take(&mut self.levels[length]);
                self.take_level(&mut level);
                level.clear();
                self.levels[length] = level;
            }
        }
    }

    /// Lets a descent wait among those of its length.
    #[inline]
    fn descend(&mut self, descent: Descent<W>) {
        self.levels[usize::from(self.model.link(descent.history).length)].push(descent);
    }

    /// Gives each open word that a history lists to the best descent there. The others back off.
    fn take_level(&mut self, level: &mut [Descent<W>]) {
        let model = self.model;
        level.sort_unstable_by(|one, other| {
            one.history.cmp(&other.history).then_with(|| other.weight.rank(&one.weight))
        });
        self.wanted.clear();
        self.askers.clear();
        let mut claimed = 0;
        for rival in 0..level.len() {
            let history = level[rival].history;
            if rival > 0 && level[rival - 1].history != history {
                claimed = 0;
            }
            level[rival].open &= !claimed;
            claimed |= level[rival].open;
            for at in members(level[rival].open & self.sieve.after(model.link(history))) {
                self.wanted.push(Gram { history, word: self.words[at].0 });
                self.askers.push((rival, at));
            }
        }

        model.trie.find_all(&self.wanted, &mut self.found);
        for (&(rival, at), &gram) in self.askers.iter().zip(&self.found) {
            if gram == ROOT {
                continue;
            }
            let descent = &mut level[rival];
            descent.open &= !(1 << at);
            let (_, transition) = self.words[at];
            self.arrived[transition.next.index()].push(Item {
                history: gram,
                weight: descent
                    .weight
                    .times(&model.weights[gram.index()])
                    .times(&transition.weight),
                from: descent.item,
                written: transition.output.symbol().unwrap_or_default(),
            });
        }
        for &Descent { history, ref weight, item, open } in &*level {
            if open == 0 || history == ROOT {
                continue;
            }
            let weight = match model.back_weight(history) {
                Some(back_weight) => weight.times(back_weight),
                None => weight.clone(),
            };
            self.descend(Descent { history: model.link(history).shorter, weight, item, open });
        }
    }

    /// Reads off what the path to a place in the trail writes.
    fn output(&self, mut place: u32) -> Vec<Symbol> {
        let mut output = Vec::new();
        while place != 0 {
            let (from, written) = self.trail[place as usize];
            if written != Symbol::EPSILON {
                output.push(written);
            }
            place = from;
        }
        output.reverse();
        output
    }
}
