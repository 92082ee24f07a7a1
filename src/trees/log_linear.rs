//! A tree machine as a log-linear model: the logarithm of a derivation's weight is Σ λᵢ hᵢ.
//!
//! A grammar may keep the *features* hᵢ of its rules apart, each with its λ. Any other grammar is one
//! feature, the logarithm of its share of the weight, and so is each string language model.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Grammar, Names, NonterminalId, Rule, RuleId, TreeDerivation, TreeMachine, TreeShape};
use crate::base::{Failure, Groups, Result, deep};
use crate::strings::{Side, StringMachine};
use crate::weight::{Weight, from_score};

/// The name of the feature of a string language model.
const LANGUAGE_MODEL: &str = "LM";

/// The name of the one feature of a grammar that has none of its own.
const WHOLE_MODEL: &str = "Model";

/// The value of a feature for a rule. A large grammar has many, so it is packed.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub struct FeatureValue {
    /// The position of the feature among those of the grammar.
    pub feature: u32,
    /// The value, which is not zero.
    pub value: f64,
}

/// The features of a grammar's rules.
#[derive(Clone, Debug)]
pub struct Features {
    /// The name of each feature.
    pub names: Vec<String>,
    /// The λ of each feature.
    pub lambdas: Vec<f64>,
    /// The values of each rule.
    pub values: Arc<Groups<FeatureValue>>,
}

impl Features {
    /// Returns the logarithm of a rule's weight.
    fn score(&self, rule: RuleId) -> f64 {
        let values = self.values[rule.index()].iter();
        values.map(|own| self.lambdas[own.feature as usize] * own.value).sum()
    }

    /// Returns the same values, with each λ times a factor.
    pub(super) fn scaled(&self, factor: f64) -> Self {
        Self {
            lambdas: self.lambdas.iter().map(|lambda| lambda * factor).collect(),
            ..self.clone()
        }
    }
}

impl<W: Weight> Grammar<W> {
    /// Returns the grammar with one start, whose rules get their weights from their features.
    pub fn log_linear(
        names: impl Into<Names>,
        start: NonterminalId,
        mut rules: Vec<Rule<W>>,
        features: Features,
    ) -> Result<Self> {
        for (at, rule) in rules.iter_mut().enumerate() {
            rule.weight = from_score(features.score(RuleId::at(at)))?;
        }
        Ok(Self::new(names, vec![(start, W::one())], rules).with_features(Some(features)))
    }

    /// Returns the grammar with features, if they are for just its rules and all of its weight.
    pub fn with_features(mut self, features: Option<Features>) -> Self {
        let fits = |own: &Features| own.values.len() == self.rules.len() && !own.names.is_empty();
        self.features = features.filter(|own| fits(own) && self.has_plain_start());
        self
    }
}

/// An operand that has features.
enum Part<W> {
    /// A grammar, as the derivations of the machine know it.
    Model(Arc<Grammar<W>>),
    /// The acceptor that weighs the yield of the output, before it is raised to its λ.
    LanguageModel(StringMachine<W>),
}

/// An operand with its place among the features of the whole.
struct PlacedPart<W> {
    /// The identity of its expression.
    identity: usize,
    /// What it is.
    part: Part<W>,
    /// The position of its first feature.
    first: usize,
}

/// The features of a whole machine.
pub struct LogLinear<W> {
    /// The machine, with its own λs.
    machine: TreeMachine<W>,
    /// The operands that have features, in the order of the expression.
    parts: Vec<PlacedPart<W>>,
    /// The name of each feature. No two are the same.
    pub names: Vec<String>,
    /// The λ of each feature.
    pub lambdas: Vec<f64>,
}

/// Gives the replacement for an operand that has features, if it is to have one.
type Replace<'a, W> = &'a mut dyn FnMut(&TreeMachine<W>) -> Result<Option<TreeMachine<W>>>;

impl<W: Weight> LogLinear<W> {
    /// Finds the features of a machine, in the order of its expression.
    pub fn of(machine: &TreeMachine<W>) -> Result<Self> {
        let mut all = Self {
            machine: machine.clone(),
            parts: Vec::new(),
            names: Vec::new(),
            lambdas: Vec::new(),
        };
        let mut taken = FxHashMap::default();
        let mut add = |operand: &TreeMachine<W>| all.add(operand, &mut taken).map(|()| None);
        replaced(machine, Place::Top, &mut add, &mut FxHashMap::default())?;
        Ok(all)
    }

    /// Adds the features of an operand. `taken` says how often each name has been used.
    fn add(
        &mut self,
        operand: &TreeMachine<W>,
        taken: &mut FxHashMap<String, usize>,
    ) -> Result<()> {
        let first = self.names.len();
        let mut push = |name: &str, lambda: f64| {
            let uses = taken.entry(name.into()).or_default();
            *uses += 1;
            self.names.push(if *uses == 1 { name.into() } else { format!("{name}_{uses}") });
            self.lambdas.push(lambda);
        };
        let part = match operand.shape() {
            TreeShape::Yields(acceptor) => {
                push(LANGUAGE_MODEL, 1.0);
                Part::LanguageModel(acceptor.clone())
            }
            TreeShape::RaisedYields(acceptor, lambda) => {
                push(LANGUAGE_MODEL, *lambda);
                Part::LanguageModel(acceptor.clone())
            }
            _ => {
                let model = operand.form()?.grammar()?.clone();
                match &model.features {
                    Some(own) => {
                        for (name, &lambda) in own.names.iter().zip(&own.lambdas) {
                            push(name, lambda);
                        }
                    }
                    None => push(WHOLE_MODEL, 1.0),
                }
                Part::Model(model)
            }
        };
        self.parts.push(PlacedPart { identity: operand.identity(), part, first });
        Ok(())
    }

