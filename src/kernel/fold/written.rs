//! The fold of any kernel L ∘ R⁻¹: a trie of what L writes for the fixed operands, with their
//! summed weights. A sum is then what R writes, looked up there; as an automaton, the domain of R
//! composed with the trie.

use super::{Sums, WEIGHT_COST, add_scaled};
use crate::base::{Budget, Failure, Groups, Numbering, Result, limits};
use crate::kernel::Operand;
use crate::kernel::factors::Factors;
use crate::kernel::features::{
    FORWARD_COST, Forward, Names, Reader, Readers, Trie, Unrolled, Vectors,
};
use crate::strings::{Builder, Side, StateId, StringMachine, Transition};
use crate::symbol::Label;
use crate::weight::{Real, Weight};

/// Steps of listing features whose results are held at once.
const STEPS_AT_ONCE: f64 = 2e7;
const MOST_UNROLLING: usize = 300_000;

pub struct WeightedFeature {
    pub name: String,
    pub weight: f64,
}

pub struct Written {
    writer: StringMachine<Real>,
    extractor: Extractor,
    trie: Trie,
    /// For each node of the trie, its weight in each sum.
    weights: Vec<f64>,
    count: usize,
}

/// Lists features in the faster of the two ways.
struct Extractor {
    reader: Readers<Real>,
    /// Steps for each symbol, and the most that are allowed.
    steps: f64,
    most_steps: usize,
    unrolls: bool,
}

impl Extractor {
    /// Fails if an operand like those of the sample would take more than `most_time` nanoseconds.
    fn new(
        writer: &StringMachine<Real>,
        Sums { operands, count, .. }: &Sums,
        most_time: f64,
    ) -> Result<Self> {
        let feature_cost = (count - 1) as f64 * WEIGHT_COST;
        let reader = Readers(vec![Reader::new(&writer.build()?.merge_alike())?]);
        let sample: Vec<_> = operands.iter().step_by(operands.len() / 4 + 1).cloned().collect();
        let (positions, most_time) =
            (Operand::positions(&sample).max(1) as f64, most_time * sample.len() as f64);
        let unrolled =
            unroll(&reader.0[0], operands, &mut Trie::default()).map(|(unrolled, _)| unrolled);
        let unrolling = unrolled.as_ref().map_or(f64::INFINITY, |unrolled| {
            unrolled.symbol_cost() * positions
                + (unrolled.feature_count() * sample.len()) as f64 * feature_cost
        });
        let what = "steps in listing features";
        let most = ((most_time.min(unrolling) / (FORWARD_COST + feature_cost / 4.0)) as usize)
            .min(limits::FEATURE_VALUES.get());
        let mut forward = Forward::new(Budget::new(what, most));
        let forwarded =
            sample.iter().try_for_each(|operand| forward.run(&reader.0[0], operand).map(drop));
        let unrolls = forwarded.is_err() && unrolled.is_some() && unrolling <= most_time;
        forwarded.or_else(|error| if unrolls { Ok(()) } else { Err(error) })?;
        let steps = forward.budget.spent() as f64 / positions + 1.0;
        let most_steps =
            if most_time.is_finite() { 1_000 + 16 * steps as usize } else { usize::MAX };
        Ok(Self { reader, steps, most_steps, unrolls })
    }

    /// Calls `visit` with the features of a few operands at a time, and the number of the first of
    /// those.
    fn extract(
        &self,
        operands: &[Operand<Real>],
        mut visit: impl FnMut(usize, &Vectors<f64>, &Trie) -> Result<()>,
    ) -> Result<()> {
        let together = (STEPS_AT_ONCE / self.steps * operands.len() as f64
            / Operand::positions(operands).max(1) as f64) as usize
            + 1;
        for (first, operands) in (0..).step_by(together).zip(operands.chunks(together)) {
            let mut trie = Trie::default();
            match self.unrolls.then(|| unroll(&self.reader.0[0], operands, &mut trie)).flatten() {
                Some((unrolled, codes)) => visit(first, &unrolled.extract(&codes)?, &trie)?,
                None => {
                    let (sides, trie) =
                        self.reader.extract(operands, self.most_steps, |value| value.0.to_f64())?;
                    visit(first, &sides[0], &trie)?;
                }
            }
        }
        Ok(())
    }
}

