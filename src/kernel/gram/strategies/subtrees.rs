//! Tree kernels, after the subset-tree kernel (Collins and Duffy, "Convolution kernels for natural
//! language", 2001).
//!
//! **Idea.** The kernel sums, over pairs of nodes, the weight of the fragments that both are the
//! root of. That is zero unless the nodes have the same production, and depends only on the
//! subtrees below them. So a [`TreeIndex`] stores each distinct subtree of the columns once, and
//! compares it only with those of its production. The partial tree kernel compares nodes by label.
//!
//! **Fits** those kernels, on trees. It has no rival but one pair at a time, and so no name among
//! the strategies that a user can ask for.
//!
//! **Costs** a step for each pair of subtrees with the same production.

use rayon::prelude::*;

use crate::base::Result;
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::engine::{Block, Engine};
use crate::kernel::gram::plan::{Cost, Explanation, Plan, ready};
use crate::kernel::subtrees::{TreeIndex, TreeKernel};
use crate::trees::Tree;
use crate::weight::Real;

/// Returns the plan for a tree kernel, or fails if an operand is no tree.
pub fn offer(kernel: &TreeKernel<Real>, corpus: &Corpus) -> Result<Plan> {
    let mut trees = Vec::new();
    for operand in &corpus.data.operands {
        trees.push(operand.tree()?.clone());
    }
    let index = TreeIndex::new(kernel, &trees.iter().collect::<Vec<_>>(), corpus.column_count());
    let (method, matching) = index.plan();
    let cost =
        Cost { setup: 60.0 * corpus.size(), pairing: corpus.share() * matching + corpus.pairs() };
    Ok(Plan {
        explanation: Explanation::new(vec![format!("subtrees: {method}")], cost),
        is_order_free: false,
        is_forced: false,
        build: ready(SharedSubtrees { kernel: kernel.clone(), index, trees }),
    })
}

/// The engine of this strategy.
struct SharedSubtrees {
    /// The kernel.
    kernel: TreeKernel<Real>,
    /// The operands, prepared for it.
    index: TreeIndex<Real>,
    /// The operands.
    trees: Vec<Tree>,
}

impl Engine for SharedSubtrees {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        for row in block.rows.clone() {
            let values = self.index.row(row, block.columns.clone());
            for (sum, value) in block.row(row).iter_mut().zip(values) {
                *sum += scale * value.0.to_f64();
            }
        }
        Ok(())
    }

    fn diagonal(&self, _: usize) -> Result<Vec<f64>> {
        let own_value = |tree| self.kernel.pair(tree, tree).0.to_f64();
        Ok(self.trees.par_iter().map(own_value).collect())
    }
}
