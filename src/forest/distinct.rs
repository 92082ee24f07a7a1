//! The best derivations that differ in what they produce.
//!
//! Often a result has few derivations, so the best derivations are first read in order and the
//! repeats dropped, for about as long as one pass over the forest takes.
//!
//! Failing that, each node keeps its k best distinct results, bottom-up, so that many derivations of one result
//! cost nothing (Huang, Knight and Joshi, "Statistical syntax-directed translation with extended
//! domain of locality"). That is enough unless results that differ at a node become equal above it,
//! as (x, xx) and (xx, x) do when joined. So the search notes the best candidate that each node had
//! no room for, and is repeated with longer lists if one could matter.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::k_best::KBest;
use super::ranked::{Choice, Ranked};
use super::schedule::{Outline, Schedule};
use super::select::{Selected, size_budget};
use super::{EdgeId, Forest, GOAL, NodeId};
use crate::base::{Budget, Result, limits};
use crate::weight::{Rounding, Weight};

/// For each tail of an edge, a place in [`Search::entries`].
type TailEntries = SmallVec<[u32; 2]>;

/// The best derivation of one result of one node.
struct Entry<W> {
    /// The weight of the derivation.
    weight: W,
    /// The number of what it produces.
    result: u32,
    /// Its last edge.
    edge: EdgeId,
    /// The derivations of that edge's tails.
    tails: TailEntries,
}

/// The state of a search for distinct results.
struct Search<'a, W> {
    /// The forest searched.
    forest: &'a Forest<W>,
    /// Its edges by their heads.
    outline: &'a Outline,
    /// Its order of evaluation.
    schedule: &'a Schedule,
    /// For each node, the weight of its best derivation.
    best: &'a [W],
    /// The entries of all nodes.
    entries: Vec<Entry<W>>,
    /// For each node, the places of its entries, best first.
    lists: Vec<Vec<u32>>,
    /// For each node, the weight of the first candidate that came when its list was full.
    left_out: Vec<Option<W>>,
    /// The limit on candidates, over all repetitions of the search.
    budget: Budget,
}

