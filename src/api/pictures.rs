//! Pictures of machines, trees and matrices.

use std::path::Path;

use super::Result;
use crate::base::{self, Error, Failure};
use crate::draw::{self, HeatMap, PictureFormat};
use crate::format::{file, is_stream};
use crate::machine::{Machine, Typed};
use crate::trees::{Chart, ChartItem, Tree};
use crate::weight::{Number, with_weight};

/// What a picture shows of a derivation or a machine, in place of its trees or its rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// A tree derivation, with the state and the weight of each rule on its nodes.
    Run,
    /// A tree derivation before its first rule and after each.
    Steps,
    /// A tree derivation after so many rules.
    Step(usize),
    /// The parse chart of a product such as `yields(s) ◁ G`.
    Chart,
}

impl View {
    /// The views that have a name.
    pub const NAMED: [(&str, Self); 3] =
        [("run", Self::Run), ("steps", Self::Steps), ("chart", Self::Chart)];

    /// Looks up a view by its name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find(|(own, _)| *own == name).map(|(_, view)| view)
    }

    /// Returns the error for something that has no such view.
    pub(crate) fn refusal(self) -> Error {
        if self == Self::Chart {
            return Failure::NoChart.into();
        }
        Error::argument("only the derivation of a tree machine can be drawn as a run or in steps")
            .with_hint("draw one such as best(t ◁ M)")
    }
}

impl PictureFormat {
    /// Returns the format that an output's extension names. A device or a pipe without one gets
    /// SVG.
    pub fn for_output(path: &Path) -> Result<Self> {
        match Self::named(&file::extension(path)) {
            Some(format) if !file::is_gzipped(path) => Ok(format),
            _ if is_stream(path) => Ok(Self::Svg),
            _ => Err(Error::setting(format!(
                "cannot write {}: a picture's extension must be .svg, .dot, .tex or .tikz",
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

    /// Draws one view of it. A machine has only [`View::Chart`].
    pub fn draw_view(&self, view: View, format: PictureFormat) -> Result<String> {
        if view != View::Chart {
            return Err(view.refusal());
        }
        Ok(draw::chart(&self.whole_chart(draw::check_sentence)?, format)?)
    }

    /// Lists the parse chart of a product such as `yields(s) ◁ G`: each state with each span of the
    /// sentence that it derives, shortest first. Items that no parse uses are listed too.
    pub fn chart(&self) -> Result<Vec<ChartItem>> {
        Ok(self.whole_chart(|_| Ok(()))?.items)
    }

    /// Returns the chart, if `check` accepts the length of the sentence.
    fn whole_chart(&self, check: fn(usize) -> base::Result<()>) -> Result<Chart> {
        with_weight!(self.semiring(), |W| {
            let Typed::Tree(machine) = self.typed::<W>()? else {
                return Err(Failure::NoChart.into());
            };
            let form = machine.form()?;
            check(form.sentence()?.len())?;
            Ok(form.chart()?)
        })
    }
}

impl Tree {
    /// Draws it.
    pub fn draw(&self, format: PictureFormat) -> Result<String> {
        Ok(draw::tree(self, format)?)
    }
}

/// Draws a matrix, with its rows in the order of their labels. Without labels they are
/// numbered from zero.
pub fn heat_map(
    matrix: &[Vec<Number>],
    labels: Option<&[String]>,
    format: PictureFormat,
) -> Result<String> {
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
    Ok(map.finish(format)?)
}
