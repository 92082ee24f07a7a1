//! `wfst svm`.

mod effects;
mod inspect;
mod predict;
mod train;

use std::borrow::Cow;
use std::path::Path;

use wfst::{Measure, Origin, Scores, Svm};

use crate::cli::Result;
use crate::cli::session::Session;
use crate::cli::terminal::rounded;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train a classifier or a regressor
    #[command(
        after_help = "Example: wfst svm train 'spectrum(5)' bound=peaks.fasta free=rest.fasta -o model.wfm"
    )]
    Train(train::Arguments),
    /// Print a prediction for each record, and the accuracy if they have labels
    #[command(after_help = "Example: wfst svm predict model.wfm test.fasta --names --decision")]
    Predict(predict::Arguments),
    /// Compare values of C and of a kernel's parameters by cross-validation
    #[command(
        after_help = "Example: wfst svm cv 'spectrum(k)' train.fasta --param k=3..6 -C 0.1,1 -o best.wfm"
    )]
    Cv(train::Validation),
    /// List the features that weigh most in a model
    Features(inspect::Features),
    /// Save a model's decision as one weighted automaton
    Fold(inspect::Fold),
    /// Print what each single substitution, or each variant of a VCF file, does to the decision
    #[command(
        after_help = "Example: wfst svm effects model.wfm variants.vcf --genome genome.fasta"
    )]
    Effects(effects::Effects),
    /// Print the decision value of each window along some sequences, as BED
    #[command(after_help = "Example: wfst svm scan model.wfm genome.fasta --window 30 --step 10")]
    Scan(effects::Scan),
}

/// Runs one of the commands.
pub fn run(command: &Command, session: &mut Session) -> Result<()> {
    match command {
        Command::Train(arguments) => train::train(arguments, session),
        Command::Predict(arguments) => predict::run(arguments, session),
        Command::Cv(arguments) => train::cross_validate(arguments, session),
        Command::Features(arguments) => inspect::features(arguments, session),
        Command::Effects(arguments) => effects::effects(arguments, session),
        Command::Scan(arguments) => effects::scan(arguments, session),
        Command::Fold(arguments) => inspect::fold(arguments, session),
    }
}

/// Loads a model, which then cuts its data as the flags say.
fn open(path: &Path, session: &mut Session) -> Result<Svm> {
    session.inputs.push(path.into());
    let svm = Svm::load(path)?;
    Ok(match session.common.tokens {
        Some(tokens) => svm.with_tokens(tokens),
        None => svm,
    })
}

/// Shows each usual measure that is defined, and any other that is asked for, with its name.
fn summary(scores: &Scores, extra: Option<Measure>) -> String {
    let extra = extra.and_then(|measure| Some((measure, scores.get(measure)?)));
    let measures: Vec<String> = scores
        .defined()
        .chain(extra)
        .map(|(measure, value)| format!("{measure} {}", rounded(value)))
        .collect();
    measures.join(", ")
}

/// Returns the first word of a record's header, or else its place in its file.
fn record_name(origin: &Origin) -> String {
    origin.name().map_or_else(|| origin.to_string(), String::from)
}

/// Returns a text as one field of a line with tabs.
fn escaped(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte == b'\t' || byte == b'\n') {
        text.replace('\t', "\\t").replace('\n', "\\n").into()
    } else {
        text.into()
    }
}

/// Adds some numbers to a line, with a tab before each.
fn push_numbers(line: &mut String, numbers: &[f64]) {
    for &number in numbers {
        line.push('\t');
        wfst::push_float(line, number);
    }
}
