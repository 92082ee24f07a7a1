//! Operations that treat each transition on its own. All take linear time and keep paths apart.

use super::{Builder, Side, Transducer, Transition};
use crate::base::{Failure, Result};
use crate::symbol::Label;
use crate::weight::Weight;

impl<W: Weight> Transducer<W> {
    /// The same states, with initial and final weights, and no transitions.
    pub fn skeleton(&self) -> Builder<W> {
        let mut builder = Builder::with_states(self.state_count());
        builder.initial = self.initial().to_vec();
        self.finals().for_each(|(state, weight)| builder.add_final(state, weight.clone()));
        builder
    }

    pub fn inverse(&self) -> Self {
        let mut builder = self.skeleton();
        for (state, t) in self.edges() {
            let (input, output) =
                if t.output == Label::COPY { (t.input, t.output) } else { (t.output, t.input) };
            builder.add(state, Transition::new(input, output, t.weight.clone(), t.next));
        }
        builder.finish()
    }

    pub fn reverse(&self) -> Self {
        let mut builder = Builder::with_states(self.state_count());
        builder.initial = self.finals().map(|(state, weight)| (state, weight.clone())).collect();
        self.initial().iter().for_each(|(state, weight)| builder.add_final(*state, weight.clone()));
        self.edges()
            .for_each(|(state, t)| builder.add(t.next, t.redirected(t.weight.clone(), state)));
        builder.finish()
    }

    /// The acceptor of one side, summed over the other. The machine is trim.
    pub fn project(&self, side: Side) -> Result<Self> {
        let mut builder = self.skeleton();
        for (state, t) in self.edges() {
            let hidden = if side == Side::Input { t.output } else { t.input };
            let ways = if t.output == Label::COPY {
                1
            } else {
                ways_to_fill::<W>(hidden).ok_or(Failure::OpenSum)?
            };
            builder.check_size(ways)?;
            (0..ways).for_each(|_| {
                builder.add(
                    state,
                    Transition::new(t.label(side), Label::COPY, t.weight.clone(), t.next),
                )
            });
        }
        Ok(builder.finish())
    }

    /// An acceptor's strings on one side, and nothing on the other.
    pub fn on_side(&self, side: Side) -> Self {
        let mut builder = self.skeleton();
        for (state, t) in self.edges() {
            let (input, output) = if side == Side::Input {
                (t.input, Label::EPSILON)
            } else {
                (Label::EPSILON, t.input)
            };
            builder.add(state, Transition::new(input, output, t.weight.clone(), t.next));
        }
        builder.finish()
    }

    /// `convert` is not applied to zero.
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
            builder
                .add(state, transition.redirected(convert(&transition.weight)?, transition.next));
        }
        Ok(builder.finish().trim())
    }
}

/// How many parallel transitions stand for a label that is summed over, unless that sum is
/// infinite. Where sums select, one stands for infinitely many.
pub(super) fn ways_to_fill<W: Weight>(label: Label) -> Option<usize> {
    label.multiplicity().or(W::SEMIRING.is_selective().then_some(1))
}
