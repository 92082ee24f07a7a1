//! From an expression to states and transitions, and the queries that can avoid building all of it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::unweighted::optimize_cascade;
use super::{
    Builder, Flagged, Shape, Side, StateId, StringMachine, Transducer, Transition, cascade,
};
use crate::base::{Failure, Result, deep, limits};
use crate::symbol::Symbol;
use crate::weight::Weight;

/// A composition up to this size is built whole to weigh a pair of strings; a larger one is
/// searched from both ends.
const SMALL_COMPOSITION: usize = 200_000;

impl<W: Weight> StringMachine<W> {
    /// Returns a trim transducer with one path for each path of the expression. It is built once.
    pub fn build(&self) -> Result<Arc<Transducer<W>>> {
        if let Some(built) = self.0.built.get() {
            return Ok(built.clone());
        }
        let built = deep(|| match self.shape() {
            Shape::Leaf(leaf) => Ok(leaf.clone()),
            Shape::Model(model) => model.expand().map(Arc::new),
            _ if self.keeps_flags() => self.build_with_flags()?.expand(),
            Shape::Inverse(body) => Ok(Arc::new(body.build()?.inverse())),
            Shape::Compose(left, right) => compose(left, right).map(Arc::new),
            _ => Assembly::assemble(self).map(Arc::new),
        })?;
        Ok(self.0.built.get_or_init(|| built).clone())
    }

    /// Builds it for a query that counts or names the symbols on its paths. A back-off model gives
    /// the weight of `<unk>` to all unknown words together, so here they are that one word.
    pub fn build_with_one_unknown(&self) -> Result<Arc<Transducer<W>>> {
        let mut built = self.build()?;
        if self.has_model() {
            self.fold(&mut |machine, _| {
                if let Some(model) = machine.as_model()
                    && let Some(unknown) = model.trie.unknown_label()
                    && built.has_classes()
                {
                    built = Arc::new(built.with_symbol_for(unknown, model.trie.marks.unknown));
                }
                Ok(())
            })?;
        }
        Ok(built)
    }

    /// Optimizes a cascade whenever its compositions have grown it by half, which keeps them all
    /// small. One without weights has a faster way.
    pub fn optimize(&self) -> Result<Self> {
        if self.factors().is_some()
            && !self.has_model()
            && !self.has_flags()
            && let Ok(parts) =
                cascade::parts(self).iter().map(Self::build).collect::<Result<Vec<_>>>()
            && let Some(optimized) = optimize_cascade(&parts)
        {
            return Ok(optimized.into());
        }
        let mut first = self.clone();
        let mut rest = Vec::new();
        while let Some((left, right)) = first.factors() {
            rest.push(right);
            first = left;
        }
        rest.reverse();
        match optimize_in_steps(&first, &rest) {
            // A part may diverge where the whole does not.
            Err(Failure::Diverges | Failure::Unbounded | Failure::OpenSum) if !rest.is_empty() => {
                Ok(self.build()?.optimize()?.into())
            }
            outcome => Ok(outcome?.into()),
        }
    }

    /// Returns the two operands, if this is a composition or the inverse of one.
    pub fn factors(&self) -> Option<(Self, Self)> {
        match self.shape() {
            Shape::Compose(left, right) => Some((left.clone(), right.clone())),
            Shape::Inverse(body) => {
                body.factors().map(|(left, right)| (right.inverse(), left.inverse()))
            }
            _ => None,
        }
    }

    /// Composes a transducer onto one side, passing it through a cascade one machine at a time.
    pub fn restrict(&self, side: Side, other: &Transducer<W>) -> Result<Transducer<W>> {
        deep(|| match (self.factors(), side) {
            (Some((left, right)), Side::Input) => {
                right.restrict(side, &left.restrict(side, other)?)
            }
            (Some((left, right)), Side::Output) => {
                left.restrict(side, &right.restrict(side, other)?)
            }
            (None, _) => self.restrict_one(side, other),
        })
    }

