//! Cuts piped input into statements, each of which runs as soon as it is known to be whole.

use std::path::Path;

use wfst::editing;
use wfst::files::Batches;

use super::commands::is_command;
use super::is_unfinished;
use super::state::{Outcome, Repl};
use crate::cli::{Result, Status};

/// Longer input is parsed again only after a closing bracket, or when it has doubled.
const SHORT: usize = 4_096;

/// Lines that have not run yet.
#[derive(Default)]
struct Pending {
    text: String,
    /// The lines of the input before these.
    lines_before: usize,
    /// Where their code starts, after any comments.
    start: Option<usize>,
    /// Whether a bracket has closed since they were last parsed.
    has_closed: bool,
    /// Their length when they were last parsed.
    parsed_length: usize,
}

/// Tells whether a line has more than a comment.
fn is_filled(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

impl Pending {
    fn code(&self) -> &str {
        self.text[self.start.unwrap_or(self.text.len())..].trim_start()
    }

    fn push(&mut self, line: &str) {
        if self.start.is_none() && is_filled(line) {
            self.start = Some(self.text.len());
        }
        self.has_closed |= editing::closes_bracket(line);
        self.text.extend([line, "\n"]);
    }

    /// Parses them, and tells whether they could run.
    fn is_whole(&mut self) -> bool {
        self.has_closed = false;
        self.parsed_length = self.text.len();
        self.start.is_some() && !is_unfinished(self.code())
    }

    /// Tells whether the next line starts another statement.
    fn ends_before(&mut self, line: &str) -> bool {
        if self.start.is_none() || !is_filled(line) {
            return false;
        }
        let is_in_tree =
            || self.text.rsplit_once("tree\"").is_some_and(|(_, rest)| !rest.contains('"'));
        let starts_anew = editing::begins_statement(line) && !editing::ends_in_body(self.code());
        if (is_command(line) || starts_anew) && !is_in_tree() {
            return true;
        }
        let starts_name = |first: char| first.is_ascii_alphabetic() || first == '?';
        let may_be_command =
            line.strip_prefix(':').is_some_and(|rest| rest.starts_with(starts_name));
        if editing::continues_statement(line) && !may_be_command && !self.code().starts_with(':') {
            return false;
        }
        let is_worth_parsing =
            self.has_closed || !(SHORT..2 * self.parsed_length).contains(&self.text.len());
        is_worth_parsing && self.is_whole()
    }

    /// Tells whether they are to run while the writer pauses. A `let` shows nothing, so it can wait
    /// for a line that may go on with it.
    fn ends_at_pause(&mut self) -> bool {
        self.code().split_whitespace().next() != Some("let") && self.is_whole()
    }

    fn run(&mut self, repl: &mut Repl) -> Result<Outcome> {
        // A command must come first in its input.
        let start = if self.code().starts_with(':') { self.start.unwrap_or(0) } else { 0 };
        let lines_through = |text: &str| self.lines_before + text.lines().count();
        let outcome = repl.enter(&self.text[start..], lines_through(&self.text[..start]));
        *self = Self { lines_before: lines_through(&self.text), ..Self::default() };
        outcome
    }
}

/// Runs standard input. The status is that of failure if there was an error.
pub fn read(mut repl: Repl) -> Result<Status> {
    let mut batches = Batches::open(Path::new("-"), Some(usize::MAX))?;
    let mut pending = Pending::default();
    let mut status = Status::Success;
    let mut goes_on_after = |pending: &mut Pending| -> Result<bool> {
        let outcome = pending.run(&mut repl)?;
        if outcome == Outcome::Failed {
            status = Status::Failure;
        }
        Ok(outcome != Outcome::Quit)
    };
    'input: while !batches.is_over() {
        let mut text = String::new();
        batches.append_to(&mut text)?;
        for line in text.lines() {
            if pending.ends_before(line) && !goes_on_after(&mut pending)? {
                break 'input;
            }
            pending.push(line);
        }
        if (batches.is_over() || pending.ends_at_pause()) && !goes_on_after(&mut pending)? {
            break;
        }
    }
    Ok(status)
}
