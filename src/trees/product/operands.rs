//! The two operands of a product, and the quick tests that rule out most ways to pair them.
//!
//! Each test looks only at a root or at one leaf. So it may let through what has no run, but never
//! drops what has one.

use std::cell::OnceCell;

use super::runs::{Root, RunIndex};
use crate::base::Groups;
use crate::strings::Side;
use crate::trees::grammar::Operand;
use crate::trees::roots::RootedRule;
use crate::trees::{Node, NonterminalId, Rule};
use crate::weight::Weight;

/// What stays fixed while a product is built.
pub struct Operands<'a, W> {
    /// The machine whose rules are gone through.
    pub machine: Operand<'a, W>,
    /// The machine's side that the automaton reads.
    pub side: Side,
    /// The automaton, which is only looked up in.
    pub automaton: Operand<'a, W>,
    /// The automaton's steps.
    pub index: &'a RunIndex<W>,
    /// For each nonterminal of the machine, its rules with a first leaf that the automaton can
    /// read, sorted by their root.
    with_leaves: Groups<RootedRule>,
    /// For each nonterminal of the machine, the states that can read a root that it derives.
    partners: Vec<OnceCell<Vec<NonterminalId>>>,
}

impl<'a, W: Weight> Operands<'a, W> {
    /// Prepares the product of one side of a machine with an automaton.
    pub fn new(machine: Operand<'a, W>, side: Side, automaton: Operand<'a, W>) -> Self {
        let index = automaton.grammar.caches.runs.get_or_init(|| RunIndex::new(automaton.grammar));
        let grammar = machine.grammar;
        let mut readable: Vec<RootedRule> = Vec::new();
        for leaf in index.leaves() {
            readable.extend(grammar.root_index(side).with_first_leaf(leaf));
        }
        readable.sort_unstable();

        let by_head = readable.iter().map(|&each| (grammar.rule(each.rule).head.index(), each));
        let with_leaves = Groups::collect(grammar.nonterminal_count(), by_head);
        let partners = vec![OnceCell::new(); grammar.nonterminal_count()];
        Self { machine, side, automaton, index, with_leaves, partners }
    }

    /// Returns the rules of a nonterminal that a state might read, in groups with the same root.
    pub fn readable_rules(
        &self,
        nonterminal: NonterminalId,
        state: NonterminalId,
    ) -> impl Iterator<Item = &[RootedRule]> {
        let without_leaves = self.machine.grammar.root_index(self.side).without_leaves(nonterminal);
        let with_leaves = &self.with_leaves[nonterminal.index()];
        by_root(without_leaves).chain(by_root(with_leaves)).filter(move |same| match same[0].root {
            Node::Label(label, arity) => {
                self.index.readers(Root { label, arity }).binary_search(&state).is_ok()
            }
            _ => true,
        })
    }

    /// Returns the sorted states from which the subterm at a node of a rule might be read.
    /// `parameters` has the state of each of the rule's parameters.
    pub fn candidates<'s>(
        &'s self,
        node: Node,
        rule: &Rule<W>,
        parameters: &'s [NonterminalId],
    ) -> &'s [NonterminalId] {
        match node {
            Node::Label(label, arity) => self.index.readers(Root { label, arity }),
            Node::Link(link, _) => {
                let nonterminal = rule.link(link);
                self.partners[nonterminal.index()].get_or_init(|| self.find_partners(nonterminal))
            }
            Node::Parameter(index) => std::slice::from_ref(&parameters[index as usize]),
            Node::Copies(_) | Node::Deleted(_) => unreachable!("such a side is only applied"),
        }
    }

    /// Returns the sorted states that can read some root that a nonterminal derives.
    fn find_partners(&self, nonterminal: NonterminalId) -> Vec<NonterminalId> {
        let mut states = Vec::new();
        for root in self.machine.grammar.root_index(self.side).roots(nonterminal) {
            let Node::Label(label, arity) = root else {
                // The root is a parameter, and so could be anything.
                return (0..self.index.state_count()).map(NonterminalId::at).collect();
            };
            states.extend_from_slice(self.index.readers(Root { label, arity }));
        }
        states.sort_unstable();
        states.dedup();
        states
    }
}

/// Splits sorted rules into groups with the same root. Bisection makes a group cheap to pass over.
fn by_root(mut rules: &[RootedRule]) -> impl Iterator<Item = &[RootedRule]> {
    std::iter::from_fn(move || {
        let root = rules.first()?.root;
        rules.split_off(..rules.partition_point(|rule| rule.root == root))
    })
}
