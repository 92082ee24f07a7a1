//! Runs a [`Program`] for one x against several y at once, one to a vector lane.
//!
//! Rows are updated in place. For each symbol of x, first all that depends on the previous row is
//! gathered; then each chain adds what it needs from the new row and is swept from left to right.

use fearless_simd::{Simd, prelude::*};
use rustc_hash::FxHashMap;

use super::columns::{Columns, Lanes, Letter, Profile, Weighing};
use super::nodes::{Input, LONGEST_CHAIN, Program, SOURCE};
use crate::base::limits;
use crate::kernel::gram::steps::{Step, uniform};

/// The code where a column has no symbol.
const OUTSIDE_Y: f64 = -1.0;
/// The code before the first symbol of x.
const OUTSIDE_X: f64 = -2.0;

/// The place of a node's row.
#[derive(Clone, Copy)]
struct Place {
    /// The number of its chain.
    chain: usize,
    /// Its position in that chain.
    position: usize,
}

/// Some columns, and the rows being computed against them.
pub struct Grid<'a, S, V> {
    /// The instructions to use.
    simd: S,
    /// What is run.
    program: &'a Program,
    /// What it is run against.
    columns: Columns<'a, S, V>,
    /// The code of the symbol before each cell.
    symbols: Vec<V>,
    /// One at the cells where the core may end, and zero elsewhere.
    ends: Vec<V>,
    /// The rows of each chain, interleaved cell by cell, and then the source's row.
    rows: Vec<Vec<V>>,
    /// The place of each node's row, or `None` if it stays zero.
    places: Vec<Option<Place>>,
    /// For each chain, what enters its first node.
    entering: Vec<Vec<V>>,
    /// For each chain, whether anything has entered it in this row. If not, `entering` is stale.
    has_entered: Vec<bool>,
    /// How often each code occurs in the columns, if the core can end on the first equal pair.
    counts: FxHashMap<u32, V>,
}

impl<'a, S: Simd, V: Lanes<S>> Grid<'a, S, V> {
    /// Makes room for the rows against a group of columns.
    pub fn new(simd: S, program: &'a Program, group: &'a [usize]) -> Self {
        let columns = Columns::<S, V>::new(simd, program, group);
        let zero = V::splat(simd, 0.0);
        let width = columns.width;

        let source_exits = uniform(&program.nodes[SOURCE].exit) != Some(0.0);
        let mut ends = vec![zero; width];
        let mut counts: FxHashMap<u32, V> = FxHashMap::default();
        for (lane, &column) in group.iter().enumerate() {
            let string = &program.codes[column];
            let first_end = if program.skips.suffixes { 0 } else { string.len() };
            for cell in &mut ends[first_end..=string.len()] {
                cell[lane] = 1.0;
            }
            if source_exits {
                for &code in string {
                    counts.entry(code).or_insert(zero)[lane] += 1.0;
                }
            }
        }

        let mut places = vec![None; program.nodes.len()];
        let mut rows = Vec::new();
        for (chain, nodes) in program.chains.iter().chain([&vec![SOURCE]]).enumerate() {
            for (position, &node) in nodes.iter().enumerate() {
                places[node] = Some(Place { chain, position });
            }
            rows.push(vec![zero; nodes.len() * width]);
        }
        Self {
            simd,
            program,
            symbols: columns.row_of(OUTSIDE_Y, f64::from),
            columns,
            ends,
            rows,
            places,
            entering: vec![vec![zero; width]; program.chains.len()],
            has_entered: vec![false; program.chains.len()],
            counts,
        }
    }

