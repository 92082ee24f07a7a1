//! Trees, stored flat so that no depth overflows the stack.

use std::borrow::Cow;
use std::fmt;

use super::brackets::BRACKETS;
use crate::symbol::Symbol;

/// A tree. It prints in bracket form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tree(
    /// Each node's label and number of children, in pre-order. There is at least one node.
    pub(crate) Vec<(Symbol, u32)>,
);

impl Tree {
    /// Returns each node's label and number of children, in pre-order.
    pub(crate) fn nodes(&self) -> &[(Symbol, u32)] {
        &self.0
    }

    /// Returns the leaves, without those labelled ε.
    pub(crate) fn leaves(&self) -> Vec<Symbol> {
        let mut leaves = Vec::new();
        for &(label, arity) in &self.0 {
            if arity == 0 && label != Symbol::EPSILON {
                leaves.push(label);
            }
        }
        leaves
    }

    /// Computes a value for each node from its label and the values of its children, and returns
    /// the root's.
    pub(crate) fn fold<T>(&self, mut combine: impl FnMut(Symbol, &[T]) -> T) -> T {
        // Going backwards leaves the values of a node's children on top, the first one last.
        let mut values = Vec::new();
        for &(label, arity) in self.0.iter().rev() {
            let first = values.len() - arity as usize;
            values[first..].reverse();
            let value = combine(label, &values[first..]);
            values.truncate(first);
            values.push(value);
        }
        debug_assert_eq!(values.len(), 1, "a tree has one root");
        values.swap_remove(0)
    }
}

impl fmt::Display for Tree {
    /// Writes the bracket form. Brackets within labels are spelt as treebanks spell them.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // For each open bracket, the number of children that have not yet begun.
        let mut open: Vec<u32> = Vec::new();
        for &(label, arity) in &self.0 {
            if let Some(missing) = open.last_mut() {
                *missing -= 1;
                formatter.write_str(" ")?;
            }
            if arity > 0 {
                open.push(arity);
                formatter.write_str("(")?;
            }
            formatter.write_str(&spelling(label))?;
            while open.pop_if(|missing| *missing == 0).is_some() {
                formatter.write_str(")")?;
            }
        }
        Ok(())
    }
}

/// Returns a label as the bracket form spells it.
fn spelling(label: Symbol) -> Cow<'static, str> {
    let mut name = label.name();
    if name.is_empty() {
        return "ε".into();
    }
    if name.bytes().any(|byte| matches!(byte, b'(' | b')')) {
        for (bracket, escaped) in BRACKETS {
            name = name.replace(bracket, escaped).into();
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a tree with an empty leaf and a leaf that is a bracket.
    fn example() -> Tree {
        let node = |name, arity| (Symbol::named(name), arity);
        let empty = (Symbol::EPSILON, 0);
        Tree(vec![node("S", 2), node("A", 2), node("a", 0), empty, node("B", 1), node("(", 0)])
    }

    #[test]
    fn printing_escapes_brackets_and_shows_empty_leaves() {
        assert_eq!(example().to_string(), "(S (A a ε) (B -LRB-))");
    }

    #[test]
    fn folding_and_leaves_go_from_left_to_right() {
        let nested = example()
            .fold(|label, children: &[String]| format!("{}[{}]", label.name(), children.concat()));
        assert_eq!(nested, "S[A[a[][]]B[([]]]");
        assert_eq!(example().leaves(), [Symbol::named("a"), Symbol::named("(")]);
    }
}
