//! What foma and HFST have in common, whatever the file: the special symbols that they took from
//! Xerox's tools, and machines whose labels are numbers in an alphabet.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::LoadOptions;
use crate::base::{Error, Groups, limits};
use crate::machine::{Machine, Typed};
use crate::strings::{Disallowing, Flagged, Side, StateId, StringMachine, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol, Tokens};
use crate::weight::{Cost, Weight, with_weight};

/// foma and HFST write ε as the first of these in text, and read both.
pub const EPSILONS: [&str; 2] = ["@0@", "@_EPSILON_SYMBOL_@"];

/// This stands for any symbol that the machine does not name, copied.
pub const IDENTITY: &str = "@_IDENTITY_SYMBOL_@";

/// This stands for any symbol that the machine does not name. On both sides, it stands for two
/// different ones.
pub const UNKNOWN: &str = "@_UNKNOWN_SYMBOL_@";

/// Only HFST's pattern matcher gives these symbols their meaning.
const OF_PATTERNS: [&str; 3] = ["@_DEFAULT_SYMBOL_@", "@PMATCH_ENTRY@", "@PMATCH_EXIT@"];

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

/// What the costs of a binary file are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Costs {
    /// The file has none, so it suits any semiring.
    Absent,
    /// They are weights of `tropical`.
    Tropical,
    /// They are weights of `log`.
    Log,
}

/// A machine of a binary file, which is given one state after another.
pub struct Net {
    /// Each number of the alphabet has its letter here.
    letters: Vec<Option<Letter>>,
    /// These symbols are not in the alphabet.
    others: Others,
    /// Each state has its final cost here, which is infinite if it is not final.
    finals: Vec<f32>,
    /// These leave the states so far.
    transitions: Groups<Transition<f32>>,
    /// These leave the state that is being read.
    leaving: Vec<Transition<f32>>,
}

impl Net {
    /// Starts with an alphabet of names and their numbers, and room for so many transitions.
    pub fn new(alphabet: &[(&str, u64)], transitions: usize) -> Result<Self, Error> {
        limits::within(transitions, &limits::TRANSDUCER_SIZE, "transitions in a string machine")?;
        let mut letters = Vec::new();
        let mut named = Vec::new();
        for &(name, number) in alphabet {
            if OF_PATTERNS.contains(&name) {
                return Err(Error::format(format!(
                    "the symbol `{name}` belongs to hfst-pmatch, whose patterns are not supported"
                )));
            }
            let letter = Letter::open(name).unwrap_or_else(|| {
                let is_epsilon = number == 0 || EPSILONS.contains(&name);
                let symbol = if is_epsilon { Symbol::EPSILON } else { Symbol::named(name) };
                named.push(symbol);
                Letter::Named(symbol)
            });
            let number = usize::try_from(number).unwrap_or(usize::MAX);
            limits::within(number, MOST_LETTERS, "symbols in an alphabet")?;
            letters.resize(letters.len().max(number + 1), None);
            letters[number] = Some(letter);
        }
        // foma lists ε only in some of the machines that have it.
        letters.resize(letters.len().max(1), None);
        letters[0] = Some(Letter::Named(Symbol::EPSILON));
        Ok(Self {
            letters,
            others: Others::than(named.into_iter()),
            finals: Vec::new(),
            transitions: Groups::with_capacity(transitions),
            leaving: Vec::new(),
        })
    }

    /// Adds a transition to the state that is being read, given the numbers of its labels.
    #[inline]
    pub fn add(&mut self, input: u32, output: u32, cost: f32, next: u32) -> Result<(), Error> {
        let letter = |number: u32| self.letters.get(number as usize).copied().flatten();
        let (Some(input), Some(output)) = (letter(input), letter(output)) else {
            return Err(damaged("a label is not in its alphabet"));
        };
        if cost != f32::INFINITY {
            self.leaving.push(self.others.transition(input, output, cost, StateId(next)));
        }
        Ok(())
    }

    /// Ends the state that is being read.
    #[inline]
    pub fn end_state(&mut self, final_cost: f32) -> Result<(), Error> {
        self.others.absorb_copies(&mut self.leaving).map_err(|_| different_unknowns())?;
        self.transitions.push(self.leaving.drain(..));
        self.finals.push(final_cost);
        Ok(())
    }