    /// Tells whether a feature is that of a language model, whose λ cannot be negative.
    pub fn is_language_model(&self, feature: usize) -> bool {
        self.parts
            .iter()
            .any(|own| own.first == feature && matches!(own.part, Part::LanguageModel(_)))
    }

    /// Returns the machine with another λ for each feature.
    pub fn with_lambdas(&self, lambdas: &[f64]) -> Result<TreeMachine<W>> {
        debug_assert_eq!(lambdas.len(), self.lambdas.len());
        let mut replace = |operand: &TreeMachine<W>| {
            let found = self.parts.iter().find(|own| own.identity == operand.identity());
            let Some(PlacedPart { part, first, .. }) = found else { return Ok(None) };
            Ok(Some(match part {
                Part::LanguageModel(_) if lambdas[*first] < 0.0 => {
                    return Err(Failure::NegativeExponent(lambdas[*first].to_string()));
                }
                Part::LanguageModel(acceptor) => {
                    TreeShape::RaisedYields(acceptor.clone(), lambdas[*first]).into()
                }
                Part::Model(model) => reweighed(model, &lambdas[*first..])?.into(),
            }))
        };
        replaced(&self.machine, Place::Top, &mut replace, &mut FxHashMap::default())
    }

    /// Returns the value of each feature for one of the machine's derivations.
    pub fn values(&self, derivation: &TreeDerivation<W>) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.names.len()];
        for PlacedPart { part, first, .. } in &self.parts {
            match part {
                Part::LanguageModel(acceptor) => {
                    let words = derivation.tree(Side::Output).leaves();
                    let best = acceptor.best_weights_of(&words, 1)?.pop();
                    values[*first] = best.unwrap_or_else(W::zero).score();
                }
                Part::Model(model) => {
                    for rule in derivation.rules_from(model) {
                        let Some(features) = &model.features else {
                            values[*first] += model.rule(rule).weight.score();
                            continue;
                        };
                        for own in &features.values[rule.index()] {
                            values[first + own.feature as usize] += own.value;
                        }
                    }
                }
            }
        }
        Ok(values)
    }
}

/// Returns a grammar with the first few of some λs for its features.
fn reweighed<W: Weight>(model: &Grammar<W>, lambdas: &[f64]) -> Result<Grammar<W>> {
    let with_start;
    let mut model = model;
    if !model.has_plain_start() {
        with_start = model.with_one_start();
        model = &with_start;
    }
    let mut features = match &model.features {
        Some(features) => features.clone(),
        None if model.rules.iter().any(|rule| rule.weight.is_negative()) => {
            return Err(Failure::NegativeRank);
        }
        None => {
            let own = |rule: &Rule<W>| [FeatureValue { feature: 0, value: rule.weight.score() }];
            let values = Arc::new(model.rules.iter().map(own).collect());
            Features { names: vec![WHOLE_MODEL.into()], lambdas: Vec::new(), values }
        }
    };
    features.lambdas = lambdas[..features.names.len()].to_vec();
    let start = model.starts[0].0;
    let grammar = Grammar::log_linear(model.names.clone(), start, model.rules.clone(), features)?;
    Ok(grammar.written_as(model.written))
}

/// Where an operand stands, which decides whether a `yields` is a language model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// Its output is that of the whole machine.
    Top,
    /// It weighs that output.
    OnOutput,
    /// It stands anywhere else.
    Inside,
}

/// Returns an expression with some of its operands replaced. `done` holds the subexpressions so far,
/// which may be shared.
fn replaced<W: Weight>(
    machine: &TreeMachine<W>,
    place: Place,
    replace: Replace<W>,
    done: &mut FxHashMap<usize, TreeMachine<W>>,
) -> Result<TreeMachine<W>> {
    if let Some(known) = done.get(&machine.identity()) {
        return Ok(known.clone());
    }
    let result = match machine.shape() {
        TreeShape::Yields(_) | TreeShape::RaisedYields(..) if place != Place::OnOutput => {
            return Ok(machine.clone());
        }
        TreeShape::Leaf(_) | TreeShape::Yields(_) | TreeShape::RaisedYields(..) => {
            replace(machine)?.unwrap_or_else(|| machine.clone())
        }
        TreeShape::Product(body, side, automaton) => {
            let weighs_output =
                place == Place::OnOutput || (place == Place::Top && *side == Side::Output);
            let beside = if weighs_output { Place::OnOutput } else { Place::Inside };
            let body = deep(|| replaced(body, place, replace, done))?;
            let automaton = deep(|| replaced(automaton, beside, replace, done))?;
            TreeShape::Product(body, *side, automaton).into()
        }
        other => {
            let below = if matches!(other, TreeShape::Scale(..)) { place } else { Place::Inside };
            other.map(|operand| deep(|| replaced(operand, below, replace, done)))?.into()
        }
    };
    done.insert(machine.identity(), result.clone());
    Ok(result)
}
