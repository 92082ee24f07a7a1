//! Algorithms that give a machine other states. They keep the weight of each pair of strings, but
//! not always the paths.

use std::sync::Arc;

use crate::api::{Result, Text};
use crate::base::{Error, limits};
use crate::machine::{Machine, Typed};
use crate::strings::{Side, Transducer};
use crate::weight::{Number, Weight, with_weight};

impl Machine {
    /// Returns the states of a string machine. `operation` says, in the error, what needs them.
    pub(super) fn built<W: Weight>(&self, operation: &'static str) -> Result<Arc<Transducer<W>>> {
        Ok(self.string_machine::<W>(operation)?.build()?)
    }

    /// Returns the states of a string acceptor. `role` says, in the error, which operand must be
    /// one.
    pub(in crate::api) fn built_acceptor<W: Weight>(
        &self,
        operation: &'static str,
        role: &'static str,
    ) -> Result<Arc<Transducer<W>>> {
        Ok(self.string_machine::<W>(operation)?.require_acceptor(role)?.build()?)
    }

    /// Returns a string machine with no transition that neither reads nor writes.
    pub fn remove_epsilon(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(self
                .result(self.built::<W>("`rmepsilon`")?.remove_epsilon(&limits::TRANSDUCER_SIZE)?))
        })
    }

    /// Returns a string machine with one path for each input, or fails with the reason that there
    /// is none.
    pub fn determinize(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(self.result(self.built::<W>("`determinize`")?.deterministic(&limits::SUBSET_SIZE)?))
        })
    }

    /// Returns the deterministic string machine with the fewest states. One that cannot be
    /// determinized is optimized.
    pub fn minimize(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.built::<W>("`minimize`")?.minimize()?)
        ))
    }

    /// Returns a smaller string machine, as far as that can be had quickly.
    pub fn optimize(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.string_machine::<W>("`optimize`")?.optimize()?)
        ))
    }

    /// Returns a string machine with the same paths, and its weights moved towards the start.
    pub fn push_weights(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(self
            .result(self.string_machine::<W>("`push`")?.build_with_one_unknown()?.push_weights()?)))
    }

    /// Returns the acceptor that gives weight one to each string that some path of a string machine
    /// reads.
    pub fn inputs(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(
            self.result(self.built::<W>("`inputs`")?.support(Side::Input)?)
        ))
    }

    /// Keeps only the transitions or rules of the derivations that weigh at least the best times a
    /// threshold.
    pub fn prune(&self, threshold: &Number) -> Result<Self> {
        fn pruned<W: Weight>(machine: &Typed<W>, threshold: &Number) -> Result<Typed<W>> {
            let threshold = W::from_number(threshold)?;
            if threshold.rank(&W::one()).is_gt() || threshold.is_negative() {
                return Err(Error::argument(
                    "the threshold must lie between 0 and 1, or be a cost of at least 0",
                ));
            }
            Ok(match machine {
                Typed::Tree(machine) => Typed::Tree(machine.form()?.prune(&threshold)?.into()),
                other => other.string("`prune`")?.build()?.prune(&threshold)?.into(),
            })
        }
        with_weight!(self.semiring(), |W| Ok(self.result(pruned::<W>(self.typed()?, threshold)?)))
    }

    /// Finds a string that two acceptors weigh differently. There is none exactly if they are
    /// equivalent.
    pub fn counterexample(&self, other: &Self) -> Result<Option<Text>> {
        const OPERATION: &str = "an equivalence test";
        const ROLE: &str = "each side of an equivalence test";
        let found = with_weight!(self.semiring(), |W| {
            self.built_acceptor::<W>(OPERATION, ROLE)?
                .counterexample(&*other.built_acceptor(OPERATION, ROLE)?)?
        });
        Ok(found.map(Text::of_symbols))
    }
}
