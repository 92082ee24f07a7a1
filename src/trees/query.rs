//! Picking derivations from a forest of parses.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::parses::Parses;
use super::{Node, RuleId, TreeDerivation};
use crate::base::limits::{self, Cap};
use crate::base::{Numbering, Result};
use crate::forest::{EdgeId, Forest, Selected};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A rule of a derivation takes about twenty times the memory of a symbol, so one derivation gets this
/// share of the limit on a string.
const DERIVATION_SHARE: usize = 20;

/// Fails if one derivation may not use so many rules.
fn check_size(uses: usize) -> Result<()> {
    let most = Cap::from(&limits::STRING_LENGTH);
    limits::within(
        uses,
        Cap { size: most.size / DERIVATION_SHARE, ..most },
        "rules in one derivation",
    )
}

/// Counts the rules that the best derivation of a forest uses, without writing it out. On a cycle, some
/// may be missed.
fn best_size<V: Weight>(forest: &Forest<V>, rules: &[Option<RuleId>]) -> Result<usize> {
    forest.check_signs()?;
    let best = forest.best_weights()?;
    let (incoming, components) = forest.components();
    let mut sizes = vec![0_usize; best.len()];
    for node in components.items().iter().map(|node| node.index()) {
        let is_best = |&&edge: &&EdgeId| {
            let tails = forest.tails(edge).iter().map(|tail| &best[tail.index()]);
            tails.fold(forest.weight(edge).clone(), |product, own| product.times(own)) == best[node]
        };
        let Some(&edge) = incoming[node].iter().find(is_best) else { continue };
        let mut size = usize::from(rules[edge.index()].is_some());
        for tail in forest.tails(edge) {
            size = size.saturating_add(sizes[tail.index()]);
        }
        sizes[node] = size;
    }
    Ok(sizes[Forest::<V>::GOAL.index()])
}

/// What tells two results apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compared {
    /// Their whole trees do.
    #[default]
    Trees,
    /// Only their yields do.
    Yields,
}

/// A choice of derivations.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    /// So many of the best, best first.
    Best(usize),
    /// The best of those whose results differ.
    Distinct {
        /// The number wanted.
        count: usize,
        /// The side whose trees are compared.
        side: Side,
        /// What must differ in them.
        compared: Compared,
    },
    /// Random ones, each as likely as its share of the total weight.
    Sample {
        /// The number wanted.
        count: usize,
        /// The seed of the random numbers.
        seed: u64,
    },
}

impl Query {
    /// Returns the number of derivations wanted.
    pub fn count(self) -> usize {
        match self {
            Self::Best(count) | Self::Distinct { count, .. } | Self::Sample { count, .. } => count,
        }
    }
}

impl<W: Weight> Parses<W> {
    /// Returns the derivations that a query asks for. They know of no models yet.
    pub fn select(&self, query: Query) -> Result<Vec<TreeDerivation<W>>> {
        let selected = self.select_in(&self.forest, &self.rules, query)?;
        let models: Arc<[_]> = Arc::new([]);
        let mut derivations = Vec::with_capacity(selected.len());
        for (weight, edges) in selected {
            let rules = edges.iter().filter_map(|edge| self.rules[edge.index()]);
            derivations.push(TreeDerivation::of_rules(
                &self.grammar,
                weight,
                rules,
                models.clone(),
            ));
        }
        Ok(derivations)
    }

    /// Answers a query on any forest whose edges apply some of the grammar's rules.
    pub(super) fn select_in<V: Weight>(
        &self,
        forest: &Forest<V>,
        rules: &[Option<RuleId>],
        query: Query,
    ) -> Result<Vec<Selected<V>>> {
        // Copies of copies make a derivation exponentially larger than its forest.
        if self.grammar.has_copies() && !matches!(query, Query::Sample { .. }) {
            check_size(best_size(forest, rules)?)?;
        }
        let selected = match query {
            Query::Best(count) => forest.best(count),
            Query::Sample { count, seed } => forest.sample(count, seed),
            Query::Distinct { count, side, compared } => {
                let mut results = Results { compared, ..Results::default() };
                forest.best_distinct(count, &mut |edge: EdgeId, tails: &[u32]| {
                    self.result(&mut results, side, rules[edge.index()], tails)
                })
            }
        }?;
        for (_, edges) in &selected {
            check_size(edges.iter().filter(|edge| rules[edge.index()].is_some()).count())?;
        }
        Ok(selected)
    }

    /// Returns the number of what a rule or glue produces on one side, given those of its tails.
    fn result(
        &self,
        results: &mut Results,
        side: Side,
        rule: Option<RuleId>,
        tails: &[u32],
    ) -> u32 {
        let mut list = TermList::new();
        for &tail in tails {
            list.extend_from_slice(&results.lists.keys()[tail as usize]);
        }
        if let Some(id) = rule {
            let rule = self.grammar.rule(id);
            let mut by_link = list.clone();
            for (link, &term) in rule.links_in_source_order().zip(&list) {
                by_link[link as usize] = term;
            }
            let term = results.substitute(rule.term(side), &by_link);
            list = smallvec![results.terms.number(term)];
        }
        results.lists.number(list)
    }
}

/// Some terms, by their numbers in [`Results::terms`].
type TermList = SmallVec<[u32; 4]>;

/// Numbers for what derivations produce, so that equal results are told by equal numbers. A rule
/// produces one term, and glue the list of those below it.
#[derive(Default)]
struct Results {
    /// Where yields are compared, terms are cut down to their words and parameters.
    compared: Compared,
    /// The terms so far, which have no links.
    terms: Numbering<Vec<Node>>,
    /// The lists so far.
    lists: Numbering<TermList>,
}

impl Results {
    /// Returns a rule's term with each link replaced by the term that `by_link` gives for it.
    fn substitute(&self, term: &[Node], by_link: &[u32]) -> Vec<Node> {
        // Going backwards meets children before their parent.
        let mut done: Vec<Vec<Node>> = Vec::new();
        for &node in term.iter().rev() {
            let mut children = done.split_off(done.len() - node.arity());
            children.reverse();
            done.push(match node {
                Node::Link(link, _) => {
                    with_arguments(&self.terms.keys()[by_link[link as usize] as usize], &children)
                }
                Node::Copies(_) => children.swap_remove(0),
                Node::Label(label, arity)
                    if self.compared == Compared::Yields
                        && (arity > 0 || label == Symbol::EPSILON) =>
                {
                    children.concat()
                }
                _ => std::iter::once(node).chain(children.into_iter().flatten()).collect(),
            });
        }
        done.swap_remove(0)
    }
}

/// Returns a term with each parameter replaced by its argument.
fn with_arguments(term: &[Node], arguments: &[Vec<Node>]) -> Vec<Node> {
    let mut filled = Vec::with_capacity(term.len());
    for &node in term {
        match node {
            Node::Parameter(index) => filled.extend_from_slice(&arguments[index as usize]),
            _ => filled.push(node),
        }
    }
    filled
}
