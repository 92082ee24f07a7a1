//! `wfst compile`.

use std::path::{Path, PathBuf};

use super::spec::{Context, Spec};
use super::{Result, one_of, usage_error};
use crate::format::{self, Dialect, MachineFormat, file};
use crate::machine::Machine;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The file to write: a model, .wfm, or another format that can hold the machine
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Whose conventions a .att file follows [default: hfst if the machine has weights, else foma]
    #[arg(long, value_parser = one_of([Dialect::Openfst, Dialect::Foma, Dialect::Hfst], |dialect| format!("{dialect:?}").to_lowercase()))]
    dialect: Option<Dialect>,
}

pub fn format_of(path: &Path) -> MachineFormat {
    let format = MachineFormat::of(path).filter(|format| format.is_writable() && !file::is_gzipped(path));
    format.unwrap_or_else(|| {
        usage_error(format!(
            "cannot write {}: the extension must be one of {}",
            path.display(),
            MachineFormat::names(MachineFormat::is_writable)
        ))
    })
}

/// Stops unless the name is that of a model.
pub fn require_model(path: &Path) {
    if MachineFormat::of(path) != Some(MachineFormat::Model) || file::is_gzipped(path) {
        usage_error(format!("cannot write {}: the extension must be .wfm", path.display()));
    }
}

pub fn encode(machine: &Machine, format: MachineFormat, dialect: Option<Dialect>, path: &Path) -> Result<Vec<u8>> {
    Ok(format::encode(machine, format, dialect).map_err(|fault| fault.in_file(path))?)
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let (path, format) = (&arguments.output, format_of(&arguments.output));
    let machine = context.machine(&arguments.spec)?;
    context.check_output(path)?;
    Ok(format::write(path, &encode(&machine, format, arguments.dialect, path)?)?)
}
