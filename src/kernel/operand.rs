//! The things that kernels compare.

use std::sync::Arc;

use crate::base::{Failure, Result};
use crate::strings::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::trees::Tree;
use crate::weight::Weight;

/// What a kernel compares.
#[derive(Clone, Debug)]
pub enum Operand<W> {
    /// One string.
    String(Arc<[Symbol]>),
    /// A weighted set of strings, over which the kernel is summed.
    Automaton(Arc<Transducer<W>>),
    /// One tree.
    Tree(Tree),
}

impl<W: Weight> Operand<W> {
    /// Returns the symbols, if this is a string.
    pub fn as_string(&self) -> Option<&[Symbol]> {
        if let Self::String(symbols) = self { Some(symbols) } else { None }
    }

    /// Counts the symbols of a string, the states and transitions of an automaton, or the nodes of
    /// a tree.
    pub fn size(&self) -> usize {
        match self {
            Self::String(symbols) => symbols.len(),
            Self::Automaton(automaton) => automaton.size(),
            Self::Tree(tree) => tree.nodes().len(),
        }
    }

    /// Counts the places in some operands at which a comparison can stand.
    pub fn positions(operands: &[Self]) -> usize {
        operands.iter().map(|operand| operand.size() + 1).sum()
    }

    /// Returns at most `most` of some operands, evenly spaced.
    pub fn sample(operands: &[Self], most: usize) -> Vec<Self> {
        operands.iter().step_by(operands.len() / most + 1).cloned().collect()
    }

    /// Returns a string or an automaton as an automaton, and refuses a tree.
    pub fn automaton(&self) -> Result<Arc<Transducer<W>>> {
        match self {
            Self::String(symbols) => Ok(Arc::new(Transducer::string(symbols))),
            Self::Automaton(automaton) => Ok(automaton.clone()),
            Self::Tree(_) => {
                Err(Failure::WrongKind { operation: "a string machine", operand: "a tree".into() })
            }
        }
    }

    /// Returns the tree, and refuses anything else.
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

/// Returns the states of a lattice in topological order. Refuses an automaton with a cycle or a
/// class.
pub fn lattice_order<W: Weight>(lattice: &Transducer<W>) -> Result<Vec<StateId>> {
    match lattice.topological_order(|_, _| true) {
        Some(order) if lattice.is_plain_lattice() => Ok(order),
        _ => Err(Failure::Infinite("strings in this automaton")),
    }
}
