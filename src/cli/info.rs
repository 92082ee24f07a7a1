//! `wfst info`.

use super::spec::{Context, Spec};
use super::{Result, print};
use crate::eval::Value;
use crate::format::{file, model};
use crate::machine::{Machine, Typed};
use crate::weight::{Weight, with_weight};

pub fn run(spec: &Spec, context: &mut Context) -> Result<()> {
    let value = context.value(spec)?;
    let mut rows =
        Vec::from_iter(spec.is_model().then(|| ("format", format!("wfst model, version {}", model::VERSION))));
    if let Some(path) = spec.path().filter(|_| spec.is_model()) {
        let svm = model::decode_svm(&file::read_bytes(path)?).map_err(|fault| fault.in_file(path))?;
        rows.extend(svm.iter().flat_map(|(svm, _)| super::svm::describe(svm)));
    }
    let mut name = spec.name.as_deref();
    match value {
        Value::Machine(_) | Value::Text(_) | Value::Tree(_) => {
            let machine = context.as_machine(value)?;
            rows.extend(with_weight!(machine.semiring(), W => describe::<W>(&machine)?));
        }
        Value::Function(function) => {
            name = name.or(spec.path().is_none().then_some(spec.spec.trim()));
            rows.push(("function", function.signature()));
        }
        other => rows.push(("value", other.quoted())),
    }
    let defined = context.interpreter.defined_names();
    rows.extend((!defined.is_empty()).then(|| ("defines", defined.join(", "))));
    rows.extend(context.interpreter.help(name).map(|help| ("help", help.replace('\n', "\n           "))));
    rows.into_iter().try_for_each(|(name, value)| print(format!("{name:10} {value}")))
}

fn describe<W: Weight>(machine: &Machine) -> Result<Vec<(&'static str, String)>> {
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
