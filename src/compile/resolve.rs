//! Binds each name to its definition before the statement that holds it runs.

use std::cell::Cell;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::base::{deep, id};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{Expression, ExpressionId, Name, Script};

id! {
    /// A `let`, or a built-in function.
    GlobalId
}

#[derive(Clone, Copy, Debug)]
pub enum Binding {
    Global(GlobalId),
    /// A parameter or the variable of a comprehension, counted from the outermost.
    Local(usize),
}

/// The names in force at some point of a script.
pub type Scope = FxHashMap<String, GlobalId>;

/// A script, with the bindings of the names resolved so far.
pub struct Module {
    pub script: Script,
    /// What its paths are relative to.
    pub folder: PathBuf,
    bindings: Vec<Cell<Binding>>,
}

impl Module {
    pub fn new(script: Script, folder: PathBuf) -> Self {
        Self { bindings: vec![Cell::new(Binding::Local(0)); script.expressions.len()], script, folder }
    }

    pub fn binding(&self, name: ExpressionId) -> Binding {
        self.bindings[name.index()].get()
    }

    /// Resolves the names in an expression, and returns the globals that it uses.
    pub fn resolve(&self, root: ExpressionId, scope: &Scope, parameters: &[Name]) -> Result<Vec<GlobalId>, Diagnostic> {
        if let Some((_, again)) = parameters
            .iter()
            .enumerate()
            .find(|(at, name)| parameters[..*at].iter().any(|other| other.text == name.text))
        {
            return Err(Diagnostic::new(format!("two parameters are named `{}`", again.text)).at(again.span));
        }
        let mut resolver = Resolver {
            module: self,
            scope,
            locals: parameters.iter().map(|name| &*name.text).collect(),
            used: Vec::new(),
        };
        resolver.visit(root)?;
        Ok(resolver.used)
    }
}

struct Resolver<'a> {
    module: &'a Module,
    scope: &'a Scope,
    locals: Vec<&'a str>,
    used: Vec<GlobalId>,
}

impl<'a> Resolver<'a> {
    fn visit(&mut self, id: ExpressionId) -> Result<(), Diagnostic> {
        let script = &self.module.script;
        match &script[id] {
            Expression::Name(name) => {
                let binding = match (self.locals.iter().rposition(|local| local == name), self.scope.get(name)) {
                    (Some(local), _) => Binding::Local(local),
                    (None, Some(&global)) => {
                        self.used.push(global);
                        Binding::Global(global)
                    }
                    (None, None) => return Err(self.unknown(name).at(script.span(id))),
                };
                self.module.bindings[id.index()].set(binding);
            }
            Expression::Comprehension { element, variable, source, condition } => {
                deep(|| self.visit(*source))?;
                self.locals.push(variable);
                condition.iter().chain([element]).try_for_each(|&inner| deep(|| self.visit(inner)))?;
                self.locals.pop();
            }
            other => other.operands().into_iter().try_for_each(|operand| deep(|| self.visit(operand)))?,
        }
        Ok(())
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let hint = match name {
            "o" => "composition is `∘`, or `>>` in ASCII".into(),
            _ => format!("define it first with `let`; for the symbols themselves, write \"{name}\" or '{name}'"),
        };
        let known = self.scope.keys().map(|name| &**name).chain(self.locals.iter().copied());
        Diagnostic::new(format!("unknown name `{name}`")).with_hint(hint).suggesting(name, known)
    }
}
