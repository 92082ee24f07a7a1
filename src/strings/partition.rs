//! The coarsest partition of a deterministic graph's states that its labels respect (Valmari and
//! Lehtinen, "Efficient minimization of DFAs with partial transition functions").
//!
//! Two partitions refine each other: one of the states into *blocks*, and one of the edges into
//! *cords*, whose edges have one label and lead into one block. Each cord splits the blocks into
//! the states that have one of its edges and those that do not. Each new block splits the cords
//! into the edges that lead into it and those that do not. A split makes the smaller part the new
//! set, so a member is in a new set only logarithmically often. With m edges and n states, that
//! takes O(m log n).
//!
//! Nearly all of that time goes to waiting for memory, and in most machines short strings tell the
//! states apart. So some of Moore's rounds come first, in each of which a state's hash takes in those
//! of its successors. States with different hashes surely differ. If those with equal ones prove to
//! be alike, nothing is left to do.

use std::ops::Range;

use crate::base::{Groups, Numbering};

/// So many rounds of hashing are made between two looks at whether they were enough.
const ROUNDS_AT_ONCE: usize = 8;
/// After so many looks, the splitting takes over.
const MOST_LOOKS: usize = 3;

/// The two ends of an edge.
#[derive(Clone, Copy)]
pub struct Edge {
    /// The state that it leaves.
    pub from: u32,
    /// The state that it enters.
    pub to: u32,
}

/// Where a member of a partition is.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Its position among all members.
    position: u32,
    /// The number of its set.
    set: u32,
}

/// The positions of one set's members.
#[derive(Clone, Copy)]
struct Set {
    /// The position of the first member.
    start: u32,
    /// The position of the first member that is not marked.
    unmarked: u32,
    /// The position after the last member.
    end: u32,
}

impl Set {
    /// Makes a set with no marked member.
    fn new(start: u32, end: u32) -> Self {
        Self { start, unmarked: start, end }
    }

