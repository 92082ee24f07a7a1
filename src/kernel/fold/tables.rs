//! The fold of a kernel of windows over a small alphabet: for each mask, a table of weights indexed
//! by the symbols that it keeps.
//!
//! A window costs one look-up for each mask. Once as many windows have been scored as can exist,
//! the masks are summed into one table, in the same order and so to the same bits.

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::{Sums, WEIGHT_COST, add_scaled};
use crate::base::{Numbering, vector_level};
use crate::kernel::Operand;
use crate::kernel::gram::{Role, Window};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;

const MOST_SYMBOLS: usize = 256;
const MOST_WEIGHTS: usize = 1 << 25;
/// Windows that go through the masks together, so that each table is loaded once for them all.
const AT_ONCE: usize = 8_192;

pub struct Tables {
    term: StringMachine<Real>,
    sums: Sums,
    alphabet: Numbering<Symbol>,
    /// For each symbol, what the kernel does with it.
    roles: Vec<Role>,
    /// For each symbol that a window may hold, its digit. Those that match nothing share the last
    /// one.
    digits: Vec<u32>,
    lengths: Vec<Length>,
}

/// The part for windows of one length.
struct Length {
    length: usize,
    base: u32,
    sum_count: usize,
    /// The positions that each mask keeps, and its table.
    masks: Vec<(Vec<usize>, Vec<f64>)>,
    is_summed: bool,
    windows_scored: usize,
}

/// Strings as digits, end to end.
struct Text {
    digits: Vec<u32>,
    /// The position of each valid window, and the number of its string.
    starts: Vec<(u32, u32)>,
    positions: usize,
}

/// `None` if there are too many symbols, or an operand is no string.
fn extend(alphabet: &mut Numbering<Symbol>, operands: &[Operand<Real>]) -> Option<()> {
    operands.iter().try_for_each(|operand| {
        operand.as_string()?.iter().for_each(|&symbol| _ = alphabet.number(symbol));
        (alphabet.len() <= MOST_SYMBOLS).then_some(())
    })
}

/// `column` gives the digits at one position of all the windows.
fn keys_of<'a>(kept: &[usize], base: u32, column: impl Fn(usize) -> &'a [u32], keys: &mut [u32]) {
    keys.fill(0);
    dispatch!(vector_level(), _simd => for &offset in kept {
        for (key, digit) in keys.iter_mut().zip(column(offset)) {
            *key = *key * base + digit;
        }
    });
}

impl Tables {
    /// `most_time` gives the nanoseconds that one operand may take.
    pub fn new(
        term: &StringMachine<Real>,
        sums: &Sums,
        most_time: &dyn Fn() -> f64,
    ) -> Option<Self> {
        let mut alphabet = Numbering::default();
        extend(&mut alphabet, &sums.operands)?;
        Self::over(alphabet, term, sums, most_time)
    }

    fn over(
        alphabet: Numbering<Symbol>,
        term: &StringMachine<Real>,
        sums: &Sums,
        most_time: &dyn Fn() -> f64,
    ) -> Option<Self> {
        let (windows, roles) = Window::of_kernel(term, alphabet.keys())?;
        let unmatched = roles.iter().filter(|&&role| role == Role::Compared).count() as u32;
        let mut compared = 0..;
        let mut digits = Vec::new();
        for role in &roles {
            digits.push(match role {
                Role::Unread => 0,
                Role::Unmatched => unmatched,
                Role::Compared => compared.next()?,
            });
        }
        let has_unmatched = roles.contains(&Role::Unmatched);
        let base = digits.iter().max().map_or(1, |last| last + 1);
        let size = |mask: u128| {
            (base as usize).saturating_pow(mask.count_ones()).saturating_mul(sums.count)
        };
        let all_masks = windows.iter().flat_map(|window| &window.masks);
        // With one sum, the tables are always fast enough not to ask.
        let look_ups = (all_masks.clone().count() * Operand::positions(&sums.operands)
            / sums.operands.len()) as f64;
        (sums.count == 1 || look_ups * sums.count as f64 * WEIGHT_COST <= most_time())
            .then_some(())?;
        (all_masks.map(|&(mask, _)| size(mask)).fold(0, usize::saturating_add) <= MOST_WEIGHTS)
            .then_some(())?;
        let mut tables = Self {
            term: term.clone(),
            sums: sums.clone(),
            alphabet,
            roles,
            digits,
            lengths: Vec::new(),
        };
        for Window { length, masks } in windows {
            let text = tables.text(&sums.operands, length);
            let fill = |&(mask, coefficient): &(u128, f64)| {
                let kept: Vec<usize> =
                    (0..length).filter(|offset| mask >> offset & 1 == 1).collect();
                let (mut keys, mut table) = (vec![0; text.positions], vec![0.0; size(mask)]);
                keys_of(&kept, base, |offset| &text.digits[offset..], &mut keys);
                for &(start, operand) in &text.starts {
                    // The entries for a kept symbol that matches nothing stay zero.
                    if has_unmatched
                        && kept
                            .iter()
                            .any(|offset| text.digits[start as usize + offset] == unmatched)
                    {
                        continue;
                    }
                    sums.add(
                        operand as usize,
                        coefficient,
                        &mut table[keys[start as usize] as usize * sums.count..],
                    );
                }
                (kept, table)
            };
            let masks = masks.par_iter().map(fill).collect();
            tables.lengths.push(Length {
                length,
                base,
                sum_count: sums.count,
                masks,
                is_summed: false,
                windows_scored: 0,
            });
        }
        Some(tables)
    }

