//! Scores predictions against whatever labels their records turn out to have.

use super::summary;
use crate::base::counted;
use crate::cli::data::Origin;
use crate::cli::labels::{Classes, LabelSource, Source, number};
use crate::cli::notify;
use crate::learn::Tally;

pub struct Judge<'a> {
    classes: &'a Classes,
    tally: Tally,
    records: usize,
    /// The labels that are no class, or no number; and the first of them, with its place.
    foreign: usize,
    first_foreign: Option<String>,
    /// Whether any label is more than the first word of a header, which may be only a name.
    is_meant: bool,
    /// Whether any came from a file's name.
    uses_files: bool,
    /// The last label, while all have counted up by one.
    serial: Option<f64>,
}

fn is_next(before: Option<f64>, after: Option<f64>) -> bool {
    before.is_some_and(|value| after == Some(value + 1.0))
}

impl<'a> Judge<'a> {
    pub fn new(classes: &'a Classes) -> Self {
        Self {
            classes,
            tally: Tally::new(classes.names.len()),
            records: 0,
            foreign: 0,
            first_foreign: None,
            is_meant: false,
            uses_files: false,
            serial: None,
        }
    }

    fn knows(&self, label: &str) -> bool {
        if self.classes.names.is_empty() { number(label).is_some() } else { self.classes.find(label).is_some() }
    }

    /// Where a file's labels are, from its first records. `None` if its headers only number them.
    pub fn label_source(&self, source: &Source, origins: &[Origin]) -> Option<LabelSource> {
        let values: Vec<Option<f64>> = origins.iter().map(|origin| origin.name.as_deref().and_then(number)).collect();
        let is_serial = self.are_serial(values.len(), values.windows(2).all(|pair| is_next(pair[0], pair[1])));
        let known = origins.iter().filter(|origin| origin.label().is_some_and(|label| self.knows(label))).count();
        let are_labels =
            origins.iter().any(|origin| origin.stated_label.is_some()) || (!is_serial && 2 * known > origins.len());
        // A number in a file's name is no target.
        if source.is_stated || (source.class.is_some() && !are_labels && !self.classes.names.is_empty()) {
            Some(LabelSource::Files)
        } else {
            (are_labels || !is_serial).then_some(LabelSource::Records)
        }
    }

    fn are_serial(&self, count: usize, are_consecutive: bool) -> bool {
        are_consecutive && count > self.classes.names.len().max(2)
    }

    pub fn add(&mut self, source: &Source, from: Option<LabelSource>, origin: &Origin, decisions: &[f64]) {
        self.records += 1;
        let Some(label) =
            from.and_then(|from| if from == LabelSource::Files { source.class.as_deref() } else { origin.label() })
        else {
            return;
        };
        self.uses_files |= from == Some(LabelSource::Files);
        self.is_meant |= origin.stated_label.is_some() || self.uses_files;
        let (value, class) = (number(label), self.classes.find(label));
        self.serial = value.filter(|_| self.records == 1 || is_next(self.serial, value));
        self.tally.add_class(class, decisions);
        value.into_iter().for_each(|truth| self.tally.add_number(truth, decisions[0]));
        if !self.knows(label) {
            self.foreign += 1;
            self.first_foreign.get_or_insert_with(|| format!("`{label}` at {}", origin.place));
        }
    }

    pub fn report(self) {
        let (is_regression, scored) = (self.classes.names.is_empty(), self.tally.len());
        let is_scored = scored > if is_regression { self.foreign } else { 2 * self.foreign }
            && (self.is_meant || !self.are_serial(self.records, self.serial.is_some()));
        if let Some(first) = self.first_foreign.as_ref().filter(|_| is_scored || self.is_meant) {
            let (wanted, fate) = if is_regression {
                ("a number".into(), "and left out")
            } else {
                (format!("one of {}", self.classes), "and counted as wrong")
            };
            let labels = counted(self.foreign, "label") + if self.foreign == 1 { " is" } else { " are" };
            notify(format!(
                "Note: {labels} not {wanted}, {}; the first is {first}",
                if is_scored { fate } else { "so nothing is scored" }
            ));
        }
        if is_scored {
            let part = if scored == self.records { String::new() } else { format!("{scored} of ") };
            let by = if self.uses_files { ", by the classes of their files" } else { "" };
            notify(format!("On {part}{}: {}{by}", counted(self.records, "record"), summary(&self.tally.scores())));
        }
    }
}
