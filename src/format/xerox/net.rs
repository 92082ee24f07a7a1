//! A machine of a binary file, from its numbered labels and costs to a transducer.
//!
//! Nothing here depends on the semiring but the last step, so each format's reader is compiled once.

use super::trimness::is_plainly_trim;
use super::{EPSILONS, Letter, Others, different_unknowns, machine};
use crate::base::{Error, Groups, limits};
use crate::format::LoadOptions;
use crate::machine::Machine;
use crate::strings::{Disallowing, StateId, Transducer, Transition};
use crate::symbol::Symbol;
use crate::weight::{Cost, Weight, with_weight};

/// Only HFST's pattern matcher gives these symbols their meaning.
const OF_PATTERNS: [&str; 3] = ["@_DEFAULT_SYMBOL_@", "@PMATCH_ENTRY@", "@PMATCH_EXIT@"];

/// The numbers of an alphabet stay below this, so that a damaged one fills no large table.
const MOST_LETTERS: usize = 1 << 24;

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
        let is_trim =
            start.is_some_and(|start| is_plainly_trim(start, &self.finals, &self.transitions));
        let weight = |cost: f32| weight(cost).unwrap_or_else(W::zero);
        let finals = self.finals.into_iter().map(weight).collect();
        let transitions = self.transitions.map(|own| own.redirected(weight(own.weight), own.next));
        let initial = start.map(|state| (StateId(state), W::one())).into_iter().collect();
        let transducer = Transducer::new(initial, finals, transitions);
        Ok(if is_trim { transducer } else { transducer.trim() })
    }
}

/// Makes the error for a machine that neither tool can have written.
fn damaged(what: &str) -> Error {
    Error::format(format!("this file is damaged: {what}"))
}
