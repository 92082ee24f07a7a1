//! The fold of a kernel of windows over a small alphabet: for each mask, a table of weights indexed
//! by the symbols that it keeps.
//!
//! Each window of a fixed operand adds that operand's coefficients to one entry of each table. A
//! sum for a new string is then the total of the entries that its own windows select. Where the masks
//! are many, one smoothed table of all windows is made sooner, and takes their place.

use rayon::prelude::*;

use super::heaviest::{WeightedFeature, heaviest};
use super::masks::{AT_ONCE, MOST_WEIGHTS, Mask, Masks, keys_of};
use super::{Sums, WEIGHT_COST, add_scaled};
use crate::kernel::Operand;
use crate::kernel::codes::Codes;
use crate::kernel::gram::{Role, Window, offsets};
use crate::kernel::smoothing::{SmoothedSums, Windowed};
use crate::strings::StringMachine;
use crate::symbol::spell;
use crate::weight::Real;

/// The nanoseconds to add one window to the table of one mask.
const FILLING_COST: f64 = 1.5;

/// One term of a kernel, folded into tables.
pub struct Tables {
    /// The term, kept for folding again when a new symbol comes.
    term: StringMachine<Real>,
    /// The sums, kept for the same reason.
    sums: Sums,
    /// How symbols become digits.
    coding: Coding,
    /// The tables for each length of window that is taken mask by mask.
    lengths: Vec<Masks>,
    /// The tables for each other length.
    smoothed: Vec<SmoothedSums>,
}

/// The digits that stand for the symbols of an alphabet.
struct Coding {
    /// The term, over the symbols seen so far.
    term: Windowed,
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

impl Coding {
    /// Gives each symbol that is compared a digit of its own.
    fn new(term: Windowed) -> Self {
        let roles = &term.roles;
        let compared = roles.iter().filter(|&&role| role == Role::Compared).count() as u32;
        let mut digits = Vec::new();
        let mut next = 0;
        for role in roles {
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
        Self { term, digits, unmatched, base }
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
            codes.extend(symbols.iter().filter_map(|&symbol| self.term.codes.find(symbol)));
            let validity = Window::valid_starts(length, &codes, &self.term.roles);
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
            let kept: Vec<usize> = offsets(mask).collect();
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
        Self::over(Codes::default(), term, sums, most_time)
    }

    /// Folds a term into one table for each length of window, whatever that costs.
    pub fn smoothed(term: &StringMachine<Real>, sums: &Sums) -> Option<Self> {
        let coding = Coding::new(Windowed::new(term, Codes::default(), &sums.operands)?);
        let terms = sums.terms();
        let mut smoothed = Vec::new();
        for window in &coding.term.windows {
            smoothed.push(SmoothedSums::new(
                &coding.term,
                window,
                &sums.operands,
                &terms,
                MOST_WEIGHTS,
                f64::INFINITY,
            )?);
        }
        Some(Self { term: term.clone(), sums: sums.clone(), coding, lengths: Vec::new(), smoothed })
    }

    /// Folds a term over an alphabet and the symbols of the fixed operands.
    fn over(
        alphabet: Codes,
        term: &StringMachine<Real>,
        sums: &Sums,
        most_time: &dyn Fn() -> f64,
    ) -> Option<Self> {
        let coding = Coding::new(Windowed::new(term, alphabet, &sums.operands)?);
        let terms = sums.terms();
        let positions = Operand::positions(&sums.operands);

        let mut smoothed = Vec::new();
        let mut masked = Vec::new();
        let mut room = MOST_WEIGHTS;
        for window in &coding.term.windows {
            let sizes = window.masks.iter().map(|&(mask, _)| coding.table_size(mask, sums));
            let size = sizes.fold(0, usize::saturating_add);
            // Smoothing is worth the time of filling the masks, and any time if those do not fit.
            let filling = ((window.masks.len() - 1) * positions) as f64 * FILLING_COST;
            let worth = if size <= room { filling } else { f64::INFINITY };
            match SmoothedSums::new(&coding.term, window, &sums.operands, &terms, room, worth) {
                Some(own) => {
                    room -= own.size();
                    smoothed.push(own);
                }
                None => {
                    room = room.checked_sub(size)?;
                    masked.push(window);
                }
            }
        }

        let table_count =
            smoothed.len() + masked.iter().map(|window| window.masks.len()).sum::<usize>();
        let look_ups = table_count * positions / sums.operands.len();
        let time = look_ups as f64 * sums.count as f64 * WEIGHT_COST;
        // With one sum, the tables are always fast enough not to ask.
        if sums.count > 1 && time > most_time() {
            return None;
        }
        let lengths = masked.into_iter().map(|window| coding.fold(window, sums)).collect();
        Some(Self { term: term.clone(), sums: sums.clone(), coding, lengths, smoothed })
    }

    /// Adds each sum for each operand in turn to `totals`. Returns `None` if an operand is no
    /// string, or its new symbols make the tables too large.
    pub fn add(&mut self, operands: &[Operand<Real>], totals: &mut [f64]) -> Option<()> {
        debug_assert_eq!(totals.len(), operands.len() * self.sums.count);
        let alphabet = self.coding.term.codes.clone().extended(operands)?;
        // What the kernel does with a new symbol is not yet known.
        if alphabet.len() > self.coding.term.codes.len() {
            *self = Self::over(alphabet, &self.term, &self.sums, &|| f64::INFINITY)?;
        }
        for smoothed in &self.smoothed {
            smoothed.add(&self.coding.term, operands, totals).ok()?;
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

    /// Gives up to `count` of the windows of common symbols that raise a sum, for each length that
    /// is smoothed.
    pub fn heaviest(&self, sum: usize, count: usize) -> Vec<WeightedFeature> {
        let mut features = Vec::new();
        for smoothed in &self.smoothed {
            let name = |cell| spell(&smoothed.window_at(&self.coding.term, cell), false);
            features.extend(heaviest(smoothed.values(sum), count, &name));
        }
        features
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
