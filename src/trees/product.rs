//! The input and output product of a tree machine with a tree automaton (Maletti; Büchse, Nederhof
//! and Vogler).
//!
//! Each rule is paired with each run of the automaton on one of its terms, top-down from the
//! starts, so only reachable pairs of nonterminals are made. Runs are found by following the
//! automaton's own rules, and a child is tried only in states that can read its root, so a rule
//! with dozens of children costs what its real runs cost. Derivations of the result correspond one
//! to one to pairs of a derivation and a run.

use std::cell::OnceCell;

use smallvec::{SmallVec, smallvec};

use super::grammar::{Origins, children, subterm_ends};
use super::runs::{RunIndex, Step, matching};
use super::{Grammar, Node, NonterminalId, Rule, RuleId};
use crate::base::{Groups, Numbering, Result, deep, limits};
use crate::strings::Side;
use crate::weight::Weight;

type States = SmallVec<[NonterminalId; 2]>;

/// A nonterminal of the product.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    /// One of the machine, the automaton's state at its root, and that at each of its parameters.
    Pair(NonterminalId, NonterminalId, States),
    /// A silent one of the machine.
    Machine(NonterminalId),
    /// A silent one of the automaton.
    Automaton(NonterminalId),
    /// The sequences of the automaton's chain rules between two states. They may be infinitely
    /// many, so they cannot be folded into the rule that uses them.
    Chains(NonterminalId, NonterminalId),
}

/// What stays fixed while the product is built.
struct Operands<'a, W> {
    machine: &'a Grammar<W>,
    side: Side,
    automaton: &'a Grammar<W>,
    index: &'a RunIndex<W>,
    /// What to add to the model numbers of the machine and of the automaton.
    offsets: [u32; 2],
    /// For each nonterminal of the machine, its rules with a first leaf that the automaton can
    /// read, by their root.
    with_leaves: Groups<(Node, RuleId)>,
    /// For each nonterminal of the machine, the states that can read a root that it derives.
    partners: Vec<OnceCell<Vec<NonterminalId>>>,
}

/// A run in the making, on one term of one rule.
struct Run<'a, W> {
    head: NonterminalId,
    rule: &'a Rule<W>,
    ends: SmallVec<[u32; 16]>,
    parameters: &'a [NonterminalId],
    /// Subterms still to be read, each with its state.
    pending: Vec<(usize, NonterminalId)>,
    /// The rule's links, and after them the silent ones that the run adds.
    links: Vec<Key>,
    origins: Origins,
}

struct Product<'a, W> {
    operands: &'a Operands<'a, W>,
    keys: Numbering<Key>,
    rules: Vec<Rule<W>>,
}

impl<W: Weight> Grammar<W> {
    /// Weighs one side of this machine by an automaton. The result is trim. `offsets` are added to
    /// the numbers of the models of each.
    pub fn product(&self, side: Side, automaton: &Self, offsets: [u32; 2]) -> Result<Self> {
        self.require_trees(side)?;
        automaton.require_trees(Side::Input)?;
        let index = automaton.run_index.get_or_init(|| RunIndex::new(automaton));
        let partners = vec![OnceCell::new(); self.nonterminal_count()];
        let mut readable: Vec<(Node, RuleId)> = index
            .leaves()
            .filter_map(|leaf| self.root_index(side).by_leaf.get(&leaf))
            .flatten()
            .copied()
            .collect();
        readable.sort_unstable();
        let with_leaves = Groups::collect(
            self.nonterminal_count(),
            readable.iter().map(|&(root, id)| (self.rule(id).head.index(), (root, id))),
        );
        let operands =
            Operands { machine: self, side, automaton, index, offsets, with_leaves, partners };
        let mut product =
            Product { operands: &operands, keys: Numbering::default(), rules: Vec::new() };
        let pairs = self
            .starts
            .iter()
            .flat_map(|first| automaton.starts.iter().map(move |second| (first, second)));
        let starts = pairs
            .map(|((q, a), (p, b))| {
                (product.nonterminal(Key::Pair(*q, *p, States::new())), a.times(b))
            })
            .collect();
        let mut names = Vec::new();
        while let Some(key) = product.keys.keys().get(names.len()).cloned() {
            product.add_rules(NonterminalId::at(names.len()), &key)?;
            names.push(operands.name(&key));
        }
        Ok(Self::combined(names, starts, product.rules, self.model_count + automaton.model_count)
            .trim())
    }
}

