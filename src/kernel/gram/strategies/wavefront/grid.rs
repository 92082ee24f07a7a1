//! Runs a schedule for one x against several y at once, one to a vector lane.
//!
//! The wavefront t holds the cells (i, j) with i + j = t. A node's *row* stores one wavefront, with
//! the cell (i, j) at the *place* j − ⌊t/2⌋, which depends on the delay alone. So a band needs rows
//! only as long as it is wide. Outside the cells that were computed, a row is zero. A cell is
//! `depth` vectors, so that even a narrow band gives each pass enough to do.
//!
//! Rows, and the weights that they are multiplied by, all lie in one array. A pass may then read
//! the row that it writes.

use std::cell::Cell;

use fearless_simd::Simd;

use super::Wavefront;
use super::recurrence::{SINK, SOURCE, Table};
use super::schedule::{MOST_TERMS, Pass};
use crate::base::limits;
use crate::kernel::gram::lanes::Lanes;
use crate::kernel::gram::spans::{Interval, Span};

/// The most wavefronts that are kept of a node.
const MOST_KEPT: usize = 3;

/// The place of everything in a grid's array, counted in cells.
struct Layout {
    /// The number of vectors in a cell.
    depth: usize,
    /// The number of cells in a row.
    row_length: usize,
    /// The number of cells in a row that come before place zero.
    origin: i64,
    /// The first row of each node. The rows begin the array.
    first_rows: Vec<usize>,
    /// The number of the nodes' rows. After them, each table has one for its weights.
    node_rows: usize,
    /// The number of cells in a *profile*, which has one for each position in y.
    width: usize,
    /// The start of the profile that is one where the core may end.
    ends: usize,
    /// The start of the profile of the codes of y.
    codes: usize,
    /// For each table, the start of the profiles of its rows.
    profiles: Vec<usize>,
    /// The number of cells in all.
    size: usize,
}

impl Layout {
    /// Makes room for strings of up to some lengths.
    fn new(engine: &Wavefront, x_length: usize, y_length: usize, depth: usize) -> Self {
        let delays =
            engine.schedule.delays.meet(Interval::new(-(x_length as i64), y_length as i64));
        // A step from outside the grid reads one place beyond those of its cells.
        let places = Interval::new((delays.low >> 1) - 1, (delays.high >> 1) + 2);
        let mut first_rows = Vec::new();
        let mut node_rows = 0;
        for kept in &engine.schedule.kept {
            first_rows.push(node_rows);
            node_rows += kept;
        }

        let tables = &engine.recurrence.tables;
        let width = y_length + 1;
        let ends = (node_rows + tables.len()) * places.len();
        let codes = ends + width;
        let mut size = codes + width;
        let mut profiles = Vec::new();
        for table in tables {
            profiles.push(size);
            size += table.rows.len() * width;
        }
        let row_length = places.len();
        let origin = -places.low;
        Self {
            depth,
            row_length,
            origin,
            first_rows,
            node_rows,
            width,
            ends,
            codes,
            profiles,
            size,
        }
    }

    /// Returns the cell at some place of a row.
    #[inline(always)]
    fn cell(&self, row: usize, place: i64) -> usize {
        row * self.row_length + (place + self.origin) as usize
    }

    /// Returns the vectors of `count` cells.
    #[inline(always)]
    fn slice<'a, T>(&self, memory: &'a [T], first: usize, count: usize) -> &'a [T] {
        &memory[first * self.depth..][..count * self.depth]
    }
}

/// Returns the number of cells that a grid needs for strings of up to some length.
pub fn size(engine: &Wavefront, longest: usize) -> usize {
    Layout::new(engine, longest, longest, 1).size
}

/// A term of a pass, as it is run.
#[derive(Clone, Copy)]
struct Input<T> {
    /// The first row of the node that it reads.
    first_row: usize,
    /// The number of that node's rows.
    kept: usize,
    /// The number of wavefronts that it looks back.
    age: usize,
    /// The number of symbols that it reads of y.
    in_y: i64,
    /// The constant that it multiplies by.
    factor: T,
}

