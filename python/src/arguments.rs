//! Python's objects as the language's values.

use num_rational::BigRational;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyMapping, PySet, PyString,
    PyTuple, PyType,
};
use wfst::{Data, Item, Limit, Number, Semiring, Text, Value};

use crate::derivation::Derivation;
use crate::errors::{Failure, raised, wrong_argument};
use crate::function::Function;
use crate::machine::Machine;
use crate::script::Session;
use crate::svm::Svm;
use crate::tree::Tree;

/// Lists may be nested this deep, in either direction. A list that holds itself ends here too.
pub const DEEPEST: usize = 200;
/// A floating number holds every whole number up to this one.
pub const LARGEST_WHOLE: i64 = 1 << 53;

/// Converts an object.
pub fn value(object: &Bound<PyAny>) -> PyResult<Value> {
    nested_value(object, 0)
}

fn nested_value(object: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    if let Some(value) = single_value(object)? {
        return Ok(value);
    }
    if depth == DEEPEST {
        return Err(wrong_argument(format!("lists are nested more than {DEEPEST} deep")));
    }
    if let Ok(pairs) = object.cast::<PyDict>() {
        let mut rows = Vec::new();
        for (key, entry) in pairs.iter() {
            rows.push(Value::list([
                nested_value(&key, depth + 1)?,
                nested_value(&entry, depth + 1)?,
            ]));
        }
        return Ok(Value::list(rows));
    }
    // NumPy's scalars become Python's, and its arrays become lists.
    if !object.is_instance_of::<PyList>() && object.hasattr("__array__")? {
        return nested_value(&as_array(object)?.call_method0("tolist")?, depth + 1);
    }
    let mut values = Vec::new();
    for element in elements(object)? {
        values.push(nested_value(&element, depth + 1)?);
    }
    Ok(Value::List(values.into()))
}

/// Converts an object that does not become a list.
fn single_value(object: &Bound<PyAny>) -> PyResult<Option<Value>> {
    Ok(Some(if let Ok(text) = object.cast::<PyString>() {
        Text::plain(text.to_str()?).into()
    } else if object.is_instance_of::<PyList>() {
        return Ok(None);
    } else if let Ok(tuple) = object.cast::<PyTuple>() {
        return Ok(words(tuple.iter())?.map(Value::Text));
    } else if let Ok(condition) = object.cast::<PyBool>() {
        Value::Bool(condition.is_true())
    } else if let Ok(machine) = object.cast::<Machine>() {
        machine.get().inner.clone().into()
    } else if let Ok(tree) = object.cast::<Tree>() {
        Value::Tree(tree.get().0.clone())
    } else if let Ok(derivation) = object.cast::<Derivation>() {
        derivation.get().0.clone().into()
    } else if let Ok(svm) = object.cast::<Svm>() {
        svm.get().0.clone().into()
    } else if let Ok(function) = object.cast::<Function>() {
        Value::Function(function.get().inner.clone())
    } else if let Some(number) = number(object)? {
        number.into()
    } else if object.hasattr("__fspath__")? {
        Text::plain(object.call_method0("__fspath__")?.extract()?).into()
    } else if let Some(Ok(svm)) = object.getattr_opt("model_")?.map(Bound::cast_into::<Svm>) {
        // A fitted estimator stands for its model.
        svm.get().0.clone().into()
    } else {
        return Ok(None);
    }))
}

/// Converts some objects to a string of words, if all are strings.
fn words<'py>(objects: impl Iterator<Item = Bound<'py, PyAny>>) -> PyResult<Option<Text>> {
    let strings: Result<Vec<_>, _> = objects.map(Bound::cast_into::<PyString>).collect();
    let Ok(strings) = strings else { return Ok(None) };
    let names = strings.iter().map(|name| name.to_str()).collect::<PyResult<Vec<_>>>()?;
    Ok(Some(Text::of_names(names)))
}

/// Converts an object, if it is one of Python's numbers.
fn number(object: &Bound<PyAny>) -> PyResult<Option<Number>> {
    static FRACTION: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = object.py();
    if let Ok(float) = object.cast::<PyFloat>() {
        if float.value().is_nan() {
            return Err(wrong_argument("a value is missing: it is NaN"));
        }
        return Ok(Some(float.value().into()));
    }
    let is_whole = object.is_instance_of::<PyInt>();
    if is_whole
        && let Ok(whole) = object.extract::<i64>()
        && (-LARGEST_WHOLE..=LARGEST_WHOLE).contains(&whole)
    {
        return Ok(Some((whole as f64).into()));
    }
    let number =
        if is_whole || object.is_instance(FRACTION.import(py, "fractions", "Fraction")?)? {
            Number::from_fraction(&object.extract::<BigRational>()?)
        } else if object.is_instance(DECIMAL.import(py, "decimal", "Decimal")?)? {
            Number::from_text(object.str()?.to_str()?, Semiring::default())
        } else {
            return Ok(None);
        };
    number.map(Some).map_err(raised)
}

