//! Writing AT&T text.
//!
//! The start is both state 0 and the first line's state, and weights are costs, so every tool reads
//! the same machine. What the format has no way to declare is shown by a transition to a dead end,
//! which adds no path.

use std::collections::hash_map::Entry;
use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Dialect, HFST_EPSILONS, HFST_SPELLINGS, IDENTITY, LTTOOLBOX_EPSILON, OPENFST_EPSILONS, UNKNOWN,
    is_flag, is_hfst_label, is_numeral,
};
use crate::base::Error;
use crate::format::SaveOptions;
use crate::format::numbering::{SideNumbers, are_numerals, symbols_on};
use crate::format::symbol_table::{EPSILON_NAME, named_symbol, symbol_name};
use crate::format::weights::{COSTS_MARK, check_costs, cost};
use crate::strings::{Side, StateId, Transducer};
use crate::symbol::{Label, Symbol};
use crate::weight::{Number, Weight};

/// A line without a weight usually has fewer bytes than this.
const PLAIN_LINE: usize = 24;
/// A line with a weight usually has fewer bytes than this.
const WEIGHTED_LINE: usize = 44;

/// How the labels of one side are written.
struct Spelling {
    /// Each label that the side uses has its text here, and so has ε.
    texts: FxHashMap<Label, String>,
    /// This tells whether the texts are OpenFst's numbers.
    is_numbered: bool,
    /// This tells whether a transition has ε on this side.
    uses_epsilon: bool,
}

impl Spelling {
    /// Spells the labels of one side by name or, given their numbers, by number.
    fn new<W: Weight>(
        machine: &Transducer<W>,
        side: Side,
        dialect: Dialect,
        numbers: Option<&SideNumbers>,
    ) -> Result<Self, Error> {
        let spell = |label: Label| match numbers {
            Some(numbers) => Ok(numbers.number(label).to_string()),
            None => name(label, dialect),
        };
        let mut texts = FxHashMap::default();
        for transition in machine.all_transitions() {
            let label = transition.label(side);
            if let Entry::Vacant(entry) = texts.entry(label) {
                entry.insert(spell(label)?);
            }
        }
        let uses_epsilon = texts.insert(Label::EPSILON, spell(Label::EPSILON)?).is_some();
        Ok(Self { texts, is_numbered: numbers.is_some(), uses_epsilon })
    }

    /// Tells whether a reader could take these names for OpenFst's numbers or for weights, with
    /// another meaning.
    fn could_be_numbers(&self) -> bool {
        if self.is_numbered || self.uses_epsilon {
            return false;
        }
        let names = || {
            self.texts
                .iter()
                .filter(|(label, _)| !label.is_epsilon())
                .map(|(_, text)| text.as_str())
        };
        names().all(|name| name.parse::<f64>().is_ok())
            && names().any(|name| name == "0" || !is_numeral(name))
    }
}

/// Tells whether a symbol's name stands for ε or for white space in some dialect.
fn is_special_elsewhere(symbol: Symbol) -> bool {
    let name = symbol.name();
    name == LTTOOLBOX_EPSILON || OPENFST_EPSILONS.contains(&&*name) || named_symbol(&name) != symbol
}

/// Returns the name of a label in a dialect, unless it would be read as something else.
fn name(label: Label, dialect: Dialect) -> Result<String, Error> {
    let Some(symbol) = label.symbol() else {
        let name = match dialect {
            _ if label.is_class() => UNKNOWN,
            Dialect::Openfst => EPSILON_NAME,
            Dialect::Foma | Dialect::Hfst => HFST_EPSILONS[0],
        };
        return Ok(name.into());
    };
    let plain = symbol.name();
    let name = match dialect {
        Dialect::Openfst => symbol_name(symbol)?,
        Dialect::Foma => plain.to_string(),
        Dialect::Hfst => HFST_SPELLINGS[..2]
            .iter()
            .fold(plain.to_string(), |name, (plain, spelt)| name.replace(plain, spelt)),
    };
    let is_misread = match dialect {
        Dialect::Openfst => name.contains(' ') || OPENFST_EPSILONS.contains(&name.as_str()),
        Dialect::Foma => symbol.is_word() && name.trim_matches(' ') != name,
        Dialect::Hfst => name.contains(['\u{B}', '\u{C}']) || name.contains(HFST_EPSILONS[0]),
    };
    if is_misread || name.contains(['\t', '\n', '\r', '\0']) || is_hfst_label(&plain) {
        return Err(cannot_hold(&plain));
    }
    Ok(name)
}

/// Makes the error for a symbol that would be read back as something else.
fn cannot_hold(name: &str) -> Error {
    Error::format(format!("this dialect cannot hold the symbol {name:?}"))
        .with_hint("save it as .wfm")
}

/// Refuses plain symbols that would be read back as flag diacritics.
pub fn refuse_flag_names(labels: &mut dyn Iterator<Item = Label>) -> Result<(), Error> {
    let labels: FxHashSet<Label> = labels.collect();
    let names = labels.into_iter().filter_map(Label::symbol).map(Symbol::name);
    match names.filter(|name| is_flag(name)).min() {
        Some(name) => Err(cannot_hold(&name)),
        None => Ok(()),
    }
}

