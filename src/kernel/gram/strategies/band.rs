//! Kernels that compare the strings in step, from positions that may be shifted against each other.
//!
//! **Idea.** After its [`Lead`], such a core is an [`Agreement`]. The weight of the paths that go on
//! from a cell then depends only on which of the pairs further down its diagonal are equal. Read
//! backwards, that is a deterministic automaton. If it has few states, each fits a byte, and a byte
//! shuffle takes a step for 64 columns at once. Another looks up the state's value. K(x, y) is the
//! sum of those values, each times the lead's weight for its cell. Where that weight stays the same
//! along a diagonal, the values are first summed as whole numbers.
//!
//! **Fits** a core that starts where the strings do and may end anywhere, such as the weighted
//! degree kernel with shifts or with weights by position. The symbols must fit a byte.
//!
//! **Costs** O(diagonals × |x| / 64) for a pair, whatever the number of the core's states.

use std::sync::Arc;

use fearless_simd::{Simd, dispatch, prelude::*, u8x16, u8x64};

use crate::base::{Groups, Numbering, Result, counted, limits, post_order, vector_level};
use crate::kernel::gram::agreement::{Agreement, Role};
use crate::kernel::gram::bytes::{Bytes, Digits, LANES, RUN, ShortSums, WeightedSums};
use crate::kernel::gram::corpus::{Corpus, by_length};
use crate::kernel::gram::engine::{Block, Engine, own_entries};
use crate::kernel::gram::frame::Skips;
use crate::kernel::gram::lead::{Arrivals, Lead};
use crate::kernel::gram::options::Strategy;
use crate::kernel::gram::plan::{Cost, Plan, ready};
use crate::kernel::gram::spans::Interval;
use crate::kernel::gram::steps::Steps;

/// The number of diagonals that are followed at once, so that the shuffles need not wait.
const ABREAST: usize = 4;
/// The state at a cell outside the grid, which has no value.
const OUTSIDE: u8 = 0;
/// The state at a cell from which nothing more can be read.
const AT_END: u8 = 1;
/// The byte for a symbol of y that matches nothing. The bytes of the others are below it.
const UNMATCHED: u8 = u8::MAX;
/// The most states that the fastest shuffle can look up.
const FEW_STATES: usize = 16;
/// The most states from which a lead may be left.
const MOST_EXITS: usize = 1_024;
/// The greatest value of a state. A larger one would magnify what the lead lost to underflow.
const LARGEST_VALUE: f64 = 1e50;

/// Offers to run the core's automaton along the diagonals, if that has few states.
pub fn offer(steps: &Steps, corpus: &Corpus) -> Option<Plan> {
    if steps.skips != Skips::SUFFIXES || corpus.alphabet.len() > UNMATCHED.into() {
        return None;
    }
    let lead = Lead::new(steps);
    let core = Agreement::new(&lead.rest)?;
    let exits: Vec<usize> = (0..core.initial.len()).filter(|&at| core.initial[at] != 0.0).collect();
    if exits.len() > MOST_EXITS {
        return None;
    }
    let mut comparisons: Vec<Comparison> = Vec::new();
    for state in exits {
        let automaton = Automaton::new(&core, state)?;
        // Terms of a sum often differ only in their leads and their coefficients.
        let alike = comparisons.iter_mut().find_map(|known| {
            let factor = automaton.multiple_of(&known.automaton)?;
            Some((known, factor))
        });
        match alike {
            Some((known, factor)) => known.exits.push(Exit { state, factor }),
            None => {
                comparisons.push(Comparison { automaton, exits: vec![Exit { state, factor: 1.0 }] })
            }
        }
    }

    let arrivals = lead.arrivals(corpus.longest())?;
    let mut band = Band { parts: Vec::new(), roles: core.roles, codes: corpus.codes.clone() };
    for comparison in &comparisons {
        band.parts.push(Part::new(comparison, &arrivals, corpus.longest() as i64));
    }
    let diagonals: usize = band.parts.iter().map(|part| part.diagonals).sum();
    let how =
        format!("an automaton over the equal positions along {}", counted(diagonals, "diagonal"));
    Some(Plan::new(Strategy::Band, &how, band.cost(corpus), corpus, ready(band)))
}

