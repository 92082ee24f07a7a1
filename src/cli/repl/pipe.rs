//! Cuts piped input into statements, each of which runs as soon as it is known to be whole.

use std::path::Path;

use super::is_unfinished;
use super::session::{Outcome, Session, is_command};
use crate::cli::Result;
use crate::format::file::Batches;
use crate::syntax;

/// Longer input is parsed again only after a closing bracket, or when it has doubled.
const SHORT: usize = 4_096;

/// Lines that have not run yet.
#[derive(Default)]
struct Pending {
    text: String,
    lines_before: usize,
    /// Where its code starts, after any comments.
    start: Option<usize>,
    /// Whether a bracket has closed since it was last parsed, and its length then.
    has_closed: bool,
    parsed: usize,
}

fn is_filled(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

impl Pending {
    fn code(&self) -> &str {
        self.text[self.start.unwrap_or(self.text.len())..].trim_start()
    }

    fn push(&mut self, line: &str) {
        self.start = self.start.or(is_filled(line).then_some(self.text.len()));
        self.has_closed |= syntax::closes_bracket(line);
        self.text.extend([line, "\n"]);
    }

    fn is_whole(&mut self) -> bool {
        (self.has_closed, self.parsed) = (false, self.text.len());
        self.start.is_some() && !is_unfinished(self.code())
    }

    fn ends_before(&mut self, line: &str) -> bool {
        if self.start.is_none() || !is_filled(line) {
            return false;
        }
        let may_be_command =
            line.strip_prefix(':').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '?'));
        let goes_on = syntax::continues_statement(line) && !may_be_command && !self.code().starts_with(':');
        let is_in_tree = || self.text.rsplit_once("tree\"").is_some_and(|(_, rest)| !rest.contains('"'));
        let may_end = self.has_closed || !(SHORT..2 * self.parsed).contains(&self.text.len());
        ((is_command(line) || syntax::begins_statement(line)) && !is_in_tree())
            || (!goes_on && may_end && self.is_whole())
    }

    fn run(&mut self, session: &mut Session) -> Result<Outcome> {
        // A command must come first in its input.
        let start = self.start.filter(|_| self.code().starts_with(':')).unwrap_or(0);
        let lines = |text: &str| self.lines_before + text.lines().count();
        let outcome = session.enter(&self.text[start..], lines(&self.text[..start]));
        *self = Self { lines_before: lines(&self.text), ..Self::default() };
        outcome
    }
}

/// Returns false if there was an error.
pub fn read(mut session: Session) -> Result<bool> {
    let (mut batches, mut pending) = (Batches::open(Path::new("-"), Some(usize::MAX))?, Pending::default());
    let mut is_clean = true;
    while !batches.is_over() {
        let mut text = String::new();
        batches.append_to(&mut text)?;
        for line in text.lines().map(Some).chain([None]) {
            let has_ended = match line {
                Some(line) => pending.ends_before(line),
                None if batches.is_over() => true,
                // The writer has paused. A `let` shows nothing, so it can wait for a line that may go on with it.
                None => pending.code().split_whitespace().next() != Some("let") && pending.is_whole(),
            };
            match has_ended.then(|| pending.run(&mut session)).transpose()? {
                Some(Outcome::Quit) => return Ok(is_clean),
                outcome => is_clean &= outcome != Some(Outcome::Failed),
            }
            line.into_iter().for_each(|line| pending.push(line));
        }
    }
    Ok(is_clean)
}
