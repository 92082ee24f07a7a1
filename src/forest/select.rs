//! Choosing derivations: the best, random ones, or all that come near the best.

use std::collections::BinaryHeap;

use super::k_best::KBest;
use super::ranked::Ranked;
use super::schedule::{Outline, Schedule};
use super::{EdgeId, Forest, GOAL, NodeId};
use crate::base::{Budget, Failure, Result, limits};
use crate::weight::{Real, Rounding, Weight, Wide};

/// A derivation's weight, and its edges in pre-order.
pub type Selected<W> = (W, Vec<EdgeId>);

/// Returns the limit on the edges of all the derivations that one query writes out.
pub(super) fn size_budget() -> Budget {
    Budget::new("steps in the derivations asked for", &limits::STRING_LENGTH)
}

impl<W: Weight> Forest<W> {
    /// Returns up to `count` derivations, best first.
    pub fn best(&self, count: usize) -> Result<Vec<Selected<W>>> {
        let mut search = KBest::new(self)?;
        let mut budget = size_budget();
        let mut derivations = Vec::new();
        while derivations.len() < count
            && let Some((weight, edges)) = search.ranked(derivations.len(), &mut budget)?
        {
            weight.check_range()?;
            derivations.push((weight, edges));
        }
        Ok(derivations)
    }

    /// Fails if a derivation has a negative edge, since its best parts then need not make the best
    /// whole.
    pub fn check_signs(&self) -> Result<()> {
        // The first test is the cheap one, and nearly always decides.
        if self.weights.iter().any(W::is_negative)
            && self.useful_edges().items().iter().any(|&edge| self.weight(edge).is_negative())
        {
            return Err(Failure::NegativeRank);
        }
        Ok(())
    }

    /// Draws each derivation with a chance in proportion to its weight, costs being taken as −ln p.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<Selected<W>>> {
        self.check_signs()?;
        let chances = self.weights.iter().map(|weight| Wide::exp(weight.score()).into()).collect();
        let Some(mut sampler) = Sampler::new(&self.with_weights(chances), seed)? else {
            return Ok(Vec::new());
        };

        let mut budget = size_budget();
        let mut derivations = Vec::new();
        for _ in 0..count {
            let mut weight = W::one();
            let mut edges = Vec::new();
            let mut pending = vec![GOAL];
            while let Some(node) = pending.pop() {
                let edge = sampler.draw(node);
                budget.spend(1)?;
                weight = weight.times(self.weight(edge));
                edges.push(edge);
                pending.extend(self.tails(edge).iter().rev());
            }
            weight.check_range()?;
            derivations.push((weight, edges));
        }
        Ok(derivations)
    }

    /// Returns, for each edge, whether some derivation through it weighs at least `threshold` times
    /// the best.
    pub fn within(&self, threshold: &W) -> Result<Vec<bool>> {
        self.check_signs()?;
        let outline = self.shape.outline();
        let best = self.best_edges(&outline)?.weights;
        let rounding = Rounding::of(&self.weights);
        best[GOAL.index()].check_range()?;

        let mut kept = vec![false; self.edge_count()];
        self.shares(&outline, &best, |edge, share| {
            let is_near = share.rank(threshold).is_ge() || rounding.explains(share, threshold);
            kept[edge.index()] = is_near;
            is_near
        });
        Ok(kept)
    }

    /// Returns, for each node, the best derivation through it over the best of all. `follow` is
    /// given the same for each edge, and says whether to go below it.
    pub(super) fn shares(
        &self,
        outline: &Outline,
        best: &[W],
        mut follow: impl FnMut(EdgeId, &W) -> bool,
    ) -> Vec<W> {
        let mut shares = vec![W::zero(); self.node_count()];
        shares[GOAL.index()] = W::one();
        // This is Dijkstra's algorithm from the goal, on how much each edge falls short of the best
        // into its head. Without a cycle, the order of the nodes takes the place of its queue.
        let mut in_order = outline.order.as_ref().map(|order| order.iter().rev().copied());
        let mut queue = BinaryHeap::from([Ranked { weight: W::one(), item: GOAL.index() }]);
        let mut is_done = vec![false; self.node_count()];
        loop {
            let next = match &mut in_order {
                Some(nodes) => nodes.next(),
                None => queue.pop().map(|top| top.item),
            };
            let Some(node) = next else { return shares };
            if std::mem::replace(&mut is_done[node], true)
                || shares[node].is_zero()
                || best[node].is_zero()
            {
                continue;
            }
            for &edge in &outline.incoming[node] {
                let share = shares[node].times(&self.evaluate(edge, best).divide(&best[node]));
                if share.is_zero() || !follow(edge, &share) {
                    continue;
                }
                for tail in self.tails(edge).iter().map(|tail| tail.index()) {
                    if !is_done[tail] && share.rank(&shares[tail]).is_gt() {
                        shares[tail] = share.clone();
                        if in_order.is_none() {
                            queue.push(Ranked { weight: share.clone(), item: tail });
                        }
                    }
                }
            }
        }
    }
}

/// Draws edges top-down, each in proportion to the sum of the derivations that end in it.
struct Sampler {
    /// The schedule of the forest, for the edges into each node.
    schedule: Schedule,
    /// For each edge into each node, the chance of drawing it or an earlier one.
    cumulative: Vec<Vec<f64>>,
    /// The source of randomness.
    random: fastrand::Rng,
}

impl Sampler {
    /// Returns a sampler, unless there is no derivation to draw.
    fn new(forest: &Forest<Real>, seed: u64) -> Result<Option<Self>> {
        let schedule = forest.shape.schedule();
        let sums = forest.inside(&schedule)?;
        if sums[GOAL.index()].is_zero() {
            return Ok(None);
        }

        let mut cumulative = vec![Vec::new(); forest.node_count()];
        for (node, sum) in sums.iter().enumerate() {
            if sum.is_zero() {
                continue;
            }
            let mut so_far = 0.0;
            for &edge in &schedule.incoming[node] {
                so_far += forest.evaluate(edge, &sums).divide(sum).0.to_f64();
                cumulative[node].push(so_far);
            }
        }
        Ok(Some(Self { schedule, cumulative, random: fastrand::Rng::with_seed(seed) }))
    }

    /// Draws an edge into a node that has a derivation.
    fn draw(&mut self, node: NodeId) -> EdgeId {
        let chances = &self.cumulative[node.index()];
        let last = chances.len() - 1;
        let point = self.random.f64() * chances[last];
        let drawn = chances.partition_point(|&chance| chance <= point).min(last);
        self.schedule.incoming[node.index()][drawn]
    }
}
