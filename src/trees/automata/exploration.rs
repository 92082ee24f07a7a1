//! The trees of a flat automaton, from the leaves up.
//!
//! A tree gives each state a weight: the sum of its runs that end there. That *vector* depends only on
//! the tree's label and the vectors of its children. A caller keeps some vectors, and each round puts
//! every label over the next of those and the earlier ones. So each choice of children comes once.

use smallvec::smallvec;

use crate::base::{Budget, Groups, Numbering, Result, limits};
use crate::symbol::Symbol;
use crate::trees::siblings::{Made, spliced};
use crate::trees::{Grammar, Links, NonterminalId, Rule, RuleId, Tree};
use crate::weight::Weight;

/// The weights that are not zero, sorted by state.
pub type Vector<W> = Vec<(NonterminalId, W)>;

/// A label over some kept vectors.
pub struct Reached<W> {
    /// The label.
    pub label: Symbol,
    /// The number of each child's vector.
    pub children: Links,
    /// The vector of the whole.
    pub vector: Vector<W>,
}

/// An exploration in progress.
pub struct Exploration<'a, W> {
    /// The automaton, which is flat.
    automaton: &'a Grammar<W>,
    /// For each state, the rules that have it as a link, and where.
    uses: Groups<(RuleId, usize)>,
    /// The vectors that have been kept.
    pub kept: Vec<Reached<W>>,
    /// The number of rounds so far. The first is for the leaves.
    rounds: usize,
    /// For each state, the vectors with a round that have it, and its weight there.
    holders: Vec<Vec<(NonterminalId, W)>>,
    /// The count of the uses of rules.
    budget: Budget,
}

impl<'a, W: Weight> Exploration<'a, W> {
    /// Starts with no vector. Each use of a rule is spent from a budget.
    pub fn new(automaton: &'a Grammar<W>, budget: Budget) -> Self {
        let uses = automaton.numbered_rules().flat_map(|(id, rule)| {
            rule.links.iter().enumerate().map(move |(at, link)| (link.index(), (id, at)))
        });
        Self {
            automaton,
            uses: Groups::collect(automaton.nonterminal_count(), uses),
            kept: Vec::new(),
            rounds: 0,
            holders: vec![Vec::new(); automaton.nonterminal_count()],
            budget,
        }
    }

    /// Returns what the next round reaches, unless each kept vector has had its round.
    pub fn round(&mut self) -> Result<Option<Vec<Reached<W>>>> {
        let mut found = Found { keys: Numbering::default(), terms: Vec::new() };
        match self.rounds.checked_sub(1) {
            None => self.reach_leaves(&mut found),
            Some(newest) if newest < self.kept.len() => self.reach_above(newest, &mut found)?,
            Some(_) => return Ok(None),
        }
        self.rounds += 1;

        let mut reached = Vec::new();
        for ((label, children), terms) in found.keys.keys().iter().cloned().zip(found.terms) {
            let vector = summed(terms);
            if !vector.is_empty() {
                reached.push(Reached { label, children, vector });
            }
        }
        Ok(Some(reached))
    }

    /// Applies the rules without links.
    fn reach_leaves(&self, found: &mut Found<W>) {
        for rule in &self.automaton.rules {
            if rule.links.is_empty() {
                found.add_all(rule, &[], 1);
            }
        }
    }

    /// Applies the rules to each choice of children among the vectors up to one, which has that one.
    fn reach_above(&mut self, newest: usize, found: &mut Found<W>) -> Result<()> {
        let vector = &self.kept[newest].vector;
        let newest = NonterminalId::at(newest);
        for (state, weight) in vector {
            self.holders[state.index()].push((newest, weight.clone()));
        }
        for (state, _) in vector {
            for &(id, fixed) in &self.uses[state.index()] {
                let rule = self.automaton.rule(id);
                let mut by_link = Vec::with_capacity(rule.links.len());
                let mut count: usize = 1;
                for (at, link) in rule.links.iter().enumerate() {
                    let own = choices(&self.holders[link.index()], newest, at.cmp(&fixed));
                    count = count.saturating_mul(own.len());
                    by_link.push(own);
                }
                self.budget.spend(count)?;
                found.add_all(rule, &by_link, count);
            }
        }
        Ok(())
    }

    /// Returns the number of the vector that has had the last round, unless that was for the leaves.
    pub fn newest(&self) -> Option<usize> {
        self.rounds.checked_sub(2)
    }

    /// Leaves the vector that has had the last round out of all later ones.
    pub fn retire_newest(&mut self) {
        let Some(newest) = self.newest() else { return };
        for (state, _) in &self.kept[newest].vector {
            self.holders[state.index()].pop();
        }
    }

    /// Returns a tree that has one of the kept vectors.
    pub fn tree(&self, vector: usize) -> Result<Tree> {
        let mut nodes = Vec::new();
        let mut pending = vec![vector];
        while let Some(next) = pending.pop() {
            let Reached { label, children, .. } = &self.kept[next];
            nodes.push(Made { step: 0, label: *label, arity: children.len() as u32 });
            pending.extend(children.iter().rev().map(|child| child.index()));
            limits::within(nodes.len(), &limits::STRING_LENGTH, "nodes in a tree")?;
        }
        let nodes = spliced(nodes);
        Ok(Tree(nodes.into_iter().map(|node| (node.label, node.arity)).collect()))
    }
}

/// Returns the vectors that a link may have. The first link with the newest one is fixed, and
/// `position` says where this link stands beside that.
fn choices<W>(
    holders: &[(NonterminalId, W)],
    newest: NonterminalId,
    position: std::cmp::Ordering,
) -> &[(NonterminalId, W)] {
    let (older, own) = holders.split_at(holders.partition_point(|holder| holder.0 < newest));
    match position {
        std::cmp::Ordering::Less => older,
        std::cmp::Ordering::Equal => own,
        std::cmp::Ordering::Greater => holders,
    }
}

/// Returns the vector that some weights of states add up to.
fn summed<W: Weight>(mut terms: Vector<W>) -> Vector<W> {
    terms.sort_by_key(|term| term.0);
    terms.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        if is_same {
            earlier.1.add(&later.1);
        }
        is_same
    });
    terms.retain(|term| !term.1.is_zero());
    terms
}

/// What one round has reached.
struct Found<W> {
    /// Each label with its children.
    keys: Numbering<(Symbol, Links)>,
    /// The terms of the vector of each.
    terms: Vec<Vector<W>>,
}

impl<W: Weight> Found<W> {
    /// Applies a rule to each of the `count` choices of a vector for every link.
    fn add_all(&mut self, rule: &Rule<W>, choices: &[&[(NonterminalId, W)]], count: usize) {
        let label = rule.label();
        for mut digits in 0..count {
            let mut children: Links = smallvec![];
            let mut weight = rule.weight.clone();
            for own in choices {
                let (child, factor) = &own[digits % own.len()];
                digits /= own.len();
                children.push(*child);
                weight = weight.times(factor);
            }
            let key = self.keys.number((label, children)) as usize;
            self.terms.resize_with(self.keys.len(), Vec::new);
            self.terms[key].push((rule.head, weight));
        }
    }
}
