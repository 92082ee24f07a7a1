//! Pictures of machines, trees and matrices.

use std::path::Path;

use super::Result;
use crate::base::Error;
use crate::draw::{self, HeatMap, PictureFormat};
use crate::format::{file, is_stream};
use crate::machine::{Machine, Typed};
use crate::trees::Tree;
use crate::weight::{Number, with_weight};

impl PictureFormat {
    /// Returns the format that an output's extension names. A device or a pipe without one gets
    /// SVG.
    pub fn for_output(path: &Path) -> Result<Self> {
        match Self::named(&file::extension(path)) {
            Some(format) if !file::is_gzipped(path) => Ok(format),
            _ if is_stream(path) => Ok(Self::Svg),
            _ => Err(Error::setting(format!(
                "cannot write {}: a picture's extension must be .svg or .dot",
                path.display()
            ))),
        }
    }
}

impl Machine {
    /// Draws the states of a string machine, or the rules of a tree machine.
    pub fn draw(&self, format: PictureFormat) -> Result<String> {
        with_weight!(self.semiring(), |W| match self.typed::<W>()? {
            Typed::String(machine) => Ok(draw::automaton(&*machine.build()?, format)?),
            Typed::Tree(machine) => Ok(draw::grammar(&*machine.build()?, format)?),
            Typed::Kernel(_) =>
                Err(Error::argument("this kernel is no machine, so it has no states to draw")
                    .with_hint("draw its Gram matrix on some data, as in draw(gram(K, xs), path)")),
        })
    }
}

impl Tree {
    /// Draws it.
    pub fn draw(&self, format: PictureFormat) -> Result<String> {
        Ok(draw::tree(self, format)?)
    }
}

/// Draws a matrix as SVG, with its rows in the order of their labels. Without labels they are
/// numbered from zero.
pub fn heat_map(matrix: &[Vec<Number>], labels: Option<&[String]>) -> Result<String> {
    let height = matrix.len();
    let width = matrix.first().map_or(0, Vec::len);
    if width == 0 || matrix.iter().any(|row| row.len() != width) {
        return Err(Error::argument(
            "only a matrix can be drawn: rows of numbers, all of one length",
        ));
    }
    let underflows =
        |number: &Number| !number.is_zero() && number.to_f64().abs() < f64::MIN_POSITIVE;
    if matrix.iter().flatten().any(underflows) {
        return Err(Error::argument("some of these values are too small to draw")
            .with_hint("normalize the kernel"));
    }
    let numbered = |count: usize| (0..count).map(|at| at.to_string()).collect::<Vec<_>>();
    let labels = labels.map_or_else(|| numbered(height), <[String]>::to_vec);
    if labels.len() != height {
        return Err(Error::argument(format!(
            "the matrix has {height} rows, but there are {} labels",
            labels.len()
        )));
    }
    let columns = (width != height).then(|| numbered(width));
    let mut map = HeatMap::new(&labels, columns.as_deref());
    for (at, row) in matrix.iter().enumerate() {
        map.add_row(at, &row.iter().map(Number::to_f64).collect::<Vec<_>>());
    }
    Ok(map.finish()?)
}
