//! Kernels on trees. Each sums, over all pairs of nodes, the weight Δ of the fragments that both are
//! the root of, and they differ in what a fragment is.

mod partial;
mod productions;

use std::ops::Range;

use crate::trees::Tree;
use crate::weight::Weight;
use partial::PartialTrees;
use productions::{Fragments, Subtrees};

/// A kernel on trees.
#[derive(Clone, Debug, PartialEq)]
pub enum TreeKernel<W> {
    /// A fragment has all or none of each node's children. Each production weighs this decay.
    SubsetTree(W),
    /// A fragment has everything below its root. Each production weighs this decay.
    Subtree(W),
    /// A fragment has any of each node's children.
    PartialTree {
        /// The weight λ of each child that is skipped. A node that keeps no child has λ².
        gap: W,
        /// The weight μ of each node.
        node: W,
    },
}

impl<W: Weight> TreeKernel<W> {
    /// Lists its parameters, as a script gives them.
    pub fn parameters(&self) -> Vec<&W> {
        match self {
            Self::SubsetTree(decay) | Self::Subtree(decay) => vec![decay],
            Self::PartialTree { gap, node } => vec![gap, node],
        }
    }

    /// Returns the name that scripts know it by.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SubsetTree(_) => "subset_tree",
            Self::Subtree(_) => "subtree",
            Self::PartialTree { .. } => "partial_tree",
        }
    }

    /// Returns the same kernel with every parameter made positive.
    pub fn magnitude(&self) -> Self {
        match self {
            Self::SubsetTree(decay) => Self::SubsetTree(decay.magnitude()),
            Self::Subtree(decay) => Self::Subtree(decay.magnitude()),
            Self::PartialTree { gap, node } => {
                Self::PartialTree { gap: gap.magnitude(), node: node.magnitude() }
            }
        }
    }

    /// Returns the weight of the smallest fragment. Trees that share any fragment share one such.
    pub fn smallest_fragment(&self) -> W {
        match self {
            Self::SubsetTree(decay) | Self::Subtree(decay) => decay.clone(),
            Self::PartialTree { gap, node } => node.times(gap).times(gap),
        }
    }

    /// Returns its value for two trees.
    pub fn pair(&self, x: &Tree, y: &Tree) -> W {
        TreeIndex::new(self, &[y, x], 1).row(1, 0..1).swap_remove(0)
    }
}

/// Some trees, prepared for one kernel.
pub enum TreeIndex<W> {
    /// The distinct subtrees by their productions, for fragments of some kind with a decay.
    Productions(Subtrees, Fragments, W),
    /// The nodes of each tree by their labels.
    Labels {
        /// The trees.
        trees: PartialTrees,
        /// The weight λ.
        gap: W,
        /// The weight μ.
        node: W,
    },
}

impl<W: Weight> TreeIndex<W> {
    /// Indexes some trees, of which the first `column_count` are those that rows are compared with.
    pub fn new(kernel: &TreeKernel<W>, trees: &[&Tree], column_count: usize) -> Self {
        let subtrees = || Subtrees::new(trees.iter().copied(), column_count);
        match kernel.clone() {
            TreeKernel::SubsetTree(decay) => Self::Productions(subtrees(), Fragments::Cut, decay),
            TreeKernel::Subtree(decay) => Self::Productions(subtrees(), Fragments::Whole, decay),
            TreeKernel::PartialTree { gap, node } => {
                Self::Labels { trees: PartialTrees::new(trees, column_count), gap, node }
            }
        }
    }

    /// Describes the method, and estimates the nanoseconds for all trees against all columns.
    pub fn plan(&self) -> (&'static str, f64) {
        match self {
            Self::Productions(subtrees, ..) => (
                "each distinct subtree against those with its production",
                3.0 * subtrees.matches() as f64,
            ),
            Self::Labels { trees, .. } => {
                ("each node against those with its label", 30.0 * trees.matches() as f64)
            }
        }
    }

    /// Returns the kernel's values for one tree and some columns.
    pub fn row(&self, tree: usize, columns: Range<usize>) -> Vec<W> {
        match self {
            Self::Productions(subtrees, fragments, decay) => {
                subtrees.row(*fragments, decay, tree, columns)
            }
            Self::Labels { trees, gap, node } => trees.row(gap, node, tree, columns),
        }
    }
}
