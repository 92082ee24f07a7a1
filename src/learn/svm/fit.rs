//! Training and cross-validation, by the dual problems of Chang and Lin, "LIBSVM: a library for
//! support vector machines".
//!
//! A classifier has one problem for each pair of classes, over the examples of those two.
//! Regression has one, with two variables for each example: for errors above and below.

use std::sync::Arc;

use rayon::prelude::*;

use super::problem::{Problem, Solution, Variable};
use super::{Decision, Matrix};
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

/// Returns the scores of predicting each fold by a model trained on the others, and whether all
/// those converged. No fold is empty.
pub fn cross_validate(
    matrix: &Matrix,
    targets: &Targets,
    folds: &Groups<u32>,
    parameters: &Parameters,
) -> Result<(Scores, bool)> {
    let results = each(matrix, folds.len(), |fold| {
        let mut others: Vec<u32> =
            folds.pairs().filter(|&(other, _)| other != fold).map(|(_, &at)| at).collect();
        others.sort_unstable();
        let Fit { decisions, has_converged } = fit(matrix, targets, &others, parameters)?;
        Ok((judge(matrix, targets, &decisions, &folds[fold])?, has_converged))
    })?;
    let have_converged = results.iter().all(|&(_, has_converged)| has_converged);
    let tallies = results.into_iter().map(|(tally, _)| tally).collect();
    Ok((Tally::pooled(tallies), have_converged))
}

/// Tallies what some decisions make of examples that they were not trained on.
fn judge(
    matrix: &Matrix,
    targets: &Targets,
    decisions: &[Decision],
    held_out: &[u32],
) -> Result<Tally> {
    let mut values = vec![0.0; decisions.len() * held_out.len()];
    for (at, decision) in decisions.iter().enumerate() {
        let own = values.iter_mut().skip(at).step_by(decisions.len());
        for (value, sum) in own.zip(matrix.product(&decision.terms, held_out)?) {
            *value = decision.bias + sum;
        }
    }

    let mut tally = Tally::new(targets.class_count());
    for (&at, values) in held_out.iter().zip(values.chunks(decisions.len())) {
        match targets {
            Targets::Classes { classes, .. } => tally.add_class(Some(classes[at as usize]), values),
            Targets::Numbers(numbers) => tally.add_number(numbers[at as usize], values[0]),
        }
    }
    Ok(tally)
}
