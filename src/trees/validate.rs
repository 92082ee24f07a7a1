//! Checks that a grammar from outside keeps the promises of [`Rule`] and [`Grammar`].

use super::{Grammar, Node, NonterminalId, Rule};
use crate::strings::Side;
use crate::symbol::Symbol;
use crate::weight::Weight;

impl<W: Weight> Grammar<W> {
    pub fn is_well_formed(&self) -> bool {
        let in_rules = self.rules.iter().flat_map(|rule| rule.links.iter().chain([&rule.head]));
        if in_rules
            .chain(self.starts.iter().map(|(start, _)| start))
            .any(|id| id.index() >= self.nonterminal_count())
        {
            return false;
        }
        let mut is_silent = vec![false; self.nonterminal_count()];
        self.rules.iter().for_each(|rule| {
            rule.silent_links().for_each(|link| is_silent[rule.links[link as usize].index()] = true)
        });
        let derives_nothing = |rule: &Rule<W>| {
            Side::BOTH.iter().all(|&side| **rule.term(side) == [Node::Label(Symbol::EPSILON, 0)])
        };
        self.rules.iter().all(|rule| !is_silent[rule.head.index()] || derives_nothing(rule))
            && Side::BOTH.into_iter().all(|side| self.check_side(side).is_some())
    }

    fn check_side(&self, side: Side) -> Option<()> {
        let mut ranks = vec![None; self.nonterminal_count()];
        let mut agree = |id: NonterminalId, rank: usize| {
            (*ranks[id.index()].get_or_insert(rank) == rank).then_some(())
        };
        self.starts.iter().try_for_each(|(start, _)| agree(*start, 0))?;
        for rule in &self.rules {
            let (mut links, mut parameters, mut missing) =
                (Vec::from_iter(rule.silent_links()), Vec::new(), 1_usize);
            for &node in rule.term(side).iter() {
                missing = missing.checked_sub(1)? + node.arity();
                match node {
                    Node::Link(link, _) => {
                        agree(*rule.links.get(link as usize)?, node.arity())?;
                        links.push(link);
                    }
                    Node::Parameter(index) => parameters.push(index),
                    Node::Label(..) => {}
                }
            }
            agree(rule.head, parameters.len())?;
            let is_complete = |mut numbers: Vec<u32>| {
                numbers.sort_unstable();
                numbers.iter().copied().eq(0..numbers.len() as u32)
            };
            (missing == 0
                && links.len() == rule.links.len()
                && is_complete(links)
                && is_complete(parameters))
            .then_some(())?;
        }
        Some(())
    }
}
