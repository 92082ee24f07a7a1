//! The sum of every category over every span.
//!
//! What is stored for the span from s to e is its sum times 2^(exponent(s) − exponent(e)). Those
//! factors multiply as spans are joined, so only the words and the goal have to know of them.

use fearless_simd::{Simd, dispatch};

use super::rows::{
    BLOCK, Floor, LANES, Matrices, Sums, ZEROS, add_multiple, common, lane, lane_mut, vectors_up_to,
};
use super::weights::Weights;
use crate::base::{limits, vector_level};
use crate::trees::NonterminalId;
use crate::trees::chart::edges::Span;
use crate::trees::chart::places::{ABSENT, Places};
use crate::trees::chart::sentence::{Word, words_from};
use crate::trees::chart::tables::Tables;
use crate::weight::Wide;

/// The sums over all spans of one sentence.
pub struct Inside<'a> {
    /// The grammar.
    pub tables: &'a Tables,
    /// Its weights.
    pub weights: &'a Weights,
    /// The categories that are present.
    pub places: Places,
    /// The sums of each of those.
    pub sums: Matrices,
    /// For each start, a row for each pair: the sum of its rules with a rest that is not empty.
    pub rests: Vec<Vec<Sums>>,
    /// The floor that the sums have been through.
    pub floor: Floor,
    /// The exponent of each position.
    exponents: Vec<i64>,
    /// The number of blocks in a set of positions.
    blocks: usize,
    /// For each place, the set of starts at which it has a sum.
    starts: Vec<u64>,
}

/// The rows of the prefixes on the way to a node of the trie, from one start.
pub struct Walk {
    /// The number of vectors in a row.
    pub length: usize,
    /// The number of blocks in a set of positions.
    blocks: usize,
    /// The row of each depth.
    rows: Vec<Sums>,
    /// For each depth, the set of ends at which its row has a sum.
    ends: Vec<u64>,
    /// The floor that the rows have been through.
    floor: Floor,
}

impl Walk {
    /// Starts at the root, which ends where it starts.
    pub fn new(start: usize, floor: Floor) -> Self {
        let length = vectors_up_to(start);
        let blocks = start / BLOCK + 1;
        let mut walk =
            Self { length, blocks, rows: vec![ZEROS; length], ends: vec![0; blocks], floor };
        *lane_mut(&mut walk.rows, start) = 1.0;
        walk.ends[start / BLOCK] = 1 << (start % BLOCK);
        walk
    }

    /// Returns the row at a depth.
    #[inline(always)]
    pub fn row(&self, depth: usize) -> &[Sums] {
        &self.rows[depth * self.length..][..self.length]
    }

    /// Lists the positions at which the prefix at a depth ends and a category starts.
    #[inline(always)]
    pub fn middles<'a>(
        &'a self,
        inside: &'a Inside,
        depth: usize,
        place: usize,
    ) -> impl Iterator<Item = usize> + 'a {
        common(&self.ends[depth * self.blocks..][..self.blocks], inside.starts_of(place))
    }

    /// Returns the first node from `node` on that has a sum. Its parent is on the current way.
    #[inline(always)]
    pub fn next_with_sum(&self, inside: &Inside, mut node: usize) -> Option<usize> {
        loop {
            let prefix = inside.tables.prefixes.get(node)?;
            let place = inside.places.of[prefix.category as usize];
            if place != ABSENT
                && self.middles(inside, prefix.depth as usize - 1, place as usize).next().is_some()
            {
                return Some(node);
            }
            node = prefix.skip as usize;
        }
    }

    /// Computes the row of a node, which is its parent's row times its category's matrix.
    #[inline(always)]
    pub fn enter<S: Simd>(&mut self, simd: S, inside: &Inside, node: usize) {
        let prefix = inside.tables.prefixes[node];
        let place = inside.places.of[prefix.category as usize] as usize;
        let depth = prefix.depth as usize;
        if self.ends.len() <= depth * self.blocks {
            self.ends.resize((depth + 1) * self.blocks, 0);
            self.rows.resize((depth + 1) * self.length, ZEROS);
        }
        let (parent, row) = self.rows[(depth - 1) * self.length..].split_at_mut(self.length);
        let (parent_ends, ends) = self.ends[(depth - 1) * self.blocks..].split_at_mut(self.blocks);
        let row = &mut row[..self.length];
        row.fill(ZEROS);
        for middle in common(parent_ends, inside.starts_of(place)) {
            add_multiple(simd, row, lane(parent, middle), inside.sums.row(place, middle));
        }
        self.floor.keep_row(simd, row, &mut ends[..self.blocks]);
    }
}

impl<'a> Inside<'a> {
    /// Fills the chart for some words, with a weight for each. Returns `None` if it would be too large,
    /// or the job is to stop.
    pub fn fill(
        tables: &'a Tables,
        weights: &'a Weights,
        words: &[Word],
        chances: &[Wide],
        positions: usize,
    ) -> Option<Self> {
        let places = Places::new(tables, words);
        // The derivatives take as much room again.
        if !places.fit(2 * positions * positions.div_ceil(LANES)) {
            return None;
        }
        let blocks = positions.div_ceil(BLOCK).max(1);
        let mut inside = Self {
            tables,
            weights,
            sums: Matrices::new(places.present.len(), positions),
            starts: vec![0; places.present.len() * blocks],
            places,
            rests: Vec::new(),
            floor: weights.floor,
            exponents: vec![0],
            blocks,
        };
        for start in 0..positions {
            limits::proceed().ok()?;
            let own = words_from(words, start);
            dispatch!(vector_level(), simd => {
                inside.join_corners(simd, start, &words[own.clone()], &chances[own]);
                inside.walk_rests(simd, start);
            });
        }
        Some(inside)
    }

