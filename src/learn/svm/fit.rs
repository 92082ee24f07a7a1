//! Training and cross-validation, by the dual problems of Chang and Lin, "LIBSVM: a library for
//! support vector machines".
//!
//! A classifier has one problem for each pair of classes, over the examples of those two.
//! Regression has one, with two variables for each example: for errors above and below.

use std::sync::Arc;

use rayon::prelude::*;

use super::problem::{Problem, Solution, Variable};
use super::{Decision, Matrix, Sigmoid};
use crate::base::{Groups, Result};
use crate::learn::targets::{ClassId, Targets, class_pairs};
use crate::learn::{Scores, Tally};

/// How much the errors of each class cost.
#[derive(Clone, Debug)]
pub enum ClassWeights {
    /// A factor of C for each class.
    Given(Vec<f64>),
    /// Factors in inverse proportion to the classes' sizes, with a mean of one over the examples.
    Balanced,
}

/// The settings of training.
#[derive(Clone, Debug)]
pub struct Parameters {
    /// The cost C of an error.
    pub cost: f64,
    /// The factor of that cost for each class.
    pub class_weights: ClassWeights,
    /// The factor of that cost for each example.
    pub weights: Arc<[f64]>,
    /// The error that costs nothing in regression.
    pub epsilon: f64,
    /// How far the conditions for an optimum may be violated.
    pub tolerance: f64,
}

/// The result of training.
pub struct Fit {
    /// The decisions, whose terms number the rows of the Gram matrix.
    pub decisions: Vec<Decision>,
    /// Whether the solver always ended before it ran out of steps.
    pub has_converged: bool,
}

/// Runs jobs side by side, unless they would compete for the cache of rows.
fn each<T: Send>(
    matrix: &Matrix,
    count: usize,
    job: impl Fn(usize) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    if matrix.can_be_shared() {
        (0..count).into_par_iter().with_max_len(1).map(job).collect()
    } else {
        (0..count).map(job).collect()
    }
}

/// Trains on some of the examples, of which there is at least one. None has a weight of zero.
pub fn fit(
    matrix: &Matrix,
    targets: &Targets,
    members: &[u32],
    parameters: &Parameters,
) -> Result<Fit> {
    let solutions = match targets {
        Targets::Numbers(numbers) => vec![regress(matrix, numbers, members, parameters)?],
        Targets::Classes { count, classes } => {
            let labelled = members.iter().map(|&at| (classes[at as usize].index(), at));
            separate(matrix, &Groups::collect(*count, labelled), parameters)?
        }
    };
    Ok(Fit {
        has_converged: solutions.iter().all(|solution| solution.has_converged),
        decisions: solutions.into_iter().map(|solution| solution.decision).collect(),
    })
}

/// Solves ε-SVR for some of the examples.
fn regress(
    matrix: &Matrix,
    numbers: &[f64],
    members: &[u32],
    parameters: &Parameters,
) -> Result<Solution> {
    let mut variables = Vec::with_capacity(2 * members.len());
    for sign in [1.0, -1.0] {
        for &example in members {
            variables.push(Variable {
                example,
                target: numbers[example as usize] - sign * parameters.epsilon,
                bound: sign * parameters.cost * parameters.weights[example as usize],
            });
        }
    }
    matrix.solve(&Problem { variables, tolerance: parameters.tolerance })
}

/// Solves C-SVC for each pair of classes, given the examples of each class.
fn separate(
    matrix: &Matrix,
    classes: &Groups<u32>,
    parameters: &Parameters,
) -> Result<Vec<Solution>> {
    let side = |class: ClassId, sign: f64| {
        let examples = &classes[class.index()];
        let class_weight = match &parameters.class_weights {
            ClassWeights::Given(weights) => weights[class.index()],
            ClassWeights::Balanced => {
                classes.items().len() as f64 / (classes.len() * examples.len()) as f64
            }
        };
        examples.iter().map(move |&example| Variable {
            example,
            target: sign,
            bound: sign * parameters.cost * class_weight * parameters.weights[example as usize],
        })
    };
    let pairs: Vec<_> = class_pairs(classes.len()).collect();
    each(matrix, pairs.len(), |pair| {
        let (first, second) = pairs[pair];
        let variables = side(second, 1.0).chain(side(first, -1.0)).collect();
        matrix.solve(&Problem { variables, tolerance: parameters.tolerance })
    })
}

