//! Runs statements.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::expression::Frame;
use super::interpreter::{Global, Source};
use super::mode::semiring;
use super::{Interpreter, Result, Value, operators};
use crate::base::limits;
use crate::compile::{GlobalId, Module};
use crate::format::Fault;
use crate::symbol::{Tokens, with_marks_joined};
use crate::syntax::ast::{Binary, Expression, ExpressionId, Name, Statement};
use crate::syntax::{self, Diagnostic, FileId};

fn first(errors: Vec<Diagnostic>) -> Result<()> {
    errors.into_iter().next().map_or(Ok(()), Err)
}

impl Interpreter {
    pub(super) fn run_source(&mut self, mut source: Source, folder: PathBuf) -> Result<Option<Value>> {
        if !source.is_library {
            source.text = with_marks_joined(&source.text).into_owned();
        }
        let file = FileId::at(self.sources.len());
        let nesting = if source.is_library { usize::MAX.into() } else { (&limits::NESTING).into() };
        self.sources.push(source);
        let (script, errors) = syntax::parse(file, &self.sources[file.index()].text, nesting);
        let module = Rc::new(Module::new(script, folder));
        if self.findings.is_some() {
            self.check(&module, errors);
            return Ok(None);
        }
        first(errors)?;
        module.script.statements.iter().try_fold(None, |_, statement| self.statement(&module, statement))
    }

    fn resolve(&mut self, module: &Module, expression: ExpressionId, parameters: &[Name]) -> Result<Vec<GlobalId>> {
        let (used, errors) = module.resolve(expression, &self.scope, parameters);
        first(errors)?;
        self.unused.retain(|id, _| !used.contains(id));
        Ok(used)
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
                limits::proceed()?;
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
            let bindings = self.bindings.len();
            let result = crate::base::deep(|| self.run_file(path));
            self.bindings.truncate(bindings);
            let mut defined = std::mem::replace(&mut self.scope, scope);
            (self.imported_mode, self.mode, self.last_defined) = (self.mode, key.1, last_defined);
            result?;
            defined.retain(|name, id| self.library.get(name) != Some(id));
            self.imported.insert(key.clone(), defined);
        }
        self.imported[&key].clone().into_iter().for_each(|(name, id)| self.bind(name, id));
        Ok(())
    }
}