    /// Does as [`Self::restrict`] does, for a machine that is no cascade. A mixture of back-off
    /// models is taken apart, so that none has to be built.
    fn restrict_one(&self, side: Side, other: &Transducer<W>) -> Result<Transducer<W>> {
        let restricted = |part: &Self| part.restrict(side, other).map(Self::from);
        match self.shape() {
            Shape::Model(model) => model.restrict(other, side.other()),
            Shape::Scale(weight, body) if self.has_model() => {
                Assembly::assemble(&restricted(body)?.scale(weight.clone()))
            }
            Shape::Sum(terms) if self.has_model() => {
                Assembly::assemble(&Self::sum(terms.iter().map(restricted).collect::<Result<_>>()?))
            }
            _ if self.keeps_flags() => self.build_with_flags()?.restrict(side, other),
            _ if side == Side::Input => other.compose_merged(&*self.build()?),
            _ => self.build()?.compose_merged(other),
        }
    }

    /// Returns Σ x(a) · self(a, b) · y(b) over all strings a and b, for two acceptors.
    pub fn weigh_automata(&self, x: &Transducer<W>, y: &Transducer<W>) -> Result<W> {
        match self.factors() {
            Some((left, right)) => {
                left.restrict(Side::Input, x)?.compose(&right.restrict(Side::Output, y)?)?.total()
            }
            None => self.restrict(Side::Input, x)?.compose(y)?.total(),
        }
    }

    /// Returns the sum over the paths that read `x` and write `y`.
    pub fn weigh_strings(&self, x: &[Symbol], y: &[Symbol]) -> Result<W> {
        if let Some(model) = self.as_model() {
            return Ok(if x == y {
                model.weigh(x).unwrap_or_else(|_| W::zero())
            } else {
                W::zero()
            });
        }
        if let Some(built) = self.build_if_small()?
            && let Some(weight) = built.weigh_pair(x, y)
        {
            return Ok(weight);
        }
        self.weigh_automata(&Transducer::string(x), &Transducer::string(y))
    }

    /// Builds the machine, unless it holds a back-off model or flags, or is a composition that is large or
    /// that has no value until its ends are restricted.
    pub fn build_if_small(&self) -> Result<Option<Arc<Transducer<W>>>> {
        if self.has_model() || self.has_flags() {
            return Ok(None);
        }
        let Some((left, right)) = self.factors() else { return self.build().map(Some) };
        if let Some(known) = self.0.small.get() {
            return Ok(known.clone());
        }
        let small = match deep(|| Ok((left.build_if_small()?, right.build_if_small()?)))? {
            (Some(left), Some(right)) => {
                left.compose_within(&right, SMALL_COMPOSITION.into()).ok().map(Arc::new)
            }
            _ => None,
        };
        // A stop must not be remembered as a size.
        limits::proceed()?;
        Ok(self.0.small.get_or_init(|| small).clone())
    }
}

/// Optimizes the composition of `first` with each of `rest` in turn.
fn optimize_in_steps<W: Weight>(
    first: &StringMachine<W>,
    rest: &[StringMachine<W>],
) -> Result<Flagged<W>> {
    let mut so_far = first.build_with_flags()?.optimize()?;
    let mut optimized_size = so_far.size();
    for (at, next) in rest.iter().enumerate() {
        so_far = if so_far.has_flags() || next.keeps_flags() {
            so_far.compose_within(&next.build_with_flags()?, (&limits::TRANSDUCER_SIZE).into())?
        } else {
            next.restrict(Side::Input, so_far.machine())?.into()
        };
        if at + 1 == rest.len() || 2 * so_far.size() > 3 * optimized_size {
            so_far = so_far.optimize()?;
            optimized_size = so_far.size();
        }
    }
    Ok(so_far)
}

