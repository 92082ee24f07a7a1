//! The grammar of a treebank, by relative frequency.
//!
//! A state may know more than its label (Klein and Manning, "Accurate unlexicalized parsing"): some of
//! the labels above it, and, where the children of a node are made one at a time, some of those to its
//! left. The trees that the grammar derives keep their labels and their shape.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::base::{Numbering, Result};
use crate::symbol::Symbol;
use crate::trees::{
    Grammar, Links, MORE_CHILDREN, Node, NonterminalId, Rule, Tree, check_rule_count, word_classes,
};
use crate::weight::{Number, Weight};

/// The word that stands for rare and unseen ones.
const UNKNOWN: &str = "<unk>";

/// A class of unknown words is kept if at least so many rare words are in it.
const LEAST_IN_CLASS: usize = 20;

/// What the states and the words of a treebank grammar tell apart.
#[derive(Clone, Copy)]
pub struct Refinement {
    /// A word is rare if it occurs at most so many times.
    pub rare: usize,
    /// Whether rare words are told apart by their shape and ending.
    pub classes: bool,
    /// A state has so many labels: its own, and those above it.
    pub vertical: usize,
    /// With this, children are made one at a time, and a state has so many of the earlier ones.
    pub horizontal: Option<usize>,
}

/// The labels of some nodes.
type Labels = SmallVec<[Symbol; 2]>;

/// A state.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// The label of its node, and then those above it.
    labels: Labels,
    /// If it makes the remaining children of that node, the labels of the last ones so far.
    siblings: Option<Labels>,
}

impl State {
    /// Returns its name, such as `qNP_S` or `qNP_S_after_DT`.
    fn name(&self) -> String {
        let joined =
            |labels: &Labels| labels.iter().map(Symbol::to_string).collect::<Vec<_>>().join("_");
        match &self.siblings {
            Some(siblings) => format!("q{}_after_{}", joined(&self.labels), joined(siblings)),
            None => format!("q{}", joined(&self.labels)),
        }
    }
}

/// A child of a node, as a production sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Child {
    /// A leaf, with its word.
    Word(Symbol),
    /// An inner node, with its number in [`Counts::states`].
    State(u32),
}

/// The children of a node, from the left.
type Children = SmallVec<[Child; 4]>;

/// A state with the children that it makes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Production {
    /// The number of the state in [`Counts::states`].
    state: u32,
    /// What it makes.
    children: Children,
}

impl Production {
    /// Tells whether all the children are words.
    fn is_lexical(&self) -> bool {
        self.children.iter().all(|child| matches!(child, Child::Word(_)))
    }
}

/// Returns what each rare word of some trees is counted as once more.
fn masks(trees: &[Tree], refinement: Refinement) -> FxHashMap<Symbol, Symbol> {
    let mut frequencies: FxHashMap<Symbol, usize> = FxHashMap::default();
    for word in trees.iter().flat_map(Tree::leaves) {
        *frequencies.entry(word).or_default() += 1;
    }
    let unknown = Symbol::named(UNKNOWN);
    let rare = frequencies.into_iter().filter(|&(_, count)| count <= refinement.rare);
    let mut masks: FxHashMap<Symbol, Symbol> = rare.map(|(word, _)| (word, unknown)).collect();
    if !refinement.classes {
        return masks;
    }

    // The narrowest classes choose first, and some words are always left for the widest.
    let mut left: Vec<_> = masks.keys().map(|&word| (word, word_classes(word, unknown))).collect();
    for width in 0..left.first().map_or(0, |(_, classes)| classes.len()) {
        let mut sizes: FxHashMap<Symbol, usize> = FxHashMap::default();
        for (_, classes) in &left {
            *sizes.entry(classes[width]).or_default() += 1;
        }
        let (chosen, others): (Vec<_>, Vec<_>) =
            left.into_iter().partition(|(_, classes)| sizes[&classes[width]] >= LEAST_IN_CLASS);
        if others.is_empty() {
            break;
        }
        masks.extend(chosen.into_iter().map(|(word, classes)| (word, classes[width])));
        left = others;
    }
    masks
}

/// Returns, for each node of a tree, its label and those above it, up to some number.
fn lineages(tree: &Tree, length: usize) -> Vec<Labels> {
    let mut lineages: Vec<Labels> = Vec::with_capacity(tree.nodes().len());
    // For each subtree that is still to come, the position of its parent.
    let mut parents: Vec<usize> = Vec::new();
    for (at, &(label, arity)) in tree.nodes().iter().enumerate() {
        let above = parents.pop().map_or(&[][..], |parent| &lineages[parent]);
        lineages.push([label].into_iter().chain(above.iter().copied()).take(length).collect());
        parents.extend(std::iter::repeat_n(at, arity as usize));
    }
    lineages
}

/// The words of all the states with one label.
#[derive(Default)]
struct Vocabulary {
    /// The children and the count of each production that has only words.
    words: Vec<(Children, Number)>,
    /// The number of distinct words of each state.
    states: BTreeMap<u32, i64>,
}

/// How often each thing occurs in a treebank.
#[derive(Default)]
struct Counts {
    /// The stand-in for each rare word.
    masks: FxHashMap<Symbol, Symbol>,
    /// The states, in the order that they are first met.
    states: Numbering<State>,
    /// The state at the root of each tree.
    roots: Vec<u32>,
    /// The productions, in the order that they are first met.
    productions: Numbering<Production>,
    /// The count of each production.
    uses: Vec<Number>,
}

