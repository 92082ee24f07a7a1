//! `wfst svm train` and `wfst svm cv`.

use std::path::PathBuf;

use wfst::{
    Candidate, ClassWeights, CrossValidation, HeldOut, Labelled, MachineFormat, Measure, Output,
    Solver, Svm, SvmOptions, Trial, counted,
};

use super::{push_numbers, record_name, summary};
use crate::cli::arguments::one_of;
use crate::cli::data::Labels;
use crate::cli::grid::Grid;
use crate::cli::session::Session;
use crate::cli::spec::Spec;
use crate::cli::terminal::{notify, print, print_aside, rounded};
use crate::cli::{Result, usage};

#[derive(clap::Args)]
struct Training {
    /// Use K(x, y) as it is, and not divided by √(K(x, x) K(y, y))
    #[arg(long)]
    no_normalize: bool,
    /// Multiply C for a class, as in pos=5; or `balanced`, in inverse proportion to each class's
    /// size
    #[arg(
        long,
        value_name = "LABEL=W",
        value_delimiter = ',',
        conflicts_with = "regression",
        allow_hyphen_values = true
    )]
    class_weight: Vec<String>,
    /// In regression, the error that costs nothing
    #[arg(long, default_value_t = SvmOptions::default().epsilon, requires = "regression")]
    epsilon: f64,
    /// The solver stops when no condition of optimality is violated by more than this
    #[arg(long, default_value_t = SvmOptions::default().tolerance)]
    tolerance: f64,
    /// Megabytes of the Gram matrix or of feature vectors to hold. The rest is computed when needed
    #[arg(long, value_name = "MB", default_value_t = SvmOptions::default().cache_megabytes)]
    cache: f64,
    /// Train on the Gram matrix, or on feature vectors [default: whichever should be faster]
    #[arg(long, value_name = "ON", value_parser = one_of([Solver::Matrix, Solver::Features]))]
    solver: Option<Solver>,
    /// Also learn to give the probability of each class, which takes a cross-validation
    #[arg(long, conflicts_with = "regression")]
    probabilities: bool,
    #[command(flatten)]
    data: Labels,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The model to write, .wfm
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The cost of an error in training; more fits the data more closely
    #[arg(short = 'C', short_alias = 'c', long, value_name = "C", default_value_t = SvmOptions::default().cost)]
    cost: f64,
    #[command(flatten)]
    training: Training,
}

#[derive(clap::Args)]
pub struct Validation {
    #[command(flatten)]
    grid: Grid,
    /// Train the best choice on all the data, and write this model, .wfm
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// The values of C to try
    #[arg(
        short = 'C',
        short_alias = 'c',
        long,
        value_name = "C,…",
        value_delimiter = ',',
        default_value = "0.1,1,10"
    )]
    cost: Vec<f64>,
    /// The number of parts that the data is dealt into
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// The seed for dealing the data into folds
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The measure to choose by [default: accuracy, or rmse in regression]
    #[arg(long, value_name = "MEASURE", value_parser = one_of([Measure::Accuracy, Measure::Auc, Measure::Auprc, Measure::Rmse, Measure::Correlation]))]
    by: Option<Measure>,
    /// Write each record's name, label, held-out prediction and decision values under the best choice
    #[arg(long, value_name = "OUT")]
    held_out: Option<PathBuf>,
    #[command(flatten)]
    training: Training,
}

impl Training {
    fn options(&self) -> Result<SvmOptions> {
        Ok(SvmOptions {
            normalize: !self.no_normalize,
            class_weights: self.class_weights()?,
            epsilon: self.epsilon,
            tolerance: self.tolerance,
            cache_megabytes: self.cache,
            solver: self.solver,
            probabilities: self.probabilities,
            ..SvmOptions::default()
        })
    }

