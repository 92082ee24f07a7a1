//! The other reading of a string, where a transducer only replaces each symbol by one other.
//!
//! That takes a look-up for each symbol, where composing would build a state for each.

use rustc_hash::FxHashMap;

use crate::base::{Result, limits};
use crate::strings::{StateId, StringMachine, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// A machine with more states and transitions than this is not tried.
const LARGEST: usize = 10_000;

/// A transducer of one state and no weights, whose transitions each read and write one symbol.
pub struct Mirror<W>(Transducer<W>);

impl<W: Weight> Mirror<W> {
    /// Gives `None` if the machine is not of that kind.
    pub fn of(rewrite: &StringMachine<W>) -> Result<Option<Self>> {
        let Some(built) = rewrite.build_if_small()? else { return Ok(None) };
        if built.size() > LARGEST || built.epsilon_ranks().is_none() {
            return Ok(None);
        }
        let machine = built.remove_epsilon(&limits::TRANSDUCER_SIZE)?.reduce();
        let replaces = machine.all_transitions().iter().all(|transition| {
            !transition.input.is_epsilon()
                && (transition.output == Label::COPY || transition.output.symbol().is_some())
        });
        let is_unweighted = machine.weights().all(|weight| *weight == W::one());
        let is_one_state = machine.state_count() == 1
            && machine.initial().len() == 1
            && machine.is_final(StateId(0));
        Ok((replaces && is_unweighted && is_one_state).then_some(Self(machine)))
    }

    /// Gives the replacement of a symbol, unless it has none or several.
    fn image(&self, symbol: Symbol) -> Option<Symbol> {
        let mut transitions = self.0.reading(StateId(0), symbol);
        let first = transitions.next()?;
        transitions.next().is_none().then(|| first.output.symbol().unwrap_or(symbol))
    }

    /// Gives the string backwards with each symbol replaced, unless one has no single replacement.
    pub fn other_reading(&self, string: &[Symbol]) -> Option<Vec<Symbol>> {
        let mut images = FxHashMap::default();
        let mut reading = Vec::with_capacity(string.len());
        for &symbol in string.iter().rev() {
            reading.push((*images.entry(symbol).or_insert_with(|| self.image(symbol)))?);
        }
        Some(reading)
    }
}
