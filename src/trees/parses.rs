//! A forest whose derivations are those of a grammar, and the trees that they stand for.

use std::hash::Hash;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::grammar::{children, subterm_ends};
use super::{Grammar, Node, NonterminalId, Rule, RuleId, Tree};
use crate::base::{Budget, Groups, Numbering, Result, deep, limits};
use crate::forest::{DerivationId, EdgeId, Forest, KBest, NodeId};
use crate::strings::Side;
use crate::weight::Weight;

/// An edge either applies a rule or is *glue*, which only gathers other things. Looking through glue, the rule edges
/// under a rule edge are its links, in [`Rule::links_in_source_order`]; under the goal there is one, the start.
pub struct Parses<W> {
    pub grammar: Arc<Grammar<W>>,
    pub forest: Forest<W>,
    pub rules: Vec<Option<RuleId>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TreeDerivation<W> {
    pub weight: W,
    pub source: Tree,
    pub target: Tree,
}

/// A rule and, for each of its links, the position of the use that derives it.
struct Use {
    rule: RuleId,
    links: SmallVec<[usize; 4]>,
}

/// Makes a forest whose nodes are known by keys.
pub struct ForestBuilder<W, K> {
    pub parses: Parses<W>,
    pub nodes: Numbering<K>,
}

impl<W: Weight, K: Clone + Eq + Hash> ForestBuilder<W, K> {
    pub fn new(grammar: &Arc<Grammar<W>>, goal: K) -> Self {
        let mut nodes = Numbering::default();
        nodes.number(goal);
        Self { parses: Parses::empty(grammar), nodes }
    }

    pub fn node(&mut self, key: K) -> NodeId {
        NodeId(self.nodes.number(key))
    }
}

impl<W: Weight> Parses<W> {
    fn empty(grammar: &Arc<Grammar<W>>) -> Self {
        Self { grammar: grammar.clone(), forest: Forest::default(), rules: Vec::new() }
    }

    /// All derivations of a grammar.
    pub fn all(grammar: &Arc<Grammar<W>>) -> Result<Self> {
        let node = |nonterminal: NonterminalId| NodeId(nonterminal.0 + 1);
        let mut parses = Self::empty(grammar);
        for (id, rule) in grammar.numbered_rules() {
            parses.add_rule(
                node(rule.head),
                id,
                rule.links_in_source_order().map(|link| node(rule.links[link as usize])),
            )?;
        }
        for (start, weight) in &grammar.starts {
            parses.add_glue(Forest::<W>::GOAL, weight.clone(), [node(*start)])?;
        }
        Ok(parses)
    }

    pub fn add_rule(&mut self, head: NodeId, rule: RuleId, tails: impl IntoIterator<Item = NodeId>) -> Result<()> {
        self.add(head, Some(rule), self.grammar.rule(rule).weight.clone(), tails)
    }

    pub fn add_glue(&mut self, head: NodeId, weight: W, tails: impl IntoIterator<Item = NodeId>) -> Result<()> {
        self.add(head, None, weight, tails)
    }

    fn add(
        &mut self,
        head: NodeId,
        rule: Option<RuleId>,
        weight: W,
        tails: impl IntoIterator<Item = NodeId>,
    ) -> Result<()> {
        self.forest.add_edge(head, weight, tails);
        self.rules.push(rule);
        limits::within(self.rules.len(), limits::FOREST_SIZE, "edges in a parse forest")
    }

    /// Up to `count` derivations, best first.
    pub fn best(&self, count: usize) -> Result<Vec<TreeDerivation<W>>> {
        let mut search = KBest::new(&self.forest)?;
        let mut budget = Budget::new("nodes in the best trees", limits::STRING_LENGTH);
        let wholes = search.take(count);
        let derivation = |whole| {
            let uses = self.uses(&search, whole, &mut budget)?;
            let [source, target] = Side::BOTH.map(|side| self.tree(&uses, side));
            Ok(TreeDerivation { weight: search.weight(whole).clone(), source, target })
        };
        wholes.into_iter().map(derivation).collect()
    }

    /// The rules of a derivation, the start's first.
    fn uses(&self, search: &KBest<W>, whole: DerivationId, budget: &mut Budget) -> Result<Vec<Use>> {
        let mut uses: Vec<Use> = Vec::new();
        // For each use, the links that it still lacks, last first.
        let mut lacking: Vec<SmallVec<[u32; 4]>> = Vec::new();
        let mut pending: Vec<(DerivationId, Option<usize>)> = vec![(whole, None)];
        while let Some((id, mut owner)) = pending.pop() {
            let (edge, tails) = search.parts(id);
            if let Some(id) = self.rules[edge.index()] {
                let rule = self.grammar.rule(id);
                budget.spend(rule.source.len() + rule.target.len())?;
                if let Some((owner, link)) = owner.and_then(|owner| Some((owner, lacking[owner].pop()?))) {
                    uses[owner].links[link as usize] = uses.len();
                }
                owner = Some(uses.len());
                uses.push(Use { rule: id, links: smallvec![0; rule.links.len()] });
                lacking.push(rule.links_in_source_order().collect());
                lacking[uses.len() - 1].reverse();
            }
            pending.extend(tails.rev().map(|tail| (tail, owner)));
        }
        Ok(uses)
    }

    fn tree(&self, uses: &[Use], side: Side) -> Tree {
        let term = |at: usize| self.grammar.rule(uses[at].rule).term(side);
        let ends: Vec<_> = (0..uses.len()).map(|at| subterm_ends(term(at))).collect();
        // For each use, the use and the position of the link that calls it, whose children are its arguments.
        let mut callers = vec![(0, 0); uses.len()];
        let (mut nodes, mut pending) = (Vec::new(), vec![(0, 0)]);
        while let Some((user, at)) = pending.pop() {
            match term(user)[at] {
                Node::Label(label, arity) => {
                    nodes.push((label, arity));
                    let first = pending.len();
                    pending.extend(children(term(user), &ends[user], at).map(|child| (user, child)));
                    pending[first..].reverse();
                }
                Node::Link(link, _) => {
                    let callee = uses[user].links[link as usize];
                    callers[callee] = (user, at);
                    pending.push((callee, 0));
                }
                Node::Parameter(index) => {
                    let (caller, call) = callers[user];
                    pending
                        .extend(children(term(caller), &ends[caller], call).nth(index as usize).map(|at| (caller, at)));
                }
            }
        }
        Tree(nodes)
    }

    /// The same derivations as a grammar, with the glue multiplied out. That can be exponential in the length of rules.
    pub fn to_grammar(&self) -> Result<Grammar<W>> {
        let mut expansion = Expansion {
            parses: self,
            incoming: self.forest.useful_edges(),
            budget: Budget::new("rules in a tree machine", limits::GRAMMAR_SIZE),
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
                    rules.push(Rule { head, weight, links, source: rule.source.clone(), target: rule.target.clone() });
                })?;
            }
            names.push(format!("{name}_{}", head.0));
        }
        Ok(Grammar::new(names, starts, rules))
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
        limits::within(pending.len(), limits::NESTING, "parts in one rule")?;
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
