//! Every file format, and how files are read and written.

mod att;
pub mod brackets;
pub mod corpus;
pub mod file;
pub mod hiero;
pub mod matrix;
pub mod model;
pub mod records;
pub mod scores;
mod table;
mod tiburon;

use std::path::Path;

pub use file::{Fault, FileError};

use crate::machine::{Machine, Typed};
use crate::weight::{Number, Semiring, Weight, with_weight};

/// A format that holds a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineFormat {
    Model,
    Att,
    Tiburon(tiburon::Dialect),
    Hiero,
}

const EXTENSIONS: [(&str, MachineFormat); 7] = [
    ("wfm", MachineFormat::Model),
    ("att", MachineFormat::Att),
    ("rtg", MachineFormat::Tiburon(tiburon::Dialect::TreeGrammar)),
    ("cfg", MachineFormat::Tiburon(tiburon::Dialect::StringGrammar)),
    ("xr", MachineFormat::Tiburon(tiburon::Dialect::TreeToTree)),
    ("xrs", MachineFormat::Tiburon(tiburon::Dialect::TreeToString)),
    ("scfg", MachineFormat::Hiero),
];

impl MachineFormat {
    pub fn named(extension: &str) -> Option<Self> {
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
        matches!(self, Self::Model | Self::Tiburon(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LoadOptions {
    /// In place of the one that the extension names.
    pub format: Option<MachineFormat>,
    /// For the weights of a text format.
    pub semiring: Semiring,
    /// Whether the user chose that semiring, or it is only the default.
    pub chosen: bool,
}

pub fn load(path: &Path, options: LoadOptions) -> Result<Machine, FileError> {
    let bytes = file::read_bytes(path)?;
    let machine = match options.format.or_else(|| MachineFormat::of(path)) {
        _ if bytes.starts_with(model::MAGIC) => model::decode(&bytes),
        Some(MachineFormat::Model) => model::decode(&bytes),
        Some(format) => file::decode(bytes).and_then(
            |text| with_weight!(options.semiring, W => Ok(Machine::new(read_text::<W>(format, &text, options)?, None))),
        ),
        None => Err(Fault::new("its extension names no format of a machine").hint(format!(
            "use one of {}, or name the format, as in load(path, \"rtg\")",
            MachineFormat::names(|_| true)
        ))),
    };
    machine.map_err(|fault| fault.in_file(path))
}

fn read_text<W: Weight>(format: MachineFormat, text: &str, options: LoadOptions) -> Result<Typed<W>, Fault> {
    Ok(match format {
        MachineFormat::Tiburon(dialect) => Typed::Tree(tiburon::read(text, dialect)?.into()),
        MachineFormat::Hiero => {
            let mut reader = hiero::Reader::new(None);
            reader.add(text)?;
            Typed::Tree(reader.finish()?.into())
        }
        _ => Typed::String(att::read(text, options.chosen)?.into()),
    })
}

/// The bytes of a machine in a writable format.
pub fn encode(machine: &Machine, format: MachineFormat) -> Result<Vec<u8>, Fault> {
    fn other<W: Weight>(machine: &Typed<W>, format: MachineFormat) -> Result<Vec<u8>, Fault> {
        match (machine, format) {
            (Typed::Tree(machine), MachineFormat::Tiburon(dialect)) => {
                Ok(tiburon::write(&*machine.build()?, dialect)?.into())
            }
            _ => Err(Fault::new(format!("this format cannot hold {}", machine.kind())).hint("save it as .wfm")),
        }
    }
    if format == MachineFormat::Model {
        model::encode(machine)
    } else {
        with_weight!(machine.semiring(), W => other::<W>(machine.typed()?, format))
    }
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
