//! Tree machines as values: expressions that are worked out when a query needs them, and only as
//! far.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::form::Form;
use super::{Grammar, Tree};
use crate::base::{Failure, Result, deep};
use crate::strings::{Side, StringMachine, Transducer};
use crate::symbol::Label;
use crate::weight::{Number, Weight};

/// The outermost operation of a tree machine, with its operands.
#[derive(Clone, Debug)]
pub enum TreeShape<W> {
    /// A grammar, as it was written or read.
    Leaf(Arc<Grammar<W>>),
    /// All trees, each weighted as its yield is by an acceptor.
    Yields(StringMachine<W>),
    /// The same for an acceptor to the power λ, which can thus be changed again.
    RaisedYields(StringMachine<W>, f64),
    /// A machine, with one side weighted by an automaton.
    Product(TreeMachine<W>, Side, TreeMachine<W>),
    /// The derivations of all the terms.
    Sum(Vec<TreeMachine<W>>),
    /// A machine, with the weight of every derivation multiplied by a factor.
    Scale(W, TreeMachine<W>),
    /// A machine, with its input and output exchanged.
    Inverse(TreeMachine<W>),
    /// The automaton of one side's trees.
    Project(Side, TreeMachine<W>),
    /// One transducer followed by another.
    Compose(TreeMachine<W>, TreeMachine<W>),
}

impl<W: Clone> TreeShape<W> {
    /// Returns the same operation on converted tree machines.
    pub(super) fn map(
        &self,
        mut convert: impl FnMut(&TreeMachine<W>) -> Result<TreeMachine<W>>,
    ) -> Result<Self> {
        Ok(match self {
            Self::Leaf(_) | Self::Yields(_) | Self::RaisedYields(..) => self.clone(),
            Self::Product(machine, side, automaton) => {
                Self::Product(convert(machine)?, *side, convert(automaton)?)
            }
            Self::Sum(terms) => Self::Sum(terms.iter().map(convert).collect::<Result<_>>()?),
            Self::Scale(weight, body) => Self::Scale(weight.clone(), convert(body)?),
            Self::Inverse(body) => Self::Inverse(convert(body)?),
            Self::Project(side, body) => Self::Project(*side, convert(body)?),
            Self::Compose(first, second) => Self::Compose(convert(first)?, convert(second)?),
        })
    }
}

/// A tree automaton or transducer. Clones share their expression and what is worked out from it.
#[derive(Clone, Debug)]
pub struct TreeMachine<W>(Arc<Expression<W>>);

/// What the clones of a machine share.
#[derive(Debug)]
struct Expression<W> {
    /// The way that the machine was built.
    shape: TreeShape<W>,
    /// Whether its input and output are always the same tree.
    is_automaton: bool,
    /// Its normal form, once a query has needed it.
    form: OnceLock<Form<W>>,
}

impl<W> Drop for Expression<W> {
    /// Drops the operands on a stack that grows, since an expression may be of any depth.
    fn drop(&mut self) {
        let shape = std::mem::replace(&mut self.shape, TreeShape::Sum(Vec::new()));
        deep(|| drop(shape));
    }
}

impl<W: Weight> From<TreeShape<W>> for TreeMachine<W> {
    fn from(shape: TreeShape<W>) -> Self {
        let is_automaton = match &shape {
            TreeShape::Leaf(grammar) => grammar.is_automaton(),
            TreeShape::Yields(_) | TreeShape::RaisedYields(..) | TreeShape::Project(..) => true,
            TreeShape::Compose(..) => false,
            TreeShape::Sum(terms) => terms.iter().all(Self::is_automaton),
            TreeShape::Product(machine, ..)
            | TreeShape::Scale(_, machine)
            | TreeShape::Inverse(machine) => machine.is_automaton(),
        };
        Self(Arc::new(Expression { shape, is_automaton, form: OnceLock::new() }))
    }
}

impl<W: Weight> From<Grammar<W>> for TreeMachine<W> {
    fn from(grammar: Grammar<W>) -> Self {
        TreeShape::Leaf(Arc::new(grammar.into_model())).into()
    }
}

/// Tells whether an acceptor has a negative weight.
fn is_signed<W: Weight>(acceptor: &StringMachine<W>) -> bool {
    let unsigned = |weight: &W| {
        if weight.is_negative() { Err(Failure::NegativeRank) } else { Ok(weight.clone()) }
    };
    W::SEMIRING.is_real() && acceptor.map_weights(&unsigned).is_err()
}

impl<W: Weight> TreeMachine<W> {
    /// Returns the outermost operation.
    pub fn shape(&self) -> &TreeShape<W> {
        &self.0.shape
    }

    /// Returns a number that is the same for two machines exactly if they share their expression.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Tells whether the machine weighs single trees, and not pairs.
    pub fn is_automaton(&self) -> bool {
        self.0.is_automaton
    }

    /// Returns the automaton that gives one tree weight one.
    pub fn of_tree(tree: &Tree) -> Self {
        Grammar::of_tree(tree).into()
    }

    /// Returns the automaton that weighs each tree as an acceptor weighs its yield.
    pub fn yields(acceptor: &StringMachine<W>) -> Result<Self> {
        let acceptor = acceptor.require_acceptor("the argument of `yields`")?;
        Ok(TreeShape::Yields(acceptor.clone()).into())
    }

