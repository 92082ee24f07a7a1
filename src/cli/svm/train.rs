//! `wfst svm train` and `wfst svm cv`.

use std::path::PathBuf;

use super::summary;
use crate::base::counted;
use crate::cli::candidates::{Candidate, Grid};
use crate::cli::classes::number;
use crate::cli::data::note_null_records;
use crate::cli::labels::{Examples, Labelled};
use crate::cli::sink::{self, Sink};
use crate::cli::spec::{Context, Spec};
use crate::cli::{Result, compile, notify, one_of, print, print_aside, rounded, usage_error};
use crate::format::model;
use crate::learn::Scores;
use crate::learn::svm::{ClassWeights, Parameters, Rows, Svm, cross_validate, fit};
use crate::syntax::Diagnostic;

fn positive(text: &str) -> std::result::Result<f64, &'static str> {
    number(text.trim()).filter(|&value| value > 0.0).ok_or("expected a number above zero")
}

fn not_negative(text: &str) -> std::result::Result<f64, &'static str> {
    number(text).filter(|&value| value >= 0.0).ok_or("expected a number of at least zero")
}

#[derive(clap::Args)]
struct Training {
    /// Use K(x, y) as it is, and not divided by √(K(x, x) K(y, y))
    #[arg(long)]
    no_normalize: bool,
    /// Multiply C for a class, as in pos=5; or `balanced`, in inverse proportion to each class's size
    #[arg(
        long,
        value_name = "LABEL=W",
        value_delimiter = ',',
        conflicts_with = "regression",
        allow_hyphen_values = true
    )]
    class_weight: Vec<String>,
    /// In regression, the error that costs nothing
    #[arg(long, default_value_t = 0.1, value_parser = not_negative, requires = "regression")]
    epsilon: f64,
    /// The solver stops when no condition of optimality is violated by more than this
    #[arg(long, default_value_t = 0.001, value_parser = positive)]
    tolerance: f64,
    /// Megabytes of the Gram matrix to hold. Rows beyond that are computed when needed
    #[arg(long, value_name = "MB", default_value_t = 2000.0, value_parser = positive)]
    cache: f64,
    #[command(flatten)]
    data: Labelled,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    spec: Spec,
    /// The model to write, .wfm
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The cost of an error in training; more fits the data more closely
    #[arg(short = 'C', short_alias = 'c', long, value_name = "C", default_value_t = 1.0, value_parser = positive)]
    cost: f64,
    #[command(flatten)]
    training: Training,
}

#[derive(clap::Args)]
pub struct Search {
    #[command(flatten)]
    grid: Grid,
    /// Train the best choice on all the data, and write this model, .wfm
    #[arg(short, long, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// The values of C to try
    #[arg(short = 'C', short_alias = 'c', long, value_name = "C,…", value_delimiter = ',', default_value = "0.1,1,10", value_parser = positive)]
    cost: Vec<f64>,
    /// The number of parts that the data is dealt into
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// Decides how the data is dealt
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The measure to choose by [default: accuracy, or rmse]
    #[arg(long, value_name = "MEASURE", value_parser = one_of(["accuracy", "auc", "rmse", "correlation"], String::from))]
    by: Option<&'static str>,
    #[command(flatten)]
    training: Training,
}

impl Training {
    fn parameters(&self, cost: f64, examples: &Examples) -> Result<Parameters> {
        let mut weights = vec![1.0; examples.classes.names().len()];
        let is_balanced = matches!(&self.class_weight[..], [only] if only.eq_ignore_ascii_case("balanced"));
        for entry in self.class_weight.iter().filter(|_| !is_balanced) {
            let Some((label, Ok(weight))) = entry.rsplit_once('=').map(|(label, weight)| (label, positive(weight)))
            else {
                usage_error(format!(
                    "--class-weight takes LABEL=W with W above zero, or `balanced` alone, not `{entry}`"
                ))
            };
            weights[examples.classes.require(label.trim())?.index()] = weight;
        }
        let class_weights = if is_balanced { ClassWeights::Balanced } else { ClassWeights::Given(weights) };
        Ok(Parameters { cost, class_weights, epsilon: self.epsilon, tolerance: self.tolerance })
    }

    /// `None` if K(x, x) is zero for every record.
    fn rows(&self, candidate: &Candidate, Examples { sample, .. }: &Examples) -> Result<Option<Rows>> {
        candidate.check_for_svm(sample, self.data.reading.case)?;
        let (progress, bytes) = (sink::progress(sample.operands.len()), (self.cache * 1e6) as usize);
        let rows = Rows::new(&candidate.kernel, &sample.operands, !self.no_normalize, bytes, |rows| {
            progress.inc(rows as u64)
        })?;
        drop(progress);
        if rows.null_operands.len() == sample.operands.len() {
            return Ok(None);
        }
        let first = rows.null_operands.first().map(|&at| &sample.origins[at]);
        note_null_records(rows.null_operands.len(), "which the kernel cannot tell apart", first);
        Ok(Some(rows))
    }

