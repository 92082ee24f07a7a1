//! AT&T text: a transition or a final state on each line, as OpenFst, foma and HFST each write it.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::file::untrimmed_lines;
use super::openfst::{Numerals, named_symbol, numeral, symbol_name};
use super::{Fault, LoadOptions, decimal_weight, weight};
use crate::base::Numbering;
use crate::strings::{Builder, Side, StateId, Transducer, Transition};
use crate::symbol::{Class, Label, Symbol};
use crate::weight::Weight;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Openfst,
    Foma,
    Hfst,
}

/// Any symbol that the file does not name: copied, and not.
const IDENTITY: &str = "@_IDENTITY_SYMBOL_@";
const UNKNOWN: &str = "@_UNKNOWN_SYMBOL_@";
const HFST_SPELLINGS: [(&str, &str); 3] = [(" ", "@_SPACE_@"), ("\t", "@_TAB_@"), (":", "@_COLON_@")];

/// With tabs between fields, a symbol may be a space.
fn fields(line: &str) -> Vec<&str> {
    if line.contains('\t') {
        line.split('\t')
            .map(|field| if field == " " { field } else { field.trim_ascii() })
            .filter(|field| !field.is_empty())
            .collect()
    } else {
        line.split_ascii_whitespace().collect()
    }
}

pub fn read<W: Weight>(text: &str, options: &LoadOptions) -> Result<Transducer<W>, Fault> {
    let lines: Vec<(usize, Vec<&str>)> = untrimmed_lines(text).map(|(at, line)| (at, fields(line))).collect();
    let with_length = |length: usize| lines.iter().filter(move |(_, fields)| fields.len() == length);
    let are_weights =
        with_length(4).all(|(_, fields)| fields[3].parse::<f64>().is_ok()) && with_length(5).next().is_none();
    let is_acceptor = options.acceptor
        || (are_weights
            && options.dialect != Some(Dialect::Foma)
            && (with_length(3).next().is_some() || with_length(4).any(|(_, fields)| fields[3].contains('.'))));
    let weight_field = if is_acceptor { 3 } else { 4 };
    let names =
        || lines.iter().flat_map(|(at, fields)| fields.iter().take(weight_field).skip(2).map(move |name| (*at, *name)));
    let all_numerals = names().all(|(_, name)| name.parse::<u64>().is_ok());
    let is_numbered = match (options.dialect, names().find(|(_, name)| *name == "0")) {
        (Some(dialect), _) => all_numerals && dialect == Dialect::Openfst,
        (None, Some((at, _)))
            if all_numerals && options.numerals == Numerals::Names && names().all(|(_, name)| name.len() == 1) =>
        {
            return Err(Fault::new("`0` is ε to OpenFst but a digit to foma and HFST, and this file could be either")
                .at(at)
                .hint("write load(path, \"openfst\") or load(path, \"foma\")"));
        }
        _ => all_numerals,
    };
    let symbol = |name: &str| match name {
        _ if is_numbered => options.numerals.symbol(name.parse().unwrap_or_default()),
        "<eps>" | "<epsilon>" | "@0@" | "@_EPSILON_SYMBOL_@" => Ok(Symbol::EPSILON),
        _ if matches!(name.as_bytes(), [b'@', b'P' | b'N' | b'R' | b'D' | b'C' | b'U' | b'E', b'.', .., b'@']) => {
            Err(Fault::new(format!("`{name}` is a flag diacritic, which is not supported"))
                .hint("remove them first, with foma's `eliminate flags`"))
        }
        _ if name.contains("@_") => Ok(Symbol::named(
            &HFST_SPELLINGS.iter().fold(name.to_owned(), |name, (plain, spelt)| name.replace(spelt, plain)),
        )),
        _ => Ok(named_symbol(name)),
    };
    let is_open = |name: &str| name == IDENTITY || name == UNKNOWN;
    let named = || {
        names()
            .filter(|(_, name)| !is_open(name))
            .filter_map(|(_, name)| symbol(name).ok())
            .filter(|&symbol| symbol != Symbol::EPSILON)
    };
    let others = names()
        .any(|(_, name)| is_open(name))
        .then(|| Label::of_class(Class::any().difference(&Class::of_symbols(named()))))
        .flatten();
    let label = |name: &str| others.filter(|_| is_open(name)).map_or_else(|| symbol(name).map(Label::from), Ok);
    let between = |name: &str| {
        lines
            .iter()
            .filter(|(_, fields)| fields.get(2..4) == Some(&[name, name]))
            .map(|(_, fields)| (&fields[..2], &fields[4..]))
            .collect::<BTreeSet<_>>()
    };
    let (copies, changes) = (between(IDENTITY), between(UNKNOWN));

    let (mut states, mut builder) = (Numbering::default(), Builder::with_states(0));
    for (number, fields) in &lines {
        let mut read = || {
            let mut state = |field: &str| match field.parse::<u64>() {
                Ok(state) => Ok(builder.ensure_state(StateId(states.number(state)))),
                Err(_) if field == "--" => Err(Fault::new("this file holds more than one machine")),
                Err(_) => Err(Fault::new(format!("`{field}` is not the number of a state"))),
            };
            let weigh = |field: &[&str]| match field {
                [] => Ok(W::one()),
                [text] if options.chosen => weight(text),
                [_] => Err(Fault::new("this file has weights, but no semiring was chosen for them").hint(
                    "they are usually costs: put `semiring tropical` or `semiring log` first, or pass --semiring",
                )),
                _ => Err(Fault::new("this line has too many fields")),
            };
            let source = state(fields[0])?;
            let [_, next, input, ..] = fields[..] else {
                builder.finals[source.index()] = weigh(&fields[1..])?;
                return Ok(());
            };
            let (next, output, rest) = (
                state(next)?,
                fields.get(weight_field - 1).unwrap_or(&input),
                fields.get(weight_field..).unwrap_or_default(),
            );
            // Two unknown symbols differ. A pair of classes also covers equal ones, so it replaces the copy beside it.
            match [input, *output] {
                [IDENTITY, IDENTITY] if changes.contains(&(&fields[..2], rest)) => {}
                [IDENTITY, IDENTITY] => {
                    builder.add(source, Transition::new(label(input)?, Label::COPY, weigh(rest)?, next))
                }
                [UNKNOWN, UNKNOWN] if !copies.contains(&(&fields[..2], rest)) => {
                    return Err(Fault::new("a transition between two different unknown symbols is not supported"));
                }
                _ => builder.add(source, Transition::new(label(input)?, label(output)?, weigh(rest)?, next)),
            }
            Ok(())
        };
        read().map_err(|fault| fault.at(*number))?;
    }
    builder.initial.extend((states.len() > 0).then(|| (StateId(0), W::one())));
    if is_numbered { options.numerals.finish(builder.finish()) } else { Ok(builder.finish().trim()) }
}

