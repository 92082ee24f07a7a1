//! The states of a determinized machine: subsets whose members each owe a weight and an output.

use smallvec::SmallVec;

use super::{StateId, Transition, common_prefix};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

/// Output not yet written, in which [`COPIED`] may stand for a symbol.
pub type Owed = SmallVec<[Symbol; 4]>;

/// Stands for the symbol that a class has just read, whichever that is.
pub const COPIED: Symbol = Symbol::EPSILON;

/// How a determinization treats what transitions write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outputs {
    /// An output is held back until all paths agree on it.
    Delayed,
    /// An output is part of the label, so paths that differ in it are kept apart.
    InLabels,
}

impl Outputs {
    /// Returns what is owed after a transition has read `read`, where `owed` was before.
    #[inline]
    pub fn owed_after<W>(self, owed: &Owed, transition: &Transition<W>, read: Label) -> Owed {
        let mut owed = if owed.is_empty() { Owed::new() } else { owed.clone() };
        if self == Self::Delayed {
            if transition.output == Label::COPY {
                owed.push(read.symbol().unwrap_or(COPIED));
            } else if let Some(symbol) = transition.output.symbol() {
                owed.push(symbol);
            }
        }
        owed
    }
}

/// A state of the given machine, with what its paths have done beyond what the result has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Member<W> {
    /// The state that the paths have reached.
    pub state: StateId,
    /// What they have written and the result has not.
    pub owed: Owed,
    /// Their weight, divided by that of the result's path.
    pub weight: W,
}

impl<W: Weight> Member<W> {
    /// Returns the member after a transition has read `read`.
    #[inline]
    pub fn after(&self, transition: &Transition<W>, read: Label, outputs: Outputs) -> Self {
        Self {
            state: transition.next,
            owed: outputs.owed_after(&self.owed, transition, read),
            weight: self.weight.times(&transition.weight),
        }
    }
}

/// The members that one input leads to. Most subsets have only one.
pub type Subset<W> = SmallVec<[Member<W>; 1]>;

/// Sorts the members by state, sums those of one state, and drops those that cancel. Fails with
/// a state that owes two outputs.
pub fn merge<W: Weight>(members: &mut Subset<W>) -> Result<(), StateId> {
    members.sort_by_key(|member| member.state);
    for pair in members.windows(2) {
        // The state is live, so both outputs can be completed by one and the same input.
        if pair[0].state == pair[1].state && pair[0].owed != pair[1].owed {
            return Err(pair[0].state);
        }
    }
    members.dedup_by(|later, kept| {
        let is_same = later.state == kept.state;
        if is_same {
            kept.weight.add(&later.weight);
        }
        is_same
    });
    members.retain(|member| !member.weight.is_zero());
    Ok(())
}

/// Takes out and returns the output and the weight that all of one or more members share.
pub fn factor_out<W: Weight>(members: &mut [Member<W>]) -> (Owed, W) {
    if let [only] = members {
        return (std::mem::take(&mut only.owed), std::mem::replace(&mut only.weight, W::one()));
    }
    let first = &members[0].owed;
    let mut shared = first.len();
    let mut total = W::zero();
    for member in members.iter() {
        shared = shared.min(common_prefix(first, &member.owed));
        // Magnitudes cannot cancel, so the sum can be divided by.
        total = total.plus(&member.weight.magnitude());
    }
    let written = first[..shared].into();
    for member in members {
        if shared > 0 {
            member.owed.drain(..shared);
        }
        member.weight = member.weight.divide(&total);
    }
    (written, total)
}
