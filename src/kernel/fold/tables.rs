//! The fold of a kernel of windows over a small alphabet: for each mask, a table of weights indexed
//! by the symbols that it keeps.
//!
//! Each window of a fixed operand adds that operand's coefficients to one entry of each table. A
//! sum for a new string is then the total of the entries that its own windows select.

use rayon::prelude::*;

use super::masks::{AT_ONCE, MOST_WEIGHTS, Mask, Masks, keys_of};
use super::{Sums, WEIGHT_COST, add_scaled};
use crate::base::Numbering;
use crate::kernel::Operand;
use crate::kernel::gram::{Role, Window};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;

/// The size of the largest alphabet that gets tables.
const MOST_SYMBOLS: usize = 256;

/// One term of a kernel, folded into tables.
pub struct Tables {
    /// The term, kept for folding again when a new symbol comes.
    term: StringMachine<Real>,
    /// The sums, kept for the same reason.
    sums: Sums,
    /// How symbols become digits.
    coding: Coding,
    /// The tables for each length of window.
    lengths: Vec<Masks>,
}

/// The digits that stand for the symbols of an alphabet.
struct Coding {
    /// The symbols seen so far.
    alphabet: Numbering<Symbol>,
    /// For each symbol, what the kernel does with it.
    roles: Vec<Role>,
    /// For each symbol that a window may hold, its digit.
    digits: Vec<u32>,
    /// The last digit, if there are symbols that match nothing. They all share it.
    unmatched: Option<u32>,
    /// The number of different digits.
    base: u32,
}

/// Strings as digits, end to end.
struct Text {
    /// The digits, padded so that a window can start at every position.
    digits: Vec<u32>,
    /// The valid windows, in order.
    starts: Vec<Start>,
    /// The number of digits before the padding.
    positions: usize,
}

/// Where a valid window starts.
#[derive(Clone, Copy)]
struct Start {
    /// Its position in the text.
    position: u32,
    /// The number of its string.
    operand: u32,
}

/// Returns an alphabet with the symbols of some operands added, unless there are too many or an
/// operand is no string.
fn extended(
    mut alphabet: Numbering<Symbol>,
    operands: &[Operand<Real>],
) -> Option<Numbering<Symbol>> {
    for operand in operands {
        for &symbol in operand.as_string()? {
            alphabet.number(symbol);
        }
        if alphabet.len() > MOST_SYMBOLS {
            return None;
        }
    }
    Some(alphabet)
}

impl Coding {
    /// Gives each symbol that is compared a digit of its own.
    fn new(alphabet: Numbering<Symbol>, roles: Vec<Role>) -> Self {
        debug_assert_eq!(alphabet.len(), roles.len());
        let compared = roles.iter().filter(|&&role| role == Role::Compared).count() as u32;
        let mut digits = Vec::new();
        let mut next = 0;
        for role in &roles {
            match role {
                Role::Unread => digits.push(0),
                Role::Unmatched => digits.push(compared),
                Role::Compared => {
                    digits.push(next);
                    next += 1;
                }
            }
        }
        let unmatched = roles.contains(&Role::Unmatched).then_some(compared);
        let base = digits.iter().max().map_or(1, |last| last + 1);
        Self { alphabet, roles, digits, unmatched, base }
    }

    /// Returns the number of weights in the table of a mask, whose bits are the positions it keeps.
    fn table_size(&self, mask: u128, sums: &Sums) -> usize {
        (self.base as usize).saturating_pow(mask.count_ones()).saturating_mul(sums.count)
    }

    /// Writes strings over the alphabet as digits, and finds their valid windows of one length.
    fn text(&self, operands: &[Operand<Real>], length: usize) -> Text {
        let mut digits = Vec::new();
        let mut starts = Vec::new();
        let mut codes = Vec::new();
        for (string, operand) in operands.iter().zip(0..) {
            let symbols = string.as_string().unwrap_or_default();
            codes.clear();
            codes.extend(symbols.iter().filter_map(|symbol| self.alphabet.find(symbol)));
            let validity = Window::valid_starts(length, &codes, &self.roles);
            for (position, is_valid) in (digits.len() as u32..).zip(validity) {
                if is_valid {
                    starts.push(Start { position, operand });
                }
            }
            // An empty window also starts after the last symbol.
            digits.extend(codes.iter().map(|&code| self.digits[code as usize]).chain([0]));
        }
        let positions = digits.len();
        digits.resize(positions + length, 0);
        Text { digits, starts, positions }
    }

