//! Viterbi scores of every category over every span, with vector lanes across the ends of spans.
//!
//! Starts are taken from the right. For each, corners are joined to the rests that follow them, end
//! by end; then the trie of rests is walked, each node one max-plus product of a vector and a
//! matrix, skipping what cannot match. O(|G| n³ / 16) time and O(|N| n²) space, with N the
//! nonterminals and the pairs of a corner and a head.

use fearless_simd::{Simd, dispatch, f32x16, prelude::*};

use super::sentence::Word;
use super::tables::{Category, IMPOSSIBLE, Tables};

const LANES: usize = 16;
/// Vectors in one word of a bit set of positions.
const VECTORS_PER_WORD: usize = 4;
/// A larger chart is so sparse that general deduction does better.
const MOST_VECTORS: usize = 12 << 20;
const ABSENT: u32 = u32::MAX;

/// Scores for sixteen ends.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Scores([f32; LANES]);

const NOTHING: Scores = Scores([IMPOSSIBLE; LANES]);

#[inline(always)]
fn lane(row: &[Scores], end: usize) -> f32 {
    row[end / LANES].0[end % LANES]
}

/// target = max(target, score + source).
#[inline(always)]
fn relax<S: Simd>(simd: S, target: &mut [Scores], score: f32, source: &[Scores]) {
    for (target, source) in target.iter_mut().zip(source) {
        target.0 = f32x16::load_array(simd, target.0)
            .max(f32x16::load_array(simd, source.0) + score)
            .to_array();
    }
}

/// The vectors needed for the ends up to a start.
#[inline(always)]
fn vectors_up_to(start: usize) -> usize {
    start / LANES + 1
}

pub struct Chart<'a> {
    pub tables: &'a Tables,
    positions: usize,
    /// Vectors in a row of `scores`.
    width: usize,
    /// Words in a bit set of positions.
    set_size: usize,
    /// The nonterminals, then the words that occur.
    present: Vec<Category>,
    /// For each category, its place in `present`.
    places: Vec<u32>,
    /// For each category present, a row for each start.
    scores: Vec<Scores>,
    /// For each category present, the starts at which it has a score.
    starts: Vec<u64>,
    /// For each category, the number of its first pair with a head.
    first_pairs: Vec<u32>,
    pair_count: usize,
    /// For each start and each pair of a corner and a head, the best score of a rule and its rest.
    rests: Vec<Vec<Scores>>,
}

impl<'a> Chart<'a> {
    /// `None` if the chart would be too large, or a cycle of unary rules improves scores without
    /// bound.
    pub fn fill(tables: &'a Tables, words: &[Word], positions: usize) -> Option<Self> {
        let (mut present, mut places) = (Vec::new(), vec![ABSENT; tables.category_count()]);
        let (mut first_pairs, mut pair_count) = (vec![ABSENT; tables.category_count()], 0);
        for category in
            (0..tables.nonterminal_count as Category).chain(words.iter().map(|word| word.category))
        {
            if places[category as usize] == ABSENT {
                (places[category as usize], first_pairs[category as usize]) =
                    (present.len() as u32, pair_count as u32);
                present.push(category);
                pair_count += tables.heads[category as usize].len();
            }
        }
        let set_size = positions.div_ceil(LANES * VECTORS_PER_WORD).max(1);
        let width =
            if set_size == 1 { positions.div_ceil(LANES) } else { set_size * VECTORS_PER_WORD };
        if (present.len() + pair_count / 2).saturating_mul(positions * width) > MOST_VECTORS {
            return None;
        }
        let (scores, starts) =
            (vec![NOTHING; present.len() * positions * width], vec![0; present.len() * set_size]);
        let mut chart = Self {
            tables,
            positions,
            width,
            set_size,
            present,
            places,
            scores,
            starts,
            first_pairs,
            pair_count,
            rests: Vec::new(),
        };
        for start in 0..positions {
            crate::base::limits::proceed().ok()?;
            let own = &words[words.partition_point(|word| word.start < start)
                ..words.partition_point(|word| word.start <= start)];
            dispatch!(crate::base::vector_level(), simd => chart.fill_start(simd, start, own))?;
        }
        Some(chart)
    }

    pub fn score(&self, category: Category, start: usize, end: usize) -> f32 {
        match self.places[category as usize] {
            ABSENT => IMPOSSIBLE,
            place => {
                lane(&self.scores[(place as usize * self.positions + start) * self.width..], end)
            }
        }
    }

    /// The best score of a rule and its rest, among the rules of a pair.
    pub fn rest_score(&self, corner: Category, slot: usize, start: usize, end: usize) -> f32 {
        lane(
            &self.rests[start]
                [(self.first_pairs[corner as usize] as usize + slot) * vectors_up_to(start)..],
            end,
        )
    }

    #[inline(always)]
    fn fill_start<S: Simd>(&mut self, simd: S, start: usize, words: &[Word]) -> Option<()> {
        self.join_corners(simd, start, words)?;
        if start + 1 < self.positions {
            let rests = match vectors_up_to(start) {
                1 => self.walk_rests::<S, 1>(simd, start),
                2 => self.walk_rests::<S, 2>(simd, start),
                3 => self.walk_rests::<S, 3>(simd, start),
                _ => self.walk_rests::<S, VECTORS_PER_WORD>(simd, start),
            };
            self.rests.push(rests);
        }
        Some(())
    }

