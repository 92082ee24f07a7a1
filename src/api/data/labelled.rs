//! Data to learn from, with labels from a list, a column, the headers, or one file for each class.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::classes::{Classes, number};
use super::{Data, DataOptions, LabelSource, Source, classes_of};
use crate::api::Result;
use crate::base::Error;
use crate::format::records::Columns;
use crate::learn::Targets;
use crate::machine::Machine;
use crate::weight::Number;

/// One classifier is trained for each pair of classes, so their number is limited.
const MOST_CLASSES: usize = 2_000;

/// What the labels of some data mean.
#[derive(Clone, Debug, Default)]
pub struct LabelOptions {
    /// Whether they are numbers to predict, and not classes.
    pub regression: bool,
    /// What names the classes, where there are several files. By default the records do if they
    /// state labels.
    pub source: Option<LabelSource>,
    /// The class that a positive decision value stands for. By default it is that of the first of
    /// two files, or else the last in sorted order.
    pub positive: Option<String>,
}

/// Records, each with its class or its number.
#[derive(Clone, Debug)]
pub struct Labelled {
    data: Data,
    /// The classes, with the positive one last. Regression has none.
    pub(crate) classes: Classes,
    /// What is to be learned of each record.
    pub(crate) targets: Targets,
    /// The factor of C for each record.
    pub(crate) weights: Arc<[f64]>,
    /// The columns that the user named, which a model looks for again in new data.
    pub(crate) columns: Columns,
}

impl Labelled {
    /// Gives each record of some data a label.
    pub fn new(data: Data, labels: &[impl ToString], options: &LabelOptions) -> Result<Self> {
        Self::of_labels(data, &labels.iter().map(ToString::to_string).collect::<Vec<_>>(), options)
    }

    /// Reads one or more files as a kernel needs them, with their labels.
    pub fn read(
        sources: &[Source],
        kernel: &Machine,
        reading: &DataOptions,
        options: &LabelOptions,
    ) -> Result<Self> {
        let paths: Vec<&Path> = sources.iter().map(|source| source.path.as_path()).collect();
        let files = Data::read_all(&paths, kernel, reading)?;
        let label_source = label_source(sources, &files, options)?;
        let mut labels = Vec::new();
        for ((file, class), path) in files.iter().zip(classes_of(sources)).zip(paths) {
            match (label_source, class) {
                (LabelSource::Records, _) => labels.append(&mut own_labels(file)?),
                (LabelSource::Files, Some(class)) => {
                    labels.resize(labels.len() + file.len(), class)
                }
                (LabelSource::Files, None) => {
                    let error =
                        Error::argument("the names of the files do not show this one's class");
                    return Err(error
                        .with_hint("give each file its class, as LABEL=FILE")
                        .in_file(path));
                }
            }
        }
        let mut options = options.clone();
        if label_source == LabelSource::Files && labels.iter().collect::<BTreeSet<_>>().len() == 2 {
            options.positive.get_or_insert_with(|| labels[0].clone());
        }
        let mut files = files.into_iter();
        let mut data = files.next().unwrap_or_default();
        for file in files {
            data.append(file);
        }
        Ok(Self { columns: reading.columns.clone(), ..Self::of_labels(data, &labels, &options)? })
    }

    fn of_labels(data: Data, labels: &[String], options: &LabelOptions) -> Result<Self> {
        if labels.len() != data.len() || labels.is_empty() {
            return Err(Error::argument(format!(
                "there are {} records and {} labels to learn from",
                data.len(),
                labels.len()
            )));
        }
        let columns = Columns::default();
        let weights = vec![1.0; labels.len()].into();
        if options.regression {
            return Ok(Self {
                targets: numbers(labels, &data)?,
                data,
                classes: Classes::default(),
                weights,
                columns,
            });
        }
        let mut classes = Classes::new(&[], data.spellings);
        for (label, origin) in labels.iter().zip(&data.origins) {
            classes.add(label, origin)?;
        }
        check_count(&classes, labels.len())?;
        classes = classes.sorted();
        if let Some(positive) = &options.positive {
            classes = classes.with_last(classes.require(positive)?);
        }
        let of_records =
            labels.iter().map(|label| classes.require(label)).collect::<Result<_>>()?;
        Ok(Self {
            targets: Targets::Classes { count: classes.names().len(), classes: of_records },
            data,
            classes,
            weights,
            columns,
        })
    }

