//! What `wfst apply`, `wfst parse` and `wfst translate` share: they answer each line or lattice of
//! their input, in order.

use std::fmt::{Display, Write};
use std::path::PathBuf;

use wfst::files::Pieces;
use wfst::{
    Answer, Data, DataFormat, Error, ErrorKind, Item, Machine, Number, Output, Semiring, Wanted,
};

use crate::cli::Result;
use crate::cli::data::Lattices;
use crate::cli::session::Session;
use crate::cli::spec::Spec;
use crate::cli::terminal::notify;

/// Lattices in a pipe are recognised by so many of its first bytes.
const TELLING_BYTES: usize = 1_000;
/// Answers are written once they have so many bytes, which then stay in the cache.
const WRITTEN_AT_ONCE: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Lines {
    #[command(flatten)]
    pub spec: Spec,
    /// The inputs, one on each line; - is standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// Print up to N results for each input, as the number of its line, the weight and the result,
    /// with tabs between
    #[arg(short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    k: Option<u32>,
    /// With -k, print only the best derivation of each result
    #[arg(long, requires = "k")]
    distinct: bool,
}

/// The flags for an input of lattices.
#[derive(clap::Args)]
pub struct LatticeInput {
    /// INPUT is a list of lattice files, or a pipe with Kaldi's lattices. A folder of lattices, a
    /// single one or Kaldi's file needs no flag
    #[arg(long)]
    lattices: bool,
    #[command(flatten)]
    reading: Lattices,
}

impl LatticeInput {
    /// Reads the input for a machine, if it holds lattices.
    pub fn read(
        &self,
        lines: &Lines,
        machine: &Machine,
        session: &Session,
    ) -> Result<Option<Data>> {
        let input = &lines.input;
        if !self.lattices && !self.reading.has_symbols() && !Data::holds_lattices(input) {
            return Ok(None);
        }
        let mut options = self.reading.options(session);
        if !input.is_file() && !input.is_dir() {
            options.format = Some(DataFormat::Kaldi);
        }
        let data = Data::read(input, machine, &options)?;
        if !data.items().iter().all(|item| matches!(item, Item::Lattice(_))) {
            let error = Error::new(
                ErrorKind::Format,
                "this is neither Kaldi's text nor a list of lattice files",
            );
            return Err(error.in_file(input).into());
        }
        Ok(Some(data))
    }
}

/// Answers some lines, up to the first error.
type AnswerAll<'a> = &'a dyn Fn(&[&str], Wanted) -> Vec<wfst::Result<Answer>>;

/// What lays out answers.
pub struct Printer<'a> {
    /// The flags.
    pub lines: &'a Lines,
    /// The semiring of the weights.
    pub semiring: Semiring,
    /// The names of the features that results have.
    pub features: &'a [String],
    /// Whether every output is listed, after its input.
    pub lists_all: bool,
}

fn rejection(reason: &str) -> Error {
    Error::new(ErrorKind::NoValue, format!("no result: {reason}"))
}

