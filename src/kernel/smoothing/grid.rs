//! The windows of one length in some strings, as cells of a table of all windows.
//!
//! The table is over the *common* symbols. A window with any other symbol, such as N in DNA, is
//! *odd*, and is taken mask by mask. What a mask keeps of it is a *pattern*, which agrees with the
//! equal patterns of other odd windows, and with the cells that fill its gaps in every way.

use rayon::prelude::*;

use super::Windowed;
use super::transform::{Float, LONGEST, Layout, SECTION, Table};
use crate::base::{Groups, Numbering, Result, limits};
use crate::kernel::gram::{Role, Window};

/// A symbol that is less than this share of the data is not common.
const RARE: f64 = 1e-3;
/// The nanoseconds for one cell of a table that has one section.
const CACHED_CELL_COST: f64 = 1.0;
/// The nanoseconds for one cell of a larger table.
const UNCACHED_CELL_COST: f64 = 2.0;
/// The nanoseconds to look up one pattern.
const PATTERN_COST: f64 = 30.0;
/// This many operands are worth giving to a thread.
const FEW_OPERANDS: usize = 256;

/// What a mask keeps of an odd window.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The number of the mask.
    mask: u32,
    /// The codes of the kept symbols, and zero in the gaps.
    codes: [u8; LONGEST],
}

/// The windows of some operands.
#[derive(Default)]
pub struct Placed {
    /// For each section of the table and each operand, the cells there of its windows that are not
    /// odd. All operands go through one section while that is in the cache.
    sections: Vec<Groups<u32>>,
    /// For each operand, the numbers of the patterns of its odd windows.
    odd: Groups<u32>,
    /// The patterns.
    pub patterns: Numbering<Pattern>,
}

/// How the windows of one length become cells and patterns.
pub struct Grid {
    /// The length and the masks.
    pub window: Window,
    /// Where each window of common symbols lies.
    pub layout: Layout,
    /// What the kernel does with each symbol.
    roles: Vec<Role>,
    /// The digit of each common symbol.
    digits: Vec<Option<u32>>,
}

impl Grid {
    /// Makes the grid for one window of a term, unless its table is too large. `counts` says how
    /// often each symbol occurs.
    pub fn new(term: &Windowed, window: &Window, counts: &[usize]) -> Option<Self> {
        let least = RARE * counts.iter().sum::<usize>() as f64;
        let mut digits = Vec::new();
        let mut base = 0;
        for (&role, &count) in term.roles.iter().zip(counts) {
            let is_common = role == Role::Compared && count as f64 > least;
            digits.push(is_common.then_some(base));
            base += u32::from(is_common);
        }
        let layout = Layout::new(base.max(1) as usize, window.length)?;
        Some(Self { window: window.clone(), layout, roles: term.roles.clone(), digits })
    }

    /// Adds the windows of some more operands, each of which has `readings` strings of codes.
    /// Fails if their patterns are more than may be held.
    pub fn place(&self, strings: &Groups<u32>, readings: usize, placed: &mut Placed) -> Result<()> {
        let length = self.window.length;
        let units: Vec<u32> = (0..length).map(|position| self.layout.unit(position)).collect();
        let mut digits = Vec::new();
        let mut keys = Vec::new();
        let mut cells = vec![Vec::new(); self.layout.size().div_ceil(SECTION)];
        placed.sections.resize_with(cells.len(), Groups::default);
        let mut odd = Vec::new();
        for (reading, string) in (1..).zip(strings.iter()) {
            digits.clear();
            digits.extend(string.iter().map(|&code| self.digits[code as usize].unwrap_or(0)));
            keys.clear();
            keys.resize((string.len() + 1).saturating_sub(length), 0);
            for (offset, unit) in units.iter().enumerate().take(string.len()) {
                for (key, digit) in keys.iter_mut().zip(&digits[offset..]) {
                    *key += digit * unit;
                }
            }

            let is_common = |&code: &u32| self.digits[code as usize].is_some();
            let is_plain = string.iter().all(is_common);
            for (start, &key) in keys.iter().enumerate() {
                let codes = &string[start..start + length];
                if is_plain || codes.iter().all(is_common) {
                    cells[key as usize / SECTION].push(key % SECTION as u32);
                } else {
                    self.add_patterns(codes, &mut placed.patterns, &mut odd);
                }
            }
            let held = placed.odd.items().len() + odd.len() + 4 * placed.patterns.len();
            limits::within(held, &limits::FEATURE_VALUES, "feature values")?;
            if reading % readings == 0 {
                for (section, own) in placed.sections.iter_mut().zip(&mut cells) {
                    section.push(own.drain(..));
                }
                placed.odd.push(odd.drain(..));
            }
        }
        Ok(())
    }

    /// Adds to `numbers` the patterns of an odd window that can agree with anything.
    fn add_patterns(
        &self,
        window: &[u32],
        patterns: &mut Numbering<Pattern>,
        numbers: &mut Vec<u32>,
    ) {
        let mut unmatched = 0;
        for (position, &code) in window.iter().enumerate() {
            match self.roles[code as usize] {
                Role::Unread => return,
                Role::Unmatched => unmatched |= 1 << position,
                Role::Compared => {}
            }
        }
        for (number, &(mask, _)) in (0..).zip(&self.window.masks) {
            if mask & unmatched == 0 {
                let mut codes = [0; LONGEST];
                for position in (0..window.len()).filter(|position| mask >> position & 1 == 1) {
                    codes[position] = window[position] as u8;
                }
                numbers.push(patterns.number(Pattern { mask: number, codes }));
            }
        }
    }

