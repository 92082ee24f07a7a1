//! The normal form of a tree machine.
//!
//! A form is one grammar, an optional string acceptor for the yield of each of its sides, and a
//! choice of which sides are the machine's input and output. Products commute, so those with
//! `yields` can always wait until last. What comes before them does not depend on the sentence, and
//! is computed once. A projection only changes the choice of sides. [`queries`] does what is left.

mod queries;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::algebra::Facing;
use super::product::product;
use super::{Grammar, TreeMachine, TreeShape};
use crate::base::{Failure, Result};
use crate::strings::{Side, StringMachine};
use crate::weight::Weight;

/// A tree machine, worked out as far as it can be without parsing.
#[derive(Clone, Debug)]
pub struct Form<W> {
    /// The grammar, where `None` stands for all trees.
    grammar: Option<Arc<Grammar<W>>>,
    /// The grammars that it was built from, in the order written.
    models: Vec<Arc<Grammar<W>>>,
    /// The acceptor that weighs the yield of the grammar's source.
    source_yield: Option<StringMachine<W>>,
    /// The acceptor that weighs the yield of the grammar's target.
    target_yield: Option<StringMachine<W>>,
    /// The sides of the grammar that are the machine's input and output.
    facing: Facing,
}

/// Returns the facing of a grammar that has a machine's own sides.
fn facing_of<W: Weight>(machine: &TreeMachine<W>) -> Facing {
    if machine.is_automaton() { Facing::only(Side::Input) } else { Facing::FORWARD }
}

impl<W: Weight> Form<W> {
    /// Returns the form of a grammar without any `yields`.
    fn plain(grammar: Arc<Grammar<W>>, models: Vec<Arc<Grammar<W>>>, facing: Facing) -> Self {
        Self { grammar: Some(grammar), models, source_yield: None, target_yield: None, facing }
    }

    /// Returns the form of all trees, each weighted as its yield is by an acceptor.
    fn of_yields(acceptor: StringMachine<W>) -> Self {
        Self {
            grammar: None,
            models: Vec::new(),
            source_yield: Some(acceptor),
            target_yield: None,
            facing: Facing::only(Side::Input),
        }
    }

    /// Works out the form of a machine from the forms of its operands.
    pub(super) fn of(machine: &TreeMachine<W>) -> Result<Self> {
        match machine.shape() {
            TreeShape::Leaf(grammar) => Ok(Self::of_model(grammar, facing_of(machine))),
            TreeShape::Yields(acceptor) => Ok(Self::of_yields(acceptor.clone())),
            TreeShape::RaisedYields(acceptor, lambda) => {
                Ok(Self::of_yields(acceptor.power(&(*lambda).into())?))
            }
            TreeShape::Product(body, side, automaton) => {
                body.form()?.product(*side, automaton.form()?)
            }
            TreeShape::Sum(terms) => Self::sum(terms, facing_of(machine)),
            TreeShape::Scale(weight, body) => Ok(body.form()?.scale(weight)),
            TreeShape::Inverse(body) => Ok(body.form()?.inverse()),
            TreeShape::Project(side, body) => {
                let form = body.form()?;
                Ok(Self { facing: Facing::only(form.side(*side)), ..form.clone() })
            }
            TreeShape::Compose(first, second) => {
                let first = first.form()?.settled(Side::Output)?;
                let second = second.form()?.settled(Side::Input)?;
                first.compose(second)
            }
        }
    }

    /// Returns the form of a grammar that is its own only model.
    fn of_model(grammar: &Arc<Grammar<W>>, facing: Facing) -> Self {
        // A start's weight counts towards its model's share, so it becomes a rule's.
        let model = if grammar.starts.iter().all(|(_, weight)| *weight == W::one()) {
            grammar.clone()
        } else {
            Arc::new(grammar.with_one_start().into_model())
        };
        Self::plain(model.clone(), vec![model], facing)
    }

    /// Returns the form of a sum. Its `yields` can only wait if no term has a grammar.
    fn sum(terms: &[TreeMachine<W>], facing: Facing) -> Result<Self> {
        let mut forms = Vec::new();
        for term in flattened(terms) {
            forms.push(term.form()?);
        }
        if forms.iter().all(|form| form.grammar.is_none()) {
            let acceptors = forms.iter().filter_map(|form| form.source_yield.clone()).collect();
            return Ok(Self::of_yields(StringMachine::sum(acceptors)));
        }

        let mut grammars = Vec::new();
        let mut models = Vec::new();
        for form in forms {
            grammars.push(form.build()?);
            models.extend_from_slice(&form.models);
        }
        Ok(Self::plain(Arc::new(Grammar::sum(&grammars)?), models, facing))
    }

    /// Multiplies by a weight. An acceptor takes it if there is one, to spare copying the grammar.
    fn scale(&self, weight: &W) -> Self {
        let mut form = self.clone();
        if let Some(acceptor) = form.source_yield.as_mut().or(form.target_yield.as_mut()) {
            *acceptor = acceptor.scale(weight.clone());
        } else if let Some(grammar) = &mut form.grammar {
            *grammar = Arc::new(grammar.scale(weight));
        }
        form
    }

    /// Exchanges input and output. The grammar is turned round, so that the machine's input stays
    /// the side that is parsed fastest.
    fn inverse(&self) -> Self {
        let mut form = self.clone();
        if !self.facing.is_one_sided() {
            form.grammar = self.grammar.as_ref().map(|grammar| Arc::new(grammar.inverse()));
            std::mem::swap(&mut form.source_yield, &mut form.target_yield);
        }
        form
    }

