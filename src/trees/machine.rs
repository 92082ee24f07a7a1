//! Tree machines as values: expressions that are worked out when a query needs them, and only as
//! far.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::form::Form;
use super::{Grammar, Tree};
use crate::base::{Failure, Result, deep};
use crate::strings::{Side, StringMachine};
use crate::weight::{Number, Weight};

#[derive(Clone, Debug)]
pub enum TreeShape<W> {
    Leaf(Arc<Grammar<W>>),
    /// All trees, each weighted as its yield is by an acceptor.
    Yields(StringMachine<W>),
    /// A machine, with one side weighted by an automaton.
    Product(TreeMachine<W>, Side, TreeMachine<W>),
    Sum(Vec<TreeMachine<W>>),
    Scale(W, TreeMachine<W>),
    Inverse(TreeMachine<W>),
    /// The automaton of one side's trees.
    Project(Side, TreeMachine<W>),
    /// Of two transducers.
    Compose(TreeMachine<W>, TreeMachine<W>),
}

#[derive(Clone, Debug)]
pub struct TreeMachine<W>(Arc<Node<W>>);

#[derive(Debug)]
struct Node<W> {
    shape: TreeShape<W>,
    automaton: bool,
    form: OnceLock<Form<W>>,
}

impl<W> Drop for Node<W> {
    fn drop(&mut self) {
        let shape = std::mem::replace(&mut self.shape, TreeShape::Sum(Vec::new()));
        deep(|| drop(shape));
    }
}

impl<W: Weight> From<TreeShape<W>> for TreeMachine<W> {
    fn from(shape: TreeShape<W>) -> Self {
        let automaton = match &shape {
            TreeShape::Leaf(grammar) => grammar.is_automaton(),
            TreeShape::Yields(_) | TreeShape::Project(..) => true,
            TreeShape::Compose(..) => false,
            TreeShape::Sum(terms) => terms.iter().all(Self::is_automaton),
            TreeShape::Product(machine, ..)
            | TreeShape::Scale(_, machine)
            | TreeShape::Inverse(machine) => machine.is_automaton(),
        };
        Self(Arc::new(Node { shape, automaton, form: OnceLock::new() }))
    }
}

impl<W: Weight> From<Grammar<W>> for TreeMachine<W> {
    fn from(grammar: Grammar<W>) -> Self {
        TreeShape::Leaf(Arc::new(grammar.into_model())).into()
    }
}

impl<W: Weight> TreeMachine<W> {
    pub fn shape(&self) -> &TreeShape<W> {
        &self.0.shape
    }

    /// The same for two values exactly if they share their expression.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn is_automaton(&self) -> bool {
        self.0.automaton
    }

    pub fn of_tree(tree: &Tree) -> Self {
        Grammar::of_tree(tree).into()
    }

    pub fn yields(acceptor: &StringMachine<W>) -> Result<Self> {
        Ok(TreeShape::Yields(acceptor.require_acceptor("the argument of `yields`")?.clone()).into())
    }

    pub fn product(&self, side: Side, automaton: &Self) -> Result<Self> {
        if !automaton.is_automaton() {
            return Err(Failure::NotAcceptor("the tree machine that weighs the other"));
        }
        Ok(TreeShape::Product(self.clone(), side, automaton.clone()).into())
    }

    pub fn project(&self, side: Side) -> Self {
        if self.is_automaton() {
            self.clone()
        } else {
            TreeShape::Project(side, self.clone()).into()
        }
    }

    /// Fails at once if the result does not exist.
    pub fn compose(&self, second: &Self) -> Result<Self> {
        match (self.is_automaton(), second.is_automaton()) {
            (_, true) => self.product(Side::Output, second),
            (true, _) => second.product(Side::Input, self),
            _ => {
                let composition = Self::from(TreeShape::Compose(self.clone(), second.clone()));
                composition.form()?;
                Ok(composition)
            }
        }
    }

    /// Raises the weight of every derivation to a power.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        self.power_with(exponent, &mut FxHashMap::default())
    }

    /// `done` holds the powers of the subexpressions so far, which may be shared.
    fn power_with(&self, exponent: &Number, done: &mut FxHashMap<usize, Self>) -> Result<Self> {
        if let Some(known) = done.get(&self.identity()) {
            return Ok(known.clone());
        }
        let mut raise = |machine: &Self| deep(|| machine.power_with(exponent, done));
        let mut by_parts = || {
            Ok::<Self, Failure>(Self::from(match self.shape() {
                TreeShape::Leaf(grammar) => return Ok(grammar.power(exponent)?.into()),
                TreeShape::Yields(acceptor) => TreeShape::Yields(acceptor.power(exponent)?),
                TreeShape::Product(machine, side, automaton) => {
                    TreeShape::Product(raise(machine)?, *side, raise(automaton)?)
                }
                TreeShape::Sum(terms) => {
                    TreeShape::Sum(terms.iter().map(&mut raise).collect::<Result<_>>()?)
                }
                TreeShape::Scale(weight, body) => {
                    TreeShape::Scale(weight.power(exponent)?, raise(body)?)
                }
                TreeShape::Inverse(body) => TreeShape::Inverse(raise(body)?),
                TreeShape::Project(side, body) => TreeShape::Project(*side, raise(body)?),
                TreeShape::Compose(first, second) => {
                    TreeShape::Compose(raise(first)?, raise(second)?)
                }
            }))
        };
        let power = by_parts()
            .or_else(|error| self.build().map_err(|_| error)?.power(exponent).map(Self::from))?;
        done.insert(self.identity(), power.clone());
        Ok(power)
    }

    /// What queries work on. Computed once.
    pub fn form(&self) -> Result<&Form<W>> {
        if let Some(form) = self.0.form.get() {
            return Ok(form);
        }
        let form = deep(|| Form::of(self))?;
        Ok(self.0.form.get_or_init(|| form))
    }

    /// One grammar with the same derivations.
    pub fn build(&self) -> Result<Arc<Grammar<W>>> {
        if let TreeShape::Leaf(grammar) = self.shape() {
            Ok(grammar.clone())
        } else {
            self.form()?.build()
        }
    }
}
