//! `wfst apply`, `wfst parse` and `wfst translate`, which answer each line of their input, in
//! order.

use std::cell::RefCell;
use std::fmt::{Display, Write};
use std::path::PathBuf;

use wfst::files::Pieces;
use wfst::{
    Answer, Data, DataFormat, DecodeOptions, Decoder, Error, ErrorKind, Goal, Item, Machine,
    Rewriter, Semiring, Tokens, Unknown, Wanted,
};

use crate::cli::data::Lattices;
use crate::cli::spec::{Session, Spec};
use crate::cli::terminal::notify;
use crate::cli::{Result, usage};

/// For each thread, so many lines are rewritten before their answers are printed.
const LINES_AT_ONCE: usize = 4_096;
/// For each thread, so many sentences are decoded before their answers are printed.
const SENTENCES_AT_ONCE: usize = 32;

#[derive(clap::Args)]
pub struct Lines {
    #[command(flatten)]
    spec: Spec,
    /// The lines to answer
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Print up to N results for each line, as its number, the weight and the result, with tabs
    /// between
    #[arg(short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    k: Option<u32>,
    /// With -k, print only the best derivation of each result
    #[arg(long, requires = "k")]
    distinct: bool,
}

#[derive(clap::Args)]
pub struct Rewriting {
    #[command(flatten)]
    lines: Lines,
    /// Show on standard error what each rule or machine of a cascade makes of each line
    #[arg(long)]
    trace: bool,
    /// Follow only the N best paths from each place in the input; the search is then not exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
    /// INPUT is a list of lattice files, or a pipe with Kaldi's lattices. A folder of lattices, a
    /// single one or Kaldi's file needs no flag
    #[arg(long)]
    lattices: bool,
    #[command(flatten)]
    reading: Lattices,
}

#[derive(clap::Args)]
pub struct Decoding {
    #[command(flatten)]
    lines: Lines,
    /// Read each word that the model lacks as this one, such as '<unk>'
    #[arg(long, value_name = "WORD")]
    unknown: Option<String>,
    /// Copy each word that the model lacks to the result
    #[arg(long, conflicts_with = "unknown")]
    pass_unknown: bool,
    /// With a string language model, make at most N items for each state and span; the search is
    /// then not exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
}

/// Answers each line with a string machine.
pub fn apply(arguments: &Rewriting, session: &mut Session) -> Result<()> {
    let machine = session.machine(&arguments.lines.spec)?;
    if arguments.lattices
        || arguments.reading.has_symbols()
        || Data::holds_lattices(&arguments.lines.input)
    {
        return apply_to_lattices(arguments, machine, session);
    }
    let rewriter = arguments.rewriter(&machine)?;
    let beginning = RefCell::new(String::new());
    arguments.lines.answer(session, machine.semiring(), LINES_AT_ONCE, &|lines, wanted| {
        if let Err(error) = check_not_lattices(&mut beginning.borrow_mut(), lines) {
            return vec![Err(error)];
        }
        if arguments.trace {
            for line in lines {
                match rewriter.trace(line) {
                    Ok(trace) => notify(format!("{trace}\n")),
                    Err(error) => notify(format!("no trace: {error}\n")),
                }
            }
        }
        rewriter.apply_all(lines, wanted)
    })
}

/// Refuses lattices in a pipe, which a model with `<unk>` would take for sentences. `beginning` holds
/// the first lines so far.
fn check_not_lattices(beginning: &mut String, lines: &[&str]) -> wfst::Result<()> {
    const BYTES: usize = 1_000;
    for line in lines {
        if beginning.len() > BYTES {
            break;
        }
        beginning.extend([line, "\n"]);
    }
    if Data::starts_as_lattices(beginning) {
        return Err(Error::new(ErrorKind::Format, "this is Kaldi's text of lattices")
            .with_hint("pass --lattices"));
    }
    Ok(())
}

impl Rewriting {
    fn rewriter(&self, machine: &Machine) -> wfst::Result<Rewriter> {
        Rewriter::new(machine)?.with_beam(self.beam.map(|width| width as usize))
    }
}

