//! What is to be predicted.

use crate::base::{Groups, id};

id! {
    /// A class of a classifier.
    ClassId
}

/// The label of each example.
#[derive(Clone, Debug)]
pub enum Targets {
    /// Classes, for a classifier.
    Classes {
        /// The number of classes.
        count: usize,
        /// The class of each example.
        classes: Vec<ClassId>,
    },
    /// Each example's number, for regression.
    Numbers(Vec<f64>),
}

/// Gives the pairs of classes that have a decision, in order. A positive value speaks for the
/// second.
pub fn class_pairs(count: usize) -> impl Iterator<Item = (ClassId, ClassId)> + Clone {
    (0..count).flat_map(move |first| {
        (first + 1..count).map(move |second| (ClassId::at(first), ClassId::at(second)))
    })
}

/// Returns the place of two different classes among [`class_pairs`].
pub fn pair_index(count: usize, one: ClassId, other: ClassId) -> usize {
    let first = one.min(other).index();
    let second = one.max(other).index();
    debug_assert!(first < second && second < count);
    let earlier_pairs = first * (2 * count - first - 1) / 2;
    earlier_pairs + second - first - 1
}

/// Returns the class that wins most of its decisions; the first, among equals.
pub fn vote(count: usize, decisions: &[f64]) -> ClassId {
    let mut votes = vec![0; count];
    for ((first, second), &value) in class_pairs(count).zip(decisions) {
        let winner = if value > 0.0 { second } else { first };
        votes[winner.index()] += 1;
    }
    // `max_by_key` takes the last among equals.
    ClassId::at((0..count).rev().max_by_key(|&class| votes[class]).unwrap_or(0))
}

impl Targets {
    /// Returns the number of classes, which is zero for regression.
    pub fn class_count(&self) -> usize {
        match self {
            Self::Classes { count, .. } => *count,
            Self::Numbers(_) => 0,
        }
    }

    /// Deals some examples into `count` parts at random, each class as evenly as can be.
    pub fn folds(&self, mut order: Vec<u32>, count: usize, seed: u64) -> Groups<u32> {
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        if let Self::Classes { classes, .. } = self {
            order.sort_by_key(|&at| classes[at as usize]);
        }
        Groups::collect(count, order.iter().enumerate().map(|(dealt, &at)| (dealt % count, at)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_is_found_at_its_place_in_either_order() {
        for count in 2..7 {
            for (place, (first, second)) in class_pairs(count).enumerate() {
                assert_eq!(pair_index(count, first, second), place);
                assert_eq!(pair_index(count, second, first), place);
            }
        }
    }

    #[test]
    fn a_tied_vote_goes_to_the_first_class() {
        assert_eq!(vote(3, &[1.0, -1.0, 1.0]), ClassId(0));
        assert_eq!(vote(3, &[1.0, 1.0, 1.0]), ClassId(2));
    }
}
