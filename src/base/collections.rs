//! Flat containers for graphs.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut, Range};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};

/// A list of lists in one allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups<T> {
    /// Where each group starts among the items, and then where the last one ends.
    offsets: Vec<usize>,
    /// The items of all groups, in order.
    items: Vec<T>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { offsets: vec![0], items: Vec::new() }
    }
}

impl<T> Groups<T> {
    /// Makes a list with no group, and room for so many items.
    pub fn with_capacity(items: usize) -> Self {
        Self::with_room(0, items)
    }

    /// Makes a list with no group, and room for so many groups and items.
    pub fn with_room(groups: usize, items: usize) -> Self {
        let mut offsets = Vec::with_capacity(groups + 1);
        offsets.push(0);
        Self { offsets, items: Vec::with_capacity(items) }
    }

    /// Sorts `(group, item)` pairs into `count` groups, keeping their order within each. Reads the
    /// pairs twice.
    pub fn collect(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self
    where
        T: Clone,
    {
        let mut sizes = vec![0; count];
        // The pairs often come from nested iterators, which `for_each` runs as nested loops.
        pairs.clone().for_each(|(group, _)| sizes[group] += 1);
        Self::with_sizes(sizes.into_iter(), pairs)
    }

    /// Does as [`Self::collect`] does, where the size of each group is known.
    pub fn with_sizes(
        sizes: impl Iterator<Item = usize>,
        pairs: impl Iterator<Item = (usize, T)> + Clone,
    ) -> Self
    where
        T: Clone,
    {
        // While the items are placed, the entry after a group's own is its next free place.
        let mut offsets = vec![0, 0];
        offsets.reserve(sizes.size_hint().0);
        let mut total = 0;
        for size in sizes {
            total += size;
            offsets.push(total);
        }
        let mut items = pairs.clone().next().map_or_else(Vec::new, |(_, first)| vec![first; total]);
        pairs.for_each(|(group, item)| {
            items[offsets[group + 1]] = item;
            offsets[group + 1] += 1;
        });
        offsets.pop();
        debug_assert!(offsets.is_sorted() && offsets.last() == Some(&total));
        Self { offsets, items }
    }

    /// Adds a group at the end.
    pub fn push(&mut self, group: impl IntoIterator<Item = T>) {
        self.items.extend(group);
        self.offsets.push(self.items.len());
    }

    /// Returns the same groups, with each item converted.
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Groups<U> {
        Groups { offsets: self.offsets, items: self.items.into_iter().map(convert).collect() }
    }

    /// Keeps, in place, the groups that are `chosen` and those of their items for which `keep` says
    /// so.
    pub fn retain(&mut self, chosen: &[bool], mut keep: impl FnMut(&mut T) -> bool) {
        debug_assert!(chosen.len() <= self.len());
        let mut groups = 0;
        let mut kept = 0;
        let mut end = 0;
        for (group, &is_chosen) in chosen.iter().enumerate() {
            let start = end;
            end = self.offsets[group + 1];
            if !is_chosen {
                continue;
            }
            for at in start..end {
                if keep(&mut self.items[at]) {
                    self.items.swap(kept, at);
                    kept += 1;
                }
            }
            groups += 1;
            self.offsets[groups] = kept;
        }
        self.offsets.truncate(groups + 1);
        self.items.truncate(kept);
        if kept < self.items.capacity() / 4 {
            self.items.shrink_to_fit();
        }
    }

    /// Returns the number of groups.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Returns where a group lies among all items.
    #[inline]
    pub fn range(&self, group: usize) -> Range<usize> {
        self.offsets[group]..self.offsets[group + 1]
    }

    /// Returns the items of all groups.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Lists the groups.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator + Clone {
        self.offsets.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }

    /// Lists every item with the number of its group.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, &T)> + Clone {
        self.iter()
            .enumerate()
            .flat_map(|(group, items)| items.iter().map(move |item| (group, item)))
    }
}

impl<T> Index<usize> for Groups<T> {
    type Output = [T];

    #[inline]
    fn index(&self, group: usize) -> &[T] {
        &self.items[self.range(group)]
    }
}

impl<T> IndexMut<usize> for Groups<T> {
    fn index_mut(&mut self, group: usize) -> &mut [T] {
        let range = self.range(group);
        &mut self.items[range]
    }
}

impl<T, G: IntoIterator<Item = T>> FromIterator<G> for Groups<T> {
    fn from_iter<I: IntoIterator<Item = G>>(groups: I) -> Self {
        let mut all = Self::default();
        for group in groups {
            all.push(group);
        }
        all
    }
}

