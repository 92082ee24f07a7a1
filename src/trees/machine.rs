//! Tree machines as values: expressions that are worked out when a query needs them, and only as far.

use std::sync::{Arc, OnceLock};

use super::parses::Parses;
use super::{Grammar, Tree, TreeDerivation, chart};
use crate::base::{Error, Result, deep};
use crate::strings::{Side, StringMachine, Transducer};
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

/// Products commute, so those with `yields` can always wait until last. What comes before them does not depend on
/// the sentence, and is computed once.
#[derive(Clone, Debug)]
struct Form<W> {
    /// `None` stands for all trees.
    grammar: Option<Arc<Grammar<W>>>,
    /// Acceptors for the source's yield and the target's. An automaton uses only the first.
    yields: [Option<StringMachine<W>>; 2],
}

impl<W: Weight> From<TreeShape<W>> for TreeMachine<W> {
    fn from(shape: TreeShape<W>) -> Self {
        let automaton = match &shape {
            TreeShape::Leaf(grammar) => grammar.is_automaton(),
            TreeShape::Yields(_) => true,
            TreeShape::Sum(terms) => terms.iter().all(Self::is_automaton),
            TreeShape::Product(machine, ..) | TreeShape::Scale(_, machine) | TreeShape::Inverse(machine) => {
                machine.is_automaton()
            }
        };
        Self(Arc::new(Node { shape, automaton, form: OnceLock::new() }))
    }
}

