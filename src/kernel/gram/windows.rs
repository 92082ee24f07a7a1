//! Kernels that compare every window of one string with every window of the other.
//!
//! Each move of an [`Agreement`] weighs a·\[any pair\] + b·\[equal pair\]. Multiplying that out
//! along the paths of an acyclic core gives one term for each *mask*, the set of positions at which
//! the second summand was taken. So the kernel is a signed sum of *masked spectra*, each counting
//! the pairs of windows that agree at a mask's positions (Kuksa, Huang and Pavlovic, "Scalable
//! algorithms for string kernels with inexact matching", 2008).
//!
//! For example, windows of two symbols that differ in at most one place are counted by the masks
//! `10` and `01`, minus the mask `11`, since both of the first count an equal pair.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::agreement::{Agreement, MOST_WORK, ROUNDING, Role};
use super::frame::{Frame, Skips};
use super::steps::Steps;
use crate::base::{Groups, counted};
use crate::kernel::Sides;
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;

/// The length of the longest window, which is the number of bits in a mask.
const LONGEST_WINDOW: usize = u128::BITS as usize;
/// The factor of its precision that a sum of masks may lose where their coefficients cancel.
const MOST_CANCELLATION: f64 = 1e4;
/// A bound below which `f64` holds every whole number.
const EXACT: f64 = 9e15;

/// A kernel's part for the windows of one length.
#[derive(Clone, Debug)]
pub struct Window {
    /// The number of symbols in a window.
    pub length: usize,
    /// Each set of positions that must agree, with its coefficient. Bit 0 is the first position.
    pub masks: Vec<(u128, f64)>,
}

/// A [`Window`] on the data's alphabet, which is the form that three strategies work from.
#[derive(Clone)]
pub struct WindowTerm {
    /// The length and the masks.
    pub window: Window,
    /// What the kernel does with each symbol of the alphabet.
    pub roles: Arc<[Role]>,
    /// The weight of each window of the data, unless all are one.
    pub weights: Option<Arc<WindowWeights>>,
}

/// For each operand, the factor with which each of its windows counts, by its start.
pub type WindowWeights = Sides<Groups<f64>>;

impl WindowTerm {
    /// Returns whether every pair of windows is known to add a whole number.
    pub fn is_whole(&self) -> bool {
        self.weights.is_none() && self.window.is_whole()
    }

    /// Describes a plan that computes this term by some method.
    pub fn describe(&self, method: &str) -> String {
        let symbols = counted(self.window.length, "symbol");
        let masks = counted(self.window.masks.len(), "mask");
        let weighted = if self.weights.is_some() { "weighted " } else { "" };
        format!("{weighted}windows of {symbols} under {masks}, {method}")
    }
}

/// A sum that remembers how large its summands were, to tell rounding error from a value.
#[derive(Clone, Copy, Default)]
struct Coefficient {
    /// The sum.
    value: f64,
    /// The sum of the summands' magnitudes.
    magnitude: f64,
}

impl Coefficient {
    /// Adds a multiple of another coefficient.
    fn add(&mut self, other: Self, factor: f64) {
        self.value += other.value * factor;
        self.magnitude += other.magnitude * factor.abs();
    }

    /// Returns whether more is left than rounding error. Whole numbers have no such error.
    fn is_significant(self) -> bool {
        self.value.abs() > self.magnitude * ROUNDING
            || (self.value != 0.0 && self.value.fract() == 0.0 && self.magnitude < EXACT)
    }
}

/// The paths of some length through a core, summed by their last state and their mask.
type Layer = BTreeMap<(usize, u128), Coefficient>;

impl Window {
    /// Returns the parts of a kernel on strings over an alphabet, and each symbol's role, if the
    /// kernel compares windows anywhere.
    pub fn of_kernel(
        kernel: &StringMachine<Real>,
        alphabet: &[Symbol],
    ) -> Option<(Vec<Self>, Vec<Role>)> {
        let frame = Frame::of(kernel, alphabet).filter(|frame| frame.skips == Skips::BOTH)?;
        let core = Agreement::new(&Steps::new(&frame, alphabet)?)?;
        Some((Self::all_of(&core)?, core.roles))
    }

    /// Returns the parts of a core that may start and end anywhere. Returns `None` if it has a
    /// cycle or too many masks, or if the masks would cancel so far that a small value is lost.
    pub(super) fn all_of(core: &Agreement) -> Option<Vec<Self>> {
        let mut layer = Layer::new();
        for (state, &weight) in core.initial.iter().enumerate() {
            if weight != 0.0 {
                layer.insert((state, 0), Coefficient { value: weight, magnitude: weight.abs() });
            }
        }

        let mut windows = Vec::new();
        let mut work = 0;
        for length in 0..=LONGEST_WINDOW {
            work += layer.keys().map(|&(state, _)| core.moves[state].len()).sum::<usize>();
            if work > MOST_WORK {
                return None;
            }
            let window = Self::ending(&layer, length, core);
            let is_exact = core.is_whole()
                && window.is_whole()
                && window.masks.iter().all(|(_, coefficient)| coefficient.abs() < EXACT);
            if !is_exact && core.cancellation().powi(length as i32) > MOST_CANCELLATION {
                return None;
            }
            if !window.masks.is_empty() {
                windows.push(window);
            }

            layer = next_layer(&layer, length, core)?;
            if layer.is_empty() {
                return Some(windows);
            }
        }
        None
    }

