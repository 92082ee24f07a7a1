//! A tree automaton arranged for finding its runs on a term: one label at a time, sorted by
//! children.
//!
//! A deep rule such as `p → f(g(s), t)` is cut into the steps `p → f(r, t)` and `r → g(s)`, with a
//! new *inner* state r. An inner state has one step, of weight one, so runs and derivations
//! correspond one to one.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::base::{Groups, Numbering, deep, post_order};
use crate::symbol::Symbol;
use crate::trees::names::Subterms;
use crate::trees::rule::Links;
use crate::trees::{Grammar, Names, Node, NonterminalId, RuleId};
use crate::weight::Weight;

/// What one step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Root {
    /// The label of a node.
    pub label: Symbol,
    /// The number of its children.
    pub arity: u32,
}

/// A step from a state to the states of a label's children.
#[derive(Clone, Debug)]
pub struct Step<W> {
    /// What it reads.
    pub root: Root,
    /// The state of each child.
    pub children: Links,
    /// The weight of its rule, or one for an inner state.
    pub weight: W,
    /// The rule whose top it is, unless it leaves an inner state.
    pub rule: Option<RuleId>,
}

/// A rule that passes to another state without reading a label.
#[derive(Clone, Copy, Debug)]
pub struct Chain {
    /// The rule.
    pub rule: RuleId,
    /// The state that it passes to.
    pub next: NonterminalId,
}

/// The steps and chain rules of an automaton. Inner states are numbered after its nonterminals.
#[derive(Debug)]
pub struct RunIndex<W> {
    /// The steps from each state, sorted by root and then by children.
    steps: Groups<Step<W>>,
    /// The chain rules from each state.
    chains: Groups<Chain>,
    /// The states, in order, that can read each root, at once or after chain rules.
    readers: FxHashMap<Root, Vec<NonterminalId>>,
    /// Whether any rule of the automaton has a silent link.
    pub has_silent_links: bool,
    /// The name of each state, inner ones included.
    pub names: Names,
}

/// The inner states so far.
struct InnerStates {
    /// The number of the first.
    first: usize,
    /// What the one step of each reads, and the states of its children.
    steps: Numbering<(Root, Links)>,
    /// The states of the subterms that have no parent yet. It is kept to be allocated once.
    stack: Vec<NonterminalId>,
}

impl InnerStates {
    /// Returns the states for the children of a term's root, making inner ones as needed.
    fn children_of_root(&mut self, term: &[Node], links: &[NonterminalId]) -> Links {
        for &node in term[1..].iter().rev() {
            let state = match node {
                Node::Link(link, _) => links[link as usize],
                Node::Label(label, arity) => {
                    let first_child = self.stack.len() - node.arity();
                    let children = self.stack.drain(first_child..).rev().collect();
                    let number = self.steps.number((Root { label, arity }, children));
                    NonterminalId::at(self.first + number as usize)
                }
                _ => unreachable!("automata have only labels and links"),
            };
            self.stack.push(state);
        }
        self.stack.drain(..).rev().collect()
    }

    /// Returns the names of the automaton's own states, and then those of the inner ones.
    fn names_after(&self, own: &Names) -> Names {
        let mut subterms =
            Subterms { own: own.clone(), labels: Vec::new(), children: Groups::default() };
        for (root, children) in self.steps.keys() {
            subterms.labels.push(root.label);
            subterms.children.push(children.iter().copied());
        }
        subterms.into()
    }
}

impl<W: Weight> RunIndex<W> {
    /// Cuts the rules of an automaton into steps.
    pub fn new(automaton: &Grammar<W>) -> Self {
        let first = automaton.nonterminal_count();
        let mut inner = InnerStates { first, steps: Numbering::default(), stack: Vec::new() };
        let mut steps = Vec::new();
        let mut chains = Vec::new();
        for (id, rule) in automaton.numbered_rules() {
            match rule.source[0] {
                Node::Link(link, _) => {
                    chains.push((rule.head.index(), Chain { rule: id, next: rule.link(link) }));
                }
                Node::Label(label, arity) => {
                    let root = Root { label, arity };
                    let children = inner.children_of_root(&rule.source, &rule.links);
                    let step = Step { root, children, weight: rule.weight.clone(), rule: Some(id) };
                    steps.push((rule.head.index(), step));
                }
                _ => unreachable!("automata have only labels and links"),
            }
        }
        for (state, (root, children)) in (first..).zip(inner.steps.keys().iter().cloned()) {
            steps.push((state, Step { root, children, weight: W::one(), rule: None }));
        }
        steps.sort_by(|(left_state, left), (right_state, right)| {
            (left_state, left.root, &left.children).cmp(&(right_state, right.root, &right.children))
        });

        let state_count = first + inner.steps.len();
        let mut index = Self {
            steps: Groups::collect(state_count, steps.iter().cloned()),
            chains: Groups::collect(state_count, chains.iter().copied()),
            readers: FxHashMap::default(),
            has_silent_links: automaton.has_silent_links(),
            names: inner.names_after(&automaton.names),
        };
        index.find_readers();
        index
    }

