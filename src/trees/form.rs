//! The normal form of a tree machine, and the queries on it.
//!
//! Products commute, so those with `yields` can always wait until last. What comes before them does
//! not depend on the sentence, and is computed once.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::parses::Parses;
use super::{Grammar, Query, TreeDerivation, TreeMachine, TreeShape, chart};
use crate::base::{Failure, Result};
use crate::strings::{Side, StringMachine, Transducer};
use crate::weight::Weight;

#[derive(Clone, Debug)]
pub struct Form<W> {
    /// `None` stands for all trees.
    grammar: Option<Arc<Grammar<W>>>,
    /// The grammars that it was built from, in the order written.
    models: Vec<Arc<Grammar<W>>>,
    /// Acceptors for the yields of the grammar's source and target.
    yields: [Option<StringMachine<W>>; 2],
    /// The sides of the grammar that are the machine's input and output. An automaton has the same
    /// for both.
    sides: [Side; 2],
}

impl<W: Weight> Form<W> {
    fn plain(grammar: Arc<Grammar<W>>, models: Vec<Arc<Grammar<W>>>, is_automaton: bool) -> Self {
        Self {
            grammar: Some(grammar),
            models,
            yields: [None, None],
            sides: if is_automaton { [Side::Input; 2] } else { Side::BOTH },
        }
    }

    pub(super) fn of(machine: &TreeMachine<W>) -> Result<Self> {
        let bare = |acceptor| Self {
            grammar: None,
            models: Vec::new(),
            yields: [Some(acceptor), None],
            sides: [Side::Input; 2],
        };
        Ok(match machine.shape() {
            TreeShape::Leaf(grammar) => {
                // A start's weight counts towards its model's share, so it becomes a rule's.
                let is_plain = grammar.starts.iter().all(|(_, weight)| *weight == W::one());
                let model = if is_plain {
                    grammar.clone()
                } else {
                    Arc::new(grammar.with_one_start().into_model())
                };
                Self::plain(model.clone(), vec![model], machine.is_automaton())
            }
            TreeShape::Yields(acceptor) => bare(acceptor.clone()),
            TreeShape::Product(body, side, automaton) => {
                body.form()?.product(*side, automaton.form()?)?
            }
            TreeShape::Sum(terms) => {
                let forms = flattened(terms)
                    .into_iter()
                    .map(TreeMachine::form)
                    .collect::<Result<Vec<_>>>()?;
                if forms.iter().all(|form| form.grammar.is_none()) {
                    return Ok(bare(StringMachine::sum(
                        forms.iter().filter_map(|form| form.yields[0].clone()).collect(),
                    )));
                }
                let sum = Grammar::sum(
                    &forms.iter().map(|form| form.build()).collect::<Result<Vec<_>>>()?,
                )?;
                Self::plain(
                    Arc::new(sum),
                    forms.iter().flat_map(|form| form.models.clone()).collect(),
                    machine.is_automaton(),
                )
            }
            TreeShape::Scale(weight, body) => {
                let mut form = body.form()?.clone();
                match form.yields.iter_mut().flatten().next() {
                    Some(acceptor) => *acceptor = acceptor.scale(weight.clone()),
                    None => {
                        form.grammar = form.grammar.map(|grammar| Arc::new(grammar.scale(weight)))
                    }
                }
                form
            }
            TreeShape::Inverse(body) => body.form()?.inverse(),
            TreeShape::Project(side, body) => body
                .form()
                .map(|form| Self { sides: [form.sides[side.index()]; 2], ..form.clone() })?,
            TreeShape::Compose(first, second) => {
                let (first, second) =
                    (first.form()?.settled(Side::Output)?, second.form()?.settled(Side::Input)?);
                let grammar = Some(Arc::new(first.grammar()?.compose(second.grammar()?)?));
                let yields = [first.yields[0].clone(), second.yields[1].clone()];
                Self {
                    grammar,
                    models: [first.models, second.models].concat(),
                    yields,
                    sides: Side::BOTH,
                }
            }
        })
    }

