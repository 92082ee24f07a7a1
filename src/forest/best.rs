//! The best derivation of every node.
//!
//! Without a cycle, the nodes are taken bottom-up in linear time. The paths of a cyclic string
//! machine are first tried as a whole, by Dijkstra's algorithm in O(E log V). Where weights above
//! one or negative costs improve a node that is done, it is queued again, a few times on average.
//!
//! Otherwise components are taken bottom-up. Where no term can improve on its unknowns, Knuth's
//! generalisation of Dijkstra's algorithm solves one in O(E log V). Otherwise (weights above one,
//! negative costs) rounds of relaxation do, in O(VE) at worst: a best derivation repeats no node
//! along a branch, so a change after V rounds shows there is none.

use std::cell::LazyCell;
use std::collections::BinaryHeap;

use super::ranked::Ranked;
use super::schedule::Outline;
use super::system::System;
use super::{EdgeId, Forest};
use crate::base::{Failure, Result, acyclic_post_order, limits};
use crate::weight::{Rounding, Weight};

/// Dijkstra's algorithm is given up once it has followed each edge so many times, on average.
const MOST_VISITS: usize = 4;
/// Beside a cost so much larger than usual, rounding could hide what a cycle gains.
const LARGE_COST: f64 = 1e3;

/// The best derivation of each node.
pub(super) struct Best<W> {
    /// The weight of each node's best derivation, or zero if it has none.
    pub weights: Vec<W>,
    /// The last edge of each node's best derivation. These edges form no cycle.
    pub edges: Vec<Option<EdgeId>>,
}

impl<W: Weight> Best<W> {
    /// Returns a table in which no node has a derivation yet.
    fn new(size: usize) -> Self {
        Self { weights: vec![W::zero(); size], edges: vec![None; size] }
    }

    /// Keeps a derivation if it beats the node's best so far, and returns whether it did.
    #[inline]
    fn offer(&mut self, node: usize, weight: W, edge: EdgeId) -> bool {
        let is_better = weight.rank(&self.weights[node]).is_gt();
        if is_better {
            self.weights[node] = weight;
            self.edges[node] = Some(edge);
        }
        is_better
    }
}

impl<W: Weight> Forest<W> {
    /// Returns the weight of the best derivation of each node that the goal's derivations use.
    pub fn best_weights(&self) -> Result<Vec<W>> {
        Ok(self.best_edges(&self.shape.outline())?.weights)
    }

    /// Returns the best derivation of each node that the goal's derivations use.
    pub(super) fn best_edges(&self, outline: &Outline) -> Result<Best<W>> {
        let Some(order) = &outline.order else {
            return self.best_by_queue().map_or_else(|| self.best_by_components(), Ok);
        };
        limits::proceed()?;
        let mut best = Best::new(self.node_count());
        for &node in order {
            self.offer_all(&outline.incoming[node], node, &mut best);
        }
        Ok(best)
    }

    /// Gives a node the best of its edges, whose tails are done.
    #[inline]
    fn offer_all(&self, edges: &[EdgeId], node: usize, best: &mut Best<W>) {
        for &edge in edges {
            best.offer(node, self.evaluate(edge, &best.weights), edge);
        }
    }

    /// Runs Dijkstra's algorithm, unless an edge has several tails or some cycle may gain.
    fn best_by_queue(&self) -> Option<Best<W>> {
        let mut best = Best::new(self.node_count());
        let mut queue = BinaryHeap::new();
        let mut can_gain = false;
        for edge in self.edges() {
            let head = self.head(edge).index();
            let weight = self.weight(edge);
            match self.tails(edge) {
                [] if best.offer(head, weight.clone(), edge) => {
                    queue.push(Ranked { weight: weight.clone(), item: head });
                }
                [] => {}
                [_] => can_gain |= weight.rank(&W::one()).is_gt(),
                _ => return None,
            }
        }
        // Exact weights would grow on every turn of a cycle that gains.
        if can_gain && W::SEMIRING.is_exact() {
            return None;
        }

        let users = self.shape.users();
        let rounding = Rounding::of(&self.weights);
        let mut visits_left = MOST_VISITS * self.edge_count();
        let mut is_done = vec![false; self.node_count()];
        // Over an edge of weight one, a node is as good as the queue's best, and need not enter it.
        let mut level = Vec::new();
        while let Some(node) = level.pop().or_else(|| Some(queue.pop()?.item)) {
            if std::mem::replace(&mut is_done[node], true) {
                continue;
            }
            limits::proceed().ok()?;
            visits_left = visits_left.checked_sub(users[node].len())?;
            for &edge in &users[node] {
                let head = self.head(edge).index();
                let weight = self.weight(edge).times(&best.weights[node]);
                if can_gain && is_done[head] && rounding.explains(&weight, &best.weights[head]) {
                    if rounding.size(&[&weight]) > LARGE_COST * rounding.size::<W>(&[]) {
                        return None;
                    }
                } else if best.offer(head, weight, edge) {
                    is_done[head] = false;
                    if *self.weight(edge) == W::one() {
                        level.push(head);
                    } else {
                        queue.push(Ranked { weight: best.weights[head].clone(), item: head });
                    }
                }
            }
        }
        if can_gain && self.shape.has_cycle_through(&best.edges) { None } else { Some(best) }
    }

