//! `wfst svm`.

mod effects;
mod inspect;
mod predict;
mod train;

use std::path::Path;

use wfst::{Measure, Scores, Svm};

use crate::cli::Result;
use crate::cli::spec::Session;
use crate::cli::terminal::rounded;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train a classifier or a regressor
    Train(train::Arguments),
    /// Print a prediction for each record, and the accuracy if they have labels
    Predict(predict::Arguments),
    /// Compare values of C and of a kernel's parameters by cross-validation
    Cv(train::Validation),
    /// List the features that weigh most in a model
    Features(inspect::Features),
    /// Save a model's decision as one weighted automaton
    Fold(inspect::Fold),
    /// Print what each single substitution, or each variant of a VCF file, does to the decision
    Effects(effects::Effects),
    /// Print the decision value of each window along some sequences, as BED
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
