//! `wfst parse` and `wfst translate`: one answer for each line, in parallel and in order.

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::spec::{Context, Spec};
use super::{Result, notify};
use crate::base::limits;
use crate::eval::Value;
use crate::format::{Fault, file};
use crate::machine::{Machine, Typed};
use crate::strings::{Side, StringMachine};
use crate::symbol::{Symbol, Tokens, spell};
use crate::syntax::Diagnostic;
use crate::trees::TreeMachine;
use crate::weight::{Weight, with_weight};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// One sentence a line
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Print up to N results for each sentence, as its number, the weight and the result, with tabs between
    #[arg(short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=limits::LIST_LENGTH as i64))]
    k: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Parse,
    Translate,
}

pub fn run(arguments: &Arguments, job: Job, context: &mut Context) -> Result<()> {
    let machine = context.machine(&arguments.spec)?;
    let tokens = context.common.tokens.unwrap_or(Tokens::Words);
    with_weight!(machine.semiring(), W => decode::<W>(&machine, arguments, job, tokens))
}

fn decode<W: Weight>(machine: &Machine, arguments: &Arguments, job: Job, tokens: Tokens) -> Result<()> {
    let Typed::Tree(machine) = machine.typed::<W>()? else {
        return Err(Diagnostic::new(format!(
            "this command needs a tree automaton or transducer, but was given {}",
            machine.kind()
        )));
    };
    let (mut input, grammar, vocabulary) =
        (file::Pieces::open(&arguments.input)?, machine.unrestricted()?, OnceLock::new());
    let answer = |number: usize, line: &str| -> crate::base::Result<(String, Option<String>)> {
        let words = tokens.cut(line);
        let sentence = TreeMachine::yields(&StringMachine::string(&words))?;
        let derivations = machine.product(Side::Input, &sentence)?.best(arguments.k.map_or(1, |k| k as usize))?;
        let lines = derivations.iter().map(|derivation| {
            let result = if job == Job::Parse {
                derivation.source.to_string()
            } else {
                spell(&derivation.target.leaves(), true)
            };
            if arguments.k.is_some() {
                format!("{number}\t{}\t{result}\n", Value::weight(&derivation.weight))
            } else {
                result + "\n"
            }
        });
        if derivations.is_empty() {
            let known = vocabulary.get_or_init(|| grammar.words(Side::Input).collect());
            return Ok((if arguments.k.is_some() { "" } else { "\n" }.into(), Some(why_not(&words, known))));
        }
        Ok((lines.collect(), None))
    };
    // Answers appear a few at a time, however much input has arrived.
    let batch_size = 32 * rayon::current_num_threads();
    while let Some((first, text)) = input.next_piece()? {
        for batch in (first..).zip(text.lines()).collect::<Vec<_>>().chunks(batch_size) {
            let answers: Vec<_> =
                batch.par_iter().with_max_len(1).map(|&(number, line)| answer(number, line)).collect();
            for (&(number, _), answer) in batch.iter().zip(answers) {
                let place = |fault: Fault| fault.at(number).in_file(&arguments.input);
                let (text, reason) = answer.map_err(|error| place(error.into()))?;
                std::io::stdout().write_all(text.as_bytes()).map_err(|error| Diagnostic::from_output(&error))?;
                reason.into_iter().for_each(|reason| notify(place(Fault::new(format!("no result: {reason}")))));
            }
        }
    }
    Ok(())
}

fn why_not(words: &[Symbol], known: &FxHashSet<Symbol>) -> String {
    let mut seen = FxHashSet::default();
    let unknown: Vec<String> = words
        .iter()
        .filter(|word| !known.contains(word) && seen.insert(**word))
        .map(|word| format!("`{word}`"))
        .collect();
    match unknown.len() {
        _ if words.is_empty() => "the line is empty".into(),
        0 => "the model has all these words, but no derivation has them in this order".into(),
        count => format!("unknown word{} {}", if count == 1 { "" } else { "s" }, unknown.join(", ")),
    }
}
