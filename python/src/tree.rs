//! Trees.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors::{raised, wrong_argument};
use crate::results::{self, Object};

/// A tree of labels. `Tree("(S (NP I) sleep)")` reads the bracket form, and `Tree("S", children)`
/// puts a label above some trees or leaves.
#[pyclass(frozen, eq, hash, module = "wfst")]
#[derive(PartialEq, Hash)]
pub struct Tree(pub Arc<wfst::Tree>);

/// Reads a tree, or the label of a leaf.
fn child(object: &Bound<PyAny>) -> PyResult<Arc<wfst::Tree>> {
    if let Ok(tree) = object.cast::<Tree>() {
        return Ok(tree.get().0.clone());
    }
    let label = object.extract().map_err(|_| wrong_argument("a child is a tree or a string"))?;
    Ok(Arc::new(wfst::Tree::node(label, []).map_err(raised)?))
}

#[pymethods]
impl Tree {
    #[new]
    #[pyo3(signature = (text, children = None))]
    fn new(text: &str, children: Option<Vec<Bound<PyAny>>>) -> PyResult<Self> {
        let tree = match children {
            None => wfst::Tree::parse(text),
            Some(children) => {
                let children = children.iter().map(child).collect::<PyResult<Vec<_>>>()?;
                wfst::Tree::node(text, children.iter().map(Arc::as_ref))
            }
        };
        Ok(Self(Arc::new(tree.map_err(raised)?)))
    }

    /// The label of its root.
    #[getter]
    fn label(&self) -> String {
        self.0.label()
    }

    /// The trees below its root.
    #[getter]
    fn children(&self) -> Vec<Self> {
        self.0.children().into_iter().map(|child| Self(Arc::new(child))).collect()
    }

    /// Its leaves, from left to right.
    #[getter]
    fn words<'py>(&self, py: Python<'py>) -> Object<'py> {
        results::text(py, &self.0.words())
    }

    /// The bracket form cannot hold every label, so a pickle lists the nodes.
    fn __reduce__<'py>(&self, py: Python<'py>) -> Object<'py> {
        let nodes: Vec<(String, usize)> = self.0.labels().collect();
        (py.get_type::<Self>().getattr("_of_nodes")?, (nodes,)).into_bound_py_any(py)
    }

    #[staticmethod]
    fn _of_nodes(nodes: Vec<(String, usize)>) -> PyResult<Self> {
        Ok(Self(Arc::new(wfst::Tree::of_labels(nodes).map_err(raised)?)))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Tree({:?})", self.0.to_string())
    }

    fn _repr_svg_(&self, py: Python) -> PyResult<Option<String>> {
        results::picture(py, |format| self.0.draw(format))
    }
}
