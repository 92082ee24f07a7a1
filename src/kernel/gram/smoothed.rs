//! All masks of a window at once, where the data has few distinct windows.
//!
//! Each column's window counts are smoothed beforehand into the kernel's value against every
//! distinct window. A row then only adds up the lines of its own windows, whatever the number of
//! masks.

use fearless_simd::{Simd, dispatch, prelude::*};
use rayon::prelude::*;

use super::corpus::Corpus;
use super::panel::{Lane, Line, Panels, Part, values, values_mut};
use super::spectra::{Starts, number, void_unmatched};
use super::windows::{Role, Window};
use super::{Block, Engine};
use crate::base::{Result, vector_level};
use crate::kernel::features::Vectors;

const MOST_BYTES: f64 = 6e8;

/// Setting-up and pairing time, unless the panels would not fit in memory.
pub fn cost(window: &Window, roles: &[Role], corpus: &Corpus) -> Option<[f64; 2]> {
    let distinct = (roles.iter().filter(|&&role| role != Role::Unread).count() as f64)
        .powi(window.length as i32)
        .min(corpus.size());
    let panels =
        corpus.column_count().div_ceil(if window.is_whole() { f32::WIDTH } else { f64::WIDTH })
            as f64;
    let line_cost = if distinct <= 2048.0 {
        1.6
    } else if distinct <= 8192.0 {
        4.0
    } else {
        10.0
    };
    let setup = 12.0 * corpus.size()
        + window.masks.len() as f64 * distinct * (15.0 + 2.5 * panels * line_cost)
        + 40.0 * distinct * panels;
    let pairing = corpus.share()
        * corpus.rows().len() as f64
        * panels
        * (corpus.windows(window.length)[0].min(distinct) * corpus.line_cost(line_cost) + 20.0);
    let bytes = distinct * (panels * size_of::<Line>() as f64 + 4.0 * window.masks.len() as f64);
    (window.masks.len() > 1 && bytes < MOST_BYTES).then_some([setup, pairing])
}

pub struct Smoothed {
    dense: Box<dyn Part>,
    counts: Vectors<f64>,
    masks: Vec<Mask>,
}

struct Mask {
    coefficient: f64,
    /// For each distinct window, a number below `bound` that it shares with those equal under the
    /// mask, or `bound` itself if it is equal to none.
    numbers: Vec<u32>,
    bound: usize,
}

impl Smoothed {
    pub fn new(window: &Window, roles: &[Role], corpus: &Corpus) -> Self {
        let starts = Starts::new(window.length, roles, &corpus.codes);
        let whole_window = u128::MAX.checked_shr(u128::BITS - window.length as u32).unwrap_or(0);
        let (windows, distinct) = number(&starts.positions, whole_window, corpus);
        // A number that no window has stands for some other window, and keeps a count of zero.
        let mut examples = vec![starts.positions.first().copied().unwrap_or(0); distinct];
        windows
            .iter()
            .zip(&starts.positions)
            .for_each(|(&window, &start)| examples[window as usize] = start);
        let mask = |&(mask, coefficient): &(u128, f64)| {
            let (mut numbers, bound) = number(&examples, mask, corpus);
            void_unmatched(&mut numbers, bound, &examples, mask, roles, corpus);
            Mask { coefficient, numbers, bound }
        };
        let (masks, counts): (Vec<_>, _) =
            (window.masks.par_iter().map(mask).collect(), starts.count(&windows, distinct));
        // Whole numbers below 2²⁴ are exact in single precision: first the smoothed counts, then
        // their sums.
        let longest = corpus.codes.iter().map(|string| string.len() + 1).max().unwrap_or(0) as f64;
        let is_exact = |bound: f64| {
            window.is_whole() && bound * longest < f64::from(1 << f32::MANTISSA_DIGITS)
        };
        let spread: f64 = masks.iter().map(|mask| mask.coefficient.abs()).sum();
        let largest = |panels: &Panels<f32>| {
            values::<f32>(&panels.lines)
                .iter()
                .fold(0, |most, value| most.max(value.abs().to_bits()))
        };
        let narrow = is_exact(spread).then(|| smooth::<f32>(&counts, distinct, &masks, corpus));
        let dense: Box<dyn Part> = match narrow.filter(|panels| {
            is_exact(spread * longest) || is_exact(f32::from_bits(largest(panels)).into())
        }) {
            Some(panels) => Box::new(panels),
            None => Box::new(smooth::<f64>(&counts, distinct, &masks, corpus)),
        };
        Self { dense, counts, masks }
    }
}

fn smooth<T: Lane>(
    counts: &Vectors<f64>,
    distinct: usize,
    masks: &[Mask],
    corpus: &Corpus,
) -> Panels<T> {
    let vector = |at: usize| counts[at].iter().copied();
    let mut panels = Panels::new(distinct, corpus.rows(), vector, corpus.column_count(), vector);
    panels.lines.par_chunks_mut(distinct.max(1)).for_each(
        |lines| dispatch!(vector_level(), simd => smooth_panel::<_, T>(simd, lines, masks)),
    );
    panels
}

#[inline(always)]
fn smooth_panel<S: Simd, T: Lane>(simd: S, lines: &mut [Line], masks: &[Mask]) {
    let (counts, mut masked) = (lines.to_vec(), Vec::new());
    bytemuck::fill_zeroes(lines);
    for mask in masks {
        masked.clear();
        masked.resize(mask.bound + 1, bytemuck::Zeroable::zeroed());
        for (line, &number) in counts.iter().zip(&mask.numbers) {
            add_line::<S, T>(simd, &mut masked[number as usize], 1.0, line);
        }
        masked[mask.bound] = bytemuck::Zeroable::zeroed();
        for (line, &number) in lines.iter_mut().zip(&mask.numbers) {
            add_line::<S, T>(simd, line, mask.coefficient, &masked[number as usize]);
        }
    }
}

#[inline(always)]
fn add_line<S: Simd, T: Lane>(simd: S, target: &mut Line, factor: f64, source: &Line) {
    let (lanes, factor) = (T::Vector::<S>::LEN, T::Vector::<S>::splat(simd, T::of(factor)));
    let targets = values_mut::<T>(std::slice::from_mut(target)).chunks_exact_mut(lanes);
    for (target, source) in
        targets.zip(values::<T>(std::slice::from_ref(source)).chunks_exact(lanes))
    {
        T::multiply_add::<S>(
            factor,
            T::Vector::<S>::from_slice(simd, source),
            T::Vector::<S>::from_slice(simd, target),
        )
        .store_slice(target);
    }
}

impl Engine for Smoothed {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        self.dense.add(scale, block);
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        let mut diagonal = vec![0.0; count];
        for mask in &self.masks {
            let mut masked = vec![0.0; mask.bound + 1];
            for (sum, counts) in diagonal.iter_mut().zip(self.counts.iter()) {
                let counts = counts
                    .iter()
                    .map(|&(window, count)| (mask.numbers[window as usize] as usize, count));
                counts.clone().for_each(|(number, count)| masked[number] += count);
                masked[mask.bound] = 0.0;
                *sum += mask.coefficient
                    * counts
                        .map(|(number, _)| std::mem::take(&mut masked[number]).powi(2))
                        .sum::<f64>();
            }
        }
        Ok(diagonal)
    }
}
