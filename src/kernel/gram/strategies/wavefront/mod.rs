//! Any core in any floating semiring, as a dynamic program along the antidiagonals of the grid.
//!
//! **Idea.** A step that reads anything leads from one antidiagonal, or *wavefront*, to the next or
//! the one after. So the cells of a wavefront do not depend on each other, whatever cycles the core
//! has, and a node is computed on all of them by a few plain loops. [`recurrence`] rewrites the core
//! as equations, [`schedule`] divides those into loops and finds the cells that each can reach, and
//! [`grid`] runs them with a vector lane for each column, as in Rognes, "Faster Smith-Waterman
//! database searches with inter-sequence SIMD parallelisation", 2011.
//!
//! Each group of pairs is first tried in narrow [`lanes`]: doubles for products, and 16 bits for
//! whole costs. If that cannot be shown to have lost nothing, it is done again in wide ones. So no
//! string is too long.
//!
//! **Fits** any core without a cycle that reads nothing, if its rows fit in memory.
//!
//! **Costs** O(steps × |x| |y| / 8) for a pair, or / 32 in 16 bits. A state whose delay is bounded
//! costs only the cells of its band.

mod cost;
mod grid;
mod lanes;
mod recurrence;
mod schedule;

use std::sync::Arc;

use fearless_simd::dispatch;

use crate::base::{Groups, Result, counted, limits, vector_level};
use crate::kernel::evaluate::Weigher;
use crate::kernel::gram::algebra::{Algebra, whole_scale};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, Sweep};
use crate::kernel::gram::spans::Shift;
use crate::kernel::gram::steps::Steps;
use crate::weight::Wide;
use cost::Work;
use grid::Grid;
use lanes::{Costs, Lanes, MODERATE_BITS, Products, ShortCosts, WideProducts};
use recurrence::{Recurrence, SINK};
use schedule::Schedule;

/// The most steps in a core.
const MOST_STEPS: usize = 50_000;
/// The most vectors in a grid.
const MOST_VECTORS: usize = 4 << 20;
/// The most vectors in a grid whose cells have several.
const MOST_DEEP_VECTORS: usize = 1 << 16;
/// The greatest cost in 16 bits, which stands for infinity.
const SHORT_LIMIT: f64 = i16::MAX as f64;

/// Offers to run the core's recurrence as a term of a sum in `real`.
pub fn offer(steps: &Steps, corpus: &Corpus) -> Option<Plan> {
    Some(sweep(steps, corpus)?.into_plan(corpus))
}

/// Offers to run the core's recurrence, unless that takes too much memory, or the paths of a pair
/// are so few that it is faster to follow them.
pub fn sweep(steps: &Steps, corpus: &Corpus) -> Option<Sweep> {
    if steps.edges.items().len() > MOST_STEPS {
        return None;
    }
    let recurrence = Recurrence::new(steps)?;
    let schedule = Schedule::new(&recurrence, steps.skips);
    let work = Work::new(&recurrence, &schedule, corpus);
    let mut engine = Wavefront {
        short: Short::new(&recurrence, corpus),
        patience: patience(&recurrence),
        recurrence,
        schedule,
        depth: 1,
        skips: steps.skips,
        classes: steps.classes.clone(),
        codes: corpus.codes.clone(),
    };
    let size = grid::size(&engine, corpus.longest());
    if size > MOST_VECTORS {
        return None;
    }
    engine.depth = work.depth().min(MOST_DEEP_VECTORS / size).max(1);

    let lanes = if engine.short.is_some() { ShortCosts::COUNT } else { Costs::COUNT };
    let depth = engine.depth.min(corpus.column_count().div_ceil(lanes)).max(1);
    let mean_cells = corpus.row_windows(0) * corpus.column_windows(0);
    let vectors = corpus.vector_cells(lanes) / mean_cells.max(1.0);
    let pairing = vectors * work.time(depth) + 10.0 * corpus.pairs();
    // A small job is quick either way, and its lanes are mostly empty.
    let is_sparse = work.time(engine.depth) / lanes as f64 > work.time_by_composition();
    if is_sparse && corpus.options.strategy != Some(Strategy::Wavefront) {
        return None;
    }
    Some(Sweep {
        strategy: Strategy::Wavefront,
        how: engine.describe(),
        cost: Cost::of_pairing(pairing),
        weigher: Box::new(engine),
    })
}

