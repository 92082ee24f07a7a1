//! Every file format, and how files are read and written.

mod arpa;
mod att;
pub mod block;
pub mod brackets;
pub mod corpus;
mod fault;
mod fields;
pub mod file;
pub mod grammars;
pub mod hiero;
mod lists;
pub mod matrix;
pub mod model;
mod openfst;
mod output;
pub mod records;
pub mod scores;
mod tiburon;

use std::path::Path;

pub use att::Dialect;
pub use fault::{Fault, FileError};
use grammars::GrammarFormat;
use openfst::Numerals;
pub use output::{Output, check_apart, is_stream, write};

use crate::base::Error;
use crate::machine::{Machine, Typed};
use crate::symbol::Tokens;
use crate::weight::{Number, Semiring, Weight, Wide, with_weight};

/// A format that holds a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineFormat {
    Model,
    OpenFst,
    Att,
    Arpa,
    WordList,
    StringMap,
    Grammar(GrammarFormat),
}

const EXTENSIONS: [(&str, MachineFormat); 11] = [
    ("wfm", MachineFormat::Model),
    ("fst", MachineFormat::OpenFst),
    ("att", MachineFormat::Att),
    ("arpa", MachineFormat::Arpa),
    ("txt", MachineFormat::WordList),
    ("tsv", MachineFormat::StringMap),
    ("rtg", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::TreeGrammar))),
    ("cfg", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::StringGrammar))),
    ("xr", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::TreeToTree))),
    ("xrs", MachineFormat::Grammar(GrammarFormat::Tiburon(tiburon::Dialect::TreeToString))),
    ("scfg", MachineFormat::Grammar(GrammarFormat::Hiero)),
];

impl MachineFormat {
    fn named(extension: &str) -> Option<Self> {
        EXTENSIONS.iter().find(|(name, _)| *name == extension).map(|&(_, format)| format)
    }

    pub fn of(path: &Path) -> Option<Self> {
        Self::named(&file::extension(path))
    }