/// Answers each lattice with a string machine. One that has a name is printed after it.
fn apply_to_lattices(
    arguments: &Rewriting,
    mut machine: Machine,
    session: &mut Session,
) -> Result<()> {
    if arguments.trace {
        return Err(usage("--trace follows a line, and these are lattices"));
    }
    let lines = &arguments.lines;
    let mut options = arguments.reading.options(session);
    if !lines.input.is_file() && !lines.input.is_dir() {
        options.format = Some(DataFormat::Kaldi);
    }
    let data = Data::read(&lines.input, &machine, &options)?;
    if !data.items().iter().all(|item| matches!(item, Item::Lattice(_))) {
        let error = Error::new(
            ErrorKind::Format,
            "this is neither Kaldi's text nor a list of lattice files",
        );
        return Err(error.in_file(&lines.input).into());
    }
    if data.items().iter().any(Item::has_words) {
        machine = machine.with_tokens(Tokens::Words);
    }
    if let Some(Item::Lattice(first)) = data.items().first() {
        let is_number = |name: &String| name.parse::<u32>().is_ok();
        let own = first.symbols();
        if !own.is_empty() && own.iter().all(is_number) && !machine.symbols().iter().any(is_number)
        {
            notify(
                "Note: the lattices hold numbers, and the machine names none; see --lattice-symbols",
            );
        }
    }
    let answers = arguments.rewriter(&machine)?.apply_items(data.items(), lines.wanted());
    let mut output = session.output(None)?;
    for ((answer, origin), number) in answers.into_iter().zip(data.origins()).zip(1_usize..) {
        let answer = answer.map_err(|error| origin.place(error))?;
        if let Answer::Rejected(reason) = &answer {
            notify(origin.place(Error::new(ErrorKind::NoValue, format!("no result: {reason}"))));
        }
        let mut text = String::new();
        if let (Some(name), None) = (origin.name(), lines.k) {
            text = format!("{name}\t");
        }
        let name = origin.name().map_or_else(|| number.to_string(), str::to_owned);
        lines.lay_out(&answer, name, machine.semiring(), &mut text);
        output.write(text.as_bytes())?;
    }
    Ok(())
}

/// Answers each line with a tree machine.
pub fn decode(arguments: &Decoding, goal: Goal, session: &mut Session) -> Result<()> {
    let machine = session.machine(&arguments.lines.spec)?;
    let unknown = match &arguments.unknown {
        Some(word) => Unknown::ReadAs(word.clone()),
        None if arguments.pass_unknown => Unknown::Copied,
        None => Unknown::Rejected,
    };
    let beam = arguments.beam.map(|width| width as usize);
    let decoder = Decoder::new(
        &machine,
        &DecodeOptions { goal, unknown, beam, tokens: session.common.tokens },
    )?;
    arguments.lines.answer(session, machine.semiring(), SENTENCES_AT_ONCE, &|lines, wanted| {
        decoder.decode_all(lines, wanted)
    })
}

/// Answers some lines, up to the first error.
type AnswerAll<'a> = &'a dyn Fn(&[&str], Wanted) -> Vec<wfst::Result<Answer>>;

impl Lines {
    fn wanted(&self) -> Wanted {
        Wanted { count: self.k.map_or(1, |k| k as usize), distinct: self.distinct }
    }

    /// Prints the answers a batch at a time, however much input has arrived.
    fn answer(
        &self,
        session: &Session,
        semiring: Semiring,
        per_thread: usize,
        answer_all: AnswerAll,
    ) -> Result<()> {
        let wanted = self.wanted();
        let mut output = session.output(None)?;
        let mut input = Pieces::open(&self.input)?;
        let mut number = 0;
        let mut text = String::new();
        while let Some(piece) = input.next_piece()? {
            let lines: Vec<&str> = piece.lines().collect();
            for batch in lines.chunks(per_thread * session.context.threads()) {
                let mut reasons = Vec::new();
                let mut failure = None;
                text.clear();
                for answer in answer_all(batch, wanted) {
                    number += 1;
                    let placed = |error: Error| error.at(number).in_file(&self.input);
                    if let Ok(Answer::Rejected(reason)) = &answer {
                        reasons.push(placed(Error::new(
                            ErrorKind::NoValue,
                            format!("no result: {reason}"),
                        )));
                    }
                    match answer {
                        Ok(answer) => self.lay_out(&answer, number, semiring, &mut text),
                        Err(error) => failure = Some(placed(error)),
                    }
                }
                output.write(text.as_bytes())?;
                for reason in reasons {
                    notify(reason);
                }
                failure.map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }

    /// Adds the output for one line. Without `-k` that is always one line, which is empty if there
    /// is no result.
    fn lay_out(&self, answer: &Answer, name: impl Display, semiring: Semiring, text: &mut String) {
        if self.k.is_none() {
            push_line(text, answer.best().unwrap_or_default());
            return;
        }
        for hypothesis in answer.hypotheses() {
            let _ = write!(text, "{name}\t{}\t", semiring.spell(&hypothesis.weight));
            push_line(text, &hypothesis.text);
        }
    }
}

/// Adds a result as one line, even if it holds line breaks.
fn push_line(text: &mut String, result: &str) {
    // With no early exit, the loop does not branch on the text.
    if result.bytes().fold(false, |found, byte| found | (byte == b'\n')) {
        text.push_str(&result.replace('\n', "\\n"));
    } else {
        text.push_str(result);
    }
    text.push('\n');
}
