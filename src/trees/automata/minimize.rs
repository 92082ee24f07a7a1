//! The deterministic tree automaton with the fewest states (Hanneforth, Maletti and Quernheim, "Pushing
//! for weighted tree automata").
//!
//! # Idea
//! A rule with a hole for one of its links is a *context*, which leads from that link's state to the
//! head. With contexts as letters, the automaton is a deterministic graph, and the states that no
//! sequence of contexts tells apart are found as for strings.
//!
//! That is done twice. Without the weights, it gives classes of states that accept the same contexts.
//! Each class picks one such context, and each of its states is scaled to give that the weight one.
//! States that differ only by a factor have then become equal, so the second time weights are part of
//! the letters.
//!
//! # Cost
//! After determinization, O(m log n) for n states and m links in all rules.

use std::collections::VecDeque;
use std::hash::Hash;

use crate::base::{Groups, Numbering, Result};
use crate::strings::partition::{Edge, refine};
use crate::trees::{Grammar, NonterminalId, Rule};
use crate::weight::Weight;

/// The contexts of a deterministic automaton, as a graph.
#[derive(Default)]
struct Contexts {
    /// An edge from each link of each rule to its head.
    edges: Vec<Edge>,
    /// The number of each edge's context.
    letters: Vec<u32>,
    /// The position of each edge's rule.
    rules: Vec<usize>,
}

impl Contexts {
    /// Lists the contexts of some flat rules.
    fn of<W>(rules: &[Rule<W>]) -> Self {
        let mut all = Self::default();
        // The links on either side of a hole are numbered as lists, so a long rule costs its length.
        let mut lists = Numbering::default();
        let mut letters = Numbering::default();
        for (at, rule) in rules.iter().enumerate() {
            let before: Vec<u32> = prefix_numbers(&mut lists, rule.links.iter());
            let after: Vec<u32> = prefix_numbers(&mut lists, rule.links.iter().rev());
            for ((link, before), after) in
                rule.links.iter().zip(before).zip(after.into_iter().rev())
            {
                all.edges.push(Edge { from: link.0, to: rule.head.0 });
                all.letters.push(letters.number((rule.source[0], before, after)));
                all.rules.push(at);
            }
        }
        all
    }
}

/// Returns, for each of some links, a number for the list of those before it. Zero is the empty list,
/// and `lists` has each longer one as a list and one more link.
fn prefix_numbers<'a>(
    lists: &mut Numbering<(u32, NonterminalId)>,
    links: impl Iterator<Item = &'a NonterminalId>,
) -> Vec<u32> {
    let mut numbers = Vec::new();
    let mut list = 0;
    for &link in links {
        numbers.push(list);
        list = lists.number((list, link)) + 1;
    }
    numbers
}

/// Numbers some keys from zero, so that equal keys have equal numbers.
fn numbers<K: Clone + Eq + Hash>(keys: impl IntoIterator<Item = K>) -> Vec<u32> {
    let mut numbering = Numbering::default();
    keys.into_iter().map(|key| numbering.number(key)).collect()
}

impl<W: Weight> Grammar<W> {
    /// Returns the smallest deterministic automaton that gives each tree the same weight.
    pub fn minimize(&self) -> Result<Self> {
        let mut automaton = self.determinize()?;
        if automaton.rules.is_empty() {
            return Ok(automaton);
        }
        let roots = automaton.root_weights();
        let contexts = Contexts::of(&automaton.rules);
        let classes =
            refine(&numbers(roots.iter().map(W::is_zero)), &contexts.letters, &contexts.edges);
        let potentials = automaton.potentials(roots, &contexts, &classes);
        for rule in &mut automaton.rules {
            rule.weight = rule.weight.times(&potentials[rule.head.index()]);
            for link in &rule.links {
                rule.weight = rule.weight.divide(&potentials[link.index()]);
            }
        }

        let mut keys = automaton.keys();
        let key = |rule: &Rule<W>| keys.key(&rule.weight, &[&potentials[rule.head.index()]]);
        let weights = numbers(automaton.rules.iter().map(key));
        let edge_weights = contexts.rules.iter().map(|&rule| weights[rule]);
        let letters = contexts.letters.iter().copied().zip(edge_weights);
        let blocks = refine(&classes, &numbers(letters), &contexts.edges);
        Ok(automaton.merged(&blocks))
    }

    /// Returns each state's weight for one context that takes all of its class to a root.
    fn potentials(&self, roots: Vec<W>, contexts: &Contexts, classes: &[u32]) -> Vec<W> {
        let class = |state: u32| classes[state as usize] as usize;
        let edges = contexts.edges.iter().enumerate();
        let entering =
            Groups::collect(classes.len(), edges.clone().map(|(at, edge)| (class(edge.to), at)));
        // The edges with one letter out of one class are a cord, and have one from each of its states.
        let cord_of = numbers(edges.map(|(at, edge)| (class(edge.from), contexts.letters[at])));
        let cords = Groups::collect(
            cord_of.len(),
            cord_of.iter().enumerate().map(|(at, &cord)| (cord as usize, at)),
        );

        let mut potentials = roots;
        let mut is_done = vec![false; classes.len()];
        let mut queue = VecDeque::new();
        for (start, _) in &self.starts {
            if !std::mem::replace(&mut is_done[class(start.0)], true) {
                queue.push_back(class(start.0));
            }
        }
        while let Some(above) = queue.pop_front() {
            for &chosen in &entering[above] {
                let below = class(contexts.edges[chosen].from);
                if std::mem::replace(&mut is_done[below], true) {
                    continue;
                }
                queue.push_back(below);
                for &at in &cords[cord_of[chosen] as usize] {
                    let Edge { from, to } = contexts.edges[at];
                    potentials[from as usize] =
                        self.rules[contexts.rules[at]].weight.times(&potentials[to as usize]);
                }
            }
        }
        potentials
    }

    /// Returns the automaton with one state for each block. Its roots all have the weight one.
    fn merged(&self, blocks: &[u32]) -> Self {
        let block = |state: &NonterminalId| NonterminalId(blocks[state.index()]);
        let mut firsts = vec![None; blocks.len()];
        let mut is_first =
            |state: &NonterminalId| *firsts[block(state).index()].get_or_insert(*state) == *state;
        let mut rules = Vec::new();
        for rule in &self.rules {
            if rule.links.iter().all(&mut is_first) {
                let links = rule.links.iter().map(block).collect();
                rules.push(Rule::flat(block(&rule.head), rule.weight.clone(), rule.label(), links));
            }
        }
        let roots = self.starts.iter().filter(|(start, _)| is_first(start));
        let starts = roots.map(|(start, _)| (block(start), W::one())).collect();
        Self::numbered(blocks.len(), starts, rules).written_as(self.written).trim()
    }
}