/// Returns the number of wavefronts within which moderate products cannot leave the range of
/// `f64`. It is zero if even one is too many.
fn patience(recurrence: &Recurrence) -> usize {
    let most_terms = recurrence.terms.iter().map(Vec::len).max().unwrap_or(0);
    let bits_for_sum = (most_terms.max(2) as f64).log2();
    let bits =
        |weight: f64| if weight == 0.0 { 0.0 } else { weight.abs().log2().abs() + bits_for_sum };
    let drift = recurrence.most_for_step(&[Shift::Left, Shift::Right, Shift::Both], &bits);
    // The rest of the range is for the sum over all cells, and for digits that cancel.
    let room = f64::from(1023 - MODERATE_BITS - 30);
    (room / drift.max(1.0)) as usize
}

/// What it takes to compute costs in 16 bits.
///
/// A sum that reaches the limit is too small from then on, but it cannot fall by more than all the
/// negative costs of a path. So a result that is further below the limit than that is exact.
struct Short {
    /// The factor that makes all costs whole.
    scale: f64,
    /// The most that a path can gain for each symbol of x, and at its start.
    gain_for_x: f64,
    /// The most that a path can gain for a symbol of y alone.
    gain_for_y: f64,
    /// The most that a path can cost for each symbol, and at its start.
    cost_for_symbol: f64,
}

impl Short {
    /// Returns `None` unless the recurrence has costs that can be made whole, and codes fit too.
    fn new(recurrence: &Recurrence, corpus: &Corpus) -> Option<Self> {
        if recurrence.algebra != Algebra::MinPlus || corpus.alphabet.len() > 1 << 16 {
            return None;
        }
        let scale = whole_scale(recurrence.weights())?;
        let gain = |cost: f64| (-cost * scale).max(0.0);
        let loss = |cost: f64| if cost.is_finite() { (cost * scale).max(0.0) } else { 0.0 };
        Some(Self {
            scale,
            gain_for_x: recurrence.most_for_step(&[Shift::Left, Shift::Both], &gain),
            gain_for_y: recurrence.most_for_step(&[Shift::Right], &gain),
            cost_for_symbol: recurrence
                .most_for_step(&[Shift::Left, Shift::Right, Shift::Both], &loss),
        })
    }

    /// Returns the scaled cost below which a result is exact, for strings of up to some lengths.
    fn exact_below(&self, x_length: usize, y_length: usize) -> f64 {
        SHORT_LIMIT - self.gain_for_x * (x_length + 1) as f64 - self.gain_for_y * y_length as f64
    }

    /// Returns the cost that a result stands for, unless it may have been cut off.
    fn cost(&self, result: f64, x_length: usize, y_length: usize) -> Option<f64> {
        let limit = self.exact_below(x_length, y_length);
        if result < limit {
            return Some(result / self.scale);
        }
        let dearest_path = self.cost_for_symbol * (x_length + y_length + 1) as f64;
        (dearest_path < limit).then_some(f64::INFINITY)
    }
}

/// The engine of this strategy.
struct Wavefront {
    /// The equations.
    recurrence: Recurrence,
    /// The passes that solve them.
    schedule: Schedule,
    /// The bounds for costs in 16 bits, if those can be used.
    short: Option<Short>,
    /// The number of wavefronts from one check of narrow products to the next.
    patience: usize,
    /// The most vectors in a cell.
    depth: usize,
    /// The skipping around the core.
    skips: Skips,
    /// The class of each symbol of the alphabet.
    classes: Vec<u32>,
    /// The operands.
    codes: Arc<Groups<u32>>,
}

/// A string, and its share of the position of its values in a block.
#[derive(Clone, Copy)]
struct Line<'a> {
    /// Its codes.
    string: &'a [u32],
    /// The start of its values if it is a row, and their place in each row if it is a column.
    offset: usize,
}

