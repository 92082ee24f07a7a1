//! Results on standard output, and everything else on standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wfst::{Client, Diagnostic, ErrorKind, Interpreter, Notice, Number, Output, Progress};

/// Whether results are being written to a terminal, where a progress bar would get in their way.
static HIDES_PROGRESS: AtomicBool = AtomicBool::new(false);

/// The client that shows a job's notices and progress, and spells its settings as flags.
#[derive(Default)]
pub struct Terminal {
    /// The bar of the step in progress. It clears itself when it is dropped.
    bar: Mutex<Option<ProgressBar>>,
}

impl Client for Terminal {
    fn notice(&self, notice: Notice) {
        notify(notice);
    }

    fn progress(&self, progress: Progress) {
        let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        match (progress, bar.as_ref()) {
            (Progress::Started(rows), _) => *bar = new_bar(rows),
            (Progress::Advanced(rows), Some(bar)) => bar.inc(rows as u64),
            (Progress::Ended, _) => *bar = None,
            _ => {}
        }
    }

    fn spell_setting(&self, name: &str, value: Option<&str>) -> String {
        match value {
            Some(value) => format!("--{name} {value}"),
            None => format!("--{name}"),
        }
    }
}

fn new_bar(rows: usize) -> Option<ProgressBar> {
    if HIDES_PROGRESS.load(Ordering::Relaxed) || !std::io::stderr().is_terminal() {
        return None;
    }
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {elapsed}").ok()?;
    let bar = ProgressBar::new(rows as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.tick();
    Some(bar)
}

/// Returns standard output, as the place for a command's whole result.
pub fn standard_output() -> Output {
    HIDES_PROGRESS.store(std::io::stdout().is_terminal(), Ordering::Relaxed);
    Output::stream(std::io::stdout())
}

/// Writes a line of results.
pub fn print(text: impl Display) -> wfst::Result<()> {
    Output::stream(std::io::stdout()).write(format!("{text}\n").as_bytes())
}

/// Writes a line beside the command's real result, a file or its status, which a closed pipe must
/// not cost.
pub fn print_aside(text: impl Display) -> wfst::Result<()> {
    match print(text) {
        Err(error) if error.kind() == ErrorKind::ClosedPipe => Ok(()),
        other => other,
    }
}

/// Tells the user something that is no result.
pub fn notify(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Tells whether standard error may have colours.
pub fn wants_color() -> bool {
    std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Lays out an error for standard error.
pub fn report(interpreter: &Interpreter, error: &Diagnostic) -> String {
    interpreter.report(error, wants_color()).trim_end().into()
}

/// Shows a number to six significant digits.
pub fn rounded(value: f64) -> String {
    Number::from(value).rounded(6)
}
