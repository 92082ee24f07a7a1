//! Checks that a grammar from outside keeps the promises of [`Rule`] and [`Grammar`].

use std::ops::Range;

use super::{Grammar, Node, NonterminalId, Rule};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

impl<W: Weight> Grammar<W> {
    /// Tells whether the algorithms can rely on the grammar. This takes any grammar without panic.
    pub fn is_well_formed(&self) -> bool {
        self.has_only_known_nonterminals()
            && self.silent_links_derive_nothing()
            && self.has_sound_terms(Side::Input)
            && self.has_sound_terms(Side::Output)
            && !(self.copies(Side::Input) && self.copies(Side::Output))
    }

    /// Tells whether every start, head and link is one of the named nonterminals.
    fn has_only_known_nonterminals(&self) -> bool {
        let is_known = |id: &NonterminalId| id.index() < self.nonterminal_count();
        self.starts.iter().all(|(start, _)| is_known(start))
            && self.rules.iter().all(|rule| is_known(&rule.head) && rule.links.iter().all(is_known))
    }

    /// Tells whether all rules of the nonterminals of silent links have ε on both sides.
    fn silent_links_derive_nothing(&self) -> bool {
        let mut is_silent = vec![false; self.nonterminal_count()];
        for rule in &self.rules {
            for silent in rule.silent_nonterminals() {
                is_silent[silent.index()] = true;
            }
        }
        let nothing = [Node::Label(Symbol::EPSILON, 0)];
        let derives_nothing = |rule: &Rule<W>| *rule.source == nothing && *rule.target == nothing;
        self.rules.iter().all(|rule| !is_silent[rule.head.index()] || derives_nothing(rule))
    }

    /// Tells whether the terms on one side are sound, and agree on every nonterminal's rank.
    fn has_sound_terms(&self, side: Side) -> bool {
        let mut ranks = Ranks(vec![None; self.nonterminal_count()]);
        for (start, _) in &self.starts {
            ranks.0[start.index()] = Some(0);
        }
        for rule in &self.rules {
            if !ranks.admit_term(rule.head, rule.term(side), &rule.links, rule.silent_links()) {
                return false;
            }
        }
        true
    }
}

/// The *rank* of each nonterminal that has been met: its number of parameters on one side.
struct Ranks(Vec<Option<usize>>);

impl Ranks {
    /// Records the rank of a nonterminal, and tells whether it has had no other.
    fn admit(&mut self, nonterminal: NonterminalId, rank: usize) -> bool {
        *self.0[nonterminal.index()].get_or_insert(rank) == rank
    }

    /// Records the ranks that a rule's term implies. Tells whether they agree with the earlier ones
    /// and the term is one whole tree, with each written link and each parameter once.
    fn admit_term(
        &mut self,
        head: NonterminalId,
        term: &[Node],
        links: &[NonterminalId],
        silent_links: Range<u32>,
    ) -> bool {
        let mut used_links = Vec::from_iter(silent_links);
        let mut parameters = Vec::new();
        let mut missing_subterms = 1;
        for (at, &node) in term.iter().enumerate() {
            if missing_subterms == 0 {
                return false;
            }
            missing_subterms = missing_subterms - 1 + node.arity();
            match node {
                Node::Link(link, _) => {
                    let Some(&callee) = links.get(link as usize) else { return false };
                    if !self.admit(callee, node.arity()) {
                        return false;
                    }
                    used_links.push(link);
                }
                Node::Parameter(index) => parameters.push(index),
                Node::Copies(count) => {
                    let mut copies = term[at + 1..].iter().take(count as usize);
                    if count < 2 || !copies.all(|copy| matches!(copy, Node::Link(_, 0))) {
                        return false;
                    }
                }
                Node::Label(..) | Node::Deleted(_) => {}
            }
        }
        missing_subterms == 0
            && self.admit(head, parameters.len())
            && used_links.len() == links.len()
            && is_permutation(used_links)
            && is_permutation(parameters)
    }
}

/// Tells whether some numbers are those from zero up, each once.
fn is_permutation(mut numbers: Vec<u32>) -> bool {
    numbers.sort_unstable();
    numbers.iter().copied().eq(0..numbers.len() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tells whether a term is sound for a rule of nonterminal 0 whose two links are nonterminal 1.
    fn is_sound(term: &[Node]) -> bool {
        Ranks(vec![None; 2]).admit_term(NonterminalId(0), term, &[NonterminalId(1); 2], 2..2)
    }

    #[test]
    fn a_term_is_one_tree_with_each_link_and_parameter_once() {
        use Node::{Link, Parameter};
        let label = |arity| Node::Label(Symbol::of_char('f'), arity);
        assert!(is_sound(&[label(2), Link(1, 0), Link(0, 0)]));
        assert!(is_sound(&[Link(0, 1), Link(1, 1), Parameter(0)]));

        assert!(!is_sound(&[]));
        assert!(!is_sound(&[label(3), Link(0, 0), Link(1, 0)]), "a child is missing");
        assert!(!is_sound(&[Link(0, 0), Link(1, 0)]), "there are two trees");
        assert!(!is_sound(&[label(2), Link(0, 0), Link(0, 0)]), "a link is copied");
        assert!(!is_sound(&[label(2), Link(0, 0), Link(2, 0)]), "a link is unknown");
        assert!(!is_sound(&[Link(0, 1), Link(1, 0)]), "the ranks differ");
        assert!(!is_sound(&[Link(0, 1), Link(1, 1), Parameter(1)]), "a parameter is skipped");
    }
}
