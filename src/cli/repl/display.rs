//! Values laid out for reading. `print` shows them in full.

use unicode_width::UnicodeWidthStr;

use crate::base::{Error, counted};
use crate::cli::{Result, info};
use crate::eval::{Derivation, Value};
use crate::kernel::gram::Gram;
use crate::machine::{Machine, Typed};
use crate::symbol::Symbol;
use crate::trees::{Query, Tree};
use crate::weight::{Weight, with_weight};

const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 12;
const MOST_ELEMENTS: usize = 200;
const MOST_NODES: usize = 400;
const BEST_SHOWN: usize = 5;
const WIDEST_CELL: usize = 100;

pub fn display(value: &Value) -> String {
    match value {
        Value::Text(text) if text.symbols.is_empty() => "ε".into(),
        Value::Tree(tree) => outline(tree),
        Value::Machine(machine) => with_weight!(machine.semiring(), W => summary::<W>(machine)),
        Value::Derivation(derivation) => match [derivation.input(), derivation.output()] {
            [Value::Text(_), Value::Text(_)] => value.to_string(),
            sides => {
                let mut parts = Vec::from(sides.each_ref().map(display));
                parts.dedup();
                format!("{}\nweight {}", parts.join("\n  ↓\n"), derivation.weight())
            }
        },
        Value::List(elements) => list(elements).unwrap_or_else(|| value.to_string()),
        _ => value.to_string(),
    }
}

/// `None` if it reads well as `print` shows it.
fn list(elements: &[Value]) -> Option<String> {
    let row = |element: &Value| match element {
        Value::List(cells) if !cells.is_empty() && !cells.iter().any(|cell| matches!(cell, Value::List(_))) => {
            Some(cells.to_vec())
        }
        Value::Derivation(derivation) => Some(cells(derivation)),
        _ => None,
    };
    let rows = elements.iter().take(MOST_ROWS).map(row).collect::<Option<Vec<_>>>().filter(|rows| !rows.is_empty());
    let Some(rows) = rows else {
        let first =
            Value::list(elements.get(..MOST_ELEMENTS).filter(|_| elements.len() > MOST_ELEMENTS)?.iter().cloned())
                .to_string();
        return Some(format!("{}, …] ({} elements)", &first[..first.len() - 1], elements.len()));
    };
    let are_derivations = elements.iter().all(|element| matches!(element, Value::Derivation(_)));
    let rows = if are_derivations { without_copies(rows) } else { rows };
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let is_cut = elements.len() > MOST_ROWS || width > MOST_COLUMNS;
    Some(
        table(&rows, "")
            + &if is_cut {
                format!("\n… {} of {width} in all; `print` shows them", counted(elements.len(), "row"))
            } else {
                String::new()
            },
    )
}

fn cells(derivation: &Derivation) -> Vec<Value> {
    vec![derivation.weight(), derivation.input(), derivation.output()]
}

/// Derivations lose their outputs if these all equal their inputs.
fn without_copies(mut rows: Vec<Vec<Value>>) -> Vec<Vec<Value>> {
    if rows.iter().all(|row| row[1].quoted() == row[2].quoted()) {
        rows.iter_mut().for_each(|row| row.truncate(2));
    }
    rows
}

/// Numbers have six digits, and stand to the right.
fn table(rows: &[Vec<Value>], indent: &str) -> String {
    let cell = |value: &Value| {
        let text = value.as_number().map_or_else(|| value.quoted(), |number| number.rounded(6));
        let cut = text.char_indices().nth(WIDEST_CELL).map(|(at, _)| format!("{}…", &text[..at]));
        (cut.unwrap_or(text), value.as_number().is_some())
    };
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().take(MOST_COLUMNS).map(cell).collect()).collect();
    let widths: Vec<usize> = (0..MOST_COLUMNS)
        .map(|at| rows.iter().filter_map(|row| Some(row.get(at)?.0.width())).max().unwrap_or(0))
        .collect();
    let padded = |((text, is_number), width): (&(String, bool), &usize)| {
        let space = " ".repeat(width - text.width());
        if *is_number { space + text } else { format!("{text}{space}") }
    };
    let line = |row: &Vec<_>| {
        format!("{indent}{}", row.iter().zip(&widths).map(padded).collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// One node on a line, but an only child beside its parent.
fn outline(tree: &Tree) -> String {
    if tree.nodes().len() > MOST_NODES {
        return tree.to_string();
    }
    let lines = tree.fold(|label, children: &[Vec<String>]| {
        let name = if label == Symbol::EPSILON && !children.is_empty() { "·".into() } else { label.to_string() };
        let indented = |lines: &[String], first: &str, rest: &str| {
            lines
                .iter()
                .enumerate()
                .map(|(at, line)| format!("{}{line}", if at == 0 { first } else { rest }))
                .collect::<Vec<_>>()
        };
        match children {
            [] => vec![name],
            [only] => indented(only, &format!("{name} ─ "), &" ".repeat(name.width() + 3)),
            [others @ .., last] => {
                let others = others.iter().flat_map(|lines| indented(lines, "├─ ", "│  "));
                std::iter::once(name).chain(others).chain(indented(last, "└─ ", "   ")).collect()
            }
        }
    });
    lines.join("\n")
}

fn summary<W: Weight>(machine: &Machine) -> String {
    let (heading, Ok(typed)) = (machine.to_string(), machine.typed::<W>()) else { return String::new() };
    let heading = heading.trim_matches(['<', '>']);
    // Showing a large composition must not take the time of building it.
    if matches!(typed, Typed::Kernel(_)) || (matches!(typed, Typed::String(_)) && typed.summary().1.is_none()) {
        return format!("{heading}: {}", typed.structure(0));
    }
    match Derivation::select(typed, Query::Best(BEST_SHOWN + 1)) {
        Ok(best) if best.is_empty() => format!("{heading}\n  no path"),
        Ok(best) => {
            let rows = without_copies(best.iter().take(BEST_SHOWN).map(cells).collect());
            format!("{heading}\n{}{}", table(&rows, "  "), if best.len() > BEST_SHOWN { "\n  …" } else { "" })
        }
        Err(Error::BareYields) => heading.into(),
        Err(error) => format!("{heading}\n  no best paths: {error}"),
    }
}

pub fn explanation(value: &Value) -> Result<String> {
    fn of_machine<W: Weight>(machine: &Machine) -> Result<String> {
        let mut rows = info::describe::<W>(machine)?;
        if let Ok(kernel) = machine.typed::<W>()?.kernel("")
            && kernel.is_symmetric()
        {
            rows.push(("gram", Gram::explain_made_up(&kernel)?));
        }
        Ok(info::layout(rows))
    }
    match value {
        Value::Machine(machine) => with_weight!(machine.semiring(), W => of_machine::<W>(machine)),
        Value::Derivation(derivation) => Ok(derivation.explanation()),
        _ => Ok(format!("{}: {}", value.kind(), display(value))),
    }
}
