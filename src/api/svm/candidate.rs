//! A kernel that something is to be learnt with.

use crate::api::{Data, Result};
use crate::base::{Error, Failure};
use crate::kernel::pds::{Verdict, Witness};
use crate::kernel::{Kernel, Operand};
use crate::machine::Machine;
use crate::weight::{Real, Weight};

/// A kernel in the real semiring, with what to call it in messages.
#[derive(Clone)]
pub struct Candidate {
    name: String,
    /// The kernel, in floating point.
    machine: Machine,
    /// The same, as the solvers take it.
    pub(in crate::api) kernel: Kernel<Real>,
}

/// What a kernel makes of some data.
pub(super) struct Checked {
    /// The records as the kernel takes them.
    pub operands: Vec<Operand<Real>>,
    /// Whether the kernel is known not to be PDS.
    pub is_refuted: bool,
}

impl Candidate {
    /// Names a kernel, which must be in the real semiring. An exact one is converted to floating
    /// point.
    pub fn new(name: impl Into<String>, kernel: &Machine) -> Result<Self> {
        if !kernel.semiring().is_real() {
            let failure = Failure::NeedsReal {
                operation: "learning",
                semiring: kernel.semiring().to_string(),
            };
            return Err(
                Error::from(failure).with_hint("convert(K, \"real\") changes a kernel's semiring")
            );
        }
        let machine = kernel.convert(Real::SEMIRING)?;
        Ok(Self { name: name.into(), kernel: machine.kernel("learning")?, machine })
    }

    /// Returns its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns its kernel.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Returns the first of some kernels, if there is one and all cut their data alike.
    pub fn first(candidates: &[Self]) -> Result<&Self> {
        let first =
            candidates.first().ok_or_else(|| Error::argument("the list of kernels is empty"))?;
        if candidates.iter().any(|other| other.machine.tokens() != first.machine.tokens()) {
            return Err(Error::argument("some of these kernels read characters, and some words")
                .with_hint("choose one with ⟦tokens⟧"));
        }
        Ok(first)
    }

    /// Returns some records as the kernel takes them.
    pub(in crate::api) fn operands(&self, data: &Data) -> Result<Vec<Operand<Real>>> {
        data.operands(&self.kernel, self.machine.tokens())
    }

    /// Refuses a kernel that cannot match the data, or that is not symmetric.
    pub(super) fn check(&self, data: &Data) -> Result<Checked> {
        let operands = self.operands(data)?;
        data.check_for(&self.machine)?;
        match self.kernel.brief_pds() {
            Verdict::Refuted(Witness::Asymmetric(..)) => Err(Failure::Asymmetric.into()),
            verdict => Ok(Checked { operands, is_refuted: matches!(verdict, Verdict::Refuted(_)) }),
        }
    }
}
