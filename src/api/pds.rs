//! Whether a kernel is positive definite symmetric (PDS).

use std::fmt;

use super::{Data, Item, Result};
use crate::base::counted;
use crate::kernel::pds;
use crate::machine::Machine;
use crate::weight::{Number, with_weight};

/// Whether a kernel is PDS on all strings. It prints as one word, with the reasons on the lines
/// below.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It is, by these theorems.
    Proved(Vec<String>),
    /// It is not.
    Refuted(Witness),
    /// No theorem applies and no witness was found. This says why, and what was searched.
    Unknown(String),
}

/// Why a kernel is not PDS. Its items are given as text.
#[derive(Clone, Debug)]
pub enum Witness {
    /// K(x, y) is not K(y, x).
    Asymmetric {
        /// The first item.
        x: String,
        /// The second item.
        y: String,
        /// K(x, y).
        forward: Number,
        /// K(y, x).
        backward: Number,
    },
    /// There is a vector c for which cᵀKc is negative.
    Negative {
        /// The items at which c is not zero, each with its coefficient.
        vector: Vec<(String, Number)>,
        /// The value of cᵀKc.
        value: Number,
    },
}

impl From<pds::Witness<String>> for Witness {
    fn from(witness: pds::Witness<String>) -> Self {
        match witness {
            pds::Witness::Asymmetric([x, y], [forward, backward]) => {
                Self::Asymmetric { x, y, forward, backward }
            }
            pds::Witness::Negative(vector, value) => {
                let vector = vector
                    .into_iter()
                    .map(|(item, coefficient)| (item, Number::Exact(coefficient)))
                    .collect();
                Self::Negative { vector, value }
            }
        }
    }
}

impl Verdict {
    /// Returns `proved`, `refuted` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Proved(_) => "proved",
            Self::Refuted(_) => "refuted",
            Self::Unknown(_) => "unknown",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut lines = Vec::new();
        match self {
            Self::Proved(theorems) => lines.clone_from(theorems),
            Self::Unknown(reason) => lines.extend(reason.lines().map(String::from)),
            Self::Refuted(Witness::Asymmetric { x, y, forward, backward }) => {
                lines.push("K is not symmetric:".into());
                lines.push(format!("K({x}, {y}) = {forward}"));
                lines.push(format!("K({y}, {x}) = {backward}"));
            }
            Self::Refuted(Witness::Negative { vector, value }) => {
                lines.push(format!("cᵀKc = {value} < 0 for this vector c:"));
                lines.extend(
                    vector.iter().map(|(item, coefficient)| {
                        format!("{:>6}  {item}", coefficient.to_string())
                    }),
                );
            }
        }
        f.write_str(self.name())?;
        for line in lines {
            write!(f, "\n  {line}")?;
        }
        Ok(())
    }
}

impl Machine {
    /// Proves or refutes that this kernel is PDS on all strings. The matrix of some data is
    /// searched for a witness too.
    pub fn pds(&self, data: Option<&Data>) -> Result<Verdict> {
        if let Some(data) = data
            && let Some(witness) = self.refute_on(data)?
        {
            return Ok(Verdict::Refuted(witness));
        }
        let verdict = with_weight!(self.semiring(), |W| self.kernel::<W>("`pds`")?.pds());
        // A search that was stopped has found nothing.
        crate::base::limits::proceed()?;
        Ok(match (verdict, data) {
            (pds::Verdict::Proved(theorems), _) => {
                Verdict::Proved(theorems.iter().map(ToString::to_string).collect())
            }
            (pds::Verdict::Refuted(witness), _) => Verdict::Refuted(witness.into()),
            (pds::Verdict::Unknown(reason), None) => Verdict::Unknown(reason),
            (pds::Verdict::Unknown(reason), Some(data)) => {
                let records = counted(data.len(), "given record");
                Verdict::Unknown(format!(
                    "{reason}\nThe matrix of the {records} is positive semi-definite."
                ))
            }
        })
    }

    /// Decides exactly whether this kernel's matrix on some data is symmetric and positive
    /// semi-definite.
    ///
    /// Returns the reason if it is not.
    pub fn refute_on(&self, data: &Data) -> Result<Option<Witness>> {
        let witness = with_weight!(self.semiring(), |W| {
            let kernel = self.kernel::<W>("`pds`")?;
            kernel.refute_on(&data.operands(&kernel, self.tokens())?)?
        });
        let name = |at: usize| match &data.items()[at] {
            Item::Text(text) => text.quoted(),
            Item::Tree(_) | Item::Lattice(_) => data.origins()[at].to_string(),
        };
        Ok(witness.map(|witness| witness.map(name).into()))
    }
}
