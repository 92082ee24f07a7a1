//! The state that scripts run in: their definitions, and what they have read.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use super::call::Files;
use super::check::Findings;
use super::globals::{Global, Globals, Mark};
use super::library::Library;
use super::memory::Memory;
use super::mode::{Mode, Settings};
use super::{Result, Value};
use crate::api::Item;
use crate::base::{Error, deep, file_name};
use crate::compile::{GlobalId, Scope};
use crate::format::{LoadOptions, file};
use crate::machine::Machine;
use crate::syntax::Diagnostic;
use crate::weight::Semiring;

/// The number of the next interpreter.
static INTERPRETERS: AtomicUsize = AtomicUsize::new(Library::OWNER + 1);

/// The definitions and the mode at some moment. While one exists, the interpreter keeps all that it
/// needs to go back.
pub struct Checkpoint {
    mark: Mark,
    mode: Mode,
    last_defined: Option<String>,
    /// The interpreter sees from this whether the checkpoint still exists.
    token: Arc<()>,
}

/// The text of a script, which is kept for the messages about it.
pub(super) struct Source {
    /// What messages call it.
    pub name: String,
    /// Its text.
    pub text: String,
    /// The lines before it in the input that it is a piece of.
    pub lines_before: usize,
    /// Whether it is part of the standard library.
    pub is_library: bool,
}

/// Runs scripts. Definitions stay from one call to the next.
pub struct Interpreter {
    /// What tells it from the other interpreters of the process.
    pub(super) number: usize,
    /// How its scripts start.
    pub(super) settings: Settings,
    /// The semiring and the tokens in force.
    pub(super) mode: Mode,
    /// The scripts that an error may point into.
    pub(super) sources: Vec<Arc<Source>>,
    /// The definitions.
    pub(super) globals: Globals,
    /// The values of the library's constants.
    pub(super) constants: FxHashMap<(GlobalId, Mode), Value>,
    /// What every script starts with.
    pub(super) library: Arc<Library>,
    /// The name of the last `let` that the script itself ran.
    pub(super) last_defined: Option<String>,
    /// The names from [`Self::set`] that nothing has mentioned.
    pub(super) unused: FxHashMap<GlobalId, String>,
    /// The tokens of the checkpoints that it can go back to, oldest first.
    checkpoints: Vec<Weak<()>>,
    /// The number of calls in progress.
    pub(super) depth: usize,
    /// The machines that the recursive calls in progress have built.
    pub(super) memory: Memory,
    /// The files that are running, outermost first.
    pub(super) running: Vec<PathBuf>,
    /// What each file defined when it was imported in some mode.
    pub(super) imported: FxHashMap<(PathBuf, Mode), Scope>,
    /// The mode at the end of the file imported last.
    pub(super) imported_mode: Mode,
    /// What has been found so far, while scripts are checked and not run.
    pub(super) findings: Option<Findings>,
    /// The files that it has read.
    pub(super) files: Files,
    /// Where `print` writes.
    pub(super) output: Box<dyn Write + Send>,
}

impl Interpreter {
    /// Makes an interpreter with the standard library, whose `print` statements write to `output`.
    /// That is flushed after each of a script's own statements.
    pub fn new(settings: Settings, output: impl Write + Send + 'static) -> Self {
        let number = INTERPRETERS.fetch_add(1, Ordering::Relaxed);
        Self::starting_with(Library::shared(), number, settings, Box::new(output))
    }

    /// Makes an interpreter that knows the definitions of a library.
    pub(super) fn starting_with(
        library: Arc<Library>,
        number: usize,
        settings: Settings,
        output: Box<dyn Write + Send>,
    ) -> Self {
        let mode = Mode::from(settings);
        Self {
            number,
            settings,
            mode,
            sources: library.sources.clone(),
            globals: library.globals.clone(),
            constants: FxHashMap::default(),
            library,
            last_defined: None,
            unused: FxHashMap::default(),
            checkpoints: Vec::new(),
            depth: 0,
            memory: Memory::default(),
            running: Vec::new(),
            imported: FxHashMap::default(),
            imported_mode: mode,
            findings: None,
            files: Files { read: Vec::new(), runs_lattices: true },
            output,
        }
    }

    /// Runs statements, and returns the value of the last one if it is a bare expression.
    pub fn run(&mut self, code: &str) -> Result<Option<Value>> {
        self.run_named(code, "<code>", 0)
    }