    /// Fills the tables for windows of one length from the fixed operands.
    fn fold(&self, window: &Window, sums: &Sums) -> Masks {
        let text = self.text(&sums.operands, window.length);
        let fill = |&(mask, coefficient): &(u128, f64)| {
            let kept: Vec<usize> =
                (0..window.length).filter(|offset| mask >> offset & 1 == 1).collect();
            let mut keys = vec![0; text.positions];
            keys_of(&kept, self.base, |offset| &text.digits[offset..], &mut keys);

            let mut table = vec![0.0; self.table_size(mask, sums)];
            for start in &text.starts {
                let position = start.position as usize;
                // The entries for a kept symbol that matches nothing stay zero.
                if let Some(unmatched) = self.unmatched
                    && kept.iter().any(|offset| text.digits[position + offset] == unmatched)
                {
                    continue;
                }
                let weights = &mut table[keys[position] as usize * sums.count..];
                sums.add(start.operand as usize, coefficient, weights);
            }
            Mask { kept, table }
        };
        let masks = window.masks.par_iter().map(fill).collect();
        Masks::new(window.length, self.base, sums.count, masks)
    }
}

impl Tables {
    /// Folds a term, if it compares windows and its tables are small and fast enough. `most_time`
    /// gives the nanoseconds that one operand may take.
    pub fn new(
        term: &StringMachine<Real>,
        sums: &Sums,
        most_time: &dyn Fn() -> f64,
    ) -> Option<Self> {
        let alphabet = extended(Numbering::default(), &sums.operands)?;
        Self::over(alphabet, term, sums, most_time)
    }

    /// Folds a term over an alphabet that holds the symbols of the fixed operands.
    fn over(
        alphabet: Numbering<Symbol>,
        term: &StringMachine<Real>,
        sums: &Sums,
        most_time: &dyn Fn() -> f64,
    ) -> Option<Self> {
        let (windows, roles) = Window::of_kernel(term, alphabet.keys())?;
        let coding = Coding::new(alphabet, roles);

        let mut mask_count = 0;
        let mut weight_count: usize = 0;
        for window in &windows {
            mask_count += window.masks.len();
            for &(mask, _) in &window.masks {
                weight_count = weight_count.saturating_add(coding.table_size(mask, sums));
            }
        }
        let look_ups = mask_count * Operand::positions(&sums.operands) / sums.operands.len();
        let time = look_ups as f64 * sums.count as f64 * WEIGHT_COST;
        // With one sum, the tables are always fast enough not to ask.
        let is_fast = sums.count == 1 || time <= most_time();
        if !is_fast || weight_count > MOST_WEIGHTS {
            return None;
        }

        let lengths = windows.iter().map(|window| coding.fold(window, sums)).collect();
        Some(Self { term: term.clone(), sums: sums.clone(), coding, lengths })
    }

    /// Adds each sum for each operand in turn to `totals`. Returns `None` if an operand is no
    /// string, or its new symbols make the tables too large.
    pub fn add(&mut self, operands: &[Operand<Real>], totals: &mut [f64]) -> Option<()> {
        debug_assert_eq!(totals.len(), operands.len() * self.sums.count);
        let alphabet = extended(self.coding.alphabet.clone(), operands)?;
        // What the kernel does with a new symbol is not yet known.
        if alphabet.len() > self.coding.alphabet.len() {
            *self = Self::over(alphabet, &self.term, &self.sums, &|| f64::INFINITY)?;
        }
        let positions = Operand::positions(operands);
        for masks in &mut self.lengths {
            masks.prepare_for(positions);
        }

        let together = (AT_ONCE * operands.len() / positions.max(1)).max(1);
        let totals = totals.par_chunks_mut(together * self.sums.count);
        operands.par_chunks(together).zip(totals).for_each(|(operands, totals)| {
            for masks in &self.lengths {
                self.add_windows(masks, operands, totals);
            }
        });
        Some(())
    }

    /// Adds the weights of some operands' windows of one length to their totals.
    fn add_windows(&self, masks: &Masks, operands: &[Operand<Real>], totals: &mut [f64]) {
        let count = self.sums.count;
        let text = self.coding.text(operands, masks.length);
        let at_once = (8 * AT_ONCE).div_ceil(count) as u32;
        let stretch = |start: &Start| start.position / at_once;
        for starts in text.starts.chunk_by(|one, next| stretch(one) == stretch(next)) {
            // Every position of the stretch is scored, valid or not, so that the loops are dense.
            let first = starts[0].position as usize;
            let last = starts[starts.len() - 1].position as usize;
            let mut values = vec![0.0; (last + 1 - first) * count];
            masks.add(|offset| &text.digits[first + offset..], &mut values);
            for start in starts {
                let own = &mut totals[start.operand as usize * count..][..count];
                add_scaled(own, 1.0, &values[(start.position as usize - first) * count..]);
            }
        }
    }
}
