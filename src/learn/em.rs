//! Expectation maximisation over forests (Graehl, Knight and May, "Training tree transducers").
//!
//! An iteration finds how often each parameter is expected to be used in deriving the examples, and
//! then sets the weights in proportion to those counts. It is linear in the examples' forests,
//! which are built once if they fit in memory. A sentence under a tree automaton needs no forest, since
//! the dense chart gives its counts, and nor does a string under a small acceptor, which has a trellis.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::examples::{Derivations, Deriver};
use super::groups::{Parameter, normalize};
use super::trellis::{Trellis, Uses};
use super::{Example, Model, Normalization};
use crate::base::{Failure, Groups, Result};
use crate::forest::Trainable;
use crate::strings::Transducer;
use crate::symbol::Symbol;
use crate::trees::{Grammar, RuleId, SumTables};
use crate::weight::{Real, Weight};

/// Forests are kept between iterations until they have this many edges together.
const KEPT_EDGES: usize = 40_000_000;
/// Counts are summed within batches of examples and then in order, so that threads do not change
/// the rounding.
const BATCH: usize = 16;

/// A model in training.
pub struct Trainer<'a> {
    /// The machine whose weights are learned.
    model: Deriver<'a>,
    /// Its rules, if it is a tree automaton.
    automaton: Option<&'a Grammar<Real>>,
    /// Its states, if it is a string machine.
    transducer: Option<&'a Transducer<Real>>,
    /// What it should derive.
    examples: &'a [Example],
    /// The forest of each example, if it is built and kept.
    forests: Vec<Option<Prepared>>,
    /// The number of edges in all forests built so far.
    built_edges: AtomicUsize,
    /// The model's parameters, which say what sums to one.
    parameters: Vec<Parameter>,
    /// The current weight of each parameter.
    pub weights: Vec<Real>,
}

/// What a pass over the examples is for.
#[derive(Clone, Copy)]
pub enum Needed {
    /// The weights are to be improved.
    Counts,
    /// They are only to be judged, so the counts may be incomplete.
    Likelihood,
}

/// What all examples share in one pass.
struct Pass {
    /// What the pass is for.
    needed: Needed,
    /// The current weights, if the chart can work with them.
    sums: Option<SumTables>,
    /// The current weights, if a trellis can work with them.
    trellis: Option<Trellis>,
}

/// Returns the words of an example that is one sentence.
fn sentence(example: &Example) -> Option<&[Symbol]> {
    if example.output.is_some() { None } else { example.input.as_string() }
}

/// What one pass over the examples found.
pub struct Expectation {
    /// The natural logarithm of the likelihood of the examples that have a derivation.
    pub likelihood: f64,
    /// The numbers of the examples that have none.
    pub underivable: Vec<usize>,
    /// How often each parameter is expected to be used.
    counts: Vec<Real>,
}

/// What one batch of examples adds to an [`Expectation`].
#[derive(Default)]
struct Batch {
    /// The expected uses of the parameters that the batch has.
    counts: FxHashMap<u32, Real>,
    /// The total weight of each example's derivations.
    totals: Vec<Real>,
}

impl Batch {
    /// Adds some expected uses of a parameter.
    #[inline]
    fn count(&mut self, parameter: u32, uses: &Real) {
        self.counts.entry(parameter).or_insert_with(Real::zero).add(uses);
    }
}

/// The derivations of one example, ready to be weighed again and again.
struct Prepared {
    /// The derivations.
    forest: Trainable,
    /// For each edge, the parameters whose product is its weight.
    parameters: Groups<u32>,
}

impl Prepared {
    /// Finds the derivations of an example.
    fn new(model: &Deriver, example: &Example) -> Result<Self> {
        let Derivations { forest, parameters } = model.derivations(example)?;
        Ok(Self { forest: Trainable::new(forest), parameters })
    }

    /// Adds the example to a batch, as often as it was `seen`.
    fn expect(&mut self, weights: &[Real], seen: Real, batch: &mut Batch) -> Result<()> {
        let weight = |edge: usize| {
            let mut product = Real::one();
            for &parameter in &self.parameters[edge] {
                product = product.times(&weights[parameter as usize]);
            }
            product
        };
        let count = |edge: usize, uses: Real| {
            let uses = uses.times(&seen);
            for &parameter in &self.parameters[edge] {
                batch.count(parameter, &uses);
            }
        };
        let total = self.forest.expect(weight, count)?;
        batch.totals.push(total);
        Ok(())
    }
}