    /// Returns the positions of all members.
    fn positions(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A partition in which marking some members of sets and then splitting them off takes time in
/// proportion to those.
pub(super) struct Partition {
    /// All members. Those of a set are together, the marked ones first.
    members: Vec<u32>,
    /// The place of each member.
    places: Vec<Place>,
    /// The sets, in the order in which they were made.
    sets: Vec<Set>,
    /// The sets that have marked members.
    touched: Vec<u32>,
}

impl Partition {
    /// Puts the members of each kind into one set. The kinds are numbered without gaps.
    pub fn new(kinds: &[u32]) -> Self {
        let count = kinds.iter().max().map_or(0, |&last| last as usize + 1);
        let by_kind = kinds.iter().zip(0_u32..).map(|(&kind, member)| (kind as usize, member));
        let groups = Groups::collect(count, by_kind);
        let members = groups.items().to_vec();

        let mut places = vec![Place::default(); kinds.len()];
        for (&member, position) in members.iter().zip(0..) {
            places[member as usize] = Place { position, set: kinds[member as usize] };
        }
        let ranges = (0..count).map(|set| groups.range(set));
        let sets = ranges.map(|range| Set::new(range.start as u32, range.end as u32)).collect();
        Self { members, places, sets, touched: Vec::new() }
    }

    /// Returns the number of sets.
    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    /// Returns the number of a member's set.
    #[inline]
    pub fn set_of(&self, member: u32) -> u32 {
        self.places[member as usize].set
    }

    /// Returns the members of a set.
    #[inline]
    pub fn set(&self, set: usize) -> &[u32] {
        &self.members[self.sets[set].positions()]
    }

    /// Marks a member that is not yet marked.
    #[inline]
    pub fn mark(&mut self, member: u32) {
        let place = self.places[member as usize];
        let set = &mut self.sets[place.set as usize];
        if set.end - set.start == 1 {
            return;
        }
        debug_assert!((set.unmarked..set.end).contains(&place.position), "it is marked already");
        if set.start == set.unmarked {
            self.touched.push(place.set);
        }
        self.members.swap(place.position as usize, set.unmarked as usize);
        let displaced = self.members[place.position as usize];
        self.places[displaced as usize].position = place.position;
        self.places[member as usize].position = set.unmarked;
        set.unmarked += 1;
    }

    /// Parts the marked members of each set from the others. The smaller part becomes a new set.
    pub fn split(&mut self) {
        while let Some(set) = self.touched.pop() {
            let Set { start, unmarked, end } = self.sets[set as usize];
            let mut new = Set::new(start, unmarked);
            let mut kept = Set::new(unmarked, end);
            if unmarked - start > end - unmarked {
                std::mem::swap(&mut new, &mut kept);
            }
            self.sets[set as usize] = kept;
            if new.start < new.end {
                for &member in &self.members[new.positions()] {
                    self.places[member as usize].set = self.sets.len() as u32;
                }
                self.sets.push(new);
            }
        }
    }
}

/// Returns each state's block. States start out together if they are of one kind. `labels` has the
/// label of each edge, and no state has two edges with one label.
pub fn refine(state_kinds: &[u32], labels: &[u32], edges: &[Edge]) -> Vec<u32> {
    debug_assert_eq!(labels.len(), edges.len());
    if !edges.is_sorted_by_key(|edge| edge.from) {
        return split_apart(state_kinds, labels, edges);
    }
    let mut hashes: Vec<u64> = state_kinds.iter().map(|&kind| mixed(kind.into())).collect();
    let mut blocks = Vec::new();
    for _ in 0..MOST_LOOKS {
        let mut before = Vec::new();
        for _ in 0..ROUNDS_AT_ONCE {
            before.clone_from(&hashes);
            for (edge, &label) in edges.iter().zip(labels) {
                let own = &mut hashes[edge.from as usize];
                *own = own.wrapping_add(mixed(before[edge.to as usize] ^ u64::from(label)));
            }
        }
        let mut numbers = Numbering::default();
        blocks = hashes
            .iter()
            .zip(state_kinds)
            .map(|(&hash, &kind)| numbers.number((hash, kind)))
            .collect();
        if is_stable(&blocks, labels, edges) {
            return blocks;
        }
    }
    split_apart(&blocks, labels, edges)
}

/// Scrambles the bits of a number.
#[inline]
fn mixed(number: u64) -> u64 {
    let product = u128::from(number ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
    (product >> 64) as u64 ^ product as u64
}

/// Whether each state has the labels of the first in its block, in the same order and into the same
/// blocks. The blocks are numbered as they first appear, and the edges are sorted by their source.
fn is_stable(blocks: &[u32], labels: &[u32], edges: &[Edge]) -> bool {
    let step = |edge: usize| (labels[edge], blocks[edges[edge].to as usize]);
    let mut firsts: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for (state, &block) in (0..).zip(blocks) {
        let count = edges[start..].iter().take_while(|edge| edge.from == state).count();
        let own = start..start + count;
        start = own.end;
        match firsts.get(block as usize) {
            Some(first) if first.clone().map(step).ne(own.clone().map(step)) => return false,
            Some(_) => {}
            None => firsts.push(own),
        }
    }
    true
}

/// Does as [`refine`] does, by splitting blocks and cords.
fn split_apart(state_kinds: &[u32], labels: &[u32], edges: &[Edge]) -> Vec<u32> {
    let mut blocks = Partition::new(state_kinds);
    let mut cords = Partition::new(labels);
    let by_target = edges.iter().zip(0_u32..).map(|(edge, number)| (edge.to as usize, number));
    let incoming = Groups::collect(state_kinds.len(), by_target);

    // Block zero need not split the cords: the edges into it are those that the others leave.
    let mut block = 1;
    let mut cord = 0;
    while cord < cords.sets.len() {
        for &edge in cords.set(cord) {
            blocks.mark(edges[edge as usize].from);
        }
        blocks.split();
        cord += 1;

        while block < blocks.sets.len() {
            for &state in blocks.set(block) {
                for &edge in &incoming[state as usize] {
                    cords.mark(edge);
                }
            }
            cords.split();
            block += 1;
        }
    }
    blocks.places.into_iter().map(|place| place.set).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Numbers values in the order in which they first appear.
    fn numbered<T: Clone + Eq + std::hash::Hash>(values: Vec<T>) -> Vec<u32> {
        let mut numbers = Numbering::default();
        values.into_iter().map(|value| numbers.number(value)).collect()
    }

    #[test]
    fn the_blocks_are_those_of_refining_round_by_round() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let count = random.u32(1..10);
            let kinds = numbered((0..count).map(|_| random.u8(..4) == 0).collect());
            let mut labels = Vec::new();
            let mut edges = Vec::new();
            for from in 0..count {
                for label in 0..random.u32(..3) {
                    labels.push(label);
                    edges.push(Edge { from, to: random.u32(..count) });
                }
            }

            let mut expected = kinds.clone();
            for _ in 0..count {
                let mut behaviors: Vec<_> = expected.iter().map(|&own| (own, Vec::new())).collect();
                for (edge, label) in edges.iter().zip(&labels) {
                    behaviors[edge.from as usize].1.push((label, expected[edge.to as usize]));
                }
                expected = numbered(behaviors);
            }
            assert_eq!(numbered(refine(&kinds, &labels, &edges)), expected);
            assert_eq!(numbered(split_apart(&kinds, &labels, &edges)), expected);
        }
    }

    #[test]
    fn states_that_only_a_long_string_tells_apart_stay_apart() {
        let kinds: Vec<u32> = (0..200).map(|state| u32::from(state % 100 == 99)).collect();
        let edges: Vec<Edge> = (0..200).map(|from| Edge { from, to: (from + 1) % 200 }).collect();
        let expected: Vec<u32> = (0..200).map(|state| state % 100).collect();
        assert_eq!(numbered(refine(&kinds, &[0; 200], &edges)), expected);
    }
}
