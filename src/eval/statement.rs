//! Runs a script's own statements, whose definitions are global.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::expression::Frame;
use super::globals::Global;
use super::interpreter::Source;
use super::mode::parse_semiring;
use super::{Interpreter, Result, Value};
use crate::base::{Error, limits};
use crate::compile::{Module, Resolution};
use crate::symbol::{Tokens, with_marks_joined};
use crate::syntax::ast::{Expression, Name, Pattern, Statement};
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
        self.sources.push(Arc::new(source));
        let module = Arc::new(Module::new(script, folder));
        if self.findings.is_some() {
            self.check_module(&module, errors);
            return Ok(None);
        }
        first(errors).map_err(|error| self.located(error))?;
        let mut last = None;
        for statement in &module.script.statements {
            let outcome = self.statement(&module, statement);
            last = self.flushed(outcome).map_err(|error| self.located(error))?;
            self.free_hidden();
        }
        // No later error can point into a script that has left no function behind.
        if Arc::strong_count(&module) == 1 && self.sources.len() == file.index() + 1 {
            self.sources.pop();
        }
        Ok(last)
    }

    /// Runs one statement, and returns its value if it is a bare expression.
    pub(super) fn statement(
        &mut self,
        module: &Arc<Module>,
        statement: &Statement,
    ) -> Result<Option<Value>> {
        match statement {
            Statement::Import { path, prefix } => {
                self.import(&module.folder.join(&path.text), prefix.as_ref())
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
                        .with_hint("write `tokens chars`, `tokens words` or `tokens longest`"));
                };
                self.mode.tokens = Some(tokens);
            }
            other => return self.define_or_execute(module, other),
        }
        Ok(None)
    }

    /// Runs a statement that could also stand in a block, and makes globals of what it defines.
    fn define_or_execute(
        &mut self,
        module: &Arc<Module>,
        statement: &Statement,
    ) -> Result<Option<Value>> {
        let script = &module.script;
        let Resolution { used, captured, mut unknown, mut faults, .. } =
            module.resolve(statement, &self.globals.scope);
        faults.append(&mut unknown);
        faults.sort_by_key(Diagnostic::offset);
        first(faults)?;
        self.unused.retain(|id, _| !used.contains(id));
        self.globals.hold(captured);

        let mut frame = Frame { module, locals: Vec::new() };
        let Statement::Let { pattern, value, help } = statement else {
            return self.execute(&mut frame, statement);
        };
        let mut globals = Vec::new();
        if self.sources[script.file.index()].is_library
            && let Pattern::Name(name) = &script[*pattern]
            && !matches!(script[*value], Expression::Function(_))
        {
            self.globals.hold(used);
            let name = name.text.as_str().into();
            globals.push(Global::Constant { name, module: module.clone(), body: *value });
        } else {
            self.execute(&mut frame, statement)?;
            globals.extend(frame.locals.into_iter().map(Global::Value));
        }
        for (name, global) in script.names(*pattern).into_iter().zip(globals) {
            self.globals.define(&name.text, global, help.clone());
            self.last_defined = Some(name.text.clone());
        }
        Ok(None)
    }

    /// Brings the definitions of a file into scope, under a prefix if there is one. The file runs
    /// once for each mode.
    fn import(&mut self, path: &Path, prefix: Option<&Name>) -> Result<()> {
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
            match prefix {
                None => self.globals.bind(name, id),
                Some(_) if name.starts_with('_') => {}
                Some(prefix) => self.globals.bind(&format!("{}::{name}", prefix.text), id),
            }
        }
        Ok(())
    }
}
