//! Strings too long to prepare as a whole, such as chromosomes, under kernels that only compare
//! windows.
//!
//! Such a kernel sums over the windows of x. So K(x, y) is the sum over pieces of x that overlap by
//! a window less one symbol, minus the sum over those overlaps; and K(x, x) needs only how often
//! each distinct window occurs. Both take a few bytes for each symbol.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::underflow::Loss;
use super::windows::{Role, Window};
use super::{SAFE, has_mild_coefficients};
use crate::base::{Result, deep, limits};
use crate::kernel::factors::terms;
use crate::kernel::mirror::Mirror;
use crate::kernel::{Kernel, KernelShape, Operand};
use crate::symbol::Symbol;
use crate::weight::{Real, Wide};

/// A string of at least this many symbols is long.
const LONG: usize = 1 << 18;
/// The pieces start this many symbols apart.
const PIECE: usize = 1 << 14;
/// A table of counts may hold one entry for this many windows of the strings.
const WINDOWS_PER_ENTRY: usize = 8;

/// A part of a long string.
pub struct Piece {
    /// Where it lies.
    pub range: Range<usize>,
    /// One for a piece, and minus one for the overlap of two.
    pub sign: f64,
}

/// The distinct symbols of some strings, in the order of their first occurrence.
fn symbols_of<'a>(strings: impl IntoIterator<Item = &'a [Symbol]>) -> Vec<Symbol> {
    let mut seen = FxHashSet::default();
    strings.into_iter().flatten().copied().filter(|&symbol| seen.insert(symbol)).collect()
}

impl Kernel<Real> {
    /// Gives pieces of a long string whose signed values against each of some others sum to its
    /// own. It gives `None` if the operand is not long, or the kernel does more than compare
    /// windows.
    pub fn pieces(
        &self,
        operand: &Operand<Real>,
        others: &[Operand<Real>],
    ) -> Result<Option<Vec<Piece>>> {
        let Some(string) = operand.as_string().filter(|string| string.len() >= LONG) else {
            return Ok(None);
        };
        let Some(others) = others.iter().map(Operand::as_string).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let alphabet = symbols_of(others.into_iter().chain([string]));
        let Some(longest) = self.longest_window(&alphabet)? else { return Ok(None) };
        let overlap = longest.saturating_sub(1);
        let mut pieces = Vec::new();
        for start in (0..string.len() - overlap).step_by(PIECE) {
            if start > 0 {
                pieces.push(Piece { range: start..start + overlap, sign: -1.0 });
            }
            pieces
                .push(Piece { range: start..string.len().min(start + PIECE + overlap), sign: 1.0 });
        }
        Ok(Some(pieces))
    }

    /// Gives the length of the longest windows, if the kernel is a sum over pairs of windows and of
    /// constants.
    fn longest_window(&self, alphabet: &[Symbol]) -> Result<Option<usize>> {
        let mut longest = 0;
        match self.shape() {
            KernelShape::Rational(machine) => {
                for (_, term) in terms(machine) {
                    let Some((windows, _)) = Window::of_kernel(&term, alphabet) else {
                        return Ok(None);
                    };
                    longest = windows.iter().map(|window| window.length).fold(longest, usize::max);
                }
            }
            KernelShape::Sum(terms) => {
                for (_, term) in terms {
                    let Some(own) = deep(|| term.longest_window(alphabet))? else {
                        return Ok(None);
                    };
                    longest = longest.max(own);
                }
            }
            KernelShape::Hadamard(factors) if factors.is_empty() => {}
            KernelShape::BothWays(kernel, rewrite) => {
                let images = Mirror::of(rewrite)?.and_then(|mirror| mirror.other_reading(alphabet));
                let Some(images) = images else { return Ok(None) };
                return kernel.longest_window(&symbols_of([alphabet, &images]));
            }
            KernelShape::Hadamard(_) | KernelShape::SubsetTree(_) => return Ok(None),
        }
        Ok(Some(longest))
    }

    /// Gives 1/√K(x, x), or zero where K(x, x) is, if x is long and counting its windows settles
    /// that.
    pub(super) fn scale_of_long(&self, operand: &Operand<Real>) -> Result<Option<f64>> {
        let Some(string) = operand.as_string().filter(|string| string.len() >= LONG) else {
            return Ok(None);
        };
        if !has_mild_coefficients(self, Wide::ONE) {
            return Ok(None);
        }
        let Some(value) = self.sum_over_pairs(&[string])? else { return Ok(None) };
        if SAFE.contains(&value) {
            return Ok(Some(value.sqrt().recip()));
        }
        let share = Loss::of_kernel(self)?.share(operand);
        Ok((value == 0.0 && !Loss::may_underflow(share, share)).then_some(0.0))
    }

    /// Sums K(x, y) over all pairs of some strings, if their windows can be counted.
    fn sum_over_pairs(&self, strings: &[&[Symbol]]) -> Result<Option<f64>> {
        let mut sum = 0.0;
        match self.shape() {
            KernelShape::Rational(machine) => {
                let alphabet = symbols_of(strings.iter().copied());
                for (coefficient, term) in terms(machine) {
                    let Some((windows, roles)) = Window::of_kernel(&term, &alphabet) else {
                        return Ok(None);
                    };
                    let Some(text) = Text::new(strings, &alphabet, &roles) else { return Ok(None) };
                    for window in &windows {
                        let Some(value) = text.sum_over_pairs(window)? else { return Ok(None) };
                        sum += coefficient.0.to_f64() * value;
                    }
                }
            }
            KernelShape::Sum(terms) => {
                for (coefficient, term) in terms {
                    let Some(value) = deep(|| term.sum_over_pairs(strings))? else {
                        return Ok(None);
                    };
                    sum += coefficient.0.to_f64() * value;
                }
            }
            KernelShape::Hadamard(factors) if factors.is_empty() => {
                sum = strings.len().pow(2) as f64
            }
            KernelShape::BothWays(kernel, rewrite) => {
                let Some(mirror) = Mirror::of(rewrite)? else { return Ok(None) };
                let others: Option<Vec<_>> =
                    strings.iter().map(|string| mirror.other_reading(string)).collect();
                let Some(others) = others else { return Ok(None) };
                let both: Vec<&[Symbol]> =
                    strings.iter().copied().chain(others.iter().map(Vec::as_slice)).collect();
                return kernel.sum_over_pairs(&both);
            }
            KernelShape::Hadamard(_) | KernelShape::SubsetTree(_) => return Ok(None),
        }
        Ok(Some(sum))
    }
}

