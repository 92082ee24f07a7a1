//! What `f64` can hold. The strategies compute in it, while the weights have a wider exponent.

use std::any::Any;
use std::ops::Range;

use rayon::prelude::*;

use super::data::Data;
use super::options::Options;
use super::shortcuts;
use crate::base::{Failure, Result, limits};
use crate::kernel::factors::terms;
use crate::kernel::{Kernel, KernelShape};
use crate::weight::{Real, Weight, Wide};

/// The magnitudes whose products and square roots are safe in `f64`.
pub const SAFE: Range<f64> = 1e-280..1e280;
/// The magnitudes of coefficients that can be applied in `f64`.
const MILD: Range<f64> = SAFE.start..1e50;

/// Returns a value as `f64`, unless that would lose it or some of its digits.
pub fn narrowed(value: Wide) -> Result<f64> {
    value.narrow().ok_or(out_of_range(value))
}

/// Returns the error for a value that `f64` cannot hold.
pub fn out_of_range(value: Wide) -> Failure {
    if value.abs() < Wide::ONE { Failure::Underflow } else { Failure::Overflow }
}

/// Returns the same kernel and data, if they are in floating `real` and `f64` can hold their terms.
pub fn floating<'a, W: Weight>(
    kernel: &'a Kernel<W>,
    data: &'a Data<W>,
) -> Option<(&'a Kernel<Real>, &'a Data<Real>)> {
    let kernel = (kernel as &dyn Any).downcast_ref()?;
    let data = (data as &dyn Any).downcast_ref()?;
    has_mild_coefficients(kernel, Wide::ONE).then_some((kernel, data))
}

/// Returns whether a kernel's coefficients can be applied in `f64`. `outer` is the product of those
/// around it.
///
/// Terms are scaled after they are rounded, so a huge coefficient would magnify what underflow
/// lost, and a tiny one be lost itself.
pub fn has_mild_coefficients(kernel: &Kernel<Real>, outer: Wide) -> bool {
    let is_mild = |value: Wide| value.is_zero() || MILD.contains(&value.abs().to_f64());
    let fits = |coefficient: &Real| is_mild(coefficient.0) && is_mild(outer * coefficient.0);
    match kernel.shape() {
        KernelShape::Rational(machine) => {
            terms(machine).iter().all(|(coefficient, _)| fits(coefficient))
        }
        KernelShape::Sum(terms) => terms.iter().all(|(coefficient, term)| {
            fits(coefficient) && has_mild_coefficients(term, outer * coefficient.0)
        }),
        KernelShape::Hadamard(factors) => {
            factors.iter().all(|(factor, _)| has_mild_coefficients(factor, outer))
        }
        KernelShape::BothWays(kernel, _) => has_mild_coefficients(kernel, outer),
        KernelShape::Mapped(kernel, _) => has_mild_coefficients(kernel, Wide::ONE),
        KernelShape::Trees(_) | KernelShape::Moments(_) => true,
    }
}

/// Computes again, with the wide exponent, each K(x, x) that a strategy did not find to be safe.
/// Returns the first that is not zero.
pub fn extreme_value(
    kernel: &Kernel<Real>,
    data: &Data<Real>,
    diagonal: &[f64],
) -> Result<Option<Wide>> {
    // A strategy that was told to stop leaves its values unfinished.
    limits::proceed()?;
    let mut doubtful = Vec::new();
    for (operand, value) in data.operands.iter().zip(diagonal) {
        if !SAFE.contains(&value.abs()) {
            doubtful.push(operand.clone());
        }
    }
    if doubtful.is_empty() {
        return Ok(None);
    }

    let count = doubtful.len();
    let cells = doubtful.iter().map(|operand| (operand.size() + 1).pow(2)).sum();
    let evaluator =
        shortcuts::evaluator(kernel, &Data::new(doubtful, None), Options::default(), cells)?;
    let own_value = |at| Ok(evaluator.value(at, at)?.0);
    let settles = |value: &Result<Wide>| !matches!(value, Ok(value) if value.is_zero());
    (0..count).into_par_iter().map(own_value).find_first(settles).transpose()
}