impl<W: Weight> From<Grammar<W>> for TreeMachine<W> {
    fn from(grammar: Grammar<W>) -> Self {
        TreeShape::Leaf(Arc::new(grammar)).into()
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
            return Err(Error::NotAcceptor("the tree machine that weighs the other"));
        }
        Ok(TreeShape::Product(self.clone(), side, automaton.clone()).into())
    }

    /// Raises the weight of every derivation to a power.
    pub fn power(&self, exponent: &Number) -> Result<Self> {
        let by_parts = deep(|| {
            Ok::<_, Error>(match self.shape() {
                TreeShape::Leaf(grammar) => TreeShape::Leaf(Arc::new(grammar.power(exponent)?)),
                TreeShape::Yields(acceptor) => TreeShape::Yields(acceptor.power(exponent)?),
                TreeShape::Product(machine, side, automaton) => {
                    TreeShape::Product(machine.power(exponent)?, *side, automaton.power(exponent)?)
                }
                TreeShape::Sum(terms) => {
                    TreeShape::Sum(terms.iter().map(|term| term.power(exponent)).collect::<Result<_>>()?)
                }
                TreeShape::Scale(weight, body) => TreeShape::Scale(weight.power(exponent)?, body.power(exponent)?),
                TreeShape::Inverse(body) => TreeShape::Inverse(body.power(exponent)?),
            })
        });
        by_parts.map(Self::from).or_else(|error| Ok(self.build().map_err(|_| error)?.power(exponent)?.into()))
    }

    fn form(&self) -> Result<&Form<W>> {
        if let Some(form) = self.0.form.get() {
            return Ok(form);
        }
        let form = deep(|| self.new_form())?;
        Ok(self.0.form.get_or_init(|| form))
    }

    fn new_form(&self) -> Result<Form<W>> {
        let plain = |grammar| Form { grammar: Some(grammar), yields: [None, None] };
        Ok(match self.shape() {
            TreeShape::Leaf(grammar) => plain(grammar.clone()),
            TreeShape::Yields(acceptor) => Form { grammar: None, yields: [Some(acceptor.clone()), None] },
            TreeShape::Product(machine, side, automaton) => {
                let (mut form, other) = (machine.form()?.clone(), automaton.form()?);
                form.grammar = match (&form.grammar, &other.grammar) {
                    (Some(machine), Some(automaton)) => Some(Arc::new(machine.product(*side, automaton)?)),
                    (either, or) => either.as_ref().or(or.as_ref()).cloned(),
                };
                let own = &mut form.yields[usize::from(*side == Side::Output && !machine.is_automaton())];
                *own = own.iter().chain(&other.yields[0]).cloned().reduce(|first, second| first.compose(&second));
                form
            }
            TreeShape::Sum(terms) => {
                let forms = terms.iter().map(Self::form).collect::<Result<Vec<_>>>()?;
                if forms.iter().all(|form| form.grammar.is_none()) {
                    let acceptors = forms.iter().filter_map(|form| form.yields[0].clone()).collect();
                    Form { grammar: None, yields: [Some(StringMachine::sum(acceptors)), None] }
                } else {
                    plain(Arc::new(Grammar::sum(&terms.iter().map(Self::build).collect::<Result<Vec<_>>>()?)))
                }
            }
            TreeShape::Scale(weight, body) => {
                let mut form = body.form()?.clone();
                match form.yields.iter_mut().flatten().next() {
                    Some(acceptor) => *acceptor = acceptor.scale(weight.clone()),
                    None => form.grammar = form.grammar.map(|grammar| Arc::new(grammar.scale(weight))),
                }
                form
            }
            TreeShape::Inverse(body) if body.is_automaton() => body.form()?.clone(),
            TreeShape::Inverse(body) => {
                let Form { grammar, yields: [source, target] } = body.form()?.clone();
                Form { grammar: grammar.map(|grammar| Arc::new(grammar.inverse())), yields: [target, source] }
            }
        })
    }

    /// The grammar, before any `yields` restricts it.
    pub fn unrestricted(&self) -> Result<&Arc<Grammar<W>>> {
        self.form()?.grammar.as_ref().ok_or(Error::BareYields)
    }

    fn last_step(&self) -> Result<LastStep<W>> {
        let grammar = self.unrestricted()?.clone();
        Ok(match &self.form()?.yields {
            [source, None] => {
                LastStep { grammar, lattice: source.as_ref().map(StringMachine::build).transpose()?, inverted: false }
            }
            [source, Some(target)] => {
                let inverse = match source {
                    Some(source) => Parses::deduce(&grammar, &*source.build()?)?.to_grammar()?.inverse(),
                    None => grammar.inverse(),
                };
                LastStep { grammar: Arc::new(inverse), lattice: Some(target.build()?), inverted: true }
            }
        })
    }

    /// One grammar with the same derivations.
    pub fn build(&self) -> Result<Arc<Grammar<W>>> {
        let step = self.last_step()?;
        if step.lattice.is_none() {
            return Ok(step.grammar);
        }
        let grammar = step.parses()?.to_grammar()?;
        Ok(Arc::new(if step.inverted { grammar.inverse() } else { grammar }))
    }

    pub fn total(&self) -> Result<W> {
        let step = self.last_step()?;
        if W::SEMIRING.is_selective() {
            return Ok(step.best(1)?.pop().map_or_else(W::zero, |best| best.weight));
        }
        step.parses()?.forest.total()
    }

    /// Up to `count` derivations, best first.
    pub fn best(&self, count: usize) -> Result<Vec<TreeDerivation<W>>> {
        let step = self.last_step()?;
        let mut derivations = step.best(count)?;
        if step.inverted {
            derivations
                .iter_mut()
                .for_each(|derivation| std::mem::swap(&mut derivation.source, &mut derivation.target));
        }
        Ok(derivations)
    }
}

/// A grammar whose source is still to be parsed against a lattice. If `inverted`, its sides are the wrong way round.
struct LastStep<W> {
    grammar: Arc<Grammar<W>>,
    lattice: Option<Arc<Transducer<W>>>,
    inverted: bool,
}

impl<W: Weight> LastStep<W> {
    fn parses(&self) -> Result<Parses<W>> {
        self.lattice
            .as_ref()
            .map_or_else(|| Parses::all(&self.grammar), |lattice| Parses::deduce(&self.grammar, lattice))
    }

    fn best(&self, count: usize) -> Result<Vec<TreeDerivation<W>>> {
        let by_chart = self.lattice.as_ref().and_then(|lattice| chart::best(&self.grammar, lattice, count));
        by_chart.unwrap_or_else(|| self.parses()?.best(count))
    }
}
