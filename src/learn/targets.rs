//! What is to be predicted, and how well it was.

use crate::base::{Groups, id};

id! {
    /// A class of a classifier.
    ClassId
}

#[derive(Clone, Debug)]
pub enum Targets {
    /// The number of classes, and each example's.
    Classes(usize, Vec<ClassId>),
    Numbers(Vec<f64>),
}

/// The pairs of classes that have a decision, in order. A positive value speaks for the second.
pub fn class_pairs(count: usize) -> impl Iterator<Item = (ClassId, ClassId)> + Clone {
    (0..count).flat_map(move |first| (first + 1..count).map(move |second| (ClassId::at(first), ClassId::at(second))))
}

/// The class that wins most of its decisions; the first, among equals.
pub fn vote(count: usize, decisions: &[f64]) -> ClassId {
    let mut votes = vec![0; count];
    class_pairs(count)
        .zip(decisions)
        .for_each(|((first, second), &value)| votes[if value > 0.0 { second } else { first }.index()] += 1);
    ClassId::at((0..count).rev().max_by_key(|&class| votes[class]).unwrap_or(0))
}

const MEASURES: [[&str; 2]; 2] = [["accuracy", "AUC"], ["RMSE", "correlation"]];

/// The second measure is absent where the data does not define it.
#[derive(Clone, Copy, Debug)]
pub enum Scores {
    Classes { accuracy: f64, auc: Option<f64> },
    Numbers { error: f64, correlation: Option<f64> },
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

impl Targets {
    pub fn len(&self) -> usize {
        match self {
            Self::Classes(_, classes) => classes.len(),
            Self::Numbers(numbers) => numbers.len(),
        }
    }

    /// The names of its two scores.
    pub fn measures(&self) -> [&'static str; 2] {
        MEASURES[usize::from(matches!(self, Self::Numbers(_)))]
    }

    pub fn subset(&self, members: &[u32]) -> Self {
        match self {
            Self::Classes(count, classes) => {
                Self::Classes(*count, members.iter().map(|&at| classes[at as usize]).collect())
            }
            Self::Numbers(numbers) => Self::Numbers(members.iter().map(|&at| numbers[at as usize]).collect()),
        }
    }

    /// Deals the examples into `count` parts at random, each class as evenly as can be.
    pub fn folds(&self, count: usize, seed: u64) -> Groups<u32> {
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        if let Self::Classes(_, classes) = self {
            order.sort_by_key(|&at| classes[at as usize]);
        }
        Groups::collect(count, order.iter().enumerate().map(|(dealt, &at)| (dealt % count, at)))
    }

    /// `decisions` has those of each example in turn, and there is at least one example. A class beyond the last
    /// stands for one that the model lacks. With more than two classes, the AUC is the mean over their pairs.
    pub fn scores(&self, decisions: &[f64]) -> Scores {
        let rows = || decisions.chunks(decisions.len() / self.len());
        match self {
            Self::Classes(count, classes) => {
                let right = rows().zip(classes).filter(|(row, class)| vote(*count, row) == **class).count();
                let members =
                    Groups::collect(count + 1, classes.iter().map(|class| class.index().min(*count)).zip(rows()));
                let areas = class_pairs(*count).enumerate().filter_map(|(pair, (first, second))| {
                    area_under_curve(
                        [first, second].map(|class| members[class.index()].iter().map(|row| row[pair]).collect()),
                    )
                });
                Scores::Classes { accuracy: right as f64 / classes.len() as f64, auc: mean(areas) }
            }
            Self::Numbers(numbers) => {
                let error = mean(numbers.iter().zip(decisions).map(|(y, f)| (y - f).powi(2))).unwrap_or(0.0).sqrt();
                let [y, f] = [&numbers[..], decisions].map(|values| {
                    let centre = mean(values.iter().copied()).unwrap_or(0.0);
                    let is_constant = values.iter().all(|&value| value == values[0]);
                    values.iter().map(|value| if is_constant { 0.0 } else { value - centre }).collect::<Vec<_>>()
                });
                let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
                let correlation = dot(&y, &f) / (dot(&y, &y).sqrt() * dot(&f, &f).sqrt());
                Scores::Numbers { error, correlation: correlation.is_finite().then_some(correlation) }
            }
        }
    }
}

/// The chance that a positive value exceeds a negative one, ties counting half.
fn area_under_curve([mut negative, positive]: [Vec<f64>; 2]) -> Option<f64> {
    negative.sort_by(f64::total_cmp);
    let halves = |value: &f64| {
        negative.partition_point(|other| other < value) + negative.partition_point(|other| other <= value)
    };
    let pairs = negative.len() * positive.len();
    (pairs > 0).then(|| positive.iter().map(halves).sum::<usize>() as f64 / (2 * pairs) as f64)
}

impl Scores {
    pub fn names(&self) -> [&'static str; 2] {
        MEASURES[usize::from(matches!(self, Self::Numbers { .. }))]
    }

    pub fn values(&self) -> [Option<f64>; 2] {
        let (Self::Classes { accuracy: first, auc: second } | Self::Numbers { error: first, correlation: second }) =
            *self;
        [Some(first), second]
    }

    /// The two measures, turned so that more is better.
    pub fn merits(&self) -> [f64; 2] {
        let [first, second] = self.values().map(|value| value.unwrap_or(f64::NEG_INFINITY));
        [if matches!(self, Self::Classes { .. }) { first } else { -first }, second]
    }

    /// Of one or more of the same kind.
    pub fn mean(all: &[Self]) -> Self {
        let [first, second] = [0, 1].map(|measure| mean(all.iter().filter_map(|scores| scores.values()[measure])));
        match all[0] {
            Self::Classes { .. } => Self::Classes { accuracy: first.unwrap_or(0.0), auc: second },
            Self::Numbers { .. } => Self::Numbers { error: first.unwrap_or(0.0), correlation: second },
        }
    }
}
