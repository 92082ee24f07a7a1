//! What the terms of all kinds of block have in common.

use super::{Block, Result};
use crate::symbol::Symbol;
use crate::syntax::Diagnostic;
use crate::syntax::ast::TermId;
use crate::syntax::rules::{Head, Term};
use crate::trees::Node;

/// Returns a term's head, if that is a word without quotes.
pub(super) fn bare(term: &Term) -> Option<&str> {
    if let Head::Bare(name) = &term.head { Some(name) } else { None }
}

/// Returns a term's head, if that is a word without quotes or children.
pub(super) fn bare_leaf(term: &Term) -> Option<&str> {
    if term.children.is_empty() { bare(term) } else { None }
}

/// Returns the number of a variable `x1`, `x2`, ….
pub(super) fn variable(term: &Term) -> Option<usize> {
    let digits = bare_leaf(term)?.strip_prefix('x')?;
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok()
}

/// Returns whether a term is the empty string.
fn is_epsilon(term: &Term) -> bool {
    matches!(bare_leaf(term), Some("ε" | "eps"))
}

impl<'a> Block<'a> {
    /// Returns the nodes of a term in pre-order. `special` gives the node for each subterm that is
    /// not a label. If that node has no children, it stands for the whole subterm, as a link does
    /// for `q(x1)`.
    pub(super) fn lower(
        &self,
        root: TermId,
        mut special: impl FnMut(&'a Term) -> Result<Option<Node>>,
    ) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let term = &self.terms[id];
            let found = if is_epsilon(term) { None } else { special(term)? };
            let node = match found {
                Some(node) => node,
                None => Node::Label(self.label(term)?, term.children.len() as u32),
            };
            if let Node::Label(_, arity @ 1..) | Node::Link(_, arity @ 1..) = node {
                debug_assert_eq!(arity as usize, term.children.len());
                pending.extend(term.children.iter().rev());
            }
            nodes.push(node);
        }
        Ok(nodes)
    }

    /// Returns the label of a term that is neither a link nor a parameter.
    pub(super) fn label(&self, term: &Term) -> Result<Symbol> {
        let fault = |message: &str| Err(Diagnostic::new(message).at(term.span));
        if term.link.is_some() {
            return fault("only the states of stag and scftg blocks take a link number");
        }
        match &term.head {
            Head::Foot => fault("only a stag block has foot nodes"),
            Head::Sequence if self.kind.is_for_automata() => {
                fault("an automaton's rules have trees, not strings")
            }
            Head::Sequence => Ok(Symbol::EPSILON),
            Head::Bare(_) if is_epsilon(term) => Ok(Symbol::EPSILON),
            Head::Bare(name) | Head::Quoted(name) => Ok(Symbol::named(name)),
        }
    }
}
