//! Runs a [`Program`] for one x against several y at once, one to a vector lane: O(|U| |x| |y| / 8)
//! for a pair.
//!
//! Rows are updated in place. For each symbol of x, first all that depends on the previous row is
//! gathered; then each chain adds what it needs from the new row and is swept from left to right.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};
use rustc_hash::FxHashMap;

use super::corpus::by_length;
use super::program::{LONGEST_CHAIN, Program, SOURCE};
use super::steps::{Step, uniform};
use super::{Block, Engine};
use crate::base::{Result, limits, vector_level};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Lanes([f64; LANES]);

type Row = Vec<Lanes>;

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::load_array(simd, lanes.0)
}

/// A table's weight for each symbol of the columns.
enum Profile {
    Even(f64),
    Uneven(Row),
}

/// Some columns, and the rows being computed against them. Cell j of a row follows symbol j − 1.
struct Grid<'a> {
    program: &'a Program,
    group: &'a [usize],
    /// The code of the symbol before each cell, or −1.
    symbols: Row,
    /// One at the cells where the core may end.
    ends: Row,
    /// By the address of the table, which the program keeps alive.
    profiles: FxHashMap<*const f64, Profile>,
    /// The rows of each chain, cell by cell, and the source's last.
    rows: Vec<Row>,
    /// For each node, its chain and its place there; none if it stays zero.
    places: Vec<Option<(usize, usize)>>,
    /// For each chain, what enters its first node.
    entering: Vec<Row>,
    /// For each chain, whether anything has entered it in this row.
    written: Vec<bool>,
    /// How often each code occurs in the columns, if the core can end on the first equal pair.
    counts: FxHashMap<u32, Lanes>,
}

impl<'a> Grid<'a> {
    fn new(program: &'a Program, group: &'a [usize]) -> Self {
        let width = group.iter().map(|&at| program.codes[at].len()).max().unwrap_or(0) + 1;
        let (mut symbols, mut ends) =
            (vec![Lanes([-1.0; LANES]); width], vec![Lanes::default(); width]);
        for (lane, string) in group.iter().map(|&at| &program.codes[at]).enumerate() {
            symbols[1..]
                .iter_mut()
                .zip(string)
                .for_each(|(cell, &code)| cell.0[lane] = code.into());
            ends[if program.skips[1] { 0 } else { string.len() }..=string.len()]
                .iter_mut()
                .for_each(|cell| cell.0[lane] = 1.0);
        }
        let (mut places, source) = (vec![None; program.nodes.len()], vec![SOURCE]);
        let mut rows = Vec::new();
        for (at, chain) in program.chains.iter().chain([&source]).enumerate() {
            chain.iter().enumerate().for_each(|(place, &node)| places[node] = Some((at, place)));
            rows.push(vec![Lanes::default(); chain.len() * width]);
        }
        let entering = vec![vec![Lanes::default(); width]; program.chains.len()];
        let mut counts: FxHashMap<u32, Lanes> = FxHashMap::default();
        if uniform(&program.nodes[SOURCE].exit) != Some(0.0) {
            for (lane, &at) in group.iter().enumerate() {
                program.codes[at]
                    .iter()
                    .for_each(|&code| counts.entry(code).or_default().0[lane] += 1.0);
            }
        }
        let written = vec![false; program.chains.len()];
        Self {
            program,
            group,
            symbols,
            ends,
            profiles: FxHashMap::default(),
            rows,
            places,
            entering,
            written,
            counts,
        }
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, x: &[u32]) -> [f64; LANES] {
        let program = self.program;
        self.rows.iter_mut().for_each(|row| row.fill(Lanes::default()));
        let starts = if program.skips[0] { self.symbols.len() } else { 1 };
        self.rows[program.chains.len()][..starts].fill(Lanes([1.0; LANES]));
        let mut total = f64x8::splat(simd, 0.0);
        for i in (0..=x.len()).take_while(|_| limits::proceed().is_ok()) {
            let symbol = i
                .checked_sub(1)
                .map(|at| (f64::from(x[at]), program.classes[x[at] as usize] as usize));
            for (at, chain) in program.chains.iter().enumerate() {
                self.written[at] = program.starts_anywhere(chain)
                    || (symbol.is_some() && self.gather(simd, at, symbol, false));
            }
            if i == 1 && !program.skips[0] {
                self.rows[program.chains.len()][0] = Lanes::default();
            }
            for (at, chain) in program.chains.iter().enumerate() {
                total += if program.starts_anywhere(chain) {
                    self.sweep_chain::<S, true>(simd, at, symbol)
                } else {
                    if !self.gather(simd, at, None, self.written[at]) {
                        self.entering[at].fill(Lanes::default());
                    }
                    self.sweep_chain::<S, false>(simd, at, symbol)
                };
            }
            if let Some((counts, (_, class))) =
                i.checked_sub(1).and_then(|at| self.counts.get(&x[at])).zip(symbol)
            {
                total += load(simd, counts) * program.nodes[SOURCE].exit[class];
            }
            if program.skips[1] || i == x.len() {
                for (node, place) in program.nodes.iter().zip(&self.places) {
                    let (true, &Some((chain, place))) = (node.last != 0.0, place) else { continue };
                    let mut sum = f64x8::splat(simd, 0.0);
                    for (cells, end) in self.rows[chain]
                        .chunks_exact(self.rows[chain].len() / self.ends.len())
                        .zip(&self.ends)
                    {
                        sum += load(simd, end)
                            .simd_gt(0.0)
                            .select(load(simd, &cells[place]), f64x8::splat(simd, 0.0));
                    }
                    total += sum * node.last;
                }
            }
        }
        total.to_array()
    }

