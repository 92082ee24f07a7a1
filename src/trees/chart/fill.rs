//! Viterbi scores of every category over every span, with vector lanes across the ends of spans.
//!
//! # Recurrences
//! Write `best[A](s, e)` for the best score with which A derives the span from s down to e. A split
//! `A → C ρ` has a corner C and a rest ρ, which is a node of the trie. Then
//!
//! ```text
//! best[A](s, e)    = max over C and m < s of  best[C](s, m) + rest[C, A](m, e)
//! rest[C, A](m, e) = max over splits A → C ρ of  score(split) + prefix[ρ](m, e)
//! prefix[ρ B](m, e) = max over k of  prefix[ρ](m, k) + best[B](k, e)
//! ```
//!
//! Each line does the same for every end e, so e is the index of the vector lanes. The middle line
//! merges all the rules with one corner and head before any corner is known, so the first line
//! costs only one row for each such *pair*.
//!
//! # Order
//! Starts are taken from the right end of the sentence, which is position zero. For each start s:
//! 1. Corners are joined to the rests that follow them, from the shortest span to the longest. Once
//!    unary rules have been applied to a span its scores are final, and each adds to longer spans
//!    by the first line. That needs `rest` only at earlier starts.
//! 2. The trie is walked from s, each node one max-plus product of a row and a matrix, by the other
//!    two lines. A subtree is skipped if its category starts nowhere that its parent ends.
//!
//! # Cost
//! O(|G| n³ / 16) time and O(|N| n²) space, with N the nonterminals and the pairs.

use fearless_simd::{Simd, dispatch, f32x16, prelude::*};

use super::places::{ABSENT, Places};
use super::rows::{
    BLOCK, LANES, Matrices, NOTHING, Scores, Shape, VECTORS_PER_BLOCK, lane, lane_mut, relax,
    vectors_up_to,
};
use super::score::IMPOSSIBLE;
use super::sentence::{Word, words_from};
use super::tables::{Category, Tables};
use crate::base::{limits, vector_level};

/// The best scores over all spans of one sentence.
pub struct Chart<'a> {
    /// The grammar.
    pub tables: &'a Tables,
    /// The categories that are present.
    places: Places,
    /// The scores of each of those.
    best: Matrices,
    /// For each start, a row for each pair: the best score of a rule and its rest.
    rests: Vec<Vec<Scores>>,
}

/// The scores over one span, while unary rules are applied to them.
struct Cell {
    /// The score of each category that is present.
    scores: Vec<f32>,
    /// The places whose score has improved since their unary rules were last applied.
    queue: Vec<usize>,
    /// For each place, whether it is in `queue`.
    is_queued: Vec<bool>,
}

impl<'a> Chart<'a> {
    /// Fills the chart for some words, which are sorted by start. Returns `None` if the chart would
    /// be too large, a cycle of unary rules improves scores without bound, or the job is to stop.
    pub fn fill(tables: &'a Tables, words: &[Word], positions: usize) -> Option<Self> {
        debug_assert!(words.is_sorted_by_key(|word| word.start));
        let mut chart = Self::blank(tables, words, positions)?;
        for start in 0..positions {
            limits::proceed().ok()?;
            let own = &words[words_from(words, start)];
            dispatch!(vector_level(), simd => chart.fill_start(simd, start, own))?;
        }
        Some(chart)
    }

    /// Makes room for the nonterminals and for the words that occur, unless that is too much.
    fn blank(tables: &'a Tables, words: &[Word], positions: usize) -> Option<Self> {
        let places = Places::new(tables, words);
        let shape = Shape::new(positions);
        if !places.fit(positions * shape.width) {
            return None;
        }
        let best = Matrices::new(places.present.len(), shape);
        Some(Self { tables, places, best, rests: Vec::new() })
    }

    /// Tells whether a category may have a score over some span.
    #[inline]
    pub fn has(&self, category: Category) -> bool {
        self.places.of[category as usize] != ABSENT
    }

