//! String machines as values: expressions that remember how they were built, until a query needs
//! their states.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{Builder, Side, StateId, Transducer, Transition};
use crate::base::{Failure, Result, deep, limits};
use crate::symbol::{Label, Spelling, Symbol};
use crate::weight::{Number, Weight};

/// The outermost operation of an expression whose operands are of type `M`.
#[derive(Clone, Debug)]
pub enum Shape<W, M> {
    /// Trim.
    Leaf(Arc<Transducer<W>>),
    Sum(Vec<M>),
    Concat(Vec<M>),
    Star(M),
    Scale(W, M),
    Compose(M, M),
    Inverse(M),
}

impl<W: Clone, M> Shape<W, M> {
    pub fn operands(&self) -> impl Iterator<Item = &M> {
        let (list, pair): (&[M], _) = match self {
            Self::Leaf(_) => (&[], [None, None]),
            Self::Sum(list) | Self::Concat(list) => (list, [None, None]),
            Self::Star(only) | Self::Scale(_, only) | Self::Inverse(only) => {
                (&[], [Some(only), None])
            }
            Self::Compose(left, right) => (&[], [Some(left), Some(right)]),
        };
        list.iter().chain(pair.into_iter().flatten())
    }

    fn map<N>(&self, mut convert: impl FnMut(&M) -> Result<N>) -> Result<Shape<W, N>> {
        Ok(match self {
            Self::Leaf(leaf) => Shape::Leaf(leaf.clone()),
            Self::Sum(terms) => Shape::Sum(terms.iter().map(convert).collect::<Result<_>>()?),
            Self::Concat(parts) => Shape::Concat(parts.iter().map(convert).collect::<Result<_>>()?),
            Self::Star(body) => Shape::Star(convert(body)?),
            Self::Scale(weight, body) => Shape::Scale(weight.clone(), convert(body)?),
            Self::Compose(left, right) => Shape::Compose(convert(left)?, convert(right)?),
            Self::Inverse(body) => Shape::Inverse(convert(body)?),
        })
    }
}

#[derive(Clone, Debug)]
pub struct StringMachine<W>(pub(super) Arc<Node<W>>);

#[derive(Debug)]
pub(super) struct Node<W> {
    shape: Shape<W, StringMachine<W>>,
    /// Whether the expression alone shows it to be an acceptor.
    acceptor: bool,
    has_composition: bool,
    is_sandwiched_acceptor: OnceLock<bool>,
    pub(super) built: OnceLock<Arc<Transducer<W>>>,
    /// A composition built just for evaluating it, or `None` if that proved too large. This is kept
    /// apart from `built`, so that the method of a query, and with it its ties and its rounding,
    /// does not depend on earlier queries.
    pub(super) small: OnceLock<Option<Arc<Transducer<W>>>>,
    /// How each side spells its text.
    spellings: [OnceLock<Box<Spelling>>; 2],
}

impl<W> Drop for Node<W> {
    fn drop(&mut self) {
        let shape = std::mem::replace(&mut self.shape, Shape::Sum(Vec::new()));
        deep(|| drop(shape));
    }
}

impl<W: Weight> From<Shape<W, Self>> for StringMachine<W> {
    fn from(shape: Shape<W, Self>) -> Self {
        let acceptor = match &shape {
            Shape::Leaf(leaf) => leaf.is_acceptor(),
            _ => shape.operands().all(|operand| operand.0.acceptor),
        };
        let has_composition =
            matches!(shape, Shape::Compose(..)) || shape.operands().any(Self::has_composition);
        Self(Arc::new(Node {
            shape,
            acceptor,
            has_composition,
            is_sandwiched_acceptor: OnceLock::new(),
            built: OnceLock::new(),
            small: OnceLock::new(),
            spellings: Default::default(),
        }))
    }
}

impl<W: Weight> From<Transducer<W>> for StringMachine<W> {
    /// The transducer is trim.
    fn from(transducer: Transducer<W>) -> Self {
        Arc::new(transducer).into()
    }
}

impl<W: Weight> From<Arc<Transducer<W>>> for StringMachine<W> {
    /// The transducer is trim.
    fn from(transducer: Arc<Transducer<W>>) -> Self {
        Shape::Leaf(transducer).into()
    }
}

impl<W: Weight> StringMachine<W> {
    pub fn shape(&self) -> &Shape<W, Self> {
        &self.0.shape
    }