    /// The extensions of the chosen formats.
    pub fn names(chosen: fn(Self) -> bool) -> String {
        EXTENSIONS
            .iter()
            .filter(|(_, format)| chosen(*format))
            .map(|(name, _)| format!(".{name}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn is_writable(self) -> bool {
        matches!(self, Self::Model | Self::OpenFst | Self::Att | Self::Grammar(GrammarFormat::Tiburon(_)))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LoadOptions {
    /// For the weights of a text format.
    semiring: Semiring,
    /// Whether the user chose that semiring, or it is only the default.
    chosen: bool,
    tokens: Tokens,
    /// In place of the one that the extension names.
    format: Option<MachineFormat>,
    numerals: Numerals,
    dialect: Option<Dialect>,
    /// Whether the lines of AT&T text have one label each.
    acceptor: bool,
}

impl LoadOptions {
    pub fn new(semiring: Semiring, chosen: bool, tokens: Option<Tokens>) -> Self {
        Self { semiring, chosen, tokens: tokens.unwrap_or_default(), ..Self::default() }
    }

    /// Applies one word of `load`'s second argument.
    pub fn set(&mut self, word: &str) -> Result<(), Fault> {
        match (word, MachineFormat::named(word.trim_start_matches('.'))) {
            (_, Some(format)) => self.format = Some(format),
            ("bytes", _) => self.numerals = Numerals::Bytes,
            ("unicode", _) => self.numerals = Numerals::CodePoints,
            ("openfst", _) => self.dialect = Some(Dialect::Openfst),
            ("foma" | "hfst", _) => self.dialect = Some(Dialect::Foma),
            ("acceptor", _) => self.acceptor = true,
            _ => {
                let hint = format!(
                    "the options are bytes, unicode, openfst, foma, hfst, acceptor, and the formats {}",
                    MachineFormat::names(|_| true)
                );
                return Err(Fault::new(format!("unknown option `{word}`")).hint(hint));
            }
        }
        Ok(())
    }
}

/// Whether the file's first bytes show it to be a binary machine, whatever its name.
pub fn is_binary_machine(path: &Path) -> bool {
    file::starts_with(path, model::MAGIC) || file::starts_with(path, openfst::MAGIC)
}

pub fn load(path: &Path, options: &LoadOptions) -> Result<Machine, FileError> {
    let bytes = file::read_bytes(path)?;
    let machine = match options.format.or_else(|| MachineFormat::of(path)) {
        _ if bytes.starts_with(model::MAGIC) => model::decode(&bytes),
        _ if bytes.starts_with(openfst::MAGIC) => openfst::read(&bytes, options.numerals),
        Some(MachineFormat::Model) => model::decode(&bytes),
        Some(MachineFormat::OpenFst) => openfst::read(&bytes, options.numerals),
        Some(format) => file::decode(bytes).and_then(|text| {
            let tokens = (format == MachineFormat::Arpa).then_some(Tokens::Words);
            with_weight!(options.semiring, W => Ok(Machine::new(read_text::<W>(format, &text, options)?, tokens)))
        }),
        None => Err(Fault::new("its extension names no format of a machine").hint(format!(
            "use one of {}, or name the format, as in load(path, \"rtg\")",
            MachineFormat::names(|_| true)
        ))),
    };
    machine.map_err(|fault| fault.in_file(path))
}

fn read_text<W: Weight>(format: MachineFormat, text: &str, options: &LoadOptions) -> Result<Typed<W>, Fault> {
    Ok(match format {
        MachineFormat::Grammar(format) => Typed::Tree(grammars::read(text, format)?.into()),
        MachineFormat::Arpa => Typed::String(arpa::read(text)?),
        MachineFormat::WordList => Typed::String(lists::read_words(text, options.tokens).into()),
        MachineFormat::StringMap => Typed::String(lists::read_map(text, options.tokens)?.into()),
        _ => Typed::String(att::read(text, options)?.into()),
    })
}

/// The bytes of a machine in a writable format. The dialect is that of AT&T text.
pub fn encode(machine: &Machine, format: MachineFormat, dialect: Option<Dialect>) -> Result<Vec<u8>, Fault> {
    fn other<W: Weight>(machine: &Typed<W>, format: MachineFormat, dialect: Option<Dialect>) -> Result<Vec<u8>, Fault> {
        let built = match (machine, format) {
            (Typed::Tree(machine), MachineFormat::Grammar(GrammarFormat::Tiburon(dialect))) => {
                return Ok(tiburon::write(&*machine.build()?, dialect)?.into());
            }
            (Typed::String(machine), MachineFormat::OpenFst | MachineFormat::Att) => machine.build()?,
            _ => return Err(Fault::new(format!("this format cannot hold {}", machine.kind())).hint("save it as .wfm")),
        };
        let spelt_out = built.spelt_out()?;
        let (plain, is_binary) = (spelt_out.as_ref().unwrap_or(&built), format == MachineFormat::OpenFst);
        if (is_binary || dialect == Some(Dialect::Openfst)) && plain.has_classes() {
            return Err(Fault::new("OpenFst has no open alphabet, but this machine takes any symbol")
                .hint("name the alphabet, as in re\"[a-z]\"* ◁ X"));
        }
        if is_binary { openfst::write(plain) } else { Ok(att::write(plain, &built.named_symbols(), dialect)?.into()) }
    }
    if format == MachineFormat::Model {
        model::encode(machine)
    } else {
        with_weight!(machine.semiring(), W => other::<W>(machine.typed()?, format, dialect))
    }
}

/// The weight of the probability e^score.
fn from_score<W: Weight>(score: f64) -> Result<W, Fault> {
    if W::SEMIRING.is_exact() && !W::SEMIRING.kind().has_costs() && score != 0.0 && score.is_finite() {
        return Err(Error::Irrational(format!("exp({score})")).into());
    }
    let weight = if W::SEMIRING.kind().has_costs() { Number::from(-score) } else { Number::Float(Wide::exp(score)) };
    Ok(W::from_number(&if W::SEMIRING.is_exact() && weight.is_finite() {
        Number::Exact(weight.as_written()?)
    } else {
        weight
    })?)
}

/// A weight as a text format writes it.
fn weight<W: Weight>(text: &str) -> Result<W, Fault> {
    let number = Number::parse(text, W::SEMIRING.is_exact())?;
    Ok(W::from_number(&number.ok_or_else(|| Fault::new(format!("`{text}` is not a number")))?)?)
}

/// Other tools read no fractions, so an exact weight is written as the nearest floating one.
fn decimal_weight<W: Weight>(weight: &W) -> String {
    weight.to_number().to_wide().to_string()
}