impl Wavefront {
    /// Describes the plan to the user.
    fn describe(&self) -> String {
        let states = self.schedule.kept[SINK + 1..].iter().filter(|&&kept| kept > 0).count();
        let mut how =
            format!("a dynamic program of {} along antidiagonals", counted(states, "node"));
        if self.schedule.delays.is_bounded() {
            how += &format!(", in a band of {}", counted(self.schedule.delays.len(), "diagonal"));
        }
        if self.short.is_some() {
            how += ", in 16 bits where they suffice";
        }
        how
    }

    /// Computes a block in narrow lanes, and in wide ones where those fail. `is_worth_trying` gets
    /// the lengths of a row and of the longest column.
    fn in_turn<Narrow: Lanes, Broad: Lanes>(
        &self,
        rows: &[Line],
        columns: &[Line],
        values: &mut [Wide],
        is_worth_trying: &dyn Fn(usize, usize) -> bool,
    ) {
        for group in columns.rchunks(Narrow::COUNT * self.depth) {
            let longest = group[group.len() - 1].string.len();
            let (tried, mut left): (Vec<Line>, Vec<Line>) =
                rows.iter().partition(|row| is_worth_trying(row.string.len(), longest));
            left.extend(self.attempt::<Narrow>(&tried, group, self.short.as_ref(), values));
            for part in group.rchunks(Broad::COUNT * self.depth) {
                let failed = self.attempt::<Broad>(&left, part, None, values);
                debug_assert!(failed.is_empty());
            }
        }
    }

    /// Computes some rows against a group of columns, and returns the rows for which that failed.
    /// `short` is given if the lanes are of 16 bits.
    #[inline(never)]
    fn attempt<'a, L: Lanes>(
        &self,
        rows: &[Line<'a>],
        group: &[Line],
        short: Option<&Short>,
        values: &mut [Wide],
    ) -> Vec<Line<'a>> {
        let mut failed = Vec::new();
        let Some(longest) = rows.iter().map(|row| row.string.len()).max() else { return failed };
        let strings: Vec<&[u32]> = group.iter().map(|column| column.string).collect();
        let width = strings[strings.len() - 1].len();
        let mut grid =
            Grid::<L>::new(self, longest, &strings, short.map_or(1.0, |short| short.scale));
        for row in rows {
            let length = row.string.len();
            grid.start(row.string);
            let totals = dispatch!(vector_level(), simd => grid.run(simd, length, self.patience));
            let Some(totals) = totals else {
                failed.push(*row);
                continue;
            };
            for (lane, column) in group.iter().enumerate() {
                let mut value = L::value(&totals[lane / L::COUNT], lane % L::COUNT);
                if let Some(short) = short {
                    let Some(cost) = short.cost(value.to_f64(), length, width) else {
                        failed.push(*row);
                        break;
                    };
                    value = cost.into();
                }
                values[row.offset + column.offset] = value;
            }
        }
        failed
    }
}

impl Weigher for Wavefront {
    fn weigh(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<Wide>> {
        let mut values = vec![Wide::ZERO; rows.len() * columns.len()];
        let lines = |operands: &[usize], stride: usize| -> Vec<Line> {
            let line = |at: usize| Line { string: &self.codes[operands[at]], offset: at * stride };
            (0..operands.len()).map(line).collect()
        };
        let rows = lines(rows, columns.len());
        let mut columns = lines(columns, 1);
        columns.sort_by_key(|column| column.string.len());

        let is_mild = |_, _| self.patience > 0;
        let fits_short = |x_length, y_length| {
            self.short.as_ref().is_some_and(|short| short.exact_below(x_length, y_length) > 0.0)
        };
        match self.recurrence.algebra {
            Algebra::SumProduct => {
                self.in_turn::<Products<false>, WideProducts<false>>(
                    &rows,
                    &columns,
                    &mut values,
                    &is_mild,
                );
            }
            Algebra::MaxProduct => {
                self.in_turn::<Products<true>, WideProducts<true>>(
                    &rows,
                    &columns,
                    &mut values,
                    &is_mild,
                );
            }
            Algebra::MinPlus => {
                self.in_turn::<ShortCosts, Costs>(&rows, &columns, &mut values, &fits_short)
            }
        }
        // A grid that was told to stop leaves its values unfinished.
        limits::proceed()?;
        Ok(values)
    }
}