    /// The same for two values exactly if they share their expression.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn has_composition(&self) -> bool {
        self.0.has_composition
    }

    pub fn is_acceptor(&self) -> Result<bool> {
        // T ∘ A ∘ T⁻¹ is one if A is and T ∘ T⁻¹ is, which takes far less to find out.
        if let Some(((outer, middle), inverse)) =
            self.factors().and_then(|(left, right)| Some((left.factors()?, right)))
            && middle.0.acceptor
            && inverse.inverse().identity() == outer.identity()
            && *self
                .0
                .is_sandwiched_acceptor
                .get_or_init(|| outer.compose(&inverse).is_acceptor() == Ok(true))
        {
            return Ok(true);
        }
        Ok(self.0.acceptor || self.build()?.is_acceptor())
    }

    /// `role` names the operand in the error.
    pub fn require_acceptor(&self, role: &'static str) -> Result<&Self> {
        if self.is_acceptor()? { Ok(self) } else { Err(Failure::NotAcceptor(role)) }
    }

    pub fn string(symbols: &[Symbol]) -> Self {
        Transducer::string(symbols).into()
    }

    /// (Σ:ε)* or (ε:Σ)*.
    pub fn skip(side: Side) -> Self {
        Self::from(Transducer::path([(Label::ANY, Label::COPY)]).on_side(side)).star()
    }

    pub fn sum(terms: Vec<Self>) -> Self {
        Shape::Sum(terms).into()
    }

    pub fn concat(parts: Vec<Self>) -> Self {
        Shape::Concat(parts).into()
    }

    pub fn star(&self) -> Self {
        Shape::Star(self.clone()).into()
    }

    pub fn scale(&self, weight: W) -> Self {
        Shape::Scale(weight, self.clone()).into()
    }

    pub fn compose(&self, right: &Self) -> Self {
        Shape::Compose(self.clone(), right.clone()).into()
    }

    pub fn inverse(&self) -> Self {
        match self.shape() {
            _ if self.0.acceptor => self.clone(),
            Shape::Inverse(body) => body.clone(),
            _ => Shape::Inverse(self.clone()).into(),
        }
    }

    /// The sum of the powers from `min` to `max`, which is at least `min`.
    pub fn repeat(&self, min: usize, max: Option<usize>) -> Result<Self> {
        limits::within(max.unwrap_or(min), &limits::REPETITIONS, "repetitions")?;
        let mut parts = vec![self.clone(); min];
        let empty = Self::string(&[]);
        let one_more =
            |rest: Self| Self::sum(vec![empty.clone(), Self::concat(vec![self.clone(), rest])]);
        match max {
            None => parts.push(self.star()),
            Some(max) if max > min => {
                parts.push((min..max).fold(empty.clone(), |rest, _| one_more(rest)))
            }
            Some(_) => {}
        }
        Ok(Self::concat(parts))
    }

    /// Every string of this acceptor paired with every string of the other.
    pub fn cross(&self, other: &Self) -> Result<Self> {
        let [left, right] =
            [self, other].map(|side| side.require_acceptor("each side of `:`")?.build());
        let (left, right) = (left?, right?);
        Ok(match aligned(&left, &right) {
            Some(aligned) => aligned.into(),
            None => Self::concat(vec![
                left.on_side(Side::Input).into(),
                right.on_side(Side::Output).into(),
            ]),
        })
    }

    pub fn difference(&self, other: &Self) -> Result<Self> {
        let role = "each side of `\\`";
        Ok(self
            .require_acceptor(role)?
            .compose(&other.require_acceptor(role)?.build()?.complement()?.into()))
    }

    pub fn project(&self, side: Side) -> Result<Self> {
        Ok(self.build()?.project(side)?.into())
    }

    pub fn reverse(&self) -> Result<Self> {
        self.fold(&mut |_, shape| {
            Ok(match shape {
                Shape::Leaf(leaf) => leaf.reverse().into(),
                Shape::Concat(parts) => Self::concat(parts.into_iter().rev().collect()),
                other => other.into(),
            })
        })
    }

    /// Raises the weight of every path to a power.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        self.map_weights(&|weight| weight.power(exponent))
            .or_else(|_| Ok(self.build()?.rebalanced_power(exponent)?.into()))
    }

    /// The same expression with other weights. `convert` is not applied to zero.
    pub fn map_weights<V: Weight>(
        &self,
        convert: &dyn Fn(&W) -> Result<V>,
    ) -> Result<StringMachine<V>> {
        self.fold(&mut |_, shape: Shape<W, StringMachine<V>>| {
            Ok(match shape {
                Shape::Leaf(leaf) => leaf.map_weights(convert)?.into(),
                Shape::Sum(terms) => StringMachine::sum(terms),
                Shape::Concat(parts) => StringMachine::concat(parts),
                Shape::Star(body) => body.star(),
                Shape::Scale(weight, body) => {
                    body.scale(if weight.is_zero() { V::zero() } else { convert(&weight)? })
                }
                Shape::Compose(left, right) => left.compose(&right),
                Shape::Inverse(body) => body.inverse(),
            })
        })
    }

    /// The labels on one side of the expression, some of which no complete path may use.
    pub fn labels(&self, side: Side) -> std::collections::BTreeSet<Label> {
        let (mut labels, mut seen, mut pending) = (
            std::collections::BTreeSet::new(),
            rustc_hash::FxHashSet::default(),
            vec![(self, side)],
        );
        while let Some((machine, side)) = pending.pop() {
            match machine.shape() {
                _ if !seen.insert((machine.identity(), side)) => {}
                Shape::Leaf(leaf) => labels
                    .extend(leaf.all_transitions().iter().map(|transition| transition.label(side))),
                Shape::Inverse(body) => pending.push((body, side.other())),
                // What the near machine copies, the far one may still tell apart.
                Shape::Compose(left, right) => pending.extend([(left, side), (right, side)]),
                shape => pending.extend(shape.operands().map(|operand| (operand, side))),
            }
        }
        labels
    }

    /// How one side spells its text. Computed once.
    pub fn spelling(&self, side: Side) -> &Spelling {
        self.0.spellings[side.index()].get_or_init(|| Box::new(Spelling::new(self.labels(side))))
    }

    /// The expression with its outermost chosen parts replaced.
    pub fn replace(
        &self,
        is_chosen: &dyn Fn(&Self) -> bool,
        replacement: &mut dyn FnMut(&Self) -> Result<Self>,
    ) -> Result<Self> {
        let (mut done, mut seen, mut pending) =
            (FxHashMap::default(), rustc_hash::FxHashSet::default(), vec![self]);
        while let Some(machine) = pending.pop() {
            if is_chosen(machine) {
                done.insert(machine.identity(), replacement(machine)?);
            } else {
                pending.extend(
                    machine.shape().operands().filter(|operand| seen.insert(operand.identity())),
                );
            }
        }
        self.fold_with(&mut done, &mut |_, shape| Ok(shape.into()))
    }

    /// Computes a value for each subexpression from those of its operands, once however often it is
    /// shared.
    pub fn fold<T: Clone>(
        &self,
        combine: &mut impl FnMut(&Self, Shape<W, T>) -> Result<T>,
    ) -> Result<T> {
        self.fold_with(&mut FxHashMap::default(), combine)
    }

    /// Like [`Self::fold`], with the values that earlier folds over machines still alive left in
    /// `done`.
    pub fn fold_with<T: Clone>(
        &self,
        done: &mut FxHashMap<usize, T>,
        combine: &mut impl FnMut(&Self, Shape<W, T>) -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = done.get(&self.identity()) {
            return Ok(value.clone());
        }
        let shape = deep(|| self.shape().map(|operand| operand.fold_with(done, combine)))?;
        let value = combine(self, shape)?;
        done.insert(self.identity(), value.clone());
        Ok(value)
    }
}

