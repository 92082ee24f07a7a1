//! Kernels as values: string machines, and the combinations of them that can be evaluated but are
//! no machines.

use std::sync::Arc;

use rayon::prelude::*;

use super::mirror::Mirror;
use crate::base::{Failure, Result, deep, limits};
use crate::strings::{Side, StringMachine, Transducer};
use crate::symbol::Symbol;
use crate::trees::Tree;
use crate::weight::Weight;

#[derive(Clone, Debug)]
pub enum KernelShape<W> {
    Rational(StringMachine<W>),
    /// Each kernel with its coefficient.
    Sum(Vec<(W, Kernel<W>)>),
    /// The product of the values of distinct kernels, each to a power. With no factor, the constant
    /// one.
    Hadamard(Vec<(Kernel<W>, u32)>),
    /// Summed over each argument as it is and as a transducer rewrites its reversal.
    BothWays(Kernel<W>, StringMachine<W>),
    SubsetTree(W),
}

#[derive(Clone, Debug)]
pub struct Kernel<W>(Arc<(KernelShape<W>, usize)>);

/// What a kernel compares.
#[derive(Clone, Debug)]
pub enum Operand<W> {
    String(Arc<[Symbol]>),
    Automaton(Arc<Transducer<W>>),
    Tree(Tree),
}

impl<W: Weight> From<StringMachine<W>> for Kernel<W> {
    fn from(machine: StringMachine<W>) -> Self {
        Self(Arc::new((KernelShape::Rational(machine), 1)))
    }
}

impl<W: Weight> Kernel<W> {
    pub fn new(shape: KernelShape<W>) -> Result<Self> {
        let parts = 1 + match &shape {
            KernelShape::Sum(terms) => terms.iter().map(|(_, term)| term.0.1).sum(),
            KernelShape::Hadamard(factors) => factors.iter().map(|(factor, _)| factor.0.1).sum(),
            KernelShape::BothWays(kernel, _) => 4 * kernel.0.1,
            KernelShape::Rational(_) | KernelShape::SubsetTree(_) => 0,
        };
        if let KernelShape::Hadamard(factors) = &shape {
            factors.iter().try_for_each(|(_, power)| {
                limits::within(*power as usize, &limits::KERNEL_PARTS, "as the degree of a kernel")
            })?;
        }
        limits::within(parts, &limits::KERNEL_PARTS, "parts in a kernel that is not a machine")?;
        Ok(Self(Arc::new((shape, parts))))
    }

    pub fn shape(&self) -> &KernelShape<W> {
        &self.0.0
    }

    /// The same for two values exactly if they share their expression.
    pub fn identity(&self) -> usize {
        match self.shape() {
            KernelShape::Rational(machine) => machine.identity(),
            _ => Arc::as_ptr(&self.0).addr(),
        }
    }

