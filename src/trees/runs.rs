//! A tree automaton arranged for finding its runs on a term: one label at a time, sorted by
//! children.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Grammar, Node, NonterminalId, RuleId};
use crate::base::{Groups, Numbering, post_order};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A label and its number of children.
pub type Root = (Symbol, u32);

/// A step from a state to the states of a label's children. States beyond the grammar's
/// nonterminals stand for the inner nodes of deep rules; they have one step each, of weight one, so
/// runs and derivations correspond.
#[derive(Clone, Debug)]
pub struct Step<W> {
    pub root: Root,
    pub children: SmallVec<[NonterminalId; 4]>,
    pub weight: W,
    pub rule: Option<RuleId>,
}

#[derive(Debug)]
pub struct RunIndex<W> {
    /// For each state, sorted by root and then by children.
    steps: Groups<Step<W>>,
    /// For each state, the rules that pass to another without reading a label, and where to.
    pub chains: Groups<(RuleId, NonterminalId)>,
    /// The states, in order, that can read a root, at once or after chain rules.
    readers: FxHashMap<Root, Vec<NonterminalId>>,
    pub has_silent_links: bool,
}

impl<W: Weight> RunIndex<W> {
    pub fn new(automaton: &Grammar<W>) -> Self {
        let (mut steps, mut chains) = (Vec::new(), Vec::new());
        let mut inner: Numbering<(Root, SmallVec<[NonterminalId; 4]>)> = Numbering::default();
        let first_inner = automaton.nonterminal_count();
        let mut states: Vec<NonterminalId> = Vec::new();
        for (id, rule) in automaton.numbered_rules() {
            for (at, &node) in rule.source.iter().enumerate().rev() {
                match node {
                    Node::Link(link, _) => states.push(rule.links[link as usize]),
                    Node::Label(label, arity) => {
                        let (root, children) = (
                            (label, arity),
                            states.drain(states.len() - node.arity()..).rev().collect(),
                        );
                        if at == 0 {
                            steps.push((
                                rule.head.index(),
                                Step {
                                    root,
                                    children,
                                    weight: rule.weight.clone(),
                                    rule: Some(id),
                                },
                            ));
                        } else {
                            states.push(NonterminalId(
                                first_inner as u32 + inner.number((root, children)),
                            ));
                        }
                    }
                    Node::Parameter(_) => unreachable!("automata have no parameters"),
                }
            }
            chains.extend(states.pop().map(|next| (rule.head.index(), (id, next))));
        }
        let inner_step = |(root, children): &(Root, SmallVec<_>)| Step {
            root: *root,
            children: children.clone(),
            weight: W::one(),
            rule: None,
        };
        steps.extend((first_inner..).zip(inner.keys().iter().map(inner_step)));
        steps.sort_by(|(p, a), (q, b)| (p, a.root, &a.children).cmp(&(q, b.root, &b.children)));
        let count = first_inner + inner.len();
        let mut index = Self {
            steps: Groups::collect(count, steps.iter().cloned()),
            chains: Groups::collect(count, chains.iter().copied()),
            readers: FxHashMap::default(),
            has_silent_links: automaton.rules.iter().any(|rule| !rule.silent_links().is_empty()),
        };
        for state in (0..count).map(NonterminalId::at) {
            for end in index.chain_ends(state) {
                for same_root in index.steps[end.index()].chunk_by(|a, b| a.root == b.root) {
                    let readers = index.readers.entry(same_root[0].root).or_default();
                    readers.extend((readers.last() != Some(&state)).then_some(state));
                }
            }
        }
        index
    }

    pub fn state_count(&self) -> usize {
        self.steps.len()
    }

    /// The state itself and those that its chain rules lead to.
    pub fn chain_ends(&self, state: NonterminalId) -> SmallVec<[NonterminalId; 2]> {
        if self.chains[state.index()].is_empty() {
            return smallvec::smallvec![state];
        }
        let successors = |state| self.chains[state].iter().map(|(_, next)| next.index());
        post_order(self.state_count(), [state.index()], successors)
            .0
            .into_iter()
            .map(NonterminalId::at)
            .collect()
    }

    pub fn steps(&self, state: NonterminalId, root: Root) -> &[Step<W>] {
        let all = &self.steps[state.index()];
        let from = &all[all.partition_point(|step| step.root < root)..];
        &from[..from.partition_point(|step| step.root == root)]
    }

    /// The labels of the leaves that it can read.
    pub fn leaves(&self) -> impl Iterator<Item = Symbol> {
        self.readers.keys().filter(|(_, arity)| *arity == 0).map(|(label, _)| *label)
    }

    pub fn readers(&self, root: Root) -> &[NonterminalId] {
        self.readers.get(&root).map_or(&[], |states| states)
    }
}

/// Appends the steps whose children are each among that child's sorted candidates. The steps share
/// their root and their first `depth` children. Both lists are skipped through by bisection, so the
/// longer costs only its logarithm.
pub fn matching<'a, W>(
    mut steps: &'a [Step<W>],
    depth: usize,
    candidates: &[&[NonterminalId]],
    found: &mut Vec<&'a Step<W>>,
) {
    if let [only] = steps {
        let fits = only
            .children
            .iter()
            .zip(candidates)
            .skip(depth)
            .all(|(child, allowed)| allowed.binary_search(child).is_ok());
        return found.extend(fits.then_some(only));
    }
    let Some(mut allowed) = candidates.get(depth).copied() else { return found.extend(steps) };
    while let Some(first) = steps.first() {
        allowed = &allowed[allowed.partition_point(|&state| state < first.children[depth])..];
        let Some(&state) = allowed.first() else { return };
        steps = &steps[steps.partition_point(|step| step.children[depth] < state)..];
        let (same, rest) =
            steps.split_at(steps.partition_point(|step| step.children[depth] == state));
        if !same.is_empty() {
            crate::base::deep(|| matching(same, depth + 1, candidates, found));
        }
        steps = rest;
    }
}
