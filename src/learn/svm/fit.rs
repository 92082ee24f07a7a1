//! The dual problems of Chang and Lin, "LIBSVM: a library for support vector machines", posed to
//! the solver of `libsvm-rs`. Each of its steps takes two rows of the Gram matrix, and time linear
//! in the examples.

use std::cell::{Cell, OnceCell};

use libsvm_rs::qmatrix::QMatrix;
use libsvm_rs::solver::{Solver, SolverVariant};
use rayon::prelude::*;

use super::{Decision, Rows};
use crate::base::{Failure, Groups, Result};
use crate::learn::targets::{ClassId, Targets, class_pairs};
use crate::learn::{Scores, Tally};

#[derive(Clone, Debug)]
pub enum ClassWeights {
    /// A factor of C for each class.
    Given(Vec<f64>),
    /// In inverse proportion to the classes' sizes, with a mean of one over the examples.
    Balanced,
}

#[derive(Clone, Debug)]
pub struct Parameters {
    pub cost: f64,
    pub class_weights: ClassWeights,
    /// The error that costs nothing in regression.
    pub epsilon: f64,
    pub tolerance: f64,
}

pub struct Fit {
    /// Their terms number the rows of the Gram matrix.
    pub decisions: Vec<Decision>,
    /// False if the solver ran out of steps.
    pub has_converged: bool,
}

/// Q(i, j) = yᵢ yⱼ K(xᵢ, xⱼ), in the order into which the solver has swapped its variables.
struct Signed<'a> {
    rows: &'a Rows,
    examples: Vec<u32>,
    signs: Vec<f32>,
    diagonal: Vec<f64>,
    /// The last row given out, and its variable. The solver asks for many twice in a row.
    row: Vec<f32>,
    last: Option<usize>,
    requests: &'a Cell<usize>,
    /// The solver cannot be told of a failure, so it gets zeros, on which it soon ends.
    failure: &'a OnceCell<Failure>,
}

impl QMatrix for Signed<'_> {
    fn get_q(&mut self, variable: usize, length: usize) -> &[f32] {
        self.requests.set(self.requests.get() + 1);
        if self.last.replace(variable) == Some(variable) && self.row.len() == length {
            return &self.row;
        }
        self.row.clear();
        match self.failure.get().is_none().then(|| self.rows.row(self.examples[variable] as usize))
        {
            Some(Ok(row)) => {
                let (own, others) =
                    (self.signs[variable], self.examples[..length].iter().zip(&self.signs));
                self.row.extend(others.map(|(&other, sign)| own * sign * row[other as usize]));
            }
            Some(Err(error)) => _ = self.failure.set(error),
            None => {}
        }
        self.row.resize(length, 0.0);
        &self.row
    }

    fn get_qd(&self) -> &[f64] {
        &self.diagonal
    }

    fn swap_index(&mut self, i: usize, j: usize) {
        self.examples.swap(i, j);
        self.signs.swap(i, j);
        self.diagonal.swap(i, j);
        self.last = None;
    }
}

/// Minimizes ½ αᵀQα + pᵀα with yᵀα = 0 and 0 ≤ α ≤ C. `sides` has the examples with y = 1, then
/// those with y = −1.
fn solve(
    rows: &Rows,
    sides: [&[u32]; 2],
    costs: [f64; 2],
    linear: impl Fn(u32, i8) -> f64,
    tolerance: f64,
) -> Result<(Decision, bool)> {
    // A class may be missing from a fold.
    if sides.iter().any(|side| side.is_empty()) {
        return Ok((
            Decision { bias: sides[0].len().cmp(&sides[1].len()) as i8 as f64, terms: Vec::new() },
            true,
        ));
    }
    let variables = sides
        .into_iter()
        .zip([1, -1])
        .flat_map(|(side, y)| side.iter().map(move |&example| (example, y)));
    let (examples, labels): (Vec<u32>, Vec<i8>) = variables.clone().unzip();
    let (requests, failure, count) = (Cell::new(0), OnceCell::new(), examples.len());
    let matrix = Signed {
        rows,
        signs: labels.iter().map(|&y| y.into()).collect(),
        diagonal: examples.iter().map(|&at| rows.diagonal[at as usize]).collect(),
        examples,
        row: Vec::new(),
        last: None,
        requests: &requests,
        failure: &failure,
    };
    let (linear, mut alphas): (Vec<f64>, _) =
        (variables.clone().map(|(example, y)| linear(example, y)).collect(), vec![0.0; count]);
    libsvm_rs::set_quiet(true);
    let solution = Solver::solve(
        SolverVariant::Standard,
        count,
        Box::new(matrix),
        &linear,
        &labels,
        &mut alphas,
        costs[0],
        costs[1],
        tolerance,
        true,
    );
    failure.into_inner().map_or(Ok(()), Err)?;
    let mut terms: Vec<(u32, f64)> = variables
        .zip(alphas)
        .map(|((example, y), alpha)| (example, f64::from(y) * alpha))
        .collect();
    terms.sort_by_key(|&(example, _)| example);
    let merged = terms
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|(_, a)| a).sum()));
    let decision =
        Decision { bias: -solution.rho, terms: merged.filter(|&(_, a)| a != 0.0).collect() };
    if !decision.bias.is_finite() || decision.terms.iter().any(|(_, a)| !a.is_finite()) {
        return Err(Failure::SolverRange);
    }
    // The solver gives up in silence after this many steps, each of which asks for at least three
    // rows.
    Ok((decision, requests.get() < 3 * (100 * count).max(10_000_000)))
}

