//! Whether a kernel is positive definite symmetric: on a sample, and on all strings.

mod like_terms;
mod matrix;
mod proof;
mod sample;
mod search;

use super::{Kernel, Operand};
use crate::base::Result;
use crate::weight::{Number, Rational, Weight};

pub use proof::Theorem;

/// The steps that one sample of a brief search may take.
const BRIEF_WORK: usize = 5_000_000;

/// Why a matrix is not symmetric and positive semi-definite.
#[derive(Clone, Debug, PartialEq)]
pub enum Witness<T> {
    /// Two operands x and y, with the different values K(x, y) and K(y, x).
    Asymmetric([T; 2], [Number; 2]),
    /// A vector c, without its zeros, and the negative value cᵀKc.
    Negative(Vec<(T, Rational)>, Number),
}

impl<T> Witness<T> {
    /// Returns the same witness with other names for its operands.
    pub fn map<U>(self, mut name: impl FnMut(T) -> U) -> Witness<U> {
        match self {
            Self::Asymmetric(pair, values) => Witness::Asymmetric(pair.map(name), values),
            Self::Negative(vector, value) => {
                let named = vector.into_iter().map(|(operand, entry)| (name(operand), entry));
                Witness::Negative(named.collect(), value)
            }
        }
    }
}

/// What is known of a kernel on all strings.
#[derive(Clone, Debug)]
pub enum Verdict<T> {
    /// It is PDS, by these theorems.
    Proved(Vec<Theorem>),
    /// It is not PDS.
    Refuted(Witness<T>),
    /// Neither is shown. The text says why there is no proof, and what was searched for a witness.
    Unknown(String),
}

impl<W: Weight> Kernel<W> {
    /// Returns the verdict for all strings. A witness's strings are given as text.
    pub fn pds(&self) -> Verdict<String> {
        self.verdict(usize::MAX)
    }

    /// Returns the verdict after a search that is small beside any training, unless the expression
    /// leaves even its symmetry in doubt.
    pub fn brief_pds(&self) -> Verdict<String> {
        self.verdict(if self.is_symmetric() { BRIEF_WORK } else { usize::MAX })
    }

    /// Returns the verdict, from samples whose matrices take at most about `most_work` steps each.
    fn verdict(&self, most_work: usize) -> Verdict<String> {
        let obstacle = match proof::prove(self) {
            Ok(theorems) => return Verdict::Proved(theorems),
            Err(obstacle) => obstacle,
        };
        match search::refute(self, most_work) {
            Ok(witness) => Verdict::Refuted(witness),
            Err(searched) => Verdict::Unknown(format!("{obstacle}\n{searched}")),
        }
    }

    /// Tells why the Gram matrix of a sample is not symmetric and positive semi-definite, if it is
    /// not. The matrix is not computed if a proof covers the sample.
    pub fn refute_on(&self, sample: &[Operand<W>]) -> Result<Option<Witness<usize>>> {
        let fits = |operand: &Operand<W>| {
            if self.compares_trees() {
                operand.tree().is_ok() && self.machines().is_empty()
            } else {
                operand.as_string().is_some()
            }
        };
        if sample.iter().all(fits) && proof::prove(self).is_ok() {
            return Ok(None);
        }
        sample::find_witness(self, sample)
    }
}
