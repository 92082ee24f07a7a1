//! The library's errors as the exceptions of `wfst/_errors.py`.

use pyo3::prelude::*;
use wfst::{Diagnostic, Error, ErrorKind, Interpreter};

/// An error, with its report as the command line would show it.
pub struct Failure {
    diagnostic: Diagnostic,
    report: String,
}

impl Failure {
    /// Makes the failure of a script, whose report quotes the code.
    pub fn in_script(diagnostic: Diagnostic, interpreter: &Interpreter) -> Self {
        Self { report: interpreter.report(&diagnostic, false), diagnostic }
    }

    fn exception<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let error = self.diagnostic.error();
        let class = match error.kind() {
            ErrorKind::Io | ErrorKind::ClosedPipe => "FileError",
            ErrorKind::Format => "FormatError",
            ErrorKind::Script => "ScriptError",
            ErrorKind::Argument | ErrorKind::Setting => "ArgumentError",
            ErrorKind::NoValue => "NoValueError",
            ErrorKind::Limit => "LimitError",
            _ => "Error",
        };
        let report = self.report.trim_start_matches("Error: ").trim_end();
        let exception = py.import("wfst._errors")?.getattr(class)?.call1((report,))?;
        exception.setattr("message", error.message())?;
        exception.setattr("hint", error.hint())?;
        // A fault in a file that a script reads is placed in that file.
        if let Some(path) = error.path() {
            exception.setattr("path", path.as_os_str())?;
            exception.setattr("line", error.line())?;
        } else if let Some((script, line)) = self.diagnostic.place() {
            exception.setattr("path", script)?;
            exception.setattr("line", line)?;
        }
        Ok(exception)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { report: diagnostic.report(), diagnostic }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| failure.exception(py).map_or_else(|error| error, Self::from_value))
    }
}

/// Makes the exception for an error of the library.
pub fn raised(error: Error) -> PyErr {
    Failure::from(error).into()
}

/// Makes the exception for a value that cannot be taken.
pub fn wrong_argument(message: impl Into<String>) -> PyErr {
    raised(Error::new(ErrorKind::Argument, message))
}