/// A pass, as it is run.
struct Task<'a, T> {
    /// The pass.
    pass: &'a Pass,
    /// The first row of its node.
    first_row: usize,
    /// The number of its node's rows.
    kept: usize,
    /// Its terms.
    inputs: Vec<Input<T>>,
    /// The cells that it computes for the current x.
    cells: Span,
    /// The wavefronts on which it has cells to compute, or stale ones to clear.
    fronts: Interval,
}

/// What a table makes of one symbol of x.
#[derive(Clone, Copy)]
struct Letter<T> {
    /// The start of the profile of its row.
    profile: usize,
    /// Its code.
    code: T,
    /// Its weight against itself.
    equal: T,
}

/// A table whose weights are put together for each wavefront, since they depend on x.
struct Gathering<T> {
    /// The number of the table.
    table: usize,
    /// The cells at which some pass needs it.
    cells: Span,
    /// A letter for each position in x, backwards, which is the order along a wavefront.
    letters: Vec<Letter<T>>,
}

/// Some columns, and the wavefronts being computed against them.
pub struct Grid<'a, L: Lanes> {
    /// What is run.
    engine: &'a Wavefront,
    /// The factor of every weight, which makes costs whole.
    scale: f64,
    /// The lengths of the columns.
    y_lengths: Interval,
    /// The place of everything in `memory`.
    layout: Layout,
    /// The rows and the profiles.
    memory: Vec<Cell<L::Stored>>,
    /// For each of the nodes' rows, the places that may not be zero.
    written: Vec<Interval>,
    /// The passes.
    tasks: Vec<Task<'a, L::Scalar>>,
    /// The tables that depend on x.
    gatherings: Vec<Gathering<L::Scalar>>,
    /// The algebra's zero in every lane.
    zero: L::Stored,
    /// The algebra's one in every lane.
    one: L::Stored,
}

impl<'a, L: Lanes> Grid<'a, L> {
    /// Prepares for rows of up to some length against a group of columns. Every weight is multiplied
    /// by `scale`.
    pub fn new(engine: &'a Wavefront, longest: usize, columns: &[&[u32]], scale: f64) -> Self {
        let mut y_lengths = Interval::EMPTY;
        for column in columns {
            y_lengths = y_lengths.hull(Interval::new(column.len() as i64, column.len() as i64));
        }
        let depth = columns.len().div_ceil(L::COUNT);
        let layout = Layout::new(engine, longest, y_lengths.high as usize, depth);
        let algebra = engine.recurrence.algebra;
        let zero = L::stored(|_| L::scalar(algebra.zero()));
        let mut grid = Self {
            engine,
            scale,
            y_lengths,
            memory: vec![Cell::new(zero); layout.size * depth],
            written: vec![Interval::EMPTY; layout.node_rows],
            layout,
            tasks: Vec::new(),
            gatherings: Vec::new(),
            zero,
            one: L::stored(|_| L::scalar(algebra.one())),
        };
        grid.fill_profiles(columns);
        grid.tasks = engine.schedule.passes.iter().map(|pass| grid.task(pass)).collect();
        for (table, weights) in engine.recurrence.tables.iter().enumerate() {
            if weights.depends_on_x() {
                grid.gatherings.push(Gathering { table, cells: Span::EMPTY, letters: Vec::new() });
            }
        }
        grid
    }

