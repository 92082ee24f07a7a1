//! What each rule or machine of a cascade makes of a string.

use std::fmt;

use super::{Result, Text};
use crate::machine::{Machine, Typed};
use crate::strings::{self, Course, Stage};
use crate::symbol::{Symbol, Tokens, excerpt, literal};
use crate::weight::with_weight;

/// A longer run of machines that change nothing is shown as one line.
const MOST_UNCHANGED: usize = 8;
/// The titles start in this column at the latest.
const WIDEST_COLUMN: usize = 60;
/// A reason shows so many of the symbols before the one that no path reads.
const SHOWN_BEFORE: usize = 30;

/// The way of a string through a cascade. It prints as a line for each rule or machine.
///
/// ```
/// use wfst::{Interpreter, Settings};
///
/// let mut wfst = Interpreter::new(Settings::default(), std::io::sink());
/// let trace = wfst.machine(r#""ab" ∘ rewrite { "a" -> "b"; "bb" -> "c" }"#)?.trace()?;
/// let strings: Vec<String> = trace.steps().map(|(_, output)| output.to_string()).collect();
/// assert_eq!(strings, ["ab", "bb", "c"]);
/// # Ok::<(), wfst::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trace {
    way: strings::Trace,
    /// Whether the strings print as words.
    tokens: Tokens,
}

impl Machine {
    /// Follows the best path of a composition such as `x ∘ T ∘ U` through each machine, and through
    /// each rule of a `rewrite` block. Without a path, it goes as far as it can.
    pub fn trace(&self) -> Result<Trace> {
        let way =
            with_weight!(self.semiring(), |W| self.string_machine::<W>("`trace`")?.trace(None)?);
        Ok(Trace::new(way, self.tokens()))
    }

    /// Tells whether it is a composition of string machines.
    pub(crate) fn is_cascade(&self) -> bool {
        with_weight!(self.semiring(), |W| {
            matches!(self.own::<W>(), Typed::String(machine) if machine.factors().is_some())
        })
    }

    /// Gives a string machine the name that a trace shows, unless it has one.
    pub fn set_name(&self, name: &str) {
        with_weight!(self.semiring(), |W| {
            if let Typed::String(machine) = self.own::<W>() {
                machine.set_name(name);
            }
        });
    }
}

/// Says where in a string a machine got stuck, given what it read and the symbol that follows.
pub(super) fn stuck_place(read: &[Symbol], next: Option<Symbol>, tokens: Tokens) -> String {
    let Some(symbol) = next else { return "the input ends where the machine cannot".into() };
    let shown = &read[read.len().saturating_sub(SHOWN_BEFORE)..];
    let place = format!("stuck at symbol {}, `{symbol}`", read.len() + 1);
    if read.is_empty() {
        return place;
    }
    format!("{place}, after `{}`", tokens.spell(shown))
}

impl Trace {
    pub(super) fn new(way: strings::Trace, tokens: Tokens) -> Self {
        Self { way, tokens }
    }

    /// Lists each machine that the string came through, with what it wrote. The first gave it.
    pub fn steps(&self) -> impl Iterator<Item = (&str, Text)> {
        self.way.stages.iter().map(|Stage { title, output }| {
            let spaced = self.tokens == Tokens::Words;
            (title.as_str(), Text { spaced, ..Text::of_symbols(output.as_slice()) })
        })
    }

    /// Says in which machine and at which symbol the string got stuck, if it did.
    pub fn obstacle(&self) -> Option<String> {
        let Course::Stuck { title, read } = &self.way.course else { return None };
        let Some(Stage { output: input, .. }) = self.way.stages.last() else {
            return Some(format!("{title} has no path for any input"));
        };
        let refusal = format!("{title} has no path for {}", excerpt(input));
        Some(match *read {
            Some(read) => {
                let place = stuck_place(&input[..read], input.get(read).copied(), self.tokens);
                format!("{refusal}: {place}")
            }
            None => refusal,
        })
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut rows: Vec<(String, String)> = Vec::new();
        for run in self.way.stages.chunk_by(|earlier, later| earlier.output == later.output) {
            let title = if rows.is_empty() { "the input" } else { &run[0].title };
            rows.push((literal(&run[0].output, self.tokens == Tokens::Words), title.into()));
            let unchanged = &run[1..];
            if unchanged.len() > MOST_UNCHANGED {
                rows.push(("  unchanged".into(), format!("{} rules or machines", unchanged.len())));
            } else {
                rows.extend(unchanged.iter().map(|own| ("  unchanged".into(), own.title.clone())));
            }
        }
        let lengths = rows.iter().map(|(string, _)| string.chars().count());
        let width = lengths.max().unwrap_or(0).min(WIDEST_COLUMN);
        let mut lines: Vec<String> =
            rows.iter().map(|(string, title)| format!("{string:width$}  {title}")).collect();
        lines.extend(self.obstacle());
        f.write_str(&lines.join("\n"))
    }
}