/// The weight of the paths from one state of a core, as an automaton that reads a diagonal backwards.
struct Automaton {
    /// The next state after a different pair.
    if_different: Bytes,
    /// The next state after an equal pair.
    if_equal: Bytes,
    /// The weight that each state stands for.
    values: Vec<f64>,
}

impl Automaton {
    /// Determinizes the paths from a state, unless that takes more states than a shuffle has places.
    /// A state is the weight of the paths from each of the core's.
    fn new(core: &Agreement, exit: usize) -> Option<Self> {
        let onward = |state: usize| core.moves[state].iter().map(|step| step.to);
        let (reached, _) = post_order(core.initial.len(), [exit], onward);
        let mut places = vec![0; core.initial.len()];
        for (place, &state) in reached.iter().enumerate() {
            places[state] = place;
        }
        let before = |weights: &[u64], bonus: f64| -> Vec<u64> {
            let from = |&state: &usize| {
                let mut sum = core.finals[state];
                for step in &core.moves[state] {
                    sum +=
                        (step.any + bonus * step.bonus) * f64::from_bits(weights[places[step.to]]);
                }
                sum.to_bits()
            };
            reached.iter().map(from).collect()
        };

        let mut states = Numbering::default();
        states.number(Vec::new());
        states.number(reached.iter().map(|&state| core.finals[state].to_bits()).collect());
        let mut automaton = Self {
            if_different: Bytes([AT_END; LANES]),
            if_equal: Bytes([AT_END; LANES]),
            values: vec![0.0],
        };
        while let Some(weights) = states.keys().get(automaton.values.len()).cloned() {
            let is_moderate = |&bits: &u64| {
                let magnitude = f64::from_bits(bits).abs();
                magnitude == 0.0 || (LARGEST_VALUE.recip()..LARGEST_VALUE).contains(&magnitude)
            };
            if states.len() > LANES || !weights.iter().all(is_moderate) {
                return None;
            }
            let state = automaton.values.len();
            automaton.if_different.0[state] = states.number(before(&weights, 0.0)) as u8;
            automaton.if_equal.0[state] = states.number(before(&weights, 1.0)) as u8;
            automaton.values.push(f64::from_bits(weights[places[exit]]));
        }
        Some(automaton)
    }

    /// Returns the factor by which its values differ from another's, if nothing else does.
    fn multiple_of(&self, other: &Self) -> Option<f64> {
        if self.if_different.0 != other.if_different.0 || self.if_equal.0 != other.if_equal.0 {
            return None;
        }
        let pairs = || self.values.iter().zip(&other.values);
        let (own, others) = pairs().find(|(_, value)| **value != 0.0)?;
        let factor = own / others;
        // Whole values must stay exact, and others may differ by rounding.
        let are_whole = pairs().all(|(own, others)| own.fract() == 0.0 && others.fract() == 0.0);
        if are_whole && factor.fract() != 0.0 {
            return None;
        }
        let tolerance = if are_whole { 0.0 } else { 4.0 * f64::EPSILON };
        let is_close =
            |(own, others): (&f64, &f64)| (own - factor * others).abs() <= own.abs() * tolerance;
        pairs().all(is_close).then_some(factor)
    }
}

/// A state from which a lead is left.
struct Exit {
    /// The state.
    state: usize,
    /// The weight of the paths from there, as a multiple of its automaton's values.
    factor: f64,
}

/// An automaton, and the states of a lead after which it applies.
struct Comparison {
    /// The automaton.
    automaton: Automaton,
    /// The states.
    exits: Vec<Exit>,
}

/// Some positions in x over which the weights of a bundle's diagonals do not change.
struct Run {
    /// The positions. There are at most [`RUN`].
    positions: Interval,
    /// The weight of each diagonal.
    weights: [f64; ABREAST],
}

