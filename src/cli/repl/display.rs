//! Values laid out for reading. `print` shows them in full.

use unicode_width::UnicodeWidthStr;
use wfst::{Derivation, Item, List, Machine, MachineKind, Tree, Value, counted};

use crate::cli::Result;
use crate::cli::info::Table;

const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 12;
const MOST_ELEMENTS: usize = 200;
const MOST_NODES: usize = 400;
const BEST_SHOWN: usize = 5;
const WIDEST_CELL: usize = 100;

/// Lays out a value as the prompt shows it.
pub fn display(value: &Value) -> String {
    match value {
        Value::Text(text) if text.is_empty() => "ε".into(),
        Value::Tree(tree) => outline(tree),
        Value::Machine(machine) => summary(machine),
        Value::Derivation(derivation) => both_sides(derivation),
        Value::List(elements) => list(elements),
        _ => value.to_string(),
    }
}

/// Lays out what `:explain` says of a value.
pub fn explanation(value: &Value) -> Result<String> {
    match value {
        Value::Machine(machine) => {
            let mut table = Table::default();
            table.add_machine(machine);
            if machine.is_symmetric() {
                table.add("gram", machine.explain_gram()?);
            }
            Ok(table.finish())
        }
        Value::Derivation(derivation) => Ok(derivation.explain()),
        _ => Ok(format!("{}: {}", value.kind(), display(value))),
    }
}

fn both_sides(derivation: &Derivation) -> String {
    let sides = [derivation.input(), derivation.output()];
    if matches!(sides, [Item::Text(_), Item::Text(_)]) {
        return derivation.to_string();
    }
    let mut parts = Vec::from(sides.map(|side| display(&side.into())));
    parts.dedup();
    format!(
        "{}\nweight {}",
        parts.join("\n  ↓\n"),
        derivation.semiring().spell(&derivation.weight())
    )
}

/// Lays out a list as a table if its elements are rows, and else as `print` does, cut short.
fn list(elements: &List) -> String {
    // The lines of a file are made on demand, so only those that may be shown are asked for.
    let first: Vec<Value> = elements.values().take(MOST_ELEMENTS).collect();
    let rows: Option<Vec<_>> = first.iter().take(MOST_ROWS).map(row).collect();
    let Some(mut rows) = rows.filter(|rows| !rows.is_empty()) else {
        let shown: Vec<String> = first.iter().map(Value::quoted).collect();
        if elements.len() > MOST_ELEMENTS {
            return format!("[{}, …] ({} elements)", shown.join(", "), elements.len());
        }
        return format!("[{}]", shown.join(", "));
    };
    if first.iter().all(|element| matches!(element, Value::Derivation(_))) {
        drop_copies(&mut rows);
    }
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut text = table(&rows, "");
    if elements.len() > MOST_ROWS || width > MOST_COLUMNS {
        text += &format!(
            "\n… {} of {width} in all; `print` shows them",
            counted(elements.len(), "row")
        );
    }
    text
}

/// Returns the cells of a flat list or a derivation.
fn row(element: &Value) -> Option<Vec<Value>> {
    match element {
        Value::List(cells)
            if cells.is_empty() || cells.iter().any(|cell| matches!(cell, Value::List(_))) =>
        {
            None
        }
        Value::List(cells) => Some(cells.to_vec()),
        Value::Derivation(derivation) => Some(cells(derivation)),
        _ => None,
    }
}

fn cells(derivation: &Derivation) -> Vec<Value> {
    let weight = Value::weight(derivation.weight(), derivation.semiring());
    vec![weight, derivation.input().into(), derivation.output().into()]
}

/// Drops the outputs from rows of derivations, if these all equal their inputs.
fn drop_copies(rows: &mut [Vec<Value>]) {
    if rows.iter().all(|row| row[1].quoted() == row[2].quoted()) {
        for row in rows {
            row.truncate(2);
        }
    }
}

/// Shows a value in a table, where a number has six digits.
fn cell(value: &Value) -> String {
    let text = value.as_number().map_or_else(|| value.quoted(), |number| number.rounded(6));
    match text.char_indices().nth(WIDEST_CELL) {
        Some((at, _)) => format!("{}…", &text[..at]),
        None => text,
    }
}

/// Aligns rows in columns, with numbers to the right.
fn table(rows: &[Vec<Value>], indent: &str) -> String {
    let texts: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().take(MOST_COLUMNS).map(cell).collect()).collect();
    let mut widths = [0; MOST_COLUMNS];
    for row in &texts {
        for (width, text) in widths.iter_mut().zip(row) {
            *width = text.width().max(*width);
        }
    }
    let mut lines = Vec::new();
    for (values, texts) in rows.iter().zip(&texts) {
        let mut padded = Vec::new();
        for (column, text) in texts.iter().enumerate() {
            let space = " ".repeat(widths[column] - text.width());
            padded.push(if values[column].as_number().is_some() {
                space + text
            } else {
                format!("{text}{space}")
            });
        }
        lines.push(format!("{indent}{}", padded.join("  ").trim_end()));
    }
    lines.join("\n")
}

/// Puts one text before the first of some lines, and another before the rest.
fn indented(lines: &[String], first: &str, rest: &str) -> Vec<String> {
    lines
        .iter()
        .enumerate()
        .map(|(at, line)| format!("{}{line}", if at == 0 { first } else { rest }))
        .collect()
}

/// Lays out a tree with one node on a line, but an only child beside its parent.
fn outline(tree: &Tree) -> String {
    if tree.labels().len() > MOST_NODES {
        return tree.to_string();
    }
    // Going through the nodes backwards leaves a node's children on top of the stack, the first
    // uppermost.
    let mut stack: Vec<Vec<String>> = Vec::new();
    for (label, child_count) in tree.labels().rev() {
        let mut children = stack.split_off(stack.len() - child_count);
        children.reverse();
        let name = match (label.is_empty(), child_count) {
            (true, 0) => "ε".into(),
            (true, _) => "·".into(),
            (false, _) => label,
        };
        stack.push(match &children[..] {
            [] => vec![name],
            [only] => indented(only, &format!("{name} ─ "), &" ".repeat(name.width() + 3)),
            [others @ .., last] => {
                let mut lines = vec![name];
                for child in others {
                    lines.extend(indented(child, "├─ ", "│  "));
                }
                lines.extend(indented(last, "└─ ", "   "));
                lines
            }
        });
    }
    stack.concat().join("\n")
}

/// Describes a machine, with its best few derivations.
fn summary(machine: &Machine) -> String {
    let heading = machine.to_string();
    let heading = heading.trim_matches(['<', '>']);
    let description = machine.describe();
    let has_trees =
        matches!(description.kind, MachineKind::TreeAutomaton | MachineKind::TreeTransducer);
    // Showing a large composition must not take the time of building it.
    if description.size.is_none() && !has_trees {
        return format!("{heading}: {}", machine.structure());
    }
    let best = match machine.best(BEST_SHOWN + 1) {
        Ok(best) if best.is_empty() => return format!("{heading}\n  no path"),
        Ok(best) => best,
        Err(error) => return format!("{heading}\n  no best paths: {error}"),
    };
    let mut rows: Vec<_> = best.iter().take(BEST_SHOWN).map(cells).collect();
    drop_copies(&mut rows);
    format!(
        "{heading}\n{}{}",
        table(&rows, "  "),
        if best.len() > BEST_SHOWN { "\n  …" } else { "" }
    )
}