    /// Writes what depends only on the columns.
    fn fill_profiles(&self, columns: &[&[u32]]) {
        let Wavefront { recurrence, classes, skips, .. } = self.engine;
        let layout = &self.layout;
        // Where a column has no symbol, any will do: the core does not end there or beyond.
        let lanes = layout.depth * L::COUNT;
        let mut codes = vec![0; layout.width * lanes];
        let mut may_end = vec![false; layout.width * lanes];
        for (lane, column) in columns.iter().enumerate() {
            for (at, &code) in column.iter().enumerate() {
                codes[(at + 1) * lanes + lane] = code;
                may_end[at * lanes + lane] = skips.suffixes;
            }
            may_end[column.len() * lanes + lane] = true;
        }

        let profile = |start: usize| layout.slice(&self.memory, start, layout.width);
        let zero = L::scalar(recurrence.algebra.zero());
        let one = L::scalar(recurrence.algebra.one());
        for (cell, may_end) in profile(layout.ends).iter().zip(may_end.chunks_exact(L::COUNT)) {
            cell.set(L::stored(|lane| if may_end[lane] { one } else { zero }));
        }
        for (cell, codes) in profile(layout.codes).iter().zip(codes.chunks_exact(L::COUNT)) {
            cell.set(L::stored(|lane| L::code(codes[lane])));
        }
        if recurrence.tables.is_empty() {
            return;
        }

        let in_y: Vec<u32> = codes.iter().map(|&code| classes[code as usize]).collect();
        for (table, &start) in recurrence.tables.iter().zip(&layout.profiles) {
            for (number, row) in table.rows.iter().enumerate() {
                let weights: Vec<_> =
                    row.iter().map(|weight| L::scalar(weight * self.scale)).collect();
                let cells = profile(start + number * layout.width);
                for (cell, in_y) in cells.iter().zip(in_y.chunks_exact(L::COUNT)) {
                    cell.set(L::stored(|lane| weights[in_y[lane] as usize]));
                }
            }
        }
    }

    /// Looks up the rows of a pass.
    fn task(&self, pass: &'a Pass) -> Task<'a, L::Scalar> {
        let kept = &self.engine.schedule.kept;
        let mut inputs = Vec::new();
        for term in &pass.terms {
            inputs.push(Input {
                first_row: self.layout.first_rows[term.from],
                kept: kept[term.from],
                age: (term.shift.in_x() + term.shift.in_y()) as usize,
                in_y: term.shift.in_y(),
                factor: L::scalar(term.factor * self.scale),
            });
        }
        Task {
            pass,
            first_row: self.layout.first_rows[pass.node],
            kept: kept[pass.node],
            inputs,
            cells: Span::EMPTY,
            fronts: Interval::EMPTY,
        }
    }

    /// Clears the rows, and sets up all that depends on x.
    pub fn start(&mut self, x: &[u32]) {
        for row in 0..self.written.len() {
            self.fill(row, self.written[row], self.zero);
            self.written[row] = Interval::EMPTY;
        }

        let tables = &self.engine.recurrence.tables;
        let mut needed = vec![Span::EMPTY; tables.len()];
        for task in &mut self.tasks {
            task.cells = task.pass.cells(x.len() as i64, self.y_lengths);
            task.fronts = task.cells.fronts();
            task.fronts.high += MOST_KEPT as i64;
            if let Some(table) = task.pass.table
                && !task.cells.is_empty()
            {
                needed[table] = needed[table].hull(task.cells);
            }
        }

        for gathering in &mut self.gatherings {
            let Table { row_of_class, equal, .. } = &tables[gathering.table];
            gathering.cells = needed[gathering.table];
            gathering.letters.clear();
            // Before the first symbol, any will do: the steps that read it come from zeros.
            for &code in x.iter().rev().chain([&0]) {
                let class = self.engine.classes[code as usize] as usize;
                let first = self.layout.profiles[gathering.table];
                gathering.letters.push(Letter {
                    profile: first + row_of_class[class] * self.layout.width,
                    code: L::code(code),
                    equal: L::scalar(equal.as_ref().map_or(0.0, |equal| equal[class] * self.scale)),
                });
            }
        }
    }

    /// Sets some places of a row to one value.
    #[inline(always)]
    fn fill(&self, row: usize, places: Interval, value: L::Stored) {
        if !places.is_empty() {
            let first = self.layout.cell(row, places.low);
            for cell in self.layout.slice(&self.memory, first, places.len()) {
                cell.set(value);
            }
        }
    }

    /// Sets those of some places of a row to one value that are not among some others.
    #[inline(always)]
    fn fill_outside(&self, row: usize, places: Interval, spared: Interval, value: L::Stored) {
        if spared.is_empty() {
            self.fill(row, places, value);
        } else {
            self.fill(row, Interval::new(places.low, places.high.min(spared.low - 1)), value);
            self.fill(row, Interval::new(places.low.max(spared.high + 1), places.high), value);
        }
    }

    /// Returns K(x, y) for the y in each lane, where x was given to [`Self::start`]. Returns `None`
    /// if some number is not moderate at one of the checks, which are `patience` wavefronts apart.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        x_length: usize,
        patience: usize,
    ) -> Option<Vec<L::Stored>> {
        let mut unchecked = 0;
        let busy = self.tasks.iter().map(|task| task.fronts).fold(Interval::EMPTY, Interval::hull);
        for front in busy.low.max(0)..=busy.high.min(x_length as i64 + self.y_lengths.high) {
            if front % 16 == 0 && limits::proceed().is_err() {
                break;
            }
            for gathering in &self.gatherings {
                // A constant depth lets the compiler drop the inner loop.
                if self.layout.depth == 1 {
                    self.gather(simd, gathering, front, 1);
                } else {
                    self.gather(simd, gathering, front, self.layout.depth);
                }
            }
            self.advance(simd, front);

            unchecked += 1;
            if unchecked == patience {
                unchecked = 0;
                for row in 0..self.written.len() {
                    if !L::are_moderate(simd, self.written_cells(row)) {
                        return None;
                    }
                }
            }
        }
        Some(self.totals(simd))
    }