/// Neighbouring diagonals.
struct Bundle {
    /// The delay of the first.
    delay: i64,
    /// Runs from the last position in x backwards, as far as any weight is not zero.
    runs: Vec<Run>,
}

impl Bundle {
    /// Tabulates the diagonals from some delay on, for strings of up to some length.
    fn new(delay: i64, longest: i64, weight_at: &dyn Fn(i64, i64) -> f64) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for in_x in (0..=longest).rev() {
            // Outside the grid any weight will do, so the run can go on.
            let weights = std::array::from_fn(|at| {
                let delay = delay + at as i64;
                let nearest = in_x.min(longest - delay).max(-delay);
                weight_at(nearest, delay)
            });
            match runs.last_mut() {
                Some(run) if run.weights == weights && run.positions.len() < RUN => {
                    run.positions.low = in_x;
                }
                _ => runs.push(Run { positions: Interval::new(in_x, in_x), weights }),
            }
        }
        while runs.last().is_some_and(|run| run.weights == [0.0; ABREAST]) {
            runs.pop();
        }
        Self { delay, runs }
    }

    /// Returns the positions in x at which some diagonal is inside a grid.
    #[inline(always)]
    fn positions(&self, x_length: i64, y_length: i64) -> Interval {
        let in_y = Interval::new(-self.delay - (ABREAST as i64 - 1), y_length - self.delay);
        Interval::new(0, x_length).meet(in_y)
    }
}

/// The values of an automaton's states, or one summand of them.
struct Plane {
    /// A byte for each state.
    bytes: Bytes,
    /// The factor of those bytes.
    factor: f64,
    /// The number of those bytes whose sum still fits one.
    stretch: usize,
}

/// One automaton, ready to run on the diagonals where its lead is not zero.
struct Part {
    /// The next state after a different pair.
    if_different: Bytes,
    /// The next state after an equal pair.
    if_equal: Bytes,
    /// The number of states.
    state_count: usize,
    /// Whether every different pair leads to [`AT_END`].
    resets: bool,
    /// The summands of the states' values, each of which takes a pass.
    planes: Vec<Plane>,
    /// The diagonals.
    bundles: Vec<Bundle>,
    /// The number of those diagonals that have a weight.
    diagonals: usize,
}

impl Part {
    /// Prepares a comparison for strings of up to some length.
    fn new(comparison: &Comparison, arrivals: &[Arrivals], longest: i64) -> Self {
        let Comparison { automaton, exits } = comparison;
        let delays_of = |exit: &Exit| arrivals[exit.state].cells.delay;
        let delays = exits.iter().map(delays_of).fold(Interval::EMPTY, Interval::hull);
        let mut bundles = Vec::new();
        let mut diagonals = 0;
        for delay in (delays.low..=delays.high).step_by(ABREAST) {
            let own = Interval::new(delay, delay + ABREAST as i64 - 1);
            let near: Vec<_> =
                exits.iter().filter(|exit| !delays_of(exit).meet(own).is_empty()).collect();
            let weight_at = |in_x, delay| {
                near.iter().map(|exit| exit.factor * arrivals[exit.state].at(in_x, delay)).sum()
            };
            let bundle = Bundle::new(delay, longest, &weight_at);
            let is_used = |&at: &usize| bundle.runs.iter().any(|run| run.weights[at] != 0.0);
            diagonals += (0..ABREAST).filter(is_used).count();
            if !bundle.runs.is_empty() {
                bundles.push(bundle);
            }
        }

        let mut planes = Vec::new();
        for Digits { bytes, factor } in Digits::all_of(&automaton.values) {
            let largest = bytes.iter().copied().fold(1, u8::max);
            let mut plane =
                Plane { bytes: Bytes::ZERO, factor, stretch: (u8::MAX / largest).into() };
            plane.bytes.0[..bytes.len()].copy_from_slice(&bytes);
            planes.push(plane);
        }
        Self {
            if_different: automaton.if_different,
            if_equal: automaton.if_equal,
            state_count: automaton.values.len(),
            resets: automaton.if_different.0 == [AT_END; LANES],
            planes,
            bundles,
            diagonals,
        }
    }

