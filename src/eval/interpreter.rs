//! The state of a running script, and its statements.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::expression::{CallKey, Frame};
use super::value::{Callee, Definition, Function};
use super::{Result, Value, operators};
use crate::compile::{GlobalId, Module, Scope};
use crate::format::{Fault, file};
use crate::symbol::Tokens;
use crate::syntax::ast::{Binary, Expression, ExpressionId, Name, Statement};
use crate::syntax::{self, Diagnostic, FileId};
use crate::weight::{Semiring, SemiringKind};

/// How a script starts, before its own `semiring` and `tokens` statements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// `real` if not given.
    pub semiring: Option<SemiringKind>,
    /// Rationals in place of floating point, whatever the script's `semiring` statements say.
    pub exact: bool,
    /// `chars` if not given.
    pub tokens: Option<Tokens>,
}

/// What the `semiring` and `tokens` statements set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub semiring: Semiring,
    /// Whether the semiring is more than the default.
    pub chosen: bool,
    pub tokens: Option<Tokens>,
}

impl Mode {
    /// The lines that lead here from another mode, or from the default.
    pub fn statements(self, from: Option<Self>) -> String {
        let (semiring, chosen, tokens) =
            from.map_or_else(Default::default, |from| (from.semiring, from.chosen, from.tokens));
        let semiring =
            ((semiring, chosen) != (self.semiring, self.chosen)).then(|| format!("semiring {}\n", self.semiring));
        semiring
            .into_iter()
            .chain(self.tokens.filter(|&own| Some(own) != tokens).map(|own| format!("tokens {}\n", own.name())))
            .collect()
    }
}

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
    scope: Scope,
    mode: Mode,
    last_defined: Option<String>,
    globals: usize,
}

fn first(errors: Vec<Diagnostic>) -> Result<()> {
    errors.into_iter().next().map_or(Ok(()), Err)
}

pub(super) struct Source {
    pub name: String,
    pub text: String,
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
    /// The name of the last `let` that the script itself ran.
    pub(super) last_defined: Option<String>,
    unused: FxHashMap<GlobalId, String>,
    pub(super) depth: usize,
    /// The machines that recursive calls still in progress have built, with the arguments that their keys point at.
    pub(super) built: FxHashMap<CallKey, (Value, Vec<Value>)>,
    /// The files being imported, outermost first, and what those already imported defined.
    importing: Vec<PathBuf>,
    pub(super) imported: FxHashMap<(PathBuf, Mode), Scope>,
    /// The mode at the end of the file imported last.
    pub(crate) imported_mode: Mode,
    /// The errors so far, while scripts are checked and not run.
    pub(super) findings: Option<Vec<Diagnostic>>,
    /// Where each part of the library starts among the globals, and its title.
    pub(super) sections: Vec<(usize, &'static str)>,
    /// Every file read so far.
    pub(crate) files_read: Vec<PathBuf>,
    output: Box<dyn Write>,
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
        self.run_named(code, "<code>")
    }

    /// `name` stands for the file in messages.
    pub(crate) fn run_named(&mut self, code: &str, name: &str) -> Result<Option<Value>> {
        let text = file::normalize(code.into()).map_err(|fault| fault.in_file(Path::new(name)))?;
        self.run_source(Source { name: name.into(), text, is_library: false }, PathBuf::new())
    }

