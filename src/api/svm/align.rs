//! Learning a kernel as a weighted sum of others.

use super::Candidate;
use crate::api::{Labelled, Result};
use crate::base::Error;
use crate::base::context::Meter;
use crate::learn;
use crate::machine::Machine;

/// The part that one kernel has in a learnt sum.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KernelWeight {
    /// Its factor. Together the factors give K(x, x) a mean of one on the data.
    pub weight: f64,
    /// Its part of that mean.
    pub share: f64,
    /// Its alignment with the labels on its own.
    pub alignment: f64,
}

/// A weighted sum of kernels that is most like some labels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Alignment {
    /// The sum.
    pub kernel: Machine,
    /// Its alignment with the labels.
    pub alignment: f64,
    /// The part of each kernel, in their order.
    pub parts: Vec<KernelWeight>,
}

/// Finds weights of at least zero for some kernels, by the centred alignment of Cortes, Mohri and
/// Rostamizadeh.
///
/// No matrix is held. The kernels are taken as they are, not normalized.
pub fn align(candidates: &[Candidate], examples: &Labelled) -> Result<Alignment> {
    Candidate::first(candidates)?;
    if examples.weights.iter().any(|&weight| weight != 1.0) {
        return Err(Error::argument("alignment takes no weights of records"));
    }
    let mut operands = Vec::new();
    for candidate in candidates {
        let checked = candidate.check(examples.data())?;
        if checked.is_refuted {
            let message = format!("{} is not PDS, so a sum with it need not be", candidate.name());
            return Err(Error::argument(message).with_hint("`pds` shows why"));
        }
        operands = checked.operands;
    }
    let kernels: Vec<_> = candidates.iter().map(|candidate| candidate.kernel.clone()).collect();
    let meter = Meter::start(operands.len());
    let found = learn::align(&kernels, &operands, &examples.targets, |rows| meter.advance(rows))?;
    let mut terms = Vec::new();
    let mut parts = Vec::new();
    for (at, candidate) in candidates.iter().enumerate() {
        let weight = found.weights[at];
        parts.push(KernelWeight { weight, share: found.shares[at], alignment: found.alone[at] });
        if weight > 0.0 {
            terms.push(candidate.machine().scale(&weight.into())?);
        }
    }
    Ok(Alignment { kernel: Machine::sum(&terms)?, alignment: found.combined, parts })
}
