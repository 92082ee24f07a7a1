//! The λs that pick the best translations from lists (Och, "Minimum error rate training in statistical
//! machine translation").
//!
//! # Idea
//! Along a line through the λs, each translation's score is linear. So the best of a list changes only
//! at the corners of their upper envelope, and BLEU is constant between the corners of all lists. One
//! sweep over those finds the best point of the whole line. Lines along each feature and in random
//! directions are tried until none gains, from the given λs and from some near them.
//!
//! # Cost
//! A line takes O(n (f + c)) time for n translations with f features, and c corners in a list.

use std::ops::Range;

use fastrand::Rng;
use rayon::prelude::*;

use crate::base::{Result, limits};
use crate::learn::metrics::BleuCounts;

/// The number of points that the search starts from.
const STARTS: u64 = 8;
/// A round tries at most so many single features, and as many random directions.
const DIRECTIONS: usize = 12;
/// A step must gain more than this.
const LEAST_GAIN: f64 = 1e-3;
/// Where BLEU stays the same without end, a step goes so far past the last corner.
const PAST_THE_END: f64 = 0.1;

/// The translations of one sentence so far.
#[derive(Default)]
pub struct List {
    /// The features of each, row by row.
    pub features: Vec<f64>,
    /// How each compares with the references.
    pub counts: Vec<BleuCounts>,
}

/// What is to be fitted.
pub struct Problem<'a> {
    /// The translations of each sentence.
    pub lists: &'a [List],
    /// For each feature, whether its λ must not be negative.
    pub is_bounded: &'a [bool],
}

/// A point where the best of a list changes.
struct Corner {
    /// How far along the line it is.
    step: f64,
    /// The counts of the new best, less those of the old.
    change: BleuCounts,
}

/// A point of a line.
struct Reached {
    /// How far along the line it is.
    step: f64,
    /// The BLEU of the translations that are best there.
    bleu: f64,
}

impl List {
    /// Returns the score of each translation under some λs.
    fn scores(&self, lambdas: &[f64], scores: &mut Vec<f64>) {
        let score = |row: &[f64]| {
            row.iter().zip(lambdas).map(|(value, lambda)| value * lambda).sum::<f64>()
        };
        scores.clear();
        scores.extend(self.features.chunks_exact(lambdas.len()).map(score));
    }

    /// Adds the corners of the upper envelope of some lines, and returns the counts before the first.
    fn envelope(&self, heights: &[f64], slopes: &[f64], corners: &mut Vec<Corner>) -> BleuCounts {
        let order = |&one: &usize, &other: &usize| {
            slopes[one].total_cmp(&slopes[other]).then(heights[other].total_cmp(&heights[one]))
        };
        let Some(first) = (0..slopes.len()).min_by(order) else { return BleuCounts::default() };
        let mut best = first;
        loop {
            let mut next = None;
            let mut step = f64::INFINITY;
            for (at, (height, slope)) in heights.iter().zip(slopes).enumerate() {
                let gain = slope - slopes[best];
                if gain > 1e-9 && heights[best] - height < step * gain {
                    step = (heights[best] - height) / gain;
                    next = Some(at);
                }
            }
            let Some(next) = next else { return self.counts[first] };
            let mut change = self.counts[next];
            change -= self.counts[best];
            corners.push(Corner { step, change });
            best = next;
        }
    }
}

