//! The state that scripts run in: their definitions, and what they have read.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::expression::CallKey;
use super::mode::{Mode, Settings};
use super::value::{Callee, Definition, Function};
use super::{Result, Value};
use crate::compile::{GlobalId, Module, Scope};
use crate::format::file;
use crate::syntax::Diagnostic;
use crate::syntax::ast::{ExpressionId, Name};
use crate::weight::Semiring;

#[derive(Clone)]
pub(super) enum Global {
    Value(Value),
    /// One of the library, which has a value for each mode.
    Constant(Rc<Module>, ExpressionId),
}

impl Global {
    pub fn function(
        module: &Rc<Module>,
        name: &Name,
        parameters: &[Name],
        body: ExpressionId,
        is_recursive: bool,
    ) -> Self {
        let definition = Definition {
            name: name.clone(),
            parameters: parameters.into(),
            module: module.clone(),
            body,
            is_recursive,
        };
        Self::Value(Value::Function(Function(Callee::Defined(Rc::new(definition)))))
    }
}

/// The definitions and the mode at some moment.
pub struct Checkpoint {
    bindings: usize,
    mode: Mode,
    last_defined: Option<String>,
    globals: usize,
}

pub(super) struct Source {
    pub name: String,
    pub text: String,
    /// In the input that it is a piece of.
    pub lines_before: usize,
    pub is_library: bool,
}

/// Runs scripts. Definitions stay from one call to the next.
pub struct Interpreter {
    pub(super) settings: Settings,
    pub(crate) mode: Mode,
    pub(super) sources: Vec<Source>,
    pub(super) globals: Vec<Global>,
    pub(super) help_texts: FxHashMap<GlobalId, String>,
    pub(super) constants: FxHashMap<(GlobalId, Mode), Value>,
    pub(super) library: Scope,
    pub(super) scope: Scope,
    /// Each name that has come into the scope after the library, and what it hid.
    pub(super) bindings: Vec<(String, Option<GlobalId>)>,
    /// The name of the last `let` that the script itself ran.
    pub(super) last_defined: Option<String>,
    pub(super) unused: FxHashMap<GlobalId, String>,
    pub(super) depth: usize,
    /// The machines that recursive calls still in progress have built, with the arguments that their keys point at.
    pub(super) built: FxHashMap<CallKey, (Value, Vec<Value>)>,
    /// The files being imported, outermost first, and what those already imported defined.
    pub(super) importing: Vec<PathBuf>,
    pub(super) imported: FxHashMap<(PathBuf, Mode), Scope>,
    /// The mode at the end of the file imported last.
    pub(crate) imported_mode: Mode,
    /// The errors so far, while scripts are checked and not run.
    pub(super) findings: Option<Vec<Diagnostic>>,
    /// Where each part of the library starts among the globals, and its title.
    pub(super) sections: Vec<(usize, &'static str)>,
    /// Every file read so far.
    pub(crate) files_read: Vec<PathBuf>,
    pub(super) output: Box<dyn Write>,
}

impl Interpreter {
    /// An interpreter with the standard library, whose `print` statements write to `output`.
    pub fn new(settings: Settings, output: impl Write + 'static) -> Self {
        let semiring = Semiring::new(settings.semiring.unwrap_or_default(), settings.exact);
        let mode = Mode { semiring, chosen: settings.semiring.is_some(), tokens: settings.tokens };
        let mut interpreter = Self {
            settings,
            mode,
            imported_mode: mode,
            findings: None,
            bindings: Vec::new(),
            sections: Vec::new(),
            sources: Vec::new(),
            globals: Vec::new(),
            help_texts: FxHashMap::default(),
            constants: FxHashMap::default(),
            library: Scope::default(),
            scope: Scope::default(),
            last_defined: None,
            unused: FxHashMap::default(),
            depth: 0,
            built: FxHashMap::default(),
            importing: Vec::new(),
            imported: FxHashMap::default(),
            files_read: Vec::new(),
            output: Box::new(output),
        };
        interpreter.load_library();
        interpreter
    }

