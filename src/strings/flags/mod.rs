//! Flag diacritics (Beesley and Karttunen, *Finite State Morphology*, chapter 7).
//!
//! A flag is a transition that reads and writes nothing, but sets or tests a *feature*. A path
//! counts only if all its tests succeed. So a machine with flags stands for its *expansion*, whose
//! states also hold the setting of each feature. That may be exponentially larger.
//!
//! Here a flag is a transition that reads nothing and writes the flag's label. Other algorithms take
//! it for a symbol, and so keep each path's flags in their order. That is all it takes to compose,
//! join, invert, project or optimize such machines. Only what is left after those is expanded, which
//! for a word composed with an analyser is little.
//!
//! Each operand of an operation keeps its own features, so the result means what the operation makes
//! of the expansions. [`flag`] says what flags do, [`symbols`] turns them into the symbols of other
//! tools and back, [`expansion`] removes them, and [`expression`] builds a whole expression.

mod expansion;
mod expression;
mod flag;
mod symbols;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use self::flag::{Action, Flag, Flags, Operation};
pub use self::flag::{Setting, UNSET};
pub use self::symbols::Disallowing;
use super::{Builder, Side, StateId, Transducer, Transition};
use crate::base::{Result, limits};
use crate::symbol::Label;
use crate::weight::Weight;

/// A transducer that may have flags. It is trim if they are ignored. Clones share it.
#[derive(Clone, Debug)]
pub struct Flagged<W> {
    /// The states and transitions, with each flag as an output.
    machine: Arc<Transducer<W>>,
    /// Every flag of the machine, and perhaps some that it has lost.
    flags: Arc<Flags>,
    /// The cache of [`Self::reading_flags`].
    reading_flags: Arc<OnceLock<Transducer<W>>>,
}

impl<W: Weight> From<Arc<Transducer<W>>> for Flagged<W> {
    /// Wraps a trim transducer without flags.
    fn from(machine: Arc<Transducer<W>>) -> Self {
        Self { machine, flags: Arc::default(), reading_flags: Arc::default() }
    }
}

impl<W: Weight> From<Transducer<W>> for Flagged<W> {
    /// Wraps a trim transducer without flags.
    fn from(machine: Transducer<W>) -> Self {
        Arc::new(machine).into()
    }
}

impl<W: Weight> Flagged<W> {
    /// Wraps a trim transducer in which each flag is the output of a transition that reads nothing.
    pub fn new(machine: Transducer<W>) -> Self {
        let silent = machine.all_transitions().iter().filter(|own| own.input.is_epsilon());
        let words = symbols::words(&mut silent.map(|transition| transition.output));
        let flags = words.into_iter().filter_map(Flag::of_label).collect();
        Self::with_flags(machine.into(), flags)
    }

    /// Wraps a transducer whose flags are among some.
    fn with_flags(machine: Arc<Transducer<W>>, flags: BTreeSet<Flag>) -> Self {
        Self { flags: Arc::new(Flags::new(flags)), ..machine.into() }
    }

    /// Wraps another transducer, which has no further flags.
    fn with_machine<V: Weight>(&self, machine: Transducer<V>) -> Flagged<V> {
        Flagged {
            machine: machine.into(),
            flags: self.flags.clone(),
            reading_flags: Arc::default(),
        }
    }

    /// Returns the states and transitions, in which each flag is an output.
    pub fn machine(&self) -> &Arc<Transducer<W>> {
        &self.machine
    }

    /// Returns the number of states plus the number of transitions.
    pub fn size(&self) -> usize {
        self.machine.size()
    }

    /// Returns its flags.
    pub fn flags(&self) -> &Flags {
        &self.flags
    }

    /// Whether it may have a flag.
    pub fn has_flags(&self) -> bool {
        self.flags.feature_count > 0
    }

    /// Whether a transition is a flag.
    #[inline]
    fn is_flag(&self, transition: &Transition<W>) -> bool {
        transition.input.is_epsilon() && self.flags.action(transition.output).is_some()
    }

    /// Returns the transitions that are no flags.
    pub fn plain_transitions(&self) -> impl Iterator<Item = &Transition<W>> {
        self.machine.all_transitions().iter().filter(|transition| !self.is_flag(transition))
    }

    /// Whether every transition but the flags writes just what it reads.
    pub fn is_acceptor(&self) -> bool {
        self.plain_transitions().all(Transition::is_identity)
    }

    /// Returns the machine with each flag as an input, where a later machine does not see it.
    fn reading_flags(&self) -> &Transducer<W> {
        if !self.has_flags() {
            return &self.machine;
        }
        self.reading_flags.get_or_init(|| {
            self.machine.map_transitions(|transition| {
                if self.is_flag(transition) { transition.inverse() } else { transition.clone() }
            })
        })
    }

    /// Makes an output again of each of these flags that some other machine has as an input.
    fn writing_flags(&self, machine: Transducer<W>) -> Transducer<W> {
        if !self.has_flags() {
            return machine;
        }
        machine.into_mapped(|transition| match self.flags.action(transition.input) {
            Some(_) => transition.relabeled(Label::EPSILON, transition.input),
            None => transition.clone(),
        })
    }