    /// Lists each state under the roots that it can read.
    fn find_readers(&mut self) {
        for state in (0..self.state_count()).map(NonterminalId::at) {
            for end in self.chain_ends(state) {
                for same in self.steps[end.index()].chunk_by(|left, right| left.root == right.root)
                {
                    let readers = self.readers.entry(same[0].root).or_default();
                    if readers.last() != Some(&state) {
                        readers.push(state);
                    }
                }
            }
        }
    }

    /// Returns the number of states, inner ones included.
    pub fn state_count(&self) -> usize {
        self.steps.len()
    }

    /// Returns the chain rules from a state.
    pub fn chains(&self, state: NonterminalId) -> &[Chain] {
        &self.chains[state.index()]
    }

    /// Returns a state and those that its chain rules lead to.
    pub fn chain_ends(&self, state: NonterminalId) -> SmallVec<[NonterminalId; 2]> {
        if self.chains(state).is_empty() {
            return smallvec![state];
        }
        let successors = |state| self.chains[state].iter().map(|chain: &Chain| chain.next.index());
        let (reached, _) = post_order(self.state_count(), [state.index()], successors);
        reached.into_iter().map(NonterminalId::at).collect()
    }

    /// Returns the steps from a state.
    pub fn all_steps(&self, state: NonterminalId) -> &[Step<W>] {
        &self.steps[state.index()]
    }

    /// Returns the steps from a state that read a root, sorted by children.
    pub fn steps(&self, state: NonterminalId, root: Root) -> &[Step<W>] {
        let all = &self.steps[state.index()];
        let from = &all[all.partition_point(|step| step.root < root)..];
        if from.first().is_none_or(|step| step.root != root) {
            return &[];
        }
        &from[..from.partition_point(|step| step.root == root)]
    }

    /// Returns the labels of the leaves that the automaton can read, in no particular order.
    pub fn leaves(&self) -> impl Iterator<Item = Symbol> {
        self.readers.keys().filter(|root| root.arity == 0).map(|root| root.label)
    }

    /// Returns the sorted states that can read a root, at once or after chain rules.
    pub fn readers(&self, root: Root) -> &[NonterminalId] {
        self.readers.get(&root).map_or(&[], |states| states)
    }
}

/// Appends the steps whose children are each among that child's sorted candidates.
///
/// The steps are sorted, and share their root and their first `depth` children. Both lists are
/// skipped through by bisection, so the longer costs only its logarithm.
pub fn matching<'a, W>(
    mut steps: &'a [Step<W>],
    depth: usize,
    candidates: &[&[NonterminalId]],
    found: &mut Vec<&'a Step<W>>,
) {
    if let [only] = steps {
        let mut unchecked = only.children.iter().zip(candidates).skip(depth);
        if unchecked.all(|(child, allowed)| allowed.binary_search(child).is_ok()) {
            found.push(only);
        }
        return;
    }
    let Some(mut allowed) = candidates.get(depth).copied() else {
        found.extend(steps);
        return;
    };

    while let Some(first) = steps.first() {
        allowed = &allowed[allowed.partition_point(|&state| state < first.children[depth])..];
        let Some(&state) = allowed.first() else { return };
        steps = &steps[steps.partition_point(|step| step.children[depth] < state)..];
        let same_count = steps.partition_point(|step| step.children[depth] == state);
        let (same, rest) = steps.split_at(same_count);
        if !same.is_empty() {
            deep(|| matching(same, depth + 1, candidates, found));
        }
        steps = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matching_finds_what_a_filter_finds() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..200 {
            let root = Root { label: Symbol::of_char('f'), arity: random.u32(..4) };
            let mut steps = Vec::new();
            for number in 0..random.usize(..30) {
                let children = (0..root.arity).map(|_| NonterminalId(random.u32(..4))).collect();
                steps.push(Step { root, children, weight: number, rule: None });
            }
            steps.sort_by_key(|step| step.children.clone());
            let lists: Vec<Vec<_>> = (0..root.arity)
                .map(|_| (0..4).map(NonterminalId).filter(|_| random.bool()).collect())
                .collect();
            let candidates: Vec<&[_]> = lists.iter().map(Vec::as_slice).collect();

            let mut expected = Vec::new();
            for step in &steps {
                if step.children.iter().zip(&lists).all(|(child, list)| list.contains(child)) {
                    expected.push(step.weight);
                }
            }
            let mut found = Vec::new();
            matching(&steps, 0, &candidates, &mut found);
            assert_eq!(Vec::from_iter(found.iter().map(|step| step.weight)), expected);
        }
    }
}