fn as_array<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    object.py().import("numpy")?.call_method1("asarray", (object,))
}

/// Lists the elements of a list, or of anything else that a loop can go through.
fn elements<'py>(object: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if object.is_instance_of::<PyBytes>() {
        return Err(wrong_argument("bytes are no text; decode them first"));
    }
    let Ok(iterator) = object.try_iter() else {
        let kind = object.get_type().name()?;
        if object.is_none() || kind == "NAType" {
            return Err(wrong_argument(format!("a value is missing: it is {object}")));
        }
        return Err(wrong_argument(format!(
            "wfst has no value for an object of the type `{kind}`"
        )));
    };
    let mut elements = Vec::new();
    for element in iterator {
        elements.push(element?);
        // An iterator may have no end.
        if elements.len() % (1 << 20) == 0 {
            object.py().check_signals()?;
            let limit = Limit::named("list").map_err(raised)?;
            let count = elements.len();
            crate::job::run_briefly(object.py(), || limit.check(count, "elements in a list"))?;
        }
    }
    Ok(elements)
}

/// Converts a string, a tree or a lattice. Here a list of strings can only be a string of words.
pub fn item(object: &Bound<PyAny>) -> PyResult<Item> {
    if let Ok(list) = object.cast::<PyList>()
        && let Some(text) = words(list.iter())?
    {
        return Ok(text.into());
    }
    Ok(value(object)?.to_item().map_err(Failure::from)?)
}

/// Converts each of a list, a tuple, an array or a column of records.
pub fn items(records: &Bound<PyAny>) -> PyResult<Vec<Item>> {
    if records.is_instance_of::<PyString>() {
        return Err(wrong_argument("expected a list of records, but found one string"));
    }
    if records.cast::<PyMapping>().is_ok() {
        return Err(wrong_argument(
            "expected a list of records, but found a mapping; pass its values()",
        ));
    }
    if records.is_instance_of::<PySet>() || records.is_instance_of::<PyFrozenSet>() {
        return Err(wrong_argument(
            "expected a list of records, but found a set, which has no order",
        ));
    }
    let records = if records.hasattr("__array__")? { rows(records)? } else { records.clone() };
    let mut items = Vec::new();
    for (at, record) in elements(&records)?.iter().enumerate() {
        items.push(item(record).map_err(|error| at_index(records.py(), error, at))?);
    }
    Ok(items)
}

/// Returns the records of an array. One column holds a record in each row, and a matrix of single
/// characters a symbol in each entry.
fn rows<'py>(records: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let array = as_array(records)?;
    let has_characters = array.getattr("dtype")?.eq("U1")?;
    match array.getattr("shape")?.extract::<Vec<usize>>()?[..] {
        [_] | [_, 1] => array.call_method0("ravel")?.call_method0("tolist"),
        [_, _] if has_characters => array.call_method0("tolist"),
        ref shape => Err(wrong_argument(format!(
            "expected one column of records, but this has the shape {shape:?}"
        ))),
    }
}

/// Says which record one of our errors is about.
fn at_index(py: Python, error: PyErr, index: usize) -> PyErr {
    match error.value(py).getattr("message") {
        Ok(message) => wrong_argument(format!("the record at index {index}: {message}")),
        Err(_) => error,
    }
}

/// Converts some records to the data of a kernel.
pub fn data(records: &Bound<PyAny>) -> PyResult<Data> {
    Ok(Data::new(items(records)?))
}

/// Converts a machine, or evaluates the expression for one.
pub fn kernel(object: &Bound<PyAny>) -> PyResult<wfst::Machine> {
    if let Ok(machine) = object.cast::<Machine>() {
        return Ok(machine.get().inner.clone());
    }
    let session = Session::new(object.py())?;
    if let Ok(code) = object.extract::<&str>() {
        return session.run(object.py(), |interpreter| interpreter.machine(code));
    }
    let value = value(object)?;
    session.run(object.py(), |interpreter| interpreter.to_machine(&value))
}