    fn prepare(&mut self, table: &[f64]) {
        let (program, group, width) = (self.program, self.group, self.symbols.len());
        self.profiles.entry(table.as_ptr()).or_insert_with(|| {
            uniform(table).map(Profile::Even).unwrap_or_else(|| {
                let mut row = vec![Lanes::default(); width];
                for (lane, &at) in group.iter().enumerate() {
                    row[1..].iter_mut().zip(&program.codes[at]).for_each(|(cell, &code)| {
                        cell.0[lane] = table[program.classes[code as usize] as usize]
                    });
                }
                Profile::Uneven(row)
            })
        });
    }

    /// Adds the steps into a chain that read this code and class of x or, without one, those that
    /// read nothing of x. Takes and returns whether anything has entered in this row.
    #[inline(always)]
    fn gather<S: Simd>(
        &mut self,
        simd: S,
        chain: usize,
        symbol: Option<(f64, usize)>,
        mut written: bool,
    ) -> bool {
        let program = self.program;
        for (from, step) in &program.nodes[program.chains[chain][0]].inputs {
            let Some((source, place)) = self.places[*from] else { continue };
            let (shift, mut weight, table, code) = match (step, symbol) {
                (Step::Stay(weight), None) => (0, *weight, None, None),
                (Step::Right(table), None) => (1, 1.0, Some(&table[..]), None),
                (Step::Left(table), Some((_, class))) => (0, table[class], None, None),
                (Step::Equal(table), Some((code, class))) => (1, table[class], None, Some(code)),
                (Step::Pair(table), Some((_, class))) => (
                    1,
                    1.0,
                    Some(&table[class * program.class_count..][..program.class_count]),
                    None,
                ),
                _ => continue,
            };
            table.inspect(|table| self.prepare(table));
            let profile = table.and_then(|table| match &self.profiles[&table.as_ptr()] {
                Profile::Uneven(row) => Some(row),
                Profile::Even(even) => {
                    weight = *even;
                    None
                }
            });
            if weight == 0.0 {
                continue;
            }
            let cells =
                self.rows[source].chunks_exact(self.rows[source].len() / self.symbols.len());
            let (weight, entering) = (f64x8::splat(simd, weight), &mut self.entering[chain]);
            if !std::mem::replace(&mut written, true) {
                entering.fill(Lanes::default());
            }
            let targets = entering[shift..].iter_mut().zip(cells.map(|cells| &cells[place]));
            match (profile, code) {
                (Some(profile), _) => {
                    for ((target, cell), weight) in targets.zip(&profile[1..]) {
                        target.0 = load(simd, cell)
                            .mul_add(load(simd, weight), load(simd, target))
                            .to_array();
                    }
                }
                (None, Some(code)) => {
                    for ((target, cell), symbol) in targets.zip(&self.symbols[1..]) {
                        let (equal, sum) = (load(simd, symbol).simd_eq(code), load(simd, target));
                        target.0 =
                            equal.select(load(simd, cell).mul_add(weight, sum), sum).to_array();
                    }
                }
                (None, None) => {
                    for (target, cell) in targets {
                        target.0 = load(simd, cell).mul_add(weight, load(simd, target)).to_array();
                    }
                }
            }
        }
        written
    }