    fn class_weights(&self) -> Result<ClassWeights> {
        if matches!(&self.class_weight[..], [only] if only.eq_ignore_ascii_case("balanced")) {
            return Ok(ClassWeights::Balanced);
        }
        let mut weights = Vec::new();
        for entry in &self.class_weight {
            let Some((label, Ok(weight))) =
                entry.rsplit_once('=').map(|(label, weight)| (label, weight.trim().parse()))
            else {
                return Err(usage(format!(
                    "--class-weight takes LABEL=W with W above zero, or `balanced` alone, not \
                     `{entry}`"
                )));
            };
            weights.push((label.trim().to_owned(), weight));
        }
        Ok(ClassWeights::Given(weights))
    }
}

fn save(svm: &Svm, examples: &Labelled, mut output: Output) -> Result<()> {
    output.write(&svm.to_bytes()?)?;
    output.finish()?;
    let records = counted(examples.data().len(), "record");
    notify(format!("Trained on {records}: {}", counted(svm.support_count(), "support vector")));
    Ok(())
}

/// Trains a model, and saves it.
pub fn train(arguments: &Arguments, session: &mut Session) -> Result<()> {
    MachineFormat::require_model(&arguments.output)?;
    let options = SvmOptions { cost: arguments.cost, ..arguments.training.options()? };
    let kernel = Candidate::new("the kernel", &session.machine(&arguments.spec)?)?;
    let examples = arguments.training.data.read(kernel.machine(), session)?;
    let output = session.output(Some(&arguments.output))?;
    save(&Svm::train(kernel.machine(), &examples, &options)?, &examples, output)
}

/// Lays out one line for each record that has been held out.
fn held_out_lines(held_out: &HeldOut, examples: &Labelled) -> String {
    let mut text = String::new();
    for (record, origin) in examples.data().origins().iter().enumerate() {
        text += &record_name(origin);
        text.extend(["\t", &examples.label(record)]);
        if let Some(class) = held_out.class(record) {
            text.extend(["\t", class]);
        }
        push_numbers(&mut text, held_out.decisions(record));
        text.push('\n');
    }
    text
}

/// Prints the scores of each kernel and each C.
pub fn cross_validate(arguments: &Validation, session: &mut Session) -> Result<()> {
    let path = arguments.output.as_deref();
    path.map(MachineFormat::require_model).transpose()?;
    let validation = CrossValidation {
        costs: arguments.cost.clone(),
        folds: arguments.folds as usize,
        seed: arguments.seed,
        measure: arguments.by,
        trains_best: path.is_some(),
        keeps_predictions: arguments.held_out.is_some(),
        training: arguments.training.options()?,
    };
    let candidates = arguments.grid.candidates(session)?;
    let examples =
        arguments.training.data.read(Candidate::first(&candidates)?.machine(), session)?;
    validation.checked_measure(&examples)?;
    let output = session.optional_output(path)?;
    if path.is_some() && path == arguments.held_out.as_deref() {
        return Err(usage("--held-out and -o must be two files"));
    }
    let table = session.optional_output(arguments.held_out.as_deref())?;
    let has_files = output.is_some() || table.is_some();
    let show = |line: String| if has_files { print_aside(line) } else { print(line) };
    let extra = arguments.by.filter(|&measure| measure == Measure::Auprc);
    let measures: Vec<Measure> = examples.measures().into_iter().chain(extra).collect();
    let titles: Vec<String> = measures.iter().map(Measure::to_string).collect();
    show(format!("kernel\tC\t{}", titles.join("\t")))?;
    let search =
        validation.run(&candidates, &examples, |Trial { kernel, cost, scores, .. }| {
            let score = |&measure| scores.get(measure).map(rounded).unwrap_or_default();
            let values: Vec<String> = measures.iter().map(score).collect();
            show(format!("{kernel}\t{cost}\t{}", values.join("\t")))
        })?;
    let best = &search.best;
    notify(format!(
        "Best: {} with C = {}: {}",
        best.kernel,
        best.cost,
        summary(&best.scores, extra)
    ));
    if let Some((held_out, mut table)) = search.held_out.zip(table) {
        table.write(held_out_lines(&held_out, &examples).as_bytes())?;
        table.finish()?;
    }
    match search.svm.zip(output) {
        Some((svm, output)) => save(&svm, &examples, output),
        None => Ok(()),
    }
}
