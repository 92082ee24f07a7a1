//! A kernel as a flat sum, each of whose terms is one machine or a constant.

use std::borrow::Cow;

use super::factors::terms;
use super::mirror::Mirror;
use super::{Kernel, KernelShape, Operand};
use crate::base::{Failure, Result, deep};
use crate::strings::StringMachine;
use crate::symbol::Symbol;
use crate::weight::Real;

/// One term of a kernel.
#[derive(Clone)]
pub struct Summand {
    /// The factor of its values.
    pub coefficient: f64,
    /// The machine that compares two readings. A constant has none.
    pub machine: Option<StringMachine<Real>>,
    /// Each sum over both ways that it stands in, from the outermost, as its body and its rewrite.
    both_ways: Vec<(Kernel<Real>, StringMachine<Real>)>,
}

impl Summand {
    /// Lists the terms of a kernel, unless one is neither a machine nor a constant.
    pub fn all_of(kernel: &Kernel<Real>) -> Result<Vec<Self>> {
        let plain = |coefficient, machine| Self { coefficient, machine, both_ways: Vec::new() };
        let mut summands = Vec::new();
        match kernel.shape() {
            KernelShape::Rational(machine) => {
                for (coefficient, term) in terms(machine) {
                    summands.push(plain(coefficient.0.to_f64(), Some(term)));
                }
            }
            KernelShape::Sum(terms) => {
                for (coefficient, term) in terms {
                    for mut summand in deep(|| Self::all_of(term))? {
                        summand.coefficient *= coefficient.0.to_f64();
                        summands.push(summand);
                    }
                }
            }
            KernelShape::Hadamard(factors) if factors.is_empty() => summands.push(plain(1.0, None)),
            KernelShape::BothWays(body, rewrite) => {
                for mut summand in deep(|| Self::all_of(body))? {
                    summand.both_ways.insert(0, (body.clone(), rewrite.clone()));
                    summands.push(summand);
                }
            }
            _ => return Err(Failure::NoFeatures),
        }
        summands.retain(|summand| summand.coefficient != 0.0);
        Ok(summands)
    }

    /// Returns the number of readings that each operand has.
    pub fn reading_count(&self) -> usize {
        1 << self.both_ways.len()
    }

    /// Lists the readings of each operand in turn. The term sums over all pairs of readings.
    pub fn readings<'a>(&self, operands: &'a [Operand<Real>]) -> Result<Cow<'a, [Operand<Real>]>> {
        let mut readings = Cow::Borrowed(operands);
        for (body, rewrite) in &self.both_ways {
            readings = body.both_ways(&readings, rewrite)?.into();
        }
        Ok(readings)
    }

    /// Lists the readings of one string, if each rewrite is a [`Mirror`] that replaces all its
    /// symbols. Unlike [`Self::readings`], this never builds an automaton.
    pub fn mirrored<'a>(&self, string: &'a [Symbol]) -> Result<Option<Vec<Cow<'a, [Symbol]>>>> {
        let mut readings = vec![Cow::Borrowed(string)];
        for (_, rewrite) in &self.both_ways {
            let Some(mirror) = Mirror::of(rewrite)? else { return Ok(None) };
            for at in 0..readings.len() {
                let Some(other) = mirror.other_reading(&readings[at]) else { return Ok(None) };
                readings.push(other.into());
            }
        }
        Ok(Some(readings))
    }
}