/// The text so far, and how its lines are laid out.
struct Writer {
    /// These are the lines so far.
    text: String,
    /// This stands between fields.
    separator: char,
    /// This tells whether every line ends in a cost.
    is_weighted: bool,
    /// This tells whether the next cost of zero is to be written as [`COSTS_MARK`].
    owes_mark: bool,
}

impl Writer {
    /// Appends the line of a transition.
    fn transition(&mut self, source: u32, next: u32, input: &str, output: &str, cost: f64) {
        self.text.push_str(itoa::Buffer::new().format(source));
        for field in [itoa::Buffer::new().format(next), input, output] {
            self.text.push(self.separator);
            self.text.push_str(field);
        }
        self.end_line(cost);
    }

    /// Appends the line of a final state.
    fn final_state(&mut self, state: u32, cost: f64) {
        let _ = write!(self.text, "{state}");
        self.end_line(cost);
    }

    /// Ends a line, with its cost if the machine has weights.
    fn end_line(&mut self, cost: f64) {
        if self.owes_mark && cost == 0.0 {
            self.owes_mark = false;
            let _ = write!(self.text, "{}{COSTS_MARK}", self.separator);
        } else if self.is_weighted {
            self.text.push(self.separator);
            let _ = write!(self.text, "{}", Number::from(cost));
        }
        self.text.push('\n');
    }
}

/// Writes a machine with one plain start, whose only class is that of the symbols not in `named`.
pub fn write<W: Weight>(
    machine: &Transducer<W>,
    named: &[Symbol],
    dialect: Dialect,
    options: &SaveOptions,
) -> Result<String, Error> {
    check_costs(machine.weights())?;
    let is_weighted = machine.weights().any(|weight| *weight != W::one());
    if is_weighted && dialect == Dialect::Foma {
        return Err(Error::format("foma has no weights").with_hint("pass ⟦dialect hfst⟧"));
    }
    let spelling = |side| {
        let numbers = if options.tables.of(side).is_some() || options.bare_numbers {
            Some(SideNumbers::new(machine, side, options)?)
        } else if dialect == Dialect::Openfst && are_numerals(named) {
            Some(SideNumbers::bare(&symbols_on(machine, side))?)
        } else {
            None
        };
        Spelling::new(machine, side, dialect, numbers.as_ref())
    };
    let inputs = spelling(Side::Input)?;
    let outputs = spelling(Side::Output)?;
    let Some(&(start, _)) = machine.initial().first() else { return Ok(String::new()) };
    // Without a line of its own, the start could not be the first line's state.
    if machine.transitions(start).is_empty() && !machine.is_final(start) {
        return Ok(String::new());
    }

    let mut writer = Writer {
        text: String::with_capacity(
            machine.size() * if is_weighted { WEIGHTED_LINE } else { PLAIN_LINE },
        ),
        // foma and HFST never write spaces, so these show that the labels are OpenFst's numbers.
        separator: if inputs.is_numbered && outputs.is_numbered { ' ' } else { '\t' },
        is_weighted,
        owes_mark: is_weighted && !W::SEMIRING.kind().has_costs(),
    };
    // The start and state 0 change places.
    let renumber = |state: StateId| match state {
        _ if state == start => 0,
        StateId(0) => start.0,
        _ => state.0,
    };
    let mut lines = Vec::new();
    for source in machine.states() {
        let state = StateId(renumber(source));
        for transition in machine.transitions(state) {
            let next = renumber(transition.next);
            let cost = cost(&transition.weight);
            if transition.output != Label::COPY {
                lines.push((
                    &*inputs.texts[&transition.input],
                    &*outputs.texts[&transition.output],
                    next,
                    cost,
                ));
            }
            // Two unknown symbols always differ, so a pair of classes needs the copy as well.
            if transition.input.is_class() && transition.output.is_class() {
                lines.push((IDENTITY, IDENTITY, next, cost));
            }
        }
        lines.sort_by_key(|&(input, output, next, _)| (input, output, next));
        for (input, output, next, cost) in lines.drain(..) {
            writer.transition(source.0, next, input, output, cost);
        }
        if machine.is_final(state) {
            writer.final_state(source.0, cost(machine.final_weight(state)));
        }
    }

    let mut body = std::mem::take(&mut writer.text);
    let dead_end = machine.state_count() as u32;
    // A symbol that only a class leaves out must still be named.
    if machine.has_classes() {
        for &symbol in named {
            let label = Label::from(symbol);
            if !inputs.texts.contains_key(&label) && !outputs.texts.contains_key(&label) {
                let name = name(label, dialect)?;
                writer.transition(0, dead_end, &name, &name, 0.0);
            }
        }
    }
    // The name of ε shows the dialect. Beside OpenFst's, the other side could still be numbers.
    let shows_dialect =
        dialect != Dialect::Openfst && (inputs.uses_epsilon || outputs.uses_epsilon);
    let could_mislead = inputs.could_be_numbers()
        || outputs.could_be_numbers()
        || named.iter().copied().any(is_special_elsewhere);
    if writer.owes_mark || (could_mislead && !shows_dialect) {
        writer.transition(
            0,
            dead_end,
            &inputs.texts[&Label::EPSILON],
            &outputs.texts[&Label::EPSILON],
            0.0,
        );
    }
    body.insert_str(0, &writer.text);
    Ok(body)
}