    fn svm(&self, candidate: &Candidate, rows: &Rows, examples: &Examples, parameters: &Parameters) -> Result<Svm> {
        let everyone: Vec<u32> = (0..examples.targets.len() as u32).collect();
        let fitted = fit(rows, &examples.targets, &everyone, parameters)?;
        if !fitted.has_converged {
            return Err(unconverged(parameters.cost));
        }
        let columns = self.data.reading.columns();
        let svm = Svm {
            kernel: candidate.kernel.clone(),
            normalize: !self.no_normalize,
            folds_case: examples.sample.is_folded,
            columns: [columns.records, columns.labels],
            classes: examples.classes.names().to_vec(),
            support: examples.sample.operands.clone(),
            decisions: fitted.decisions,
        };
        Ok(svm.trimmed())
    }
}

fn nothing_to_learn(candidate: &Candidate) -> Diagnostic {
    Diagnostic::new(format!("K(x, x) is 0 for every record, so {} has nothing to learn from", candidate.name))
        .with_hint("the records may be shorter than its windows, or lack its symbols")
}

fn unconverged(cost: f64) -> Diagnostic {
    Diagnostic::new(format!("with C = {cost} the solver ran out of steps before it converged"))
        .with_hint("normalize the kernel, lower C, or raise --tolerance")
}

fn save(svm: &Svm, candidate: &Candidate, examples: &Examples, mut output: Sink) -> Result<()> {
    output.write(&model::encode_svm(svm, Some(candidate.machine.tokens()))?)?;
    output.finish()?;
    notify(format!(
        "Trained on {}: {}",
        counted(examples.targets.len(), "record"),
        counted(svm.support.len(), "support vector")
    ));
    if svm.support.is_empty() {
        notify(
            "Warning: the model predicts a constant, as all labels lie within the error that costs nothing; lower --epsilon",
        );
    }
    Ok(())
}

pub fn train(Arguments { spec, output, cost, training }: &Arguments, context: &mut Context) -> Result<()> {
    compile::require_model(output);
    let candidate = Candidate::new("the kernel".into(), &context.machine(spec)?)?;
    let examples = training.data.read(&candidate.kernel, candidate.machine.tokens(), context)?;
    let parameters = training.parameters(*cost, &examples)?;
    let output = context.sink(Some(output))?;
    let rows = training.rows(&candidate, &examples)?.ok_or_else(|| nothing_to_learn(&candidate))?;
    let svm = training.svm(&candidate, &rows, &examples, &parameters)?;
    save(&svm, &candidate, &examples, output)
}

pub fn search(arguments: &Search, context: &mut Context) -> Result<()> {
    let Search { output, training, .. } = arguments;
    output.iter().for_each(|path| compile::require_model(path));
    let candidates = arguments.grid.candidates(context)?;
    let examples = training.data.read(&candidates[0].kernel, candidates[0].machine.tokens(), context)?;
    if arguments.folds as usize > examples.targets.len() {
        return Err(Diagnostic::new(format!(
            "{} cannot fill {} folds",
            counted(examples.targets.len(), "record"),
            arguments.folds
        ))
        .with_hint("lower --folds"));
    }
    let (names, folds) = (
        Scores::names(examples.targets.class_count() == 0),
        examples.targets.folds(arguments.folds as usize, arguments.seed),
    );
    let measure = |by: &str| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(by))
            .unwrap_or_else(|| usage_error(format!("--by must be {} or {} for these labels", names[0], names[1])))
    };
    let (first_measure, all_parameters) =
        (arguments.by.map_or(0, measure), arguments.cost.iter().map(|&cost| training.parameters(cost, &examples)));
    let all_parameters = all_parameters.collect::<Result<Vec<_>>>()?;
    let output = output.as_deref().map(|path| context.sink(Some(path))).transpose()?;
    let print = if output.is_some() { print_aside } else { |text| print(text) };
    print(format!("kernel\tC\t{}", names.join("\t")))?;
    let (mut best, mut best_svm) = (None::<([f64; 2], _, _, _)>, None);
    let mut failure = nothing_to_learn(&candidates[0]);
    for candidate in &candidates {
        let (Some(rows), mut winner) = (training.rows(candidate, &examples)?, None) else {
            notify(format!("Warning: {}", nothing_to_learn(candidate)));
            continue;
        };
        for parameters in &all_parameters {
            let (scores, has_converged) = cross_validate(&rows, &examples.targets, &folds, parameters)?;
            if !has_converged {
                failure = unconverged(parameters.cost);
                notify(format!("Warning: {} is left out: {failure}", candidate.name));
                continue;
            }
            if arguments.by.is_some() && scores.values[first_measure].is_none() && !scores.is_regression {
                return Err(Diagnostic::new("no fold holds two classes, so there is no AUC to choose by")
                    .with_hint("lower --folds"));
            }
            let values = scores.values.map(|value| value.map(rounded).unwrap_or_default());
            print(format!("{}\t{}\t{}", candidate.name, parameters.cost, values.join("\t")))?;
            let mut merits = scores.merits();
            merits.rotate_left(first_measure);
            if best.as_ref().is_none_or(|(record, ..)| merits > *record) {
                (best, winner) = (Some((merits, scores, candidate, parameters.cost)), Some(parameters));
            }
        }
        // Trained now, while its matrix is at hand.
        if let Some(parameters) = winner.filter(|_| output.is_some()) {
            best_svm = Some(training.svm(candidate, &rows, &examples, parameters)?);
        }
    }
    let Some((_, scores, candidate, cost)) = best else { return Err(failure) };
    notify(format!("Best: {} with C = {cost}: {}", candidate.name, summary(&scores)));
    best_svm.zip(output).map_or(Ok(()), |(svm, output)| save(&svm, candidate, &examples, output))
}
