//! From a forest back to a grammar, so that a product with `yields` can be used like any other machine.

use super::parses::Parses;
use super::{Grammar, NonterminalId, Rule};
use crate::base::{Budget, Groups, Numbering, Result, deep, limits};
use crate::forest::{EdgeId, Forest, NodeId};
use crate::weight::Weight;

impl<W: Weight> Parses<W> {
    /// The same derivations as a grammar, with the glue multiplied out. That can be exponential in the length of rules.
    pub fn to_grammar(&self) -> Result<Grammar<W>> {
        let mut expansion = Expansion {
            parses: self,
            incoming: self.forest.useful_edges(),
            budget: Budget::new("rules in a tree machine", &limits::GRAMMAR_SIZE),
        };
        let mut nonterminals = Numbering::default();
        let (mut names, mut starts, mut rules) = (Vec::new(), Vec::new(), Vec::new());
        expansion.choices(&mut vec![Forest::<W>::GOAL], &mut Vec::new(), W::one(), &mut |found, weight| {
            starts.push((NonterminalId(nonterminals.number(found[0])), weight));
        })?;
        while let Some(&node) = nonterminals.keys().get(names.len()) {
            let head = NonterminalId::at(names.len());
            let edges = expansion.incoming[node.index()].to_vec();
            let mut name = "";
            for (edge, id) in edges.into_iter().filter_map(|edge| Some((edge, self.rules[edge.index()]?))) {
                let rule = self.grammar.rule(id);
                name = &self.grammar.names[rule.head.index()];
                let mut pending = self.forest.tails(edge).iter().rev().copied().collect();
                expansion.choices(&mut pending, &mut Vec::new(), rule.weight.clone(), &mut |found, weight| {
                    let mut links = rule.links.clone();
                    for (link, &node) in rule.links_in_source_order().zip(found) {
                        links[link as usize] = NonterminalId(nonterminals.number(node));
                    }
                    rules.push(Rule { head, weight, links, ..rule.clone() });
                })?;
            }
            names.push(format!("{name}_{}", head.0));
        }
        Ok(self.grammar.with_rules(names, starts, rules))
    }
}

struct Expansion<'a, W> {
    parses: &'a Parses<W>,
    incoming: Groups<EdgeId>,
    budget: Budget,
}

impl<W: Weight> Expansion<'_, W> {
    /// Reports each way to resolve the glue in `pending`, as the constituents found and their weight.
    fn choices(
        &mut self,
        pending: &mut Vec<NodeId>,
        found: &mut Vec<NodeId>,
        weight: W,
        report: &mut dyn FnMut(&[NodeId], W),
    ) -> Result<()> {
        let Some(node) = pending.pop() else {
            report(found, weight);
            return self.budget.spend(1);
        };
        limits::within(pending.len(), &limits::NESTING, "parts in one rule")?;
        let (depth, forest) = (pending.len(), &self.parses.forest);
        for at in self.incoming.range(node.index()) {
            let edge = self.incoming.items()[at];
            if self.parses.rules[edge.index()].is_some() {
                found.push(node);
                deep(|| self.choices(pending, found, weight, report))?;
                found.pop();
                break;
            }
            pending.extend(forest.tails(edge).iter().rev());
            deep(|| self.choices(pending, found, weight.times(forest.weight(edge)), report))?;
            pending.truncate(depth);
        }
        pending.push(node);
        Ok(())
    }
}
