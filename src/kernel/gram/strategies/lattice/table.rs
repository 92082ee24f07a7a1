//! Fills the table of one pair of lattices.
//!
//! A *row* belongs to a state of x and one of the core, and has a cell for each state of y. It is
//! cleared when the first path reaches it, so the rows that none reaches cost nothing. In word
//! lattices those are most.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::{Core, Move};
use crate::base::{Result, limits};
use crate::kernel::gram::bundles::Lattice;
use crate::kernel::gram::spans::Shift;
use crate::kernel::gram::steps::Step;

/// A lattice as one of the two operands of a core.
pub struct Side<'a> {
    /// The lattice.
    lattice: &'a Lattice,
    /// The weight with which the core can start at each state.
    starts: &'a [f64],
    /// The weight with which it can end at each state.
    ends: &'a [f64],
    /// For each step that reads only this lattice, its weight along each bundle.
    weights: Vec<Vec<f64>>,
}

impl<'a> Side<'a> {
    /// Prepares the lattice that the steps with some shift read.
    pub fn new(core: &Core, lattice: &'a Lattice, shift: Shift) -> Self {
        let mut weights = vec![Vec::new(); core.steps.len()];
        for (weights, step) in weights.iter_mut().zip(&core.steps) {
            if Shift::of(step) == shift {
                let table = step.weights();
                *weights =
                    lattice.weigh_bundles(|code| table[core.classes[code as usize] as usize]);
            }
        }
        Self {
            lattice,
            starts: if core.skips.prefixes { &lattice.before } else { &lattice.initial },
            ends: if core.skips.suffixes { &lattice.after } else { &lattice.finals },
            weights,
        }
    }
}

/// A weight along one bundle of y.
#[derive(Clone, Copy)]
struct Along {
    /// The number of the bundle.
    bundle: usize,
    /// The weight.
    weight: f64,
}

/// The lattice y, with an index of its transitions.
pub struct Column<'a> {
    /// The lattice.
    side: Side<'a>,
    /// The transitions with each code.
    index: FxHashMap<u32, Vec<Along>>,
}

impl<'a> Column<'a> {
    /// Prepares a lattice for many rows.
    pub fn new(core: &Core, lattice: &'a Lattice) -> Self {
        let mut index: FxHashMap<u32, Vec<Along>> = FxHashMap::default();
        for (bundle, reading) in lattice.readings.pairs() {
            index.entry(reading.code).or_default().push(Along { bundle, weight: reading.weight });
        }
        Self { side: Side::new(core, lattice, Shift::Right), index }
    }
}

/// The rows of a table.
#[derive(Default)]
struct Rows {
    /// The number of cells in a row.
    width: usize,
    /// The cells, row by row.
    cells: Vec<Cell<f64>>,
    /// Whether some path has reached each row.
    is_reached: Vec<Cell<bool>>,
}

impl Rows {
    /// Makes room for some rows, of which none is reached.
    fn reset(&mut self, count: usize, width: usize) {
        self.width = width;
        self.cells.resize(self.cells.len().max(count * width), Cell::new(0.0));
        self.is_reached.clear();
        self.is_reached.resize(count, Cell::new(false));
    }

    /// Returns the cells of a row, which is reached from now on.
    #[inline]
    fn reach(&self, row: usize) -> &[Cell<f64>] {
        let cells = &self.cells[row * self.width..][..self.width];
        if !self.is_reached[row].replace(true) {
            for cell in cells {
                cell.set(0.0);
            }
        }
        cells
    }
}

/// What one bundle of x and each bundle of y weigh together, under the steps that read both.
#[derive(Default)]
struct Matches {
    /// For each step, the bundles of y whose weight is not zero.
    found: Vec<Vec<Along>>,
    /// For each step, the bundle of x that those are for.
    found_for: Vec<Option<usize>>,
    /// A sum for each bundle of y. All are zero between calls.
    sums: Vec<f64>,
}

impl Matches {
    /// Forgets the last pair of lattices.
    fn reset(&mut self, core: &Core, y: &Column) {
        self.found.resize(core.steps.len(), Vec::new());
        self.found_for.clear();
        self.found_for.resize(core.steps.len(), None);
        self.sums.resize(y.side.lattice.bundles().len(), 0.0);
    }

