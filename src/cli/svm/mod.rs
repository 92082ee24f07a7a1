//! `wfst svm`.

mod inspect;
mod judge;
mod predict;
mod train;

use std::path::Path;

use super::Result;
use super::spec::Context;
use crate::format::{Fault, file, model};
use crate::learn::Scores;
use crate::learn::svm::Svm;
use crate::symbol::Tokens;

pub use inspect::describe;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Train a classifier or a regressor
    Train(train::Arguments),
    /// Print a prediction for each record, and the accuracy if they have labels
    Predict(predict::Arguments),
    /// Compare values of C and of a kernel's parameters by cross-validation
    Cv(train::Search),
    /// List the features that weigh most in a model
    Features(inspect::Features),
    /// Save a model's decision as one weighted automaton
    Fold(inspect::Fold),
}

pub fn run(command: &Command, context: &mut Context) -> Result<()> {
    match command {
        Command::Train(arguments) => train::train(arguments, context),
        Command::Predict(arguments) => predict::run(arguments, context),
        Command::Cv(arguments) => train::search(arguments, context),
        Command::Features(arguments) => inspect::features(arguments, context),
        Command::Fold(arguments) => inspect::fold(arguments, context),
    }
}

fn open(path: &Path, context: &mut Context) -> Result<(Svm, Tokens)> {
    context.interpreter.files_read.push(path.into());
    let untrained =
        || Fault::new("this model holds a machine, but no trained SVM").hint("make one with wfst svm train");
    let found = model::decode_svm(&file::read_bytes(path)?).and_then(|svm| svm.ok_or_else(untrained));
    let (svm, tokens) = found.map_err(|fault| fault.in_file(path))?;
    Ok((svm, context.common.tokens.unwrap_or(tokens)))
}

/// Each measure that is defined, with its name.
fn summary(scores: &Scores) -> String {
    let measures = Scores::names(scores.is_regression).into_iter().zip(scores.values);
    measures
        .filter_map(|(name, value)| Some(format!("{name} {}", super::rounded(value?))))
        .collect::<Vec<_>>()
        .join(", ")
}
