//! Strings too long to prepare as a whole, such as chromosomes, under kernels that only compare
//! windows.
//!
//! Such a kernel sums over the windows of x. So K(x, y) is the sum over pieces of x that overlap by
//! a window less one symbol, minus the sum over those overlaps; and K(x, x) needs only how often
//! each distinct window occurs. Both take a few bytes for each symbol.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::range::{SAFE, has_mild_coefficients};
use super::text::Text;
use super::underflow::Loss;
use super::windows::Window;
use crate::base::Result;
use crate::kernel::{Kernel, Operand, Summand};
use crate::symbol::Symbol;
use crate::weight::{Real, Wide};

/// A string of at least this many symbols is long.
const LONG: usize = 1 << 18;
/// The pieces start this many symbols apart.
const PIECE: usize = 1 << 14;

/// A part of a long string.
pub struct Piece {
    /// Its place in the string.
    pub range: Range<usize>,
    /// The factor of its values: one for a piece, and minus one for the overlap of two.
    pub sign: f64,
}

/// Returns the distinct symbols of some strings, in the order of their first occurrence.
fn symbols_of<'a>(strings: impl IntoIterator<Item = &'a [Symbol]>) -> Vec<Symbol> {
    let mut seen = FxHashSet::default();
    strings.into_iter().flatten().copied().filter(|&symbol| seen.insert(symbol)).collect()
}

/// Returns the symbols of an operand, if it is a long string.
fn long_string(operand: &Operand<Real>) -> Option<&[Symbol]> {
    operand.as_string().filter(|string| string.len() >= LONG)
}

impl Kernel<Real> {
    /// Returns pieces of a long string whose signed values against each of some others sum to its
    /// own. Returns `None` if the operand is not long, or the kernel does more than compare
    /// windows.
    pub fn pieces(
        &self,
        operand: &Operand<Real>,
        others: &[Operand<Real>],
    ) -> Result<Option<Vec<Piece>>> {
        let Some(string) = long_string(operand) else { return Ok(None) };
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
            let end = string.len().min(start + PIECE + overlap);
            pieces.push(Piece { range: start..end, sign: 1.0 });
        }
        Ok(Some(pieces))
    }

    /// Returns the length of the longest windows, if the kernel is a sum over pairs of windows and
    /// of constants.
    pub fn longest_window(&self, alphabet: &[Symbol]) -> Result<Option<usize>> {
        let Ok(summands) = Summand::all_of(self) else { return Ok(None) };
        let mut longest = 0;
        for summand in summands {
            let Some(readings) = summand.mirrored(alphabet)? else { return Ok(None) };
            let Some(machine) = &summand.machine else { continue };
            let alphabet = symbols_of(readings.iter().map(AsRef::as_ref));
            let Some((windows, _)) = Window::of_kernel(machine, &alphabet) else { return Ok(None) };
            for window in windows {
                longest = longest.max(window.length);
            }
        }
        Ok(Some(longest))
    }

    /// Returns 1/√K(x, x), or zero where K(x, x) is, if x is long and counting its windows settles
    /// that.
    pub(super) fn scale_of_long(&self, operand: &Operand<Real>) -> Result<Option<f64>> {
        let Some(string) = long_string(operand) else { return Ok(None) };
        if !has_mild_coefficients(self, Wide::ONE) {
            return Ok(None);
        }
        let Some(value) = self.own_value_by_counting(string)? else { return Ok(None) };
        if SAFE.contains(&value) {
            return Ok(Some(value.sqrt().recip()));
        }
        // A zero can be trusted only if it is no underflow.
        let share = Loss::of_kernel(self)?.share(operand);
        Ok((value == 0.0 && !Loss::may_underflow(share, share)).then_some(0.0))
    }

    /// Returns K(x, x) for a string, if its windows can be counted.
    fn own_value_by_counting(&self, string: &[Symbol]) -> Result<Option<f64>> {
        let Ok(summands) = Summand::all_of(self) else { return Ok(None) };
        let mut sum = 0.0;
        for summand in summands {
            let Some(readings) = summand.mirrored(string)? else { return Ok(None) };
            let Some(machine) = &summand.machine else {
                sum += summand.coefficient * readings.len().pow(2) as f64;
                continue;
            };
            let strings: Vec<&[Symbol]> = readings.iter().map(AsRef::as_ref).collect();
            let alphabet = symbols_of(strings.iter().copied());
            let Some((windows, roles)) = Window::of_kernel(machine, &alphabet) else {
                return Ok(None);
            };
            let Some(text) = Text::new(&strings, &alphabet, &roles) else { return Ok(None) };
            for window in &windows {
                let Some(value) = text.sum_over_pairs(window)? else { return Ok(None) };
                sum += summand.coefficient * value;
            }
        }
        Ok(Some(sum))
    }
}
