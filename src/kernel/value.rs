//! Kernels as values: string machines, and the combinations of them that can be evaluated but are
//! no machines.

use std::sync::Arc;

use rayon::prelude::*;

use super::mirror::Mirror;
use super::{Function, Moments, Operand, TreeKernel};
use crate::base::{Failure, Result, deep, limits};
use crate::strings::{Side, StringMachine};
use crate::weight::Weight;

/// The highest order of a moment. Its binomial coefficients take quadratic memory.
const MOST_MOMENTS: usize = 1_000;

/// The outermost operator of a kernel's expression.
#[derive(Clone, Debug)]
pub enum KernelShape<W> {
    /// The weight that a transducer gives to a pair of strings.
    Rational(StringMachine<W>),
    /// A sum of kernels, each with its coefficient.
    Sum(Vec<(W, Kernel<W>)>),
    /// The product of the values of distinct kernels, each to a power. With no factor, the constant
    /// one.
    Hadamard(Vec<(Kernel<W>, u32)>),
    /// A kernel summed over each argument as it is and as a transducer rewrites its reversal.
    BothWays(Kernel<W>, StringMachine<W>),
    /// A function of a kernel's values.
    Mapped(Kernel<W>, Function<W>),
    /// A kernel on trees.
    Trees(TreeKernel<W>),
    /// The moment kernel over an alphabet with too many n-grams for a machine.
    Moments(Moments),
}

impl<W> KernelShape<W> {
    /// Lists the kernels that the operator applies to.
    fn operands(&self) -> Vec<&Kernel<W>> {
        match self {
            Self::Sum(terms) => terms.iter().map(|(_, term)| term).collect(),
            Self::Hadamard(factors) => factors.iter().map(|(factor, _)| factor).collect(),
            Self::BothWays(kernel, _) | Self::Mapped(kernel, _) => vec![kernel],
            Self::Rational(_) | Self::Trees(_) | Self::Moments(_) => Vec::new(),
        }
    }
}

/// A function of two operands. Clones share its expression.
#[derive(Clone, Debug)]
pub struct Kernel<W>(Arc<Expression<W>>);

/// What the clones of a kernel share.
#[derive(Debug)]
struct Expression<W> {
    /// The outermost operator, with its operands.
    shape: KernelShape<W>,
    /// The number of parts that one value visits. A shared part counts each time.
    parts: usize,
}

impl<W: Weight> From<StringMachine<W>> for Kernel<W> {
    fn from(machine: StringMachine<W>) -> Self {
        Self(Arc::new(Expression { shape: KernelShape::Rational(machine), parts: 1 }))
    }
}

impl<W: Weight> Kernel<W> {
    /// Makes a kernel, unless it has too many parts or too high a degree.
    pub fn new(shape: KernelShape<W>) -> Result<Self> {
        let mut parts = 1;
        match &shape {
            KernelShape::Sum(terms) => {
                for (_, term) in terms {
                    parts += term.0.parts;
                }
            }
            KernelShape::Hadamard(factors) => {
                for (factor, power) in factors {
                    let degree = *power as usize;
                    limits::within(degree, &limits::KERNEL_PARTS, "as the degree of a kernel")?;
                    parts += factor.0.parts;
                }
            }
            KernelShape::BothWays(kernel, _) => parts += 4 * kernel.0.parts,
            KernelShape::Moments(moments) => {
                limits::within(moments.order, MOST_MOMENTS, "as the order of a moment")?;
            }
            KernelShape::Mapped(kernel, function) => {
                function.check()?;
                parts += kernel.0.parts;
            }
            KernelShape::Rational(_) | KernelShape::Trees(_) => {}
        }
        limits::within(parts, &limits::KERNEL_PARTS, "parts in a kernel that is not a machine")?;
        Ok(Self(Arc::new(Expression { shape, parts })))
    }

    /// Returns the outermost operator.
    pub fn shape(&self) -> &KernelShape<W> {
        &self.0.shape
    }

    /// Returns a number that is the same for two kernels exactly if they share their expression.
    pub fn identity(&self) -> usize {
        match self.shape() {
            KernelShape::Rational(machine) => machine.identity(),
            _ => Arc::as_ptr(&self.0).addr(),
        }
    }

    /// Returns the pointwise product of some kernels. A repeated factor becomes a power, so that it
    /// is evaluated once.
    pub fn hadamard(kernels: &[Self]) -> Result<Self> {
        let mut factors: Vec<(Self, u32)> = Vec::new();
        for kernel in kernels {
            let own = match kernel.shape() {
                KernelShape::Hadamard(own) => own.clone(),
                _ => vec![(kernel.clone(), 1)],
            };
            for (factor, power) in own {
                match factors.iter_mut().find(|(known, _)| known.identity() == factor.identity()) {
                    Some((_, known)) => *known = known.saturating_add(power),
                    None => factors.push((factor, power)),
                }
            }
        }
        Self::new(KernelShape::Hadamard(factors))
    }

    /// Lists the string machines in it that compare two operands.
    pub fn machines(&self) -> Vec<&StringMachine<W>> {
        match self.shape() {
            KernelShape::Rational(machine) => vec![machine],
            shape => shape.operands().into_iter().flat_map(Self::machines).collect(),
        }
    }

    /// Lists the transducers that give operands their other reading.
    pub fn rewrites(&self) -> Vec<&StringMachine<W>> {
        let mut rewrites = Vec::new();
        if let KernelShape::BothWays(_, rewrite) = self.shape() {
            rewrites.push(rewrite);
        }
        rewrites.extend(self.shape().operands().into_iter().flat_map(Self::rewrites));
        rewrites
    }