/// What is kept of the predictions for held-out examples.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// Only their scores are kept.
    Scores,
    /// Their decision values are kept too.
    Values,
}

/// The result of predicting each fold by a model trained on the others.
pub struct Validation {
    /// The scores of all predictions.
    pub scores: Scores,
    /// The decision values of each example, if they are kept. One that is in no fold has none.
    pub values: Groups<f64>,
    /// Whether the solver always ended before it ran out of steps.
    pub has_converged: bool,
}

/// The result of predicting one fold.
struct HeldOut {
    /// The tally of its predictions.
    tally: Tally,
    /// The decision values of each of its examples in turn, if they are kept.
    values: Vec<f64>,
    /// Whether the solver always ended before it ran out of steps.
    has_converged: bool,
}

/// Predicts each fold by a model trained on the others. No fold is empty.
pub fn cross_validate(
    matrix: &Matrix,
    targets: &Targets,
    folds: &Groups<u32>,
    parameters: &Parameters,
    keep: Keep,
) -> Result<Validation> {
    let results = each(matrix, folds.len(), |fold| {
        let mut others: Vec<u32> =
            folds.pairs().filter(|&(other, _)| other != fold).map(|(_, &at)| at).collect();
        others.sort_unstable();
        let Fit { decisions, has_converged } = fit(matrix, targets, &others, parameters)?;
        let values = decide(matrix, &decisions, &folds[fold])?;
        let tally = judge(targets, &folds[fold], &values);
        let values = if keep == Keep::Values { values } else { Vec::new() };
        Ok(HeldOut { tally, values, has_converged })
    })?;
    let kept = results.iter().zip(folds.iter()).flat_map(|(HeldOut { values, .. }, examples)| {
        let width = values.len() / examples.len();
        values.iter().enumerate().map(move |(at, &value)| (examples[at / width] as usize, value))
    });
    Ok(Validation {
        values: Groups::collect(parameters.weights.len(), kept),
        has_converged: results.iter().all(|result| result.has_converged),
        scores: Tally::pooled(results.into_iter().map(|result| result.tally).collect()),
    })
}

/// Returns the values of some decisions for each of some examples in turn.
fn decide(matrix: &Matrix, decisions: &[Decision], examples: &[u32]) -> Result<Vec<f64>> {
    let mut values = vec![0.0; decisions.len() * examples.len()];
    for (at, decision) in decisions.iter().enumerate() {
        let own = values.iter_mut().skip(at).step_by(decisions.len());
        for (value, sum) in own.zip(matrix.product(&decision.terms, examples)?) {
            *value = decision.bias + sum;
        }
    }
    Ok(values)
}

/// Tallies the decision values of some examples.
fn judge(targets: &Targets, examples: &[u32], values: &[f64]) -> Tally {
    let mut tally = Tally::new(targets.class_count());
    for (&at, values) in examples.iter().zip(values.chunks(values.len() / examples.len())) {
        match targets {
            Targets::Classes { classes, .. } => tally.add_class(Some(classes[at as usize]), values),
            Targets::Numbers(numbers) => tally.add_number(numbers[at as usize], values[0]),
        }
    }
    tally
}

/// Fits a sigmoid for each pair of classes, to the held-out decision values of its examples.
pub fn fit_sigmoids(targets: &Targets, values: &Groups<f64>) -> Vec<Sigmoid> {
    let Targets::Classes { count, classes } = targets else { return Vec::new() };
    let members = Groups::collect(*count, classes.iter().map(|class| class.index()).zip(0..));
    let mut sigmoids = Vec::new();
    for (pair, (first, second)) in class_pairs(*count).enumerate() {
        let values_of = |class: ClassId| -> Vec<f64> {
            let examples = members[class.index()].iter();
            examples.filter_map(|&at: &usize| values[at].get(pair).copied()).collect()
        };
        sigmoids.push(Sigmoid::fit(&values_of(first), &values_of(second)));
    }
    sigmoids
}