    fn text(&self, operands: &[Operand<Real>], length: usize) -> Text {
        let (mut digits, mut starts, mut codes) = (Vec::new(), Vec::new(), Vec::new());
        for (operand, number) in operands.iter().zip(0..) {
            codes.clear();
            codes.extend(
                operand
                    .as_string()
                    .unwrap_or_default()
                    .iter()
                    .filter_map(|symbol| self.alphabet.find(symbol)),
            );
            let valid =
                (digits.len() as u32..).zip(Window::valid_starts(length, &codes, &self.roles));
            starts
                .extend(valid.filter(|&(_, is_valid)| is_valid).map(|(start, _)| (start, number)));
            // An empty window also starts after the last symbol.
            digits.extend(codes.iter().map(|&code| self.digits[code as usize]).chain([0]));
        }
        let positions = digits.len();
        digits.resize(positions + length, 0);
        Text { digits, starts, positions }
    }

    pub fn add(&mut self, operands: &[Operand<Real>], totals: &mut [f64]) -> Option<()> {
        let mut alphabet = self.alphabet.clone();
        extend(&mut alphabet, operands)?;
        // What the kernel does with a new symbol is not yet known.
        if alphabet.len() > self.alphabet.len() {
            *self = Self::over(alphabet, &self.term, &self.sums, &|| f64::INFINITY)?;
        }
        let (positions, count) = (Operand::positions(operands), self.sums.count);
        self.lengths.iter_mut().for_each(|length| length.prepare_for(positions));
        let together = (AT_ONCE * operands.len() / positions.max(1)).max(1);
        operands.par_chunks(together).zip(totals.par_chunks_mut(together * count)).for_each(
            |(operands, totals)| {
                for length in &self.lengths {
                    let text = self.text(operands, length.length);
                    let at_once = (8 * AT_ONCE).div_ceil(count) as u32;
                    for starts in text.starts.chunk_by(|a, b| a.0 / at_once == b.0 / at_once) {
                        let (first, last) =
                            (starts[0].0 as usize, starts[starts.len() - 1].0 as usize);
                        let mut values = vec![0.0; (last + 1 - first) * count];
                        length.add_masks(|offset| &text.digits[first + offset..], &mut values);
                        for &(start, operand) in starts {
                            add_scaled(
                                &mut totals[operand as usize * count..][..count],
                                1.0,
                                &values[(start as usize - first) * count..],
                            );
                        }
                    }
                }
            },
        );
        Some(())
    }
}

impl Length {
    fn add_masks<'a>(&self, column: impl Fn(usize) -> &'a [u32] + Copy, values: &mut [f64]) {
        let mut keys = vec![0; values.len() / self.sum_count];
        for (kept, table) in &self.masks {
            keys_of(kept, self.base, column, &mut keys);
            if self.sum_count == 1 {
                values
                    .iter_mut()
                    .zip(&keys)
                    .for_each(|(value, &key)| *value += table[key as usize]);
            } else {
                for (values, &key) in values.chunks_exact_mut(self.sum_count).zip(&keys) {
                    add_scaled(values, 1.0, &table[key as usize * self.sum_count..]);
                }
            }
        }
    }

    fn prepare_for(&mut self, windows: usize) {
        self.windows_scored += windows;
        let all = (self.base as usize).saturating_pow(self.length as u32);
        if self.is_summed
            || self.masks.len() == 1
            || self.windows_scored < all
            || all.saturating_mul(self.sum_count) > MOST_WEIGHTS
        {
            return;
        }
        let mut table = vec![0.0; all * self.sum_count];
        table.par_chunks_mut(AT_ONCE * self.sum_count).enumerate().for_each(|(chunk, values)| {
            let keys = (chunk * AT_ONCE) as u32..((chunk + 1) * AT_ONCE) as u32;
            let column = |place: u32| {
                keys.clone().map(|key| key / self.base.pow(place) % self.base).collect()
            };
            let columns: Vec<Vec<u32>> = (0..self.length as u32).rev().map(column).collect();
            self.add_masks(|offset| &columns[offset], values);
        });
        (self.masks, self.is_summed) = (vec![((0..self.length).collect(), table)], true);
    }
}
