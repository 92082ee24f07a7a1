//! A string machine applied to lines of text.

use std::sync::Arc;

use super::answers::{in_parallel, once_each};
use super::trace::stuck_place;
use super::{Answer, Hypothesis, Item, Result, Trace, Wanted};
use crate::base::context::{warn, with_settings_spelt};
use crate::base::{Error, keep_first_of_each};
use crate::machine::Machine;
use crate::strings::{self, Beam, Outputs, Rejection};
use crate::symbol::Tokens;
use crate::weight::{Weight, with_weight};

/// A line takes about a microsecond, so a task needs many to be worth handing to a thread.
const LINES_PER_TASK: usize = 128;

/// A string machine that is prepared once, and then finds the best outputs of any number of lines.
///
/// ```
/// use wfst::{Interpreter, Rewriter, Settings, Wanted};
///
/// let mut wfst = Interpreter::new(Settings::default(), std::io::sink());
/// let rule = wfst.machine(r#"rewrite { "n" -> "m" when _ "p" }"#)?;
/// assert_eq!(Rewriter::new(&rule)?.apply("input", Wanted::default())?.best(), Some("imput"));
/// # Ok::<(), wfst::Diagnostic>(())
/// ```
#[derive(Clone)]
pub struct Rewriter {
    prepared: Arc<dyn Prepared>,
    tokens: Tokens,
    beam: Beam,
}

/// A prepared machine in some semiring.
trait Prepared: Send + Sync {
    /// Answers some lines in turn, up to the first error.
    fn answer(
        &self,
        lines: &[&str],
        wanted: Wanted,
        tokens: Tokens,
        beam: Beam,
    ) -> Vec<Result<Answer>>;

    /// Answers a lattice.
    fn answer_lattice(
        &self,
        lattice: &Machine,
        wanted: Wanted,
        tokens: Tokens,
        beam: Beam,
    ) -> Result<Answer>;

    /// Follows a line through the cascade.
    fn trace(&self, line: &str, beam: Beam) -> Result<strings::Trace>;
}

impl Rewriter {
    /// Prepares a string machine. Lines will be cut as its [`tokens`](Machine::tokens) say.
    pub fn new(machine: &Machine) -> Result<Self> {
        let prepared: Arc<dyn Prepared> = with_weight!(machine.semiring(), |W| {
            Arc::new(strings::Rewriter::new(
                &machine.string_machine::<W>("`apply`")?,
                machine.tokens,
            )?)
        });
        Ok(Self { prepared, tokens: machine.tokens(), beam: Beam::FULL })
    }

    /// Returns the same prepared machine, whose searches follow only so many of the best paths from
    /// each place in the input. They may then miss the best output, but not all outputs. Without a
    /// width they are exact.
    pub fn with_beam(&self, width: Option<usize>) -> Result<Self> {
        if width == Some(0) {
            return Err(Error::setting("a beam must keep at least one path"));
        }
        Ok(Self { beam: width.map_or(Beam::FULL, Beam::new), ..self.clone() })
    }

    /// Finds the best outputs of one line.
    pub fn apply(&self, line: &str, wanted: Wanted) -> Result<Answer> {
        self.prepared.answer(&[line], wanted, self.tokens, self.beam).swap_remove(0)
    }

    /// Follows one line through each rule or machine, to its best output.
    pub fn trace(&self, line: &str) -> Result<Trace> {
        Ok(Trace::new(self.prepared.trace(line, self.beam)?, self.tokens))
    }

    /// Answers many lines in parallel, in their order. The list ends at the first error.
    pub fn apply_all(&self, lines: &[&str], wanted: Wanted) -> Vec<Result<Answer>> {
        let answer = |lines: &[&str]| {
            in_parallel(lines, LINES_PER_TASK, &|lines| {
                self.prepared.answer(lines, wanted, self.tokens, self.beam)
            })
        };
        // All outputs are asked for in analysing a text, most of whose words come again and again.
        if wanted == Wanted::ALL { once_each(lines, &answer) } else { answer(lines) }
    }