    /// Returns the vectors of a row that may not be zero.
    #[inline(always)]
    fn written_cells(&self, row: usize) -> &[Cell<L::Stored>] {
        let places = self.written[row];
        if places.is_empty() {
            return &[];
        }
        self.layout.slice(&self.memory, self.layout.cell(row, places.low), places.len())
    }

    /// Sums the sink's row, in which each place has collected the paths that end at its delays.
    #[inline(always)]
    fn totals<S: Simd>(&self, simd: S) -> Vec<L::Stored> {
        let mut totals = vec![self.zero; self.layout.depth];
        if self.engine.schedule.kept[SINK] == 0 {
            return totals;
        }
        for cell in self.written_cells(self.layout.first_rows[SINK]).chunks_exact(totals.len()) {
            for (total, vector) in totals.iter_mut().zip(cell) {
                let sum = L::plus(simd, L::load(simd, vector.get()), L::load(simd, *total));
                *total = L::store(simd, sum);
            }
        }
        totals
    }

    /// Writes a table's weights for the cells of a wavefront into its row.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, gathering: &Gathering<L::Scalar>, front: i64, depth: usize) {
        let positions = gathering.cells.on_front(front);
        if positions.is_empty() {
            return;
        }
        let layout = &self.layout;
        let memory = &self.memory[..];
        let first = positions.low as usize;
        let place = positions.low - (front >> 1);
        let start = layout.cell(layout.node_rows + gathering.table, place);
        let count = positions.len();
        let targets = &memory[start * depth..][..count * depth];
        let letters =
            &gathering.letters[gathering.letters.len() - 1 + first - front as usize..][..count];