impl<W: Weight> Operands<'_, W> {
    fn name(&self, key: &Key) -> String {
        let state = |p: &NonterminalId| {
            self.automaton.names.get(p.index()).cloned().unwrap_or_else(|| p.0.to_string())
        };
        match key {
            Key::Pair(q, p, rest) => rest
                .iter()
                .fold(format!("{}_{}", self.machine.names[q.index()], state(p)), |name, p| {
                    name + "_" + &state(p)
                }),
            Key::Machine(q) => self.machine.names[q.index()].clone(),
            Key::Automaton(p) => state(p),
            Key::Chains(from, to) => format!("{}_to_{}", state(from), state(to)),
        }
    }

    fn partners(&self, nonterminal: NonterminalId) -> &[NonterminalId] {
        self.partners[nonterminal.index()].get_or_init(|| {
            let mut states = Vec::new();
            for node in self.machine.root_index(self.side).roots(nonterminal) {
                match node {
                    Node::Label(label, arity) => {
                        states.extend_from_slice(self.index.readers((label, arity)))
                    }
                    Node::Parameter(_) => {
                        return (0..self.index.state_count()).map(NonterminalId::at).collect();
                    }
                    Node::Link(..) => {}
                }
            }
            states.sort_unstable();
            states.dedup();
            states
        })
    }

    /// The states in which a subterm might be read.
    fn candidates<'s>(
        &'s self,
        rule: &Rule<W>,
        parameters: &'s [NonterminalId],
        at: usize,
    ) -> &'s [NonterminalId] {
        match rule.term(self.side)[at] {
            Node::Label(label, arity) => self.index.readers((label, arity)),
            Node::Link(link, _) => self.partners(rule.links[link as usize]),
            Node::Parameter(index) => std::slice::from_ref(&parameters[index as usize]),
        }
    }

    /// The silent links of one of the automaton's rules.
    fn silent(&self, rule: Option<RuleId>) -> impl Iterator<Item = Key> {
        let rule = rule.filter(|_| self.index.has_silent_links).map(|id| self.automaton.rule(id));
        rule.into_iter().flat_map(|rule| {
            rule.silent_links().map(|link| Key::Automaton(rule.links[link as usize]))
        })
    }
}

