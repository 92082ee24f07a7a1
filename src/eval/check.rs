//! Finds the errors of a script that show without running it.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::Frame;
use super::function::Function;
use super::globals::Global;
use super::{Interpreter, Result, Value};
use crate::compile::{self, Binding, Module, Terms};
use crate::format::file;
use crate::strings::{StringMachine, parse_regex};
use crate::syntax::ast::{Argument, Expression, ExpressionId, Statement};
use crate::syntax::rules::{Item, ItemKind};
use crate::syntax::{Diagnostic, MOST_ERRORS};
use crate::trees::Tree;
use crate::weight::{Boolean, Weight};

/// The check of one script.
struct Inspection<'a> {
    module: &'a Arc<Module>,
    /// The errors so far.
    errors: Vec<Diagnostic>,
    /// The bytes at which errors of syntax start.
    broken: Vec<usize>,
    /// Whether every import could be read. A file that could not might have defined any name.
    knows_names: bool,
    /// The local functions that the names in the present statement stand for.
    local_functions: FxHashMap<ExpressionId, ExpressionId>,
}

impl Interpreter {
    /// Lists the errors of syntax, names and argument counts in a script and those that it imports,
    /// in order. Nothing runs, and the interpreter's definitions stay as they were.
    pub fn check_file(&mut self, path: &Path) -> Vec<Diagnostic> {
        self.check_with(|interpreter| interpreter.run_file(path))
    }

    /// Does as [`Self::check_file`] does, as if the file held this text. The file need not exist.
    pub fn check(&mut self, text: &str, path: &Path) -> Vec<Diagnostic> {
        self.check_with(|interpreter| {
            let text = file::normalize(text.into()).map_err(|error| error.in_file(path))?;
            interpreter.run_as_file(text, path)
        })
    }

    fn check_with(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Option<Value>>,
    ) -> Vec<Diagnostic> {
        let before = self.checkpoint();
        self.forget_imports();
        self.findings = Some(Vec::new());
        let unread = read(self).err();
        let mut errors = self.findings.take().unwrap_or_default();
        errors.extend(unread);
        errors.extend(self.roll_back(before).err());
        let mut errors: Vec<_> = errors.into_iter().map(|error| self.located(error)).collect();
        // A file is imported once for each mode, and so may have been checked twice.
        let mut seen = FxHashSet::default();
        errors.retain(|error| {
            let place =
                error.span.map(|span| (self.sources[span.file.index()].name.clone(), span.start));
            seen.insert((place, error.to_string()))
        });
        errors
    }

    /// Adds the errors of a module to the findings, given those of its syntax.
    pub(super) fn check_module(&mut self, module: &Arc<Module>, errors: Vec<Diagnostic>) {
        let broken = errors.iter().filter_map(Diagnostic::offset).collect();
        let mut inspection = Inspection {
            module,
            errors,
            broken,
            knows_names: true,
            local_functions: FxHashMap::default(),
        };
        for statement in &module.script.statements {
            if inspection.errors.len() > inspection.broken.len() + MOST_ERRORS {
                break;
            }
            inspection.statement(self, statement);
        }
        inspection.errors.sort_by_key(Diagnostic::offset);
        self.findings.get_or_insert_default().extend(inspection.errors);
    }
}

impl Inspection<'_> {
    fn statement(&mut self, interpreter: &mut Interpreter, statement: &Statement) {
        if let Statement::Import { .. } | Statement::Semiring(_) | Statement::Tokens(_) = statement
        {
            if let Err(error) = interpreter.statement(self.module, statement) {
                self.knows_names &= !matches!(statement, Statement::Import { .. });
                self.errors.push(error);
            }
            return;
        }
        let script = &self.module.script;
        let mut found = self.module.resolve(statement, &interpreter.globals.scope);
        self.errors.append(&mut found.faults);
        if self.knows_names {
            self.errors.append(&mut found.unknown);
        }
        self.local_functions = found.local_functions;
        for id in found.expressions {
            for error in self.faults(interpreter, id) {
                self.errors.push(error.at(script.span(id)));
            }
        }

        if let Statement::Broken(name) = statement {
            interpreter.globals.define(&name.text, Global::Absent, None);
        }
        let Statement::Let { pattern, value, .. } = statement else { return };
        // Making a function runs nothing, and its calls can then be checked.
        let mut global = Global::Absent;
        if let Expression::Function(_) = script[*value] {
            let frame = Frame { module: self.module, locals: Vec::new() };
            let function = Function::written(&frame, *value, interpreter.number);
            global = Global::Value(Value::Function(function));
        }
        for name in script.names(*pattern) {
            interpreter.globals.define(&name.text, global.clone(), None);
        }
    }

    /// Lists the faults of one expression, without those of the expressions inside it.
    fn faults(&self, interpreter: &Interpreter, id: ExpressionId) -> Vec<Diagnostic> {
        let script = &self.module.script;
        let span = script.span(id);
        // A block that has lost an item may seem to lack a state.
        let is_whole = || !self.broken.iter().any(|at| (span.start..span.end).contains(at));
        let ones = |count: usize| vec![Boolean::one(); count];
        let fault = match &script[id] {
            Expression::Regex(pattern) => parse_regex(pattern).err().map(Diagnostic::from),
            Expression::Tree(text) => Tree::parse(text).err().map(Diagnostic::from),
            Expression::Call(callee, arguments) => self.call_fault(interpreter, *callee, arguments),
            Expression::Rewrite(modifiers, _) => {
                compile::rewrite_block::<Boolean>(modifiers, &[], &[]).err()
            }
            Expression::Transducer(items) if is_whole() => without_loops(items).and_then(|lines| {
                let labels = vec![StringMachine::string(&[]); lines.len()];
                let lowered = compile::transducer(&lines, ones(lines.len()), &labels);
                lowered.and_then(|_| compile::check_state_names(&lines)).err()
            }),
            Expression::TreeBlock(kind, items) if is_whole() => {
                let Some(lines) = without_loops(items) else { return Vec::new() };
                let terms = Terms::new(script, *kind);
                let lowered = compile::tree_block(&terms, *kind, &lines, ones(lines.len()));
                return lowered.err().unwrap_or_default();
            }
            _ => None,
        };
        fault.into_iter().collect()
    }

    /// Returns the error of a call whose callee is known to take other arguments.
    fn call_fault(
        &self,
        interpreter: &Interpreter,
        callee: ExpressionId,
        arguments: &[Argument],
    ) -> Option<Diagnostic> {
        let script = &self.module.script;
        let signature = if let Some(&local) = self.local_functions.get(&callee)
            && let Expression::Function(function) = &script[local]
        {
            &function.signature
        } else if matches!(script[callee], Expression::Name(_))
            && let Binding::Global(id) = self.module.binding(callee)
            && let Global::Value(Value::Function(function)) = &interpreter.globals[id]
        {
            function.interface()
        } else {
            return None;
        };
        signature.arrange(arguments.iter().map(Argument::parts)).err()
    }
}

/// Returns the lines of a block, unless it has loops, whose states are not known before they run.
fn without_loops<R: Clone>(items: &[Item<R>]) -> Option<Vec<ItemKind<R>>> {
    items.iter().map(|item| item.clauses.is_empty().then(|| item.kind.clone())).collect()
}
