//! The subset tree kernel of Collins and Duffy, "Convolution kernels for natural language".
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

/// A distinct subtree: its production, and its place among those that have it. Leaves have no
/// production.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Subtree {
    production: u32,
    place: u32,
}

const LEAF: Subtree = Subtree { production: u32::MAX, place: 0 };

#[derive(Default)]
struct Production {
    arity: usize,
    /// The children of each subtree in turn.
    children: Vec<Subtree>,
    /// How many of the subtrees occur in a column. They come first.
    in_columns: usize,
    /// A column, the place of a subtree in it, and how often it occurs there; sorted.
    occurrences: Vec<(u32, u32, u32)>,
}

pub struct Subtrees {
    productions: Vec<Production>,
    /// For each tree, its distinct inner subtrees, children first, and how often each occurs.
    contents: Groups<(Subtree, u32)>,
}

impl Subtrees {
    /// The first `column_count` trees are those that rows are compared with.
    pub fn new<'a>(trees: impl IntoIterator<Item = &'a Tree>, column_count: usize) -> Self {
        type Children = SmallVec<[Subtree; 3]>;
        let mut names: Numbering<SmallVec<[Symbol; 4]>> = Numbering::default();
        let mut known: FxHashMap<(u32, Children), (usize, Subtree)> = FxHashMap::default();
        let (mut productions, mut contents) = (Vec::<Production>::new(), Groups::default());
        for (column, tree) in trees.into_iter().enumerate() {
            let mut counts: BTreeMap<usize, (Subtree, u32)> = BTreeMap::new();
            tree.fold(|label, children: &[(Symbol, Subtree)]| {
                if children.is_empty() {
                    return (label, LEAF);
                }
                let production =
                    names.number(children.iter().map(|&(label, _)| label).chain([label]).collect());
                productions.resize_with(names.len(), || Production {
                    arity: children.len(),
                    ..Production::default()
                });
                let (age, group) = (known.len(), &mut productions[production as usize]);
                let key = (production, children.iter().map(|&(_, child)| child).collect());
                let &mut (age, subtree) = known.entry(key).or_insert_with_key(|(_, children)| {
                    group.children.extend_from_slice(children);
                    (
                        age,
                        Subtree {
                            production,
                            place: (group.children.len() / group.arity - 1) as u32,
                        },
                    )
                });
                counts.entry(age).or_insert((subtree, 0)).1 += 1;
                (label, subtree)
            });
            for &(subtree, count) in counts.values().filter(|_| column < column_count) {
                let group = &mut productions[subtree.production as usize];
                group.in_columns = group.in_columns.max(subtree.place as usize + 1);
                group.occurrences.push((column as u32, subtree.place, count));
            }
            contents.push(counts.into_values());
        }
        Self { productions, contents }
    }

    pub fn pair<W: Weight>(decay: &W, x: &Tree, y: &Tree) -> W {
        Self::new([y, x], 1).row(decay, 1, 0..1).swap_remove(0)
    }

    /// The pairs of nodes with equal productions, over all trees and columns.
    pub fn matches(&self) -> usize {
        self.contents
            .items()
            .iter()
            .map(|(subtree, _)| self.productions[subtree.production as usize].occurrences.len())
            .sum()
    }

    fn children(&self, subtree: Subtree) -> &[Subtree] {
        let group = &self.productions[subtree.production as usize];
        &group.children[subtree.place as usize * group.arity..][..group.arity]
    }

    pub fn row<W: Weight>(&self, decay: &W, tree: usize, columns: Range<usize>) -> Vec<W> {
        let mut values = vec![W::zero(); columns.len()];
        // For each subtree, how many parents still need its Δ with each member of its group, and
        // those values.
        let mut deltas: FxHashMap<Subtree, (usize, Vec<W>)> = FxHashMap::default();
        self.contents[tree]
            .iter()
            .flat_map(|&(subtree, _)| self.children(subtree))
            .for_each(|&child| deltas.entry(child).or_default().0 += 1);
        for &(subtree, count) in &self.contents[tree] {
            let group = &self.productions[subtree.production as usize];
            let mut own = vec![decay.clone(); group.in_columns];
            for (position, child) in
                self.children(subtree).iter().enumerate().filter(|(_, child)| **child != LEAF)
            {
                let (users, below) = deltas.entry(*child).or_default();
                for (delta, other) in
                    own.iter_mut().zip(group.children[position..].iter().step_by(group.arity))
                {
                    if other.production == child.production {
                        *delta = delta.times(&W::one().plus(&below[other.place as usize]));
                    }
                }
                *users -= 1;
                if *users == 0 {
                    *below = Vec::new();
                }
            }
            let from = &group.occurrences[group
                .occurrences
                .partition_point(|&(column, ..)| (column as usize) < columns.start)..];
            for &(column, place, times) in
                from.iter().take_while(|(column, ..)| (*column as usize) < columns.end)
            {
                let (value, delta) =
                    (&mut values[column as usize - columns.start], &own[place as usize]);
                if (count, times) == (1, 1) {
                    value.add(delta)
                } else {
                    value.add(&delta.repeated(count as usize * times as usize))
                }
            }
            deltas.entry(subtree).and_modify(|(_, values)| *values = own);
        }
        values
    }
}
