//! What rounding can explain.
//!
//! A product is rounded relative to itself. A cost is rounded relative to the costs that were added
//! to get it, which may have cancelled, so it is judged against a *unit* that comes from the whole
//! machine.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{SemiringKind, Weight};

/// Floating weights this close, relatively, are the same up to rounding. A cycle this close to one
/// diverges, since its sum would be nothing but rounding error.
pub const ROUNDING: f64 = 1e-13;

/// The scale of the rounding errors in the weights of some machines.
#[derive(Clone, Copy, Debug)]
pub struct Rounding {
    /// No weight is taken to be more precise than one of this size.
    unit: f64,
}

impl Rounding {
    /// Tropical costs have no natural unit, so where all of them are small, small differences
    /// matter.
    pub fn of<'a, W: Weight>(weights: impl IntoIterator<Item = &'a W>) -> Self {
        if W::SEMIRING.kind() != SemiringKind::Tropical || W::SEMIRING.is_exact() {
            return Self { unit: 1.0 };
        }
        let mut largest: f64 = 0.0;
        for weight in weights {
            if !weight.is_zero() {
                largest = largest.max(weight.score().abs());
            }
            if largest >= 1.0 {
                return Self { unit: 1.0 };
            }
        }
        Self { unit: largest }
    }

    /// The size that the errors in a result of these operands are a share of, as
    /// [`Weight::distance`] measures them.
    pub fn size<W: Weight>(self, operands: &[&W]) -> f64 {
        let mut size = self.unit;
        if W::SEMIRING.kind().has_costs() && !W::SEMIRING.is_exact() {
            for operand in operands {
                if !operand.is_zero() {
                    size = size.max(operand.score().abs());
                }
            }
        }
        size
    }

    /// Whether two weights differ by no more than rounding.
    pub fn explains<W: Weight>(self, left: &W, right: &W) -> bool {
        left.distance(right) <= ROUNDING * self.size(&[left, right])
    }
}

/// Gives weights that differ only by rounding the same key, so that the states which hold them can
/// be merged.
///
/// Merging changes a weight by the difference. A path through an acyclic machine pays that a few
/// times, but a cycle pays it on every turn, and the sum over a cycle of weight w multiplies it by
/// 1/(1 − w). So in a cyclic machine only the last few bits may differ.
pub struct Keys<W> {
    /// The scale of the machine's errors.
    rounding: Rounding,
    /// The share of a weight's size by which its key may differ, unless [`Weight::coarse`] is close
    /// enough.
    tolerance: Option<f64>,
    /// For each coarse weight, the keys that were given out under it.
    given: FxHashMap<W, SmallVec<[W; 1]>>,
}

impl<W: Weight> Keys<W> {
    /// Thirty-two units in the last place.
    const CYCLIC_TOLERANCE: f64 = 32.0 * f64::EPSILON;
    /// A search looks at no more keys than this. One that it misses only keeps two states apart.
    const MOST_TRIED: usize = 256;

    /// Makes the keys for one machine. `is_acyclic` is called only where the answer matters.
    pub fn new(rounding: Rounding, is_acyclic: impl FnOnce() -> bool) -> Self {
        let is_rounded = !W::SEMIRING.is_exact() && W::SEMIRING.kind() != SemiringKind::Boolean;
        let tolerance = if !is_rounded {
            None
        } else if !is_acyclic() {
            Some(Self::CYCLIC_TOLERANCE)
        } else if rounding.unit < 1.0 {
            Some(ROUNDING)
        } else {
            None
        };
        Self { rounding, tolerance, given: FxHashMap::default() }
    }

    /// Returns how far a weight that was computed from some operands may be from its key.
    fn allowed(&self, tolerance: f64, weight: &W, operands: &[&W]) -> f64 {
        tolerance * self.rounding.size(operands).max(self.rounding.size(&[weight]))
    }

    /// Tells whether a known weight could be the key of one that was computed from some operands.
    pub fn could_stand_for(&self, known: &W, weight: &W, operands: &[&W]) -> bool {
        let is_near =
            |tolerance| known.distance(weight) <= self.allowed(tolerance, weight, operands);
        known == weight || (known.coarse() == weight.coarse() && self.tolerance.is_none_or(is_near))
    }

    /// The key of a weight that was computed from some operands. It is never used as a weight.
    pub fn key(&mut self, weight: &W, operands: &[&W]) -> W {
        let Some(tolerance) = self.tolerance else { return weight.coarse() };
        let allowed = self.allowed(tolerance, weight, operands);
        let given = self.given.entry(weight.coarse()).or_default();
        for key in given.iter().rev().take(Self::MOST_TRIED) {
            if key.distance(weight) <= allowed {
                return key.clone();
            }
        }
        given.push(weight.clone());
        weight.clone()
    }
}
