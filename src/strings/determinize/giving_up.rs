//! Signs that a determinization will not end, or not within its budget.

use rustc_hash::FxHashSet;

use super::{Attempt, Determinism, Determinizer};
use crate::base::{Failure, Result, limits};
use crate::strings::members::{Member, Outputs};
use crate::weight::Weight;

/// The weights are taken to drift once each set of states has had so many weightings, on average.
const MOST_WEIGHTINGS: usize = 500;

/// A second try goes on until each set of states has had so many weightings, on average.
const PATIENT_WEIGHTINGS: usize = 50;
/// Where sums select, it may make so many subsets more. A remainder can then grow for long before
/// a better path replaces it.
const PATIENT_SUBSETS: usize = 50_000;

/// Outputs are taken to pile up once each set of states has owed so many, on average.
const MOST_DEBTS: usize = 500;
/// So many random inputs are followed to estimate the size of the result.
const PROBES: u64 = 5;
/// Each of them is followed for at most so many symbols.
const PROBE_LENGTH: usize = 100;
/// An estimate must be so many times the limit to count.
const HOPELESS: f64 = 100.0;

/// Returns the length of the longest output that a subset holds back.
fn longest_debt<W>(members: &[Member<W>]) -> usize {
    members.iter().map(|member| member.owed.len()).max().unwrap_or(0)
}

impl<W: Weight> Determinizer<'_, W> {
    /// Fails if the construction is taken to be endless, and else returns the number of subsets at
    /// which to ask again.
    pub(super) fn check_twins(&mut self) -> Result<usize> {
        if let Attempt::Second(_) = self.attempt {
            let more = if W::SEMIRING.is_selective() { PATIENT_SUBSETS } else { 0 };
            let most = PATIENT_WEIGHTINGS * self.unweighted_count() + more;
            limits::within(self.others.len(), most, "subsets")?;
            return Ok(2 * self.others.len());
        }
        let Some(drift) = self.machine.find_drift(self.outputs) else { return Ok(usize::MAX) };
        self.has_drifting_weights = drift.is_in_weights;
        Err(drift.failure)
    }

    /// Counts the subsets that differ in more than their weights.
    fn unweighted_count(&self) -> usize {
        let unweighted = |members: &[Member<W>]| {
            members.iter().map(|member| (member.state, member.owed.clone())).collect::<Vec<_>>()
        };
        self.others.subsets().map(unweighted).collect::<FxHashSet<_>>().len()
    }

    /// Fails if few sets of states have very many weightings. Where paths are summed, a growing
    /// number of them can keep the weights changing although all loops agree.
    pub(super) fn check_drift(&self) -> Result<()> {
        if W::SEMIRING.is_selective() {
            return Ok(());
        }
        if self.others.len() > MOST_WEIGHTINGS * self.unweighted_count()
            && !self.machine.is_acyclic()
        {
            return Err(Failure::NotDeterminizable(
                "the same few states keep coming back with new weights, as when longer inputs \
                 have ever more paths"
                    .into(),
            ));
        }
        Ok(())
    }

    /// Fails if few sets of states owe very many outputs, and the inputs that are held back go on
    /// branching far beyond the limit. A number speller is such a machine: it can write nothing until
    /// it knows how many digits there are.
    pub(super) fn check_debts(&self, silent_ranks: Option<&[u32]>) -> Result<()> {
        if self.outputs != Outputs::Delayed {
            return Ok(());
        }
        let mut kinds = FxHashSet::default();
        for members in self.others.subsets() {
            kinds.insert(members.iter().map(|member| member.state).collect::<Vec<_>>());
            if MOST_DEBTS * kinds.len() >= self.others.len() {
                return Ok(());
            }
        }
        let is_hopeless = |seed| {
            self.probe(seed, silent_ranks)
                .is_ok_and(|size| size > HOPELESS * self.limit.size as f64)
        };
        if (0..PROBES).all(is_hopeless) {
            return Err(Failure::NotDeterminizable(
                "it would have to hold back the outputs of too many inputs, with a state for each"
                    .into(),
            ));
        }
        Ok(())
    }

    /// Estimates the number of subsets, as the product of the choices along a random input while its
    /// output is held back (Knuth, "Estimating the efficiency of backtrack programs").
    fn probe(&self, seed: u64, silent_ranks: Option<&[u32]>) -> Result<f64> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut walk = Self::new(self.machine, Determinism::Input, self.limit, Attempt::First);
        walk.start()?;
        let mut size = 1.0_f64;
        let mut largest = size;
        let mut debt = 0;
        for _ in 0..PROBE_LENGTH {
            // A subset of one member holds nothing back.
            if walk.pending.iter().any(|(_, subset)| subset.len() > 1) {
                walk.pending.retain(|(_, subset)| subset.len() > 1);
            }
            let choices = walk.pending.len();
            let Some((source, subset)) = random.choice(std::mem::take(&mut walk.pending)) else {
                break;
            };
            size = if longest_debt(&subset) < debt.max(1) { 1.0 } else { size * choices as f64 };
            largest = largest.max(size);
            debt = longest_debt(&subset);
            walk.finish_state(source, subset, silent_ranks, &mut Vec::new())?;
        }
        Ok(largest)
    }
}