impl Counts {
    /// Counts the nodes of a tree.
    fn add_tree(&mut self, tree: &Tree, refinement: Refinement) -> Result<()> {
        let mut lineages = lineages(tree, refinement.vertical);
        let mut productions = Vec::new();
        let (_, root) = tree.fold(|label, below: &[(Symbol, Child)]| {
            let labels = lineages.pop().unwrap_or_default();
            if below.is_empty() {
                return (label, Child::Word(label));
            }
            let mut children: Children = below.iter().map(|own| own.1).collect();
            while let Some(horizontal) = refinement.horizontal
                && children.len() > 2
            {
                let last = children.drain(children.len() - 2..).collect();
                let earlier = &below[children.len().saturating_sub(horizontal)..children.len()];
                let siblings = Some(earlier.iter().map(|own| own.0).collect());
                let state = self.states.number(State { labels: labels.clone(), siblings });
                productions.push(Production { state, children: last });
                children.push(Child::State(state));
            }
            let state = self.states.number(State { labels, siblings: None });
            productions.push(Production { state, children });
            (label, Child::State(state))
        });
        if let Child::State(root) = root {
            self.roots.push(root);
        }

        let one = Number::whole(1, true);
        for production in productions {
            let mask = |&child: &Child| match child {
                Child::Word(word) => Child::Word(self.masks.get(&word).copied().unwrap_or(word)),
                other => other,
            };
            let masked = Production {
                children: production.children.iter().map(mask).collect(),
                ..production
            };
            let is_masked = masked != production;
            self.add(production, &one)?;
            if is_masked {
                self.add(masked, &one)?;
            }
        }
        Ok(())
    }

    /// Counts some uses of a production.
    fn add(&mut self, production: Production, uses: &Number) -> Result<()> {
        let number = self.productions.number(production) as usize;
        self.uses.resize(self.productions.len(), Number::whole(0, true));
        self.uses[number] = self.uses[number].plus(uses)?;
        check_rule_count(self.uses.len())
    }

    /// Lets each state have the words of all states with its label. It gets as many more uses as it has
    /// distinct words, shared as among all of those (Witten and Bell).
    fn share_words(&mut self) -> Result<()> {
        let mut labels: BTreeMap<Symbol, Vocabulary> = BTreeMap::new();
        for (production, uses) in self.productions.keys().iter().zip(&self.uses) {
            let state = &self.states.keys()[production.state as usize];
            if production.is_lexical() && state.siblings.is_none() {
                let label = labels.entry(state.labels[0]).or_default();
                label.words.push((production.children.clone(), uses.clone()));
                *label.states.entry(production.state).or_default() += 1;
            }
        }
        for Vocabulary { words, states } in
            labels.into_values().filter(|label| label.states.len() > 1)
        {
            let total =
                words.iter().try_fold(Number::whole(0, true), |sum, own| sum.plus(&own.1))?;
            for (state, distinct) in states {
                let share = Number::whole(distinct, true).divide(&total)?;
                for (children, uses) in &words {
                    self.add(
                        Production { state, children: children.clone() },
                        &uses.times(&share)?,
                    )?;
                }
            }
        }
        Ok(())
    }
}

/// Returns the grammar of some trees. `weight` turns a probability into a weight.
///
/// A production with a rare word is counted once more with [`UNKNOWN`] or one of its classes in that
/// word's place, so that unseen words are parsed as the rare ones are.
pub fn estimate<W: Weight>(
    trees: &[Tree],
    refinement: Refinement,
    weight: impl Fn(Number) -> Result<W>,
) -> Result<Grammar<W>> {
    let mut counts = Counts { masks: masks(trees, refinement), ..Counts::default() };
    for tree in trees {
        counts.add_tree(tree, refinement)?;
    }
    if refinement.rare > 0 {
        counts.share_words()?;
    }
    let Counts { states, roots, productions, uses, .. } = counts;
    let mut totals = vec![Number::whole(0, true); states.len()];
    for (production, uses) in productions.keys().iter().zip(&uses) {
        totals[production.state as usize] = totals[production.state as usize].plus(uses)?;
    }
    let one = Number::whole(1, W::SEMIRING.is_exact());
    let share = |uses: &Number, total: &Number| weight(one.times(uses)?.divide(total)?);

    // The states are numbered again, so that those of the roots come first.
    let mut order = Numbering::default();
    let mut root_counts: BTreeMap<u32, i64> = BTreeMap::new();
    for &root in &roots {
        *root_counts.entry(order.number(root)).or_default() += 1;
    }
    let mut starts = Vec::new();
    for (state, count) in root_counts {
        let weight = share(&Number::whole(count, true), &Number::whole(roots.len() as i64, true))?;
        starts.push((NonterminalId(state), weight));
    }
    let mut rules = Vec::new();
    for (Production { state, children }, uses) in productions.keys().iter().zip(&uses) {
        let State { labels, siblings } = &states.keys()[*state as usize];
        let label = if siblings.is_some() { *MORE_CHILDREN } else { labels[0] };
        let mut term = vec![Node::Label(label, children.len() as u32)];
        let mut links = Links::new();
        for &child in children {
            match child {
                Child::Word(word) => term.push(Node::Label(word, 0)),
                Child::State(state) => {
                    term.push(Node::Link(links.len() as u32, 0));
                    links.push(NonterminalId(order.number(state)));
                }
            }
        }
        let weight = share(uses, &totals[*state as usize])?;
        rules.push(Rule::of_automaton(
            NonterminalId(order.number(*state)),
            weight,
            links,
            term.into(),
        ));
    }
    rules.sort_by_key(|rule| rule.head);
    let names: Vec<String> =
        order.keys().iter().map(|&state| states.keys()[state as usize].name()).collect();
    Ok(Grammar::new(names, starts, rules))
}
