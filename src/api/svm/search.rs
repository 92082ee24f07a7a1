//! Choosing a kernel and a value of C by cross-validation.

use super::train::{Problem, nothing_to_learn, unconverged};
use super::{Candidate, Measure, Scores, Svm, SvmOptions};
use crate::api::{Labelled, Result};
use crate::base::{Error, Groups, context, counted};
use crate::learn::svm::{Keep, Validation};
use crate::learn::vote;

/// How to compare kernels and values of C.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    /// The values of C to try, in place of that of `training`. The default is 0.1, 1 and 10.
    pub costs: Vec<f64>,
    /// The number of parts that the data is dealt into, each with the classes in proportion. The
    /// default is five.
    pub folds: usize,
    /// The seed that decides how the data is dealt.
    pub seed: u64,
    /// The measure to choose by. The default is accuracy, or RMSE.
    pub measure: Option<Measure>,
    /// Whether the best choice is then trained on all the data.
    pub trains_best: bool,
    /// Whether each record's held-out prediction under the best choice is kept.
    pub keeps_predictions: bool,
    /// The other settings of training.
    pub training: SvmOptions,
}

impl Default for CrossValidation {
    fn default() -> Self {
        let training = SvmOptions::default();
        Self {
            costs: vec![0.1, 1.0, 10.0],
            folds: 5,
            seed: 0,
            measure: None,
            trains_best: false,
            keeps_predictions: false,
            training,
        }
    }
}

/// How one kernel did with one value of C.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The name of the kernel.
    pub kernel: String,
    /// The value of C.
    pub cost: f64,
    /// The scores of all held-out predictions. The AUC is the mean of the folds'.
    pub scores: Scores,
}

/// The outcome of cross-validation.
#[non_exhaustive]
pub struct Search {
    /// The best trial, or the first of the best.
    pub best: Trial,
    /// That choice trained on all the data, if that was asked for.
    pub svm: Option<Svm>,
    /// What that choice made of each record while it was held out, if that was asked for.
    pub held_out: Option<HeldOut>,
}

/// The prediction for each record by the model that was trained on the other folds.
#[derive(Clone, Debug)]
pub struct HeldOut {
    classes: Vec<String>,
    /// The decision values of each record.
    values: Groups<f64>,
}

impl HeldOut {
    /// Returns a record's decision values, as [`Predictions`](super::Predictions) does. A record that
    /// was left out has none.
    ///
    /// # Panics
    /// There must be such a record.
    pub fn decisions(&self, record: usize) -> &[f64] {
        &self.values[record]
    }

    /// Returns the class that wins most of a record's decisions, if it has any. Regression has none.
    pub fn class(&self, record: usize) -> Option<&str> {
        if record >= self.values.len() || self.values[record].is_empty() {
            return None;
        }
        self.classes.get(vote(self.classes.len(), &self.values[record]).index()).map(String::as_str)
    }
}

impl CrossValidation {
    /// Tries each kernel with each value of C, and tells `report` of each trial as it ends.
    ///
    /// Each kernel's matrix is computed once for all folds and all values of C, if it fits the
    /// cache.
    pub fn run(
        &self,
        candidates: &[Candidate],
        examples: &Labelled,
        mut report: impl FnMut(&Trial) -> Result<()>,
    ) -> Result<Search> {
        let mut obstacle = nothing_to_learn(Candidate::first(candidates)?);
        let measure = self.checked_measure(examples)?;
        let all_parameters =
            self.costs.iter().map(|&cost| self.training.parameters(cost, examples));
        let all_parameters = all_parameters.collect::<Result<Vec<_>>>()?;
        let folds = examples.targets.folds(examples.members(), self.folds, self.seed);
        let mut best: Option<Trial> = None;
        let mut svm = None;
        let mut held_out = None;
        let keep = if self.keeps_predictions { Keep::Values } else { Keep::Scores };
        for candidate in candidates {
            let fits = self.folds * self.costs.len();
            let Some(mut problem) = Problem::new(candidate, examples, &self.training, fits)? else {
                context::warn(nothing_to_learn(candidate));
                continue;
            };
            let mut winner = None;
            for parameters in &all_parameters {
                let Some(Validation { scores, values, .. }) =
                    problem.cross_validate(&folds, parameters, keep)?
                else {
                    obstacle = unconverged(parameters.cost);
                    context::warn(format!("{} is left out: {obstacle}", candidate.name()));
                    continue;
                };
                if matches!(measure, Measure::Auc | Measure::Auprc) && scores.get(measure).is_none()
                {
                    return Err(Error::argument(format!(
                        "no fold holds two classes, so there is no {measure} to choose by"
                    ))
                    .with_hint("lower ⟦folds⟧"));
                }
                let trial =
                    Trial { kernel: candidate.name().into(), cost: parameters.cost, scores };
                report(&trial)?;
                if best.as_ref().is_none_or(|best| scores.beats(&best.scores, measure)) {
                    best = Some(trial);
                    winner = Some(parameters);
                    let classes = examples.classes.names().to_vec();
                    held_out = self.keeps_predictions.then_some(HeldOut { classes, values });
                }
            }
            // The best so far is trained now, while its matrix is at hand.
            if self.trains_best
                && let Some(parameters) = winner
            {
                svm = Some(problem.solve(parameters)?);
            }
        }
        best.map(|best| Search { best, svm, held_out }).ok_or(obstacle)
    }

    /// Checks the settings against the examples, and returns the measure to choose by.
    pub fn checked_measure(&self, examples: &Labelled) -> Result<Measure> {
        let records = examples.members().len();
        if self.folds < 2 || self.costs.is_empty() {
            return Err(Error::setting(
                "cross-validation needs at least two folds, and a value of C",
            ));
        } else if self.folds > records {
            let message =
                format!("{} cannot fill {} folds", counted(records, "record"), self.folds);
            return Err(Error::argument(message).with_hint("lower ⟦folds⟧"));
        }
        let [first, second] = examples.measures();
        match self.measure {
            None => Ok(first),
            Some(measure) if measure == first || measure == second => Ok(measure),
            Some(Measure::Auprc) if second == Measure::Auc => Ok(Measure::Auprc),
            Some(_) => {
                Err(Error::setting(format!("⟦by⟧ must be {first} or {second} for these labels")))
            }
        }
    }
}

impl Labelled {
    /// Lists the measures that predictions of these labels have.
    pub fn measures(&self) -> [Measure; 2] {
        Measure::for_classes(self.targets.class_count())
    }
}
