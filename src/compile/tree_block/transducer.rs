//! The rules of `wtt` blocks. Each use of a variable on the right is a link, with its state.

use super::terms::{bare, variable};
use super::{Block, Links, Lowered, Result};
use crate::base::Numbering;
use crate::syntax::Diagnostic;
use crate::syntax::ast::TermId;
use crate::syntax::rules::{Head, Term};
use crate::trees::{LeftSide, Node, NonterminalId};

/// A state that is applied to a variable.
struct Call {
    /// The position of the variable on the left side.
    variable: u32,
    /// The state.
    state: NonterminalId,
}

/// The variables of a rule, and their uses.
#[derive(Default)]
struct Variables {
    /// The number of each variable, in the order of the left side.
    numbers: Numbering<usize>,
    /// The calls, in the order of the right side.
    calls: Vec<Call>,
}

impl Variables {
    /// Returns the node for a term of the left side that stands for a whole subtree. A link there has
    /// the position of its variable.
    fn declare(&mut self, block: &Block, term: &Term) -> Result<Option<Node>> {
        if let [only] = term.children[..]
            && matches!(block.terms[only].head, Head::Foot)
        {
            return Ok(Some(Node::Deleted(Some(block.label(term)?))));
        }
        let Some(number) = variable(term) else { return Ok(None) };
        if self.numbers.find(&number).is_some() {
            return Err(Diagnostic::new(format!("`x{number}` stands twice on the left side"))
                .at(term.span)
                .with_hint("a rule cannot compare subtrees, so give each its own variable"));
        }
        Ok(Some(Node::Link(self.numbers.number(number), 0)))
    }

    /// Returns the node for a term of the right side that is a state applied to a variable. A link
    /// there has the position of its call.
    fn translate(&mut self, block: &Block, term: &Term) -> Result<Option<Node>> {
        if let Some(number) = variable(term) {
            return Err(Diagnostic::new(format!("`x{number}` needs a state to translate it"))
                .at(term.span)
                .with_hint(format!("write q(x{number}), with a state for q")));
        }
        let Some(name) = bare(term) else { return Ok(None) };
        let [child] = term.children[..] else { return Ok(None) };
        let child = &block.terms[child];
        let Some(number) = variable(child) else { return Ok(None) };

        let Some(variable) = self.numbers.find(&number) else {
            let message = format!("`x{number}` is not on the left side");
            return Err(Diagnostic::new(message).at(child.span));
        };
        self.calls.push(Call { variable, state: block.state(name, term.span)? });
        Ok(Some(Node::Link(self.calls.len() as u32 - 1, 0)))
    }

    /// Numbers the links in the order of the left side, and puts them in both terms.
    fn finish(self, head: NonterminalId, left: &[Node], mut target: Vec<Node>) -> Lowered {
        let mut calls_of = vec![Vec::new(); self.numbers.len()];
        for (at, call) in self.calls.iter().enumerate() {
            calls_of[call.variable as usize].push(at);
        }
        let mut links = Links::new();
        let mut link_of = vec![0; self.calls.len()];
        let mut source = Vec::new();
        for &node in left {
            let Node::Link(variable, _) = node else {
                source.push(node);
                continue;
            };
            let mut own = Vec::new();
            for &call in &calls_of[variable as usize] {
                link_of[call] = links.len() as u32;
                own.push(link_of[call]);
                links.push(self.calls[call].state);
            }
            LeftSide::push_variable(&mut source, &own, None);
        }
        for node in &mut target {
            if let Node::Link(call, _) = node {
                *call = link_of[*call as usize];
            }
        }
        Lowered::PairRule { head, links, source, target }
    }
}

impl Block<'_> {
    /// Lowers the rule `head(left) -> right`.
    pub(super) fn transducer_rule(
        &self,
        head: NonterminalId,
        left: TermId,
        right: TermId,
    ) -> Result<Lowered> {
        let mut variables = Variables::default();
        let source = self.lower(left, |term| variables.declare(self, term))?;
        let target = self.lower(right, |term| variables.translate(self, term))?;
        Ok(variables.finish(head, &source, target))
    }
}
