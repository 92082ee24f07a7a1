//! Kernel values in any semiring and any arithmetic. [`super::gram`] is the fast way for floating
//! `real`.

use rayon::prelude::*;

use super::factors::{Factors, is_symmetric, terms};
use super::features::{Readers, Vectors};
use super::{Function, Kernel, KernelShape, Operand, TreeKernel};
use crate::base::{Result, deep, limits};
use crate::strings::StringMachine;
use crate::weight::Weight;

/// A kernel made ready for pairs from one list of operands.
pub struct Evaluator<W> {
    /// The operands, which rows and columns both number.
    operands: Vec<Operand<W>>,
    /// How a value is computed.
    method: Method<W>,
}

/// How one part of a kernel is evaluated.
enum Method<W> {
    /// The machine is composed with both operands.
    Compose(StringMachine<W>),
    /// The value is a dot product. These are the vectors of the left and, if it is another, of the
    /// right factor, sorted by feature.
    Features(Vec<Vectors<W>>),
    /// The values of some terms are added, each times its coefficient.
    Sum(Vec<(W, Method<W>)>),
    /// The values of some factors are multiplied, each to its power.
    Hadamard(Vec<(Method<W>, u32)>),
    /// Four values are added, from an evaluator that has both readings of each operand.
    BothWays(Box<Evaluator<W>>),
    /// A function is applied to a part's values. It comes with each operand's K(x, x), if it needs
    /// those.
    Mapped(Box<Method<W>>, Function<W>, Vec<W>),
    /// Common fragments of two trees are counted.
    Trees(TreeKernel<W>),
}

/// Below this many pairs of positions, nothing is worth preparing.
const FEW_CELLS: usize = 1_000;

impl<W: Weight> Evaluator<W> {
    /// Prepares a kernel. `cells` is the number of pairs of positions that composing all wanted
    /// pairs would visit. Features are used where listing them takes fewer steps than that.
    pub fn new(kernel: &Kernel<W>, operands: Vec<Operand<W>>, cells: usize) -> Result<Self> {
        Ok(Self { method: Method::new(kernel, &operands, cells)?, operands })
    }

    /// Prepares a kernel for all pairs of the operands.
    pub fn for_all(kernel: &Kernel<W>, operands: Vec<Operand<W>>) -> Result<Self> {
        let size = Operand::positions(&operands);
        Self::new(kernel, operands, size.saturating_mul(size))
    }

    /// Returns the kernel's value for two of the operands.
    pub fn value(&self, row: usize, column: usize) -> Result<W> {
        limits::proceed()?;
        self.method.value(&self.operands, row, column)
    }
}

impl<W: Weight> Method<W> {
    /// Chooses a method for each part of a kernel.
    fn new(kernel: &Kernel<W>, operands: &[Operand<W>], cells: usize) -> Result<Self> {
        let inner = |kernel| deep(|| Self::new(kernel, operands, cells));
        Ok(match kernel.shape() {
            KernelShape::Rational(machine) if !machine.has_composition() => {
                Self::Compose(machine.clone())
            }
            KernelShape::Rational(machine) => {
                let mut methods = Vec::new();
                for (coefficient, term) in terms(machine) {
                    methods.push((coefficient, Self::rational(term, operands, cells)?));
                }
                Self::Sum(methods)
            }
            KernelShape::Sum(terms) => {
                let mut methods = Vec::new();
                for (coefficient, term) in terms {
                    methods.push((coefficient.clone(), inner(term)?));
                }
                Self::Sum(methods)
            }
            KernelShape::Hadamard(factors) => {
                let mut methods = Vec::new();
                for (factor, power) in factors {
                    methods.push((inner(factor)?, *power));
                }
                Self::Hadamard(methods)
            }
            KernelShape::BothWays(kernel, rewrite) => {
                let doubled = kernel.both_ways(operands, rewrite)?;
                Self::BothWays(Box::new(Evaluator::new(kernel, doubled, cells.saturating_mul(4))?))
            }
            KernelShape::Mapped(kernel, function) => {
                let body = inner(kernel)?;
                let mut own_values = vec![W::zero(); operands.len()];
                if function.needs_own_values() {
                    for (at, own) in own_values.iter_mut().enumerate() {
                        *own = body.value(operands, at, at)?;
                    }
                }
                Self::Mapped(Box::new(body), function.clone(), own_values)
            }
            KernelShape::Trees(trees) => Self::Trees(trees.clone()),
        })
    }