    /// Swaps the input and the output.
    pub fn inverse(&self) -> Self {
        self.with_machine(self.machine.map_transitions(|transition| {
            if self.is_flag(transition) { transition.clone() } else { transition.inverse() }
        }))
    }

    /// Returns the acceptor of one side, summed over the other.
    pub fn project(&self, side: Side) -> Result<Self> {
        let machine = if side == Side::Input { self.reading_flags() } else { &self.machine };
        match machine.project(side) {
            Ok(projected) => Ok(self.with_machine(self.writing_flags(projected))),
            // The sum may be infinite only on paths that the flags bar.
            Err(_) if self.has_flags() => Ok(self.expand()?.project(side)?.into()),
            Err(failure) => Err(failure),
        }
    }

    /// Returns the same machine with other weights. `convert` is not applied to zero.
    pub fn map_weights<V: Weight>(&self, convert: &dyn Fn(&W) -> Result<V>) -> Result<Flagged<V>> {
        Ok(self.with_machine(self.machine.map_weights(convert)?))
    }

    /// Composes a transducer without flags onto one side, and expands the result.
    pub fn restrict(&self, side: Side, other: &Transducer<W>) -> Result<Transducer<W>> {
        let restricted = match side {
            Side::Input => other.compose(&self.machine)?,
            Side::Output => self.writing_flags(self.reading_flags().compose(other)?),
        };
        if !self.has_flags() {
            return Ok(restricted);
        }
        self.with_machine(restricted).expansion((&limits::SUBSET_SIZE).into())
    }

    /// Returns the composition, unless it outgrows a limit. The flags of each side are silent moves
    /// to the other.
    pub fn compose_within(&self, right: &Self, limit: limits::Cap) -> Result<Self> {
        let right = right.apart_from(&self.flags);
        let both = self.writing_flags(self.reading_flags().compose_within(&right.machine, limit)?);
        Ok(match (self.has_flags(), right.has_flags()) {
            (true, true) => Self::with_flags(both.into(), &self.flags.all | &right.flags.all),
            (true, false) => self.with_machine(both),
            (false, _) => right.with_machine(both),
        })
    }

    /// Returns the same machine, in which no feature has the name of one of some others.
    fn apart_from(&self, others: &Flags) -> Self {
        if others.all.is_empty() || self.flags.features().is_disjoint(&others.features()) {
            return self.clone();
        }
        let suffix = others.fresh_suffix();
        let mut labels = FxHashMap::default();
        let mut renamed = BTreeSet::new();
        for flag in &self.flags.all {
            let new = flag.with_suffix(&suffix);
            labels.insert(flag.label(), new.label());
            renamed.insert(new);
        }
        let machine = self.machine.map_transitions(|transition| {
            let output = labels.get(&transition.output).unwrap_or(&transition.output);
            transition.relabeled(transition.input, *output)
        });
        Self::with_flags(machine.into(), renamed)
    }

    /// Returns the same machine, whose paths begin by clearing its features. It may then follow any
    /// other, or itself.
    pub fn starting_afresh(&self) -> Result<Self> {
        if !self.has_flags() {
            return Ok(self.clone());
        }
        let mut builder = Builder::with_states(1);
        let end = StateId(0);
        builder.add_final(end, W::one());
        let mut start = builder.embed(&self.machine, end)?;
        let mut flags = self.flags.all.clone();
        for feature in self.flags.features() {
            let clear = Flag::new(Operation::Clear, feature, "");
            let before = builder.add_state();
            builder.add(before, Transition::new(Label::EPSILON, clear.label(), W::one(), start));
            start = before;
            flags.insert(clear);
        }
        builder.initial.push((start, W::one()));
        Ok(Self::with_flags(builder.finish().trim().into(), flags))
    }

    /// Merges states in such a way that every path stays one of its own.
    pub fn reduce(&self) -> Self {
        self.with_machine(self.machine.reduce())
    }

    /// Removes the transitions that neither read nor write, apart from the flags.
    pub fn remove_epsilon(&self) -> Result<Self> {
        Ok(self.with_machine(self.machine.remove_epsilon(&limits::TRANSDUCER_SIZE)?))
    }

    /// Minimizes its expansion or, if that is large, optimizes it with its flags.
    pub fn minimize(&self) -> Result<Self> {
        match self.expand_if_small()? {
            Some(expanded) => Ok(expanded.minimize()?.into()),
            None => self.optimize(),
        }
    }

    /// Makes it smaller as [`Transducer::optimize`] does, with its flags as symbols.
    pub fn optimize(&self) -> Result<Self> {
        // Determinizing would find a flag in each open class.
        if self.has_flags() && self.machine.has_classes() {
            return Ok(self.with_machine(self.machine.merge_alike().reduce()));
        }
        Ok(self.with_machine(self.machine.optimize()?))
    }
}
