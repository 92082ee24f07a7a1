//! Predictions with their labels, gathered one at a time and then scored.

use super::Scores;
use super::targets::{ClassId, pair_index, vote};

/// What the scores need of the examples so far.
pub enum Tally {
    /// The examples of a classifier.
    Classes(Classified),
    /// The examples of a regression.
    Numbers(Regressed),
}

/// What the scores of a classifier need.
pub struct Classified {
    /// The number of classes.
    class_count: usize,
    /// The number of examples whose class was predicted rightly.
    right: usize,
    /// The number of all examples.
    all: usize,
    /// The values of each decision, in the order of the pairs of classes.
    decisions: Vec<DecisionValues>,
}

/// The values that one decision gave to the examples of its two classes.
#[derive(Clone, Default)]
struct DecisionValues {
    /// The values for the first class, which should be negative.
    negative: Vec<f64>,
    /// The values for the second class, which should be positive.
    positive: Vec<f64>,
}

/// What the scores of a regression need.
#[derive(Default)]
pub struct Regressed {
    /// The label of each example.
    truth: Vec<f64>,
    /// The prediction for each.
    predicted: Vec<f64>,
}

impl Tally {
    /// Starts a tally for a model with so many classes, or for regression if it has none.
    pub fn new(class_count: usize) -> Self {
        if class_count == 0 {
            return Self::Numbers(Regressed::default());
        }
        let decisions = vec![DecisionValues::default(); class_count * (class_count - 1) / 2];
        Self::Classes(Classified { class_count, right: 0, all: 0, decisions })
    }

    /// Counts the examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Classes(classified) => classified.all,
            Self::Numbers(regressed) => regressed.truth.len(),
        }
    }

    /// Adds an example of a classifier, with the value of each decision. `None` is a class that the
    /// model lacks.
    pub fn add_class(&mut self, class: Option<ClassId>, decisions: &[f64]) {
        if let Self::Classes(classified) = self {
            classified.add(class, decisions);
        }
    }

    /// Adds an example of a regression.
    pub fn add_number(&mut self, truth: f64, predicted: f64) {
        if let Self::Numbers(regressed) = self {
            regressed.truth.push(truth);
            regressed.predicted.push(predicted);
        }
    }

    /// Adds the examples of another tally for the same model.
    pub fn append(&mut self, other: Self) {
        match (self, other) {
            (Self::Classes(own), Self::Classes(other)) => own.append(other),
            (Self::Numbers(own), Self::Numbers(other)) => own.append(other),
            _ => debug_assert!(false, "one tally has classes and the other numbers"),
        }
    }

    /// Scores the examples.
    pub fn scores(self) -> Scores {
        match self {
            Self::Classes(classified) => classified.scores(),
            Self::Numbers(regressed) => regressed.scores(),
        }
    }

    /// Scores the examples of all folds together. But each fold's model has decision values of its
    /// own scale, so AUCs are averaged.
    pub fn pooled(folds: Vec<Self>) -> Scores {
        let mut numbers = Regressed::default();
        let mut areas = Vec::new();
        let mut precisions = Vec::new();
        let mut right = 0;
        let mut all = 0;
        for fold in folds {
            match fold {
                Self::Numbers(regressed) => numbers.append(regressed),
                Self::Classes(classified) => {
                    right += classified.right;
                    all += classified.all;
                    let scores = classified.scores();
                    areas.extend(scores.auc);
                    precisions.extend(scores.auprc);
                }
            }
        }
        if all == 0 {
            return numbers.scores();
        }
        Scores {
            accuracy: share(right, all),
            auc: mean(areas),
            auprc: mean(precisions),
            ..Scores::default()
        }
    }
}

impl Classified {
    /// Adds one example. Of its decisions, only those about its own class are kept.
    fn add(&mut self, class: Option<ClassId>, decisions: &[f64]) {
        self.all += 1;
        let Some(own) = class else { return };
        if own == vote(self.class_count, decisions) {
            self.right += 1;
        }
        for other in (0..self.class_count).map(ClassId::at).filter(|&other| other != own) {
            let pair = pair_index(self.class_count, own, other);
            let values = &mut self.decisions[pair];
            let side = if own > other { &mut values.positive } else { &mut values.negative };
            side.push(decisions[pair]);
        }
    }

