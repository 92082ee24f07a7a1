//! The subset tree kernel of Collins and Duffy, "Convolution kernels for natural language".
//!
//! K(x, y) sums Δ(m, n) over the inner nodes m of x and n of y. Δ is zero unless the two have the
//! same production, and otherwise it is λ times the product of 1 + Δ over their children. The
//! subtree kernel takes Δ in place of 1 + Δ, and so counts only identical subtrees.
//!
//! Identical subtrees are shared across all trees and grouped by production. One row of the Gram
//! matrix computes Δ between each distinct subtree of its tree and the group of that production, so
//! its cost is the number of pairs with equal productions, with no search for them.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::{Groups, Numbering};
use crate::symbol::Symbol;
use crate::trees::Tree;
use crate::weight::Weight;

/// Where a fragment may end.
#[derive(Clone, Copy, PartialEq)]
pub enum Fragments {
    /// It may be cut off below any node.
    Cut,
    /// It goes down to the leaves.
    Whole,
}

/// A distinct subtree.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Subtree {
    /// The number of the production at its root.
    production: u32,
    /// Its place among the subtrees that have this production.
    place: u32,
}

/// Any leaf. It has no production, and its label is part of its parent's.
const LEAF: Subtree = Subtree { production: u32::MAX, place: 0 };

/// The subtrees that have one production at their root.
#[derive(Default)]
struct Production {
    /// The number of children that each has.
    arity: usize,
    /// The children of each subtree in turn.
    children: Vec<Subtree>,
    /// How many of the subtrees occur in a column. They come first.
    in_columns: usize,
    /// Where they occur, sorted by column.
    occurrences: Vec<Occurrence>,
}

/// A subtree in the tree of one column.
#[derive(Clone, Copy)]
struct Occurrence {
    /// The number of the column.
    column: u32,
    /// The subtree's place among those of its production.
    place: u32,
    /// How often it occurs there.
    count: u32,
}

/// The distinct subtrees of some trees.
pub struct Subtrees {
    /// The subtrees, grouped by production.
    productions: Vec<Production>,
    /// For each tree, its distinct inner subtrees, children first, and how often each occurs.
    contents: Groups<(Subtree, u32)>,
}

/// The tables that recognize a subtree which was seen before.
#[derive(Default)]
struct Interner {
    /// Numbers each production by the labels of its children and then its own.
    names: Numbering<SmallVec<[Symbol; 4]>>,
    /// Gives each subtree by its production and children, with how many were seen before it.
    known: FxHashMap<(u32, Children), (usize, Subtree)>,
    /// The subtrees so far.
    productions: Vec<Production>,
}

/// The children of one subtree.
type Children = SmallVec<[Subtree; 3]>;

impl Interner {
    /// Returns the subtree with a label and some children, and how many were seen before it.
    fn intern(&mut self, label: Symbol, children: &[(Symbol, Subtree)]) -> (usize, Subtree) {
        let name = children.iter().map(|&(label, _)| label).chain([label]).collect();
        let production = self.names.number(name);
        if production as usize == self.productions.len() {
            self.productions.push(Production { arity: children.len(), ..Production::default() });
        }

        let age = self.known.len();
        let group = &mut self.productions[production as usize];
        let key = (production, children.iter().map(|&(_, child)| child).collect());
        *self.known.entry(key).or_insert_with_key(|(_, children)| {
            let place = (group.children.len() / group.arity) as u32;
            group.children.extend_from_slice(children);
            (age, Subtree { production, place })
        })
    }
}

/// What a row keeps of a subtree until all its parents are done.
struct Kept<W> {
    /// How many parents still need the values.
    users: usize,
    /// The subtree's Δ with each member of its group that occurs in a column.
    deltas: Vec<W>,
}

impl<W> Default for Kept<W> {
    fn default() -> Self {
        Self { users: 0, deltas: Vec::new() }
    }
}

