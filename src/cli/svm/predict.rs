//! `wfst svm predict`.

use std::path::PathBuf;

use super::judge::Judge;
use crate::cli::data::{DataOptions, Reading, Sample, note_null_records};
use crate::cli::labels::{Classes, LabelSource, sources};
use crate::cli::spec::Context;
use crate::cli::{Result, mismatch};
use crate::learn::svm::Predictor;
use crate::learn::vote;
use crate::weight::{Real, push_float};

/// Decision values that are held at once.
const MOST_VALUES: usize = 1 << 22;
/// Large enough that preparing the support vectors once for each batch costs little.
const BATCH_BYTES: usize = 2 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// The records; or, to score the model, one file for each class
    #[arg(default_value = "-")]
    data: Vec<PathBuf>,
    /// Print the decision values after each class: one for each pair of classes, positive for the later of the two
    #[arg(long, alias = "decision-values")]
    decision: bool,
    /// Start each line with the first word of the record's header, or else its place in the file
    #[arg(long)]
    names: bool,
    /// Compare each record with the support vectors, even where the folded model is faster
    #[arg(long)]
    no_fold: bool,
    /// With several files, whether they or their records name the true classes [default: the records, if most name a class]
    #[arg(long, value_name = "FROM", value_parser = LabelSource::parser())]
    labels: Option<LabelSource>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let (svm, tokens) = super::open(&arguments.model, context)?;
    let (sources, classes) = (sources(&arguments.data), Classes::new(&svm.classes));
    if arguments.labels == Some(LabelSource::Files) && sources.iter().any(|source| source.class.is_none()) {
        crate::cli::usage_error("--labels files needs files whose names differ, or each given as LABEL=FILE");
    }
    context.interpreter.files_read.extend(sources.iter().map(|source| source.path.clone()));
    let mut output = context.sink(arguments.output.as_deref())?;
    let (mut predictor, mut judge) = (Predictor::new(&svm, !arguments.no_fold), Judge::new(&classes));
    let (mut null_count, mut first_null, together) = (0, None, MOST_VALUES.div_ceil(svm.decisions.len()));
    let reading = Reading {
        kernel: &svm.kernel,
        tokens,
        folds_case: svm.folds_case,
        preferred_columns: svm.columns.clone(),
        batch_bytes: Some(BATCH_BYTES),
    };
    for source in &sources {
        let mut label_source = None;
        arguments.reading.batches(&source.path, &reading, context, &mut |mut sample: Sample<Real>| {
            if label_source.is_none() {
                mismatch::check_against(&svm.support, tokens, &sample)?;
            }
            let from = *label_source
                .get_or_insert_with(|| arguments.labels.or_else(|| judge.label_source(source, &sample.origins)));
            let mut operands = std::mem::take(&mut sample.operands).into_iter();
            for origins in sample.origins.chunks(together) {
                let ((values, nulls), mut text) =
                    (predictor.decide(operands.by_ref().take(together).collect())?, String::new());
                null_count += nulls.len();
                first_null = first_null.take().or(nulls.first().map(|&at| origins[at].place.clone()));
                for (origin, decisions) in origins.iter().zip(values.chunks(svm.decisions.len())) {
                    judge.add(source, from, origin, decisions);
                    let name = arguments.names.then(|| origin.name.as_ref().unwrap_or(&origin.place));
                    let class = svm.classes.get(vote(svm.classes.len(), decisions).index());
                    name.into_iter().chain(class).for_each(|field| text.extend([field, "\t"]));
                    for &value in decisions.iter().filter(|_| arguments.decision || class.is_none()) {
                        push_float(&mut text, value);
                        text.push('\t');
                    }
                    text.replace_range(text.len() - 1.., "\n");
                }
                output.write(text.as_bytes())?;
            }
            Ok(())
        })?;
    }
    arguments.output.iter().try_for_each(|path| context.check_output(path))?;
    output.finish()?;
    note_null_records(null_count, "whose prediction is the bias alone", first_null.as_deref());
    judge.report();
    Ok(())
}
