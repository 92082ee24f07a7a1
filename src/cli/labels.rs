//! Labelled data, from a column, from headers, or from one file for each class.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::classes::{Classes, listed, number};
use super::data::{DataOptions, Origin, Sample};
use super::spec::Context;
use super::{Result, notify, one_of, usage_error};
use crate::format::{Fault, file};
use crate::kernel::Kernel;
use crate::learn::Targets;
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
use crate::weight::Real;

/// One classifier is trained for each pair of classes.
const MOST_CLASSES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LabelSource {
    Files,
    Records,
}

impl LabelSource {
    pub fn parser() -> impl clap::builder::TypedValueParser<Value = Self> {
        one_of([Self::Files, Self::Records], |source| format!("{source:?}").to_lowercase())
    }
}

#[derive(clap::Args)]
pub struct Labelled {
    /// Labelled records, or one file for each class, which is named after it or by LABEL=FILE
    #[arg(default_value = "-")]
    data: Vec<PathBuf>,
    /// The labels are numbers to predict, not classes
    #[arg(long)]
    regression: bool,
    /// With several files, whether they or their records name the classes [default: the records, if they have a column or label=]
    #[arg(long, value_name = "FROM", value_parser = LabelSource::parser())]
    labels: Option<LabelSource>,
    /// The class that a positive decision value stands for [default: that of the first of two files, or else the last in sorted order]
    #[arg(long, value_name = "LABEL", conflicts_with = "regression", allow_hyphen_values = true)]
    positive: Option<String>,
    #[command(flatten)]
    pub reading: DataOptions,
}

pub struct Examples {
    pub sample: Sample<Real>,
    /// Empty for regression.
    pub classes: Classes,
    pub targets: Targets,
}

/// A file of data, and the class that it would stand for.
pub struct Source {
    pub path: PathBuf,
    pub class: Option<String>,
    /// Whether that was given as LABEL=FILE.
    pub is_stated: bool,
}

pub fn sources(arguments: &[PathBuf]) -> Vec<Source> {
    let source = |argument: &PathBuf| match argument.to_str().and_then(|text| text.split_once('=')) {
        Some((label, path)) if !argument.exists() && !label.is_empty() => {
            Source { path: path.into(), class: Some(label.into()), is_stated: true }
        }
        _ => Source { path: argument.clone(), class: None, is_stated: false },
    };
    let mut all: Vec<Source> = arguments.iter().map(source).collect();
    if all.iter().filter(|source| file::is_standard_input(&source.path)).count() > 1 {
        usage_error("standard input can be only one of the files");
    }
    let names = distinguishing(&all.iter().map(|source| &*source.path).collect::<Vec<_>>());
    all.iter_mut().zip(names).filter(|(source, _)| !source.is_stated).for_each(|(source, name)| source.class = name);
    all
}

/// What is left of each path without the words that all have at either end: `train_pos.fa` and `train_neg.fa` give
/// `pos` and `neg`. That is taken from the first of their names, folders and extensions that differ. There are no such
/// names if several files share a folder and others do not, since the folders could be the classes.
fn distinguishing(paths: &[&Path]) -> Vec<Option<String>> {
    const BREAKS: [char; 5] = ['.', '_', '-', '/', '\\'];
    let parts = |path: &&Path| {
        let (folder, path) =
            (path.parent().unwrap_or(path), if file::is_gzipped(path) { path.with_extension("") } else { path.into() });
        [path.file_stem(), Some(folder.as_os_str()), path.extension()]
            .map(|part| format!("{}.", part.unwrap_or_default().display()))
    };
    let parts: Vec<[String; 3]> = paths.iter().map(parts).collect();
    let distinct = |at: usize| parts.iter().map(|own| &own[at]).collect::<BTreeSet<_>>().len();
    let Some(at) = (0..3).find(|&at| distinct(at) > 1).filter(|_| !(2..paths.len()).contains(&distinct(1))) else {
        return vec![None; paths.len()];
    };
    let names: Vec<&String> = parts.iter().map(|own| &own[at]).collect();
    let mut words: Vec<Vec<&str>> = names.iter().map(|name| name.split_inclusive(BREAKS).collect()).collect();
    for _ in 0..2 {
        let is_shared = |words: &[Vec<&str>]| words.iter().all(|own| own.len() > 1 && own.last() == words[0].last());
        while is_shared(&words) {
            words.iter_mut().for_each(|own| _ = own.pop());
        }
        words.iter_mut().for_each(|own| own.reverse());
    }
    words
        .iter()
        .map(|own| Some(own.concat().trim_end_matches(BREAKS).to_owned()).filter(|name| !name.is_empty()))
        .collect()
}

/// Whether the first words of the headers repeat as labels do, and group the records otherwise than the files.
fn have_own_classes(samples: &[Sample<Real>]) -> bool {
    let words: Vec<BTreeSet<&str>> =
        samples.iter().map(|sample| sample.labels().into_iter().flatten().collect()).collect();
    let (in_files, pooled) =
        (words.iter().map(BTreeSet::len).sum::<usize>(), words.iter().flatten().collect::<BTreeSet<_>>().len());
    pooled > 1
        && 2 * in_files <= samples.iter().map(|sample| sample.origins.len()).sum()
        && (pooled, in_files) != (samples.len(), samples.len())
}