    /// Does as [`Self::run`] does, for a piece of some input. Messages call the input `name`, and
    /// count its earlier lines.
    pub fn run_named(
        &mut self,
        code: &str,
        name: &str,
        lines_before: usize,
    ) -> Result<Option<Value>> {
        let text = file::normalize(code.into()).map_err(|error| error.in_file(Path::new(name)))?;
        self.run_source(
            Source { name: name.into(), text, lines_before, is_library: false },
            PathBuf::new(),
        )
    }

    /// Does as [`Self::run`] does, for a script in a file. Paths in it are relative to that file.
    pub fn run_file(&mut self, path: &Path) -> Result<Option<Value>> {
        let text = match self.findings.as_ref().and_then(|findings| findings.unsaved_text(path)) {
            Some(unsaved) => {
                file::normalize(unsaved.into()).map_err(|error| error.in_file(path))?
            }
            None => file::read_text(path)?,
        };
        self.run_as_file(text, path)
    }

    /// Runs a text as if it were in a file.
    pub(super) fn run_as_file(&mut self, text: String, path: &Path) -> Result<Option<Value>> {
        let source = Source { name: file_name(path), text, lines_before: 0, is_library: false };
        self.files.read.push(path.into());
        self.running.push(path.canonicalize().unwrap_or_else(|_| path.into()));
        let result = self.run_source(source, path.parent().unwrap_or(Path::new("")).into());
        self.running.pop();
        result
    }

    /// Runs statements, and returns the machine that a last bare expression gives, or else the last
    /// `let`.
    pub fn machine(&mut self, code: &str) -> Result<Machine> {
        self.last_defined = None;
        let value = match self.run(code)? {
            Some(value) => value,
            None => self.get(None)?,
        };
        self.to_machine(&value)
    }

    /// Runs a script that defines a lattice, in an interpreter of its own. This is what a
    /// [`ScriptRunner`](crate::ScriptRunner) needs to call.
    pub fn lattice(
        path: &Path,
        semiring: Semiring,
        output: impl Write + Send + 'static,
    ) -> Result<Item, Error> {
        let settings =
            Settings { semiring: Some(semiring.kind()), exact: semiring.is_exact(), tokens: None };
        let mut interpreter = Self::new(settings, output);
        interpreter.files.runs_lattices = false;
        let mut run = || match interpreter.run_file(path)? {
            Some(last) => last.to_item(),
            None => interpreter.get(None)?.to_item(),
        };
        run().map_err(|error| {
            let report = interpreter.report(&error, false);
            Error::new(error.kind(), report.trim_start_matches("Error: ").trim_end())
        })
    }

    /// Returns a value as a machine. A string or a tree stands for its acceptor in the present
    /// semiring.
    pub fn to_machine(&self, value: &Value) -> Result<Machine> {
        match value {
            Value::Machine(machine) => Ok(machine.clone()),
            Value::Svm(svm) => Ok(svm.kernel()),
            other => Ok(self.mode.mark(other.to_machine(self.mode.semiring)?)),
        }
    }

    /// Returns the value of a name, or without one that of the last `let`.
    pub fn get(&mut self, name: Option<&str>) -> Result<Value> {
        let Some(name) = name.or(self.last_defined.as_deref()) else {
            return Err(Diagnostic::new("the script defines nothing with `let`"));
        };
        let Some(&id) = self.globals.scope.get(name) else {
            return Err(Diagnostic::new(format!("the script defines no `{name}`"))
                .suggesting(name, self.names()));
        };
        self.unused.remove(&id);
        self.global(id)
    }

    /// Defines a name, as `let` does.
    pub fn set(&mut self, name: &str, value: Value) {
        let id = self.globals.define(name, Global::Value(value), None);
        self.unused.retain(|_, earlier| earlier != name);
        self.unused.insert(id, name.into());
        self.free_hidden();
    }

    /// Takes a name away, or gives it back to the library.
    pub fn unset(&mut self, name: &str) {
        match self.library.names().get(name) {
            Some(&id) => self.globals.bind(name, id),
            None => self.globals.unbind(name),
        }
        self.unused.retain(|_, own| own != name);
        self.free_hidden();
    }

    /// Returns a name from [`Self::set`] that nothing has mentioned since.
    pub fn unused_name(&self) -> Option<&str> {
        self.unused.values().map(String::as_str).min()
    }

