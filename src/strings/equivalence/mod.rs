//! Whether two acceptors give every string the same weight.
//!
//! Exact weights are compared exactly. Floating ones *agree* on a string if they differ by at most
//! 10⁻⁹ and a further 10⁻¹² for each symbol, which is what rounding every weight can add up to.
//! Where paths of both signs cancel, that is a share of their magnitudes. Agreement on some strings
//! says nothing about longer ones, so "equivalent" is only ever the conclusion of an argument about
//! all strings:
//!
//! - [`side_by_side`] bounds the drift between two deterministic machines along every path;
//! - [`lumping`] shows that two machines are one up to the scaling and merging of states;
//! - [`basis`] shows that they are exactly equal in rationals.
//!
//! Those, and [`drift`], also find strings on which the machines disagree. With neither a proof nor
//! such a string, the answer is an error.

mod basis;
mod drift;
mod lumping;
mod side_by_side;

use super::Transducer;
use crate::base::{Failure, Result, limits};
use crate::symbol::{Label, Symbol};
use crate::weight::{Rational, Real, Weight, Wide};

/// The share by which the floating weights of the empty string may differ.
const TOLERANCE: f64 = 1e-9;
/// What each symbol adds to that share.
const TOLERANCE_PER_SYMBOL: f64 = 1e-12;

/// What one method found out.
enum Finding {
    /// The machines agree on all strings.
    Equivalent,
    /// The machines disagree on this string.
    Differ(Vec<Symbol>),
    /// The method cannot tell.
    Open,
}

/// Prefixes, each with the number of the one that it extends. The empty prefix is number zero.
#[derive(Default)]
struct Prefixes(Vec<(usize, Label)>);

impl Prefixes {
    /// Numbers the prefix that is one label longer than another.
    fn extend(&mut self, prefix: usize, label: Label) -> usize {
        self.0.push((prefix, label));
        self.0.len()
    }

    /// Gives a string that matches the labels of a prefix.
    fn spell(&self, mut prefix: usize) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        while prefix > 0 {
            let (before, label) = self.0[prefix - 1];
            symbols.extend(label.example());
            prefix = before;
        }
        symbols.reverse();
        symbols
    }
}

/// Whether two floating weights of a string of some length are further apart than equivalence
/// allows.
fn disagree(left: Wide, right: Wide, length: usize) -> bool {
    let allowed = TOLERANCE + TOLERANCE_PER_SYMBOL * length as f64;
    (left - right).abs() > left.abs().max(right.abs()) * allowed.into()
}

impl<W: Weight> Transducer<W> {
    /// Finds a string on which two acceptors disagree, or proves that there is none.
    pub fn counterexample(&self, other: &Self) -> Result<Option<Vec<Symbol>>> {
        if self == other {
            return Ok(None);
        }
        let finding = if W::SEMIRING.is_real() {
            compare_real(self, other)?
        } else {
            side_by_side::compare(self, other, limits::SUBSET_SIZE.times(1))?
        };
        match finding {
            Finding::Equivalent => Ok(None),
            Finding::Differ(string) => Ok(Some(string)),
            Finding::Open => Err(Failure::UndecidedEquivalence),
        }
    }
}

/// Compares two acceptors in `real`, where machines need not have a small deterministic form.
fn compare_real<W: Weight>(left: &Transducer<W>, right: &Transducer<W>) -> Result<Finding> {
    // The subset construction would take what rounding leaves of cancelling paths for a weight.
    let may_cancel = !W::SEMIRING.is_exact() && (left.is_signed() || right.is_signed());
    if !may_cancel {
        let limit = 8 * (left.size() + right.size()) + 10_000;
        match side_by_side::compare(left, right, limit.into()) {
            Ok(Finding::Open) | Err(Failure::TooLarge { .. } | Failure::NotDeterminizable(_)) => {
                limits::proceed()?
            }
            decided => return decided,
        }
    }
    let left = left.remove_epsilon(&limits::TRANSDUCER_SIZE)?;
    let right = right.remove_epsilon(&limits::TRANSDUCER_SIZE)?;
    if W::SEMIRING.is_exact() {
        let exact = |weight: &W| weight.to_number().as_written();
        return basis::compare([&left, &right], &exact, &|_| Ok(true));
    }
    let floating = |weight: &W| Ok(Real::from(weight.to_number().to_wide()));
    compare_floating([&left.map_weights(floating)?, &right.map_weights(floating)?])
}

/// Tries each method on two machines without ε-transitions, the cheapest first.
fn compare_floating(machines: [&Transducer<Real>; 2]) -> Result<Finding> {
    if lumping::proves_equivalent(machines)? {
        return Ok(Finding::Equivalent);
    }
    // A floating weight may stand for the decimal that it prints as, or for a fraction such as 1/3.
    let as_decimal = |weight: &Real| weight.to_number().as_written();
    let as_fraction = |weight: &Real| Rational::simplest_near(weight.0, 4.0 * f64::EPSILON);
    let readings: [basis::Reading<Real>; 2] = [&as_decimal, &as_fraction];
    for reading in readings {
        match basis::compare(machines, reading, &|string| drift::is_witness(machines, string)) {
            Ok(Finding::Open) => {}
            Err(Failure::TooLarge { .. }) => break,
            decided => return decided,
        }
    }
    drift::search(machines)
}
