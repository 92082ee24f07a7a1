//! Labels as LIBSVM takes them.

use rustc_hash::FxHashSet;

use super::Data;
use super::classes::{Classes, number};
use crate::api::Result;
use crate::base::listed;

/// The labels of the rows of a matrix, as numbers.
pub struct NumberedLabels {
    /// The number of each row.
    pub labels: Vec<String>,
    /// What the user should hear about those, if anything.
    pub legend: String,
}

/// Numbers the labels of some rows.
///
/// The training labels, which are those of the columns, alone decide whether numbers are kept or
/// the classes numbered in sorted order. So the training and the test matrix agree. Other classes
/// take the numbers that are left.
pub fn libsvm_labels(rows: &Data, columns: Option<&Data>) -> Result<NumberedLabels> {
    let labels = rows.labels();
    if labels.iter().all(Option::is_none) {
        let legend = "the data has no labels, so every row has the label 0".into();
        return Ok(NumberedLabels { labels: vec!["0".into(); labels.len()], legend });
    }
    let training = columns.unwrap_or(rows);
    let mut classes = Classes::new(&[], rows.spellings);
    for (label, origin) in training.labels().into_iter().zip(&training.origins) {
        if let Some(label) = label {
            classes.add(label, origin)?;
        }
    }
    let mut classes = classes.sorted();
    let values: Vec<Option<f64>> = classes.names().iter().map(|name| number(name)).collect();
    let keeps_numbers = classes.are_numbers() && values.windows(2).all(|pair| pair[0] != pair[1]);
    let mut of_rows = Vec::new();
    for (label, origin) in labels.into_iter().zip(&rows.origins) {
        let label =
            label.ok_or_else(|| origin.error("this record has no label, though others have"))?;
        of_rows.push(classes.add(label, origin)?);
    }
    let mut taken = FxHashSet::default();
    let mut kept = Vec::new();
    for name in classes.names() {
        kept.push(keeps_numbers && number(name).is_some_and(|value| taken.insert(value.to_bits())));
    }
    let mut free = (1_u32..).filter(|&number| !taken.contains(&f64::from(number).to_bits()));
    let mut numbers = Vec::new();
    let mut renamed = Vec::new();
    for (name, is_kept) in classes.names().iter().zip(kept) {
        if is_kept {
            numbers.push(name.replace('−', "-"));
        } else {
            let number = free.next().unwrap_or_default();
            renamed.push(format!("{number} = {name}"));
            numbers.push(number.to_string());
        }
    }
    let legend = if renamed.is_empty() {
        String::new()
    } else {
        format!("labels are numbered for LIBSVM: {}", listed(&renamed))
    };
    Ok(NumberedLabels {
        labels: of_rows.into_iter().map(|class| numbers[class.index()].clone()).collect(),
        legend,
    })
}
