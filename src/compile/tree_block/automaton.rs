//! The rules of `wta` and `grammar` blocks, in which a bare leaf is a state.

use super::terms::bare_leaf;
use super::{Block, Links, Lowered, Result};
use crate::syntax::ast::TermId;
use crate::syntax::rules::BlockKind;
use crate::trees::{Node, NonterminalId};

impl Block<'_> {
    /// Lowers the rule that gives a term the state `head`.
    pub(super) fn automaton_rule(&self, head: NonterminalId, root: TermId) -> Result<Lowered> {
        // In a wta, a word that is the whole left side is a label unless it names another state.
        let is_lone_label = self.kind == BlockKind::Wta
            && bare_leaf(&self.terms[root])
                .is_some_and(|name| self.states.find(name).is_none_or(|state| state == head.0));

        let mut links = Links::new();
        let nodes = self.lower(root, |term| {
            let Some(name) = bare_leaf(term) else { return Ok(None) };
            if is_lone_label || term.link.is_some() {
                return Ok(None);
            }
            links.push(self.state(name, term.span)?);
            Ok(Some(Node::Link(links.len() as u32 - 1, 0)))
        })?;
        Ok(Lowered::AutomatonRule { head, links, nodes })
    }
}
