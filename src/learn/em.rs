//! Expectation maximisation over forests (Graehl, Knight and May, "Training tree transducers").
//!
//! Each iteration is linear in the examples' forests, which are built once if they fit in memory.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::groups::{Parameter, normalize};
use super::{Example, Model, Normalization};
use crate::base::{Failure, Groups, Result};
use crate::forest::Trainable;
use crate::weight::{Real, Weight};

/// Forests are kept between iterations until they have this many edges together.
const KEPT_EDGES: usize = 40_000_000;
/// Counts are summed within batches of examples and then in order, so that threads do not change
/// the rounding.
const BATCH: usize = 16;

pub struct Trainer<'a> {
    model: &'a Model,
    examples: &'a [Example],
    forests: Vec<Option<(Trainable, Groups<u32>)>>,
    kept_edges: AtomicUsize,
    parameters: Vec<Parameter>,
    pub weights: Vec<Real>,
}

/// What one pass over the examples found.
pub struct Expectation {
    /// The natural logarithm, over the examples that have a derivation.
    pub likelihood: f64,
    pub underivable: Vec<usize>,
    counts: Vec<Real>,
}

impl<'a> Trainer<'a> {
    /// The weights are normalized first, since only then is the likelihood sure never to fall.
    pub fn new(
        model: &'a Model,
        examples: &'a [Example],
        normalization: Normalization,
    ) -> Result<Self> {
        let parameters = model.parameters(normalization);
        let mut weights: Vec<Real> = parameters.iter().map(|parameter| parameter.weight).collect();
        if let Some(negative) = weights.iter().find(|weight| weight.is_negative()) {
            return Err(Failure::Undefined(format!("a probability of {}", negative.to_number())));
        }
        let forests = examples.iter().map(|_| None).collect();
        // Taking a state's heaviest group, not their sum, leaves weights that are already
        // conditional as they are.
        let given = weights.clone();
        normalize(
            &parameters,
            &mut weights,
            &given,
            |a, b| if a.rank(b).is_ge() { *a } else { *b },
        );
        Ok(Self { model, examples, forests, kept_edges: AtomicUsize::new(0), parameters, weights })
    }

    /// An error comes with the number of its example.
    pub fn expect(&mut self) -> Result<Expectation, (usize, Failure)> {
        let batch = |(batch, forests): (usize, &mut [Option<_>])| {
            let (mut counts, mut totals) = (FxHashMap::<u32, Real>::default(), Vec::new());
            for (at, kept) in (batch * BATCH..).zip(forests) {
                let is_new = kept.is_none();
                let built = || {
                    self.model
                        .derivations(&self.examples[at])
                        .map(|(forest, parameters)| (Trainable::new(forest), parameters))
                };
                let (mut forest, parameters) =
                    kept.take().map_or_else(built, Ok).map_err(|error| (at, error))?;
                let weight = |edge: usize| {
                    parameters[edge]
                        .iter()
                        .fold(Real::one(), |product, &at| product.times(&self.weights[at as usize]))
                };
                let count = |edge: usize, uses: Real| {
                    let uses = uses.times(&self.examples[at].count);
                    parameters[edge]
                        .iter()
                        .for_each(|&at| counts.entry(at).or_insert_with(Real::zero).add(&uses))
                };
                totals.push(forest.expect(weight, count).map_err(|error| (at, error))?);
                if !is_new
                    || self.kept_edges.fetch_add(forest.edge_count(), Ordering::Relaxed)
                        + forest.edge_count()
                        <= KEPT_EDGES
                {
                    *kept = Some((forest, parameters));
                }
            }
            Ok((counts, totals))
        };
        let batches: Vec<Result<_, (usize, Failure)>> =
            self.forests.par_chunks_mut(BATCH).enumerate().map(batch).collect();
        let (mut counts, mut totals) = (vec![Real::zero(); self.weights.len()], Vec::new());
        for batch in batches {
            let (more, own) = batch?;
            more.iter().for_each(|(&at, count)| counts[at as usize].add(count));
            totals.extend(own);
        }
        let underivable = (0..totals.len()).filter(|&at| totals[at].is_zero()).collect();
        Ok(Expectation {
            likelihood: totals
                .iter()
                .zip(self.examples)
                .filter(|(total, _)| !total.is_zero())
                .map(|(total, example)| total.score() * example.count.to_number().to_f64())
                .sum(),
            underivable,
            counts,
        })
    }

    pub fn maximize(&mut self, expectation: &Expectation) {
        normalize(&self.parameters, &mut self.weights, &expectation.counts, Real::plus);
    }
}
