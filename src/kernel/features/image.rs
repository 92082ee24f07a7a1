//! The features of one operand, with their names, for people to read.

use super::{Forward, Mark, Reader, STEPS};
use crate::base::{Budget, Failure, Result, limits};
use crate::kernel::factors::{Factors, Sandwich, terms};
use crate::kernel::{Kernel, KernelShape, Operand};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// One coordinate of a string's image: K(x, y) sums factor × value in x × value in y over the
/// features of each term.
pub struct Feature<W> {
    /// What the transducer wrote.
    pub name: Vec<Symbol>,
    /// The total weight of the paths that wrote it.
    pub value: W,
    /// The weight that the kernel gives to this feature in any string.
    pub factor: W,
}

impl<W: Weight> Kernel<W> {
    /// Lists an operand's features term by term, and by name within each.
    pub fn features(&self, operand: &Operand<W>) -> Result<Vec<Feature<W>>> {
        let mut all = Vec::new();
        let mut add = |coefficient: &W, features: Vec<Feature<W>>| {
            for feature in features {
                all.push(Feature { factor: feature.factor.times(coefficient), ..feature });
            }
        };
        match self.shape() {
            KernelShape::Rational(machine) => {
                for (coefficient, term) in terms(machine) {
                    add(&coefficient, term_features(&term, operand)?);
                }
            }
            KernelShape::Sum(terms) => {
                for (coefficient, term) in terms {
                    add(coefficient, term.features(operand)?);
                }
            }
            KernelShape::BothWays(kernel, rewrite) => {
                let mut readings = Vec::new();
                for reading in kernel.both_ways(std::slice::from_ref(operand), rewrite)? {
                    readings.push(reading.automaton()?.into());
                }
                return kernel.features(&Operand::Automaton(StringMachine::sum(readings).build()?));
            }
            KernelShape::Hadamard(_)
            | KernelShape::Mapped(..)
            | KernelShape::Trees(_)
            | KernelShape::Moments(_) => {
                return Err(Failure::NoFeatures);
            }
        }
        Ok(all)
    }
}

/// Returns a term as T ∘ D ∘ T⁻¹ with a diagonal D. No other form gives each feature one factor.
pub fn diagonal_sandwich<W: Weight>(term: &StringMachine<W>) -> Result<Sandwich<W>> {
    let Some(sandwich) = Sandwich::of(term) else {
        let factors = Factors::of(term)?.filter(Factors::are_same).ok_or(Failure::NoFeatures)?;
        return Ok(Sandwich { coefficient: W::one(), outer: factors.right, middle: None });
    };
    if let Some(middle) = &sandwich.middle
        && !middle.is_acceptor()?
    {
        return Err(Failure::NoFeatures);
    }
    Ok(sandwich)
}

/// Lists an operand's features in one term, by name.
fn term_features<W: Weight>(
    term: &StringMachine<W>,
    operand: &Operand<W>,
) -> Result<Vec<Feature<W>>> {
    let Sandwich { coefficient, outer, middle } = diagonal_sandwich(term)?;
    let reader = Reader::new(&*outer.build()?)?;
    let mut forward = Forward::new(Budget::new(STEPS, &limits::FEATURE_VALUES));
    let values: Vec<_> = forward.run(&reader, operand)?.collect();

    let mut features = Vec::new();
    for (feature, value) in values {
        let mut name = forward.trie.spell(feature);
        let weight = match &middle {
            Some(diagonal) => diagonal.weigh_strings(&name, &name)?,
            None => W::one(),
        };
        let factor = weight.times(&coefficient);
        if !factor.is_zero() {
            Mark::make_plain(&mut name);
            features.push(Feature { name, value, factor });
        }
    }
    features.sort_by_cached_key(|feature| {
        feature.name.iter().map(|symbol| symbol.name()).collect::<Vec<_>>()
    });
    Ok(features)
}
