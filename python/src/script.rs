//! Running the language.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::exceptions::{PyAttributeError, PyKeyError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wfst::{Diagnostic, Interpreter, Value};

use crate::errors::Failure;
use crate::job::{self, Printer, lock};
use crate::results::{self, Object};
use crate::{arguments, settings};

/// An interpreter, which a script's object and its functions share.
#[derive(Clone)]
pub struct Session(Arc<Mutex<Interpreter>>);

impl Session {
    /// Starts with the library, under the settings in force.
    pub fn new(py: Python) -> PyResult<Self> {
        Ok(Self(Arc::new(Mutex::new(Interpreter::new(settings::language(py)?, Printer)))))
    }

    /// Does some work with the interpreter, as a job.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Interpreter) -> Result<T, Diagnostic> + Send,
    ) -> PyResult<T> {
        job::run(py, || {
            let mut interpreter = lock(&self.0);
            work(&mut interpreter).map_err(|error| Failure::in_script(error, &interpreter))
        })
    }

    /// Does as [`Self::run`] does, and converts the value.
    pub fn evaluate<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&mut Interpreter) -> Result<Value, Diagnostic> + Send,
    ) -> Object<'py> {
        results::value(py, &self.run(py, work)?, self)
    }

    /// Looks at the interpreter. Another thread may be using it, so this waits without the GIL.
    pub fn look<T: Send>(&self, py: Python, look: impl FnOnce(&mut Interpreter) -> T + Send) -> T {
        py.detach(|| look(&mut lock(&self.0)))
    }

    /// Starts with the library and some names.
    fn with_names(py: Python, names: Option<&Bound<PyDict>>) -> PyResult<Self> {
        let session = Self::new(py)?;
        for (name, object) in names.into_iter().flatten() {
            session.set(name.extract()?, &object)?;
        }
        Ok(session)
    }

    fn set(&self, name: &str, object: &Bound<PyAny>) -> PyResult<()> {
        let value = arguments::value(object)?;
        self.look(object.py(), |interpreter| interpreter.set(name, value));
        Ok(())
    }
}

/// Runs code of the language, and returns the value of its last expression, or else of its last
/// `let`. The keyword arguments are names that the code may use.
#[pyfunction]
#[pyo3(signature = (code, /, **names))]
pub fn eval<'py>(
    py: Python<'py>,
    code: &str,
    names: Option<&Bound<PyDict>>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let session = Session::with_names(py, names)?;
    let last = session.run(py, |interpreter| match interpreter.run(code)? {
        None if interpreter.entry(None).is_some() => interpreter.get(None).map(Some),
        last => Ok(last),
    })?;
    last.map(|value| results::value(py, &value, &session)).transpose()
}

/// Runs a file, and returns an object whose attributes are its definitions. The keyword arguments
/// are names that the script may use.
#[pyfunction]
#[pyo3(signature = (path, /, **names))]
pub fn run(py: Python, path: PathBuf, names: Option<&Bound<PyDict>>) -> PyResult<Script> {
    let session = Session::with_names(py, names)?;
    session.run(py, |interpreter| interpreter.run_file(&path))?;
    Ok(Script { session, converted: PyDict::new(py).unbind() })
}

/// The definitions of a script, as attributes. `script["f::name"]` gives any of them too.
#[pyclass(frozen, module = "wfst")]
pub struct Script {
    session: Session,
    /// The objects that have been asked for. A machine's object keeps what it has prepared.
    converted: Py<PyDict>,
}

impl Script {
    fn find<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let converted = self.converted.bind(py);
        if !converted.contains(name)? && self.__dir__(py).iter().any(|own| own == name) {
            let object = self.session.evaluate(py, |interpreter| interpreter.get(Some(name)))?;
            converted.set_item(name, object)?;
        }
        converted.get_item(name)
    }
}

#[pymethods]
impl Script {
    #[new]
    fn new(py: Python) -> PyResult<Self> {
        Ok(Self { session: Session::new(py)?, converted: PyDict::new(py).unbind() })
    }

    fn __getattr__<'py>(&self, py: Python<'py>, name: &str) -> Object<'py> {
        let missing = || PyAttributeError::new_err(format!("the script defines no `{name}`"));
        self.find(py, name)?.ok_or_else(missing)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, name: &str) -> Object<'py> {
        self.find(py, name)?.ok_or_else(|| PyKeyError::new_err(name.to_owned()))
    }

    fn __dir__(&self, py: Python) -> Vec<String> {
        self.session.look(py, |own| own.defined_names().into_iter().map(String::from).collect())
    }

    fn __repr__(&self, py: Python) -> String {
        format!("<script that defines {}>", wfst::listed(&self.__dir__(py)))
    }

    /// Defines a name, as `let` does.
    fn _set(&self, name: &str, object: &Bound<PyAny>) -> PyResult<()> {
        self.converted.bind(object.py()).clear();
        self.session.set(name, object)
    }

    /// Takes a name away.
    fn _unset(&self, py: Python, name: &str) {
        self.converted.bind(py).clear();
        self.session.look(py, |interpreter| interpreter.unset(name));
    }

    /// Runs more code, and returns the value of its last expression and the names that it has
    /// defined. Code that fails changes nothing.
    fn _run<'py>(
        &self,
        py: Python<'py>,
        code: &str,
    ) -> PyResult<(Option<Bound<'py, PyAny>>, Vec<String>)> {
        self.converted.bind(py).clear();
        let (last, names) = self.session.run(py, |interpreter| {
            interpreter.forget_imports();
            let before = interpreter.checkpoint();
            match interpreter.run_named(code, "<cell>", 0) {
                Ok(last) => {
                    let names = interpreter.names_since(&before);
                    Ok((last, names.into_iter().map(String::from).collect()))
                }
                Err(error) => interpreter.roll_back(before).and(Err(error)),
            }
        })?;
        Ok((last.map(|value| results::value(py, &value, &self.session)).transpose()?, names))
    }
}
