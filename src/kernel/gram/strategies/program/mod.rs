//! Any core, as a dynamic program over the grid of positions in x and y.
//!
//! **Idea.** For each state and each cell (i, j), the program holds the weight of the paths that
//! reach the state having read i symbols of x and j of y. A cell depends only on itself and on its
//! neighbours above and to the left, so one row of the grid for each state is enough. For the gappy
//! kernels this is the recurrence of Lodhi and others, "Text classification using string kernels",
//! 2002, but here it is derived from the states. [`nodes`] compiles them, and [`sweep`] runs the
//! result with a vector lane for each of several columns.
//!
//! **Fits** any core in which no cycle of several states reads nothing of x, since the cells of a
//! row could then not be put in order. Its rows must fit in memory.
//!
//! **Costs** O(states × |x| |y| / 8) for a pair, whatever the alphabet.

mod columns;
mod nodes;
mod sweep;

use fearless_simd::{Simd, dispatch, f64x8};

use crate::base::{Result, counted, vector_level};
use crate::kernel::gram::corpus::{Corpus, by_length};
use crate::kernel::gram::engine::{Block, Engine, own_entries};
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, ready};
use crate::kernel::gram::steps::{Step, Steps, uniform};
use columns::Lanes;
use nodes::Program;
use sweep::Grid;

/// The most columns that are computed at once.
const LANES: usize = 8;
/// A chain of at most so many nodes has room for eight columns in the registers of any processor, and
/// needs them to keep that busy. A longer one gets as many as one register holds.
const SHORT_CHAIN: usize = 2;
/// The most vectors in the rows of all nodes together.
const MOST_VECTORS: usize = 8 << 20;

/// Offers to run the core's program, if it has one that fits in memory.
pub fn offer(steps: &Steps, corpus: &Corpus) -> Option<Plan> {
    let program = Program::new(steps, corpus.codes.clone())?;
    if row_count(&program) * (corpus.longest() + 1) > MOST_VECTORS {
        return None;
    }
    let nodes = counted(program.chains.iter().map(Vec::len).sum(), "node");
    let how = format!("a dynamic program of {nodes}, with vector lanes across strings");
    Some(Plan::new(Strategy::Program, &how, cost(&program, corpus), corpus, ready(program)))
}

/// Returns a bound on the rows that a grid holds: three for each node, and one for each class of x
/// in each table of pairs whose weights differ.
fn row_count(program: &Program) -> usize {
    let inputs = program.nodes.iter().flat_map(|node| &node.inputs);
    let uneven =
        inputs.filter(|input| matches!(&input.step, Step::Pair(table) if uniform(table).is_none()));
    3 * program.nodes.len() + uneven.count() * program.class_count
}

/// Estimates the cost from the passes that each row of the grid takes.
fn cost(program: &Program, corpus: &Corpus) -> Cost {
    let chain_cost = |chain: &Vec<usize>| {
        let is_final = |&&node: &&usize| program.nodes[node].final_weight != 0.0;
        let ends = if program.skips.suffixes { chain.iter().filter(is_final).count() } else { 0 };
        let inputs =
            if program.starts_anywhere(chain) { 0 } else { program.nodes[chain[0]].inputs.len() };
        (0.2 + 0.45 * chain.len() as f64).max(1.1) + 0.4 * (inputs + ends) as f64
    };
    let cell_cost = 0.2 + program.chains.iter().map(chain_cost).sum::<f64>();
    let row_overhead = 12.0 / corpus.column_windows(0).max(1.0);
    let sweeping = corpus.vector_cells(LANES) * cell_cost * (1.0 + row_overhead);
    Cost::of_pairing(sweeping + 10.0 * corpus.pairs())
}

impl Program {
    /// Does as [`Engine::add`] does, with a column in each lane of a type of vector.
    fn add_in_lanes<S: Simd, V: Lanes<S>>(&self, simd: S, scale: f64, block: &mut Block) {
        let first = block.columns.start;
        for group in by_length(&self.codes, block.columns.clone()).rchunks(V::LEN) {
            let mut grid = Grid::<S, V>::new(simd, self, group);
            for row in block.rows.clone() {
                let values = simd.vectorize(
                    #[inline(always)]
                    || grid.run(&self.codes[row]),
                );
                let sums = block.row(row);
                for (column, value) in group.iter().zip(values.as_slice()) {
                    sums[column - first] += scale * value;
                }
            }
        }
    }

    /// Picks the type of vector.
    fn add_with<S: Simd>(&self, simd: S, scale: f64, block: &mut Block) {
        if self.chains.iter().all(|chain| chain.len() <= SHORT_CHAIN) {
            self.add_in_lanes::<S, f64x8<S>>(simd, scale, block);
        } else {
            self.add_in_lanes::<S, S::f64s>(simd, scale, block);
        }
    }
}

impl Engine for Program {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        dispatch!(vector_level(), simd => self.add_with(simd, scale, block));
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}
