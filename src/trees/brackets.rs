//! The two spellings of a bracket: itself, and what treebanks write for it.

use rustc_hash::FxHashSet;

use super::{Grammar, Node, Term};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

/// Each bracket, and how treebanks spell it within a label.
pub const BRACKETS: [(&str, &str); 2] = [("(", "-LRB-"), (")", "-RRB-")];

/// Returns a label with its brackets spelt the other way, if it has any.
fn other_spelling(label: Symbol) -> Option<Symbol> {
    let name = label.name();
    let has_brackets = name.contains(['(', ')']);
    if !has_brackets && !BRACKETS.iter().any(|(_, escaped)| name.contains(escaped)) {
        return None;
    }
    let mut name = name.into_owned();
    for (bracket, escaped) in BRACKETS {
        name = if has_brackets {
            name.replace(bracket, escaped)
        } else {
            name.replace(escaped, bracket)
        };
    }
    Some(Symbol::named(&name))
}

/// Returns a label as it is, unless only its other spelling is known.
pub fn with_known_brackets(label: Symbol, is_known: impl Fn(Symbol) -> bool) -> Symbol {
    if is_known(label) {
        return label;
    }
    other_spelling(label).filter(|&other| is_known(other)).unwrap_or(label)
}

impl<W: Weight> Grammar<W> {
    /// Calls `run` with this grammar and an automaton, in forms in which one side of this can be
    /// matched with that: they spell brackets alike, and agree on how a node has many children.
    pub(super) fn in_common_form<T>(
        &self,
        side: Side,
        automaton: &Self,
        run: impl FnOnce(&Self, &Self) -> T,
    ) -> T {
        let own_respelt = self.spelt_as(automaton, Side::Input);
        let own = own_respelt.as_ref().unwrap_or(self);
        let respelt = automaton.spelt_as(own, side);
        let [own, automaton] = own.aligned_with(side, respelt.as_ref().unwrap_or(automaton));
        run(own, automaton)
    }

    /// Returns a list of trees with its brackets spelt as on one side of a machine. Returns `None` if
    /// this is no such list, or has no bracket.
    fn spelt_as(&self, machine: &Self, side: Side) -> Option<Self> {
        let has_bracket =
            |node| matches!(node, Node::Label(own, _) if other_spelling(own).is_some());
        if !self.is_list_of_trees() || !self.nodes(Side::Input).any(has_bracket) {
            return None;
        }
        let known = machine.caches.sides[side.index()].labels.get_or_init(|| {
            let labels = machine.nodes(side).filter_map(|node| match node {
                Node::Label(label, arity) => Some((label, arity == 0)),
                _ => None,
            });
            labels.collect::<FxHashSet<_>>()
        });
        let respelt = |node: &Node| match *node {
            Node::Label(label, arity) => {
                let is_known = |own| known.contains(&(own, arity == 0));
                Node::Label(with_known_brackets(label, is_known), arity)
            }
            other => other,
        };
        let mut rules = self.rules.clone();
        for rule in &mut rules {
            rule.source = rule.source.iter().map(respelt).collect::<Term>();
            rule.target = rule.source.clone();
        }
        Some(self.with_rules(rules))
    }
}
