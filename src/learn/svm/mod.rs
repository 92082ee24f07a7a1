//! Support vector machines over any kernel: C-SVC, one class against another, and ε-SVR.

mod coordinates;
mod fit;
mod gradient;
mod implicit;
mod listed;
mod matrix;
mod predict;
mod problem;
mod rows;
mod sigmoid;
mod smo;
mod substitutions;

pub use fit::{ClassWeights, Keep, Parameters, Validation, cross_validate, fit, fit_sigmoids};
pub use matrix::{Matrix, Solver, Task};
pub use predict::Predictor;
use rows::Rows;
pub use sigmoid::{Sigmoid, probabilities};
pub use substitutions::Substitution;

use super::targets::class_pairs;
use crate::base::{Groups, Numbering, Result};
use crate::kernel::fold::{Folded, Purpose, Sums};
use crate::kernel::gram::Gram;
use crate::kernel::smoothing::own_values;
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

/// A function f(x) = bias + Σ coefficient · K(x, support vector).
#[derive(Clone, Debug)]
pub struct Decision {
    /// The constant term.
    pub bias: f64,
    /// The number of each support vector, with its coefficient.
    pub terms: Vec<(u32, f64)>,
}

/// The columns of a table that hold the records and their labels.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// The name of the column of records, in place of `sequence` or `text`.
    pub records: Option<String>,
    /// The name of the column of labels, in place of `label`.
    pub labels: Option<String>,
}

/// All that prediction needs.
pub struct Svm {
    /// The kernel K.
    pub kernel: Kernel<Real>,
    /// Whether K(x, y) is divided by √(K(x, x) K(y, y)).
    pub normalize: bool,
    /// Whether the training data was folded to upper case, as other data must then be.
    pub folds_case: bool,
    /// The columns that training was told to read its records and their labels from.
    pub columns: Columns,
    /// The names of the classes. Regression has none.
    pub classes: Vec<String>,
    /// The support vectors.
    pub support: Vec<Operand<Real>>,
    /// The decisions: one for each pair of classes, or one for regression.
    pub decisions: Vec<Decision>,
    /// What turns each decision into a probability, if the model has those.
    pub sigmoids: Vec<Sigmoid>,
}

/// A K(x, x) in this range has lost nothing to underflow or overflow.
const PLAIN: std::ops::Range<f64> = 1e-100..1e100;

/// Returns 1/√K(x, x) for each operand, or zero where K(x, x) is zero.
fn scales(kernel: &Kernel<Real>, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
    /// This many operands are prepared at once, which bounds the memory.
    const AT_ONCE: usize = 16_384;
    let mut scales = Vec::with_capacity(operands.len());
    for operands in operands.chunks(AT_ONCE) {
        let Some(values) = own_values(kernel, operands)? else {
            scales.extend(Gram::scales(kernel, operands)?);
            continue;
        };
        // The planner knows whether any other value is zero, or an error.
        let is_plain = |at: usize| PLAIN.contains(&values[at]);
        let doubtful =
            (0..operands.len()).filter(|&at| !is_plain(at)).map(|at| operands[at].clone());
        let mut settled = Gram::scales(kernel, &doubtful.collect::<Vec<_>>())?.into_iter();
        for (at, value) in values.iter().enumerate() {
            scales.extend(if is_plain(at) { Some(value.sqrt().recip()) } else { settled.next() });
        }
    }
    Ok(scales)
}

/// Returns the K(x, x) that has some scale.
fn own_value_of(scale: f64) -> f64 {
    if scale == 0.0 { 0.0 } else { scale.powi(-2) }
}

/// The part that one decision has in one sum.
struct Share {
    /// The number of the decision.
    decision: usize,
    /// The number of the sum.
    sum: u32,
    /// What the decision is multiplied by there.
    factor: f64,
}

impl Svm {
    /// Drops the operands that no decision uses, and gives the places that the others had.
    pub fn trimmed(mut self) -> (Self, Vec<usize>) {
        let mut used = Numbering::default();
        for decision in &mut self.decisions {
            for (vector, _) in &mut decision.terms {
                *vector = used.number(*vector);
            }
        }
        let support = used.keys().iter().map(|&at| self.support[at as usize].clone()).collect();
        (Self { support, ..self }, used.keys().iter().map(|&at| at as usize).collect())
    }

    /// Returns `count` sums of decisions, without their biases.
    fn sums(&self, count: usize, shares: &[Share]) -> Sums {
        let terms = shares.iter().flat_map(|&Share { decision, sum, factor }| {
            let terms = self.decisions[decision].terms.iter();
            terms.map(move |&(vector, coefficient)| (vector as usize, (sum, factor * coefficient)))
        });
        let coefficients = Groups::collect(self.support.len(), terms);
        Sums { operands: self.support.clone(), coefficients, count }
    }

    /// Returns one sum for each decision.
    fn decision_sums(&self) -> Sums {
        let whole = |decision: usize| Share { decision, sum: decision as u32, factor: 1.0 };
        let shares: Vec<Share> = (0..self.decisions.len()).map(whole).collect();
        self.sums(shares.len(), &shares)
    }

    /// Returns 1/√K(x, x) for each operand if the kernel is normalized, and otherwise one.
    fn scales(&self, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
        if self.normalize { scales(&self.kernel, operands) } else { Ok(vec![1.0; operands.len()]) }
    }

    /// Folds some sums, with the support vectors normalized if the kernel is.
    fn fold(&self, sums: &Sums, purpose: Purpose) -> Result<Folded> {
        let scales = self.scales(&self.support)?;
        Folded::new(&self.kernel, &sums.scaled(|at| scales[at]), purpose)
    }

    /// Folds one decision, without its bias and times `sign`, as the only sum.
    pub fn fold_decision(&self, decision: usize, sign: f64) -> Result<Folded> {
        let sums = self.sums(1, &[Share { decision, sum: 0, factor: sign }]);
        self.fold(&sums, Purpose::Inspection)
    }

    /// Folds one sum for each class: the mean of its decisions, each turned in its favour.
    /// Regression has the two sums −f and f.
    pub fn fold_classes(&self) -> Result<Folded> {
        let count = self.classes.len().max(2);
        let factor = 1.0 / (count - 1) as f64;
        let mut shares = Vec::new();
        for (decision, (first, second)) in class_pairs(count).enumerate() {
            shares.push(Share { decision, sum: first.0, factor: -factor });
            shares.push(Share { decision, sum: second.0, factor });
        }
        self.fold(&self.sums(count, &shares), Purpose::Inspection)
    }
}
