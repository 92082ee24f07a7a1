//! Collecting like terms, so that K − K/2 is known to be K/2.

use crate::base::{deep, limits};
use crate::kernel::factors::summands;
use crate::kernel::{Kernel, KernelShape};
use crate::weight::Weight;

/// A longer sum is a table of pairs, whose terms are not compared with each other.
const MOST_TERMS: usize = 256;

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
        (Rational(one), Rational(other)) => match (one.build_if_small(), other.build_if_small()) {
            (Ok(Some(one)), Ok(Some(other))) => one == other,
            _ => false,
        },
        (Sum(one), Sum(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .zip(other)
                    .all(|(one, other)| one.0 == other.0 && are_alike(&one.1, &other.1))
        }
        (Hadamard(one), Hadamard(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .zip(other)
                    .all(|(one, other)| one.1 == other.1 && are_alike(&one.0, &other.0))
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
