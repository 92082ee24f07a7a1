//! Any core in any floating semiring, as a dynamic program along the antidiagonals of the grid.
//!
//! **Idea.** A step that reads anything leads from one antidiagonal, or *wavefront*, to the next or
//! the one after. So the cells of a wavefront do not depend on each other, whatever cycles the core
//! has, and a node is computed on all of them by a few plain loops. [`recurrence`] rewrites the core
//! as equations, [`schedule`] divides those into loops and finds the cells that each can reach, and
//! [`grid`] runs them with a vector lane for each column, as in Rognes, "Faster Smith-Waterman
//! database searches with inter-sequence SIMD parallelisation", 2011.
//!
//! **Fits** any core without a cycle that reads nothing, if its rows fit in memory.
//!
//! **Costs** O(steps × |x| |y| / 8) for a pair, or / 32 in 16 bits. A state whose delay is bounded
//! costs only the cells of its band.

mod cost;
mod grid;
mod recurrence;
mod schedule;

use fearless_simd::dispatch;

use crate::base::{counted, vector_level};
use crate::kernel::gram::algebra::{Algebra, whole_scale};
use crate::kernel::gram::attempts::{Attempts, Program, Short, patience};
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::lanes::{Lanes, ShortCosts};
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, Sweep};
use crate::kernel::gram::spans::Shift;
use crate::kernel::gram::steps::Steps;
use crate::weight::Wide;
use cost::Work;
use grid::Grid;
use recurrence::{Recurrence, SINK};
use schedule::Schedule;

/// The most steps in a core.
const MOST_STEPS: usize = 50_000;
/// The most vectors in a grid.
const MOST_VECTORS: usize = 4 << 20;
/// The most vectors in a grid whose cells have several.
const MOST_DEEP_VECTORS: usize = 1 << 16;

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
    let program = Wavefront {
        patience: patience(bits_for_step(&recurrence)),
        recurrence,
        schedule,
        skips: steps.skips,
        classes: steps.classes.clone(),
    };
    let size = grid::size(&program, corpus.longest());
    if size > MOST_VECTORS {
        return None;
    }
    let engine = Attempts {
        algebra: steps.algebra,
        short: short(&program.recurrence, corpus),
        is_mild: program.patience > 0,
        depth: work.depth().min(MOST_DEEP_VECTORS / size).max(1),
        codes: corpus.codes.clone(),
        program,
    };

    let lanes = engine.lane_count();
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
        how: describe(&engine),
        cost: Cost::of_pairing(pairing),
        weigher: Box::new(engine),
    })
}

/// Describes the plan to the user.
fn describe(engine: &Attempts<Wavefront>) -> String {
    let schedule = &engine.program.schedule;
    let states = schedule.kept[SINK + 1..].iter().filter(|&&kept| kept > 0).count();
    let mut how = format!("a dynamic program of {} along antidiagonals", counted(states, "node"));
    if schedule.delays.is_bounded() {
        how += &format!(", in a band of {}", counted(schedule.delays.len(), "diagonal"));
    }
    if engine.short.is_some() {
        how += ", in 16 bits where they suffice";
    }
    how
}

/// Returns the most bits by which products can change from one wavefront to the next.
fn bits_for_step(recurrence: &Recurrence) -> f64 {
    let most_terms = recurrence.terms.iter().map(Vec::len).max().unwrap_or(0);
    let bits_for_sum = (most_terms.max(2) as f64).log2();
    let bits =
        |weight: f64| if weight == 0.0 { 0.0 } else { weight.abs().log2().abs() + bits_for_sum };
    recurrence.most_for_step(&[Shift::Left, Shift::Right, Shift::Both], &bits)
}

/// Returns the bounds for 16 bits, if the recurrence has costs that can be made whole, and codes fit
/// too.
fn short(recurrence: &Recurrence, corpus: &Corpus) -> Option<Short> {
    if recurrence.algebra != Algebra::MinPlus || corpus.alphabet.len() > 1 << 16 {
        return None;
    }
    let scale = whole_scale(recurrence.weights())?;
    let reading = [Shift::Left, Shift::Right, Shift::Both];
    Some(Short {
        scale,
        limit: i16::MAX.into(),
        gain_for_x: scale * recurrence.most_for_step(&[Shift::Left, Shift::Both], &Short::gain),
        gain_for_y: scale * recurrence.most_for_step(&[Shift::Right], &Short::gain),
        cost_for_symbol: scale * recurrence.most_for_step(&reading, &Short::loss),
    })
}

/// The program of this strategy.
struct Wavefront {
    /// The equations.
    recurrence: Recurrence,
    /// The passes that solve them.
    schedule: Schedule,
    /// The number of wavefronts from one check of narrow products to the next.
    patience: usize,
    /// The skipping around the core.
    skips: Skips,
    /// The class of each symbol of the alphabet.
    classes: Vec<u32>,
}

impl Program for Wavefront {
    type Short = ShortCosts;

    fn against<L: Lanes>(
        &self,
        columns: &[&[u32]],
        longest_row: usize,
        scale: f64,
    ) -> impl FnMut(&[u32]) -> Option<Vec<Wide>> {
        let mut grid = Grid::<L>::new(self, longest_row, columns, scale);
        move |x| {
            grid.start(x);
            let totals = dispatch!(vector_level(), simd => grid.run(simd, x.len(), self.patience))?;
            let value = |lane: usize| L::value(&totals[lane / L::COUNT], lane % L::COUNT);
            Some((0..columns.len()).map(value).collect())
        }
    }
}
