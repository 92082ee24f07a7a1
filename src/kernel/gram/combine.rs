//! Engines made of other engines.

use std::ops::Range;

use rayon::prelude::*;

use super::corpus::Corpus;
use super::data::Data;
use super::engine::{Block, Engine, values_of};
use super::options::Options;
use crate::base::Result;
use crate::kernel::Operand;
use crate::weight::Real;

/// A weighted sum of kernels.
pub struct Sum {
    /// The engine of each term.
    pub terms: Vec<Box<dyn Engine>>,
    /// The coefficient of each term.
    pub coefficients: Vec<f64>,
}

impl Engine for Sum {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        debug_assert_eq!(self.terms.len(), self.coefficients.len());
        for (term, coefficient) in self.terms.iter().zip(&self.coefficients) {
            term.add(scale * coefficient, block)?;
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; count];
        for (term, coefficient) in self.terms.iter().zip(&self.coefficients) {
            for (sum, value) in sums.iter_mut().zip(term.diagonal(count)?) {
                *sum += coefficient * value;
            }
        }
        Ok(sums)
    }
}

/// A pointwise product of powers of kernels.
pub struct Hadamard {
    /// The engine of each factor.
    pub factors: Vec<Box<dyn Engine>>,
    /// The power of each factor.
    pub powers: Vec<u32>,
}

impl Engine for Hadamard {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        debug_assert_eq!(self.factors.len(), self.powers.len());
        let mut products = vec![scale; block.rows.len() * block.columns.len()];
        for (factor, &power) in self.factors.iter().zip(&self.powers) {
            let values = values_of(&**factor, block.rows.clone(), block.columns.clone())?;
            for _ in 0..power {
                for (product, value) in products.iter_mut().zip(&values) {
                    *product *= value;
                }
            }
        }

        for (row, products) in block.rows.clone().zip(products.chunks_exact(block.columns.len())) {
            for (value, product) in block.row(row).iter_mut().zip(products) {
                *value += product;
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        let mut products = vec![1.0; count];
        for (factor, &power) in self.factors.iter().zip(&self.powers) {
            for (product, value) in products.iter_mut().zip(factor.diagonal(count)?) {
                *product *= value.powi(power as i32);
            }
        }
        Ok(products)
    }
}

/// A function that prepares one kernel for any data.
pub type EngineFor = Box<dyn Fn(&Corpus) -> Result<Box<dyn Engine>> + Send + Sync>;

/// A kernel summed over both readings of each operand, such as the two strands of DNA. An entry is
/// the sum of a square of two by two in the matrix of the readings.
pub struct BothWays {
    /// The engine for the matrix of the readings.
    pub doubled: Box<dyn Engine>,
    /// The readings: each operand, followed by its other one.
    pub operands: Vec<Operand<Real>>,
    /// The preparation of the inner kernel for other data.
    pub engine_for: EngineFor,
}

impl BothWays {
    /// The number of readings in each of the small matrices along the diagonal.
    const READINGS_AT_ONCE: usize = 128;

    /// Returns K(x, x) for the operands of some readings.
    fn own_sums(&self, readings: &[Operand<Real>]) -> Result<Vec<f64>> {
        debug_assert!(readings.len().is_multiple_of(2));
        let data = Data::new(readings.to_vec(), None);
        let engine = (self.engine_for)(&Corpus::new(&data, false, Options::default()))?;
        let mut sums = Vec::new();
        for at in (0..readings.len()).step_by(2) {
            sums.push(values_of(&*engine, at..at + 2, at..at + 2)?.iter().sum());
        }
        Ok(sums)
    }
}

impl Engine for BothWays {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let double = |range: &Range<usize>| 2 * range.start..2 * range.end;
        let values = values_of(&*self.doubled, double(&block.rows), double(&block.columns))?;

        let width = block.columns.len();
        for (row, two_rows) in block.rows.clone().zip(values.chunks_exact(4 * width)) {
            let (upper, lower) = two_rows.as_chunks::<2>().0.split_at(width);
            for ((value, upper), lower) in block.row(row).iter_mut().zip(upper).zip(lower) {
                // In this order, a square and its transpose have the same sum to the bit.
                *value += scale * ((upper[0] + lower[1]) + (upper[1] + lower[0]));
            }
        }
        Ok(())
    }

    /// The doubled engine cannot compare two rows, or two columns, so small matrices along the
    /// diagonal get engines of their own.
    fn diagonal(&self, _: usize) -> Result<Vec<f64>> {
        let chunks = self.operands.par_chunks(Self::READINGS_AT_ONCE);
        let sums: Vec<_> = chunks.map(|readings| self.own_sums(readings)).collect::<Result<_>>()?;
        Ok(sums.concat())
    }
}
