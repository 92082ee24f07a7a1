//! `wfst svm predict`.

use std::path::PathBuf;

use wfst::{Evaluation, LabelSource, Measure, Origin, Predictions, counted, listed};

use super::{push_numbers, record_name, summary};
use crate::cli::Result;
use crate::cli::arguments::one_of;
use crate::cli::data::{Reading, sources};
use crate::cli::session::Session;
use crate::cli::terminal::notify;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model from `wfst svm train`
    model: PathBuf,
    /// The records; or, to score the model, one file for each class; - is standard input
    #[arg(default_value = "-")]
    data: Vec<PathBuf>,
    /// After the predicted class, print the decision values: one for each pair of classes, positive for the
    /// later of the two
    #[arg(long, alias = "decision-values")]
    decision: bool,
    /// Print the probability of each class at the end of each line, if the model was trained for that
    #[arg(long)]
    probabilities: bool,
    /// Also score by the area under the precision-recall curve
    #[arg(long)]
    auprc: bool,
    /// Start each line with the first word of the record's header, or else its place in the file
    #[arg(long)]
    names: bool,
    /// Compare each record with the support vectors, even where the folded model is faster
    #[arg(long)]
    no_fold: bool,
    /// With several files, whether they or their records name the true classes [default: the
    /// records, if most name a class]
    #[arg(long, value_name = "FROM", value_parser = one_of([LabelSource::Files, LabelSource::Records]))]
    labels: Option<LabelSource>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    /// Lays out one line for each record.
    fn lines(&self, origins: &[Origin], predictions: &Predictions) -> wfst::Result<String> {
        let mut text = String::new();
        let mut line = String::new();
        for (record, origin) in origins.iter().enumerate() {
            // Each field has a tab before it, and that of the first is dropped.
            line.clear();
            if self.names {
                line.extend(["\t", &record_name(origin)]);
            }
            let class = predictions.class(record);
            if let Some(class) = class {
                line.extend(["\t", class]);
            }
            if self.decision || class.is_none() {
                push_numbers(&mut line, predictions.decisions(record));
            }
            if self.probabilities {
                push_numbers(&mut line, &predictions.probabilities(record)?);
            }
            text.extend([line.strip_prefix('\t').unwrap_or_default(), "\n"]);
        }
        Ok(text)
    }
}

/// Writes a prediction for each record, and the scores if there are labels.
pub fn run(arguments: &Arguments, session: &mut Session) -> Result<()> {
    let svm = super::open(&arguments.model, session)?;
    let sources = sources(&arguments.data);
    session.inputs.extend(sources.iter().map(|source| source.path.clone()));
    let mut output = session.output(arguments.output.as_deref())?;
    let mut predictor = if arguments.no_fold { svm.unfolded_predictor() } else { svm.predictor() };
    if arguments.probabilities && svm.has_probabilities() {
        notify(format!("The probabilities are for {}", listed(svm.classes())));
    }
    let evaluation = predictor.stream(
        &sources,
        &arguments.reading.options(session),
        arguments.labels,
        |origins, predictions| output.write(arguments.lines(origins, predictions)?.as_bytes()),
    )?;
    // A list of lattices names its files only as it is read.
    if let Some(path) = &arguments.output {
        session.inputs.extend_from_slice(predictor.files());
        session.check_output(path)?;
    }
    output.finish()?;
    if let Some(Evaluation { records, scored, uses_files, scores, .. }) = evaluation {
        let part = if scored == records { String::new() } else { format!("{scored} of ") };
        let by = if uses_files { ", by the classes of their files" } else { "" };
        notify(format!(
            "On {part}{}: {}{by}",
            counted(records, "record"),
            summary(&scores, arguments.auprc.then_some(Measure::Auprc))
        ));
    }
    Ok(())
}