    /// Chooses between composition and features for one term of a rational kernel.
    fn rational(machine: StringMachine<W>, operands: &[Operand<W>], cells: usize) -> Result<Self> {
        if cells < FEW_CELLS && machine.build_if_small()?.is_some() {
            return Ok(Self::Compose(machine));
        }
        if let Some(factors) = Factors::of(&machine)?
            && let Some(sides) = sorted_features(&factors, operands, cells)
        {
            return Ok(Self::Features(sides));
        }
        Ok(Self::Compose(machine))
    }

    /// Returns this part's value for two of the operands.
    fn value(&self, operands: &[Operand<W>], row: usize, column: usize) -> Result<W> {
        let x = &operands[row];
        let y = &operands[column];
        let inner = |method: &Self| deep(|| method.value(operands, row, column));
        match self {
            Self::Compose(machine) => match (x.as_string(), y.as_string()) {
                (Some(x), Some(y)) => machine.weigh_strings(x, y),
                _ => machine.weigh_automata(&*x.automaton()?, &*y.automaton()?),
            },
            Self::Features(sides) => Ok(dot(&sides[0][row], &sides[sides.len() - 1][column])),
            Self::Sum(terms) => {
                let mut sum = W::zero();
                for (coefficient, term) in terms {
                    sum = sum.plus(&coefficient.times(&inner(term)?));
                }
                Ok(sum)
            }
            Self::Hadamard(factors) => {
                let mut product = W::one();
                for (factor, power) in factors {
                    let value = inner(factor)?;
                    for _ in 0..*power {
                        product = product.times(&value);
                    }
                }
                Ok(product)
            }
            Self::BothWays(doubled) => {
                let mut sum = W::zero();
                for row in [2 * row, 2 * row + 1] {
                    for column in [2 * column, 2 * column + 1] {
                        sum = sum.plus(&doubled.value(row, column)?);
                    }
                }
                Ok(sum)
            }
            Self::Mapped(body, function, own_values) => {
                function.apply(&inner(body)?, &own_values[row], &own_values[column])
            }
            Self::Trees(trees) => Ok(trees.pair(x.tree()?, y.tree()?)),
        }
    }
}

/// Lists each factor's vectors, sorted by feature, unless that fails or takes longer than visiting
/// `cells` pairs of positions.
fn sorted_features<W: Weight>(
    factors: &Factors<W>,
    operands: &[Operand<W>],
    cells: usize,
) -> Option<Vec<Vectors<W>>> {
    let states = factors.right.build_if_small().ok()??.state_count();
    let readers = Readers::new(factors).ok()?;
    let work = 2 * cells / Operand::positions(operands).max(1) + 4 * states;
    let (mut sides, _) = readers.extract(operands, work, |value| value).ok()?;
    for vectors in &mut sides {
        for operand in 0..vectors.len() {
            vectors[operand].sort_unstable_by_key(|(feature, _)| *feature);
        }
    }
    Some(sides)
}

/// Returns the dot product of two sparse vectors that are sorted by feature.
fn dot<W: Weight>(left: &[(u32, W)], right: &[(u32, W)]) -> W {
    let mut sum = W::zero();
    let mut right = right.iter().peekable();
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
    /// Tells whether the expression shows that K(x, y) = K(y, x).
    pub fn is_symmetric(&self) -> bool {
        self.machines().into_iter().all(is_symmetric)
    }

    /// Returns the values of all pairs, row by row.
    pub fn matrix(&self, operands: Vec<Operand<W>>) -> Result<Vec<Vec<W>>> {
        let size = operands.len();
        let is_symmetric = self.is_symmetric();
        let evaluator = Evaluator::for_all(self, operands)?;
        let row = |row: usize| {
            let width = if is_symmetric { row + 1 } else { size };
            (0..width).map(|column| evaluator.value(row, column)).collect()
        };
        let mut rows: Vec<Vec<W>> = (0..size).into_par_iter().map(row).collect::<Result<_>>()?;

        // What a row of a symmetric matrix lacks is in the column below its diagonal.
        for row in 0..size {
            let mirrored: Vec<W> =
                rows[rows[row].len()..].iter().map(|below| below[row].clone()).collect();
            rows[row].extend(mirrored);
        }
        Ok(rows)
    }
}
