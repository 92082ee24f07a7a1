//! The language's values as Python's objects.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use wfst::{Error, ErrorKind, Item, Number, Semiring, SemiringKind, Text, Value};

use crate::arguments::{DEEPEST, LARGEST_WHOLE};
use crate::derivation::Derivation;
use crate::errors::{raised, wrong_argument};
use crate::function::Function;
use crate::machine::Machine;
use crate::script::Session;
use crate::svm::Svm;
use crate::tree::Tree;

/// A script can share one list among many places, and Python gets a copy for each. This bounds the
/// elements of all of them.
const MOST_ELEMENTS: usize = 100_000_000;

/// An object for Python, or the exception in its place.
pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// Converts a value. Any function in it keeps the session that made it.
pub fn value<'py>(py: Python<'py>, value: &Value, session: &Session) -> Object<'py> {
    Conversion { py, session, elements: 0 }.convert(value, 0)
}

/// The conversion of one value.
struct Conversion<'a, 'py> {
    py: Python<'py>,
    session: &'a Session,
    /// The number of elements of lists so far.
    elements: usize,
}

impl<'py> Conversion<'_, 'py> {
    fn convert(&mut self, value: &Value, depth: usize) -> Object<'py> {
        let py = self.py;
        match value {
            Value::Number(own) | Value::EmptySum(own) => match own.to_integer() {
                // The language has one kind of number, but a count must serve as an index.
                Some(whole) if !own.is_exact() && whole.abs() <= LARGEST_WHOLE => {
                    whole.into_bound_py_any(py)
                }
                _ => number(py, own),
            },
            Value::Bool(condition) => condition.into_bound_py_any(py),
            Value::Text(own) => text(py, own),
            Value::Tree(tree) => Tree(tree.clone()).into_bound_py_any(py),
            Value::Machine(machine) => Machine::from(machine.clone()).into_bound_py_any(py),
            Value::Derivation(derivation) => Derivation(derivation.clone()).into_bound_py_any(py),
            Value::Svm(svm) => Svm(wfst::Svm::clone(svm)).into_bound_py_any(py),
            Value::Function(function) => Function::of_script(py, function, self.session),
            Value::List(list) => {
                self.elements += list.len();
                if depth == DEEPEST || self.elements > MOST_ELEMENTS {
                    let message = format!(
                        "a list for Python may be nested {DEEPEST} deep, and hold {MOST_ELEMENTS} \
                         elements in all"
                    );
                    return Err(raised(Error::new(ErrorKind::Limit, message)));
                }
                py.check_signals()?;
                let mut objects = Vec::with_capacity(list.len());
                for element in list.values() {
                    objects.push(self.convert(&element, depth + 1)?);
                }
                Ok(PyList::new(py, objects)?.into_any())
            }
            other => Err(wrong_argument(format!("Python has no object for {}", other.kind()))),
        }
    }
}

/// Converts a number to a `Fraction`, a `float`, or a `Decimal` if it is beyond the range of that.
pub fn number<'py>(py: Python<'py>, number: &Number) -> Object<'py> {
    if let Some(fraction) = number.to_fraction() {
        return fraction.into_bound_py_any(py);
    }
    match number.to_f64_in_range() {
        Some(float) => float.into_bound_py_any(py),
        None => py.import("decimal")?.call_method1("Decimal", (number.to_string(),)),
    }
}

/// Converts a weight of a semiring, which in the boolean one is a `bool`.
pub fn weight<'py>(py: Python<'py>, weight: &Number, semiring: Semiring) -> Object<'py> {
    if semiring.kind() == SemiringKind::Boolean {
        return (weight.to_f64() != 0.0).into_bound_py_any(py);
    }
    number(py, weight)
}

/// Converts a string of characters to a `str`, and one of words to a tuple.
pub fn text<'py>(py: Python<'py>, text: &Text) -> Object<'py> {
    if text.has_words() {
        return Ok(PyTuple::new(py, text.symbols())?.into_any());
    }
    text.to_string().into_bound_py_any(py)
}

/// Converts a string, a tree or a lattice.
pub fn item<'py>(py: Python<'py>, item: &Item) -> Object<'py> {
    match item {
        Item::Text(own) => text(py, own),
        Item::Tree(tree) => Tree(tree.clone()).into_bound_py_any(py),
        Item::Lattice(machine) => Machine::from(machine.clone()).into_bound_py_any(py),
    }
}

/// Converts each of some strings, trees or lattices.
pub fn items<'py>(py: Python<'py>, items: &[Item]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    items.iter().map(|own| item(py, own)).collect()
}

/// Draws a picture for a notebook, which shows text in its place where there is none.
pub fn picture(
    py: Python,
    draw: impl FnOnce(wfst::PictureFormat) -> wfst::Result<String> + Send,
) -> PyResult<Option<String>> {
    crate::job::run(py, || Ok::<_, Error>(draw(wfst::PictureFormat::Svg).ok()))
}
