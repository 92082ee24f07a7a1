//! A string machine applied to lines of text.

use super::answers::in_parallel;
use super::trace::stuck_place;
use super::{Answer, Hypothesis, Result, Trace, Wanted};
use crate::base::context::with_settings_spelt;
use crate::machine::Machine;
use crate::strings::{self, Rejection};
use crate::symbol::{Tokens, spell};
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
pub struct Rewriter {
    prepared: Box<dyn Prepared>,
    tokens: Tokens,
}

/// A prepared machine in some semiring.
trait Prepared: Send + Sync {
    /// Answers some lines in turn, up to the first error.
    fn answer(&self, lines: &[&str], wanted: Wanted, tokens: Tokens) -> Vec<Result<Answer>>;

    /// Follows a line through the cascade.
    fn trace(&self, line: &str) -> Result<strings::Trace>;
}

impl Rewriter {
    /// Prepares a string machine. Lines will be cut as its [`tokens`](Machine::tokens) say.
    pub fn new(machine: &Machine) -> Result<Self> {
        let prepared: Box<dyn Prepared> = with_weight!(machine.semiring(), |W| {
            Box::new(strings::Rewriter::new(
                &machine.string_machine::<W>("`apply`")?,
                machine.tokens,
            )?)
        });
        Ok(Self { prepared, tokens: machine.tokens() })
    }

    /// Finds the best outputs of one line.
    pub fn apply(&self, line: &str, wanted: Wanted) -> Result<Answer> {
        self.prepared.answer(&[line], wanted, self.tokens).swap_remove(0)
    }

    /// Follows one line through each rule or machine, to its best output.
    pub fn trace(&self, line: &str) -> Result<Trace> {
        Ok(Trace::new(self.prepared.trace(line)?, self.tokens))
    }

    /// Answers many lines in parallel, in their order. The list ends at the first error.
    pub fn apply_all(&self, lines: &[&str], wanted: Wanted) -> Vec<Result<Answer>> {
        in_parallel(lines, LINES_PER_TASK, &|lines| {
            self.prepared.answer(lines, wanted, self.tokens)
        })
    }
}

impl<W: Weight> Prepared for strings::Rewriter<W> {
    fn answer(&self, lines: &[&str], wanted: Wanted, tokens: Tokens) -> Vec<Result<Answer>> {
        let mut scratch = self.scratch();
        let mut answer = |line: &str| -> Result<Answer> {
            wanted.check()?;
            let outputs = match self.outputs(line, wanted, &mut scratch)? {
                Ok(outputs) => outputs,
                Err(rejection) => return Ok(Answer::Rejected(reason(&rejection, tokens))),
            };
            let mut hypotheses = Vec::with_capacity(outputs.len());
            for (weight, output) in outputs {
                weight.check_range()?;
                let text = spell(&output, tokens == Tokens::Words);
                hypotheses.push(Hypothesis { weight: weight.to_number(), text, tree: None });
            }
            Ok(Answer::Found(hypotheses))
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

    fn trace(&self, line: &str) -> Result<strings::Trace> {
        Ok(Self::trace(self, line)?)
    }
}

fn reason(rejection: &Rejection, tokens: Tokens) -> String {
    match rejection {
        Rejection::Stuck { read, next } => stuck_place(read, *next, tokens),
        Rejection::Later => with_settings_spelt(
            "the first machine of the cascade reads the line, but a later one rejects all its \
             outputs; ⟦trace⟧ shows which"
                .into(),
        ),
    }
}
