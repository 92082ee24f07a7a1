//! String machines as values: expressions that remember how they were built, until a query needs
//! their states.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::backoff::Backoff;
use super::{Flagged, Side, Transducer};
use crate::base::{Failure, Result, deep, limits};
use crate::symbol::{Class, Label, Spelling, Symbol};
use crate::weight::{Number, Weight};

/// The outermost operation of an expression whose operands are of type `M`.
#[derive(Clone, Debug)]
pub enum Shape<W, M> {
    /// A trim transducer.
    Leaf(Arc<Transducer<W>>),
    /// A transducer with flag diacritics.
    Flagged(Flagged<W>),
    /// A back-off n-gram model.
    Model(Arc<Backoff<W>>),
    /// The union of the terms, with their weights added.
    Sum(Vec<M>),
    /// The parts, one after another.
    Concat(Vec<M>),
    /// Any number of repetitions.
    Star(M),
    /// The operand, with the weight of each path multiplied by a factor.
    Scale(W, M),
    /// The first operand's output, fed to the second.
    Compose(M, M),
    /// The operand with its input and output swapped.
    Inverse(M),
}

impl<W: Clone, M> Shape<W, M> {
    /// Returns the operands from left to right.
    pub fn operands(&self) -> impl Iterator<Item = &M> {
        let (most, last): (&[M], _) = match self {
            Self::Leaf(_) | Self::Flagged(_) | Self::Model(_) => (&[], None),
            Self::Sum(list) | Self::Concat(list) => (list, None),
            Self::Star(only) | Self::Scale(_, only) | Self::Inverse(only) => (&[], Some(only)),
            Self::Compose(left, right) => (std::slice::from_ref(left), Some(right)),
        };
        most.iter().chain(last)
    }

    /// Returns the same operation on converted operands.
    fn map<N>(&self, mut convert: impl FnMut(&M) -> Result<N>) -> Result<Shape<W, N>> {
        Ok(match self {
            Self::Leaf(leaf) => Shape::Leaf(leaf.clone()),
            Self::Flagged(flagged) => Shape::Flagged(flagged.clone()),
            Self::Model(model) => Shape::Model(model.clone()),
            Self::Sum(terms) => Shape::Sum(terms.iter().map(convert).collect::<Result<_>>()?),
            Self::Concat(parts) => Shape::Concat(parts.iter().map(convert).collect::<Result<_>>()?),
            Self::Star(body) => Shape::Star(convert(body)?),
            Self::Scale(weight, body) => Shape::Scale(weight.clone(), convert(body)?),
            Self::Compose(left, right) => Shape::Compose(convert(left)?, convert(right)?),
            Self::Inverse(body) => Shape::Inverse(convert(body)?),
        })
    }
}

/// An expression over transducers. Clones share it, and all that is cached about it.
#[derive(Clone, Debug)]
pub struct StringMachine<W>(pub(super) Arc<Node<W>>);

/// One operation of an expression, with what is known about its result.
#[derive(Debug)]
pub(super) struct Node<W> {
    /// The operation and its operands.
    shape: Shape<W, StringMachine<W>>,
    /// Whether the expression alone shows it to be an acceptor.
    acceptor: bool,
    /// Whether there is a composition anywhere in the expression.
    has_composition: bool,
    /// Whether there is a back-off model anywhere in the expression.
    has_model: bool,
    /// Whether there is a flag anywhere in the expression.
    has_flags: bool,
    /// The cache of [`StringMachine::is_sandwiched_acceptor`].
    is_sandwiched_acceptor: OnceLock<bool>,
    /// The cache of [`StringMachine::build`].
    pub(super) built: OnceLock<Arc<Transducer<W>>>,
    /// The cache of [`StringMachine::build_with_flags`].
    pub(super) flagged: OnceLock<Flagged<W>>,
    /// A composition built just for evaluating it, or `None` if that proved too large. This is kept
    /// apart from `built`, so that the method of a query, and with it its ties and its rounding,
    /// does not depend on earlier queries.
    pub(super) small: OnceLock<Option<Arc<Transducer<W>>>>,
    /// The first name that a script gave it.
    pub(super) name: OnceLock<Box<str>>,
    /// How it was written, if it is one rule of a block.
    pub(super) rule: OnceLock<Box<str>>,
    /// How each side spells its text.
    spellings: [OnceLock<Box<Spelling>>; 2],
}

