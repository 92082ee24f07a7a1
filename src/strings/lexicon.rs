//! Small machines for lists of strings and of pairs, in time linear in the sorted list (Daciuk,
//! Mihov, Watson and Watson, "Incremental construction of minimal acyclic finite-state automata").
//!
//! The entries are added to a trie in order. Where an entry parts from the one before, the states
//! further along the earlier one can gain no more transitions. Each of those, deepest first, is
//! replaced by an equal state that is already known, or else becomes known itself.
//!
//! A pair of strings is one string of pairs of symbols, read and written in step. Its weight goes
//! on the first transition that is its own, so that it hinders the sharing of neither end.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::transducer::check_size;
use super::{StateId, Transducer, Transition, common_prefix};
use crate::base::{Groups, Result, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A state along the latest entry, which may still gain transitions.
struct Open<W> {
    /// Whether an entry ends here.
    is_final: bool,
    /// Where its transitions start among those of all open states.
    first: usize,
    /// The transition into it, whose destination is not known yet.
    entry: Transition<W>,
}

/// A trie whose finished states are shared.
struct Trie<W> {
    /// The states along the latest entry, from the root.
    open: Vec<Open<W>>,
    /// Their transitions to finished states, one state's after another's.
    onward: Vec<Transition<W>>,
    /// The finished states, each after the hash of its transitions. No two are equal.
    known: HashTable<(u32, StateId)>,
    /// The final weight of each finished state.
    finals: Vec<W>,
    /// The transitions of each finished state.
    transitions: Groups<Transition<W>>,
}

/// Spreads a short hash over the bits that a table looks at.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<W: Weight> Trie<W> {
    /// Makes a trie with only its root, and room for so many transitions. Room that is never used
    /// takes no memory, while an array that grows is there twice for a moment.
    fn with_capacity(transitions: usize) -> Self {
        let mut trie = Self {
            open: Vec::new(),
            onward: Vec::new(),
            known: HashTable::new(),
            finals: Vec::with_capacity(transitions),
            transitions: Groups::with_capacity(transitions),
        };
        trie.extend(Label::EPSILON, Label::EPSILON, W::one());
        trie
    }

    /// Makes the latest entry one transition longer.
    fn extend(&mut self, input: Label, output: Label, weight: W) {
        let entry = Transition::new(input, output, weight, StateId::default());
        self.open.push(Open { is_final: false, first: self.onward.len(), entry });
    }

    /// Ends the latest entry.
    fn accept(&mut self) {
        if let Some(last) = self.open.last_mut() {
            last.is_final = true;
        }
    }

    /// Finishes all open states but the first few.
    fn close(&mut self, kept: usize) {
        while self.open.len() > kept
            && let Some(Open { is_final, first, entry }) = self.open.pop()
        {
            let own = &self.onward[first..];
            let hash = FxBuildHasher.hash_one(own) as u32;
            let is_equal = |&(other, state): &(u32, StateId)| {
                other == hash
                    && self.transitions[state.index()] == *own
                    && self.finals[state.index()].is_zero() != is_final
            };
            let slot = self.known.entry(widened(hash), is_equal, |&(hash, _)| widened(hash));
            let fresh = StateId::at(self.finals.len());
            let (_, next) = *slot.or_insert((hash, fresh)).get();
            if next == fresh {
                self.finals.push(if is_final { W::one() } else { W::zero() });
                self.transitions.push(self.onward.drain(first..));
            }
            self.onward.truncate(first);
            self.onward.push(Transition { next, ..entry });
        }
    }

    /// Returns the machine of all entries, which is trim.
    fn finish(mut self) -> Transducer<W> {
        self.close(0);
        let start = self.onward[0].next;
        let machine = Transducer::new(vec![(start, W::one())], self.finals, self.transitions);
        if machine.finals().next().is_none() { machine.trim() } else { machine }
    }
}

impl<W: Weight> Transducer<W> {
    /// Makes the minimal acceptor that gives each string weight one, however often it is listed.
    pub fn of_strings(mut strings: Vec<&[Symbol]>) -> Self {
        // A stable sort makes use of the runs in a list that is nearly sorted already.
        strings.sort();
        let mut trie = Trie::with_capacity(strings.len());
        let mut last: &[Symbol] = &[];
        for string in strings {
            let shared = common_prefix(last, string);
            trie.close(1 + shared);
            for &symbol in &string[shared..] {
                trie.extend(symbol.into(), Label::COPY, W::one());
            }
            trie.accept();
            last = string;
        }
        trie.finish()
    }
}

