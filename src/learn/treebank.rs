//! The grammar of a treebank, by relative frequency.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::{Numbering, Result};
use crate::symbol::Symbol;
use crate::trees::{Grammar, Node, NonterminalId, Rule, Tree};
use crate::weight::{Number, Weight};

/// The word that stands for rare and unseen ones.
const UNKNOWN: &str = "<unk>";

/// A child of a node, as a production sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Child {
    /// A leaf, with its word.
    Word(Symbol),
    /// An inner node, with its label.
    Category(Symbol),
}

/// An inner node with its children.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Production {
    /// The label of the node.
    label: Symbol,
    /// Its children, from left to right.
    children: SmallVec<[Child; 4]>,
}

impl Production {
    /// Returns the right side of its rule, and the state that each link there leads to.
    fn right_side(&self, states: &mut Numbering<Symbol>) -> (Vec<Node>, Vec<NonterminalId>) {
        let mut term = vec![Node::Label(self.label, self.children.len() as u32)];
        let mut links = Vec::new();
        for &child in &self.children {
            match child {
                Child::Word(word) => term.push(Node::Label(word, 0)),
                Child::Category(label) => {
                    term.push(Node::Link(links.len() as u32, 0));
                    links.push(NonterminalId(states.number(label)));
                }
            }
        }
        (term, links)
    }
}

/// How often each thing occurs in a treebank.
#[derive(Default)]
struct Counts {
    /// The labels that are states, which begin with those of the roots.
    states: Numbering<Symbol>,
    /// For each state at a root, the number of trees that it is the root of.
    roots: BTreeMap<u32, i64>,
    /// The productions, in the order that they are first met.
    productions: Numbering<Production>,
    /// The count of each production.
    uses: Vec<i64>,
    /// For each label, the sum of the counts of its productions.
    totals: FxHashMap<Symbol, i64>,
}

impl Counts {
    /// Counts the trees that are more than a leaf. A word is rare if it occurs at most `rare`
    /// times.
    fn of(trees: &[Tree], rare: usize) -> Self {
        let mut frequencies: FxHashMap<Symbol, usize> = FxHashMap::default();
        for tree in trees {
            for word in tree.leaves() {
                *frequencies.entry(word).or_default() += 1;
            }
        }
        let unknown = Symbol::named(UNKNOWN);
        let is_rare = |word| frequencies.get(&word).is_some_and(|&count| count <= rare);
        let mask = |&child: &Child| match child {
            Child::Word(word) if is_rare(word) => Child::Word(unknown),
            other => other,
        };

        let mut counts = Self::default();
        for tree in trees.iter().filter(|tree| tree.nodes().len() > 1) {
            let (root, _) = tree.nodes()[0];
            *counts.roots.entry(counts.states.number(root)).or_default() += 1;
            tree.fold(|label, children: &[Child]| {
                if children.is_empty() {
                    return Child::Word(label);
                }
                counts.add(Production { label, children: children.into() });
                let masked: SmallVec<_> = children.iter().map(mask).collect();
                if masked[..] != *children {
                    counts.add(Production { label, children: masked });
                }
                Child::Category(label)
            });
        }
        counts
    }

    /// Counts one use of a production.
    fn add(&mut self, production: Production) {
        *self.totals.entry(production.label).or_default() += 1;
        let number = self.productions.number(production) as usize;
        self.uses.resize(self.productions.len(), 0);
        self.uses[number] += 1;
    }
}

/// Returns the grammar whose states are the labels of some trees. `weight` turns a probability into
/// a weight.
///
/// A production with a word that occurs at most `rare` times is counted once more with [`UNKNOWN`]
/// in that word's place, so that unseen words are parsed as the rare ones are.
pub fn estimate<W: Weight>(
    trees: &[Tree],
    rare: usize,
    weight: impl Fn(Number) -> Result<W>,
) -> Result<Grammar<W>> {
    let Counts { mut states, roots, productions, uses, totals } = Counts::of(trees, rare);
    let share = |count: i64, total: i64| {
        weight(Number::whole(count, W::SEMIRING.is_exact()).divide(&Number::whole(total, true))?)
    };

    let mut rules = Vec::new();
    for (production, &count) in productions.keys().iter().zip(&uses) {
        let (term, links) = production.right_side(&mut states);
        let head = NonterminalId(states.number(production.label));
        let weight = share(count, totals[&production.label])?;
        rules.push(Rule::of_automaton(head, weight, SmallVec::from_slice(&links), term.into()));
    }
    rules.sort_by_key(|rule| rule.head);

    let tree_count = roots.values().sum();
    let mut starts = Vec::new();
    for (state, count) in roots {
        starts.push((NonterminalId(state), share(count, tree_count)?));
    }
    let names = states.keys().iter().map(|label| format!("q{label}")).collect();
    Ok(Grammar::new(names, starts, rules))
}
