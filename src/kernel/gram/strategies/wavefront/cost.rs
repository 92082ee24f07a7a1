//! What a wavefront should cost on the data, and what composing one pair at a time would instead.

use super::recurrence::{Recurrence, SINK, SOURCE, Table};
use super::schedule::Schedule;
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::spans::{Interval, Span};

/// The nanoseconds to load or store one vector.
const ACCESS_COST: f64 = 0.17;
/// The nanoseconds to set up a pass on one wavefront.
const PASS_COST: f64 = 9.0;
/// The nanoseconds to see that a pass has nothing to do on one wavefront.
const IDLE_COST: f64 = 0.7;
/// The nanoseconds that composition takes for a state at a cell that some path reaches.
const VISIT_COST: f64 = 25.0;
/// The number of vectors that repay setting up a pass.
const VECTORS_IN_PASS: f64 = 32.0;
/// The most vectors in a cell.
const MOST_DEPTH: usize = 8;
/// The number of pairs of wavefronts on which a pass's cells are counted.
const SAMPLE: usize = 16;

/// The work for one vector of pairs of the mean lengths.
#[derive(Default)]
pub struct Work {
    /// The number of cells that passes compute.
    cells: f64,
    /// The number of vectors that are loaded or stored.
    accesses: f64,
    /// The number of times that a pass runs.
    passes: f64,
    /// The number of times that one might.
    turns: f64,
    /// The number of nodes at cells that the paths of one pair are likely to reach.
    visits: f64,
}

impl Work {
    /// Counts the work of a schedule.
    pub fn new(recurrence: &Recurrence, schedule: &Schedule, corpus: &Corpus) -> Self {
        let x_length = corpus.row_windows(1).round() as i64;
        let y_length = corpus.column_windows(1).round() as i64;
        let chances = chances(recurrence, corpus);
        let mut work = Self::default();
        let mut gathered = vec![0.0_f64; recurrence.tables.len()];
        for pass in &schedule.passes {
            let (cells, passes) = count(&pass.cells(x_length, Interval::new(y_length, y_length)));
            work.passes += passes;
            work.turns += (x_length + y_length + 1) as f64;
            if !pass.adds {
                work.visits += cells * chances[pass.node];
            }
            if pass.node == SOURCE {
                continue;
            }
            let is_weighted = pass.table.is_some() || pass.node == SINK;
            let accesses = pass.terms.len() + usize::from(is_weighted) + usize::from(pass.adds) + 2;
            work.cells += cells;
            work.accesses += cells * accesses as f64;
            if let Some(table) = pass.table {
                gathered[table] = gathered[table].max(cells);
            }
        }
        for (table, cells) in recurrence.tables.iter().zip(gathered) {
            if table.depends_on_x() {
                work.accesses += 4.0 * cells;
            }
        }
        work
    }

    /// Returns the number of vectors that a cell should have.
    pub fn depth(&self) -> usize {
        ((VECTORS_IN_PASS * self.passes / self.cells.max(1.0)) as usize).clamp(1, MOST_DEPTH)
    }

    /// Returns the nanoseconds for one vector of pairs, among `depth` in a cell.
    pub fn time(&self, depth: usize) -> f64 {
        let overhead = 100.0 + PASS_COST * self.passes + IDLE_COST * self.turns;
        ACCESS_COST * self.accesses + overhead / depth as f64
    }

    /// Returns the nanoseconds for one pair by composition, which follows only the paths that the
    /// symbols allow. In a large machine such as a lexicon, those are few.
    pub fn time_by_composition(&self) -> f64 {
        VISIT_COST * (self.visits + 20.0)
    }
}

/// Estimates the number of some cells, and of the wavefronts that have any.
fn count(cells: &Span) -> (f64, f64) {
    let all = cells.fronts();
    let mut sampled = 0.0;
    let mut cell_count = 0.0;
    let mut front_count = 0.0;
    // A single diagonal meets only every second wavefront, so they are taken in pairs.
    for even in (all.low..=all.high).step_by(2 * (all.len() / (2 * SAMPLE) + 1)) {
        for front in even..=all.high.min(even + 1) {
            let length = cells.on_front(front).len();
            sampled += 1.0;
            cell_count += length as f64;
            front_count += length.min(1) as f64;
        }
    }
    let factor = all.len() as f64 / f64::max(sampled, 1.0);
    (factor * cell_count, factor * front_count)
}

/// Estimates for each node the chance that some path reaches it at one of its cells.
fn chances(recurrence: &Recurrence, corpus: &Corpus) -> Vec<f64> {
    /// A node that only paths of more steps than this reach is taken never to be reached.
    const ROUNDS: usize = 64;
    let zero = recurrence.algebra.zero();
    let chance_to_pass = |table: &Table| {
        let share = |row: &[f64]| {
            row.iter().filter(|&&weight| weight != zero).count() as f64 / row.len() as f64
        };
        let of_rows: Vec<f64> = table.rows.iter().map(|row| share(row)).collect();
        let of_classes: f64 = table.row_of_class.iter().map(|&row| of_rows[row]).sum();
        let of_equal = table.equal.as_ref().map_or(0.0, |equal| corpus.collision * share(equal));
        (of_classes / table.row_of_class.len() as f64 + of_equal).min(1.0)
    };
    let of_tables: Vec<f64> = recurrence.tables.iter().map(chance_to_pass).collect();

    let mut chances = vec![0.0; recurrence.terms.len()];
    chances[SOURCE] = 1.0;
    for _ in 0..ROUNDS {
        for &node in &recurrence.order {
            let mut sum = 0.0;
            for term in &recurrence.terms[node] {
                // A loop keeps the paths that have come, however seldom they come.
                let stays = if term.from == node { 4.0 } else { 1.0 };
                sum +=
                    stays * chances[term.from] * term.table.map_or(1.0, |table| of_tables[table]);
            }
            chances[node] = f64::max(chances[node], f64::min(sum, 1.0));
        }
    }
    chances
}
