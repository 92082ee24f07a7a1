//! Binds each name to its definition before the statement that holds it runs.

use std::path::PathBuf;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::base::{deep, id};
use crate::syntax::ast::{Binary, Expression, ExpressionId, Item, Name, Script};
use crate::syntax::{Diagnostic, MOST_ERRORS, Span, habits};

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
    bindings: Vec<OnceLock<Binding>>,
}

impl Module {
    pub fn new(script: Script, folder: PathBuf) -> Self {
        Self { bindings: vec![OnceLock::new(); script.expressions.len()], script, folder }
    }

    pub fn binding(&self, name: ExpressionId) -> Binding {
        self.bindings[name.index()].get().copied().unwrap_or(Binding::Local(0))
    }

    /// Resolves the names in an expression, and returns the globals that it uses, and its errors in
    /// order.
    pub fn resolve(
        &self,
        root: ExpressionId,
        scope: &Scope,
        parameters: &[Name],
    ) -> (Vec<GlobalId>, Vec<Diagnostic>) {
        let mut resolver = Resolver {
            module: self,
            scope,
            locals: Vec::new(),
            used: Vec::new(),
            errors: Vec::new(),
            after_dot: None,
            after_plus: None,
        };
        for Name { text, span } in parameters {
            resolver.errors.extend(
                resolver.locals.contains(&&**text).then(|| {
                    Diagnostic::new(format!("two parameters are named `{text}`")).at(*span)
                }),
            );
            resolver.locals.push(text);
        }
        resolver.visit(root);
        (resolver.used, resolver.errors)
    }
}

struct Resolver<'a> {
    module: &'a Module,
    scope: &'a Scope,
    locals: Vec<&'a str>,
    used: Vec<GlobalId>,
    errors: Vec<Diagnostic>,
    /// The position after the last `.`.
    after_dot: Option<usize>,
    /// Where the operand starts that follows a `+` written as a postfix.
    after_plus: Option<usize>,
}

impl<'a> Resolver<'a> {
    fn visit(&mut self, id: ExpressionId) {
        let script = &self.module.script;
        match &script[id] {
            _ if self.errors.len() >= MOST_ERRORS => {}
            Expression::Name(name) => {
                match (self.locals.iter().rposition(|local| local == name), self.scope.get(name)) {
                    (Some(local), _) => {
                        _ = self.module.bindings[id.index()].set(Binding::Local(local))
                    }
                    (None, Some(&global)) => {
                        self.used.push(global);
                        _ = self.module.bindings[id.index()].set(Binding::Global(global));
                    }
                    (None, None) => self.errors.push(self.unknown(name, script.span(id))),
                }
            }
            Expression::Comprehension { element, variable, source, condition } => {
                deep(|| self.visit(*source));
                self.locals.push(variable);
                [element]
                    .into_iter()
                    .chain(condition)
                    .for_each(|&inner| deep(|| self.visit(inner)));
                self.locals.pop();
            }
            Expression::Binary(Binary::Times, operator, left, right) => {
                deep(|| self.visit(*left));
                self.after_dot = Some(operator.end);
                deep(|| self.visit(*right));
            }
            Expression::Binary(Binary::Plus, operator, left, right) => {
                deep(|| self.visit(*left));
                let start = script.span(*right).start;
                self.after_plus = (script.span(*left).end == operator.start
                    && operator.end < start)
                    .then_some(start);
                deep(|| self.visit(*right));
            }
            other => {
                let strings = match other {
                    Expression::Binary(Binary::Cross, _, left, right) => vec![*left, *right],
                    Expression::Rewrite(_, items) => items
                        .iter()
                        .filter_map(Item::rule)
                        .flat_map(|rule| &rule.parts[..2])
                        .flatten()
                        .copied()
                        .collect(),
                    _ => Vec::new(),
                };
                // In foma this is ε. As the machine with no path, it would silently match nothing.
                let zeros = strings.into_iter().filter(
                    |&side| matches!(&script[side], Expression::Number(text) if text == "0"),
                );
                let not_epsilon = || {
                    Diagnostic::new("the number 0 is not the empty string")
                        .with_hint("write `ε` or `eps` for that, and \"0\" for the digit")
                };
                self.errors.extend(zeros.map(|zero| not_epsilon().at(script.span(zero))));
                other.operands().into_iter().for_each(|operand| deep(|| self.visit(operand)));
            }
        }
    }

    fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let diagnostic = Diagnostic::new(format!("unknown name `{name}`")).at(span);
        if let Some(hint) = habits::of_name(name, self.after_dot == Some(span.start)) {
            return diagnostic.with_hint(hint);
        } else if self.after_plus == Some(span.start) {
            return diagnostic.with_hint(habits::PLUS);
        }
        let known = self.scope.keys().map(|name| &**name).chain(self.locals.iter().copied());
        diagnostic
            .with_hint(format!("define it first with `let`; for the symbols themselves, write \"{name}\" or '{name}'"))
            .suggesting(name, known)
    }
}
