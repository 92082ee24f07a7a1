//! The algorithms that give a tree automaton other states, or compare two.
//!
//! All of them first make the automaton *flat*: each rule is one label over its links, and there are no
//! chain rules. It is *deterministic* if no two rules have the same label and links, so that each tree
//! has at most one run from the leaves up.

mod complement;
mod determinize;
mod equivalence;
mod exploration;
mod lumping;
mod minimize;

use super::product::RunIndex;
use super::rule::check_rule_count;
use super::{Grammar, Names, NonterminalId, Rule};
use crate::base::{Numbering, Result};
use crate::forest::{Forest, NodeId};
use crate::strings::Side;
use crate::weight::Weight;

impl<W: Weight> Grammar<W> {
    /// Returns a flat and trim automaton that gives each tree the same weight.
    fn flat(&self) -> Result<Self> {
        self.require_trees(Side::Input)?;
        let grammar = self.aligned_with(Side::Input, self)[0].without_silent_links()?;
        let index = RunIndex::new(&grammar);
        let mut rules = Vec::new();
        for head in (0..index.state_count()).map(NonterminalId::at) {
            for (end, chains) in chain_sums(&grammar, &index, head)? {
                for step in index.all_steps(end) {
                    let weight = chains.times(&step.weight);
                    rules.push(Rule::flat(head, weight, step.root.label, step.children.clone()));
                }
            }
            check_rule_count(rules.len())?;
        }
        Ok(Self::numbered(index.state_count(), grammar.starts, rules).trim())
    }

    /// Returns a grammar whose nonterminals are named by their numbers.
    fn numbered(count: usize, starts: Vec<(NonterminalId, W)>, rules: Vec<Rule<W>>) -> Self {
        Self::new(Names::numbered(count), starts, rules)
    }

    /// Returns the weight of each state as the root of a tree.
    fn root_weights(&self) -> Vec<W> {
        let mut weights = vec![W::zero(); self.nonterminal_count()];
        for (start, weight) in &self.starts {
            weights[start.index()].add(weight);
        }
        weights
    }

    /// Returns the same rules in another semiring. None of the weights may become zero.
    fn converted<V: Weight>(&self, convert: impl Fn(&W) -> Result<V>) -> Result<Grammar<V>> {
        let mut rules = Vec::with_capacity(self.rules.len());
        for Rule { head, weight, links, source, target, .. } in &self.rules {
            rules.push(Rule::new(
                *head,
                convert(weight)?,
                links.clone(),
                source.clone(),
                target.clone(),
            ));
        }
        let starts = self.starts.iter().map(|(start, weight)| Ok((*start, convert(weight)?)));
        Ok(Grammar::new(self.names.clone(), starts.collect::<Result<_>>()?, rules))
    }
}

/// Returns each state that chain rules lead to from one, with the sum over the ways there.
fn chain_sums<W: Weight>(
    grammar: &Grammar<W>,
    index: &RunIndex<W>,
    from: NonterminalId,
) -> Result<Vec<(NonterminalId, W)>> {
    if index.chains(from).is_empty() {
        return Ok(vec![(from, W::one())]);
    }
    let mut states = Numbering::default();
    let mut forest = Forest::default();
    forest.add_edge(NodeId(states.number(from) + 1), W::one(), []);
    let mut done = 0;
    while let Some(&state) = states.keys().get(done) {
        done += 1;
        forest.add_edge(Forest::<W>::GOAL, W::one(), [NodeId::at(done)]);
        for chain in index.chains(state) {
            let weight = grammar.rule(chain.rule).weight.clone();
            forest.add_edge(NodeId(states.number(chain.next) + 1), weight, [NodeId::at(done)]);
        }
    }
    Ok(states.keys().iter().copied().zip(forest.totals()?.into_iter().skip(1)).collect())
}
