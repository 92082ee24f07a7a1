//! One transition of a transducer.

use super::{Side, StateId};
use crate::symbol::{Label, Symbol};

/// A step from one state to another. The state that it leaves is known from where it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transition<W> {
    /// What the transition reads.
    pub input: Label,
    /// What the transition writes. It is [`Label::COPY`] only where the input is a class.
    pub output: Label,
    /// The state that it leads to.
    pub next: StateId,
    /// The factor that it gives to the weight of a path.
    pub weight: W,
}

impl<W> Transition<W> {
    /// Makes a transition. A copy of a single symbol is stored as that symbol, so that equal
    /// transitions look equal.
    #[inline]
    pub fn new(input: Label, output: Label, weight: W, next: StateId) -> Self {
        let output = if output == Label::COPY && !input.is_class() { input } else { output };
        Self { input, output, next, weight }
    }

    /// Makes a transition that neither reads nor writes.
    pub fn epsilon(weight: W, next: StateId) -> Self {
        Self::new(Label::EPSILON, Label::EPSILON, weight, next)
    }

    /// Returns what the transition can read or write, which is never [`Label::COPY`].
    #[inline]
    pub fn label(&self, side: Side) -> Label {
        if side == Side::Input || self.output == Label::COPY { self.input } else { self.output }
    }

    /// Whether it neither reads nor writes.
    #[inline]
    pub fn is_epsilon(&self) -> bool {
        self.input.is_epsilon() && self.output.is_epsilon()
    }

    /// Whether it always writes just what it reads.
    pub fn is_identity(&self) -> bool {
        self.output == Label::COPY || (self.input == self.output && !self.input.is_class())
    }

    /// Whether it has the same two labels as another.
    #[inline]
    pub(super) fn has_labels_of(&self, other: &Self) -> bool {
        self.input == other.input && self.output == other.output
    }

    /// Whether it and another have the same output, or both write just what they read.
    pub(super) fn writes_like(&self, other: &Self) -> bool {
        self.output == other.output || (self.is_identity() && other.is_identity())
    }

    /// Whether it can write `output` on reading `input`.
    #[inline]
    pub fn writes(&self, input: Symbol, output: Symbol) -> bool {
        if self.output == Label::COPY { input == output } else { self.output.matches(output) }
    }

    /// Returns the same labels, with another weight and destination.
    #[inline]
    pub fn redirected<V>(&self, weight: V, next: StateId) -> Transition<V> {
        Transition { input: self.input, output: self.output, next, weight }
    }
}

impl<W: Clone> Transition<W> {
    /// Returns the same labels and weight, with another destination.
    #[inline]
    pub(super) fn leading_to(&self, next: StateId) -> Self {
        self.redirected(self.weight.clone(), next)
    }

    /// Returns the same step, with its input and output swapped.
    #[inline]
    pub(super) fn inverse(&self) -> Self {
        match self.output {
            Label::COPY => self.clone(),
            output => self.relabeled(output, self.input),
        }
    }

    /// Returns the same weight and destination, with other labels.
    #[inline]
    pub(super) fn relabeled(&self, input: Label, output: Label) -> Self {
        Self::new(input, output, self.weight.clone(), self.next)
    }
}