    /// Returns the set of starts at which a category has a sum.
    #[inline(always)]
    fn starts_of(&self, place: usize) -> &[u64] {
        &self.starts[place * self.blocks..][..self.blocks]
    }

    /// Returns the factor that undoes the scaling of a span.
    pub fn unscaling(&self, span: Span) -> Wide {
        Wide::shifted(1.0, self.exponents[span.end] - self.exponents[span.start])
    }

    /// Returns the sum over the whole sentence, unless something has overflowed.
    pub fn total(&self, goals: &[(NonterminalId, Span, Wide)]) -> Option<Wide> {
        let mut total = Wide::ZERO;
        for &(head, span, weight) in goals {
            let sum = lane(self.sums.row(head.index(), span.start), span.end);
            if !sum.is_finite() {
                return None;
            }
            total = total + weight * self.unscaling(span) * sum.into();
        }
        Some(total)
    }

    /// Finds the sum of every category over every span with one start, and the next exponent.
    #[inline(always)]
    fn join_corners<S: Simd>(&mut self, simd: S, start: usize, words: &[Word], chances: &[Wide]) {
        let vectors = vectors_up_to(start);
        let mut rows = vec![ZEROS; self.places.present.len() * vectors];
        for (word, &chance) in words.iter().zip(chances) {
            let place = self.places.of[word.category as usize] as usize;
            let scaled = chance / self.unscaling(Span { start, end: word.end });
            *lane_mut(&mut rows[place * vectors..], word.end) += self.floor.narrowed(scaled);
        }

        let mut cell = vec![0.0; self.places.present.len()];
        // The largest sum over the longest span that has one.
        let mut largest = 1.0;
        for end in (0..start).rev() {
            for (sum, row) in cell.iter_mut().zip(rows.chunks_exact(vectors)) {
                *sum = lane(row, end);
            }
            if cell.iter().all(|&sum| sum == 0.0) {
                continue;
            }
            self.close_unary(&mut cell);
            largest = cell.iter().copied().fold(f64::MIN_POSITIVE, f64::max);

            let length = vectors_up_to(end);
            for (place, &sum) in cell.iter().enumerate() {
                if sum != 0.0 {
                    self.set(place, start, end, sum);
                    let corner = self.places.present[place] as usize;
                    let own = &self.rests[end][self.places.first_pairs[corner] as usize * length..];
                    for (head, rest) in
                        self.tables.heads[corner].iter().zip(own.chunks_exact(length))
                    {
                        add_multiple(simd, &mut rows[head.index() * vectors..], sum, rest);
                    }
                }
            }
        }
        for (place, &sum) in self.weights.empty.iter().enumerate() {
            if sum != 0.0 {
                self.set(place, start, start, sum);
            }
        }
        self.exponents.push(self.exponents[start] - largest.min(f64::MAX).log2() as i64);
    }

    /// Records the sum of a category over a span.
    #[inline(always)]
    fn set(&mut self, place: usize, start: usize, end: usize, sum: f64) {
        *lane_mut(self.sums.row_mut(place, start), end) = sum;
        self.starts[place * self.blocks + start / BLOCK] |= 1 << (start % BLOCK);
    }

    /// Applies the unary rules to the sums over one span.
    fn close_unary(&mut self, cell: &mut [f64]) {
        let weights = self.weights;
        for (place, &word) in
            self.places.present.iter().enumerate().skip(self.tables.nonterminal_count)
        {
            if cell[place] != 0.0 {
                for factor in &weights.unary[word as usize] {
                    cell[factor.head as usize] += factor.weight * cell[place];
                }
            }
        }
        let mut before = Vec::new();
        for (number, component) in (0..).zip(&weights.components) {
            let members = &component.members;
            if !component.paths.is_empty() {
                before.clear();
                for &member in members {
                    before.push(self.floor.kept(std::mem::take(&mut cell[member as usize])));
                }
                for (&sum, paths) in before.iter().zip(component.paths.chunks_exact(members.len()))
                {
                    for (&member, path) in members.iter().zip(paths) {
                        cell[member as usize] += sum * path;
                    }
                }
            }
            for &member in members {
                let sum = self.floor.kept(cell[member as usize]);
                cell[member as usize] = sum;
                if sum == 0.0 {
                    continue;
                }
                for factor in &weights.unary[member as usize] {
                    if weights.component_of[factor.head as usize] != number {
                        cell[factor.head as usize] += factor.weight * sum;
                    }
                }
            }
        }
    }

    /// Finds the sums of each pair's rests from one start.
    #[inline(always)]
    fn walk_rests<S: Simd>(&mut self, simd: S, start: usize) {
        let mut walk = Walk::new(start, self.floor);
        let length = walk.length;
        let mut rests = vec![ZEROS; self.places.pair_count * length];
        let mut node = 0;
        while let Some(next) = walk.next_with_sum(self, node + 1) {
            node = next;
            walk.enter(simd, self, node);
            let row = walk.row(self.tables.prefixes[node].depth as usize);
            for factor in &self.weights.completions[node] {
                let first_pair = self.places.first_pairs[factor.corner as usize];
                if first_pair != ABSENT {
                    let pair = (first_pair + factor.head) as usize;
                    add_multiple(simd, &mut rests[pair * length..], factor.weight, row);
                }
            }
        }
        // The unary rules stand for the rests that derive nothing.
        for row in rests.chunks_exact_mut(length) {
            *lane_mut(row, start) = 0.0;
        }
        self.floor = walk.floor;
        self.rests.push(rests);
    }
}
