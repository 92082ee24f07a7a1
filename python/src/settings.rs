//! What `wfst.settings` has put in force.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use wfst::{SemiringKind, Settings, Tokens};

use crate::errors::wrong_argument;

/// The fields of `wfst._settings.Settings`.
#[derive(Default, FromPyObject)]
struct Fields {
    semiring: Option<String>,
    exact: bool,
    tokens: Option<String>,
    threads: Option<usize>,
    limits: Vec<(String, f64)>,
}

/// What the threads of a call are started with.
#[derive(Clone, Default, PartialEq)]
pub struct Resources {
    /// The number of threads, unless that is left to the environment.
    pub threads: Option<usize>,
    /// The limits that differ from their defaults.
    pub limits: BTreeMap<String, usize>,
}

fn fields(py: Python) -> PyResult<Fields> {
    static GET: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let current = GET.import(py, "wfst._settings", "current")?.call0()?;
    Ok(current.extract::<Option<Fields>>()?.unwrap_or_default())
}

/// Returns the threads and the limits in force.
pub fn resources(py: Python) -> PyResult<Resources> {
    let Fields { threads, limits, .. } = fields(py)?;
    let limits = limits.into_iter().map(|(name, value)| (name, value as usize)).collect();
    Ok(Resources { threads, limits })
}

/// Returns how a script starts now.
pub fn language(py: Python) -> PyResult<Settings> {
    let Fields { semiring, exact, tokens, .. } = fields(py)?;
    Ok(Settings {
        semiring: semiring.as_deref().map(semiring_named).transpose()?,
        exact,
        tokens: tokens.as_deref().map(tokens_named).transpose()?,
    })
}

fn semiring_named(name: &str) -> PyResult<SemiringKind> {
    SemiringKind::named(name).ok_or_else(|| {
        let names = SemiringKind::ALL.map(SemiringKind::name).join(", ");
        wrong_argument(format!("unknown semiring `{name}`; it is one of {names}"))
    })
}

/// Reads "chars", "words" or "longest".
pub fn tokens_named(name: &str) -> PyResult<Tokens> {
    Tokens::named(name).ok_or_else(|| {
        wrong_argument(format!("unknown tokens `{name}`; they are chars, words or longest"))
    })
}
