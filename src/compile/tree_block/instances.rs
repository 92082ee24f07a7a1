//! The rules that a loop makes of one written rule, by putting values in place of its names.
//!
//! A value is a state where only a state can stand, and a label anywhere else. So a word from a
//! file never turns into a state that happens to have the same name.

use std::ops::Index;
use std::sync::Arc;

use super::Result;
use super::terms::{bare, variable};
use crate::base::deep;
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Script, TermId};
use crate::syntax::rules::{BlockKind, Head, Term, TreeRule};
use crate::trees::Tree;

/// What a name of a loop stands for on one turn.
pub enum Substitute {
    /// One label, or the name of a state.
    Word(String),
    /// A whole subtree of labels.
    Tree(Arc<Tree>),
}

/// Gives the value of a name, if it is one of a rule's loops.
type Values<'a> = &'a dyn Fn(&str) -> Result<Option<Substitute>>;

/// What a term stands for, as far as its place in a rule shows.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    State,
    Other,
}

/// The terms of a script, and those that loops have made of them.
pub struct Terms<'a> {
    written: &'a [Term],
    /// These are numbered after the written ones.
    made: Vec<Term>,
    kind: BlockKind,
}

impl Index<TermId> for Terms<'_> {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        self.written.get(id.index()).unwrap_or_else(|| &self.made[id.index() - self.written.len()])
    }
}

impl<'a> Terms<'a> {
    /// Starts with the written terms, for one block.
    pub fn new(script: &'a Script, kind: BlockKind) -> Self {
        Self { written: &script.terms, made: Vec::new(), kind }
    }

    /// Returns a rule with values in place of some of its names.
    pub fn instance(&mut self, rule: &TreeRule, values: Values) -> Result<TreeRule> {
        let is_bottom_up = self.kind == BlockKind::Wta;
        let role = |is_head: bool| if is_head { Role::State } else { Role::Other };
        let left = self.term(rule.left, role(!is_bottom_up), values)?;
        let right = self.term(rule.right, role(is_bottom_up), values)?;
        let second = rule.second.map(|term| self.term(term, Role::Other, values)).transpose()?;
        if self.kind == BlockKind::Wtt {
            self.mark_states(rule.right, right);
        }
        Ok(TreeRule { left, right, second })
    }

    fn add(&mut self, term: Term) -> TermId {
        self.made.push(term);
        TermId::at(self.written.len() + self.made.len() - 1)
    }

    /// Copies a written term, with values in place of names.
    fn term(&mut self, id: TermId, role: Role, values: Values) -> Result<TermId> {
        let written = &self.written[id.index()];
        let mut term = written.clone();
        for child in &mut term.children {
            *child = deep(|| self.term(*child, Role::Other, values))?;
        }
        let value = bare(written).map(values).transpose().map_err(|error| error.at(term.span))?;
        let is_state = role == Role::State || term.link.is_some();
        match value.flatten() {
            None => {}
            Some(Substitute::Word(word)) if is_state => {
                term.head = Head::Bare(word);
                // An automaton has no links, so there the number has only said that this is a state.
                if self.kind.is_for_automata() {
                    term.link = None;
                }
            }
            Some(Substitute::Word(word)) => term.head = Head::Quoted(word),
            Some(Substitute::Tree(_)) if is_state || !term.children.is_empty() => {
                return Err(
                    Diagnostic::new("this is a tree, so it can only stand at a leaf").at(term.span)
                );
            }
            Some(Substitute::Tree(tree)) => {
                return Ok(tree.fold(|label, children| {
                    let head = Head::Quoted(label.name().into_owned());
                    self.add(Term { head, children: children.to_vec(), ..written.clone() })
                }));
            }
        }
        Ok(self.add(term))
    }

    /// On the right side of a transducer's rule, makes a state of each name above a lone variable.
    fn mark_states(&mut self, written: TermId, made: TermId) {
        let mut pending = vec![(written, made)];
        while let Some((written, made)) = pending.pop() {
            let written = &self.written[written.index()];
            let copy = &mut self.made[made.index() - self.written.len()];
            pending.extend(written.children.iter().copied().zip(copy.children.iter().copied()));
            if let [child] = written.children[..]
                && variable(&self.written[child.index()]).is_some()
                && bare(written).is_some()
                && let Head::Quoted(word) = &mut copy.head
            {
                copy.head = Head::Bare(std::mem::take(word));
            }
        }
    }
}
