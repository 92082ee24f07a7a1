//! Predicting with a support vector machine, for a list of records or for files as they arrive.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use super::judge::Judge;
use super::{Evaluation, Svm};
use crate::api::data::{Alphabet, Classes, Reading, Training, check_one_input, classes_of};
use crate::api::{Case, Data, DataOptions, LabelSource, Origin, Result, Source};
use crate::base::Error;
use crate::kernel::Operand;
use crate::learn::{svm, vote};
use crate::machine::Machine;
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

    /// Returns a record's probability of each of the model's classes, if the model was trained to
    /// give those.
    ///
    /// # Panics
    /// There must be such a record.
    pub fn probabilities(&self, record: usize) -> Result<Vec<f64>> {
        if !self.svm.has_probabilities() {
            return Err(Error::argument("this model gives no probabilities")
                .with_hint("train it with ⟦probabilities⟧"));
        }
        let model = &self.svm.model;
        Ok(svm::probabilities(model.classes.len(), &model.sigmoids, self.decisions(record)))
    }
}

impl Svm {
    /// Returns the symbols of its support vectors.
    pub(super) fn alphabet(&self) -> &Alphabet {
        self.known.alphabet.get_or_init(|| Alphabet::of_model(&self.model))
    }

    /// Returns what it shows of its training data.
    pub(super) fn training(&self, case: Option<Case>) -> Training<'_> {
        Training::new(&self.model, self.alphabet(), self.tokens, case)
    }

    /// Predicts some records. The first call prepares the model, and later ones reuse that.
    pub fn predict(&self, data: &Data) -> Result<Predictions> {
        self.training(data.case()).check_list(data)?;
        self.with_predictor(|predictor| predictor.predict(data))
    }

    /// Runs a job with the predictor that the model keeps between calls.
    pub fn with_predictor<T>(&self, job: impl FnOnce(&mut Predictor) -> Result<T>) -> Result<T> {
        // No lock is held while predicting, since a thread that waits there may take on other work.
        let slot = || self.known.predictor.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = slot().take();
        let mut predictor = match idle {
            Some(prepared) => Predictor::new(self, prepared),
            None => self.predictor(),
        };
        let result = job(&mut predictor)?;
        *slot() = Some(predictor.prepared);
        Ok(result)
    }

    /// Returns how files are read for it, a batch at a time. `kernel` is its own.
    pub(super) fn reading<'a>(&self, kernel: &'a Machine, options: &'a DataOptions) -> Reading<'a> {
        let preferred_columns = self.model.columns.clone();
        Reading { kernel, options, preferred_columns, batch_bytes: Some(BATCH_BYTES) }
    }

    /// Hands on the records of a file, with the columns and the letter case of its training data.
    /// Without a size of batches, there is one.
    fn read_batches(
        &self,
        path: &Path,
        options: &DataOptions,
        batch_bytes: Option<usize>,
        consume: &mut dyn FnMut(Data) -> Result<()>,
    ) -> Result<()> {
        let kernel = self.kernel();
        let reading = Reading { batch_bytes, ..self.reading(&kernel, options) };
        let training = self.training(options.case);
        reading.batches(path, &mut |batch| {
            let folds = training.folds(batch.holds_sequences);
            consume(reading.cut(batch, folds))
        })
    }

    /// Hands on the records of a file as they arrive, as [`Self::read`] would take them.
    pub(super) fn each_batch(
        &self,
        path: &Path,
        options: &DataOptions,
        consume: &mut dyn FnMut(Data) -> Result<()>,
    ) -> Result<()> {
        self.read_batches(path, options, Some(BATCH_BYTES), consume)
    }

    /// Reads records to predict, with the columns and the letter case of its training data.
    pub fn read(&self, path: &Path, options: &DataOptions) -> Result<Data> {
        let mut data = Data::default();
        self.read_batches(path, options, None, &mut |whole| {
            data = whole;
            Ok(())
        })?;
        Ok(data)
    }

    /// Prepares it for predicting. Its support vectors are folded into weights of features, where
    /// that is faster.
    pub fn predictor(&self) -> Predictor {
        Predictor::new(self, svm::Predictor::folded(self.model.clone()))
    }

    /// Prepares it for predicting by comparing each record with the support vectors.
    pub fn unfolded_predictor(&self) -> Predictor {
        Predictor::new(self, svm::Predictor::unfolded(self.model.clone()))
    }
}

impl Predictor {
    /// Takes a model and what has been prepared for it.
    fn new(svm: &Svm, prepared: svm::Predictor) -> Self {
        Self { svm: svm.clone(), prepared, files: Vec::new() }
    }

    /// Tells whether records are scored without the support vectors.
    pub fn is_folded(&self) -> bool {
        self.prepared.is_folded()
    }

    /// Lists the files that have been streamed, which an output must not replace.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Returns the model.
    pub(super) fn svm(&self) -> &Svm {
        &self.svm
    }

    /// Returns what computes the decision values.
    pub(super) fn prepared(&mut self) -> &mut svm::Predictor {
        &mut self.prepared
    }

    /// Returns some records as the model takes them.
    pub(super) fn operands(&self, data: &Data) -> Result<Vec<Operand<Real>>> {
        let model = &self.svm.model;
        let data = &*data.cased(model.folds_case);
        if !data.files().is_empty() {
            self.svm.training(data.case()).check(data)?;
        }
        data.operands(&model.kernel, self.svm.tokens)
    }

    /// Predicts some records. They are folded to upper case if the training data was.
    pub fn predict(&mut self, data: &Data) -> Result<Predictions> {
        let predictions = self.decide(self.operands(data)?)?;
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
        }
        check_one_input(sources.iter().map(|source| source.path.as_path()))?;
        let svm = self.svm.clone();
        let model = &svm.model;
        let classes = Classes::new(&model.classes, options.spellings);
        let mut judge = Judge::new(&classes, labels);
        let mut training = svm.training(options.case);
        let together = MOST_VALUES.div_ceil(model.decisions.len());
        let mut null_count = 0;
        let mut first_null = None;
        for (source, class) in sources.iter().zip(file_classes) {
            let mut scores = judge.open(source, class);
            svm.each_batch(&source.path, options, &mut |data| {
                training.check(&data)?;
                self.files.extend_from_slice(data.files());
                self.files.dedup();
                let mut operands = data.operands(&model.kernel, self.svm.tokens)?.into_iter();
                for origins in data.origins().chunks(together) {
                    let predictions = self.decide(operands.by_ref().take(together).collect())?;
                    null_count += predictions.nulls.len();
                    if let Some(&at) = predictions.nulls.first() {
                        first_null.get_or_insert_with(|| origins[at].clone());
                    }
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