    /// Gives each destination the position of that state, for a file that lists them out of order.
    pub fn renumber(&mut self, positions: &[u32]) {
        for state in 0..self.finals.len() {
            for transition in &mut self.transitions[state] {
                transition.next.0 = *positions.get(transition.next.index()).unwrap_or(&u32::MAX);
            }
        }
    }

    /// Returns the machine that starts in a state, unless it has none.
    pub fn finish(
        self,
        start: Option<u32>,
        costs: Costs,
        disallowing: Disallowing,
        options: &LoadOptions,
    ) -> Result<Machine, Error> {
        let destinations = self.transitions.items().iter().map(|transition| transition.next.0);
        if destinations.chain(start).max().is_some_and(|last| last as usize >= self.finals.len()) {
            return Err(damaged("it names a state that it lacks"));
        }
        match costs {
            Costs::Absent => with_weight!(options.semiring, |W| {
                let weight = |cost: f32| Some(if cost == 0.0 { W::one() } else { W::zero() });
                machine(self.weighted(start, weight)?, disallowing, options)
            }),
            Costs::Tropical => {
                let weight = |cost: f32| Cost::<true>::new(cost.into());
                machine(self.weighted(start, weight)?, disallowing, options)
            }
            Costs::Log => {
                let weight = |cost: f32| Cost::<false>::new(cost.into());
                machine(self.weighted(start, weight)?, disallowing, options)
            }
        }
    }

    /// Returns the trim transducer, given the weight of each cost.
    fn weighted<W: Weight>(
        self,
        start: Option<u32>,
        weight: impl Fn(f32) -> Option<W>,
    ) -> Result<Transducer<W>, Error> {
        let costs = self.transitions.items().iter().map(|transition| &transition.weight);
        if costs.chain(&self.finals).any(|&cost| weight(cost).is_none()) {
            return Err(damaged("a weight is not a cost"));
        }
        let weight = |cost: f32| weight(cost).unwrap_or_else(W::zero);
        let finals = self.finals.into_iter().map(weight).collect();
        let transitions = self.transitions.map(|own| own.redirected(weight(own.weight), own.next));
        let initial = start.map(|state| (StateId(state), W::one())).into_iter().collect();
        Ok(Transducer::new(initial, finals, transitions).trim())
    }
}

/// The numbers of an alphabet stay below this, so that a damaged one fills no large table.
const MOST_LETTERS: usize = 1 << 24;

/// Makes the error for a machine that neither tool can have written.
fn damaged(what: &str) -> Error {
    Error::format(format!("this file is damaged: {what}"))
}

/// Makes the machine of a trim transducer, in which symbols that are named like flags become flags.
/// It cuts text by longest match, as its own tool does, unless the user or its words say otherwise.
pub fn machine<W: Weight>(
    transducer: Transducer<W>,
    disallowing: Disallowing,
    options: &LoadOptions,
) -> Result<Machine, Error> {
    let is_longest = options.tokens.is_none() && !is_over_words(&transducer, Side::Input);
    let machine: StringMachine<W> = Flagged::of_symbols(Arc::new(transducer), disallowing)?.into();
    Ok(Machine::new(Typed::String(machine), is_longest.then_some(Tokens::Longest)))
}

/// Tells whether more transitions have a word on one side than a character. A tag such as `+Pl` or
/// `<n>` is no word, as it has more than letters and digits.
pub fn is_over_words<W: Weight>(transducer: &Transducer<W>, side: Side) -> bool {
    let labels = transducer.all_transitions().iter().map(|transition| transition.label(side));
    let symbols = labels.filter_map(Label::symbol);
    let character_count = symbols.clone().filter(|symbol| !symbol.is_word()).count();
    let longer = symbols.filter(|symbol| symbol.is_word());
    let is_plain = |symbol: &Symbol| symbol.name().chars().all(char::is_alphanumeric);
    // Names are slow to look at, and most machines are settled without them.
    longer.clone().count() > character_count && longer.filter(is_plain).count() > character_count
}
