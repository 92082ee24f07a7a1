//! From a file to a machine: finding its format, and calling that format's reader.

use std::path::Path;

use super::{
    GrammarFormat, LoadOptions, MachineFormat, archive, arpa, att, dictionary, file, foma, foreign,
    grammars, hfst, hiero, lexc, lists, model, openfst, string_map,
};
use crate::base::Error;
use crate::machine::{Machine, Typed};
use crate::strings::StringMachine;
use crate::symbol::Tokens;
use crate::weight::with_weight;

/// Tells whether a file's name or its first bytes show that it is no script. Loading reads it, or
/// says what it is.
pub fn holds_machine(path: &Path) -> bool {
    MachineFormat::of(path).is_some() || is_binary(path) || hiero::starts_with_rule(path)
}

/// Tells whether a file's first bytes show a binary format, or one of another tool's that is refused.
fn is_binary(path: &Path) -> bool {
    MachineFormat::shown_in(path).is_some() || foreign::is_foreign(path)
}

/// Reads the machine in a file.
pub fn load(path: &Path, options: &LoadOptions) -> Result<Machine, Error> {
    let format = options.format.or_else(|| match MachineFormat::of(path) {
        Some(format) if format.is_binary() => Some(format),
        _ if hiero::starts_with_rule(path) => Some(MachineFormat::Grammar(GrammarFormat::Hiero)),
        other => other,
    });
    // A back-off model's text is as large as the model, so it is not held whole.
    let is_streamed =
        format == Some(MachineFormat::Arpa) && file::is_regular(path) && !is_binary(path);
    let machine = if is_streamed {
        let mut pieces = file::Pieces::open(path)?;
        archive::refuse_name(options).and_then(|()| read_arpa(&mut || pieces.next_piece(), options))
    } else {
        decode(file::read_bytes(path)?, format, options)
    };
    machine.map_err(|fault| options.complete_hint(fault, path).in_file(path))
}

/// Reads a back-off model from a function that gives its text, some lines at a time.
fn read_arpa(
    source: &mut dyn FnMut() -> Result<Option<String>, Error>,
    options: &LoadOptions,
) -> Result<Machine, Error> {
    with_weight!(options.semiring, |W| {
        let model = StringMachine::from(arpa::read::<W>(source)?);
        Ok(Machine::new(model.into(), Some(Tokens::Words)))
    })
}

/// Reads the contents of a file. A magic number counts for more than the format that the file is
/// said to have.
fn decode(
    bytes: Vec<u8>,
    format: Option<MachineFormat>,
    options: &LoadOptions,
) -> Result<Machine, Error> {
    let shown = MachineFormat::shown_by(&bytes);
    // No other tool writes a `.wfm`, so one that starts otherwise is a damaged model.
    if shown.is_none() && format != Some(MachineFormat::Model) {
        foreign::check(&bytes)?;
    }
    let format = shown.or(format);
    if !matches!(format, Some(MachineFormat::Far | MachineFormat::Foma | MachineFormat::Hfst)) {
        archive::refuse_name(options)?;
    }
    match format.ok_or_else(unknown_format)? {
        MachineFormat::Model => model::decode(&bytes),
        MachineFormat::OpenFst => openfst::read(&bytes, options),
        MachineFormat::Far => openfst::far::read(&bytes, options),
        // People also give this extension to foma's scripts.
        MachineFormat::Foma if shown.is_none() => {
            Err(Error::format("this is not a binary file of foma")
                .with_hint("if it is a script, run it in foma, and then `save stack FILE`"))
        }
        MachineFormat::Foma => foma::read(&bytes, options),
        MachineFormat::Hfst => hfst::read(&bytes, options),
        MachineFormat::Lexc => lexc::read(&file::decode(bytes)?, options),
        MachineFormat::Att => att::read(&file::decode(bytes)?, options),
        MachineFormat::Arpa => {
            let mut text = Some(file::decode(bytes)?);
            read_arpa(&mut || Ok(text.take()), options)
        }
        MachineFormat::Grammar(format) => with_weight!(options.semiring, |W| {
            let grammar = grammars::read::<W>(&file::decode(bytes)?, format)?;
            Ok(Machine::new(Typed::Tree(grammar.into()), None))
        }),
        MachineFormat::WordList => with_weight!(options.semiring, |W| {
            let list = lists::read::<W>(&file::decode(bytes)?, options)?;
            Ok(Machine::new(list.into(), None))
        }),
        MachineFormat::StringMap => with_weight!(options.semiring, |W| {
            let map = string_map::read::<W>(&file::decode(bytes)?, options)?;
            Ok(Machine::new(map.into(), None))
        }),
        MachineFormat::Dictionary => with_weight!(options.semiring, |W| {
            let dictionary = dictionary::read::<W>(&file::decode(bytes)?)?;
            Ok(Machine::new(dictionary.into(), Some(Tokens::Words)))
        }),
    }
}

/// Makes the error for a file whose format nothing shows.
fn unknown_format() -> Error {
    Error::format("its extension names no format of a machine").with_hint(format!(
        "use one of {}, or name the format, as in load(path, format = \"att\")",
        MachineFormat::names(|_| true)
    ))
}
