//! Trees, stored flat so that no depth overflows the stack.

use std::fmt;

use crate::symbol::Symbol;

/// Each bracket, and how treebanks spell it within a label.
pub const BRACKETS: [(&str, &str); 2] = [("(", "-LRB-"), (")", "-RRB-")];

/// A tree. It prints in bracket form.
// Each node's label and number of children, in pre-order. Never empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tree(pub(crate) Vec<(Symbol, u32)>);

impl Tree {
    pub(crate) fn nodes(&self) -> &[(Symbol, u32)] {
        &self.0
    }

    /// The leaves, without those labelled ε.
    pub(crate) fn leaves(&self) -> Vec<Symbol> {
        self.0
            .iter()
            .filter(|&&(label, arity)| arity == 0 && label != Symbol::EPSILON)
            .map(|&(label, _)| label)
            .collect()
    }

    /// Computes a value for each node from its label and the values of its children, and returns
    /// the root's.
    pub(crate) fn fold<T>(&self, mut combine: impl FnMut(Symbol, &[T]) -> T) -> T {
        let mut values = Vec::new();
        for &(label, arity) in self.0.iter().rev() {
            let first = values.len() - arity as usize;
            values[first..].reverse();
            let value = combine(label, &values[first..]);
            values.truncate(first);
            values.push(value);
        }
        values.swap_remove(0)
    }
}

impl fmt::Display for Tree {
    /// Bracket form. Brackets within labels are spelt as treebanks spell them.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut open: Vec<u32> = Vec::new();
        for &(label, arity) in &self.0 {
            let mut name = label.name();
            if name.bytes().any(|byte| matches!(byte, b'(' | b')')) {
                name = BRACKETS
                    .iter()
                    .fold(name, |name, (bracket, escaped)| name.replace(bracket, escaped).into());
            }
            f.write_str(match (open.is_empty(), arity) {
                (true, 0) => "",
                (true, _) => "(",
                (false, 0) => " ",
                (false, _) => " (",
            })?;
            f.write_str(if name.is_empty() { "ε" } else { &name })?;
            if let Some(missing) = open.last_mut() {
                *missing -= 1;
            }
            open.extend((arity > 0).then_some(arity));
            while open.pop_if(|missing| *missing == 0).is_some() {
                f.write_str(")")?;
            }
        }
        Ok(())
    }
}
