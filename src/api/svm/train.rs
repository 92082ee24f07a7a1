//! Training a support vector machine.

use super::{Candidate, Svm};
use crate::api::{Data, Labelled, Result};
use crate::base::context::{self, Meter};
use crate::base::{Error, ErrorKind, Failure, Groups};
use crate::kernel::Operand;
use crate::learn::svm::{self, Keep, Matrix, Parameters, Solver, Task, Validation};
use crate::machine::Machine;
use crate::symbol::Tokens;
use crate::weight::Real;

/// Probabilities are fitted to the held-out predictions of so many folds.
const CALIBRATION_FOLDS: usize = 5;

/// What an error in each class costs, as a factor of C.
#[derive(Clone, Debug)]
pub enum ClassWeights {
    /// These classes have these factors, and any other has one.
    Given(Vec<(String, f64)>),
    /// Each class has a factor in inverse proportion to its size.
    Balanced,
}

/// How to train a support vector machine. The defaults are LIBSVM's, but that the kernel is
/// normalized.
#[derive(Clone, Debug)]
pub struct SvmOptions {
    /// The cost C of an error in training. More fits the data more closely.
    pub cost: f64,
    /// Whether K(x, y) is divided by √(K(x, x) K(y, y)).
    pub normalize: bool,
    /// The factors of C for the classes.
    pub class_weights: ClassWeights,
    /// The error that costs nothing in regression.
    pub epsilon: f64,
    /// The solver stops when no condition of optimality is violated by more than this.
    pub tolerance: f64,
    /// The megabytes of the Gram matrix, or of feature vectors, that are held. What lies beyond that
    /// is computed when it is needed.
    pub cache_megabytes: f64,
    /// What to train on. By default it is whichever should be faster.
    pub solver: Option<Solver>,
    /// Whether a classifier also learns to give probabilities, which takes a cross-validation.
    pub probabilities: bool,
}

impl Default for SvmOptions {
    fn default() -> Self {
        let class_weights = ClassWeights::Given(Vec::new());
        Self {
            cost: 1.0,
            normalize: true,
            class_weights,
            epsilon: 0.1,
            tolerance: 0.001,
            cache_megabytes: 2_000.0,
            solver: None,
            probabilities: false,
        }
    }
}

impl SvmOptions {
    /// Returns what the solver needs, for one value of C.
    pub(super) fn parameters(&self, cost: f64, examples: &Labelled) -> Result<Parameters> {
        let require_positive = |name: &str, value: f64| {
            if value > 0.0 && value.is_finite() {
                return Ok(());
            }
            Err(Error::setting(format!("⟦{name}⟧ must be a number above zero, not {value}")))
        };
        require_positive("cost", cost)?;
        require_positive("tolerance", self.tolerance)?;
        require_positive("cache", self.cache_megabytes)?;
        if !(0.0..f64::INFINITY).contains(&self.epsilon) {
            return Err(Error::setting(format!(
                "⟦epsilon⟧ must be a number of at least zero, not {}",
                self.epsilon
            )));
        }
        if self.probabilities && examples.targets.class_count() == 0 {
            return Err(Error::setting(
                "⟦probabilities⟧ are for classes, and not for ⟦regression⟧",
            ));
        }
        let class_weights = match &self.class_weights {
            ClassWeights::Balanced => svm::ClassWeights::Balanced,
            ClassWeights::Given(given) => {
                let mut weights = vec![1.0; examples.classes.names().len()];
                for (label, weight) in given {
                    require_positive("class-weight", *weight)?;
                    weights[examples.classes.require(label)?.index()] = *weight;
                }
                svm::ClassWeights::Given(weights)
            }
        };
        Ok(Parameters {
            cost,
            class_weights,
            weights: examples.weights.clone(),
            epsilon: self.epsilon,
            tolerance: self.tolerance,
        })
    }
}

impl Svm {
    /// Trains a classifier or a regressor, as the labels say, with a kernel in the real semiring.
    pub fn train(kernel: &Machine, examples: &Labelled, options: &SvmOptions) -> Result<Self> {
        let candidate = Candidate::new("the kernel", kernel)?;
        let parameters = options.parameters(options.cost, examples)?;
        let mut problem = Problem::new(&candidate, examples, options, 1)?
            .ok_or_else(|| nothing_to_learn(&candidate))?;
        problem.solve(&parameters)
    }
}

/// One kernel's matrix on the examples, which serves any value of C and any part of them.
pub(super) struct Problem<'a> {
    candidate: &'a Candidate,
    examples: &'a Labelled,
    task: Task,
    has_probabilities: bool,
    operands: Vec<Operand<Real>>,
    matrix: Matrix,
}

