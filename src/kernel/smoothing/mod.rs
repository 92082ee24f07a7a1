//! Sums of a kernel of windows over many strings at once, by one table of all possible windows.
//!
//! The windows of the strings are counted in the table, and the table is *smoothed*: each cell
//! becomes the kernel's sum over the counted windows. A string's sum is then a look-up for each of
//! its windows. Neither step depends on the number of masks, so this serves the kernels that have
//! hundreds of them, over a small alphabet.

mod grid;
mod single;
mod transform;

use std::sync::OnceLock;

use super::codes::Codes;
use super::gram::{Role, Window};
use super::{Operand, Summand};
use crate::base::{Groups, Result};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;
use grid::{Grid, Placed};
pub use single::{own_values, pair_values};
pub use transform::Table;
use transform::Transform;

/// The size of the largest alphabet. Each code fits a byte, with two to spare.
const MOST_SYMBOLS: usize = 254;
/// This many operands are coded at once, so that their codes are never all held.
const AT_ONCE: usize = 1_024;

/// One term of a kernel, as a comparison of windows over some alphabet.
pub struct Windowed {
    /// The alphabet.
    pub codes: Codes,
    /// What the kernel does with each symbol.
    pub roles: Vec<Role>,
    /// The masks for each length of window.
    pub windows: Vec<Window>,
}

impl Windowed {
    /// Analyses a term over an alphabet and the symbols of some strings, if they are few and it
    /// compares windows.
    pub fn new(
        term: &StringMachine<Real>,
        codes: Codes,
        operands: &[Operand<Real>],
    ) -> Option<Self> {
        let codes = codes.extended(operands).filter(|codes| codes.len() <= MOST_SYMBOLS)?;
        let (windows, roles) = Window::of_kernel(term, codes.symbols())?;
        Some(Self { codes, roles, windows })
    }

    /// Counts how often each symbol occurs in some strings over the alphabet.
    pub fn counts(&self, operands: &[Operand<Real>]) -> Vec<usize> {
        let mut counts = vec![0; self.codes.len()];
        for operands in operands.chunks(AT_ONCE) {
            for &code in self.codes.encode(operands).items() {
                counts[code as usize] += 1;
            }
        }
        counts
    }

    /// Places the windows of some operands, each of which has `reading_count` readings in turn.
    fn place(
        &self,
        grid: &Grid,
        readings: &[Operand<Real>],
        reading_count: usize,
    ) -> Result<Placed> {
        let mut placed = Placed::default();
        for readings in readings.chunks(AT_ONCE * reading_count) {
            grid.place(&self.codes.encode(readings), reading_count, &mut placed)?;
        }
        Ok(placed)
    }
}

/// The Gram matrix of windows of one length on some operands, as something to multiply by.
pub struct Smoother {
    grid: Grid,
    transform: Transform<f32>,
    placed: Placed,
    /// The coefficient of its term.
    coefficient: f64,
    /// The nanoseconds of a product, apart from those for each operand.
    pub fixed_cost: f64,
    /// The nanoseconds for one pass over the windows of all operands.
    pub pass_cost: f64,
}

impl Smoother {
    /// Prepares one for each length of window in a term, if it has several masks for some length and
    /// every table fits.
    pub fn all_of(summand: &Summand, operands: &[Operand<Real>]) -> Result<Option<Vec<Self>>> {
        let Some(machine) = &summand.machine else { return Ok(None) };
        let readings = summand.readings(operands)?;
        let Some(term) = Windowed::new(machine, Codes::default(), &readings) else {
            return Ok(None);
        };
        if term.windows.iter().all(|window| window.masks.len() == 1) {
            return Ok(None);
        }
        let counts = term.counts(&readings);
        let mut smoothers = Vec::new();
        for window in &term.windows {
            let Some(grid) = Grid::new(&term, window, &counts) else { return Ok(None) };
            let placed = term.place(&grid, &readings, summand.reading_count())?;
            smoothers.push(Self {
                transform: Transform::new(grid.layout, window),
                coefficient: summand.coefficient,
                fixed_cost: grid.layout.cost() + 2.0 * grid.pattern_cost(&placed),
                pass_cost: placed.size() as f64 * grid.cell_cost(),
                grid,
                placed,
            });
        }
        Ok(Some(smoothers))
    }

    /// Counts the cells of its table.
    pub fn size(&self) -> usize {
        self.grid.layout.size()
    }

