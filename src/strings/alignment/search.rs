//! The best path through a table, in time that grows with how far the two strings are apart.
//!
//! A *pass* fills the rows with only those paths that fall short of the best conceivable score by
//! some slack, as Ukkonen does in "Algorithms for approximate string matching". If one of them ends,
//! the best path is among them. Otherwise the row at which they gave out tells how much slack the
//! next pass needs.
//!
//! Only every √|x|-th row is kept. The path is traced back through one strip of rows at a time, which
//! is computed again from the row above it, towards the entry where the path leaves it.

use super::table::{Entry, Goal, Row, Table, UNREACHED, better};
use crate::base::{Result, limits};
use crate::strings::StateId;

/// The first slack is so many times the smallest score.
const FIRST_SLACK: f64 = 16.0;
/// The next pass gets so many times the slack that it seems to need.
const CAUTION: f64 = 1.2;
/// The slack grows at least by this factor.
const LEAST_GROWTH: f64 = 1.5;
/// The slack grows at most by this factor, since few rows say little about the others.
const MOST_GROWTH: f64 = 6.0;
/// Once the passes have filled one in so many of the entries in vain, the next drops none.
const WASTED_SHARE: usize = 4;
/// Sums of scores are taken to be right within this share of the largest that could arise.
const MARGIN: f64 = 1e-9;

/// A path of the machine.
pub struct Alignment {
    pub start: StateId,
    /// The positions of its transitions.
    pub transitions: Vec<usize>,
}

/// What is left of a pass.
#[derive(Default)]
struct Pass {
    /// The first row of each strip.
    kept: Vec<Row>,
    /// The last row that was filled.
    last: Row,
    /// The number of rows that were filled.
    row_count: usize,
    /// The number of columns in all of them.
    work: usize,
}

impl Table<'_> {
    /// Returns the best path, if there is one.
    pub fn best(&self) -> Result<Option<Alignment>> {
        let read = self.x.len();
        let written = self.y.len();
        let best_of = |scores: &[f64]| scores.iter().copied().fold(UNREACHED, better);
        let conceivable = best_of(&self.starts) + self.most_gain(read, written);
        let mut slack = FIRST_SLACK * self.magnitudes().reduce(f64::min).unwrap_or(1.0);
        let mut wasted = 0;
        loop {
            let is_bounded = conceivable.is_finite() && wasted < read * written / WASTED_SHARE;
            let floor = if is_bounded { conceivable - slack } else { UNREACHED };
            let pass = self.pass(Goal { read, written, floor })?;
            let total = |state: StateId| pass.last.score(state, written) + self.ends[state.index()];
            let states = (0..self.ends.len()).rev().map(StateId::at);
            if let Some(state) = states.max_by(|&one, &other| total(one).total_cmp(&total(other)))
                && total(state) > floor + best_of(&self.ends)
            {
                let score = pass.last.score(state, written);
                return self.trace(pass.kept, Entry { read, written, state }, score).map(Some);
            }
            if floor == UNREACHED {
                return Ok(None);
            }
            wasted += pass.work;
            let needed = CAUTION * read as f64 / pass.row_count as f64;
            slack *= needed.clamp(LEAST_GROWTH, MOST_GROWTH);
        }
    }

    /// Returns the number of rows in a strip.
    fn strip_height(&self) -> usize {
        self.x.len().isqrt() + 1
    }

    /// Fills the rows, up to the first from which the goal is out of reach.
    fn pass(&self, goal: Goal) -> Result<Pass> {
        let height = self.strip_height();
        let mut pass = Pass::default();
        let mut above = Row::default();
        for read in 0..=goal.read {
            limits::proceed()?;
            std::mem::swap(&mut pass.last, &mut above);
            self.fill(read, &above, goal, &mut pass.last);
            pass.row_count += 1;
            pass.work += pass.last.columns.len();
            if pass.last.columns.is_empty() {
                break;
            }
            if read % height == 0 {
                pass.kept.push(pass.last.clone());
            }
        }
        Ok(pass)
    }

    /// Follows the best path back from an entry that has some score, given the first row of each strip.
    fn trace(&self, mut kept: Vec<Row>, mut entry: Entry, mut score: f64) -> Result<Alignment> {
        let height = self.strip_height();
        let largest = self.magnitudes().fold(0.0, better) * (self.x.len() + self.y.len()) as f64;
        let mut taken = Vec::new();
        let mut strip = vec![Row::default(); height + 1];
        while let Some(top) = kept.pop() {
            let first = kept.len() * height;
            let floor = score - MARGIN * (largest + score.abs());
            let goal = Goal { read: entry.read, written: entry.written, floor };
            strip[0] = top;
            for at in 1..=entry.read - first {
                limits::proceed()?;
                let (upper, lower) = strip.split_at_mut(at);
                self.fill(first + at, &upper[at - 1], goal, &mut lower[0]);
            }
            // The top row of a strip is entered from the strip above.
            while (entry.read > first || first == 0)
                && let Some((position, before)) = self.step_into(entry, &strip, first)
            {
                taken.push(position);
                entry = before;
            }
            score = strip[0].score(entry.state, entry.written);
        }
        taken.reverse();
        Ok(Alignment { start: entry.state, transitions: taken })
    }
}
