//! Kaldi's archives of lattices in text form, as `lattice-copy … ark,t:-` writes them.
//!
//! A lattice is a line with its name, lines as in AT&T text, and an empty line. A weight is a graph
//! cost and an acoustic cost with a comma between, and they are added. A compact lattice has one
//! label on a line, and a third part in its weights. An ordinary one has two labels, of which the
//! second is the word. The label 0 is ε.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Content, Found, Record};
use crate::base::Error;
use crate::format::symbol_table::{EPSILON_NAME, SymbolTable, named_symbol};
use crate::machine::Machine;
use crate::strings::{Builder, StateId, StringMachine, Transition};
use crate::symbol::{Label, Tokens, composed};
use crate::weight::{Log, Weight};

/// Tells whether a line is as Kaldi writes a lattice's name: one word, and a space.
fn is_name(line: &str) -> bool {
    line.strip_suffix(' ')
        .is_some_and(|name| !name.is_empty() && !name.contains(char::is_whitespace))
}

/// Tells whether some lines are a name and a transition with Kaldi's weights.
pub fn starts(lines: &[&str]) -> bool {
    let [name, line, ..] = lines else { return false };
    let fields: Vec<&str> = line.split_ascii_whitespace().collect();
    let [source, next, _, .., last] = fields[..] else {
        return is_name(name)
            && fields.len() == 3
            && fields[..2].iter().all(|own| own.parse::<u32>().is_ok());
    };
    name.split_ascii_whitespace().count() == 1
        && [source, next].iter().all(|state| state.parse::<u32>().is_ok())
        && weight(last).is_ok()
}

/// A lattice that is being read.
struct Open {
    name: String,
    line: usize,
    /// The state for each number. The first is the initial one.
    states: FxHashMap<u32, StateId>,
    builder: Builder<Log>,
}

/// The parser of an archive.
pub struct Kaldi {
    /// The names of the labels, if they are not their own.
    symbols: Option<Arc<SymbolTable>>,
    open: Option<Open>,
}

/// Reads a weight.
fn weight(field: &str) -> Result<Log, Error> {
    let mut costs = field.split(',').map(|part| part.parse::<f64>().ok());
    match (costs.next().flatten(), costs.next().flatten()) {
        (Some(graph), Some(acoustic)) if !(graph + acoustic).is_nan() => {
            Ok(Log::from_number(&(graph + acoustic).into())?)
        }
        _ => {
            Err(Error::format(format!("expected a graph cost and an acoustic cost, not `{field}`")))
        }
    }
}

impl Open {
    fn state(&mut self, field: &str) -> Result<StateId, Error> {
        let number = field.parse().map_err(|_| {
            Error::format(format!("`{field}` is not the number of a state"))
                .with_hint("an empty line comes before the name of the next lattice")
        })?;
        Ok(*self.states.entry(number).or_insert_with(|| self.builder.add_state()))
    }
}

impl Kaldi {
    /// Starts before the first lattice.
    pub fn new(symbols: Option<Arc<SymbolTable>>) -> Self {
        Self { symbols, open: None }
    }

    /// Takes the next line.
    pub fn feed(&mut self, number: usize, line: &str, found: &mut Found) -> Result<(), Error> {
        let fields: SmallVec<[&str; 5]> = line.split_ascii_whitespace().collect();
        let Some(open) = &mut self.open else {
            self.open = match fields[..] {
                [] => None,
                [name] => Some(Open {
                    name: name.into(),
                    line: number,
                    states: FxHashMap::default(),
                    builder: Builder::with_states(0),
                }),
                _ => {
                    let error = Error::format("expected the name of a lattice, alone on its line");
                    return Err(error
                        .with_hint("`lattice-copy ark:FILE ark,t:-` writes an archive as text"));
                }
            };
            return Ok(());
        };
        let (labels, cost) = match fields[..] {
            [] => return self.finish(found),
            [_, cost] | [_, _, _, _, cost] => (&fields[..fields.len() - 1], weight(cost)?),
            [_, _, _, cost] if cost.contains(',') => (&fields[..3], weight(cost)?),
            _ => (&fields[..], Log::one()),
        };
        let source = open.state(labels[0])?;
        match *labels {
            [_] => open.builder.finals[source.index()] = cost,
            [_, next, word] | [_, next, _, word] => {
                let word = label(word, self.symbols.as_deref())?;
                let next = open.state(next)?;
                open.builder.add(source, Transition::new(word, word, cost, next));
            }
            _ => return Err(Error::format("a line of a lattice has at most five fields")),
        }
        Ok(open.builder.check_size(0)?)
    }

    /// Ends the lattice that is being read, if any.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        let Some(Open { name, line, states, mut builder }) = self.open.take() else {
            return Ok(());
        };
        if !states.is_empty() {
            if builder.finals.iter().all(Log::is_zero) {
                return Err(Error::format(format!("the lattice `{name}` has no final state"))
                    .with_hint("the file may be cut short")
                    .at(line));
            }
            builder.initial.push((StateId(0), Log::one()));
        }
        let lattice = StringMachine::from(builder.finish().trim());
        let content = Content::Lattice(Machine::new(lattice.into(), Some(Tokens::Words)));
        found.records.push(Record { line, name: Some(name), label: None, content });
        Ok(())
    }
}

/// Reads a label, which is a word or its number.
fn label(field: &str, symbols: Option<&SymbolTable>) -> Result<Label, Error> {
    let name = match symbols {
        _ if field == "0" => EPSILON_NAME,
        None => field,
        Some(table) => {
            field.parse().ok().and_then(|number| table.name(number)).ok_or_else(|| {
                Error::format(format!("the table of symbols has no number `{field}`"))
            })?
        }
    };
    Ok(if name == EPSILON_NAME { Label::EPSILON } else { named_symbol(&composed(name)).into() })
}
