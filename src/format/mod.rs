//! Every file format, and how files are read and written.

pub mod alignments;
mod archive;
mod arpa;
mod att;
mod binary;
pub mod block;
pub mod brackets;
pub mod corpus;
mod dictionary;
mod fields;
pub mod file;
mod foma;
mod foreign;
pub mod genome;
pub mod grammars;
mod hfst;
pub mod hiero;
mod labels;
mod lexc;
mod lists;
pub mod matrix;
pub mod model;
mod numbering;
mod openfst;
mod options;
mod output;
pub mod records;
pub mod scores;
mod string_map;
mod symbol_table;
mod tiburon;
mod weights;
mod xerox;

use std::path::Path;
use std::sync::Arc;

pub use att::{Dialect, Tool};
pub use grammars::GrammarFormat;
pub use labels::Numerals;
pub use options::{LoadOptions, SaveOptions, Tables};
pub use output::{Output, is_stream, write};
pub use string_map::Markup;
pub use symbol_table::SymbolTable;
pub use tiburon::Dialect as TiburonDialect;
pub use weights::Scale;
use weights::{decimal_weight, weight};

use crate::base::Error;
use crate::machine::{Machine, Typed};
use crate::strings::{Disallowing, StringMachine, Transducer};
use crate::symbol::Tokens;
use crate::weight::{Weight, with_weight};

/// A format that holds a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineFormat {
    /// This is our own binary format, which holds any machine.
    Model,
    /// This is OpenFst's binary format.
    OpenFst,
    /// This is an archive of OpenFst's machines.
    Far,
    /// This is foma's binary format.
    Foma,
    /// This is any of HFST's binary formats.
    Hfst,
    /// This is the source of a lexicon for foma or HFST.
    Lexc,
    /// This is AT&T text.
    Att,
    /// This is a back-off n-gram model.
    Arpa,
    /// This is a list with one string on each line.
    WordList,
    /// This is a table of inputs, outputs and weights.
    StringMap,
    /// This is a pronouncing dictionary.
    Dictionary,
    /// This is a text format for a tree machine.
    Grammar(GrammarFormat),
}

/// Each extension names a format.
const EXTENSIONS: [(&str, MachineFormat); 19] = [
    ("wfm", MachineFormat::Model),
    ("fst", MachineFormat::OpenFst),
    ("far", MachineFormat::Far),
    ("foma", MachineFormat::Foma),
    ("hfst", MachineFormat::Hfst),
    ("hfstol", MachineFormat::Hfst),
    ("lexc", MachineFormat::Lexc),
    ("att", MachineFormat::Att),
    ("arpa", MachineFormat::Arpa),
    ("txt", MachineFormat::WordList),
    ("tsv", MachineFormat::StringMap),
    ("dict", MachineFormat::Dictionary),
    ("rtg", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::TreeGrammar))),
    ("cfg", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::StringGrammar))),
    ("xr", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::TreeToTree))),
    ("xrs", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::TreeToString))),
    ("pcfg", MachineFormat::Grammar(GrammarFormat::Nltk)),
    ("fcfg", MachineFormat::Grammar(GrammarFormat::Nltk)),
    ("scfg", MachineFormat::Grammar(GrammarFormat::Hiero)),
];

/// A file of each binary format starts with one of these, after any decompression.
const MAGICS: [(&[u8], MachineFormat); 6] = [
    (model::MAGIC, MachineFormat::Model),
    (openfst::MAGIC, MachineFormat::OpenFst),
    (openfst::far::TABLE_MAGIC, MachineFormat::Far),
    (openfst::far::LIST_MAGIC, MachineFormat::Far),
    (foma::MAGIC, MachineFormat::Foma),
    (hfst::MAGIC, MachineFormat::Hfst),
];

