//! Explicit features: what a transducer writes for a string, as a sparse vector.

mod forward;
mod names;
mod reader;
mod unrolled;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub use forward::{FORWARD_COST, Forward};
pub use names::{Mark, Names};
pub use reader::{Reader, Trie};
pub use unrolled::Unrolled;

use super::factors::{Factors, Sandwich, terms};
use super::{Kernel, KernelShape, Operand};
use crate::base::{Budget, Failure, Groups, Result, limits};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// What the budget of the forward algorithm counts.
const STEPS: &str = "steps in listing features";

/// For each operand, its features and their values.
pub type Vectors<V> = Groups<(u32, V)>;

/// The readers of both factors of a kernel; only one if they are the same.
pub struct Readers<W>(pub Vec<Reader<W>>);

impl<W: Weight> Readers<W> {
    pub fn new(factors: &Factors<W>) -> Result<Self> {
        let sides = [&factors.left, &factors.right].into_iter().take(if factors.are_same() {
            1
        } else {
            2
        });
        sides.map(|side| Reader::new(&side.build()?.merge_alike())).collect::<Result<_>>().map(Self)
    }

    /// Each reader's vectors, and the trie that numbers their features. `work` limits the steps for
    /// each symbol. The numbers do not depend on the threads: each batch has a trie of its own, and
    /// these merge in order. Nor does success, since every limit is on a total over all batches.
    pub fn extract<V: Send + Clone>(
        &self,
        operands: &[Operand<W>],
        work: usize,
        convert: impl Fn(W) -> V + Sync,
    ) -> Result<(Vec<Vectors<V>>, Trie)> {
        let size = Operand::positions;
        let batch_count = if size(operands) < 2_000 { 1 } else { rayon::current_num_threads() };
        let most_steps = work.saturating_mul(size(operands));
        let steps = AtomicUsize::new(0);
        let held = AtomicUsize::new(0);
        let grown =
            |total: &AtomicUsize, more: usize| total.fetch_add(more, Ordering::Relaxed) + more;
        let run = |batch: &[Operand<W>]| {
            let mut forward = Forward::new(Budget::new(STEPS, most_steps));
            let mut sides = vec![Vectors::default(); self.0.len()];
            for operand in batch {
                let spent = forward.budget.spent();
                for (reader, vectors) in self.0.iter().zip(&mut sides) {
                    let features = forward.run(reader, operand)?;
                    limits::within(
                        grown(&held, features.len()),
                        &limits::FEATURE_VALUES,
                        "feature values",
                    )?;
                    vectors.push(features.map(|(feature, value)| (feature, convert(value))));
                }
                limits::within(grown(&steps, forward.budget.spent() - spent), most_steps, STEPS)?;
            }
            Ok((forward.trie, sides))
        };
        let batches = operands
            .par_chunks(operands.len().div_ceil(batch_count).max(1))
            .map(run)
            .collect::<Result<Vec<_>>>()?;
        let mut batches = batches.into_iter();
        let (mut trie, mut all) = batches
            .next()
            .unwrap_or_else(|| (Trie::default(), vec![Vectors::default(); self.0.len()]));
        for (other, sides) in batches {
            let numbers = trie.absorb(&other);
            for (vectors, more) in all.iter_mut().zip(sides) {
                more.iter().for_each(|vector| {
                    vectors.push(
                        vector.iter().map(|(at, value)| (numbers[*at as usize], value.clone())),
                    )
                });
            }
        }
        limits::within(trie.len(), &limits::FEATURE_VALUES, "features")?;
        Ok((all, trie))
    }
}

/// One coordinate of a string's image: K(x, y) sums factor × value in x × value in y over the
/// features of each term.
pub struct Feature<W> {
    pub name: Vec<Symbol>,
    pub value: W,
    pub factor: W,
}

impl<W: Weight> Kernel<W> {
    /// Term by term, and by name within each.
    pub fn features(&self, operand: &Operand<W>) -> Result<Vec<Feature<W>>> {
        let mut all = Vec::new();
        let mut add =
            |coefficient: &W, features: Vec<Feature<W>>| {
                all.extend(features.into_iter().map(|feature| Feature {
                    factor: feature.factor.times(coefficient),
                    ..feature
                }));
            };
        match self.shape() {
            KernelShape::Rational(machine) => {
                terms(machine).iter().try_for_each(|(c, term)| {
                    term_features(term, operand).map(|features| add(c, features))
                })?;
            }
            KernelShape::Sum(terms) => terms.iter().try_for_each(|(c, term)| {
                term.features(operand).map(|features| add(c, features))
            })?,
            KernelShape::BothWays(kernel, rewrite) => {
                let ways = kernel.both_ways(std::slice::from_ref(operand), rewrite)?;
                let ways =
                    ways.iter().map(|way| Ok(way.automaton()?.into())).collect::<Result<_>>()?;
                return kernel.features(&Operand::Automaton(StringMachine::sum(ways).build()?));
            }
            KernelShape::Hadamard(_) | KernelShape::SubsetTree(_) => {
                return Err(Failure::NoFeatures);
            }
        }
        Ok(all)
    }
}

fn term_features<W: Weight>(
    term: &StringMachine<W>,
    operand: &Operand<W>,
) -> Result<Vec<Feature<W>>> {
    let (writer, coefficient, diagonal) = match Sandwich::of(term) {
        Some(Sandwich { coefficient, outer, middle }) => (outer, coefficient, middle),
        None => (
            Factors::of(term)?.filter(Factors::are_same).ok_or(Failure::NoFeatures)?.right,
            W::one(),
            None,
        ),
    };
    if !diagonal.as_ref().map_or(Ok(true), StringMachine::is_acceptor)? {
        return Err(Failure::NoFeatures);
    }
    let mut forward = Forward::new(Budget::new(STEPS, &limits::FEATURE_VALUES));
    let values: Vec<_> = forward.run(&Reader::new(&*writer.build()?)?, operand)?.collect();
    let mut features = Vec::new();
    for (feature, value) in values {
        let mut name = forward.trie.spell(feature);
        let factor = diagonal
            .as_ref()
            .map_or(Ok(W::one()), |diagonal| diagonal.weigh_strings(&name, &name))?
            .times(&coefficient);
        Mark::make_plain(&mut name);
        features.extend((!factor.is_zero()).then_some(Feature { name, value, factor }));
    }
    features.sort_by_cached_key(|feature| {
        feature.name.iter().map(|symbol| symbol.name()).collect::<Vec<_>>()
    });
    Ok(features)
}