    /// Gives each record a weight, which multiplies the cost C of an error on it. A weight of zero
    /// leaves the record out, of training and of the scores of cross-validation.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        if weights.len() != self.data.len() {
            return Err(Error::argument(format!(
                "there are {} records and {} weights",
                self.data.len(),
                weights.len()
            )));
        }
        for (weight, origin) in weights.iter().zip(&self.data.origins) {
            if !(0.0..f64::INFINITY).contains(weight) {
                let message = format!("a weight must be a number of at least zero, not {weight}");
                return Err(origin.error(message));
            }
        }
        let weighted = Self { weights: weights.into(), ..self };
        let members = weighted.members();
        let Some(&first) = members.first() else {
            return Err(Error::argument("every weight is zero, so there is nothing to learn from"));
        };
        if let Targets::Classes { classes, .. } = &weighted.targets
            && members.iter().all(|&at| classes[at as usize] == classes[first as usize])
        {
            let only = &weighted.classes.names()[classes[first as usize].index()];
            return Err(Error::argument(format!(
                "only records with the label `{only}` have a weight above zero, but a classifier \
                 needs two classes"
            )));
        }
        Ok(weighted)
    }

    /// Lists the records that are not left out.
    pub(crate) fn members(&self) -> Vec<u32> {
        (0..self.weights.len() as u32).filter(|&at| self.weights[at as usize] > 0.0).collect()
    }

    /// Returns the records.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// Returns a record's class, or its number.
    ///
    /// # Panics
    /// There must be such a record.
    pub fn label(&self, record: usize) -> String {
        match &self.targets {
            Targets::Classes { classes, .. } => {
                self.classes.names()[classes[record].index()].clone()
            }
            Targets::Numbers(numbers) => Number::from(numbers[record]).to_string(),
        }
    }

    /// Lists each class with the number of its records. Of two, the last is the positive one.
    /// Regression has none.
    pub fn classes(&self) -> Vec<(&str, usize)> {
        let mut classes: Vec<(&str, usize)> =
            self.classes.names().iter().map(|name| (name.as_str(), 0)).collect();
        if let Targets::Classes { classes: of_records, .. } = &self.targets {
            for class in of_records {
                classes[class.index()].1 += 1;
            }
        }
        classes
    }
}

fn label_source(sources: &[Source], files: &[Data], options: &LabelOptions) -> Result<LabelSource> {
    let are_stated =
        files.iter().flat_map(Data::origins).any(|origin| origin.stated_label.is_some());
    match options.source {
        Some(source) => Ok(source),
        None if sources.iter().any(|source| source.class.is_some()) => Ok(LabelSource::Files),
        None if sources.len() == 1 || are_stated || options.regression => Ok(LabelSource::Records),
        None if have_own_classes(files) => Err(Error::format(
            "the files' names could be the classes, but so could the first words of their headers",
        )
        .with_hint("say which, with ⟦labels files⟧ or ⟦labels records⟧")),
        None => Ok(LabelSource::Files),
    }
}

/// Tells whether the first words of the headers repeat as labels do, and group the records
/// otherwise than the files.
fn have_own_classes(files: &[Data]) -> bool {
    let words: Vec<BTreeSet<&str>> =
        files.iter().map(|file| file.labels().into_iter().flatten().collect()).collect();
    let in_each_file: usize = words.iter().map(BTreeSet::len).sum();
    let in_all_files = words.iter().flatten().collect::<BTreeSet<_>>().len();
    let repeat = 2 * in_each_file <= files.iter().map(Data::len).sum();
    let follow_the_files = in_all_files == files.len() && in_each_file == files.len();
    in_all_files > 1 && repeat && !follow_the_files
}

/// Returns the label of each record of one file.
pub(super) fn own_labels(file: &Data) -> Result<Vec<String>> {
    let mut labels = Vec::new();
    for (label, origin) in file.labels().into_iter().zip(&file.origins) {
        let Some(label) = label else {
            let hint = "labels come from a column (⟦label-column⟧), from FASTA headers, or from \
                        one file for each class";
            return Err(origin.error("this record has no label").with_hint(hint));
        };
        labels.push(label.to_owned());
    }
    Ok(labels)
}

/// Refuses one class, and so many that the labels must be names or measurements.
fn check_count(classes: &Classes, records: usize) -> Result<()> {
    let count = classes.names().len();
    let first = &classes.names()[0];
    if count < 2 {
        return Err(Error::argument(format!(
            "every record has the label `{first}`, but a classifier needs two classes"
        )));
    }
    let is_fraction = |name: &String| number(name).is_some_and(|value| value.fract() != 0.0);
    let least_size =
        if classes.are_numbers() && classes.names().iter().any(is_fraction) { 10 } else { 2 };
    if count > MOST_CLASSES
        || (count > 2 && count == records)
        || (count > 10 && count * least_size > records)
    {
        let hint = if classes.are_numbers() {
            "to predict the numbers, pass ⟦regression⟧"
        } else {
            "if those are names, put label=CLASS in each header, or give one file for each class"
        };
        let message = format!(
            "{records} records have {count} different labels, such as `{first}`, which is too \
             many for classes"
        );
        return Err(Error::argument(message).with_hint(hint));
    }
    Ok(())
}

fn numbers(labels: &[String], data: &Data) -> Result<Targets> {
    let mut values = Vec::new();
    for (label, origin) in labels.iter().zip(&data.origins) {
        let Some(value) = number(label) else {
            let error = origin.error(format!("the label `{label}` is not a number"));
            let hint = "write numbers with a decimal point, and without commas";
            return Err(if label.contains(',') { error.with_hint(hint) } else { error });
        };
        values.push(value);
    }
    Ok(Targets::Numbers(values))
}