    /// Returns the best score of a category over a span.
    #[inline]
    pub fn score(&self, category: Category, start: usize, end: usize) -> f32 {
        match self.places.of[category as usize] {
            ABSENT => IMPOSSIBLE,
            place => self.best.get(place as usize, start, end),
        }
    }

    /// Returns the best score of a rule and its rest over a span, among the rules of a pair. The
    /// corner must be present, and `slot` is the head's position among the corner's heads.
    pub fn rest_score(&self, corner: Category, slot: usize, start: usize, end: usize) -> f32 {
        debug_assert_ne!(self.places.first_pairs[corner as usize], ABSENT);
        let pair = self.places.first_pairs[corner as usize] as usize + slot;
        lane(&self.rests[start][pair * vectors_up_to(start)..], end)
    }

    /// Fills in everything that begins at one start, given the words that do.
    #[inline(always)]
    fn fill_start<S: Simd>(&mut self, simd: S, start: usize, words: &[Word]) -> Option<()> {
        debug_assert_eq!(self.rests.len(), start, "starts are filled in order");
        self.join_corners(simd, start, words)?;

        // No corner ends where the sentence begins, so no rest is needed there.
        if start + 1 < self.best.shape.positions {
            let rests = match vectors_up_to(start) {
                1 => self.walk_rests::<S, 1>(simd, start),
                2 => self.walk_rests::<S, 2>(simd, start),
                3 => self.walk_rests::<S, 3>(simd, start),
                _ => self.walk_rests::<S, VECTORS_PER_BLOCK>(simd, start),
            };
            self.rests.push(rests);
        }
        Some(())
    }

    /// Finds the score of every category over every span with one start.
    #[inline(always)]
    fn join_corners<S: Simd>(&mut self, simd: S, start: usize, words: &[Word]) -> Option<()> {
        let tables = self.tables;
        let vectors = vectors_up_to(start);

        // For each place, the best scores so far, before unary rules.
        let mut rows = vec![NOTHING; self.places.present.len() * vectors];
        for word in words {
            let place = self.places.of[word.category as usize] as usize;
            let score = lane_mut(&mut rows[place * vectors..], word.end);
            *score = score.max(word.score);
        }

        let mut cell = Cell::new(self.places.present.len());
        for end in (0..start).rev() {
            cell.load(&rows, vectors, end);
            cell.close_unary(tables, &self.places.present)?;

            let rests = &self.rests[end];
            let length = vectors_up_to(end);
            for (place, &score) in cell.scores.iter().enumerate() {
                if score > IMPOSSIBLE {
                    self.best.set(place, start, end, score);
                    let corner = self.places.present[place] as usize;
                    let own = &rests[self.places.first_pairs[corner] as usize * length..];
                    for (head, rest) in tables.heads[corner].iter().zip(own.chunks_exact(length)) {
                        relax(simd, &mut rows[head.index() * vectors..][..length], score, rest);
                    }
                }
            }
        }

        for (place, &score) in tables.empty.iter().enumerate() {
            if score > IMPOSSIBLE {
                self.best.set(place, start, start, score);
            }
        }
        Some(())
    }

