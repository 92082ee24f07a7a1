//! One part of a cascade, prepared for many lines.

use std::sync::{Arc, OnceLock};

use super::backoff::Backoff;
use super::search::{Lookup, Outcome, Scratch, Search};
use super::{Beam, Flagged, Side, Transducer};
use crate::base::{Result, limits};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A part of a cascade.
pub enum Stage<W> {
    /// One or more ordinary machines, composed.
    Machine(Box<Indexed<W>>),
    /// A back-off model, and whether it has a negative weight.
    Model { model: Arc<Backoff<W>>, is_signed: bool },
}

/// A transducer with its indexes, each of which is made when a line first needs it.
pub struct Indexed<W> {
    /// The transducer.
    flagged: Flagged<W>,
    /// The search in its expansion, unless that is large.
    search: OnceLock<Option<Search<W>>>,
    /// The walk through its paths, unless it has a negative weight, so that they cannot be ranked.
    lookup: OnceLock<Option<Lookup<W>>>,
}

impl<W: Weight> Indexed<W> {
    /// Returns the search for the best path, if there can be one.
    #[inline]
    fn search(&self) -> Option<&Search<W>> {
        if let Some(known) = self.search.get() {
            return known.as_ref();
        }
        // A stop is not remembered, and the general algorithms then report it.
        let expanded = self.flagged.expand_if_small().ok()?;
        limits::proceed().ok()?;
        self.search.get_or_init(|| expanded.map(Search::new)).as_ref()
    }
}

impl<W: Weight> Stage<W> {
    /// Takes an ordinary machine.
    pub fn new(flagged: Flagged<W>) -> Self {
        Self::Machine(Box::new(Indexed {
            flagged,
            search: OnceLock::new(),
            lookup: OnceLock::new(),
        }))
    }

    /// Returns its transducer, unless it is a back-off model.
    pub fn machine(&self) -> Option<&Transducer<W>> {
        if let Self::Machine(own) = self { Some(own.flagged.machine()) } else { None }
    }

    /// Whether it is known that none of its paths weighs more than one.
    pub fn cannot_gain(&self) -> bool {
        matches!(self, Self::Machine(own) if own.search().is_some_and(|search| !search.can_gain))
    }

    /// Returns the walk through all its paths, if there can be one.
    #[inline]
    pub fn lookup(&self) -> Option<&Lookup<W>> {
        let Self::Machine(own) = self else { return None };
        let index =
            || (!own.flagged.machine().is_signed()).then(|| Lookup::new(own.flagged.clone()));
        own.lookup.get_or_init(index).as_ref()
    }

    /// Finds the best path that reads an input.
    #[inline]
    pub fn best<'a>(&'a self, input: &[Symbol], scratch: &mut Scratch<'a, W>) -> Outcome<W> {
        match self {
            Self::Machine(own) => {
                own.search().map_or(Outcome::Undecided, |search| search.best(input, scratch))
            }
            Self::Model { is_signed: true, .. } => Outcome::Undecided,
            Self::Model { model, .. } => match model.weigh(input) {
                Ok(weight) => Outcome::Found { weight, output: input.into(), is_only: true },
                Err(read) => Outcome::Stuck(read),
            },
        }
    }

    /// Returns the part of a lattice's composition with it that lies within a beam. It has no flags.
    pub fn after(&self, lattice: &Transducer<W>, beam: &mut Beam) -> Result<Transducer<W>> {
        let own = match self {
            Self::Machine(own) => own,
            Self::Model { model, .. } => return model.after(lattice, beam),
        };
        match own.search() {
            None => own.flagged.restrict(Side::Input, lattice),
            // Where all paths tie, a beam would only cost time.
            Some(search) if search.is_unweighted && lattice.is_unweighted() => {
                lattice.compose(search.machine())
            }
            Some(search) => lattice.compose_in_beam(search.machine(), beam),
        }
    }
}
