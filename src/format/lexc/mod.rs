//! lexc, the language in which foma's and HFST's users write lexicons (Beesley and Karttunen,
//! *Finite State Morphology*, chapter 4).
//!
//! Each lexicon is a state, and each of its entries a path from there to the lexicon that continues
//! it. The machine reads the upper side, which has the tags, and writes the lower one. As in those
//! tools, it is then made deterministic in its pairs of symbols, so an entry that is listed twice is
//! one path, with the lower cost. Where they differ, this follows `hfst-lexc`.
//!
//! [`source`] parses the file, with [`scanner`] for its characters, [`words`] for the symbols of
//! plain entries and [`tokens`] for those of regular expressions, which [`regex`] evaluates.

mod regex;
mod scanner;
mod source;
mod tokens;
mod words;

use rustc_hash::FxHashMap;

use self::regex::Environment;
use self::source::{Form, Source};
use super::{LoadOptions, Scale, model, xerox};
use crate::base::{Error, context, listed};
use crate::machine::Machine;
use crate::strings::{Builder, Disallowing, StateId, Transducer, Transition};
use crate::weight::{ExactTropical, Tropical, Weight};

/// Reads a lexicon. One with weights is tropical, unless a semiring was chosen.
pub fn read(text: &str, options: &LoadOptions) -> Result<Machine, Error> {
    let source = Source::parse(text)?;
    warn_of_missing_lexicons(&source);
    if options.semiring.is_exact() {
        read_as::<ExactTropical>(&source, options)
    } else {
        read_as::<Tropical>(&source, options)
    }
}

/// Compiles a lexicon with one kind of costs, and then gives it its semiring.
fn read_as<W: Weight>(source: &Source, options: &LoadOptions) -> Result<Machine, Error> {
    let transducer = compile::<W>(source)?;
    let is_weighted = transducer.weights().any(|weight| *weight != W::one());
    let machine = xerox::machine(transducer, Disallowing::WhatIsSet, options)?;
    if options.semiring == W::SEMIRING || (is_weighted && !options.chosen) {
        return Ok(machine);
    }
    model::convert(&machine, options.semiring, &|cost| W::SEMIRING.convert(cost, options.semiring))
}

/// Names the continuations that lead nowhere. Large projects have some, so they are no error.
fn warn_of_missing_lexicons(source: &Source) {
    let missing = source.lexicons.iter().filter(|lexicon| !lexicon.is_defined);
    let names: Vec<String> =
        missing.map(|lexicon| format!("`{}` (line {})", lexicon.name, lexicon.line)).collect();
    if !names.is_empty() {
        context::warn(format!(
            "entries are left out, since they continue in no LEXICON of the file: {}",
            listed(&names)
        ));
    }
}

/// Returns the trim transducer of a source, in which flags are still symbols.
fn compile<W: Weight>(source: &Source) -> Result<Transducer<W>, Error> {
    let mut environment = Environment::<W>::new(&source.flags);
    for definition in &source.definitions {
        environment.define(&definition.name, &definition.expression)?;
    }
    let mut builder = Builder::with_states(source.lexicons.len());
    builder.initial.push((source.root, W::one()));
    builder.add_final(source::END, W::one());

    // The entries of a lexicon share their beginnings, which keeps the removal of ε small.
    let mut branches = FxHashMap::default();
    for entry in &source.entries {
        let weight = match entry.cost {
            Some(cost) => Scale::Costs.weight(cost).map_err(|error| error.at(entry.line))?,
            None => W::one(),
        };
        match &entry.form {
            Form::Pairs(pairs) => {
                let mut state: StateId = entry.lexicon;
                for &pair in pairs {
                    state = *branches.entry((state, pair)).or_insert_with(|| {
                        let next = builder.add_state();
                        let step =
                            Transition::new(pair.upper.into(), pair.lower.into(), W::one(), next);
                        builder.add(state, step);
                        next
                    });
                }
                builder.add(state, Transition::epsilon(weight, entry.continuation));
            }
            Form::Expression(expression) => {
                let machine = environment.evaluate(expression)?;
                let start = builder.embed(&machine, entry.continuation)?;
                builder.add(entry.lexicon, Transition::epsilon(weight, start));
            }
        }
        builder.check_size(0)?;
    }
    drop(branches);
    Ok(builder.finish().trim().merge_endings().optimize()?)
}