impl<W> Drop for Node<W> {
    fn drop(&mut self) {
        // A deep expression would otherwise overflow the stack.
        let shape = std::mem::replace(&mut self.shape, Shape::Sum(Vec::new()));
        deep(|| drop(shape));
    }
}

impl<W: Weight> From<Shape<W, Self>> for StringMachine<W> {
    fn from(shape: Shape<W, Self>) -> Self {
        let acceptor = match &shape {
            Shape::Leaf(leaf) => leaf.is_acceptor(),
            Shape::Flagged(flagged) => flagged.is_acceptor(),
            _ => shape.operands().all(|operand| operand.0.acceptor),
        };
        let has_composition =
            matches!(shape, Shape::Compose(..)) || shape.operands().any(Self::has_composition);
        let has_model = matches!(shape, Shape::Model(_)) || shape.operands().any(Self::has_model);
        let has_flags = matches!(shape, Shape::Flagged(_)) || shape.operands().any(Self::has_flags);
        Self(Arc::new(Node {
            shape,
            acceptor,
            has_composition,
            has_model,
            has_flags,
            is_sandwiched_acceptor: OnceLock::new(),
            built: OnceLock::new(),
            flagged: OnceLock::new(),
            small: OnceLock::new(),
            name: OnceLock::new(),
            rule: OnceLock::new(),
            spellings: Default::default(),
        }))
    }
}

impl<W: Weight> From<Transducer<W>> for StringMachine<W> {
    /// Wraps a transducer, which must be trim.
    fn from(transducer: Transducer<W>) -> Self {
        Arc::new(transducer).into()
    }
}

impl<W: Weight> From<Arc<Transducer<W>>> for StringMachine<W> {
    /// Wraps a transducer, which must be trim.
    fn from(transducer: Arc<Transducer<W>>) -> Self {
        Shape::Leaf(transducer).into()
    }
}

impl<W: Weight> From<Backoff<W>> for StringMachine<W> {
    fn from(model: Backoff<W>) -> Self {
        Shape::Model(Arc::new(model)).into()
    }
}

impl<W: Weight> StringMachine<W> {
    /// Returns the outermost operation.
    pub fn shape(&self) -> &Shape<W, Self> {
        &self.0.shape
    }

    /// Returns a number that two live values share exactly if they share their expression.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Whether there is a composition anywhere in the expression.
    pub fn has_composition(&self) -> bool {
        self.0.has_composition
    }

    /// Whether there is a back-off model anywhere in the expression.
    pub fn has_model(&self) -> bool {
        self.0.has_model
    }

    /// Whether there is a flag anywhere in the expression.
    pub fn has_flags(&self) -> bool {
        self.0.has_flags
    }

    /// Returns it as a back-off model, if it is just that.
    pub fn as_model(&self) -> Option<&Arc<Backoff<W>>> {
        if let Shape::Model(model) = self.shape() { Some(model) } else { None }
    }

    /// Whether the expression alone shows it to be an acceptor.
    pub fn is_plainly_acceptor(&self) -> bool {
        self.0.acceptor
    }

    /// Whether every path writes just what it reads. Finding out may build the machine.
    pub fn is_acceptor(&self) -> Result<bool> {
        if self.is_sandwiched_acceptor() || self.0.acceptor {
            return Ok(true);
        }
        let built = self.build_with_flags()?;
        // The flags may bar each path that writes something else.
        Ok(built.is_acceptor() || built.expand_if_small()?.is_some_and(|own| own.is_acceptor()))
    }