    #[inline(always)]
    fn sweep_chain<S: Simd, const ANYWHERE: bool>(
        &mut self,
        simd: S,
        chain: usize,
        symbol: Option<(f64, usize)>,
    ) -> f64x8<S> {
        match self.program.chains[chain].len() {
            1 => self.sweep::<S, 1, ANYWHERE>(simd, chain, symbol),
            2 => self.sweep::<S, 2, ANYWHERE>(simd, chain, symbol),
            3 => self.sweep::<S, 3, ANYWHERE>(simd, chain, symbol),
            4 => self.sweep::<S, 4, ANYWHERE>(simd, chain, symbol),
            _ => self.sweep::<S, LONGEST_CHAIN, ANYWHERE>(simd, chain, symbol),
        }
    }

    /// Advances the `D` nodes of a chain by one row, and returns the weight of their exits. A chain
    /// that starts `ANYWHERE` needs nothing gathered for it.
    #[inline(always)]
    fn sweep<S: Simd, const D: usize, const ANYWHERE: bool>(
        &mut self,
        simd: S,
        chain: usize,
        symbol: Option<(f64, usize)>,
    ) -> f64x8<S> {
        let (program, zero) = (self.program, f64x8::splat(simd, 0.0));
        let node = |at: usize| &program.nodes[program.chains[chain][at]];
        let weight = |table: &[f64]| symbol.map_or(0.0, |(_, class)| table[class]);
        let (mut left, mut right, mut link) = ([zero; D], [zero; D], [zero; D]);
        for at in 0..D {
            left[at] = f64x8::splat(simd, weight(&node(at).left_loop));
            right[at] = f64x8::splat(simd, node(at).right_loop.first().copied().unwrap_or(0.0));
            if let Some((_, Step::Equal(table))) = node(at).inputs.first() {
                link[at] = f64x8::splat(simd, weight(table));
            }
        }
        // Only a chain of one node can have a loop on y whose weight depends on the symbol.
        let mut profile = None;
        if D == 1 && program.class_count > 1 {
            self.prepare(&node(0).right_loop);
            if let Profile::Uneven(row) = &self.profiles[&node(0).right_loop.as_ptr()] {
                profile = Some(row);
            }
        }
        let code = f64x8::splat(simd, symbol.map_or(-2.0, |(code, _)| code));
        let (mut running, mut diagonal, mut matched) = ([zero; D], [zero; D], [zero; D]);
        let cells = self.rows[chain].as_chunks_mut::<D>().0.iter_mut().zip(&self.entering[chain]);
        for (((cells, entering), symbol), guide) in
            cells.zip(&self.symbols).zip(profile.unwrap_or(&self.symbols))
        {
            let equal = load(simd, symbol).simd_eq(code);
            let mut input =
                if ANYWHERE { equal.select(link[0], zero) } else { load(simd, entering) };
            if D == 1 && profile.is_some() {
                right[0] = load(simd, guide);
            }
            for at in 0..D {
                let (above, before) = (load(simd, &cells[at]), diagonal[at]);
                running[at] = running[at].mul_add(right[at], input);
                cells[at].0 = above.mul_add(left[at], running[at]).to_array();
                diagonal[at] = above;
                matched[at] = equal.select(matched[at] + before, matched[at]);
                if at + 1 < D {
                    input = equal.select(before * link[at + 1], zero);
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

impl Engine for Program {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let first = block.columns.start;
        for group in by_length(&self.codes, block.columns.clone()).rchunks(LANES) {
            let mut grid = Grid::new(self, group);
            for row in block.rows.clone() {
                let values = dispatch!(vector_level(), simd => grid.run(simd, &self.codes[row]));
                group
                    .iter()
                    .zip(values)
                    .for_each(|(column, value)| block.row(row)[column - first] += scale * value);
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        super::combine::own_entries(self, count)
    }
}
