//! Terms: the trees on the sides of a rule, with links and parameters among their nodes.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use crate::symbol::Symbol;

/// A node of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Node {
    /// A label and its number of children. The label ε over children only joins them into a string.
    Label(Symbol, u32),
    /// What the rule's link with this index derives, and the number of arguments that it is given.
    Link(u32, u32),
    /// An argument of the rule's head.
    Parameter(u32),
    /// One subtree that several links read, which are its children.
    Copies(u32),
    /// A subtree that no link reads, and the label that its root must have.
    Deleted(Option<Symbol>),
}

impl Node {
    /// Returns the number of its children.
    pub fn arity(self) -> usize {
        match self {
            Self::Label(_, arity) | Self::Link(_, arity) | Self::Copies(arity) => arity as usize,
            Self::Parameter(_) | Self::Deleted(_) => 0,
        }
    }

    /// Returns the label of a leaf, which may be ε.
    pub(super) fn leaf(self) -> Option<Symbol> {
        if let Self::Label(label, 0) = self { Some(label) } else { None }
    }

    /// Returns the label of a leaf that adds to the yield.
    pub fn word(self) -> Option<Symbol> {
        self.leaf().filter(|&label| label != Symbol::EPSILON)
    }

    /// Returns the index of a link.
    pub(super) fn link(self) -> Option<u32> {
        if let Self::Link(link, _) = self { Some(link) } else { None }
    }

    /// Returns the index of a parameter.
    pub(super) fn parameter(self) -> Option<u32> {
        if let Self::Parameter(index) = self { Some(index) } else { None }
    }
}

/// The nodes of a term, in pre-order.
pub type Term = Arc<[Node]>;

/// For each position of a term, the position after the subterm that starts there.
pub type SubtermEnds = SmallVec<[u32; 16]>;

/// Finds where each subterm of a term ends.
pub fn subterm_ends(term: &[Node]) -> SubtermEnds {
    let mut all: SubtermEnds = smallvec![0; term.len()];
    // Indexing the small vector itself would ask each time where it keeps its items.
    let ends = &mut all[..];
    for (at, node) in term.iter().enumerate().rev() {
        let mut end = at as u32 + 1;
        for _ in 0..node.arity() {
            end = ends[end as usize];
        }
        ends[at] = end;
    }
    all
}

/// Returns the positions of a node's children.
pub fn children<'a>(
    term: &[Node],
    ends: &'a [u32],
    at: usize,
) -> impl Iterator<Item = usize> + use<'a> {
    let mut next = at + 1;
    (0..term[at].arity()).map(move |_| {
        let child = next;
        next = ends[child] as usize;
        child
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The position after a subterm, and the positions of its root's children.
    type Layout = (u32, Vec<usize>);

    /// Appends a random term, and notes the layout of each of its subterms.
    fn grow(random: &mut fastrand::Rng, depth: u32, term: &mut Vec<Node>, all: &mut Vec<Layout>) {
        let at = term.len();
        let arity = random.u32(..=depth);
        term.push(Node::Link(0, arity));
        all.push(Layout::default());
        for _ in 0..arity {
            all[at].1.push(term.len());
            grow(random, depth - 1, term, all);
        }
        all[at].0 = term.len() as u32;
    }

    #[test]
    fn ends_and_children_are_those_of_the_recursive_definition() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50 {
            let mut term = Vec::new();
            let mut layouts = Vec::new();
            grow(&mut random, 4, &mut term, &mut layouts);
            let ends = subterm_ends(&term);
            for (at, layout) in layouts.into_iter().enumerate() {
                assert_eq!((ends[at], children(&term, &ends, at).collect()), layout);
            }
        }
    }
}
