//! The choice between the two ways to list an operand's features.
//!
//! A transducer can be run on each operand, at a cost that depends on what the operand holds. Or it
//! can be unrolled into a fixed linear map, whose cost is known beforehand. So running is tried on
//! a sample, and given only as long as the alternatives would take.

use super::{Forward, Reader, STEPS};
use crate::base::{Budget, Result};
use crate::kernel::Operand;
use crate::weight::Real;

/// A way to list features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listing {
    /// The transducer is run on each operand.
    Run,
    /// Each symbol applies a fixed linear map.
    Unrolled,
}

/// The terms on which running a transducer competes. All times are nanoseconds for the same job.
pub struct Race {
    /// The time of the unrolled transducer, if it can be unrolled.
    pub unrolling: Option<f64>,
    /// The time beyond which neither way is of use.
    pub to_beat: f64,
    /// The time that each step on the sample stands for.
    pub step_cost: f64,
    /// The most steps that the sample may take, however much time there is.
    pub most_steps: usize,
}

impl Race {
    /// Returns the time that running has to beat.
    pub fn deadline(&self) -> f64 {
        self.unrolling.map_or(self.to_beat, |unrolling| self.to_beat.min(unrolling))
    }

    /// Runs a transducer on a sample, and returns the way that wins, or fails if neither is in
    /// time.
    ///
    /// `visit` gets each feature that is found, with its value. Afterwards, the budget of `forward`
    /// tells the steps that were taken.
    pub fn choose(
        &self,
        forward: &mut Forward<Real>,
        reader: &Reader<Real>,
        sample: &[Operand<Real>],
        mut visit: impl FnMut(u32, Real),
    ) -> Result<Listing> {
        let steps = ((self.deadline() / self.step_cost) as usize).min(self.most_steps);
        forward.budget = Budget::new(STEPS, steps);
        let can_unroll = self.unrolling.is_some_and(|unrolling| unrolling <= self.to_beat);
        for operand in sample {
            let features = match forward.run(reader, operand) {
                Ok(features) => features,
                Err(_) if can_unroll => return Ok(Listing::Unrolled),
                Err(error) => return Err(error),
            };
            for (feature, value) in features {
                visit(feature, value);
            }
        }
        Ok(Listing::Run)
    }
}
