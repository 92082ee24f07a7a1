//! What can be wrong with a file.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::file::name;
use crate::base::Error;

/// What is wrong with some text or bytes, wherever they came from.
#[derive(Clone, Debug)]
pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
    pub hint: Option<String>,
    /// Whether more text could mend it.
    pub is_unfinished: bool,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), hint: None, is_unfinished: false }
    }

    /// Lines count from one. The first one given stays.
    pub fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// In a text that has so many more lines before it.
    pub fn after(self, lines: usize) -> Self {
        Self { line: self.line.map(|line| line + lines), ..self }
    }

    pub fn unfinished(self) -> Self {
        Self { is_unfinished: true, ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn in_file(self, path: &Path) -> FileError {
        FileError { path: path.into(), fault: self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { hint: error.hint(), ..Self::new(error.to_string()) }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        let text = error.to_string();
        Self::new(text.split(" (os error").next().unwrap_or_default().to_lowercase())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub struct FileError {
    pub path: PathBuf,
    pub fault: Fault,
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = self.fault.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", name(&self.path), self.fault.message)
    }
}