    /// Answers strings and lattices as [`Self::apply_all`] answers lines. A result's weight includes
    /// that of its path through the lattice, which is converted to the machine's semiring.
    pub fn apply_items(&self, items: &[Item], wanted: Wanted) -> Vec<Result<Answer>> {
        if items.iter().all(|item| matches!(item, Item::Text(_))) {
            let lines: Vec<String> = items.iter().map(Item::to_string).collect();
            return self.apply_all(&lines.iter().map(String::as_str).collect::<Vec<_>>(), wanted);
        }
        let answer = |item: &Item| match item {
            Item::Text(text) => self.apply(&text.to_string(), wanted),
            Item::Lattice(lattice) => {
                self.prepared.answer_lattice(lattice, wanted, self.tokens, self.beam)
            }
            Item::Tree(_) => {
                Err(Error::argument("`apply` takes a string or a lattice, not a tree"))
            }
        };
        in_parallel(items, 1, &|items| items.iter().map(answer).collect())
    }
}

impl<W: Weight> Prepared for strings::Rewriter<W> {
    fn answer(
        &self,
        lines: &[&str],
        wanted: Wanted,
        tokens: Tokens,
        beam: Beam,
    ) -> Vec<Result<Answer>> {
        let mut scratch = self.scratch(beam);
        let mut answer = |line: &str| -> Result<Answer> {
            check(wanted)?;
            let outputs = self.outputs(line, wanted, &mut scratch)?;
            if std::mem::take(&mut scratch.is_endless) {
                warn_of_endless(&format!("`{line}`"));
            }
            spelt(outputs, wanted, tokens)
        };
        let mut answers = Vec::with_capacity(lines.len());
        for line in lines {
            answers.push(answer(line));
            if matches!(answers.last(), Some(Err(_))) {
                break;
            }
        }
        answers
    }

    fn answer_lattice(
        &self,
        lattice: &Machine,
        wanted: Wanted,
        tokens: Tokens,
        beam: Beam,
    ) -> Result<Answer> {
        check(wanted)?;
        let lattice = lattice.convert(W::SEMIRING)?.built_acceptor::<W>("`apply`", "a lattice")?;
        let mut scratch = self.scratch(beam);
        let outputs = self.of_lattice(&lattice, wanted, &mut scratch)?;
        if scratch.is_endless {
            warn_of_endless("a lattice");
        }
        spelt(outputs, wanted, tokens)
    }

    fn trace(&self, line: &str, beam: Beam) -> Result<strings::Trace> {
        Ok(Self::trace(self, line, beam)?)
    }
}

/// Refuses a count of results that cannot be had.
fn check(wanted: Wanted) -> Result<()> {
    if wanted == Wanted::ALL { Ok(()) } else { wanted.check() }
}

/// Says that the list of an input's outputs is not whole.
fn warn_of_endless(input: &str) {
    let count = Wanted::OF_ENDLESS;
    warn(format_args!("{input} has infinitely many outputs; only the best {count} are listed"));
}

/// Writes out the outputs of one input.
#[inline(always)]
fn spelt<W: Weight>(outputs: Outputs<W>, wanted: Wanted, tokens: Tokens) -> Result<Answer> {
    let outputs = match outputs {
        Ok(outputs) => outputs,
        Err(rejection) => return Ok(Answer::Rejected(reason(&rejection, tokens))),
    };
    let mut hypotheses = Vec::with_capacity(outputs.len());
    for (weight, output) in outputs {
        weight.check_range()?;
        let text = tokens.spell(&output);
        hypotheses.push(Hypothesis {
            weight: weight.to_number(),
            text,
            tree: None,
            features: Box::default(),
        });
    }
    // Different symbols may be joined to the same text.
    if wanted.distinct && tokens == Tokens::Longest {
        keep_first_of_each(&mut hypotheses, |hypothesis| &hypothesis.text);
    }
    Ok(Answer::Found(hypotheses))
}

fn reason(rejection: &Rejection, tokens: Tokens) -> String {
    match rejection {
        Rejection::Stuck { read, next } => stuck_place(read, *next, tokens),
        Rejection::Line => "no path reads all of it".into(),
        Rejection::Lattice => "no string of the lattice has an output".into(),
        Rejection::Later => with_settings_spelt(
            "the first machine of the cascade reads the line, but a later one rejects all its \
             outputs; ⟦trace⟧ shows which"
                .into(),
        ),
    }
}
