//! Random data for a kernel, for estimating its cost when the user gives none.

use std::sync::Arc;

use super::{Kernel, Operand};
use crate::base::counted;
use crate::strings::{Side, StringMachine};
use crate::symbol::{Class, Symbol};
use crate::trees::Tree;
use crate::weight::Weight;

/// The number of operands that are made up.
const COUNT: usize = 1_000;
/// The number of symbols in each string.
const LENGTH: usize = 100;
/// The size of the alphabet for a kernel that names fewer than two symbols.
const OPEN_ALPHABET: usize = 20;

/// A class with no more members than this names each of them, as `DNA` does.
const LARGEST_NAMED_CLASS: usize = 25;

/// Lists the letters and words that some machines read, in the order of their names.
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
    /// Lists the symbols that its machines name on their input side, without the marks that they
    /// only pass between them.
    pub fn named_symbols(&self) -> Vec<Symbol> {
        named_by(self.machines())
    }

    /// Lists the symbols that the transducers which rewrite its operands name.
    pub fn rewritten_symbols(&self) -> Vec<Symbol> {
        named_by(self.rewrites())
    }

    /// Returns random operands, always the same ones, and a description of them.
    pub fn made_up_operands(&self) -> (Vec<Operand<W>>, String) {
        let mut alphabet = self.named_symbols();
        if alphabet.len() < 2 {
            alphabet = Class::any().examples(OPEN_ALPHABET);
        }
        let mut random = fastrand::Rng::with_seed(0);

        if self.compares_trees() {
            let trees = (0..COUNT).map(|_| Operand::Tree(random_tree(&alphabet, &mut random)));
            return (trees.collect(), format!("{COUNT} random trees of {} nodes", LENGTH + 1));
        }
        let strings = (0..COUNT).map(|_| Operand::String(random_string(&alphabet, &mut random)));
        let description = format!(
            "{COUNT} random strings of {LENGTH} symbols over an alphabet of {}",
            counted(alphabet.len(), "symbol")
        );
        (strings.collect(), description)
    }
}

/// Draws a string of [`LENGTH`] symbols.
fn random_string(alphabet: &[Symbol], random: &mut fastrand::Rng) -> Arc<[Symbol]> {
    (0..LENGTH).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// Draws the labels of a binary tree that branches to the right.
fn random_tree(alphabet: &[Symbol], random: &mut fastrand::Rng) -> Tree {
    let mut label = || alphabet[random.usize(..alphabet.len())];
    let mut nodes = Vec::new();
    for _ in 0..LENGTH / 2 {
        nodes.push((label(), 2));
        nodes.push((label(), 0));
    }
    nodes.push((label(), 0));
    Tree(nodes)
}