        if self.engine.recurrence.tables[gathering.table].equal.is_none() {
            for (at, letter) in letters.iter().enumerate() {
                for within in 0..depth {
                    let weight = &memory[(letter.profile + first + at) * depth + within];
                    targets[at * depth + within].set(weight.get());
                }
            }
            return;
        }
        let codes = &memory[(layout.codes + first) * depth..][..count * depth];
        for (at, letter) in letters.iter().enumerate() {
            for within in 0..depth {
                let others = memory[(letter.profile + first + at) * depth + within].get();
                let codes = codes[at * depth + within].get();
                let weight = L::where_equal(simd, codes, letter.code, letter.equal, others);
                targets[at * depth + within].set(weight);
            }
        }
    }

    /// Runs all passes on one wavefront.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, front: i64) {
        let turn = Turn::new(front);
        for task in &self.tasks {
            if front < task.fronts.low || front > task.fronts.high {
                continue;
            }
            let positions = task.cells.on_front(front);
            let places = positions.plus(-(front >> 1));
            let row = task.first_row + turn.rows[task.kept][0];
            if task.pass.node == SOURCE {
                self.fill_outside(row, places, self.written[row], self.one);
            } else if !places.is_empty() {
                match task.inputs.len() {
                    1 => self.sum::<S, 1>(simd, task, &turn, positions),
                    2 => self.sum::<S, 2>(simd, task, &turn, positions),
                    3 => self.sum::<S, 3>(simd, task, &turn, positions),
                    _ => self.sum::<S, MOST_TERMS>(simd, task, &turn, positions),
                }
            }

            if task.pass.adds {
                self.written[row] = self.written[row].hull(places);
            } else {
                self.fill_outside(row, self.written[row], places, self.zero);
                self.written[row] = places;
            }
        }
    }

    /// Runs a pass of `N` terms on some positions in y.
    #[inline(always)]
    fn sum<S: Simd, const N: usize>(
        &self,
        simd: S,
        task: &Task<L::Scalar>,
        turn: &Turn,
        positions: Interval,
    ) {
        let layout = &self.layout;
        let vectors = |first: usize| layout.slice(&self.memory, first, positions.len());
        let place = positions.low - (turn.front >> 1);
        let targets = vectors(layout.cell(task.first_row + turn.rows[task.kept][0], place));
        let weights = match task.pass.table {
            Some(table) if self.engine.recurrence.tables[table].depends_on_x() => {
                Some(vectors(layout.cell(layout.node_rows + table, place)))
            }
            Some(table) => Some(vectors(layout.profiles[table] + positions.low as usize)),
            None if task.pass.node == SINK => Some(vectors(layout.ends + positions.low as usize)),
            None => None,
        };

        let mut sources = [targets; N];
        let mut factors = [L::load(simd, self.one); N];
        for (at, input) in task.inputs[..N].iter().enumerate() {
            let row = input.first_row + turn.rows[input.kept][input.age];
            let place = positions.low - input.in_y - ((turn.front - input.age as i64) >> 1);
            sources[at] = vectors(layout.cell(row, place));
            factors[at] = L::splat(simd, input.factor);
        }
        let terms = Terms::<S, L, N> { simd, sources, factors };

        match (weights, task.pass.adds) {
            (None, false) => {
                for (at, target) in targets.iter().enumerate() {
                    target.set(L::store(simd, terms.sum(at)));
                }
            }
            (None, true) => {
                for (at, target) in targets.iter().enumerate() {
                    let sum = L::plus(simd, terms.sum(at), L::load(simd, target.get()));
                    target.set(L::store(simd, sum));
                }
            }
            (Some(weights), false) => {
                for (at, target) in targets.iter().enumerate() {
                    let weight = L::load(simd, weights[at].get());
                    target.set(L::store(simd, L::times(terms.sum(at), weight)));
                }
            }
            (Some(weights), true) => {
                for (at, target) in targets.iter().enumerate() {
                    let weight = L::load(simd, weights[at].get());
                    let sum =
                        L::times_plus(simd, terms.sum(at), weight, L::load(simd, target.get()));
                    target.set(L::store(simd, sum));
                }
            }
        }
    }
}

/// A wavefront, and which of a node's rows hold it and those before it.
struct Turn {
    /// The number of the wavefront.
    front: i64,
    /// The row, by the number of the node's rows and then by the age of the wavefront.
    rows: [[usize; MOST_KEPT]; MOST_KEPT + 1],
}

impl Turn {
    /// Lets the rows take their turns.
    #[inline(always)]
    fn new(front: i64) -> Self {
        let mut rows = [[0; MOST_KEPT]; MOST_KEPT + 1];
        for (kept, rows) in rows.iter_mut().enumerate().skip(2) {
            for (age, row) in rows.iter_mut().enumerate() {
                *row = (front as usize + kept - age) % kept;
            }
        }
        Self { front, rows }
    }
}

/// The terms of a pass on one wavefront.
struct Terms<'a, S: Simd, L: Lanes, const N: usize> {
    /// The vector instructions.
    simd: S,
    /// The vectors that each reads.
    sources: [&'a [Cell<L::Stored>]; N],
    /// The factor of each.
    factors: [L::Vector<S>; N],
}

impl<S: Simd, L: Lanes, const N: usize> Terms<'_, S, L, N> {
    /// Returns their sum for one vector.
    #[inline(always)]
    fn sum(&self, at: usize) -> L::Vector<S> {
        let mut sum = L::times(L::load(self.simd, self.sources[0][at].get()), self.factors[0]);
        for term in 1..N {
            let value = L::load(self.simd, self.sources[term][at].get());
            sum = L::times_plus(self.simd, value, self.factors[term], sum);
        }
        sum
    }
}
