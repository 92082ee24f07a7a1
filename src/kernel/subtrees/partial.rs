//! The partial tree kernel of Moschitti, "Efficient convolution kernels for dependency and
//! constituent syntactic trees" (2006), with gaps weighed as in KeLP.
//!
//! Δ(m, n) is zero unless the two nodes have the same label. Otherwise it is μ (λ² + S), where S
//! sums over all pairs of equally long subsequences of their children: the product of Δ over the
//! pairs of children, times λ for each child that is skipped between two others.
//!
//! One dynamic program over the two lists of children gives S for all lengths at once. So a pair of
//! trees costs the product of the numbers of children, for each pair of nodes with one label.

use std::ops::Range;

use crate::base::{Groups, Numbering, limits};
use crate::trees::Tree;
use crate::weight::Weight;

/// A node, as its parent sees it.
#[derive(Clone, Copy)]
struct Node {
    /// The number of its label.
    label: u32,
    /// Its place in its tree, where children come before their parents.
    place: u32,
    /// Its place among the nodes of its tree that have its label.
    rank: u32,
}

/// The nodes of one tree.
struct Nodes {
    /// The label of each.
    labels: Vec<u32>,
    /// The children of each.
    children: Groups<Node>,
    /// All of them, sorted by label and then by place.
    by_label: Vec<Node>,
}

impl Nodes {
    /// Returns the nodes that have a label.
    fn labelled(&self, label: u32) -> &[Node] {
        let rest = &self.by_label[self.by_label.partition_point(|node| node.label < label)..];
        &rest[..rest.iter().take_while(|node| node.label == label).count()]
    }
}

/// Some trees, with their nodes by label.
pub struct PartialTrees {
    trees: Vec<Nodes>,
    /// For each label, the number of nodes in the columns that have it.
    in_columns: Vec<usize>,
}

/// The memory that one pair of trees after another is worked out in.
struct Scratch<W> {
    /// For each node of x in turn, its Δ with each node of y that has its label.
    deltas: Vec<W>,
    /// Where each node's values start there.
    starts: Vec<usize>,
    /// For each child of a node of y, the total of the subsequences that end at or before it and the
    /// current child in x, with their gaps up to those two.
    ended: Vec<W>,
}

impl PartialTrees {
    /// Indexes some trees, of which the first `column_count` are those that rows are compared with.
    pub fn new(trees: &[&Tree], column_count: usize) -> Self {
        let mut names = Numbering::default();
        let mut in_columns = Vec::new();
        let mut counts: Vec<u32> = Vec::new();
        let mut all = Vec::new();
        for tree in trees {
            let mut own =
                Nodes { labels: Vec::new(), children: Groups::default(), by_label: Vec::new() };
            tree.fold(|symbol, children: &[Node]| {
                let label = names.number(symbol);
                counts.resize(names.len(), 0);
                let node =
                    Node { label, place: own.labels.len() as u32, rank: counts[label as usize] };
                counts[label as usize] += 1;
                own.labels.push(label);
                own.children.push(children.iter().copied());
                own.by_label.push(node);
                node
            });
            own.by_label.sort_by_key(|node| node.label);
            in_columns.resize(names.len(), 0);
            for &label in &own.labels {
                counts[label as usize] = 0;
                in_columns[label as usize] += usize::from(all.len() < column_count);
            }
            all.push(own);
        }
        Self { trees: all, in_columns }
    }

    /// Counts the pairs of nodes with equal labels, over all trees and columns.
    pub fn matches(&self) -> usize {
        let labels = self.trees.iter().flat_map(|tree| &tree.labels);
        labels.map(|&label| self.in_columns[label as usize]).sum()
    }

    /// Returns the kernel's values for one tree and some columns. They are unfinished if work is to
    /// stop.
    pub fn row<W: Weight>(&self, gap: &W, node: &W, tree: usize, columns: Range<usize>) -> Vec<W> {
        let mut scratch = Scratch { deltas: Vec::new(), starts: Vec::new(), ended: Vec::new() };
        let x = &self.trees[tree];
        self.trees[columns].iter().map(|y| scratch.pair(gap, node, x, y)).collect()
    }
}

impl<W: Weight> Scratch<W> {
    /// Returns the kernel's value for two trees.
    fn pair(&mut self, gap: &W, node: &W, x: &Nodes, y: &Nodes) -> W {
        self.deltas.clear();
        self.starts.clear();
        let childless = gap.times(gap);
        let mut total = W::zero();
        for (&label, children) in x.labels.iter().zip(x.children.iter()) {
            if limits::proceed().is_err() {
                break;
            }
            self.starts.push(self.deltas.len());
            for other in y.labelled(label) {
                let below = self.subsequences(gap, children, &y.children[other.place as usize]);
                let delta = node.times(&childless.plus(&below));
                total.add(&delta);
                self.deltas.push(delta);
            }
        }
        total
    }

    /// Returns S for two lists of children.
    fn subsequences(&mut self, gap: &W, in_x: &[Node], in_y: &[Node]) -> W {
        let mut total = W::zero();
        self.ended.clear();
        self.ended.resize(in_y.len(), W::zero());
        for own in in_x {
            let mut in_row = W::zero();
            let mut before_both = W::zero();
            for (other, ended) in in_y.iter().zip(&mut self.ended) {
                in_row = in_row.times(gap);
                if own.label == other.label {
                    let delta = &self.deltas[self.starts[own.place as usize] + other.rank as usize];
                    let ending_here = delta.times(&W::one().plus(&before_both));
                    total.add(&ending_here);
                    in_row.add(&ending_here);
                }
                let updated = in_row.plus(&ended.times(gap));
                before_both = std::mem::replace(ended, updated);
            }
        }
        total
    }
}
