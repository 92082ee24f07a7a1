//! `wfst compile`.

use std::path::PathBuf;
use std::sync::Arc;

use wfst::{Dialect, MachineFormat, SaveOptions, SymbolTable, Tables};

use crate::arguments::one_of;
use crate::spec::{Session, Spec};
use crate::{Result, usage};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The file to write: a model, .wfm; another format that can hold the machine; or its symbol
    /// table, .syms
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Whose conventions a .att file follows [default: hfst]
    #[arg(long, value_parser = one_of([Dialect::Openfst, Dialect::Foma, Dialect::Hfst]))]
    dialect: Option<Dialect>,
    /// Number the labels of a .fst or .att file by this OpenFst symbol table
    #[arg(long, value_name = "FILE", conflicts_with_all = ["isymbols", "osymbols"])]
    symbols: Option<PathBuf>,
    /// Number the input labels by this table
    #[arg(long, value_name = "FILE")]
    isymbols: Option<PathBuf>,
    /// Number the output labels by this table
    #[arg(long, value_name = "FILE")]
    osymbols: Option<PathBuf>,
    /// Write symbols that are numerals as those labels, with no symbol table
    #[arg(long, conflicts_with = "symbols")]
    numbers: bool,
}

impl Arguments {
    /// Fails if a flag would have no effect on the output, which is a symbol table if it has no
    /// format.
    fn check_flags(&self, format: Option<MachineFormat>) -> Result<()> {
        let is_numbered = self.numbers
            || self.symbols.is_some()
            || self.isymbols.is_some()
            || self.osymbols.is_some();
        if is_numbered && !matches!(format, Some(MachineFormat::OpenFst | MachineFormat::Att)) {
            return Err(usage(
                "--symbols, --isymbols, --osymbols and --numbers apply only to a .fst or .att file",
            ));
        }
        let is_for_openfst = is_numbered || matches!(format, None | Some(MachineFormat::OpenFst));
        if is_for_openfst && matches!(self.dialect, Some(Dialect::Foma | Dialect::Hfst)) {
            return Err(usage(
                "only OpenFst has numbered labels and symbol tables, so --dialect can only be \
                 openfst here",
            ));
        }
        Ok(())
    }

    /// Reads the symbol tables that the flags name.
    fn tables(&self, session: &mut Session) -> Result<Tables> {
        let mut read = |path: &Option<PathBuf>| -> Result<Option<Arc<SymbolTable>>> {
            let Some(path) = path else { return Ok(None) };
            session.inputs.push(path.clone());
            Ok(Some(Arc::new(SymbolTable::load(path)?)))
        };
        match read(&self.symbols)? {
            Some(table) => Ok(Tables { input: Some(table.clone()), output: Some(table) }),
            None => Ok(Tables { input: read(&self.isymbols)?, output: read(&self.osymbols)? }),
        }
    }
}

/// Writes the machine, or its symbol table.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let path = &arguments.output;
    let is_symbol_table =
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("syms"));
    let format = match MachineFormat::for_output(path) {
        _ if is_symbol_table => None,
        // A device has no extension to say that AT&T text is meant.
        Ok(_) if arguments.dialect.is_some() && MachineFormat::of(path).is_none() => {
            Some(MachineFormat::Att)
        }
        named => Some(named?),
    };
    arguments.check_flags(format)?;
    let tables = arguments.tables(session)?;
    let options =
        SaveOptions { dialect: arguments.dialect, tables, bare_numbers: arguments.numbers };
    let machine = session.machine(&arguments.spec)?;
    session.check_output(path)?;
    let bytes = match format {
        Some(format) => machine.to_bytes(format, &options),
        None => machine.symbol_table(),
    };
    Ok(wfst::files::write(path, &bytes.map_err(|error| error.in_file(path))?)?)
}