/// What one transition of an entry reads and writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Letter {
    input: Label,
    output: Label,
}

/// Weighted pairs of strings, each of which is to be one path.
pub struct Entries<W> {
    /// The letters of each entry, of which there is at least one.
    letters: Groups<Letter>,
    /// The weight of each entry.
    weights: Vec<W>,
}

impl<W: Weight> Entries<W> {
    /// Makes room for entries whose longer sides have so many symbols in all.
    pub fn with_capacity(symbols: usize) -> Self {
        Self { letters: Groups::with_capacity(symbols), weights: Vec::new() }
    }

    /// Adds an entry, unless its weight is zero.
    pub fn add(&mut self, input: &[Symbol], output: &[Symbol], weight: W) {
        if weight.is_zero() {
            return;
        }
        let label = |string: &[Symbol], at: usize| {
            string.get(at).map_or(Label::EPSILON, |&symbol| symbol.into())
        };
        let letter = |at: usize| Letter { input: label(input, at), output: label(output, at) };
        self.letters.push((0..input.len().max(output.len()).max(1)).map(letter));
        self.weights.push(weight);
    }

    /// Returns the transducer of the entries.
    pub fn finish(self) -> Result<Transducer<W>> {
        let order = sorted(&self.letters);
        // An entry's last transition is its own, so that equal entries stay two paths.
        let shared_with_next = |rank: usize| {
            let Some(&next) = order.get(rank + 1) else { return 0 };
            let own = &self.letters[order[rank]];
            let next = &self.letters[next];
            common_prefix(&own[..own.len() - 1], &next[..next.len() - 1])
        };
        let mut trie = Trie::with_capacity(self.letters.items().len() / 2);
        let mut shared = 0;
        for (rank, &entry) in order.iter().enumerate() {
            trie.close(1 + shared);
            let ahead = shared_with_next(rank);
            for (at, letter) in self.letters[entry].iter().enumerate().skip(shared) {
                let is_weighted = at == shared.max(ahead);
                let weight = if is_weighted { self.weights[entry].clone() } else { W::one() };
                trie.extend(letter.input, letter.output, weight);
            }
            trie.accept();
            shared = ahead;
            check_size(
                trie.finals.len() + trie.transitions.items().len(),
                &limits::TRANSDUCER_SIZE,
            )?;
        }
        drop(self);
        Ok(trie.finish())
    }
}

/// Returns the numbers of some entries in the order of their letters.
fn sorted(letters: &Groups<Letter>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..letters.len()).collect();
    order.sort_by_key(|&entry| &letters[entry]);
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strings::testing::{paths, symbols};
    use crate::weight::{Boolean, ExactReal};

    #[test]
    fn each_entry_is_one_path_with_its_weight() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let mut entries = Entries::with_capacity(0);
            let mut expected = Vec::new();
            for _ in 0..random.usize(..12) {
                let mut string = || -> Vec<Symbol> {
                    (0..random.usize(..4))
                        .map(|_| Symbol::of_char(random.char('a'..='b')))
                        .collect()
                };
                let pair = (string(), string());
                let weight = ExactReal::one().repeated(random.usize(1..3));
                entries.add(&pair.0, &pair.1, weight.clone());
                expected.push((pair, weight));
            }
            let mut found = paths(&entries.finish().unwrap());
            for list in [&mut found, &mut expected] {
                list.sort_by_key(|(pair, weight)| (pair.clone(), weight.to_number().to_integer()));
            }
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn beginnings_and_endings_are_shared() {
        let words = ["tops", "tap", "top", "taps", "tap"].map(symbols);
        let machine = Transducer::<Boolean>::of_strings(words.iter().map(Vec::as_slice).collect());
        assert_eq!(machine.state_count(), 5);

        let mut found: Vec<_> = paths(&machine).into_iter().map(|((input, _), _)| input).collect();
        found.sort();
        assert_eq!(found, ["tap", "taps", "top", "tops"].map(symbols));
    }
}
