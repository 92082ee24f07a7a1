//! Collecting like terms, so that K − K/2 is known to be K/2.

use crate::base::{deep, limits};
use crate::kernel::factors::{MOST_TERMS, have_same_states, summands};
use crate::kernel::{Kernel, KernelShape};
use crate::weight::Weight;

/// Lists the terms of a kernel as they are written, unless they are too many.
pub fn terms_of<W: Weight>(kernel: &Kernel<W>) -> Option<Vec<(W, Kernel<W>)>> {
    match kernel.shape() {
        KernelShape::Sum(terms) => Some(terms.clone()),
        KernelShape::Rational(machine) => {
            let terms = summands(machine, limits::LIST_LENGTH.get())?;
            Some(terms.into_iter().map(|(coefficient, term)| (coefficient, term.into())).collect())
        }
        _ => Some(vec![(W::one(), kernel.clone())]),
    }
}

/// Lists the distinct terms of a kernel, however its sums are nested. Each has the total of its
/// coefficients, which is not zero.
pub fn collected<W: Weight>(kernel: &Kernel<W>) -> Option<Vec<(W, Kernel<W>)>> {
    let mut distinct: Vec<(W, Kernel<W>)> = Vec::new();
    let mut pending = vec![(W::one(), kernel.clone())];
    while let Some((factor, sum)) = pending.pop() {
        let is_flat = !matches!(sum.shape(), KernelShape::Sum(_));
        for (coefficient, term) in terms_of(&sum)? {
            let coefficient = factor.times(&coefficient);
            if !is_flat {
                pending.push((coefficient, term));
            } else if let Some((total, _)) =
                distinct.iter_mut().find(|(_, known)| are_alike(known, &term))
            {
                total.add(&coefficient);
            } else if distinct.len() < MOST_TERMS {
                distinct.push((coefficient, term));
            } else {
                return None;
            }
        }
    }
    distinct.retain(|(total, _)| !total.is_zero());
    Some(distinct)
}

/// Tells whether two kernels are one expression, or are built alike from machines that have the
/// same states.
fn are_alike<W: Weight>(one: &Kernel<W>, other: &Kernel<W>) -> bool {
    use KernelShape::{BothWays, Hadamard, Mapped, Rational, Sum, Trees};
    if one.identity() == other.identity() {
        return true;
    }
    deep(|| match (one.shape(), other.shape()) {
        (Rational(one), Rational(other)) => have_same_states(one, other),
        (Sum(one), Sum(other)) => {
            let mut pairs = one.iter().zip(other);
            one.len() == other.len()
                && pairs.all(|((weight, one), (other_weight, other))| {
                    weight == other_weight && are_alike(one, other)
                })
        }
        (Hadamard(one), Hadamard(other)) => {
            let mut pairs = one.iter().zip(other);
            one.len() == other.len()
                && pairs.all(|((one, power), (other, other_power))| {
                    power == other_power && are_alike(one, other)
                })
        }
        (BothWays(one, rewrite), BothWays(other, other_rewrite)) => {
            are_alike(one, other)
                && are_alike(&rewrite.clone().into(), &other_rewrite.clone().into())
        }
        (Mapped(one, function), Mapped(other, other_function)) => {
            function == other_function && are_alike(one, other)
        }
        (Trees(one), Trees(other)) => one == other,
        _ => false,
    })
}
