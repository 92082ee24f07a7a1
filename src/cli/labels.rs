//! Labelled data, from a column, from headers, or from one file for each class.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::data::{DataOptions, Origin, Sample};
use super::spec::Context;
use super::{Result, notify, one_of, usage_error};
use crate::base::Numbering;
use crate::format::{Fault, file};
use crate::kernel::Kernel;
use crate::learn::{ClassId, Targets};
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
    /// The class that a positive decision value stands for [default: the last in sorted order]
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

/// A label's value if it is a number. A decimal comma is not guessed at.
pub fn number(label: &str) -> Option<f64> {
    label.replace('−', "-").parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
}

/// The names of classes. Numbers match by value, so `1.0` is `+1`; words of several letters match in any case.
#[derive(Clone, Default)]
pub struct Classes {
    pub names: Vec<String>,
    keys: Numbering<String>,
}

impl Classes {
    fn key(label: &str) -> String {
        number(label).map_or_else(
            || if label.chars().count() > 1 { label.to_lowercase() } else { label.into() },
            |value| value.to_string(),
        )
    }

    /// The first spelling of each stays.
    pub fn new(labels: &[String]) -> Self {
        let mut classes = Self::default();
        for label in labels {
            if classes.keys.number(Self::key(label)) as usize == classes.names.len() {
                classes.names.push(label.into());
            }
        }
        classes
    }

    pub fn find(&self, label: &str) -> Option<ClassId> {
        self.keys.find(&Self::key(label)).map(ClassId)
    }

    /// For a label given in an option.
    pub fn require(&self, label: &str) -> Result<ClassId> {
        self.find(label).ok_or_else(|| {
            Diagnostic::new(format!("there is no class `{label}`")).with_hint(format!("the classes are {self}"))
        })
    }
}

/// The first few, with commas between.
pub fn listed(names: &[String]) -> String {
    const SHOWN: usize = 20;
    names[..names.len().min(SHOWN)].join(", ") + if names.len() > SHOWN { ", …" } else { "" }
}

impl std::fmt::Display for Classes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&listed(&self.names))
    }
}

/// Whether the first words of the headers repeat as labels do, and group the records otherwise than the files.
fn have_own_classes(samples: &[Sample<Real>]) -> bool {
    let words: Vec<BTreeSet<&str>> =
        samples.iter().map(|sample| sample.origins.iter().filter_map(Origin::label).collect()).collect();
    let (in_files, pooled) =
        (words.iter().map(BTreeSet::len).sum::<usize>(), words.iter().flatten().collect::<BTreeSet<_>>().len());
    pooled > 1
        && 2 * in_files <= samples.iter().map(|sample| sample.origins.len()).sum()
        && (pooled, in_files) != (samples.len(), samples.len())
}

impl Labelled {
    pub fn read(&self, kernel: &Kernel<Real>, tokens: Tokens, context: &mut Context) -> Result<Examples> {
        let sources = sources(&self.data);
        let mut samples = sources
            .iter()
            .map(|source| self.reading.read(&source.path, kernel, tokens, context))
            .collect::<Result<Vec<_>>>()?;
        // Otherwise letter case alone would tell the files apart.
        if samples.iter().any(|sample| sample.is_folded) {
            samples.iter_mut().for_each(|sample| sample.fold_case(tokens));
        }
        let are_stated = samples.iter().flat_map(|sample| &sample.origins).any(|origin| origin.stated_label.is_some());
        let by_files = match self.labels {
            Some(source) => source == LabelSource::Files,
            None if sources.iter().any(|source| source.is_stated) => true,
            None if sources.len() == 1 || are_stated || self.regression => false,
            None if have_own_classes(&samples) => {
                let message = "the files' names could be the classes, but so could the first words of their headers";
                return Err(Diagnostic::new(message).with_hint("say which, with --labels files or --labels records"));
            }
            None => true,
        };
        let (mut all, mut labels) = (Sample::empty(), Vec::new());
        for (source, sample) in sources.iter().zip(samples) {
            if by_files && source.class.is_none() {
                let fault = Fault::new("the names of the files do not show this one's class")
                    .hint("give each file as LABEL=FILE");
                return Err(fault.in_file(&source.path).into());
            }
            let needs_stated = sample.origins.iter().any(|origin| origin.stated_label.is_some());
            for origin in &sample.origins {
                let missing = || {
                    Diagnostic::new(format!("{}: this record has no label", origin.place))
                        .with_hint("labels come from a column (--label-column), from FASTA headers, or from one file for each class")
                };
                let own = if needs_stated { origin.stated_label.as_deref() } else { origin.label() };
                labels.push(if by_files { source.class.as_deref() } else { own }.ok_or_else(missing)?.to_owned());
            }
            all.append(sample);
        }
        let (classes, targets) = if self.regression {
            (Classes::default(), numbers(&labels, &all.origins)?)
        } else {
            self.classes(&labels, &all.origins)?
        };
        Ok(Examples { sample: all, classes, targets })
    }

