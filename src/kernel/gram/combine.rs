//! Engines made of other engines, and those that only adapt a general method.

use std::ops::Range;

use rayon::prelude::*;

use super::corpus::Corpus;
use super::plan::plan;
use super::underflow::narrowed;
use super::{Block, Data, Engine, Options};
use crate::base::{Failure, Result};
use crate::kernel::subtrees::Subtrees;
use crate::kernel::{Evaluator, Kernel, Operand};
use crate::trees::Tree;
use crate::weight::{Real, Weight, Wide};

pub fn values_of(
    engine: &dyn Engine,
    rows: Range<usize>,
    columns: Range<usize>,
) -> Result<Vec<f64>> {
    let mut values = vec![0.0; rows.len() * columns.len()];
    engine.add(1.0, &mut Block { rows, stride: columns.len(), columns, values: &mut values })?;
    Ok(values)
}

/// The diagonal of an engine that can take any operand as a column.
pub fn own_entries(engine: &dyn Engine, count: usize) -> Result<Vec<f64>> {
    (0..count).into_par_iter().map(|at| Ok(values_of(engine, at..at + 1, at..at + 1)?[0])).collect()
}

pub struct Sum(pub Vec<(f64, Box<dyn Engine>)>);

impl Engine for Sum {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        self.0.iter().try_for_each(|(coefficient, term)| term.add(scale * coefficient, block))
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        self.0.iter().try_fold(vec![0.0; count], |sums, (coefficient, term)| {
            Ok(sums
                .iter()
                .zip(term.diagonal(count)?)
                .map(|(sum, value)| sum + coefficient * value)
                .collect())
        })
    }
}

pub struct Hadamard(pub Vec<(Box<dyn Engine>, u32)>);

impl Engine for Hadamard {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let mut products = vec![scale; block.rows.len() * block.columns.len()];
        for (factor, power) in &self.0 {
            let values = values_of(&**factor, block.rows.clone(), block.columns.clone())?;
            (0..*power).for_each(|_| {
                products.iter_mut().zip(&values).for_each(|(product, value)| *product *= value)
            });
        }
        for (row, products) in block.rows.clone().zip(products.chunks_exact(block.columns.len())) {
            block.row(row).iter_mut().zip(products).for_each(|(value, product)| *value += product);
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        self.0.iter().try_fold(vec![1.0; count], |products, (factor, power)| {
            Ok(products
                .iter()
                .zip(factor.diagonal(count)?)
                .map(|(product, value)| product * value.powi(*power as i32))
                .collect())
        })
    }
}

/// Sums blocks of two by two of an engine whose operands come in pairs.
pub struct BothWays {
    pub doubled: Box<dyn Engine>,
    pub kernel: Kernel<Real>,
    pub operands: Vec<Operand<Real>>,
}

impl Engine for BothWays {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        let double = |range: &Range<usize>| 2 * range.start..2 * range.end;
        let values = values_of(&*self.doubled, double(&block.rows), double(&block.columns))?;
        for (row, two_rows) in block.rows.clone().zip(values.chunks_exact(4 * block.columns.len()))
        {
            let (upper, lower) = two_rows.as_chunks::<2>().0.split_at(block.columns.len());
            for ((value, [a, b]), [c, d]) in block.row(row).iter_mut().zip(upper).zip(lower) {
                *value += scale * ((a + d) + (b + c));
            }
        }
        Ok(())
    }

    /// The doubled engine cannot compare two rows, or two columns, so small matrices along the
    /// diagonal are planned anew.
    fn diagonal(&self, _: usize) -> Result<Vec<f64>> {
        let own_sums = |operands: &[Operand<Real>]| {
            let data = Data::new(operands.to_vec(), None);
            let corpus = Corpus::new(&data, false, Options::default());
            let engine = (plan(&self.kernel, &corpus)?.build)(&corpus)?;
            (0..operands.len())
                .step_by(2)
                .map(|at| Ok(values_of(&*engine, at..at + 2, at..at + 2)?.iter().sum()))
                .collect()
        };
        Ok(self.operands.par_chunks(128).map(own_sums).collect::<Result<Vec<Vec<f64>>>>()?.concat())
    }
}

pub struct SharedSubtrees {
    pub decay: Real,
    pub subtrees: Subtrees,
    pub trees: Vec<Tree>,
}

impl Engine for SharedSubtrees {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        for row in block.rows.clone() {
            let values = self.subtrees.row(&self.decay, row, block.columns.clone());
            block
                .row(row)
                .iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += scale * value.0.to_f64());
        }
        Ok(())
    }

    fn diagonal(&self, _: usize) -> Result<Vec<f64>> {
        Ok(self
            .trees
            .par_iter()
            .map(|tree| Subtrees::pair(&self.decay, tree, tree).0.to_f64())
            .collect())
    }
}

/// One pair at a time, in the kernel's own arithmetic, which also does the normalizing.
pub struct Pairs<W> {
    evaluator: Evaluator<W>,
    scales: Option<Vec<Wide>>,
    /// Which values must fit `f64` with all their digits.
    pub checked: Checked,
}

/// The entries for which underflow is an error.
#[derive(Clone, Copy)]
pub enum Checked {
    /// None are checked, as for one term of a sum.
    None,
    /// Only K(x, x) is checked.
    Diagonal,
    /// Every entry is checked.
    All,
}

impl<W: Weight> Pairs<W> {
    pub fn new(evaluator: Evaluator<W>) -> Self {
        Self { evaluator, scales: None, checked: Checked::None }
    }

    /// Returns the operands whose K(x, x) is zero.
    pub fn normalize(&mut self, count: usize) -> Result<Vec<usize>> {
        let scale = |own: Wide| match own {
            _ if own.is_negative() => Err(Failure::NegativeNorm),
            _ if own.is_zero() || !own.is_finite() => Ok(Wide::ZERO),
            _ => Ok(own.powf(-0.5)),
        };
        let scales = (0..count)
            .into_par_iter()
            .map(|at| scale(self.value(at, at)?))
            .collect::<Result<_>>()?;
        let scales: &Vec<Wide> = self.scales.insert(scales);
        Ok((0..count).filter(|&at| scales[at].is_zero()).collect())
    }

    fn value(&self, row: usize, column: usize) -> Result<Wide> {
        Ok(self.evaluator.value(row, column)?.to_number().checked()?.to_wide())
    }
}

impl<W: Weight> Engine for Pairs<W> {
    fn add(&self, scale: f64, block: &mut Block) -> Result<()> {
        for (row, columns) in block.rows.clone().zip(std::iter::repeat(block.columns.clone())) {
            for (sum, column) in block.row(row).iter_mut().zip(columns) {
                let norm =
                    self.scales.as_ref().map_or(Wide::ONE, |scales| scales[row] * scales[column]);
                let value =
                    if norm.is_zero() { Wide::ZERO } else { self.value(row, column)? * norm };
                let is_checked = match self.checked {
                    Checked::None => false,
                    Checked::Diagonal => row == column,
                    Checked::All => true,
                };
                *sum += scale * if is_checked { narrowed(value)? } else { value.to_f64() };
            }
        }
        Ok(())
    }

    fn diagonal(&self, count: usize) -> Result<Vec<f64>> {
        own_entries(self, count)
    }
}