    /// Runs statements, and returns the value of the last one if it is a bare expression.
    pub fn run(&mut self, code: &str) -> Result<Option<Value>> {
        self.run_named(code, "<code>", 0)
    }

    /// `name` stands for the file in messages.
    pub(crate) fn run_named(&mut self, code: &str, name: &str, lines_before: usize) -> Result<Option<Value>> {
        let text = file::normalize(code.into()).map_err(|fault| fault.in_file(Path::new(name)))?;
        self.run_source(Source { name: name.into(), text, lines_before, is_library: false }, PathBuf::new())
    }

    /// Like [`Self::run`], for a script in a file. Paths in it are relative to that file.
    pub fn run_file(&mut self, path: &Path) -> Result<Option<Value>> {
        let source =
            Source { name: file::name(path), text: file::read_text(path)?, lines_before: 0, is_library: false };
        self.files_read.push(path.into());
        self.importing.push(path.canonicalize().unwrap_or_else(|_| path.into()));
        let result = self.run_source(source, path.parent().unwrap_or(Path::new("")).into());
        self.importing.pop();
        result
    }

    /// The value of a name, or without one that of the last `let`.
    pub fn get(&mut self, name: Option<&str>) -> Result<Value> {
        let name = name
            .or(self.last_defined.as_deref())
            .ok_or_else(|| Diagnostic::new("the script defines nothing with `let`"))?;
        let unknown = || Diagnostic::new(format!("the script defines no `{name}`")).suggesting(name, self.names());
        self.global(*self.scope.get(name).ok_or_else(unknown)?)
    }

    /// Defines a name, as `let` does.
    pub fn set(&mut self, name: &str, value: Value) {
        self.define(name, Global::Value(value), None);
        self.unused.insert(self.scope[name], name.into());
    }

    /// A name from [`Self::set`] that no statement has mentioned since.
    pub(crate) fn unused_name(&self) -> Option<&str> {
        self.unused.values().map(|name| &**name).min()
    }

    /// The names that scripts have defined, oldest first.
    pub fn defined_names(&self) -> Vec<&str> {
        self.names_bound_after(0)
    }

    pub(crate) fn names_since(&self, checkpoint: &Checkpoint) -> Vec<&str> {
        self.names_bound_after(checkpoint.bindings)
    }

    fn names_bound_after(&self, bindings: usize) -> Vec<&str> {
        let mut names: Vec<&str> = self.bindings[bindings..].iter().map(|(name, _)| &**name).collect();
        names.sort_by_cached_key(|name| self.scope.get(*name));
        names.dedup();
        names
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.scope.keys().map(|name| &**name)
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            bindings: self.bindings.len(),
            mode: self.mode,
            last_defined: self.last_defined.clone(),
            globals: self.globals.len(),
        }
    }

    /// Forgets the definitions made since, and frees their values.
    pub(crate) fn roll_back(&mut self, checkpoint: Checkpoint) {
        (self.mode, self.last_defined) = (checkpoint.mode, checkpoint.last_defined);
        for (name, hidden) in self.bindings.drain(checkpoint.bindings..).rev() {
            self.scope.remove(&name);
            self.scope.extend(hidden.map(|hidden| (name, hidden)));
        }
        self.globals[checkpoint.globals..].fill(Global::Value(Value::Bool(false)));
        self.forget_imports();
    }

    /// So that files which have changed are read anew.
    pub(crate) fn forget_imports(&mut self) {
        self.imported.clear();
    }

    pub(super) fn define(&mut self, name: &str, global: Global, help: Option<String>) {
        let id = GlobalId::at(self.globals.len());
        self.globals.push(global);
        self.bind(name.into(), id);
        self.help_texts.extend(help.map(|help| (id, help)));
    }

    pub(super) fn bind(&mut self, name: String, id: GlobalId) {
        self.bindings.push((name.clone(), self.scope.insert(name, id)));
    }
}