fn unroll(
    reader: &Reader<Real>,
    operands: &[Operand<Real>],
    trie: &mut Trie,
) -> Option<(Unrolled, Groups<u32>)> {
    let (mut alphabet, mut codes) = (Numbering::default(), Groups::default());
    for operand in operands {
        codes.push(operand.as_string()?.iter().map(|&symbol| alphabet.number(symbol)));
    }
    Some((Unrolled::new(reader, alphabet.keys(), trie, MOST_UNROLLING)?, codes))
}

impl Written {
    /// `most_time` is in nanoseconds for one operand.
    pub fn new(factors: &Factors<Real>, sums: &Sums, most_time: f64) -> Result<Self> {
        let extractor = Extractor::new(&factors.right, sums, most_time)?;
        let left = (!factors.are_same())
            .then(|| Extractor::new(&factors.left, sums, most_time))
            .transpose()?;
        let (mut trie, mut weights) = (Trie::default(), vec![0.0; sums.count]);
        left.as_ref().unwrap_or(&extractor).extract(&sums.operands, |first, vectors, own| {
            let numbers = trie.absorb(own);
            limits::within(
                trie.len() * sums.count,
                &limits::FEATURE_VALUES,
                "weights of features",
            )?;
            weights.resize(trie.len() * sums.count, 0.0);
            for (operand, &(feature, value)) in vectors.pairs() {
                sums.add(
                    first + operand,
                    value,
                    &mut weights[numbers[feature as usize] as usize * sums.count..],
                );
            }
            Ok(())
        })?;
        Ok(Self { writer: factors.right.clone(), extractor, trie, weights, count: sums.count })
    }

    pub fn add(&self, operands: &[Operand<Real>], totals: &mut [f64]) -> Result<()> {
        self.extractor.extract(operands, |first, vectors, own| {
            let known = self.trie.find_all(own);
            for (operand, &(feature, value)) in vectors.pairs() {
                if let Some(node) = known[feature as usize] {
                    let weights = &self.weights[node as usize * self.count..][..self.count];
                    add_scaled(&mut totals[(first + operand) * self.count..], value, weights);
                }
            }
            Ok(())
        })
    }

    fn weights_in(&self, sum: usize) -> impl Iterator<Item = f64> {
        self.weights.iter().skip(sum).step_by(self.count).copied()
    }

    pub fn automaton(&self, sum: usize) -> Result<StringMachine<Real>> {
        let mut builder = Builder::with_states(self.trie.len());
        builder.initial.push((StateId(0), Real::one()));
        for (node, weight) in self.weights_in(sum).enumerate() {
            builder.add_final(
                StateId::at(node),
                Real::of(
                    Some(weight).filter(|weight| weight.is_finite()).ok_or(Failure::Overflow)?,
                ),
            );
            if node > 0 {
                let (parent, symbol) = self.trie.parts(node);
                builder.add(
                    StateId(parent),
                    Transition::new(symbol.into(), Label::COPY, Real::one(), StateId::at(node)),
                );
            }
        }
        let writer = self.writer.build()?.merge_alike();
        Ok(writer.compose(&builder.finish().trim())?.project(Side::Input)?.contract(0).into())
    }

    /// Gives up to `count` features that raise a sum, the heaviest first and equals in the order of
    /// their names.
    pub fn heaviest(&self, sum: usize, count: usize) -> Vec<WeightedFeature> {
        let mut raising: Vec<(f64, u32)> =
            self.weights_in(sum).zip(0..).filter(|&(weight, _)| weight > 0.0).collect();
        raising.sort_by(|a, b| b.0.total_cmp(&a.0));
        let lightest =
            raising.iter().take(count).next_back().map_or(f64::INFINITY, |&(weight, _)| weight);
        let names = Names::new(&self.extractor.reader.0[0]);
        let mut features = Vec::new();
        for &(weight, node) in raising.iter().take_while(|&&(weight, _)| weight >= lightest) {
            features.push(WeightedFeature { name: names.legible(&self.trie.spell(node)), weight });
        }
        features.sort_by(|a, b| b.weight.total_cmp(&a.weight).then_with(|| a.name.cmp(&b.name)));
        features.truncate(count);
        features
    }
}