    /// Returns the weighted sum of one plane's bytes over the cells, for each lane. There are `FEW`
    /// states if the fastest shuffle will do, and the automaton `RESETS` if no path goes on through a
    /// different pair.
    #[inline(always)]
    fn compare<S: Simd, const FEW: bool, const RESETS: bool>(
        &self,
        simd: S,
        plane: &Plane,
        x: &[Letter],
        columns: &[Position],
    ) -> [f64; LANES] {
        // Choosing the tables by whether x can be read keeps a branch out of the loop.
        let at_end = u8x64::splat(simd, AT_END);
        let ending = Lookup::<S, FEW>::new(simd, &Bytes([AT_END; LANES]));
        let different_by_role = [ending, Lookup::new(simd, &self.if_different)];
        let equal_by_role = [ending, Lookup::new(simd, &self.if_equal)];
        let values = Lookup::<S, FEW>::new(simd, &plane.bytes);
        let y_length = (columns.len() - 2 * PADDING - 1) as i64;
        let mut totals = WeightedSums::new(simd);
        for bundle in &self.bundles {
            let inside = bundle.positions(x.len() as i64 - 1, y_length);
            let mut states = [u8x64::splat(simd, OUTSIDE); ABREAST];
            for run in &bundle.runs {
                let positions = run.positions.meet(inside);
                if positions.is_empty() {
                    continue;
                }
                let letters = &x[positions.low as usize..][..positions.len()];
                let first = (positions.low + bundle.delay + PADDING as i64) as usize;
                let near = &columns[first..][..positions.len() + ABREAST - 1];
                let mut sums = [ShortSums::new(simd); ABREAST];
                let mut end = letters.len();
                while end > 0 {
                    let start = end.saturating_sub(plane.stretch);
                    let mut bytes = [u8x64::splat(simd, 0); ABREAST];
                    for place in (start..end).rev() {
                        let letter = &letters[place];
                        let cells = &near[place..place + ABREAST];
                        let symbol = u8x64::splat(simd, letter.symbol);
                        let if_equal = equal_by_role[usize::from(letter.is_read)];
                        let if_different = different_by_role[usize::from(letter.is_read)];
                        for at in 0..ABREAST {
                            let is_equal = cells[at].symbols.load(simd).simd_eq(symbol);
                            let otherwise =
                                if RESETS { at_end } else { if_different.of(states[at]) };
                            let next = is_equal.select(if_equal.of(states[at]), otherwise);
                            states[at] = next.min(cells[at].limits.load(simd));
                            bytes[at] += values.of(states[at]);
                        }
                    }
                    for at in 0..ABREAST {
                        sums[at].add(bytes[at]);
                    }
                    end = start;
                }
                for (at, &weight) in run.weights.iter().enumerate() {
                    if weight != 0.0 {
                        totals.add_short(sums[at], weight);
                    }
                }
            }
        }
        totals.to_array()
    }
}

/// A byte for each state, in registers. There are `FEW` if the fastest shuffle can look them up.
#[derive(Clone, Copy)]
struct Lookup<S: Simd, const FEW: bool>(u8x64<S>);

impl<S: Simd, const FEW: bool> Lookup<S, FEW> {
    /// Loads the bytes.
    #[inline(always)]
    fn new(simd: S, bytes: &Bytes) -> Self {
        if FEW {
            Self(u8x64::block_splat(u8x16::from_slice(simd, &bytes.0[..FEW_STATES])))
        } else {
            Self(bytes.load(simd))
        }
    }

    /// Returns the byte for the state in each lane.
    #[inline(always)]
    fn of(self, states: u8x64<S>) -> u8x64<S> {
        if FEW { self.0.swizzle_dyn_within_blocks(states) } else { self.0.swizzle_dyn(states) }
    }
}

/// The number of positions outside the columns, at either end, that a bundle can reach.
const PADDING: usize = ABREAST - 1;

