//! How well predictions agree with the truth.

use std::fmt;

use super::targets::{ClassId, pair_index, vote};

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
}

impl Measure {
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
            Self::Rmse => "RMSE",
            Self::Correlation => "correlation",
        })
    }
}

/// How well some predictions agree with their labels. A measure is absent where the data does not
/// define it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scores {
    accuracy: Option<f64>,
    auc: Option<f64>,
    rmse: Option<f64>,
    correlation: Option<f64>,
}

impl Scores {
    /// Returns the value of one measure.
    pub fn get(&self, measure: Measure) -> Option<f64> {
        match measure {
            Measure::Accuracy => self.accuracy,
            Measure::Auc => self.auc,
            Measure::Rmse => self.rmse,
            Measure::Correlation => self.correlation,
        }
    }

    /// Lists the measures that have a value.
    pub fn defined(&self) -> impl Iterator<Item = (Measure, f64)> {
        Self::ALL.into_iter().filter_map(|measure| Some((measure, self.get(measure)?)))
    }

    const ALL: [Measure; 4] =
        [Measure::Accuracy, Measure::Auc, Measure::Rmse, Measure::Correlation];

    /// Tells whether these are better than some others by one measure or, if that ties, by the
    /// rest.
    pub fn beats(&self, other: &Self, measure: Measure) -> bool {
        let merit = |scores: &Self, measure| match scores.get(measure) {
            Some(error) if measure == Measure::Rmse => -error,
            value => value.unwrap_or(f64::NEG_INFINITY),
        };
        let measures = || std::iter::once(measure).chain(Self::ALL);
        measures()
            .map(|measure| merit(self, measure))
            .gt(measures().map(|measure| merit(other, measure)))
    }
}

/// What the scores need of the examples so far.
pub enum Tally {
    /// For each pair of classes, the decision values of each one's examples.
    Classes { count: usize, right: usize, all: usize, values: Vec<[Vec<f64>; 2]> },
    /// The true and the predicted numbers.
    Numbers([Vec<f64>; 2]),
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

impl Tally {
    /// For regression if there are no classes.
    pub fn new(count: usize) -> Self {
        match count {
            0 => Self::Numbers(Default::default()),
            _ => Self::Classes {
                count,
                right: 0,
                all: 0,
                values: vec![Default::default(); count * (count - 1) / 2],
            },
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Classes { all, .. } => *all,
            Self::Numbers([truth, _]) => truth.len(),
        }
    }

    /// `None` is a class that the model lacks.
    pub fn add_class(&mut self, class: Option<ClassId>, decisions: &[f64]) {
        let Self::Classes { count, right, all, values } = self else { return };
        (*all, *right) = (*all + 1, *right + usize::from(class == Some(vote(*count, decisions))));
        for (own, other) in class
            .into_iter()
            .flat_map(|own| (0..*count).map(move |other| (own, ClassId::at(other))))
            .filter(|(own, other)| own != other)
        {
            let pair = pair_index(*count, own, other);
            values[pair][usize::from(own > other)].push(decisions[pair]);
        }
    }

    pub fn add_number(&mut self, truth: f64, predicted: f64) {
        if let Self::Numbers(both) = self {
            both.iter_mut().zip([truth, predicted]).for_each(|(values, value)| values.push(value));
        }
    }

    /// Adds the examples of another tally for the same model.
    pub fn append(&mut self, other: Self) {
        match (self, other) {
            (
                Self::Classes { right, all, values, .. },
                Self::Classes { right: more_right, all: more, values: others, .. },
            ) => {
                *right += more_right;
                *all += more;
                for (own, other) in values.iter_mut().flatten().zip(others.into_iter().flatten()) {
                    own.extend(other);
                }
            }
            (Self::Numbers(both), Self::Numbers(others)) => {
                for (own, other) in both.iter_mut().zip(others) {
                    own.extend(other);
                }
            }
            _ => debug_assert!(false, "one tally has classes and the other numbers"),
        }
    }

    /// With more than two classes, the AUC is the mean over their pairs (Hand and Till).
    pub fn scores(self) -> Scores {
        match self {
            Self::Classes { right, all, values, .. } => {
                let accuracy = (all > 0).then(|| right as f64 / all as f64);
                Scores {
                    accuracy,
                    auc: mean(values.into_iter().filter_map(area_under_curve)),
                    ..Scores::default()
                }
            }
            Self::Numbers(both) => {
                let error =
                    mean(both[0].iter().zip(&both[1]).map(|(y, f)| (y - f).powi(2))).map(f64::sqrt);
                let [y, f] = both.map(|values| {
                    let centre = mean(values.iter().copied()).unwrap_or(0.0);
                    let is_constant = values.iter().all(|&value| value == values[0]);
                    values
                        .iter()
                        .map(|value| if is_constant { 0.0 } else { value - centre })
                        .collect::<Vec<_>>()
                });
                let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
                let correlation = dot(&y, &f) / (dot(&y, &y).sqrt() * dot(&f, &f).sqrt());
                Scores {
                    rmse: error,
                    correlation: correlation.is_finite().then_some(correlation),
                    ..Scores::default()
                }
            }
        }
    }

    /// Over all examples together. But each model's decision values have a scale of their own, so
    /// AUCs are averaged.
    pub fn pooled(folds: Vec<Self>) -> Scores {
        let (mut numbers, mut areas, mut counts) = ([Vec::new(), Vec::new()], Vec::new(), [0, 0]);
        for fold in folds {
            match fold {
                Self::Numbers(both) => {
                    numbers.iter_mut().zip(both).for_each(|(all, own)| all.extend(own))
                }
                Self::Classes { right, all, .. } => {
                    counts = [counts[0] + right, counts[1] + all];
                    areas.extend(fold.scores().auc);
                }
            }
        }
        match counts {
            [_, 0] => Self::Numbers(numbers).scores(),
            [right, all] => Scores {
                accuracy: Some(right as f64 / all as f64),
                auc: mean(areas),
                ..Scores::default()
            },
        }
    }
}

/// The chance that a positive value exceeds a negative one, ties counting half.
fn area_under_curve([mut negative, positive]: [Vec<f64>; 2]) -> Option<f64> {
    negative.sort_by(f64::total_cmp);
    let halves = |value: &f64| {
        negative.partition_point(|other| other < value)
            + negative.partition_point(|other| other <= value)
    };
    let pairs = negative.len() * positive.len();
    (pairs > 0).then(|| positive.iter().map(halves).sum::<usize>() as f64 / (2 * pairs) as f64)
}