    /// The grammar is turned round, so that the machine's input stays the side that is parsed
    /// fastest.
    fn inverse(&self) -> Self {
        if self.sides[0] == self.sides[1] {
            return self.clone();
        }
        let ([source, target], grammar) =
            (self.yields.clone(), self.grammar.as_ref().map(|grammar| Arc::new(grammar.inverse())));
        Self { grammar, yields: [target, source], ..self.clone() }
    }

    /// A transducer's form with nothing left to do on one side.
    fn settled(&self, side: Side) -> Result<Self> {
        Ok(if self.yields[side.index()].is_none() {
            self.clone()
        } else {
            Self::plain(self.build()?, self.models.clone(), false)
        })
    }

    fn product(&self, side: Side, automaton: &Self) -> Result<Self> {
        if self.grammar.is_none() && automaton.grammar.is_some() {
            // This way round, a projection need not be multiplied out.
            return automaton.product(side, self);
        }
        // A projection's hidden side has to be multiplied out before it can weigh anything.
        let is_projection =
            automaton.grammar.as_ref().is_some_and(|grammar| !grammar.is_automaton());
        let automaton = &if is_projection {
            Self::plain(automaton.build()?, automaton.models.clone(), true)
        } else {
            automaton.clone()
        };
        let (own_side, mut form) = (self.sides[side.index()], self.clone());
        form.grammar = match (&self.grammar, &automaton.grammar) {
            (Some(machine), Some(other)) => {
                let offsets = if side == Side::Input {
                    [other.model_count, 0]
                } else {
                    [0, machine.model_count]
                };
                // Of two automata, the smaller is gone through rule by rule and the larger is
                // looked up in.
                Some(Arc::new(
                    match machine.is_automaton() && other.rules.len() * 4 < machine.rules.len() {
                        true => other.product(Side::Input, machine, [offsets[1], offsets[0]])?,
                        false => machine.product(own_side, other, offsets)?,
                    },
                ))
            }
            (either, or) => either.as_ref().or(or.as_ref()).cloned(),
        };
        form.models.splice(
            if side == Side::Input { 0..0 } else { self.models.len()..self.models.len() },
            automaton.models.clone(),
        );
        let own = &mut form.yields[own_side.index()];
        *own = own
            .iter()
            .chain(automaton.yields.iter().flatten())
            .cloned()
            .reduce(|first, second| first.compose(&second));
        Ok(form)
    }

    /// The grammar, before any `yields` restricts it.
    pub fn grammar(&self) -> Result<&Arc<Grammar<W>>> {
        self.grammar.as_ref().ok_or(Failure::BareYields)
    }

    /// The grammar's side that is this side of the machine.
    pub fn side(&self, side: Side) -> Side {
        self.sides[side.index()]
    }

    pub fn has_strings(&self, side: Side) -> bool {
        self.grammar.as_ref().is_some_and(|grammar| grammar.has_strings(self.side(side)))
    }

    pub fn has_yields(&self) -> bool {
        self.yields.iter().any(Option::is_some)
    }

    /// With another grammar, whose rules have the same origins.
    pub fn with_grammar(&self, grammar: Grammar<W>) -> Self {
        Self { grammar: Some(Arc::new(grammar)), ..self.clone() }
    }

    /// Only the derivations whose yield on one side is in an acceptor.
    pub fn restricted(&self, side: Side, acceptor: &StringMachine<W>) -> Result<Self> {
        self.product(side, TreeMachine::yields(acceptor)?.form()?)
    }

    /// A transducer without the acceptor of its output's yield, and that acceptor.
    pub fn split_language_model(&self) -> Option<(Self, StringMachine<W>)> {
        let mut rest = self.clone();
        let model = rest.yields[1].take().filter(|_| self.sides == Side::BOTH)?;
        Some((rest, model))
    }

