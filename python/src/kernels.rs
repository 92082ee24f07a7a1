//! Gram matrices, feature matrices and PDS verdicts.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyString;
use wfst::{Data, Gram, GramOptions, SparseRows, Witness};

use crate::errors::raised;
use crate::machine::Machine;
use crate::results::{self, Object};
use crate::{arguments, job};

/// Returns the matrix of K(x, y) as a NumPy array, for lists of strings, trees or lattices.
///
/// `K` is a machine, or an expression for one. `ys` is `xs` if left out. With `normalize`, each entry
/// is divided by √(K(x, x) K(y, y)). An exact kernel that is not normalized gives `Fraction`s.
#[pyfunction]
#[pyo3(signature = (K, xs, ys = None, normalize = false))]
#[expect(non_snake_case, reason = "the parameter has its name in the language")]
pub fn gram<'py>(
    K: &Bound<'py, PyAny>,
    xs: &Bound<PyAny>,
    ys: Option<&Bound<PyAny>>,
    normalize: bool,
) -> Object<'py> {
    let py = K.py();
    let kernel = arguments::kernel(K)?;
    let rows = arguments::data(xs)?;
    let columns = ys.map(arguments::data).transpose()?;
    let options = GramOptions { normalize, ..GramOptions::default() };
    let gram = Gram::new(&kernel, &rows, columns.as_ref(), options).map_err(raised)?;
    let shape = (gram.height(), gram.width());
    let numpy = py.import("numpy")?;
    if kernel.semiring().is_exact() && !normalize {
        let entries = job::run(py, || gram.entries())?;
        let entries =
            entries.iter().map(|entry| results::number(py, entry)).collect::<PyResult<Vec<_>>>()?;
        return numpy.call_method1("array", (entries, "object"))?.call_method1("reshape", (shape,));
    }

    // NumPy allocates, so that a matrix too large for the machine is a `MemoryError`.
    let matrix = numpy.call_method1("zeros", (shape,))?.cast_into::<PyArray2<f64>>()?;
    let mut borrowed = matrix.readwrite();
    let buffer = borrowed.as_slice_mut()?;
    job::run(py, || gram.fill(buffer))?;
    Ok(matrix.clone().into_any())
}

/// Proves or refutes that a kernel is positive definite symmetric on all strings.
///
/// `K` is a machine, or an expression for one. The matrix of `xs` is searched for a witness too.
#[pyfunction]
#[pyo3(signature = (K, xs = None))]
#[expect(non_snake_case, reason = "the parameter has its name in the language")]
pub fn pds(K: &Bound<PyAny>, xs: Option<&Bound<PyAny>>) -> PyResult<Verdict> {
    let kernel = arguments::kernel(K)?;
    let data = xs.map(arguments::data).transpose()?;
    Ok(Verdict(job::run(K.py(), || kernel.pds(data.as_ref()))?))
}

/// Whether a kernel is positive definite symmetric. It is true only if that is proved, equals its
/// name, and prints with its reasons.
#[pyclass(frozen, module = "wfst")]
pub struct Verdict(wfst::Verdict);

#[pymethods]
impl Verdict {
    /// "proved", "refuted" or "unknown".
    #[getter]
    fn name(&self) -> &'static str {
        self.0.name()
    }

    /// The theorems of its proof, if it has one.
    #[getter]
    fn theorems(&self) -> Vec<String> {
        match &self.0 {
            wfst::Verdict::Proved(theorems) => theorems.clone(),
            _ => Vec::new(),
        }
    }

    /// For a refuted kernel, pairs of a record as a script writes it and a number. They are a
    /// vector c with cᵀKc < 0, or else x with K(x, y) and y with a different K(y, x).
    #[getter]
    fn witness<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Bound<'py, PyAny>)>> {
        let pairs = match self.0.clone() {
            wfst::Verdict::Refuted(Witness::Negative { vector, .. }) => vector,
            wfst::Verdict::Refuted(Witness::Asymmetric { x, y, forward, backward }) => {
                vec![(x, forward), (y, backward)]
            }
            _ => Vec::new(),
        };
        pairs
            .into_iter()
            .map(|(record, number)| Ok((record, results::number(py, &number)?)))
            .collect()
    }

    fn __bool__(&self) -> bool {
        matches!(self.0, wfst::Verdict::Proved(_))
    }

    fn __eq__(&self, other: &Bound<PyAny>) -> bool {
        match other.cast::<Self>() {
            Ok(other) => other.get().name() == self.name(),
            Err(_) => other.cast::<PyString>().is_ok_and(|name| name == self.name()),
        }
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}

/// The values, the columns and the offsets of a matrix in compressed sparse row form.
type Sparse<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<i64>>);

fn sparse(py: Python, SparseRows { offsets, columns, values }: SparseRows) -> Sparse {
    (
        PyArray1::from_vec(py, values),
        PyArray1::from_vec(py, columns),
        PyArray1::from_vec(py, offsets),
    )
}

/// A map from records to vectors whose dot products are a kernel's values.
#[pyclass(frozen, module = "wfst._native")]
pub struct FeatureMap {
    map: wfst::FeatureMap,
    kernel: wfst::Machine,
    /// What it was fitted to. That decides the map, so it is what a pickle holds.
    data: Data,
}

#[pymethods]
impl FeatureMap {
    #[new]
    fn new(kernel: &Bound<PyAny>, records: &Bound<PyAny>) -> PyResult<Self> {
        let kernel = arguments::kernel(kernel)?;
        let data = arguments::data(records)?;
        let map = job::run(records.py(), || wfst::FeatureMap::fit(&kernel, &data))?;
        Ok(Self { map, kernel, data })
    }

    /// Returns the map of some records, and their rows.
    #[staticmethod]
    fn fit_transform<'py>(
        kernel: &Bound<PyAny>,
        records: &Bound<'py, PyAny>,
    ) -> PyResult<(Self, Sparse<'py>)> {
        let py = records.py();
        let kernel = arguments::kernel(kernel)?;
        let data = arguments::data(records)?;
        let (map, rows) = job::run(py, || wfst::FeatureMap::fit_transform(&kernel, &data))?;
        Ok((Self { map, kernel, data }, sparse(py, rows)))
    }

    /// Returns the rows of some records.
    fn transform<'py>(&self, records: &Bound<'py, PyAny>) -> PyResult<Sparse<'py>> {
        let data = arguments::data(records)?;
        Ok(sparse(records.py(), job::run(records.py(), || self.map.transform(&data))?))
    }

    /// Lists the name of each column.
    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        job::run(py, || Ok::<_, wfst::Error>(self.map.names()))
    }

    fn __len__(&self) -> usize {
        self.map.column_count()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let arguments =
            (Machine::from(self.kernel.clone()), results::items(py, self.data.items())?);
        (py.get_type::<Self>(), arguments).into_bound_py_any(py)
    }
}

/// Returns a list, an array or a column of records as a list of strings, tuples, trees or machines.
#[pyfunction]
pub fn records<'py>(xs: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    results::items(xs.py(), &arguments::items(xs)?)
}

/// Returns a machine as it is, or evaluates the expression for one.
#[pyfunction]
pub fn as_kernel(kernel: &Bound<PyAny>) -> PyResult<Machine> {
    Ok(arguments::kernel(kernel)?.into())
}
