//! Binds each name to its definition before the statement that holds it runs.
//!
//! The locals are a stack, and the interpreter pushes their values in the order in which their
//! names are pushed here. A function's body sees the locals around its `let`, then the function
//! itself, and then its parameters.

use std::path::PathBuf;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{deep, id};
use crate::syntax::ast::{
    Binary, Clause, Expression, ExpressionId, FunctionLiteral, Name, Script, Statement,
};
use crate::syntax::rules::{Item, Rule};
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
    /// A parameter, or a name of a block or of a loop, counted from the outermost.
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
    /// For each name its binding, and for each function that calls itself the binding by which it
    /// does. Functions share the module while its later statements are still being resolved.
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

    /// Tells whether a function that has been resolved names itself.
    pub fn is_recursive(&self, function: ExpressionId) -> bool {
        self.bindings[function.index()].get().is_some()
    }

    /// Resolves the names in one of the script's own statements.
    pub fn resolve(&self, statement: &Statement, scope: &Scope) -> Resolution {
        let mut resolver = Resolver {
            module: self,
            scope,
            locals: Vec::new(),
            open_functions: 0,
            found: Resolution::default(),
            after_dot: None,
            after_plus: None,
            in_braces: None,
        };
        resolver.statement(statement);
        resolver.found
    }
}

/// What resolving a statement has found.
#[derive(Default)]
pub struct Resolution {
    /// The globals that it names, once for each use.
    pub used: Vec<GlobalId>,
    /// Those of them that a function names, which may be called long after.
    pub captured: Vec<GlobalId>,
    /// All the expressions in it.
    pub expressions: Vec<ExpressionId>,
    /// For each name in it that stands for a local function, that function.
    pub local_functions: FxHashMap<ExpressionId, ExpressionId>,
    /// Each name in it that stands for a local, with the place that defines that.
    pub local_uses: Vec<(ExpressionId, Span)>,
    /// The errors for its unknown names, in order.
    pub unknown: Vec<Diagnostic>,
    /// Its other errors.
    pub faults: Vec<Diagnostic>,
}

/// A local name.
struct Local<'a> {
    name: &'a str,
    /// Where it is defined.
    span: Span,
    meaning: Meaning,
}

/// What is known of a local name before it has a value.
#[derive(Clone, Copy)]
enum Meaning {
    /// It may have any value.
    Unknown,
    /// It is a function that has been defined.
    Function(ExpressionId),
    /// It is the function whose body this is.
    Itself(ExpressionId),
}

/// A walk over one statement.
struct Resolver<'a> {
    /// The module that holds the statement.
    module: &'a Module,
    /// The globals in force.
    scope: &'a Scope,
    /// The locals in force, outermost first.
    locals: Vec<Local<'a>>,
    /// The number of functions that the walk is inside.
    open_functions: usize,
    /// What it has found so far.
    found: Resolution,
    /// The position after the last `.`, where a name may be one of foma's operators.
    after_dot: Option<usize>,
    /// Where the operand starts that follows a `+` written as a postfix.
    after_plus: Option<usize>,
    /// Where the expression starts that stands alone in braces, as a string does in foma.
    in_braces: Option<usize>,
}

impl<'a> Resolver<'a> {
    fn fault(&mut self, message: impl Into<String>, span: Span) {
        self.found.faults.push(Diagnostic::new(message).at(span));
    }

