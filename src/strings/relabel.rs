//! Operations that treat each transition on its own. All take linear time and keep paths apart.

use rustc_hash::FxHashSet;

use super::{Builder, Side, Transducer, Transition};
use crate::base::{Failure, Result};
use crate::symbol::{Label, Symbol};
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// Puts one symbol in place of each open class that holds it, and that lies within `class`.
    pub fn with_symbol_for(&self, class: Label, symbol: Symbol) -> Self {
        let open: FxHashSet<Label> = self.labels().filter(|label| label.is_class()).collect();
        let is_replaced = |&label: &Label| {
            label.multiplicity().is_none()
                && label.matches(symbol)
                && label.meet(class) == Some(label)
        };
        let replaced: Vec<Label> = open.into_iter().filter(is_replaced).collect();
        let label = |own: Label| if replaced.contains(&own) { symbol.into() } else { own };
        self.map_transitions(|transition| {
            transition.relabeled(label(transition.input), label(transition.output))
        })
    }

    /// Swaps the input and the output.
    pub fn inverse(&self) -> Self {
        self.map_transitions(Transition::inverse)
    }

    /// Returns the machine that reads and writes backwards.
    pub fn reverse(&self) -> Self {
        let mut builder = Builder::with_states(self.state_count());
        builder.initial = self.finals().map(|(state, weight)| (state, weight.clone())).collect();
        for (state, weight) in self.initial() {
            builder.add_final(*state, weight.clone());
        }
        for (state, transition) in self.edges() {
            builder.add(transition.next, transition.leading_to(state));
        }
        builder.finish()
    }

    /// Returns the acceptor of one side, summed over the other. The machine must be trim.
    pub fn project(&self, side: Side) -> Result<Self> {
        let mut builder = self.skeleton();
        for (state, transition) in self.edges() {
            let ways = if transition.output == Label::COPY {
                1
            } else {
                ways_to_fill::<W>(transition.label(side.other())).ok_or(Failure::OpenSum)?
            };
            builder.check_size(ways)?;
            for _ in 0..ways {
                builder.add(state, transition.relabeled(transition.label(side), Label::COPY));
            }
        }
        Ok(builder.finish())
    }

    /// Returns the machine with this acceptor's strings on one side, and nothing on the other.
    pub fn on_side(&self, side: Side) -> Self {
        self.map_transitions(|transition| match side {
            Side::Input => transition.relabeled(transition.input, Label::EPSILON),
            Side::Output => transition.relabeled(Label::EPSILON, transition.input),
        })
    }

    /// Returns the trim machine with converted weights. `convert` is not applied to zero.
    pub fn map_weights<V: Weight>(
        &self,
        mut convert: impl FnMut(&W) -> Result<V>,
    ) -> Result<Transducer<V>> {
        let mut builder = Builder::with_states(self.state_count());
        for (state, weight) in self.initial() {
            builder.initial.push((*state, convert(weight)?));
        }
        for (state, weight) in self.finals() {
            builder.add_final(state, convert(weight)?);
        }
        for (state, transition) in self.edges() {
            let weight = convert(&transition.weight)?;
            builder.add(state, transition.redirected(weight, transition.next));
        }
        Ok(builder.finish().trim())
    }
}

/// Returns how many parallel transitions stand for a label that is summed over, unless that sum is
/// infinite. Where sums select, one stands for infinitely many.
pub(super) fn ways_to_fill<W: Weight>(label: Label) -> Option<usize> {
    match label.multiplicity() {
        None if W::SEMIRING.is_selective() => Some(1),
        ways => ways,
    }
}
