//! Paths and derivations.

use pyo3::prelude::*;

use crate::job;
use crate::results::{self, Object};

/// A path of a string machine or a derivation of a tree machine, such as `wfst.best` gives.
/// `wfst.steps`, `wfst.rules` and `wfst.shares` take it apart further.
#[pyclass(frozen, module = "wfst")]
pub struct Derivation(pub wfst::Derivation);

#[pymethods]
impl Derivation {
    /// Its weight.
    #[getter]
    fn weight<'py>(&self, py: Python<'py>) -> Object<'py> {
        results::weight(py, &self.0.weight(), self.0.semiring())
    }

    /// The string or the tree that it reads.
    #[getter]
    fn input<'py>(&self, py: Python<'py>) -> Object<'py> {
        results::item(py, &job::run_briefly(py, || Ok(self.0.input()))?)
    }

    /// The string or the tree that it writes.
    #[getter]
    fn output<'py>(&self, py: Python<'py>) -> Object<'py> {
        results::item(py, &job::run_briefly(py, || Ok(self.0.output()))?)
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }

    fn _repr_svg_(&self, py: Python) -> PyResult<Option<String>> {
        results::picture(py, |format| self.0.draw(format))
    }
}
