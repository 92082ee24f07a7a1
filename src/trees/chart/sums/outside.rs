//! The derivative of the logarithm of the total by every sum of the chart, and by every weight.
//!
//! Each step undoes one of [`super::inside`]: where that adds a product to a sum, this gives each factor
//! the sum's derivative times the other factor. The rows of prefixes were not kept, and are computed
//! again on the way down the trie. Their derivatives are passed on along the way back up.

use fearless_simd::{Simd, dispatch};

use super::Count;
use super::inside::{Inside, Walk};
use super::rows::{Matrices, Sums, ZEROS, add_multiple, dot, lane, lane_mut, vectors_up_to};
use super::weights::{Derivatives, Splits};
use crate::base::{limits, vector_level};
use crate::trees::NonterminalId;
use crate::trees::chart::edges::Span;
use crate::trees::chart::places::ABSENT;
use crate::weight::Wide;

/// The derivatives so far.
struct Outside<'a> {
    inside: &'a Inside<'a>,
    /// Those by the sums of categories.
    sums: Matrices,
    /// Those by the sums of rests.
    rests: Vec<Vec<Sums>>,
    /// Those by the weights.
    weights: Derivatives,
}

/// Reports the expected uses of each rule in a chart with a total. Returns `None`, and reports
/// nothing, if something overflows or the job is to stop.
pub fn count_uses(
    inside: &Inside,
    splits: &Splits,
    goals: &[(NonterminalId, Span, Wide)],
    total: Wide,
    count: Count,
) -> Option<()> {
    let positions = inside.rests.len();
    let mut outside = Outside {
        inside,
        sums: Matrices::new(inside.places.present.len(), positions),
        rests: inside.rests.iter().map(|rows| vec![ZEROS; rows.len()]).collect(),
        weights: Derivatives {
            empty: vec![0.0; splits.empty.len()],
            completions: vec![0.0; splits.completions.items().len()],
            unary: vec![0.0; splits.unary.items().len()],
        },
    };
    for &(head, span, weight) in goals {
        if lane(inside.sums.row(head.index(), span.start), span.end) != 0.0 {
            let derivative = (weight * inside.unscaling(span) / total).to_f64();
            *lane_mut(outside.sums.row_mut(head.index(), span.start), span.end) += derivative;
        }
    }
    for start in (0..positions).rev() {
        limits::proceed().ok()?;
        dispatch!(vector_level(), simd => {
            outside.walk_rests(simd, start);
            outside.join_corners(simd, start);
        });
    }
    let Derivatives { empty, completions, unary } = &outside.weights;
    if !empty.iter().chain(completions).chain(unary).all(|derivative| derivative.is_finite()) {
        return None;
    }
    splits.count(inside.tables, outside.weights, count)
}

