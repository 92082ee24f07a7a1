//! What a support vector machine has learnt, if its kernel has finitely many features.

use super::Svm;
use crate::api::Result;
use crate::api::data::Classes;
use crate::base::{Error, Failure};
use crate::learn::pair_index;
use crate::machine::Machine;

/// A feature that speaks for a class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeavyFeature {
    /// The class, or for regression `higher` or `lower`.
    pub class: String,
    /// What the kernel writes for the feature.
    pub name: String,
    /// What multiplies its value in the decision before normalizing, on average over the pairs of
    /// its class.
    pub weight: f64,
    /// The term that it belongs to, counting from one, if the kernel is a sum of several.
    pub term: Option<usize>,
}

/// One decision as an acceptor A. The decision value of x is A(x), divided by √K(x, x) if the model
/// is normalized, plus the bias.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fold {
    /// The acceptor.
    pub acceptor: Machine,
    /// The bias.
    pub bias: f64,
}

fn unfoldable(failure: Failure) -> Error {
    match failure {
        Failure::NoFeatures | Failure::Infinite(_) => {
            Error::from(failure).with_hint("predicting works all the same")
        }
        other => other.into(),
    }
}

impl Svm {
    /// Lists up to `count` of the features that weigh most for each class, starting with the
    /// positive class.
    pub fn features(&self, count: usize) -> Result<Vec<HeavyFeature>> {
        let folded = self.model.fold_classes().map_err(unfoldable)?;
        let directions = ["lower".to_owned(), "higher".to_owned()];
        let classes = if self.classes().is_empty() { &directions } else { self.classes() };
        let mut heaviest = Vec::new();
        for (sum, class) in classes.iter().enumerate().rev() {
            let terms = folded.heaviest(sum, count);
            let is_sum = terms.len() > 1;
            let mut own = Vec::new();
            for (term, features) in (1..).zip(terms) {
                for feature in features {
                    let term = is_sum.then_some(term);
                    own.push(HeavyFeature {
                        class: class.clone(),
                        name: feature.name,
                        weight: feature.weight,
                        term,
                    });
                }
            }
            own.sort_by(|first, second| second.weight.total_cmp(&first.weight));
            heaviest.extend(own.into_iter().take(count));
        }
        Ok(heaviest)
    }

    /// Folds the decision between a negative and a positive class into one acceptor.
    ///
    /// The classes must be named only if there are more than two.
    pub fn fold(&self, between: Option<(&str, &str)>) -> Result<Fold> {
        let classes = Classes::new(self.classes(), None);
        let mut decision = 0;
        let mut sign = 1.0;
        if let Some((negative, positive)) = between {
            let negative = classes.require(negative)?;
            let positive = classes.require(positive)?;
            if negative == positive {
                return Err(Error::setting("⟦classes⟧ takes two different classes"));
            }
            decision = pair_index(self.classes().len(), negative, positive);
            sign = if negative < positive { 1.0 } else { -1.0 };
        } else if self.model.decisions.len() > 1 {
            return Err(Error::setting(format!(
                "name two of the classes with ⟦classes A,B⟧; they are {classes}"
            )));
        }
        let folded = self
            .model
            .fold_decision(decision, sign)
            .and_then(|folded| folded.automaton(0)?.build());
        let acceptor = Machine::new(
            crate::strings::StringMachine::from(folded.map_err(unfoldable)?).into(),
            Some(self.tokens),
        );
        Ok(Fold { acceptor, bias: sign * self.model.decisions[decision].bias })
    }
}