impl<W: Weight> Product<'_, W> {
    fn nonterminal(&mut self, key: Key) -> NonterminalId {
        NonterminalId(self.keys.number(key))
    }

    /// `origin` is a rule whose weight it has, and the offset of that rule's models.
    fn add_silent(
        &mut self,
        head: NonterminalId,
        origin: Option<(&Rule<W>, u32)>,
        links: impl Iterator<Item = Key>,
    ) {
        let (links, weight) = (
            links.map(|key| self.nonterminal(key)).collect(),
            origin.map_or_else(W::one, |(rule, _)| rule.weight.clone()),
        );
        let origins =
            origin.into_iter().flat_map(|(rule, offset)| rule.origins_after(offset)).collect();
        self.rules.push(Rule { origins, ..Rule::silent(head, weight, links) });
    }

    fn add_rules(&mut self, head: NonterminalId, key: &Key) -> Result<()> {
        let operands = self.operands;
        let Operands { machine, automaton, index, side, offsets, .. } = *operands;
        let mut copy = |grammar: &Grammar<W>, offset, from, key: fn(NonterminalId) -> Key| {
            for rule in grammar.rules_of(from).iter().map(|&id| grammar.rule(id)) {
                self.add_silent(head, Some((rule, offset)), rule.links.iter().copied().map(key));
            }
        };
        match key {
            Key::Machine(q) => copy(machine, offsets[0], *q, Key::Machine),
            Key::Automaton(p) => copy(automaton, offsets[1], *p, Key::Automaton),
            Key::Chains(from, to) => {
                if from == to {
                    self.add_silent(head, None, std::iter::empty());
                }
                for &(id, next) in &index.chains[from.index()] {
                    self.add_silent(
                        head,
                        Some((automaton.rule(id), offsets[1])),
                        operands.silent(Some(id)).chain([Key::Chains(next, *to)]),
                    );
                }
            }
            Key::Pair(q, p, parameters) => {
                let (mut pending, mut links) = (vec![(0, *p)], Vec::new());
                let is_readable = |same: &&[(Node, RuleId)]| match same[0].0 {
                    Node::Label(label, arity) => {
                        index.readers((label, arity)).binary_search(p).is_ok()
                    }
                    _ => true,
                };
                let lists = [
                    &machine.root_index(side).without_leaves[q.index()],
                    &operands.with_leaves[q.index()],
                ];
                for rule in lists
                    .into_iter()
                    .flat_map(by_root)
                    .filter(is_readable)
                    .flatten()
                    .map(|&(_, id)| machine.rule(id))
                {
                    links.clear();
                    links.extend(rule.links.iter().copied().map(Key::Machine));
                    let mut run = Run {
                        head,
                        rule,
                        ends: subterm_ends(rule.term(side)),
                        parameters,
                        pending,
                        links,
                        origins: rule.origins_after(offsets[0]).collect(),
                    };
                    self.extend(&mut run, rule.weight.clone())?;
                    (pending, links) = (run.pending, run.links);
                }
            }
        }
        Ok(())
    }

    /// Completes the run in every possible way, adding a rule for each, and leaves `run.pending` as
    /// it was.
    fn extend(&mut self, run: &mut Run<W>, weight: W) -> Result<()> {
        let Some((at, state)) = run.pending.pop() else {
            let links = run.links.iter().map(|key| self.nonterminal(key.clone())).collect();
            let (source, target) = (run.rule.source.clone(), run.rule.target.clone());
            self.rules.push(Rule {
                head: run.head,
                weight,
                links,
                source,
                target,
                origins: run.origins.clone(),
            });
            return limits::within(
                self.rules.len(),
                &limits::GRAMMAR_SIZE,
                "rules in a tree machine",
            );
        };
        let operands = self.operands;
        let term = run.rule.term(operands.side);
        let places: SmallVec<[usize; 8]> = children(term, &run.ends, at).collect();
        let candidates: SmallVec<[_; 8]> = places
            .iter()
            .map(|&child| operands.candidates(run.rule, run.parameters, child))
            .collect();
        let mut descend = |run: &mut Run<W>, states: &[NonterminalId], weight: W| {
            let depth = run.pending.len();
            for (&child, &state) in places.iter().zip(states) {
                match term[child] {
                    Node::Link(link, 0) => {
                        run.links[link as usize] =
                            Key::Pair(run.rule.links[link as usize], state, smallvec![])
                    }
                    _ => run.pending.push((child, state)),
                }
            }
            let result = deep(|| self.extend(run, weight));
            run.pending.truncate(depth);
            result
        };
        match term[at] {
            Node::Parameter(index) if run.parameters[index as usize] == state => {
                descend(run, &[], weight)?
            }
            Node::Parameter(_) => {}
            Node::Link(link, _) => {
                let count = candidates
                    .iter()
                    .fold(1, |count: usize, states| count.saturating_mul(states.len()));
                limits::within(count, &limits::GRAMMAR_SIZE, "rules in a tree machine")?;
                for mut choice in 0..count {
                    let pick = |states: &&[NonterminalId]| {
                        let state = states[choice % states.len()];
                        choice /= states.len();
                        state
                    };
                    let states: States = candidates.iter().map(pick).collect();
                    run.links[link as usize] =
                        Key::Pair(run.rule.links[link as usize], state, states.clone());
                    descend(run, &states, weight.clone())?;
                }
            }
            Node::Label(label, arity) => {
                let (link_count, chained) =
                    (run.links.len(), !operands.index.chains[state.index()].is_empty());
                for end in operands.index.chain_ends(state) {
                    let mut steps: Vec<&Step<W>> = Vec::new();
                    matching(operands.index.steps(end, (label, arity)), 0, &candidates, &mut steps);
                    for step in steps {
                        run.links.extend(
                            chained
                                .then_some(Key::Chains(state, end))
                                .into_iter()
                                .chain(operands.silent(step.rule)),
                        );
                        let origin_count = run.origins.len();
                        run.origins.extend(step.rule.into_iter().flat_map(|id| {
                            operands.automaton.rule(id).origins_after(operands.offsets[1])
                        }));
                        descend(run, &step.children, weight.times(&step.weight))?;
                        run.origins.truncate(origin_count);
                        run.links.truncate(link_count);
                    }
                }
            }
        }
        run.pending.push((at, state));
        Ok(())
    }
}

/// The runs of rules with the same root, found by bisection.
fn by_root(mut rules: &[(Node, RuleId)]) -> impl Iterator<Item = &[(Node, RuleId)]> {
    std::iter::from_fn(move || {
        let root = rules.first()?.0;
        rules.split_off(..rules.partition_point(|rule| rule.0 == root))
    })
}
