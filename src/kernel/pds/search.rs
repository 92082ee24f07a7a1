//! The search for a sample whose Gram matrix refutes a kernel.

use std::collections::BTreeSet;

use super::Witness;
use super::sample::find_witness;
use crate::base::counted;
use crate::kernel::factors::terms;
use crate::kernel::{Kernel, Operand};
use crate::strings::{Side, StringMachine};
use crate::symbol::{Class, Label, Symbol, literal};
use crate::trees::Tree;
use crate::weight::{Tropical, Weight};

/// Short strings are made of at most this many of the symbols that the kernel names.
const NAMED_SYMBOLS: usize = 40;
/// They also hold this many symbols that it does not name.
const UNSEEN_SYMBOLS: usize = 2;
/// The number of strings that are taken in order of length.
const SHORT_STRINGS: usize = 100;
/// The number of shortest paths that strings are taken from, in each term of the kernel.
const OWN_PATHS: usize = 30;

/// The samples that are to be tried.
struct Search<W> {
    /// Each sample has its simplest operands first.
    samples: Vec<Vec<Operand<W>>>,
    /// What they are, for the user.
    description: String,
}

/// Returns a witness, or a description of what was searched. A sample is left out if composing the
/// kernel with its pairs would take more than `most_work` steps.
pub fn refute<W: Weight>(kernel: &Kernel<W>, most_work: usize) -> Result<Witness<String>, String> {
    let Search { samples, description } =
        if kernel.compares_trees() { among_trees() } else { among_strings(kernel) };
    let mut kernel_size = 0;
    for machine in kernel.machines() {
        kernel_size += machine.build_if_small().ok().flatten().map_or(0, |built| built.size());
    }
    let mut failure = None;
    for sample in samples {
        let show = |at: usize| match &sample[at] {
            Operand::Tree(tree) => tree.to_string(),
            other => literal(other.as_string().unwrap_or_default(), false),
        };
        for size in growing_sizes(sample.len()) {
            if Operand::positions(&sample[..size]).pow(2).saturating_mul(kernel_size) > most_work {
                break;
            }
            match find_witness(kernel, &sample[..size]) {
                Ok(Some(witness)) => return Ok(witness.map(show)),
                Ok(None) => {}
                Err(error) => failure = Some(error),
            }
        }
    }
    Err(match failure {
        Some(error) => format!("The search of {description} could not finish: {error}."),
        None => format!("There is no witness among {description}."),
    })
}

/// Lists doubling sizes up to that of a whole sample. The witness of a small one is easier to read.
fn growing_sizes(whole: usize) -> Vec<usize> {
    let mut sizes = Vec::new();
    let mut size = 4;
    while size < whole {
        sizes.push(size);
        size *= 2;
    }
    sizes.push(whole);
    sizes
}

/// Plans to search the shortest strings, those of the kernel's own paths, and a mix of both.
fn among_strings<W: Weight>(kernel: &Kernel<W>) -> Search<W> {
    let mut own = Vec::new();
    let mut named = BTreeSet::new();
    for machine in kernel.machines() {
        for (_, term) in terms(machine) {
            own.extend(strings_of_shortest_paths(&term).unwrap_or_default());
        }
        add_named_symbols(machine.labels(Side::Input), &mut named);
        add_named_symbols(machine.labels(Side::Output), &mut named);
    }
    let (samples, description) = string_samples(own, named);
    let operands =
        |sample: Strings| sample.into_iter().map(|string| Operand::String(string.into())).collect();
    Search { samples: samples.into_iter().map(operands).collect(), description }
}

/// A list of strings.
type Strings = Vec<Vec<Symbol>>;

/// Makes and describes the samples for a kernel that has some strings and names some symbols.
fn string_samples(mut own: Strings, named: BTreeSet<Symbol>) -> (Vec<Strings>, String) {
    own.sort_by_cached_key(|string| {
        (string.len(), string.iter().map(|symbol| symbol.name()).collect::<Vec<_>>())
    });
    let mut seen = BTreeSet::new();
    own.retain(|string| seen.insert(string.clone()));
    own.truncate(4 * OWN_PATHS);

    let unseen = Class::any().difference(&Class::of_symbols(named.iter().copied()));
    let mut alphabet = Vec::from_iter(named);
    alphabet.sort_by_cached_key(|symbol| symbol.name());
    alphabet.truncate(NAMED_SYMBOLS);
    alphabet.extend(unseen.examples(UNSEEN_SYMBOLS));

    let mut short: Strings = vec![Vec::new()];
    for at in 0..SHORT_STRINGS - 1 {
        let mut string = short[at / alphabet.len()].clone();
        string.push(alphabet[at % alphabet.len()]);
        short.push(string);
    }

    let description = format!(
        "the {SHORT_STRINGS} shortest strings over {} of the kernel and {UNSEEN_SYMBOLS} unseen \
         ones, and {} from its shortest paths",
        counted(alphabet.len() - UNSEEN_SYMBOLS, "symbol"),
        counted(own.len(), "string"),
    );
    let both = [&own[..], &short[..SHORT_STRINGS / 2]].concat();
    (vec![short, own, both], description)
}

/// Returns both sides of the paths with the fewest transitions, unless the machine is too large.
fn strings_of_shortest_paths<W: Weight>(machine: &StringMachine<W>) -> Option<Strings> {
    let built = machine.build_if_small().ok()??;
    let lengths = built.map_weights(|_| Tropical::from_number(&1.0.into())).ok()?;
    let mut strings = Vec::new();
    for path in lengths.best_paths(OWN_PATHS).ok()? {
        strings.push(path.side(Side::Input));
        strings.push(path.side(Side::Output));
    }
    Some(strings)
}

/// Adds the symbols of some labels, and for each class one symbol inside it and one outside.
fn add_named_symbols(labels: BTreeSet<Label>, symbols: &mut BTreeSet<Symbol>) {
    for label in labels {
        symbols.extend(label.symbol());
        if let Some(class) = label.class()
            && *class != Class::any()
        {
            symbols.extend(class.examples(1));
            symbols.extend(Class::any().difference(class).examples(1));
        }
    }
}

/// Plans to search some small trees.
fn among_trees<W>() -> Search<W> {
    let trees = small_trees();
    let description = format!("{} small trees", trees.len());
    Search { samples: vec![trees.into_iter().map(Operand::Tree).collect()], description }
}

/// Returns two leaves, and trees that have one or two of the earliest trees as their children.
fn small_trees() -> Vec<Tree> {
    let leaf = |name| Tree(vec![(Symbol::of_char(name), 0)]);
    let parent = |children: &[&Tree]| {
        let mut nodes = vec![(Symbol::of_char('S'), children.len() as u32)];
        for child in children {
            nodes.extend_from_slice(child.nodes());
        }
        Tree(nodes)
    };
    let mut trees = vec![leaf('a'), leaf('b')];
    for first in 0..6 {
        for second in 0..=first {
            trees.push(parent(&[&trees[first], &trees[second]]));
        }
        trees.push(parent(&[&trees[first]]));
    }
    trees
}