    /// Tells whether any part of it is a tree kernel, other than one that is given strings to read
    /// both ways.
    pub fn compares_trees(&self) -> bool {
        match self.shape() {
            KernelShape::Trees(_) => true,
            KernelShape::BothWays(..) => false,
            shape => shape.operands().into_iter().any(Self::compares_trees),
        }
    }

    /// Refuses automata where the kernel has a pointwise product, or a function of values. The
    /// strategies would apply it to sums over an automaton's strings, and not to each string.
    pub fn check(&self, operands: &[Operand<W>]) -> Result<()> {
        let refuse_automata = |operation| {
            if operands.iter().any(|operand| matches!(operand, Operand::Automaton(_))) {
                return Err(Failure::WrongKind {
                    operation,
                    operand: "a weighted automaton".into(),
                });
            }
            Ok(())
        };
        match self.shape() {
            KernelShape::Hadamard(_) => refuse_automata("a pointwise product of kernels"),
            KernelShape::Mapped(_, function) => refuse_automata(function.description()),
            KernelShape::Sum(terms) => {
                for (_, term) in terms {
                    term.check(operands)?;
                }
                Ok(())
            }
            KernelShape::BothWays(kernel, _) => kernel.check(operands),
            _ => Ok(()),
        }
    }

    /// Returns the kernel that has one value for all pairs.
    pub fn constant(value: W) -> Result<Self> {
        Self::new(KernelShape::Sum(vec![(value, Self::hadamard(&[])?)]))
    }

    /// Returns (K + offset)^degree.
    pub fn polynomial(&self, degree: u32, offset: W) -> Result<Self> {
        let shifted = Self::new(KernelShape::Sum(vec![
            (W::one(), self.clone()),
            (W::one(), Self::constant(offset)?),
        ]))?;
        Self::new(KernelShape::Hadamard(vec![(shifted, degree)]))
    }

    /// Returns each operand followed by its reversal as a transducer rewrites it.
    pub fn both_ways(
        &self,
        operands: &[Operand<W>],
        rewrite: &StringMachine<W>,
    ) -> Result<Vec<Operand<W>>> {
        let mirror = Mirror::of(rewrite)?;
        let others: Vec<Operand<W>> = operands
            .par_iter()
            .map(|operand| other_reading(operand, rewrite, mirror.as_ref()))
            .collect::<Result<_>>()?;

        let mut doubled = Vec::with_capacity(2 * operands.len());
        for (operand, other) in operands.iter().zip(others) {
            doubled.push(operand.clone());
            doubled.push(other);
        }
        // Rewriting may have made an automaton of a string.
        if operands.iter().all(|operand| operand.as_string().is_some()) {
            self.check(&doubled)?;
        }
        Ok(doubled)
    }

    /// Returns the kernel with every weight made positive. It bounds the terms that this kernel's
    /// values are sums of.
    pub fn magnitude(&self) -> Result<Self> {
        Self::new(deep(|| self.positive_shape())?)
    }

    /// Returns the outermost operator of [`Self::magnitude`].
    fn positive_shape(&self) -> Result<KernelShape<W>> {
        let positive =
            |machine: &StringMachine<W>| machine.map_weights(&|weight| Ok(weight.magnitude()));
        Ok(match self.shape() {
            KernelShape::Rational(machine) => KernelShape::Rational(positive(machine)?),
            KernelShape::Sum(terms) => {
                let mut positive_terms = Vec::new();
                for (coefficient, term) in terms {
                    positive_terms.push((coefficient.magnitude(), term.magnitude()?));
                }
                KernelShape::Sum(positive_terms)
            }
            KernelShape::Hadamard(factors) => {
                let mut positive_factors = Vec::new();
                for (factor, power) in factors {
                    positive_factors.push((factor.magnitude()?, *power));
                }
                KernelShape::Hadamard(positive_factors)
            }
            KernelShape::BothWays(kernel, rewrite) => {
                KernelShape::BothWays(kernel.magnitude()?, positive(rewrite)?)
            }
            KernelShape::Mapped(kernel, Function::Exponential) => {
                KernelShape::Mapped(kernel.magnitude()?, Function::Exponential)
            }
            // The other functions make values of about one, and 1 + K² is above both that and |K|.
            KernelShape::Mapped(..) => KernelShape::Sum(vec![
                (W::one(), Self::hadamard(&[])?),
                (W::one(), Self::new(KernelShape::Hadamard(vec![(self.clone(), 2)]))?),
            ]),
            KernelShape::Trees(trees) => KernelShape::Trees(trees.magnitude()),
            KernelShape::Moments(moments) => KernelShape::Moments(moments.clone()),
        })
    }
}

/// Returns what a transducer writes for the reversal of an operand. `mirror` is the same
/// transducer, if it is of that faster kind.
fn other_reading<W: Weight>(
    operand: &Operand<W>,
    rewrite: &StringMachine<W>,
    mirror: Option<&Mirror<W>>,
) -> Result<Operand<W>> {
    if let Some(mirror) = mirror
        && let Some(string) = operand.as_string()
        && let Some(other) = mirror.other_reading(string)
    {
        return Ok(Operand::String(other.into()));
    }
    let reversed = operand.automaton()?.reverse();
    let rewritten = rewrite.restrict(Side::Input, &reversed)?.project(Side::Output)?;
    Ok(match rewritten.as_string() {
        Some(string) => Operand::String(string.into()),
        None => Operand::Automaton(Arc::new(rewritten)),
    })
}
