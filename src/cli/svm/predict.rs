//! `wfst svm predict`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::summary;
use crate::base::counted;
use crate::cli::data::{DataOptions, Origin, Reading, Sample, note_null_records};
use crate::cli::labels::{Classes, Source, number, sources};
use crate::cli::spec::Context;
use crate::cli::{Result, mismatch, notify};
use crate::learn::svm::Predictor;
use crate::learn::{ClassId, Targets, vote};
use crate::symbol::Symbol;
use crate::weight::{Real, push_float};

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
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: DataOptions,
}

/// The labelled records so far.
struct Tally<'a> {
    classes: &'a Classes,
    targets: Targets,
    decisions: Vec<f64>,
    records: usize,
    /// The labels that are no class, or no number; and the first of them, with its place.
    foreign: usize,
    first_foreign: Option<String>,
    /// Whether any label is more than the first word of a header, which may be only a name.
    is_meant: bool,
}

impl Tally<'_> {
    fn add(&mut self, source: &Source, origin: &Origin, decisions: &[f64]) {
        let of_file = source
            .class
            .as_deref()
            .filter(|class| source.is_stated || (origin.stated_label.is_none() && self.classes.find(class).is_some()));
        self.records += 1;
        let Some(label) = of_file.or(origin.label()).or(source.class.as_deref()) else { return };
        self.is_meant |= origin.stated_label.is_some() || source.class.is_some();
        let (class, value) = (self.classes.find(label), number(label));
        match (&mut self.targets, class, value) {
            (Targets::Classes(_, classes), Some(class), _) => classes.push(class),
            (Targets::Numbers(numbers), _, Some(value)) => numbers.push(value),
            _ => {
                self.foreign += 1;
                self.first_foreign.get_or_insert_with(|| format!("`{label}` at {}", origin.place));
                return;
            }
        }
        self.decisions.extend(decisions);
    }

    fn report(mut self) {
        let (known, wanted) = (
            self.targets.len(),
            if self.classes.names.is_empty() { "a number".into() } else { format!("one of {}", self.classes) },
        );
        let foreign = |consequence: &str| {
            if let Some(first) = &self.first_foreign {
                notify(format!(
                    "Note: {} not {wanted}, {consequence}; the first is {first}",
                    counted(self.foreign, "label") + if self.foreign == 1 { " is" } else { " are" }
                ));
            }
        };
        if known <= self.foreign {
            return if self.is_meant {
                foreign("so nothing is scored")
            };
        }
        if let Targets::Classes(count, classes) = &mut self.targets {
            foreign("and counted as wrong");
            self.decisions.resize(self.decisions.len() / known * (known + self.foreign), 0.0);
            classes.resize(known + self.foreign, ClassId::at(*count));
        } else {
            foreign("and left out of the scores");
        }
        let (scored, all) = (self.targets.len(), counted(self.records, "record"));
        let of = if scored == self.records { all } else { format!("{scored} of {all}") };
        notify(format!("On {of}: {}", summary(&self.targets.scores(&self.decisions))));
    }
}

pub fn run(arguments: &Arguments, context: &mut Context) -> Result<()> {
    let (svm, tokens) = super::open(&arguments.model, context)?;
    let (sources, classes) = (sources(&arguments.data), Classes::new(svm.classes.iter().map(|name| &**name)));
    context.interpreter.files_read.extend(sources.iter().map(|source| source.path.clone()));
    let mut output = context.sink(arguments.output.as_deref())?;
    let targets = if svm.classes.is_empty() {
        Targets::Numbers(Vec::new())
    } else {
        Targets::Classes(svm.classes.len(), Vec::new())
    };
    let mut tally = Tally {
        classes: &classes,
        targets,
        decisions: Vec::new(),
        records: 0,
        foreign: 0,
        first_foreign: None,
        is_meant: false,
    };
    let mut predictor = Predictor::new(&svm, !arguments.no_fold);
    let (mut null_count, mut first_null) = (0, None);
    let seen: rustc_hash::FxHashSet<Symbol> =
        svm.support.iter().filter_map(|operand| operand.as_string()).flatten().copied().collect();
    let mut symbols = Some(BTreeSet::from_iter(seen));
    let reading = Reading { kernel: &svm.kernel, tokens, folds_case: svm.folds_case, batch_bytes: Some(BATCH_BYTES) };
    for source in &sources {
        arguments.reading.batches(&source.path, &reading, context, &mut |sample: Sample<Real>| {
            match symbols.take().and_then(|symbols| mismatch::cause(&symbols, "the training data has", tokens, &sample))
            {
                Some(cause) if sample.is_folded => {
                    return Err(cause
                        .hint("train on FASTA or a `sequence` column too, or give this data as plain lines")
                        .into());
                }
                cause => cause.into_iter().for_each(mismatch::warn),
            }
            let ((values, nulls), mut text) = (predictor.decide(sample.operands)?, String::new());
            null_count += nulls.len();
            first_null = first_null.take().or(nulls.first().map(|&at| sample.origins[at].place.clone()));
            for (origin, decisions) in sample.origins.iter().zip(values.chunks(svm.decisions.len())) {
                tally.add(source, origin, decisions);
                let name = arguments.names.then(|| origin.name.as_ref().unwrap_or(&origin.place));
                let class = svm.classes.get(vote(svm.classes.len(), decisions).index());
                name.into_iter().chain(class).for_each(|field| text.extend([field, "\t"]));
                for &value in decisions.iter().filter(|_| arguments.decision || class.is_none()) {
                    push_float(&mut text, value);
                    text.push('\t');
                }
                text.replace_range(text.len() - 1.., "\n");
            }
            output.write(text.as_bytes())
        })?;
    }
    arguments.output.iter().try_for_each(|path| context.check_output(path))?;
    output.finish()?;
    note_null_records(null_count, "whose prediction is the bias alone", first_null.as_deref());
    tally.report();
    Ok(())
}
