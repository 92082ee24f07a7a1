//! All masks of a window at once, where the data has few distinct windows.
//!
//! **Idea.** Let c(x) count the distinct windows of x, and let M hold the kernel's value for each
//! two of them. Then K(x, y) = c(x) · M c(y). The *smoothed* counts M c(y) are computed beforehand
//! for each column, and a row only adds up those of its own windows. M is never formed: for each
//! mask, counts are summed by their pattern, and each sum is handed back to the windows that show
//! the pattern.
//!
//! **Fits** a [`WindowTerm`] with several masks, if a number for each distinct window and each
//! column fits in memory.
//!
//! **Costs** masks × distinct windows for each column. A pair then costs the distinct windows of x,
//! over the vector lanes, whatever the number of masks.

use bytemuck::Zeroable;
use fearless_simd::{Simd, dispatch, prelude::*};
use rayon::prelude::*;

use crate::base::{Result, vector_level};
use crate::kernel::Sides;
use crate::kernel::features::Vectors;
use crate::kernel::gram::agreement::Role;
use crate::kernel::gram::corpus::Corpus;
use crate::kernel::gram::counts::{Patterns, Starts};
use crate::kernel::gram::engine::{Block, Engine};
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::panel::{Lane, Line, Panels, Part, values, values_mut};
use crate::kernel::gram::plan::{Build, Cost, Plan};
use crate::kernel::gram::windows::WindowTerm;

/// The most memory for the smoothed counts and the masks' patterns.
const MOST_BYTES: f64 = 6e8;

/// Offers to smooth the columns' counts, if there is more than one mask and they fit in memory.
pub fn offer(term: &WindowTerm, corpus: &Corpus) -> Option<Plan> {
    if term.window.masks.len() < 2 {
        return None;
    }
    let cost = cost(term, corpus)?;
    let how = term.describe("as counts against smoothed counts");
    let term = term.clone();
    let build: Build = Box::new(move |corpus| Ok(Box::new(Smoothed::new(&term, corpus))));
    Some(Plan::new(Strategy::Smoothed, &how, cost, corpus, build))
}

/// Estimates the cost as if every possible window occurred, as far as the data has room for them.
fn cost(term: &WindowTerm, corpus: &Corpus) -> Option<Cost> {
    let WindowTerm { window, roles, .. } = term;
    let masks = window.masks.len() as f64;
    let symbols = roles.iter().filter(|&&role| role != Role::Unread).count() as f64;
    let distinct = symbols.powi(window.length as i32).min(corpus.size());
    let width = if term.is_whole() { f32::WIDTH } else { f64::WIDTH };
    let panels = corpus.column_count().div_ceil(width) as f64;
    // A line costs more as a panel outgrows each level of the cache.
    let line_cost = match distinct {
        ..=2048.0 => 1.6,
        ..=8192.0 => 4.0,
        _ => 10.0,
    };

    let setup = 12.0 * corpus.size()
        + masks * distinct * (15.0 + 2.5 * panels * line_cost)
        + 40.0 * distinct * panels;
    let row_lines = corpus.row_windows(window.length).min(distinct);
    let panel_cost = row_lines * corpus.line_cost(line_cost) + 20.0;
    let pairing = corpus.share() * corpus.rows().len() as f64 * panels * panel_cost;
    let bytes = distinct * (panels * size_of::<Line>() as f64 + 4.0 * masks);
    (bytes < MOST_BYTES).then_some(Cost { setup, pairing })
}

/// The engine of this strategy.
struct Smoothed {
    /// The rows' counts against the columns' smoothed counts.
    dense: Box<dyn Part>,
    /// The counts and the masks, which the diagonal is computed from.
    counts: Counts,
}

/// The distinct windows of the data.
struct Counts {
    /// How much each operand has of each of them.
    sides: Sides<Vectors<f64>>,
    /// The bound on their numbers.
    distinct: usize,
    /// What each mask makes of them.
    masks: Vec<Mask>,
}

/// One mask's part of M.
struct Mask {
    /// The value of two windows that agree under it.
    coefficient: f64,
    /// The pattern that each distinct window shows.
    patterns: Patterns,
}

impl Smoothed {
    /// Counts the windows, and smooths the columns in the narrowest type that is exact.
    fn new(term: &WindowTerm, corpus: &Corpus) -> Self {
        let counts = Counts::new(term, corpus);
        let dense: Box<dyn Part> = match counts.narrow_panels(term, corpus) {
            Some(panels) => Box::new(panels),
            None => Box::new(counts.panels::<f64>(corpus)),
        };
        Self { dense, counts }
    }
}