    #[inline(always)]
    fn join_corners<S: Simd>(&mut self, simd: S, start: usize, words: &[Word]) -> Option<()> {
        let (tables, vectors) = (self.tables, vectors_up_to(start));
        let mut rows = vec![NOTHING; self.present.len() * vectors];
        for word in words {
            let score = &mut rows
                [self.places[word.category as usize] as usize * vectors + word.end / LANES]
                .0[word.end % LANES];
            *score = score.max(word.score);
        }
        let (mut cell, mut queued, mut queue) =
            (vec![IMPOSSIBLE; self.present.len()], vec![false; self.present.len()], Vec::new());
        for end in (0..start).rev() {
            for (place, (score, row)) in cell.iter_mut().zip(rows.chunks_exact(vectors)).enumerate()
            {
                *score = lane(row, end);
                queued[place] = *score > IMPOSSIBLE;
                queue.extend(queued[place].then_some(place));
            }
            self.close_unary(&mut cell, &mut queue, &mut queued)?;
            let (rests, length) = (&self.rests[end], vectors_up_to(end));
            for (place, &score) in cell.iter().enumerate().filter(|(_, score)| **score > IMPOSSIBLE)
            {
                let corner = self.present[place] as usize;
                self.scores[(place * self.positions + start) * self.width + end / LANES].0
                    [end % LANES] = score;
                self.starts[place * self.set_size + start / 64] |= 1 << (start % 64);
                let own = rests[self.first_pairs[corner] as usize * length..].chunks_exact(length);
                for (head, rest) in tables.heads[corner].iter().zip(own) {
                    relax(simd, &mut rows[head.index() * vectors..][..length], score, rest);
                }
            }
        }
        for (place, &score) in
            tables.empty.iter().enumerate().filter(|(_, score)| **score > IMPOSSIBLE)
        {
            self.scores[(place * self.positions + start) * self.width + start / LANES].0
                [start % LANES] = score;
            self.starts[place * self.set_size + start / 64] |= 1 << (start % 64);
        }
        Some(())
    }

    /// Applies unary rules in rounds until nothing improves, which takes fewer rounds than there
    /// are categories.
    fn close_unary(
        &self,
        cell: &mut [f32],
        queue: &mut Vec<usize>,
        queued: &mut [bool],
    ) -> Option<()> {
        for _ in 0..=cell.len() {
            let round = queue.len();
            for at in 0..round {
                let place = queue[at];
                queued[place] = false;
                for &(head, score) in &self.tables.unary[self.present[place] as usize] {
                    if cell[place] + score > cell[head.index()] {
                        cell[head.index()] = cell[place] + score;
                        if !std::mem::replace(&mut queued[head.index()], true) {
                            queue.push(head.index());
                        }
                    }
                }
            }
            queue.drain(..round);
            if queue.is_empty() {
                return Some(());
            }
        }
        None
    }

    /// Rows are taken in blocks of `V` vectors, each with one word of the set of ends that have a
    /// score.
    #[inline(always)]
    fn walk_rests<S: Simd, const V: usize>(&self, simd: S, start: usize) -> Vec<Scores> {
        let (tables, length) = (self.tables, vectors_up_to(start));
        let blocks = if V < VECTORS_PER_WORD { 1 } else { length.div_ceil(V) };
        let mut rests = vec![NOTHING; self.pair_count * length];
        // One row, and one set of ends, for each depth of the trie.
        let (mut rows, mut ends) = (vec![NOTHING; 2 * blocks * V], vec![0_u64; 2 * blocks]);
        rows[start / LANES].0[start % LANES] = 0.0;
        ends[start / 64] = 1 << (start % 64);
        let mut node = 1;
        while let Some(prefix) = tables.prefixes.get(node) {
            let (place, depth) = (self.places[prefix.category as usize], prefix.depth as usize);
            let above = (depth - 1) * blocks;
            let starts = if place == ABSENT {
                &[]
            } else {
                &self.starts[place as usize * self.set_size..][..blocks]
            };
            if starts.iter().zip(&ends[above..]).all(|(starts, ends)| starts & ends == 0) {
                node = prefix.skip as usize;
                continue;
            }
            if ends.len() < (depth + 1) * blocks {
                ends.resize((depth + 1) * blocks, 0);
                rows.resize((depth + 1) * blocks * V, NOTHING);
            }
            let (before, row) = rows[above * V..].split_at_mut(blocks * V);
            let matrix = &self.scores[place as usize * self.positions * self.width..];
            for block in 0..blocks {
                let mut best = [f32x16::splat(simd, IMPOSSIBLE); V];
                for word in block..blocks {
                    let mut middles = starts[word] & ends[above + word];
                    while middles != 0 {
                        let middle = word * 64 + middles.trailing_zeros() as usize;
                        middles &= middles - 1;
                        let (score, next) =
                            (lane(before, middle), &matrix[middle * self.width + block * V..][..V]);
                        for at in 0..V {
                            best[at] = best[at].max(f32x16::load_array(simd, next[at].0) + score);
                        }
                    }
                }
                let mut reached = 0;
                for at in 0..V {
                    row[block * V + at].0 = best[at].to_array();
                    reached |= best[at].simd_gt(IMPOSSIBLE).to_bitmask() << (at * LANES);
                }
                ends[above + blocks + block] = reached;
            }
            let length = if V < VECTORS_PER_WORD { V } else { length };
            for completion in &tables.completions[node] {
                let first = self.first_pairs[completion.corner as usize];
                if first != ABSENT {
                    relax(
                        simd,
                        &mut rests[(first + completion.slot) as usize * length..][..length],
                        completion.score,
                        &row[..length],
                    );
                }
            }
            node += 1;
        }
        rests
    }
}