    /// Whether this is T ∘ A ∘ T⁻¹ where both A and T ∘ T⁻¹ are acceptors. Then it is one too, and
    /// that takes far less to find out than building it.
    fn is_sandwiched_acceptor(&self) -> bool {
        let Some((left, inverse)) = self.factors() else { return false };
        let Some((outer, middle)) = left.factors() else { return false };
        if !middle.0.acceptor || inverse.inverse().identity() != outer.identity() {
            return false;
        }
        let check = || outer.compose(&inverse).is_acceptor() == Ok(true);
        *self.0.is_sandwiched_acceptor.get_or_init(check)
    }

    /// Fails unless this is an acceptor. `role` names the operand in the error.
    pub fn require_acceptor(&self, role: &'static str) -> Result<&Self> {
        if self.is_acceptor()? { Ok(self) } else { Err(Failure::NotAcceptor(role)) }
    }

    /// Makes the acceptor of one string.
    pub fn string(symbols: &[Symbol]) -> Self {
        Transducer::string(symbols).into()
    }

    /// Makes the machine with any string on one side and nothing on the other: (Σ:ε)* or (ε:Σ)*.
    pub fn skip(side: Side) -> Self {
        Self::from(Transducer::path([(Label::ANY, Label::COPY)]).on_side(side)).star()
    }

    /// Returns the union of the terms.
    pub fn sum(terms: Vec<Self>) -> Self {
        Shape::Sum(terms).into()
    }

    /// Returns the concatenation of the parts.
    pub fn concat(parts: Vec<Self>) -> Self {
        Shape::Concat(parts).into()
    }

    /// Returns the Kleene closure.
    pub fn star(&self) -> Self {
        Shape::Star(self.clone()).into()
    }

    /// Multiplies the weight of every path by a factor.
    pub fn scale(&self, weight: W) -> Self {
        Shape::Scale(weight, self.clone()).into()
    }

    /// Returns the composition that feeds this machine's output to `right`.
    pub fn compose(&self, right: &Self) -> Self {
        Shape::Compose(self.clone(), right.clone()).into()
    }

    /// Swaps the input and the output.
    pub fn inverse(&self) -> Self {
        match self.shape() {
            _ if self.0.acceptor => self.clone(),
            Shape::Inverse(body) => body.clone(),
            _ => Shape::Inverse(self.clone()).into(),
        }
    }

    /// Returns the sum of the powers from `min` to `max`, which is at least `min`, or without end.
    pub fn repeat(&self, min: usize, max: Option<usize>) -> Result<Self> {
        limits::within(max.unwrap_or(min), &limits::REPETITIONS, "repetitions")?;
        let mut parts = vec![self.clone(); min];
        let empty = Self::string(&[]);
        match max {
            None => parts.push(self.star()),
            Some(max) if max > min => {
                // Nesting, as in (M (M)?)?, gives each number of copies one path.
                let mut optional = empty.clone();
                for _ in min..max {
                    let one_more = Self::concat(vec![self.clone(), optional]);
                    optional = Self::sum(vec![empty.clone(), one_more]);
                }
                parts.push(optional);
            }
            Some(_) => {}
        }
        Ok(Self::concat(parts))
    }

    /// Keeps the strings of this acceptor that the other does not have.
    pub fn difference(&self, other: &Self) -> Result<Self> {
        let role = "each side of `\\`";
        self.require_acceptor(role)?;
        other.require_acceptor(role)?;
        // A complement has no flags, so only the part that matters is expanded.
        let is_narrowed = other.has_flags() && !self.has_flags();
        let removed = if is_narrowed { self.compose(other) } else { other.clone() };
        let complement = removed.build()?.complement()?;
        Ok(self.compose(&complement.into()))
    }

    /// Returns the acceptor of one side, summed over the other.
    pub fn project(&self, side: Side) -> Result<Self> {
        Ok(self.build_with_flags()?.project(side)?.into())
    }

