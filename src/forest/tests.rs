//! The algorithms on small forests, against their definitions.

use super::{Forest, GOAL, NodeId};
use crate::base::Failure;
use crate::weight::{ExactReal, Number, Rational, Weight};

/// Returns an exact weight.
fn fraction(numerator: usize, denominator: usize) -> ExactReal {
    let one = ExactReal::from_number(&Number::Exact(Rational::whole(1))).unwrap();
    one.repeated(numerator).divide(&one.repeated(denominator))
}

/// Returns a random forest whose tails are higher than their heads. Some nodes have no edge.
fn random_acyclic(seed: u64) -> Forest<ExactReal> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut forest = Forest::default();
    for head in 0..4 {
        for _ in 0..random.usize(0..4) {
            let arity = if head == 3 { 0 } else { random.usize(0..3) };
            let tails: Vec<NodeId> = (0..arity).map(|_| NodeId(random.u32(head + 1..4))).collect();
            forest.add_edge(NodeId(head), fraction(random.usize(1..6), 3), tails);
        }
    }
    forest
}

/// Returns the weight of every derivation of a node.
fn enumerate(forest: &Forest<ExactReal>, node: NodeId) -> Vec<ExactReal> {
    let mut all = Vec::new();
    for edge in forest.edges().filter(|&edge| forest.head(edge) == node) {
        let mut products = vec![forest.weight(edge).clone()];
        for &tail in forest.tails(edge) {
            let parts = enumerate(forest, tail);
            let mut longer = Vec::new();
            for product in &products {
                longer.extend(parts.iter().map(|part| product.times(part)));
            }
            products = longer;
        }
        all.extend(products);
    }
    all
}

#[test]
fn totals_and_best_lists_agree_with_enumeration() {
    for seed in 0..100 {
        let forest = random_acyclic(seed);
        let mut weights = enumerate(&forest, GOAL);
        let sum = weights.iter().fold(ExactReal::zero(), |sum, weight| sum.plus(weight));
        assert_eq!(forest.total().unwrap(), sum, "seed {seed}");

        weights.sort_by(|left, right| right.rank(left));
        weights.truncate(20);
        let best: Vec<_> = forest.best(20).unwrap().into_iter().map(|(weight, _)| weight).collect();
        assert_eq!(best, weights, "seed {seed}");
    }
}

#[test]
fn rebalancing_keeps_the_weight_of_every_derivation() {
    for seed in 0..100 {
        let forest = random_acyclic(seed);
        let rebalanced = forest.with_weights(forest.rebalanced_weights());
        assert_eq!(enumerate(&rebalanced, GOAL), enumerate(&forest, GOAL), "seed {seed}");
    }
}

#[test]
fn a_polynomial_cycle_has_its_least_solution() {
    // The solutions of x = 2/3 x² + 1/3 are 1/2 and 1.
    let mut forest = Forest::default();
    forest.add_edge(GOAL, fraction(2, 3), [GOAL, GOAL]);
    forest.add_edge(GOAL, fraction(1, 3), []);
    assert_eq!(forest.total().unwrap(), fraction(1, 2));
}

#[test]
fn a_dense_cycle_is_solved() {
    // Each of 12 nodes has x = 12 x/24 + 1.
    let mut forest = Forest::default();
    for head in 0..12 {
        forest.add_edge(NodeId(head), fraction(1, 1), []);
        for tail in 0..12 {
            forest.add_edge(NodeId(head), fraction(1, 24), [NodeId(tail)]);
        }
    }
    assert_eq!(forest.totals().unwrap(), vec![fraction(2, 1); 12]);
}

#[test]
fn a_gaining_cycle_fails_only_once_a_derivation_uses_it() {
    let cycle = NodeId(1);
    let mut forest = Forest::default();
    forest.add_edge(GOAL, fraction(1, 2), []);
    forest.add_edge(GOAL, fraction(1, 2), [cycle]);
    forest.add_edge(cycle, fraction(2, 1), [cycle]);
    assert_eq!(forest.total().unwrap(), fraction(1, 2));

    forest.add_edge(cycle, fraction(1, 1), []);
    assert!(matches!(forest.total(), Err(Failure::Diverges)));
    assert!(matches!(forest.best(1), Err(Failure::Unbounded)));
}
