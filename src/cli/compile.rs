//! `wfst compile`.

use std::path::PathBuf;

use wfst::{Dialect, SaveOptions, Tables};

use crate::cli::Result;
use crate::cli::arguments::one_of;
use crate::cli::session::Session;
use crate::cli::spec::Spec;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The file to write: a model, .wfm; .fst or .att; a language model, .arpa; a tree machine for
    /// Tiburon, .rtg, .cfg, .xr or .xrs; or a symbol table, .syms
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

/// Writes the machine, or its symbol table.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let Arguments { spec, output, dialect, symbols, isymbols, osymbols, numbers } = arguments;
    session.inputs.extend([symbols, isymbols, osymbols].into_iter().flatten().cloned());
    let tables = Tables::load(symbols.as_deref(), isymbols.as_deref(), osymbols.as_deref())?;
    let options = SaveOptions { dialect: *dialect, tables, bare_numbers: *numbers };
    // A wrong flag must show before the machine is built.
    options.format_for(output)?;
    let machine = session.machine(spec)?;
    session.check_output(output)?;
    Ok(machine.save(output, &options)?)
}
