//! Weighted sums Σᵢ aᵢ K(x, sᵢ) over fixed operands sᵢ, with those operands folded away.
//!
//! Where K is a dot product of finitely many features, the sum is one weight for each feature.
//! Folding is linear in the fixed operands, and a sum then costs time linear in x, however many of
//! them there were.

mod heaviest;
mod masks;
mod stenciled;
mod tables;
mod written;

use super::factors::{Factors, terms};
use super::{Kernel, KernelShape, Operand};
use crate::base::{Failure, Groups, Result};
use crate::strings::{Side, StringMachine};
use crate::weight::Real;
pub use heaviest::WeightedFeature;
use stenciled::Stenciled;
use tables::Tables;
use written::Written;

/// Several weighted sums over the same operands.
#[derive(Clone)]
pub struct Sums {
    /// The fixed operands sᵢ.
    pub operands: Vec<Operand<Real>>,
    /// For each operand, the sums that it is in and its coefficient there.
    pub coefficients: Groups<(u32, f64)>,
    /// The number of sums.
    pub count: usize,
}

impl Sums {
    /// Returns the sums with each operand's coefficients multiplied by a factor of its own.
    pub fn scaled(&self, factor: impl Fn(usize) -> f64) -> Self {
        let mut scaled = self.clone();
        for operand in 0..scaled.coefficients.len() {
            for (_, coefficient) in &mut scaled.coefficients[operand] {
                *coefficient *= factor(operand);
            }
        }
        scaled
    }

    /// Adds `value` times an operand's coefficients to one total for each sum.
    #[inline]
    pub fn add(&self, operand: usize, value: f64, totals: &mut [f64]) {
        for &(sum, coefficient) in &self.coefficients[operand] {
            totals[sum as usize] += coefficient * value;
        }
    }

    /// Lists, for each sum, the operands that are in it with their coefficients.
    fn terms(&self) -> Groups<(u32, f64)> {
        let pairs = self.coefficients.pairs();
        let terms = pairs.map(|(operand, &(sum, factor))| (sum as usize, (operand as u32, factor)));
        Groups::collect(self.count, terms)
    }

    /// Returns the sums over both readings of each operand, which share its coefficients.
    fn both_ways(&self, body: &Kernel<Real>, rewrite: &StringMachine<Real>) -> Result<Self> {
        let mut coefficients = Groups::default();
        for own in self.coefficients.iter() {
            coefficients.push(own.iter().copied());
            coefficients.push(own.iter().copied());
        }
        let operands = body.both_ways(&self.operands, rewrite)?;
        Ok(Self { operands, coefficients, count: self.count })
    }
}

/// The nanoseconds that it takes to add a weight to one of the sums.
const WEIGHT_COST: f64 = 0.4;

/// What a fold is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Listing its features, or building its automaton.
    Inspection,
    /// Computing sums. The fold fails unless one operand takes fewer nanoseconds than this function
    /// gives.
    Speed(&'a dyn Fn() -> f64),
}

/// The fold of one term of a kernel.
enum Part {
    /// A constant term, with its value in each sum.
    Constant(Vec<f64>),
    /// A term that compares windows over a small alphabet.
    Tables(Box<Tables>),
    /// A term with many stencils over a small alphabet, which is only inspected.
    Stenciled(Box<Stenciled>),
    /// Any other term that has features.
    Written(Box<Written>),
    /// A term that is summed over both readings of its operands.
    BothWays {
        /// The fold of `body` over both readings of the fixed operands.
        inner: Folded,
        /// The kernel that compares the readings.
        body: Kernel<Real>,
        /// The transducer that gives the other reading.
        rewrite: StringMachine<Real>,
    },
}

impl Part {
    /// Folds one term of a rational kernel, whose `term_count` terms share the time evenly.
    fn rational(
        term: &StringMachine<Real>,
        sums: &Sums,
        purpose: Purpose,
        term_count: usize,
    ) -> Result<Self> {
        let most_time = || match purpose {
            Purpose::Speed(time) => time() / term_count as f64,
            Purpose::Inspection => f64::INFINITY,
        };
        // Tables are the faster, but they do not know what the kernel writes.
        if matches!(purpose, Purpose::Speed(_))
            && let Some(tables) = Tables::new(term, sums, &most_time)
        {
            return Ok(Self::Tables(Box::new(tables)));
        }
        let is_inspected = matches!(purpose, Purpose::Inspection);
        if is_inspected && let Some(stenciled) = Stenciled::new(term, sums)? {
            return Ok(Self::Stenciled(Box::new(stenciled)));
        }
        let factors = Factors::of(term)?.ok_or(Failure::NoFeatures)?;
        match Written::new(&factors, sums, most_time()) {
            Ok(written) => Ok(Self::Written(Box::new(written))),
            // A window may be near to infinitely many others, and still have a weight of its own.
            Err(failure @ Failure::Infinite(_)) if is_inspected => {
                Ok(Self::Tables(Box::new(Tables::smoothed(term, sums).ok_or(failure)?)))
            }
            Err(failure) => Err(failure),
        }
    }