    /// Returns K(x, y) for the y in each lane.
    #[inline(always)]
    pub fn run(&mut self, x: &[u32]) -> V {
        let program = self.program;
        let source = program.chains.len();
        for row in &mut self.rows {
            row.fill(V::splat(self.simd, 0.0));
        }
        let starts = if program.skips.prefixes { self.symbols.len() } else { 1 };
        self.rows[source][..starts].fill(V::splat(self.simd, 1.0));

        let mut total = V::splat(self.simd, 0.0);
        for i in 0..=x.len() {
            if limits::proceed().is_err() {
                break;
            }
            let letter = i.checked_sub(1).map(|at| Letter {
                code: f64::from(x[at]),
                class: program.classes[x[at] as usize] as usize,
            });

            for (chain, nodes) in program.chains.iter().enumerate() {
                self.has_entered[chain] = false;
                if letter.is_some() && !program.starts_anywhere(nodes) {
                    self.gather(chain, letter);
                }
            }
            if i == 1 && !program.skips.prefixes {
                self.rows[source][0] = V::splat(self.simd, 0.0);
            }
            for chain in 0..program.chains.len() {
                total += self.advance(chain, letter);
            }

            if let Some(letter) = letter
                && let Some(counts) = self.counts.get(&x[i - 1])
            {
                total += *counts * program.nodes[SOURCE].exit[letter.class];
            }
            if program.skips.suffixes || i == x.len() {
                total = self.add_finals(total);
            }
        }
        total
    }

    /// Returns a total plus the weight of the paths that end in the current row.
    #[inline(always)]
    fn add_finals(&self, mut total: V) -> V {
        let zero = V::splat(self.simd, 0.0);
        for (node, place) in self.program.nodes.iter().zip(&self.places) {
            if node.final_weight != 0.0
                && let Some(Place { chain, position }) = *place
            {
                let row = &self.rows[chain];
                let mut sum = zero;
                for (cells, end) in row.chunks_exact(row.len() / self.ends.len()).zip(&self.ends) {
                    sum += end.simd_gt(0.0).select(cells[position], zero);
                }
                total += sum * node.final_weight;
            }
        }
        total
    }

    /// Adds to what enters a chain the steps that read this letter of x or, without one, those that
    /// read nothing of x.
    #[inline(always)]
    fn gather(&mut self, chain: usize, letter: Option<Letter>) {
        let program = self.program;
        for Input { from, step } in &program.nodes[program.chains[chain][0]].inputs {
            let Some(place) = self.places[*from] else { continue };
            let Some(weighing) = self.columns.weighing(step, letter) else { continue };
            if let Weighing::Even { weight: 0.0, .. } | Weighing::Equal { weight: 0.0, .. } =
                weighing
            {
                continue;
            }

            let entering = &mut self.entering[chain];
            if !std::mem::replace(&mut self.has_entered[chain], true) {
                entering.fill(V::splat(self.simd, 0.0));
            }
            let row = &self.rows[place.chain];
            let cells = row
                .chunks_exact(row.len() / self.symbols.len())
                .map(|cells| &cells[place.position]);
            match weighing {
                Weighing::Even { weight, shift } => {
                    let weight = V::splat(self.simd, weight);
                    for (target, cell) in entering[shift..].iter_mut().zip(cells) {
                        *target = cell.mul_add(weight, *target);
                    }
                }
                Weighing::Equal { weight, code } => {
                    let weight = V::splat(self.simd, weight);
                    let targets = entering[1..].iter_mut().zip(cells);
                    for ((target, cell), symbol) in targets.zip(&self.symbols[1..]) {
                        let is_equal = symbol.simd_eq(code);
                        let sum = *target;
                        *target = is_equal.select(cell.mul_add(weight, sum), sum);
                    }
                }
                Weighing::Uneven(weights) => {
                    let targets = entering[1..].iter_mut().zip(cells);
                    for ((target, cell), weight) in targets.zip(&weights[1..]) {
                        *target = cell.mul_add(*weight, *target);
                    }
                }
            }
        }
    }

    /// Computes a chain's new row, and returns the weight of its exits.
    #[inline(always)]
    fn advance(&mut self, chain: usize, letter: Option<Letter>) -> V {
        if self.program.starts_anywhere(&self.program.chains[chain]) {
            return self.sweep_chain::<true>(chain, letter);
        }
        self.gather(chain, None);
        if !self.has_entered[chain] {
            self.entering[chain].fill(V::splat(self.simd, 0.0));
        }
        self.sweep_chain::<false>(chain, letter)
    }