    /// Like [`Self::run`], for a script in a file. Paths in it are relative to that file.
    pub fn run_file(&mut self, path: &Path) -> Result<Option<Value>> {
        let source = Source { name: file::name(path), text: file::read_text(path)?, is_library: false };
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

    fn resolve(&mut self, module: &Module, expression: ExpressionId, parameters: &[Name]) -> Result<Vec<GlobalId>> {
        let (used, errors) = module.resolve(expression, &self.scope, parameters);
        first(errors)?;
        self.unused.retain(|id, _| !used.contains(id));
        Ok(used)
    }

    /// The names that scripts have defined, oldest first.
    pub fn defined_names(&self) -> Vec<&str> {
        self.names_not_in(&self.library)
    }

    pub(crate) fn names_since(&self, checkpoint: &Checkpoint) -> Vec<&str> {
        self.names_not_in(&checkpoint.scope)
    }

    fn names_not_in(&self, earlier: &Scope) -> Vec<&str> {
        let mut names: Vec<_> = self.scope.iter().filter(|(name, id)| earlier.get(*name) != Some(id)).collect();
        names.sort_by_key(|(_, id)| **id);
        names.into_iter().map(|(name, _)| &**name).collect()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.scope.keys().map(|name| &**name)
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            scope: self.scope.clone(),
            mode: self.mode,
            last_defined: self.last_defined.clone(),
            globals: self.globals.len(),
        }
    }

    /// Forgets the definitions made since, and frees their values.
    pub(crate) fn roll_back(&mut self, checkpoint: Checkpoint) {
        (self.scope, self.mode, self.last_defined) = (checkpoint.scope, checkpoint.mode, checkpoint.last_defined);
        self.globals[checkpoint.globals..].fill(Global::Value(Value::Bool(false)));
        self.forget_imports();
    }

    /// So that files which have changed are read anew.
    pub(crate) fn forget_imports(&mut self) {
        self.imported.clear();
    }

    pub(super) fn run_source(&mut self, source: Source, folder: PathBuf) -> Result<Option<Value>> {
        let file = FileId::at(self.sources.len());
        self.sources.push(source);
        let (script, errors) = syntax::parse(file, &self.sources[file.index()].text);
        let module = Rc::new(Module::new(script, folder));
        if self.findings.is_some() {
            self.check(&module, errors);
            return Ok(None);
        }
        first(errors)?;
        module.script.statements.iter().try_fold(None, |_, statement| self.statement(&module, statement))
    }

    pub(super) fn statement(&mut self, module: &Rc<Module>, statement: &Statement) -> Result<Option<Value>> {
        match statement {
            Statement::Let { name, parameters, body, help } => {
                let id = GlobalId::at(self.globals.len());
                let global = match parameters {
                    Some(parameters) => self.function(module, id, name, parameters, *body)?,
                    None if self.sources[module.script.file.index()].is_library => {
                        self.resolve(module, *body, &[])?;
                        Global::Constant(module.clone(), *body)
                    }
                    None => Global::Value(self.top_level(module, *body)?),
                };
                self.define(&name.text, global, help.clone());
                self.last_defined = Some(name.text.clone());
            }
            Statement::Print(expressions) => {
                let values = expressions
                    .iter()
                    .map(|&id| Ok(self.top_level(module, id)?.to_string()))
                    .collect::<Result<Vec<_>>>()?;
                writeln!(self.output, "{}", values.join(" ")).map_err(|error| Diagnostic::from_output(&error))?;
            }
            Statement::Assert(condition) => self.assert(module, *condition)?,
            Statement::Import(path) => {
                self.import(&module.folder.join(&path.text)).map_err(|error| error.at(path.span))?
            }
            Statement::Semiring(words) => {
                (self.mode.semiring, self.mode.chosen) = (semiring(words, self.settings.exact)?, true)
            }
            Statement::Tokens(name) => {
                let unknown = Diagnostic::new(format!("unknown tokens `{}`", name.text))
                    .at(name.span)
                    .with_hint("write `tokens chars` or `tokens words`");
                self.mode.tokens = Some(Tokens::named(&name.text).ok_or(unknown)?);
            }
            Statement::Broken(_) => {}
            Statement::Expression(expression) => return self.top_level(module, *expression).map(Some),
        }
        Ok(None)
    }

    pub(super) fn define(&mut self, name: &str, global: Global, help: Option<String>) {
        let id = GlobalId::at(self.globals.len());
        self.globals.push(global);
        self.scope.insert(name.into(), id);
        self.help_texts.extend(help.map(|help| (id, help)));
    }