    /// Adds more examples of the same classes.
    fn append(&mut self, other: Self) {
        debug_assert_eq!(self.class_count, other.class_count);
        self.right += other.right;
        self.all += other.all;
        for (own, other) in self.decisions.iter_mut().zip(other.decisions) {
            own.negative.extend(other.negative);
            own.positive.extend(other.positive);
        }
    }

    /// Returns the accuracy and the AUC. With more than two classes, the AUC is the mean over their
    /// pairs (Hand and Till).
    fn scores(mut self) -> Scores {
        for values in &mut self.decisions {
            values.negative.sort_by(f64::total_cmp);
            values.positive.sort_by(f64::total_cmp);
        }
        Scores {
            accuracy: share(self.right, self.all),
            auc: mean(self.decisions.iter().filter_map(DecisionValues::area_under_curve)),
            auprc: mean(self.decisions.iter().filter_map(DecisionValues::average_precision)),
            ..Scores::default()
        }
    }
}

impl DecisionValues {
    /// Returns the chance that a value of the second class exceeds one of the first, ties counting
    /// half. The values are sorted.
    fn area_under_curve(&self) -> Option<f64> {
        let mut halves = 0;
        for value in &self.positive {
            halves += self.negative.partition_point(|other| other < value);
            halves += self.negative.partition_point(|other| other <= value);
        }
        share(halves, 2 * self.negative.len() * self.positive.len())
    }

    /// Returns the mean, over the values of the second class, of that class's share among all values
    /// that are at least as high. The values are sorted.
    fn average_precision(&self) -> Option<f64> {
        if self.negative.is_empty() {
            return None;
        }
        mean(self.positive.iter().filter_map(|value| {
            let at_least =
                |values: &[f64]| values.len() - values.partition_point(|other| other < value);
            share(at_least(&self.positive), at_least(&self.positive) + at_least(&self.negative))
        }))
    }
}

impl Regressed {
    /// Adds more examples.
    fn append(&mut self, other: Self) {
        self.truth.extend(other.truth);
        self.predicted.extend(other.predicted);
    }

    /// Returns the RMSE and the correlation.
    fn scores(self) -> Scores {
        let pairs = self.truth.iter().zip(&self.predicted);
        let rmse = mean(pairs.map(|(truth, predicted)| (truth - predicted).powi(2))).map(f64::sqrt);

        let truth = centred(&self.truth);
        let predicted = centred(&self.predicted);
        let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
        let norms = dot(&truth, &truth).sqrt() * dot(&predicted, &predicted).sqrt();
        let cosine = dot(&truth, &predicted) / norms;
        Scores { rmse, correlation: cosine.is_finite().then_some(cosine), ..Scores::default() }
    }
}

/// Subtracts their mean from some values. Equal values become exact zeros, though their mean may be
/// rounded.
fn centred(values: &[f64]) -> Vec<f64> {
    if values.iter().all(|&value| value == values[0]) {
        return vec![0.0; values.len()];
    }
    let centre = mean(values.iter().copied()).unwrap_or(0.0);
    values.iter().map(|value| value - centre).collect()
}

/// Returns a part as a share of a whole, unless that is zero.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Returns the mean of some values, unless there are none.
fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut sum = 0.0;
    let mut count: usize = 0;
    for value in values {
        sum += value;
        count += 1;
    }
    (count > 0).then(|| sum / count as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_counts_half_in_the_area() {
        let mut tally = Tally::new(2);
        for (class, value) in [(0, -1.0), (0, 0.5), (1, 0.5), (1, 2.0)] {
            tally.add_class(Some(ClassId(class)), &[value]);
        }
        tally.add_class(None, &[9.0]);
        let scores = tally.scores();
        assert_eq!(scores.auc, Some(3.5 / 4.0));
        assert_eq!(scores.auprc, Some((1.0 + 2.0 / 3.0) / 2.0));
        assert_eq!(scores.accuracy, Some(3.0 / 5.0));
    }

    #[test]
    fn a_constant_prediction_has_no_correlation() {
        let mut tally = Tally::new(0);
        for truth in [1.0, 2.0, 4.0] {
            tally.add_number(truth, 0.1);
        }
        assert_eq!(tally.scores().correlation, None);
    }
}
