//! `wfst apply`, `wfst parse` and `wfst translate`, which answer each line of their input, in
//! order.

use std::fmt::Write;
use std::path::PathBuf;

use wfst::files::Pieces;
use wfst::{
    Answer, DecodeOptions, Decoder, Error, ErrorKind, Goal, Rewriter, Semiring, Unknown, Wanted,
};

use crate::cli::Result;
use crate::cli::spec::{Session, Spec};
use crate::cli::terminal::notify;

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
    /// Let a string language model choose only among the N best translations without it; the search
    /// is then not exact
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    beam: Option<u32>,
}

/// Answers each line with a string machine.
pub fn apply(arguments: &Rewriting, session: &mut Session) -> Result<()> {
    let machine = session.machine(&arguments.lines.spec)?;
    let rewriter = Rewriter::new(&machine)?;
    arguments.lines.answer(session, machine.semiring(), LINES_AT_ONCE, &|lines, wanted| {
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
    /// Prints the answers a batch at a time, however much input has arrived.
    fn answer(
        &self,
        session: &Session,
        semiring: Semiring,
        per_thread: usize,
        answer_all: AnswerAll,
    ) -> Result<()> {
        let wanted = Wanted { count: self.k.map_or(1, |k| k as usize), distinct: self.distinct };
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
    fn lay_out(&self, answer: &Answer, number: usize, semiring: Semiring, text: &mut String) {
        if self.k.is_none() {
            push_line(text, answer.best().unwrap_or_default());
            return;
        }
        for hypothesis in answer.hypotheses() {
            let _ = write!(text, "{number}\t{}\t", semiring.spell(&hypothesis.weight));
            push_line(text, &hypothesis.text);
        }
    }
}

/// Adds a result as one line, even if it holds line breaks.
fn push_line(text: &mut String, result: &str) {
    if result.bytes().any(|byte| byte == b'\n') {
        text.push_str(&result.replace('\n', "\\n"));
    } else {
        text.push_str(result);
    }
    text.push('\n');
}
