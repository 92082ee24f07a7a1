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
use crate::base::{Result, deep};
use crate::kernel::factors::terms;
use crate::kernel::mirror::Mirror;
use crate::kernel::{Kernel, KernelShape, Operand};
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
        let mut longest = 0;
        match self.shape() {
            KernelShape::Rational(machine) => {
                for (_, term) in terms(machine) {
                    let Some((windows, _)) = Window::of_kernel(&term, alphabet) else {
                        return Ok(None);
                    };
                    for window in windows {
                        longest = longest.max(window.length);
                    }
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
            KernelShape::Hadamard(_)
            | KernelShape::Mapped(..)
            | KernelShape::Trees(_)
            | KernelShape::Moments(_) => {
                return Ok(None);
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
        let Some(value) = self.sum_over_pairs(&[string])? else { return Ok(None) };
        if SAFE.contains(&value) {
            return Ok(Some(value.sqrt().recip()));
        }
        // A zero can be trusted only if it is no underflow.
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
                sum = strings.len().pow(2) as f64;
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
            KernelShape::Hadamard(_)
            | KernelShape::Mapped(..)
            | KernelShape::Trees(_)
            | KernelShape::Moments(_) => {
                return Ok(None);
            }
        }
        Ok(Some(sum))
    }
}
