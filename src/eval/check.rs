//! Finds the errors of a script that show without running it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::Frame;
use super::function::Function;
use super::globals::Global;
use super::{Interpreter, Result, Value};
use crate::compile::{self, Binding, GlobalId, Module, Terms};
use crate::format::file;
use crate::strings::{StringMachine, parse_regex};
use crate::syntax::ast::{Argument, Expression, ExpressionId, Name, Statement};
use crate::syntax::rules::{Item, ItemKind};
use crate::syntax::{Diagnostic, FileId, MOST_ERRORS, Span};
use crate::trees::Tree;
use crate::weight::{Boolean, Weight};

/// What a name in a script stands for.
#[derive(Clone, Copy)]
pub enum Referent {
    /// A definition of the library or of a script.
    Global(GlobalId),
    /// The local name that is defined here.
    Local(Span),
}

/// A name that a statement brings into force.
pub struct Introduction {
    /// The name, with its prefix.
    pub name: String,
    /// Its definition.
    pub id: GlobalId,
    /// The place of the `let` or the `import`.
    pub span: Span,
}

/// What checking a script and its imports has found.
#[derive(Default)]
pub struct Findings {
    /// The errors, file by file.
    pub errors: Vec<Diagnostic>,
    /// Each name that is written, where it is used or defined, and what it stands for.
    pub names: Vec<(Span, Referent)>,
    /// The names that the scripts bring into force, in order.
    pub introductions: Vec<Introduction>,
    /// Where each definition is made.
    pub definitions: FxHashMap<GlobalId, Span>,
    /// The path of each file.
    pub paths: FxHashMap<FileId, PathBuf>,
    /// For each imported file, the outermost `import` that leads to it.
    pub imports: FxHashMap<FileId, Span>,
    /// The texts that stand for some files, by their canonical paths.
    pub unsaved: FxHashMap<PathBuf, String>,
}

impl Findings {
    /// Returns the text that stands for a file, if one does.
    pub fn unsaved_text(&self, path: &Path) -> Option<&str> {
        self.unsaved.get(&path.canonicalize().ok()?).map(String::as_str)
    }
}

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
        self.check_with(|interpreter| interpreter.run_unsaved(text, path))
    }

    /// Runs or checks a text as if a file held it.
    pub(super) fn run_unsaved(&mut self, text: &str, path: &Path) -> Result<Option<Value>> {
        let text = file::normalize(text.into()).map_err(|error| error.in_file(path))?;
        self.run_as_file(text, path)
    }

    /// Lists the errors of what `read` reads, and then forgets its definitions.
    fn check_with(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Option<Value>>,
    ) -> Vec<Diagnostic> {
        let before = self.checkpoint();
        let mut errors = self.inspect(Findings::default(), read).errors;
        errors.extend(self.roll_back(before).err());
        errors
    }

    /// Checks what `read` reads, and leaves its definitions in force without their values. The
    /// caller must hold a checkpoint, so that none of them is freed.
    pub(super) fn inspect(
        &mut self,
        findings: Findings,
        read: impl FnOnce(&mut Self) -> Result<Option<Value>>,
    ) -> Findings {
        self.forget_imports();
        self.findings = Some(findings);
        let unread = read(self).err();
        let findings = self.findings.take().unwrap_or_default();
        let errors = findings.errors.into_iter().chain(unread);
        let mut errors: Vec<_> = errors.map(|error| self.located(error)).collect();
        // A file is imported once for each mode, and so may have been checked twice.
        let mut seen = FxHashSet::default();
        errors.retain(|error| {
            let place =
                error.span.map(|span| (self.sources[span.file.index()].name.clone(), span.start));
            seen.insert((place, error.to_string()))
        });
        Findings { errors, ..findings }
    }

    /// Returns the findings of the check in progress.
    fn findings(&mut self) -> &mut Findings {
        self.findings.get_or_insert_default()
    }

    /// Defines a name whose value may not be known, and notes its place.
    fn declare(&mut self, name: &Name, global: Global, help: Option<String>) {
        let id = self.globals.define(&name.text, global, help);
        let findings = self.findings();
        findings.definitions.insert(id, name.span);
        findings.names.push((name.span, Referent::Global(id)));
        findings.introductions.push(Introduction { name: name.text.clone(), id, span: name.span });
    }

    /// Checks the file of an `import` whose path stands at some place, and notes what it brings.
    fn check_import(&mut self, module: &Arc<Module>, import: &Statement, span: Span) -> Result<()> {
        let first_file = self.sources.len();
        let before = self.globals.mark();
        let outcome = self.statement(module, import);
        let findings = self.findings.get_or_insert_default();
        findings.imports.extend((first_file..self.sources.len()).map(|at| (FileId::at(at), span)));
        for name in self.globals.names_since(before) {
            let id = self.globals.scope[name];
            findings.introductions.push(Introduction { name: name.into(), id, span });
        }
        outcome.map(drop)
    }

    /// Adds the errors of a module to the findings, given those of its syntax.
    pub(super) fn check_module(&mut self, module: &Arc<Module>, errors: Vec<Diagnostic>) {
        let path = self.running.last().cloned().unwrap_or_default();
        self.findings().paths.insert(module.script.file, path);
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
        self.findings().errors.extend(inspection.errors);
    }
}

impl Inspection<'_> {
    fn statement(&mut self, interpreter: &mut Interpreter, statement: &Statement) {
        match statement {
            Statement::Import { path, .. } => {
                let outcome = interpreter.check_import(self.module, statement, path.span);
                self.knows_names &= outcome.is_ok();
                self.errors.extend(outcome.err());
            }
            Statement::Semiring(_) | Statement::Tokens(_) => {
                self.errors.extend(interpreter.statement(self.module, statement).err());
            }
            Statement::Broken(name) => interpreter.declare(name, Global::Absent, None),
            _ => self.ordinary_statement(interpreter, statement),
        }
    }

    /// Checks a statement that could also stand in a block.
    fn ordinary_statement(&mut self, interpreter: &mut Interpreter, statement: &Statement) {
        let script = &self.module.script;
        let mut found = self.module.resolve(statement, &interpreter.globals.scope);
        self.errors.append(&mut found.faults);
        if self.knows_names {
            self.errors.append(&mut found.unknown);
        }
        self.local_functions = found.local_functions;
        for (id, definition) in found.local_uses {
            interpreter.findings().names.push((script.span(id), Referent::Local(definition)));
        }
        for id in found.expressions {
            if let (Expression::Name(_), Binding::Global(global)) =
                (&script[id], self.module.binding(id))
            {
                interpreter.findings().names.push((script.span(id), Referent::Global(global)));
            }
            for error in self.faults(interpreter, id) {
                self.errors.push(error.at(script.span(id)));
            }
        }

        let Statement::Let { pattern, value, help } = statement else { return };
        // Making a function runs nothing, and its calls can then be checked.
        let mut global = Global::Absent;
        if let Expression::Function(_) = script[*value] {
            let frame = Frame { module: self.module, locals: Vec::new() };
            let function = Function::written(&frame, *value, interpreter.number);
            global = Global::Value(Value::Function(function));
        }
        for name in script.names(*pattern) {
            interpreter.declare(name, global.clone(), help.clone());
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