    /// Calls the [`Self::sweep`] for a chain's length.
    #[inline(always)]
    fn sweep_chain<const ANYWHERE: bool>(&mut self, chain: usize, letter: Option<Letter>) -> V {
        match self.program.chains[chain].len() {
            1 => self.sweep::<1, ANYWHERE>(chain, letter),
            2 => self.sweep::<2, ANYWHERE>(chain, letter),
            3 => self.sweep::<3, ANYWHERE>(chain, letter),
            4 => self.sweep::<4, ANYWHERE>(chain, letter),
            _ => self.sweep::<LONGEST_CHAIN, ANYWHERE>(chain, letter),
        }
    }

    /// Advances the `D` nodes of a chain by one row, and returns the weight of their exits. A chain
    /// that starts `ANYWHERE` needs nothing gathered for it.
    ///
    /// For each node, running(j) = input(j) + right · running(j − 1) follows the loop on y, and
    /// cell(j) = running(j) + left · above(j) the loop on x. Where the two symbols are equal, the
    /// cell above and to the left is the next node's input, and goes to the exit.
    #[inline(always)]
    fn sweep<const D: usize, const ANYWHERE: bool>(
        &mut self,
        chain: usize,
        letter: Option<Letter>,
    ) -> V {
        let program = self.program;
        debug_assert_eq!(program.chains[chain].len(), D);
        let zero = V::splat(self.simd, 0.0);
        let node = |at: usize| &program.nodes[program.chains[chain][at]];
        let weight = |table: &[f64]| letter.map_or(0.0, |letter| table[letter.class]);

        let mut left = [zero; D];
        let mut right = [zero; D];
        let mut link = [zero; D];
        for at in 0..D {
            left[at] = V::splat(self.simd, weight(&node(at).left_loop));
            right[at] = V::splat(self.simd, node(at).right_loop.first().copied().unwrap_or(0.0));
            if let Some(Input { step: Step::Equal(table), .. }) = node(at).inputs.first() {
                link[at] = V::splat(self.simd, weight(table));
            }
        }
        // Only a chain of one node can have a loop on y whose weight depends on the symbol.
        let mut profile = None;
        if D == 1
            && program.class_count > 1
            && let Profile::Uneven(row) = self.columns.profile(&node(0).right_loop)
        {
            profile = Some(row);
        }

        let code = V::splat(self.simd, letter.map_or(OUTSIDE_X, |letter| letter.code));
        let mut running = [zero; D];
        let mut diagonal = [zero; D];
        let mut matched = [zero; D];
        let cells = self.rows[chain].as_chunks_mut::<D>().0.iter_mut().zip(&self.entering[chain]);
        // Without a profile, any row of the same length keeps the loop in step.
        let loop_weights = profile.unwrap_or(&self.symbols);
        for (((cells, entering), symbol), loop_weight) in cells.zip(&self.symbols).zip(loop_weights)
        {
            let is_equal = symbol.simd_eq(code);
            let mut input = if ANYWHERE { is_equal.select(link[0], zero) } else { *entering };
            if D == 1 && profile.is_some() {
                right[0] = *loop_weight;
            }
            for at in 0..D {
                let above = cells[at];
                let above_left = diagonal[at];
                running[at] = running[at].mul_add(right[at], input);
                cells[at] = above.mul_add(left[at], running[at]);
                diagonal[at] = above;
                matched[at] = is_equal.select(matched[at] + above_left, matched[at]);
                if at + 1 < D {
                    input = is_equal.select(above_left * link[at + 1], zero);
                }
            }
        }

        let mut exits = zero;
        for (at, matched) in matched.into_iter().enumerate() {
            exits += matched * weight(&node(at).exit);
        }
        exits
    }
}