impl<'a> Problem<'a> {
    /// Prepares the matrix for training so many models. There is no problem to solve if K(x, x) is
    /// zero for every record.
    pub fn new(
        candidate: &'a Candidate,
        examples: &'a Labelled,
        options: &SvmOptions,
        fits: usize,
    ) -> Result<Option<Self>> {
        let checked = candidate.check(examples.data())?;
        if checked.is_refuted {
            let name = candidate.name();
            context::warn(format!(
                "{name} is not PDS, so the solver may stop at a poor solution; `pds` shows why"
            ));
        }
        let operands = checked.operands;
        let task = Task {
            normalize: options.normalize,
            bytes: (options.cache_megabytes * 1e6) as usize,
            solver: options.solver,
            class_count: examples.targets.class_count(),
            fits: fits + if options.probabilities { CALIBRATION_FOLDS } else { 0 },
        };
        let matrix = prepare(candidate, &operands, task)?;
        let nulls = matrix.null_operands();
        if nulls.len() == operands.len() {
            return Ok(None);
        }
        let first = nulls.first().map(|&at| &examples.data().origins()[at]);
        Data::note_nulls(nulls.len(), "which the kernel cannot tell apart", first);
        Ok(Some(Self {
            candidate,
            examples,
            task,
            has_probabilities: options.probabilities,
            operands,
            matrix,
        }))
    }

    /// Changes to the rows of the matrix, if features were chosen only as the faster way. Returns
    /// whether it has.
    fn give_up_features(&mut self) -> Result<bool> {
        if self.task.solver.is_some() || matches!(self.matrix, Matrix::Rows(_)) {
            return Ok(false);
        }
        self.task.solver = Some(Solver::Matrix);
        self.matrix = prepare(self.candidate, &self.operands, self.task)?;
        Ok(true)
    }

    /// Predicts each fold from the others, unless the solver does not converge.
    pub fn cross_validate(
        &mut self,
        folds: &Groups<u32>,
        parameters: &Parameters,
        keep: Keep,
    ) -> Result<Option<Validation>> {
        let validation =
            svm::cross_validate(&self.matrix, &self.examples.targets, folds, parameters, keep)?;
        if !validation.has_converged && self.give_up_features()? {
            return self.cross_validate(folds, parameters, keep);
        }
        Ok(validation.has_converged.then_some(validation))
    }

    /// Trains on all the examples.
    pub fn solve(&mut self, parameters: &Parameters) -> Result<Svm> {
        let examples = self.examples;
        let fitted = svm::fit(&self.matrix, &examples.targets, &examples.members(), parameters)?;
        if !fitted.has_converged && self.give_up_features()? {
            return self.solve(parameters);
        }
        if !fitted.has_converged {
            return Err(unconverged(parameters.cost));
        }
        let mut sigmoids = Vec::new();
        if self.has_probabilities {
            let members = examples.members();
            let count = CALIBRATION_FOLDS.min(members.len());
            let held_out = self.cross_validate(
                &examples.targets.folds(members, count, 0),
                parameters,
                Keep::Values,
            )?;
            let held_out = held_out.ok_or_else(|| unconverged(parameters.cost))?;
            sigmoids = svm::fit_sigmoids(&examples.targets, &held_out.values);
        }
        let (model, indices) = svm::Svm {
            kernel: self.candidate.kernel.clone(),
            normalize: self.task.normalize,
            folds_case: examples.data().is_folded(),
            columns: examples.columns.clone(),
            classes: examples.classes.names().to_vec(),
            support: self.operands.clone(),
            decisions: fitted.decisions,
            sigmoids,
        }
        .trimmed();
        if model.support.is_empty() && !model.classes.is_empty() {
            context::warn(
                "the model predicts a constant, as the solver has stopped at once; \
                           lower ⟦tolerance⟧",
            );
        } else if model.support.is_empty() {
            context::warn(
                "the model predicts a constant, as all labels lie within the error that costs \
                 nothing; lower ⟦epsilon⟧",
            );
        }
        // A list of words shows how new data is to be cut, where the kernel does not say.
        let shown = if examples.data().has_words() { Tokens::Words } else { Tokens::Chars };
        let svm = Svm::new(model, self.candidate.machine().tokens.unwrap_or(shown));
        Ok(Svm { support_indices: Some(indices.into()), ..svm })
    }
}

/// Prepares a kernel's matrix, and reports the progress.
fn prepare(candidate: &Candidate, operands: &[Operand<Real>], task: Task) -> Result<Matrix> {
    let meter = Meter::start(operands.len());
    let matrix = Matrix::new(&candidate.kernel, operands, task, &|rows| meter.advance(rows));
    matrix.map_err(|failure| match failure {
        Failure::NoFeatures | Failure::NegativeFeature | Failure::Infinite(_)
            if task.solver == Some(Solver::Features) =>
        {
            Error::from(failure).with_hint("leave out ⟦solver⟧")
        }
        other => other.into(),
    })
}

/// Makes the error for a kernel that finds nothing in any record.
pub(super) fn nothing_to_learn(candidate: &Candidate) -> Error {
    Error::argument(format!(
        "K(x, x) is 0 for every record, so {} has nothing to learn from",
        candidate.name()
    ))
    .with_hint("the records may be shorter than its windows, or lack its symbols")
}

/// Makes the error for a solver that has not converged at some C.
pub(super) fn unconverged(cost: f64) -> Error {
    Error::new(
        ErrorKind::NoValue,
        format!("with C = {cost} the solver ran out of steps before it converged"),
    )
    .with_hint("normalize the kernel, lower C, or raise ⟦tolerance⟧")
}
