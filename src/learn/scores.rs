//! How well predictions agree with the truth.

use std::fmt;

/// A way to score predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The share of the records whose class is predicted rightly.
    Accuracy,
    /// The area under the ROC curve. With more than two classes it is the mean over their pairs.
    Auc,
    /// The root mean squared error of a regression.
    Rmse,
    /// Pearson's correlation between the labels and the predictions of a regression.
    Correlation,
    /// The area under the precision-recall curve of the positive class, as scikit-learn's average
    /// precision. With more than two classes it is the mean over their pairs.
    Auprc,
}

impl Measure {
    /// The measures that are shown unasked, in that order, in which they also break ties.
    const USUAL: [Self; 4] = [Self::Accuracy, Self::Auc, Self::Rmse, Self::Correlation];

    /// Lists the measures of a model with so many classes. Regression has no class.
    pub(crate) fn for_classes(count: usize) -> [Self; 2] {
        if count == 0 { [Self::Rmse, Self::Correlation] } else { [Self::Accuracy, Self::Auc] }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Accuracy => "accuracy",
            Self::Auc => "AUC",
            Self::Auprc => "AUPRC",
            Self::Rmse => "RMSE",
            Self::Correlation => "correlation",
        })
    }
}

/// How well some predictions agree with their labels. A measure is absent where the data does not
/// define it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scores {
    /// The value of [`Measure::Accuracy`].
    pub(super) accuracy: Option<f64>,
    /// The value of [`Measure::Auc`].
    pub(super) auc: Option<f64>,
    /// The value of [`Measure::Auprc`].
    pub(super) auprc: Option<f64>,
    /// The value of [`Measure::Rmse`].
    pub(super) rmse: Option<f64>,
    /// The value of [`Measure::Correlation`].
    pub(super) correlation: Option<f64>,
}

impl Scores {
    /// Returns the value of one measure.
    pub fn get(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Accuracy => self.accuracy,
            Measure::Auc => self.auc,
            Measure::Auprc => self.auprc,
            Measure::Rmse => self.rmse,
            Measure::Correlation => self.correlation,
        }
    }

    /// Lists the usual measures that have a value. [`Measure::Auprc`] has to be asked for.
    pub fn defined(&self) -> impl Iterator<Item = (Measure, f64)> {
        Measure::USUAL.into_iter().filter_map(|measure| Some((measure, self.get(measure)?)))
    }

    /// Tells whether these are better than some others by one measure or, if that ties, by the
    /// rest.
    pub fn beats(&self, other: &Self, measure: Measure) -> bool {
        self.merits(measure).gt(other.merits(measure))
    }

    /// Gives one measure and then the usual ones, each turned so that more is better.
    fn merits(&self, first: Measure) -> impl Iterator<Item = f64> {
        std::iter::once(first).chain(Measure::USUAL).map(|measure| match self.get(measure) {
            Some(error) if measure == Measure::Rmse => -error,
            Some(value) => value,
            None => f64::NEG_INFINITY,
        })
    }
}