    pub fn hadamard(kernels: &[Self]) -> Result<Self> {
        let mut factors: Vec<(Self, u32)> = Vec::new();
        for kernel in kernels {
            let own = if let KernelShape::Hadamard(own) = kernel.shape() {
                own.clone()
            } else {
                vec![(kernel.clone(), 1)]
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

    /// The string machines in it that compare two operands.
    pub fn machines(&self) -> Vec<&StringMachine<W>> {
        match self.shape() {
            KernelShape::Rational(machine) => vec![machine],
            KernelShape::Sum(terms) => terms.iter().flat_map(|(_, term)| term.machines()).collect(),
            KernelShape::Hadamard(factors) => {
                factors.iter().flat_map(|(factor, _)| factor.machines()).collect()
            }
            KernelShape::BothWays(kernel, _) => kernel.machines(),
            KernelShape::SubsetTree(_) => Vec::new(),
        }
    }

    /// The transducers that give operands their other reading.
    pub fn rewrites(&self) -> Vec<&StringMachine<W>> {
        match self.shape() {
            KernelShape::Sum(terms) => terms.iter().flat_map(|(_, term)| term.rewrites()).collect(),
            KernelShape::Hadamard(factors) => {
                factors.iter().flat_map(|(factor, _)| factor.rewrites()).collect()
            }
            KernelShape::BothWays(kernel, rewrite) => [vec![rewrite], kernel.rewrites()].concat(),
            KernelShape::Rational(_) | KernelShape::SubsetTree(_) => Vec::new(),
        }
    }

    pub fn compares_trees(&self) -> bool {
        match self.shape() {
            KernelShape::Sum(terms) => terms.iter().any(|(_, term)| term.compares_trees()),
            KernelShape::Hadamard(factors) => {
                factors.iter().any(|(factor, _)| factor.compares_trees())
            }
            shape => matches!(shape, KernelShape::SubsetTree(_)),
        }
    }

    /// Refuses automata where the kernel has a pointwise product. The strategies would multiply two
    /// sums over an automaton's strings, which is not the sum of the products.
    pub fn check(&self, operands: &[Operand<W>]) -> Result<()> {
        match self.shape() {
            KernelShape::Hadamard(_)
                if operands.iter().any(|operand| matches!(operand, Operand::Automaton(_))) =>
            {
                Err(Failure::WrongKind {
                    operation: "a pointwise product of kernels",
                    operand: "a weighted automaton".into(),
                })
            }
            KernelShape::Sum(terms) => terms.iter().try_for_each(|(_, term)| term.check(operands)),
            KernelShape::BothWays(kernel, _) => kernel.check(operands),
            _ => Ok(()),
        }
    }

    pub fn constant(value: W) -> Result<Self> {
        Self::new(KernelShape::Sum(vec![(value, Self::hadamard(&[])?)]))
    }

    /// (K + offset)^degree.
    pub fn polynomial(&self, degree: u32, offset: W) -> Result<Self> {
        let shifted = Self::new(KernelShape::Sum(vec![
            (W::one(), self.clone()),
            (W::one(), Self::constant(offset)?),
        ]))?;
        Self::new(KernelShape::Hadamard(vec![(shifted, degree)]))
    }

    /// Each operand followed by its reversal as a transducer rewrites it.
    pub fn both_ways(
        &self,
        operands: &[Operand<W>],
        rewrite: &StringMachine<W>,
    ) -> Result<Vec<Operand<W>>> {
        let mirror = Mirror::of(rewrite)?;
        let other_way = |operand: &Operand<W>| {
            if let (Some(mirror), Some(string)) = (&mirror, operand.as_string())
                && let Some(other) = mirror.other_reading(string)
            {
                return Ok([operand.clone(), Operand::String(other.into())]);
            }
            let rewritten = rewrite
                .restrict(Side::Input, &operand.automaton()?.reverse())?
                .project(Side::Output)?;
            Ok([
                operand.clone(),
                rewritten.as_string().map_or_else(
                    || Operand::Automaton(Arc::new(rewritten)),
                    |string| Operand::String(string.into()),
                ),
            ])
        };
        let doubled: Vec<_> = operands
            .par_iter()
            .map(other_way)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        if operands.iter().all(|operand| operand.as_string().is_some()) {
            self.check(&doubled)?;
        }
        Ok(doubled)
    }

    /// With every weight made positive: a bound on the terms that the kernel's values are sums of.
    pub fn magnitude(&self) -> Result<Self> {
        let positive =
            |machine: &StringMachine<W>| machine.map_weights(&|weight| Ok(weight.magnitude()));
        Self::new(deep(|| {
            Ok::<_, Failure>(match self.shape() {
                KernelShape::Rational(machine) => KernelShape::Rational(positive(machine)?),
                KernelShape::Sum(terms) => KernelShape::Sum(
                    terms
                        .iter()
                        .map(|(c, k)| Ok((c.magnitude(), k.magnitude()?)))
                        .collect::<Result<_>>()?,
                ),
                KernelShape::Hadamard(factors) => KernelShape::Hadamard(
                    factors.iter().map(|(k, n)| Ok((k.magnitude()?, *n))).collect::<Result<_>>()?,
                ),
                KernelShape::BothWays(kernel, rewrite) => {
                    KernelShape::BothWays(kernel.magnitude()?, positive(rewrite)?)
                }
                KernelShape::SubsetTree(decay) => KernelShape::SubsetTree(decay.magnitude()),
            })
        })?)
    }
}

impl<W: Weight> Operand<W> {
    pub fn as_string(&self) -> Option<&[Symbol]> {
        if let Self::String(symbols) = self { Some(symbols) } else { None }
    }

    /// Symbols, states and transitions, or nodes.
    pub fn size(&self) -> usize {
        match self {
            Self::String(symbols) => symbols.len(),
            Self::Automaton(automaton) => automaton.size(),
            Self::Tree(tree) => tree.nodes().len(),
        }
    }

    /// The places in some operands at which a comparison can stand.
    pub fn positions(operands: &[Self]) -> usize {
        operands.iter().map(|operand| operand.size() + 1).sum()
    }

    pub fn automaton(&self) -> Result<Arc<Transducer<W>>> {
        match self {
            Self::String(symbols) => Ok(Arc::new(Transducer::string(symbols))),
            Self::Automaton(automaton) => Ok(automaton.clone()),
            Self::Tree(_) => {
                Err(Failure::WrongKind { operation: "a string machine", operand: "a tree".into() })
            }
        }
    }

    pub fn tree(&self) -> Result<&Tree> {
        match self {
            Self::Tree(tree) => Ok(tree),
            _ => Err(Failure::WrongKind {
                operation: "a tree kernel",
                operand: "a string or an automaton".into(),
            }),
        }
    }
}