    /// Returns a row for each pair, with the best scores of its rests from one start.
    ///
    /// Rows are taken in blocks of `V` vectors. That is a constant so that a block stays in
    /// registers, and it is less than a whole block only if the row is that short.
    #[inline(always)]
    fn walk_rests<S: Simd, const V: usize>(&self, simd: S, start: usize) -> Vec<Scores> {
        let tables = self.tables;
        let length = if V < VECTORS_PER_BLOCK { V } else { vectors_up_to(start) };
        let blocks = if V < VECTORS_PER_BLOCK { 1 } else { length.div_ceil(V) };
        debug_assert_eq!(length, vectors_up_to(start));
        let mut rests = vec![NOTHING; self.places.pair_count * length];

        // For each depth on the way to the current node, that prefix's row and the set of ends at
        // which it has a score. The root ends where it starts.
        let mut rows = vec![NOTHING; 2 * blocks * V];
        let mut ends = vec![0_u64; 2 * blocks];
        *lane_mut(&mut rows, start) = 0.0;
        ends[start / BLOCK] = 1 << (start % BLOCK);

        let mut node = 1;
        while let Some(prefix) = tables.prefixes.get(node) {
            let place = self.places.of[prefix.category as usize];
            let depth = prefix.depth as usize;
            let above = (depth - 1) * blocks;
            let starts =
                if place == ABSENT { &[] } else { self.best.starts(place as usize, blocks) };
            if starts.iter().zip(&ends[above..]).all(|(starts, ends)| starts & ends == 0) {
                node = prefix.skip as usize;
                continue;
            }
            if ends.len() < (depth + 1) * blocks {
                ends.resize((depth + 1) * blocks, 0);
                rows.resize((depth + 1) * blocks * V, NOTHING);
            }

            // This node's row is its parent's row times its category's matrix.
            let (parent_row, row) = rows[above * V..].split_at_mut(blocks * V);
            let matrix = self.best.rows(place as usize);
            for block in 0..blocks {
                let mut best = [f32x16::splat(simd, IMPOSSIBLE); V];
                // A middle is never below its end, so the lower blocks have none.
                for middle_block in block..blocks {
                    let mut middles = starts[middle_block] & ends[above + middle_block];
                    while middles != 0 {
                        let middle = middle_block * BLOCK + middles.trailing_zeros() as usize;
                        middles &= middles - 1;
                        let score = lane(parent_row, middle);
                        let next = &matrix[middle * self.best.shape.width + block * V..][..V];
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

            for completion in &tables.completions[node] {
                let first_pair = self.places.first_pairs[completion.corner as usize];
                if first_pair != ABSENT {
                    let pair = (first_pair + completion.slot) as usize;
                    let target = &mut rests[pair * length..][..length];
                    relax(simd, target, completion.score, &row[..length]);
                }
            }
            node += 1;
        }
        rests
    }
}

impl Cell {
    /// Returns a cell for a number of places.
    #[inline(always)]
    fn new(places: usize) -> Self {
        Self { scores: vec![IMPOSSIBLE; places], queue: Vec::new(), is_queued: vec![false; places] }
    }

    /// Takes each place's score for one end from its row of `vectors` vectors.
    #[inline(always)]
    fn load(&mut self, rows: &[Scores], vectors: usize, end: usize) {
        debug_assert!(self.queue.is_empty());
        let entries = self.scores.iter_mut().zip(&mut self.is_queued);
        for (place, ((score, is_queued), row)) in
            entries.zip(rows.chunks_exact(vectors)).enumerate()
        {
            *score = lane(row, end);
            *is_queued = *score > IMPOSSIBLE;
            if *is_queued {
                self.queue.push(place);
            }
        }
    }

    /// Applies unary rules in rounds until nothing improves, as the Bellman–Ford algorithm does.
    /// Returns `None` after more rounds than there are places, since a cycle then gains for ever.
    fn close_unary(&mut self, tables: &Tables, present: &[Category]) -> Option<()> {
        let scores = &mut self.scores[..];
        let is_queued = &mut self.is_queued[..];
        for _ in 0..=scores.len() {
            let round = self.queue.len();
            for at in 0..round {
                let place = self.queue[at];
                is_queued[place] = false;
                for &(head, score) in &tables.unary[present[place] as usize] {
                    if scores[place] + score > scores[head.index()] {
                        scores[head.index()] = scores[place] + score;
                        if !is_queued[head.index()] {
                            is_queued[head.index()] = true;
                            self.queue.push(head.index());
                        }
                    }
                }
            }
            self.queue.drain(..round);
            if self.queue.is_empty() {
                return Some(());
            }
        }
        None
    }
}
