//! The states of a deterministic machine, found by their subsets.
//!
//! Two subsets are one state if their weights differ only by rounding. So a subset is hashed by its
//! coarse weights, and compared by its true ones.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::StateId;
use super::members::Member;
use crate::weight::{Keys, Weight};

/// A state, with the subset that first led to it.
struct Entry<W> {
    members: Box<[Member<W>]>,
    state: StateId,
    /// The hash of the members, so that the table can grow without reading them.
    hash: u32,
}

/// The subsets so far.
pub struct SubsetTable<W> {
    entries: HashTable<Entry<W>>,
    /// What tells whether two weights differ only by rounding.
    keys: Keys<W>,
}

fn hash<W: Weight>(members: &[Member<W>]) -> u32 {
    let mut hasher = FxHasher::default();
    for member in members {
        (member.state, &member.owed, member.weight.coarse()).hash(&mut hasher);
    }
    hasher.finish() as u32
}

/// Spreads a hash over both halves of a word, since the table looks at both.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<W: Weight> SubsetTable<W> {
    /// Makes a table with no subset.
    pub fn new(keys: Keys<W>) -> Self {
        Self { entries: HashTable::new(), keys }
    }

    /// Returns the number of subsets.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Lists the subsets, in no order.
    pub fn subsets(&self) -> impl Iterator<Item = &[Member<W>]> {
        self.entries.iter().map(|entry| &*entry.members)
    }

    /// Returns the state of a subset whose weights have been divided by `factor`. A new subset gets
    /// the `fresh` state.
    pub fn state(&mut self, members: &[Member<W>], factor: &W, fresh: StateId) -> StateId {
        let is_same = |(known, member): (&Member<W>, &Member<W>)| {
            known.state == member.state
                && known.owed == member.owed
                && self.keys.could_stand_for(&known.weight, &member.weight, &[factor])
        };
        let hash = hash(members);
        let is_found = |entry: &Entry<W>| {
            entry.hash == hash
                && entry.members.len() == members.len()
                && entry.members.iter().zip(members).all(is_same)
        };
        let entry = self.entries.entry(widened(hash), is_found, |entry| widened(entry.hash));
        entry.or_insert_with(|| Entry { members: members.into(), state: fresh, hash }).get().state
    }
}