    /// Brings some names into force. Only `_`, which stands for a value that is not needed, may be
    /// among them twice.
    fn declare(&mut self, names: &[&'a Name]) {
        let mut seen = FxHashSet::default();
        for Name { text, span } in names {
            if !seen.insert(text) && text != "_" {
                self.fault(format!("two elements are named `{text}`"), *span);
            }
            self.locals.push(Local { name: text, span: *span, meaning: Meaning::Unknown });
        }
    }

    /// Visits a statement, whose definitions then stay in force.
    fn statement(&mut self, statement: &'a Statement) {
        let script = &self.module.script;
        match statement {
            Statement::Let { pattern, value, .. } => {
                self.visit(*value);
                self.declare(&script.names(*pattern));
                if let (Expression::Function(_), Some(local)) =
                    (&script[*value], self.locals.last_mut())
                {
                    local.meaning = Meaning::Function(*value);
                }
            }
            Statement::For { clauses, body } => {
                self.refuse_running_total(script.body(*body));
                self.in_loops(clauses, |own| deep(|| own.block(script.body(*body))));
            }
            Statement::Print(values) => self.visit_all(values.iter().copied()),
            Statement::Assert(value) | Statement::Expression(value) => self.visit(*value),
            Statement::Import { .. }
            | Statement::Semiring(_)
            | Statement::Tokens(_)
            | Statement::Broken(_) => {}
        }
    }

    /// Reports a loop that ends as in `let n = n + x`, which is meant to change the outer `n`.
    fn refuse_running_total(&mut self, body: &[Statement]) {
        let script = &self.module.script;
        if let Some(Statement::Let { pattern, value, .. }) = body.last()
            && let [name] = script.names(*pattern)[..]
            && let Expression::Binary(_, _, left, _) = script[*value]
            && matches!(&script[left], Expression::Name(own) if **own == *name.text)
        {
            let error =
                Diagnostic::new(format!("this new `{}` is gone when the turn ends", name.text));
            let hint = "a loop changes no name outside it; to add up, write sum([… for x in xs])";
            self.found.faults.push(error.with_hint(hint).at(name.span));
        }
    }

    /// Visits the statements of a block or of a loop.
    fn block(&mut self, statements: &'a [Statement]) {
        let outer = self.locals.len();
        for statement in statements {
            let misplaced = match statement {
                Statement::Import { path, .. } => Some(("import", path)),
                Statement::Semiring(words) => Some(("semiring", &words[0])),
                Statement::Tokens(word) => Some(("tokens", word)),
                _ => None,
            };
            if let Some((keyword, Name { span, .. })) = misplaced {
                self.fault(format!("`{keyword}` cannot stand inside a block or a loop"), *span);
            }
            self.statement(statement);
        }
        self.locals.truncate(outer);
    }

    /// Visits some loops, and then what is inside them.
    fn in_loops(&mut self, clauses: &'a [Clause], inside: impl FnOnce(&mut Self)) {
        let outer = self.locals.len();
        for clause in clauses {
            match clause {
                Clause::For { pattern, list } => {
                    self.visit(*list);
                    self.declare(&self.module.script.names(*pattern));
                }
                Clause::If(condition) => self.visit(*condition),
            }
        }
        inside(self);
        self.locals.truncate(outer);
    }

    /// Visits the defaults and the body of a function.
    fn function(&mut self, id: ExpressionId, function: &'a FunctionLiteral) {
        let outer = self.locals.len();
        self.open_functions += 1;
        let span = self.module.script.span(id);
        self.locals.push(Local {
            name: &function.signature.name,
            span,
            meaning: Meaning::Itself(id),
        });
        let mut has_default = false;
        for parameter in &function.parameters {
            let Name { text, span } = &parameter.name;
            if self.locals[outer + 1..].iter().any(|local| local.name == text) {
                self.fault(format!("two parameters are named `{text}`"), *span);
            }
            if has_default && parameter.default.is_none() {
                self.fault(format!("`{text}` needs a default, as one before it has"), *span);
            }
            has_default |= parameter.default.is_some();
            self.visit_all(parameter.default);
            self.locals.push(Local { name: text, span: *span, meaning: Meaning::Unknown });
        }
        self.visit(function.body);
        self.open_functions -= 1;
        self.locals.truncate(outer);
    }

    /// Visits the lines of a block of rules.
    fn items<R: Rule>(&mut self, items: &'a [Item<R>]) {
        for item in items {
            self.in_loops(&item.clauses, |own| {
                own.visit_all(item.operands().into_iter().chain(item.weight));
            });
        }
    }

    fn visit_all(&mut self, ids: impl IntoIterator<Item = ExpressionId>) {
        for id in ids {
            self.visit(id);
        }
    }

    /// Resolves the names in an expression of any depth.
    fn visit(&mut self, id: ExpressionId) {
        if self.found.unknown.len() + self.found.faults.len() < MOST_ERRORS {
            self.found.expressions.push(id);
            deep(|| self.visit_parts(id));
        }
    }

    /// Binds a name, or visits the operands of any other expression.
    fn visit_parts(&mut self, id: ExpressionId) {
        let script = &self.module.script;
        match &script[id] {
            Expression::Number(_)
            | Expression::Bool(_)
            | Expression::String(_)
            | Expression::Regex(_)
            | Expression::Tree(_) => {}
            Expression::Name(name) => self.bind(id, name),
            Expression::List(elements) => self.visit_all(elements.iter().copied()),
            Expression::Comprehension { element, clauses } => {
                self.in_loops(clauses, |own| own.visit(*element));
            }
            Expression::Block(statements) => {
                if !matches!(statements.last(), Some(Statement::Expression(_))) {
                    self.fault("this block must end with its value", script.span(id));
                }
                if let [Statement::Expression(only)] = &statements[..]
                    && matches!(script[*only], Expression::Name(_))
                {
                    self.in_braces = Some(script.span(*only).start);
                }
                self.block(statements);
            }
            Expression::Function(function) => self.function(id, function),
            Expression::Call(callee, arguments) => {
                self.visit(*callee);
                self.visit_all(arguments.iter().map(|argument| argument.value));
            }
            Expression::Slice { list: whole, first, last }
            | Expression::Repeat { body: whole, min: first, max: last } => {
                self.visit_all([*whole, *first]);
                // The one count of `X{n}` is both the least and the greatest.
                if *last != Some(*first) {
                    self.visit_all(*last);
                }
            }
            Expression::If { condition, then, otherwise } => {
                self.visit_all([*condition, *then, *otherwise]);
            }
            Expression::Transducer(items) => self.items(items),
            Expression::TreeBlock(_, items) => self.items(items),
            Expression::Rewrite(_, items) => {
                for rule in items.iter().filter_map(|item| item.kind.rule()) {
                    self.refuse_zeros(
                        [rule.change.pattern].into_iter().chain(rule.change.replacement),
                    );
                }
                self.items(items);
            }
            Expression::Unary(_, operand) => self.visit(*operand),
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
            Expression::Binary(operator, _, left, right) => {
                if *operator == Binary::Cross {
                    self.refuse_zeros([*left, *right]);
                }
                self.visit_all([*left, *right]);
            }
        }
    }

    /// Binds a name to the innermost local that has it, or else to a global.
    fn bind(&mut self, id: ExpressionId, name: &str) {
        let bindings = &self.module.bindings;
        let binding = if let Some(at) = self.locals.iter().rposition(|local| local.name == name) {
            let Local { span, meaning, .. } = self.locals[at];
            self.found.local_uses.push((id, span));
            if let Meaning::Itself(function) = meaning {
                bindings[function.index()].get_or_init(|| Binding::Local(at));
            }
            if let Meaning::Itself(function) | Meaning::Function(function) = meaning {
                self.found.local_functions.insert(id, function);
            }
            Binding::Local(at)
        } else if let Some(&global) = self.scope.get(name) {
            self.found.used.push(global);
            if self.open_functions > 0 {
                self.found.captured.push(global);
            }
            Binding::Global(global)
        } else {
            self.found.unknown.push(self.unknown(name, self.module.script.span(id)));
            return;
        };
        bindings[id.index()].get_or_init(|| binding);
    }

    /// Reports each `0` among the sides of a cross product or of a rewrite rule. In foma that is ε,
    /// but here, as the machine with no path, it would silently match nothing.
    fn refuse_zeros(&mut self, sides: impl IntoIterator<Item = ExpressionId>) {
        let script = &self.module.script;
        for id in sides {
            if matches!(&script[id], Expression::Number(numeral) if numeral.text == "0") {
                let error = Diagnostic::new("the number 0 is not the empty string")
                    .with_hint("write `ε` or `eps` for that, and \"0\" for the digit");
                self.found.faults.push(error.at(script.span(id)));
            }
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
        if self.in_braces == Some(span.start) {
            return diagnostic.with_hint(format!("a string goes in quotes, as in \"{name}\""));
        }

        let hint = match name.rsplit_once("::") {
            Some((_, own)) if own.starts_with('_') => {
                return diagnostic.with_hint("a name that starts with `_` is hidden in its file");
            }
            Some((prefix, _)) => format!("a file gets this prefix by import \"…\" as {prefix}"),
            None => format!(
                "define it first with `let`; for the symbols themselves, write \"{name}\" or '{name}'"
            ),
        };
        let globals = || self.scope.keys().map(String::as_str);
        let has_prefix = |other: &&str| other.rsplit_once("::").is_some_and(|(_, own)| own == name);
        if let Some(prefixed) = globals().filter(has_prefix).min() {
            return diagnostic.with_hint(format!("did you mean `{prefixed}`?"));
        }
        let known = globals().chain(self.locals.iter().map(|local| local.name));
        diagnostic.with_hint(hint).suggesting(name, known)
    }
}
