//! From a forest back to a grammar, so that a product with `yields` can be used like any other
//! machine.
//!
//! Each node that rules derive becomes a nonterminal, and each way through the glue under a rule
//! becomes a rule, so derivations stay apart. That can be exponential in the length of rules. The
//! ways through a lattice's ε-cycles are infinitely many, so those become silent links instead.

use smallvec::SmallVec;

use super::parses::Parses;
use super::{Grammar, Node, NonterminalId, Rule};
use crate::base::{Budget, Groups, Numbering, Result, deep, limits};
use crate::forest::{EdgeId, Forest, NodeId};
use crate::weight::Weight;

impl<W: Weight> Parses<W> {
    /// Returns the same derivations as a grammar.
    pub fn to_grammar(&self) -> Result<Grammar<W>> {
        let mut expansion = Expansion {
            parses: self,
            incoming: self.forest.useful_edges(),
            budget: Budget::new("rules in a tree machine", &limits::GRAMMAR_SIZE),
        };
        let mut nonterminals = Numbering::default();
        let mut names = Vec::new();
        let mut starts = Vec::new();
        let mut rules = Vec::new();
        expansion.choices(
            &mut Choice::under(&[Forest::<W>::GOAL]),
            W::one(),
            &mut |choice, weight| {
                if choice.silent.is_empty() {
                    starts.push((number(&mut nonterminals, choice.constituents[0]), weight));
                    return;
                }
                // A start has no links, so the goal itself becomes a nonterminal, with a chain rule
                // that has them.
                if nonterminals.find(&Forest::<W>::GOAL).is_none() {
                    starts.push((number(&mut nonterminals, Forest::<W>::GOAL), W::one()));
                }
                let goal = number(&mut nonterminals, Forest::<W>::GOAL);
                let nodes = choice.constituents.iter().chain(&choice.silent);
                let links = nodes.map(|&node| number(&mut nonterminals, node)).collect();
                rules.push(Rule::of_automaton(goal, weight, links, [Node::Link(0, 0)].into()));
            },
        )?;
        while let Some(&node) = nonterminals.keys().get(names.len()) {
            let head = NonterminalId::at(names.len());
            let mut name = "gap";
            for at in expansion.incoming.range(node.index()) {
                let edge = expansion.incoming.items()[at];
                let tails = self.forest.tails(edge);
                let Some(id) = self.rules[edge.index()] else {
                    if self.endless_glue.contains(&node.index()) {
                        let links =
                            tails.iter().map(|&tail| number(&mut nonterminals, tail)).collect();
                        rules.push(Rule::silent(head, self.forest.weight(edge).clone(), links));
                    }
                    continue;
                };
                let rule = self.grammar.rule(id);
                name = &self.grammar.names[rule.head.index()];
                expansion.choices(
                    &mut Choice::under(tails),
                    rule.weight.clone(),
                    &mut |choice, weight| {
                        let mut links: SmallVec<_> = rule.links.clone();
                        for (link, &node) in rule.links_in_source_order().zip(&choice.constituents)
                        {
                            links[link as usize] = number(&mut nonterminals, node);
                        }
                        links.extend(
                            choice.silent.iter().map(|&node| number(&mut nonterminals, node)),
                        );
                        rules.push(Rule { head, weight, links, ..rule.clone() });
                    },
                )?;
            }
            names.push(format!("{name}_{}", head.0));
        }
        Ok(self.grammar.with_rules(names, starts, rules))
    }
}

/// Returns the nonterminal that stands for a node.
fn number(nonterminals: &mut Numbering<NodeId>, node: NodeId) -> NonterminalId {
    NonterminalId(nonterminals.number(node))
}

/// One way through some glue, in the making.
struct Choice {
    /// These nodes are still to be looked through, the next one last.
    pending: Vec<NodeId>,
    /// These nodes, which rules derive, have been found so far.
    constituents: Vec<NodeId>,
    /// So have these nodes of endless glue.
    silent: Vec<NodeId>,
}

impl Choice {
    /// Starts at the tails of an edge.
    fn under(tails: &[NodeId]) -> Self {
        Self {
            pending: tails.iter().rev().copied().collect(),
            constituents: Vec::new(),
            silent: Vec::new(),
        }
    }
}

/// What the search through glue needs.
struct Expansion<'a, W> {
    /// This is the forest.
    parses: &'a Parses<W>,
    /// This holds, for each node, its edges that some derivation uses.
    incoming: Groups<EdgeId>,
    /// This counts the rules made.
    budget: Budget,
}

impl<W: Weight> Expansion<'_, W> {
    /// Reports each way to complete a choice, with its weight, and leaves the choice as it was.
    fn choices(
        &mut self,
        choice: &mut Choice,
        weight: W,
        report: &mut dyn FnMut(&Choice, W),
    ) -> Result<()> {
        let Some(node) = choice.pending.pop() else {
            report(choice, weight);
            return self.budget.spend(1);
        };
        let depth = choice.pending.len();
        limits::within(depth, &limits::NESTING, "parts in one rule")?;
        let parses = self.parses;
        let first_edge = self.incoming[node.index()].first();
        if parses.endless_glue.contains(&node.index()) {
            choice.silent.push(node);
            deep(|| self.choices(choice, weight, report))?;
            choice.silent.pop();
        } else if first_edge.is_some_and(|edge| parses.rules[edge.index()].is_some()) {
            choice.constituents.push(node);
            deep(|| self.choices(choice, weight, report))?;
            choice.constituents.pop();
        } else {
            for at in self.incoming.range(node.index()) {
                let edge = self.incoming.items()[at];
                choice.pending.extend(parses.forest.tails(edge).iter().rev());
                deep(|| self.choices(choice, weight.times(parses.forest.weight(edge)), report))?;
                choice.pending.truncate(depth);
            }
        }
        choice.pending.push(node);
        Ok(())
    }
}
