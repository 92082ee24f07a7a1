//! `wfst svm predict`.

use std::path::PathBuf;

use super::judge::Judge;
use crate::cli::classes::Classes;
use crate::cli::data::{DataOptions, Reading, note_null_records};
use crate::cli::labels::{LabelSource, sources};
use crate::cli::mismatch::Training;
use crate::cli::spec::Context;
use crate::cli::{Result, usage_error};
use crate::format::records::Columns;
use crate::learn::svm::Predictor;
use crate::learn::vote;
use crate::weight::push_float;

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
    let sources = sources(&arguments.data);
    if arguments.labels == Some(LabelSource::Files) && sources.iter().any(|source| source.class.is_none()) {
        usage_error("--labels files needs files whose names differ, or each given as LABEL=FILE");
    }
    context.interpreter.files_read.extend(sources.iter().map(|source| source.path.clone()));
    let mut output = context.sink(arguments.output.as_deref())?;
    let classes = Classes::new(&svm.classes, arguments.reading.label_spellings);
    let mut judge = Judge::new(&classes, arguments.labels);
    let mut training = Training::new(&svm, tokens, arguments.reading.case);
    let mut predictor = Predictor::new(&svm, !arguments.no_fold);
    let mut null_count = 0;
    let mut first_null = None;
    let together = MOST_VALUES.div_ceil(svm.decisions.len());
    let [records, labels] = svm.columns.clone();
    let preferred_columns = Columns { records, labels };
    let reading = Reading { kernel: &svm.kernel, tokens, preferred_columns, batch_bytes: Some(BATCH_BYTES) };
    for source in &sources {
        let mut file = judge.open(source);
        arguments.reading.batches(&source.path, &reading, context, &mut |batch| {
            let holds_sequences = batch.holds_sequences;
            let sample = batch.into_sample(&reading, training.folds(holds_sequences))?;
            training.check(&sample, holds_sequences)?;
            let mut operands = sample.operands.into_iter();
            for origins in sample.origins.chunks(together) {
                let (values, nulls) = predictor.decide(operands.by_ref().take(together).collect())?;
                null_count += nulls.len();
                first_null = first_null.take().or(nulls.first().map(|&at| origins[at].clone()));
                let mut text = String::new();
                for (origin, decisions) in origins.iter().zip(values.chunks(svm.decisions.len())) {
                    file.add(origin, decisions);
                    if arguments.names {
                        text += &origin.name.clone().unwrap_or_else(|| origin.to_string());
                        text.push('\t');
                    }
                    let class = svm.classes.get(vote(svm.classes.len(), decisions).index());
                    if let Some(class) = class {
                        text.extend([class, "\t"]);
                    }
                    if arguments.decision || class.is_none() {
                        for &value in decisions {
                            push_float(&mut text, value);
                            text.push('\t');
                        }
                    }
                    text.replace_range(text.len() - 1.., "\n");
                }
                output.write(text.as_bytes())?;
            }
            Ok(())
        })?;
        judge.close(file)?;
    }
    arguments.output.iter().try_for_each(|path| context.check_output(path))?;
    output.finish()?;
    note_null_records(null_count, "whose prediction is the bias alone", first_null.as_ref());
    judge.report();
    Ok(())
}
