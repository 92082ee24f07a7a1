//! The native part of the Python package. It converts values, calls the library's public API, and
//! turns errors into exceptions. `wfst/_native.pyi` has its types.

#[path = "../../src/cli/mod.rs"]
mod cli;

mod answers;
mod arguments;
mod derivation;
mod errors;
mod function;
mod job;
mod kernels;
mod machine;
mod results;
mod script;
mod settings;
mod svm;
mod tree;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::derivation::Derivation;
    #[pymodule_export]
    use super::function::{Function, library_names, library_value};
    #[pymodule_export]
    use super::job::after_fork;
    #[pymodule_export]
    use super::kernels::{FeatureMap, Verdict, as_kernel, gram, pds, records};
    #[pymodule_export]
    use super::machine::Machine;
    #[pymodule_export]
    use super::script::{Script, eval, run};
    #[pymodule_export]
    use super::svm::Svm;
    #[pymodule_export]
    use super::tree::Tree;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a command line, and returns its exit status. The process must end afterwards.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        let status = py.detach(|| super::cli::main(words));
        // Python's exit does not flush what Rust has buffered.
        let _ = std::io::stdout().flush();
        status as u8
    }
}
