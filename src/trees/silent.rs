//! Silent links spelt out as chain rules, for notations that have no such links.
//!
//! A silent link adds choices to a rule but no node to its trees. Summing those choices would keep
//! the weight of each tree, but would merge derivations and so change which is best. Instead they
//! are made first, by chain rules that lead from the rule's head to a new state, which holds the
//! rule. Each state on the way stands for the stack of silent nonterminals still to be derived, and
//! each chain rule applies one silent rule to its top, so derivations correspond one to one. A
//! nonterminal with only one rule offers no choice, and is multiplied in at once.
//!
//! Products make silent nonterminals that recur only in their last link, so the stacks are finitely
//! many. Rules with the same head and the same silent links share their new states, and pay for
//! them once.

use smallvec::{SmallVec, smallvec};

use super::rule::{check_rule_count, rule_budget};
use super::{Grammar, Node, NonterminalId, Rule, Term};
use crate::base::{Budget, Numbering, Result};
use crate::weight::Weight;

/// The silent nonterminals that are still to be derived, with the next one last.
type Stack = SmallVec<[NonterminalId; 2]>;

/// A new state, on the way from a head to some of its rules.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Stage {
    /// The position in [`Unfolding::routes`] of the route that the state is on.
    route: usize,
    /// The silent nonterminals that must be derived before the rules apply.
    pending: Stack,
}

/// The chain rules in front of the rules that have one head and the same silent links.
struct Route {
    /// The nonterminal at which the chain rules start.
    head: NonterminalId,
    /// The source of each chain rule.
    source: Term,
    /// The target of each chain rule.
    target: Term,
}

/// A grammar without silent links, in the making.
struct Unfolding<'a, W> {
    /// The grammar with silent links, which must be trim.
    grammar: &'a Grammar<W>,
    /// The position in `routes` of each head and stack.
    route_numbers: Numbering<(NonterminalId, Stack)>,
    /// The routes so far.
    routes: Vec<Route>,
    /// The new states, which are numbered after the grammar's own.
    stages: Numbering<Stage>,
    /// The rules so far.
    rules: Vec<Rule<W>>,
    /// The limit that stops the work on a model from outside whose stacks grow without end.
    budget: Budget,
}

impl<W: Weight> Grammar<W> {
    /// Returns a trim grammar that has no silent links, and one derivation for each of this one's.
    pub fn without_silent_links(&self) -> Result<Self> {
        let grammar = self.copy().trim();
        if !grammar.has_silent_links() {
            return Ok(grammar);
        }
        let mut unfolding = Unfolding {
            grammar: &grammar,
            route_numbers: Numbering::default(),
            routes: Vec::new(),
            stages: Numbering::default(),
            rules: Vec::new(),
            budget: rule_budget(),
        };

        let is_derived_aloud = grammar.reached_by_written_links();
        for rule in &grammar.rules {
            if is_derived_aloud[rule.head.index()] {
                unfolding.add_written_rule(rule)?;
            }
        }

        // A new state is named after the head that it is on the way from.
        let mut namesakes: Vec<NonterminalId> = grammar.names.states().collect();
        while let Some(stage) =
            unfolding.stages.keys().get(namesakes.len() - grammar.nonterminal_count()).cloned()
        {
            let head = unfolding.routes[stage.route].head;
            unfolding.add_choices(NonterminalId::at(namesakes.len()), stage)?;
            namesakes.push(head);
        }
        let names = grammar.names.select(&namesakes);
        Ok(grammar.with_states(names, grammar.starts.clone(), unfolding.rules).trim())
    }

    /// Tells for each nonterminal whether it is a start, or a link that stands in some rule's
    /// terms.
    fn reached_by_written_links(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.nonterminal_count()];
        for (start, _) in &self.starts {
            is_reached[start.index()] = true;
        }
        for rule in &self.rules {
            for link in &rule.links[..rule.silent_links().start as usize] {
                is_reached[link.index()] = true;
            }
        }
        is_reached
    }
}

impl<W: Weight> Unfolding<'_, W> {
    /// Adds a rule without its silent links, at the end of a route if they offer a choice.
    fn add_written_rule(&mut self, original: &Rule<W>) -> Result<()> {
        let mut rule = original.clone();
        let mut pending: Stack =
            rule.links.drain(original.silent_links().start as usize..).rev().collect();
        rule.weight = rule.weight.times(&self.settle(&mut pending)?);
        if !pending.is_empty() {
            let route = self.route_numbers.number((rule.head, pending.clone())) as usize;
            if route == self.routes.len() {
                let source = passing_on(&rule.source);
                let target = passing_on(&rule.target);
                self.routes.push(Route { head: rule.head, source, target });
                self.add_chain(rule.head, W::one(), Stage { route, pending })?;
            }
            rule.head = self.state(Stage { route, pending: Stack::new() });
        }
        self.rules.push(rule);
        Ok(())
    }

    /// Adds a chain rule for each rule of the next silent nonterminal of a stage.
    fn add_choices(&mut self, state: NonterminalId, mut stage: Stage) -> Result<()> {
        let Some(next) = stage.pending.pop() else { return Ok(()) };
        let grammar = self.grammar;
        for &id in grammar.rules_of(next) {
            let choice = grammar.rule(id);
            let mut after = stage.clone();
            after.pending.extend(choice.links.iter().rev().copied());
            let weight = choice.weight.times(&self.settle(&mut after.pending)?);
            self.add_chain(state, weight, after)?;
        }
        Ok(())
    }

    /// Applies rules to the top of a stack for as long as there is no choice, and returns their
    /// weight.
    fn settle(&mut self, pending: &mut Stack) -> Result<W> {
        let mut weight = W::one();
        let mut steps = 0;
        while let Some(&next) = pending.last() {
            let &[only] = self.grammar.rules_of(next) else { break };
            let rule = self.grammar.rule(only);
            pending.pop();
            pending.extend(rule.links.iter().rev().copied());
            weight = weight.times(&rule.weight);
            steps += 1;
            check_rule_count(steps)?;
        }
        Ok(weight)
    }

    /// Adds a rule that passes from a state to a stage, and writes nothing.
    fn add_chain(&mut self, from: NonterminalId, weight: W, to: Stage) -> Result<()> {
        self.budget.spend(to.pending.len().max(1))?;
        let route = &self.routes[to.route];
        let source = route.source.clone();
        let target = route.target.clone();
        let links = smallvec![self.state(to)];
        self.rules.push(Rule::new(from, weight, links, source, target));
        Ok(())
    }

    /// Returns the nonterminal that stands for a stage.
    fn state(&mut self, stage: Stage) -> NonterminalId {
        NonterminalId::at(self.grammar.nonterminal_count() + self.stages.number(stage) as usize)
    }
}

/// Returns the term that hands all the parameters of another term to one link.
fn passing_on(term: &[Node]) -> Term {
    let count = term.iter().filter(|node| matches!(node, Node::Parameter(_))).count() as u32;
    std::iter::once(Node::Link(0, count)).chain((0..count).map(Node::Parameter)).collect()
}
