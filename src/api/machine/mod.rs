//! The methods of [`Machine`]. Each picks the instance of a generic algorithm that fits the
//! machine's semiring.

mod algorithms;
mod alignments;
mod build;
mod describe;
mod files;
mod kernels;
mod ngrams;
mod operators;
mod queries;

pub use alignments::TextPair;
pub use build::case_mapping;
pub use describe::{Description, MachineKind};
pub use files::TreebankOptions;
pub use kernels::Feature;

use super::Result;
use crate::machine::{Machine, Typed};
use crate::strings::StringMachine;
use crate::weight::Weight;

impl Machine {
    /// Returns it as a string machine. `operation` says, in the error, what needs one.
    pub(crate) fn string_machine<W: Weight>(
        &self,
        operation: &'static str,
    ) -> Result<StringMachine<W>> {
        Ok(self.typed::<W>()?.string(operation)?)
    }

    /// Makes a machine that does not say how its data is cut.
    fn of<W: Weight>(typed: impl Into<Typed<W>>) -> Self {
        Self::new(typed.into(), None)
    }

    /// Makes a result that cuts its data as this machine does.
    fn result<W: Weight>(&self, typed: impl Into<Typed<W>>) -> Self {
        Self::new(typed.into(), self.tokens)
    }

    /// Makes a result that cuts its data as this machine does or, if that was never said, as
    /// another does.
    fn joint_result<W: Weight>(&self, other: &Self, typed: impl Into<Typed<W>>) -> Self {
        Self::new(typed.into(), self.tokens.or(other.tokens))
    }
}
