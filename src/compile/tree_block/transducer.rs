//! The rules of `wtt` blocks. Each variable on the left is a link, whose state the right gives.

use super::terms::{bare, copies, deletes, not_linear, variable};
use super::{Block, Links, Lowered, Result};
use crate::base::Numbering;
use crate::syntax::ast::TermId;
use crate::syntax::rules::Term;
use crate::syntax::{Diagnostic, Span};
use crate::trees::{Node, NonterminalId};

/// The variables of a rule, numbered as links in the order of its left side.
#[derive(Default)]
struct Variables {
    /// The link of each variable.
    links: Numbering<usize>,
    /// For each link, where its variable stands on the left.
    spans: Vec<Span>,
    /// For each link, the state that translates it, once the right side has said.
    states: Vec<Option<NonterminalId>>,
}

impl Variables {
    /// Returns the link for a term of the left side that is a variable.
    fn declare(&mut self, term: &Term) -> Result<Option<Node>> {
        let Some(number) = variable(term) else { return Ok(None) };
        let link = self.links.number(number);
        if (link as usize) < self.spans.len() {
            let message = format!("`x{number}` stands twice on the left side");
            return Err(not_linear(message, term.span));
        }
        self.spans.push(term.span);
        self.states.push(None);
        Ok(Some(Node::Link(link, 0)))
    }

    /// Returns the link for a term of the right side that is a state applied to a variable.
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

        let Some(link) = self.links.find(&number) else {
            let message = format!("`x{number}` is not on the left side");
            return Err(Diagnostic::new(message).at(child.span));
        };
        let state = block.state(name, term.span)?;
        if self.states[link as usize].replace(state).is_some() {
            return Err(copies(number, child.span));
        }
        Ok(Some(Node::Link(link, 0)))
    }

    /// Returns the state of each link, and fails if the right side left one out.
    fn finish(self) -> Result<Links> {
        let mut links = Links::new();
        for (link, state) in self.states.into_iter().enumerate() {
            links.push(state.ok_or_else(|| deletes(self.links.keys()[link], self.spans[link]))?);
        }
        Ok(links)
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
        let source = self.lower(left, |term| variables.declare(term))?;
        let target = self.lower(right, |term| variables.translate(self, term))?;
        Ok(Lowered::PairRule { head, links: variables.finish()?, source, target })
    }
}