    /// Returns the acceptor that gives each string this part of one of the sums.
    fn automaton(&self, sum: usize) -> Result<StringMachine<Real>> {
        match self {
            Self::Constant(values) => {
                let any_string = StringMachine::skip(Side::Input).project(Side::Input)?;
                Ok(any_string.scale(Real::of(values[sum])))
            }
            Self::Tables(_) => {
                Err(Failure::Infinite("windows near each one, so this model has no acceptor"))
            }
            Self::Stenciled(stenciled) => stenciled.automaton(sum),
            Self::Written(written) => written.automaton(sum),
            Self::BothWays { inner, rewrite, .. } => {
                let forward = inner.automaton(sum)?;
                let backward = rewrite.compose(&forward).project(Side::Input)?.reverse()?;
                Ok(StringMachine::sum(vec![forward, backward]))
            }
        }
    }
}

/// Some sums, with their fixed operands folded away.
pub struct Folded {
    /// The folds of the kernel's terms, whose values add up.
    parts: Vec<Part>,
    /// The number of sums.
    count: usize,
}

impl Folded {
    /// Folds some sums of a symmetric kernel.
    pub fn new(kernel: &Kernel<Real>, sums: &Sums, purpose: Purpose) -> Result<Self> {
        debug_assert_eq!(sums.coefficients.len(), sums.operands.len());
        let times = |coefficient: &Real| sums.scaled(|_| coefficient.0.to_f64());
        let mut parts = Vec::new();
        match kernel.shape() {
            KernelShape::Rational(machine) => {
                let terms = terms(machine);
                for (coefficient, term) in &terms {
                    parts.push(Part::rational(term, &times(coefficient), purpose, terms.len())?);
                }
            }
            KernelShape::Sum(terms) => {
                for (coefficient, term) in terms {
                    parts.extend(Self::new(term, &times(coefficient), purpose)?.parts);
                }
            }
            KernelShape::Hadamard(factors) if factors.is_empty() => {
                let mut totals = vec![0.0; sums.count];
                for operand in 0..sums.operands.len() {
                    sums.add(operand, 1.0, &mut totals);
                }
                parts.push(Part::Constant(totals));
            }
            KernelShape::BothWays(body, rewrite) => {
                let inner = Self::new(body, &sums.both_ways(body, rewrite)?, purpose)?;
                parts.push(Part::BothWays { inner, body: body.clone(), rewrite: rewrite.clone() });
            }
            KernelShape::Hadamard(_)
            | KernelShape::Mapped(..)
            | KernelShape::Trees(_)
            | KernelShape::Moments(_) => {
                return Err(Failure::NoFeatures);
            }
        }
        Ok(Self { parts, count: sums.count })
    }

    /// Returns each sum for each operand in turn. Fails on operands that the fold cannot take, or
    /// only slowly.
    pub fn sums(&mut self, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; operands.len() * self.count];
        for part in &mut self.parts {
            match part {
                Part::Constant(values) => {
                    for own in totals.chunks_mut(self.count) {
                        add_scaled(own, 1.0, values);
                    }
                }
                Part::Tables(tables) => {
                    tables.add(operands, &mut totals).ok_or(Failure::NoFeatures)?;
                }
                Part::Stenciled(_) => return Err(Failure::NoFeatures),
                Part::Written(written) => written.add(operands, &mut totals)?,
                Part::BothWays { inner, body, rewrite } => {
                    let doubled = inner.sums(&body.both_ways(operands, rewrite)?)?;
                    for (reading, values) in doubled.chunks(self.count).enumerate() {
                        add_scaled(&mut totals[reading / 2 * self.count..], 1.0, values);
                    }
                }
            }
        }
        Ok(totals)
    }

    /// Returns the acceptor that gives each string one of the sums. The fold is for inspection.
    pub fn automaton(&self, sum: usize) -> Result<StringMachine<Real>> {
        let parts = self.parts.iter().map(|part| part.automaton(sum)).collect::<Result<_>>()?;
        Ok(StringMachine::sum(parts))
    }

    /// Lists, for each term that has features, up to `count` of those that raise one of the sums
    /// most.
    pub fn heaviest(&self, sum: usize, count: usize) -> Vec<Vec<WeightedFeature>> {
        let mut lists = Vec::new();
        for part in &self.parts {
            match part {
                Part::Constant(_) => {}
                Part::Tables(tables) => lists.push(tables.heaviest(sum, count)),
                Part::Stenciled(stenciled) => lists.push(stenciled.heaviest(sum, count)),
                Part::Written(written) => lists.push(written.heaviest(sum, count)),
                Part::BothWays { inner, .. } => lists.extend(inner.heaviest(sum, count)),
            }
        }
        lists
    }
}

/// Adds a multiple of some values to some totals, as far as the shorter of the two goes.
#[inline(always)]
fn add_scaled(totals: &mut [f64], factor: f64, values: &[f64]) {
    for (total, value) in totals.iter_mut().zip(values) {
        *total += factor * value;
    }
}
