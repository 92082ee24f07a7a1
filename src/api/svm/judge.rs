//! Scores predictions against whatever labels their records turn out to have.
//!
//! Where a file's labels are is decided at its end, so it does not depend on how the file was cut
//! into batches.

use super::Scores;
use crate::api::data::{Classes, number};
use crate::api::{LabelSource, Origin, Result, Source};
use crate::base::{Error, context, counted};
use crate::learn::Tally;

/// How well a model has predicted the labels of some files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of all records.
    pub records: usize,
    /// The number of those that were scored.
    pub scored: usize,
    /// Whether the names of the files gave some of the labels.
    pub uses_files: bool,
    /// The scores.
    pub scores: Scores,
}

/// The predictions so far, beside one kind of label.
struct Comparison {
    tally: Tally,
    /// The number of labels that are no class, or no number.
    foreign: usize,
    /// The first of them, with its place.
    first_foreign: Option<String>,
    /// The error of the first label that may or may not be a class.
    doubt: Option<Error>,
}

impl Comparison {
    /// Starts with no record judged.
    fn new(classes: &Classes) -> Self {
        Self {
            tally: Tally::new(classes.names().len()),
            foreign: 0,
            first_foreign: None,
            doubt: None,
        }
    }

    fn add(&mut self, classes: &Classes, label: &str, origin: &Origin, decisions: &[f64]) {
        let is_known = if classes.names().is_empty() {
            number(label).inspect(|&truth| self.tally.add_number(truth, decisions[0])).is_some()
        } else {
            match classes.find(label, origin) {
                Ok(class) => {
                    self.tally.add_class(class, decisions);
                    class.is_some()
                }
                Err(doubt) => {
                    self.doubt.get_or_insert(doubt);
                    true
                }
            }
        };
        if !is_known {
            self.foreign += 1;
            self.first_foreign.get_or_insert_with(|| format!("`{label}` at {origin}"));
        }
    }
}

/// The scores of one file, for each place that its labels could be in.
pub struct FileScores<'a> {
    classes: &'a Classes,
    /// The class that the file would stand for.
    class: Option<String>,
    /// Whether the user gave it that class.
    is_class_given: bool,
    records: usize,
    by_stated_label: Comparison,
    has_stated_labels: bool,
    by_header: Comparison,
    /// The number of records that have a header.
    headers: usize,
    /// The number in the last header, while all have counted up by one.
    serial: Option<f64>,
    by_file: Comparison,
}

impl FileScores<'_> {
    /// Takes the decision values of the next record.
    pub fn add(&mut self, origin: &Origin, decisions: &[f64]) {
        self.records += 1;
        if let Some(label) = origin.stated_label() {
            self.has_stated_labels = true;
            self.by_stated_label.add(self.classes, label, origin, decisions);
        } else if let Some(name) = origin.name() {
            self.headers += 1;
            self.by_header.add(self.classes, name, origin, decisions);
            let due = self.serial.map(|before| before + 1.0);
            self.serial = number(name).filter(|&value| self.records == 1 || Some(value) == due);
        }
        if let Some(class) = &self.class {
            self.by_file.add(self.classes, class, origin, decisions);
        }
    }

    /// Whether most headers name a class, and do more than count the records.
    fn are_headers_labels(&self) -> bool {
        let is_serial = self.serial.is_some() && self.records > self.classes.names().len().max(2);
        !is_serial && 2 * (self.headers - self.by_header.foreign) > self.records
    }
}

/// The scores of all files.
pub struct Judge<'a> {
    classes: &'a Classes,
    /// Where the labels are, if the user has said so.
    label_source: Option<LabelSource>,
    records: usize,
    all: Comparison,
    /// Whether any labels came from a file's name.
    uses_files: bool,
}

impl<'a> Judge<'a> {
    pub fn new(classes: &'a Classes, label_source: Option<LabelSource>) -> Self {
        Self { classes, label_source, records: 0, all: Comparison::new(classes), uses_files: false }
    }

    /// Starts on a file, which would stand for this class.
    pub fn open(&self, source: &Source, class: Option<String>) -> FileScores<'a> {
        FileScores {
            classes: self.classes,
            class,
            is_class_given: source.class.is_some(),
            records: 0,
            by_stated_label: Comparison::new(self.classes),
            has_stated_labels: false,
            by_header: Comparison::new(self.classes),
            headers: 0,
            serial: None,
            by_file: Comparison::new(self.classes),
        }
    }

    /// Decides where a file's labels are, and adds its scores.
    pub fn close(&mut self, file: FileScores) -> Result<()> {
        self.records += file.records;
        let chosen = match self.label_source {
            Some(source) => source,
            None if file.is_class_given => LabelSource::Files,
            None if file.has_stated_labels || file.are_headers_labels() => LabelSource::Records,
            // A number in a file's name is no target of a regression.
            None if file.class.is_some() && !self.classes.names().is_empty() => LabelSource::Files,
            None => return Ok(()),
        };
        self.uses_files |= chosen == LabelSource::Files;
        let comparison = match chosen {
            LabelSource::Files => file.by_file,
            LabelSource::Records if file.has_stated_labels => file.by_stated_label,
            LabelSource::Records => file.by_header,
        };
        self.all.tally.append(comparison.tally);
        self.all.foreign += comparison.foreign;
        self.all.first_foreign = self.all.first_foreign.take().or(comparison.first_foreign);
        comparison.doubt.map_or(Ok(()), Err)
    }

    /// Returns the scores, if most labels were ones that the model knows.
    pub fn finish(self) -> Option<Evaluation> {
        let Comparison { tally, foreign, first_foreign, .. } = self.all;
        let is_regression = self.classes.names().is_empty();
        let scored = tally.len();
        let is_scored = scored > if is_regression { foreign } else { 2 * foreign };
        if let Some(first) = first_foreign {
            let wanted =
                if is_regression { "a number".into() } else { format!("one of {}", self.classes) };
            let fate = match (is_scored, is_regression) {
                (false, _) => "so nothing is scored",
                (true, true) => "and left out",
                (true, false) => "and counted as wrong",
            };
            let labels = counted(foreign, "label") + if foreign == 1 { " is" } else { " are" };
            context::note(format!("{labels} not {wanted}, {fate}; the first is {first}"));
        }
        is_scored.then(|| Evaluation {
            records: self.records,
            scored,
            uses_files: self.uses_files,
            scores: tally.scores(),
        })
    }
}
