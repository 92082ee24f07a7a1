//! Finds the errors of a script that show without running it.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::function::Definition;
use super::globals::Global;
use super::{Interpreter, Result, Value};
use crate::compile::{self, Binding, Module};
use crate::format::file;
use crate::strings::{StringMachine, parse_regex};
use crate::syntax::ast::{Expression, ExpressionId, Item, Name, Statement};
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
        let mut inspection = Inspection { module, errors, broken, knows_names: true };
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
        match statement {
            Statement::Let { name, parameters: Some(parameters), body, .. } => {
                let definition = Definition {
                    name: name.clone(),
                    parameters: parameters.clone(),
                    module: self.module.clone(),
                    body: *body,
                    is_recursive: false,
                    owner: interpreter.number,
                };
                interpreter.globals.define(&name.text, Global::Value(definition.into()), None);
                self.expression(interpreter, *body, parameters);
            }
            Statement::Let { name, body, .. } => {
                self.expression(interpreter, *body, &[]);
                interpreter.globals.define(&name.text, Global::Absent, None);
            }
            Statement::Broken(name) => {
                interpreter.globals.define(&name.text, Global::Absent, None);
            }
            Statement::Print(roots) => {
                for &root in roots {
                    self.expression(interpreter, root, &[]);
                }
            }
            Statement::Assert(root) | Statement::Expression(root) => {
                self.expression(interpreter, *root, &[])
            }
            Statement::Import(_) | Statement::Semiring(_) | Statement::Tokens(_) => {
                if let Err(error) = interpreter.statement(self.module, statement) {
                    self.knows_names &= !matches!(statement, Statement::Import(_));
                    self.errors.push(error);
                }
            }
        }
    }

    /// Checks an expression and all those inside it.
    fn expression(&mut self, interpreter: &Interpreter, root: ExpressionId, parameters: &[Name]) {
        let script = &self.module.script;
        let (_, unresolved) = self.module.resolve(root, &interpreter.globals.scope, parameters);
        if self.knows_names {
            self.errors.extend(unresolved);
        }
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            for error in self.faults(interpreter, id) {
                self.errors.push(error.at(script.span(id)));
            }
            pending.extend(script[id].operands());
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
            Expression::Call(callee, arguments) => {
                self.arity_fault(interpreter, *callee, arguments.len())
            }
            Expression::Rewrite(modifiers, _) => {
                compile::rewrite_block::<Boolean>(modifiers, &[]).err()
            }
            Expression::Transducer(items) if is_whole() => {
                let labels =
                    vec![StringMachine::string(&[]); items.iter().filter_map(Item::rule).count()];
                compile::transducer(items, ones(items.len()), &labels).err()
            }
            Expression::TreeBlock(kind, items) if is_whole() => {
                return compile::tree_block(script, *kind, items, ones(items.len()))
                    .err()
                    .unwrap_or_default();
            }
            _ => None,
        };
        fault.into_iter().collect()
    }

    /// Returns the error of a call whose callee is known to take another number of arguments.
    fn arity_fault(
        &self,
        interpreter: &Interpreter,
        callee: ExpressionId,
        given: usize,
    ) -> Option<Diagnostic> {
        if matches!(self.module.script[callee], Expression::Name(_))
            && let Binding::Global(id) = self.module.binding(callee)
            && let Global::Value(Value::Function(function)) = &interpreter.globals[id]
        {
            return function.check_arity(given).err();
        }
        None
    }
}
