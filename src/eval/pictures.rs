//! Pictures of values.

use super::{Interpreter, Result, Value};
use crate::api::{View, heat_map};
use crate::base::Error;
use crate::draw::PictureFormat;
use crate::machine::Machine;
use crate::weight::{Number, Semiring};

impl Interpreter {
    /// Draws a machine, a string, a tree, a derivation or a matrix. A view shows a derivation as a
    /// run or in steps, or a machine as its parse chart.
    pub fn draw(&self, value: &Value, view: Option<View>, format: PictureFormat) -> Result<String> {
        value.draw(view, format, self.mode.semiring)
    }
}

impl Value {
    /// Draws it, or one view of it. A string stands for its acceptor in the given semiring.
    pub(super) fn draw(
        &self,
        view: Option<View>,
        format: PictureFormat,
        semiring: Semiring,
    ) -> Result<String> {
        let picture = match (self, view) {
            (Self::Derivation(derivation), Some(view)) => derivation.draw_view(view, format),
            (Self::Machine(machine), Some(view)) => machine.draw_view(view, format),
            (_, Some(view)) => return Err(view.refusal().into()),
            (Self::List(rows), None) => heat_map(&matrix(rows)?, None, format),
            (Self::Tree(tree), None) => tree.draw(format),
            (Self::Derivation(derivation), None) => derivation.draw(format),
            (Self::Machine(machine), None) => machine.draw(format),
            (Self::Svm(svm), None) => svm.kernel().draw(format),
            (Self::Text(text), None) => Machine::string(text, semiring).draw(format),
            _ => return Err(self.is_not("a machine, a tree, a derivation or a matrix to draw")),
        };
        Ok(picture?)
    }

    /// Draws a matrix, with its rows in the order of their labels.
    pub(super) fn draw_labelled(&self, labels: &[String], format: PictureFormat) -> Result<String> {
        let Self::List(rows) = self else {
            return Err(Error::argument("only a matrix takes labels").into());
        };
        Ok(heat_map(&matrix(rows)?, Some(labels), format)?)
    }
}

/// Reads a list as rows of numbers.
fn matrix(rows: &[Value]) -> Result<Vec<Vec<Number>>> {
    let numbers =
        |row: &Value| row.members().iter().map(|value| value.as_number().cloned()).collect();
    if let Some(matrix) = rows.iter().map(numbers).collect() {
        return Ok(matrix);
    }
    let message = "a list can be drawn only if it is a matrix: rows of numbers, all of one length";
    let hint = "draw one element, as in draw(xs[0], path); steps and charts are drawn with `view`";
    Err(Error::argument(message).with_hint(hint).into())
}
