//! The best derivations that differ in what they produce.
//!
//! Each node keeps its k best distinct results, bottom-up, so that many derivations of one result
//! cost nothing (Huang, Knight and Joshi, "Statistical syntax-directed translation with extended
//! domain of locality"). That is enough unless results that differ at a node become equal above it,
//! as (x, xx) and (xx, x) do when joined. So the search notes the best candidate that each node had
//! no room for, and is repeated with longer lists if one could matter.

use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::best::Ranked;
use super::schedule::Schedule;
use super::select::{Selected, size_budget};
use super::{EdgeId, Forest, NodeId};
use crate::base::{Budget, Result, limits};
use crate::weight::{Rounding, Weight};

struct Entry<W> {
    weight: W,
    result: u32,
    edge: EdgeId,
    tails: SmallVec<[u32; 2]>,
}

/// An edge, and a place in the list of each of its tails.
type Candidate = (EdgeId, SmallVec<[u32; 2]>);

struct Search<'a, W> {
    forest: &'a Forest<W>,
    schedule: &'a Schedule,
    /// For each node, the weight of its best derivation.
    best: &'a [W],
    entries: Vec<Entry<W>>,
    /// For each node, its entries, best first.
    lists: Vec<Vec<u32>>,
    /// For each node, the weight of the first candidate that came when its list was full.
    left_out: Vec<Option<W>>,
    budget: Budget,
}

impl<W: Weight> Forest<W> {
    /// `result` numbers what an edge makes of its tails' results. It must be the same exactly for
    /// equal results.
    pub fn best_distinct(
        &self,
        count: usize,
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Result<Vec<Selected<W>>> {
        self.check_signs()?;
        let schedule = self.schedule();
        let best = self.best_edges(&schedule)?.weights;
        let mut search = Search {
            forest: self,
            schedule: &schedule,
            best: &best,
            entries: Vec::new(),
            lists: Vec::new(),
            left_out: Vec::new(),
            budget: Budget::new("candidates for distinct results", limits::LIST_LENGTH.times(3)),
        };
        let mut width = count;
        loop {
            search.entries.clear();
            (search.lists, search.left_out) =
                (vec![Vec::new(); self.node_count], vec![None; self.node_count]);
            schedule
                .components
                .iter()
                .try_for_each(|component| search.fill(component, width, result))?;
            if count <= 1 || search.has_best(count) {
                break;
            }
            width = width.saturating_mul(2);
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
        search.lists[Self::GOAL.index()].iter().take(count).map(spell).collect()
    }
}

impl<W: Weight> Search<'_, W> {
    /// A candidate's entries, or the first tail whose list is too short.
    fn tails(&self, (edge, ranks): &Candidate) -> Result<SmallVec<[u32; 2]>, NodeId> {
        let entry = |(tail, &rank): (&NodeId, &u32)| {
            self.lists[tail.index()].get(rank as usize).copied().ok_or(*tail)
        };
        self.forest.tails(*edge).iter().zip(ranks).map(entry).collect()
    }

    fn weight(&self, edge: EdgeId, tails: &[u32]) -> W {
        let weights = tails.iter().map(|&at| &self.entries[at as usize].weight);
        weights.fold(self.forest.weight(edge).clone(), |product, weight| product.times(weight))
    }

    /// Gives each node of a component up to `width` entries.
    fn fill(
        &mut self,
        component: &[NodeId],
        width: usize,
        result: &mut dyn FnMut(EdgeId, &[u32]) -> u32,
    ) -> Result<()> {
        let (forest, is_cycle) = (self.forest, self.forest.is_cycle(self.schedule, component));
        let edges = component.iter().flat_map(|node| &self.schedule.incoming[node.index()]);
        let mut new: Vec<Candidate> =
            edges.map(|&edge| (edge, smallvec![0; forest.tails(edge).len()])).collect();
        let (mut queue, mut seen, mut open) =
            (BinaryHeap::new(), FxHashSet::default(), component.len());
        // In a cycle, the candidates that need a node's next entry.
        let mut waiting: FxHashMap<NodeId, Vec<Candidate>> = FxHashMap::default();
        while open > 0 {
            for candidate in new.drain(..) {
                match self.tails(&candidate) {
                    Ok(tails) => {
                        // Relative to its node's best, nothing is better than its parts, so one
                        // order suits all nodes.
                        let (weight, best) = (
                            self.weight(candidate.0, &tails),
                            &self.best[forest.head(candidate.0).index()],
                        );
                        queue.push(Ranked(
                            if is_cycle { weight.divide(best) } else { weight },
                            candidate,
                        ));
                    }
                    Err(tail) if is_cycle => waiting.entry(tail).or_default().push(candidate),
                    Err(_) => {}
                }
            }
            let Some(Ranked(_, candidate)) = queue.pop() else { break };
            let (tails, (edge, ranks)) = (self.tails(&candidate).unwrap_or_default(), candidate);
            let (head, weight) = (forest.head(edge), self.weight(edge, &tails));
            if self.lists[head.index()].len() == width {
                open -= usize::from(self.left_out[head.index()].is_none());
                self.left_out[head.index()].get_or_insert(weight);
                continue;
            }
            self.budget.spend(1)?;
            for at in ranks.iter().rposition(|&rank| rank > 0).unwrap_or(0)..ranks.len() {
                let mut next = ranks.clone();
                next[at] += 1;
                new.push((edge, next));
            }
            let result = result(
                edge,
                &tails
                    .iter()
                    .map(|&at| self.entries[at as usize].result)
                    .collect::<SmallVec<[_; 2]>>(),
            );
            if seen.insert((head, result)) {
                self.lists[head.index()].push(self.entries.len() as u32);
                self.entries.push(Entry { weight, result, edge, tails });
                new.extend(waiting.remove(&head).into_iter().flatten());
            }
        }
        Ok(())
    }

    /// Whether no derivation that was left out can beat the goal's first `count` entries.
    fn has_best(&self, count: usize) -> bool {
        let goal = Forest::<W>::GOAL.index();
        let Some(&last) = self.lists[goal].get(count - 1) else {
            return self.left_out.iter().all(Option::is_none);
        };
        let limit = self.entries[last as usize].weight.divide(&self.best[goal]);
        let shares =
            self.forest.shares(self.schedule, self.best, |_, share| share.rank(&limit).is_gt());
        let rounding = Rounding::of(&self.forest.weights);
        self.left_out.iter().zip(self.best).zip(&shares).all(|((left_out, best), share)| {
            let reach =
                left_out.as_ref().map_or_else(W::zero, |weight| weight.divide(best).times(share));
            reach.rank(&limit).is_le()
                || rounding
                    .explains(&reach.times(&self.best[goal]), &self.entries[last as usize].weight)
        })
    }
}
