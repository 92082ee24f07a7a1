//! Trimming and minimizing a deterministic table in place (Moore, "Gedanken-experiments on
//! sequential machines").
//!
//! In each round, the states of a block part ways if their transitions have other labels or lead to
//! other blocks. A round looks only at the states that lead into a new block, and the new block is
//! always the smaller part of a split. So a transition causes O(log n) looks at its source. That can
//! be slower than `partition`, but it needs four bytes for a transition where that needs thirty.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::table::{Step, Table};
use crate::base::Groups;
use crate::strings::partition::Partition;

impl Table {
    /// Returns the smallest machine with the same strings of pairs of labels. This one must be
    /// deterministic in those, and its start must lead to every state.
    pub fn minimized(mut self) -> Self {
        let sources = self.sources();
        let live = self.live_states(&sources);
        // Without the transitions into them, the dead states end up in a block of their own.
        self.steps.retain(&vec![true; live.len()], |step| live[step.next as usize]);
        self.initial.retain(|&state| live[state as usize]);
        let blocks = self.blocks(&sources, &live);
        drop(sources);

        let mut numbers = vec![None; blocks.set_count()];
        let mut kept = vec![false; live.len()];
        let mut finals = Vec::new();
        for state in (0..live.len()).filter(|&state| live[state]) {
            numbers[blocks.set_of(state as u32) as usize].get_or_insert_with(|| {
                kept[state] = true;
                finals.push(self.finals[state]);
                finals.len() as u32 - 1
            });
        }
        let renumbered = |state| numbers[blocks.set_of(state) as usize].unwrap_or_default();
        self.steps.retain(&kept, |step| {
            step.next = renumbered(step.next);
            true
        });
        let initial = self.initial.into_iter().map(renumbered).collect();
        Self { initial, finals, steps: self.steps }
    }

    /// Returns, for each state, the source of every transition into it.
    fn sources(&self) -> Groups<u32> {
        let reversed = self.steps.pairs().map(|(state, step)| (step.next as usize, state as u32));
        Groups::collect(self.finals.len(), reversed)
    }

    /// Tells for each state whether it leads to a final one.
    fn live_states(&self, sources: &Groups<u32>) -> Vec<bool> {
        let mut live = self.finals.clone();
        let mut pending: Vec<usize> = (0..live.len()).filter(|&state| live[state]).collect();
        while let Some(state) = pending.pop() {
            for &source in &sources[state] {
                if !std::mem::replace(&mut live[source as usize], true) {
                    pending.push(source as usize);
                }
            }
        }
        live
    }

    /// Returns the blocks of the states that cannot be told apart.
    fn blocks(&self, sources: &Groups<u32>, live: &[bool]) -> Partition {
        let kinds = self.finals.iter().map(|&is_final| u32::from(is_final != self.finals[0]));
        let mut blocks = Partition::new(&kinds.collect::<Vec<_>>());
        let mut pending: Vec<u32> = (0..self.finals.len() as u32).collect();
        let mut is_pending = vec![false; pending.len()];
        while !pending.is_empty() {
            let first_new = blocks.set_count();
            for alike in self.grouped(&pending, &blocks).iter() {
                for &state in alike {
                    blocks.mark(state);
                    is_pending[state as usize] = false;
                }
                blocks.split();
            }
            pending.clear();
            let moved = (first_new..blocks.set_count()).flat_map(|block| blocks.set(block));
            for &state in moved.filter(|&&state| live[state as usize]) {
                for &source in &sources[state as usize] {
                    // A state that is alone in its block has nothing to part from.
                    if !std::mem::replace(&mut is_pending[source as usize], true)
                        && blocks.set(blocks.set_of(source) as usize).len() > 1
                    {
                        pending.push(source);
                    }
                }
            }
        }
        blocks
    }

    /// Groups some states by their block, and by the labels and the blocks of their transitions.
    fn grouped(&self, states: &[u32], blocks: &Partition) -> Groups<u32> {
        let outline = |state: u32| {
            let steps = self.steps[state as usize].iter();
            steps.map(|step| Step { next: blocks.set_of(step.next), ..*step })
        };
        // Each group has its hash and its first state here, and the table has its position.
        let mut groups: Vec<(u64, u32)> = Vec::new();
        let mut table: HashTable<usize> = HashTable::new();
        let mut pairs = Vec::with_capacity(states.len());
        for &state in states {
            let mut hasher = FxHasher::default();
            hasher.write_u32(blocks.set_of(state));
            for Step { input, output, next } in outline(state) {
                hasher
                    .write_u64(u64::from(input) << 48 | u64::from(output) << 32 | u64::from(next));
            }
            let hash = hasher.finish();
            let is_alike = |&group: &usize| {
                let (own, first) = groups[group];
                own == hash
                    && blocks.set_of(first) == blocks.set_of(state)
                    && outline(first).eq(outline(state))
            };
            let entry = table.entry(hash, is_alike, |&group| groups[group].0);
            let group = *entry.or_insert(groups.len()).get();
            if group == groups.len() {
                groups.push((hash, state));
            }
            pairs.push((group, state));
        }
        Groups::collect(groups.len(), pairs.iter().copied())
    }
}