impl Outside<'_> {
    /// Passes the derivatives by the rests from one start on to their rules and categories.
    #[inline(always)]
    fn walk_rests<S: Simd>(&mut self, simd: S, start: usize) {
        let inside = self.inside;
        let prefixes = &inside.tables.prefixes;
        let mut walk = Walk::new(start, inside.floor);
        let length = walk.length;
        let mut rests = self.rests.pop().unwrap_or_default();
        for row in rests.chunks_exact_mut(length) {
            *lane_mut(row, start) = 0.0;
        }

        // The nodes on the way to the current one, and the derivatives by the row at each depth.
        let mut path: Vec<usize> = Vec::new();
        let mut derivatives = vec![ZEROS; length];
        let mut node = 1;
        loop {
            // A row is overwritten by the next at its depth, so it must be finished with first.
            let next = walk.next_with_sum(inside, node);
            let depth = next.map_or(1, |next| prefixes[next].depth as usize);
            while path.len() >= depth
                && let Some(left) = path.pop()
            {
                let place = inside.places.of[prefixes[left].category as usize] as usize;
                let (parent, own) = derivatives[path.len() * length..].split_at_mut(length);
                let own = &own[..length];
                for middle in walk.middles(inside, path.len(), place) {
                    *lane_mut(parent, middle) += dot(simd, inside.sums.row(place, middle), own);
                    add_multiple(
                        simd,
                        self.sums.row_mut(place, middle),
                        lane(walk.row(path.len()), middle),
                        own,
                    );
                }
            }
            let Some(next) = next else { return };
            walk.enter(simd, inside, next);
            path.push(next);
            derivatives.truncate(depth * length);
            derivatives.resize((depth + 1) * length, ZEROS);

            let own = &mut derivatives[depth * length..];
            let completions = &inside.weights.completions;
            for (factor, at) in completions[next].iter().zip(completions.range(next)) {
                let first_pair = inside.places.first_pairs[factor.corner as usize];
                if first_pair != ABSENT {
                    let rest = &rests[(first_pair + factor.head) as usize * length..][..length];
                    self.weights.completions[at] += dot(simd, rest, walk.row(depth));
                    add_multiple(simd, own, factor.weight, rest);
                }
            }
            node = next + 1;
        }
    }

    /// Passes the derivatives by the sums from one start on to corners, rests and unary rules.
    #[inline(always)]
    fn join_corners<S: Simd>(&mut self, simd: S, start: usize) {
        let inside = self.inside;
        let present = &inside.places.present;
        let nonterminal_count = inside.tables.nonterminal_count;
        for (place, derivative) in self.weights.empty.iter_mut().enumerate() {
            *derivative += lane(self.sums.row(place, start), start);
        }

        // For each nonterminal, the derivatives by its sums before the unary rules.
        let vectors = vectors_up_to(start);
        let mut rows = vec![ZEROS; nonterminal_count * vectors];
        let mut cell = vec![0.0; present.len()];
        let mut derivatives = vec![0.0; present.len()];
        for end in 0..start {
            let length = vectors_up_to(end);
            for (place, &corner) in present.iter().enumerate() {
                let sum = lane(inside.sums.row(place, start), end);
                cell[place] = sum;
                derivatives[place] = 0.0;
                if sum == 0.0 {
                    continue;
                }
                derivatives[place] = lane(self.sums.row(place, start), end);
                let first_pair = inside.places.first_pairs[corner as usize] as usize;
                for (pair, head) in (first_pair..).zip(&inside.tables.heads[corner as usize]) {
                    let above = &rows[head.index() * vectors..][..length];
                    derivatives[place] += dot(simd, above, &inside.rests[end][pair * length..]);
                    add_multiple(simd, &mut self.rests[end][pair * length..], sum, above);
                }
            }
            self.open_unary(&cell, &mut derivatives);
            for (row, &derivative) in rows.chunks_exact_mut(vectors).zip(&derivatives) {
                *lane_mut(row, end) = derivative;
            }
        }
    }

    /// Turns the derivatives by the sums over one span into those by the sums before the unary rules.
    fn open_unary(&mut self, cell: &[f64], derivatives: &mut [f64]) {
        let weights = self.inside.weights;
        let mut after = Vec::new();
        for (number, component) in weights.components.iter().enumerate().rev() {
            let members = &component.members;
            if members.iter().all(|&member| cell[member as usize] == 0.0) {
                continue;
            }
            for &member in members {
                for factor in &weights.unary[member as usize] {
                    if weights.component_of[factor.head as usize] as usize != number {
                        derivatives[member as usize] +=
                            factor.weight * derivatives[factor.head as usize];
                    }
                }
            }
            after.clear();
            after.extend(members.iter().map(|&member| derivatives[member as usize]));
            for (&member, paths) in members.iter().zip(component.paths.chunks_exact(members.len()))
            {
                derivatives[member as usize] =
                    paths.iter().zip(&after).map(|(path, own)| path * own).sum();
            }
        }
        for (&corner, &sum) in self.inside.places.present.iter().zip(cell) {
            if sum != 0.0 {
                let range = weights.unary.range(corner as usize);
                for (factor, own) in
                    weights.unary[corner as usize].iter().zip(&mut self.weights.unary[range])
                {
                    *own += sum * derivatives[factor.head as usize];
                }
            }
        }
    }
}
