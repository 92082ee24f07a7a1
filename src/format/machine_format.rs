//! The formats that hold a machine, and the extensions and magic numbers that show them.

use std::path::Path;

use super::{GrammarFormat, file, foma, hfst, is_stream, model, openfst, tiburon};
use crate::base::Error;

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
    pub(super) fn shown_by(bytes: &[u8]) -> Option<Self> {
        MAGICS.iter().find(|(magic, _)| bytes.starts_with(magic)).map(|&(_, format)| format)
    }

    /// Returns the binary format that a file, which is no pipe, starts as.
    pub(super) fn shown_in(path: &Path) -> Option<Self> {
        const LONGEST_MAGIC: usize = 16;
        Self::shown_by(&file::first_bytes(path, LONGEST_MAGIC))
    }

    /// Tells whether the format has a magic number.
    pub(super) fn is_binary(self) -> bool {
        MAGICS.iter().any(|&(_, format)| format == self)
    }

    /// Returns the format with this extension.
    pub(super) fn named(extension: &str) -> Option<Self> {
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
