//! Which rules of a state compete for the same input.

use super::grammar::subterm_ends;
use super::{Grammar, Node, NonterminalId, RuleId};
use crate::base::{Groups, Numbering};
use crate::strings::Side;
use crate::weight::Weight;

/// A step down the trie of all left sides.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    State(NonterminalId),
    Label(Node),
    /// A subtree with a root in the set of this number.
    Variable(u32),
}

impl Part {
    fn arity(self) -> usize {
        if let Self::Label(node) = self { node.arity() } else { 0 }
    }
}

impl<W: Weight> Grammar<W> {
    /// Reports enough pairs to connect any two rules of a state whose left sides may match one
    /// tree. Of what a variable matches, only the root is looked at. Rules that read nothing are
    /// passed over.
    pub fn overlapping_sources(&self, mut report: impl FnMut(RuleId, RuleId)) {
        // The empty set stands for any root, which is what a parameter may have.
        let mut sets = Numbering::<Vec<Node>>::default();
        let any = sets.number(Vec::new());
        let set_of = |state| {
            let mut roots: Vec<Node> =
                self.root_index(Side::Input).roots(NonterminalId::at(state)).collect();
            roots.sort_unstable();
            roots.dedup();
            if matches!(roots.last(), Some(Node::Parameter(_))) { any } else { sets.number(roots) }
        };
        let set_of: Vec<u32> = (0..self.nonterminal_count()).map(set_of).collect();
        let allows = |set: u32, root: Node| {
            set == any || sets.keys()[set as usize].binary_search(&root).is_ok()
        };
        let meet = |a: u32, b: u32| {
            a == b || a == any || sets.keys()[a as usize].iter().any(|&root| allows(b, root))
        };

        let (mut trie, mut owners, mut patterns) =
            (Numbering::<(u32, Part)>::default(), Vec::new(), Vec::new());
        for (id, rule) in
            self.numbered_rules().filter(|(_, rule)| matches!(rule.source[0], Node::Label(..)))
        {
            let (ends, mut parts, mut at) = (subterm_ends(&rule.source), Vec::new(), 0);
            while let Some(&node) = rule.source.get(at) {
                parts.push(match node {
                    Node::Label(..) => Part::Label(node),
                    Node::Link(link, _) => {
                        Part::Variable(set_of[rule.links[link as usize].index()])
                    }
                    Node::Parameter(_) => Part::Variable(any),
                });
                at = if let Node::Link(..) = node { ends[at] as usize } else { at + 1 };
            }
            let top = trie.number((u32::MAX, Part::State(rule.head)));
            let end = parts.iter().fold(top, |parent, &part| trie.number((parent, part)));
            owners.resize(trie.len(), None);
            match owners[end as usize] {
                Some(same) => report(same, id),
                None => {
                    owners[end as usize] = Some(id);
                    patterns.push((id, top, parts));
                }
            }
        }
        let steps = (0..).zip(trie.keys()).filter(|(_, (parent, _))| *parent != u32::MAX);
        let steps =
            steps.map(|(child, &(parent, part)): (u32, _)| (parent as usize, (part, child)));
        let children = Groups::collect(trie.len(), steps.clone());
        let variables = Groups::collect(
            trie.len(),
            steps.filter(|(_, (part, _))| matches!(part, Part::Variable(_))),
        );
        for (id, top, parts) in &patterns {
            // A place in the trie, the parts still to match, and how many subterms of the trie a
            // variable still covers.
            let mut pending = vec![(*top, &parts[..], 0)];
            while let Some((place, parts, covered)) = pending.pop() {
                let below = children[place as usize].iter();
                match parts.split_first() {
                    _ if covered > 0 => pending.extend(
                        below.map(|&(part, child)| (child, parts, covered - 1 + part.arity())),
                    ),
                    None => owners[place as usize].into_iter().for_each(|other| report(*id, other)),
                    Some((&Part::Variable(set), rest)) => {
                        let fits = |(part, _): &&(Part, u32)| match *part {
                            Part::Label(root) => allows(set, root),
                            Part::Variable(other) => meet(set, other),
                            Part::State(_) => false,
                        };
                        pending.extend(
                            below.filter(fits).map(|&(part, child)| (child, rest, part.arity())),
                        );
                    }
                    Some((&own, rest)) => {
                        pending.extend(trie.find(&(place, own)).map(|child| (child, rest, 0)));
                        let fits = |(part, _): &&(Part, u32)| matches!((*part, own), (Part::Variable(set), Part::Label(root)) if allows(set, root));
                        let covering = variables[place as usize].iter().filter(fits);
                        pending
                            .extend(covering.map(|&(_, child)| (child, after_subterm(parts), 0)));
                    }
                }
            }
        }
    }
}

fn after_subterm(mut parts: &[Part]) -> &[Part] {
    let mut missing = 1;
    while let Some((part, rest)) = parts.split_first().filter(|_| missing > 0) {
        (parts, missing) = (rest, missing - 1 + part.arity());
    }
    parts
}
