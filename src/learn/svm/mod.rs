//! Support vector machines over any kernel: C-SVC, one class against another, and ε-SVR.

mod fit;
mod predict;
mod rows;

pub use fit::{ClassWeights, Parameters, cross_validate, fit};
pub use predict::Predictor;
pub use rows::Rows;

use super::targets::{ClassId, class_pairs};
use crate::base::{Groups, Numbering, Result};
use crate::kernel::fold::{Folded, Purpose, Sums};
use crate::kernel::gram::Gram;
use crate::kernel::{Kernel, Operand};
use crate::weight::Real;

/// f(x) = bias + Σ coefficient · K(x, support vector).
#[derive(Clone, Debug)]
pub struct Decision {
    pub bias: f64,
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
    pub kernel: Kernel<Real>,
    pub normalize: bool,
    /// Whether the training data was folded to upper case, as other data must then be.
    pub folds_case: bool,
    /// The columns that training was told to read its records and their labels from.
    pub columns: Columns,
    /// Empty for regression.
    pub classes: Vec<String>,
    pub support: Vec<Operand<Real>>,
    /// One for each pair of classes, or one for regression.
    pub decisions: Vec<Decision>,
}

impl Svm {
    /// Drops the operands that no decision uses.
    pub fn trimmed(mut self) -> Self {
        let mut used = Numbering::default();
        self.decisions
            .iter_mut()
            .flat_map(|decision| &mut decision.terms)
            .for_each(|(at, _)| *at = used.number(*at));
        Self {
            support: used.keys().iter().map(|&at| self.support[at as usize].clone()).collect(),
            ..self
        }
    }

    /// `targets` gives the sums that a decision goes into, and its sign there.
    fn sums<T: Iterator<Item = (u32, f64)> + Clone>(
        &self,
        count: usize,
        targets: impl Fn(usize) -> T + Clone,
    ) -> Sums {
        let terms = self.decisions.iter().enumerate().flat_map(move |(at, decision)| {
            targets(at).flat_map(move |(sum, sign)| {
                decision.terms.iter().map(move |&(vector, a)| (vector as usize, (sum, sign * a)))
            })
        });
        Sums {
            operands: self.support.clone(),
            coefficients: Groups::collect(self.support.len(), terms),
            count,
        }
    }

    fn decision_sums(&self) -> Sums {
        self.sums(self.decisions.len(), |at| std::iter::once((at as u32, 1.0)))
    }

    /// 1/√K(x, x) for each operand if the kernel is normalized, and otherwise one.
    fn scales(&self, operands: &[Operand<Real>]) -> Result<Vec<f64>> {
        if self.normalize {
            Gram::scales(&self.kernel, operands)
        } else {
            Ok(vec![1.0; operands.len()])
        }
    }

    fn fold(&self, sums: &Sums, purpose: Purpose) -> Result<Folded> {
        let scales = self.scales(&self.support)?;
        Folded::new(&self.kernel, &sums.scaled(|at| scales[at]), purpose)
    }

    /// One decision, without its bias, as the only sum of a fold.
    pub fn fold_decision(&self, decision: usize, sign: f64) -> Result<Folded> {
        self.fold(
            &self.sums(1, |at| (at == decision).then_some((0, sign)).into_iter()),
            Purpose::Inspection,
        )
    }

    /// One sum for each class: the mean of its decisions, each turned in its favour. Regression has
    /// the two sums −f and f.
    pub fn fold_classes(&self) -> Result<Folded> {
        let count = self.classes.len().max(2);
        let (pairs, share): (Vec<(ClassId, ClassId)>, _) =
            (class_pairs(count).collect(), 1.0 / (count - 1) as f64);
        self.fold(
            &self.sums(count, |at| [(pairs[at].0.0, -share), (pairs[at].1.0, share)].into_iter()),
            Purpose::Inspection,
        )
    }
}