    /// Returns a transducer's form with no `yields` left on one side.
    fn settled(&self, side: Side) -> Result<Self> {
        let acceptor = match side {
            Side::Input => &self.source_yield,
            Side::Output => &self.target_yield,
        };
        if acceptor.is_none() {
            return Ok(self.clone());
        }
        Ok(Self::plain(self.build()?, self.models.clone(), Facing::FORWARD))
    }

    /// Composes two transducers that have no `yields` on the sides that meet.
    fn compose(self, second: Self) -> Result<Self> {
        debug_assert!(self.target_yield.is_none() && second.source_yield.is_none());
        let grammar = self.grammar()?.compose(second.grammar()?)?;
        Ok(Self {
            grammar: Some(Arc::new(grammar)),
            models: [self.models, second.models].concat(),
            source_yield: self.source_yield,
            target_yield: second.target_yield,
            facing: Facing::FORWARD,
        })
    }

    /// Weighs one side of this machine by an automaton.
    pub fn product(&self, side: Side, automaton: &Self) -> Result<Self> {
        if self.grammar.is_none() && automaton.grammar.is_some() {
            // This way round, a projection need not be multiplied out.
            return automaton.product(side, self);
        }
        // A projection's hidden side has to be multiplied out before it can weigh anything.
        let is_projection = automaton.grammar.as_ref().is_some_and(|own| !own.is_automaton());
        let automaton = if is_projection {
            &Self::plain(automaton.build()?, automaton.models.clone(), Facing::only(Side::Input))
        } else {
            automaton
        };

        let mut form = self.clone();
        if let Some(machine) = &self.grammar
            && let Some(other) = &automaton.grammar
        {
            let grammar = machine.in_common_form(self.side(side), other, |own, other| {
                self.grammar_product(own, side, other)
            })?;
            form.grammar = Some(Arc::new(grammar));
        }
        form.models = match side {
            Side::Input => [&automaton.models[..], &self.models].concat(),
            Side::Output => [&self.models[..], &automaton.models].concat(),
        };

        let own_yield = match self.side(side) {
            Side::Input => &mut form.source_yield,
            Side::Output => &mut form.target_yield,
        };
        for acceptor in automaton.source_yield.iter().chain(&automaton.target_yield) {
            *own_yield = Some(match own_yield.take() {
                Some(earlier) => earlier.compose(acceptor),
                None => acceptor.clone(),
            });
        }
        Ok(form)
    }

    /// Weighs one side of the machine whose grammar is `own` by the grammar of an automaton. The two
    /// are in their common form.
    fn grammar_product(
        &self,
        own: &Grammar<W>,
        side: Side,
        automaton: &Grammar<W>,
    ) -> Result<Grammar<W>> {
        // An automaton on the input is written before the machine, and one on the output after it.
        let mut own_operand = own.as_operand(0);
        let mut automaton_operand = automaton.as_operand(0);
        match side {
            Side::Input => own_operand.model_offset = automaton.model_count,
            Side::Output => automaton_operand.model_offset = own.model_count,
        }

        // Of two automata, the smaller is gone through rule by rule and the larger is looked up in.
        if own.is_automaton() && automaton.rules.len() * 4 < own.rules.len() {
            product(automaton_operand, Side::Input, own_operand)
        } else {
            product(own_operand, self.side(side), automaton_operand)
        }
    }

    /// Returns the grammar, before any `yields` restricts it.
    pub fn grammar(&self) -> Result<&Arc<Grammar<W>>> {
        self.grammar.as_ref().ok_or(Failure::BareYields)
    }

    /// Returns the grammar's side that is this side of the machine.
    pub fn side(&self, side: Side) -> Side {
        self.facing.side(side)
    }

    /// Tells whether one side of the machine has strings, not trees.
    pub fn has_strings(&self, side: Side) -> bool {
        self.grammar.as_ref().is_some_and(|grammar| grammar.has_strings(self.side(side)))
    }

    /// Tells whether a product with `yields` is still to be taken.
    pub fn has_yields(&self) -> bool {
        self.source_yield.is_some() || self.target_yield.is_some()
    }

    /// Returns the form with another grammar, whose rules have the same origins.
    pub fn with_grammar(&self, grammar: Grammar<W>) -> Self {
        Self { grammar: Some(Arc::new(grammar)), ..self.clone() }
    }

    /// Returns a transducer without the acceptor of its output's yield, and that acceptor.
    pub fn split_language_model(&self) -> Option<(Self, StringMachine<W>)> {
        if self.facing != Facing::FORWARD {
            return None;
        }
        let model = self.target_yield.clone()?;
        Some((Self { target_yield: None, ..self.clone() }, model))
    }
}

/// Returns the terms of a sum with those of nested sums in their place, so that `A + B + …` copies
/// each rule once. A sum that stands twice is opened only once.
fn flattened<W: Weight>(terms: &[TreeMachine<W>]) -> Vec<&TreeMachine<W>> {
    let mut flat = Vec::new();
    let mut opened = FxHashSet::default();
    let mut pending = Vec::from_iter(terms.iter().rev());
    while let Some(term) = pending.pop() {
        match term.shape() {
            TreeShape::Sum(inner) if opened.insert(term.identity()) => {
                pending.extend(inner.iter().rev())
            }
            _ => flat.push(term),
        }
    }
    flat
}
