//! Runs statements.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::expression::Frame;
use super::function::Definition;
use super::globals::Global;
use super::interpreter::Source;
use super::mode::parse_semiring;
use super::{Interpreter, Result, Value, operators};
use crate::base::{Error, limits};
use crate::compile::{GlobalId, Module};
use crate::symbol::{Tokens, with_marks_joined};
use crate::syntax::ast::{Binary, Expression, ExpressionId, Name, Statement};
use crate::syntax::{self, Diagnostic, FileId};

/// Fails with the first of some errors, if there is one.
fn first(errors: Vec<Diagnostic>) -> Result<()> {
    errors.into_iter().next().map_or(Ok(()), Err)
}

impl Interpreter {
    /// Parses a script, and runs or checks it. Its paths are relative to `folder`.
    pub(super) fn run_source(
        &mut self,
        mut source: Source,
        folder: PathBuf,
    ) -> Result<Option<Value>> {
        if !source.is_library {
            source.text = with_marks_joined(&source.text).into_owned();
        }
        let file = FileId::at(self.sources.len());
        let nesting = if source.is_library { usize::MAX.into() } else { (&limits::NESTING).into() };
        let (script, errors) = syntax::parse(file, &source.text, nesting);
        self.sources.push(source);
        let module = Arc::new(Module::new(script, folder));
        if self.findings.is_some() {
            self.check_module(&module, errors);
            return Ok(None);
        }
        first(errors).map_err(|error| self.located(error))?;
        let mut last = None;
        for statement in &module.script.statements {
            last = self.statement(&module, statement).map_err(|error| self.located(error))?;
            self.free_hidden();
        }
        // No later error can point into a script that has left no function behind.
        if Arc::strong_count(&module) == 1 && self.sources.len() == file.index() + 1 {
            self.sources.pop();
        }
        Ok(last)
    }

    /// Binds the names in an expression, and returns the globals that it uses.
    fn resolve(
        &mut self,
        module: &Module,
        expression: ExpressionId,
        parameters: &[Name],
    ) -> Result<Vec<GlobalId>> {
        let (used, errors) = module.resolve(expression, &self.globals.scope, parameters);
        first(errors)?;
        self.unused.retain(|id, _| !used.contains(id));
        Ok(used)
    }

    /// Runs one statement, and returns its value if it is a bare expression.
    pub(super) fn statement(
        &mut self,
        module: &Arc<Module>,
        statement: &Statement,
    ) -> Result<Option<Value>> {
        match statement {
            Statement::Let { name, parameters, body, help } => {
                let global = match parameters {
                    Some(parameters) => {
                        Global::Value(self.function(module, name, parameters, *body)?.into())
                    }
                    None if self.sources[module.script.file.index()].is_library => {
                        let used = self.resolve(module, *body, &[])?;
                        self.globals.hold(used);
                        Global::Constant(module.clone(), *body)
                    }
                    None => Global::Value(self.top_level(module, *body)?),
                };
                self.globals.define(&name.text, global, help.clone());
                self.last_defined = Some(name.text.clone());
            }
            Statement::Print(expressions) => {
                let mut texts = Vec::new();
                for &expression in expressions {
                    texts.push(self.top_level(module, expression)?.to_string());
                }
                limits::proceed()?;
                self.print(&texts.join(" "))?;
            }
            Statement::Assert(condition) => {
                self.assert(module, *condition)
                    .map_err(|error| error.at(module.script.span(*condition)))?;
            }
            Statement::Import(path) => {
                self.import(&module.folder.join(&path.text))
                    .map_err(|error| error.at(path.span))?;
            }
            Statement::Semiring(words) => {
                let span = words[0].span.to(words[words.len() - 1].span);
                let words: Vec<&str> = words.iter().map(|word| &*word.text).collect();
                self.mode.semiring =
                    parse_semiring(&words, self.settings.exact).map_err(|error| error.at(span))?;
                self.mode.chosen = true;
            }
            Statement::Tokens(name) => {
                let Some(tokens) = Tokens::named(&name.text) else {
                    let unknown = Diagnostic::new(format!("unknown tokens `{}`", name.text));
                    return Err(unknown
                        .at(name.span)
                        .with_hint("write `tokens chars` or `tokens words`"));
                };
                self.mode.tokens = Some(tokens);
            }
            Statement::Broken(_) => {}
            Statement::Expression(expression) => {
                return self.top_level(module, *expression).map(Some);
            }
        }
        Ok(None)
    }

    /// Makes the function that the next definition will hold. Its own name is in scope in its body.
    fn function(
        &mut self,
        module: &Arc<Module>,
        name: &Name,
        parameters: &[Name],
        body: ExpressionId,
    ) -> Result<Definition> {
        let own = self.globals.next_id();
        let before = self.globals.mark();
        self.globals.bind(&name.text, own);
        let used = self.resolve(module, body, parameters);
        self.globals.restore_names(before);
        let used = used?;
        let is_recursive = used.contains(&own);
        self.globals.hold(used);
        let parameters = parameters.to_vec();
        Ok(Definition {
            name: name.clone(),
            parameters,
            module: module.clone(),
            body,
            is_recursive,
            owner: self.number,
        })
    }

    /// Evaluates an expression that is in no function.
    fn top_level(&mut self, module: &Arc<Module>, expression: ExpressionId) -> Result<Value> {
        self.resolve(module, expression, &[])?;
        self.evaluate(&mut Frame { module, locals: Vec::new() }, expression)
    }

    /// Fails unless a condition holds. If it is a comparison, the message shows both sides.
    fn assert(&mut self, module: &Arc<Module>, condition: ExpressionId) -> Result<()> {
        let Expression::Binary(Binary::Compare(comparison), span, left, right) =
            module.script[condition]
        else {
            let holds = self.top_level(module, condition)?.to_condition()?;
            return if holds { Ok(()) } else { Err(Diagnostic::new("assertion failed")) };
        };
        let left = self.top_level(module, left)?;
        let right = self.top_level(module, right)?;
        if operators::compare(comparison, &left, &right, self.mode)
            .map_err(|error| error.at(span))?
        {
            return Ok(());
        }
        let sides =
            format!("the left side is {}, and the right side is {}", left.quoted(), right.quoted());
        Err(Diagnostic::new(format!("assertion failed: {sides}")))
    }

    /// Brings the definitions of a file into scope. The file runs once for each mode.
    fn import(&mut self, path: &Path) -> Result<()> {
        let canonical = path.canonicalize().map_err(|error| Error::from(error).in_file(path))?;
        if self.running.contains(&canonical) {
            return Err(Diagnostic::new(format!(
                "{} imports itself, directly or through other files",
                path.display()
            )));
        }
        let key = (canonical, self.mode);
        if !self.imported.contains_key(&key) {
            let defined = self.run_apart(path)?;
            self.imported.insert(key.clone(), defined);
        }
        for (name, &id) in &self.imported[&key] {
            self.globals.bind(name, id);
        }
        Ok(())
    }
}
