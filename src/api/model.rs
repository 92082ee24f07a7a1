//! What a model file holds.

use std::path::Path;

use super::{Result, Svm};
use crate::format::model::{self, Contents};
use crate::format::{MachineFormat, file};
use crate::machine::Machine;

/// What a `.wfm` file holds.
#[derive(Clone)]
pub enum Model {
    /// A machine or a kernel.
    Machine(Machine),
    /// A trained support vector machine.
    Svm(Svm),
}

impl Model {
    /// The latest version of the format. Every earlier one can be read.
    pub const VERSION: u32 = model::VERSION;

    /// Tells whether a file's extension or its first bytes show it to be a model.
    pub fn is_file(path: &Path) -> bool {
        MachineFormat::of(path) == Some(MachineFormat::Model)
            || file::starts_with(path, model::MAGIC)
    }

    /// Reads a model from a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_bytes(&file::read_bytes(path)?).map_err(|error| error.in_file(path))
    }

    /// Reads the bytes of a model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(match model::decode_contents(bytes)? {
            Contents::Machine(machine) => Self::Machine(machine),
            Contents::Svm(svm, tokens) => Self::Svm(Svm::new(svm, tokens)),
        })
    }

    /// Returns the version of the format that its file has, which is the first that can hold it.
    pub fn version(&self) -> Result<u32> {
        match self {
            Self::Machine(machine) => model::version_of(machine),
            Self::Svm(svm) => svm.version(),
        }
    }

    /// Returns the machine, or the kernel of the SVM.
    pub fn machine(&self) -> Machine {
        match self {
            Self::Machine(machine) => machine.clone(),
            Self::Svm(svm) => svm.kernel(),
        }
    }
}
