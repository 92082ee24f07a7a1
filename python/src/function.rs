//! Functions of the library and of scripts.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use wfst::{Entry, Fallback, Value};

use crate::arguments;
use crate::errors::wrong_argument;
use crate::results::{self, Object};
use crate::script::Session;

/// A function of the library or of a script.
#[pyclass(frozen, dict, module = "wfst")]
pub struct Function {
    /// The function.
    pub inner: wfst::Function,
    /// The session that has defined it. One of the library runs under the settings of each call.
    session: Option<Session>,
}

impl Function {
    /// Makes the object for a function that a session has given.
    pub fn of_script<'py>(
        py: Python<'py>,
        function: &wfst::Function,
        session: &Session,
    ) -> Object<'py> {
        let entry = session.look(py, |own| own.entry(Some(&function.interface().name)));
        let entry = entry.filter(|entry| entry.signature == function.signature());
        Self { inner: function.clone(), session: Some(session.clone()) }.with_help(py, entry)
    }

    fn with_help(self, py: Python<'_>, entry: Option<Entry>) -> Object<'_> {
        let object = Bound::new(py, self)?.into_any();
        object.setattr("__doc__", entry.map(|entry| entry.to_string()))?;
        Ok(object)
    }
}

#[pymethods]
impl Function {
    /// An argument that is `None` is left out.
    #[pyo3(signature = (*positional, **named))]
    fn __call__<'py>(
        &self,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<PyDict>>,
    ) -> Object<'py> {
        let py = positional.py();
        let parameters = &self.inner.interface().parameters;
        let mut given = Vec::new();
        let mut has_gap = false;
        for (at, object) in positional.iter().enumerate() {
            has_gap |= object.is_none();
            // After a gap, only its name says which parameter an argument is for.
            let name = parameters.get(at).filter(|_| has_gap).map(|own| own.name.clone());
            given.push((name, object.unbind()));
        }
        for (name, object) in named.into_iter().flatten() {
            given.push((Some(name.extract()?), object.unbind()));
        }

        let mut values = Vec::new();
        for (at, (name, object)) in given.iter().enumerate() {
            let object = object.bind(py);
            let parameter = name.as_deref().or_else(|| Some(parameters.get(at)?.name.as_str()));
            // The library's kernels may be given as expressions, as for `gram` and the estimators.
            let is_kernel = self.session.is_none() && parameter == Some("K");
            if is_kernel && object.is_instance_of::<PyString>() {
                values.push((name.as_deref(), arguments::kernel(object)?.into()));
            } else if !object.is_none() {
                values.push((name.as_deref(), arguments::value(object)?));
            }
        }
        let session = self.session.clone().map_or_else(|| Session::new(py), Ok)?;
        session.evaluate(py, |interpreter| interpreter.call_named(&self.inner, values))
    }

    #[getter]
    fn __name__(&self) -> &str {
        &self.inner.interface().name
    }

    #[getter]
    fn __signature__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let mut parameters = Vec::new();
        for parameter in &self.inner.interface().parameters {
            let default = match &parameter.fallback {
                Fallback::Required => None,
                Fallback::Optional => Some("None"),
                Fallback::Written(code) => Some(code.as_str()),
            };
            parameters.push((&parameter.name, default));
        }
        py.import("wfst._signatures")?.call_method1("signature", (parameters,))
    }

    /// With this method, `help` and editors take the object for a function.
    fn __get__(this: Py<Self>, _owner: &Bound<PyAny>, _class: Option<&Bound<PyAny>>) -> Py<Self> {
        this
    }

    /// A function of the library is pickled as its name.
    fn __reduce__<'py>(&self, py: Python<'py>) -> Object<'py> {
        if self.session.is_some() {
            return Err(wrong_argument(
                "a script's function cannot be pickled; run the script again",
            ));
        }
        let find = py.import("wfst._native")?.getattr("library_value")?;
        (find, (self.__name__(),)).into_bound_py_any(py)
    }

    fn __repr__(&self) -> String {
        format!("<function {}>", self.inner.signature())
    }
}

/// Lists the names of the library.
#[pyfunction]
pub fn library_names(py: Python) -> PyResult<Vec<String>> {
    Ok(Session::new(py)?.look(py, |interpreter| interpreter.names().map(String::from).collect()))
}

/// Returns a function of the library, or a constant under the settings in force.
#[pyfunction]
pub fn library_value<'py>(py: Python<'py>, name: &str) -> Object<'py> {
    let session = Session::new(py)?;
    let (value, entry) =
        session.run(py, |own| Ok((own.get(Some(name))?, own.entry(Some(name)))))?;
    match value {
        Value::Function(inner) => Function { inner, session: None }.with_help(py, entry),
        constant => results::value(py, &constant, &session),
    }
}