/// A cross product that reads and writes in step, for two single paths or two small sets of
/// symbols.
fn aligned<W: Weight>(left: &Transducer<W>, right: &Transducer<W>) -> Option<Transducer<W>> {
    const MOST_PAIRS: usize = 4096;
    let (left, right) = (columns(left)?, columns(right)?);
    let length = left.len().max(right.len());
    let nothing = [Transition::epsilon(W::one(), StateId(0))];
    let mut builder = Builder::with_states(length + 1);
    builder.initial.push((StateId(0), W::one()));
    builder.add_final(StateId::at(length), W::one());
    for at in 0..length {
        let [inputs, outputs] =
            [&left, &right].map(|side| side.get(at).copied().unwrap_or(&nothing));
        if inputs.len() * outputs.len() > MOST_PAIRS {
            return None;
        }
        for (a, b) in inputs.iter().flat_map(|a| outputs.iter().map(move |b| (a, b))) {
            builder.add(
                StateId::at(at),
                Transition::new(a.input, b.input, a.weight.times(&b.weight), StateId::at(at + 1)),
            );
        }
    }
    Some(builder.finish())
}

/// The choices at each position, if the trim machine is one line of states with weight one at both
/// ends.
fn columns<W: Weight>(machine: &Transducer<W>) -> Option<Vec<&[Transition<W>]>> {
    let [(start, weight)] = machine.initial() else { return None };
    let (mut state, mut columns) = (*start, Vec::new());
    while let choices @ [first, ..] = machine.transitions(state) {
        if machine.is_final(state) || choices.iter().any(|choice| choice.next != first.next) {
            return None;
        }
        columns.push(choices);
        state = first.next;
    }
    (*weight == W::one() && *machine.final_weight(state) == W::one()).then_some(columns)
}