/// Numbers keys from zero in the order that they first appear, which also makes it a work list.
#[derive(Clone, Debug)]
pub struct Numbering<K> {
    /// Places in `keys`, so that each key is stored once.
    numbers: HashTable<u32>,
    /// The keys, by number.
    keys: Vec<K>,
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self { numbers: HashTable::new(), keys: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash> Numbering<K> {
    /// Returns the number of a key, which is the next one if the key is new.
    #[inline]
    pub fn number(&mut self, key: K) -> u32 {
        if self.numbers.len() == self.numbers.capacity() {
            self.grow();
        }
        let hash = FxBuildHasher.hash_one(&key);
        let keys = &mut self.keys;
        let entry = self.numbers.entry(
            hash,
            |&at| keys[at as usize] == key,
            |&at| FxBuildHasher.hash_one(&keys[at as usize]),
        );
        *entry
            .or_insert_with(|| {
                keys.push(key);
                keys.len() as u32 - 1
            })
            .get()
    }

    /// Numbers a key that is known to be new, and that will never be looked up.
    #[inline]
    pub fn append(&mut self, key: K) -> u32 {
        self.keys.push(key);
        self.keys.len() as u32 - 1
    }

    /// Doubles the table. This reads the keys in order, where the table's own growth would jump
    /// among them.
    #[cold]
    fn grow(&mut self) {
        self.numbers = HashTable::with_capacity(2 * self.keys.len().max(3));
        let hash = |&at: &u32| FxBuildHasher.hash_one(&self.keys[at as usize]);
        for at in 0..self.keys.len() as u32 {
            self.numbers.insert_unique(hash(&at), at, hash);
        }
    }

    /// Returns the number of a key, if it has one.
    pub fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<u32>
    where
        K: Borrow<Q>,
    {
        self.numbers
            .find(FxBuildHasher.hash_one(key), |&at| self.keys[at as usize].borrow() == key)
            .copied()
    }

    /// Returns the keys, by number.
    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    /// Returns the number of keys.
    pub fn len(&self) -> usize {
        self.keys.len()
    }
}

/// Lists the nodes that can be reached from `roots`, each after its successors unless a cycle
/// prevents it, and tells whether one did.
pub fn post_order<I: Iterator<Item = usize>>(
    node_count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> (Vec<usize>, bool) {
    search(node_count, roots, successors, AtCycle::GoOn)
}

/// Does as [`post_order`] does, but gives up at the first cycle.
pub fn acyclic_post_order<I: Iterator<Item = usize>>(
    node_count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> Option<Vec<usize>> {
    let (order, cyclic) = search(node_count, roots, successors, AtCycle::Stop);
    (!cyclic).then_some(order)
}

/// What a search does when it finds a cycle.
#[derive(Clone, Copy, PartialEq)]
enum AtCycle {
    GoOn,
    Stop,
}

/// Searches depth first, with a stack of its own.
fn search<I: Iterator<Item = usize>>(
    node_count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
    at_cycle: AtCycle,
) -> (Vec<usize>, bool) {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        New,
        Open,
        Done,
    }
    let mut visits = vec![Visit::New; node_count];
    let mut order = Vec::new();
    let mut cyclic = false;
    let mut stack = Vec::new();
    for root in roots {
        if visits[root] == Visit::New {
            visits[root] = Visit::Open;
            stack.push((root, successors(root)));
        }
        while let Some((node, rest)) = stack.last_mut() {
            match rest.next() {
                Some(next) if visits[next] == Visit::New => {
                    visits[next] = Visit::Open;
                    stack.push((next, successors(next)));
                }
                Some(next) if visits[next] == Visit::Open && at_cycle == AtCycle::Stop => {
                    return (order, true);
                }
                Some(next) => cyclic |= visits[next] == Visit::Open,
                None => {
                    visits[*node] = Visit::Done;
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    (order, cyclic)
}

/// Removes each item whose key an earlier one has.
#[inline]
pub fn keep_first_of_each<T, K: Hash + Eq>(items: &mut Vec<T>, key: impl Fn(&T) -> &K) {
    /// So few items are compared with each other faster than they are hashed.
    const FEW: usize = 16;
    let is_repeat = |at: usize| items[..at].iter().any(|earlier| key(earlier) == key(&items[at]));
    if items.len() <= FEW && !(1..items.len()).any(is_repeat) {
        return;
    }
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), FxBuildHasher);
    let are_first: Vec<bool> = items.iter().map(|item| seen.insert(key(item))).collect();
    let mut are_first = are_first.into_iter();
    items.retain(|_| are_first.next() == Some(true));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_behave_as_a_list_of_lists() {
        let mut random = fastrand::Rng::with_seed(3);
        for count in 1..20 {
            let pairs: Vec<(usize, u8)> =
                (0..30).map(|_| (random.usize(..count), random.u8(..))).collect();
            let mut plain = vec![Vec::new(); count];
            for &(group, item) in &pairs {
                plain[group].push(item);
            }
            let mut groups = Groups::collect(count, pairs.iter().copied());
            assert_eq!(groups.iter().collect::<Vec<_>>(), plain);

            let chosen: Vec<bool> = (0..count).map(|_| random.bool()).collect();
            groups.retain(&chosen, |item| *item > 100);
            let kept = (0..count).filter(|&group| chosen[group]);
            assert_eq!(
                groups,
                kept.map(|group| plain[group].iter().copied().filter(|&item| item > 100)).collect()
            );
        }
    }

    #[test]
    fn keys_keep_their_numbers_as_the_table_grows() {
        let mut numbering = Numbering::default();
        for key in (0..500_u32).chain(0..500) {
            assert_eq!(numbering.number(key * 7), key);
        }
        assert_eq!(numbering.find(&21), Some(3));
        assert_eq!(numbering.find(&22), None);
    }

    #[test]
    fn successors_come_first_and_only_a_cycle_is_called_one() {
        let order =
            |edges: [&'static [usize]; 4]| post_order(4, [0], |node| edges[node].iter().copied());
        assert_eq!(order([&[1, 2], &[2], &[], &[0]]), (vec![2, 1, 0], false));
        assert_eq!(order([&[1], &[2], &[1], &[]]), (vec![2, 1, 0], true));
        assert_eq!(acyclic_post_order(2, [0], |node| node + 1..2), Some(vec![1, 0]));
        assert_eq!(acyclic_post_order(2, [0], |_| 1..2), None);
    }
}