impl<W: Weight> Forest<W> {
    /// Returns the best derivation of each of up to `count` results, best first.
    ///
    /// `result` numbers what an edge makes of its tails' results. It must be the same exactly for
    /// equal results.
    pub fn best_distinct(
        &self,
        count: usize,
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Result<Vec<Selected<W>>> {
        let mut in_order = KBest::new(self)?;
        if let Some(found) = self.without_repeats(&mut in_order, count, result) {
            return Ok(found);
        }
        let schedule = self.shape.schedule();
        let mut search = Search {
            forest: self,
            outline: &in_order.outline,
            schedule: &schedule,
            best: &in_order.best.weights,
            entries: Vec::new(),
            lists: Vec::new(),
            left_out: Vec::new(),
            budget: Budget::new("candidates for distinct results", limits::LIST_LENGTH.times(3)),
        };

        let mut width = count;
        loop {
            search.restart();
            for component in schedule.components.iter() {
                search.fill(component, width, result)?;
            }
            if count <= 1 || search.has_best(count) {
                break;
            }
            width = width.saturating_mul(2);
        }

        let mut budget = size_budget();
        let wholes = search.lists[GOAL.index()].iter().take(count);
        wholes.map(|&whole| search.spell(whole, &mut budget)).collect()
    }

    /// Reads derivations in order until they have `count` results, unless that takes long.
    fn without_repeats(
        &self,
        in_order: &mut KBest<W>,
        count: usize,
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Option<Vec<Selected<W>>> {
        let mut budget =
            Budget::new("steps", (2 * self.edge_count()).min(limits::STRING_LENGTH.get()));
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        let mut rank = 0;
        while found.len() < count
            && let Some((weight, edges)) = in_order.ranked(rank, &mut budget).ok()?
        {
            // Read backwards, the edges leave the results of each one's tails on top of the stack.
            let mut results = Vec::new();
            for &edge in edges.iter().rev() {
                let first = results.len() - self.tails(edge).len();
                let parts: SmallVec<[u32; 2]> = results.drain(first..).rev().collect();
                results.push(result(edge, &parts));
            }
            if seen.insert(results[0]) {
                found.push((weight, edges));
            }
            rank += 1;
        }
        Some(found)
    }
}

impl<W: Weight> Search<'_, W> {
    /// Empties the list of every node.
    fn restart(&mut self) {
        self.entries.clear();
        self.lists = vec![Vec::new(); self.forest.node_count()];
        self.left_out = vec![None; self.forest.node_count()];
    }

    /// Returns the entries that a candidate takes, or the first tail whose list is too short.
    fn tail_entries(&self, candidate: &Choice) -> Result<TailEntries, NodeId> {
        let mut entries = TailEntries::new();
        for (&tail, &rank) in self.forest.tails(candidate.edge).iter().zip(&candidate.ranks) {
            entries.push(*self.lists[tail.index()].get(rank as usize).ok_or(tail)?);
        }
        Ok(entries)
    }

    /// Returns the weight of an edge times those of some entries for its tails.
    fn weight(&self, edge: EdgeId, tails: &[u32]) -> W {
        let mut product = self.forest.weight(edge).clone();
        for &at in tails {
            product = product.times(&self.entries[at as usize].weight);
        }
        product
    }

    /// Gives each node of a component up to `width` entries, by taking candidates best first.
    fn fill(
        &mut self,
        component: &[NodeId],
        width: usize,
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Result<()> {
        let shape = &self.forest.shape;
        let is_cycle = shape.is_cycle(self.schedule, component);
        let edges = component.iter().flat_map(|node| &self.schedule.incoming[node.index()]);
        let mut fresh: Vec<Choice> = edges.map(|&edge| Choice::first(shape, edge)).collect();
        // In a cycle, these candidates need a node's next entry.
        let mut waiting: FxHashMap<NodeId, Vec<Choice>> = FxHashMap::default();
        let mut queue = BinaryHeap::new();
        let mut seen = FxHashSet::default();
        let mut open_nodes = component.len();

        while open_nodes > 0 {
            for candidate in fresh.drain(..) {
                match self.tail_entries(&candidate) {
                    Ok(tails) => {
                        let mut weight = self.weight(candidate.edge, &tails);
                        if is_cycle {
                            // Relative to its node's best, nothing is better than its parts, so one
                            // order suits all nodes.
                            weight = weight.divide(&self.best[shape.head(candidate.edge).index()]);
                        }
                        queue.push(Ranked { weight, item: candidate });
                    }
                    Err(tail) if is_cycle => waiting.entry(tail).or_default().push(candidate),
                    Err(_) => {}
                }
            }

            let Some(Ranked { item: candidate, .. }) = queue.pop() else { break };
            let edge = candidate.edge;
            let head = shape.head(edge);
            let tails = self.tail_entries(&candidate).unwrap_or_default();
            debug_assert_eq!(tails.len(), candidate.ranks.len(), "lists only grow");
            let weight = self.weight(edge, &tails);
            if self.lists[head.index()].len() == width {
                if self.left_out[head.index()].is_none() {
                    self.left_out[head.index()] = Some(weight);
                    open_nodes -= 1;
                }
                continue;
            }

            self.budget.spend(1)?;
            for tail in candidate.tails_to_advance() {
                fresh.push(candidate.advanced(tail));
            }
            let parts: SmallVec<[u32; 2]> =
                tails.iter().map(|&at| self.entries[at as usize].result).collect();
            let result = result(edge, &parts);
            if seen.insert((head, result)) {
                self.lists[head.index()].push(self.entries.len() as u32);
                self.entries.push(Entry { weight, result, edge, tails });
                if let Some(woken) = waiting.remove(&head) {
                    fresh.extend(woken);
                }
            }
        }
        Ok(())
    }

    /// Returns whether no derivation that was left out can beat the goal's first `count` entries.
    fn has_best(&self, count: usize) -> bool {
        let Some(&last) = self.lists[GOAL.index()].get(count - 1) else {
            return self.left_out.iter().all(Option::is_none);
        };
        let first_weight = &self.best[GOAL.index()];
        let last_weight = &self.entries[last as usize].weight;
        let limit = last_weight.divide(first_weight);
        let shares =
            self.forest.shares(self.outline, self.best, |_, share| share.rank(&limit).is_gt());
        let rounding = Rounding::of(&self.forest.weights);

        for ((left_out, best), share) in self.left_out.iter().zip(self.best).zip(&shares) {
            // This is the best whole derivation around what was left out, over the best of all.
            let reach = match left_out {
                Some(weight) => weight.divide(best).times(share),
                None => W::zero(),
            };
            if reach.rank(&limit).is_gt()
                && !rounding.explains(&reach.times(first_weight), last_weight)
            {
                return false;
            }
        }
        true
    }

    /// Writes out the derivation of an entry.
    fn spell(&self, whole: u32, budget: &mut Budget) -> Result<Selected<W>> {
        let mut edges = Vec::new();
        let mut pending = vec![whole];
        while let Some(at) = pending.pop() {
            budget.spend(1)?;
            let entry = &self.entries[at as usize];
            edges.push(entry.edge);
            pending.extend(entry.tails.iter().rev());
        }
        Ok((self.entries[whole as usize].weight.clone(), edges))
    }
}