    /// Returns the matches of a bundle of x under a step.
    #[inline]
    fn of(&mut self, core: &Core, step: usize, x: &Lattice, bundle: usize, y: &Column) -> &[Along] {
        let found = &mut self.found[step];
        if self.found_for[step].replace(bundle) == Some(bundle) {
            return found;
        }
        found.clear();
        let class = |code: u32| core.classes[code as usize] as usize;
        let table = core.steps[step].weights();
        if let Step::Equal(_) = core.steps[step] {
            for reading in &x.readings[bundle] {
                let Some(equal) = y.index.get(&reading.code) else { continue };
                let factor = reading.weight * table[class(reading.code)];
                for &Along { bundle, weight } in equal {
                    if self.sums[bundle] == 0.0 {
                        found.push(Along { bundle, weight: 0.0 });
                    }
                    self.sums[bundle] += factor * weight;
                }
            }
            for along in found.iter_mut() {
                along.weight = std::mem::take(&mut self.sums[along.bundle]);
            }
            return found;
        }

        let mut by_class = vec![0.0; core.class_count];
        for reading in &x.readings[bundle] {
            let row = &table[class(reading.code) * core.class_count..];
            for (sum, weight) in by_class.iter_mut().zip(row) {
                *sum += reading.weight * weight;
            }
        }
        let weights = y.side.lattice.weigh_bundles(|code| by_class[class(code)]);
        for (bundle, weight) in weights.into_iter().enumerate() {
            if weight != 0.0 {
                found.push(Along { bundle, weight });
            }
        }
        found
    }
}

/// The memory in which one pair after another is computed.
pub struct Table<'a> {
    /// What is run.
    core: &'a Core,
    /// The rows, by the state of x and then that of the core.
    rows: Rows,
    /// The matches of the current bundle of x.
    matches: Matches,
}

impl<'a> Table<'a> {
    /// Starts without any memory.
    pub fn new(core: &'a Core) -> Self {
        Self { core, rows: Rows::default(), matches: Matches::default() }
    }

    /// Returns the kernel's value for two lattices.
    pub fn run(&mut self, x: &Side, y: &Column) -> Result<f64> {
        let states = self.core.order.len();
        self.rows.reset(x.lattice.state_count() * states, y.side.lattice.state_count());
        self.matches.reset(self.core, y);
        let mut total = 0.0;
        for in_x in 0..x.lattice.state_count() {
            limits::proceed()?;
            for &state in &self.core.order {
                total += self.complete(state, x, in_x, &y.side);
            }
            for bundle in x.lattice.leaving(in_x) {
                self.follow(x, bundle, y);
            }
        }
        Ok(total)
    }

    /// Completes a row, takes the steps from it that read nothing of x, and returns the weight of the
    /// paths that end in it.
    fn complete(&self, state: usize, x: &Side, in_x: usize, y: &Side) -> f64 {
        let core = self.core;
        let first = in_x * core.order.len();
        let start = core.initial[state] * x.starts[in_x];
        if start == 0.0 && !self.rows.is_reached[first + state].get() {
            return 0.0;
        }
        let cells = self.rows.reach(first + state);
        if start != 0.0 {
            for (at, cell) in cells.iter().enumerate() {
                cell.set(cell.get() + start * y.starts[at]);
            }
        }

        for &Move { to, step } in &core.moves[state] {
            match core.steps[step] {
                Step::Stay(weight) => add_multiple(self.rows.reach(first + to), weight, cells),
                Step::Right(_) => {
                    let targets = self.rows.reach(first + to);
                    for (bundle, weight) in y.lattice.bundles().iter().zip(&y.weights[step]) {
                        let target = &targets[bundle.to as usize];
                        target.set(target.get() + weight * cells[bundle.from as usize].get());
                    }
                }
                _ => {}
            }
        }

        let end = core.finals[state] * x.ends[in_x];
        if end == 0.0 {
            return 0.0;
        }
        end * cells.iter().zip(y.ends).map(|(cell, end)| cell.get() * end).sum::<f64>()
    }

    /// Takes the steps that read a bundle of x, from all rows of the state that it leaves.
    fn follow(&mut self, x: &Side, bundle: usize, y: &Column) {
        let core = self.core;
        let states = core.order.len();
        let sources = x.lattice.bundles()[bundle].from as usize * states;
        let targets = x.lattice.bundles()[bundle].to as usize * states;
        for state in 0..states {
            if !self.rows.is_reached[sources + state].get() {
                continue;
            }
            let cells = self.rows.reach(sources + state);
            for &Move { to, step } in &core.moves[state] {
                match Shift::of(&core.steps[step]) {
                    Shift::Left => {
                        add_multiple(self.rows.reach(targets + to), x.weights[step][bundle], cells);
                    }
                    Shift::Both => {
                        for along in self.matches.of(core, step, x.lattice, bundle, y) {
                            let in_y = y.side.lattice.bundles()[along.bundle];
                            let weight = along.weight * cells[in_y.from as usize].get();
                            if weight != 0.0 {
                                let target = &self.rows.reach(targets + to)[in_y.to as usize];
                                target.set(target.get() + weight);
                            }
                        }
                    }
                    Shift::Right | Shift::Stay => {}
                }
            }
        }
    }
}

/// Adds a multiple of one row to another.
#[inline]
fn add_multiple(targets: &[Cell<f64>], factor: f64, cells: &[Cell<f64>]) {
    let cells = &cells[..targets.len()];
    for (at, target) in targets.iter().enumerate() {
        target.set(target.get() + factor * cells[at].get());
    }
}
