//! Kernel values in any semiring and any arithmetic. [`super::gram`] is the fast way for floating
//! `real`.

use rayon::prelude::*;

use super::factors::{Factors, is_symmetric, terms};
use super::features::{Readers, Vectors};
use super::subtrees::Subtrees;
use super::{Kernel, KernelShape, Operand};
use crate::base::{Result, deep, limits};
use crate::strings::StringMachine;
use crate::weight::Weight;

/// A kernel made ready for pairs from one list of operands.
pub struct Evaluator<W> {
    operands: Vec<Operand<W>>,
    method: Method<W>,
}

enum Method<W> {
    /// Three-way composition.
    Compose(StringMachine<W>),
    /// The vectors of the left and, if it is another, of the right factor, sorted by feature.
    Features(Vec<Vectors<W>>),
    Sum(Vec<(W, Method<W>)>),
    Hadamard(Vec<(Method<W>, u32)>),
    BothWays(Box<Evaluator<W>>),
    SubsetTree(W),
}

/// Below this many pairs of positions, nothing is worth preparing.
const FEW_CELLS: usize = 1_000;

impl<W: Weight> Evaluator<W> {
    /// `cells` is the number of pairs of positions that composing all wanted pairs would visit.
    /// Features are used where listing them takes fewer steps than that.
    pub fn new(kernel: &Kernel<W>, operands: Vec<Operand<W>>, cells: usize) -> Result<Self> {
        Ok(Self { method: Method::new(kernel, &operands, cells)?, operands })
    }

    /// For all pairs of the operands.
    pub fn for_all(kernel: &Kernel<W>, operands: Vec<Operand<W>>) -> Result<Self> {
        let size = Operand::positions(&operands);
        Self::new(kernel, operands, size.saturating_mul(size))
    }

    pub fn value(&self, row: usize, column: usize) -> Result<W> {
        limits::proceed()?;
        self.method.value(&self.operands, row, column)
    }
}

impl<W: Weight> Method<W> {
    fn new(kernel: &Kernel<W>, operands: &[Operand<W>], cells: usize) -> Result<Self> {
        let inner = |kernel| deep(|| Self::new(kernel, operands, cells));
        Ok(match kernel.shape() {
            KernelShape::Rational(machine) if !machine.has_composition() => {
                Self::Compose(machine.clone())
            }
            KernelShape::Rational(machine) => {
                let term =
                    |(coefficient, term)| Ok((coefficient, Self::rational(term, operands, cells)?));
                Self::Sum(terms(machine).into_iter().map(term).collect::<Result<_>>()?)
            }
            KernelShape::Sum(terms) => Self::Sum(
                terms
                    .iter()
                    .map(|(c, term)| Ok((c.clone(), inner(term)?)))
                    .collect::<Result<_>>()?,
            ),
            KernelShape::Hadamard(factors) => Self::Hadamard(
                factors
                    .iter()
                    .map(|(factor, power)| Ok((inner(factor)?, *power)))
                    .collect::<Result<_>>()?,
            ),
            KernelShape::BothWays(kernel, rewrite) => Self::BothWays(Box::new(Evaluator::new(
                kernel,
                kernel.both_ways(operands, rewrite)?,
                cells.saturating_mul(4),
            )?)),
            KernelShape::SubsetTree(decay) => Self::SubsetTree(decay.clone()),
        })
    }

    fn rational(machine: StringMachine<W>, operands: &[Operand<W>], cells: usize) -> Result<Self> {
        if cells < FEW_CELLS && machine.build_if_small()?.is_some() {
            return Ok(Self::Compose(machine));
        }
        let size = Operand::positions(operands);
        let features = |factors: Factors<W>| {
            let states = factors.right.build_if_small().ok()??.state_count();
            Readers::new(&factors)
                .and_then(|readers| {
                    readers.extract(operands, 2 * cells / size.max(1) + 4 * states, |value| value)
                })
                .ok()
        };
        let Some((mut sides, _)) = Factors::of(&machine)?.and_then(features) else {
            return Ok(Self::Compose(machine));
        };
        sides.iter_mut().for_each(|vectors| {
            (0..vectors.len())
                .for_each(|at| vectors[at].sort_unstable_by_key(|(feature, _)| *feature))
        });
        Ok(Self::Features(sides))
    }

    fn value(&self, operands: &[Operand<W>], row: usize, column: usize) -> Result<W> {
        let (x, y) = (&operands[row], &operands[column]);
        let inner = |method: &Self| deep(|| method.value(operands, row, column));
        match self {
            Self::Compose(machine) => match (x.as_string(), y.as_string()) {
                (Some(x), Some(y)) => machine.weigh_strings(x, y),
                _ => machine.weigh_automata(&*x.automaton()?, &*y.automaton()?),
            },
            Self::Features(sides) => Ok(dot(&sides[0][row], &sides[sides.len() - 1][column])),
            Self::Sum(terms) => terms
                .iter()
                .try_fold(W::zero(), |sum, (c, term)| Ok(sum.plus(&c.times(&inner(term)?)))),
            Self::Hadamard(factors) => {
                factors.iter().try_fold(W::one(), |product, (factor, power)| {
                    let value = inner(factor)?;
                    Ok((0..*power).fold(product, |product, _| product.times(&value)))
                })
            }
            Self::BothWays(doubled) => (0..4).try_fold(W::zero(), |sum, way| {
                Ok(sum.plus(&doubled.value(2 * row + way / 2, 2 * column + way % 2)?))
            }),
            Self::SubsetTree(decay) => Ok(Subtrees::pair(decay, x.tree()?, y.tree()?)),
        }
    }
}

fn dot<W: Weight>(left: &[(u32, W)], right: &[(u32, W)]) -> W {
    let (mut sum, mut right) = (W::zero(), right.iter().peekable());
    for (feature, value) in left {
        while let Some((other, factor)) = right.next_if(|(other, _)| other <= feature) {
            if other == feature {
                sum.add(&value.times(factor));
            }
        }
    }
    sum
}

impl<W: Weight> Kernel<W> {
    /// Whether the expression shows that K(x, y) = K(y, x).
    pub fn is_symmetric(&self) -> bool {
        self.machines().into_iter().all(is_symmetric)
    }

    /// The values of all pairs.
    pub fn matrix(&self, operands: Vec<Operand<W>>) -> Result<Vec<Vec<W>>> {
        let (size, symmetric) = (operands.len(), self.is_symmetric());
        let evaluator = Evaluator::for_all(self, operands)?;
        let row = |row: usize| {
            (0..if symmetric { row + 1 } else { size })
                .map(|column| evaluator.value(row, column))
                .collect()
        };
        let mut rows: Vec<Vec<W>> = (0..size).into_par_iter().map(row).collect::<Result<_>>()?;
        for row in 0..size {
            let mirrored: Vec<W> =
                rows[rows[row].len()..].iter().map(|below| below[row].clone()).collect();
            rows[row].extend(mirrored);
        }
        Ok(rows)
    }
}
