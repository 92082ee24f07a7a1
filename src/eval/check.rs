//! Finds the errors of a script that show without running it.

use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::interpreter::Global;
use super::{Interpreter, Value};
use crate::compile::{self, Binding, Module};
use crate::format::brackets;
use crate::strings::{StringMachine, parse_regex};
use crate::syntax::ast::{Expression, ExpressionId, Item, Name, Statement};
use crate::syntax::{Diagnostic, MOST_ERRORS};
use crate::weight::{Boolean, Weight};

impl Interpreter {
    /// The errors of syntax, names and argument counts in a script and those that it imports, in order. Nothing
    /// runs, and the interpreter's definitions stay as they were.
    pub fn check_file(&mut self, path: &Path) -> Vec<Diagnostic> {
        let before = self.checkpoint();
        self.forget_imports();
        self.findings = Some(Vec::new());
        let unread = self.run_file(path).err();
        self.roll_back(before);
        // A file is imported once for each mode.
        let mut seen = FxHashSet::default();
        let is_new = |error: &Diagnostic| {
            let place = error.span.map(|span| (self.sources[span.file.index()].name.clone(), span.start));
            seen.insert((place, error.message.clone()))
        };
        self.findings.take().into_iter().flatten().chain(unread).filter(is_new).collect()
    }

    /// `errors` are those of the module's syntax.
    pub(super) fn check(&mut self, module: &Rc<Module>, mut errors: Vec<Diagnostic>) {
        let faulty: Vec<usize> = errors.iter().filter_map(|error| Some(error.span?.start)).collect();
        // A file that cannot be imported might have defined any name.
        let mut knows_names = true;
        for statement in &module.script.statements {
            if errors.len() > faulty.len() + MOST_ERRORS {
                break;
            }
            let mut inspect = |this: &Self, root, parameters: &[Name]| {
                errors.extend(module.resolve(root, &this.scope, parameters).1.into_iter().filter(|_| knows_names));
                let mut pending = vec![root];
                while let Some(id) = pending.pop() {
                    errors.extend(
                        this.faults(module, id, &faulty).into_iter().map(|error| error.at(module.script.span(id))),
                    );
                    pending.extend(module.script[id].operands());
                }
            };
            // Values are not known, so any will do that is no function.
            let unknown = Global::Value(Value::Bool(false));
            match statement {
                Statement::Let { name, parameters: Some(parameters), body, .. } => {
                    self.define(&name.text, Global::function(module, name, parameters, *body, false), None);
                    inspect(self, *body, parameters);
                }
                Statement::Let { name, body, .. } => {
                    inspect(self, *body, &[]);
                    self.define(&name.text, unknown, None);
                }
                Statement::Broken(name) => self.define(&name.text, unknown, None),
                Statement::Print(roots) => roots.iter().for_each(|&root| inspect(self, root, &[])),
                Statement::Assert(root) | Statement::Expression(root) => inspect(self, *root, &[]),
                Statement::Import(_) | Statement::Semiring(_) | Statement::Tokens(_) => {
                    let error = self.statement(module, statement).err();
                    knows_names &= error.is_none() || !matches!(statement, Statement::Import(_));
                    errors.extend(error);
                }
            }
        }
        errors.sort_by_key(|error| error.span.map(|span| span.start));
        self.findings.get_or_insert_default().extend(errors);
    }

    /// Of one expression, without those inside it.
    fn faults(&self, module: &Module, id: ExpressionId, faulty: &[usize]) -> Vec<Diagnostic> {
        let (script, span) = (&module.script, module.script.span(id));
        // A block that has lost an item may seem to lack a state.
        let is_whole = || !faulty.iter().any(|at| (span.start..span.end).contains(at));
        let fault = match &script[id] {
            Expression::Regex(pattern) => parse_regex(pattern).err().map(Diagnostic::from),
            Expression::Tree(text) => brackets::read_one(text).err().map(Diagnostic::from),
            Expression::Call(callee, arguments) => match (&script[*callee], module.binding(*callee)) {
                (Expression::Name(_), Binding::Global(global)) => match &self.globals[global.index()] {
                    Global::Value(Value::Function(function)) => function.check_arity(arguments.len()).err(),
                    _ => None,
                },
                _ => None,
            },
            Expression::Rewrite(modifiers, _) => compile::rewrite_block::<Boolean>(modifiers, &[]).err(),
            Expression::Transducer(items) if is_whole() => {
                let labels = vec![StringMachine::string(&[]); items.iter().filter_map(Item::rule).count()];
                compile::transducer(items, vec![Boolean::one(); items.len()], &labels).err()
            }
            Expression::TreeBlock(kind, items) if is_whole() => {
                return compile::tree_block(script, *kind, items, vec![Boolean::one(); items.len()])
                    .err()
                    .unwrap_or_default();
            }
            _ => None,
        };
        fault.into_iter().collect()
    }
}
