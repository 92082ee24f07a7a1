//! Machines, with the language's operators as Python's.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use wfst::{
    Binary, DecodeOptions, Goal, MachineFormat, Model, SaveOptions, Unary, Unknown, Value, Wanted,
};

use crate::answers::{Prepared, Request};
use crate::errors::wrong_argument;
use crate::results::{self, Object};
use crate::script::Session;
use crate::{arguments, job, settings};

/// A string machine, a tree machine or a kernel. It never changes.
///
/// `Machine(x)` is the acceptor of one string or tree. `A @ B` composes, `A + B` sums, `A * B`
/// concatenates, `A & B` intersects, `w * A` scales and `A ** λ` raises each weight. A string or a
/// tree beside a machine stands for its acceptor. `T(x, y)` is the weight of a pair.
#[pyclass(frozen, module = "wfst")]
pub struct Machine {
    /// The machine.
    pub inner: wfst::Machine,
    prepared: Prepared,
}

impl From<wfst::Machine> for Machine {
    fn from(inner: wfst::Machine) -> Self {
        Self { inner, prepared: Prepared::default() }
    }
}

/// The side of an operator that a machine stands on.
#[derive(Clone, Copy)]
enum Place {
    Left,
    Right,
}

impl Machine {
    fn unary<'py>(&self, py: Python<'py>, operator: Unary) -> Object<'py> {
        Session::new(py)?.evaluate(py, |own| own.unary(operator, self.inner.clone().into()))
    }

    fn binary<'py>(
        &self,
        place: Place,
        operator: Binary,
        other: &Bound<'py, PyAny>,
    ) -> Object<'py> {
        let own = Value::from(self.inner.clone());
        let (left, right) = match place {
            Place::Left => (own, arguments::value(other)?),
            Place::Right => (arguments::value(other)?, own),
        };
        let py = other.py();
        Session::new(py)?.evaluate(py, |interpreter| interpreter.binary(operator, left, right))
    }
}

/// Reads the arguments that `parse` and `translate` share.
fn decoding(
    goal: Goal,
    unknown: Option<String>,
    pass_unknown: bool,
    beam: Option<usize>,
    features: bool,
) -> PyResult<DecodeOptions> {
    let unknown = Unknown::chosen(unknown, pass_unknown)
        .map_err(|_| wrong_argument("give `unknown` or `pass_unknown`, not both"))?;
    Ok(DecodeOptions { goal, unknown, beam, tokens: None, features })
}

#[pymethods]
impl Machine {
    #[new]
    fn new(x: &Bound<PyAny>) -> PyResult<Self> {
        let value = arguments::value(x)?;
        Ok(Session::new(x.py())?.run(x.py(), |own| own.to_machine(&value))?.into())
    }

    /// The name of its semiring, such as "real" or "exact tropical".
    #[getter]
    fn semiring(&self) -> String {
        self.inner.semiring().to_string()
    }