impl Problem<'_> {
    /// Returns the best point of a line, given each translation's score now.
    fn search_line(&self, lambdas: &[f64], heights: &[Vec<f64>], direction: &[f64]) -> Reached {
        let mut corners = Vec::new();
        let mut counts = BleuCounts::default();
        let mut slopes = Vec::new();
        for (list, heights) in self.lists.iter().zip(heights) {
            list.scores(direction, &mut slopes);
            counts += list.envelope(heights, &slopes, &mut corners);
        }
        corners.sort_unstable_by(|one, other| one.step.total_cmp(&other.step));

        let allowed = self.allowed_steps(lambdas, direction);
        let mut best = Reached { step: 0.0, bleu: f64::NEG_INFINITY };
        let mut from = f64::NEG_INFINITY;
        corners.push(Corner { step: f64::INFINITY, change: BleuCounts::default() });
        for corner in corners {
            let start = from.max(allowed.start);
            let end = corner.step.min(allowed.end);
            if end - start > 1e-7 && counts.bleu() > best.bleu {
                let step = match (start.is_finite(), end.is_finite()) {
                    (true, true) => (start + end) / 2.0,
                    (true, false) => start + PAST_THE_END,
                    (false, true) => end - PAST_THE_END,
                    (false, false) => 0.0,
                };
                best = Reached { step, bleu: counts.bleu() };
            }
            counts += corner.change;
            from = corner.step;
        }
        best
    }

    /// Returns the steps along a line that keep each bounded λ from becoming negative.
    fn allowed_steps(&self, lambdas: &[f64], direction: &[f64]) -> Range<f64> {
        let mut allowed = f64::NEG_INFINITY..f64::INFINITY;
        for (at, &slope) in direction.iter().enumerate() {
            if self.is_bounded[at] && slope > 0.0 {
                allowed.start = allowed.start.max(-lambdas[at] / slope);
            } else if self.is_bounded[at] && slope < 0.0 {
                allowed.end = allowed.end.min(-lambdas[at] / slope);
            }
        }
        allowed
    }

    /// Sets `heights` to the score of each translation of each list under some λs.
    fn score_all(&self, lambdas: &[f64], heights: &mut [Vec<f64>]) {
        for (list, own) in self.lists.iter().zip(heights) {
            list.scores(lambdas, own);
        }
    }

    /// Improves some λs until no line gains.
    fn climb(&self, lambdas: &mut [f64], random: &mut Rng) -> Result<()> {
        let count = lambdas.len();
        let mut heights = vec![Vec::new(); self.lists.len()];
        self.score_all(lambdas, &mut heights);
        let mut bleu = f64::NEG_INFINITY;
        loop {
            let before = bleu;
            let mut features: Vec<usize> = (0..count).collect();
            random.shuffle(&mut features);
            for &feature in features.iter().take(DIRECTIONS) {
                let along: Vec<f64> = (0..count).map(|at| f64::from(at == feature)).collect();
                let across: Vec<f64> = (0..count).map(|_| random.f64() - 0.5).collect();
                for direction in [along, across] {
                    limits::proceed()?;
                    let reached = self.search_line(lambdas, &heights, &direction);
                    if reached.bleu > bleu + LEAST_GAIN {
                        for (lambda, slope) in lambdas.iter_mut().zip(direction) {
                            *lambda += reached.step * slope;
                        }
                        bleu = reached.bleu;
                        self.score_all(lambdas, &mut heights);
                    }
                }
            }
            if bleu == before {
                return Ok(());
            }
        }
    }

    /// Returns better λs than some, with the same sum of magnitudes unless that is below one.
    ///
    /// They are the mean of the points that the searches reach, which fits the chance features of a
    /// small text less closely than the best of them does.
    pub fn solve(&self, lambdas: &[f64], seed: u64) -> Result<Vec<f64>> {
        let size =
            |lambdas: &[f64]| lambdas.iter().map(|lambda| lambda.abs()).sum::<f64>().max(1e-9);
        let climb = |start: u64| -> Result<Vec<f64>> {
            let mut random = Rng::with_seed(seed.wrapping_mul(STARTS).wrapping_add(start));
            let mut own: Vec<f64> =
                lambdas.iter().map(|lambda| lambda * (0.5 + random.f64())).collect();
            self.climb(&mut own, &mut random)?;
            Ok(own)
        };
        let reached = (0..STARTS).into_par_iter().map(climb).collect::<Result<Vec<_>>>()?;
        let mut mean = vec![0.0; lambdas.len()];
        for own in &reached {
            for (sum, lambda) in mean.iter_mut().zip(own) {
                *sum += lambda / size(own);
            }
        }
        let factor = size(lambdas).max(1.0) / size(&mean);
        // Adding zero takes the sign off a zero.
        Ok(mean.into_iter().map(|lambda| (lambda * factor * 1e6).round() / 1e6 + 0.0).collect())
    }
}
