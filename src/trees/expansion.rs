//! From a forest back to a grammar, so that a product with `yields` can be used like any other
//! machine.
//!
//! Each node that rules derive becomes a nonterminal, and each way through the glue under a rule
//! becomes a rule, so derivations stay apart. That can be exponential in the length of rules. The
//! ways through a lattice's ε-cycles are infinitely many, so those become silent links instead.

use super::names::{Compounds, Part};
use super::parses::Parses;
use super::rule::rule_budget;
use super::{Grammar, Node, NonterminalId, Rule};
use crate::base::{Budget, Groups, Numbering, Result, deep, limits};
use crate::forest::{EdgeId, Forest, NodeId};
use crate::weight::Weight;

impl<W: Weight> Parses<W> {
    /// Returns the same derivations as a grammar.
    pub fn to_grammar(&self) -> Result<Grammar<W>> {
        let incoming = self.forest.useful_edges();
        let mut search = GlueSearch { parses: self, incoming: &incoming, budget: rule_budget() };
        let mut expansion =
            Expansion { nonterminals: Numbering::default(), starts: Vec::new(), rules: Vec::new() };
        let mut top = Choice::under(&[Forest::<W>::GOAL]);
        search.choices(&mut top, W::one(), &mut |choice, weight| {
            expansion.add_start(choice, weight)
        })?;

        let mut names =
            Compounds::new(vec![self.grammar.names.clone(), vec!["gap".to_owned()].into()]);
        while let Some(&node) = expansion.nonterminals.keys().get(names.len()) {
            let head = NonterminalId::at(names.len());
            let mut own = Part::State(1, NonterminalId(0));
            for &edge in &incoming[node.index()] {
                let tails = self.forest.tails(edge);
                if let Some(id) = self.rules[edge.index()] {
                    let rule = self.grammar.rule(id);
                    own = Part::State(0, rule.head);
                    let mut add = |choice: &Choice, weight| {
                        expansion.add_rule(head, rule, choice, weight);
                    };
                    search.choices(&mut Choice::under(tails), rule.weight.clone(), &mut add)?;
                } else if self.endless_glue.contains(&node.index()) {
                    expansion.add_silent(head, self.forest.weight(edge).clone(), tails);
                }
            }
            let span = self.spans.of(node).iter().copied().map(Part::Position);
            names.push(std::iter::once(own).chain(span));
        }
        Ok(self.grammar.with_states(names.into(), expansion.starts, expansion.rules))
    }
}

/// A grammar in the making.
struct Expansion<W> {
    /// The node of each nonterminal so far. These are also the agenda.
    nonterminals: Numbering<NodeId>,
    /// The starts so far.
    starts: Vec<(NonterminalId, W)>,
    /// The rules so far.
    rules: Vec<Rule<W>>,
}

impl<W: Weight> Expansion<W> {
    /// Returns the nonterminal that stands for a node.
    fn nonterminal(&mut self, node: NodeId) -> NonterminalId {
        NonterminalId(self.nonterminals.number(node))
    }

    /// Adds the start for one way through the glue under the goal.
    fn add_start(&mut self, choice: &Choice, weight: W) {
        debug_assert_eq!(choice.constituents.len(), 1, "a derivation has one start");
        if choice.silent.is_empty() {
            let start = self.nonterminal(choice.constituents[0]);
            self.starts.push((start, weight));
            return;
        }

        // A start has no links, so the goal itself becomes a nonterminal, with a chain rule that
        // has them.
        let is_new = self.nonterminals.find(&Forest::<W>::GOAL).is_none();
        let goal = self.nonterminal(Forest::<W>::GOAL);
        if is_new {
            self.starts.push((goal, W::one()));
        }
        let nodes = choice.constituents.iter().chain(&choice.silent);
        let links = nodes.map(|&node| self.nonterminal(node)).collect();
        self.rules.push(Rule::of_automaton(goal, weight, links, [Node::Link(0, 0)].into()));
    }

    /// Adds a copy of a rule for one way through the glue under it.
    fn add_rule(&mut self, head: NonterminalId, rule: &Rule<W>, choice: &Choice, weight: W) {
        debug_assert_eq!(choice.constituents.len(), rule.links.len());
        let mut links = rule.links.clone();
        for (link, &node) in rule.links_in_source_order().zip(&choice.constituents) {
            links[link as usize] = self.nonterminal(node);
        }
        for &node in &choice.silent {
            links.push(self.nonterminal(node));
        }
        self.rules.push(Rule { head, weight, links, ..rule.clone() });
    }

    /// Adds the silent rule for an edge of endless glue.
    fn add_silent(&mut self, head: NonterminalId, weight: W, tails: &[NodeId]) {
        let links = tails.iter().map(|&tail| self.nonterminal(tail)).collect();
        self.rules.push(Rule::silent(head, weight, links));
    }
}

/// One way through some glue, in the making.
struct Choice {
    /// The nodes that are still to be looked through, the next one last.
    pending: Vec<NodeId>,
    /// The nodes found so far that rules derive.
    constituents: Vec<NodeId>,
    /// The nodes of endless glue found so far.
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

/// A search for the ways through glue.
struct GlueSearch<'a, W> {
    /// The forest.
    parses: &'a Parses<W>,
    /// For each node, its edges that some derivation uses.
    incoming: &'a Groups<EdgeId>,
    /// The count of the ways found, each of which becomes a rule.
    budget: Budget,
}

impl<W: Weight> GlueSearch<'_, W> {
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
        let edges = &self.incoming[node.index()];
        if parses.endless_glue.contains(&node.index()) {
            choice.silent.push(node);
            deep(|| self.choices(choice, weight, report))?;
            choice.silent.pop();
        } else if edges.first().is_some_and(|edge| parses.rules[edge.index()].is_some()) {
            choice.constituents.push(node);
            deep(|| self.choices(choice, weight, report))?;
            choice.constituents.pop();
        } else {
            for &edge in edges {
                choice.pending.extend(parses.forest.tails(edge).iter().rev());
                deep(|| self.choices(choice, weight.times(parses.forest.weight(edge)), report))?;
                choice.pending.truncate(depth);
            }
        }
        choice.pending.push(node);
        Ok(())
    }
}