    /// Returns, for each of some operands, its sum over some others with their factors. The sums
    /// have single precision. `table` is room to work in.
    pub fn product(
        &self,
        terms: &[(u32, f64)],
        operands: &[u32],
        table: &mut Table<f32>,
    ) -> Vec<f64> {
        let pattern_counts = self.grid.count(&self.placed, terms, table);
        let pattern_values = self.grid.pattern_values(&self.placed, table, &pattern_counts);
        self.transform.apply(table);
        self.grid.spread(&self.placed, &pattern_counts, table);
        let sums = self.placed.sums(operands, table, &pattern_values);
        sums.into_iter().map(|sum| self.coefficient * sum).collect()
    }
}

/// One sum over fixed strings, for the windows of one length.
struct Smoothed {
    /// The fixed strings that are in it, with their factors.
    terms: Vec<(u32, f64)>,
    /// The value of each window that is not odd.
    values: Table<f64>,
    /// The count of each pattern of the fixed strings.
    pattern_counts: Vec<f64>,
    /// The count of each of their other windows, once an odd window has needed it.
    counts: OnceLock<Table<f64>>,
}

/// Some sums over fixed strings, for the windows of one length.
pub struct SmoothedSums {
    grid: Grid,
    /// The windows of the fixed strings.
    fixed: Placed,
    sums: Vec<Smoothed>,
}

impl SmoothedSums {
    /// Folds some sums, unless that takes more than `most_cells` in all, or more than `most_time`
    /// nanoseconds. `terms` lists the strings of each sum, with their factors.
    pub fn new(
        term: &Windowed,
        window: &Window,
        strings: &[Operand<Real>],
        terms: &Groups<(u32, f64)>,
        most_cells: usize,
        most_time: f64,
    ) -> Option<Self> {
        let grid = Grid::new(term, window, &term.counts(strings))?;
        let time = 2.0 * grid.layout.cost() * terms.len() as f64;
        if grid.layout.size().saturating_mul(terms.len()) > most_cells || time > most_time {
            return None;
        }
        let fixed = term.place(&grid, strings, 1).ok()?;
        if time + grid.pattern_cost(&fixed) * terms.len() as f64 > most_time {
            return None;
        }

        let transform = Transform::new(grid.layout, window);
        let mut sums = Vec::new();
        for terms in terms.iter() {
            let mut values = Table::default();
            let pattern_counts = grid.count(&fixed, terms, &mut values);
            transform.apply(&mut values);
            grid.spread(&fixed, &pattern_counts, &mut values);
            sums.push(Smoothed {
                terms: terms.into(),
                values,
                pattern_counts,
                counts: OnceLock::new(),
            });
        }
        Some(Self { grid, fixed, sums })
    }

    /// Counts the cells of its tables.
    pub fn size(&self) -> usize {
        self.grid.layout.size() * self.sums.len()
    }

    /// Gives the value of each cell in one sum. A cell that is no window has zero.
    pub fn values(&self, sum: usize) -> impl Iterator<Item = f64> {
        (0..self.grid.layout.size() as u32).map(move |cell| self.sums[sum].values.get(cell))
    }

    /// Returns the window of a cell.
    pub fn window_at(&self, term: &Windowed, cell: usize) -> Vec<Symbol> {
        self.grid.codes_at(cell as u32).into_iter().map(|code| term.codes.symbols()[code]).collect()
    }

    /// Adds each sum for each of some strings in turn to `totals`.
    pub fn add(
        &self,
        term: &Windowed,
        strings: &[Operand<Real>],
        totals: &mut [f64],
    ) -> Result<()> {
        let placed = term.place(&self.grid, strings, 1)?;
        let everyone: Vec<u32> = (0..strings.len() as u32).collect();
        for (at, sum) in self.sums.iter().enumerate() {
            let pattern_values = self.pattern_values(sum, &placed);
            let values = placed.sums(&everyone, &sum.values, &pattern_values);
            for (total, value) in totals.iter_mut().skip(at).step_by(self.sums.len()).zip(values) {
                *total += value;
            }
        }
        Ok(())
    }

    /// Returns the value of each pattern of some strings in one sum.
    fn pattern_values(&self, sum: &Smoothed, placed: &Placed) -> Vec<f64> {
        let mut own_counts = Vec::new();
        for pattern in placed.patterns.keys() {
            let known = self.fixed.patterns.find(pattern);
            own_counts.push(known.map_or(0.0, |number| sum.pattern_counts[number as usize]));
        }
        if own_counts.is_empty() {
            return own_counts;
        }
        let counts = sum.counts.get_or_init(|| {
            let mut counts = Table::default();
            self.grid.count(&self.fixed, &sum.terms, &mut counts);
            counts
        });
        self.grid.pattern_values(placed, counts, &own_counts)
    }
}