/// The machine has one plain start, and its only class is that of the symbols not in `named`.
pub fn write<W: Weight>(
    machine: &Transducer<W>,
    named: &BTreeSet<Symbol>,
    dialect: Option<Dialect>,
) -> Result<String, Fault> {
    let is_weighted = machine.weights().any(|weight| *weight != W::one());
    let dialect = dialect.unwrap_or(if is_weighted { Dialect::Hfst } else { Dialect::Foma });
    let is_unwritable = |name: &str| match dialect {
        Dialect::Openfst => name.chars().count() > 1 && name.contains(|c: char| c.is_ascii_whitespace()),
        _ => name.contains(['\n', '\r']) || (dialect == Dialect::Foma && name.contains('\t')),
    };
    if let Some(symbol) = named.iter().find(|symbol| is_unwritable(&symbol.name())) {
        return Err(
            Fault::new(format!("this dialect cannot hold the symbol {:?}", symbol.name())).hint("save it as .wfm")
        );
    }
    if is_weighted && dialect == Dialect::Foma {
        return Err(Fault::new("foma has no weights").hint("pass --dialect hfst"));
    }
    let numbered = named.iter().all(|&symbol| numeral(symbol).is_some());
    let name = |label: Label| match (label.symbol(), dialect) {
        _ if label.is_class() => UNKNOWN.into(),
        (None, Dialect::Openfst) => if numbered { "0" } else { "<eps>" }.into(),
        (None, _) => "@0@".into(),
        (Some(symbol), Dialect::Openfst) => symbol_name(symbol),
        (Some(symbol), Dialect::Foma) => symbol.to_string(),
        (Some(symbol), Dialect::Hfst) => {
            HFST_SPELLINGS[..2].iter().fold(symbol.to_string(), |name, (plain, spelt)| name.replace(plain, spelt))
        }
    };
    // foma and HFST start at state zero, and OpenFst at the first line's.
    let start = machine.initial().first().map_or(0, |(state, _)| state.0);
    let number = |state: u32| {
        if state == start {
            0
        } else if state == 0 {
            start
        } else {
            state
        }
    };
    let (mut text, weighed) =
        (String::new(), |weight: &W| if is_weighted { format!("\t{}", decimal_weight(weight)) } else { String::new() });
    for state in machine.states().map(|state| StateId(number(state.0))) {
        for t in machine.transitions(state) {
            let pair = (t.output != Label::COPY).then(|| Side::BOTH.map(|side| name(t.label(side))));
            for [input, output] in pair
                .into_iter()
                .chain((t.input.is_class() && t.output.is_class()).then(|| [IDENTITY; 2].map(String::from)))
            {
                let _ = writeln!(
                    text,
                    "{}\t{}\t{input}\t{output}{}",
                    number(state.0),
                    number(t.next.0),
                    weighed(&t.weight)
                );
            }
        }
        text.extend(
            machine.is_final(state).then(|| format!("{}{}\n", number(state.0), weighed(machine.final_weight(state)))),
        );
    }
    // A symbol that only a class leaves out must still be named, so it gets a transition to a dead end.
    let used: BTreeSet<Label> = machine.labels().collect();
    // So does ε, if the outputs could all be taken for weights or for OpenFst's numbers.
    let looks_numeric = |t: &Transition<W>| name(t.label(Side::Output)).parse::<f64>().is_ok();
    let marker = (!(numbered && dialect == Dialect::Openfst) && machine.all_transitions().iter().all(looks_numeric))
        .then_some(Label::EPSILON);
    let unused = named.iter().map(|&symbol| Label::from(symbol)).filter(|label| !used.contains(label));
    let dead_end = |name| format!("0\t{}\t{name}\t{name}{}\n", machine.state_count(), weighed(&W::one()));
    text.insert_str(0, &unused.chain(marker.filter(|_| !used.is_empty())).map(name).map(dead_end).collect::<String>());
    Ok(text)
}
