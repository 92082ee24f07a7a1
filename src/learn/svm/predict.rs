//! Decision values, batch by batch: from the folded model where that is faster, and else from the
//! support vectors. A very long record is taken in pieces, where the kernel allows that.

use std::cell::LazyCell;
use std::sync::Arc;

use super::Svm;
use crate::base::{Failure, Result, limits};
use crate::kernel::Operand;
use crate::kernel::fold::{Folded, Purpose, Sums};
use crate::kernel::gram::{Data, Gram, Options, Piece, TinyEntries};
use crate::weight::Real;

/// This many pieces of a long record are held at once.
const PIECES_AT_ONCE: usize = 64;

/// A model made ready for records.
pub struct Predictor {
    /// The model.
    svm: Arc<Svm>,
    /// Its decisions, without their biases.
    sums: Sums,
    /// The same sums as weights of features, if that is faster.
    folded: Option<Folded>,
}

/// What the model makes of some records, before the biases.
#[derive(Default)]
struct Scores {
    /// The values of each record in turn.
    values: Vec<f64>,
    /// Under normalizing, the records whose K(x, x) is zero.
    nulls: Vec<usize>,
}

impl Scores {
    /// Adds the scores of later records, each of which has `width` values.
    fn append(&mut self, later: Self, width: usize) {
        let first = self.values.len() / width;
        self.nulls.extend(later.nulls.iter().map(|at| first + at));
        self.values.extend(later.values);
    }

    /// Multiplies the values of each record by its scale.
    fn scaled(mut values: Vec<f64>, scales: &[f64], width: usize) -> Result<Self> {
        for (values, scale) in values.chunks_mut(width).zip(scales) {
            for value in values {
                *value *= scale;
            }
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Failure::Overflow);
        }
        Ok(Self { values, nulls: (0..scales.len()).filter(|&at| scales[at] == 0.0).collect() })
    }
}

impl Predictor {
    /// Prepares to compare each record with the support vectors.
    pub fn unfolded(svm: Arc<Svm>) -> Self {
        Self { sums: svm.decision_sums(), svm, folded: None }
    }

    /// Folds the model if that is faster. The choice depends on the model alone, so the values do
    /// not depend on how much data there is.
    pub fn folded(svm: Arc<Svm>) -> Self {
        let sums = svm.decision_sums();
        let unfolded = LazyCell::new(|| {
            let data = Data::new(svm.support.clone(), Some(svm.support.clone()));
            let cost = Gram::explain(&svm.kernel, &data, Options::default())
                .map_or(0.0, |plan| plan.cost());
            cost / svm.support.len() as f64 + sums.coefficients.items().len() as f64
        });
        let mut folded = None;
        if !svm.support.is_empty() {
            folded = svm.fold(&sums, Purpose::Speed(&|| *unfolded)).ok();
        }
        Self { svm, sums, folded }
    }

    /// Returns the model.
    pub(super) fn svm(&self) -> &Svm {
        &self.svm
    }

    /// Tells whether records are scored without the support vectors.
    pub fn is_folded(&self) -> bool {
        self.folded.is_some()
    }

    /// Gives the values of each operand in turn and, under normalizing, the operands whose K(x, x)
    /// is zero.
    pub fn decide(&mut self, operands: Vec<Operand<Real>>) -> Result<(Vec<f64>, Vec<usize>)> {
        let width = self.sums.count;
        let mut scores = Scores::default();
        let mut waiting = Vec::new();
        for operand in operands {
            match self.svm.kernel.pieces(&operand, &self.svm.support)? {
                Some(pieces) => {
                    scores.append(self.of_wholes(std::mem::take(&mut waiting))?, width);
                    scores.append(self.of_pieces(operand, &pieces)?, width);
                }
                None => waiting.push(operand),
            }
        }
        scores.append(self.of_wholes(waiting)?, width);
        for (value, decision) in scores.values.iter_mut().zip(self.svm.decisions.iter().cycle()) {
            *value += decision.bias;
        }
        Ok((scores.values, scores.nulls))
    }

    /// Scores whole records. The support vectors can do whatever the fold cannot, and they meet any
    /// real fault again.
    fn of_wholes(&mut self, operands: Vec<Operand<Real>>) -> Result<Scores> {
        if operands.is_empty() {
            return Ok(Scores::default());
        }
        if let Some(folded) = &mut self.folded
            && let Ok(values) = folded.sums(&operands)
            && let Ok(scales) = self.svm.scales(&operands)
            && let Ok(scores) = Scores::scaled(values, &scales, self.sums.count)
        {
            return Ok(scores);
        }
        limits::proceed()?;
        let options = Options { normalize: self.svm.normalize, ..Options::default() };
        self.by_support(operands, &self.sums, options)
    }

    /// Scores one long string. Its pieces are summed before it is normalized as a whole.
    fn of_pieces(&mut self, operand: Operand<Real>, pieces: &[Piece]) -> Result<Scores> {
        let string = operand.as_string().unwrap_or_default();
        let width = self.sums.count;
        let mut totals = vec![0.0; width];
        for pieces in pieces.chunks(PIECES_AT_ONCE) {
            limits::proceed()?;
            let parts: Vec<_> = pieces
                .iter()
                .map(|piece| Operand::String(string[piece.range.clone()].into()))
                .collect();
            let values = self.unnormalized(parts)?;
            for (piece, values) in pieces.iter().zip(values.chunks(width)) {
                for (total, value) in totals.iter_mut().zip(values) {
                    *total += piece.sign * value;
                }
            }
        }
        Scores::scaled(totals, &self.svm.scales(std::slice::from_ref(&operand))?, width)
    }

    /// Gives the sums of each operand in turn, before they are divided by the root of its K(x, x).
    pub(super) fn unnormalized(&mut self, operands: Vec<Operand<Real>>) -> Result<Vec<f64>> {
        if let Some(Ok(values)) = self.folded.as_mut().map(|folded| folded.sums(&operands)) {
            return Ok(values);
        }
        let support_scales = self.svm.scales(&self.svm.support)?;
        let sums = self.sums.scaled(|at| support_scales[at]);
        Ok(self.by_support(operands, &sums, Options::default())?.values)
    }

    /// Computes the sums from the matrix of the operands against the support vectors.
    fn by_support(
        &self,
        operands: Vec<Operand<Real>>,
        sums: &Sums,
        options: Options,
    ) -> Result<Scores> {
        let height = operands.len();
        let width = self.svm.support.len();
        if width == 0 {
            return Ok(Scores { values: vec![0.0; height * sums.count], nulls: Vec::new() });
        }
        let options = Options { tiny_entries: TinyEntries::Negligible, ..options };
        let data = Data::new(operands, Some(self.svm.support.clone()));
        let gram = Gram::new(&self.svm.kernel, &data, options)?;

        let encode = |_, strip: &[f64], totals: &mut Vec<f64>| {
            *totals = vec![0.0; strip.len() / width * sums.count];
            for (row, totals) in strip.chunks(width).zip(totals.chunks_mut(sums.count)) {
                for (vector, &value) in row.iter().enumerate() {
                    sums.add(vector, value, totals);
                }
            }
        };
        let mut values = Vec::new();
        gram.stream(0..height, encode, |_, totals| {
            values.extend_from_slice(totals);
            Ok::<_, Failure>(())
        })?;
        Ok(Scores {
            values,
            nulls: gram.null_operands.iter().filter_map(|at| at.checked_sub(width)).collect(),
        })
    }
}
