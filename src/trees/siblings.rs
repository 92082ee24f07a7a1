//! Nodes with any number of children, in rules that each have a fixed number.
//!
//! A node with the label [`MORE_CHILDREN`] gives its children to its parent, and is left out of every
//! tree that a derivation shows. So a grammar can make the children of a node one at a time.
//!
//! Such a grammar must write `X(a, b, c, d)` as `X(a, more(b, more(c, d)))`. Whatever is matched with
//! it is first brought to that *binary form*, in which equal trees are equal terms again.

use std::sync::LazyLock;

use super::{Grammar, Links, Names, Node, NonterminalId, Rule, Term};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// The label of a node that stands for its children. No tree of a file has it, as it holds a space.
pub static MORE_CHILDREN: LazyLock<Symbol> = LazyLock::new(|| Symbol::named("<more children>"));

/// A node of a derivation's tree.
#[derive(Clone, Copy)]
pub struct Made {
    /// The position in the derivation of the rule that makes it.
    pub step: usize,
    /// Its label.
    pub label: Symbol,
    /// The number of its children.
    pub arity: u32,
}

/// Replaces each node of a tree that stands for its children by those.
pub fn spliced(nodes: Vec<Made>) -> Vec<Made> {
    let more = *MORE_CHILDREN;
    if nodes.iter().all(|node| node.label != more) {
        return nodes;
    }
    let mut kept: Vec<Made> = Vec::with_capacity(nodes.len());
    // For each subtree that is still to come, the position in `kept` of its parent.
    let mut parents: Vec<usize> = Vec::new();
    for node in nodes {
        let owner = match parents.pop() {
            Some(parent) if node.label == more && node.arity > 0 => {
                kept[parent].arity += node.arity - 1;
                parent
            }
            _ => {
                kept.push(node);
                kept.len() - 1
            }
        };
        parents.extend(std::iter::repeat_n(owner, node.arity as usize));
    }
    kept
}

/// Tells whether a node has too many children for the binary form. A string is no such node.
fn is_wide(node: &Node) -> bool {
    matches!(*node, Node::Label(label, 3..) if label != Symbol::EPSILON)
}

/// Returns the binary form of a term.
fn binary_term(term: &Term) -> Term {
    if !term.iter().any(is_wide) {
        return term.clone();
    }
    let mut nodes = Vec::with_capacity(2 * term.len());
    // For each subterm that is still to come, whether a new node goes before it.
    let mut starts_more = Vec::new();
    for &node in term.iter() {
        if starts_more.pop() == Some(true) {
            nodes.push(Node::Label(*MORE_CHILDREN, 2));
        }
        let arity = node.arity();
        starts_more.extend((0..arity).map(|at| is_wide(&node) && at > 0 && at + 1 < arity));
        nodes.push(match node {
            Node::Label(label, _) if is_wide(&node) => Node::Label(label, 2),
            other => other,
        });
    }
    nodes.into()
}

impl<W: Weight> Grammar<W> {
    /// Tells whether some rule has a node that stands for its children, on one side.
    fn has_more_children(&self, side: Side) -> bool {
        self.survey(side).has_more_children
    }

    /// Returns the grammar with its terms in binary form, which is computed once.
    fn binary(&self) -> &Self {
        let binary = self.caches.binary.get_or_init(|| {
            if !self.rules.iter().flat_map(Rule::nodes).any(|node| is_wide(&node)) {
                return None;
            }
            if self.is_list_of_trees() {
                return Some(Box::new(self.binary_trees()));
            }
            let mut rules = self.rules.clone();
            for rule in &mut rules {
                rule.source = binary_term(&rule.source);
                rule.target = binary_term(&rule.target);
            }
            Some(Box::new(self.with_rules(rules)))
        });
        binary.as_deref().unwrap_or(self)
    }

    /// Returns a list of trees in binary form. Each new node has a nonterminal, so it is still such a list.
    fn binary_trees(&self) -> Self {
        let mut rules = Vec::new();
        let mut moved = Vec::with_capacity(self.rules.len());
        for rule in &self.rules {
            let label = rule.label();
            let mut children: Links = rule.links.iter().map(|child| moved[child.index()]).collect();
            while is_wide(&Node::Label(label, children.len() as u32)) {
                let more = NonterminalId::at(rules.len());
                let last_two = children.drain(children.len() - 2..).collect();
                rules.push(Rule::flat(more, W::one(), *MORE_CHILDREN, last_two));
                children.push(more);
            }
            let head = NonterminalId::at(rules.len());
            moved.push(head);
            rules.push(Rule {
                origins: rule.origins.clone(),
                ..Rule::flat(head, W::one(), label, children)
            });
        }
        let names = Names::of_nodes(&mut rules.iter().map(|rule| &rule.links[..]));
        let starts = self.starts.iter().map(|(root, weight)| (moved[root.index()], weight.clone()));
        self.with_states(names, starts.collect(), rules)
    }

    /// Returns this grammar and another, in forms in which one side of this can be matched with the
    /// input of the other.
    pub(super) fn aligned_with<'a>(&'a self, side: Side, other: &'a Self) -> [&'a Self; 2] {
        if self.has_more_children(side) || other.has_more_children(Side::Input) {
            [self.binary(), other.binary()]
        } else {
            [self, other]
        }
    }
}
