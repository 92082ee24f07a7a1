//! Cube pruning: a forest of translations weighed by a language model, as far as a beam reaches
//! (Chiang, "Hierarchical phrase-based translation").
//!
//! # Idea
//! Each node that rules derive is split into *items*, one for each boundary that its translations
//! show to the model. The nodes are taken bottom-up. A *candidate* is a rule with an item for each
//! of its links, and has the model's scores for the words that it joins. The most promising
//! candidate becomes an edge, its neighbours become candidates, and so on until the node has as many
//! edges as the beam is wide. The usual queries then run on the forest of items. With a beam that
//! drops nothing, it holds every derivation.
//!
//! The search works on floating scores, and so is the same code for every semiring. The derivations
//! that it picks are given their true weights afterwards.
//!
//! # Steps
//! 1. [`layout`] gives each rule one tail, and each edge of glue two.
//! 2. [`search`] makes the items, and [`tuples`] lists the ways to give a rule's links some of them.
//!
//! # Preconditions
//! The grammar has no parameters, no weight is negative, and the glue alone forms no cycle.
//!
//! # Cost
//! Each edge of the forest is looked at once, and each node then makes O(N) candidates for a beam of N.

mod layout;
mod search;
mod tuples;

use std::sync::Arc;

use smallvec::SmallVec;

use super::parses::Parses;
use super::{Node, Query, Rule, RuleId, TreeDerivation};
use crate::base::limits::Cap;
use crate::base::{Failure, Result};
use crate::strings::{Beam, LanguageModel, Side};
use crate::weight::Weight;
use layout::{Layout, Source};
use search::{Kept, Search, Written};

/// Returns the words and links of a rule's target. A link has its position in the source.
fn written<W>(rule: &Rule<W>) -> SmallVec<[Written; 8]> {
    let position = |link| rule.links_in_source_order().position(|own| own == link).unwrap_or(0);
    let piece = |node: &Node| match node.link() {
        Some(link) => Some(Written::Link(position(link))),
        None => node.word().map(Written::Word),
    };
    rule.target.iter().filter_map(piece).collect()
}

impl<W: Weight> Parses<W> {
    /// Answers a query among the derivations that a beam keeps, each times a model's weight for its
    /// target's yield. The search may make up to `most_candidates`.
    pub fn select_in_beam(
        &self,
        query: Query,
        model: &LanguageModel<W>,
        beam: &mut Beam,
        most_candidates: Cap,
    ) -> Result<Vec<TreeDerivation<W>>> {
        let forest = &self.forest;
        forest.check_signs()?;
        if !self.endless_glue.is_empty() {
            return Err(Failure::Infinite("paths that read nothing in this lattice"));
        }
        let (incoming, components) = forest.components();
        let layout = Layout::new(&incoming, &components, &|edge| Source {
            rule: self.rules[edge.index()],
            score: forest.weight(edge).score(),
            is_weighted: *forest.weight(edge) != W::one(),
            tails: forest.tails(edge),
        });
        let targets = |rule: RuleId| written(self.grammar.rule(rule));
        let kept = if query.count() == 1 { Kept::Best } else { Kept::All };
        let mut search = Search::new(&layout, model.fragments(), &targets, kept, most_candidates);
        search.run(beam)?;
        let items = search.into_forest();

        let mut derivations = Vec::new();
        for (_, edges) in self.select_in(&items.forest, &items.rules, query)? {
            let mut weight = W::one();
            for &source in edges.iter().flat_map(|edge| &items.sources[edge.index()]) {
                weight = weight.times(forest.weight(source));
            }
            let rules = edges.iter().filter_map(|edge| items.rules[edge.index()]);
            derivations.push(TreeDerivation::of_rules(&self.grammar, weight, rules, Arc::new([])));
        }
        model.rerank(derivations, query)
    }
}

impl<W: Weight> LanguageModel<W> {
    /// Weighs the output of each of some derivations, and returns the best that a query asks for.
    pub fn rerank(
        &self,
        derivations: Vec<TreeDerivation<W>>,
        query: Query,
    ) -> Result<Vec<TreeDerivation<W>>> {
        // Each path of the model makes a derivation of its own.
        let paths = if let Query::Best(count) = query { count } else { 1 };
        let mut weighed = Vec::with_capacity(derivations.len());
        for derivation in derivations {
            let words = derivation.tree(Side::Output).leaves();
            for weight in self.acceptor.best_weights_of(&words, paths)? {
                let mut own = derivation.clone();
                own.weight = own.weight.times(&weight);
                weighed.push(own);
            }
        }
        weighed.sort_by(|one, other| other.weight.rank(&one.weight));
        weighed.truncate(query.count());
        Ok(weighed)
    }
}
