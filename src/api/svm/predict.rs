//! Predicting with a support vector machine, for a list of records or for files as they arrive.

use std::path::{Path, PathBuf};

use super::judge::Judge;
use super::{Evaluation, Svm};
use crate::api::data::{Classes, Reading, Training, classes_of};
use crate::api::{Case, Data, DataOptions, LabelSource, Origin, Result, Source};
use crate::base::Error;
use crate::format::file;
use crate::kernel::Operand;
use crate::learn::{svm, vote};
use crate::weight::Real;

/// So many decision values are held at once while files are streamed.
const MOST_VALUES: usize = 1 << 22;
/// A batch is large enough that preparing the support vectors once for each costs little.
const BATCH_BYTES: usize = 2 << 20;

/// A support vector machine that is prepared once, and then predicts any number of records.
pub struct Predictor {
    svm: Svm,
    prepared: svm::Predictor,
    /// The files that have been streamed.
    files: Vec<PathBuf>,
}

/// What a model makes of some records.
pub struct Predictions {
    svm: Svm,
    /// The decision values of each record in turn.
    values: Vec<f64>,
    /// The records whose K(x, x) is zero, if the kernel is normalized.
    nulls: Vec<usize>,
}

impl Predictions {
    /// Returns the number of records.
    pub fn len(&self) -> usize {
        self.values.len() / self.svm.model.decisions.len()
    }

    /// Tells whether there is no record.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Returns a record's decision values, or for regression its one prediction.
    ///
    /// With classes a, b and c they are for (a, b), (a, c) and (b, c), and positive for the later
    /// of each pair.
    ///
    /// # Panics
    /// There must be such a record.
    pub fn decisions(&self, record: usize) -> &[f64] {
        let width = self.svm.model.decisions.len();
        &self.values[record * width..][..width]
    }

    /// Returns the class that wins most of a record's decisions. Regression has none, and nor
    /// has a record past the last.
    pub fn class(&self, record: usize) -> Option<&str> {
        if record >= self.len() {
            return None;
        }
        let classes = self.svm.classes();
        classes.get(vote(classes.len(), self.decisions(record)).index()).map(String::as_str)
    }
}

impl Svm {
    /// Reads records to predict, with the columns and the letter case of its training data.
    pub fn read(&self, path: &Path, options: &DataOptions) -> Result<Data> {
        let kernel = self.kernel();
        let preferred_columns = self.model.columns.clone();
        let reading = Reading { kernel: &kernel, options, preferred_columns, batch_bytes: None };
        let training = Training::new(&self.model, self.tokens, options.case);
        let mut data = Data::default();
        reading.batches(path, &mut |whole| {
            let folds = training.folds(whole.holds_sequences);
            data = reading.cut(whole, folds);
            Ok(())
        })?;
        Ok(data)
    }

    /// Prepares it for predicting. Its support vectors are folded into weights of features, where
    /// that is faster.
    pub fn predictor(&self) -> Predictor {
        Predictor {
            svm: self.clone(),
            prepared: svm::Predictor::folded(self.model.clone()),
            files: Vec::new(),
        }
    }

    /// Prepares it for predicting by comparing each record with the support vectors.
    pub fn unfolded_predictor(&self) -> Predictor {
        Predictor {
            svm: self.clone(),
            prepared: svm::Predictor::unfolded(self.model.clone()),
            files: Vec::new(),
        }
    }
}

impl Predictor {
    /// Tells whether records are scored without the support vectors.
    pub fn is_folded(&self) -> bool {
        self.prepared.is_folded()
    }

    /// Lists the files that have been streamed, which an output must not replace.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Predicts some records. They are folded to upper case if the training data was.
    pub fn predict(&mut self, data: &Data) -> Result<Predictions> {
        let model = &self.svm.model;
        let data =
            if model.folds_case && data.case() != Some(Case::Keep) { &data.folded() } else { data };
        // A list was spelt by its maker, and is taken as it is.
        if !data.files().is_empty() {
            Training::new(model, self.svm.tokens, data.case()).check(data)?;
        }
        let predictions = self.decide(data.operands(&model.kernel, self.svm.tokens)?)?;
        let first = predictions.nulls.first().map(|&at| &data.origins()[at]);
        note_nulls(predictions.nulls.len(), first);
        Ok(predictions)
    }

    fn decide(&mut self, operands: Vec<Operand<Real>>) -> Result<Predictions> {
        let (values, nulls) = self.prepared.decide(operands)?;
        Ok(Predictions { svm: self.svm.clone(), values, nulls })
    }

    /// Predicts the records of some files as they arrive, and hands them on a batch at a time.
    ///
    /// Returns the scores, if the records or the files turn out to have labels that the model
    /// knows. `labels` says which of the two to take.
    pub fn stream(
        &mut self,
        sources: &[Source],
        options: &DataOptions,
        labels: Option<LabelSource>,
        mut consume: impl FnMut(&[Origin], &Predictions) -> Result<()>,
    ) -> Result<Option<Evaluation>> {
        let file_classes = classes_of(sources);
        if labels == Some(LabelSource::Files) && file_classes.contains(&None) {
            return Err(Error::setting(
                "⟦labels files⟧ needs files whose names differ, or each given as LABEL=FILE",
            ));
        } else if sources.iter().filter(|source| file::is_standard_input(&source.path)).count() > 1
        {
            return Err(Error::setting("standard input can be only one of the files"));
        }
        let model = self.svm.model.clone();
        let kernel = self.svm.kernel();
        let preferred_columns = model.columns.clone();
        let reading =
            Reading { kernel: &kernel, options, preferred_columns, batch_bytes: Some(BATCH_BYTES) };
        let classes = Classes::new(&model.classes, options.spellings);
        let mut judge = Judge::new(&classes, labels);
        let mut training = Training::new(&model, self.svm.tokens, options.case);
        let together = MOST_VALUES.div_ceil(model.decisions.len());
        let mut null_count = 0;
        let mut first_null = None;
        for (source, class) in sources.iter().zip(file_classes) {
            let mut scores = judge.open(source, class);
            reading.batches(&source.path, &mut |batch| {
                let folds = training.folds(batch.holds_sequences);
                let data = reading.cut(batch, folds);
                training.check(&data)?;
                self.files.extend_from_slice(data.files());
                self.files.dedup();
                let mut operands = data.operands(&model.kernel, self.svm.tokens)?.into_iter();
                for origins in data.origins().chunks(together) {
                    let predictions = self.decide(operands.by_ref().take(together).collect())?;
                    null_count += predictions.nulls.len();
                    first_null = first_null
                        .take()
                        .or(predictions.nulls.first().map(|&at| origins[at].clone()));
                    for (record, origin) in origins.iter().enumerate() {
                        scores.add(origin, predictions.decisions(record));
                    }
                    consume(origins, &predictions)?;
                }
                Ok(())
            })?;
            judge.close(scores)?;
        }
        note_nulls(null_count, first_null.as_ref());
        Ok(judge.finish())
    }
}

fn note_nulls(count: usize, first: Option<&Origin>) {
    Data::note_nulls(count, "whose prediction is the bias alone", first);
}