impl<'a> Trainer<'a> {
    /// Starts from the model's own weights. They are normalized first, since only then is the
    /// likelihood sure never to fall.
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
        let heavier =
            |one: &Real, other: &Real| if one.rank(other).is_ge() { *one } else { *other };
        let given = weights.clone();
        normalize(&parameters, &mut weights, &given, heavier);
        Ok(Self {
            model: model.deriver(),
            automaton: match model {
                Model::Tree(machine, grammar) if machine.is_automaton() => Some(grammar),
                _ => None,
            },
            transducer: match model {
                Model::String(transducer) => Some(transducer),
                Model::Tree(..) => None,
            },
            examples,
            forests,
            built_edges: AtomicUsize::new(0),
            parameters,
            weights,
        })
    }

    /// Finds the expected counts under the current weights. An error comes with the number of its
    /// example.
    pub fn expect(&mut self, needed: Needed) -> Result<Expectation, (usize, Failure)> {
        let has_sentences = self.examples.iter().any(|example| sentence(example).is_some());
        let automaton = if has_sentences { self.automaton } else { None };
        let pass = Pass {
            needed,
            sums: automaton.and_then(|own| own.sum_tables(&self.weights)),
            trellis: self.transducer.and_then(|own| Trellis::new(own, &self.weights)),
        };
        let mut forests = std::mem::take(&mut self.forests);
        let batches: Vec<_> = forests
            .par_chunks_mut(BATCH)
            .enumerate()
            .map(|(batch, forests)| self.expect_batch(&pass, batch * BATCH, forests))
            .collect();
        self.forests = forests;

        let mut counts = vec![Real::zero(); self.weights.len()];
        let mut totals = Vec::new();
        for batch in batches {
            let batch = batch?;
            for (parameter, count) in batch.counts {
                counts[parameter as usize].add(&count);
            }
            totals.extend(batch.totals);
        }
        debug_assert_eq!(totals.len(), self.examples.len());

        let underivable = (0..totals.len()).filter(|&at| totals[at].is_zero()).collect();
        let derivable = totals.iter().zip(self.examples).filter(|(total, _)| !total.is_zero());
        let likelihood =
            derivable.map(|(total, example)| total.score() * example.count.to_number().to_f64());
        Ok(Expectation { likelihood: likelihood.sum(), underivable, counts })
    }

    /// Finds the counts of the examples from `first` on, one for each of `forests`.
    fn expect_batch(
        &self,
        pass: &Pass,
        first: usize,
        forests: &mut [Option<Prepared>],
    ) -> Result<Batch, (usize, Failure)> {
        let mut batch = Batch::default();
        let mut uses = Uses::default();
        for (at, kept) in (first..).zip(forests) {
            let example = &self.examples[at];
            let total = match (&pass.trellis, sentence(example)) {
                (Some(trellis), Some(string)) => {
                    trellis.expect(string, example.count.to_number().to_f64(), &mut uses)
                }
                _ => self.expect_in_chart(pass, example, &mut batch),
            };
            match total {
                Some(total) => batch.totals.push(total),
                None => self.expect_one(example, kept, &mut batch).map_err(|error| (at, error))?,
            }
        }
        for (parameter, count) in pass.trellis.iter().flat_map(|trellis| trellis.counts(&uses)) {
            batch.count(parameter, &count);
        }
        Ok(batch)
    }

    /// Adds the counts of one example to a batch and returns its total, unless the chart does not apply.
    fn expect_in_chart(&self, pass: &Pass, example: &Example, batch: &mut Batch) -> Option<Real> {
        let sums = pass.sums.as_ref()?;
        let lattice = Transducer::string(sentence(example)?);
        let mut count = |rule: RuleId, uses: Real| {
            batch.count(rule.0, &uses.times(&example.count));
        };
        match pass.needed {
            Needed::Counts => self.automaton?.sum_in_chart(sums, &lattice, Some(&mut count)),
            Needed::Likelihood => self.automaton?.sum_in_chart(sums, &lattice, None),
        }
    }

    /// Adds one example to a batch. Its forest is built if need be, and kept if there is room.
    fn expect_one(
        &self,
        example: &Example,
        kept: &mut Option<Prepared>,
        batch: &mut Batch,
    ) -> Result<()> {
        if let Some(prepared) = kept {
            return prepared.expect(&self.weights, example.count, batch);
        }
        let mut prepared = Prepared::new(&self.model, example)?;
        prepared.expect(&self.weights, example.count, batch)?;
        let edges = prepared.forest.edge_count();
        if self.built_edges.fetch_add(edges, Ordering::Relaxed) + edges <= KEPT_EDGES {
            *kept = Some(prepared);
        }
        Ok(())
    }

    /// Sets the weights in proportion to the expected counts.
    pub fn maximize(&mut self, expectation: &Expectation) {
        normalize(&self.parameters, &mut self.weights, &expectation.counts, Real::plus);
    }
}
