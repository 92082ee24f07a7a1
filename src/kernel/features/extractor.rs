//! The features of a stream of operands, listed in the faster of two ways: by the forward
//! algorithm, or by the unrolled reader. A trial on a few of the fixed operands decides.

use super::{
    FORWARD_COST, Forward, Listing, Race, Reader, Readers, STEPS, Trie, Unrolled, Vectors,
};
use crate::base::{Budget, Result, limits};
use crate::kernel::codes::Codes;
use crate::kernel::{Operand, Sides};
use crate::strings::StringMachine;
use crate::weight::Real;

/// The results of about this many steps of listing features are held at once.
const STEPS_AT_ONCE: f64 = 2e7;
/// Unrolling a reader may take this many steps.
const MOST_UNROLLING: usize = 300_000;

/// Lists what one transducer writes.
pub struct Extractor {
    /// The transducer's reader, alone.
    readers: Readers<Real>,
    /// The steps that each symbol took in the trial.
    steps: f64,
    /// The most steps that are allowed for each symbol.
    most_steps: usize,
    /// The faster of the two ways.
    listing: Listing,
}

impl Extractor {
    /// Chooses a way. Fails if an operand like these would take more than `most_time` nanoseconds,
    /// when the caller spends `feature_cost` on each of its features.
    pub fn new(
        writer: &StringMachine<Real>,
        operands: &[Operand<Real>],
        feature_cost: f64,
        most_time: f64,
    ) -> Result<Self> {
        let reader = Reader::of_machine(writer)?;
        let sample = Operand::sample(operands, 4);
        let positions = Operand::positions(&sample).max(1) as f64;
        let allowed_time = most_time * sample.len() as f64;

        let alphabet = Codes::default().extended(operands);
        let unrolled = alphabet.and_then(|codes| unroll(&reader, &codes, &mut Trie::default()));
        let unrolled_time = unrolled.map(|unrolled| {
            let features = unrolled.feature_count() * sample.len();
            unrolled.symbol_cost() * positions + features as f64 * feature_cost
        });

        let race = Race {
            unrolling: unrolled_time,
            to_beat: allowed_time,
            step_cost: FORWARD_COST + feature_cost / 4.0,
            most_steps: limits::FEATURE_VALUES.get(),
        };
        let mut forward = Forward::new(Budget::new(STEPS, 0));
        let listing = race.choose(&mut forward, &reader, &sample, |_, _| {})?;

        let steps = forward.budget.spent() as f64 / positions + 1.0;
        let most_steps =
            if allowed_time.is_finite() { 1_000 + 16 * steps as usize } else { usize::MAX };
        Ok(Self { readers: Readers(Sides::same(reader)), steps, most_steps, listing })
    }

    /// Returns the transducer's reader.
    pub fn reader(&self) -> &Reader<Real> {
        &self.readers.0.left
    }

    /// Returns the steps that each symbol takes, or as many as would take the same time.
    pub fn steps(&self) -> f64 {
        self.steps
    }

    /// Estimates the nanoseconds for each symbol.
    pub fn symbol_cost(&self) -> f64 {
        self.steps * FORWARD_COST
    }

    /// Calls `visit` for a few operands at a time, with the number of the first of them, their
    /// features, and the trie that numbers those.
    pub fn extract(
        &self,
        operands: &[Operand<Real>],
        mut visit: impl FnMut(usize, &Vectors<f64>, &Trie) -> Result<()>,
    ) -> Result<()> {
        let positions = Operand::positions(operands).max(1) as f64;
        let together =
            (STEPS_AT_ONCE / self.steps * operands.len() as f64 / positions) as usize + 1;
        for (batch, operands) in operands.chunks(together).enumerate() {
            let (vectors, trie) = self.features(operands)?;
            visit(batch * together, &vectors, &trie)?;
        }
        Ok(())
    }

    /// Returns the features of some operands, and the trie that numbers them.
    fn features(&self, operands: &[Operand<Real>]) -> Result<(Vectors<f64>, Trie)> {
        let mut trie = Trie::default();
        if self.listing == Listing::Unrolled
            && let Some(codes) = Codes::default().extended(operands)
            && let Some(unrolled) = unroll(self.reader(), &codes, &mut trie)
        {
            return Ok((unrolled.extract(&codes.encode(operands))?, trie));
        }
        let (sides, trie) =
            self.readers.extract(operands, self.most_steps, |value| value.0.to_f64())?;
        Ok((sides.left, trie))
    }
}

/// Unrolls a reader over an alphabet, unless that takes too long.
fn unroll(reader: &Reader<Real>, alphabet: &Codes, trie: &mut Trie) -> Option<Unrolled> {
    Unrolled::new(reader, alphabet.symbols(), trie, MOST_UNROLLING)
}
