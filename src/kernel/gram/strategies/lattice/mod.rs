//! Any core on lattices, as a dynamic program over the pairs of their states.
//!
//! **Idea.** On strings, the program has a cell for each pair of positions. On lattices it has one
//! for each pair of states, and a step goes along a bundle of either lattice or of both. What two
//! bundles weigh together is found once, however many states of the core use it, and for equal
//! symbols through an index. So a profile with twenty residues at each position costs little more
//! than a string, although it has millions of n-grams. Skipping becomes the weight of the paths before
//! and after a state.
//!
//! **Fits** acyclic automata without classes, and a core in which no cycle of several states reads
//! nothing of x.
//!
//! **Costs** O(steps × states of x × bundles of y) for a pair, and a product for each pair of
//! transitions that a step can read.

mod table;

use std::sync::Arc;

use crate::base::{Groups, Numbering, Result, acyclic_post_order, counted};
use crate::kernel::gram::bundles::{Lattice, Lattices};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::engine::{Block, Engine, own_entries};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, ready};
use crate::kernel::gram::spans::Shift;
use crate::kernel::gram::steps::{Edge, Step, Steps};
use table::{Column, Side, Table};

/// The most cells in the table of one pair.
const MOST_CELLS: usize = 32 << 20;

/// Offers to run a core that is tabulated over the lattices' alphabet, if its table fits in memory.
pub fn offer(steps: &Steps, lattices: &Arc<Lattices>, corpus: &Corpus) -> Option<Plan> {
    let largest = lattices.operands.iter().map(Lattice::state_count).max()?;
    if largest.saturating_mul(largest).saturating_mul(steps.state_count()) > MOST_CELLS {
        return None;
    }
    let core = Core::new(steps, lattices.clone())?;
    let states = counted(steps.state_count(), "state");
    let how = format!("a dynamic program of {states} over the states of two lattices");
    Some(Plan::new(Strategy::Lattice, &how, core.cost(corpus), corpus, ready(core)))
}

/// An edge of the core.
#[derive(Clone, Copy)]
struct Move {
    /// The state that it leads to.
    to: usize,
    /// The number of its step.
    step: usize,
}

/// The engine of this strategy.
struct Core {
    /// The skipping around the core.
    skips: Skips,
    /// The initial weight of each state.
    initial: Vec<f64>,
    /// The final weight of each state.
    finals: Vec<f64>,
    /// The distinct steps.
    steps: Vec<Step>,
    /// The edges out of each state. Its loop on y comes first, since that completes its own values.
    moves: Groups<Move>,
    /// The states, each before those that it leads to without reading x.
    order: Vec<usize>,
    /// The class of each code.
    classes: Vec<u32>,
    /// The number of classes.
    class_count: usize,
    /// The operands.
    lattices: Arc<Lattices>,
}

impl Core {
    /// Numbers a core's steps and orders its states, if they can be.
    fn new(steps: &Steps, lattices: Arc<Lattices>) -> Option<Self> {
        let count = steps.state_count();
        let within_row = |state: usize| {
            let stays_in_row = move |edge: &&Edge| match edge.step {
                Step::Stay(_) => true,
                Step::Right(_) => edge.to != state,
                _ => false,
            };
            steps.edges[state].iter().filter(stays_in_row).map(|edge| edge.to)
        };
        let mut order = acyclic_post_order(count, 0..count, within_row)?;
        order.reverse();

        let mut numbers = Numbering::default();
        let mut distinct = Vec::new();
        let mut moves = Groups::default();
        for (state, edges) in steps.edges.iter().enumerate() {
            let mut own = Vec::new();
            for edge in edges {
                let bits: Vec<u64> =
                    edge.step.weights().iter().map(|each| each.to_bits()).collect();
                let step = numbers.number((std::mem::discriminant(&edge.step), bits)) as usize;
                if step == distinct.len() {
                    distinct.push(edge.step.clone());
                }
                own.push(Move { to: edge.to, step });
            }
            own.sort_by_key(|each| {
                each.to != state || Shift::of(&distinct[each.step]) != Shift::Right
            });
            moves.push(own);
        }
        Some(Self {
            skips: steps.skips,
            initial: steps.initial.clone(),
            finals: steps.finals.clone(),
            steps: distinct,
            moves,
            order,
            classes: steps.classes.clone(),
            class_count: steps.class_count(),
            lattices,
        })
    }

    /// Estimates the cost from the mean sizes of the lattices.
    fn cost(&self, corpus: &Corpus) -> Cost {
        let x = Size::mean(&self.lattices.operands[corpus.rows()]);
        let y = Size::mean(&self.lattices.operands[..corpus.column_count()]);
        let row = 6.0 + 0.25 * y.states;
        let equal_pairs = x.readings * y.readings * self.lattices.collision();
        let mut time = 100.0 + x.states * row * self.order.len() as f64;
        for each in self.moves.items() {
            time += match self.steps[each.step] {
                Step::Stay(_) => x.states * row,
                Step::Left(_) => x.bundles * row,
                Step::Right(_) => 1.5 * x.states * y.bundles,
                Step::Equal(_) => 3.0 * x.bundles + 1.5 * equal_pairs.min(x.bundles * y.bundles),
                Step::Pair(_) => 1.5 * x.bundles * y.bundles,
            };
        }
        for step in &self.steps {
            time += match step {
                Step::Equal(_) => 4.0 * x.readings + 1.5 * equal_pairs,
                Step::Pair(_) => {
                    x.readings * self.class_count as f64 + 1.5 * x.bundles * y.readings
                }
                _ => 0.0,
            };
        }
        Cost::of_pairing(time * corpus.pairs())
    }
}

/// The mean size of some lattices.
struct Size {
    /// The number of states.
    states: f64,
    /// The number of bundles.
    bundles: f64,
    /// The number of transitions.
    readings: f64,
}

impl Size {
    /// Measures some lattices.
    fn mean(lattices: &[Lattice]) -> Self {
        let mean = |size: fn(&Lattice) -> usize| {
            lattices.iter().map(size).sum::<usize>() as f64 / lattices.len().max(1) as f64
        };
        Self {
            states: mean(Lattice::state_count),
            bundles: mean(|lattice| lattice.bundles().len()),
            readings: mean(|lattice| lattice.readings.items().len()),
        }
    }
}

impl Engine for Core {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let operands = &self.lattices.operands;
        let rows: Vec<Side> = operands[block.rows.clone()]
            .iter()
            .map(|row| Side::new(self, row, Shift::Left))
            .collect();
        let mut table = Table::new(self);
        for (place, column) in block.columns.clone().enumerate() {
            let y = Column::new(self, &operands[column]);
            for (row, x) in block.rows.clone().zip(&rows) {
                block.row(row)[place] += scale * table.run(x, &y)?;
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}