/// What follows a position in x.
struct Letter {
    /// The byte of the symbol.
    symbol: u8,
    /// Whether there is a symbol that the core can read.
    is_read: bool,
}

/// What follows a position in some columns, one to a lane.
#[derive(Clone, Copy)]
struct Position {
    /// The byte of each symbol.
    symbols: Bytes,
    /// The highest state that each lane can be in here.
    limits: Bytes,
}

/// The engine of this strategy.
struct Band {
    /// The automata.
    parts: Vec<Part>,
    /// What the core does with each symbol.
    roles: Vec<Role>,
    /// The operands.
    codes: Arc<Groups<u32>>,
}

impl Band {
    /// Estimates the cost from the runs within a grid of the mean lengths.
    fn cost(&self, corpus: &Corpus) -> Cost {
        let x_length = corpus.row_windows(1);
        let y_length = corpus.column_windows(1);
        let mut time = 2.0 * x_length;
        for part in &self.parts {
            let mut pass = 100.0;
            for bundle in &part.bundles {
                let inside = bundle.positions(x_length as i64, y_length as i64);
                for run in &bundle.runs {
                    let steps = run.positions.meet(inside).len() as f64;
                    let weighted =
                        run.weights.iter().filter(|&&weight| weight != 0.0).count() as f64;
                    pass += 1.0 + 3.5 * steps + steps.min(1.0) * (3.0 + 3.0 * weighted);
                }
            }
            time += pass * part.planes.len() as f64;
        }
        let vectors = corpus.vector_cells(LANES) / ((x_length + 1.0) * (y_length + 1.0));
        // The columns are packed anew for each strip of rows.
        let strip = if corpus.options.single_rows { 1.0 } else { 24.0 };
        Cost::of_pairing(vectors * time + corpus.pairs() * (1.0 + y_length / strip))
    }

    /// Puts a group of columns side by side, with padding at both ends.
    fn pack(&self, group: &[usize]) -> Vec<Position> {
        let longest = group.iter().map(|&column| self.codes[column].len()).max().unwrap_or(0);
        let outside =
            Position { symbols: Bytes([UNMATCHED; LANES]), limits: Bytes([OUTSIDE; LANES]) };
        let mut positions = vec![outside; longest + 1 + 2 * PADDING];
        for (lane, &column) in group.iter().enumerate() {
            let string = &self.codes[column];
            for (position, &code) in positions[PADDING..].iter_mut().zip(string) {
                let role = self.roles[code as usize];
                position.symbols.0[lane] =
                    if role == Role::Compared { code as u8 } else { UNMATCHED };
                position.limits.0[lane] = if role == Role::Unread { AT_END } else { u8::MAX };
            }
            positions[PADDING + string.len()].limits.0[lane] = AT_END;
        }
        positions
    }

    /// Returns the letter after each position in a row.
    fn letters(&self, row: usize) -> Vec<Letter> {
        let letter = |&code: &u32| Letter {
            symbol: code as u8,
            is_read: self.roles[code as usize] != Role::Unread,
        };
        self.codes[row].iter().map(letter).chain([Letter { symbol: 0, is_read: false }]).collect()
    }
}

impl Engine for Band {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let first = block.columns.start;
        let rows: Vec<_> = block.rows.clone().map(|row| self.letters(row)).collect();
        for group in by_length(&self.codes, block.columns.clone()).rchunks(LANES) {
            let columns = self.pack(group);
            for (row, x) in block.rows.clone().zip(&rows) {
                limits::proceed()?;
                let values = block.row(row);
                for part in &self.parts {
                    for plane in &part.planes {
                        let sums = dispatch!(vector_level(), simd => {
                            if part.state_count > FEW_STATES {
                                part.compare::<_, false, false>(simd, plane, x, &columns)
                            } else if part.resets {
                                part.compare::<_, true, true>(simd, plane, x, &columns)
                            } else {
                                part.compare::<_, true, false>(simd, plane, x, &columns)
                            }
                        });
                        for (column, sum) in group.iter().zip(sums) {
                            values[column - first] += scale * (plane.factor * sum);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}
