//! Weights as the single-precision scores that the chart adds and compares.

use crate::weight::Weight;

/// The score of what has no derivation.
pub const IMPOSSIBLE: f32 = f32::NEG_INFINITY;

/// Scores beyond this could overflow single precision when summed.
const LARGEST_SCORE: f64 = 1e25;

/// Returns the score of a weight, unless the chart cannot work with it.
fn score<W: Weight>(weight: &W) -> Option<f32> {
    let score = weight.score();
    if !weight.is_negative() && score.abs() < LARGEST_SCORE { Some(score as f32) } else { None }
}

/// Tells whether the score of a weight is exactly a small whole number.
fn has_whole_score<W: Weight>(weight: &W) -> bool {
    if weight.score().fract() != 0.0 {
        return false;
    }
    if *weight == W::one() {
        return true;
    }
    W::SEMIRING.kind().has_costs()
        && weight.to_number().to_integer().is_some_and(|cost| cost.abs() < 1000)
}

/// What bounds the rounding error in sums of some scores.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// The largest score, or zero if none is positive.
    pub largest_gain: f32,
    /// Whether all scores are small whole numbers, whose sums are exact.
    pub is_whole: bool,
}

impl Precision {
    /// The precision of no scores at all.
    pub const EXACT: Self = Self { largest_gain: 0.0, is_whole: true };

    /// Takes a weight into account and returns its score, unless the chart cannot work with it.
    pub fn admit<W: Weight>(&mut self, weight: &W) -> Option<f32> {
        let score = score(weight)?;
        self.largest_gain = score.max(self.largest_gain);
        self.is_whole = self.is_whole && has_whole_score(weight);
        Some(score)
    }

    /// Returns the precision of both sets of scores together.
    pub fn with(self, other: Self) -> Self {
        Self {
            largest_gain: self.largest_gain.max(other.largest_gain),
            is_whole: self.is_whole && other.is_whole,
        }
    }
}
