//! The search for a sample whose Gram matrix refutes a kernel.

use std::collections::BTreeSet;

use super::Witness;
use crate::base::counted;
use crate::kernel::factors::terms;
use crate::kernel::{Kernel, Operand};
use crate::strings::{Side, StringMachine};
use crate::symbol::{Class, Symbol, literal};
use crate::trees::Tree;
use crate::weight::{Tropical, Weight};

const NAMED_SYMBOLS: usize = 40;
const UNSEEN_SYMBOLS: usize = 2;
/// Strings taken in order of length, and strings taken from the kernel's own shortest paths.
const SHORT_STRINGS: usize = 100;
const OWN_PATHS: usize = 30;

/// A witness, or a description of what was searched.
pub fn refute<W: Weight>(kernel: &Kernel<W>) -> Result<Witness<String>, String> {
    let (samples, searched) =
        if kernel.compares_trees() { small_trees() } else { short_strings(kernel) };
    let mut failure = None;
    for sample in samples {
        // Small samples first: their witnesses are easier to read.
        let sizes = std::iter::successors(Some(4), |size| Some(size * 2))
            .take_while(|&size| size < sample.len());
        for size in sizes.chain([sample.len()]) {
            let show = |at: usize| match &sample[at] {
                Operand::Tree(tree) => tree.to_string(),
                other => literal(other.as_string().unwrap_or_default(), false),
            };
            match kernel.decide(&sample[..size]) {
                Ok(Some(witness)) => return Ok(witness.map(show)),
                Ok(None) => {}
                Err(error) => failure = Some(error),
            }
        }
    }
    Err(match failure {
        Some(error) => format!("The search of {searched} could not finish: {error}."),
        None => format!("There is no witness among {searched}."),
    })
}

fn short_strings<W: Weight>(kernel: &Kernel<W>) -> (Vec<Vec<Operand<W>>>, String) {
    let mut own: Vec<Vec<Symbol>> = Vec::new();
    for (_, term) in kernel.machines().into_iter().flat_map(terms) {
        own.extend(shortest_pairs(&term).into_iter().flatten());
    }
    own.sort_by_cached_key(|string| {
        (string.len(), string.iter().map(|symbol| symbol.name()).collect::<Vec<_>>())
    });
    let mut seen = BTreeSet::new();
    own.retain(|string| seen.insert(string.clone()));
    own.truncate(4 * OWN_PATHS);

    let named: BTreeSet<Symbol> = kernel.machines().into_iter().flat_map(named_symbols).collect();
    let mut named = Vec::from_iter(named);
    named.sort_by_cached_key(|symbol| symbol.name());
    let unseen =
        Class::any().difference(&Class::of_symbols(named.iter().copied())).examples(UNSEEN_SYMBOLS);
    let alphabet: Vec<Symbol> = named.iter().copied().take(NAMED_SYMBOLS).chain(unseen).collect();
    let mut short: Vec<Vec<Symbol>> = vec![Vec::new()];
    for at in 0..SHORT_STRINGS - 1 {
        short.push([&short[at / alphabet.len()][..], &[alphabet[at % alphabet.len()]]].concat());
    }
    let searched = format!(
        "the {SHORT_STRINGS} shortest strings over {} of the kernel and {UNSEEN_SYMBOLS} unseen ones, and {} from its shortest paths",
        counted(alphabet.len() - UNSEEN_SYMBOLS, "symbol"),
        counted(own.len(), "string"),
    );
    let both = own.iter().chain(&short[..SHORT_STRINGS / 2]).cloned().collect();
    (
        [short, own, both]
            .map(|sample: Vec<Vec<_>>| {
                sample.into_iter().map(|string| Operand::String(string.into())).collect()
            })
            .into(),
        searched,
    )
}

/// The two sides of the paths with the fewest transitions.
fn shortest_pairs<W: Weight>(machine: &StringMachine<W>) -> Vec<[Vec<Symbol>; 2]> {
    let paths = || {
        machine
            .build_if_small()
            .ok()??
            .map_weights(|_| Tropical::from_number(&1.0.into()))
            .ok()?
            .best_paths(OWN_PATHS)
            .ok()
    };
    paths().into_iter().flatten().map(|path| Side::BOTH.map(|side| path.side(side))).collect()
}

/// The symbols on transitions, and one from each class.
fn named_symbols<W: Weight>(machine: &StringMachine<W>) -> BTreeSet<Symbol> {
    let labels: BTreeSet<_> =
        Side::BOTH.into_iter().flat_map(|side| machine.labels(side)).collect();
    let inside_and_outside = |class: &Class| {
        [class.clone(), Class::any().difference(class)].map(|class| class.examples(1)).concat()
    };
    let classes =
        labels.iter().filter_map(|label| label.class()).filter(|class| **class != Class::any());
    classes
        .flat_map(inside_and_outside)
        .chain(labels.iter().filter_map(|label| label.symbol()))
        .collect()
}

fn small_trees<W>() -> (Vec<Vec<Operand<W>>>, String) {
    let mut trees: Vec<Vec<(Symbol, u32)>> =
        ['a', 'b'].map(|leaf| vec![(Symbol::of_char(leaf), 0)]).into();
    for at in 0..6 {
        for children in (0..=at).map(|other| vec![at, other]).chain([vec![at]]) {
            let below = children.iter().flat_map(|&child| trees[child].clone());
            trees.push(
                std::iter::once((Symbol::of_char('S'), children.len() as u32))
                    .chain(below)
                    .collect(),
            );
        }
    }
    let searched = format!("{} small trees", trees.len());
    (vec![trees.into_iter().map(|nodes| Operand::Tree(Tree(nodes))).collect()], searched)
}