/// Builds a composition. A finite operand, such as a string, goes through the other one's cascade
/// first, which keeps every step small.
fn compose<W: Weight>(left: &StringMachine<W>, right: &StringMachine<W>) -> Result<Transducer<W>> {
    if let (Some(left), Some(right)) = (left.as_model(), right.as_model())
        && let Some(both) = left.intersection(right)?
    {
        return both.expand();
    }
    // A back-off model is never built just to be composed.
    if right.has_model() {
        return right.restrict(Side::Input, &*left.build()?);
    }
    if left.has_model() && left.factors().is_none() {
        return left.restrict(Side::Output, &*right.build()?);
    }
    if left.factors().is_some() && right.factors().is_none() && right.build()?.is_acyclic() {
        return left.restrict(Side::Output, &*right.build()?);
    }
    let left = left.build()?;
    if right.factors().is_some() && left.is_acyclic() {
        right.restrict(Side::Input, &left)
    } else {
        left.compose_merged(&*right.build()?)
    }
}

/// Thompson's construction from the end backwards, so that a shared expression with the same
/// continuation is built once: a recursive definition gives a graph, not a tree.
struct Assembly<W> {
    /// The states and transitions so far.
    builder: Builder<W>,
    /// The first state of each shared expression, by its identity and the state where it ends.
    entries: FxHashMap<(usize, StateId), StateId>,
}

impl<W: Weight> Assembly<W> {
    /// Builds an expression, and removes the ε-transitions that only glue its parts together.
    fn assemble(machine: &StringMachine<W>) -> Result<Transducer<W>> {
        let mut assembly = Self { builder: Builder::with_states(1), entries: FxHashMap::default() };
        let end = StateId(0);
        assembly.builder.add_final(end, W::one());
        let start = assembly.entry(machine, end)?;
        assembly.builder.initial.push((start, W::one()));
        Ok(assembly.builder.finish().contract(0))
    }

    /// Returns a state from which the paths of `machine` lead to `end`.
    fn entry(&mut self, machine: &StringMachine<W>, end: StateId) -> Result<StateId> {
        let shared = Arc::strong_count(&machine.0) > 1;
        if let Some(&known) = self.entries.get(&(machine.identity(), end)) {
            return Ok(known);
        }
        let start = deep(|| self.new_entry(machine, end))?;
        if shared {
            self.entries.insert((machine.identity(), end), start);
        }
        Ok(start)
    }

    /// Adds the states of `machine` in front of `end`, and returns the first.
    fn new_entry(&mut self, machine: &StringMachine<W>, end: StateId) -> Result<StateId> {
        match machine.shape() {
            Shape::Leaf(_)
            | Shape::Flagged(_)
            | Shape::Model(_)
            | Shape::Compose(..)
            | Shape::Inverse(_) => self.builder.embed(&*machine.build()?, end),
            Shape::Concat(parts) => {
                let mut start = end;
                for part in parts.iter().rev() {
                    start = self.entry(part, start)?;
                }
                Ok(start)
            }
            Shape::Sum(terms) => {
                let start = self.add_state()?;
                for term in terms {
                    self.link(start, W::one(), term, end)?;
                }
                Ok(start)
            }
            Shape::Scale(weight, body) => {
                let start = self.add_state()?;
                self.link(start, weight.clone(), body, end)?;
                Ok(start)
            }
            Shape::Star(body) => {
                let start = self.add_state()?;
                self.link(start, W::one(), body, start)?;
                self.builder.add(start, Transition::epsilon(W::one(), end));
                Ok(start)
            }
        }
    }

    /// Adds a state, if there is room for it.
    fn add_state(&mut self) -> Result<StateId> {
        self.builder.check_size(1)?;
        Ok(self.builder.add_state())
    }

    /// Lets the paths of `machine` lead from `start` to `end`, at a further weight.
    fn link(
        &mut self,
        start: StateId,
        weight: W,
        machine: &StringMachine<W>,
        end: StateId,
    ) -> Result<()> {
        let entry = self.entry(machine, end)?;
        self.builder.add(start, Transition::epsilon(weight, entry));
        Ok(())
    }
}
