//! `wfst info`.

use wfst::{Machine, MachineKind, Model, Svm, Value, counted, listed};

use crate::cli::Result;
use crate::cli::session::Session;
use crate::cli::spec::Spec;
use crate::cli::terminal::print;

/// So many of a machine's symbols are shown.
const SHOWN_SYMBOLS: usize = 30;

/// Facts to show, each beside its name.
#[derive(Default)]
pub struct Table(Vec<String>);

impl Table {
    /// Adds a fact, unless it is empty.
    pub fn add(&mut self, name: &str, value: impl ToString) {
        let value = value.to_string();
        if !value.is_empty() {
            self.0.push(format!("{name:10} {}", value.replace('\n', "\n           ")));
        }
    }

    /// Adds what is known of a machine.
    pub fn add_machine(&mut self, machine: &Machine) {
        let description = machine.describe();
        self.add("kind", description.kind);
        self.add("semiring", machine.semiring());
        if matches!(
            description.kind,
            MachineKind::Acceptor | MachineKind::Transducer | MachineKind::Kernel
        ) {
            self.add("tokens", machine.tokens().name());
        }
        self.add("size", description.size.unwrap_or_default());
        let structure = machine.structure();
        if !structure.starts_with('[') {
            self.add("structure", structure);
        }
        let mut symbols = machine.symbols();
        if symbols.len() > SHOWN_SYMBOLS {
            let more = symbols.split_off(SHOWN_SYMBOLS);
            symbols.push(format!("and {} more", more.len()));
        }
        self.add("symbols", symbols.join(" "));
    }

    fn add_svm(&mut self, svm: &Svm) {
        let task = match svm.classes() {
            [] => "regression".into(),
            classes => format!("{} classes: {}", classes.len(), listed(classes)),
        };
        self.add(
            "svm",
            format!(
                "{task}; the kernel is {}normalized",
                if svm.is_normalized() { "" } else { "not " }
            ),
        );
        let how = if svm.predictor().is_folded() {
            "folded into weights of features"
        } else {
            "compared with each record"
        };
        self.add("support", format!("{}, {how}", counted(svm.support_count(), "vector")));
    }

    /// Returns its lines.
    pub fn finish(self) -> String {
        self.0.join("\n")
    }
}

/// Prints what is known of a SPEC.
pub fn run(spec: &Spec, session: &mut Session) -> Result<()> {
    let mut table = Table::default();
    let value = match spec.path() {
        Some(path) if Model::is_file(path) && spec.name.is_none() => {
            let model = Model::load(path)?;
            table.add("format", format!("wfst model, version {}", model.version()?));
            if let Model::Svm(svm) = &model {
                table.add_svm(svm);
            }
            Value::Machine(session.loaded(&model.machine())?)
        }
        _ => session.value(spec)?,
    };
    match &value {
        Value::Svm(svm) => {
            table.add_svm(svm);
            table.add_machine(&svm.kernel());
        }
        _ if value.stands_for_machine() => table.add_machine(&session.as_machine(&value)?),
        Value::Function(function) => table.add("function", function.signature()),
        other => table.add("value", other.quoted()),
    }
    let interpreter = &session.interpreter;
    table.add("defines", interpreter.defined_names().join(", "));
    let named =
        if spec.path().is_none() { interpreter.entry(Some(spec.spec.trim())) } else { None };
    if let Some(entry) = named.or_else(|| interpreter.entry(spec.name.as_deref())) {
        table.add("help", entry.help);
        table.add("example", entry.example);
    }
    Ok(print(table.finish())?)
}
