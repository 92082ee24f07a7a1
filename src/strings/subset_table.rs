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
}

/// The subsets so far.
pub struct SubsetTable<W> {
    entries: HashTable<Entry<W>>,
    /// What tells whether two weights differ only by rounding.
    keys: Keys<W>,
}

fn hash<W: Weight>(members: &[Member<W>]) -> u64 {
    let mut hasher = FxHasher::default();
    for member in members {
        (member.state, &member.owed, member.weight.coarse()).hash(&mut hasher);
    }
    hasher.finish()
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
        let is_found = |entry: &Entry<W>| {
            entry.members.len() == members.len() && entry.members.iter().zip(members).all(is_same)
        };
        let entry = self.entries.entry(hash(members), is_found, |entry| hash(&entry.members));
        entry.or_insert_with(|| Entry { members: members.into(), state: fresh }).get().state
    }
}
