//! `wfst info`.

use super::spec::{Context, Spec};
use super::{Result, print};
use crate::eval::{Entry, Value};
use crate::format::{file, model};
use crate::machine::{Machine, Typed};
use crate::weight::{Weight, with_weight};

type Rows = Vec<(&'static str, String)>;

pub fn run(spec: &Spec, context: &mut Context) -> Result<()> {
    let (value, mut rows) = (context.value(spec)?, Rows::new());
    if let Some(path) = spec.path().filter(|_| spec.is_model()) {
        rows.push(("format", format!("wfst model, version {}", model::VERSION)));
        let svm = model::decode_svm(&file::read_bytes(path)?).map_err(|fault| fault.in_file(path))?;
        rows.extend(svm.iter().flat_map(|(svm, _)| super::svm::describe(svm)));
    }
    match value {
        Value::Machine(_) | Value::Text(_) | Value::Tree(_) => {
            let machine = context.as_machine(value)?;
            rows.extend(with_weight!(machine.semiring(), W => describe::<W>(&machine)?));
        }
        Value::Function(function) => rows.push(("function", function.signature())),
        other => rows.push(("value", other.quoted())),
    }
    rows.push(("defines", context.interpreter.defined_names().join(", ")));
    let named = spec.path().is_none().then(|| context.interpreter.entry(Some(spec.spec.trim()))).flatten();
    if let Some(entry) = named.or_else(|| context.interpreter.entry(spec.name.as_deref())) {
        rows.extend([("help", entry.help), ("example", entry.example)]);
    }
    print(layout(rows))
}

/// Without the empty ones.
pub fn layout(rows: Rows) -> String {
    let filled = rows.into_iter().filter(|(_, value)| !value.is_empty());
    filled
        .map(|(name, value)| format!("{name:10} {}", value.replace('\n', "\n           ")))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn help(entry: &Entry) -> String {
    let indented = |text: &str, indent: &str| text.lines().map(|line| format!("\n{indent}{line}")).collect::<String>();
    let example = if entry.example.is_empty() {
        String::new()
    } else {
        format!("\n  Example:{}", indented(&entry.example, "    "))
    };
    format!("{}{}{example}", entry.signature, indented(&entry.help, "  "))
}

pub fn describe<W: Weight>(machine: &Machine) -> Result<Rows> {
    let typed = machine.typed::<W>()?;
    let (kind, size) = typed.summary();
    let mut rows = vec![("kind", kind.into()), ("semiring", W::SEMIRING.to_string())];
    rows.extend(
        (!matches!(typed, Typed::Tree(_)) && kind != "tree kernel").then(|| ("tokens", machine.tokens().name().into())),
    );
    rows.extend(size.map(|size| ("size", size)));
    rows.extend(
        Some(typed.structure(0))
            .filter(|structure| !structure.starts_with('['))
            .map(|structure| ("structure", structure)),
    );
    if let Ok(kernel) = typed.kernel("") {
        let named = kernel.named_symbols();
        let shown: Vec<String> = named.iter().take(30).map(ToString::to_string).collect();
        let more =
            if named.len() > shown.len() { format!(" and {} more", named.len() - shown.len()) } else { String::new() };
        rows.extend((!named.is_empty()).then(|| ("symbols", shown.join(" ") + &more)));
    }
    Ok(rows)
}
