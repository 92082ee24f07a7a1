//! Decision values, batch by batch: from the folded model where that is faster, and else from the support vectors.

use std::cell::LazyCell;

use super::Svm;
use crate::base::{Error, Result};
use crate::kernel::Operand;
use crate::kernel::fold::{Folded, Purpose, Sums};
use crate::kernel::gram::{Data, Gram, Options};
use crate::weight::Real;

pub struct Predictor<'a> {
    svm: &'a Svm,
    sums: Sums,
    folded: Option<Folded>,
}

impl<'a> Predictor<'a> {
    /// The choice depends on the model alone, so the values do not depend on how much data there is.
    pub fn new(svm: &'a Svm, may_fold: bool) -> Self {
        let sums = svm.decision_sums();
        let unfolded = LazyCell::new(|| {
            let (data, count) = (Data::new(svm.support.clone(), Some(svm.support.clone())), svm.support.len() as f64);
            Gram::explain(&svm.kernel, &data, Options::default()).map_or(0.0, |explanation| explanation.cost() / count)
                + sums.coefficients.items().len() as f64
        });
        let folded = (may_fold && !svm.support.is_empty())
            .then(|| svm.fold(&sums, Purpose::Speed(&|| *unfolded)).ok())
            .flatten();
        Self { svm, sums, folded }
    }

    pub fn is_folded(&self) -> bool {
        self.folded.is_some()
    }

    /// The values of each operand in turn and, under normalizing, the operands whose K(x, x) is zero.
    pub fn decide(&mut self, operands: Vec<Operand<Real>>) -> Result<(Vec<f64>, Vec<usize>)> {
        let by_fold = |folded: &mut Folded| {
            let (mut values, scales) = (folded.sums(&operands)?, self.svm.scales(&operands)?);
            values
                .chunks_mut(self.sums.count)
                .zip(&scales)
                .for_each(|(values, scale)| values.iter_mut().for_each(|value| *value *= scale));
            let nulls = (0..scales.len()).filter(|&at| scales[at] == 0.0).collect();
            if values.iter().all(|value| value.is_finite()) { Ok((values, nulls)) } else { Err(Error::Overflow) }
        };
        let (mut values, nulls) = match self.folded.as_mut().map(by_fold) {
            Some(Ok(found)) => found,
            _ => self.by_support(operands)?,
        };
        values.iter_mut().zip(self.svm.decisions.iter().cycle()).for_each(|(value, decision)| *value += decision.bias);
        Ok((values, nulls))
    }

    fn by_support(&self, operands: Vec<Operand<Real>>) -> Result<(Vec<f64>, Vec<usize>)> {
        let (height, width, sums) = (operands.len(), self.svm.support.len(), &self.sums);
        if width == 0 {
            return Ok((vec![0.0; height * sums.count], Vec::new()));
        }
        let options = Options { normalize: self.svm.normalize, ..Options::default() };
        let gram = Gram::new(&self.svm.kernel, &Data::new(operands, Some(self.svm.support.clone())), options)?;
        let encode = |_, strip: &[f64], totals: &mut Vec<f64>| {
            *totals = vec![0.0; strip.len() / width * sums.count];
            for (row, totals) in strip.chunks(width).zip(totals.chunks_mut(sums.count)) {
                row.iter().enumerate().for_each(|(vector, &value)| sums.add(vector, value, totals));
            }
        };
        let mut values = Vec::new();
        gram.stream(0..height, encode, |_, totals| {
            values.extend_from_slice(totals);
            Ok::<_, Error>(())
        })?;
        Ok((values, gram.null_operands.iter().filter_map(|at| at.checked_sub(width)).collect()))
    }
}