impl MachineFormat {
    /// Returns the binary format that the first bytes of a file show.
    fn shown_by(bytes: &[u8]) -> Option<Self> {
        MAGICS.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|&(_, format)| format)
    }

    /// Tells whether the format has a magic number.
    fn is_binary(self) -> bool {
        MAGICS.iter().any(|&(_, format)| format == self)
    }

    /// Returns the format with this extension.
    fn named(extension: &str) -> Option<Self> {
        EXTENSIONS.iter().find(|(name, _)| *name == extension).map(|&(_, format)| format)
    }

    /// Returns the format that a file's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        Self::named(&file::extension(path))
    }

    /// Returns the format that an output's extension names. A device or a pipe without one gets a
    /// model.
    pub fn for_output(path: &Path) -> Result<Self, Error> {
        match Self::of(path) {
            Some(format) if format.is_writable() && !file::is_gzipped(path) => Ok(format),
            _ if is_stream(path) => Ok(Self::Model),
            _ => {
                let names = Self::names(Self::is_writable);
                Err(Error::setting(format!(
                    "cannot write {}: the extension must be one of {names}",
                    path.display()
                )))
            }
        }
    }

    /// Fails unless an output's name is that of a model.
    pub fn require_model(path: &Path) -> Result<(), Error> {
        match Self::for_output(path) {
            Ok(Self::Model) => Ok(()),
            _ => Err(Error::setting(format!(
                "cannot write {}: the extension must be .wfm",
                path.display()
            ))),
        }
    }

    /// Lists the extensions of the chosen formats.
    pub(crate) fn names(chosen: fn(Self) -> bool) -> String {
        EXTENSIONS
            .iter()
            .filter(|(_, format)| chosen(*format))
            .map(|(name, _)| format!(".{name}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Tells whether we can write the format as well as read it.
    pub fn is_writable(self) -> bool {
        matches!(
            self,
            Self::Model
                | Self::OpenFst
                | Self::Att
                | Self::Arpa
                | Self::Grammar(GrammarFormat::Tiburon(_))
        )
    }
}

/// Tells whether a file's name or its first bytes show that it is no script. Loading reads it, or
/// says what it is.
pub fn holds_machine(path: &Path) -> bool {
    MachineFormat::of(path).is_some() || is_binary(path) || hiero::starts_with_rule(path)
}

/// Tells whether a file's first bytes show a binary format, or one of another tool's that is refused.
fn is_binary(path: &Path) -> bool {
    MachineFormat::shown_by(&file::first_bytes(path)).is_some() || foreign::is_foreign(path)
}

/// Reads the machine in a file.
pub fn load(path: &Path, options: &LoadOptions) -> Result<Machine, Error> {
    let format = options.format.or_else(|| match MachineFormat::of(path) {
        Some(format) if format.is_binary() => Some(format),
        _ if hiero::starts_with_rule(path) => Some(MachineFormat::Grammar(GrammarFormat::Hiero)),
        other => other,
    });
    let machine = if format == Some(MachineFormat::Arpa) && path.is_file() && !is_binary(path) {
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
    match format {
        Some(MachineFormat::Model) => model::decode(&bytes),
        Some(MachineFormat::OpenFst) => openfst::read(&bytes, options),
        Some(MachineFormat::Far) => openfst::far::read(&bytes, options),
        // People also give this extension to foma's scripts.
        Some(MachineFormat::Foma) if shown.is_none() => {
            Err(Error::format("this is not a binary file of foma")
                .with_hint("if it is a script, run it in foma, and then `save stack FILE`"))
        }
        Some(MachineFormat::Foma) => foma::read(&bytes, options),
        Some(MachineFormat::Hfst) => hfst::read(&bytes, options),
        Some(MachineFormat::Lexc) => lexc::read(&file::decode(bytes)?, options),
        Some(MachineFormat::Att) => att::read(&file::decode(bytes)?, options),
        Some(MachineFormat::Arpa) => {
            let mut text = Some(file::decode(bytes)?);
            read_arpa(&mut || Ok(text.take()), options)
        }
        Some(format) => {
            let text = file::decode(bytes)?;
            let tokens = (format == MachineFormat::Dictionary).then_some(Tokens::Words);
            with_weight!(options.semiring, |W| {
                Ok(Machine::new(read_text::<W>(format, &text, options)?, tokens))
            })
        }
        None => {
            Err(Error::format("its extension names no format of a machine").with_hint(format!(
                "use one of {}, or name the format, as in load(path, format = \"att\")",
                MachineFormat::names(|_| true)
            )))
        }
    }
}

/// Reads a grammar, a list, a string map or a dictionary.
fn read_text<W: Weight>(
    format: MachineFormat,
    text: &str,
    options: &LoadOptions,
) -> Result<Typed<W>, Error> {
    Ok(match format {
        MachineFormat::Grammar(format) => Typed::Tree(grammars::read(text, format)?.into()),
        MachineFormat::WordList => Typed::String(lists::read(text, options)?.into()),
        MachineFormat::StringMap => Typed::String(string_map::read(text, options)?.into()),
        _ => Typed::String(dictionary::read(text)?.into()),
    })
}

/// Takes the next bytes of a file.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Writes the bytes of a machine in a writable format.
pub fn encode(
    machine: &Machine,
    format: MachineFormat,
    options: &SaveOptions,
    sink: Sink,
) -> Result<(), Error> {
    if format == MachineFormat::Model {
        return sink(&model::encode(machine)?);
    }
    with_weight!(machine.semiring(), |W| match machine.typed::<W>()? {
        Typed::String(machine) if format == MachineFormat::Arpa => {
            arpa::write(machine.as_model().ok_or_else(no_model)?, sink)
        }
        other => sink(&export(other, format, options)?),
    })
}

fn no_model() -> Error {
    Error::format("only a back-off model can be an ARPA file").with_hint("save it as .wfm")
}

/// Returns the bytes of a machine in another tool's format.
fn export<W: Weight>(
    machine: &Typed<W>,
    format: MachineFormat,
    options: &SaveOptions,
) -> Result<Vec<u8>, Error> {
    if let (Typed::Tree(machine), MachineFormat::Grammar(GrammarFormat::Tiburon(dialect))) =
        (machine, format)
    {
        return Ok(tiburon::write(&*machine.build()?, dialect)?.into());
    }
    if !matches!(format, MachineFormat::OpenFst | MachineFormat::Att) {
        return Err(cannot_hold(machine));
    }
    let is_numbered =
        format == MachineFormat::OpenFst || options.bare_numbers || !options.tables.is_empty();
    let dialect =
        if is_numbered { Dialect::Openfst } else { options.dialect.unwrap_or(Dialect::Hfst) };
    let built = match machine {
        Typed::String(machine) if machine.has_flags() && dialect != Dialect::Openfst => {
            let flagged = machine.build_with_flags()?;
            att::refuse_flag_names(&mut flagged.machine().labels())?;
            // This form means the same to foma and to HFST.
            Arc::new(flagged.to_symbols(Disallowing::WhatIsPossible))
        }
        _ => {
            let built = build_string_machine(machine)?;
            if !is_numbered {
                att::refuse_flag_names(&mut built.labels())?;
            }
            built
        }
    };
    let spelt_out = built.spelt_out()?;
    let plain = spelt_out.as_ref().unwrap_or(&built);
    if dialect == Dialect::Openfst && plain.has_classes() {
        return Err(Error::format(
            "OpenFst has no open alphabet, but this machine takes any symbol",
        )
        .with_hint("name the alphabet, as in re\"[a-z]\"* ◁ X"));
    }
    if format == MachineFormat::OpenFst {
        openfst::write(plain, options)
    } else {
        Ok(att::write(plain, &built.named_symbols(), dialect, options)?.into())
    }
}

/// Returns the text of an OpenFst symbol table with every symbol that a string machine names.
pub fn encode_symbols(machine: &Machine) -> Result<Vec<u8>, Error> {
    let symbols =
        with_weight!(machine.semiring(), |W| build_string_machine::<W>(machine.typed()?)?
            .named_symbols());
    Ok(numbering::table_for(&symbols)?.to_text()?.into())
}

/// Returns the states of a machine that a format for string machines is to hold.
fn build_string_machine<W: Weight>(machine: &Typed<W>) -> Result<Arc<Transducer<W>>, Error> {
    match machine {
        Typed::String(machine) => Ok(machine.build_with_one_unknown()?),
        _ => Err(cannot_hold(machine)),
    }
}

/// Makes the error for a machine of the wrong kind for a format.
fn cannot_hold<W: Weight>(machine: &Typed<W>) -> Error {
    Error::format(format!("this format cannot hold {}", machine.kind()))
        .with_hint("save it as .wfm")
}
