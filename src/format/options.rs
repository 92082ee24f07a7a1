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
    /// Reads the table of each side. One for both sides takes the place of the others.
    pub fn load(
        both: Option<&Path>,
        input: Option<&Path>,
        output: Option<&Path>,
    ) -> Result<Self, Error> {
        let read = |path: Option<&Path>| {
            Ok::<_, Error>(path.map(SymbolTable::load).transpose()?.map(Arc::new))
        };
        Ok(match read(both)? {
            Some(table) => Self { input: Some(table.clone()), output: Some(table) },
            None => Self { input: read(input)?, output: read(output)? },
        })
    }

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
    /// The user said that text is cut into symbols in this way.
    pub(super) tokens: Option<Tokens>,
    /// This picks one of the machines in a file, by its name or else by its position from 1.
    pub name: Option<String>,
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
    /// These are the arguments of `load` so far, each with its name, which a hint repeats.
    arguments: Vec<(String, String)>,
    /// Hints name this setting for choosing the semiring, if it is not `semiring`.
    pub(super) semiring_setting: Option<&'static str>,
}

impl LoadOptions {
    /// Each argument of `load` that is one of a few words, with those words.
    pub(crate) const CHOICES: [(&str, &[&str]); 4] = [
        ("tool", &["openfst", "foma", "hfst", "lttoolbox", "k2"]),
        ("weights", &["costs", "probabilities"]),
        ("labels", &["names", "numbers", "bytes", "unicode"]),
        ("markup", &["plain", "pynini"]),
    ];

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

    /// Says how text is cut into symbols, such as the strings of a list.
    pub fn with_tokens(self, tokens: Tokens) -> Self {
        Self { tokens: Some(tokens), ..self }
    }

    /// Applies a word that is the value of one of `load`'s arguments, such as `hfst` or `costs`.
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
        let argument = match Self::CHOICES.iter().find(|(_, words)| words.contains(&word)) {
            Some((name, _)) => ((*name).into(), quote(word, '"')),
            None if word == "acceptor" => (word.into(), "true".into()),
            None => ("format".into(), quote(word, '"')),
        };
        self.arguments.push(argument);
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
        self.arguments.push((key.into(), quote(file, '"')));
        Ok(())
    }

    /// Names another setting than `semiring` in the hints, for a caller whose users choose the
    /// semiring with that.
    pub(crate) fn with_semiring_setting(self, name: &'static str) -> Self {
        Self { semiring_setting: Some(name), ..self }
    }

    /// Turns each `load(path, …)` of a hint into a call that can be pasted into a script.
    pub(super) fn complete_hint(&self, error: Error, path: &Path) -> Error {
        let Some(hint) = error.hint() else { return error };
        let mut call = format!("load({}, ", quote(&path.to_string_lossy(), '"'));
        let name = self.name.as_ref().map(|name| ("name".into(), quote(name, '"')));
        for (name, value) in name.iter().chain(&self.arguments) {
            if !hint.contains(&format!("load(path, {name} =")) {
                call.extend([name, " = ", value, ", "]);
            }
        }
        let hint = hint.replace("load(path, ", &call);
        error.with_hint(hint)
    }
}

/// Makes the error for a word that is no option.
fn unknown_option(word: &str) -> Error {
    Error::format(format!("unknown option `{word}`")).with_hint(format!(
        "the formats are {}; `wfst info load` lists the other arguments",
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

impl SaveOptions {
    /// Returns the format in which a machine is written to a path, or none for its symbol table.
    /// It fails if an option would have no effect there.
    pub fn format_for(&self, path: &Path) -> Result<Option<MachineFormat>, Error> {
        let is_symbol_table = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("syms"));
        let format = match MachineFormat::for_output(path) {
            _ if is_symbol_table => None,
            // A device has no extension to say that AT&T text is meant.
            Ok(_) if self.dialect.is_some() && MachineFormat::of(path).is_none() => {
                Some(MachineFormat::Att)
            }
            named => Some(named?),
        };
        let is_numbered = self.bare_numbers || !self.tables.is_empty();
        if is_numbered && !matches!(format, Some(MachineFormat::OpenFst | MachineFormat::Att)) {
            return Err(Error::setting(
                "⟦symbols⟧, ⟦isymbols⟧, ⟦osymbols⟧ and ⟦numbers⟧ apply only to a .fst or .att file",
            ));
        }
        let is_for_openfst = is_numbered || matches!(format, None | Some(MachineFormat::OpenFst));
        if is_for_openfst && matches!(self.dialect, Some(Dialect::Foma | Dialect::Hfst)) {
            return Err(Error::setting(
                "only OpenFst has numbered labels and symbol tables, so ⟦dialect⟧ can only be \
                 openfst here",
            ));
        }
        Ok(format)
    }
}
