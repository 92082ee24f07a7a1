//! `wfst compile`.

use std::path::PathBuf;

use super::spec::{Context, Spec};
use super::{Result, usage_error};
use crate::format::{MachineFormat, file, model};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The file to write: a model, .wfm
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let path = &arguments.output;
    if MachineFormat::of(path) != Some(MachineFormat::Model) || file::is_gzipped(path) {
        usage_error(format!("cannot write {}: the extension must be .wfm", path.display()));
    }
    let machine = context.machine(&arguments.spec)?;
    context.check_output(path)?;
    Ok(file::write(path, &model::encode(&machine)?)?)
}