    /// Returns the part for the paths that end in a layer.
    fn ending(layer: &Layer, length: usize, core: &Agreement) -> Self {
        let mut sums: BTreeMap<u128, Coefficient> = BTreeMap::new();
        for (&(state, mask), &coefficient) in layer {
            sums.entry(mask).or_default().add(coefficient, core.finals[state]);
        }
        sums.retain(|_, sum| sum.is_significant());
        Self { length, masks: sums.into_iter().map(|(mask, sum)| (mask, sum.value)).collect() }
    }

    /// Returns the value of a pair of windows for each number of equal positions, if that number is
    /// all that matters.
    ///
    /// That is so if all masks of one size k have one coefficient. A pair with e equal positions
    /// then agrees under C(e, k) of them.
    pub(super) fn by_count(&self) -> Option<Vec<f64>> {
        let mut by_size = vec![Vec::new(); self.length + 1];
        for &(mask, coefficient) in &self.masks {
            by_size[mask.count_ones() as usize].push(coefficient);
        }

        let mut common = Vec::new();
        for (size, coefficients) in by_size.iter().enumerate() {
            let first = coefficients.first().copied().unwrap_or(0.0);
            let has_all = coefficients.len() as f64 == binomial(self.length, size);
            let is_close = |other: &f64| (other - first).abs() <= first.abs() * ROUNDING;
            let are_alike = has_all && coefficients.iter().all(is_close);
            if !coefficients.is_empty() && !are_alike {
                return None;
            }
            common.push(first);
        }

        let value = |equal: usize| {
            let terms = common.iter().enumerate();
            terms.map(|(size, coefficient)| coefficient * binomial(equal, size)).sum()
        };
        Some((0..=self.length).map(value).collect())
    }

    /// Returns whether all coefficients are whole numbers.
    pub(super) fn is_whole(&self) -> bool {
        self.masks.iter().all(|(_, coefficient)| coefficient.fract() == 0.0)
    }

    /// Returns, for each window of a string in turn, whether it is *valid*: free of unread symbols.
    pub fn valid_starts(
        length: usize,
        string: &[u32],
        roles: &[Role],
    ) -> impl Iterator<Item = bool> {
        let runs = string.iter().scan(0, |run, &code| {
            *run = if roles[code as usize] == Role::Unread { 0 } else { *run + 1 };
            Some(*run)
        });
        std::iter::once(0).chain(runs).skip(length).map(move |run| run >= length)
    }
}

/// Extends the paths of a length by one move, unless their masks have no room for it.
fn next_layer(layer: &Layer, length: usize, core: &Agreement) -> Option<Layer> {
    let mut next = Layer::new();
    for (&(state, mask), &coefficient) in layer {
        for step in &core.moves[state] {
            let position = 1_u128.checked_shl(length as u32)?;
            if step.any != 0.0 {
                next.entry((step.to, mask)).or_default().add(coefficient, step.any);
            }
            if step.bonus != 0.0 {
                next.entry((step.to, mask | position)).or_default().add(coefficient, step.bonus);
            }
        }
    }
    Some(next)
}

/// Returns the number of ways to choose k of n things.
fn binomial(n: usize, k: usize) -> f64 {
    if k > n {
        return 0.0;
    }
    (0..k).fold(1.0, |product, at| product * (n - at) as f64 / (at + 1) as f64)
}

/// Returns the chance that at least `least` of `length` pairs are equal, if each is by itself with
/// some chance.
pub fn chance_of_count(length: usize, least: usize, chance: f64) -> f64 {
    let exactly = |count: usize| {
        binomial(length, count)
            * chance.powi(count as i32)
            * (1.0 - chance).powi((length - count) as i32)
    };
    (least..=length).map(exactly).sum()
}

/// Returns the positions that a mask keeps, in order.
pub fn offsets(mask: u128) -> impl Iterator<Item = usize> {
    (0..LONGEST_WINDOW).filter(move |offset| mask >> offset & 1 == 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::gram::agreement::Move;

    #[test]
    fn masks_multiply_out_the_moves() {
        // Three moves, each of which weighs 2 for a different pair and 5 for an equal one.
        let moves =
            (0..4).map(|state| (state < 3).then_some(Move { to: state + 1, any: 2.0, bonus: 3.0 }));
        let core = Agreement {
            initial: vec![1.0, 0.0, 0.0, 0.0],
            finals: vec![0.0, 0.0, 0.0, 1.0],
            moves: moves.collect(),
            roles: Vec::new(),
        };
        let windows = Window::all_of(&core).unwrap();
        assert_eq!(windows.len(), 1);
        assert_eq!(windows[0].by_count().unwrap(), [8.0, 20.0, 50.0, 125.0]);
    }

    #[test]
    fn counts_suffice_only_if_all_positions_are_alike() {
        let one_mismatch =
            Window { length: 2, masks: vec![(0b01, 1.0), (0b10, 1.0), (0b11, -1.0)] };
        assert_eq!(one_mismatch.by_count().unwrap(), [0.0, 1.0, 1.0]);
        assert_eq!(Window { length: 2, masks: vec![(0b01, 1.0)] }.by_count(), None);
    }

    #[test]
    fn valid_windows_have_no_unread_symbol() {
        let roles = [Role::Unread, Role::Unmatched, Role::Compared];
        let string = [2, 1, 0, 2, 2, 1, 2, 0];
        for length in 1..10 {
            let wanted = string.windows(length).map(|window| !window.contains(&0));
            assert!(Window::valid_starts(length, &string, &roles).eq(wanted), "{length}");
        }
    }
}
