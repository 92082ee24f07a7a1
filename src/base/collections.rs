//! Flat containers for graphs.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::ops::{Index, IndexMut, Range};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A list of lists in one allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups<T> {
    offsets: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Groups<T> {
    fn default() -> Self {
        Self { offsets: vec![0], items: Vec::new() }
    }
}

impl<T> Groups<T> {
    pub fn with_capacity(items: usize) -> Self {
        Self { offsets: vec![0], items: Vec::with_capacity(items) }
    }

    /// Sorts `(group, item)` pairs into `count` groups, keeping their order within each. Reads the
    /// pairs twice.
    pub fn collect(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self
    where
        T: Clone,
    {
        let mut sizes = vec![0; count];
        pairs.clone().for_each(|(group, _)| sizes[group] += 1);
        Self::with_sizes(sizes.into_iter(), pairs)
    }

    /// Like [`Self::collect`], where the size of each group is known.
    pub fn with_sizes(
        sizes: impl Iterator<Item = usize>,
        pairs: impl Iterator<Item = (usize, T)> + Clone,
    ) -> Self
    where
        T: Clone,
    {
        let (mut offsets, mut total) = (vec![0, 0], 0);
        offsets.extend(sizes.map(|size| {
            total += size;
            total
        }));
        let mut items = pairs.clone().next().map_or_else(Vec::new, |(_, first)| vec![first; total]);
        pairs.for_each(|(group, item)| {
            items[offsets[group + 1]] = item;
            offsets[group + 1] += 1;
        });
        offsets.pop();
        Self { offsets, items }
    }

    pub fn push(&mut self, group: impl IntoIterator<Item = T>) {
        self.items.extend(group);
        self.offsets.push(self.items.len());
    }

    /// Keeps, in place, the groups that are `chosen` and those of their items for which `keep` says
    /// so.
    pub fn retain(&mut self, chosen: &[bool], mut keep: impl FnMut(&mut T) -> bool) {
        let (mut groups, mut kept, mut start) = (0, 0, 0);
        for (group, &is_chosen) in chosen.iter().enumerate() {
            let end = self.offsets[group + 1];
            for at in (std::mem::replace(&mut start, end)..end).filter(|_| is_chosen) {
                if keep(&mut self.items[at]) {
                    self.items.swap(kept, at);
                    kept += 1;
                }
            }
            groups += usize::from(is_chosen);
            self.offsets[groups] = kept;
        }
        self.offsets.truncate(groups + 1);
        self.items.truncate(kept);
        if kept < self.items.capacity() / 4 {
            self.items.shrink_to_fit();
        }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Where a group lies among all items.
    #[inline]
    pub fn range(&self, group: usize) -> Range<usize> {
        self.offsets[group]..self.offsets[group + 1]
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + DoubleEndedIterator + Clone {
        self.offsets.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }

    /// Every item with the number of its group.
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
        groups.into_iter().for_each(|group| all.push(group));
        all
    }
}

/// Numbers keys from zero in the order that they first appear, which also makes it a work list.
#[derive(Clone, Debug)]
pub struct Numbering<K> {
    /// Places in `keys`, so that each key is stored once.
    numbers: HashTable<u32>,
    keys: Vec<K>,
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self { numbers: HashTable::new(), keys: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash> Numbering<K> {
    #[inline]
    pub fn number(&mut self, key: K) -> u32 {
        if self.numbers.len() == self.numbers.capacity() {
            self.grow();
        }
        let (hash, keys) = (FxBuildHasher.hash_one(&key), &mut self.keys);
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

    /// Reads the keys in order, where the table's own growth would jump among them.
    #[cold]
    fn grow(&mut self) {
        self.numbers = HashTable::with_capacity(2 * self.keys.len().max(3));
        let hash = |&at: &u32| FxBuildHasher.hash_one(&self.keys[at as usize]);
        (0..self.keys.len() as u32)
            .for_each(|at| _ = self.numbers.insert_unique(hash(&at), at, hash));
    }

    pub fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<u32>
    where
        K: Borrow<Q>,
    {
        self.numbers
            .find(FxBuildHasher.hash_one(key), |&at| self.keys[at as usize].borrow() == key)
            .copied()
    }

    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }
}

/// The nodes reachable from `roots`, each after its successors unless a cycle prevents it, and
/// whether one did.
pub fn post_order<I: Iterator<Item = usize>>(
    node_count: usize,
    roots: impl IntoIterator<Item = usize>,
    successors: impl Fn(usize) -> I,
) -> (Vec<usize>, bool) {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        New,
        Open,
        Done,
    }
    let mut visits = vec![Visit::New; node_count];
    let (mut order, mut cyclic, mut stack) = (Vec::new(), false, Vec::new());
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