impl Counts {
    /// Numbers the distinct windows, and applies each mask to one example of each.
    fn new(term: &WindowTerm, corpus: &Corpus) -> Self {
        let WindowTerm { window, roles, .. } = term;
        let starts = Starts::of_term(term, &corpus.codes);
        let full_mask = u128::MAX.checked_shr(u128::BITS - window.length as u32).unwrap_or(0);
        let windows = Patterns::of_symbols(&starts.positions, full_mask, corpus);

        // A number that no window has stands for some other window, and keeps a count of zero.
        let mut examples = vec![starts.positions.first().copied().unwrap_or(0); windows.bound];
        for (&number, &start) in windows.numbers.iter().zip(&starts.positions) {
            examples[number as usize] = start;
        }
        let apply = |&(mask, coefficient): &(u128, f64)| Mask {
            coefficient,
            patterns: Patterns::of_matches(&examples, mask, roles, corpus),
        };
        let masks = window.masks.par_iter().map(apply).collect();
        Self { sides: starts.sides(&windows), distinct: windows.bound, masks }
    }

    /// Returns the panels in single precision, if both the smoothed counts and a row's sums of them
    /// are whole numbers below 2²⁴, which it holds exactly.
    fn narrow_panels(&self, term: &WindowTerm, corpus: &Corpus) -> Option<Panels<f32>> {
        let most_windows = (corpus.longest() + 1) as f64;
        let sums_exactly = |term: f64| term * most_windows < f64::from(1 << f32::MANTISSA_DIGITS);
        let pair_bound: f64 = self.masks.iter().map(|mask| mask.coefficient.abs()).sum();
        if !term.is_whole() || !sums_exactly(pair_bound) {
            return None;
        }
        let panels = self.panels::<f32>(corpus);
        let is_exact = sums_exactly(pair_bound * most_windows)
            || sums_exactly(largest_magnitude(values(&panels.lines)).into());
        is_exact.then_some(panels)
    }

    /// Returns the rows' counts against the columns' smoothed counts.
    fn panels<T: Lane>(&self, corpus: &Corpus) -> Panels<T> {
        let row = |operand: usize| self.sides.left[operand].iter().copied();
        let column = |operand: usize| self.sides.right()[operand].iter().copied();
        let mut panels =
            Panels::new(self.distinct, corpus.rows(), row, corpus.column_count(), column);
        panels.lines.par_chunks_mut(self.distinct.max(1)).for_each(|lines| {
            dispatch!(vector_level(), simd => smooth_panel::<_, T>(simd, lines, &self.masks));
        });
        panels
    }
}

/// Returns the largest magnitude. It compares bits, whose order is the same, to run on vectors.
fn largest_magnitude(values: &[f32]) -> f32 {
    f32::from_bits(values.iter().map(|value| value.abs().to_bits()).fold(0, u32::max))
}

/// Multiplies the counts in one panel by M.
#[inline(always)]
fn smooth_panel<S: Simd, T: Lane>(simd: S, lines: &mut [Line], masks: &[Mask]) {
    let counts = lines.to_vec();
    bytemuck::fill_zeroes(lines);
    let mut by_pattern = Vec::new();
    for Mask { coefficient, patterns } in masks {
        by_pattern.clear();
        by_pattern.resize(patterns.bound + 1, Line::zeroed());
        for (line, &pattern) in counts.iter().zip(&patterns.numbers) {
            add_line::<S, T>(simd, &mut by_pattern[pattern as usize], 1.0, line);
        }
        by_pattern[patterns.bound] = Line::zeroed();
        for (line, &pattern) in lines.iter_mut().zip(&patterns.numbers) {
            add_line::<S, T>(simd, line, *coefficient, &by_pattern[pattern as usize]);
        }
    }
}

/// Adds a multiple of one line to another.
#[inline(always)]
fn add_line<S: Simd, T: Lane>(simd: S, target: &mut Line, factor: f64, source: &Line) {
    let lanes = T::Vector::<S>::LEN;
    let factor = T::Vector::<S>::splat(simd, T::of(factor));
    let targets = values_mut::<T>(std::slice::from_mut(target)).chunks_exact_mut(lanes);
    let sources = values::<T>(std::slice::from_ref(source)).chunks_exact(lanes);
    for (target, source) in targets.zip(sources) {
        let source = T::Vector::<S>::from_slice(simd, source);
        let sum = T::Vector::<S>::from_slice(simd, target);
        T::multiply_add::<S>(factor, source, sum).store_slice(target);
    }
}

impl Engine for Smoothed {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        self.dense.add(scale, block);
        Ok(())
    }

    /// Rows have no smoothed counts, so this multiplies each mask's counts.
    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        let mut diagonal = vec![0.0; count];
        let rows = &self.counts.sides.left;
        let columns = self.counts.sides.right();
        for Mask { coefficient, patterns } in &self.counts.masks {
            let pattern_of = |window: u32| patterns.numbers[window as usize] as usize;
            let mut by_pattern = vec![0.0_f64; patterns.bound + 1];
            for (operand, sum) in diagonal.iter_mut().enumerate() {
                for &(window, count) in &columns[operand] {
                    by_pattern[pattern_of(window)] += count;
                }
                by_pattern[patterns.bound] = 0.0;
                let mut product = 0.0;
                for &(window, count) in &rows[operand] {
                    product += count * by_pattern[pattern_of(window)];
                }
                *sum += coefficient * product;
                for &(window, _) in &columns[operand] {
                    by_pattern[pattern_of(window)] = 0.0;
                }
            }
        }
        Ok(diagonal)
    }
}