    /// Returns the machine that reads and writes backwards.
    pub fn reverse(&self) -> Result<Self> {
        self.fold(&mut |machine, shape| {
            Ok(match shape {
                Shape::Leaf(_) | Shape::Flagged(_) | Shape::Model(_) => {
                    machine.build()?.reverse().into()
                }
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

    /// Returns the same expression with other weights. `convert` is not applied to zero.
    pub fn map_weights<V: Weight>(
        &self,
        convert: &dyn Fn(&W) -> Result<V>,
    ) -> Result<StringMachine<V>> {
        self.fold(&mut |_, shape: Shape<W, StringMachine<V>>| {
            Ok(match shape {
                Shape::Leaf(leaf) => leaf.map_weights(convert)?.into(),
                Shape::Flagged(flagged) => flagged.map_weights(convert)?.into(),
                Shape::Model(model) => model.map_weights(convert)?.into(),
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

    /// Returns the labels on one side of the expression, some of which no complete path may use.
    pub fn labels(&self, side: Side) -> BTreeSet<Label> {
        let mut labels = FxHashSet::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(self, side)];
        while let Some((machine, side)) = pending.pop() {
            if !seen.insert((machine.identity(), side)) {
                continue;
            }
            match machine.shape() {
                Shape::Leaf(leaf) => {
                    for transition in leaf.all_transitions() {
                        labels.insert(transition.label(side));
                    }
                }
                Shape::Flagged(flagged) => {
                    labels.extend(flagged.plain_transitions().map(|own| own.label(side)));
                }
                Shape::Model(model) => {
                    labels.extend(model.trie.vocabulary().map(Label::from));
                    labels.extend(model.trie.unknown_label());
                }
                Shape::Inverse(body) => pending.push((body, side.other())),
                // What the near machine copies, the far one may still tell apart.
                Shape::Compose(left, right) => pending.extend([(left, side), (right, side)]),
                shape => pending.extend(shape.operands().map(|operand| (operand, side))),
            }
        }
        labels.into_iter().collect()
    }

    /// Returns how one side spells its text, which is computed once.
    pub fn spelling(&self, side: Side) -> &Spelling {
        self.0.spellings[side.index()].get_or_init(|| Box::new(Spelling::new(self.labels(side))))
    }

    /// Returns the same machine, which also names each word that `original` names and this one takes
    /// for just any symbol. So both cut a text by longest match in the same way.
    pub fn naming_words_of(self, original: &Self) -> Result<Self> {
        if !Side::BOTH.into_iter().any(|side| self.spelling(side).is_open()) {
            return Ok(self);
        }
        let mut named = self;
        for side in Side::BOTH {
            let lost = &original.spelling(side).words() - &named.spelling(side).words();
            if lost.is_empty() {
                continue;
            }
            let lost = Class::of_symbols(lost);
            let others = Label::of_class(Class::any().difference(&lost));
            let copies = lost.members().map(|word| (word.into(), word.into()));
            let copies = copies.chain(others.map(|class| (class, Label::COPY)));
            let identity = Self::from(Transducer::loops(copies));
            let both = match side {
                Side::Input => identity.compose(&named),
                Side::Output => named.compose(&identity),
            };
            named = both.build_with_flags()?.into();
        }
        Ok(named)
    }

    /// Returns the expression with its outermost chosen parts replaced.
    pub fn replace(
        &self,
        is_chosen: &dyn Fn(&Self) -> bool,
        replacement: &mut dyn FnMut(&Self) -> Result<Self>,
    ) -> Result<Self> {
        let mut done = FxHashMap::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![self];
        while let Some(machine) = pending.pop() {
            if is_chosen(machine) {
                done.insert(machine.identity(), replacement(machine)?);
                continue;
            }
            for operand in machine.shape().operands() {
                if seen.insert(operand.identity()) {
                    pending.push(operand);
                }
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

    /// Folds like [`Self::fold`], but keeps the values that `done` has for some subexpressions, by
    /// their identity.
    fn fold_with<T: Clone>(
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
