//! The state of a command, and the files that it writes.

use std::path::{Path, PathBuf};

use wfst::{Context, Interpreter, Machine, MachineFormat, Output, SaveOptions};

use crate::cli::Result;
use crate::cli::arguments::Common;
use crate::cli::terminal::standard_output;

/// What every command works with.
pub struct Session<'a> {
    /// What runs the scripts.
    pub interpreter: Interpreter,
    /// The flags that every command has.
    pub common: &'a Common,
    /// The job that the command is.
    pub context: &'a Context,
    /// The files that the command reads, besides those that its scripts do.
    pub inputs: Vec<PathBuf>,
}

/// Tells whether a path stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// Returns what a file of this name holds for a machine. A command that computes for long opens its
/// output first, and so cannot use [`Machine::save`].
pub fn encoded(machine: &Machine, path: &Path) -> Result<Vec<u8>> {
    let bytes = machine.to_bytes(MachineFormat::for_output(path)?, &SaveOptions::default());
    Ok(bytes.map_err(|error| error.in_file(path))?)
}

impl<'a> Session<'a> {
    /// Starts with no input read.
    pub fn new(interpreter: Interpreter, common: &'a Common, context: &'a Context) -> Self {
        Self { interpreter, common, context, inputs: Vec::new() }
    }

    /// Opens standard output, or a file that is none of the inputs so far.
    pub fn output(&self, path: Option<&Path>) -> Result<Output> {
        match path {
            Some(path) if !is_dash(path) => {
                self.check_output(path)?;
                Ok(Output::create(path)?)
            }
            _ => Ok(standard_output()),
        }
    }

    /// Opens the output of a flag that may be left out, in which case nothing is written.
    pub fn optional_output(&self, path: Option<&Path>) -> Result<Option<Output>> {
        path.map(|path| self.output(Some(path))).transpose()
    }

    /// Refuses to write over a file that the command has read.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        Output::check_apart(path, &self.inputs)?;
        Ok(Output::check_apart(path, self.interpreter.files_read())?)
    }
}
