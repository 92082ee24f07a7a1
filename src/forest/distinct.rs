//! The best derivations that differ in what they produce.
//!
//! Each node keeps its k best distinct results, bottom-up, so that many derivations of one result cost nothing
//! (Huang, Knight and Joshi, "Statistical syntax-directed translation with extended domain of locality"). A cycle is
//! gone over until its weights stay the same.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::best::Ranked;
use super::select::{Selected, size_budget};
use super::{EdgeId, Forest, NodeId};
use crate::base::{Budget, Result, limits};
use crate::weight::Weight;

struct Entry<W> {
    weight: W,
    result: u32,
    edge: EdgeId,
    tails: SmallVec<[u32; 2]>,
}

struct Search<'a, W> {
    forest: &'a Forest<W>,
    count: usize,
    entries: Vec<Entry<W>>,
    /// For each node, its entries, best first.
    lists: Vec<Vec<u32>>,
    budget: Budget,
}

impl<W: Weight> Forest<W> {
    /// `result` numbers what an edge makes of its tails' results. It must be the same exactly for equal results.
    pub fn best_distinct(
        &self,
        count: usize,
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Result<Vec<Selected<W>>> {
        self.check_signs()?;
        let schedule = self.schedule();
        self.best_edges(&schedule)?;
        let budget = Budget::new("candidates for distinct results", 3 * limits::LIST_LENGTH);
        let mut search =
            Search { forest: self, count, entries: Vec::new(), lists: vec![Vec::new(); self.node_count], budget };
        for component in schedule.components.iter() {
            loop {
                let mut changed = false;
                for &node in component {
                    changed |= search.improve(node, &schedule.incoming[node.index()], result)?;
                }
                if !changed || !self.is_cycle(&schedule, component) {
                    break;
                }
            }
        }
        let mut budget = size_budget();
        let spell = |&whole: &u32| {
            let (mut edges, mut pending) = (Vec::new(), vec![whole]);
            while let Some(entry) = pending.pop().map(|at| &search.entries[at as usize]) {
                budget.spend(1)?;
                edges.push(entry.edge);
                pending.extend(entry.tails.iter().rev());
            }
            Ok((search.entries[whole as usize].weight.clone(), edges))
        };
        search.lists[Self::GOAL.index()].iter().map(spell).collect()
    }
}

impl<W: Weight> Search<'_, W> {
    fn tails(&self, edge: EdgeId, ranks: &[u32]) -> Option<SmallVec<[u32; 2]>> {
        self.forest
            .tails(edge)
            .iter()
            .zip(ranks)
            .map(|(tail, &rank)| self.lists[tail.index()].get(rank as usize).copied())
            .collect()
    }

    fn candidate(&self, edge: EdgeId, ranks: SmallVec<[u32; 2]>) -> Option<Ranked<W, (EdgeId, SmallVec<[u32; 2]>)>> {
        let weights = self.tails(edge, &ranks)?.into_iter().map(|at| &self.entries[at as usize].weight);
        Some(Ranked(
            weights.fold(self.forest.weight(edge).clone(), |product, weight| product.times(weight)),
            (edge, ranks),
        ))
    }

    /// Makes a node's list anew from those of its tails, and tells whether it is longer or better than before.
    fn improve(
        &mut self,
        node: NodeId,
        edges: &[EdgeId],
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Result<bool> {
        let first = |&edge: &EdgeId| self.candidate(edge, smallvec![0; self.forest.tails(edge).len()]);
        let (mut queue, mut seen, mut found): (BinaryHeap<_>, _, _) =
            (edges.iter().filter_map(first).collect(), FxHashSet::default(), Vec::new());
        while let Some(Ranked(weight, (edge, ranks))) = queue.pop().filter(|_| found.len() < self.count) {
            self.budget.spend(1)?;
            for at in ranks.iter().rposition(|&rank| rank > 0).unwrap_or(0)..ranks.len() {
                let mut next = ranks.clone();
                next[at] += 1;
                queue.extend(self.candidate(edge, next));
            }
            let tails = self.tails(edge, &ranks).unwrap_or_default();
            let result =
                result(edge, &tails.iter().map(|&at| self.entries[at as usize].result).collect::<SmallVec<[_; 2]>>());
            found.extend(seen.insert(result).then_some(Entry { weight, result, edge, tails }));
        }
        let old = self.lists[node.index()].iter().map(|&at| &self.entries[at as usize].weight);
        let changed = found.len() > old.len() || old.zip(&found).any(|(old, new)| !old.nearly(&new.weight));
        if changed {
            self.lists[node.index()] = (self.entries.len() as u32..).take(found.len()).collect();
            self.entries.extend(found);
        }
        Ok(changed)
    }
}
