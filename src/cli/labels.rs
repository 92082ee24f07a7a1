//! Labelled data, from a column, from headers, or from one file for each class.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::data::{DataOptions, Origin, Sample};
use super::spec::Context;
use super::{Result, notify, one_of, usage_error};
use crate::base::Numbering;
use crate::format::file;
use crate::kernel::Kernel;
use crate::learn::{ClassId, Targets};
use crate::symbol::Tokens;
use crate::syntax::Diagnostic;
use crate::weight::Real;

/// One classifier is trained for each pair of classes.
const MOST_CLASSES: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum LabelSource {
    Files,
    Records,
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
    #[arg(long, value_name = "FROM", value_parser = one_of([LabelSource::Files, LabelSource::Records], |source| format!("{source:?}").to_lowercase()))]
    labels: Option<LabelSource>,
    /// The class that a positive decision value stands for [default: the last in sorted order]
    #[arg(long, value_name = "LABEL", conflicts_with = "regression", allow_hyphen_values = true)]
    positive: Option<String>,
    #[command(flatten)]
    reading: DataOptions,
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
/// `pos` and `neg`. Folders count only if the files' own names are all the same.
fn distinguishing(paths: &[&Path]) -> Vec<Option<String>> {
    const BREAKS: [char; 5] = ['.', '_', '-', '/', '\\'];
    let stem =
        |path: &Path| if file::is_gzipped(path) { path.with_extension("") } else { path.into() }.with_extension("");
    let stems: Vec<PathBuf> = paths.iter().map(|path| stem(path)).collect();
    let needs_folders = stems.iter().all(|stem| stem.file_name() == stems[0].file_name());
    let name = |stem: &PathBuf| {
        format!("{}.", if needs_folders { stem.as_os_str() } else { stem.file_name().unwrap_or_default() }.display())
    };
    let names: Vec<String> = stems.iter().map(name).collect();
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
        .map(|own| {
            Some(own.concat().trim_end_matches(BREAKS).to_owned()).filter(|name| paths.len() > 1 && !name.is_empty())
        })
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
    pub fn new<'a>(labels: impl IntoIterator<Item = &'a str>) -> Self {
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

impl std::fmt::Display for Classes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        const SHOWN: usize = 20;
        write!(
            f,
            "{}{}",
            self.names[..self.names.len().min(SHOWN)].join(", "),
            if self.names.len() > SHOWN { ", …" } else { "" }
        )
    }
}

/// Whether the first words of a file's headers repeat as labels do.
fn looks_labelled(origins: &[Origin]) -> bool {
    (2..=origins.len() / 2).contains(&origins.iter().filter_map(Origin::label).collect::<BTreeSet<_>>().len())
}

impl Labelled {
    pub fn read(&self, kernel: &Kernel<Real>, tokens: Tokens, context: &mut Context) -> Result<Examples> {
        let sources = sources(&self.data);
        let samples = sources
            .iter()
            .map(|source| self.reading.read(&source.path, kernel, tokens, context))
            .collect::<Result<Vec<_>>>()?;
        let are_stated = samples.iter().flat_map(|sample| &sample.origins).any(|origin| origin.stated_label.is_some());
        let by_files = match self.labels {
            Some(source) => source == LabelSource::Files,
            None if sources.iter().any(|source| source.is_stated) => true,
            None if sources.len() == 1 || are_stated || self.regression => false,
            None if samples.iter().all(|sample| looks_labelled(&sample.origins)) => {
                let message = "the files' names could be the classes, but so could the first words of their headers";
                return Err(Diagnostic::new(message).with_hint("say which, with --labels files or --labels records"));
            }
            None => true,
        };
        let (mut all, mut labels) = (Sample::empty(), Vec::new());
        for (source, sample) in sources.iter().zip(samples) {
            for origin in &sample.origins {
                let missing = || {
                    Diagnostic::new(format!("{}: this record has no label", origin.place))
                        .with_hint("labels come from a column (--label-column), from FASTA headers, or from one file for each class")
                };
                labels.push(
                    if by_files { source.class.as_deref() } else { origin.label() }.ok_or_else(missing)?.to_owned(),
                );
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
        let mut names = Classes::new(labels.iter().map(|label| &**label)).names;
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
            || (count > 10 && (has_fractions || 2 * count > labels.len()))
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
            let name = names.remove(Classes::new(names.iter().map(|name| &**name)).require(positive)?.index());
            names.push(name);
        }
        let classes = Classes::new(names.iter().map(|name| &**name));
        let of = labels.iter().map(|label| classes.require(label)).collect::<Result<Vec<_>>>()?;
        if let Some(at) =
            (0..labels.len()).find(|&at| labels[at] != names[of[at].index()] && number(&labels[at]).is_none())
        {
            notify(format!(
                "Note: {}: `{}` is taken to be the class `{}`",
                origins[at].place,
                labels[at],
                names[of[at].index()]
            ));
        }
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
