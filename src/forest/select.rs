//! Choosing derivations: the best, the best that differ, or random ones.

use std::collections::BinaryHeap;

use super::best::Ranked;
use super::schedule::Schedule;
use super::{EdgeId, Forest, KBest};
use crate::base::{Budget, Failure, Result, limits};
use crate::weight::{Real, Rounding, Weight, Wide};

/// A derivation's weight, and its edges in pre-order.
pub type Selected<W> = (W, Vec<EdgeId>);

pub(super) fn size_budget() -> Budget {
    Budget::new("steps in the derivations asked for", &limits::STRING_LENGTH)
}

impl<W: Weight> Forest<W> {
    /// Up to `count` derivations, best first.
    pub fn best(&self, count: usize) -> Result<Vec<Selected<W>>> {
        let (mut search, mut budget, mut pending) = (KBest::new(self)?, size_budget(), Vec::new());
        let wholes = search.take(count);
        let spell = |whole| {
            let mut edges = Vec::new();
            pending.push(whole);
            while let Some((edge, tails)) = pending.pop().map(|id| search.parts(id)) {
                budget.spend(1)?;
                edges.push(edge);
                pending.extend(tails.rev());
            }
            search.weight(whole).check_range()?;
            Ok((search.weight(whole).clone(), edges))
        };
        wholes.into_iter().map(spell).collect()
    }

    pub(super) fn check_signs(&self) -> Result<()> {
        let is_used =
            || self.useful_edges().items().iter().any(|&edge| self.weight(edge).is_negative());
        if self.weights.iter().any(W::is_negative) && is_used() {
            Err(Failure::NegativeRank)
        } else {
            Ok(())
        }
    }

    /// Draws each derivation with a chance in proportion to its weight, costs being taken as −ln p.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Vec<Selected<W>>> {
        self.check_signs()?;
        let chances: Forest<Real> = self.with_weights(
            self.weights.iter().map(|weight| Wide::exp(weight.score()).into()).collect(),
        );
        let schedule = chances.schedule();
        let sums = chances.inside(&schedule)?;
        // For each node, the chance of each of its edges or an earlier one.
        let cumulative = |(edges, sum): (&[EdgeId], &Real)| {
            let shares = edges
                .iter()
                .filter(|_| !sum.is_zero())
                .map(|&edge| chances.evaluate(edge, &sums).divide(sum).0.to_f64());
            let running = |so_far: &mut f64, share| {
                *so_far += share;
                Some(*so_far)
            };
            shares.scan(0.0, running).collect::<Vec<f64>>()
        };
        let cumulative: Vec<Vec<f64>> =
            schedule.incoming.iter().zip(&sums).map(cumulative).collect();
        let (mut random, mut budget) = (fastrand::Rng::with_seed(seed), size_budget());
        let draw = |_| {
            let (mut weight, mut edges, mut pending) = (W::one(), Vec::new(), vec![Self::GOAL]);
            while let Some(node) = pending.pop() {
                let chances = &cumulative[node.index()];
                let point = random.f64() * chances[chances.len() - 1];
                let edge = schedule.incoming[node.index()]
                    [chances.partition_point(|&chance| chance <= point).min(chances.len() - 1)];
                budget.spend(1)?;
                weight = weight.times(self.weight(edge));
                edges.push(edge);
                pending.extend(self.tails(edge).iter().rev());
            }
            weight.check_range()?;
            Ok((weight, edges))
        };
        (0..if sums[Self::GOAL.index()].is_zero() { 0 } else { count }).map(draw).collect()
    }

    /// For each edge, whether some derivation through it weighs at least `threshold` times the
    /// best.
    pub fn within(&self, threshold: &W) -> Result<Vec<bool>> {
        self.check_signs()?;
        let schedule = self.schedule();
        let best = self.best_edges(&schedule)?.weights;
        let rounding = Rounding::of(&self.weights);
        best[Self::GOAL.index()].check_range()?;
        let mut kept = vec![false; self.edge_count()];
        self.shares(&schedule, &best, |edge, share| {
            kept[edge.index()] =
                share.rank(threshold).is_ge() || rounding.explains(share, threshold);
            kept[edge.index()]
        });
        Ok(kept)
    }

    /// For each node, the best derivation through it over the best of all. `follow` is given the
    /// same for each edge, and says whether to go below it.
    pub(super) fn shares(
        &self,
        schedule: &Schedule,
        best: &[W],
        mut follow: impl FnMut(EdgeId, &W) -> bool,
    ) -> Vec<W> {
        // Dijkstra's algorithm from the goal, on how much each edge falls short of the best into
        // its head.
        let mut shares = vec![W::zero(); self.node_count];
        let mut queue = BinaryHeap::from([Ranked(W::one(), Self::GOAL)]);
        while let Some(Ranked(share, node)) = queue.pop() {
            if !shares[node.index()].is_zero() || best[node.index()].is_zero() {
                continue;
            }
            for &edge in &schedule.incoming[node.index()] {
                let share = share.times(&self.evaluate(edge, best).divide(&best[node.index()]));
                if !share.is_zero() && follow(edge, &share) {
                    queue.extend(self.tails(edge).iter().map(|&tail| Ranked(share.clone(), tail)));
                }
            }
            shares[node.index()] = share;
        }
        shares
    }
}
