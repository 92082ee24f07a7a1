//! Random data for a kernel, for estimating its cost when the user gives none.

use super::{Kernel, Operand};
use crate::base::counted;
use crate::strings::{Side, StringMachine};
use crate::symbol::{Class, Symbol};
use crate::trees::Tree;
use crate::weight::Weight;

const COUNT: usize = 1_000;
const LENGTH: usize = 100;
const OPEN_ALPHABET: usize = 20;

/// A class with no more members than this names each of them, as `DNA` does.
const LARGEST_NAMED_CLASS: usize = 25;

/// The letters and words that some machines read, in the order of their names.
fn named_by<W: Weight>(machines: Vec<&StringMachine<W>>) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for label in machines.into_iter().flat_map(|machine| machine.labels(Side::Input)) {
        symbols.extend(label.symbol());
        if let Some(class) = label.class()
            && class.size().is_some_and(|size| size <= LARGEST_NAMED_CLASS)
        {
            symbols.extend(class.members());
        }
    }
    symbols.retain(|symbol| symbol.name().chars().any(char::is_alphanumeric));
    symbols.sort_by_cached_key(|symbol| symbol.name());
    symbols.dedup();
    symbols
}

impl<W: Weight> Kernel<W> {
    /// The symbols that its machines name on their input side, without the marks that they only
    /// pass between them.
    pub fn named_symbols(&self) -> Vec<Symbol> {
        named_by(self.machines())
    }

    /// The same for the transducers that rewrite its operands.
    pub fn rewritten_symbols(&self) -> Vec<Symbol> {
        named_by(self.rewrites())
    }

    /// Always the same ones, and a description of them.
    pub fn made_up_operands(&self) -> (Vec<Operand<W>>, String) {
        let alphabet = Some(self.named_symbols())
            .filter(|named| named.len() > 1)
            .unwrap_or_else(|| Class::any().examples(OPEN_ALPHABET));
        let mut random = fastrand::Rng::with_seed(0);
        let mut symbol = || alphabet[random.usize(..alphabet.len())];
        if self.compares_trees() {
            let mut tree = || {
                Tree(
                    (0..LENGTH / 2)
                        .flat_map(|_| [2, 0])
                        .chain([0])
                        .map(|arity| (symbol(), arity))
                        .collect(),
                )
            };
            return (
                (0..COUNT).map(|_| Operand::Tree(tree())).collect(),
                format!("{COUNT} random trees of {} nodes", LENGTH + 1),
            );
        }
        let strings =
            (0..COUNT).map(|_| Operand::String((0..LENGTH).map(|_| symbol()).collect())).collect();
        (
            strings,
            format!(
                "{COUNT} random strings of {LENGTH} symbols over an alphabet of {}",
                counted(alphabet.len(), "symbol")
            ),
        )
    }
}
