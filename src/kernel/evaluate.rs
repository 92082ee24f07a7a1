//! Kernel values in any semiring and any arithmetic. [`super::gram`] has the fast ways for floating
//! weights, and gives some of them to an evaluator as shortcuts.

use rayon::prelude::*;

use super::factors::{Factors, is_symmetric, terms};
use super::features::{Readers, Vectors};
use super::{Function, Kernel, KernelShape, Operand, Sides, TreeKernel};
use crate::base::{Result, deep, limits};
use crate::strings::StringMachine;
use crate::weight::{Number, Weight, Wide};

/// A machine's values on a list of operands, which is faster for many pairs at once.
pub trait Weigher: Send + Sync {
    /// Returns the value of each row with each column, row by row. An entry's bits must not depend
    /// on the others that are asked for.
    fn weigh(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<Wide>>;
}

/// A faster way to compute one machine of a kernel than composing it with each pair.
pub struct Shortcut {
    /// The source of the numbers that the machine's weights are written as.
    pub weigher: Box<dyn Weigher>,
    /// Its description for the user.
    pub lines: Vec<String>,
    /// The estimated nanoseconds for one pair of operands.
    pub pair_cost: f64,
    /// The estimated nanoseconds for the whole matrix.
    pub cost: f64,
    /// Whether the user asked for it, so that it is taken at any cost.
    pub is_forced: bool,
}

/// A function that may know a shortcut for a machine on some operands.
pub type FindShortcut<'a, W> = &'a dyn Fn(&StringMachine<W>, &[Operand<W>]) -> Option<Shortcut>;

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
    /// The values are computed a block at a time.
    Shortcut(Shortcut),
    /// The value is a dot product of these vectors, which are sorted by feature.
    Features(Sides<Vectors<W>>),
    /// The values of some terms are added, each times its coefficient.
    Sum(Vec<(W, Method<W>)>),
    /// The values of some factors are multiplied, each to its power.
    Hadamard(Vec<(Method<W>, u32)>),
    /// Four values are added, from an evaluator that has both readings of each operand.
    BothWays(Box<Evaluator<W>>),
    /// A function is applied to a part's values.
    Mapped {
        /// The part.
        body: Box<Method<W>>,
        /// The function.
        function: Function<W>,
        /// The part's K(x, x) for each operand, or zeros if the function does not need those.
        own_values: Vec<W>,
    },
    /// Common fragments of two trees are counted.
    Trees(TreeKernel<W>),
}

/// Below this many pairs of positions, nothing is worth preparing.
const FEW_CELLS: usize = 1_000;
/// The nanoseconds for the steps in listing features that one pair of positions allows.
const LISTING_COST: f64 = 200.0;
/// The nanoseconds for each feature of a pair in their dot product.
const DOT_COST: f64 = 3.0;

impl<W: Weight> Evaluator<W> {
    /// Prepares a kernel. `cells` is the number of pairs of positions that composing all wanted
    /// pairs would visit. Features are used where listing them takes fewer steps than that.
    pub fn new(kernel: &Kernel<W>, operands: Vec<Operand<W>>, cells: usize) -> Result<Self> {
        Self::with_shortcuts(kernel, operands, cells, &|_, _| None)
    }

    /// Does the same, and takes the shortcuts that are found wherever features are no faster.
    pub fn with_shortcuts(
        kernel: &Kernel<W>,
        operands: Vec<Operand<W>>,
        cells: usize,
        find: FindShortcut<W>,
    ) -> Result<Self> {
        Ok(Self { method: Method::new(kernel, &operands, cells, find)?, operands })
    }

    /// Prepares a kernel for all pairs of the operands.
    pub fn for_all(kernel: &Kernel<W>, operands: Vec<Operand<W>>) -> Result<Self> {
        let size = Operand::positions(&operands);
        Self::new(kernel, operands, size.saturating_mul(size))
    }

    /// Returns the kernel's value for two of the operands.
    pub fn value(&self, row: usize, column: usize) -> Result<W> {
        Ok(self.block(&[row], &[column])?.swap_remove(0))
    }

    /// Returns the kernel's value for each of some operands with each of some others, row by row.
    pub fn block(&self, rows: &[usize], columns: &[usize]) -> Result<Vec<W>> {
        self.method.block(&self.operands, rows, columns)
    }