    /// Returns the `yields` of an acceptor that is `raised` from a base to some power.
    ///
    /// The exponent stays apart as a λ, which can be changed again. That needs a base without negative
    /// weights and, among exact weights, an exponent that a floating number spells.
    pub fn yields_of_power(
        base: &StringMachine<W>,
        exponent: &Number,
        raised: &StringMachine<W>,
    ) -> Result<Self> {
        let plain = Self::yields(raised)?;
        let lambda = exponent.to_f64();
        let is_spelt = !W::SEMIRING.is_exact()
            || Number::from(lambda)
                .to_rational()
                .is_ok_and(|own| Ok(own) == exponent.to_rational());
        if !lambda.is_finite() || !is_spelt || is_signed(base) {
            return Ok(plain);
        }
        let shape = TreeShape::RaisedYields(base.clone(), lambda);
        let form = plain.form()?.clone().into();
        Ok(Self(Arc::new(Expression { shape, is_automaton: true, form })))
    }

    /// Weighs one side of the machine by an automaton.
    pub fn product(&self, side: Side, automaton: &Self) -> Result<Self> {
        if !automaton.is_automaton() {
            return Err(Failure::NotAcceptor("the tree machine that weighs the other"));
        }
        Ok(TreeShape::Product(self.clone(), side, automaton.clone()).into())
    }

    /// Returns the automaton of one side's trees.
    pub fn project(&self, side: Side) -> Self {
        if self.is_automaton() {
            self.clone()
        } else {
            TreeShape::Project(side, self.clone()).into()
        }
    }

    /// Returns this machine followed by another. Fails at once if the result does not exist.
    pub fn compose(&self, second: &Self) -> Result<Self> {
        if second.is_automaton() {
            return self.product(Side::Output, second);
        }
        if self.is_automaton() {
            return second.product(Side::Input, self);
        }
        let composition = Self::from(TreeShape::Compose(self.clone(), second.clone()));
        composition.form()?;
        Ok(composition)
    }

    /// Returns this automaton without the trees that another has a derivation of.
    pub fn difference(&self, other: &Self) -> Result<Self> {
        if !self.is_automaton() || !other.is_automaton() {
            return Err(Failure::NotAcceptor("each side of `\\`"));
        }
        let form = self.form()?;
        let others = match other.shape() {
            TreeShape::Yields(acceptor) | TreeShape::RaisedYields(acceptor, _) => {
                let anything = StringMachine::from(Transducer::loops([(Label::ANY, Label::COPY)]));
                Self::yields(&anything.difference(acceptor)?)?
            }
            _ => other.build()?.complement(form.grammar()?, form.side(Side::Input))?.into(),
        };
        self.product(Side::Output, &others)
    }

    /// Raises the weight of every derivation to a power.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        self.power_with(exponent, &mut FxHashMap::default())
    }

    /// Returns a power. `done` holds those of the subexpressions so far, which may be shared.
    fn power_with(&self, exponent: &Number, done: &mut FxHashMap<usize, Self>) -> Result<Self> {
        if let Some(known) = done.get(&self.identity()) {
            return Ok(known.clone());
        }
        let power = match self.power_by_parts(exponent, done) {
            Ok(power) => power,
            // The whole may have a power although some part has none.
            Err(error) => match self.build() {
                Ok(grammar) => grammar.power(exponent)?.into(),
                Err(_) => return Err(error),
            },
        };
        done.insert(self.identity(), power.clone());
        Ok(power)
    }

    /// Returns the same operation on the powers of the operands.
    fn power_by_parts(&self, exponent: &Number, done: &mut FxHashMap<usize, Self>) -> Result<Self> {
        let mut raise = |machine: &Self| deep(|| machine.power_with(exponent, done));
        let shape = match self.shape() {
            TreeShape::Leaf(grammar) => return Ok(grammar.power(exponent)?.into()),
            TreeShape::Yields(acceptor) => {
                return Self::yields_of_power(acceptor, exponent, &acceptor.power(exponent)?);
            }
            TreeShape::RaisedYields(acceptor, lambda) => {
                let exponent =
                    Number::Exact(Number::from(*lambda).as_written()?).times(exponent)?;
                return Self::yields_of_power(acceptor, &exponent, &acceptor.power(&exponent)?);
            }
            TreeShape::Scale(weight, body) => {
                TreeShape::Scale(weight.power(exponent)?, raise(body)?)
            }
            other => other.map(raise)?,
        };
        Ok(shape.into())
    }

    /// Returns the normal form that queries work on, which is computed once.
    pub fn form(&self) -> Result<&Form<W>> {
        if let Some(form) = self.0.form.get() {
            return Ok(form);
        }
        let form = deep(|| Form::of(self))?;
        Ok(self.0.form.get_or_init(|| form))
    }

    /// Returns one grammar with the same derivations.
    pub fn build(&self) -> Result<Arc<Grammar<W>>> {
        if let TreeShape::Leaf(grammar) = self.shape() {
            Ok(grammar.clone())
        } else {
            self.form()?.build()
        }
    }
}
