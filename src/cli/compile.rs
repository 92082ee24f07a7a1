//! `wfst compile`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::spec::{Context, Spec};
use super::{Result, one_of, usage_error};
use crate::format::{self, Dialect, MachineFormat, SaveOptions, SymbolTable, Tables, file};
use crate::machine::Machine;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The file to write: a model, .wfm; another format that can hold the machine; or its symbol table, .syms
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Whose conventions a .att file follows [default: hfst]
    #[arg(long, value_parser = one_of([Dialect::Openfst, Dialect::Foma, Dialect::Hfst], |dialect| format!("{dialect:?}").to_lowercase()))]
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
    /// Stops if a flag would have no effect on the output, which is a symbol table if it has no format.
    fn check_flags(&self, format: Option<MachineFormat>) {
        let is_numbered = self.numbers || self.symbols.is_some() || self.isymbols.is_some() || self.osymbols.is_some();
        if is_numbered && !matches!(format, Some(MachineFormat::OpenFst | MachineFormat::Att)) {
            usage_error("--symbols, --isymbols, --osymbols and --numbers apply only to a .fst or .att file");
        }
        let is_for_openfst = is_numbered || matches!(format, None | Some(MachineFormat::OpenFst));
        if is_for_openfst && matches!(self.dialect, Some(Dialect::Foma | Dialect::Hfst)) {
            usage_error("only OpenFst has numbered labels and symbol tables, so --dialect can only be openfst here");
        }
    }

    /// Reads the symbol tables that the flags name.
    fn tables(&self, context: &mut Context) -> Result<Tables> {
        let mut read = |path: &Option<PathBuf>| -> Result<Option<Arc<SymbolTable>>> {
            let Some(path) = path else { return Ok(None) };
            context.interpreter.files_read.push(path.clone());
            Ok(Some(Arc::new(SymbolTable::load(path)?)))
        };
        match read(&self.symbols)? {
            Some(table) => Ok(Tables { input: Some(table.clone()), output: Some(table) }),
            None => Ok(Tables { input: read(&self.isymbols)?, output: read(&self.osymbols)? }),
        }
    }
}

/// Returns the format that an output's name asks for, or stops if we cannot write it.
pub fn format_of(path: &Path) -> MachineFormat {
    MachineFormat::for_output(path).unwrap_or_else(|fault| usage_error(fault.message))
}

/// Stops unless the name is that of a model.
pub fn require_model(path: &Path) {
    if MachineFormat::for_output(path).ok() != Some(MachineFormat::Model) {
        usage_error(format!("cannot write {}: the extension must be .wfm", path.display()));
    }
}

/// Returns the bytes of a machine for the file at `path`.
pub fn encode(machine: &Machine, format: MachineFormat, dialect: Option<Dialect>, path: &Path) -> Result<Vec<u8>> {
    Ok(format::encode(machine, format, dialect).map_err(|fault| fault.in_file(path))?)
}

/// Writes the machine, or its symbol table.
pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let path = &arguments.output;
    let is_symbol_table = file::extension(path) == "syms" && !file::is_gzipped(path);
    let format = if is_symbol_table { None } else { Some(format_of(path)) };
    arguments.check_flags(format);
    let tables = arguments.tables(context)?;
    let options = SaveOptions { dialect: arguments.dialect, tables, bare_numbers: arguments.numbers };
    let machine = context.machine(&arguments.spec)?;
    context.check_output(path)?;
    let bytes = match format {
        Some(format) => format::encode_with(&machine, format, &options),
        None => format::encode_symbols(&machine),
    };
    Ok(format::write(path, &bytes.map_err(|fault| fault.in_file(path))?)?)
}