    /// How it cuts a `str` into symbols: "chars", "words" or "longest".
    #[getter]
    fn tokens(&self) -> &'static str {
        self.inner.tokens().name()
    }

    /// Returns the same machine, which cuts a `str` into "chars", into "words", or by "longest"
    /// match against its symbols.
    fn with_tokens(&self, tokens: &str) -> PyResult<Self> {
        Ok(self.inner.clone().with_tokens(settings::tokens_named(tokens)?).into())
    }

    #[pyo3(signature = (x, y = None))]
    fn __call__<'py>(&self, x: &Bound<'py, PyAny>, y: Option<&Bound<PyAny>>) -> Object<'py> {
        let input = arguments::item(x)?;
        let output = y.map(arguments::item).transpose()?;
        let weight = match &output {
            Some(output) => job::run(x.py(), || self.inner.weigh_pair(&input, output)),
            None => job::run_briefly(x.py(), || self.inner.weigh(&input)),
        }?;
        results::weight(x.py(), &weight, self.inner.semiring())
    }

    /// Returns the best output of a string machine for a string or a lattice, or `None`. A list
    /// gives a list, which is computed in parallel. With `k`, each answer is a list of up to k pairs
    /// of a result and its weight; `distinct` keeps only the best path of each result. With `beam`,
    /// only so many paths go on from each place in the input. With `all`, the list has every distinct
    /// result.
    #[pyo3(signature = (x, k = None, *, distinct = false, beam = None, all = false))]
    fn apply<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        k: Option<usize>,
        distinct: bool,
        beam: Option<usize>,
        all: bool,
    ) -> Object<'py> {
        let request = match k {
            Some(_) if all => return Err(wrong_argument("give either `k` or `all`")),
            None if all => Request::new(x, Some(Wanted::ALL.count), Wanted::ALL.distinct)?,
            _ => Request::new(x, k, distinct)?,
        };
        self.prepared.rewrite(&self.inner, beam, &request)
    }

    /// Returns the best tree for a sentence or a lattice, or `None`. Lists, `k` and `distinct` are as for
    /// `apply`. A word that the model lacks is read as `unknown`, or copied with `pass_unknown`.
    #[pyo3(signature = (x, k = None, *, distinct = false, unknown = None, pass_unknown = false, beam = None, features = false))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn parse<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        k: Option<usize>,
        distinct: bool,
        unknown: Option<String>,
        pass_unknown: bool,
        beam: Option<usize>,
        features: bool,
    ) -> Object<'py> {
        let options = decoding(Goal::Parse, unknown, pass_unknown, beam, features)?;
        self.prepared.decode(&self.inner, options, &Request::new(x, k, distinct)?)
    }

    /// Returns the best translation of a sentence, a tree or a lattice, or `None`. The arguments are
    /// as for `parse`, and `beam` is that of `wfst translate`. With `k`, `features` adds a dict of the
    /// features' values to each pair.
    #[pyo3(signature = (x, k = None, *, distinct = false, unknown = None, pass_unknown = false, beam = None, features = false))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn translate<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        k: Option<usize>,
        distinct: bool,
        unknown: Option<String>,
        pass_unknown: bool,
        beam: Option<usize>,
        features: bool,
    ) -> Object<'py> {
        let options = decoding(Goal::Translate, unknown, pass_unknown, beam, features)?;
        self.prepared.decode(&self.inner, options, &Request::new(x, k, distinct)?)
    }

    /// Returns `T⁻¹`, which has input and output swapped.
    fn inverse<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.unary(py, Unary::Inverse)
    }

    /// Returns `X*`: any number of repetitions.
    fn star<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.unary(py, Unary::Star)
    }

    /// Returns `X⁺`: one or more repetitions.
    fn plus<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.unary(py, Unary::OneOrMore)
    }

    /// Returns `X?`: the machine or the empty string.
    fn optional<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.unary(py, Unary::Optional)
    }

    /// Returns `X{least,most}`. Without `most` there are exactly `least` repetitions.
    #[pyo3(signature = (least, most = None))]
    fn repeat(&self, py: Python, least: usize, most: Option<usize>) -> PyResult<Self> {
        Ok(job::run(py, || self.inner.repeat(least, most.or(Some(least))))?.into())
    }

    /// Returns `A:B`, which pairs each string of this acceptor with each of another.
    fn cross<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Cross, other)
    }

    /// Returns `A \ B`: this acceptor without any string that has a path in another.
    fn without<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Without, other)
    }

    /// Returns `A ◁ M`: this machine with its input weighted by an acceptor.
    fn with_input<'py>(&self, acceptor: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Right, Binary::InputProduct, acceptor)
    }

    /// Returns `M ▷ A`: this machine with its output weighted by an acceptor.
    fn with_output<'py>(&self, acceptor: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::OutputProduct, acceptor)
    }

    fn __matmul__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Compose, other)
    }

    fn __rmatmul__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Right, Binary::Compose, other)
    }

    fn __add__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Plus, other)
    }

    fn __radd__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Right, Binary::Plus, other)
    }

    fn __or__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.__add__(other)
    }

    fn __ror__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.__radd__(other)
    }

    fn __sub__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Minus, other)
    }

    fn __mul__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Times, other)
    }

    fn __rmul__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Right, Binary::Times, other)
    }

    fn __truediv__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Divide, other)
    }

    fn __and__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Left, Binary::Intersect, other)
    }

    fn __rand__<'py>(&self, other: &Bound<'py, PyAny>) -> Object<'py> {
        self.binary(Place::Right, Binary::Intersect, other)
    }

    fn __pow__<'py>(
        &self,
        exponent: &Bound<'py, PyAny>,
        modulus: Option<&Bound<PyAny>>,
    ) -> Object<'py> {
        if modulus.is_some() {
            return Err(wrong_argument("a machine's power takes no modulus"));
        }
        self.binary(Place::Left, Binary::Power, exponent)
    }

    fn __neg__<'py>(&self, py: Python<'py>) -> Object<'py> {
        self.unary(py, Unary::Negate)
    }

    /// NumPy's numbers then leave their products with a machine to it.
    #[classattr]
    fn __array_ufunc__() -> Option<bool> {
        None
    }

    /// Writes it in the format that the extension names. `wfst.save` has more arguments.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        job::run(py, || self.inner.save(&path, &SaveOptions::default()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let model =
            job::run(py, || self.inner.to_bytes(MachineFormat::Model, &SaveOptions::default()))?;
        (py.get_type::<Self>().getattr("_of_model")?, (PyBytes::new(py, &model),))
            .into_bound_py_any(py)
    }

    /// Reads a pickle, which has the bytes of a `.wfm` file.
    #[staticmethod]
    fn _of_model(py: Python, model: &[u8]) -> PyResult<Self> {
        Ok(job::run(py, || Model::from_bytes(model))?.machine().into())
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<PyAny>) -> Py<Self> {
        this
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        job::run(py, || Ok::<_, wfst::Error>(self.inner.to_string()))
    }

    /// A machine whose size is not quickly known is not built just to be shown.
    fn _repr_svg_(&self, py: Python) -> PyResult<Option<String>> {
        if job::run(py, || Ok::<_, wfst::Error>(self.inner.describe().size))?.is_none() {
            return Ok(None);
        }
        results::picture(py, |format| self.inner.draw(format))
    }
}