/// Runs jobs side by side, unless they would compete for the cache of rows.
fn each<T: Send>(
    rows: &Rows,
    count: usize,
    job: impl Fn(usize) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    if rows.is_whole() {
        (0..count).into_par_iter().with_max_len(1).map(job).collect()
    } else {
        (0..count).map(job).collect()
    }
}

/// Trains on some of the examples, of which there is at least one.
pub fn fit(
    rows: &Rows,
    targets: &Targets,
    members: &[u32],
    parameters: &Parameters,
) -> Result<Fit> {
    let Parameters { cost, epsilon, tolerance, .. } = *parameters;
    let solved = match targets {
        Targets::Numbers(numbers) => {
            vec![solve(
                rows,
                [members; 2],
                [cost; 2],
                |example, y| epsilon - f64::from(y) * numbers[example as usize],
                tolerance,
            )?]
        }
        Targets::Classes(count, classes) => {
            let groups = Groups::collect(
                *count,
                members.iter().map(|&at| (classes[at as usize].index(), at)),
            );
            let weight = |class: ClassId| match &parameters.class_weights {
                ClassWeights::Given(weights) => weights[class.index()],
                ClassWeights::Balanced => {
                    members.len() as f64 / (count * groups[class.index()].len()) as f64
                }
            };
            let pairs: Vec<[ClassId; 2]> =
                class_pairs(*count).map(|(first, second)| [second, first]).collect();
            each(rows, pairs.len(), |at| {
                solve(
                    rows,
                    pairs[at].map(|class| &groups[class.index()]),
                    pairs[at].map(|class| cost * weight(class)),
                    |_, _| -1.0,
                    tolerance,
                )
            })?
        }
    };
    Ok(Fit {
        has_converged: solved.iter().all(|(_, converged)| *converged),
        decisions: solved.into_iter().map(|(decision, _)| decision).collect(),
    })
}

/// The scores of predicting each fold by a model trained on the others, and whether all converged.
/// No fold is empty.
pub fn cross_validate(
    rows: &Rows,
    targets: &Targets,
    folds: &Groups<u32>,
    parameters: &Parameters,
) -> Result<(Scores, bool)> {
    let results = each(rows, folds.len(), |fold| {
        let mut others: Vec<u32> =
            folds.pairs().filter(|&(other, _)| other != fold).map(|(_, &at)| at).collect();
        others.sort_unstable();
        let Fit { decisions, has_converged } = fit(rows, targets, &others, parameters)?;
        let mut values: Vec<f64> = folds[fold]
            .iter()
            .flat_map(|_| decisions.iter().map(|decision| decision.bias))
            .collect();
        for (at, decision) in decisions.iter().enumerate() {
            for &(vector, coefficient) in &decision.terms {
                let (row, own) = (
                    rows.row(vector as usize)?,
                    values.iter_mut().skip(at).step_by(decisions.len()),
                );
                own.zip(&folds[fold]).for_each(|(value, &held_out)| {
                    *value += coefficient * f64::from(row[held_out as usize])
                });
            }
        }
        let mut tally = Tally::new(targets.class_count());
        for (&at, values) in folds[fold].iter().zip(values.chunks(decisions.len())) {
            match targets {
                Targets::Classes(_, classes) => tally.add_class(Some(classes[at as usize]), values),
                Targets::Numbers(numbers) => tally.add_number(numbers[at as usize], values[0]),
            }
        }
        Ok((tally, has_converged))
    })?;
    let (tallies, converged): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    Ok((Tally::pooled(tallies), !converged.contains(&false)))
}