    /// Lists, for each part that is computed on its own, its shortcut if it takes one.
    pub fn shortcuts(&self) -> Vec<Option<&Shortcut>> {
        let mut found = Vec::new();
        let mut pending = vec![&self.method];
        while let Some(method) = pending.pop() {
            match method {
                Method::Shortcut(shortcut) => found.push(Some(shortcut)),
                Method::Sum(terms) => pending.extend(terms.iter().rev().map(|(_, term)| term)),
                Method::Hadamard(factors) => {
                    pending.extend(factors.iter().rev().map(|(factor, _)| factor))
                }
                Method::BothWays(doubled) => pending.push(&doubled.method),
                Method::Mapped { body, .. } => pending.push(body),
                Method::Compose(_) | Method::Features(_) | Method::Trees(_) => found.push(None),
            }
        }
        found
    }
}

impl<W: Weight> Method<W> {
    /// Chooses a method for each part of a kernel.
    fn new(
        kernel: &Kernel<W>,
        operands: &[Operand<W>],
        cells: usize,
        find: FindShortcut<W>,
    ) -> Result<Self> {
        let inner = |kernel| deep(|| Self::new(kernel, operands, cells, find));
        Ok(match kernel.shape() {
            KernelShape::Rational(machine) => match find(machine, operands) {
                Some(shortcut) => Self::shortcut_or_features(shortcut, machine, operands, cells)?,
                None => Self::by_terms(machine, operands, cells)?,
            },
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
                let cells = cells.saturating_mul(4);
                Self::BothWays(Box::new(Evaluator::with_shortcuts(kernel, doubled, cells, find)?))
            }
            KernelShape::Mapped(kernel, function) => {
                let body = inner(kernel)?;
                let mut own_values = vec![W::zero(); operands.len()];
                if function.needs_own_values() {
                    for (at, own) in own_values.iter_mut().enumerate() {
                        *own = body.block(operands, &[at], &[at])?.remove(0);
                    }
                }
                Self::Mapped { body: Box::new(body), function: function.clone(), own_values }
            }
            KernelShape::Trees(trees) => Self::Trees(trees.clone()),
            KernelShape::Moments(moments) => {
                Self::Features(Sides::same(moments.vectors(operands)?.0))
            }
        })
    }

    /// Takes a shortcut, unless every term of the machine has so few features that they are faster.
    fn shortcut_or_features(
        shortcut: Shortcut,
        machine: &StringMachine<W>,
        operands: &[Operand<W>],
        cells: usize,
    ) -> Result<Self> {
        if shortcut.is_forced {
            return Ok(Self::Shortcut(shortcut));
        }
        let affordable = (shortcut.cost / LISTING_COST) as usize;
        let listed = Self::by_terms(machine, operands, affordable.min(cells))?;

        let count = operands.len().max(1) as f64;
        Ok(match listed.feature_count() {
            Some(features) if DOT_COST * 2.0 * features as f64 / count < shortcut.pair_cost => {
                listed
            }
            _ => Self::Shortcut(shortcut),
        })
    }

    /// Returns the number of features of all operands, if this is a sum of dot products.
    fn feature_count(&self) -> Option<usize> {
        match self {
            Self::Features(sides) => Some(sides.left.items().len()),
            Self::Sum(terms) => terms.iter().map(|(_, term)| term.feature_count()).sum(),
            _ => None,
        }
    }

    /// Chooses a method for each term of a rational kernel.
    fn by_terms(machine: &StringMachine<W>, operands: &[Operand<W>], cells: usize) -> Result<Self> {
        if !machine.has_composition() {
            return Ok(Self::Compose(machine.clone()));
        }
        let mut methods = Vec::new();
        for (coefficient, term) in terms(machine) {
            methods.push((coefficient, Self::rational(term, operands, cells)?));
        }
        Ok(Self::Sum(methods))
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

    /// Returns this part's values for some rows and columns, row by row.
    fn block(&self, operands: &[Operand<W>], rows: &[usize], columns: &[usize]) -> Result<Vec<W>> {
        let inner = |method: &Self| deep(|| method.block(operands, rows, columns));
        let size = rows.len() * columns.len();
        match self {
            Self::Compose(machine) => each_pair(rows, columns, &|row, column| {
                let x = &operands[row];
                let y = &operands[column];
                match (x.as_string(), y.as_string()) {
                    (Some(x), Some(y)) => machine.weigh_strings(x, y),
                    _ => machine.weigh_automata(&*x.automaton()?, &*y.automaton()?),
                }
            }),
            Self::Shortcut(shortcut) => {
                let mut values = Vec::with_capacity(size);
                for number in shortcut.weigher.weigh(rows, columns)? {
                    values.push(W::from_number(&Number::Float(number))?);
                }
                Ok(values)
            }
            Self::Features(sides) => each_pair(rows, columns, &|row, column| {
                Ok(dot(&sides.left[row], &sides.right()[column]))
            }),
            Self::Sum(terms) => {
                let mut sums = vec![W::zero(); size];
                for (coefficient, term) in terms {
                    for (sum, value) in sums.iter_mut().zip(inner(term)?) {
                        sum.add(&coefficient.times(&value));
                    }
                }
                Ok(sums)
            }
            Self::Hadamard(factors) => {
                let mut products = vec![W::one(); size];
                for (factor, power) in factors {
                    for (product, value) in products.iter_mut().zip(inner(factor)?) {
                        for _ in 0..*power {
                            *product = product.times(&value);
                        }
                    }
                }
                Ok(products)
            }
            Self::BothWays(doubled) => {
                let values = doubled.block(&both_readings(rows), &both_readings(columns))?;
                let mut sums = vec![W::zero(); size];
                for (at, value) in values.iter().enumerate() {
                    let row = at / (4 * columns.len());
                    sums[row * columns.len() + at / 2 % columns.len()].add(value);
                }
                Ok(sums)
            }
            Self::Mapped { body, function, own_values } => {
                let mut values = inner(body)?;
                for (at, value) in values.iter_mut().enumerate() {
                    let of_row = &own_values[rows[at / columns.len()]];
                    let of_column = &own_values[columns[at % columns.len()]];
                    *value = function.apply(value, of_row, of_column)?;
                }
                Ok(values)
            }
            Self::Trees(trees) => each_pair(rows, columns, &|row, column| {
                Ok(trees.pair(operands[row].tree()?, operands[column].tree()?))
            }),
        }
    }
}

