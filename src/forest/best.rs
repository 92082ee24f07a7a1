//! The best derivation of every node.
//!
//! Components are taken bottom-up. Where no term can improve on its unknowns, Knuth's
//! generalisation of Dijkstra's algorithm solves one in O(E log V). Otherwise (weights above one,
//! negative costs) rounds of relaxation do, in O(VE) at worst: a best derivation repeats no node
//! along a branch, so a change after V rounds shows there is none.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::schedule::{Schedule, System, Term};
use super::{EdgeId, Forest};
use crate::base::{Failure, Groups, Result, limits, post_order};
use crate::weight::{Rounding, Weight};

/// For each node, the weight and the last edge of its best derivation. The edges form no cycle.
pub(super) struct Best<W> {
    pub weights: Vec<W>,
    pub edges: Vec<Option<EdgeId>>,
}

impl<W: Weight> Best<W> {
    fn new(size: usize) -> Self {
        Self { weights: vec![W::zero(); size], edges: vec![None; size] }
    }

    #[inline]
    fn offer(&mut self, node: usize, weight: W, edge: EdgeId) -> bool {
        let better = weight.rank(&self.weights[node]).is_gt();
        if better {
            (self.weights[node], self.edges[node]) = (weight, Some(edge));
        }
        better
    }
}

/// Orders a heap with the best weight on top and, among equals, the least item.
#[derive(PartialEq, Eq)]
pub(super) struct Ranked<W, T>(pub W, pub T);

impl<W: Weight, T: Ord> Ord for Ranked<W, T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.rank(&other.0).then_with(|| other.1.cmp(&self.1))
    }
}

impl<W: Weight, T: Ord> PartialOrd for Ranked<W, T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<W: Weight> Forest<W> {
    /// For each node that the goal's derivations use, the weight of its best derivation.
    pub fn best_weights(&self) -> Result<Vec<W>> {
        Ok(self.best_edges(&self.schedule())?.weights)
    }

    pub(super) fn best_edges(&self, schedule: &Schedule) -> Result<Best<W>> {
        let mut best = Best::new(self.node_count);
        let rounding = LazyCell::new(|| Rounding::of(&self.weights));
        for component in schedule.components.iter() {
            limits::proceed()?;
            if let Some(system) = self.system(schedule, component, &best.weights) {
                let inner =
                    if is_superior(&system) { knuth(&system) } else { relax(&system, *rounding)? };
                for (node, (weight, edge)) in
                    component.iter().zip(inner.weights.into_iter().zip(inner.edges))
                {
                    (best.weights[node.index()], best.edges[node.index()]) = (weight, edge);
                }
            } else {
                for &edge in &schedule.incoming[component[0].index()] {
                    best.offer(component[0].index(), self.evaluate(edge, &best.weights), edge);
                }
            }
        }
        Ok(best)
    }
}

/// Whether no term is ever better than one of its unknowns.
fn is_superior<W: Weight>(system: &System<W>) -> bool {
    let linear = system.terms.iter().all(|term| term.unknowns.len() <= 1);
    system.terms.iter().all(|term| {
        (linear && term.unknowns.is_empty()) || term.coefficient.rank(&W::one()).is_le()
    })
}

/// For each unknown, the terms that mention it, once for each mention.
fn users<W>(system: &System<W>) -> Groups<usize> {
    let terms = system.terms.iter().enumerate();
    Groups::collect(
        system.size,
        terms.flat_map(|(at, term)| term.unknowns.iter().map(move |&u| (u as usize, at))),
    )
}

fn constant_terms<W>(system: &System<W>) -> Vec<usize> {
    (0..system.terms.len()).filter(|&at| system.terms[at].unknowns.is_empty()).collect()
}

fn knuth<W: Weight>(system: &System<W>) -> Best<W> {
    let (users, mut best) = (users(system), Best::new(system.size));
    let mut missing: Vec<usize> = system.terms.iter().map(|term| term.unknowns.len()).collect();
    let (mut ready, mut settled, mut queue) =
        (constant_terms(system), vec![false; system.size], BinaryHeap::new());
    loop {
        for term in ready.drain(..).map(|at| &system.terms[at]) {
            if !settled[term.head] && best.offer(term.head, term.evaluate(&best.weights), term.edge)
            {
                queue.push(Ranked(best.weights[term.head].clone(), term.head));
            }
        }
        let Some(Ranked(_, node)) = queue.pop() else { return best };
        if !std::mem::replace(&mut settled[node], true) {
            for &user in &users[node] {
                missing[user] -= 1;
                ready.extend((missing[user] == 0).then_some(user));
            }
        }
    }
}

/// Solves a system in which a term may improve on its unknowns, or fails if it can do so without
/// end.
fn relax<W: Weight>(system: &System<W>, rounding: Rounding) -> Result<Best<W>> {
    let mut ignored_gain = false;
    let best = relax_in_rounds(system, rounding, &mut ignored_gain)?;
    // Beside a large cost from outside, what a cycle really gains can look like rounding. The
    // cycles of a linear system do not depend on its constants, so they are judged once more
    // without them.
    if ignored_gain && system.terms.iter().all(|term| term.unknowns.len() <= 1) {
        let mut terms = Vec::new();
        for term in &system.terms {
            let is_constant = term.unknowns.is_empty() && !term.coefficient.is_zero();
            let coefficient = if is_constant { W::one() } else { term.coefficient.clone() };
            terms.push(Term {
                edge: term.edge,
                head: term.head,
                coefficient,
                unknowns: term.unknowns.clone(),
            });
        }
        relax_in_rounds(&System { size: system.size, terms }, rounding, &mut ignored_gain)?;
    }
    Ok(best)
}

/// Sets `ignored_gain` if it passes over a term that is better, or may be, by no more than
/// rounding.
fn relax_in_rounds<W: Weight>(
    system: &System<W>,
    rounding: Rounding,
    ignored_gain: &mut bool,
) -> Result<Best<W>> {
    let (users, mut best) = (users(system), Best::new(system.size));
    let (mut pending, mut chosen) = (constant_terms(system), vec![None; system.size]);
    let is_cyclic = |chosen: &[Option<usize>]| {
        let unknowns = |node: usize| {
            chosen[node].into_iter().flat_map(|at| &system.terms[at].unknowns).map(|&u| u as usize)
        };
        post_order(system.size, 0..system.size, unknowns).1
    };
    let mut changes = 0;
    for _ in 0..=system.size {
        limits::proceed()?;
        for at in std::mem::take(&mut pending) {
            let term = &system.terms[at];
            let weight = term.evaluate(&best.weights);
            // Rounding alone must not make a cycle of weight one look like a gain.
            if rounding.explains(&weight, &best.weights[term.head]) {
                *ignored_gain |= !W::SEMIRING.is_exact() && !weight.is_zero();
                continue;
            }
            if !best.offer(term.head, weight, term.edge) {
                continue;
            }
            chosen[term.head] = Some(at);
            pending.extend(&users[term.head]);
            changes += 1;
            // Looking for the cycle now and then stops before the weights, which may square each
            // round, grow huge.
            if changes % system.size.div_ceil(8) == 0 && is_cyclic(&chosen) {
                return Err(Failure::Unbounded);
            }
        }
        pending.sort_unstable();
        pending.dedup();
        if pending.is_empty() {
            return if is_cyclic(&chosen) { Err(Failure::Unbounded) } else { Ok(best) };
        }
    }
    Err(Failure::Unbounded)
}
