//! Algorithms that give a machine other states. They keep the weight of each pair of strings, but
//! not always the paths.

use std::sync::Arc;

use crate::api::{Item, Result, Text};
use crate::base::{Error, Failure, limits};
use crate::machine::{Machine, Typed};
use crate::strings::{Disallowing, Flagged, Side, StringMachine, Transducer};
use crate::symbol::Tokens;
use crate::trees::{Grammar, TreeMachine};
use crate::weight::{Number, Semiring, SemiringKind, Weight, with_weight};

impl Machine {
    /// Returns the states of a string machine. `operation` says, in the error, what needs them.
    pub(super) fn built<W: Weight>(&self, operation: &'static str) -> Result<Arc<Transducer<W>>> {
        Ok(self.string_machine::<W>(operation)?.build()?)
    }

    /// Does as [`Self::built`] does, but leaves the flags in it.
    pub(super) fn built_with_flags<W: Weight>(
        &self,
        operation: &'static str,
    ) -> Result<Flagged<W>> {
        Ok(self.string_machine::<W>(operation)?.build_with_flags()?)
    }

    /// Makes the result of an algorithm that may merge a tag into a class, and which must still cut
    /// text as this machine does.
    fn merged_result<W: Weight>(&self, merged: impl Into<StringMachine<W>>) -> Result<Self> {
        let merged = merged.into();
        if self.tokens() != Tokens::Longest {
            return Ok(self.result(merged));
        }
        Ok(self.result(merged.naming_words_of(&self.string_machine::<W>("merging")?)?))
    }

    /// Returns a string machine in which each symbol that is named like a flag diacritic, such as
    /// `@U.case.nom@`, is one.
    pub fn with_flags(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            let symbols = self.built_with_flags::<W>("`flags`")?.to_symbols(Disallowing::WhatIsSet);
            let flagged = Flagged::of_symbols(symbols.into(), Disallowing::WhatIsSet)?;
            Ok(self.result(StringMachine::from(flagged)))
        })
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

    /// Returns a string machine with no transition that neither reads nor writes, but for its flags.
    pub fn remove_epsilon(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            let built = self.built_with_flags::<W>("`rmepsilon`")?;
            Ok(self.result(StringMachine::from(built.remove_epsilon()?)))
        })
    }

    /// Returns the rules of a tree automaton, or `None` if this is no tree machine. `role` says, in the
    /// error, which operand must not be a transducer.
    pub(super) fn tree_automaton<W: Weight>(
        &self,
        role: &'static str,
    ) -> Result<Option<Arc<Grammar<W>>>> {
        match self.typed::<W>()? {
            Typed::Tree(machine) if machine.is_automaton() => Ok(Some(machine.build()?)),
            Typed::Tree(_) => Err(Failure::NotAcceptor(role).into()),
            _ => Ok(None),
        }
    }

    /// Returns a string machine with one path for each input, or a tree automaton with one run from
    /// the leaves up for each tree. Fails with the reason if there is none.
    pub fn determinize(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(match self.tree_automaton::<W>("a tree machine that is determinized")? {
                Some(automaton) => self.result(TreeMachine::from(automaton.determinize()?)),
                None => {
                    let built = self.built::<W>("`determinize`")?;
                    self.merged_result(built.deterministic(&limits::SUBSET_SIZE)?)?
                }
            })
        })
    }

    /// Returns the deterministic string machine or tree automaton with the fewest states. A string
    /// machine that cannot be determinized is optimized.
    pub fn minimize(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            Ok(match self.tree_automaton::<W>("a tree machine that is minimized")? {
                Some(automaton) => self.result(TreeMachine::from(automaton.minimize()?)),
                None => {
                    let built = self.built_with_flags::<W>("`minimize`")?;
                    self.merged_result(built.minimize()?)?
                }
            })
        })
    }

    /// Returns a smaller string machine, as far as that can be had quickly.
    pub fn optimize(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| {
            self.merged_result::<W>(self.string_machine::<W>("`optimize`")?.optimize()?)
        })
    }

    /// Returns a machine with the same paths or derivations, and its weights moved towards the start.
    pub fn push_weights(&self) -> Result<Self> {
        with_weight!(self.semiring(), |W| Ok(match self.typed::<W>()? {
            Typed::Tree(machine) =>
                self.result(TreeMachine::from(machine.build()?.push_weights()?)),
            other => self.result(other.string("`push`")?.build_with_one_unknown()?.push_weights()?),
        }))
    }

    /// Returns a tree machine in which the weights of each state's rules sum to one, as probabilities.
    pub(super) fn normalize_by_state(&self) -> Result<Self> {
        let real = self.convert(Semiring::new(SemiringKind::Real, self.semiring().is_exact()))?;
        let normalized = with_weight!(real.semiring(), |W| match real.typed::<W>()? {
            Typed::Tree(machine) => real.result(TreeMachine::from(machine.build()?.normalize()?)),
            _ => unreachable!("only a tree machine is normalized by state"),
        });
        normalized.convert(self.semiring())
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

    /// Finds a string or a tree that two acceptors weigh differently. There is none exactly if they
    /// are equivalent.
    pub fn counterexample(&self, other: &Self) -> Result<Option<Item>> {
        const OPERATION: &str = "an equivalence test with a string machine";
        const ROLE: &str = "each side of an equivalence test";
        with_weight!(self.semiring(), |W| {
            if let Some(first) = self.tree_automaton::<W>(ROLE)?
                && let Some(second) = other.tree_automaton::<W>(ROLE)?
            {
                return Ok(first.counterexample(&second)?.map(Item::from));
            }
            let first = self.built_acceptor::<W>(OPERATION, ROLE)?;
            let found = first.counterexample(&*other.built_acceptor(OPERATION, ROLE)?)?;
            Ok(found.map(|symbols| Text::of_symbols(symbols).shown(self.tokens()).into()))
        })
    }
}
