//! What is to be predicted.

use crate::base::{Groups, id};

id! {
    /// A class of a classifier.
    ClassId
}

#[derive(Clone, Debug)]
pub enum Targets {
    /// The number of classes, and each example's.
    Classes(usize, Vec<ClassId>),
    Numbers(Vec<f64>),
}

/// The pairs of classes that have a decision, in order. A positive value speaks for the second.
pub fn class_pairs(count: usize) -> impl Iterator<Item = (ClassId, ClassId)> + Clone {
    (0..count).flat_map(move |first| {
        (first + 1..count).map(move |second| (ClassId::at(first), ClassId::at(second)))
    })
}

/// The place of two different classes among [`class_pairs`].
pub fn pair_index(count: usize, one: ClassId, other: ClassId) -> usize {
    let (first, second) = (one.min(other).index(), one.max(other).index());
    first * (2 * count - first - 1) / 2 + second - first - 1
}

/// The class that wins most of its decisions; the first, among equals.
pub fn vote(count: usize, decisions: &[f64]) -> ClassId {
    let mut votes = vec![0; count];
    class_pairs(count).zip(decisions).for_each(|((first, second), &value)| {
        votes[if value > 0.0 { second } else { first }.index()] += 1
    });
    ClassId::at((0..count).rev().max_by_key(|&class| votes[class]).unwrap_or(0))
}

impl Targets {
    pub fn len(&self) -> usize {
        match self {
            Self::Classes(_, classes) => classes.len(),
            Self::Numbers(numbers) => numbers.len(),
        }
    }

    /// Zero for numbers.
    pub fn class_count(&self) -> usize {
        if let Self::Classes(count, _) = self { *count } else { 0 }
    }

    /// Deals the examples into `count` parts at random, each class as evenly as can be.
    pub fn folds(&self, count: usize, seed: u64) -> Groups<u32> {
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        if let Self::Classes(_, classes) = self {
            order.sort_by_key(|&at| classes[at as usize]);
        }
        Groups::collect(count, order.iter().enumerate().map(|(dealt, &at)| (dealt % count, at)))
    }
}