impl Labelled {
    pub fn read(&self, kernel: &Kernel<Real>, tokens: Tokens, context: &mut Context) -> Result<Examples> {
        let sources = sources(&self.data);
        let paths: Vec<&Path> = sources.iter().map(|source| source.path.as_path()).collect();
        let samples = self.reading.read_all(&paths, kernel, tokens, context)?;
        let label_source = self.label_source(&sources, &samples)?;
        let mut all = Sample::empty(samples[0].is_folded);
        let mut labels = Vec::new();
        for (source, sample) in sources.iter().zip(samples) {
            labels.extend(labels_of(source, &sample, label_source)?);
            all.append(sample);
        }
        if self.regression {
            let targets = numbers(&labels, &all.origins)?;
            return Ok(Examples { sample: all, classes: Classes::default(), targets });
        }
        let classes = self.classes(&labels, &all.origins, label_source)?;
        let mut of_examples = Vec::new();
        let mut sizes = vec![0; classes.names().len()];
        for label in &labels {
            let class = classes.require(label)?;
            sizes[class.index()] += 1;
            of_examples.push(class);
        }
        let described: Vec<String> =
            classes.names().iter().zip(sizes).map(|(name, size)| format!("{name} ({size})")).collect();
        let positive = match classes.names() {
            [_, last] => format!("; the positive one is {last}"),
            _ => String::new(),
        };
        notify(format!("Classes: {}{positive}", listed(&described)));
        Ok(Examples { sample: all, targets: Targets::Classes(classes.names().len(), of_examples), classes })
    }

    fn label_source(&self, sources: &[Source], samples: &[Sample<Real>]) -> Result<LabelSource> {
        let are_stated = samples.iter().flat_map(|sample| &sample.origins).any(|origin| origin.stated_label.is_some());
        match self.labels {
            Some(source) => Ok(source),
            None if sources.iter().any(|source| source.is_stated) => Ok(LabelSource::Files),
            None if sources.len() == 1 || are_stated || self.regression => Ok(LabelSource::Records),
            None if have_own_classes(samples) => {
                let message = "the files' names could be the classes, but so could the first words of their headers";
                Err(Diagnostic::new(message).with_hint("say which, with --labels files or --labels records"))
            }
            None => Ok(LabelSource::Files),
        }
    }

    /// The classes of some labels, with the positive one last.
    fn classes(&self, labels: &[String], origins: &[Origin], label_source: LabelSource) -> Result<Classes> {
        let mut classes = Classes::new(&[], self.reading.label_spellings);
        for (label, origin) in labels.iter().zip(origins) {
            classes.add(label, origin)?;
        }
        check_count(&classes, labels.len())?;
        let is_by_two_files = label_source == LabelSource::Files && classes.names().len() == 2;
        let sorted = classes.sorted();
        match self.positive.as_ref().or(is_by_two_files.then_some(&labels[0])) {
            Some(positive) => Ok(sorted.with_last(sorted.require(positive)?)),
            None => Ok(sorted),
        }
    }
}

/// The label of each record of one file.
fn labels_of(source: &Source, sample: &Sample<Real>, label_source: LabelSource) -> Result<Vec<String>> {
    if label_source == LabelSource::Files {
        let Some(class) = &source.class else {
            let fault = Fault::new("the names of the files do not show this one's class");
            return Err(fault.hint("give each file as LABEL=FILE").in_file(&source.path).into());
        };
        return Ok(vec![class.clone(); sample.origins.len()]);
    }
    let required = |(label, origin): (Option<&str>, &Origin)| {
        label.map(String::from).ok_or_else(|| {
            origin.fault("this record has no label").with_hint(
                "labels come from a column (--label-column), from FASTA headers, or from one file for each class",
            )
        })
    };
    sample.labels().into_iter().zip(&sample.origins).map(required).collect()
}

/// Refuses one class, and so many that the labels must be names or measurements.
fn check_count(classes: &Classes, records: usize) -> Result<()> {
    let count = classes.names().len();
    let first = &classes.names()[0];
    if count < 2 {
        let message = format!("every record has the label `{first}`, but a classifier needs two classes");
        return Err(Diagnostic::new(message));
    }
    let is_fraction = |name: &String| number(name).is_some_and(|value| value.fract() != 0.0);
    let least_size = if classes.are_numbers() && classes.names().iter().any(is_fraction) { 10 } else { 2 };
    if count > MOST_CLASSES || (count > 2 && count == records) || (count > 10 && count * least_size > records) {
        let hint = if classes.are_numbers() {
            "to predict the numbers, pass --regression"
        } else {
            "if those are names, put label=CLASS in each header, or give one file for each class"
        };
        let message = format!(
            "{records} records have {count} different labels, such as `{first}`, which is too many for classes"
        );
        return Err(Diagnostic::new(message).with_hint(hint));
    }
    Ok(())
}

fn numbers(labels: &[String], origins: &[Origin]) -> Result<Targets> {
    let value = |(label, origin): (&String, &Origin)| {
        number(label).ok_or_else(|| {
            let diagnostic = origin.fault(format!("the label `{label}` is not a number"));
            if label.contains(',') {
                diagnostic.with_hint("write numbers with a decimal point, and without commas")
            } else {
                diagnostic
            }
        })
    };
    labels.iter().zip(origins).map(value).collect::<Result<_>>().map(Targets::Numbers)
}
