//! Several columns side by side, one to a vector lane, and the weights that a step has along them.
//!
//! Cell j of a row follows the j-th symbol of each column, so cell 0 follows none.

use fearless_simd::{Simd, prelude::*};
use rustc_hash::FxHashMap;

use super::nodes::Program;
use crate::kernel::gram::steps::{Step, uniform};

/// A vector with a number for each column.
pub trait Lanes<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Lanes<S> for V {}

/// A symbol of x.
#[derive(Clone, Copy)]
pub struct Letter {
    /// Its code, as it is compared with those of the columns.
    pub code: f64,
    /// Its class.
    pub class: usize,
}

/// A table's weight for each symbol of the columns.
pub enum Profile<V> {
    /// The one weight of all symbols.
    Even(f64),
    /// The weight of the symbol before each cell.
    Uneven(Vec<V>),
}

/// The weight of a step from each cell of a row.
pub enum Weighing<'a, V> {
    /// One weight, for a step that moves on by `shift` cells.
    Even { weight: f64, shift: usize },
    /// One weight, for a step to the next cell where the symbol of y has this code.
    Equal { weight: f64, code: f64 },
    /// The weight of each symbol of y, for a step to the next cell.
    Uneven(&'a [V]),
}

/// Some columns, and the weights that tables give their symbols.
pub struct Columns<'a, S, V> {
    /// The instructions to use.
    simd: S,
    /// The program, which has the strings.
    program: &'a Program,
    /// The operand in each lane.
    group: &'a [usize],
    /// The number of cells in a row.
    pub width: usize,
    /// The profiles so far, by the address of their table, which the program keeps alive.
    profiles: FxHashMap<*const f64, Profile<V>>,
}

impl<'a, S: Simd, V: Lanes<S>> Columns<'a, S, V> {
    /// Puts a group of columns side by side.
    pub fn new(simd: S, program: &'a Program, group: &'a [usize]) -> Self {
        debug_assert!(group.len() <= V::LEN);
        let longest = group.iter().map(|&column| program.codes[column].len()).max().unwrap_or(0);
        Self { simd, program, group, width: longest + 1, profiles: FxHashMap::default() }
    }

    /// Returns a row with a value for the symbol before each cell, and `outside` where there is
    /// none.
    pub fn row_of(&self, outside: f64, value: impl Fn(u32) -> f64) -> Vec<V> {
        let mut row = vec![V::splat(self.simd, outside); self.width];
        for (lane, &column) in self.group.iter().enumerate() {
            for (cell, &code) in row[1..].iter_mut().zip(&self.program.codes[column]) {
                cell[lane] = value(code);
            }
        }
        row
    }

    /// Returns the profile of one of the program's tables, which is made on first use.
    pub fn profile(&mut self, table: &[f64]) -> &Profile<V> {
        if !self.profiles.contains_key(&table.as_ptr()) {
            self.add_profile(table);
        }
        &self.profiles[&table.as_ptr()]
    }

    /// Makes the profile of a table.
    #[cold]
    fn add_profile(&mut self, table: &[f64]) {
        let weight = |code: u32| table[self.program.classes[code as usize] as usize];
        let profile = match uniform(table) {
            Some(weight) => Profile::Even(weight),
            None => Profile::Uneven(self.row_of(0.0, weight)),
        };
        self.profiles.insert(table.as_ptr(), profile);
    }

    /// Returns the weights of a step if it reads this letter of x or, without one, nothing of x.
    #[inline(always)]
    pub fn weighing(&mut self, step: &Step, letter: Option<Letter>) -> Option<Weighing<'_, V>> {
        let classes = self.program.class_count;
        let by_symbol_of_y = match (step, letter) {
            (Step::Stay(weight), None) => {
                return Some(Weighing::Even { weight: *weight, shift: 0 });
            }
            (Step::Left(table), Some(Letter { class, .. })) => {
                return Some(Weighing::Even { weight: table[class], shift: 0 });
            }
            (Step::Equal(table), Some(Letter { code, class })) => {
                return Some(Weighing::Equal { weight: table[class], code });
            }
            (Step::Right(table), None) => &table[..],
            (Step::Pair(table), Some(Letter { class, .. })) => &table[class * classes..][..classes],
            _ => return None,
        };
        Some(match self.profile(by_symbol_of_y) {
            Profile::Even(weight) => Weighing::Even { weight: *weight, shift: 1 },
            Profile::Uneven(row) => Weighing::Uneven(row),
        })
    }
}