    /// Solves one component after another.
    fn best_by_components(&self) -> Result<Best<W>> {
        let schedule = self.shape.schedule();
        let mut best = Best::new(self.node_count());
        let rounding = LazyCell::new(|| Rounding::of(&self.weights));
        for component in schedule.components.iter() {
            limits::proceed()?;
            let Some(system) = self.system(&schedule, component, &best.weights) else {
                let node = component[0].index();
                self.offer_all(&schedule.incoming[node], node, &mut best);
                continue;
            };

            let solved =
                if is_superior(&system) { knuth(&system) } else { relax(&system, *rounding)? };
            for ((node, weight), edge) in component.iter().zip(solved.weights).zip(solved.edges) {
                best.weights[node.index()] = weight;
                best.edges[node.index()] = edge;
            }
        }
        Ok(best)
    }
}

/// Returns whether no term is ever better than one of its unknowns.
fn is_superior<W: Weight>(system: &System<W>) -> bool {
    // In a linear system a constant is never multiplied by another, so it may have any weight.
    let is_linear = system.is_linear();
    system.terms.iter().all(|term| {
        (is_linear && term.unknowns.is_empty()) || term.coefficient.rank(&W::one()).is_le()
    })
}

/// Solves a superior system, in which the best of the unknowns still open can improve no further
/// (Knuth, "A generalization of Dijkstra's algorithm").
fn knuth<W: Weight>(system: &System<W>) -> Best<W> {
    let users = system.users();
    let mut best = Best::new(system.size);
    let mut is_settled = vec![false; system.size];
    // A term is ready once none of its unknowns is missing from those settled.
    let mut missing: Vec<usize> = system.terms.iter().map(|term| term.unknowns.len()).collect();
    let mut ready = system.constant_terms();
    let mut queue = BinaryHeap::new();
    loop {
        for at in ready.drain(..) {
            let term = &system.terms[at];
            if !is_settled[term.head]
                && best.offer(term.head, term.evaluate(&best.weights), term.edge)
            {
                queue.push(Ranked { weight: best.weights[term.head].clone(), item: term.head });
            }
        }

        let Some(Ranked { item: node, .. }) = queue.pop() else { return best };
        if is_settled[node] {
            continue;
        }
        is_settled[node] = true;
        for &user in &users[node] {
            missing[user] -= 1;
            if missing[user] == 0 {
                ready.push(user);
            }
        }
    }
}

/// Solves a system in which a term may improve on its unknowns, or fails if it can do so without
/// end.
fn relax<W: Weight>(system: &System<W>, rounding: Rounding) -> Result<Best<W>> {
    let relaxed = relax_in_rounds(system, rounding)?;

    // Beside a large cost from outside, what a cycle really gains can look like rounding. The
    // cycles of a linear system do not depend on its constants, so they are judged once more
    // without them.
    if relaxed.has_ignored_gain && system.is_linear() {
        let cycles_alone = system.with_coefficients(|term| {
            let is_constant = term.unknowns.is_empty() && !term.coefficient.is_zero();
            Ok(if is_constant { W::one() } else { term.coefficient.clone() })
        })?;
        relax_in_rounds(&cycles_alone, rounding)?;
    }
    Ok(relaxed.best)
}

/// The outcome of relaxation.
struct Relaxed<W> {
    /// The best derivation of each unknown.
    best: Best<W>,
    /// Whether a term was passed over that is better, or may be, by no more than rounding.
    has_ignored_gain: bool,
}

/// Evaluates, in each round, the terms whose unknowns changed in the round before, as the
/// Bellman–Ford algorithm does.
fn relax_in_rounds<W: Weight>(system: &System<W>, rounding: Rounding) -> Result<Relaxed<W>> {
    let users = system.users();
    let mut best = Best::new(system.size);
    let mut chosen = vec![None; system.size];
    let mut pending = system.constant_terms();
    let mut has_ignored_gain = false;
    let mut changes = 0;
    for _ in 0..=system.size {
        limits::proceed()?;
        for at in std::mem::take(&mut pending) {
            let term = &system.terms[at];
            let weight = term.evaluate(&best.weights);
            // Rounding alone must not make a cycle of weight one look like a gain.
            if rounding.explains(&weight, &best.weights[term.head]) {
                has_ignored_gain |= !W::SEMIRING.is_exact() && !weight.is_zero();
                continue;
            }
            if !best.offer(term.head, weight, term.edge) {
                continue;
            }
            chosen[term.head] = Some(at);
            pending.extend(&users[term.head]);

            // Looking for the cycle now and then stops before the weights, which may square each
            // round, grow huge.
            changes += 1;
            if changes % system.size.div_ceil(8) == 0 {
                refuse_cycle(system, &chosen)?;
            }
        }

        pending.sort_unstable();
        pending.dedup();
        if pending.is_empty() {
            refuse_cycle(system, &chosen)?;
            return Ok(Relaxed { best, has_ignored_gain });
        }
    }
    Err(Failure::Unbounded)
}

/// Fails if the terms chosen for the unknowns form a cycle. Each was chosen for a gain, so every
/// turn round that cycle would gain again.
fn refuse_cycle<W>(system: &System<W>, chosen: &[Option<usize>]) -> Result<()> {
    let needed_by = |node: usize| {
        let unknowns = chosen[node].into_iter().flat_map(|at| &system.terms[at].unknowns);
        unknowns.map(|&unknown| unknown as usize)
    };
    match acyclic_post_order(system.size, 0..system.size, needed_by) {
        Some(_) => Ok(()),
        None => Err(Failure::Unbounded),
    }
}
