//! The error that the library gives to its users.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::{Failure, context};

/// What sort of thing went wrong, for a caller that treats some sorts differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be opened, read or written.
    Io,
    /// The reader of an output has gone, as `head` does once it has enough.
    ClosedPipe,
    /// The contents of a file are not what its format allows, or could be read in two ways.
    Format,
    /// A script has an error of syntax or an unknown name, or has stopped itself.
    Script,
    /// An operation does not apply to the machines or the data that it was given.
    Argument,
    /// A setting is wrong, whatever the machines and the data are.
    Setting,
    /// The answer does not exist or cannot be held, as when a sum diverges.
    NoValue,
    /// The job would pass a [`Limit`](super::limits::Limit).
    Limit,
    /// The job was cancelled.
    Cancelled,
    /// The library or a callback has panicked.
    Internal,
}

/// What went wrong, where, and what to do about it. It prints as its place and its message.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    path: Option<PathBuf>,
    line: Option<usize>,
}

impl Error {
    /// Makes an error that has no place or hint yet.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, path: None, line: None }
    }

    /// Makes an error about the contents of a file.
    pub(crate) fn format(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Format, message)
    }

    /// Makes an error about what an operation was given.
    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Argument, message)
    }

    /// Makes an error about a setting, which the message names as a hint would.
    pub(crate) fn setting(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Setting, context::with_settings_spelt(message.into()))
    }

    /// Returns what sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Returns what the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Returns the file that it is about. Standard input is `-`.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Returns the line that it is about, counting from one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// Sets the hint. A setting in it is written `⟦name value⟧`, and is spelt as the client asks.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(context::with_settings_spelt(hint.into())), ..self }
    }

    /// Sets the line, counting from one, unless it has one.
    pub fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Sets the file, unless it has one.
    pub fn in_file(self, path: &Path) -> Self {
        Self { path: self.path.or_else(|| Some(path.into())), ..self }
    }

    /// Replaces the message.
    pub(crate) fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// Moves it down by so many lines, for a text that is part of a longer one.
    pub(crate) fn after(self, lines: usize) -> Self {
        Self { line: self.line.map(|line| line + lines), ..self }
    }

    /// Forgets its line, for a text that has no lines of its own.
    pub(crate) fn without_line(self) -> Self {
        Self { line: None, ..self }
    }
}

/// Returns what to call a file in a message.
pub fn file_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", file_name(path))?,
            (Some(path), None) => write!(f, "{}: ", file_name(path))?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let error = Self::new(failure.kind(), failure.to_string());
        match failure.hint() {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let is_closed = error.kind() == io::ErrorKind::BrokenPipe;
        let text = error.to_string();
        let cause = text.split(" (os error").next().unwrap_or_default();
        Self::new(
            if is_closed { ErrorKind::ClosedPipe } else { ErrorKind::Io },
            cause.to_lowercase(),
        )
    }
}
