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
use crate::format::MachineFormat;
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

/// Tells whether some lines begin an archive: a name, and then only lines of lattices, up to one with
/// Kaldi's weights.
pub fn starts<'a>(lines: impl IntoIterator<Item = &'a str>) -> bool {
    let is_state = |field: &str| field.parse::<u32>().is_ok();
    let mut name = None;
    let mut has_transition = false;
    for line in lines {
        let fields: SmallVec<[&str; 5]> = line.split_ascii_whitespace().collect();
        match (name, &fields[..]) {
            // Lattices may have no weight at all. Then only the space after a name shows them.
            (Some(name), []) if has_transition && is_name(name) => return true,
            (_, []) => name = None,
            (None, [_]) => name = Some(line),
            // A number and then one such as 1,000 may well be text, so that needs the space too.
            (Some(name), [state, last]) if is_state(state) && weight(last).is_ok() => {
                return is_name(name);
            }
            (Some(_), [state, next, _, .., last])
                if is_state(state) && is_state(next) && weight(last).is_ok() =>
            {
                return true;
            }
            (Some(_), [state]) if is_state(state) => {}
            (Some(_), [state, next, _, ..]) if is_state(state) && is_state(next) => {
                has_transition = true
            }
            _ => return false,
        }
    }
    false
}

/// A lattice that is being read.
struct Open {
    name: String,
    line: usize,
    /// The state for each number. The first is the initial one.
    states: FxHashMap<u32, StateId>,
    builder: Builder<Log>,
    /// The states that stood alone on a line, with that line, before any transition named them.
    strays: FxHashMap<StateId, usize>,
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
        _ => Err(no_weight(field)),
    }
}

/// Makes the error for a field that stands where a weight should.
fn no_weight(field: &str) -> Error {
    Error::format(format!("expected a graph cost and an acoustic cost, not `{field}`"))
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
                [name] if !is_name(line) && MachineFormat::of(name.as_ref()).is_some() => {
                    return Err(Error::format(
                        "a list of lattices must be a file, since its paths are relative to it",
                    ));
                }
                [name] => Some(Open {
                    name: name.into(),
                    line: number,
                    states: FxHashMap::default(),
                    builder: Builder::with_states(0),
                    strays: FxHashMap::default(),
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
            [] => return self.close(found),
            [_, cost] | [_, _, _, _, cost] => (&fields[..fields.len() - 1], weight(cost)?),
            [_, _, _, cost] if cost.contains(',') => (&fields[..3], weight(cost)?),
            _ => (&fields[..], Log::one()),
        };
        let known = open.states.len();
        let source = open.state(labels[0])?;
        if fields.len() == 1 && known > 0 && open.states.len() > known {
            open.strays.insert(source, number);
        }
        match *labels {
            [_, _, input, last] if input.parse::<u32>().is_err() => return Err(no_weight(last)),
            [_] => open.builder.finals[source.index()] = cost,
            [_, next, word] | [_, next, _, word] => {
                let word = label(word, self.symbols.as_deref())?;
                let next = open.state(next)?;
                open.strays.remove(&next);
                open.builder.add(source, Transition::new(word, word, cost, next));
            }
            _ => return Err(Error::format("a line of a lattice has at most five fields")),
        }
        Ok(open.builder.check_size(0)?)
    }

    /// Takes the end of the file.
    pub fn finish(&mut self, found: &mut Found) -> Result<(), Error> {
        if let Some(Open { name, line, builder, .. }) = &self.open
            && builder.finals.iter().all(Log::is_zero)
        {
            let error = Error::format(format!("the lattice `{name}` has no final state"));
            return Err(error.with_hint("the file may be cut short").at(*line));
        }
        self.close(found)
    }

    /// Ends the lattice that is being read, if any.
    fn close(&mut self, found: &mut Found) -> Result<(), Error> {
        let Some(Open { name, line, states, mut builder, strays }) = self.open.take() else {
            return Ok(());
        };
        if let Some(&line) = strays.values().min() {
            let error = Error::format("no transition leads to this state");
            return Err(error
                .with_hint("if it is the name of a lattice, put an empty line before it")
                .at(line));
        }
        if !states.is_empty() {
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
