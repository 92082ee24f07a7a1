//! Rows of scores, with a vector lane for each end of a span.
//!
//! Whatever the filling loops call is `#[inline(always)]`, so that it is compiled with the
//! instructions of the function that was dispatched.

use fearless_simd::{Simd, f32x16, prelude::*};

use super::score::IMPOSSIBLE;

/// The number of scores in a vector.
pub const LANES: usize = 16;

/// The number of positions in a *block*, which is what one `u64` of a set of positions covers.
pub const BLOCK: usize = 64;

/// The number of vectors in a block.
pub const VECTORS_PER_BLOCK: usize = BLOCK / LANES;

/// The scores for sixteen ends.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Scores(pub [f32; LANES]);

/// A vector in which no end has a score.
pub const NOTHING: Scores = Scores([IMPOSSIBLE; LANES]);

/// Returns a row's score for one end.
#[inline(always)]
pub fn lane(row: &[Scores], end: usize) -> f32 {
    row[end / LANES].0[end % LANES]
}

/// Returns a row's score for one end, to be changed.
#[inline(always)]
pub fn lane_mut(row: &mut [Scores], end: usize) -> &mut f32 {
    &mut row[end / LANES].0[end % LANES]
}

/// Sets `target` to max(`target`, `score` + `source`) in every lane.
#[inline(always)]
pub fn relax<S: Simd>(simd: S, target: &mut [Scores], score: f32, source: &[Scores]) {
    for (target, source) in target.iter_mut().zip(source) {
        let offered = f32x16::load_array(simd, source.0) + score;
        target.0 = f32x16::load_array(simd, target.0).max(offered).to_array();
    }
}

/// Returns the number of vectors needed for the ends up to a start.
#[inline(always)]
pub fn vectors_up_to(start: usize) -> usize {
    start / LANES + 1
}

/// The dimensions of a matrix with a row for each start and a lane for each end.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The number of positions, and so of rows.
    pub positions: usize,
    /// The number of vectors in a row. A row of several blocks is padded to whole blocks.
    pub width: usize,
    /// The number of blocks in a set of positions.
    pub blocks: usize,
}

impl Shape {
    /// Returns the shape for a number of positions.
    pub fn new(positions: usize) -> Self {
        let blocks = positions.div_ceil(BLOCK).max(1);
        let width =
            if blocks == 1 { positions.div_ceil(LANES) } else { blocks * VECTORS_PER_BLOCK };
        Self { positions, width, blocks }
    }
}

/// A matrix of scores over all spans for each of some categories, which are known by their places.
pub struct Matrices {
    /// The dimensions of each matrix.
    pub shape: Shape,
    /// For each place, a row for each start.
    scores: Vec<Scores>,
    /// For each place, the set of starts at which it has a score.
    starts: Vec<u64>,
}

impl Matrices {
    /// Returns `count` matrices without any score.
    pub fn new(count: usize, shape: Shape) -> Self {
        let scores = vec![NOTHING; count * shape.positions * shape.width];
        Self { shape, scores, starts: vec![0; count * shape.blocks] }
    }

    /// Returns the score over a span.
    #[inline(always)]
    pub fn get(&self, place: usize, start: usize, end: usize) -> f32 {
        lane(&self.scores[(place * self.shape.positions + start) * self.shape.width..], end)
    }

    /// Records the score over a span.
    #[inline(always)]
    pub fn set(&mut self, place: usize, start: usize, end: usize, score: f32) {
        debug_assert!(end <= start && start < self.shape.positions);
        let row = (place * self.shape.positions + start) * self.shape.width;
        self.scores[row + end / LANES].0[end % LANES] = score;
        self.starts[place * self.shape.blocks + start / BLOCK] |= 1 << (start % BLOCK);
    }

    /// Returns the vectors from the first row of a matrix on.
    #[inline(always)]
    pub fn rows(&self, place: usize) -> &[Scores] {
        &self.scores[place * self.shape.positions * self.shape.width..]
    }

    /// Returns the first blocks of the set of starts at which a matrix has a score.
    #[inline(always)]
    pub fn starts(&self, place: usize, blocks: usize) -> &[u64] {
        &self.starts[place * self.shape.blocks..][..blocks]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn matrices_hold_what_a_map_holds() {
        let mut random = fastrand::Rng::with_seed(2);
        for positions in [1, 16, 17, 64, 65, 130] {
            let shape = Shape::new(positions);
            let mut matrices = Matrices::new(2, shape);
            let mut map = HashMap::new();
            for _ in 0..positions {
                let place = random.usize(..2);
                let start = random.usize(..positions);
                let end = random.usize(..=start);
                let score = random.f32();
                matrices.set(place, start, end, score);
                map.insert((place, start, end), score);
            }

            for place in 0..2 {
                for start in 0..positions {
                    let mut has_score = false;
                    for end in 0..=start {
                        let expected = map.get(&(place, start, end)).copied();
                        assert_eq!(matrices.get(place, start, end), expected.unwrap_or(IMPOSSIBLE));
                        has_score |= expected.is_some();
                    }
                    let block = matrices.starts(place, shape.blocks)[start / BLOCK];
                    assert_eq!((block >> (start % BLOCK)) & 1 == 1, has_score);
                }
            }
        }
    }
}
