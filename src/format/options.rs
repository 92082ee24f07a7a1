//! What a user can say about a machine's file, beyond its name.

use std::path::Path;
use std::sync::Arc;

use super::MachineFormat;
use super::att::{Dialect, Tool};
use super::labels::Numerals;
use super::string_map::Markup;
use super::symbol_table::SymbolTable;
use super::weights::Scale;
use crate::base::Error;
use crate::strings::Side;
use crate::symbol::{Tokens, quote};
use crate::weight::Semiring;

/// The symbol tables that were given in files of their own.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// The table for what the machine reads.
    pub input: Option<Arc<SymbolTable>>,
    /// The table for what the machine writes.
    pub output: Option<Arc<SymbolTable>>,
}

impl Tables {
    /// Returns the table of one side.
    pub fn of(&self, side: Side) -> Option<&Arc<SymbolTable>> {
        match side {
            Side::Input => self.input.as_ref(),
            Side::Output => self.output.as_ref(),
        }
    }

    /// Tells whether neither side has a table.
    pub fn is_empty(&self) -> bool {
        self.input.is_none() && self.output.is_none()
    }
}

/// How to read a machine. Whatever is left unstated must be shown by the file.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// A machine from a text format gets this semiring.
    pub(super) semiring: Semiring,
    /// This tells whether the user chose that semiring, or it is only the default.
    pub(super) chosen: bool,
    /// The strings of a list are cut into symbols in this way.
    pub(super) tokens: Tokens,
    /// This format takes the place of the one that the extension names.
    pub format: Option<MachineFormat>,
    /// This says what labels that are numbers stand for.
    pub numerals: Option<Numerals>,
    /// AT&T text follows the conventions of this tool.
    pub tool: Option<Tool>,
    /// This tells whether the lines of AT&T text have one label each.
    pub acceptor: bool,
    /// This says what the weights of a text format stand for.
    pub scale: Option<Scale>,
    /// This says which characters of a string map are special.
    pub markup: Option<Markup>,
    /// These tables name the labels, in place of any in the file.
    pub tables: Tables,
    /// These are the options as the user wrote them, which a hint repeats.
    words: Vec<String>,
    /// Hints name this setting for choosing the semiring, if it is not `semiring`.
    pub(super) semiring_setting: Option<&'static str>,
}

impl LoadOptions {
    /// Makes the options for a semiring, which also says whether the weights of a text format are
    /// costs or probabilities. The default options refuse weights that could be either.
    pub fn new(semiring: Semiring) -> Self {
        Self { semiring, chosen: true, ..Self::default() }
    }

    /// Makes the options for a semiring that is only a default, and so says nothing about a file's
    /// weights.
    pub(crate) fn assuming(semiring: Semiring) -> Self {
        Self { semiring, ..Self::default() }
    }

    /// Says how the strings of a list are cut into symbols.
    pub fn with_tokens(self, tokens: Tokens) -> Self {
        Self { tokens, ..self }
    }

    /// Applies one word of `load`'s second argument.
    pub fn set(&mut self, word: &str) -> Result<(), Error> {
        match word {
            "names" => self.numerals = Some(Numerals::Names),
            "numbers" => self.numerals = Some(Numerals::Numbers),
            "bytes" => self.numerals = Some(Numerals::Bytes),
            "unicode" => self.numerals = Some(Numerals::CodePoints),
            "openfst" => self.tool = Some(Tool::OpenFst),
            "foma" => self.tool = Some(Tool::Foma),
            "hfst" => self.tool = Some(Tool::Hfst),
            "lttoolbox" => self.tool = Some(Tool::Lttoolbox),
            "k2" => self.tool = Some(Tool::K2),
            "acceptor" => self.acceptor = true,
            "costs" => self.scale = Some(Scale::Costs),
            "probabilities" => self.scale = Some(Scale::Probabilities),
            "plain" => self.markup = Some(Markup::Plain),
            "pynini" => self.markup = Some(Markup::Pynini),
            _ => match MachineFormat::named(word.trim_start_matches('.')) {
                Some(format) => self.format = Some(format),
                None => return Err(unknown_option(word)),
            },
        }
        self.words.push(word.into());
        Ok(())
    }

    /// Applies the option `key=file`, given the table in that file.
    pub fn set_table(&mut self, key: &str, file: &str, table: SymbolTable) -> Result<(), Error> {
        let table = Some(Arc::new(table));
        match key {
            "isymbols" => self.tables.input = table,
            "osymbols" => self.tables.output = table,
            "symbols" => self.tables = Tables { input: table.clone(), output: table },
            _ => return Err(unknown_option(key)),
        }
        self.words.push(format!("{key}={file}"));
        Ok(())
    }

    /// Names another setting than `semiring` in the hints, for a caller whose users choose the
    /// semiring with that.
    pub(crate) fn with_semiring_setting(self, name: &'static str) -> Self {
        Self { semiring_setting: Some(name), ..self }
    }

    /// Turns each `load(path, "…")` of a hint into a call that can be pasted into a script.
    pub(super) fn complete_hint(&self, error: Error, path: &Path) -> Error {
        let mut call = format!("load({}, \"", quote(&path.to_string_lossy(), '"'));
        for word in &self.words {
            call.push_str(word);
            call.push(' ');
        }
        match error.hint().map(|hint| hint.replace("load(path, \"", &call)) {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

/// Makes the error for a word that is no option.
fn unknown_option(word: &str) -> Error {
    Error::format(format!("unknown option `{word}`")).with_hint(format!(
        "the options are openfst, foma, hfst, lttoolbox, k2, acceptor; costs, probabilities; \
         names, numbers, bytes, unicode; symbols=FILE, isymbols=FILE, osymbols=FILE; plain, \
         pynini; and the formats {}",
        MachineFormat::names(|_| true)
    ))
}

/// How to write a string machine for another tool.
#[derive(Clone, Debug, Default)]
pub struct SaveOptions {
    /// AT&T text follows these conventions.
    pub dialect: Option<Dialect>,
    /// These tables give the labels their numbers.
    pub tables: Tables,
    /// This tells whether each symbol is a numeral that is to be its own label, with no table.
    pub bare_numbers: bool,
}