    fn classes(&self, labels: &[String], origins: &[Origin]) -> Result<(Classes, Targets)> {
        if let Some(at) = labels.iter().position(|label| label.contains(['\t', '\n'])) {
            return Err(Diagnostic::new(format!("{}: this label holds a tab or a line break", origins[at].place)));
        }
        let mut names = Classes::new(labels).names;
        let (count, are_numbers) = (names.len(), names.iter().all(|name| number(name).is_some()));
        let has_fractions =
            are_numbers && names.iter().filter_map(|name| number(name)).any(|value| value.fract() != 0.0);
        if count < 2 {
            return Err(Diagnostic::new(format!(
                "every record has the label `{}`, but a classifier needs two classes",
                labels[0]
            )));
        } else if count > MOST_CLASSES
            || (count > 2 && count == labels.len())
            || (count > 10 && count * if has_fractions { 10 } else { 2 } > labels.len())
        {
            let hint = if are_numbers {
                "to predict the numbers, pass --regression"
            } else {
                "if those are names, put label=CLASS in each header, or give one file for each class"
            };
            let message = format!(
                "{} records have {count} different labels, such as `{}`, which is too many for classes",
                labels.len(),
                labels[0]
            );
            return Err(Diagnostic::new(message).with_hint(hint));
        }
        names.sort_by(|a, b| {
            if are_numbers {
                number(a).partial_cmp(&number(b)).unwrap_or(std::cmp::Ordering::Equal)
            } else {
                a.to_lowercase().cmp(&b.to_lowercase())
            }
        });
        if let Some(positive) = &self.positive {
            let name = names.remove(Classes::new(&names).require(positive)?.index());
            names.push(name);
        }
        let classes = Classes::new(&names);
        let of = labels.iter().map(|label| classes.require(label)).collect::<Result<Vec<_>>>()?;
        if let Some(at) = (0..labels.len()).find(|&at| labels[at] != names[of[at].index()]) {
            notify(format!(
                "Note: {}: `{}` is taken to be the class `{}`",
                origins[at].place,
                labels[at],
                names[of[at].index()]
            ));
        }
        let mut sizes = vec![0; count];
        of.iter().for_each(|class| sizes[class.index()] += 1);
        notify(format!(
            "Classes: {}",
            listed(&names.iter().zip(sizes).map(|(name, size)| format!("{name} ({size})")).collect::<Vec<_>>())
        ));
        Ok((classes, Targets::Classes(count, of)))
    }
}

fn numbers(labels: &[String], origins: &[Origin]) -> Result<Targets> {
    let value = |(label, origin): (&String, &Origin)| {
        number(label).ok_or_else(|| {
            let diagnostic = Diagnostic::new(format!("{}: the label `{label}` is not a number", origin.place));
            if label.contains(',') {
                diagnostic.with_hint("write numbers with a decimal point, and without commas")
            } else {
                diagnostic
            }
        })
    };
    labels.iter().zip(origins).map(value).collect::<Result<_>>().map(Targets::Numbers)
}