    /// Lists all names that are in force, in no order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.globals.scope.keys().map(String::as_str)
    }

    /// Lists the names that scripts have defined, oldest first.
    pub fn defined_names(&self) -> Vec<&str> {
        let is_own = |name: &&str| self.library.names().get(*name) != self.globals.scope.get(*name);
        self.globals.in_order(self.names().filter(is_own).collect())
    }

    /// Lists the names that have been defined since a checkpoint, oldest first.
    pub fn names_since(&self, checkpoint: &Checkpoint) -> Vec<&str> {
        self.globals.names_since(checkpoint.mark)
    }

    /// Lists the files that its scripts are in, or have read.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files.read
    }

    /// Returns the semiring in force, if the settings or a script chose it.
    pub fn chosen_semiring(&self) -> Option<Semiring> {
        self.mode.chosen.then_some(self.mode.semiring)
    }

    /// Returns the options with which `load` would read a file now.
    pub fn load_options(&self) -> LoadOptions {
        self.mode.load_options()
    }

    /// Returns the `semiring` and `tokens` statements that lead from the defaults to those in
    /// force.
    pub fn mode_statements(&self) -> String {
        self.mode.statements_from(Mode::default())
    }

    /// Returns the statements that lead from the semiring and tokens in force to those at the end
    /// of the last import.
    pub fn imported_mode_statements(&self) -> String {
        self.imported_mode.statements_from(self.mode)
    }

    /// Remembers the present definitions, semiring and tokens.
    pub fn checkpoint(&mut self) -> Checkpoint {
        self.free_hidden();
        let token = Arc::new(());
        self.checkpoints.push(Arc::downgrade(&token));
        Checkpoint {
            mark: self.globals.mark(),
            mode: self.mode,
            last_defined: self.last_defined.clone(),
            token,
        }
    }

    /// Goes back to one of its checkpoints, and frees the values that have been defined since. The
    /// later checkpoints can then no longer be used.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) -> Result<()> {
        let token = Arc::downgrade(&checkpoint.token);
        let Some(position) = self.checkpoints.iter().position(|own| own.ptr_eq(&token)) else {
            return Err(Error::argument(
                "this checkpoint is another interpreter's, or has been rolled past",
            )
            .into());
        };
        self.checkpoints.truncate(position);
        self.globals.roll_back(checkpoint.mark);
        self.unused.retain(|id, name| self.globals.scope.get(name) == Some(id));
        self.mode = checkpoint.mode;
        self.last_defined = checkpoint.last_defined;
        self.forget_imports();
        Ok(())
    }

    /// Makes the next `import` of any file read it anew.
    pub fn forget_imports(&mut self) {
        self.imported.clear();
    }

    /// Frees the values that have lost their names, unless a checkpoint could bring them back.
    pub(super) fn free_hidden(&mut self) {
        self.checkpoints.retain(|token| token.strong_count() > 0);
        if self.checkpoints.is_empty() {
            self.globals.free_hidden();
        }
    }

    /// Runs a file that sees only the library, and returns what it defines. Its `semiring` and
    /// `tokens` end with it.
    pub(super) fn run_apart(&mut self, path: &Path) -> Result<Scope> {
        let before = self.checkpoint();
        let outer = std::mem::replace(&mut self.globals.scope, self.library.names().clone());
        let result = deep(|| self.run_file(path));
        let mut defined = self.globals.scope.clone();
        self.globals.restore_names(before.mark);
        self.globals.scope = outer;
        self.imported_mode = std::mem::replace(&mut self.mode, before.mode);
        self.last_defined = before.last_defined;
        result?;
        defined.retain(|name, id| self.library.names().get(name) != Some(id));
        self.globals.hold(defined.values().copied());
        Ok(defined)
    }

    /// Writes a line where `print` does.
    pub(super) fn print(&mut self, mut line: String) -> Result<()> {
        line.push('\n');
        self.output.write_all(line.as_bytes()).map_err(unwritable)
    }

    /// Sends on what has been printed, and then returns the outcome of some work.
    pub(super) fn flushed<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let flushed = self.output.flush();
        let value = outcome?;
        flushed.map(|()| value).map_err(unwritable)
    }
}

/// Makes the error for an output that fails.
fn unwritable(cause: std::io::Error) -> Diagnostic {
    let error = Error::from(cause);
    let message = format!("cannot write the output: {}", error.message());
    error.with_message(message).into()
}