/// Returns a value for each row with each column, row by row.
fn each_pair<W>(
    rows: &[usize],
    columns: &[usize],
    value: &dyn Fn(usize, usize) -> Result<W>,
) -> Result<Vec<W>> {
    let mut values = Vec::with_capacity(rows.len() * columns.len());
    for &row in rows {
        for &column in columns {
            limits::proceed()?;
            values.push(value(row, column)?);
        }
    }
    Ok(values)
}

/// Returns the places of some operands, each followed by that of its other reading.
fn both_readings(operands: &[usize]) -> Vec<usize> {
    operands.iter().flat_map(|operand| [2 * operand, 2 * operand + 1]).collect()
}

/// Lists each factor's vectors, sorted by feature, unless that fails or takes longer than visiting
/// `cells` pairs of positions.
fn sorted_features<W: Weight>(
    factors: &Factors<W>,
    operands: &[Operand<W>],
    cells: usize,
) -> Option<Sides<Vectors<W>>> {
    let states = factors.right.build_if_small().ok()??.state_count();
    let readers = Readers::new(factors).ok()?;
    let work = 2 * cells / Operand::positions(operands).max(1) + 4 * states;
    let (mut sides, _) = readers.extract(operands, work, |value| value).ok()?;
    for vectors in sides.iter_mut() {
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
        self.matrix_by(&Evaluator::for_all(self, operands)?)
    }

    /// Returns the values of all pairs of the operands that this kernel has been prepared for.
    pub fn matrix_by(&self, evaluator: &Evaluator<W>) -> Result<Vec<Vec<W>>> {
        let size = evaluator.operands.len();
        let is_symmetric = self.is_symmetric();
        let all: Vec<usize> = (0..size).collect();
        let row = |row: usize| {
            let width = if is_symmetric { row + 1 } else { size };
            evaluator.block(&[row], &all[..width])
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
