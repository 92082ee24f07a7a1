//! Where results go, and the progress shown meanwhile.

use std::io::{IsTerminal, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Result;
use crate::format::{Fault, Output, file};
use crate::syntax::Diagnostic;

/// A file, or standard output.
pub struct Sink<'a>(Option<(&'a Path, Output)>);

impl<'a> Sink<'a> {
    /// `None` and `-` are standard output.
    pub fn open(path: Option<&'a Path>) -> Result<Self> {
        let open =
            |path| Output::create(path).map(|output| (path, output)).map_err(|error| Fault::from(error).in_file(path));
        Ok(Self(path.filter(|path| !file::is_standard_input(path)).map(open).transpose()?))
    }

    fn attempt(
        &mut self,
        on_file: impl FnOnce(&mut Output) -> std::io::Result<()>,
        otherwise: impl FnOnce() -> std::io::Result<()>,
    ) -> Result<()> {
        match &mut self.0 {
            Some((path, output)) => on_file(output).map_err(|error| match error.kind() {
                std::io::ErrorKind::BrokenPipe => Diagnostic::from_output(&error),
                _ => Fault::from(error).in_file(path).into(),
            }),
            None => otherwise().map_err(|error| Diagnostic::from_output(&error)),
        }
    }

    /// The size is exactly what will be written.
    pub fn reserve(&mut self, size: usize) -> Result<()> {
        self.attempt(|output| output.reserve(size as u64), || Ok(()))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.attempt(|output| output.write_all(bytes), || std::io::stdout().write_all(bytes))
    }

    pub fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), |(path, output)| Ok(output.commit().map_err(|error| Fault::from(error).in_file(path))?))
    }

    /// Hidden if the results are going to the same terminal.
    pub fn progress(&self, rows: usize) -> ProgressBar {
        if self.0.is_none() && std::io::stdout().is_terminal() { ProgressBar::hidden() } else { progress(rows) }
    }
}

/// Hidden unless standard error is a terminal. It clears itself when dropped.
pub fn progress(rows: usize) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(rows as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