impl Printer<'_> {
    /// Returns the results that each input is to have.
    pub fn wanted(&self) -> Wanted {
        let Lines { k, distinct, .. } = *self.lines;
        if self.lists_all {
            Wanted::ALL
        } else {
            Wanted { count: k.map_or(1, |k| k as usize), distinct }
        }
    }

    /// Prints the answers to the lines a batch at a time, however much input has arrived.
    pub fn answer_lines(
        &self,
        session: &Session,
        per_thread: usize,
        answer_all: AnswerAll,
    ) -> Result<()> {
        let path = &self.lines.input;
        let place = |at: usize, error: Error| error.at(at + 1).in_file(path);
        let mut output = session.output(None)?;
        let mut input = Pieces::open(path)?;
        let mut beginning = String::new();
        let mut done = 0;
        let mut rejected = 0;
        while let Some(piece) = input.next_piece()? {
            if beginning.len() < TELLING_BYTES {
                beginning.extend(piece.chars().take(TELLING_BYTES));
                // A model with `<unk>` would take lattices for sentences.
                if Data::starts_as_lattices(&beginning) {
                    let error = Error::new(ErrorKind::Format, "this is Kaldi's text of lattices");
                    return Err(place(done, error.with_hint("pass --lattices")).into());
                }
            }
            let lines: Vec<&str> = piece.lines().collect();
            for batch in lines.chunks(per_thread * session.context.threads()) {
                let answers = answer_all(batch, self.wanted());
                rejected +=
                    answers.iter().filter(|own| matches!(own, Ok(Answer::Rejected(_)))).count();
                self.print(answers, batch, done, &place, &mut output)?;
                done += batch.len();
            }
        }
        if self.lists_all && rejected > 0 {
            let hint = if rejected == done { "; --inverse turns the machine round" } else { "" };
            notify(format!("Lines without an output: {rejected} of {done}{hint}"));
        }
        Ok(())
    }

    /// Prints the answers to the inputs from a position on. `place` places an error at the input
    /// with some position. Only a list of all outputs needs the `inputs` themselves.
    pub fn print(
        &self,
        answers: Vec<wfst::Result<Answer>>,
        inputs: &[&str],
        first: usize,
        place: &dyn Fn(usize, Error) -> Error,
        output: &mut Output,
    ) -> Result<()> {
        let mut text = String::new();
        let mut weights = Weights::new(self.semiring);
        let mut reasons = Vec::new();
        let mut failure = None;
        for (at, answer) in (first..).zip(answers) {
            match answer {
                Ok(answer) if self.lists_all => {
                    list(&answer, inputs[at - first], &mut weights, &mut text)
                }
                Ok(answer) => {
                    if let Answer::Rejected(reason) = &answer {
                        reasons.push(place(at, rejection(reason)));
                    }
                    self.lay_out(&answer, at + 1, &mut text);
                }
                Err(error) => failure = Some(place(at, error)),
            }
            if text.len() > WRITTEN_AT_ONCE {
                output.write(text.as_bytes())?;
                text.clear();
            }
        }
        output.write(text.as_bytes())?;
        for reason in reasons {
            notify(reason);
        }
        Ok(failure.map_or(Ok(()), Err)?)
    }

    /// Prints the answers to some lattices. One that has a name is printed after it.
    pub fn print_lattices(
        &self,
        data: &Data,
        answers: Vec<wfst::Result<Answer>>,
        session: &Session,
    ) -> Result<()> {
        let mut output = session.output(None)?;
        for ((answer, origin), number) in answers.into_iter().zip(data.origins()).zip(1_usize..) {
            let answer = answer.map_err(|error| origin.place(error))?;
            let mut text = String::new();
            let name = origin.name().map_or_else(|| number.to_string(), str::to_owned);
            if self.lists_all {
                list(&answer, &name, &mut Weights::new(self.semiring), &mut text);
            } else {
                if let Answer::Rejected(reason) = &answer {
                    notify(origin.place(rejection(reason)));
                }
                if origin.name().is_some() && self.lines.k.is_none() {
                    text = format!("{name}\t");
                }
                self.lay_out(&answer, name, &mut text);
            }
            output.write(text.as_bytes())?;
        }
        Ok(())
    }

    /// Adds the output for one input. Without `-k` that is always one line, which is empty if there
    /// is no result.
    fn lay_out(&self, answer: &Answer, name: impl Display, text: &mut String) {
        if self.lines.k.is_none() {
            push_field(text, answer.best().unwrap_or_default(), '\n');
            return;
        }
        for hypothesis in answer.hypotheses() {
            let _ = write!(text, "{name}\t{}\t", self.semiring.spell(&hypothesis.weight));
            if self.features.is_empty() {
                push_field(text, &hypothesis.text, '\n');
                continue;
            }
            push_field(text, &hypothesis.text, '\t');
            let values = self.features.iter().zip(&hypothesis.features);
            // Single precision leaves out the digits that come from rounding the sums.
            let fields: Vec<String> =
                values.map(|(name, &value)| format!("{name}={}", value as f32)).collect();
            text.extend([&fields.join(" "), "\n"]);
        }
    }
}

/// Spells weights, which takes longer than looking a word up. So a run of one weight is spelt once.
struct Weights {
    /// Their semiring.
    semiring: Semiring,
    /// The last weight.
    last: Option<Number>,
    /// Its text.
    text: String,
}

impl Weights {
    fn new(semiring: Semiring) -> Self {
        Self { semiring, last: None, text: String::new() }
    }

    fn spell(&mut self, weight: &Number) -> &str {
        if self.last.as_ref() != Some(weight) {
            self.text = self.semiring.spell(weight);
            self.last = Some(weight.clone());
        }
        &self.text
    }
}

/// Adds a line for each output of an input, or one that says that it has none.
fn list(answer: &Answer, input: &str, weights: &mut Weights, text: &mut String) {
    if answer.hypotheses().is_empty() {
        text.push_str(input);
        text.push_str("\t+?\n");
    }
    for hypothesis in answer.hypotheses() {
        text.push_str(input);
        text.push('\t');
        push_field(text, &hypothesis.text, '\t');
        text.push_str(weights.spell(&hypothesis.weight));
        text.push('\n');
    }
}

/// Adds a result and what ends it. It stays on one line, even if it holds line breaks.
#[inline]
fn push_field(text: &mut String, result: &str, end: char) {
    // With no early exit, the loop does not branch on the text.
    if result.bytes().fold(false, |found, byte| found | (byte == b'\n')) {
        text.push_str(&result.replace('\n', "\\n"));
    } else {
        text.push_str(result);
    }
    text.push(end);
}