    /// A function's own name is in scope in its body.
    fn function(
        &mut self,
        module: &Rc<Module>,
        id: GlobalId,
        name: &Name,
        parameters: &[Name],
        body: ExpressionId,
    ) -> Result<Global> {
        let shadowed = self.scope.insert(name.text.clone(), id);
        let used = self.resolve(module, body, parameters);
        self.scope.remove(&name.text);
        self.scope.extend(shadowed.map(|earlier| (name.text.clone(), earlier)));
        Ok(Global::function(module, name, parameters, body, used?.contains(&id)))
    }

    fn top_level(&mut self, module: &Rc<Module>, expression: ExpressionId) -> Result<Value> {
        self.resolve(module, expression, &[])?;
        self.evaluate(&mut Frame { module, locals: Vec::new() }, expression)
    }

    fn assert(&mut self, module: &Rc<Module>, condition: ExpressionId) -> Result<()> {
        let (script, failed) = (&module.script, Diagnostic::new("assertion failed"));
        let (holds, failed) = match script[condition] {
            Expression::Binary(Binary::Compare(comparison), span, left, right) => {
                let values = [self.top_level(module, left)?, self.top_level(module, right)?];
                let holds = operators::compare(comparison, &values[0], &values[1], self.mode)
                    .map_err(|error| error.at(span))?;
                let sides = || {
                    format!(
                        "assertion failed: the left side is {}, and the right side is {}",
                        values[0].quoted(),
                        values[1].quoted()
                    )
                };
                (holds, if holds { failed } else { Diagnostic::new(sides()) })
            }
            _ => (
                operators::condition(&self.top_level(module, condition)?)
                    .map_err(|error| error.at(script.span(condition)))?,
                failed,
            ),
        };
        if holds { Ok(()) } else { Err(failed.at(script.span(condition))) }
    }

    /// The file sees the library only, and its `semiring` and `tokens` end with it. It runs once for each mode.
    fn import(&mut self, path: &Path) -> Result<()> {
        let key = (path.canonicalize().map_err(|error| Fault::from(error).in_file(path))?, self.mode);
        if self.importing.contains(&key.0) {
            return Err(Diagnostic::new(format!("{} imports itself, directly or through other files", path.display())));
        }
        if !self.imported.contains_key(&key) {
            let (scope, last_defined) =
                (std::mem::replace(&mut self.scope, self.library.clone()), self.last_defined.take());
            let result = crate::base::deep(|| self.run_file(path));
            let mut defined = std::mem::replace(&mut self.scope, scope);
            (self.imported_mode, self.mode, self.last_defined) = (self.mode, key.1, last_defined);
            result?;
            defined.retain(|name, id| self.library.get(name) != Some(id));
            self.imported.insert(key.clone(), defined);
        }
        self.scope.extend(self.imported[&key].clone());
        Ok(())
    }
}

fn semiring(words: &[Name], always_exact: bool) -> Result<Semiring> {
    let span = words[0].span.to(words[words.len() - 1].span);
    parse_semiring(&words.iter().map(|word| &*word.text).collect::<Vec<_>>(), always_exact)
        .map_err(|error| error.at(span))
}

/// `NAME` or `exact NAME`.
pub(super) fn parse_semiring(words: &[&str], always_exact: bool) -> Result<Semiring> {
    let names = SemiringKind::ALL.map(SemiringKind::name);
    let unknown = |name: &str| {
        Diagnostic::new(format!("unknown semiring `{name}`"))
            .with_hint(format!("write one of {}, with `exact` before it or not", names.join(", ")))
    };
    let (["exact", name] | [name]) = words else { return Err(unknown(&words.join(" "))) };
    let kind = SemiringKind::named(name).ok_or_else(|| unknown(name).suggesting(name, names))?;
    if words.len() == 2 && kind == SemiringKind::Log {
        return Err(Diagnostic::new("the log semiring has no exact form: its sums are not rational")
            .with_hint("`exact real` has the same sums, as probabilities"));
    }
    Ok(Semiring::new(kind, always_exact || words.len() == 2))
}
