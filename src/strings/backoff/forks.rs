//! All the words that can follow a history, as a tree that it mostly shares with other histories.
//!
//! The words after the empty history are the leaves of a balanced tree, in their order. A history
//! that lists k words has the tree of its shorter history, but for the paths to those k leaves. So
//! it is described by its own words and by the O(k log V) whole subtrees between them, each with the
//! back-off weight. Every word then lies under exactly one branch, with just its right weight. This
//! is the path copying of persistent data structures (Driscoll, Sarnak, Sleator and Tarjan, "Making
//! data structures persistent").

use rustc_hash::FxHashMap;

use super::{Backoff, GramId, ROOT};
use crate::base::{Groups, id};
use crate::symbol::Symbol;
use crate::weight::Weight;

id! {
    /// An inner node of a tree of words.
    ForkId
}

/// A fork has at most so many branches. More make fewer states, but more transitions.
const WIDTH: usize = 4;

/// What a branch leads to.
#[derive(Clone, Copy)]
pub enum Target {
    /// One word, by the n-gram that lists it.
    Gram(GramId),
    /// Some more branches.
    Fork(ForkId),
}

/// The way to some words that are next to each other in their order.
#[derive(Clone)]
pub struct Branch<W> {
    /// The least of the words.
    pub first: Symbol,
    /// The greatest of the words.
    pub last: Symbol,
    /// The factor that all of them share, which is not zero.
    pub weight: W,
    /// Where it leads.
    pub target: Target,
}

/// The trees of a model, as far as they have been needed.
pub struct Forks<'a, W> {
    model: &'a Backoff<W>,
    /// The branches of each fork, in order.
    branches: Groups<Branch<W>>,
    /// The root of the tree of each history that a longer one may back off to.
    trees: FxHashMap<GramId, ForkId>,
}

impl<W> std::ops::Index<ForkId> for Forks<'_, W> {
    type Output = [Branch<W>];

    fn index(&self, fork: ForkId) -> &[Branch<W>] {
        &self.branches[fork.index()]
    }
}

impl<'a, W: Weight> Forks<'a, W> {
    /// Starts with no tree.
    pub fn new(model: &'a Backoff<W>) -> Self {
        Self { model, branches: Groups::default(), trees: FxHashMap::default() }
    }

    /// Returns branches that have each word that can follow a history under exactly one of them.
    pub fn after(&mut self, history: GramId) -> Vec<Branch<W>> {
        // Nothing backs off to one of the longest histories, so nothing would share its tree.
        if usize::from(self.model.link(history).length) + 1 >= self.model.order {
            return self.flat(history);
        }
        let root = self.tree(history);
        self[root].to_vec()
    }

    /// Returns the root of a history's tree.
    fn tree(&mut self, history: GramId) -> ForkId {
        if let Some(&root) = self.trees.get(&history) {
            return root;
        }
        let mut level = self.flat(history);
        while level.len() > WIDTH {
            level = level.chunks(WIDTH).map(|branches| self.joined(branches)).collect();
        }
        let root = self.add(&level);
        self.trees.insert(history, root);
        root
    }

    fn add(&mut self, branches: &[Branch<W>]) -> ForkId {
        self.branches.push(branches.iter().cloned());
        ForkId::at(self.branches.len() - 1)
    }

    /// Returns one branch for some that are next to each other.
    fn joined(&mut self, branches: &[Branch<W>]) -> Branch<W> {
        let [first, .., last] = branches else { return branches[0].clone() };
        let target = Target::Fork(self.add(branches));
        Branch { first: first.first, last: last.last, weight: W::one(), target }
    }

    /// Lists a history's own words, and the subtrees of its shorter history that lie between them.
    fn flat(&mut self, history: GramId) -> Vec<Branch<W>> {
        let model = self.model;
        let listed = model.trie.followers(history);
        let factor = model.back_factor(history);
        let mut found = Vec::new();
        if history == ROOT || factor.is_zero() {
            self.push_words(listed, &mut found);
        } else {
            let shorter = self.tree(model.state_after(model.link(history).shorter));
            self.overlay(shorter, &factor, listed, &mut found);
        }
        found
    }

    /// Lists the branches of a fork with some n-grams in place of its own for the same words.
    fn overlay(&self, fork: ForkId, factor: &W, mut listed: &[GramId], found: &mut Vec<Branch<W>>) {
        let word = |&gram: &GramId| self.model.trie[gram].word;
        for branch in &self[fork] {
            let (before, rest) =
                listed.split_at(listed.partition_point(|gram| word(gram) < branch.first));
            let (inside, after) =
                rest.split_at(rest.partition_point(|gram| word(gram) <= branch.last));
            listed = after;
            self.push_words(before, found);
            let weight = factor.times(&branch.weight);
            match branch.target {
                _ if inside.is_empty() => found.push(Branch { weight, ..*branch }),
                Target::Gram(_) => self.push_words(inside, found),
                Target::Fork(below) => self.overlay(below, &weight, inside, found),
            }
        }
        self.push_words(listed, found);
    }

    /// Adds a branch for each of some n-grams whose weight is not zero.
    fn push_words(&self, grams: &[GramId], found: &mut Vec<Branch<W>>) {
        for &gram in grams {
            let word = self.model.trie[gram].word;
            let weight = self.model.weights[gram.index()].clone();
            if !weight.is_zero() {
                found.push(Branch { first: word, last: word, weight, target: Target::Gram(gram) });
            }
        }
    }
}