    fn last_step(&self) -> Result<LastStep<W>> {
        let grammar = self.grammar()?.clone();
        Ok(match &self.yields {
            [source, None] => LastStep {
                grammar,
                lattice: source.as_ref().map(StringMachine::build).transpose()?,
                sides: self.sides,
            },
            [source, Some(target)] => {
                let inverse = match source {
                    Some(source) => {
                        Parses::deduce(&grammar, &*source.build()?)?.to_grammar()?.inverse()
                    }
                    None => grammar.inverse(),
                };
                LastStep {
                    grammar: Arc::new(inverse),
                    lattice: Some(target.build()?),
                    sides: self.sides.map(Side::other),
                }
            }
        })
    }

    /// The forest of all derivations, whose grammar may be turned round.
    pub fn parses(&self) -> Result<Parses<W>> {
        self.last_step()?.parses()
    }

    pub fn build(&self) -> Result<Arc<Grammar<W>>> {
        let step = self.last_step()?;
        step.facing(if step.lattice.is_none() {
            step.grammar.clone()
        } else {
            Arc::new(step.parses()?.to_grammar()?)
        })
    }

    /// Only the rules of derivations that weigh at least `threshold` times the best.
    pub fn prune(&self, threshold: &W) -> Result<Grammar<W>> {
        let step = self.last_step()?;
        let near = step
            .lattice
            .as_ref()
            .and_then(|lattice| chart::near_best(&step.grammar, lattice, -threshold.score()));
        let pruned = near.unwrap_or_else(|| step.parses())?.prune(threshold)?.to_grammar()?;
        step.facing(Arc::new(pruned))?.map_weights(|weight| Ok(weight.clone()))
    }

    pub fn total(&self) -> Result<W> {
        if W::SEMIRING.is_selective() {
            return Ok(self.select(Query::Best(1))?.pop().map_or_else(W::zero, |best| best.weight));
        }
        self.parses()?.forest.total()
    }

    pub fn select(&self, mut query: Query) -> Result<Vec<TreeDerivation<W>>> {
        let step = self.last_step()?;
        if let Query::Distinct { side, .. } = &mut query {
            *side = step.sides[side.index()];
        }
        let by_chart =
            step.lattice.as_ref().and_then(|lattice| chart::select(&step.grammar, lattice, query));
        let (mut derivations, models) = (
            by_chart.unwrap_or_else(|| step.parses()?.select(query))?,
            Arc::<[_]>::from(&self.models[..]),
        );
        derivations.iter_mut().for_each(|derivation| {
            (derivation.sides, derivation.models) = (step.sides, models.clone())
        });
        Ok(derivations)
    }
}

/// With the terms of nested sums in their place, so that `A + B + …` copies each rule once. A sum
/// that stands twice is opened only once.
fn flattened<W: Weight>(terms: &[TreeMachine<W>]) -> Vec<&TreeMachine<W>> {
    let (mut flat, mut opened, mut pending) =
        (Vec::new(), FxHashSet::default(), Vec::from_iter(terms.iter().rev()));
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

/// A grammar whose source is still to be parsed against a lattice, and its sides that are the input
/// and the output.
struct LastStep<W> {
    grammar: Arc<Grammar<W>>,
    lattice: Option<Arc<Transducer<W>>>,
    sides: [Side; 2],
}

impl<W: Weight> LastStep<W> {
    fn parses(&self) -> Result<Parses<W>> {
        self.lattice.as_ref().map_or_else(
            || Parses::all(&self.grammar),
            |lattice| Parses::deduce(&self.grammar, lattice),
        )
    }

    /// A grammar made from this step's, with the machine's input as its source and the output as
    /// its target.
    fn facing(&self, grammar: Arc<Grammar<W>>) -> Result<Arc<Grammar<W>>> {
        if self.sides == Side::BOTH || grammar.is_automaton() {
            return Ok(grammar);
        }
        let turned = grammar.with_sides(self.sides);
        if self.sides[0] == self.sides[1] && turned.has_parameters() {
            Err(Failure::NotRegular)
        } else {
            Ok(Arc::new(turned))
        }
    }
}
