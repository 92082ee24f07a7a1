//! Weighted sums Σᵢ aᵢ K(x, sᵢ) over fixed operands sᵢ, with those operands folded away.
//!
//! Where K is a dot product of finitely many features, the sum is one weight for each feature.
//! Folding is linear in the fixed operands, and a sum then costs time linear in x, however many of
//! them there were.

mod tables;
mod written;

use super::factors::{Factors, terms};
use super::{Kernel, KernelShape, Operand};
use crate::base::{Failure, Groups, Result};
use crate::strings::{Side, StringMachine};
use crate::weight::Real;
use tables::Tables;
pub use written::WeightedFeature;
use written::Written;

/// Several weighted sums over the same operands.
#[derive(Clone)]
pub struct Sums {
    pub operands: Vec<Operand<Real>>,
    /// For each operand, the sums that it is in and its coefficient there.
    pub coefficients: Groups<(u32, f64)>,
    pub count: usize,
}

impl Sums {
    pub fn scaled(&self, factor: impl Fn(usize) -> f64) -> Self {
        let factor = &factor;
        let scaled = self
            .coefficients
            .iter()
            .enumerate()
            .map(|(at, own)| own.iter().map(move |&(sum, a)| (sum, a * factor(at))));
        Self { coefficients: scaled.collect(), operands: self.operands.clone(), count: self.count }
    }

    /// Adds `value` times an operand's coefficients to one total for each sum.
    #[inline]
    pub fn add(&self, operand: usize, value: f64, totals: &mut [f64]) {
        self.coefficients[operand].iter().for_each(|&(sum, a)| totals[sum as usize] += a * value);
    }
}

/// Nanoseconds to add a weight to one of the sums.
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

enum Part {
    Constant(Vec<f64>),
    Tables(Box<Tables>),
    Written(Box<Written>),
    BothWays(Folded, Kernel<Real>, StringMachine<Real>),
}

pub struct Folded {
    parts: Vec<Part>,
    count: usize,
}

impl Folded {
    /// The kernel is symmetric.
    pub fn new(kernel: &Kernel<Real>, sums: &Sums, purpose: Purpose) -> Result<Self> {
        let mut parts = Vec::new();
        match kernel.shape() {
            KernelShape::Rational(machine) => {
                let terms = terms(machine);
                for (coefficient, term) in &terms {
                    let sums = sums.scaled(|_| coefficient.0.to_f64());
                    let most_time = || {
                        if let Purpose::Speed(all) = purpose {
                            all() / terms.len() as f64
                        } else {
                            f64::INFINITY
                        }
                    };
                    let tables = matches!(purpose, Purpose::Speed(_))
                        .then(|| Tables::new(term, &sums, &most_time))
                        .flatten();
                    parts.push(match tables {
                        Some(tables) => Part::Tables(tables.into()),
                        None => Part::Written(
                            Written::new(
                                &Factors::of(term)?.ok_or(Failure::NoFeatures)?,
                                &sums,
                                most_time(),
                            )?
                            .into(),
                        ),
                    });
                }
            }
            KernelShape::Sum(terms) => {
                for (coefficient, term) in terms {
                    parts.extend(
                        Self::new(term, &sums.scaled(|_| coefficient.0.to_f64()), purpose)?.parts,
                    );
                }
            }
            KernelShape::Hadamard(factors) if factors.is_empty() => {
                let mut totals = vec![0.0; sums.count];
                (0..sums.operands.len()).for_each(|operand| sums.add(operand, 1.0, &mut totals));
                parts.push(Part::Constant(totals));
            }
            KernelShape::BothWays(body, rewrite) => {
                let coefficients = sums
                    .coefficients
                    .iter()
                    .flat_map(|own| [own, own])
                    .map(|own| own.iter().copied())
                    .collect();
                let doubled = Sums {
                    operands: body.both_ways(&sums.operands, rewrite)?,
                    coefficients,
                    count: sums.count,
                };
                parts.push(Part::BothWays(
                    Self::new(body, &doubled, purpose)?,
                    body.clone(),
                    rewrite.clone(),
                ));
            }
            KernelShape::Hadamard(_) | KernelShape::SubsetTree(_) => {
                return Err(Failure::NoFeatures);
            }
        }
        Ok(Self { parts, count: sums.count })
    }

    /// Each sum for each operand in turn. Fails on operands that the fold cannot take, or only
    /// slowly.
    pub fn sums(&mut self, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; operands.len() * self.count];
        for part in &mut self.parts {
            match part {
                Part::Constant(values) => {
                    totals.chunks_mut(self.count).for_each(|totals| add_scaled(totals, 1.0, values))
                }
                Part::Tables(tables) => {
                    tables.add(operands, &mut totals).ok_or(Failure::NoFeatures)?
                }
                Part::Written(written) => written.add(operands, &mut totals)?,
                Part::BothWays(inner, body, rewrite) => {
                    for (way, values) in inner
                        .sums(&body.both_ways(operands, rewrite)?)?
                        .chunks(self.count)
                        .enumerate()
                    {
                        add_scaled(&mut totals[way / 2 * self.count..], 1.0, values);
                    }
                }
            }
        }
        Ok(totals)
    }

    /// The acceptor that gives each string one of the sums. The fold is for inspection.
    pub fn automaton(&self, sum: usize) -> Result<StringMachine<Real>> {
        let part = |part: &Part| match part {
            Part::Constant(values) => Ok(StringMachine::skip(Side::Input)
                .project(Side::Input)?
                .scale(Real::of(values[sum]))),
            Part::Tables(_) => Err(Failure::NoFeatures),
            Part::Written(written) => written.automaton(sum),
            Part::BothWays(inner, _, rewrite) => {
                let forward = inner.automaton(sum)?;
                let backward = rewrite.compose(&forward).project(Side::Input)?.reverse()?;
                Ok(StringMachine::sum(vec![forward, backward]))
            }
        };
        Ok(StringMachine::sum(self.parts.iter().map(part).collect::<Result<_>>()?))
    }

    /// For each term that has features, up to `count` of those that raise one of the sums most.
    pub fn heaviest(&self, sum: usize, count: usize) -> Vec<Vec<WeightedFeature>> {
        let part = |part: &Part| match part {
            Part::Constant(_) | Part::Tables(_) => Vec::new(),
            Part::Written(written) => vec![written.heaviest(sum, count)],
            Part::BothWays(inner, ..) => inner.heaviest(sum, count),
        };
        self.parts.iter().flat_map(part).collect()
    }
}

#[inline(always)]
fn add_scaled(totals: &mut [f64], factor: f64, values: &[f64]) {
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value);
}