    /// Returns the codes of the window in a cell.
    pub fn codes_at(&self, mut cell: u32) -> Vec<usize> {
        let mut codes = Vec::new();
        for position in 0..self.window.length {
            let unit = self.layout.unit(position);
            codes.extend(self.digits.iter().position(|&digit| digit == Some(cell / unit)));
            cell %= unit;
        }
        codes
    }

    /// Returns the coefficient of a pattern's mask.
    pub fn coefficient(&self, pattern: &Pattern) -> f64 {
        self.window.masks[pattern.mask as usize].1
    }

    /// Sets `cells` to those that agree with a pattern.
    fn cells_of(&self, pattern: &Pattern, cells: &mut Vec<u32>) {
        let (mask, _) = self.window.masks[pattern.mask as usize];
        cells.clear();
        let mut corner = 0;
        for position in (0..self.window.length).filter(|position| mask >> position & 1 == 1) {
            let Some(digit) = self.digits[usize::from(pattern.codes[position])] else { return };
            corner += digit * self.layout.unit(position);
        }
        cells.push(corner);
        for position in (0..self.window.length).rev().filter(|position| mask >> position & 1 == 0) {
            let unit = self.layout.unit(position);
            for at in 0..cells.len() * (self.layout.base - 1) {
                cells.push(cells[at] + unit);
            }
        }
    }

    /// Sets a table to the counts of some operands' windows, each operand with a factor. Returns the
    /// same counts for the patterns.
    pub fn count<F: Float>(
        &self,
        placed: &Placed,
        terms: &[(u32, f64)],
        table: &mut Table<F>,
    ) -> Vec<f64> {
        self.layout.clear(table);
        let sections = table.cells_mut().par_chunks_mut(SECTION).zip(&placed.sections);
        sections.for_each(|(counts, cells)| {
            for &(operand, factor) in terms {
                for &cell in &cells[operand as usize] {
                    counts[cell as usize] = counts[cell as usize] + F::of(factor);
                }
            }
        });
        let mut pattern_counts = vec![0.0; placed.patterns.len()];
        for &(operand, factor) in terms {
            for &pattern in &placed.odd[operand as usize] {
                pattern_counts[pattern as usize] += factor;
            }
        }
        pattern_counts
    }

    /// Returns the kernel's sum over the counted windows for each pattern, given their table and the
    /// pattern's own count among them.
    pub fn pattern_values<F: Float>(
        &self,
        placed: &Placed,
        counts: &Table<F>,
        own_counts: &[f64],
    ) -> Vec<f64> {
        let value = |cells: &mut Vec<u32>, (pattern, own_count): (&Pattern, &f64)| {
            self.cells_of(pattern, cells);
            let count: f64 = cells.iter().map(|&cell| counts.get(cell)).sum();
            self.coefficient(pattern) * (count + own_count)
        };
        placed.patterns.keys().par_iter().zip(own_counts).map_init(Vec::new, value).collect()
    }

    /// Adds to each cell of a table the kernel's sum over the counted odd windows.
    pub fn spread<F: Float>(&self, placed: &Placed, pattern_counts: &[f64], table: &mut Table<F>) {
        let mut cells = Vec::new();
        for (pattern, &count) in placed.patterns.keys().iter().zip(pattern_counts) {
            if count != 0.0 {
                self.cells_of(pattern, &mut cells);
                let value = F::of(self.coefficient(pattern) * count);
                for &cell in &cells {
                    table.add(cell, value);
                }
            }
        }
    }

    /// Estimates the nanoseconds to add to or to read one cell.
    pub fn cell_cost(&self) -> f64 {
        if self.layout.size() > SECTION { UNCACHED_CELL_COST } else { CACHED_CELL_COST }
    }

    /// Estimates the nanoseconds for each pass over the cells of all patterns.
    pub fn pattern_cost(&self, placed: &Placed) -> f64 {
        let mut cost = 0.0;
        for pattern in placed.patterns.keys() {
            let (mask, _) = self.window.masks[pattern.mask as usize];
            let gaps = self.window.length as u32 - mask.count_ones();
            cost += PATTERN_COST + self.layout.base.pow(gaps) as f64 * self.cell_cost();
        }
        cost
    }
}

impl Placed {
    /// Counts the cells and the patterns of all windows.
    pub fn size(&self) -> usize {
        self.sections.iter().chain([&self.odd]).map(|groups| groups.items().len()).sum()
    }

    /// Sums, for each of some operands, the values of its cells and of its patterns.
    pub fn sums<F: Float>(
        &self,
        operands: &[u32],
        table: &Table<F>,
        pattern_values: &[f64],
    ) -> Vec<f64> {
        let mut sums = vec![0.0; operands.len()];
        let share = operands.len().div_ceil(rayon::current_num_threads()).max(FEW_OPERANDS);
        sums.par_chunks_mut(share).zip(operands.par_chunks(share)).for_each(|(sums, operands)| {
            for (values, cells) in table.cells().chunks(SECTION).zip(&self.sections) {
                for (sum, &operand) in sums.iter_mut().zip(operands) {
                    *sum += sum_at(values, &cells[operand as usize]);
                }
            }
            for (sum, &operand) in sums.iter_mut().zip(operands) {
                *sum += sum_at(pattern_values, &self.odd[operand as usize]);
            }
        });
        sums
    }
}

/// Sums the values at some places.
#[inline(always)]
fn sum_at<F: Float>(values: &[F], places: &[u32]) -> f64 {
    // Separate sums need not wait for each other.
    let mut sums = [0.0; 2];
    let (pairs, rest) = places.as_chunks::<2>();
    for pair in pairs {
        sums[0] += values[pair[0] as usize].into();
        sums[1] += values[pair[1] as usize].into();
    }
    sums[0] + sums[1] + rest.first().map_or(0.0, |&place| values[place as usize].into())
}
