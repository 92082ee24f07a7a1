//! What foma and HFST have in common, whatever the file: the special symbols that they took from
//! Xerox's tools, and machines whose labels are numbers in an alphabet.

mod net;
mod trimness;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::net::{Costs, Net};
use super::LoadOptions;
use crate::base::Error;
use crate::machine::{Machine, Typed};
use crate::strings::{Disallowing, Flagged, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol, Tokens};
use crate::weight::Weight;

/// foma and HFST write ε as the first of these in text, and read both.
pub const EPSILONS: [&str; 2] = ["@0@", "@_EPSILON_SYMBOL_@"];

/// This stands for any symbol that the machine does not name, copied.
pub const IDENTITY: &str = "@_IDENTITY_SYMBOL_@";

/// This stands for any symbol that the machine does not name. On both sides, it stands for two
/// different ones.
pub const UNKNOWN: &str = "@_UNKNOWN_SYMBOL_@";

/// Tells whether a name is that of a flag diacritic, such as `@U.case.nom@`.
pub fn is_flag(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [b'@', b'P' | b'N' | b'R' | b'D' | b'C' | b'U' | b'E', b'.', _, .., b'@']
    )
}

/// What one side of a transition names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Letter {
    /// It names this symbol, which may be ε.
    Named(Symbol),
    /// It is [`IDENTITY`].
    Identity,
    /// It is [`UNKNOWN`].
    Unknown,
}

impl Letter {
    /// Returns the letter with a name, if it stands for the symbols that a machine does not name.
    pub fn open(name: &str) -> Option<Self> {
        match name {
            IDENTITY => Some(Self::Identity),
            UNKNOWN => Some(Self::Unknown),
            _ => None,
        }
    }
}

/// The symbols that a machine does not name.
#[derive(Clone, Copy)]
pub struct Others(pub Label);

impl Others {
    /// Takes all symbols but some.
    pub fn than(named: impl Iterator<Item = Symbol>) -> Self {
        let named = Class::of_symbols(named.filter(|&symbol| symbol != Symbol::EPSILON));
        Self(Label::of_class(Class::any().difference(&named)).unwrap_or(Label::ANY))
    }

    /// Makes a transition. Its state then needs [`Self::absorb_copies`].
    #[inline]
    pub fn transition<W>(
        self,
        input: Letter,
        output: Letter,
        weight: W,
        next: StateId,
    ) -> Transition<W> {
        let label =
            |letter| if let Letter::Named(symbol) = letter { symbol.into() } else { self.0 };
        let is_copy = input == Letter::Identity && output == Letter::Identity;
        let output = if is_copy { Label::COPY } else { label(output) };
        Transition { input: label(input), output, weight, next }
    }

    /// Completes the transitions of one state, or returns the position of one that cannot be had.
    ///
    /// Two unknown symbols on one transition differ, which no pair of classes can say. But such a
    /// transition and a copy beside it, with the same weight, together are a pair of classes. So
    /// each takes one copy with it.
    pub fn absorb_copies<W: PartialEq>(
        self,
        leaving: &mut Vec<Transition<W>>,
    ) -> Result<(), usize> {
        let is_pair = |own: &Transition<W>| own.input == self.0 && own.output == self.0;
        if !leaving.iter().any(is_pair) {
            return Ok(());
        }
        let mut copies: FxHashMap<StateId, Vec<usize>> = FxHashMap::default();
        for (at, copy) in leaving.iter().enumerate().filter(|(_, own)| own.output == Label::COPY) {
            copies.entry(copy.next).or_default().push(at);
        }
        let mut is_kept = vec![true; leaving.len()];
        for (at, pair) in leaving.iter().enumerate().filter(|(_, own)| is_pair(own)) {
            let beside = copies.entry(pair.next).or_default();
            let found = beside.iter().position(|&copy| leaving[copy].weight == pair.weight);
            is_kept[beside.swap_remove(found.ok_or(at)?)] = false;
        }
        let mut is_kept = is_kept.into_iter();
        leaving.retain(|_| is_kept.next() == Some(true));
        Ok(())
    }
}

/// Makes the error for a transition that [`Others::absorb_copies`] refuses.
pub fn different_unknowns() -> Error {
    Error::format("a transition between two different unknown symbols is not supported")
        .with_hint("restrict the machine to a known alphabet in its own tool")
}

/// Makes the machine of a trim transducer, in which symbols that are named like flags become flags.
/// It cuts text by longest match, as its own tool does, unless the user says otherwise.
pub fn machine<W: Weight>(
    transducer: Transducer<W>,
    disallowing: Disallowing,
    options: &LoadOptions,
) -> Result<Machine, Error> {
    let is_longest = options.tokens.is_none();
    let machine: StringMachine<W> = Flagged::of_symbols(Arc::new(transducer), disallowing)?.into();
    Ok(Machine::new(Typed::String(machine), is_longest.then_some(Tokens::Longest)))
}
