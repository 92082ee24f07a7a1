//! Pictures of values.

use std::path::Path;

use super::Builtin;
use crate::draw::{self, HeatMap, PictureFormat};
use crate::eval::call::{Call, expected};
use crate::eval::{Result, Value};
use crate::format::{self, file};
use crate::machine::Typed;
use crate::syntax::Diagnostic;
use crate::weight::{Semiring, Weight, with_weight};

pub const BUILTINS: &[Builtin] = &[Builtin {
    signature: "draw(X, path?, labels?)",
    help: "A picture of a machine, a tree, a derivation, or a matrix such as `gram` gives, whose rows are ordered by their labels. \
           With a path that ends in .svg or .dot it is written there, relative to the script, and the result is that path. With \
           \"svg\", \"dot\" or no path, the result is the picture's text.",
    example: r#"print draw(("a":"b" @ 0.5)*, "loop.svg") #=> loop.svg"#,
    run: draw,
}];

pub fn picture_format(path: &Path) -> Result<PictureFormat> {
    let format = PictureFormat::named(&file::extension(path)).filter(|_| !file::is_gzipped(path));
    format.ok_or_else(|| {
        Diagnostic::new(format!("cannot write {}: a picture's extension must be .svg or .dot", path.display()))
    })
}

fn draw(call: &mut Call) -> Result<Value> {
    let name = if call.len() > 1 { call.text(1)? } else { "svg".into() };
    let labels = (call.len() > 2)
        .then(|| call.list(2))
        .transpose()?
        .map(|labels| labels.iter().map(Value::to_string).collect::<Vec<_>>());
    let picture = |format| call.read(0, |value| value.picture(format, labels.as_deref(), call.mode.semiring));
    if let Some(format) = PictureFormat::named(&name) {
        return Ok(Value::text(&picture(format)?));
    }
    let path = call.folder.join(&name);
    format::check_apart(&path, call.files_read)?;
    format::write(&path, picture(call.read(1, |_| picture_format(&path))?)?.as_bytes())?;
    Ok(call.value(1).clone())
}

impl Value {
    /// A string stands for its acceptor in the given semiring.
    pub(crate) fn picture(
        &self,
        format: PictureFormat,
        labels: Option<&[String]>,
        semiring: Semiring,
    ) -> Result<String> {
        match self {
            Self::List(rows) => heat_map(rows, format, labels),
            _ if labels.is_some() => Err(Diagnostic::new("only a matrix takes labels")),
            Self::Tree(tree) => Ok(draw::tree(tree, format)?),
            Self::Derivation(derivation) => Ok(derivation.0.picture(format)?),
            Self::Machine(machine) => with_weight!(machine.semiring(), W => of_machine::<W>(machine.typed()?, format)),
            Self::Text(_) => with_weight!(semiring, W => of_machine::<W>(&self.typed()?, format)),
            _ => Err(expected("a machine, a tree, a derivation or a matrix to draw", self)),
        }
    }
}

fn of_machine<W: Weight>(machine: &Typed<W>, format: PictureFormat) -> Result<String> {
    match machine {
        Typed::String(machine) => Ok(draw::automaton(&*machine.build()?, format)?),
        Typed::Tree(machine) => Ok(draw::grammar(&*machine.build()?, format)?),
        Typed::Kernel(_) => Err(Diagnostic::new("this kernel is no machine, so it has no states to draw")
            .with_hint("draw its matrix: draw(gram(K, xs), path), or wfst draw SPEC DATA")),
    }
}

fn heat_map(rows: &[Value], format: PictureFormat, labels: Option<&[String]>) -> Result<String> {
    let numbers =
        |row: &Value| row.members().iter().map(|value| Some(value.as_number()?.to_f64())).collect::<Option<Vec<_>>>();

    let matrix = rows.iter().map(numbers).collect::<Option<Vec<_>>>();
    let is_matrix = |matrix: &Vec<Vec<f64>>| {
        !matrix.is_empty() && matrix.iter().all(|row| !row.is_empty() && row.len() == matrix[0].len())
    };
    let matrix = matrix.filter(is_matrix).ok_or_else(|| {
        Diagnostic::new("a list can be drawn only if it is a matrix: rows of numbers, all of one length")
            .with_hint("draw one element, as in draw(xs[0], path)")
    })?;
    let underflows = |value: Value| {
        value.as_number().is_some_and(|number| !number.is_zero() && number.to_f64().abs() < f64::MIN_POSITIVE)
    };
    if rows.iter().flat_map(Value::members).any(underflows) {
        return Err(Diagnostic::new("some of these values are too small to draw").with_hint("normalize the kernel"));
    } else if format == PictureFormat::Dot {
        return Err(Diagnostic::new("a heat map can only be SVG"));
    }
    let numbered = |count: usize| (0..count).map(|at| at.to_string()).collect::<Vec<_>>();
    let labels = labels.map_or_else(|| numbered(matrix.len()), <[String]>::to_vec);
    if labels.len() != matrix.len() {
        return Err(Diagnostic::new(format!(
            "the matrix has {} rows, but there are {} labels",
            matrix.len(),
            labels.len()
        )));
    }
    let mut map =
        HeatMap::new(&labels, (matrix[0].len() != matrix.len()).then(|| numbered(matrix[0].len())).as_deref());
    matrix.iter().enumerate().for_each(|(at, row)| map.add_row(at, row));
    Ok(map.finish()?)
}