/// Strings end to end, with a byte for each symbol. All symbols that match nothing have the digit
/// zero.
struct Text {
    /// The digit of each symbol, or [`Self::BREAK`].
    digits: Vec<u8>,
    /// The bits that a digit takes in the key of a window.
    bits: usize,
    /// The number of digits other than zero.
    compared: usize,
    /// The number of places between and around the symbols.
    places: usize,
}

impl Text {
    /// This follows each string, and stands for a symbol that no window may hold.
    const BREAK: u8 = u8::MAX;

    /// Gives `None` if the symbols do not fit a byte.
    fn new(strings: &[&[Symbol]], alphabet: &[Symbol], roles: &[Role]) -> Option<Self> {
        let mut digit_of = FxHashMap::default();
        let mut compared = 0;
        for (&symbol, role) in alphabet.iter().zip(roles) {
            let digit = match role {
                Role::Unread => Self::BREAK,
                Role::Unmatched => 0,
                Role::Compared if compared + 1 == Self::BREAK => return None,
                Role::Compared => {
                    compared += 1;
                    compared
                }
            };
            digit_of.insert(symbol, digit);
        }
        let places = strings.iter().map(|string| string.len() + 1).sum();
        let mut digits = Vec::with_capacity(places);
        for string in strings {
            digits.extend(string.iter().map(|symbol| digit_of[symbol]));
            digits.push(Self::BREAK);
        }
        Some(Self {
            digits,
            bits: compared.max(1).ilog2() as usize + 1,
            compared: compared.into(),
            places,
        })
    }

    /// Gives the key of each valid window. Its first symbol is in the lowest bits.
    fn windows(&self, length: usize) -> impl Iterator<Item = u64> {
        let mut key = 0;
        let mut run = 0;
        self.digits.iter().filter_map(move |&digit| {
            if digit == Self::BREAK {
                run = 0;
                return None;
            }
            key = key >> self.bits | u64::from(digit) << (self.bits * (length - 1));
            run += 1;
            (run >= length).then_some(key)
        })
    }

    /// Sums the value of all pairs of windows, unless a window does not fit a key.
    fn sum_over_pairs(&self, window: &Window) -> Result<Option<f64>> {
        if window.length == 0 {
            return Ok(Some(
                window.masks.iter().map(|(_, c)| c * (self.places as f64).powi(2)).sum(),
            ));
        }
        if window.length * self.bits > u64::BITS as usize {
            return Ok(None);
        }
        let distinct =
            if window.masks.len() > 1 { self.distinct_windows(window.length) } else { None };
        let mut sum = 0.0;
        for &(mask, coefficient) in &window.masks {
            let squares = match &distinct {
                Some(counts) => self.squares(mask, || counts.iter().copied())?,
                None => self.squares(mask, || self.windows(window.length).map(|key| (key, 1)))?,
            };
            sum += coefficient * squares as f64;
        }
        Ok(Some(sum))
    }

    /// Gives each distinct window with its count, unless they are too many to be worth holding.
    fn distinct_windows(&self, length: usize) -> Option<Vec<(u64, u64)>> {
        let mut counts = FxHashMap::<u64, u64>::default();
        for key in self.windows(length) {
            *counts.entry(key).or_default() += 1;
            if counts.len() > self.places / WINDOWS_PER_ENTRY {
                return None;
            }
        }
        Some(counts.into_iter().collect())
    }

    /// Counts the pairs of windows that agree under a mask. If the patterns are many, each of
    /// several passes counts a share of them.
    fn squares<I: Iterator<Item = (u64, u64)>>(
        &self,
        mask: u128,
        windows: impl Fn() -> I,
    ) -> Result<u128> {
        let kept = (0..u64::BITS as usize).filter(|offset| mask >> offset & 1 == 1);
        let digits: Vec<u64> =
            kept.map(|offset| ((1 << self.bits) - 1) << (offset * self.bits)).collect();
        let all_digits: u64 = digits.iter().sum();
        let most = windows().size_hint().1.unwrap_or(self.places);
        let patterns = self.compared.saturating_pow(digits.len() as u32).min(most);
        let passes = (patterns * WINDOWS_PER_ENTRY).div_ceil(self.places) as u64;
        let mut counts = FxHashMap::<u64, u64>::default();
        let mut squares = 0;
        for pass in 0..passes {
            limits::proceed()?;
            for (key, count) in windows() {
                let pattern = key & all_digits;
                // The high bits of this product depend on all bits of the pattern.
                let share = ((pattern.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * passes) >> 32;
                if share == pass && digits.iter().all(|digit| pattern & digit != 0) {
                    *counts.entry(pattern).or_default() += count;
                }
            }
            squares += counts.drain().map(|(_, count)| u128::from(count).pow(2)).sum::<u128>();
        }
        Ok(squares)
    }
}
