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

/// What a name stands for.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// A definition that was in force where the name stands.
    Global(GlobalId),
    /// A parameter or the variable of a comprehension, counted from the outermost.
    Local(usize),
}

/// The names in force at some point of a script.
pub type Scope = FxHashMap<String, GlobalId>;

/// A script, with the bindings of the names resolved so far.
pub struct Module {
    /// The syntax tree.
    pub script: Script,
    /// The folder that its paths are relative to.
    pub folder: PathBuf,
    /// For each expression that is a name, its binding. Functions share the module while its later
    /// statements are still being resolved.
    bindings: Vec<OnceLock<Binding>>,
}

impl Module {
    /// Returns a module in which no name is resolved yet.
    pub fn new(script: Script, folder: PathBuf) -> Self {
        Self { bindings: vec![OnceLock::new(); script.expressions.len()], script, folder }
    }

    /// Returns what a name that has been resolved stands for.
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
            if resolver.locals.contains(&text.as_str()) {
                let error = Diagnostic::new(format!("two parameters are named `{text}`"));
                resolver.errors.push(error.at(*span));
            }
            resolver.locals.push(text);
        }
        resolver.visit(root);
        debug_assert_eq!(resolver.locals.len(), parameters.len());
        (resolver.used, resolver.errors)
    }
}

/// A walk over one expression.
struct Resolver<'a> {
    /// The module that holds the expression.
    module: &'a Module,
    /// The globals in force.
    scope: &'a Scope,
    /// The locals in force, outermost first.
    locals: Vec<&'a str>,
    /// The globals met so far, once for each use.
    used: Vec<GlobalId>,
    /// The errors so far.
    errors: Vec<Diagnostic>,
    /// The position after the last `.`, where a name may be one of foma's operators.
    after_dot: Option<usize>,
    /// Where the operand starts that follows a `+` written as a postfix.
    after_plus: Option<usize>,
}

impl Resolver<'_> {
    /// Resolves the names in an expression of any depth.
    fn visit(&mut self, id: ExpressionId) {
        if self.errors.len() < MOST_ERRORS {
            deep(|| self.visit_parts(id));
        }
    }

    /// Binds a name, or visits the operands of any other expression.
    fn visit_parts(&mut self, id: ExpressionId) {
        let script = &self.module.script;
        match &script[id] {
            Expression::Name(name) => self.bind(id, name),
            Expression::Comprehension { element, variable, source, condition } => {
                self.visit(*source);
                self.locals.push(variable);
                self.visit(*element);
                if let Some(condition) = condition {
                    self.visit(*condition);
                }
                self.locals.pop();
            }
            Expression::Binary(Binary::Times, operator, left, right) => {
                self.visit(*left);
                self.after_dot = Some(operator.end);
                self.visit(*right);
            }
            Expression::Binary(Binary::Plus, operator, left, right) => {
                self.visit(*left);
                let right_start = script.span(*right).start;
                let looks_postfix =
                    script.span(*left).end == operator.start && operator.end < right_start;
                self.after_plus = looks_postfix.then_some(right_start);
                self.visit(*right);
            }
            other => {
                self.check_string_operands(other);
                for operand in other.operands() {
                    self.visit(operand);
                }
            }
        }
    }

    /// Binds a name to the innermost local that has it, or else to a global.
    fn bind(&mut self, id: ExpressionId, name: &str) {
        let binding = if let Some(local) = self.locals.iter().rposition(|&local| local == name) {
            Binding::Local(local)
        } else if let Some(&global) = self.scope.get(name) {
            self.used.push(global);
            Binding::Global(global)
        } else {
            self.errors.push(self.unknown(name, self.module.script.span(id)));
            return;
        };
        self.module.bindings[id.index()].get_or_init(|| binding);
    }

    /// Reports each `0` that is a side of a cross product or of a rewrite rule.
    fn check_string_operands(&mut self, expression: &Expression) {
        match expression {
            Expression::Binary(Binary::Cross, _, left, right) => {
                self.refuse_zero(*left);
                self.refuse_zero(*right);
            }
            Expression::Rewrite(_, items) => {
                for rule in items.iter().filter_map(Item::rule) {
                    for side in rule.sides() {
                        self.refuse_zero(side);
                    }
                }
            }
            _ => {}
        }
    }

    /// Reports an expression that is `0`. In foma that is ε, but here, as the machine with no path,
    /// it would silently match nothing.
    fn refuse_zero(&mut self, id: ExpressionId) {
        let script = &self.module.script;
        if matches!(&script[id], Expression::Number(text) if text == "0") {
            let error = Diagnostic::new("the number 0 is not the empty string")
                .with_hint("write `ε` or `eps` for that, and \"0\" for the digit");
            self.errors.push(error.at(script.span(id)));
        }
    }

    /// Returns the error for a name that is not defined, with a guess at what was meant.
    fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let diagnostic = Diagnostic::new(format!("unknown name `{name}`")).at(span);
        if let Some(hint) = habits::of_name(name, self.after_dot == Some(span.start)) {
            return diagnostic.with_hint(hint);
        }
        if self.after_plus == Some(span.start) {
            return diagnostic.with_hint(habits::PLUS);
        }

        let hint = format!(
            "define it first with `let`; for the symbols themselves, write \"{name}\" or '{name}'"
        );
        let known = self.scope.keys().map(String::as_str).chain(self.locals.iter().copied());
        diagnostic.with_hint(hint).suggesting(name, known)
    }
}
