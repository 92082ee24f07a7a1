//! Trained support vector machines.

use std::path::PathBuf;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use wfst::{LabelKind, Model};

use crate::errors::wrong_argument;
use crate::machine::Machine;
use crate::results::{self, Object};
use crate::{arguments, job};

/// A pickle names the kind of the labels by its place here.
const LABEL_KINDS: [LabelKind; 3] = [LabelKind::Strings, LabelKind::Numbers, LabelKind::Conditions];

/// A trained support vector machine, such as `wfst.svm` gives and `wfst.load` reads.
#[pyclass(frozen, module = "wfst")]
pub struct Svm(pub wfst::Svm);

/// The decision values of some records, and the place of each one's class.
type Decided<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray1<isize>>);

#[pymethods]
impl Svm {
    /// Its kernel.
    #[getter]
    fn kernel(&self) -> Machine {
        self.0.kernel().into()
    }

    /// Whether it divides K(x, y) by √(K(x, x) K(y, y)).
    #[getter]
    fn is_normalized(&self) -> bool {
        self.0.is_normalized()
    }

    /// Whether it has learnt to give probabilities.
    #[getter]
    fn has_probabilities(&self) -> bool {
        self.0.has_probabilities()
    }

    /// The names of its classes. Of two, the last is the positive one. A regressor has none.
    #[getter]
    fn classes(&self) -> Vec<String> {
        self.0.classes().to_vec()
    }

    /// Its support vectors.
    #[getter]
    fn support_vectors<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        results::items(py, &self.0.support_vectors())
    }

    /// The place of each support vector in the training data. A model that was loaded has `None`.
    #[getter]
    fn support_indices(&self) -> Option<Vec<usize>> {
        self.0.support_indices().map(<[usize]>::to_vec)
    }

    /// The bias of each decision. With classes a, b and c they are for (a, b), (a, c) and (b, c),
    /// and positive for the later of each pair.
    #[getter]
    fn biases(&self) -> Vec<f64> {
        self.0.decision_functions().iter().map(|decision| decision.bias).collect()
    }

    /// For each decision, the pairs of a support vector's place and its dual coefficient.
    #[getter]
    fn coefficients(&self) -> Vec<Vec<(u32, f64)>> {
        self.0.decision_functions().iter().map(|own| own.coefficients.to_vec()).collect()
    }

    /// Returns a matrix with the decision values of each record, and the place of each one's class
    /// among `classes`, which for regression is -1.
    fn decide<'py>(&self, records: &Bound<'py, PyAny>) -> PyResult<Decided<'py>> {
        let py = records.py();
        let data = arguments::data(records)?;
        let (values, classes) = job::run(py, || {
            let predictions = self.0.predict(&data)?;
            let mut values = Vec::new();
            let mut classes = Vec::with_capacity(data.len());
            for record in 0..predictions.len() {
                values.extend_from_slice(predictions.decisions(record));
                let class = predictions.class(record);
                let place = self.0.classes().iter().position(|own| Some(own.as_str()) == class);
                classes.push(place.map_or(-1, usize::cast_signed));
            }
            Ok::<_, wfst::Error>((values, classes))
        })?;
        let shape = [data.len(), self.0.decision_functions().len()];
        Ok((PyArray1::from_vec(py, values).reshape(shape)?, PyArray1::from_vec(py, classes)))
    }

    /// Writes it to a `.wfm` file, which `wfst svm predict` reads.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        job::run(py, || self.0.save(&path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let model = PyBytes::new(py, &job::run(py, || self.0.to_bytes())?);
        let labels = LABEL_KINDS.iter().position(|&kind| kind == self.0.label_kind);
        (py.get_type::<Self>().getattr("_of_model")?, (model, labels)).into_bound_py_any(py)
    }

    /// Reads a pickle, which has the kind of the labels beside the bytes of the model.
    #[staticmethod]
    fn _of_model(py: Python, model: &[u8], labels: usize) -> PyResult<Self> {
        let Model::Svm(mut svm) = job::run(py, || Model::from_bytes(model))? else {
            return Err(wrong_argument("this model holds no SVM"));
        };
        svm.label_kind = LABEL_KINDS.get(labels).copied().unwrap_or_default();
        Ok(Self(svm))
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
