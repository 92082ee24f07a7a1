//! The fold of any kernel L ∘ R⁻¹: a trie of what L writes for the fixed operands, with their
//! summed weights. A sum is then what R writes, looked up there; as an automaton, the domain of R
//! composed with the trie.

use super::heaviest::{WeightedFeature, heaviest};
use super::{Sums, WEIGHT_COST, add_scaled};
use crate::base::{Failure, Result, limits};
use crate::kernel::Operand;
use crate::kernel::factors::Factors;
use crate::kernel::features::{Extractor, Names, Trie};
use crate::strings::{Builder, Side, StateId, StringMachine, Transition};
use crate::symbol::Label;
use crate::weight::{Real, Weight};

/// One term of a kernel, folded into a trie.
pub struct Written {
    /// The right factor R.
    writer: StringMachine<Real>,
    /// Lists what R writes.
    extractor: Extractor,
    /// What L wrote for the fixed operands.
    trie: Trie,
    /// For each node of the trie, its weight in each sum.
    weights: Vec<f64>,
    /// The number of sums.
    count: usize,
}

impl Written {
    /// Folds a term, unless one operand would take more than `most_time` nanoseconds.
    pub fn new(factors: &Factors<Real>, sums: &Sums, most_time: f64) -> Result<Self> {
        let count = sums.count;
        let feature_cost = (count - 1) as f64 * WEIGHT_COST;
        let right = Extractor::new(&factors.right, &sums.operands, feature_cost, most_time)?;
        let left = if factors.are_same() {
            &right
        } else {
            &Extractor::new(&factors.left, &sums.operands, feature_cost, most_time)?
        };

        let mut trie = Trie::default();
        let mut weights = vec![0.0; count];
        left.extract(&sums.operands, |first, vectors, batch_trie| {
            let nodes = trie.absorb(batch_trie);
            limits::within(trie.len() * count, &limits::FEATURE_VALUES, "weights of features")?;
            weights.resize(trie.len() * count, 0.0);
            for (operand, &(feature, value)) in vectors.pairs() {
                let node = nodes[feature as usize] as usize;
                sums.add(first + operand, value, &mut weights[node * count..]);
            }
            Ok(())
        })?;
        debug_assert_eq!(weights.len(), trie.len() * count);
        Ok(Self { writer: factors.right.clone(), extractor: right, trie, weights, count })
    }

    /// Adds each sum for each operand in turn to `totals`.
    pub fn add(&self, operands: &[Operand<Real>], totals: &mut [f64]) -> Result<()> {
        self.extractor.extract(operands, |first, vectors, batch_trie| {
            let known = self.trie.find_all(batch_trie);
            for (operand, &(feature, value)) in vectors.pairs() {
                if let Some(node) = known[feature as usize] {
                    let weights = &self.weights[node as usize * self.count..][..self.count];
                    add_scaled(&mut totals[(first + operand) * self.count..], value, weights);
                }
            }
            Ok(())
        })
    }

    /// Gives the weight of each node of the trie in one sum.
    fn weights_in(&self, sum: usize) -> impl Iterator<Item = f64> {
        self.weights.iter().skip(sum).step_by(self.count).copied()
    }

    /// Returns the acceptor that gives each string one of the sums.
    pub fn automaton(&self, sum: usize) -> Result<StringMachine<Real>> {
        let mut builder = Builder::with_states(self.trie.len());
        builder.initial.push((StateId(Trie::ROOT), Real::one()));
        for (node, weight) in self.weights_in(sum).enumerate() {
            if !weight.is_finite() {
                return Err(Failure::Overflow);
            }
            let state = StateId::at(node);
            builder.add_final(state, Real::of(weight));
            if node != Trie::ROOT as usize {
                let (parent, symbol) = self.trie.parts(node);
                let transition = Transition::new(symbol.into(), Label::COPY, Real::one(), state);
                builder.add(StateId(parent), transition);
            }
        }
        let features = builder.finish().trim();
        let writer = self.writer.build()?.merge_alike();
        Ok(writer.compose(&features)?.project(Side::Input)?.contract(0).into())
    }

    /// Gives up to `count` features that raise a sum, the heaviest first.
    pub fn heaviest(&self, sum: usize, count: usize) -> Vec<WeightedFeature> {
        let names = Names::new(self.extractor.reader());
        heaviest(self.weights_in(sum), count, &|node| names.legible(&self.trie.spell(node as u32)))
    }
}
