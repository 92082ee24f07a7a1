//! Where the items of a list come from, for the errors that are about one of them.

use std::path::{Path, PathBuf};

use crate::base::Error;

/// The places of some items.
#[derive(Clone, Debug)]
pub(super) enum Places {
    /// They were given as a list, and an error calls each by this noun and its number.
    Listed(&'static str),
    /// They were read from a file, and each starts on its line.
    InFile { path: PathBuf, lines: Vec<usize> },
}

impl Places {
    /// Returns their file, if they have one.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Listed(_) => None,
            Self::InFile { path, .. } => Some(path),
        }
    }

    /// Gives an error the place of an item.
    pub fn place(&self, at: usize, error: Error) -> Error {
        match self {
            Self::Listed(noun) => {
                let message = format!("{noun} {}: {}", at + 1, error.message());
                error.with_message(message)
            }
            Self::InFile { path, lines } => error.at(lines[at]).in_file(path),
        }
    }
}