impl Subtrees {
    /// Indexes some trees, of which the first `column_count` are those that rows are compared with.
    pub fn new<'a>(trees: impl IntoIterator<Item = &'a Tree>, column_count: usize) -> Self {
        let mut interner = Interner::default();
        let mut contents = Groups::default();
        for (column, tree) in trees.into_iter().enumerate() {
            // A child is older than its parent, so ordering by age puts it first.
            let mut counts: BTreeMap<usize, (Subtree, u32)> = BTreeMap::new();
            tree.fold(|label, children: &[(Symbol, Subtree)]| {
                if children.is_empty() {
                    return (label, LEAF);
                }
                let (age, subtree) = interner.intern(label, children);
                let (_, count) = counts.entry(age).or_insert((subtree, 0));
                *count += 1;
                (label, subtree)
            });

            if column < column_count {
                for &(Subtree { production, place }, count) in counts.values() {
                    let group = &mut interner.productions[production as usize];
                    group.in_columns = group.in_columns.max(place as usize + 1);
                    group.occurrences.push(Occurrence { column: column as u32, place, count });
                }
            }
            contents.push(counts.into_values());
        }
        Self { productions: interner.productions, contents }
    }

    /// Counts the pairs of subtrees with equal productions, over all trees and columns.
    pub fn matches(&self) -> usize {
        let subtrees = self.contents.items().iter();
        subtrees.map(|&(subtree, _)| self.group(subtree).occurrences.len()).sum()
    }

    /// Returns the subtrees that share the production of one.
    fn group(&self, subtree: Subtree) -> &Production {
        &self.productions[subtree.production as usize]
    }

    /// Returns the children of a subtree that is no leaf.
    fn children(&self, subtree: Subtree) -> &[Subtree] {
        let group = self.group(subtree);
        &group.children[subtree.place as usize * group.arity..][..group.arity]
    }

    /// Returns the kernel's values for one tree and some columns.
    pub fn row<W: Weight>(
        &self,
        fragments: Fragments,
        decay: &W,
        tree: usize,
        columns: Range<usize>,
    ) -> Vec<W> {
        let mut kept: FxHashMap<Subtree, Kept<W>> = FxHashMap::default();
        for &(subtree, _) in &self.contents[tree] {
            for &child in self.children(subtree) {
                kept.entry(child).or_default().users += 1;
            }
        }

        let mut values = vec![W::zero(); columns.len()];
        for &(subtree, count) in &self.contents[tree] {
            let deltas = self.deltas(fragments, decay, subtree, &mut kept);
            let occurrences = &self.group(subtree).occurrences;
            let first =
                occurrences.partition_point(|other| (other.column as usize) < columns.start);
            for other in &occurrences[first..] {
                if other.column as usize >= columns.end {
                    break;
                }
                let value = &mut values[other.column as usize - columns.start];
                let delta = &deltas[other.place as usize];
                if count == 1 && other.count == 1 {
                    value.add(delta);
                } else {
                    value.add(&delta.repeated(count as usize * other.count as usize));
                }
            }
            if let Some(own) = kept.get_mut(&subtree) {
                own.deltas = deltas;
            }
        }
        values
    }

    /// Returns a subtree's Δ with each member of its group that occurs in a column, and frees the
    /// values of the children that no other parent needs.
    #[inline]
    fn deltas<W: Weight>(
        &self,
        fragments: Fragments,
        decay: &W,
        subtree: Subtree,
        kept: &mut FxHashMap<Subtree, Kept<W>>,
    ) -> Vec<W> {
        let group = self.group(subtree);
        let mut deltas = vec![decay.clone(); group.in_columns];
        if fragments == Fragments::Whole {
            for (place, delta) in (0..).zip(&mut deltas) {
                if place != subtree.place {
                    *delta = W::zero();
                }
            }
        }
        let cut_off = if fragments == Fragments::Cut { W::one() } else { W::zero() };
        for (position, &child) in self.children(subtree).iter().enumerate() {
            if child == LEAF {
                continue;
            }
            let below = kept.entry(child).or_default();
            debug_assert_eq!(below.deltas.len(), self.group(child).in_columns);
            let others = group.children[position..].iter().step_by(group.arity);
            for (delta, other) in deltas.iter_mut().zip(others) {
                if other.production == child.production {
                    *delta = delta.times(&cut_off.plus(&below.deltas[other.place as usize]));
                }
            }
            below.users -= 1;
            if below.users == 0 {
                below.deltas = Vec::new();
            }
        }
        deltas
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::weight::Real;

    #[test]
    fn a_repeated_subtree_counts_each_time() {
        let node = |label, arity| (Symbol::of_char(label), arity);
        let small = Tree(vec![node('A', 1), node('a', 0)]);
        let large = Tree([&[node('S', 2)], small.nodes(), small.nodes()].concat());
        let row = Subtrees::new([&small, &large], 2).row(Fragments::Cut, &Real::of(0.5), 1, 0..2);
        // Each pair of A's gives λ, and the pair of S's gives λ (1 + λ)².
        assert_eq!(row[0].0.to_f64(), 2.0 * 0.5);
        assert_eq!(row[1].0.to_f64(), 4.0 * 0.5 + 0.5 * 1.5 * 1.5);
    }
}
