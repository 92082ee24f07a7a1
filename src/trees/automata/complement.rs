//! The automaton of the trees that another has no run for.
//!
//! # Idea
//! The other is determinized without its weights, and a tree without any state then gets a new one, the
//! *sink*. Listing every label over every choice of states would be exponential in the number of
//! children. So a rule into the sink only says which child is the first that fits no rule, by a state
//! for "none of these". The later children may be anything. Each tree still has at most one run.
//!
//! # Cost
//! There is a rule for each prefix of a rule of the deterministic automaton, and a chain rule for each
//! of its states and each set that is ruled out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use smallvec::smallvec;

use crate::base::{Numbering, Result};
use crate::strings::Side;
use crate::trees::rule::rule_budget;
use crate::trees::{Grammar, Links, Node, NonterminalId, Rule, Term};
use crate::weight::{Boolean, Weight};

impl<W: Weight> Grammar<W> {
    /// Returns an automaton that gives the weight one to each tree on a side of a machine, unless this
    /// automaton has a derivation of it.
    pub fn complement(&self, machine: &Self, side: Side) -> Result<Self> {
        machine.in_common_form(side, self, |machine, excluded| {
            let excluded = excluded.converted(|_| Ok(Boolean::one()))?.determinize()?;
            let roots: BTreeSet<Node> =
                machine.nodes(side).filter(|node| matches!(node, Node::Label(..))).collect();
            complement(&excluded, &roots)?.converted(|_| Ok(W::one()))
        })
    }
}

/// Returns the complement of a deterministic automaton among the trees with some kinds of node.
fn complement(excluded: &Grammar<Boolean>, roots: &BTreeSet<Node>) -> Result<Grammar<Boolean>> {
    let sink = NonterminalId::at(excluded.nonterminal_count());
    let mut sets = Numbering::default();
    let mut none_of = |states: Vec<NonterminalId>| NonterminalId(sink.0 + 1 + sets.number(states));
    let any = none_of(Vec::new());
    let accepting: BTreeSet<NonterminalId> =
        excluded.starts.iter().map(|&(state, _)| state).collect();
    let start = none_of(accepting.into_iter().collect());

    let mut by_root: BTreeMap<Node, Vec<&Links>> =
        roots.iter().map(|&root| (root, Vec::new())).collect();
    for rule in &excluded.rules {
        by_root.entry(rule.source[0]).and_modify(|own| own.push(&rule.links));
    }
    let mut budget = rule_budget();
    let mut rules = excluded.rules.clone();
    for (root, mut listed) in by_root {
        let Node::Label(label, arity) = root else { continue };
        listed.sort_unstable();
        // Each entry has the rules that agree in their first `depth` links.
        let mut pending = vec![(0, &listed[..])];
        while let Some((depth, alike)) = pending.pop() {
            let mut links: Links = alike.first().map_or(smallvec![], |first| first[..depth].into());
            if depth < arity as usize {
                let groups = alike.chunk_by(|one, other| one[depth] == other[depth]);
                links.push(none_of(groups.clone().map(|group| group[0][depth]).collect()));
                links.resize(arity as usize, any);
                pending.extend(groups.map(|group| (depth + 1, group)));
            } else if !alike.is_empty() {
                continue;
            }
            budget.spend(1)?;
            rules.push(Rule::flat(sink, Boolean::one(), label, links));
        }
    }

    let chain: Term = Arc::new([Node::Link(0, 0)]);
    for (head, states) in (sink.0 + 1..).map(NonterminalId).zip(sets.keys()) {
        budget.spend(sink.index())?;
        for state in (0..=sink.0).map(NonterminalId) {
            if states.binary_search(&state).is_err() {
                rules.push(Rule::of_automaton(
                    head,
                    Boolean::one(),
                    smallvec![state],
                    chain.clone(),
                ));
            }
        }
    }
    let state_count = sink.index() + 1 + sets.len();
    Ok(Grammar::numbered(state_count, vec![(start, Boolean::one())], rules).trim())
}
